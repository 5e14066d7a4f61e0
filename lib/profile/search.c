/*
 * From each of three first orders, we make the move of one unit that helps most, until none helps.
 * The order as it is comes first, and another must do clearly better, so that few members move.
 */
#include "profile/search.h"

/* As shares of the fetches. */
#define WORTHWHILE_MOVE 0.004
#define WORTHWHILE_UPHEAVAL 0.03
/* Bringing used members closer counts a little, so that a move may prepare the next. */
#define WORTH_OF_CLOSENESS 0.02
#define NOT_ALLOWED (-1e9)
#define TIE_BREAK 1e-9

/* Fields placed and pieces weighed from one first order. It bounds the time for a large struct. */
#define MOST_WORK 4000000

enum first_order {
	FIRST_AS_IT_IS,
	FIRST_BY_VISIT,
	FIRST_BY_ALIGNMENT,
	FIRST_ORDERS,
};

/* The units of one plan that may move. */
struct unit_order {
	struct plan *plan;
	struct movable_unit **units, **best;
	size_t count;
};

struct order_search {
	struct fetch_model *model;
	struct unit_order orders[1 + MOST_INNER_PLANS];
	uint64_t work, work_of_try;
};

static void place_all(struct order_search *search)
{
	for (size_t i = 0; i < search->model->plan_count; i++)
		dwi_plan_place(search->orders[i].plan, search->orders[i].units,
			       search->orders[i].count);
}

/* The objects of a struct with an open end grow with the offset of that end, not with sizeof. */
static bool moves_end_back(const struct plan *plan)
{
	const struct placed_member *last = &plan->arrangement.fields[plan->arrangement.count - 1];

	return plan->unit_of[last->index]->is_pinned && last->bit > dwi_field_old_bit(last);
}

static double score(struct order_search *search)
{
	struct fetch_estimate estimate;

	search->work += search->work_of_try;
	place_all(search);
	for (size_t i = 0; i < search->model->plan_count; i++) {
		const struct arrangement *arrangement = &search->orders[i].plan->arrangement;
		uint64_t old_size = dwt_type_size(arrangement->type);

		if ((i ? arrangement->size != old_size : arrangement->size > old_size) ||
		    moves_end_back(search->orders[i].plan))
			return NOT_ALLOWED;
	}
	estimate = dwi_estimate_fetches(search->model);
	return estimate.saving - WORTH_OF_CLOSENESS * estimate.spread;
}

static void move_unit(struct unit_order *order, size_t from, size_t to)
{
	struct movable_unit *unit = order->units[from];

	if (from < to)
		memmove(&order->units[from], &order->units[from + 1], (to - from) * sizeof(unit));
	else
		memmove(&order->units[to + 1], &order->units[to], (from - to) * sizeof(unit));
	order->units[to] = unit;
}

struct unit_move {
	struct unit_order *order;
	size_t from, to;
	double score;
};

static void try_moves(struct order_search *search, struct unit_order *order, size_t from,
		      struct unit_move *best)
{
	bool is_used = order->units[from]->visit_rank;

	for (size_t to = 0; to < order->count && search->work < MOST_WORK; to++) {
		struct unit_move move = { order, from, to, 0 };

		move_unit(order, from, to);
		/* Of equal moves, the one that brings a used member forward reads best. */
		move.score =
			score(search) - TIE_BREAK * (double)(to + (is_used ? 0 : order->count));
		move_unit(order, to, from);
		if (move.score > best->score)
			*best = move;
	}
}

/* In a large struct only used members move, since there is no time to try the others. */
static bool is_worth_trying(const struct order_search *search, const struct unit_order *order,
			    size_t index)
{
	return order->units[index]->visit_rank ||
	       order->count * order->count * search->work_of_try < MOST_WORK / 16;
}

static double climb(struct order_search *search)
{
	double reached = score(search);

	for (search->work = 0;;) {
		struct unit_move best = { .score = reached + WORTHWHILE_MOVE };

		for (size_t i = 0; i < search->model->plan_count; i++)
			for (size_t from = 0; from < search->orders[i].count; from++)
				if (is_worth_trying(search, &search->orders[i], from))
					try_moves(search, &search->orders[i], from, &best);
		if (!best.order)
			return reached;
		move_unit(best.order, best.from, best.to);
		reached = best.score;
	}
}

static int by_old_place(const void *left, const void *right)
{
	return COMPARE(*(const struct movable_unit *const *)left,
		       *(const struct movable_unit *const *)right);
}

static int by_visit(const void *left, const void *right)
{
	const struct movable_unit *a = *(const struct movable_unit *const *)left;
	const struct movable_unit *b = *(const struct movable_unit *const *)right;

	ORDER_BY(COMPARE(b->visit_rank, a->visit_rank));
	return dwi_by_falling_alignment(left, right);
}

static int by_alignment_and_visit(const void *left, const void *right)
{
	const struct movable_unit *a = *(const struct movable_unit *const *)left;
	const struct movable_unit *b = *(const struct movable_unit *const *)right;

	ORDER_BY(COMPARE(b->alignment, a->alignment));
	return by_visit(left, right);
}

static enum dwt_status list_units(struct plan *plan, struct unit_order *order)
{
	order->plan = plan;
	order->units = dwi_arena_alloc(&plan->arena, plan->unit_count, sizeof(*order->units));
	order->best = dwi_arena_alloc(&plan->arena, plan->unit_count, sizeof(*order->best));
	plan->order = dwi_arena_alloc(&plan->arena, plan->arrangement.count, sizeof(*plan->order));
	if (!order->units || !order->best || !plan->order)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < plan->unit_count; i++)
		if (!plan->units[i].is_pinned)
			order->units[order->count++] = &plan->units[i];
	return DWT_OK;
}

enum dwt_status dwi_search_order(struct fetch_model *model)
{
	static int (*const comparisons[FIRST_ORDERS])(
		const void *, const void *) = { by_old_place, by_visit, by_alignment_and_visit };
	struct order_search search = { .model = model };
	struct unit_order *end = search.orders + model->plan_count;
	double best = 0;

	for (size_t i = 0; i < model->plan_count; i++) {
		TRY(list_units(model->plans[i], &search.orders[i]));
		search.work_of_try += model->plans[i]->arrangement.count;
	}
	for (size_t i = 0; i < model->visits.count; i++)
		search.work_of_try += model->costs[i].pieces.count;
	for (enum first_order first = FIRST_AS_IT_IS; first < FIRST_ORDERS; first++) {
		double reached;

		for (struct unit_order *order = search.orders; order < end; order++)
			qsort(order->units, order->count, sizeof(*order->units),
			      comparisons[first]);
		reached = climb(&search);
		if (first != FIRST_AS_IT_IS && reached < best + WORTHWHILE_UPHEAVAL)
			continue;
		best = reached;
		for (struct unit_order *order = search.orders; order < end; order++)
			memcpy(order->best, order->units, order->count * sizeof(*order->units));
	}
	for (struct unit_order *order = search.orders; order < end; order++)
		order->units = order->best;
	place_all(&search);
	return DWT_OK;
}
