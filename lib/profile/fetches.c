#include "profile/fetches.h"

#include "base/arithmetic.h"

enum {
	MALLOC_ALIGNMENT = 16,
	MOST_PIECES = 256,
};

/* The bytes that a visit uses in an object, by rising start. */
struct used_bytes {
	struct byte_range ranges[MOST_PIECES];
	size_t count;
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
static void gather_bytes(const struct visit_cost *cost, bool is_new, const bool *is_hot,
			 bool wanted, struct used_bytes *used)
{
	used->count = 0;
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

	for (size_t i = 0; i < used->count; i++) {
		uint64_t first = MAX((base + used->ranges[i].start) >> line_bits, next);

		next = MAX(next, ((base + used->ranges[i].end - 1) >> line_bits) + 1);
		lines += next - MIN(first, next);
	}
	return lines;
}

/*
 * The mean over the places where objects start. Those that were seen hold while the size does;
 * else the objects are taken to form an array, from one of the seen places that malloc() can give.
 */
static double mean_lines(const struct fetch_model *model, const struct visit_cost *cost,
			 const struct used_bytes *used, uint64_t size)
{
	bool is_swept = cost->visit->pattern == DWT_PATTERN_SWEPT;
	bool are_as_seen = model->visits.starts && !is_swept &&
			   size == dwt_type_size(model->plans[0]->arrangement.type);
	uint64_t line_size = model->line_size, lines = 0, objects = 0;
	uint64_t step = are_as_seen ? line_size : (size | line_size) & -(size | line_size);

	for (size_t i = 0; used->count && i < model->start_count; i++) {
		if (!are_as_seen && i && model->starts[i] % MALLOC_ALIGNMENT)
			continue;
		for (uint64_t shift = 0; shift < line_size; shift += step, objects++)
			lines += count_new_lines(used, model->starts[i] + shift, size, is_swept,
						 __builtin_ctzll(line_size));
	}
	return objects ? (double)lines / (double)objects : 0;
}

static void choose_starts(struct fetch_model *model)
{
	uint64_t alignment = dwt_type_alignment(model->plans[0]->arrangement.type);

	if (model->line_size > MOST_STARTS * START_UNIT || alignment < START_UNIT)
		model->visits.starts = 0;
	for (uint64_t start = 0; start < model->line_size && model->start_count < MOST_STARTS;
	     start += START_UNIT) {
		bool is_seen = false;

		for (uint64_t bit = start / START_UNIT; bit < MOST_STARTS;
		     bit += MAX(model->line_size / START_UNIT, 1))
			is_seen |= model->visits.starts >> bit & 1;
		if (model->visits.starts ? is_seen : start % MAX(alignment, MALLOC_ALIGNMENT) == 0)
			model->starts[model->start_count++] = start;
	}
}

enum dwt_status dwi_fetches_init(struct fetch_model *model)
{
	const struct arrangement *holder = &model->plans[0]->arrangement;
	struct used_bytes used;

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
		gather_bytes(cost, false, NULL, false, &used);
		cost->lines_before = mean_lines(model, cost, &used, dwt_type_size(holder->type));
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

/* Each of the parts is an array of its own; the second has no members unless there is is_hot. */
static struct fetch_estimate estimate(const struct fetch_model *model, const bool *is_hot,
				      const uint64_t sizes[2])
{
	struct fetch_estimate sum = { 0 };
	struct used_bytes used;
	double visits = 0;

	for (size_t i = 0; i < model->visits.count; i++) {
		const struct visit_cost *cost = &model->costs[i];
		double frequency = frequency_of(cost), lines = 0;

		for (size_t part = 0; part < (is_hot ? 2 : 1); part++) {
			gather_bytes(cost, true, is_hot, part == 0, &used);
			lines += mean_lines(model, cost, &used, sizes[part]);
			if (used.count)
				sum.spread +=
					frequency * (double)(end_of(&used) - used.ranges->start);
		}
		sum.saving += frequency * (cost->lines_before - lines);
		sum.lines += frequency * lines;
		visits += frequency;
	}
	if (visits == 0)
		return sum;
	return (struct fetch_estimate){ sum.saving / (double)model->visits.weight,
					sum.lines / visits,
					sum.spread / visits / (double)model->line_size };
}

struct fetch_estimate dwi_estimate_fetches(const struct fetch_model *model)
{
	return estimate(model, NULL, (const uint64_t[]){ model->plans[0]->arrangement.size, 0 });
}

struct fetch_estimate dwi_estimate_split(const struct fetch_model *model, const bool *is_hot,
					 uint64_t hot_size, uint64_t cold_size)
{
	return estimate(model, is_hot, (const uint64_t[]){ hot_size, cold_size });
}

struct dwt_prediction dwi_describe_fetches(const struct fetch_model *model)
{
	struct dwt_prediction prediction = { .pattern = model->visits.items->pattern,
					     .chased = model->visits.items->chased };
	double visits = 0, lines = 0, bytes = 0;
	struct used_bytes used;

	for (size_t i = 0; i < model->visits.count; i++) {
		const struct visit_cost *cost = &model->costs[i];

		gather_bytes(cost, false, NULL, false, &used);
		visits += frequency_of(cost);
		lines += frequency_of(cost) * cost->lines_before;
		/* Lines of one byte count the bytes. */
		bytes += frequency_of(cost) * (double)count_new_lines(&used, 0, 0, false, 0);
	}
	if (visits > 0) {
		prediction.lines_before = prediction.lines_after = lines / visits;
		prediction.used_share = bytes / lines / (double)model->line_size;
	}
	return prediction;
}
