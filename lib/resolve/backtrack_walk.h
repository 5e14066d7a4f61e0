/*
 * The walk back through a function's graph, from a sampled instruction to the accesses before it.
 */
#ifndef DWT_RESOLVE_BACKTRACK_WALK_H
#define DWT_RESOLVE_BACKTRACK_WALK_H

#include "arch/evaluate.h"
#include "resolve/backtrack.h"

/* One sample in one analysed function. */
struct sampled_code {
	const struct dwt_module *module;
	const struct arch *arch;
	const struct function_flow *flow;
	const struct dwt_sample *sample;
	struct loading loading;
};

/* An access that the sample may be for. */
struct candidate {
	const struct flow_step *step; /* NULL if there is none */
	unsigned operand;
	bool has_address;
	uint64_t address;
};

/* How the paths that were followed ended. */
struct findings {
	struct candidate first;
	unsigned paths;	   /* all of them */
	unsigned accesses; /* those that end in an access */
	unsigned endings;  /* how the others end: enum ending */
	bool steps_differ; /* the accesses are not all one instruction's */
	bool data_differs; /* nor are they all to one member */
	bool owners_differ;
};

enum ending {
	ENDS_AT_LIMIT = 1 << 0,
	ENDS_AT_OTHER_KIND = 1 << 1, /* at the limit, on an access that the event does not count */
	ENDS_AT_CALL = 1 << 2,
	ENDS_AT_ENTRY = 1 << 3,
	ENDS_AT_UNKNOWN = 1 << 4,   /* the graph does not say what ran before */
	ENDS_OUTSIDE_LOOP = 1 << 5, /* in an access that runs once for many turns of a loop */
};

/* Whether the step that follows in memory can run next. */
bool dwi_falls_through(const struct function_flow *flow, const struct flow_step *step);

/* Whether the two are to the same member in the same way, or unresolved alike. */
bool dwi_is_same_data(const struct flow_access *a, const struct flow_access *b);

/* The step's first memory operand of the event's kind, or -1. */
static inline int dwi_operand_of_kind(const struct function_flow *flow,
				      const struct flow_step *step, enum dwt_direction direction)
{
	for (int i = 0; i < step->access_count; i++)
		if (!direction || (flow->accesses[step->first_access + i].direction & direction))
			return i;
	return -1;
}

/*
 * Works out the candidate's address from the registers before its instruction. If the sample has
 * an address, moves on to the operand that covers it; false if they show that none does.
 */
bool dwi_locate_candidate(const struct sampled_code *code, const struct instruction *instruction,
			  const struct registers *before, struct candidate *candidate);

/* recover.c: adds to the registers before the step that ran last, from the steps before it. */
void dwi_recover_registers(const struct sampled_code *code, const struct flow_step *step,
			   const struct instruction *instruction, struct registers *before);

/*
 * Follows each path back from `from` over at most `limit` instructions. registers may be NULL;
 * with them, addresses are worked out, and with `prunes` the paths they rule out are left out.
 */
void dwi_walk_back(const struct sampled_code *code, const struct flow_step *from, unsigned limit,
		   const struct registers *registers, bool prunes, struct findings *findings);

/* Lowers the evidence to DWT_EVIDENCE_INFERRED, and refuses it if min_evidence is higher. */
void dwi_weaken_access(const struct dwt_module *module, struct dwt_access *access);

/* recover.c: false if no values of the registers, and of the stack if it is there, would do. */
bool dwi_may_recover_address(const struct sampled_code *code, const struct flow_step *step,
			     const struct instruction *instruction, bool has_stack);

/* backtrack.c */

static inline bool dwi_has_registers(const struct dwt_sample *sample)
{
	return sample->registers && (uint32_t)sample->register_mask;
}

struct loading dwi_loading_of(const struct dwt_module *module, uint64_t load_bias);

/* As dwi_backtrack_sample(), but it recalls nothing of earlier samples. */
enum dwt_status dwi_work_out_sample(struct dwt_module *module, uint64_t load_bias,
				    const struct dwt_sample *sample, struct dwt_access *access);

/* The first refuses an address that cannot be right. */
void dwi_set_recomputed_address(const struct dwt_sample *sample, uint64_t address,
				struct dwt_access *access);
void dwi_set_sampled_address(const struct dwt_module *module, const struct dwt_sample *sample,
			     struct dwt_access *access);

/* answers.c: a hint that the steps before the site will be decoded. */
void dwi_prefetch_steps(const struct dwt_module *module, const struct site *site);

/* address_plan.c */

enum plan_kind {
	PLAN_UNMADE,
	PLAN_NOTHING, /* registers change nothing */
	PLAN_SUM,     /* they give the address of `memory` */
	PLAN_LOST,    /* they cannot give it */
	PLAN_LOST_WITHOUT_STACK,
	PLAN_WALK, /* their values decide */
};

struct address_plan {
	struct memory_operand memory;
	enum plan_kind kind;
};

/* The plan for all samples of this one's IP, skid and direction. */
enum dwt_status dwi_plan_address(struct dwt_module *module, uint64_t load_bias,
				 const struct dwt_sample *sample, struct address_plan *plan);

/* Completes the access of a sample that had only its IP. False if this one has to be worked out. */
bool dwi_follow_plan(const struct dwt_module *module, uint64_t load_bias,
		     const struct dwt_sample *sample, const struct address_plan *plan,
		     struct dwt_access *access);

#endif
