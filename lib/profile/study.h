/*
 * Which accesses of a function run about as often as their loop goes round. A timer samples only
 * those that wait, so the others are found in the code: they run whenever a sampled one does.
 * All of this lasts as long as the profile's groups, and is worked out once for all types.
 */
#ifndef DWT_PROFILE_STUDY_H
#define DWT_PROFILE_STUDY_H

#include "code/loops.h"
#include "profile/profile.h"
#include "resolve/module.h"

/* A module, with the interned strings by which cells name it. */
struct sampled_module {
	struct dwt_module *module; /* NULL if it is not open, or the code is a JIT's */
	const char *path, *build_id;
};

struct sampled_module dwi_module_of_cell(struct dwt_context *context, const struct cell *cell);

struct indexed_cell {
	uint64_t link_pc;
	const struct cell *cell;
};

/* Cells by rising link_pc. */
struct cell_index {
	struct indexed_cell *items;
	size_t count;
};

enum dwt_status dwi_index_cells(const struct cell *const *cells, size_t count, struct arena *arena,
				struct cell_index *index);

/* The sums of the cells at one instruction. */
struct instruction_counts {
	uint64_t samples;
	uint64_t misses; /* of exact counts, those of the last-level cache */
	bool is_counted;
};

struct instruction_counts dwi_counts_at(const struct cell_index *index,
					const struct sampled_module *module, uint64_t link_pc);

struct running_access {
	uint64_t link_pc;
	struct flow_access data; /* it has a type */
	struct motion motion;
	uint32_t loop;	    /* the innermost around it */
	const char *chased; /* the member that leads to the next object, or NULL */
	bool is_chased_by_library;
};

/* A direct one. */
struct running_call {
	uint64_t callee;
	uint32_t loop;
};

/* One whose loops cannot be found has no blocks, accesses or calls. */
struct studied_function {
	struct sampled_module module;
	uint64_t entry;
	size_t block_count;
	struct running_access *accesses;
	size_t access_count;
	struct running_call *calls;
	size_t call_count;
	const struct studied_function *same_hash;
};

enum dwt_status dwi_study_function(struct dwt_profile *profile, const struct sampled_module *module,
				   const struct function_flow *flow,
				   const struct studied_function **function);

/* Each type that has a sample, whether the profile's filter passes it or not. */
enum dwt_status dwi_sampled_types(struct dwt_profile *profile, const struct dwt_type *const **types,
				  size_t *count);

#endif
