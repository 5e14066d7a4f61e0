/* What the files that implement resolve/module.h share. */
#ifndef DWT_RESOLVE_MODULE_STATE_H
#define DWT_RESOLVE_MODULE_STATE_H

#include "base/memo.h"
#include "resolve/shared.h"

struct resolver {
	struct environment *env;
	struct type_table types;
	VEC(struct dwt_module *) modules;
	VEC(struct dwt_module *) cached; /* those that hold analyses or data answers */
	size_t cached_bytes;		 /* of those */
	size_t module_bytes;		 /* of all else that modules hold */
	size_t next_trim;		 /* the size at which trimming is worth another try */
	uint64_t tick;
	bool has_chores; /* for the next tick */
	bool has_stale_scopes;
	struct file_opener opener;
	VEC(struct library_offer) offers;
	struct memo answers, decoded;
	struct {
		uint64_t serial, bias;
	} last_asked; /* of the answers */
	uint64_t last_serial;
};

struct cached_function {
	struct function_flow flow;
	enum dwt_reason failure;
	struct function_calls calls;
	/* What holds the arrays of those two, if the contexts of a store share them. */
	struct shared_analysis *shared[ANALYSIS_KINDS];
	uint64_t last_use; /* a tick */
	bool has_calls;	   /* they are analysed when a stack first needs them */
	bool is_evicted;   /* only last_use is left */
	bool is_busy;	   /* see budget.c */
};

static inline size_t dwi_function_size(const struct cached_function *function)
{
	size_t size = function->flow.arena.total + function->calls.arena.total;

	for (size_t kind = 0; kind < ANALYSIS_KINDS; kind++)
		if (function->shared[kind])
			size += function->shared[kind]->flow.arena.total +
				function->shared[kind]->calls.arena.total;
	return size;
}

/* The same for each context's record of one function. */
static inline uint64_t dwi_function_key(const struct function *function)
{
	return dwi_hash_pair(function->entry, function->range_count ? function->ranges->low : 0);
}

/* A library that a module names. */
struct link {
	const char *name;
	const char *path;	   /* of the offer that was taken, or NULL */
	struct dwt_module *module; /* NULL if it was not found */
	bool is_from_disk;
	bool is_companion; /* the module's processes have decided it, or left it in doubt */
};

struct dwt_module {
	struct resolver *resolver;
	uint64_t serial; /* never used again once the module is dropped, or its answers are */
	struct image *image;
	struct debuginfo *debuginfo;
	const struct image_info *info;
	const struct arch *arch;
	const char *build_id;
	struct map analyses; /* struct cached_function, by dwi_function_key() */
	struct map pieces;   /* struct piece, by the number of a small aligned piece of code */
	struct data_answer *data_answers;
	bool is_cached;
	uint64_t warned_reasons; /* a bit for each enum dwt_reason */

	struct map reliances; /* struct reliances, by the unit that was searched */

	/* budget.c */
	size_t cached_bytes; /* of its analyses and data answers */
	size_t own_bytes;    /* of all else, as last measured. That includes: */
	size_t image_bytes, learnt_bytes;
	uint64_t last_use;
	struct module_holds holds;
	bool is_reopenable, is_busy, is_spared, is_overwritten;

	/* shared.c */
	uint64_t identity; /* of its content, in any context of its store */
	struct shared_module *shared;
	size_t heard_warnings;

	/* libraries.c */
	VEC(struct link) links;
	VEC(struct dwt_module *) scope; /* empty until it is needed */
	bool has_links, is_offered, searches_disk;
};

/* The library of that index in the module's lookup scope; NULL past the last. */
struct dwt_module *dwi_module_library(struct dwt_module *module, size_t index);

/* Takes the module out of all lookup scopes, before it is freed. */
void dwi_module_withdraw(struct dwt_module *module);

/* Empties its own caches. */
void dwi_module_forget_answers(struct dwt_module *module);

/* Empties the caches of all modules. */
void dwi_resolver_forget_answers(struct resolver *resolver);

/* Where the analysis of one of the module's functions looks things up. */
struct code_sources dwi_module_sources(struct dwt_module *module);

/* Notes that the module's cache has grown; false when out of memory. */
bool dwi_module_charge(struct dwt_module *module, size_t bytes);

/* Frees a function's analysis, and keeps the record of its use. */
void dwi_evict_function(struct dwt_module *module, struct cached_function *function);

/* budget.c */

/* Brings own_bytes up to date. */
void dwi_module_measure(struct dwt_module *module);

/* Has the next tick trim the resolver, if that has outgrown its budget. */
void dwi_resolver_check_budget(struct resolver *resolver);

/* Call before an evicted function is analysed again. */
void dwi_function_note_return(const struct resolver *resolver, struct cached_function *function);

/* The analysis of the function that holds link_pc; else *flow is NULL, and *reason says why. */
enum dwt_status dwi_module_analyse(struct dwt_module *module, uint64_t link_pc,
				   const struct function_flow **flow, enum dwt_reason *reason);

/* analyses.c */

enum dwt_reason dwi_reason_of_failure(enum dwt_status status);

/* Fails only for lack of memory. After any other failure the flow is empty. */
enum dwt_status dwi_make_flow(struct dwt_module *module, const struct function *function,
			      struct function_flow *flow, enum dwt_reason *failure);

/*
 * Fills in the flow and the failure. `taken` is the shared analysis if that has been taken already,
 * and is the cached function's from here on. Fails only for lack of memory, as does the next.
 */
enum dwt_status dwi_obtain_flow(struct dwt_module *module, uint64_t link_pc,
				const struct function *function, struct shared_analysis *taken,
				struct cached_function *cached);
enum dwt_status dwi_obtain_calls(struct dwt_module *module, struct cached_function *cached);

/* Frees, or gives back, what those two have filled in. */
void dwi_free_calls(struct dwt_module *module, struct cached_function *cached);
void dwi_free_analyses(struct dwt_module *module, struct cached_function *cached);

/* answers.c */

bool dwi_resolver_init_memos(struct resolver *resolver);

#endif
