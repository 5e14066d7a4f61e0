/* The handle that owns modules, types and address spaces. */
#ifndef DWTYPE_CONTEXT_H
#define DWTYPE_CONTEXT_H

#include <dwtype/access.h>
#include <dwtype/status.h>

DWT_BEGIN_DECLS

/*
 * One thread at a time may use a context and what it owns. Different contexts may be used at the
 * same time, whether they have one store or not.
 */
struct dwt_context;

/*
 * Since 0.2. What the contexts of several threads share: debug sections, analysed functions, types
 * and strings. A function is analysed once for all of them. A sample in a function that its context
 * has met takes no lock; any other waits only for the file or the function that it needs itself.
 * Mappings, errors and the budget stay each context's own.
 */
struct dwt_store;

/* Fails with DWT_NO_MEMORY. Any thread may use the store. */
DWT_API enum dwt_status dwt_store_create(struct dwt_store **store);

/* Gives up the store, which is freed with the last of its contexts. NULL is ignored. */
DWT_API void dwt_store_destroy(struct dwt_store *store);

/* Zero is the default of every field. Strings are copied. */
struct dwt_options {
	size_t struct_size;
	/* Searched for detached debug files before /usr/lib/debug; ends with NULL. */
	const char *const *debug_dirs;
	/* Put before the paths of mappings, for a recording made on another file system. */
	const char *sysroot;
	/* perf's build-ID cache, usually ~/.debug. */
	const char *build_id_cache;
	/* The kernel image for kernel samples; else the usual places are tried by build ID. */
	const char *vmlinux;
	/* Hears of problems that are no error, such as a mapped file without DWARF; once each. */
	void (*warn)(void *data, const char *message);
	void *warn_data;
	/*
	 * The memory budget in bytes, for modules and their analysed functions; 0 keeps all. What
	 * was used least recently is evicted. It is exceeded only by the modules that are held, and
	 * by what is in such constant use that evicting it would thrash.
	 */
	size_t cache_limit;
	/* Answers on weaker evidence are refused with DWT_REASON_WEAK_EVIDENCE. */
	enum dwt_evidence min_evidence;
	/* Ask the servers in DEBUGINFOD_URLS for missing files. Nothing else uses the network. */
	bool debuginfod;
	/*
	 * Since 0.2. If set, it hears in place of `warn` that a sampled file or its DWARF cannot be
	 * read, so that a profiler can tell only of those that matter. `module` is the very string
	 * that those samples' accesses have, and both strings live as long as the context.
	 */
	void (*warn_of_missing_file)(void *warn_data, const char *module, const char *message);
	/* Since 0.2. How many threads one call may keep busy; with 0 or 1, none is started. */
	uint32_t jobs;
	/*
	 * Since 0.2. Folders with indexes, which dwt_module_write_index() makes; ends with NULL. A
	 * build that has one there is answered from it, and needs neither DWARF nor its own file.
	 */
	const char *const *index_dirs;
	/* Since 0.2. Give all contexts of a store the same folders to search. */
	struct dwt_store *store;
};

/* options may be NULL. Fails with DWT_NO_MEMORY or DWT_INVALID_ARGUMENT. */
DWT_API enum dwt_status dwt_context_create(const struct dwt_options *options,
					   struct dwt_context **context);

/* Frees the context with its modules, types and strings. NULL is ignored. */
DWT_API void dwt_context_destroy(struct dwt_context *context);

enum dwt_forget_flags {
	/* Look again, on the next sample, for each file or debug file that was not found. */
	DWT_FORGET_FAILURES = 1 << 0,
	/*
	 * The caller is done with all that the context has returned: strings, types and their IDs,
	 * accesses, the profiles and analyses that point to them, and modules that it has not
	 * opened itself. They are freed once that is worth it, unless a module or a recorded file
	 * is open or files are held. Warnings may then be repeated.
	 */
	DWT_FORGET_RESULTS = 1 << 1,
};

/*
 * Since 0.2. For a daemon to call now and then. Says that no sample or change before `time` will
 * come any more, and frees what only those could need: the past of processes, and the files in it.
 * Also closes each module that is neither mapped nor held, and was not used since the last call.
 */
DWT_API enum dwt_status dwt_context_forget(struct dwt_context *context, uint64_t time,
					   uint32_t flags);

/*
 * What went wrong in the last call that failed on this context or on a handle made from it: the
 * file, the cause and, where there is one, the remedy. Never NULL; valid until the next call.
 */
DWT_API const char *dwt_context_error(const struct dwt_context *context);

DWT_END_DECLS

#endif
