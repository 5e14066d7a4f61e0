/* Advice on one struct: whether it can be reordered, and whether the new order is a gain. */
#include <stdio.h>

#include "profile/fetches.h"
#include "profile/input.h"
#include "profile/safety.h"
#include "profile/study.h"

enum {
	DEFAULT_MIN_SAMPLES = 100,
	NOTE_CAPACITY = 32,
};

#define DEFAULT_HOT_SHARE 0.005
/* Where the hot members span as many lines as before, functions must touch this many fewer. */
#define WORTHWHILE_RATIO 0.85

struct line_span {
	uint64_t lines;
	double function_lines;
};

struct line_set {
	VEC(uint64_t) lines;
};

static enum dwt_status withhold(struct dwt_advice *advice, enum dwt_verdict verdict,
				const char *reason)
{
	*advice = (struct dwt_advice){ .verdict = verdict, .reason = reason };
	return DWT_OK;
}

/* A flexible array, the [0] and [1] that stand for one, or a struct that ends in one. */
static bool is_open_ended(const struct dwt_type *type)
{
	for (unsigned depth = 0; depth < DEEPEST_NESTING && dwt_type_member_count(type); depth++)
		type = dwi_member_at(type, dwt_type_member_count(type) - 1).type;
	return dwt_type_element(type) &&
	       dwt_type_size(type) <= dwt_type_size(dwt_type_element(type));
}

/* Bit-fields that were parted by a gap stay so: threads may be writing them apart. */
static bool continues_run(const struct placed_member *field)
{
	return field->index && field->member.bit_size && field[-1].member.bit_size &&
	       dwi_field_old_bit(field) == dwi_field_old_bit(field - 1) + field[-1].member.bit_size;
}

static enum dwt_status form_units(struct plan *plan)
{
	size_t count = plan->arrangement.count;
	struct movable_unit *unit = NULL;

	plan->units = dwi_arena_alloc(&plan->arena, count, sizeof(*plan->units));
	plan->unit_of = dwi_arena_alloc(&plan->arena, count, sizeof(*plan->unit_of));
	plan->samples_of = dwi_arena_alloc(&plan->arena, count, sizeof(*plan->samples_of));
	plan->is_used = dwi_arena_alloc(&plan->arena, count, sizeof(*plan->is_used));
	if (!plan->units || !plan->unit_of || !plan->samples_of || !plan->is_used)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < count; i++) {
		struct placed_member *field = &plan->arrangement.fields[i];
		const struct dwt_member *member = &field->member;

		field->starts_run = member->bit_size && !continues_run(field);
		if (!unit || !(plan->ties.follows[i] || continues_run(field))) {
			unit = &plan->units[plan->unit_count++];
			unit->fields = field;
		}
		unit->count++;
		unit->size = member->offset + member->size - unit->fields->member.offset;
		unit->alignment = MAX(unit->alignment, MAX(member->alignment, field->alignment));
		unit->is_pinned =
			dwi_is_leading(member) || field->is_overlaid ||
			(i + 1 == count && (plan->ties.keeps_last || is_open_ended(member->type)));
		plan->unit_of[i] = unit;
	}
	return DWT_OK;
}

static void pin_header(struct plan *plan)
{
	const struct placed_member *header = dwi_header_of(&plan->arrangement);
	size_t members = dwi_common_start(plan->arrangement.type, plan->sampled_types,
					  plan->sampled_type_count);

	members = MAX(MAX(members, plan->ties.header), header ? header->index + 1 : 0);
	/* Only a cast relies on what a struct starts with. */
	members = plan->arrangement.is_go ? 0 : members;
	plan->header_units = members ? (size_t)(plan->unit_of[members - 1] - plan->units) + 1 : 0;
	for (size_t i = 0; i < plan->header_units; i++)
		plan->units[i].is_pinned = true;
}

/* How many lines the hot ones among some uses touch. set is room to work in. */
static bool count_lines(const struct plan *plan, size_t first, size_t end, bool is_new,
			struct line_set *set, uint64_t *count)
{
	uint64_t line_size = plan->options.line_size;

	set->lines.count = 0;
	for (size_t i = first; i < end; i++) {
		const struct member_use *use = &plan->uses.items[i];
		uint64_t start =
			use->offset + (is_new ? use->field->bit / 8 : use->field->member.offset);
		uint64_t own_line = UINT64_MAX - use->field->index;

		if (!use->unit->is_hot)
			continue;
		if (!VEC_PUSH(&set->lines, use->roams ? own_line : start / line_size) ||
		    !VEC_PUSH(&set->lines,
			      use->roams ? own_line : (start + use->size - 1) / line_size))
			return false;
	}
	VEC_SORT(&set->lines, dwi_compare_keys);
	*count = 0;
	for (size_t i = 0; i < set->lines.count; i++)
		*count += i == 0 || set->lines.items[i] != set->lines.items[i - 1];
	return true;
}

static enum dwt_status measure_span(const struct plan *plan, bool is_new, struct line_span *span)
{
	struct line_set set = { 0 };
	double weighted = 0, total = 0;
	bool ok = count_lines(plan, 0, plan->uses.count, is_new, &set, &span->lines);

	for (size_t first = 0, end; ok && first < plan->uses.count; first = end) {
		uint64_t lines = 0, samples = 0;

		end = dwi_plan_function_end(plan, first);
		ok = count_lines(plan, first, end, is_new, &set, &lines);
		for (size_t i = first; i < end; i++)
			if (plan->uses.items[i].unit->is_hot)
				samples += plan->uses.items[i].cell->counts.sums[DWT_COUNT_SAMPLES];
		weighted += (double)lines * (double)samples;
		total += (double)samples;
	}
	span->function_lines = total > 0 ? weighted / total : 0;
	VEC_FREE(&set.lines);
	return ok ? DWT_OK : DWT_NO_MEMORY;
}

static uint64_t count_separated(const struct plan *plan)
{
	uint64_t count = 0;

	for (size_t a = 0; a < plan->hot_count; a++)
		for (size_t b = 0; b < a; b++)
			count +=
				dwi_pair(plan, plan->hot[a], plan->hot[b])->relation == SET_APART &&
				!dwi_plan_share_line(plan, plan->hot[a], plan->hot[b], true);
	return count;
}

/* A pair that no longer shares a line no longer meets. */
static double predict_sharing(const struct plan *plan, const struct dwt_advice *advice)
{
	uint64_t ended = advice->separates_elements ? plan->neighbour_encounters : 0;

	for (size_t a = 0; advice->separated && a < plan->hot_count; a++)
		for (size_t b = 0; b < a; b++)
			if (!dwi_plan_share_line(plan, plan->hot[a], plan->hot[b], true))
				ended += dwi_pair(plan, plan->hot[a], plan->hot[b])->encounters;
	return ended ? (double)ended / (double)plan->encounters : 0;
}

static enum dwt_status compare_spans(const struct plan *plan, struct dwt_advice *advice)
{
	struct line_span before, after;

	TRY(measure_span(plan, false, &before));
	TRY(measure_span(plan, true, &after));
	*advice = (struct dwt_advice){
		.verdict = DWT_VERDICT_CHANGE,
		.size = plan->arrangement.size,
		.lines_before = before.lines,
		.lines_after = after.lines,
		.function_lines_before = before.function_lines,
		.function_lines_after = after.function_lines,
		.separated = count_separated(plan),
		.separates_elements =
			plan->neighbours_contend &&
			dwt_type_alignment(plan->arrangement.type) < plan->options.line_size,
	};
	advice->sharing_saving = predict_sharing(plan, advice);
	return DWT_OK;
}

/* Without a prediction, the lines that the sampled members span must decide. */
static bool is_gain(const struct dwt_advice *advice)
{
	return advice->separated || advice->separates_elements ||
	       (advice->lines_after < advice->lines_before &&
		advice->function_lines_after <= advice->function_lines_before) ||
	       (advice->lines_after <= advice->lines_before &&
		advice->function_lines_after < WORTHWHILE_RATIO * advice->function_lines_before);
}

static const char *note_on(struct plan *plan, const struct dwt_advised_member *member)
{
	double all = (double)plan->group->counts.sums[DWT_COUNT_SAMPLES];
	char note[NOTE_CAPACITY];

	if (!member->samples)
		return member->is_used ? "used" : "";
	(void)snprintf(note, sizeof(note), "%.1f%%", 100 * (double)member->samples / all);
	return dwi_arena_copy(&plan->arena, note, strlen(note));
}

static enum dwt_status declare(const struct plan *plan, const char *const *notes,
			       struct arena *results, struct dwt_advice *advice)
{
	struct text text = { 0 };
	enum dwt_status status =
		dwi_arrangement_declare(&plan->arrangement, plan->order, notes, &text);

	if (status == DWT_OK && !text.failed)
		advice->declaration = dwi_arena_copy(results, text.chars.items, text.chars.count);
	dwi_text_free(&text);
	if (status == DWT_MALFORMED)
		return withhold(advice, DWT_VERDICT_FIXED_LAYOUT,
				"a name in it is no identifier of C or C++");
	if (status == DWT_UNSUPPORTED)
		return withhold(advice, DWT_VERDICT_FIXED_LAYOUT,
				"the type of one of its members cannot be declared");
	if (!advice->declaration)
		return DWT_NO_MEMORY;
	return dwi_list_hazards(&plan->arrangement, &plan->ties, results, advice);
}

static enum dwt_status describe(struct plan *plan, struct arena *results, struct dwt_advice *advice)
{
	size_t count = plan->arrangement.count;
	struct dwt_advised_member *members = dwi_arena_alloc(results, count, sizeof(*members));
	const struct dwt_advised_member **pointers =
		dwi_arena_alloc(results, count, sizeof(*pointers));
	const char **notes = dwi_arena_alloc(&plan->arena, count, sizeof(*notes));

	if (!members || !pointers || !notes)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < count; i++) {
		const struct placed_member *field = plan->order[i];
		const struct movable_unit *unit = plan->unit_of[field->index];

		members[i] = (struct dwt_advised_member){
			.index = field->index,
			.offset = field->bit / 8,
			.samples = plan->samples_of[field->index],
			.bit_offset = field->bit % 8,
			.is_hot = unit->is_hot && plan->samples_of[field->index],
			.is_used = plan->is_used[field->index] || plan->samples_of[field->index],
		};
		pointers[i] = &members[i];
		notes[i] = note_on(plan, &members[i]);
		if (!notes[i])
			return DWT_NO_MEMORY;
	}
	advice->members = pointers;
	advice->member_count = count;
	return declare(plan, notes, results, advice);
}

enum dwt_status dwi_plan_describe(struct plan *plan, struct arena *results,
				  struct dwt_advice *advice)
{
	TRY(compare_spans(plan, advice));
	return describe(plan, results, advice);
}

enum dwt_status dwi_plan_start(struct plan *plan, const char **obstacle)
{
	*obstacle = dwi_obstacle_in_origin(plan->group);
	if (*obstacle)
		return DWT_OK;
	TRY(dwi_arrangement_init(&plan->arrangement, plan->group->public.type, &plan->arena));
	plan->arrangement.is_cxx = dwi_is_declared_in_cxx(plan->group);
	dwi_find_overlaid(&plan->arrangement);
	*obstacle = dwi_obstacle_in_layout(&plan->arrangement);
	if (*obstacle)
		return DWT_OK;
	TRY(dwi_find_ties(plan->group, &plan->arrangement, plan->options.context, &plan->arena,
			  &plan->ties));
	TRY(form_units(plan));
	pin_header(plan);
	return DWT_OK;
}

static enum dwt_status advise(struct dwt_profile *profile, struct plan *plan,
			      struct dwt_advice *advice)
{
	struct arena *results = &profile->results;
	enum dwt_status status = DWT_NOT_FOUND;
	const char *obstacle;

	TRY(dwi_sampled_types(profile, &plan->sampled_types, &plan->sampled_type_count));
	TRY(dwi_plan_start(plan, &obstacle));
	if (obstacle)
		return withhold(advice, DWT_VERDICT_FIXED_LAYOUT, obstacle);
	if (plan->group->counts.sums[DWT_COUNT_SAMPLES] < plan->options.min_samples)
		return withhold(advice, DWT_VERDICT_TOO_FEW_SAMPLES,
				"too few samples; record for longer");
	TRY(dwi_plan_measure(plan));
	if (plan->contends_in_library)
		return withhold(
			advice, DWT_VERDICT_FIXED_LAYOUT,
			"threads contend for it within a library's type; see `dwtype sharing`");
	/* Where threads contend, a line that is fetched costs far less than one that is shared. */
	if (plan->options.context && !plan->members_contend && !plan->neighbours_contend)
		status = dwi_advise_by_fetches(profile, plan, results, advice);
	if (status != DWT_NOT_FOUND)
		return status;
	TRY(dwi_plan_order(plan));
	TRY(compare_spans(plan, advice));
	if (!is_gain(advice))
		return withhold(advice, DWT_VERDICT_NOTHING_TO_GAIN,
				"no other order is clearly better");
	return describe(plan, results, advice);
}

static enum dwt_status accept_options(const struct dwt_advice_options *theirs,
				      struct dwt_advice_options *options)
{
	if (theirs)
		TRY(SIZED_READ(theirs, options));
	if (!(options->hot_share >= 0 && options->hot_share <= 1))
		return DWT_INVALID_ARGUMENT;
	if (options->hot_share == 0)
		options->hot_share = DEFAULT_HOT_SHARE;
	if (!options->min_samples)
		options->min_samples = DEFAULT_MIN_SAMPLES;
	return dwi_accept_line_size(&options->line_size);
}

enum dwt_status dwt_advise(struct dwt_profile *profile, const struct dwt_group *group,
			   const struct dwt_advice_options *options,
			   const struct dwt_advice **advice)
{
	struct plan plan = { .group = dwi_group_of(group) };
	struct dwt_advice *made;
	enum dwt_status status;

	*advice = NULL;
	if (!group || !group->type)
		return DWT_INVALID_ARGUMENT;
	TRY(accept_options(options, &plan.options));
	made = dwi_arena_alloc(&profile->results, 1, sizeof(*made));
	if (!made)
		return DWT_NO_MEMORY;
	status = advise(profile, &plan, made);
	made->type = group->type;
	VEC_FREE(&plan.uses);
	dwi_arena_free(&plan.arena);
	if (status != DWT_OK)
		return status;
	*advice = made;
	return DWT_OK;
}

/* The plan only lends its arrangement to the model, so any type will do. */
static enum dwt_status measure_usage(struct dwt_profile *profile, struct plan *plan,
				     struct fetch_model *model, struct type_usage *usage)
{
	const struct type_visits *visits = &model->visits;

	TRY(dwi_find_visits(profile, plan->group, &plan->options, STUDY_FOR_REPORT,
			    &profile->results, &model->visits));
	if (dwi_visits_suffice(visits)) {
		TRY(dwi_arrangement_init(&plan->arrangement, usage->type, &plan->arena));
		TRY(dwi_fetches_init(model));
		usage->public = dwi_describe_fetches(model);
	}
	usage->public.studied_share =
		(double)visits->studied_weight / (double)MAX(visits->weight, 1);
	usage->uses = visits->uses;
	usage->use_count = visits->use_count;
	return DWT_OK;
}

enum dwt_status dwt_profile_usage(struct dwt_profile *profile, const struct dwt_group *group,
				  const struct dwt_advice_options *options,
				  const struct dwt_usage **usage)
{
	struct plan plan = { .group = dwi_group_of(group) };
	struct fetch_model model = { .plans = { &plan }, .plan_count = 1 };
	struct type_usage *made;
	enum dwt_status status;

	*usage = NULL;
	TRY(accept_options(options, &plan.options));
	if (!group || !group->type || !plan.options.context)
		return DWT_INVALID_ARGUMENT;
	made = dwi_arena_alloc(&profile->results, 1, sizeof(*made));
	if (!made)
		return DWT_NO_MEMORY;
	made->type = group->type;
	status = measure_usage(profile, &plan, &model, made);
	dwi_fetches_free(&model);
	dwi_arena_free(&plan.arena);
	if (status == DWT_OK)
		*usage = &made->public;
	return status;
}
