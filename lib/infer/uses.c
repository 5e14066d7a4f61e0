/* Types that flow backwards: a value's type follows from what is done with it. */
#include "infer/inference.h"

static void use_arguments(struct inference *in, uint32_t index)
{
	const struct signature *signature = dwi_signature_at(in, index);
	uint32_t node = in->code->steps.items[index].call_node;

	for (unsigned i = 0; signature && i < MAX_PARAMETERS; i++)
		if (in->code->parameters[i] != REG_NONE)
			dwi_add_use(in, node_at(in->code, node++)->result,
				    signature->parameters[i].pointee,
				    signature->parameters[i].offset, index, ORIGIN_USE);
}

static void use_results(struct inference *in, uint32_t index)
{
	const struct signature *own = dwi_signature_of(description_of(in->code));

	for (unsigned i = 0; own->is_result_certain && i < result_count_of(in->code); i++)
		dwi_add_use(in,
			    node_at(in->code, in->code->steps.items[index].call_node + i)->result,
			    own->results[i], 0, index, ORIGIN_USE);
}

static void use_store(struct inference *in, const struct node *store)
{
	struct choice choice;

	if (store->op.size != WORD || store->a.node < NODE_FRAME ||
	    node_at(in->code, store->a.node)->kind == KIND_NUMBER ||
	    (store->slot && !in->code->slots.items[store->slot - FIRST_SLOT].is_shared))
		return;
	dwi_choose(in, store->b, store->step, (struct probe){ .size = WORD }, &choice);
	if (choice.reason == DWT_REASON_OK && choice.rank >= RANK_USED &&
	    choice.placement.count == 1 && choice.placement.fit == FIT_EXACT)
		dwi_add_use(in, store->a, dwi_shape_pointee(choice.placement.places[0].leaf), 0,
			    store->step, ORIGIN_USE);
}

static bool knows_already(struct inference *in, const struct candidates *known,
			  const struct pointing *pointing)
{
	for (unsigned i = 0; i < known->count; i++)
		if (known->items[i].rank >= MIN(pointing->rank, RANK_USED) &&
		    dwi_holds(in, &known->items[i], pointing, NULL))
			return true;
	return false;
}

/* Tells an input what is known of the node that is made from it, unless that is no news. */
static void pass_back(struct inference *in, const struct candidates *list, struct value input,
		      uint32_t step)
{
	struct candidates known;

	if (input.node < NODE_FRAME)
		return;
	known.count = 0;
	dwi_gather(in, input, step, &known);
	for (unsigned i = 0; i < list->count; i++) {
		struct pointing pointing = list->items[i];

		if (knows_already(in, &known, &pointing))
			continue;
		pointing.rank = MIN(pointing.rank, RANK_USED);
		pointing.evidence = DWT_EVIDENCE_INFERRED;
		dwi_add_view(in, input, pointing, SOURCE_USE,
			     (struct binding){ .span = { step, step } });
	}
}

/* What is known of the node beyond what it got from its inputs, and so is worth passing back. */
static void gather_news(struct inference *in, uint32_t index, struct candidates *list)
{
	const struct node *node = node_at(in->code, index);
	/* A register that is merely left over may join any values. */
	bool has_news = typing_of(in, node)->has_untyped_input && typing_of(in, node)->is_address;
	unsigned kept = 0;

	list->count = 0;
	for (unsigned i = 0; i < typing_of(in, node)->view_count; i++)
		has_news |= typing_of(in, node)->views[i].source != SOURCE_DEFINITION;
	if (has_news)
		dwi_gather_views(in, (struct value){ 0, index }, node->step, list);
	for (unsigned i = 0; i < list->count; i++)
		if (list->items[i].rank >= RANK_LATER && !list->items[i].is_object &&
		    list->items[i].shape->kind < SHAPE_FUNCTION)
			list->items[kept++] = list->items[i];
	list->count = kept;
}

/* If base + i * size points to a type of that size, so does base. */
static void pass_back_to_base(struct inference *in, const struct node *sum,
			      const struct candidates *list, struct value base, struct form addend)
{
	struct candidates elements;

	if (addend.area != AREA_NONE || addend.stride.unit < 2 ||
	    dwi_form_of(in->code, base).stride.unit != 1)
		return;
	elements.count = 0;
	for (unsigned i = 0; i < list->count; i++) {
		struct pointing pointing = list->items[i];

		pointing.offset = wrap_subtract(pointing.offset, addend.offset);
		if (pointing.shape->size == addend.stride.unit &&
		    !typing_at(in, base.node)->view_count)
			dwi_add_candidate(&elements, pointing);
	}
	pass_back(in, &elements, base, sum->step);
}

static void use_node(struct inference *in, uint32_t index)
{
	const struct node *node = node_at(in->code, index);
	struct candidates list;

	gather_news(in, index, &list);
	if (!list.count)
		return;
	if (node->kind == KIND_JOIN || node->kind == KIND_SELECT) {
		for (uint32_t i = 0, step; i < dwi_input_count(node); i++) {
			struct value input = dwi_input(in, node, i, &step);

			if (input.node != index)
				pass_back(in, &list, input, step);
		}
	} else if (node->kind == KIND_SUM) {
		pass_back_to_base(in, node, &list, node->a, dwi_addend_form(in->code, node));
		if (node->factor == 1)
			pass_back_to_base(in, node, &list, node->b, dwi_form_of(in->code, node->a));
	} else if (node->kind == KIND_LOAD && node->a.node != NODE_FRAME) {
		pass_back(in, &list, node->a, node->step);
	}
}

void dwi_type_uses(struct inference *in)
{
	if (!in->code->function->is_described || in->code->function->is_folded)
		return;
	for (uint32_t i = 0; i < in->code->steps.count; i++) {
		const struct step *step = &in->code->steps.items[i];

		if (block_of(in->code, i)->order == NO_INDEX)
			continue;
		if (step->control == CONTROL_RETURN)
			use_results(in, i);
		else if (passes_arguments(step))
			use_arguments(in, i);
		for (uint32_t node = step->first_node; step->operand_count && node < step->end_node;
		     node++)
			if (node_at(in->code, node)->op.kind == OP_STORE)
				use_store(in, node_at(in->code, node));
	}
	for (size_t i = in->code->node_order.count; i-- > 0;)
		use_node(in, in->code->node_order.items[i]);
}
