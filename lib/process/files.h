/* The files that mappings name, each opened once and on first need, for all processes. */
#ifndef DWT_PROCESS_FILES_H
#define DWT_PROCESS_FILES_H

#include "base/pool.h"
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

/* What tells one mapped file from another: the first FILE_NAME_BYTES, which have no padding. */
struct file_name {
	const char *path;
	const char *copy;	/* where to read it instead; may be NULL */
	uint64_t device, inode; /* that the copy must still have; 0 if any will do */
	enum file_kind kind;
	enum identity identity;
	struct build_id build_id;
};

#define FILE_NAME_BYTES (offsetof(struct file_name, build_id) + sizeof(struct build_id))

/* Lives as long as its context. */
struct mapped_file {
	struct file_name name;
	struct build_id expected;
	struct dwt_module *module; /* NULL until it is needed, and if it cannot be used: */
	enum dwt_reason problem;   /* DWT_REASON_OK until an attempt fails */
	const char *warning;	   /* for the first sample in its code to tell */
	bool is_offered;	   /* to the resolver, as a library */
};

struct files {
	struct pool by_name;	     /* of mapped files */
	struct pool modules;	     /* by the identity of their file on disk */
	struct pool jit_descriptors; /* what each mapped file defines, once it has been searched */
};

/* For the resolver, which opens the libraries of a module when it needs them. */
struct file_opener dwi_file_opener(struct dwt_context *context);

/* The one record of that file; NULL when out of memory. The name's strings are copied. */
struct mapped_file *dwi_file_intern(struct dwt_context *context, struct file_name name);

/* Code that the kernel or Android's runtime lends to a process, and that no file holds. */
bool dwi_is_lent_code(const char *path);

/* Sets the file's module or its problem, and any warning. Fails only for lack of memory. */
enum dwt_status dwi_file_open(struct dwt_context *context, struct mapped_file *file);

#endif
