/* Finds the pointers that a function takes for two types, or for none. */
#include "infer/reliance.h"

#include "infer/inference.h"
#include "lang/names.h"

void dwi_add_reliance(struct inference *in, const struct flow_step *step, struct reliance reliance,
		      struct reliances *found)
{
	const struct dwt_position *call = step->inlined_at;

	reliance.file = step->file;
	reliance.line = step->line;
	for (; call && reliance.file && dwi_path_is_foreign(reliance.file);
	     call = call->inlined_at) {
		reliance.file = call->file;
		reliance.line = call->line;
	}
	PUSH(in, &found->items, reliance);
}

/* The struct or union that the node surely points to the start of, by that view; else NULL. */
static const struct dwt_type *type_viewed(struct inference *in, const struct pointing *view)
{
	if (!is_credible(view) || view->offset || !dwi_shape_is_aggregate(view->shape) ||
	    view->shape->is_declaration)
		return NULL;
	return dwi_unwind_if_null(in->unwind, (void *)dwi_shape_intern(view->shape));
}

/* At that step the value is taken for `taken`. Only what is known right there can differ. */
static void note_cast(struct inference *in, const struct function_flow *flow, struct value value,
		      uint32_t step, const struct pointing *taken, struct reliances *found)
{
	const struct dwt_type *type = type_viewed(in, taken);
	enum node_kind kind = node_at(in->code, value.node)->kind;
	struct candidates known;

	/* Each input of a join may have a type of its own. */
	if (!type || kind == KIND_JOIN || kind == KIND_SELECT || step >= flow->step_count)
		return;
	known.count = 0;
	dwi_gather_views(in, value, step, &known);
	for (const struct pointing *other = known.items; other < known.items + known.count;
	     other++) {
		struct reliance cast = { .type = type, .kind = RELIANCE_CAST };

		if (other->rank == RANK_IN_SCOPE ||
		    (other->rank == RANK_DEFINED && other->evidence > DWT_EVIDENCE_INFERRED))
			cast.other = type_viewed(in, other);
		if (!cast.other || cast.other == type || dwi_holds(in, taken, other, NULL) ||
		    dwi_holds(in, other, taken, NULL))
			continue;
		dwi_add_reliance(in, &flow->steps[step], cast, found);
		cast.type = cast.other;
		cast.other = type;
		dwi_add_reliance(in, &flow->steps[step], cast, found);
	}
}

static void note_arguments(struct inference *in, const struct function_flow *flow, uint32_t index,
			   struct reliances *found)
{
	const struct step *step = &in->code->steps.items[index];

	for (unsigned i = 0; step->callee && i < in->code->argument_count; i++) {
		struct pointing taken = { .shape = step->callee->parameters[i].pointee,
					  .offset = step->callee->parameters[i].offset,
					  .rank = RANK_USED };

		if (taken.shape)
			note_cast(in, flow, node_at(in->code, step->call_node + i)->result, index,
				  &taken, found);
	}
}

/* A variable's location may outlast its value, so it counts only where the pointer is used. */
static void note_variables(struct inference *in, const struct function_flow *flow,
			   const struct reference *reference, struct reliances *found)
{
	struct value base = { 0, address_of(in->code, reference).node };
	struct candidates known;

	known.count = 0;
	dwi_gather_views(in, base, reference->step, &known);
	for (unsigned i = 0; known.count > 1 && i < known.count; i++)
		if (known.items[i].rank == RANK_IN_SCOPE)
			note_cast(in, flow, base, reference->step, &known.items[i], found);
}

static void note_node(struct inference *in, const struct function_flow *flow, uint32_t index,
		      struct reliances *found)
{
	const struct node *node = node_at(in->code, index);
	const struct typing *typing = typing_at(in, index);
	uint32_t step = index < FIXED_NODE_COUNT ? in->code->entry_step : node->step;

	for (unsigned i = 0; i < typing->view_count && step < flow->step_count; i++) {
		const struct pointing *view = &typing->views[i].pointing;
		const struct step *birth = &in->code->steps.items[step];
		struct reliance reliance = { .type = type_viewed(in, view) };

		if (!reliance.type)
			continue;
		if (!dwi_map_put(&found->types, (uintptr_t)reliance.type, (void *)reliance.type))
			ABANDON(in, DWT_NO_MEMORY);
		if (dwi_loads_void_member(in, node)) {
			reliance.kind = RELIANCE_UNTYPED;
		} else if (node->kind == KIND_RESULT && birth->callee && !birth->target_node &&
			   !birth->callee->results[0]) {
			reliance.kind = RELIANCE_RESULT;
			reliance.callee = birth->target;
		} else {
			continue;
		}
		dwi_add_reliance(in, &flow->steps[step], reliance, found);
	}
}

static bool returns_void_member(struct inference *in)
{
	VEC_FOR_EACH(step, &in->code->steps) {
		struct value result = node_at(in->code, step->call_node)->result;

		if (step->control == CONTROL_RETURN && !result.offset &&
		    dwi_loads_void_member(in, node_at(in->code, result.node)))
			return true;
	}
	return false;
}

void dwi_write_reliances(struct inference *in, const struct function_flow *flow,
			 struct reliances *found)
{
	for (uint32_t i = NODE_ENTRY; i < in->code->op_node_end; i++)
		note_node(in, flow, i, found);
	for (uint32_t i = 0; i < in->code->steps.count; i++)
		if (passes_arguments(&in->code->steps.items[i]))
			note_arguments(in, flow, i, found);
	VEC_FOR_EACH(reference, &in->code->references)
		note_variables(in, flow, reference, found);
	if (returns_void_member(in) &&
	    !dwi_map_put(&found->getters, in->code->function->entry, found))
		ABANDON(in, DWT_NO_MEMORY);
	dwi_find_blocks(in, flow, found);
}
