/*
 * One ELF image with its debug file, and lazy indexes of what it holds. Every address is a
 * link-time one, and agrees with its debug information. What a call returns lives until the
 * image is closed. "Not there" is DWT_NOT_FOUND and leaves the last error alone.
 */
#ifndef DWT_ELF_IMAGE_H
#define DWT_ELF_IMAGE_H

#include "arch/arch.h"
#include "base/environment.h"
#include "base/spans.h"

struct image;

struct build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[64];
};

#define COMMENTARY_SECTION ".info"
#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct image_info {
	const char *path;     /* in the environment's strings */
	const char *location; /* of the file that was read, which may be a copy of that at path */
	struct build_id build_id;
	struct build_id stamp; /* tells the file that was read, as it was then, from any other */
	uint16_t machine;
	bool is_32_bit, is_big_endian;
	const struct arch *arch;   /* NULL if the machine's code is not decoded */
	bool is_fixed;		   /* loaded where it was linked, so a constant can be an address */
	bool is_relocatable;	   /* ET_REL: its code and DWARF are presented relocated */
	bool is_kernel;		   /* vmlinux or a kernel module */
	const char *debug_problem; /* why no file has DWARF for it: the cause and the remedy */
};

/* Opens exactly this file. On failure the last error has the file, the cause and the remedy. */
enum dwt_status dwi_image_open(struct environment *env, const char *path, struct image **image);

/*
 * Opens the file that a mapping names: under the sysroot, else by build ID in the build-ID cache
 * and debuginfod. `copy`, unless NULL, is read in place of the path, which is a string of env's.
 * A file with another build ID than a known `expected` is never used: DWT_MISMATCH.
 */
enum dwt_status dwi_image_open_mapped(struct environment *env, const char *path, const char *copy,
				      const struct build_id *expected, struct image **image);

/* Opens the code that the running kernel lends to processes, unless it has another build ID. */
enum dwt_status dwi_image_open_own_vdso(struct environment *env, const struct build_id *expected,
					struct image **image);

/* Opens options.vmlinux, else the kernel with that build ID or release in the usual places. */
enum dwt_status dwi_image_open_kernel(struct environment *env, const char *release,
				      const struct build_id *expected, struct image **image);

/* Opens a copy of an ELF file in memory. An ET_REL one keeps the addresses in its sh_addr. */
enum dwt_status dwi_image_open_memory(struct environment *env, const char *name, const void *bytes,
				      size_t size, struct image **image);

/* An image of one function and nothing else, from a copy of its machine code. */
enum dwt_status dwi_image_open_code(struct environment *env, const char *name, unsigned machine,
				    const char *function, uint64_t address, const void *code,
				    size_t size, struct image **image);

/* Gives up the descriptors of its files, which a debug format may need while it opens them. */
void dwi_image_release_descriptors(struct image *image);

/* NULL is ignored. */
void dwi_image_close(struct image *image);

/* About how much memory its files take. Finding that out is not cheap. */
size_t dwi_image_size(const struct image *image);

/* The size of the file that has its debug information, or else its symbols. */
uint64_t dwi_image_debug_size(struct image *image);

/* Whether one of its files has been written to since it was opened, so that it must not be read. */
bool dwi_image_is_overwritten(struct image *image);

const struct image_info *dwi_image_info(const struct image *image);
struct environment *dwi_image_environment(const struct image *image);

/* The file's bytes at address, and how many follow; NULL if the file holds none there. */
const uint8_t *dwi_image_bytes(struct image *image, uint64_t address, size_t *available);

/* Whether the image is a program, as opposed to a library, and has code at the address. */
bool dwi_image_is_program_code(struct image *image, uint64_t address);

/* Whether the address lies in data or code that the program cannot write. */
bool dwi_image_is_constant(struct image *image, uint64_t address);

/*
 * Run-time minus link-time address, given one mapping of the file. DWT_NOT_FOUND if it is of no
 * segment, or could be of several: a data mapping of a page that two share. The mapping of
 * vmlinux or of a kernel module must start at its first code.
 */
enum dwt_status dwi_image_load_bias(struct image *image, uint64_t start, uint64_t size,
				    uint64_t file_offset, bool is_executable, uint64_t *bias);

/* The address of the code at that offset of the file. */
enum dwt_status dwi_image_code_address(struct image *image, uint64_t file_offset,
				       uint64_t *address);

/*
 * The lowest to the highest address that the image occupies in memory, .bss included. For a kernel
 * module only its resident code, as the kernel places the rest at distances that we cannot know.
 */
struct address_range dwi_image_extent(const struct image *image);

struct image_section {
	uint64_t address;
	const uint8_t *bytes; /* NULL if it takes no room in the file */
	size_t size;
};

enum dwt_status dwi_image_find_section(struct image *image, const char *name,
				       struct image_section *section);

enum dynamic_name {
	DYNAMIC_OWN_NAME,
	DYNAMIC_NEEDED,	  /* a library that it links against */
	DYNAMIC_RUN_PATH, /* folders, separated by colons */
};

/* The name of that kind and index in the dynamic section; NULL past the last. */
const char *dwi_image_dynamic_name(struct image *image, enum dynamic_name kind, size_t index);

/* An edge of the control-flow graph that no instruction shows. */
struct hidden_edge {
	struct address_range from;
	uint64_t to;
	bool is_unwind; /* from each call in the range to a landing pad; else from from.low */
};

/* For one range of a function: landing pads; in the kernel, jump labels and exception fix-ups. */
enum dwt_status
dwi_image_walk_hidden_edges(struct image *image, struct address_range range,
			    enum dwt_status (*visit)(void *data, const struct hidden_edge *edge),
			    void *data);

/* The CFA at pc is that DWARF register plus offset, by .eh_frame or .debug_frame. */
enum dwt_status dwi_image_find_cfa(struct image *image, uint64_t pc, unsigned *dwarf_register,
				   int64_t *offset);

/* Symbols and data. */

struct symbol {
	uint64_t address; /* for an undefined symbol of an ET_REL file, one made up for it */
	uint64_t size;
	const char *name; /* without a version suffix */
	bool is_function;
	bool is_defined;
	bool has_namesake; /* known only of one that was found by its name */
};

/*
 * The symbol that starts at or covers address. Thread-local symbols are left out. An entry of the
 * PLT counts as an undefined function with the name of its target.
 */
enum dwt_status dwi_image_find_symbol(struct image *image, uint64_t address, struct symbol *symbol);

/* The defined symbol of that name. */
enum dwt_status dwi_image_find_symbol_named(struct image *image, const char *name,
					    struct symbol *symbol);

/* The same for one question, which is not worth an index of all symbols. */
enum dwt_status dwi_image_scan_for_symbol(struct image *image, const char *name, uint64_t *address);

/* DWT_OK if a symbol of that name, among any others, starts at the address. */
enum dwt_status dwi_image_has_symbol_at(struct image *image, uint64_t address, const char *name);

/* What the machine's global register holds in this image's code. */
enum dwt_status dwi_image_global_pointer(struct image *image, uint64_t *address);

enum data_space {
	SPACE_STATIC,
	SPACE_THREAD,  /* offsets in the image's own TLS block */
	SPACE_PER_CPU, /* the addresses that code adds to a CPU's base */
};

/* Where the image's TLS block starts, from the thread pointer, if it is the executable. */
int64_t dwi_image_tls_start(const struct image *image);

struct slot {
	enum slot_kind kind;
	bool is_got;
	bool is_defined;    /* the target is in this image */
	const char *symbol; /* may be NULL if is_defined */
	uint64_t target; /* if is_defined an address, or for TLS a SPACE_THREAD one; else the addend
			  */
};

/* The word at address, if it is relocated at load time or lies in the GOT. */
enum dwt_status dwi_image_find_slot(struct image *image, uint64_t address, struct slot *slot);

#endif
