/* Judges backtracking on a program of which each instruction that ran is known. */
#ifndef DWT_TESTS_RESOLVE_STEPPING_H
#define DWT_TESTS_RESOLVE_STEPPING_H

#include <dwtype/dwtype.h>

struct executed {
	uint64_t link_pc;
	uint64_t address; /* of the first memory operand */
	bool has_access;
	bool is_explicit; /* not implied by a push, pop, call or return */
};

struct score {
	size_t accesses, named, addressed;
	size_t needless; /* samples after no access that were given one */
};

struct stepping {
	struct dwt_context *context;
	struct dwt_module *module;
	uint64_t bias;
	struct executed recent[DWT_BACKTRACK_LIMIT]; /* the latest first */
	struct score one, many;			     /* by the skid */
};

/* Notes that an instruction ran, and fails the test if a sample after it gets a wrong answer. */
void judge_step(struct stepping *stepping, struct executed executed, struct dwt_sample after);

/* Logs the scores. Fails below these percentages: of addresses after a skid of one, and of
 * instructions after any. */
void check_scores(const struct stepping *stepping, const char *variant, unsigned least_addressed,
		  unsigned least_named);

#endif
