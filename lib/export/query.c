/* The questions that every format asks of a profile. */
#include <string.h>

#include "export/report.h"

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

struct report_walk {
	const struct report *report;
	const struct report_event *event;
	bool by_line;
	void (*visit)(void *data, const struct report_event *event, const struct dwt_group *group);
	void *data;
};

static void walk_groups(const struct report_walk *walk, struct groups groups)
{
	for (size_t i = 0; i < groups.count; i++) {
		struct groups parts = { &groups.items[i], 1 };

		if (walk->by_line)
			parts = dwi_split(walk->report, groups.items[i], DWT_BY_SITE);
		for (size_t j = 0; j < parts.count; j++)
			walk->visit(walk->data, walk->event, parts.items[j]);
	}
}

void dwi_walk_report(const struct report *report, bool by_line,
		     void (*visit)(void *data, const struct report_event *event,
				   const struct dwt_group *group),
		     void *data)
{
	for (size_t i = 0; i < report->events.count; i++) {
		const struct report_walk walk = { report, &report->events.items[i], by_line, visit,
						  data };
		struct groups types = dwi_split(report, walk.event->group, DWT_BY_TYPE);

		for (size_t j = 0; j < types.count; j++)
			walk_groups(&walk, dwi_split(report, types.items[j], DWT_BY_MEMBER));
		walk_groups(&walk, dwi_split(report, walk.event->group, DWT_BY_REASON));
	}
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
			       uint32_t fold_run)
{
	const struct dwt_layout_options options = {
		.struct_size = sizeof(options),
		.line_size = report->summary.cache_line_size,
		.cold_share = report->cutoff / 100,
		.fold_run = report->unfolded ? 0 : fold_run,
		.open_cold = report->unfolded,
	};
	struct kept_rows kept = { .strings = &report->out->strings };
	struct layout_rows layout = { 0 };

	if (dwt_profile_layout(report->profile, type, &options, keep_row, &kept) == DWT_OK)
		layout.rows = dwi_arena_copy(kept.strings, kept.rows.items,
					     kept.rows.count * sizeof(*layout.rows));
	if (dwi_check_memory(report->out, layout.rows))
		layout.count = kept.rows.count;
	VEC_FREE(&kept.rows);
	return layout;
}
