#include "profile/fetches.h"

#include "base/arithmetic.h"

enum {
	MALLOC_ALIGNMENT = 16,
	MOST_PIECES = 256,
	NODE_HEAD = 16,	    /* the links or key just before a container's value */
	NODE_ALIGNMENT = 8, /* of that value */
	/* A prefetched line may have this many times fewer samples than one that is waited for. */
	PREFETCH_DISCOUNT = 4,
};

/* A layout whose fetches are to be counted. */
struct trial_layout {
	bool is_new; /* the members are in their new places */
	/* Each part is an array of its own; the second has no members unless there is is_hot. */
	uint64_t sizes[2];
	const bool *is_hot;
	bool has_array_for_each;
	uint64_t alignment; /* that each object is given; 0 leaves them where they fall */
};

/* The bytes that a visit uses in an object, by rising start. */
struct used_bytes {
	struct byte_range ranges[MOST_PIECES];
	size_t count;
	uint64_t head; /* bytes just before the object, which are used as well */
};

static struct byte_range old_bytes(const struct placed_member *field)
{
	uint64_t bit = dwi_field_old_bit(field);

	return (struct byte_range){ bit / 8, dwi_round_up(bit + dwi_field_bits(field), 8) / 8 };
}

static const struct arrangement *inner_of(const struct fetch_model *model,
					  const struct placed_member *field)
{
	for (size_t i = 1; i < model->plan_count; i++)
		if (model->inner_fields[i] == field)
			return &model->plans[i]->arrangement;
	return NULL;
}

/* Adds a piece for each member that the range overlaps. holder is NULL at the outer level. */
static bool add_pieces(const struct fetch_model *model, struct visit_cost *cost,
		       const struct arrangement *arrangement, const struct placed_member *holder,
		       struct byte_range range)
{
	if (!arrangement->count)
		return VEC_PUSH(&cost->pieces,
				(struct used_piece){ .offset = range.start,
						     .size = range.end - range.start });
	for (size_t i = 0; i < arrangement->count; i++) {
		const struct placed_member *field = &arrangement->fields[i];
		const struct arrangement *inner = holder ? NULL : inner_of(model, field);
		struct byte_range own = old_bytes(field), part;

		if (field->is_overlaid || MAX(range.start, own.start) >= MIN(range.end, own.end))
			continue;
		part = (struct byte_range){ MAX(range.start, own.start) - own.start,
					    MIN(range.end, own.end) - own.start };
		/* Any element of a short array may be meant. */
		if (dwt_type_element(field->member.type) && field->member.size <= model->line_size)
			part = (struct byte_range){ 0, field->member.size };
		if (inner ? !add_pieces(model, cost, inner, field, part)
			  : !VEC_PUSH(&cost->pieces,
				      (struct used_piece){ holder ? holder : field,
							   holder ? field : NULL, part.start,
							   part.end - part.start }))
			return false;
	}
	return true;
}

static uint64_t start_of(const struct placed_member *field, bool is_new)
{
	if (!field)
		return 0;
	return (is_new ? field->bit : dwi_field_old_bit(field)) / 8;
}

static void insert_range(struct used_bytes *used, const struct used_piece *piece, bool is_new)
{
	uint64_t start =
		start_of(piece->field, is_new) + start_of(piece->inner, is_new) + piece->offset;
	size_t place = used->count++;

	for (; place && used->ranges[place - 1].start > start; place--)
		used->ranges[place] = used->ranges[place - 1];
	used->ranges[place] = (struct byte_range){ start, start + piece->size };
}

/* With is_hot, only the members whose entry in it is `wanted`. */
static void gather_bytes(const struct fetch_model *model, const struct visit_cost *cost,
			 bool is_new, const bool *is_hot, bool wanted, struct used_bytes *used)
{
	used->count = 0;
	used->head = model->visits.is_in_node && cost->visit->pattern != DWT_PATTERN_SWEPT
			     ? NODE_HEAD
			     : 0;
	VEC_FOR_EACH(piece, &cost->pieces)
		if (!is_hot || is_hot[piece->field->index] == wanted)
			insert_range(used, piece, is_new);
}

static uint64_t end_of(const struct used_bytes *used)
{
	uint64_t end = 0;

	for (size_t i = 0; i < used->count; i++)
		end = MAX(end, used->ranges[i].end);
	return end;
}

/* In a sweep, the object before has fetched all lines up to that of its last used byte. */
static uint64_t count_new_lines(const struct used_bytes *used, uint64_t start, uint64_t size,
				bool is_swept, unsigned line_bits)
{
	uint64_t line_size = UINT64_C(1) << line_bits, lines = 0;
	uint64_t base = start + dwi_round_up(size, line_size);
	uint64_t next = is_swept ? ((base - size + end_of(used) - 1) >> line_bits) + 1 : 0;

	if (used->head) {
		next = ((base - 1) >> line_bits) + 1;
		lines = next - ((base - MIN(used->head, base)) >> line_bits);
	}
	for (size_t i = 0; i < used->count; i++) {
		uint64_t first = MAX((base + used->ranges[i].start) >> line_bits, next);

		next = MAX(next, ((base + used->ranges[i].end - 1) >> line_bits) + 1);
		lines += next - MIN(first, next);
	}
	return lines;
}

/* The mean for objects that start at `first` and at each multiple of `pitch` from there. */
static double lines_from(const struct fetch_model *model, const struct visit_cost *cost,
			 const struct used_bytes *used, uint64_t size, uint64_t first,
			 uint64_t pitch)
{
	uint64_t line_size = model->line_size, lines = 0, objects = 0;
	uint64_t step = (pitch | line_size) & -(pitch | line_size);

	for (uint64_t shift = 0; shift < line_size; shift += step, objects++)
		lines += count_new_lines(used, first + shift, size,
					 cost->visit->pattern == DWT_PATTERN_SWEPT,
					 __builtin_ctzll(line_size));
	return (double)lines / (double)objects;
}

/* Where no start was seen, an order must keep its promise at each likely start of an array. */
static double lines_at_worst(const struct fetch_model *model, const struct visit_cost *cost,
			     const struct used_bytes *used, uint64_t size)
{
	double ratio = 0;

	for (size_t i = 0; i < ARRAY_STARTS && cost->lines_in_array[i] > 0; i++)
		ratio = MAX(ratio, lines_from(model, cost, used, size, i * MALLOC_ALIGNMENT, size) /
					   cost->lines_in_array[i]);
	return ratio * cost->lines_before;
}

/* Objects of the old size start where they did. Unless that was seen, they may form an array. */
static double lines_in_place(const struct fetch_model *model, const struct visit_cost *cost,
			     const struct used_bytes *used, uint64_t size)
{
	bool are_as_seen =
		used->head || (model->visits.starts && cost->visit->pattern != DWT_PATTERN_SWEPT);
	double lines = 0, count = 0;

	for (size_t i = 0; i < model->start_count; i++) {
		if (!are_as_seen && i && model->starts[i] % MALLOC_ALIGNMENT)
			continue;
		lines += lines_from(model, cost, used, size, model->starts[i],
				    are_as_seen ? 0 : size);
		count++;
	}
	return count > 0 ? lines / count : 0;
}

/*
 * A new size moves the objects, and where to is not known. So this is the worst of the likely ways:
 * an array that starts a line, one that malloc() starts just after, and a block for each object.
 */
static double lines_if_moved(const struct fetch_model *model, const struct visit_cost *cost,
			     const struct used_bytes *used, uint64_t size)
{
	uint64_t alignment = dwt_type_alignment(model->plans[0]->arrangement.type);
	bool is_array = false;
	double lines = 0;

	if (used->head)
		return lines_from(model, cost, used, size, model->starts[0],
				  MAX(alignment, MALLOC_ALIGNMENT));
	for (size_t i = 0; i < model->start_count; i++) {
		if (!i || model->starts[i] == MALLOC_ALIGNMENT)
			lines = MAX(lines,
				    lines_from(model, cost, used, size,
					       model->starts[i] & -(uint64_t)MALLOC_ALIGNMENT,
					       size));
		is_array |= model->starts[i] % MALLOC_ALIGNMENT != 0;
	}
	for (size_t i = 0; i < model->visits.count; i++)
		is_array |= model->visits.items[i].pattern == DWT_PATTERN_SWEPT;
	return is_array ? lines
			: MAX(lines, lines_from(model, cost, used, size, 0,
						MAX(alignment, MALLOC_ALIGNMENT)));
}

/* For each visit, on average. alignment is as in struct trial_layout. */
static double mean_lines(const struct fetch_model *model, const struct visit_cost *cost,
			 const struct used_bytes *used, uint64_t size, uint64_t alignment)
{
	bool keeps_size = size == dwt_type_size(model->plans[0]->arrangement.type);

	size += cost->visit->gap;
	if (!used->count)
		return 0;
	if (alignment)
		return lines_from(model, cost, used, size, 0, alignment);
	if (!keeps_size)
		return lines_if_moved(model, cost, used, size);
	return MAX(lines_in_place(model, cost, used, size),
		   lines_at_worst(model, cost, used, size));
}

static void choose_starts(struct fetch_model *model)
{
	uint64_t alignment = dwt_type_alignment(model->plans[0]->arrangement.type);
	uint64_t least = model->visits.is_in_node ? NODE_ALIGNMENT : MALLOC_ALIGNMENT;

	if (model->line_size > MOST_STARTS * START_UNIT || alignment < START_UNIT)
		model->visits.starts = 0;
	for (uint64_t start = 0; start < model->line_size && model->start_count < MOST_STARTS;
	     start += START_UNIT) {
		bool is_seen = false;

		for (uint64_t bit = start / START_UNIT; bit < MOST_STARTS;
		     bit += MAX(model->line_size / START_UNIT, 1))
			is_seen |= model->visits.starts >> bit & 1;
		if (model->visits.starts ? is_seen : start % MAX(alignment, least) == 0)
			model->starts[model->start_count++] = start;
	}
}

static void measure_old_layout(const struct fetch_model *model, struct visit_cost *cost)
{
	const struct dwt_type *type = model->plans[0]->arrangement.type;
	uint64_t size = dwt_type_size(type) + cost->visit->gap;
	struct used_bytes used;

	gather_bytes(model, cost, false, NULL, false, &used);
	if (!used.count)
		return;
	cost->lines_before = lines_in_place(model, cost, &used, size);
	if (model->visits.starts || used.head || dwt_type_alignment(type) > MALLOC_ALIGNMENT)
		return;
	for (size_t i = 0; i < ARRAY_STARTS; i++)
		cost->lines_in_array[i] =
			lines_from(model, cost, &used, size, i * MALLOC_ALIGNMENT, size);
}

enum dwt_status dwi_fetches_init(struct fetch_model *model)
{
	const struct arrangement *holder = &model->plans[0]->arrangement;

	model->line_size = model->plans[0]->options.line_size;
	choose_starts(model);
	for (size_t i = 0; i < model->visits.count; i++) {
		struct visit_cost *cost = &model->costs[i];

		cost->visit = &model->visits.items[i];
		for (size_t j = 0; j < cost->visit->range_count; j++)
			if (!add_pieces(model, cost, holder, NULL, cost->visit->ranges[j]))
				return DWT_NO_MEMORY;
		/* A visit of so much is left out, as one that no order helps. */
		if (cost->pieces.count > MOST_PIECES)
			cost->pieces.count = 0;
		measure_old_layout(model, cost);
	}
	return DWT_OK;
}

void dwi_fetches_free(struct fetch_model *model)
{
	for (size_t i = 0; i < MOST_VISITS; i++)
		VEC_FREE(&model->costs[i].pieces);
}

/* A visit's samples stand for the lines that it fetches, so this is how often it is made. */
static double frequency_of(const struct visit_cost *cost)
{
	return cost->lines_before > 0 ? (double)cost->visit->weight / cost->lines_before : 0;
}

static double lines_of_arrays(const struct fetch_model *model, const struct visit_cost *cost)
{
	struct used_bytes used = { .count = 1 };
	double lines = 0;

	VEC_FOR_EACH(piece, &cost->pieces) {
		const struct used_piece *first = cost->pieces.items;

		while (first->field != piece->field)
			first++;
		used.ranges[0] = (struct byte_range){ 0, piece->field->member.size };
		if (first == piece)
			lines += lines_if_moved(model, cost, &used, piece->field->member.size);
	}
	return lines;
}

/* Adds to *spread the bytes from the first that the visit uses to the last. */
static double lines_of_trial(const struct fetch_model *model, const struct visit_cost *cost,
			     const struct trial_layout *trial, double *spread)
{
	struct used_bytes used;
	double lines = 0;

	if (trial->has_array_for_each)
		return lines_of_arrays(model, cost);
	for (size_t part = 0; part < (trial->is_hot ? 2 : 1); part++) {
		gather_bytes(model, cost, trial->is_new, trial->is_hot, part == 0, &used);
		lines += mean_lines(model, cost, &used, trial->sizes[part], trial->alignment);
		if (used.count)
			*spread += (double)(end_of(&used) - (used.head ? 0 : used.ranges->start));
	}
	return lines;
}

/*
 * A timer gives a swept line fewer samples than any other, by a factor that is not known. So the
 * saving is the lower of two: with the sweeps as they were sampled, and with far more of them.
 */
static struct fetch_estimate estimate(const struct fetch_model *model,
				      const struct trial_layout *trial)
{
	double visits = 0, weight = (double)model->visits.weight;
	double unseen_weight = 0, unseen_saving = 0;
	struct fetch_estimate sum = { 0 };

	for (size_t i = 0; i < model->visits.count; i++) {
		const struct visit_cost *cost = &model->costs[i];
		double frequency = frequency_of(cost), spread = 0;
		double lines = lines_of_trial(model, cost, trial, &spread);
		double saving = frequency * (cost->lines_before - lines);

		sum.spread += frequency * spread;
		sum.saving += saving;
		sum.lines += frequency * lines;
		visits += frequency;
		if (cost->visit->pattern == DWT_PATTERN_SWEPT && !model->visits.is_counted) {
			unseen_weight += (PREFETCH_DISCOUNT - 1) * (double)cost->visit->weight;
			unseen_saving += (PREFETCH_DISCOUNT - 1) * saving;
		}
	}
	if (visits == 0)
		return sum;
	return (struct fetch_estimate){
		MIN(sum.saving / weight, (sum.saving + unseen_saving) / (weight + unseen_weight)),
		sum.lines / visits, sum.spread / visits / (double)model->line_size
	};
}

struct fetch_estimate dwi_estimate_fetches(const struct fetch_model *model)
{
	return estimate(model,
			&(struct trial_layout){ .is_new = true,
						.sizes = { model->plans[0]->arrangement.size } });
}

struct fetch_estimate dwi_estimate_split(const struct fetch_model *model, const bool *is_hot,
					 uint64_t hot_size, uint64_t cold_size)
{
	return estimate(model, &(struct trial_layout){ .is_new = true,
						       .sizes = { hot_size, cold_size },
						       .is_hot = is_hot });
}

struct fetch_estimate dwi_estimate_arrays(const struct fetch_model *model)
{
	return estimate(model, &(struct trial_layout){ .has_array_for_each = true });
}

struct fetch_estimate dwi_estimate_aligned(const struct fetch_model *model, bool is_new,
					   uint64_t alignment)
{
	const struct arrangement *arrangement = &model->plans[0]->arrangement;
	uint64_t size = is_new ? arrangement->size : dwt_type_size(arrangement->type);

	return estimate(model, &(struct trial_layout){ .is_new = is_new,
						       .sizes = { dwi_round_up(size, alignment) },
						       .alignment = alignment });
}

struct dwt_usage dwi_describe_fetches(const struct fetch_model *model)
{
	struct dwt_usage usage = { .pattern = model->visits.items->pattern,
				   .chased = model->visits.items->chased };
	double visits = 0, lines = 0, bytes = 0;
	struct used_bytes used;

	for (size_t i = 0; i < model->visits.count; i++) {
		const struct visit_cost *cost = &model->costs[i];

		gather_bytes(model, cost, false, NULL, false, &used);
		visits += frequency_of(cost);
		lines += frequency_of(cost) * cost->lines_before;
		/* Lines of one byte count the bytes. */
		bytes +=
			frequency_of(cost) * (double)count_new_lines(&used, NODE_HEAD, 0, false, 0);
		if (cost->visit->pattern == usage.pattern)
			usage.pattern_share +=
				(double)cost->visit->weight / (double)model->visits.weight;
	}
	if (visits > 0) {
		usage.lines = lines / visits;
		usage.used_share = bytes / lines / (double)model->line_size;
	}
	return usage;
}
