/*
 * An access outside its pointer's type is a container_of, a downcast or a neighbour in an array.
 * It gets a type only if, of the explanations that fit all the accesses through that pointer, one
 * has more clues for it than any other.
 */
#include "infer/inference.h"

enum {
	/* A type that is embedded more often than this says nothing about its holder. */
	MAX_EMBEDDINGS = 192,
	MAX_LEVELS = 3,
	MAX_NEIGHBOUR = 4,
	SEARCH_BUDGET = 512,
};

struct enclosure {
	struct inference *in;
	const struct reference *reference;
	struct value address;
	struct candidates known;      /* for the address's node */
	struct pointing inner, found; /* for the address's node */
	unsigned found_count, found_weight;
	unsigned budget;
	bool is_given_up;
};

/* A reference into the payload of a container's node tells which instantiation the node is. */
static bool holds_known_parts(struct enclosure *search, const struct pointing *outer)
{
	for (unsigned i = 0; i < search->known.count; i++) {
		const struct pointing *part = &search->known.items[i];

		if (part->rank >= RANK_EARLIER && !part->is_object && part->shape->size > 1 &&
		    wrap_add(part->offset, search->address.offset) >= 0 &&
		    (uint64_t)wrap_add(part->offset, search->address.offset) < part->shape->size &&
		    !dwi_holds(search->in, outer, part, NULL))
			return false;
	}
	return true;
}

static bool explains(struct enclosure *search, struct pointing pointing)
{
	struct pointing candidate = pointing;
	struct placement placement;

	candidate.offset = wrap_add(candidate.offset, search->address.offset);
	dwi_fit(search->in, &candidate, dwi_probe_of(search->reference), &placement);
	/* Floating-point work on several members at once needs them to be floating point. */
	return placement.fit >= FIT_PART && !placement.is_shifted && !placement.has_odd_steps &&
	       (placement.fit != FIT_WIDE || search->reference->operand.data_class != DATA_FLOAT ||
		placement.places[0].leaf->kind == DWT_TYPE_FLOAT) &&
	       holds_known_parts(search, &pointing) &&
	       dwi_count_misfits(search->in, search->address.node, pointing,
				 search->reference->step) < MISFIT;
}

static void propose(struct enclosure *search, struct pointing pointing)
{
	unsigned weight =
		dwi_weigh_holder(search->in, search->reference, &search->inner, &pointing);

	if (weight > search->found_weight)
		search->found_count = 0;
	if (!weight || weight < search->found_weight ||
	    (search->found_count && search->found.offset == pointing.offset &&
	     dwi_shape_same(search->found.shape, pointing.shape)))
		return;
	search->found = pointing;
	search->found_count++;
	search->found_weight = weight;
}

/* In C, types that share a header are gathered in a union, and a pointer is to one of its arms. */
static void try_arms(struct enclosure *search, struct pointing pointing)
{
	struct shape *shape = pointing.shape;

	for (uint32_t i = 0; i < shape->field_count; i++) {
		pointing.shape = shape->fields[i].shape;
		if (dwi_shape_is_aggregate(pointing.shape) && explains(search, pointing))
			propose(search, pointing);
	}
}

/* Tries each holder of the type, and the holders of those that are too small. */
static void try_holders(struct enclosure *search, struct pointing inner, unsigned level)
{
	struct inference *in = search->in;
	struct embedding embeddings[MAX_EMBEDDINGS];
	size_t count = dwi_entry_find_holders(description_of(in->code), inner.shape, embeddings,
					      MAX_EMBEDDINGS);

	if (count > MIN((unsigned)MAX_EMBEDDINGS, search->budget)) {
		search->is_given_up = true;
		return;
	}
	search->budget -= count;
	for (size_t i = 0; i < count && !search->is_given_up; i++) {
		struct pointing outer = { .shape = embeddings[i].outer,
					  .stride = inner.stride,
					  .is_object = true,
					  .offset = wrap_add(inner.offset,
							     (int64_t)embeddings[i].offset) };

		dwi_shape_load(outer.shape);
		if (outer.shape->kind == DWT_TYPE_UNION)
			try_arms(search, outer);
		else if (explains(search, outer))
			propose(search, outer);
		else if (level < MAX_LEVELS)
			try_holders(search, outer, level + 1);
	}
}

/* p[1] or p[-1]. A type of one word would fit anything. */
static void try_neighbour(struct enclosure *search, struct pointing inner)
{
	struct inference *in = search->in;
	int64_t offset = wrap_add(inner.offset, search->address.offset);
	struct pointing element = inner;
	struct placement placement;

	dwi_shape_load(inner.shape);
	if (inner.shape->open_end || inner.shape->size <= sizeof(uint64_t) ||
	    magnitude(offset) > MAX_NEIGHBOUR * inner.shape->size || dwi_is_loner(inner.shape))
		return;
	element.offset = modulo(offset, inner.shape->size);
	dwi_fit(in, &element, dwi_probe_of(search->reference), &placement);
	element.offset = wrap_subtract(element.offset, search->address.offset);
	if (placement.fit >= FIT_MOVED)
		propose(search, element);
}

/* The largest type that the pointer is known to point into, or the only one that it may. */
static bool find_inner(struct enclosure *search, struct pointing *inner)
{
	struct candidates *list = &search->known;
	unsigned aggregates = 0;

	dwi_gather_views(search->in, (struct value){ 0, search->address.node },
			 search->reference->step, list);
	for (unsigned i = 0; i < list->count; i++) {
		struct pointing *item = &list->items[i];

		if (item->shape->language->has_one_definition)
			item->shape = dwi_shape_complete(item->shape);
		if (item->is_object || !item->shape->size ||
		    dwi_stride_repeats(item->stride, item->shape->size) ||
		    !dwi_shape_is_aggregate(item->shape))
			continue;
		aggregates++;
		if (!inner->shape || is_credible(item) > is_credible(inner) ||
		    (is_credible(item) == is_credible(inner) &&
		     item->shape->size > inner->shape->size))
			*inner = *item;
	}
	return inner->shape && (is_credible(inner) || aggregates == 1);
}

static bool is_outside(const struct pointing *pointing, int64_t offset)
{
	return (uint64_t)wrap_add(pointing->offset, offset) >= pointing->shape->size;
}

static void enclose(struct inference *in, const struct reference *reference)
{
	struct value address = address_of(in->code, reference);
	struct pointing inner = { 0 };
	struct choice choice;
	struct enclosure search;

	search.in = in;
	search.reference = reference;
	search.address = address;
	search.known.count = search.found_count = search.found_weight = 0;
	search.budget = SEARCH_BUDGET;
	search.is_given_up = false;
	if (!find_inner(&search, &inner) || !is_outside(&inner, address.offset))
		return;
	dwi_choose(in, address, reference->step, dwi_probe_of(reference), &choice);
	if (choice.reason == DWT_REASON_AMBIGUOUS ||
	    (choice.reason == DWT_REASON_OK && dwi_shape_is_aggregate(choice.outer.shape)))
		return;
	search.inner = inner;
	try_holders(&search, inner, 1);
	if (search.is_given_up)
		return;
	/* Without variables, a cast to what follows a header looks the same as a neighbour. */
	if (search.found_count == 0 && !inner.stride.unit && !in->code->function->lacks_variables &&
	    choice.reason == DWT_REASON_OUTSIDE_TYPE)
		try_neighbour(&search, inner);
	notes_of(in, reference)->has_rival_holders = search.found_count > 1;
	if (search.found_count != 1)
		return;
	dwi_add_view(in, (struct value){ 0, address.node },
		     (struct pointing){ .shape = search.found.shape,
					.offset = search.found.offset,
					.stride = search.found.stride,
					.origin = ORIGIN_HOLDER,
					.rank = RANK_USED,
					.evidence = DWT_EVIDENCE_INFERRED },
		     SOURCE_USE, (struct binding){ .span = { reference->step, reference->step } });
}

void dwi_enclose_outliers(struct inference *in)
{
	if (!in->code->function->is_described || in->code->language->is_type_safe)
		return;
	VEC_FOR_EACH(reference, &in->code->references)
		if (reference->operand.size && !(reference->operand.flags & MEMORY_PREFETCH))
			enclose(in, reference);
}
