/*
 * An access outside its pointer's type is a container_of, a downcast or a neighbour in an array.
 * It gets a type only if exactly one explanation fits all the accesses through that pointer.
 */
#include "flow/typing.h"

enum {
	/* A type that is embedded more often than this says nothing about its holder. */
	MAX_EMBEDDINGS = 96,
	MAX_LEVELS = 3,
	MAX_NEIGHBOUR = 4,
	SEARCH_BUDGET = 512,
};

struct search {
	struct analysis *a;
	const struct reference *reference;
	struct value address;
	struct pointing found; /* for the address's node */
	unsigned found_count;
	unsigned budget;
};

static bool explains(struct search *search, struct pointing pointing)
{
	struct pointing candidate = pointing;
	struct placement placement;

	candidate.offset = wrap_add(candidate.offset, search->address.offset);
	dwi_fit(search->a, &candidate, dwi_probe_of(search->reference), &placement);
	return placement.fit >= FIT_PART &&
	       dwi_count_misfits(search->a, search->address.node, pointing,
				 search->reference->step) < MISFIT;
}

static void propose(struct search *search, struct pointing pointing)
{
	if (search->found_count && search->found.offset == pointing.offset &&
	    dwi_shape_same(search->a->types, search->found.shape, pointing.shape))
		return;
	search->found = pointing;
	search->found_count++;
}

/* In C, types that share a header are gathered in a union, and a pointer is to one of its arms. */
static void try_arms(struct search *search, struct pointing pointing)
{
	struct shape *shape = pointing.shape;

	for (uint32_t i = 0; i < shape->field_count; i++) {
		pointing.shape = shape->fields[i].shape;
		if (dwi_shape_is_aggregate(pointing.shape) && explains(search, pointing))
			propose(search, pointing);
	}
}

/* Tries each holder of the type, and the holders of those that are too small. */
static void try_holders(struct search *search, struct pointing inner, unsigned level)
{
	struct analysis *a = search->a;
	struct embedding embeddings[MAX_EMBEDDINGS];
	Dwarf_Die unit;
	size_t count;

	if (!dwarf_diecu(&inner.shape->die, &unit, NULL, NULL))
		return;
	count = dwi_shape_find_embeddings(a->types, &a->unit, inner.shape, embeddings,
					  MAX_EMBEDDINGS);
	if (count == 0 && unit.addr != a->unit.addr)
		count = dwi_shape_find_embeddings(a->types, &unit, inner.shape, embeddings,
						  MAX_EMBEDDINGS);
	if (count > MIN((unsigned)MAX_EMBEDDINGS, search->budget)) {
		search->found_count = 2;
		return;
	}
	search->budget -= count;
	for (size_t i = 0; i < count && search->found_count < 2; i++) {
		struct pointing outer = { .shape = embeddings[i].outer,
					  .is_object = true,
					  .offset = wrap_add(inner.offset,
							     (int64_t)embeddings[i].offset) };

		dwi_shape_load(a->types, outer.shape);
		if (outer.shape->kind == DWT_TYPE_UNION)
			try_arms(search, outer);
		else if (explains(search, outer))
			propose(search, outer);
		else if (level < MAX_LEVELS)
			try_holders(search, outer, level + 1);
	}
}

/* p[1] or p[-1]. A type of one word would fit anything. */
static void try_neighbour(struct search *search, struct pointing inner)
{
	struct analysis *a = search->a;
	int64_t offset = wrap_add(inner.offset, search->address.offset);
	struct pointing element = inner;
	struct placement placement;

	if (inner.shape->open_end || inner.shape->size <= sizeof(uint64_t) ||
	    magnitude(offset) > MAX_NEIGHBOUR * inner.shape->size ||
	    dwi_points_to_itself(a, inner.shape))
		return;
	element.offset = modulo(offset, inner.shape->size);
	dwi_fit(a, &element, dwi_probe_of(search->reference), &placement);
	element.offset = wrap_subtract(element.offset, search->address.offset);
	if (placement.fit >= FIT_MOVED)
		propose(search, element);
}

/* The largest type that the pointer is known to point into. */
static bool find_inner(struct search *search, struct pointing *inner)
{
	struct candidates list;

	list.count = 0;
	inner->shape = NULL;
	dwi_gather_views(search->a, (struct value){ 0, search->address.node },
			 search->reference->step, &list);
	for (unsigned i = 0; i < list.count; i++) {
		struct pointing *item = &list.items[i];

		item->shape = item->shape->target && item->shape->is_declaration
				      ? item->shape->target
				      : item->shape;
		if (is_credible(item) && !item->is_object && !item->stride && item->shape->size &&
		    dwi_shape_is_aggregate(item->shape) &&
		    (!inner->shape || item->shape->size > inner->shape->size))
			*inner = *item;
	}
	return inner->shape;
}

static void enclose(struct analysis *a, const struct reference *reference)
{
	struct search search = { .a = a,
				 .reference = reference,
				 .address = address_of(a, reference),
				 .budget = SEARCH_BUDGET };
	struct pointing inner;
	struct choice choice;

	if (!node_at(a, search.address.node)->view_count)
		return;
	dwi_choose(a, search.address, reference->step, dwi_probe_of(reference), &choice);
	if (choice.reason != DWT_REASON_OUTSIDE_TYPE || !find_inner(&search, &inner))
		return;
	try_holders(&search, inner, 1);
	if (search.found_count == 0)
		try_neighbour(&search, inner);
	if (search.found_count == 1)
		dwi_add_use(a, (struct value){ 0, search.address.node }, search.found.shape,
			    search.found.offset, reference->step);
}

void dwi_enclose_outliers(struct analysis *a)
{
	VEC_FOR_EACH(reference, &a->references)
		if (reference->operand.size && !(reference->operand.flags & MEMORY_PREFETCH))
			enclose(a, reference);
}
