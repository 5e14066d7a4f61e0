/*
 * One function's instructions, graph and values. These passes build them, in this order:
 *
 *   decode    instructions become steps, and their operations nodes
 *   scopes    each step gets its scope, and each variable its locations
 *   graph     blocks, their order and dominators; jump_table finds the indirect edges
 *   values    each register and stack slot gets a value: a node plus a constant
 *   forms     each node gets an area of memory and a stride
 *
 * Nothing here says what a value points to: that is lib/infer's job.
 */
#ifndef DWT_CODE_CODE_H
#define DWT_CODE_CODE_H

#include "code/unwind.h"
#include "debuginfo/debuginfo.h"
#include "debuginfo/entry.h"
#include "debuginfo/signature.h"
#include "type/stride.h"

#define NO_INDEX UINT32_MAX

enum {
	WORD = 8, /* bytes in a pointer, a general register and a slot */
	MAX_STEPS = 2000000,
};

/* A location is a register or, from FIRST_SLOT on, a word of the frame. */
enum {
	REG_ADDRESS0 = REG_COUNT, /* one for each memory operand */
	FIRST_SLOT = REG_ADDRESS0 + MAX_MEMORY_OPERANDS,
};

/* The nodes that every function has. */
enum {
	NODE_GARBAGE, /* not worth following: it takes no facts */
	NODE_ZERO,    /* the base of constants */
	NODE_IMAGE,   /* the base of link-time addresses */
	NODE_FRAME,   /* the CFA */
	NODE_THREAD,
	NODE_PER_CPU,
	NODE_TASK,
	NODE_ENTRY, /* plus a register: what it holds when the function is called */
	FIXED_NODE_COUNT = NODE_ENTRY + REG_VECTOR0,
};

struct value {
	int64_t offset;
	uint32_t node;
};

/* The operation that gives a call's result; imm says which of the ABI's result registers. */
enum {
	OP_RESULT = OP_CLOBBER + 1
};

/* What a node stands for. An operation that only shifts or copies a value is KIND_NONE. */
enum node_kind {
	KIND_NONE,
	KIND_FIXED,
	KIND_SUM,    /* a + b * factor; what constants it could shed are in the result's offset */
	KIND_NUMBER, /* any other arithmetic */
	KIND_LOAD,
	KIND_RESULT,
	KIND_SELECT,
	KIND_JOIN,  /* of the values that a block's predecessors leave in one location */
	KIND_ALIAS, /* found to equal `a` */
};

enum area {
	AREA_UNSET,
	AREA_NONE, /* a number, or a pointer to who knows where */
	AREA_IMAGE,
	AREA_FRAME,
	AREA_THREAD,
	AREA_PER_CPU,
};

/* The start of the area, plus offset, plus an unknown multiple of stride. */
struct form {
	int64_t offset;
	struct stride stride;
	enum area area;
	bool is_anchored; /* a number that really starts at offset, as a loop's counter does */
};

struct node {
	struct op op;
	struct value a, b; /* inputs; in a load or store, b is the address and a the data */
	struct value result;
	int64_t factor;
	struct form form;
	struct value *inputs; /* of a join: one for each predecessor of its block */
	uint32_t step;
	uint32_t block, input_count; /* of a join */
	uint32_t slot;		     /* the location that a load or store names exactly, or 0 */
	uint8_t kind;		     /* enum node_kind */
	bool is_live;		     /* a join that something reads */
};

/* One memory operand, or one pointer that is passed to memcpy or its like. */
struct reference {
	struct memory_operand operand;
	uint32_t step;
	uint32_t address_node; /* its result is the address */
};

struct step {
	uint64_t address;
	uint64_t target;
	const struct signature *callee; /* of a direct call or tail call, if known */
	const char *callee_symbol;	/* likewise */
	int64_t stack_offset;		/* from the CFA, if has_stack_offset */
	uint32_t first_node, end_node;
	uint32_t target_node; /* its result is an indirect target; else 0 */
	uint32_t call_node;   /* of a call or tail call: its results are the argument registers */
	uint32_t first_reference;
	uint32_t block;
	uint32_t scope;
	uint8_t operand_count, argument_count;
	uint8_t length;
	uint8_t control;      /* enum control */
	uint8_t condition;    /* enum condition */
	uint8_t equality;     /* enum equality */
	uint8_t thread_start; /* see dwi_thread_start_argument() */
	bool is_padding : 1;
	bool is_invalid : 1;
	bool falls_through : 1;
	bool is_leader : 1;
	bool is_landing_pad : 1;
	bool has_table : 1; /* an indirect jump whose targets are known */
	bool has_stack_offset : 1;
	bool writes_frame : 1; /* a call that leaves results in the frame */
};

/* An edge between steps. A hub stands between all jumps through one table and its targets. */
struct edge {
	uint32_t from, to;
};

/* A jump table. Its first entry_count entries are the edges from first_edge on. */
struct hub {
	uint64_t address;
	uint32_t load; /* the node that reads an entry, for the first jump through the table */
	uint32_t first_edge, entry_count;
};

#define HUB_BIT (UINT32_C(1) << 31)

/* Block 0 is an empty root: it leads to the entry, and to code that nothing else leads to. */
struct block {
	uint32_t first_step, end_step; /* equal in the root and in a hub */
	uint32_t *predecessors, *successors;
	uint32_t predecessor_count, successor_count;
	uint32_t order;	       /* in reverse postorder; NO_INDEX if unreachable */
	uint32_t dominator;    /* the immediate one */
	uint32_t enter, leave; /* in the dominator tree */
	struct value *out;     /* for each tracked location; NULL until the block is visited */
	uint32_t *joins;       /* for each tracked location: its node, or 0 */
	bool is_dirty;
};

struct step_range {
	uint32_t first_step, end_step;
};

/* The ranges of steps that one scope covers, in code->spans. */
struct scope_cover {
	uint32_t first_span, span_count;
};

/* Where a variable, or a piece of one, is during a range of steps. */
struct location {
	struct step_range span; /* empty for a fact that holds only as its step begins */
	struct position at;	/* a place in the frame is counted from the CFA */
	struct shape *shape;
	const char *variable; /* lasts as long as the module */
	uint32_t scope;
	bool is_lasting; /* throughout its scope */
};

struct slot_word {
	int64_t offset;
	bool is_shared; /* its address may have escaped, so a callee may write it */
};

/* Where the code of a function, and what it refers to, are looked up. */
struct code_sources {
	struct debuginfo *debuginfo;
	struct type_table *types;

	/* Finds what another module defines under a symbol name; false if none does. */
	bool (*find_elsewhere)(void *data, const char *symbol, struct debug_entry *entry);
	void *data;
};

struct code {
	struct code_sources sources;
	struct image *image;
	const struct image_info *info;
	const struct arch *arch;
	const struct function *function;
	const struct language *language;
	struct unwind *unwind;
	struct arena arena;

	/* The register of each parameter of a signature, or REG_NONE; the first so many are
	 * arguments. */
	uint8_t parameters[MAX_PARAMETERS];
	uint8_t argument_count;

	/* scopes.c */
	struct function_body body;
	struct scope_cover *covers; /* for each scope */
	VEC(struct step_range) spans;
	VEC(struct location) locations;

	/* decode.c */
	VEC(struct step) steps;
	VEC(struct node) nodes;
	VEC(struct reference) references;
	uint32_t entry_step;
	uint32_t op_node_end;	 /* joins follow the operations */
	bool is_restarting;	 /* since the last call, a jump to the entry is a new call */
	uint64_t used_registers; /* that some operation reads or writes */

	/* graph.c */
	VEC(struct edge) edges; /* those that the steps do not show */
	VEC(struct hub) hubs;
	VEC(struct edge) block_edges;
	VEC(struct block) blocks;
	VEC(uint32_t) block_order;
	struct arena graph_arena; /* what each rebuilding of the graph replaces */

	/* values.c and frame.c */
	VEC(uint32_t) tracked; /* the locations that blocks pass on */
	VEC(struct slot_word) slots;
	VEC(uint32_t) node_order; /* definitions before uses, but for loops */
	int64_t locals_start;	  /* in the frame; a call that writes it does so below this */
	int64_t frame_pointer_offset;
	bool has_frame_pointer;

	/* Scratch. */
	struct value *state;
	VEC(int64_t) offsets;
	VEC(uint32_t) worklist;
	struct map sums;
};

/* Runs all passes. Whether it returns or unwinds, the caller then frees the code. */
void dwi_code_build(struct code *code, const struct code_sources *sources,
		    const struct function *function, struct unwind *unwind);

void dwi_code_free(struct code *code);

/* The function's own entry in the debug information, or NULL. */
static inline const struct debug_entry *description_of(const struct code *code)
{
	return code->function->is_described ? &code->function->description : NULL;
}

/* How many registers a return passes on, in the nodes from its call_node. */
static inline unsigned result_count_of(const struct code *code)
{
	return code->language->convention == CONVENTION_SEQUENCE ? MAX_RESULTS : RESULT_COUNT;
}

static inline uint64_t low_bytes_mask(unsigned size)
{
	return size >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * size) - 1;
}

/* The low bytes of a number, as an operation of that size and signedness leaves them. */
static inline int64_t extended(int64_t number, const struct op *op)
{
	uint64_t mask = low_bytes_mask(op->size),
		 sign = op->flags & OP_SIGNED ? mask ^ mask >> 1 : 0;

	return (int64_t)((((uint64_t)number & mask) ^ sign) - sign);
}

static inline struct value shifted(struct value value, int64_t by)
{
	return (struct value){ value.node == NODE_GARBAGE ? 0 : wrap_add(value.offset, by),
			       value.node };
}

static inline bool same_value(struct value left, struct value right)
{
	return left.node == right.node && left.offset == right.offset;
}

static inline struct node *node_at(const struct code *code, uint32_t index)
{
	return &code->nodes.items[index];
}

static inline struct block *block_of(const struct code *code, uint32_t step)
{
	return &code->blocks.items[code->steps.items[step].block];
}

/* Whether the step is a call or a tail call. */
static inline bool passes_arguments(const struct step *step)
{
	return step->call_node && !step->has_table && step->control != CONTROL_RETURN;
}

static inline struct value address_of(const struct code *code, const struct reference *reference)
{
	return node_at(code, reference->address_node)->result;
}

/* The load or store that goes through the reference; NULL if there is none. */
static inline const struct node *transfer_of(const struct code *code,
					     const struct reference *reference)
{
	const struct step *step = &code->steps.items[reference->step];
	size_t operand = reference - code->references.items - step->first_reference;

	for (uint32_t i = step->first_node; i < step->end_node; i++) {
		const struct node *node = node_at(code, i);

		if ((node->op.kind == OP_LOAD || node->op.kind == OP_STORE) &&
		    node->op.memory == operand)
			return node;
	}
	return NULL;
}

/* Whether every path to block `later` passes through `earlier`. */
static inline bool dominates(const struct block *earlier, const struct block *later)
{
	return earlier->enter <= later->enter && later->leave <= earlier->leave;
}

/* Whether one of two steps is on every path to the other. */
static inline bool may_both_run(const struct code *code, uint32_t left, uint32_t right)
{
	return dominates(block_of(code, left), block_of(code, right)) ||
	       dominates(block_of(code, right), block_of(code, left));
}

/* scopes.c */
void dwi_read_scopes(struct code *code);
void dwi_place_scopes(struct code *code);
/* Needs the steps' stack offsets. */
void dwi_read_locations(struct code *code);

/* decode.c */
void dwi_decode(struct code *code);
/* The first step at or after the address. */
uint32_t dwi_step_from(const struct code *code, uint64_t address);
/* The step that starts at the address, or NO_INDEX. */
uint32_t dwi_step_at(const struct code *code, uint64_t address);

/* graph.c */
void dwi_add_hidden_edges(struct code *code);
/* With adopt_orphans, code that nothing leads to is included too. */
void dwi_build_graph(struct code *code, bool adopt_orphans);
/* The last step that runs before control leaves the block, to stand for its end. */
uint32_t dwi_last_step(const struct code *code, const struct block *block);

/* jump_table.c: adds edges, and says whether there are new ones. */
bool dwi_find_jump_tables(struct code *code);

/* values.c */
void dwi_compute_values(struct code *code);
/* Sets `state`, a value for each location, to what the block starts with. */
void dwi_enter_block(const struct code *code, const struct block *block, struct value *state);
/* The first slot that ends after the offset. */
size_t dwi_slot_from(const struct code *code, int64_t offset);
/* The location of the slot at exactly that offset, or 0. */
uint32_t dwi_slot_at(const struct code *code, int64_t offset);

/* simplify.c: removes needless joins and repeated sums, and orders the nodes that are left. */
void dwi_simplify_values(struct code *code);
struct value dwi_canonical(const struct code *code, struct value value);

/* frame.c */
void dwi_find_frame_pointer(struct code *code);
void dwi_choose_slots(struct code *code);

/* forms.c */
void dwi_compute_forms(struct code *code);
struct form dwi_form_of(const struct code *code, struct value value);
/* What a sum adds to its input a: b * factor. */
struct form dwi_addend_form(const struct code *code, const struct node *sum);
/* The name of the symbol at a form's address, or NULL. */
const char *dwi_symbol_of_form(const struct code *code, struct form form);

/* callee.c: what is behind a symbol, as this unit declares it or as some module defines it. */
bool dwi_find_linked(const struct code *code, const char *symbol, struct debug_entry *entry);

#endif
