/* Types that flow backwards: a value's type follows from what is done with it. */
#include "flow/callee.h"
#include "flow/typing.h"

static void use_arguments(struct analysis *a, uint32_t index)
{
	const struct signature *signature = dwi_signature_at(a, index);
	uint32_t node = a->steps.items[index].call_node;

	for (unsigned i = 0; signature && i < MAX_PARAMETERS; i++)
		if (dwi_parameter_register(a->arch, i) != REG_NONE)
			dwi_add_use(a, node_at(a, node++)->result, signature->parameters[i].pointee,
				    signature->parameters[i].offset, index);
}

static void use_results(struct analysis *a, uint32_t index)
{
	const struct signature *own = dwi_signature_of(a, &a->die);

	for (unsigned i = 0; i < RESULT_COUNT; i++)
		dwi_add_use(a, node_at(a, a->steps.items[index].call_node + i)->result,
			    own->results[i], 0, index);
}

static void use_store(struct analysis *a, const struct node *store)
{
	struct choice choice;

	if (store->op.size != WORD || store->a.node < NODE_FRAME ||
	    node_at(a, store->a.node)->kind == KIND_NUMBER ||
	    (store->slot && !a->slots.items[store->slot - FIRST_SLOT].is_shared))
		return;
	dwi_choose(a, store->b, store->step, (struct probe){ .size = WORD }, &choice);
	if (choice.reason == DWT_REASON_OK && choice.rank >= RANK_USED &&
	    choice.placement.count == 1 && choice.placement.fit == FIT_EXACT)
		dwi_add_use(a, store->a,
			    dwi_shape_pointee(a->types, choice.placement.places[0].leaf), 0,
			    store->step);
}

static bool knows_already(struct analysis *a, const struct candidates *known,
			  const struct pointing *pointing)
{
	for (unsigned i = 0; i < known->count; i++)
		if (known->items[i].rank >= MIN(pointing->rank, RANK_USED) &&
		    dwi_holds(a, &known->items[i], pointing, NULL))
			return true;
	return false;
}

/* Tells an input what is known of the node that is made from it, unless that is no news. */
static void pass_back(struct analysis *a, const struct candidates *list, struct value input,
		      uint32_t step)
{
	struct candidates known;

	if (input.node < NODE_FRAME)
		return;
	known.count = 0;
	dwi_gather(a, input, step, &known);
	for (unsigned i = 0; i < list->count; i++) {
		struct pointing pointing = list->items[i];

		if (knows_already(a, &known, &pointing))
			continue;
		pointing.rank = MIN(pointing.rank, RANK_USED);
		pointing.evidence = DWT_EVIDENCE_INFERRED;
		dwi_add_view(a, input, pointing, SOURCE_USE,
			     (struct binding){ .span = { step, step } });
	}
}

/* What the node did not simply get from all of its inputs. */
static void gather_news(struct analysis *a, uint32_t index, struct candidates *list)
{
	struct node *node = node_at(a, index);
	/* A register that is merely left over may join any values. */
	bool has_news = node->has_untyped_input && node->is_address;
	unsigned kept = 0;

	list->count = 0;
	for (unsigned i = 0; i < node->view_count; i++)
		has_news |= node->views[i].source != SOURCE_DEFINITION;
	if (has_news)
		dwi_gather_views(a, (struct value){ 0, index }, node->step, list);
	for (unsigned i = 0; i < list->count; i++)
		if (list->items[i].rank >= RANK_LATER && !list->items[i].is_object &&
		    list->items[i].shape->kind < SHAPE_FUNCTION)
			list->items[kept++] = list->items[i];
	list->count = kept;
}

/* If base + i * size points to a type of that size, so does base. */
static void pass_back_to_base(struct analysis *a, const struct node *sum,
			      const struct candidates *list, struct value base, struct form addend)
{
	struct candidates elements;

	if (addend.region != REGION_NONE || addend.stride < 2 || dwi_form_of(a, base).stride != 1)
		return;
	elements.count = 0;
	for (unsigned i = 0; i < list->count; i++) {
		struct pointing pointing = list->items[i];

		pointing.offset = wrap_subtract(pointing.offset, addend.offset);
		if (pointing.shape->size == addend.stride && !node_at(a, base.node)->view_count)
			dwi_add_candidate(&elements, pointing);
	}
	pass_back(a, &elements, base, sum->step);
}

static void use_node(struct analysis *a, uint32_t index)
{
	const struct node *node = node_at(a, index);
	struct candidates list;

	gather_news(a, index, &list);
	if (!list.count)
		return;
	if (node->kind == KIND_JOIN || node->kind == KIND_SELECT) {
		for (uint32_t i = 0, step; i < dwi_input_count(node); i++) {
			struct value input = dwi_input(a, node, i, &step);

			if (input.node != index)
				pass_back(a, &list, input, step);
		}
	} else if (node->kind == KIND_SUM) {
		pass_back_to_base(a, node, &list, node->a, dwi_addend_form(a, node));
		if (node->factor == 1)
			pass_back_to_base(a, node, &list, node->b, dwi_form_of(a, node->a));
	} else if (node->kind == KIND_LOAD && node->a.node != NODE_FRAME) {
		pass_back(a, &list, node->a, node->step);
	}
}

void dwi_type_uses(struct analysis *a)
{
	if (!a->function->has_die || a->function->is_folded)
		return;
	for (uint32_t i = 0; i < a->steps.count; i++) {
		const struct step *step = &a->steps.items[i];

		if (block_of(a, i)->order == NO_INDEX)
			continue;
		if (step->control == CONTROL_RETURN)
			use_results(a, i);
		else if (step->call_node && !step->has_table)
			use_arguments(a, i);
		for (uint32_t node = step->first_node; step->operand_count && node < step->end_node;
		     node++)
			if (node_at(a, node)->op.kind == OP_STORE)
				use_store(a, node_at(a, node));
	}
	for (size_t i = a->node_order.count; i-- > 0;)
		use_node(a, a->node_order.items[i]);
}
