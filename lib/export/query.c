/* The questions that every format asks of a profile. */
#include <string.h>

#include "export/report.h"

/* The loops of a type are studied from this share of its event, and this many samples. */
#define HOT_TYPE_PERCENT 1
#define FEWEST_STUDIED_SAMPLES 10

struct groups dwi_split(const struct report *report, const struct dwt_group *parent,
			enum dwt_group_by by)
{
	struct groups groups = { 0 };

	if (parent && report->out->status == DWT_OK)
		dwi_check_memory(report->out,
				 dwt_profile_group(report->profile, parent, by, &groups.items,
						   &groups.count) == DWT_OK);
	return groups;
}

uint64_t dwi_count_of(const struct dwt_group *group, enum dwt_counter counter)
{
	return group ? dwt_count(group->counts, counter) : 0;
}

uint64_t dwi_samples_of(const struct dwt_group *group)
{
	return dwi_count_of(group, DWT_COUNT_SAMPLES);
}

double dwi_share_of(const struct dwt_group *part, const struct dwt_group *whole)
{
	return dwi_percent(dwi_samples_of(part), dwi_samples_of(whole));
}

size_t dwi_sampled_event_count(const struct report *report)
{
	size_t count = 0;

	for (size_t i = 0; i < report->events.count; i++)
		count += report->events.items[i].group != NULL;
	return count;
}

enum dwt_group_by dwi_top_level(const struct report *report, enum dwt_view view)
{
	static const enum dwt_group_by ways[] = { [DWT_VIEW_OWNERS] = DWT_BY_OWNER,
						  [DWT_VIEW_CALLERS] = DWT_BY_CALLER,
						  [DWT_VIEW_ALLOCATIONS] = DWT_BY_ALLOCATION };

	if (view != DWT_VIEW_TYPES)
		return ways[view];
	/* Who asks for a type by name wants that very type. */
	return report->filter.type ? DWT_BY_TYPE : DWT_BY_SUBJECT;
}

const struct dwt_group *dwi_hottest(const struct report *report, const struct dwt_group *parent,
				    enum dwt_group_by by)
{
	struct groups parts = dwi_split(report, parent, by);

	return parts.count ? parts.items[0] : NULL;
}

struct report_walk {
	const struct report *report;
	const struct report_event *event;
	const enum dwt_group_by *ways;
	size_t way_count;
	group_visitor *visit;
	void *data;
};

static void walk_groups(const struct report_walk *walk, struct groups groups, size_t way)
{
	for (size_t i = 0; i < groups.count; i++) {
		const struct dwt_group *group = groups.items[i];

		if (way == walk->way_count)
			walk->visit(walk->data, walk->event, group);
		else if (walk->ways[way] == DWT_BY_OWNER && !group->type)
			walk_groups(walk, (struct groups){ &group, 1 }, way + 1);
		else
			walk_groups(walk, dwi_split(walk->report, group, walk->ways[way]), way + 1);
	}
}

void dwi_walk_report(const struct report *report, const enum dwt_group_by *ways, size_t count,
		     group_visitor *visit, void *data)
{
	for (size_t i = 0; i < report->events.count; i++) {
		const struct report_walk walk = { report, &report->events.items[i],
						  ways,	  count,
						  visit,  data };
		struct groups types = dwi_split(report, walk.event->group, DWT_BY_TYPE);

		for (size_t j = 0; j < types.count; j++)
			walk_groups(&walk, dwi_split(report, types.items[j], DWT_BY_MEMBER), 0);
		walk_groups(&walk, dwi_split(report, walk.event->group, DWT_BY_REASON), 0);
	}
}

uint64_t dwi_count_data_samples(const struct report *report, const struct dwt_group *event)
{
	struct groups reasons = dwi_split(report, event, DWT_BY_REASON);
	uint64_t samples = dwi_samples_of(event);

	for (size_t i = 0; i < reasons.count; i++) {
		enum dwt_reason reason = reasons.items[i]->reason;

		if (reason == DWT_REASON_NO_MEMORY_OPERAND ||
		    reason == DWT_REASON_STACK_OPERATION || reason == DWT_REASON_STACK_SPILL ||
		    reason == DWT_REASON_STACK_CANARY || reason == DWT_REASON_COMPILER_DATA)
			samples -= dwi_samples_of(reasons.items[i]);
	}
	return samples;
}

const char *dwi_source_line(const struct report *report, const struct dwt_group *site,
			    uint32_t line, bool *is_newer)
{
	enum dwt_status status = DWT_NOT_FOUND;
	const char *text;

	if (report->sources)
		status = dwt_sources_line(report->sources, site->file, line, site->module, &text,
					  is_newer);
	dwi_check_memory(report->out, status != DWT_NO_MEMORY);
	return status == DWT_OK ? dwi_format(report->out, "%s", text) : NULL;
}

struct groups dwi_split_owner(const struct report *report, const struct dwt_group *owner)
{
	return dwi_split(report, owner,
			 owner->owner && owner->owner->container ? DWT_BY_PART : DWT_BY_OWN_TYPE);
}

/* With NULL items it only counts. */
static void add_frames(const struct report *report, struct frames *frames,
		       const struct dwt_position *position, const char *module)
{
	for (; position; position = position->inlined_at, frames->count++) {
		const struct dwt_group code = { .function = position->function, .module = module };

		if (frames->items)
			frames->items[frames->count] =
				(struct dwt_position){ .function = dwi_code_name(report, &code),
						       .file = position->file,
						       .line = position->line };
	}
}

static void add_stack(const struct report *report, struct frames *frames,
		      const struct dwt_group *stack)
{
	static const struct dwt_position cut = { .function = "[cut]" };
	const struct dwt_position own = { stack->function, stack->file, stack->inlined_at,
					  stack->line };

	frames->count = 0;
	add_frames(report, frames, &own, stack->module);
	for (const struct dwt_caller *call = stack->callers; call; call = call->next)
		add_frames(report, frames, call->position ? call->position : &cut, call->module);
}

struct frames dwi_frames_of(const struct report *report, const struct dwt_group *stack)
{
	struct frames frames = { 0 };

	add_stack(report, &frames, stack);
	frames.items = dwi_arena_alloc(&report->out->strings, frames.count, sizeof(*frames.items));
	if (!dwi_check_memory(report->out, frames.items))
		return (struct frames){ 0 };
	add_stack(report, &frames, stack);
	return frames;
}

struct groups dwi_variables_of_scalar(const struct report *report, const struct dwt_group *type)
{
	bool is_scalar = dwt_type_member_count(type->type) == 0;
	struct groups variables = dwi_split(report, is_scalar ? type : NULL, DWT_BY_VARIABLE);

	if (variables.count == 1 && !variables.items[0]->variable)
		variables.count = 0;
	return variables;
}

double dwi_mean_latency(const struct dwt_counts *counts)
{
	uint64_t weighted = dwt_count(counts, DWT_COUNT_WEIGHTED);

	return weighted ? (double)dwt_count(counts, DWT_COUNT_WEIGHT) / (double)weighted : 0;
}

const struct dwt_usage *dwi_usage_of(const struct report *report, const struct dwt_group *type)
{
	const struct dwt_advice_options options = { .struct_size = sizeof(options),
						    .line_size = report->summary.cache_line_size,
						    .context = report->context };
	const struct dwt_usage *usage = NULL;
	const struct dwt_group *event = NULL;

	VEC_FOR_EACH(each, &report->events)
		if (each->group && each->group->event == type->event)
			event = each->group;
	if (report->context && dwi_share_of(type, event) >= HOT_TYPE_PERCENT &&
	    dwi_samples_of(type) >= FEWEST_STUDIED_SAMPLES)
		dwi_check_memory(report->out, dwt_profile_usage(report->profile, type, &options,
								&usage) != DWT_NO_MEMORY);
	return usage && usage->studied_share >= 0.5 ? usage : NULL;
}

struct kept_rows {
	struct arena *strings;
	VEC(struct dwt_row) rows;
};

static bool keep_string(struct arena *strings, const char **text)
{
	return !*text || (*text = dwi_arena_copy(strings, *text, strlen(*text)));
}

static enum dwt_status keep_row(void *data, const struct dwt_row *row)
{
	struct kept_rows *kept = data;
	struct dwt_row copy = *row;

	/* An empty base takes no room, and C++ containers have many. */
	if (row->kind == DWT_ROW_MEMBER && (row->flags & DWT_MEMBER_BASE) && !row->group &&
	    row->size <= 1 && dwt_type_member_count(row->type) == 0)
		return DWT_OK;
	copy.counts = row->group ? row->group->counts : NULL;
	if (!keep_string(kept->strings, &copy.name) ||
	    !keep_string(kept->strings, &copy.declaration) ||
	    !keep_string(kept->strings, &copy.path) || !VEC_PUSH(&kept->rows, copy))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

struct layout_rows dwi_lay_out(const struct report *report, const struct dwt_group *type,
			       const struct dwt_usage *usage, uint32_t fold_run)
{
	const struct dwt_layout_options options = {
		.struct_size = sizeof(options),
		.line_size = report->summary.cache_line_size,
		.cold_share = report->cutoff / 100,
		.fold_run = report->unfolded ? 0 : fold_run,
		.open_cold = report->unfolded,
		.flags = report->unfolded ? 0 : DWT_LAYOUT_FOLD_WRAPPERS,
		.usage = usage,
	};
	struct kept_rows kept = { .strings = &report->out->strings };
	struct layout_rows layout = { .usage = usage };

	if (dwt_profile_layout(report->profile, type, &options, keep_row, &kept) == DWT_OK)
		layout.rows = dwi_arena_copy(kept.strings, kept.rows.items,
					     kept.rows.count * sizeof(*layout.rows));
	if (dwi_check_memory(report->out, layout.rows))
		layout.count = kept.rows.count;
	VEC_FREE(&kept.rows);
	return layout;
}
