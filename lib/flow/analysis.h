/*
 * The working state of one function's analysis, shared by its passes:
 *
 *   scopes    the function's DWARF: scopes, variables' locations, call sites
 *   decode    instructions become steps, and their operations nodes
 *   graph     blocks, their order and dominators; jump_table finds the indirect edges
 *   values    each register and stack slot gets a value: a node plus a constant
 *   forms     each node gets a region and a stride
 *   typing.h  nodes get types, and accesses get answers
 *
 * docs/architecture.md explains the whole. No pass checks for memory: running out unwinds to
 * dwi_flow_analyse(), which frees all that the analysis holds.
 */
#ifndef DWT_FLOW_ANALYSIS_H
#define DWT_FLOW_ANALYSIS_H

#include <setjmp.h>

#include "flow/flow.h"
#include "type/shape.h"

#define NO_INDEX UINT32_MAX

enum {
	WORD = 8, /* bytes in a pointer, a general register and a slot */
	MAX_STEPS = 2000000,
	MAX_SCOPE_DEPTH = 512,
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

enum region {
	REGION_UNSET,
	REGION_NONE, /* a number, or a pointer to who knows where */
	REGION_IMAGE,
	REGION_FRAME,
	REGION_THREAD,
	REGION_PER_CPU,
};

/* The start of the region, plus offset, plus an unknown multiple of stride. */
struct form {
	int64_t offset;
	uint64_t stride;
	enum region region;
};

struct node {
	struct op op;
	struct value a, b; /* inputs; in a load or store, b is the address and a the data */
	struct value result;
	int64_t factor;
	struct form form;
	struct value *inputs; /* of a join: one for each predecessor of its block */
	struct view *views;
	uint32_t step;
	uint32_t block, input_count; /* of a join */
	uint32_t slot;		     /* the location that a load or store names exactly, or 0 */
	uint32_t first_reference;    /* of those whose address is based on this node */
	uint32_t changed_at, computed_at;
	uint8_t view_count, view_capacity;
	uint8_t kind;		    /* enum node_kind */
	bool is_live : 1;	    /* a join that something reads */
	bool is_address : 1;	    /* some address is made from it */
	bool needs_type : 1;	    /* an address, or something else whose type is asked for */
	bool is_conflicted : 1;	    /* a join of different types */
	bool has_untyped_input : 1; /* a join typed from only some of its inputs */
};

/* One memory operand, or one pointer that is passed to memcpy or its like. */
struct reference {
	struct memory_operand operand;
	uint32_t step;
	uint32_t address_node;	/* its result is the address */
	uint32_t next;		/* with the same base node */
	bool has_rival_holders; /* it is outside its type, and several types around that fit */
};

struct step {
	uint64_t address;
	uint64_t target;
	const struct signature *callee; /* of a direct call or tail call, if known */
	int64_t stack_offset;		/* from the CFA, if has_stack_offset */
	uint32_t first_node, end_node;
	uint32_t target_node; /* its result is an indirect target; else 0 */
	uint32_t call_node;   /* of a call or tail call: its results are the argument registers */
	uint32_t first_reference;
	uint32_t block;
	uint32_t scope;
	uint8_t operand_count, argument_count;
	uint8_t length;
	uint8_t control;   /* enum control */
	uint8_t condition; /* enum condition */
	bool is_padding : 1;
	bool is_invalid : 1;
	bool falls_through : 1;
	bool is_leader : 1;
	bool is_landing_pad : 1;
	bool has_table : 1; /* an indirect jump whose targets are known */
	bool has_stack_offset : 1;
};

/* An edge between steps. A hub stands between all jumps through one table and its targets. */
struct edge {
	uint32_t from, to;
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

struct scope {
	Dwarf_Die die;
	const char *function;
	uint32_t parent;
	uint32_t end; /* the scopes from this one up to `end` are those within it */
	uint32_t first_span, span_count;
	uint16_t depth;
};

struct span {
	uint32_t first_step, end_step;
};

/* Where a variable, or a piece of one, is during a span of steps. */
struct location {
	struct span span; /* empty for a fact that holds only as its step begins */
	struct shape *shape;
	const char *variable; /* libdw's */
	int64_t offset, indirect_offset;
	uint64_t piece_offset, piece_size; /* bytes; size 0 is the whole variable */
	uint32_t scope;
	uint8_t base; /* enum dwt_location_base; the frame base is already turned into the CFA */
	uint8_t reg;
	bool is_value, is_indirect;
	bool is_lasting; /* throughout its scope */
};

struct call_site {
	uint64_t return_address;
	Dwarf_Die callee;
};

struct variable {
	Dwarf_Die die;
	uint32_t scope;
};

struct slot_word {
	int64_t offset;
	bool is_shared; /* its address may have escaped, so a callee may write it */
};

struct analysis {
	struct flow_sources sources;
	struct image *image;
	const struct image_info *info;
	const struct arch *arch;
	struct type_table *types;
	const struct function *function;
	Dwarf_Die die, unit;
	struct function_flow *flow;

	jmp_buf unwind;
	enum dwt_status failure;
	struct arena arena;

	VEC(struct scope) scopes;
	VEC(struct span) spans;
	VEC(struct variable) variables;
	VEC(struct call_site) call_sites;
	VEC(struct location) locations;

	VEC(struct step) steps;
	VEC(struct node) nodes;
	VEC(struct reference) references;
	uint32_t entry_step;
	uint32_t op_node_end;	 /* joins follow the operations */
	uint64_t used_registers; /* that some operation reads or writes */

	VEC(struct edge) edges; /* those that the steps do not show */
	VEC(uint64_t) hubs;	/* the address of each one's table */
	VEC(struct edge) block_edges;
	VEC(struct block) blocks;
	VEC(uint32_t) block_order;
	struct arena graph_arena; /* what each rebuilding of the graph replaces */

	VEC(uint32_t) tracked; /* the locations that blocks pass on */
	VEC(struct slot_word) slots;
	VEC(int64_t) offsets; /* scratch */
	struct value *state;
	VEC(uint32_t) node_order; /* definitions before uses, but for loops */
	struct map sums;
	int64_t frame_pointer_offset;
	bool has_frame_pointer;

	VEC(struct frame_object *) frame_objects;
	struct pool frame_pool;
	bool is_frame_sorted;
	struct map array_types; /* those that this function steps or indexes pointers to */
	uint32_t clock;		/* counts changes of views */
	uint32_t arrays_changed_at;
	uint64_t *demands; /* for each node, the bits that are used; made when first needed */
	VEC(uint32_t) worklist;
};

/* Abandons the analysis. */
_Noreturn void dwi_flow_fail(struct analysis *a, enum dwt_status status);

/* Abandons the analysis if the status says that memory ran out; else, whether it is DWT_OK. */
bool dwi_flow_check(struct analysis *a, enum dwt_status status);

void *dwi_flow_alloc(struct analysis *a, struct arena *arena, size_t count, size_t item_size);

#define NEW(a, pointer, count)                                                                     \
	((pointer) = dwi_flow_alloc(a, &(a)->arena, count, sizeof(*(pointer))))
#define PUSH(a, vec, ...) (VEC_PUSH(vec, __VA_ARGS__) ? (void)0 : dwi_flow_fail(a, DWT_NO_MEMORY))

/* Address arithmetic wraps, as it does in the machine. */
static inline int64_t wrap_add(int64_t left, int64_t right)
{
	return (int64_t)((uint64_t)left + (uint64_t)right);
}

static inline int64_t wrap_subtract(int64_t left, int64_t right)
{
	return (int64_t)((uint64_t)left - (uint64_t)right);
}

static inline int64_t wrap_multiply(int64_t left, int64_t right)
{
	return (int64_t)((uint64_t)left * (uint64_t)right);
}

static inline uint64_t magnitude(int64_t number)
{
	return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static inline uint64_t gcd(uint64_t left, uint64_t right)
{
	while (right > 1) {
		uint64_t rest = left % right;

		left = right;
		right = rest;
	}
	return right ? 1 : left;
}

/* The remainder that is not negative. */
static inline int64_t modulo(int64_t number, uint64_t divisor)
{
	uint64_t rest = magnitude(number) % divisor;

	return (int64_t)(number < 0 && rest ? divisor - rest : rest);
}

static inline uint64_t low_bytes_mask(unsigned size)
{
	return size >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * size) - 1;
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

static inline struct node *node_at(const struct analysis *a, uint32_t index)
{
	return &a->nodes.items[index];
}

static inline struct block *block_of(const struct analysis *a, uint32_t step)
{
	return &a->blocks.items[a->steps.items[step].block];
}

static inline struct value address_of(const struct analysis *a, const struct reference *reference)
{
	return node_at(a, reference->address_node)->result;
}

/* Whether every path to block `later` passes through `earlier`. */
static inline bool dominates(const struct block *earlier, const struct block *later)
{
	return earlier->enter <= later->enter && later->leave <= earlier->leave;
}

/* scopes.c */
void dwi_read_scopes(struct analysis *a);
void dwi_place_scopes(struct analysis *a);
/* Needs the steps' stack offsets. */
void dwi_read_locations(struct analysis *a);

/* decode.c */
void dwi_decode(struct analysis *a);
/* The first step at or after the address. */
uint32_t dwi_step_from(const struct analysis *a, uint64_t address);
/* The step that starts at the address, or NO_INDEX. */
uint32_t dwi_step_at(const struct analysis *a, uint64_t address);

/* graph.c */
void dwi_add_hidden_edges(struct analysis *a);
/* With adopt_orphans, code that nothing leads to is included too. */
void dwi_build_graph(struct analysis *a, bool adopt_orphans);
/* The last step that runs before control leaves the block, to stand for its end. */
uint32_t dwi_last_step(const struct analysis *a, const struct block *block);

/* jump_table.c: adds edges, and says whether there are new ones. */
bool dwi_find_jump_tables(struct analysis *a);

/* values.c */
void dwi_compute_values(struct analysis *a);
/* Sets a->state to what the block starts with. */
void dwi_enter_block(struct analysis *a, struct block *block);
/* The first slot that ends after the offset. */
size_t dwi_slot_from(const struct analysis *a, int64_t offset);
/* The location of the slot at exactly that offset, or 0. */
uint32_t dwi_slot_at(const struct analysis *a, int64_t offset);

/* simplify.c: removes needless joins and repeated sums, and orders the nodes that are left. */
void dwi_simplify_values(struct analysis *a);
struct value dwi_canonical(const struct analysis *a, struct value value);

/* frame.c */
void dwi_find_frame_pointer(struct analysis *a);
void dwi_choose_slots(struct analysis *a);

/* forms.c */
void dwi_compute_forms(struct analysis *a);
struct form dwi_form_of(const struct analysis *a, struct value value);
/* What a sum adds to its input a: b * factor. */
struct form dwi_addend_form(const struct analysis *a, const struct node *sum);
/* The name of the symbol at a form's address, or NULL. */
const char *dwi_symbol_of_form(const struct analysis *a, struct form form);

/* bits.c: the bits of a memory operand that its instruction is really after. */
uint64_t dwi_bits_accessed(struct analysis *a, const struct reference *reference);

#endif
