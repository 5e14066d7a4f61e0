/* The sampled instructions of a recording, and the functions that they make up. */
#ifndef DWT_TOOLS_HOT_CODE_H
#define DWT_TOOLS_HOT_CODE_H

#include "samples.h"

struct hot_instruction {
	struct dwt_module *module;
	const struct dwt_group *group;
	bool has_function;
};

struct hot_function {
	struct dwt_module *module;
	const char *path, *name;
	uint64_t link_pc; /* of one of its instructions */
	uint64_t samples;
};

/* A zeroed one is empty. */
struct hot_code {
	struct dwt_profile *profile;
	struct hot_instruction *instructions; /* by module and address */
	size_t instruction_count;
	struct hot_function *functions; /* the hottest first */
	size_t function_count;
	uint64_t samples; /* all, in code that can be read or not */
};

/* Reads the open source to its end. Returns false after a message. Free the code either way. */
bool read_hot_code(struct sample_source *source, struct hot_code *code);

/* The samples of one instruction; NULL if it has none. */
const struct dwt_group *samples_at(const struct hot_code *code, const struct dwt_module *module,
				   uint64_t link_pc);

void free_hot_code(struct hot_code *code);

#endif
