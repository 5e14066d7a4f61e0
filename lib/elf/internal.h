/*
 * The inside of an image, for lib/elf and for the debug formats. An index is built on first use;
 * one that ran out of memory is left unbuilt. Damage in a file is no error: an index keeps what
 * could be read.
 */
#ifndef DWT_ELF_INTERNAL_H
#define DWT_ELF_INTERNAL_H

#include <string.h>

#include "base/reader.h"
#include "elf/elf_file.h"
#include "elf/image.h"

/* An allocated section; in a file without sections, a segment. */
struct region {
	struct span span;
	const uint8_t *bytes; /* NULL if the file holds none */
	bool is_code, is_constant, is_got;
};

struct image {
	struct environment *env;
	struct image_info info;
	struct arena arena;
	struct elf_file file;  /* closed in an image of code alone */
	struct elf_file debug; /* open if the DWARF is detached */
	struct Dwarf *dwarf;   /* set by the DWARF reader, for the sake of .debug_frame */
	const struct type_table *neighbours; /* the types of the context, for a format that opens */

	VEC(struct region) regions;
	struct address_range extent;
	struct address_range per_cpu;
	struct address_range set_at_boot; /* the kernel's variables among its constants */
	uint64_t tls_size, tls_alignment;
	uint64_t global_pointer; /* set with the symbols */

	size_t line_bytes; /* about what the line tables that have been read take */

	bool is_code_alone;	    /* one function, without an ELF file */
	const char *only_function;  /* its name; may be NULL */
	struct linked_object *link; /* of an ET_REL file */
	struct symbol_index *symbols;
	struct slot_index *slots;
	struct stub_index *stubs;
	struct frame_index *frames;
	struct edge_index *kernel_edges;
};

/* middle, middle + 1, middle - 1 and so on. It may run past either end of an array. */
static inline size_t dwi_nth_nearest(size_t middle, size_t turn)
{
	return turn % 2 ? middle + turn / 2 + 1 : middle - turn / 2;
}

/* Zeroed memory that lives as long as the image. */
#define IMAGE_NEW(image, type) ((type *)dwi_arena_alloc(&(image)->arena, 1, sizeof(type)))

/* layout.c */

enum dwt_status dwi_read_layout(struct image *image);

static inline const struct region *dwi_find_region(struct image *image, uint64_t address)
{
	return SPANS_FIND(&image->regions, address);
}

/* Whether the range is code. Linkers leave what they discarded at or near 0, or at -1. */
bool dwi_is_live_code(struct image *image, uint64_t low, uint64_t high);

/* Up to 6.14, some kernels link their per-CPU variables at 0, apart from all else. */
static inline bool dwi_has_zero_based_per_cpu(const struct image *image)
{
	return image->per_cpu.low == 0 && image->per_cpu.high != 0;
}

/* Reads the file's bytes from address on; it has none left if the file holds none there. */
struct reader dwi_reader_at(struct image *image, uint64_t address);

static inline size_t dwi_word_size(const struct image *image)
{
	return image->file.header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

static inline bool dwi_is_global_symbol(const struct image *image, const char *name)
{
	const char *wanted = image->info.arch ? image->info.arch->linking->global_symbol : NULL;

	return wanted && strcmp(name, wanted) == 0;
}

/* search.c: each sets the last error when it finds nothing. */

enum dwt_status dwi_search_mapped(struct environment *env, const char *path, const char *copy,
				  const struct build_id *expected, struct elf_file *file);
enum dwt_status dwi_search_kernel(struct environment *env, const char *release,
				  const struct build_id *expected, struct elf_file *file);
/* A kernel of that release in any form, with or without symbols. */
enum dwt_status dwi_search_kernel_types(struct environment *env, const char *release,
					struct elf_file *file);
enum dwt_status dwi_search_debug(struct environment *env, const struct elf_file *stripped,
				 struct elf_file *file);
enum dwt_status dwi_search_alt(struct environment *env, const struct elf_file *user,
			       const char *name, const struct build_id *id, struct elf_file *file);

/* debuginfod.c */

/* Downloads the debug file or the executable, and gives its path, which the caller frees. */
enum dwt_status dwi_debuginfod_fetch(struct environment *env, const struct build_id *id,
				     bool wants_debug, char **path);

/* The file that has the debug information, if any has. */
static inline struct elf_file *dwi_debug_file(struct image *image)
{
	return image->debug.elf ? &image->debug : &image->file;
}

/* link.c: what a linker would do to an ET_REL file. */

/* Places the sections of the image's file or debug file, and relocates them. */
enum dwt_status dwi_link_file(struct image *image, struct elf_file *file, bool is_loaded);
void dwi_free_link(struct image *image);

/* Fails if the DWARF needs relocations that we cannot apply, without which it would mislead. */
enum dwt_status dwi_check_debug_relocated(struct image *image, const struct elf_file *file);

/* Its address; if thread-local, its offset. A symbol without one has a made-up address. */
uint64_t dwi_symbol_address(const struct image *image, const struct elf_file *file,
			    const struct elf_symbol *symbol);

/* The bytes that follow each made-up address. */
uint64_t dwi_import_room(const struct image *image);

/* A slot of the made-up GOT. */
enum dwt_status dwi_find_linked_slot(struct image *image, uint64_t address, struct slot *slot);

/* symbols.c */

struct symbol_entry {
	struct span span; /* at least one byte long */
	const char *name;
	uint32_t object_file; /* that a local symbol came from, counted from 1; else 0 */
	bool has_size : 1, is_function : 1, is_defined : 1, is_local : 1, is_typed : 1;
	bool is_thread_local : 1;
	bool has_namesake : 1; /* known after dwi_index_symbol_names() */
	bool is_indirect : 1;  /* an IFUNC: the code at its address only picks the function */
};

struct symbol_table {
	VEC(struct symbol_entry) entries;
};

struct symbol_index {
	struct symbol_table spaces[SPACE_PER_CPU + 1]; /* the last only if zero-based */
	struct map by_name, imports;
	VEC(uint64_t) object_code; /* for each object file, where one of its functions is, or 0 */
	bool has_names;
	bool is_complete;     /* from .symtab, so that static functions and variables are there */
	bool has_static_data; /* else strip -x, say, has removed it */
};

enum dwt_status dwi_index_symbols(struct image *image);
enum dwt_status dwi_index_symbol_names(struct image *image);
void dwi_free_symbols(struct image *image);

static inline enum data_space dwi_space_of(const struct image *image,
					   const struct symbol_entry *symbol)
{
	if (symbol->is_thread_local)
		return SPACE_THREAD;
	return dwi_range_holds(image->per_cpu, symbol->span.low) ? SPACE_PER_CPU : SPACE_STATIC;
}

/* 0 if it states none, or is NULL. */
static inline uint64_t dwi_symbol_size(const struct symbol_entry *symbol)
{
	return symbol && symbol->has_size ? symbol->span.high - symbol->span.low : 0;
}

/* The symbol that describes address best, or NULL. */
const struct symbol_entry *dwi_best_symbol(const struct symbol_table *table, uint64_t address);

/* The address of some code of an object file whose data lies near address; 0 if none is known. */
uint64_t dwi_code_linked_near(const struct image *image, const struct symbol_table *table,
			      uint64_t address);

/* Whether a reader would rather see the first of two names for one thing. */
bool dwi_is_better_symbol(const struct symbol_entry *symbol, const struct symbol_entry *other);

/* The definition that a reference to the name would reach: no static namesake of an import. */
enum dwt_status dwi_find_referenced_symbol(struct image *image, const char *name,
					   const struct symbol_entry **symbol);

/* slots.c */

void dwi_free_slots(struct image *image);

/* stubs.c */

struct stub {
	struct span span;
	const char *target; /* NULL if unknown */
	const char *name;   /* "target@plt", or NULL */
};

/* The PLT entry that holds address. */
enum dwt_status dwi_find_stub(struct image *image, uint64_t address, const struct stub **stub);
void dwi_free_stubs(struct image *image);

/* frames.c */

struct frame_entry {
	struct span span;
	uint64_t lsda; /* 0 if it has none */
};

struct frame_index {
	struct Dwarf_CFI_s *eh_frame;
	struct Dwarf *own_dwarf; /* of an index, for its .debug_frame */
	bool has_exception_tables;
	VEC(struct frame_entry) entries; /* the FDEs of .eh_frame */
	bool has_entries;
	struct address_range row; /* where the last CFA that was looked up holds */
	unsigned row_register;
	int64_t row_offset;
	struct map rules; /* libdw's, for unwinding, by address */
};

enum dwt_status dwi_open_frames(struct image *image);
struct Dwarf_CFI_s *dwi_debug_frame(const struct image *image);
enum dwt_status dwi_index_frames(struct image *image);
void dwi_forget_frame_rules(struct frame_index *frames);
void dwi_free_frames(struct image *image);

/* Reads a DW_EH_PE value that lies at address. */
uint64_t dwi_read_encoded(const struct image *image, struct reader *reader, uint8_t encoding,
			  uint64_t address);

/* edges.c */

void dwi_free_edges(struct image *image);

#endif
