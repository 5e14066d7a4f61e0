/* The files that mappings name, each opened on first need, for all processes. */
#ifndef DWT_PROCESS_FILES_H
#define DWT_PROCESS_FILES_H

#include <dwtype/jit.h>
#include <dwtype/sample.h>

#include "elf/elf_file.h"
#include "resolve/module.h"

enum file_kind {
	FILE_USER,
	FILE_KERNEL, /* its path is the kernel's release, or empty */
	FILE_KERNEL_MODULE,
};

/* Whether what the path or the build ID leads to is the file that was mapped. */
enum identity {
	IDENTITY_TRUSTED,
	IDENTITY_UNCONFIRMED,
	IDENTITY_OTHER,	  /* it is known not to be */
	IDENTITY_DELETED, /* the file is gone, and nothing tells it from its successor */
};

/* What tells one mapped file from another. */
struct file_name {
	const char *path;
	enum file_kind kind;
	enum identity identity;
	struct build_id build_id;
	struct build_id stamp; /* of what it was when it was mapped, if that was looked at */

	/* With a stamp, these are only hints. */
	const char *copy;	/* where to read it instead; may be NULL */
	const char *root;	/* in place of the sysroot; may be NULL */
	uint64_t device, inode; /* that it must have, without a build ID; 0 if any will do */
};

/* What one mapped file defines for the GDB JIT interface. */
struct jit_definition {
	uint64_t link_address;
	uint64_t code_offset, code_address; /* of its first executable segment */
	enum dwt_jit_layout layout;
	bool is_searched, is_defined;
};

/* Lives while it is held, and then until dwi_files_collect(). */
struct mapped_file {
	struct dwt_module *module; /* NULL until it is needed, after its eviction, and for a: */
	enum dwt_reason problem;   /* DWT_REASON_OK until an attempt fails */
	uint32_t opening;	   /* counts the times that it got a module */

	/* These are the environment's strings, and are set by an attempt to open it. */
	const char *lasting_path;
	const char *module_path; /* as its accesses name it */
	const char *alias;	 /* the same, or NULL if the module names itself so */
	const char *warning;	 /* for the first sample in its code to tell */

	struct file_name name;
	struct build_id expected; /* of any file that is opened as this one; without it: */
	struct build_id seen;	  /* the stamp, once one has been looked at */
	enum dwt_status failure;  /* behind its problem */
	int fd, root;		  /* held open, so that it outlasts its path; else -1 */
	uint64_t missed_until;	  /* of its module's last eviction */
	struct jit_definition jit;

	struct files *table;
	struct mapped_file *same_hash, *next_unused;
	size_t users;
	bool is_listed_as_unused;
	bool is_held_for_samples; /* which name it by build ID */
	bool is_offered;	  /* to the resolver, as a library */
	char strings[];		  /* of its name */
};

/* A zeroed one is empty. */
struct files {
	struct map by_hash;
	struct mapped_file *unused; /* those that may have lost their last user */
	VEC(struct dwt_module *) modules;
	size_t descriptor_count;
};

/* file_table.c */

/* The one record of that file; NULL when out of memory. The name's strings are copied. */
struct mapped_file *dwi_file_intern(struct dwt_context *context, struct file_name name);

/* Notes what the origin is and, if descriptors are to spare, takes those that it needs from it. */
struct file_origin;
void dwi_file_pin(struct dwt_context *context, struct mapped_file *file,
		  struct file_origin *origin);

/* Both ignore NULL. */
static inline void dwi_file_hold(struct mapped_file *file)
{
	if (file)
		file->users++;
}

void dwi_file_release(struct mapped_file *file);

/* Frees the files that nobody holds, and the modules of those that are deleted. */
void dwi_files_collect(struct dwt_context *context);

/* Frees all but the modules, which go with the resolver. */
void dwi_files_free(struct files *files);

struct file_cursor {
	size_t slot;
	struct mapped_file *next;
};

/* Each file in turn, in no order, then NULL. Start with a zeroed cursor. */
struct mapped_file *dwi_next_file(const struct files *files, struct file_cursor *cursor);

bool dwi_module_is_mapped(const struct files *files, const struct dwt_module *module);

/* companions.c */

/* The open_companion of a struct file_opener, whose data is the context. */
enum dwt_status dwi_open_companion(void *data, struct dwt_module *module, const char *needed,
				   struct dwt_module **library);

/* Holds the libraries that the module has chosen against those of the sample's process. */
enum dwt_status dwi_check_companions(struct dwt_context *context, const struct dwt_sample *sample,
				     struct dwt_module *module);

/* files.c */

/* For the resolver, which opens the libraries of a module when it needs them. */
struct file_opener dwi_file_opener(struct dwt_context *context);

/* The module of what is at the path now. `data` is the context. */
enum dwt_status dwi_open_path(void *data, const char *path, struct dwt_module **module);

/* If the file or its debug information was missing, the next dwi_file_open() looks again. */
void dwi_file_retry(struct mapped_file *file);

/* Code that the kernel or Android's runtime lends to a process, and that no file holds. */
bool dwi_is_lent_code(const char *path);

/* Sets the file's module or its problem, and any warning. Fails only for lack of memory. */
enum dwt_status dwi_file_open(struct dwt_context *context, struct mapped_file *file);

#endif
