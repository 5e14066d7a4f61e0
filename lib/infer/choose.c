/* Picks, among what a value may point into, the outermost object that an access fits. */
#include "infer/inference.h"

enum {
	MAX_ACCESSES_CHECKED = 48,
	/* A copy of a whole array of scalars is made of vector moves. */
	VECTOR_SIZE = 16,
};

/* Fit and credibility together; the rank decides only within one grade. */
enum grade {
	GRADE_NONE,
	GRADE_DOUBTFUL,
	GRADE_LOOSE,
	GRADE_SCALAR_NEIGHBOUR,
	GRADE_NEIGHBOUR, /* it fits if the pointer is into an array */
	GRADE_UNPROVEN,	 /* an aggregate that fits well, known from elsewhere */
	GRADE_SCALAR,
	GRADE_BYTES,
	GRADE_GOOD,
};

struct probe dwi_probe_of(const struct reference *reference)
{
	const struct memory_operand *operand = &reference->operand;

	return (struct probe){ .size = operand->flags & MEMORY_PREFETCH ? 0 : operand->size,
			       .class = operand->data_class == DATA_INTEGER ? PROBE_INTEGER
					: operand->data_class == DATA_FLOAT ? PROBE_FLOAT
									    : PROBE_ANY };
}

static void clear(struct placement *placement)
{
	placement->fit = FIT_NONE;
	placement->count = 0;
	placement->is_indexed = placement->is_shifted = placement->is_neighbour = false;
}

/* A pointer to a scalar is as likely one to an array of them. */
static void fit_scalar(const struct pointing *candidate, struct probe probe, bool is_array,
		       struct placement *placement)
{
	uint64_t size = candidate->shape->size;
	uint32_t width = probe.size;

	if (!is_array && (candidate->stride || (uint64_t)probe.offset + width > size))
		return;
	probe.offset = modulo(probe.offset, size);
	if (probe.offset == 0 && width > size && width % size == 0)
		probe.size = size;
	dwi_shape_locate(candidate->shape, &probe, placement);
	if (width > probe.size)
		placement->fit = MIN(placement->fit,
				     size == 1 || width < VECTOR_SIZE ? FIT_BYTES : FIT_WIDE);
	placement->is_indexed = candidate->stride;
}

/* An access to one element of an array of the shape, which may run on into the next. */
static void fit_element(struct shape *shape, struct probe probe, struct placement *placement)
{
	probe.offset = modulo(probe.offset, shape->size);
	if (probe.stride % shape->size == 0)
		probe.stride = 0;
	if (probe.size >= VECTOR_SIZE || probe.size % shape->size == 0)
		probe.size = MIN(probe.size, shape->size - probe.offset);
	dwi_shape_locate(shape, &probe, placement);
	placement->is_indexed = true;
}

static void fit_aggregate(struct inference *in, const struct pointing *candidate,
			  struct probe probe, bool is_array, struct placement *placement)
{
	struct shape *shape = candidate->shape;
	bool may_repeat;

	dwi_shape_load(shape);
	may_repeat = is_array || (!candidate->is_object && shape->open_end != END_FLEXIBLE);
	probe.stride = candidate->stride;
	if (may_repeat && probe.stride && probe.stride % shape->size == 0 &&
	    (is_array || !shape->open_end)) {
		fit_element(shape, probe, placement);
		return;
	}
	if (!is_array)
		dwi_shape_locate(shape, &probe, placement);
	if (placement->fit >= FIT_PART || !may_repeat)
		return;
	if (is_array || (probe.stride ? probe.stride % shape->size == 0 && !placement->count
				      : !placement->count && dwi_is_array_type(in, shape)))
		fit_element(shape, probe, placement);
	/* The index is in bytes or of unknown scale: take the constant part at its word. */
	if (!placement->count && probe.stride && (is_array || probe.stride < shape->size)) {
		probe.stride = 0;
		fit_element(shape, probe, placement);
		placement->fit = placement->fit < FIT_MOVED ? FIT_NONE
				 : is_array		    ? FIT_BYTES
							    : FIT_LOOSE;
	}
}

/* Compilers merge small members into one move, but a guess should not rest on that. */
static bool fits_whole(enum fit fit, uint32_t size, const struct shape *shape)
{
	return fit > FIT_WIDE || (fit == FIT_WIDE && (size >= VECTOR_SIZE || size == shape->size));
}

static bool is_likely_neighbour(const struct pointing *candidate, enum fit fit, uint32_t size)
{
	if (candidate->stride == 0 && dwi_is_loner(candidate->shape))
		return false;
	return fits_whole(fit, size, candidate->shape) ||
	       (fit == FIT_PART && candidate->stride == candidate->shape->size);
}

void dwi_fit(struct inference *in, struct pointing *candidate, struct probe probe,
	     struct placement *placement)
{
	struct shape *shape = candidate->shape;
	bool is_array = shape->kind == DWT_TYPE_ARRAY;
	bool is_outside = candidate->offset < 0 ||
			  (shape->size && (uint64_t)candidate->offset >= shape->size);

	clear(placement);
	if (shape->kind == SHAPE_VTABLE && probe.size == shape->size) {
		placement->fit = FIT_EXACT;
		placement->places[placement->count++] = (struct place){ .leaf = shape };
		return;
	}
	if (is_array && candidate->is_object && is_outside && !candidate->stride)
		return;
	if (is_array && candidate->stride && shape->size && candidate->stride >= shape->size &&
	    candidate->is_object)
		return;
	candidate->shape = shape = dwi_shape_without_arrays(shape);
	probe.offset = candidate->offset;
	if (shape->size == 0 || shape->kind >= SHAPE_FUNCTION)
		return;
	if (dwi_shape_is_aggregate(shape))
		fit_aggregate(in, candidate, probe, is_array, placement);
	else
		fit_scalar(candidate, probe, is_array || !candidate->is_object, placement);
	placement->is_neighbour =
		!is_array && is_outside && !shape->open_end && !placement->is_shifted;
	if (placement->is_neighbour && dwi_shape_is_aggregate(shape) &&
	    !is_likely_neighbour(candidate, placement->fit, probe.size))
		placement->fit = FIT_NONE;
	if (placement->fit == FIT_NONE)
		placement->count = 0;
	placement->is_shifted |= is_array && is_outside && candidate->is_object;
}

static enum grade grade_of(const struct pointing *candidate, const struct placement *placement)
{
	bool is_aggregate = dwi_shape_is_aggregate(candidate->shape) || candidate->is_global;

	/* A guess at the frame object and a guess at the index make one too many. */
	if (placement->fit == FIT_NONE ||
	    (placement->is_shifted && candidate->is_object && candidate->rank <= RANK_USED))
		return GRADE_NONE;
	if (!is_credible(candidate) && (placement->fit < FIT_PART || placement->is_neighbour))
		return GRADE_NONE;
	if (!is_credible(candidate))
		return is_aggregate ? GRADE_UNPROVEN : GRADE_DOUBTFUL;
	if (placement->fit == FIT_LOOSE)
		return is_aggregate ? GRADE_LOOSE : GRADE_DOUBTFUL;
	if (!is_aggregate)
		return placement->fit == FIT_BYTES ? GRADE_LOOSE
		       : placement->is_neighbour   ? GRADE_SCALAR_NEIGHBOUR
						   : GRADE_SCALAR;
	if (placement->is_neighbour)
		return GRADE_NEIGHBOUR;
	if (placement->fit == FIT_PART && candidate->rank == RANK_USED && !candidate->is_object)
		return GRADE_UNPROVEN;
	return placement->fit == FIT_BYTES || placement->is_shifted ? GRADE_BYTES : GRADE_GOOD;
}

bool dwi_holds(struct inference *in, const struct pointing *outer, const struct pointing *inner,
	       struct place *place)
{
	struct shape *shape = dwi_shape_without_arrays(outer->shape),
		     *part = dwi_shape_without_arrays(inner->shape);
	int64_t start = wrap_subtract(outer->offset, inner->offset);
	uint64_t stride = outer->stride;

	if (shape->size == 0 || (part->size == 0 && !part->is_declaration) ||
	    shape->kind >= SHAPE_FUNCTION)
		return false;
	dwi_shape_load(shape);
	if (part->size > shape->size && !shape->open_end)
		return false;
	if (shape != outer->shape || (stride && stride % shape->size == 0 && !shape->open_end) ||
	    ((uint64_t)start >= shape->size && !outer->is_object && dwi_is_array_type(in, shape))) {
		start = modulo(start, shape->size);
		stride = stride % shape->size ? stride : 0;
	}
	return dwi_shape_find_part(shape, start, stride, part, place);
}

/* Accesses on paths that exclude each other may see different types through one value. */
static bool may_both_run(const struct inference *in, uint32_t left, uint32_t right)
{
	return dominates(block_of(in->code, left), block_of(in->code, right)) ||
	       dominates(block_of(in->code, right), block_of(in->code, left));
}

unsigned dwi_count_misfits(struct inference *in, uint32_t node, struct pointing pointing,
			   uint32_t step)
{
	uint32_t index = typing_at(in, node)->first_reference;
	struct placement placement;
	unsigned misfits = 0;

	for (int i = 0; i < MAX_ACCESSES_CHECKED && index != NO_INDEX; i++) {
		const struct reference *reference = &in->code->references.items[index];
		struct pointing candidate = pointing;

		index = in->notes[index].next;
		if (!may_both_run(in, step, reference->step))
			continue;
		candidate.offset =
			wrap_add(candidate.offset, address_of(in->code, reference).offset);
		dwi_fit(in, &candidate, dwi_probe_of(reference), &placement);
		if (placement.fit < FIT_PART)
			misfits += MISFIT;
		else
			misfits += !fits_whole(placement.fit, reference->operand.size,
					       candidate.shape);
	}
	return misfits;
}

struct contest {
	struct inference *in;
	struct value address;
	uint32_t step;
	struct probe probe;
	struct candidates list;
	uint8_t grades[MAX_CANDIDATES];
	uint8_t fits[MAX_CANDIDATES];
};

static unsigned misfits_of(struct contest *contest, unsigned index)
{
	struct pointing pointing = contest->list.items[index];

	pointing.offset = wrap_subtract(pointing.offset, contest->address.offset);
	return dwi_count_misfits(contest->in, contest->address.node, pointing, contest->step);
}

static int compare_entrants(const struct contest *contest, unsigned left, unsigned right)
{
	const struct pointing *items = contest->list.items;
	int order = COMPARE(contest->grades[left], contest->grades[right]);

	if (!order)
		order = COMPARE(contest->fits[left] >= FIT_WIDE, contest->fits[right] >= FIT_WIDE);
	if (!order)
		order = COMPARE(items[left].rank, items[right].rank);
	if (!order)
		order = COMPARE(items[left].strength, items[right].strength);
	return order ? order : COMPARE(contest->fits[left], contest->fits[right]);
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
		if (is_credible(&items[first]) && compare_entrants(contest, i, first) != 0)
			continue;
		if (are_related(contest->in, &items[i], &items[*best]))
			continue;
		if (fewest == UINT32_MAX)
			fewest = misfits_of(contest, first);
		misfits = misfits_of(contest, i);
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
	return (fewest == UINT32_MAX ? misfits_of(contest, *best) : fewest) <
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
		choice->is_indexed |= outer.stride != 0;
		choice->evidence = MIN(choice->evidence, outer.evidence);
		if (outer.evidence > choice->evidence && outer.rank >= RANK_ACTIVE)
			choice->evidence = outer.evidence;
		outer.offset =
			(int64_t)(place.offset - choice->prefix.offset) + choice->outer.offset;
		outer.shape = shape;
		outer.stride = 0;
		choice->outer = outer;
		choice->prefix = place;
		moves++;
		i = UINT32_MAX;
	}
}

static enum dwt_reason reason_for_refusal(const struct candidates *list)
{
	enum dwt_reason reason = DWT_REASON_NO_TYPE;

	for (unsigned i = 0; i < list->count; i++) {
		if (!is_credible(&list->items[i]))
			continue;
		if (list->items[i].shape->is_declaration)
			return DWT_REASON_INCOMPLETE_TYPE;
		reason = DWT_REASON_OUTSIDE_TYPE;
	}
	return reason;
}

/* The frame's room may belong to an object of an undefined type, which nothing can be said to fit.
 */
static bool is_displaced(struct contest *contest, unsigned best)
{
	const struct pointing *chosen = &contest->list.items[best];

	for (unsigned i = 0; i < contest->list.count; i++) {
		const struct pointing *other = &contest->list.items[i];

		if (other->shape->is_declaration && other->is_object &&
		    other->rank == RANK_IN_SCOPE &&
		    (chosen->rank < other->rank || chosen->strength < other->strength) &&
		    !dwi_holds(contest->in, chosen, other, NULL) &&
		    contest->fits[best] != FIT_BYTES)
			return true;
	}
	return false;
}

static enum dwt_reason judge(struct contest *contest, unsigned *best)
{
	if (contest->grades[*best] == GRADE_NONE)
		return reason_for_refusal(&contest->list);
	if (is_displaced(contest, *best))
		return DWT_REASON_INCOMPLETE_TYPE;
	return settle_rivals(contest, best) ? DWT_REASON_OK : DWT_REASON_AMBIGUOUS;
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
		contest->grades[i] = grade_of(&candidate, placement);
		contest->fits[i] = placement->fit;
		if (compare_entrants(contest, i, best) > 0)
			best = i;
	}
	return best;
}

void dwi_choose(struct inference *in, struct value address, uint32_t step, struct probe probe,
		struct choice *choice)
{
	struct contest contest;
	unsigned best;

	contest.in = in;
	contest.address = address;
	contest.step = step;
	contest.probe = probe;
	contest.list.count = 0;
	contest.grades[0] = GRADE_NONE;
	dwi_gather(in, address, step, &contest.list);
	best = grade_entrants(&contest, false, &choice->placement);
	if (contest.grades[best] == GRADE_NONE &&
	    reason_for_refusal(&contest.list) == DWT_REASON_INCOMPLETE_TYPE)
		best = grade_entrants(&contest, true, &choice->placement);
	choice->reason = judge(&contest, &best);
	if (choice->reason != DWT_REASON_OK)
		return;

	choice->outer = contest.list.items[best];
	if (best + 1 != contest.list.count || choice->outer.shape->kind == DWT_TYPE_ARRAY)
		dwi_fit(in, &choice->outer, probe, &choice->placement);
	choice->inner = choice->outer.shape;
	choice->prefix.path.length = 0;
	choice->prefix.offset = 0;
	choice->rank = choice->outer.rank;
	choice->is_indexed = choice->placement.is_indexed;
	choice->evidence = contest.grades[best] <= GRADE_LOOSE || choice->placement.is_shifted
				   ? DWT_EVIDENCE_INFERRED
				   : choice->outer.evidence;
	if (choice->inner->kind == SHAPE_VTABLE)
		return;
	dwi_drop_discriminant(&choice->placement);
	choice->outer.offset = (int64_t)choice->placement.places[0].offset;
	if (contest.list.count > 1)
		widen(&contest, choice);
}
