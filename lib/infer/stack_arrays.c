/*
 * An optimised variable-length array often has no location. But it starts where the stack pointer
 * is left after moving by an unknown amount, so one such move in the array's scope gives it away.
 */
#include "infer/inference.h"

/* The arrays of unknown length that a scope declares. */
struct declared_arrays {
	struct shape *shape;
	const char *name; /* NULL if there are several */
	unsigned count;
	bool is_mixed;
};

static enum dwt_status note_array(void *data, const struct debug_entry *variable)
{
	struct declared_arrays *arrays = data;
	struct shape *shape = dwi_entry_type(variable);

	if (!shape || shape->kind != DWT_TYPE_ARRAY || shape->size ||
	    dwi_entry_has(variable, TRAIT_EXTERNAL))
		return DWT_OK;
	arrays->is_mixed |=
		arrays->count && !dwi_shape_same(dwi_shape_without_arrays(shape),
						 dwi_shape_without_arrays(arrays->shape));
	arrays->name = arrays->count++ ? NULL : dwi_entry_name(variable);
	arrays->shape = shape;
	return DWT_OK;
}

static bool is_allocation(const struct code *code, const struct node *node)
{
	const struct node *room = node_at(code, node->result.node);

	return node->op.dst == code->arch->stack_pointer && room->kind == KIND_SUM &&
	       room->factor == -1 && (node == room || node->op.kind == OP_COPY) &&
	       code->steps.items[node->step].block == code->steps.items[room->step].block;
}

/* A move more than there are arrays is an alloca(), and then no move is known to be an array. */
static unsigned count_allocations(const struct code *code, uint32_t scope)
{
	unsigned count = 0;

	for (uint32_t i = FIXED_NODE_COUNT; i < code->op_node_end; i++)
		count += is_allocation(code, node_at(code, i)) &&
			 code->steps.items[node_at(code, i)->step].scope == scope;
	return count;
}

static void bind_array(struct inference *in, const struct node *allocation)
{
	uint32_t scope = in->code->steps.items[allocation->step].scope;
	struct declared_arrays arrays = { 0 };

	SUCCEEDS(in, dwi_entry_walk_variables(&in->code->body.scopes.items[scope].entry, note_array,
					      &arrays));
	if (!arrays.count || arrays.is_mixed || count_allocations(in->code, scope) != arrays.count)
		return;
	dwi_add_view(
		in, allocation->result,
		(struct pointing){ .shape = arrays.shape,
				   .origin = ORIGIN_FRAME,
				   .rank = RANK_USED,
				   .evidence = DWT_EVIDENCE_INFERRED,
				   .is_object = true },
		SOURCE_USE,
		(struct binding){ { allocation->step, allocation->step }, arrays.name, scope });
}

void dwi_bind_stack_arrays(struct inference *in)
{
	enum {
		MAX_ALLOCATIONS = 16
	};
	unsigned count = 0;

	for (uint32_t i = FIXED_NODE_COUNT; i < in->code->op_node_end && count < MAX_ALLOCATIONS;
	     i++) {
		if (is_allocation(in->code, node_at(in->code, i))) {
			bind_array(in, node_at(in->code, i));
			count++;
		}
	}
}
