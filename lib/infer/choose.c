/*
 * Chooses the type of one access.
 *
 * By now each value has candidates: "it points this far into an object of this type". Casts,
 * unions and inlined code give one value several. dwi_compare_entrants() orders them by four
 * criteria, each of which counts only if those before it are equal:
 *
 *   1. Grade: how well the candidate explains the access (grade_of). Fitting the members of a
 *      struct is better than fitting a scalar, and both are better than a type that is known only
 *      off this path. A candidate that the access does not fit is out.
 *   2. Rank: how well it is known at this instruction, from a variable that is in scope down to
 *      a guess (enum rank).
 *   3. Scope: of two variables in scope, the inner one.
 *   4. Nearness: the one that is known fewer instructions away.
 *
 * Two checks follow. If unrelated types tie, or the best is known only off this path, the other
 * accesses through the same pointer must single one out; else the answer is "ambiguous". Then the
 * answer moves outwards to any candidate that holds the winner. The evidence that we report is
 * read off the rank, and decides nothing.
 *
 * For example:
 *
 *	struct link { struct link *next; };
 *	struct job { long cost; struct link link; };
 *
 *	static struct link *after(struct link *link) { return link->next; }
 *
 *	void *skip(struct job *job)
 *	{
 *		char *bytes = (char *)job;
 *		return bytes[0] ? after(&job->link) : NULL;
 *	}
 *
 * after() is inlined, and its load becomes "mov 8(%rdi),%rax". The address has three candidates:
 *
 *	candidate		grade	rank		scope
 *	struct job +8 (job)	good	in scope	skip
 *	char +8 (bytes)		loose	in scope	skip
 *	struct link +0 (link)	good	in scope	after
 *
 * Eight bytes are no char, so `bytes` loses on grade. `job` and `link` have the same grade and
 * rank, and `link` wins on scope. Last, struct job holds a struct link at just that place, so the
 * answer is "struct job +8, link.next". `dwtype resolve --explain` shows this for any access.
 */
#include "infer/contest.h"

static enum grade grade_of(const struct pointing *candidate, const struct placement *placement,
			   uint32_t size)
{
	bool is_aggregate = dwi_shape_is_aggregate(candidate->shape) || candidate->is_global;

	/*
	 * We would have to guess both which object in the frame it is, and where its array starts.
	 */
	if (placement->fit == FIT_NONE ||
	    (placement->is_shifted && candidate->is_object && candidate->rank <= RANK_USED))
		return GRADE_NONE;
	if (candidate->rank == RANK_ELSEWHERE && candidate->shape->language->has_checked_casts)
		return GRADE_NONE;
	if (!is_credible(candidate) && (placement->fit < FIT_PART || placement->is_neighbour))
		return GRADE_NONE;
	if (!is_credible(candidate))
		return is_aggregate ? GRADE_UNPROVEN : GRADE_DOUBTFUL;
	if (placement->fit == FIT_LOOSE || placement->is_at_edge)
		return is_aggregate ? GRADE_LOOSE : GRADE_DOUBTFUL;
	if (!is_aggregate)
		return placement->fit == FIT_BYTES ? GRADE_LOOSE
		       : placement->is_neighbour   ? GRADE_SCALAR_NEIGHBOUR
						   : GRADE_SCALAR;
	if (placement->is_neighbour)
		return GRADE_NEIGHBOUR;
	if (candidate->rank == RANK_USED && !candidate->is_object &&
	    (placement->fit == FIT_PART || (placement->fit == FIT_WIDE && size < WORD)))
		return GRADE_UNPROVEN;
	return placement->fit == FIT_BYTES || placement->is_shifted ? GRADE_BYTES : GRADE_GOOD;
}

unsigned dwi_misfits_of(const struct contest *contest, unsigned index)
{
	struct pointing pointing = contest->list.items[index];

	pointing.offset = wrap_subtract(pointing.offset, contest->address.offset);
	return dwi_count_misfits(contest->in, contest->address.node, pointing, contest->step);
}

static int decide(enum criterion criterion, uint32_t left, uint32_t right)
{
	return COMPARE(left, right) * (int)criterion;
}

int dwi_compare_knowledge(const struct pointing *left, const struct pointing *right)
{
	if (left->rank != right->rank)
		return decide(CRITERION_RANK, left->rank, right->rank);
	if (left->depth != right->depth)
		return decide(CRITERION_SCOPE, left->depth, right->depth);
	return decide(CRITERION_NEARNESS, left->nearness, right->nearness);
}

int dwi_compare_entrants(const struct contest *contest, unsigned left, unsigned right)
{
	if (contest->grades[left] != contest->grades[right])
		return decide(CRITERION_GRADE, contest->grades[left], contest->grades[right]);
	return dwi_compare_knowledge(&contest->list.items[left], &contest->list.items[right]);
}

static bool are_related(struct inference *in, const struct pointing *left,
			const struct pointing *right)
{
	return dwi_holds(in, left, right, NULL) || dwi_holds(in, right, left, NULL);
}

/*
 * Where nothing on this path prefers one of several unrelated types, the other accesses must. A
 * type known only from elsewhere must fit them all.
 */
static bool settle_rivals(struct contest *contest, unsigned *best)
{
	const struct pointing *items = contest->list.items;
	unsigned first = *best, fewest = UINT32_MAX;
	bool is_tied = false;

	for (unsigned i = 0; i < contest->list.count; i++) {
		unsigned misfits;

		if (i == first || contest->grades[i] != contest->grades[first] ||
		    !dwi_shape_is_aggregate(items[i].shape))
			continue;
		if (is_credible(&items[first]) && dwi_compare_entrants(contest, i, first) != 0)
			continue;
		if (are_related(contest->in, &items[i], &items[*best]))
			continue;
		if (fewest == UINT32_MAX)
			fewest = dwi_misfits_of(contest, first);
		misfits = dwi_misfits_of(contest, i);
		/* A type that is used further on this path beats the other arms of its union. */
		if (misfits == fewest && items[*best].rank == RANK_LATER &&
		    items[i].rank < RANK_LATER)
			continue;
		is_tied = misfits == fewest || (is_tied && misfits > fewest);
		if (misfits < fewest) {
			fewest = misfits;
			*best = i;
		}
	}
	if (is_tied || is_credible(&items[*best]))
		return !is_tied;
	return (fewest == UINT32_MAX ? dwi_misfits_of(contest, *best) : fewest) <
	       (items[*best].rank == RANK_LATER ? MISFIT : 1);
}

static bool append_path(struct place *place, const struct place *inner)
{
	if (place->path.length + inner->path.length > MAX_PATH_STEPS)
		return false;
	for (unsigned i = 0; i < inner->path.length; i++)
		place->path.steps[place->path.length++] = inner->path.steps[i];
	place->offset += inner->offset;
	return true;
}

/* Moves out to any object that is known to hold the chosen one on this path. */
static void widen(struct contest *contest, struct choice *choice)
{
	struct inference *in = contest->in;
	struct place place;

	for (unsigned i = 0, moves = 0; i < contest->list.count && moves < MAX_PATH_STEPS; i++) {
		struct pointing outer = contest->list.items[i];
		struct shape *shape = dwi_shape_without_arrays(outer.shape);

		if (contest->grades[i] == GRADE_NONE || !dwi_shape_is_aggregate(shape) ||
		    (!is_credible(&outer) && outer.rank < choice->rank) ||
		    shape == choice->outer.shape ||
		    !dwi_holds(in, &outer, &choice->outer, &place) || place.path.length == 0 ||
		    !append_path(&place, &choice->prefix))
			continue;
		choice->is_indexed |= outer.stride.unit != 0;
		choice->evidence = MIN(choice->evidence, outer.evidence);
		if (outer.evidence > choice->evidence && outer.rank >= RANK_ACTIVE)
			choice->evidence = outer.evidence;
		outer.offset =
			(int64_t)(place.offset - choice->prefix.offset) + choice->outer.offset;
		outer.shape = shape;
		outer.stride = (struct stride){ 0 };
		choice->outer = outer;
		choice->prefix = place;
		moves++;
		i = UINT32_MAX;
	}
}

/* The address starts within the object, and then varies in a way that no one array explains. */
static bool is_index_in_doubt(const struct pointing *pointing)
{
	return pointing->stride.unit > 1 && dwi_shape_is_aggregate(pointing->shape) &&
	       (uint64_t)pointing->offset < pointing->shape->size &&
	       pointing->stride.unit < pointing->shape->size;
}

static enum dwt_reason reason_for_refusal(const struct candidates *list)
{
	enum dwt_reason reason = DWT_REASON_NO_TYPE;

	for (unsigned i = 0; i < list->count; i++) {
		if (!is_credible(&list->items[i]))
			continue;
		if (list->items[i].shape->is_declaration)
			return DWT_REASON_INCOMPLETE_TYPE;
		if (reason != DWT_REASON_AMBIGUOUS)
			reason = is_index_in_doubt(&list->items[i]) ? DWT_REASON_AMBIGUOUS
								    : DWT_REASON_OUTSIDE_TYPE;
	}
	return reason;
}

/* Whether the room in the frame now belongs to an object whose type is defined nowhere. */
static bool is_displaced(struct contest *contest, unsigned best)
{
	const struct pointing *chosen = &contest->list.items[best];

	for (unsigned i = 0; i < contest->list.count; i++) {
		const struct pointing *other = &contest->list.items[i];

		if (other->shape->is_declaration && other->is_object &&
		    other->rank == RANK_IN_SCOPE && dwi_compare_knowledge(chosen, other) < 0 &&
		    !dwi_holds(contest->in, chosen, other, NULL) &&
		    contest->grades[best] != GRADE_BYTES)
			return true;
	}
	return false;
}

/* An access that does not fit a struct, once its kind has been tested, is to a sibling of it. */
static bool may_be_sibling(struct contest *contest, unsigned best)
{
	struct pointing object = contest->list.items[best];
	struct placement placement;

	if (object.is_object || object.shape->kind != DWT_TYPE_STRUCT ||
	    (contest->grades[best] != GRADE_LOOSE && contest->probe.class != PROBE_FLOAT))
		return false;
	dwi_fit(contest->in, &object, contest->probe, &placement);
	return (placement.fit == FIT_LOOSE || placement.fit == FIT_MOVED) &&
	       dwi_is_after_test_of_kind(contest, &object);
}

static enum dwt_reason judge(struct contest *contest, unsigned *best)
{
	if (contest->grades[*best] == GRADE_NONE)
		return reason_for_refusal(&contest->list);
	if (is_displaced(contest, *best))
		return DWT_REASON_INCOMPLETE_TYPE;
	return settle_rivals(contest, best) && !may_be_sibling(contest, *best)
		       ? DWT_REASON_OK
		       : DWT_REASON_AMBIGUOUS;
}

/* C cannot look into a type that it only declares, so there its definition is a last resort. */
static unsigned grade_entrants(struct contest *contest, bool complete_c,
			       struct placement *placement)
{
	unsigned best = 0;

	for (unsigned i = 0; i < contest->list.count; i++) {
		struct pointing *item = &contest->list.items[i], candidate;

		if (item->shape->is_declaration &&
		    (complete_c || item->shape->language->has_one_definition))
			item->shape = dwi_shape_complete(item->shape);
		candidate = *item;
		dwi_fit(contest->in, &candidate, contest->probe, placement);
		contest->grades[i] = grade_of(&candidate, placement, contest->probe.size);
		if (dwi_compare_entrants(contest, i, best) > 0)
			best = i;
	}
	return best;
}

/* gfortran keeps the address of an array in a variable without a name, beside the one that has it.
 */
static void borrow_name(const struct contest *contest, struct pointing *winner)
{
	for (unsigned i = 0; !winner->variable && i < contest->list.count; i++)
		if (is_credible(&contest->list.items[i]) &&
		    dwi_shape_without_arrays(contest->list.items[i].shape) == winner->shape)
			winner->variable = contest->list.items[i].variable;
}

static void describe_winner(struct contest *contest, struct choice *choice)
{
	unsigned best = contest->best;

	choice->outer = contest->list.items[best];
	/* The placement is still that of the candidate that was graded last. */
	if (best + 1 != contest->list.count || choice->outer.shape->kind == DWT_TYPE_ARRAY)
		dwi_fit(contest->in, &choice->outer, contest->probe, &choice->placement);
	if (contest->in->code->language->array_descriptor)
		borrow_name(contest, &choice->outer);
	choice->inner = choice->outer.shape;
	choice->prefix.path.length = 0;
	choice->prefix.offset = 0;
	choice->rank = choice->outer.rank;
	choice->is_indexed = choice->placement.is_indexed;
	choice->evidence = contest->grades[best] <= GRADE_LOOSE || choice->placement.is_shifted
				   ? DWT_EVIDENCE_INFERRED
				   : choice->outer.evidence;
	if (choice->inner->kind == SHAPE_VTABLE)
		return;
	dwi_drop_discriminant(&choice->placement);
	choice->outer.offset = (int64_t)choice->placement.places[0].offset;
	if (contest->list.count > 1)
		widen(contest, choice);
}

void dwi_hold_contest(struct inference *in, struct value address, uint32_t step, struct probe probe,
		      struct contest *contest, struct choice *choice)
{
	contest->in = in;
	contest->address = address;
	contest->step = step;
	contest->witness.exclude = dwi_exclude_variants;
	contest->probe = probe;
	contest->probe.witness = &contest->witness;
	contest->list.count = 0;
	contest->grades[0] = GRADE_NONE;
	dwi_gather(in, address, step, &contest->list);
	contest->best = grade_entrants(contest, false, &choice->placement);
	if (contest->grades[contest->best] == GRADE_NONE &&
	    reason_for_refusal(&contest->list) == DWT_REASON_INCOMPLETE_TYPE)
		contest->best = grade_entrants(contest, true, &choice->placement);
	choice->reason = judge(contest, &contest->best);
	if (choice->reason == DWT_REASON_OK)
		describe_winner(contest, choice);
}

void dwi_choose(struct inference *in, struct value address, uint32_t step, struct probe probe,
		struct choice *choice)
{
	struct contest contest;

	dwi_hold_contest(in, address, step, probe, &contest, choice);
}
