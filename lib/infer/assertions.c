/*
 * An interface is two words: a type and an untyped pointer. An assertion or a case of a type switch
 * compares the first with a descriptor, or with a table that names one. Where they are equal, that
 * proves what the second points to. The work is in finding which two values are one interface.
 */
#include "code/guards.h"
#include "infer/inference.h"

enum {
	MAX_PAIRING_DEPTH = 4,
	MAX_INPUTS_PAIRED = 8,
	MAX_PAIRINGS = 1 << 23, /* in one function */
};

struct assertion {
	struct inference *in;
	struct value type; /* the word that is compared */
	struct shape *shape;
	unsigned budget;
};

/* A load from a word of the frame whose address is taken is a new node, but hardly a new value. */
static const struct node *origin_of(const struct code *code, struct value value)
{
	const struct node *node = node_at(code, value.node);

	if (node->kind == KIND_LOAD && node->a.node >= NODE_ENTRY && !node->a.offset)
		return node_at(code, node->a.node);
	return node;
}

static bool are_adjacent(const struct code *code, const struct node *type, const struct node *data)
{
	if (type->kind != data->kind)
		return false;
	if (type->kind == KIND_LOAD)
		return same_value(shifted(type->b, WORD), data->b);
	if (type->kind == KIND_RESULT)
		return type->step == data->step && type->op.imm + 1 == data->op.imm;
	for (unsigned i = 1; type->kind == KIND_FIXED && i < MAX_PARAMETERS; i++)
		if (type == node_at(code, NODE_ENTRY + code->parameters[i - 1]))
			return data == node_at(code, NODE_ENTRY + code->parameters[i]);
	return false;
}

/* Whether the node is the type that was read from an interface's table. */
static bool is_read_from_table(const struct inference *in, const struct node *node)
{
	const struct typing *base = typing_at(in, node->b.node);

	if (node->kind != KIND_LOAD || node->b.offset != in->code->language->runtime->table_type)
		return false;
	for (unsigned i = 0; i < base->view_count; i++)
		if (base->views[i].pointing.shape->kind == DWT_TYPE_STRUCT &&
		    base->views[i].pointing.shape->target)
			return true;
	return false;
}

static bool are_one_interface(struct assertion *assertion, struct value type_value,
			      struct value data_value, unsigned depth)
{
	const struct code *code = assertion->in->code;
	const struct node *type = origin_of(code, type_value), *data = origin_of(code, data_value);

	if (!assertion->budget || depth++ > MAX_PAIRING_DEPTH || type_value.offset ||
	    data_value.offset || type_value.node < NODE_ENTRY || data_value.node < NODE_ENTRY)
		return false;
	assertion->budget--;
	if (are_adjacent(code, type, data) ||
	    are_adjacent(code, node_at(code, type_value.node), node_at(code, data_value.node)))
		return true;
	if (is_read_from_table(assertion->in, type))
		return are_one_interface(assertion, (struct value){ 0, type->b.node }, data_value,
					 depth);
	if (type->kind != KIND_JOIN)
		return false;
	for (uint32_t i = 0; i < MIN(type->input_count, MAX_INPUTS_PAIRED); i++) {
		bool is_joined_too = data->kind == KIND_JOIN && data->block == type->block;

		if (are_one_interface(assertion, type->inputs[i],
				      is_joined_too ? data->inputs[i] : data_value, depth))
			return true;
	}
	return false;
}

/* The runtime's own code also keeps a descriptor beside pointers that have a type. */
static bool may_be_data(const struct inference *in, uint32_t index)
{
	const struct typing *typing = typing_at(in, index);
	uint8_t kind = node_at(in->code, index)->kind;

	if (!typing->needs_type || kind == KIND_JOIN)
		return typing->needs_type;
	for (unsigned i = 0; i < typing->view_count; i++)
		if (typing->views[i].source == SOURCE_DEFINITION &&
		    node_at(in->code, index)->a.node < NODE_ENTRY)
			return false;
	return kind == KIND_LOAD || kind == KIND_RESULT || kind == KIND_FIXED;
}

static bool read_assertion(const struct node *compare, struct assertion *assertion)
{
	struct inference *in = assertion->in;
	uint64_t left = dwi_fixed_address(in, compare->a),
		 right = dwi_fixed_address(in, compare->b);

	if (compare->op.size != WORD || !left == !right)
		return false;
	assertion->type = left ? compare->b : compare->a;
	assertion->shape = dwi_type_behind_interface(&in->descriptors, left | right);
	return assertion->shape;
}

/* step is NO_INDEX if the test has no block of its own, which still marks the values as data. */
static void prove_data(struct assertion *assertion, uint32_t step)
{
	struct inference *in = assertion->in;

	VEC_FOR_EACH(data, &in->worklist)
		if (are_one_interface(assertion, assertion->type, (struct value){ 0, *data }, 0))
			dwi_add_proof(in, *data,
				      (struct proof){ .shape = assertion->shape, .step = step });
}

/* In `p, ok := x.(*T)`, p is the data where the test succeeds, and elsewhere nil. */
static void prove_merge(struct assertion *assertion, uint32_t index, uint32_t passed)
{
	struct inference *in = assertion->in;
	const struct node *merge = node_at(in->code, index);

	for (uint32_t i = 0, step; i < dwi_input_count(merge); i++) {
		struct value input = dwi_input(in, merge, i, &step);

		if (i == passed ? !are_one_interface(assertion, assertion->type, input, 0)
				: input.node != NODE_ZERO)
			return;
	}
	dwi_add_proof(in, index, (struct proof){ .shape = assertion->shape, .step = merge->step });
}

static void prove_after_branch(struct assertion *assertion, const struct block *block)
{
	const struct code *code = assertion->in->code;
	const struct step *branch = &code->steps.items[block->end_step - 1];
	const struct node *compare = branch->equality ? dwi_compare_of_branch(code, block) : NULL;
	uint32_t first = branch->equality == EQUALITY_EQUAL ? dwi_step_at(code, branch->target)
							    : block->end_step;
	const struct block *entered;
	uint32_t edge = 0;

	if (!compare || first >= code->steps.count || !read_assertion(compare, assertion))
		return;
	entered = block_of(code, first);
	prove_data(assertion, entered->predecessor_count == 1 ? first : NO_INDEX);
	while (edge < entered->predecessor_count &&
	       &code->blocks.items[entered->predecessors[edge]] != block)
		edge++;
	for (size_t i = 0; entered->joins && i < code->tracked.count; i++)
		if (node_at(code, entered->joins[i])->is_live && edge < entered->predecessor_count)
			prove_merge(assertion, entered->joins[i], edge);
}

static void prove_selections(struct assertion *assertion, const struct block *block)
{
	const struct code *code = assertion->in->code;
	const struct node *compare = NULL;

	for (uint32_t i = code->steps.items[block->first_step].first_node;
	     i < code->steps.items[block->end_step - 1].end_node; i++) {
		const struct node *node = node_at(code, i);

		compare = node->op.kind == OP_COMPARE ? node : compare;
		if (node->kind == KIND_SELECT && compare && read_assertion(compare, assertion)) {
			prove_data(assertion, NO_INDEX);
			prove_merge(assertion, i, node->a.node == NODE_ZERO);
		}
	}
}

void dwi_prove_assertions(struct inference *in)
{
	struct assertion assertion = { .in = in, .budget = MAX_PAIRINGS };

	in->worklist.count = 0;
	for (uint32_t i = NODE_ENTRY; i < in->code->nodes.count; i++)
		if (may_be_data(in, i))
			PUSH(in, &in->worklist, i);
	VEC_FOR_EACH(block, &in->code->blocks) {
		if (block->order == NO_INDEX || block->first_step == block->end_step)
			continue;
		prove_after_branch(&assertion, block);
		prove_selections(&assertion, block);
	}
	in->worklist.count = 0;
}
