/*
 * Optimisation often leaves the `this` of an inlined member function without a location: a
 * constructor run on pooled storage, or a virtual call inlined on speculation. An access in that
 * code which nothing else explains is tried against that class.
 */
#include <dwarf.h>

#include "flow/typing.h"

enum {
	MAX_SCOPES_CLIMBED = 6,
	MAX_ACCESSES_COUNTED = 16,
	/* One access fits nearly any type, and so proves nothing. */
	MIN_DISTINCT_OFFSETS = 3,
};

struct guess {
	struct analysis *a;
	uint32_t node;
	uint32_t step;
	struct candidates known;
	struct shape *found;
};

static unsigned count_distinct_offsets(const struct analysis *a, uint32_t node)
{
	uint32_t index = node_at(a, node)->first_reference;
	int64_t offsets[MIN_DISTINCT_OFFSETS];
	unsigned count = 0;

	for (int i = 0;
	     i < MAX_ACCESSES_COUNTED && index != NO_INDEX && count < MIN_DISTINCT_OFFSETS; i++) {
		int64_t offset = address_of(a, &a->references.items[index]).offset;
		unsigned seen = 0;

		while (seen < count && offsets[seen] != offset)
			seen++;
		if (seen == count)
			offsets[count++] = offset;
		index = a->references.items[index].next;
	}
	return count;
}

/* The class derives from what the pointer is known as, or many accesses vouch for it. */
static bool is_corroborated(struct guess *guess, const struct pointing *pointing)
{
	for (unsigned i = 0; i < guess->known.count; i++) {
		const struct pointing *known = &guess->known.items[i];

		if (is_credible(known) && dwi_shape_is_aggregate(known->shape) &&
		    dwi_holds(guess->a, pointing, known, NULL))
			return true;
	}
	return count_distinct_offsets(guess->a, guess->node) == MIN_DISTINCT_OFFSETS;
}

static enum dwt_status try_this(void *data, Dwarf_Die *child)
{
	struct guess *guess = data;
	struct type_table *types = guess->a->types;
	struct pointing pointing = { .is_object = true };

	if (dwarf_tag(child) != DW_TAG_formal_parameter ||
	    !dwarf_hasattr_integrate(child, DW_AT_artificial))
		return DWT_OK;
	pointing.shape = dwi_shape_pointee(types, dwi_shape_of_type_of(types, child));
	if (!pointing.shape)
		return DWT_OK;
	/* This object is accounted for, or nothing can be checked against it. */
	if (dwarf_hasattr(child, DW_AT_location) || !pointing.shape->size)
		return DWT_STOP;
	if (is_corroborated(guess, &pointing) &&
	    dwi_count_misfits(guess->a, guess->node, pointing, guess->step) < MISFIT)
		guess->found = pointing.shape;
	return guess->found ? DWT_STOP : DWT_OK;
}

static bool is_unexplained(struct analysis *a, const struct reference *reference)
{
	struct choice choice;

	dwi_choose(a, address_of(a, reference), reference->step, dwi_probe_of(reference), &choice);
	return choice.reason == DWT_REASON_OK
		       ? choice.placement.fit == FIT_BYTES &&
				 !choice.placement.places[0].leaf->is_declaration
		       : choice.reason != DWT_REASON_INCOMPLETE_TYPE;
}

static void guess_for(struct analysis *a, const struct reference *reference)
{
	struct value base = { 0, address_of(a, reference).node };
	uint32_t scope = a->steps.items[reference->step].scope;
	uint32_t first_step = block_of(a, reference->step)->first_step;
	struct guess guess;

	if (!scope || node_at(a, base.node)->form.region != REGION_NONE || base.node < NODE_ENTRY ||
	    !is_unexplained(a, reference))
		return;
	guess.a = a;
	guess.node = base.node;
	guess.step = reference->step;
	guess.found = NULL;
	guess.known.count = 0;
	dwi_gather_views(a, base, reference->step, &guess.known);
	for (int i = 0; i < MAX_SCOPES_CLIMBED && scope; i++, scope = a->scopes.items[scope].parent)
		if (dwt_die_walk_children(&a->scopes.items[scope].die, try_this, &guess) ==
		    DWT_STOP)
			break;
	/* As a fact of the whole block, it outranks what the storage was before. */
	if (guess.found)
		dwi_add_view(a, base,
			     (struct pointing){ .shape = guess.found,
						.rank = RANK_EARLIER,
						.evidence = DWT_EVIDENCE_INFERRED },
			     SOURCE_FACT, (struct binding){ .span = { first_step, first_step } });
}

void dwi_guess_lost_this(struct analysis *a)
{
	if (!a->function->has_die || dwi_die_is_c(&a->die))
		return;
	VEC_FOR_EACH(reference, &a->references)
		if (reference->operand.size && !(reference->operand.flags & MEMORY_PREFETCH))
			guess_for(a, reference);
}
