/* What the files that implement resolve/module.h share. */
#ifndef DWT_RESOLVE_MODULE_STATE_H
#define DWT_RESOLVE_MODULE_STATE_H

#include "resolve/module.h"

struct resolver {
	struct environment *env;
	struct type_table types;
	VEC(struct dwt_module *) modules;
	VEC(struct dwt_module *) cached; /* those that hold analyses or data answers */
	size_t cached_bytes;
	bool has_wanting_modules;
	struct decoded_step *decoded; /* a cache of fixed size */
	uint64_t last_serial;
};

struct dwt_module {
	struct resolver *resolver;
	uint64_t serial; /* unlike the address, never that of a module that was dropped */
	struct image *image;
	struct debuginfo *debuginfo;
	const struct image_info *info;
	const struct arch *arch;
	const char *build_id;
	struct map analyses; /* struct cached_function, by struct function */
	struct map pieces;   /* struct piece, by the number of a small aligned piece of code */
	struct data_answer *data_answers;
	bool is_cached;
	bool wants_libraries, has_libraries;
};

/* Opens the libraries of the modules that want them. data is the resolver. */
void dwi_resolver_open_libraries(void *data);

/* Where the analysis of one of the module's functions looks things up. */
struct code_sources dwi_module_sources(struct dwt_module *module);

/* Notes that the module's cache has grown; false when out of memory. */
bool dwi_module_charge(struct dwt_module *module, size_t bytes);

/* The analysis of the function that holds link_pc; else *flow is NULL, and *reason says why. */
enum dwt_status dwi_module_analyse(struct dwt_module *module, uint64_t link_pc,
				   const struct function_flow **flow, enum dwt_reason *reason);

#endif
