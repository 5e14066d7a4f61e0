/* The analysis of one function, done once: its instructions, their graph and their accesses. */
#ifndef DWT_INFER_FLOW_H
#define DWT_INFER_FLOW_H

#include "code/code.h"
#include "type/owner.h"

/* One memory operand. Strings and types belong to the context. */
struct flow_access {
	const struct dwt_type *type;
	const char *member;
	const char *const *members;
	const char *variable;
	struct lead lead; /* its owner, if it has one, is the finished one */
	uint64_t offset;
	int64_t displacement;
	uint16_t size;
	uint16_t flags; /* enum dwt_access_flags */
	uint16_t bit_offset, bit_size;
	uint8_t reason;	   /* enum dwt_reason */
	uint8_t evidence;  /* enum dwt_evidence */
	uint8_t direction; /* enum dwt_direction */
	bool is_global;	   /* variable names the object itself, which is in static storage */
};

enum step_flags {
	STEP_ENTRY = 1 << 0,	     /* callers arrive here, besides any predecessors */
	STEP_UNKNOWN_ENTRY = 1 << 1, /* its predecessors are not all known */
	STEP_JUMP_TARGET = 1 << 2,   /* reached other than from the instruction before it */
	STEP_CALL = 1 << 3,	     /* its successor runs after the callee's last instruction */
	STEP_PADDING = 1 << 4,
	STEP_INVALID = 1 << 5, /* bytes that are no instruction */
	STEP_LEAVES = 1 << 6,  /* a jump or branch that may go to another function: a tail call */
	STEP_REPEATS = 1 << 7, /* its memory has MEMORY_STRING and MEMORY_REPEATED */
};

/* One instruction. */
struct flow_step {
	uint64_t address;
	const char *function; /* the innermost one, inlined or not */
	const char *file;
	const struct dwt_position *inlined_at;
	uint32_t line;
	uint32_t first_access; /* in the order of the decoder's memory operands */
	uint32_t first_predecessor;
	uint32_t predecessor_count;
	uint8_t access_count;
	uint8_t argument_count; /* after the accesses: what a call of memcpy or its like touches */
	uint8_t length;
	uint8_t flags; /* enum step_flags */
};

struct function_flow {
	const struct flow_step *steps; /* by rising address */
	size_t step_count;
	const struct function *function;
	const struct flow_access *accesses;
	const uint32_t *predecessors; /* indexes of the steps that can run just before a step */
	struct arena arena;	      /* holds the arrays */
	bool has_gap;		      /* the function's gap left some access without a type */
};

/*
 * Analyses the function; the caller frees flow->arena. A function past the limits of
 * docs/limits.md is DWT_LIMIT_EXCEEDED.
 */
enum dwt_status dwi_flow_analyse(const struct code_sources *sources,
				 const struct function *function, struct function_flow *flow);

struct flow_argument {
	struct lead lead;

	/* What it points to, as for an access; type is NULL if that is not known. */
	const struct dwt_type *type;
	const char *member;
	const char *variable;
	uint64_t offset;
	struct lead holder; /* the lead of the whole object */
	uint8_t evidence;
	bool is_indexed;
};

/* One call or tail call, and whose memory each of its arguments points to. */
struct flow_call {
	uint64_t return_address;
	uint64_t target;    /* 0 unless the call is direct */
	const char *symbol; /* of the callee, or NULL; it lasts as long as the module */
	bool is_tail_call;
	struct flow_argument arguments[MAX_PARAMETERS - 1];
};

struct function_calls {
	const struct flow_call *items; /* by rising address */
	size_t count;
	struct arena arena;
};

/* Analyses it again, for what only samples with a stack need. The caller frees calls->arena. */
enum dwt_status dwi_flow_analyse_calls(const struct code_sources *sources,
				       const struct function *function,
				       struct function_calls *calls);

/* Analyses it again, and appends a line for each candidate of one access, each ended by a NUL. */
enum dwt_status dwi_flow_explain(const struct code_sources *sources,
				 const struct function *function, uint64_t pc, unsigned operand,
				 struct text *lines);

#endif
