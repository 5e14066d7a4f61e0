/* Advice by predicted fetches: a struct, the structs within it, and the loops that visit them. */
#include "profile/search.h"
#include "type/member_path.h"

/* As shares of the type's fetches. */
#define WORTHWHILE_SAVING 0.08
#define WORTHWHILE_SPLIT 0.2   /* beyond what an order saves, since it costs far more work */
#define WORTHWHILE_EXTRA 0.1   /* of aligning beyond an order, or of arrays beyond a split */
#define WORTHWHILE_PACKING 0.4 /* of the lines that all visits to an object use */

enum {
	MOST_HOLDERS_SEARCHED = 4096,
	MISSES_FRACTION = 100,	 /* of all counted misses, that makes a type worth advice */
	SMALLEST_ALIGNMENT = 16, /* that is worth stating */
	PADDING_FRACTION = 3, /* of its size, that a struct may grow by: fewer then fit the cache */
};

/* Counts, up to two, how often the type is or holds the other. Two if that is hard to tell. */
static void count_within(const struct dwt_type *type, const struct dwt_type *part, unsigned *budget,
			 size_t *count)
{
	type = dwi_innermost_element(type);
	*count += type == part;
	for (size_t i = 0; i < dwt_type_member_count(type) && *count < 2; i++) {
		if (*budget) {
			--*budget;
			count_within(dwi_member_at(type, i).type, part, budget, count);
		} else {
			*count = 2;
		}
	}
}

/* An order that suits this holder might harm another sampled place that has the same struct. */
static bool is_sampled_elsewhere(const struct plan *holder, const struct dwt_type *inner)
{
	for (size_t i = 0; i < holder->sampled_type_count; i++) {
		unsigned budget = MOST_HOLDERS_SEARCHED;
		size_t count = 0;

		count_within(holder->sampled_types[i], inner, &budget, &count);
		if (count > (holder->sampled_types[i] == holder->arrangement.type))
			return true;
	}
	return false;
}

static bool is_visited(const struct type_visits *visits, const struct dwt_member *member)
{
	for (const struct visit *visit = visits->items; visit < visits->items + visits->count;
	     visit++)
		for (size_t i = 0; i < visit->range_count; i++)
			if (visit->ranges[i].start - member->offset < member->size)
				return true;
	return false;
}

static enum dwt_status add_inner_plan(struct fetch_model *model, const struct placed_member *field)
{
	struct plan *holder = model->plans[0];
	struct plan *plan = dwi_arena_alloc(&holder->arena, 1, sizeof(*plan));
	struct group *group = dwi_arena_copy(&holder->arena, holder->group, sizeof(*group));
	enum dwt_status status;
	const char *obstacle;

	if (!plan || !group)
		return DWT_NO_MEMORY;
	group->public.type = field->member.type;
	*plan = (struct plan){ .options = holder->options,
			       .group = group,
			       .sampled_types = holder->sampled_types,
			       .sampled_type_count = holder->sampled_type_count };
	status = dwi_plan_start(plan, &obstacle);
	if (status != DWT_OK || obstacle) {
		dwi_arena_free(&plan->arena);
		return status;
	}
	model->inner_fields[model->plan_count] = field;
	model->plans[model->plan_count++] = plan;
	return DWT_OK;
}

static enum dwt_status add_inner_plans(struct fetch_model *model)
{
	const struct plan *holder = model->plans[0];

	for (size_t i = 0; i < holder->arrangement.count && model->plan_count <= MOST_INNER_PLANS;
	     i++) {
		const struct placed_member *field = &holder->arrangement.fields[i];
		const struct movable_unit *unit = holder->unit_of[i];

		if (dwt_type_member_count(field->member.type) > 1 && field->member.name &&
		    !strchr(dwt_type_name(field->member.type), '{') && !unit->is_pinned &&
		    unit->count == 1 && is_visited(&model->visits, &field->member) &&
		    !is_sampled_elsewhere(holder, field->member.type))
			TRY(add_inner_plan(model, field));
	}
	return DWT_OK;
}

static void mark_used(struct plan *plan, const struct type_visits *visits)
{
	for (size_t i = 0; i < visits->use_count; i++) {
		struct spot spot = visits->uses[i].spot;
		size_t index;

		if (dwi_spot_enter_member(&spot, plan->arrangement.type, &index))
			plan->is_used[index] = true;
	}
}

static void rank_member(struct plan *plan, size_t index, size_t rank)
{
	plan->is_used[index] = true;
	plan->unit_of[index]->visit_rank = rank;
}

/* The heaviest visit gives the highest rank. */
static void rank_units(struct fetch_model *model)
{
	for (size_t rank = 1; rank <= model->visits.count; rank++) {
		VEC_FOR_EACH(piece, &model->costs[model->visits.count - rank].pieces) {
			rank_member(model->plans[0], piece->field->index, rank);
			for (size_t i = 1; i < model->plan_count; i++)
				if (model->inner_fields[i] == piece->field)
					rank_member(model->plans[i], piece->inner->index, rank);
		}
	}
}

static bool has_moved(const struct plan *plan)
{
	for (size_t i = 0; i < plan->arrangement.count; i++)
		if (plan->order[i]->index != i)
			return true;
	return false;
}

/* If an inner struct cannot be declared, the saving cannot be had, and all is withheld. */
static enum dwt_status describe_inner(const struct fetch_model *model, struct arena *results,
				      struct dwt_advice *advice)
{
	struct dwt_advice *made = dwi_arena_alloc(results, MOST_INNER_PLANS, sizeof(*made));
	const struct dwt_advice **inner =
		dwi_arena_alloc(results, MOST_INNER_PLANS, sizeof(*inner));

	if (!made || !inner)
		return DWT_NO_MEMORY;
	advice->inner = inner;
	for (size_t i = 1; i < model->plan_count && advice->verdict == DWT_VERDICT_CHANGE; i++) {
		if (!has_moved(model->plans[i]))
			continue;
		TRY(dwi_plan_describe(model->plans[i], results, made));
		made->type = model->plans[i]->arrangement.type;
		if (made->verdict == DWT_VERDICT_CHANGE)
			inner[advice->inner_count++] = made++;
		else
			*advice = *made;
	}
	return DWT_OK;
}

static const char *why_not(const struct plan *plan, const struct dwt_prediction *prediction)
{
	if (plan->header_units == plan->unit_count)
		return "all its members stay, since it may be cast to or from a struct that starts "
		       "alike";
	if (prediction->pattern == DWT_PATTERN_CHASED && prediction->lines_before < 1.5)
		return "no order helps, since each node of the chain costs about one line; keep "
		       "fewer nodes, or keep them in an array";
	return "no other order would fetch clearly fewer lines";
}

/*
 * A loop that uses one member of this object and another of that fetches as much in any order. But
 * with those members together, more objects fit the cache. Sets *packing if that order is placed.
 */
static enum dwt_status try_packing(const struct fetch_model *model, double *packing)
{
	struct visit all = { .pattern = DWT_PATTERN_RANDOM, .weight = 1 };
	struct fetch_model whole = { .plans = { model->plans[0] },
				     .plan_count = 1,
				     .visits = { .items = &all,
						 .count = 1,
						 .weight = 1,
						 .starts = model->visits.starts,
						 .is_in_node = model->visits.is_in_node } };
	enum dwt_status status;

	if (model->plan_count > 1 || model->visits.count < 2 || !model->visits.are_of_one_loop ||
	    model->visits.items->pattern != DWT_PATTERN_RANDOM)
		return DWT_OK;
	for (size_t i = 0; i < model->visits.count; i++)
		dwi_visit_add(&all, &model->visits.items[i]);
	status = dwi_fetches_init(&whole);
	if (status == DWT_OK)
		status = dwi_search_order(&whole);
	if (status == DWT_OK && dwi_estimate_fetches(model).saving >= 0 &&
	    dwi_estimate_fetches(&whole).saving >= WORTHWHILE_PACKING)
		*packing = dwi_estimate_fetches(&whole).saving;
	dwi_fetches_free(&whole);
	return status;
}

/* The least alignment that clearly helps the order which is advised, or else the old one. */
static enum dwt_status try_alignment(const struct fetch_model *model, bool is_new,
				     struct arena *results, struct dwt_prediction *prediction)
{
	const struct plan *plan = model->plans[0];
	uint64_t size = is_new ? plan->arrangement.size : dwt_type_size(plan->arrangement.type);
	struct dwt_alignment best = { .saving = prediction->saving,
				      .are_starts_seen = model->visits.starts };

	/* A node's value would move away from its link, and an open end has no size to pad. */
	if (model->visits.is_in_node || plan->arrangement.is_packed ||
	    plan->units[plan->unit_count - 1].is_pinned)
		return DWT_OK;
	for (uint64_t alignment = SMALLEST_ALIGNMENT; alignment <= model->line_size;
	     alignment *= 2) {
		double saving = dwi_estimate_aligned(model, is_new, alignment).saving;

		if (alignment <= dwt_type_alignment(plan->arrangement.type) ||
		    dwi_round_up(size, alignment) > size + size / PADDING_FRACTION ||
		    saving < best.saving + WORTHWHILE_EXTRA)
			continue;
		best.alignment = alignment;
		best.size = dwi_round_up(size, alignment);
		best.saving = saving;
	}
	if (!best.alignment || plan->arrangement.is_go)
		return DWT_OK;
	prediction->alignment = dwi_arena_copy(results, &best, sizeof(best));
	return prediction->alignment ? DWT_OK : DWT_NO_MEMORY;
}

/* Keeps each of the two only if it saves enough more than what is less work. */
static enum dwt_status offer_splits(const struct fetch_model *model, const struct dwt_split *split,
				    struct arena *results, struct dwt_prediction *prediction)
{
	double least = prediction->saving + WORTHWHILE_SPLIT;
	struct dwt_split *arrays;

	if (split && split->saving >= least) {
		prediction->split = split;
		least = split->saving + WORTHWHILE_EXTRA;
	}
	TRY(dwi_split_into_arrays(model, results, &arrays));
	if (arrays && arrays->saving >= least)
		prediction->arrays = arrays;
	if (!prediction->split && !prediction->arrays)
		return DWT_OK;
	return dwi_find_source_lines(model->plans[0], results, prediction);
}

static enum dwt_status choose(struct fetch_model *model, struct arena *results,
			      struct dwt_advice *advice)
{
	struct dwt_prediction *prediction = dwi_arena_alloc(results, 1, sizeof(*prediction));
	struct dwt_usage usage = dwi_describe_fetches(model);
	struct fetch_estimate estimate;
	struct dwt_split *split;

	if (!prediction)
		return DWT_NO_MEMORY;
	*prediction = (struct dwt_prediction){ .pattern = usage.pattern,
					       .chased = usage.chased,
					       .used_share = usage.used_share,
					       .lines_before = usage.lines,
					       .lines_after = usage.lines,
					       .is_in_node = model->visits.is_in_node &&
							     usage.pattern != DWT_PATTERN_SWEPT };
	/* A split keeps each inner struct as it is. */
	for (size_t i = 1; i < model->plan_count; i++)
		for (size_t j = 0; j < model->plans[i]->arrangement.count; j++)
			model->plans[i]->arrangement.fields[j].bit =
				dwi_field_old_bit(&model->plans[i]->arrangement.fields[j]);
	TRY(dwi_search_split(model, results, &split));
	TRY(dwi_search_order(model));
	if (dwi_estimate_fetches(model).saving < WORTHWHILE_SAVING)
		TRY(try_packing(model, &prediction->packing));
	estimate = dwi_estimate_fetches(model);
	*advice = (struct dwt_advice){ .verdict = DWT_VERDICT_NOTHING_TO_GAIN,
				       .reason = why_not(model->plans[0], prediction) };
	if (estimate.saving >= WORTHWHILE_SAVING || prediction->packing > 0) {
		TRY(dwi_plan_describe(model->plans[0], results, advice));
		TRY(describe_inner(model, results, advice));
	}
	if (advice->verdict == DWT_VERDICT_CHANGE) {
		prediction->saving = estimate.saving;
		prediction->lines_after = estimate.lines;
	}
	advice->prediction = prediction;
	TRY(try_alignment(model, advice->verdict == DWT_VERDICT_CHANGE, results, prediction));
	return offer_splits(model, split, results, prediction);
}

/* Exact counts show whether the type is what the program waits for. */
static bool has_few_misses(const struct dwt_profile *profile, const struct plan *plan)
{
	uint64_t all = 0;

	if (!dwi_group_is_counted(plan->group))
		return false;
	VEC_FOR_EACH(cell, &profile->cells)
		all += (*cell)->counts.levels[DWT_LEVEL_RAM];
	return plan->group->counts.levels[DWT_LEVEL_RAM] <
	       MAX(all / MISSES_FRACTION, plan->options.min_samples);
}

enum dwt_status dwi_advise_by_fetches(struct dwt_profile *profile, struct plan *plan,
				      struct arena *results, struct dwt_advice *advice)
{
	struct fetch_model model = { .plans = { plan }, .plan_count = 1 };
	enum dwt_status status;

	if (has_few_misses(profile, plan)) {
		*advice = (struct dwt_advice){
			.verdict = DWT_VERDICT_NOTHING_TO_GAIN,
			.reason = "it has too few of the misses of the last-level cache"
		};
		return DWT_OK;
	}
	TRY(dwi_find_visits(profile, plan->group, &plan->options, STUDY_FOR_ADVICE, &plan->arena,
			    &model.visits));
	mark_used(plan, &model.visits);
	if (!dwi_visits_suffice(&model.visits))
		return DWT_NOT_FOUND;
	status = add_inner_plans(&model);
	if (status == DWT_OK)
		status = dwi_fetches_init(&model);
	if (status == DWT_OK) {
		rank_units(&model);
		status = choose(&model, results, advice);
	}
	dwi_fetches_free(&model);
	for (size_t i = 1; i < model.plan_count; i++)
		dwi_arena_free(&model.plans[i]->arena);
	return status;
}
