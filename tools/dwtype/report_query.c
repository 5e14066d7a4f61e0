/* The questions that every rendering asks of a profile, and the words for their answers. */
#include <inttypes.h>
#include <string.h>

#include "report.h"
#include "text.h"

const enum dwt_evidence evidence_kinds[4] = {
	DWT_EVIDENCE_ADDRESS,
	DWT_EVIDENCE_VARIABLE,
	DWT_EVIDENCE_TRACKED,
	DWT_EVIDENCE_INFERRED,
};

struct groups split(const struct report *report, const struct dwt_group *parent,
		    enum dwt_group_by by)
{
	struct groups groups = { 0 };

	if (parent)
		require_memory(dwt_profile_group(report->profile, parent, by, &groups.items,
						 &groups.count) == DWT_OK);
	return groups;
}

uint64_t count_of(const struct dwt_group *group, enum dwt_counter counter)
{
	return group ? dwt_count(group->counts, counter) : 0;
}

uint64_t samples_of(const struct dwt_group *group)
{
	return count_of(group, DWT_COUNT_SAMPLES);
}

double share_of(const struct dwt_group *part, const struct dwt_group *whole)
{
	return percent_of(samples_of(part), samples_of(whole));
}

size_t sampled_event_count(const struct report *report)
{
	size_t count = 0;

	for (size_t i = 0; i < report->event_count; i++)
		count += report->events[i].group != NULL;
	return count;
}

struct walk {
	const struct report *report;
	const struct report_event *event;
	bool by_line;
	void (*visit)(void *data, const struct report_event *event, const struct dwt_group *group);
	void *data;
};

static void walk_groups(const struct walk *walk, struct groups groups)
{
	for (size_t i = 0; i < groups.count; i++) {
		struct groups parts = { &groups.items[i], 1 };

		if (walk->by_line)
			parts = split(walk->report, groups.items[i], DWT_BY_SITE);
		for (size_t j = 0; j < parts.count; j++)
			walk->visit(walk->data, walk->event, parts.items[j]);
	}
}

void walk_report(const struct report *report, bool by_line,
		 void (*visit)(void *data, const struct report_event *event,
			       const struct dwt_group *group),
		 void *data)
{
	for (size_t i = 0; i < report->event_count; i++) {
		const struct walk walk = { report, &report->events[i], by_line, visit, data };
		struct groups types = split(report, walk.event->group, DWT_BY_TYPE);

		for (size_t j = 0; j < types.count; j++)
			walk_groups(&walk, split(report, types.items[j], DWT_BY_MEMBER));
		walk_groups(&walk, split(report, walk.event->group, DWT_BY_REASON));
	}
}

const char *level_name(enum dwt_cache_level level)
{
	static const char *const names[LEVEL_COUNT] = {
		"unknown", "L1", "fill-buffer", "L2", "L3", "RAM", "remote", "other",
	};

	return names[level];
}

char *subject_name(const struct dwt_group *group)
{
	return group->type ? format_string("%s", dwt_type_name(group->type))
			   : format_string("[%s]", dwt_reason_name(group->reason));
}

struct groups variables_of_scalar(const struct report *report, const struct dwt_group *type)
{
	bool is_scalar = dwt_type_member_count(type->type) == 0;
	struct groups variables = split(report, is_scalar ? type : NULL, DWT_BY_VARIABLE);

	if (variables.count == 1 && !variables.items[0]->variable)
		variables.count = 0;
	return variables;
}

const char *variable_name(const struct dwt_group *group)
{
	return group->variable ? group->variable : "(unnamed)";
}

char *code_name(const struct dwt_group *site)
{
	const char *module = site->module ? base_name(site->module) : "unknown";

	if (site->function)
		return format_string("%s", site->function);
	return format_string(*module == '[' ? "%s" : "[%s]", module);
}

/* Adds "NAME 12%" to a list with commas, unless part is 0. */
static void list_share(char **list, const char *name, uint64_t part, uint64_t whole)
{
	double percent = percent_of(part, whole);

	if (part == 0)
		return;
	append_string(list, "%s%s ", **list ? ", " : "", name);
	append_string(list, percent < 1 ? "<1%%" : "%.0f%%", percent);
}

char *describe_levels(const struct dwt_counts *counts)
{
	uint64_t samples = dwt_count(counts, DWT_COUNT_SAMPLES);
	char *text = checked(strdup(""));

	for (int level = DWT_LEVEL_L1; level < LEVEL_COUNT; level++)
		list_share(&text, level_name(level), dwt_count_level(counts, level), samples);
	list_share(&text, "HITM", dwt_count(counts, DWT_COUNT_HITM), samples);
	return text;
}

double mean_latency(const struct dwt_counts *counts)
{
	uint64_t weighted = dwt_count(counts, DWT_COUNT_WEIGHTED);

	return weighted ? (double)dwt_count(counts, DWT_COUNT_WEIGHT) / (double)weighted : 0;
}

#define NOTE(notes, ...) APPEND((notes)->items, (notes)->count, format_string(__VA_ARGS__))

/* Takes the list over. */
static void note_list(struct notes *notes, const char *title, char *list)
{
	if (*list)
		NOTE(notes, "%s: %s.", title, list);
	free(list);
}

static void note_count(struct notes *notes, const char *title, uint64_t count, const char *remark)
{
	if (count)
		NOTE(notes, "%s: %s. %s.", title, with_commas(count).text, remark);
}

static char *describe_filter(const struct dwt_filter *filter)
{
	const char *const parts[][2] = {
		{ "type", filter->type },
		{ "function", filter->function },
		{ "module", filter->module },
	};
	char *text = checked(strdup(""));

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i][1])
			append_string(&text, "%s%s %s", *text ? ", " : "", parts[i][0],
				      parts[i][1]);
	if (filter->has_pid)
		append_string(&text, "%spid %" PRId32, *text ? ", " : "", filter->pid);
	return text;
}

struct notes recording_notes(const struct report *report)
{
	const struct dwt_recording_summary *summary = &report->source.summary;
	struct notes notes = { 0 };

	note_list(&notes, "Counting only", describe_filter(&report->source.filter));
	if (summary->is_cut_short)
		NOTE(&notes,
		     "The recording is cut short or damaged; this is the part before that.");
	note_count(&notes, "Records lost", summary->lost_records,
		   "Record at a lower rate, or with a larger buffer (perf record -m)");
	note_count(&notes, "Samples lost", summary->lost_samples, "Record at a lower rate");
	note_count(&notes, "Repeated samples", summary->repeated_samples,
		   "Each Arm SPE operation counts once");
	note_count(&notes, "Bytes of hardware trace skipped", summary->trace_bytes,
		   "`perf inject --itrace` turns them into samples");
	if (!report->source.line_size)
		NOTE(&notes, "The size of a cache line is not recorded; --cache-line gives it.");
	return notes;
}

static char *describe_evidence(const struct dwt_group *event)
{
	char *text = checked(strdup(""));

	for (size_t i = 0; i < COUNT_OF(evidence_kinds); i++)
		list_share(&text, dwt_evidence_name(evidence_kinds[i]),
			   dwt_count_evidence(event->counts, evidence_kinds[i]),
			   count_of(event, DWT_COUNT_RESOLVED));
	return text;
}

/* Empty if nothing went wrong. */
static char *describe_backtracking(const struct report *report, const struct dwt_group *event)
{
	struct groups outcomes = split(report, event, DWT_BY_BACKTRACK);
	char *text = checked(strdup(""));

	if (outcomes.count == 1 && outcomes.items[0]->backtrack == DWT_BACKTRACK_OK)
		return text;
	for (size_t i = 0; i < outcomes.count; i++) {
		const char *name = dwt_backtrack_name(outcomes.items[i]->backtrack);
		uint64_t samples = 0;

		/* Codes that differ only in their check share a name. */
		for (size_t j = 0; j < outcomes.count; j++) {
			if (strcmp(name, dwt_backtrack_name(outcomes.items[j]->backtrack)) != 0)
				continue;
			if (j < i)
				break;
			samples += samples_of(outcomes.items[j]);
		}
		list_share(&text, name, samples, samples_of(event));
	}
	return text;
}

struct notes event_notes(const struct report *report, const struct report_event *event)
{
	static const char *const policies[] = {
		[DWT_SKID_NONE] = "none; samples stay where they landed",
		[DWT_SKID_ONE] = "samples go back one instruction",
		[DWT_SKID_MANY] = "samples go back to the nearest access",
	};
	const struct dwt_group *group = event->group;
	struct notes notes = { 0 };

	if (!group)
		return notes;
	NOTE(&notes, "Skid: %s (%s).", policies[event->event.skid], event->event.skid_reason);
	note_list(&notes, "Stepping back", describe_backtracking(report, group));
	note_list(&notes, "Evidence for the types", describe_evidence(group));
	note_list(&notes, "Served from", describe_levels(group->counts));
	note_count(&notes, "Address conflicts", count_of(group, DWT_COUNT_CONFLICTS),
		   "There the data address and the instruction name different data");
	note_count(&notes, "Suspect periods", count_of(group, DWT_COUNT_SUSPECT_SAMPLES),
		   "Those samples count, and their periods do not");
	return notes;
}

void free_notes(struct notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		free(notes->items[i]);
	free(notes->items);
}

static const char *copy_of(const char *text)
{
	return text ? checked(strdup(text)) : NULL;
}

static enum dwt_status keep_row(void *data, const struct dwt_row *row)
{
	struct layout *layout = data;
	struct dwt_row copy = *row;

	/* An empty base takes no room, and C++ containers have many. */
	if (row->kind == DWT_ROW_MEMBER && (row->flags & DWT_MEMBER_BASE) && !row->group &&
	    row->size <= 1 && dwt_type_member_count(row->type) == 0)
		return DWT_OK;
	copy.name = copy_of(row->name);
	copy.declaration = copy_of(row->declaration);
	copy.path = copy_of(row->path);
	copy.counts = row->group ? row->group->counts : NULL;
	APPEND(layout->rows, layout->count, copy);
	return DWT_OK;
}

struct layout lay_out(const struct report *report, const struct dwt_group *type, uint32_t fold_run)
{
	const struct dwt_layout_options options = {
		.struct_size = sizeof(options),
		.line_size = report->source.line_size,
		.cold_share = report->cutoff / 100,
		.fold_run = report->unfolded ? 0 : fold_run,
		.open_cold = report->unfolded,
	};
	struct layout layout = { 0 };

	require_memory(dwt_profile_layout(report->profile, type, &options, keep_row, &layout) ==
		       DWT_OK);
	return layout;
}

void free_layout(struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++) {
		free((char *)layout->rows[i].name);
		free((char *)layout->rows[i].declaration);
		free((char *)layout->rows[i].path);
	}
	free(layout->rows);
}

static char *describe_gap(const struct dwt_row *row)
{
	char *text = format_string("/* %s: ", row->kind == DWT_ROW_HOLE ? "hole" : "padding");

	if (row->size)
		append_string(&text, "%" PRIu64 " byte%s ", row->size, plural(row->size));
	if (row->bit_size)
		append_string(&text, "%" PRIu32 " bit%s ", row->bit_size, plural(row->bit_size));
	append_string(&text, "*/");
	return text;
}

char *describe_row(const struct report *report, const struct dwt_row *row)
{
	const char *base = row->flags & DWT_MEMBER_VIRTUAL ? "/* virtual base */ "
			   : row->flags & DWT_MEMBER_BASE  ? "/* base */ "
							   : "";

	switch (row->kind) {
	case DWT_ROW_OPEN:
		return format_string("%s%s {", base, row->declaration);
	case DWT_ROW_CLOSE:
		return format_string("};");
	case DWT_ROW_HOLE:
	case DWT_ROW_PADDING:
		return describe_gap(row);
	case DWT_ROW_CACHE_LINE:
		return format_string("/* --- cache line %" PRIu64 " (%" PRIu64 " bytes) --- */",
				     row->offset / report->source.line_size, row->offset);
	case DWT_ROW_FOLDED:
		return format_string("/* %" PRIu64 " cold members */", row->folded);
	default:
		if (row->group && row->type == row->group->type &&
		    dwt_type_member_count(row->type) > 0)
			return format_string("/* no one member */");
		if (row->bit_size)
			return format_string("%s:%" PRIu32 ";", row->declaration, row->bit_size);
		return format_string("%s%s;", base, row->declaration ? row->declaration : "");
	}
}
