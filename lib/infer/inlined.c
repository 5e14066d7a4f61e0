/*
 * Optimisation often leaves the `this` of an inlined member function without a location: a
 * constructor run on pooled storage, or a virtual call inlined on speculation. An access in that
 * code which nothing else explains is tried against that class.
 */
#include "infer/inference.h"

enum {
	MAX_SCOPES_CLIMBED = 6,
	MAX_ACCESSES_COUNTED = 16,
	/* One access fits nearly any type, and so proves nothing. */
	MIN_DISTINCT_OFFSETS = 3,
};

struct guess {
	struct inference *in;
	uint32_t node;
	uint32_t step;
	struct candidates known;
	struct shape *found;
};

static unsigned count_distinct_offsets(const struct inference *in, uint32_t node)
{
	uint32_t index = typing_at(in, node)->first_reference;
	int64_t offsets[MIN_DISTINCT_OFFSETS];
	unsigned count = 0;

	for (int i = 0;
	     i < MAX_ACCESSES_COUNTED && index != NO_INDEX && count < MIN_DISTINCT_OFFSETS; i++) {
		int64_t offset = address_of(in->code, &in->code->references.items[index]).offset;
		unsigned seen = 0;

		while (seen < count && offsets[seen] != offset)
			seen++;
		if (seen == count)
			offsets[count++] = offset;
		index = in->notes[index].next;
	}
	return count;
}

/* The class derives from what the pointer is known as, or many accesses vouch for it. */
static bool is_corroborated(struct guess *guess, const struct pointing *pointing)
{
	for (unsigned i = 0; i < guess->known.count; i++) {
		const struct pointing *known = &guess->known.items[i];

		if (is_credible(known) && dwi_shape_is_aggregate(known->shape) &&
		    dwi_holds(guess->in, pointing, known, NULL))
			return true;
	}
	return count_distinct_offsets(guess->in, guess->node) == MIN_DISTINCT_OFFSETS;
}

static enum dwt_status try_this(void *data, const struct debug_entry *parameter)
{
	struct guess *guess = data;
	struct pointing pointing = { .is_object = true };

	if (!dwi_entry_has(parameter, TRAIT_ARTIFICIAL))
		return DWT_OK;
	pointing.shape = dwi_shape_complete(dwi_shape_pointee(dwi_entry_type(parameter)));
	if (!pointing.shape)
		return DWT_OK;
	/* This object is accounted for, or nothing can be checked against it. */
	if (dwi_entry_has(parameter, TRAIT_LOCATED) || !pointing.shape->size)
		return DWT_STOP;
	if (is_corroborated(guess, &pointing) &&
	    dwi_count_misfits(guess->in, guess->node, pointing, guess->step) < MISFIT)
		guess->found = pointing.shape;
	return guess->found ? DWT_STOP : DWT_OK;
}

static bool is_unexplained(struct inference *in, const struct reference *reference)
{
	struct choice choice;

	dwi_choose(in, address_of(in->code, reference), reference->step, dwi_probe_of(reference),
		   &choice);
	return choice.reason == DWT_REASON_OK
		       ? choice.placement.fit == FIT_BYTES &&
				 !choice.placement.places[0].leaf->is_declaration
		       : choice.reason != DWT_REASON_INCOMPLETE_TYPE;
}

static void guess_for(struct inference *in, const struct reference *reference)
{
	struct value base = { 0, address_of(in->code, reference).node };
	uint32_t scope = in->code->steps.items[reference->step].scope;
	uint32_t first_step = block_of(in->code, reference->step)->first_step;
	struct guess guess;

	if (!scope || node_at(in->code, base.node)->form.area != AREA_NONE ||
	    base.node < NODE_ENTRY || !is_unexplained(in, reference))
		return;
	guess.in = in;
	guess.node = base.node;
	guess.step = reference->step;
	guess.found = NULL;
	guess.known.count = 0;
	dwi_gather_views(in, base, reference->step, &guess.known);
	for (int i = 0; i < MAX_SCOPES_CLIMBED && scope;
	     i++, scope = in->code->body.scopes.items[scope].parent)
		if (dwi_entry_walk_parameters(&in->code->body.scopes.items[scope].entry, try_this,
					      &guess) == DWT_STOP)
			break;
	/* As a fact of the whole block, it outranks what the storage was before. */
	if (guess.found)
		dwi_add_view(in, base,
			     (struct pointing){ .shape = guess.found,
						.origin = ORIGIN_INLINED,
						.rank = RANK_EARLIER,
						.evidence = DWT_EVIDENCE_INFERRED },
			     SOURCE_FACT, (struct binding){ .span = { first_step, first_step } });
}

void dwi_guess_lost_this(struct inference *in)
{
	if (!in->code->function->is_described || !in->code->language->has_classes)
		return;
	VEC_FOR_EACH(reference, &in->code->references)
		if (reference->operand.size && !(reference->operand.flags & MEMORY_PREFETCH))
			guess_for(in, reference);
}
