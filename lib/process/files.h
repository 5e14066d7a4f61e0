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

/* What tells one mapped file from another: the first FILE_NAME_BYTES, which have no padding. */
struct file_name {
	const char *path;
	enum file_kind kind;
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

/* The one record of that file; NULL when out of memory. */
struct mapped_file *dwi_file_intern(struct dwt_context *context, enum file_kind kind,
				    const char *path, const struct build_id *expected);

/* Sets the file's module or its problem, and any warning. Fails only for lack of memory. */
enum dwt_status dwi_file_open(struct dwt_context *context, struct mapped_file *file);

#endif
