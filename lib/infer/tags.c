/* A program tests a tag before it looks at what the tag selects. This reads those tests. */
#include "code/guards.h"
#include "infer/contest.h"

enum {
	MAX_ACCESSES_EXAMINED = 256,
	LARGEST_KIND = 4, /* bytes in a member that tells sibling structs apart */
};

/* A discriminant in memory, as one access sees it. */
struct tag_cell {
	const struct contest *contest;
	struct value address;
	uint64_t size;
	bool is_for_write; /* the access is one, and so may be making another variant */
};

static const struct node *store_in(const struct code *code, uint32_t step)
{
	for (uint32_t i = code->steps.items[step].first_node; i < code->steps.items[step].end_node;
	     i++)
		if (node_at(code, i)->op.kind == OP_STORE)
			return node_at(code, i);
	return NULL;
}

static bool writes_tag(const struct tag_cell *cell, const struct reference *reference)
{
	int64_t start = wrap_subtract(address_of(cell->contest->in->code, reference).offset,
				      cell->address.offset);

	return reference->operand.direction & DWT_DIRECTION_WRITE && start < (int64_t)cell->size &&
	       start > -(int64_t)reference->operand.size;
}

/* Whether a write of the tag at that step may decide the variant that the access belongs to. */
static bool may_matter(const struct tag_cell *cell, uint32_t step)
{
	const struct code *code = cell->contest->in->code;
	const struct block *here = block_of(code, cell->contest->step),
			   *there = block_of(code, step);

	return cell->is_for_write ||
	       (here == there ? step < cell->contest->step : !dominates(here, there));
}

/*
 * Whether the function may have changed the tag since the guard, which may be NULL. `constant` gets
 * the store, if the only one in the access's own block writes a constant.
 */
static bool is_rewritten(const struct tag_cell *cell, const struct guard *guard,
			 const struct node **constant)
{
	const struct inference *in = cell->contest->in;
	const struct block *here = block_of(in->code, cell->contest->step);
	uint32_t index = typing_at(in, cell->address.node)->first_reference;
	unsigned stores_here = 0;
	bool is_changed = false;

	for (int i = 0; i < MAX_ACCESSES_EXAMINED && index != NO_INDEX;
	     i++, index = in->notes[index].next) {
		const struct reference *reference = &in->code->references.items[index];
		const struct block *there = block_of(in->code, reference->step);
		const struct node *store;

		if (!writes_tag(cell, reference) || !may_matter(cell, reference->step))
			continue;
		is_changed |= guard && (dominates(guard->entered, there) ||
					(cell->is_for_write && there->order > here->order));
		store = there == here ? store_in(in->code, reference->step) : NULL;
		if (store)
			*constant = !stores_here++ && store->a.node == NODE_ZERO &&
						    same_value(store->b, cell->address) &&
						    store->op.size == cell->size
					    ? store
					    : NULL;
	}
	if (index != NO_INDEX)
		*constant = NULL;
	return is_changed || index != NO_INDEX;
}

static const struct field *discriminant_of(const struct shape *variants)
{
	for (uint32_t i = 0; i < variants->field_count; i++)
		if (!variants->fields[i].is_variant)
			return variants->fields[i].size <= WORD ? &variants->fields[i] : NULL;
	return NULL;
}

/* Once the tag is known to be that of some variant, the one without a tag is not there. */
static void exclude_untagged(const struct shape *variants, bool *is_excluded)
{
	bool is_tag_left = false;

	for (uint32_t i = 0; i < variants->field_count; i++)
		is_tag_left |= variants->fields[i].has_tag && !is_excluded[i];
	for (uint32_t i = 0; i < variants->field_count; i++)
		is_excluded[i] |= is_tag_left && variants->fields[i].is_variant &&
				  !variants->fields[i].has_tag;
}

static void exclude_by_store(const struct shape *variants, const struct node *store,
			     bool *is_excluded)
{
	for (uint32_t i = 0; i < variants->field_count; i++)
		is_excluded[i] = variants->fields[i].has_tag &&
				 ((variants->fields[i].tag ^ (uint64_t)store->a.offset) &
				  low_bytes_mask(store->op.size));
	exclude_untagged(variants, is_excluded);
}

/* Only the nearest load of the tag counts: what an earlier one saw may be out of date. */
static void exclude_by_guards(const struct tag_cell *cell, const struct shape *variants,
			      bool *is_excluded)
{
	const struct code *code = cell->contest->in->code;
	const struct node *load = NULL, *ignored;
	struct guards guards;
	bool is_matched = false;

	dwi_find_guards(code, cell->contest->step, &guards);
	for (const struct guard *guard = guards.items; guard < guards.items + guards.count;
	     guard++) {
		if (!same_value(guard->load->b, cell->address) ||
		    guard->load->op.size > cell->size || (load && guard->load != load) ||
		    is_rewritten(cell, guard, &ignored))
			continue;
		load = guard->load;
		is_matched |= dwi_guard_is_match(guard) && guard->compare->op.size == cell->size &&
			      dwi_guard_allows_only(code, guard, guard->compare->b.offset);
		for (uint32_t i = 0; i < variants->field_count; i++)
			is_excluded[i] |= variants->fields[i].has_tag &&
					  dwi_guard_excludes(code, guard, variants->fields[i].tag);
	}
	if (is_matched)
		exclude_untagged(variants, is_excluded);
}

void dwi_exclude_variants(const struct tag_witness *witness, const struct shape *variants,
			  uint64_t distance, bool *is_excluded)
{
	const struct contest *contest = (const struct contest *)witness;
	const struct field *tag = discriminant_of(variants);
	const struct node *store = store_in(contest->in->code, contest->step), *constant = NULL;
	struct tag_cell cell = { .contest = contest };

	if (!tag)
		return;
	cell.address = shifted(contest->address, (int64_t)(tag->offset - distance));
	cell.size = tag->size;
	cell.is_for_write = store && store->b.node == contest->address.node;
	is_rewritten(&cell, NULL, &constant);
	if (constant)
		exclude_by_store(variants, constant, is_excluded);
	else
		exclude_by_guards(&cell, variants, is_excluded);
}

bool dwi_is_after_test_of_kind(const struct contest *contest, const struct pointing *object)
{
	struct guards guards;

	dwi_find_guards(contest->in->code, contest->step, &guards);
	for (const struct guard *guard = guards.items; guard < guards.items + guards.count;
	     guard++) {
		int64_t before = wrap_subtract(contest->address.offset, guard->load->b.offset);

		if (guard->load->b.node == contest->address.node && before > 0 &&
		    before <= object->offset && guard->load->op.size <= LARGEST_KIND &&
		    (guard->table ||
		     (guard->branch->equality && guard->compare->b.node == NODE_ZERO)))
			return true;
	}
	return false;
}
