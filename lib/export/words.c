/* The words that the formats for people share. */
#include <inttypes.h>
#include <string.h>

#include "export/report.h"

const enum dwt_evidence dwi_evidence_kinds[5] = {
	DWT_EVIDENCE_ADDRESS,  DWT_EVIDENCE_VARIABLE,	DWT_EVIDENCE_TRACKED,
	DWT_EVIDENCE_INFERRED, DWT_EVIDENCE_ALLOCATION,
};

const char *dwi_level_name(enum dwt_cache_level level)
{
	static const char *const names[LEVEL_COUNT] = {
		"unknown", "L1", "fill-buffer", "L2", "L3", "RAM", "remote", "other",
	};

	return names[level];
}

const char *dwi_subject_name(const struct report *report, const struct dwt_group *group)
{
	struct writer *out = report->out;

	return group->type ? dwt_type_name(group->type)
			   : dwi_format(out, "[%s]", dwt_reason_name(group->reason));
}

const char *dwi_owner_name(const struct report *report, const struct dwt_owner *owner)
{
	if (!owner)
		return "(owner unknown)";
	return owner->function ? dwi_format(report->out, "%s in %s", owner->name, owner->function)
			       : owner->name;
}

const char *dwi_data_name(const struct report *report, const struct dwt_group *group)
{
	if (group->type && group->user)
		return dwi_format(report->out, "%s in %s", dwt_type_name(group->type), group->user);
	return group->type ? dwt_type_name(group->type) : dwi_owner_name(report, group->owner);
}

const char *dwi_piece_name(const struct dwt_group *piece)
{
	if (piece->type)
		return dwt_type_name(piece->type);
	return dwt_part_name(piece->part ? piece->part : DWT_PART_HEADER);
}

const char *dwi_line_name(const struct report *report, const struct dwt_group *site)
{
	return site && site->file ? dwi_format(report->out, "%s:%" PRIu32,
					       dwi_base_name(site->file), site->line)
				  : "";
}

const char *dwi_caller_name(const struct report *report, const struct dwt_group *caller)
{
	return caller->function || caller->module ? dwi_code_name(report, caller)
						  : "(caller unknown)";
}

const char *dwi_allocation_name(const struct report *report,
				const struct dwt_allocation *allocation)
{
	struct dwt_group site = { 0 };

	if (!allocation)
		return "(in no noted block)";
	site = (struct dwt_group){ .module = allocation->module,
				   .function = allocation->function,
				   .file = allocation->file,
				   .line = allocation->line };
	return dwi_format(report->out, "%s%s%s", dwi_code_name(report, &site),
			  site.file ? " at " : "", dwi_line_name(report, &site));
}

const char *dwi_describe_blocks(const struct report *report, const struct dwt_group *group,
				const struct dwt_group *event)
{
	const struct dwt_allocation *site = group->allocation;
	struct writer *out = report->out;
	const char *text;

	if (!site)
		return "globals, stacks, samples without an address, and blocks that were not "
		       "noted";
	text = dwi_format(out, "%s%s of %s%s%s", site->is_estimated ? "about " : "",
			  dwi_counted(out, site->blocks, "block"),
			  site->smallest < site->largest ? dwi_with_commas(out, site->smallest)
							 : "",
			  site->smallest < site->largest ? " to " : "",
			  dwi_counted(out, site->largest, "byte"));
	if (!site->is_estimated)
		return text;
	return dwi_format(out, "%s; about %.0f%% with those not noted", text,
			  MIN(100, dwi_percent(dwi_count_of(group, DWT_COUNT_IN_BLOCKS),
					       dwi_samples_of(event))));
}

const char *dwi_event_headline(const struct report *report, const struct dwt_group *event)
{
	struct writer *out = report->out;
	uint64_t samples = dwi_samples_of(event), typed = dwi_count_of(event, DWT_COUNT_RESOLVED);

	return dwi_format(out,
			  "%s, %s with a type (%.1f%% of all, %.1f%% of those that touch data)",
			  dwi_counted(out, samples, "sample"), dwi_with_commas(out, typed),
			  dwi_percent(typed, samples),
			  dwi_percent(typed, dwi_count_data_samples(report, event)));
}

const char *dwi_variable_label(const struct dwt_group *group)
{
	return group->variable ? group->variable : "(unnamed)";
}

const char *dwi_code_name(const struct report *report, const struct dwt_group *site)
{
	struct writer *out = report->out;
	const char *module = site->module ? dwi_base_name(site->module) : "unknown";

	if (site->function)
		return site->function;
	return dwi_format(out, *module == '[' ? "%s" : "[%s]", module);
}

/* Adds "NAME 12%" to a list with commas, unless part is 0. */
static void list_share(struct writer *out, const char **list, const char *name, uint64_t part,
		       uint64_t whole)
{
	double percent = dwi_percent(part, whole);

	if (part == 0)
		return;
	*list = dwi_format(out, "%s%s%s %s%%", *list, **list ? ", " : "", name,
			   percent < 1 ? "<1" : dwi_format(out, "%.0f", percent));
}

const char *dwi_describe_levels(const struct report *report, const struct dwt_counts *counts)
{
	struct writer *out = report->out;
	uint64_t samples = dwt_count(counts, DWT_COUNT_SAMPLES);
	const char *text = "";

	for (int level = DWT_LEVEL_L1; level < LEVEL_COUNT; level++)
		list_share(out, &text, dwi_level_name(level), dwt_count_level(counts, level),
			   samples);
	list_share(out, &text, "HITM", dwt_count(counts, DWT_COUNT_HITM), samples);
	return text;
}

static void add_note(struct report_notes *notes, const char *sentence)
{
	if (notes->count < MOST_NOTES)
		notes->items[notes->count++] = sentence;
}

static void note_list(struct writer *out, struct report_notes *notes, const char *title,
		      const char *list)
{
	if (*list)
		add_note(notes, dwi_format(out, "%s: %s.", title, list));
}

static void note_count(struct writer *out, struct report_notes *notes, const char *title,
		       uint64_t count, const char *remark)
{
	if (count)
		add_note(notes, dwi_format(out, "%s: %s. %s.", title, dwi_with_commas(out, count),
					   remark));
}

static const char *describe_filter(struct writer *out, const struct dwt_filter *filter)
{
	const char *const parts[][2] = {
		{ "type", filter->type },
		{ "function", filter->function },
		{ "module", filter->module },
	};
	const char *text = "";

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i][1])
			text = dwi_format(out, "%s%s%s %s", text, *text ? ", " : "", parts[i][0],
					  parts[i][1]);
	if (filter->has_pid)
		text = dwi_format(out, "%s%spid %" PRId32, text, *text ? ", " : "", filter->pid);
	return text;
}

struct report_notes dwi_recording_notes(const struct report *report)
{
	struct writer *out = report->out;
	const struct dwt_recording_summary *summary = &report->summary;
	struct report_notes notes = { 0 };

	note_list(out, &notes, "Counting only", describe_filter(out, &report->filter));
	if (summary->is_cut_short)
		add_note(&notes,
			 "The recording is cut short or damaged; this is the part before that.");
	note_count(out, &notes, "Records lost", summary->lost_records,
		   "Record at a lower rate, or with a larger buffer (perf record -m)");
	note_count(out, &notes, "Samples lost", summary->lost_samples, "Record at a lower rate");
	note_count(out, &notes, "Repeated samples", summary->repeated_samples,
		   "Each Arm SPE operation counts once, and mem-loads-aux only leads the loads");
	note_count(out, &notes, "Bytes of hardware trace skipped", summary->trace_bytes,
		   "`perf inject --itrace` turns them into samples");
	if (!report->summary.cache_line_size)
		add_note(&notes,
			 "The size of a cache line is not recorded; --cache-line gives it.");
	return notes;
}

static const char *describe_evidence(struct writer *out, const struct dwt_group *event)
{
	static const char *const sources[ARRAY_SIZE(dwi_evidence_kinds)] = {
		"the sampled address", "a variable", "following pointers", "inference from use",
		"the heap block"
	};
	const char *text = "";

	for (size_t i = 0; i < ARRAY_SIZE(dwi_evidence_kinds); i++)
		list_share(out, &text, sources[i],
			   dwt_count_evidence(event->counts, dwi_evidence_kinds[i]),
			   dwi_count_of(event, DWT_COUNT_RESOLVED));
	return text;
}

/* Empty if nothing went wrong. The JSON report has the codes themselves. */
static const char *describe_backtracking(const struct report *report, const struct dwt_group *event)
{
	struct groups outcomes = dwi_split(report, event, DWT_BY_BACKTRACK);
	uint64_t found = 0, without_address = 0, uncertain = 0, all = dwi_samples_of(event);
	const char *text = "";

	for (size_t i = 0; i < outcomes.count; i++) {
		uint32_t code = outcomes.items[i]->backtrack;
		uint64_t *sum = code == DWT_BACKTRACK_OK ? &found
				: code == DWT_BACKTRACK_REG_LOSS || code == DWT_BACKTRACK_INVALID_EA
					? &without_address
					: &uncertain;

		*sum += dwi_samples_of(outcomes.items[i]);
	}
	if (!without_address && !uncertain)
		return text;
	list_share(report->out, &text, "instruction found", found, all);
	list_share(report->out, &text, "found but not its data address", without_address, all);
	list_share(report->out, &text, "instruction uncertain", uncertain, all);
	return text;
}

static void note_cut_stacks(const struct report *report, struct report_notes *notes,
			    const struct dwt_group *event)
{
	struct groups stacks = dwi_split(report, event, DWT_BY_STACK);
	uint64_t cut = 0;

	for (size_t i = 0; i < stacks.count; i++)
		for (const struct dwt_caller *call = stacks.items[i]->callers; call;
		     call = call->next)
			cut += call->position ? 0 : dwi_samples_of(stacks.items[i]);
	note_count(report->out, notes, "Stacks cut short", cut,
		   "Their outer callers are unknown; `record -g` and its --stack-size keep more");
}

struct report_notes dwi_event_notes(const struct report *report, const struct report_event *event)
{
	struct writer *out = report->out;
	static const char *const policies[] = {
		[DWT_SKID_NONE] = "none; samples stay where they landed",
		[DWT_SKID_ONE] = "samples go back one instruction",
		[DWT_SKID_MANY] = "samples go back to the nearest access",
	};
	const struct dwt_group *group = event->group;
	struct report_notes notes = { 0 };

	if (!group)
		return notes;
	if (event->event.skid_reason && (event->event.fields & DWT_EVENT_COUNTED))
		add_note(&notes, dwi_format(out, "Exact counts, shown as samples: %s.",
					    event->event.skid_reason));
	else if (event->event.skid_reason)
		add_note(&notes, dwi_format(out, "Skid: %s (%s).", policies[event->event.skid],
					    event->event.skid_reason));
	note_list(out, &notes, "Stepping back", describe_backtracking(report, group));
	note_list(out, &notes, "Types are known from", describe_evidence(out, group));
	note_list(out, &notes, "Served from", dwi_describe_levels(report, group->counts));
	note_count(out, &notes, "Address conflicts", dwi_count_of(group, DWT_COUNT_CONFLICTS),
		   "There the data address and the instruction name different data");
	note_count(out, &notes, "Suspect periods", dwi_count_of(group, DWT_COUNT_SUSPECT_SAMPLES),
		   "Those samples count, and their periods do not");
	if (report->has_stacks || report->view == DWT_VIEW_CALLERS)
		note_cut_stacks(report, &notes, group);
	return notes;
}

static const char *describe_gap(struct writer *out, const struct dwt_row *row)
{
	const char *text =
		dwi_format(out, "/* %s: ", row->kind == DWT_ROW_HOLE ? "hole" : "padding");

	if (row->size)
		text = dwi_format(out, "%s%" PRIu64 " byte%s ", text, row->size,
				  row->size == 1 ? "" : "s");
	if (row->bit_size)
		text = dwi_format(out, "%s%" PRIu32 " bit%s ", text, row->bit_size,
				  row->bit_size == 1 ? "" : "s");
	return dwi_format(out, "%s*/", text);
}

const char *dwi_describe_row(const struct report *report, const struct layout_rows *layout,
			     const struct dwt_row *row)
{
	struct writer *out = report->out;
	const char *base = row->flags & DWT_MEMBER_VIRTUAL ? "/* virtual base */ "
			   : row->flags & DWT_MEMBER_BASE  ? "/* base */ "
							   : "";

	switch (row->kind) {
	case DWT_ROW_OPEN:
		return dwi_format(out, "%s%s {", base, row->declaration);
	case DWT_ROW_CLOSE:
		return "};";
	case DWT_ROW_HOLE:
	case DWT_ROW_PADDING:
		return describe_gap(out, row);
	case DWT_ROW_CACHE_LINE:
		return dwi_format(out, "/* --- cache line %" PRIu64 " (%" PRIu64 " bytes) --- */",
				  row->offset / report->summary.cache_line_size, row->offset);
	case DWT_ROW_FOLDED:
		return dwi_format(out, "/* %" PRIu64 " cold members%s */", row->folded,
				  layout->usage ? "" : ", by samples alone");
	default:
		if (row->is_whole)
			return "/* no one member */";
		if (row->bit_size)
			return dwi_format(out, "%s:%" PRIu32 ";", row->declaration, row->bit_size);
		return dwi_format(out, "%s%s;", base, row->declaration ? row->declaration : "");
	}
}

bool dwi_is_used_unseen(const struct dwt_row *row, const struct dwt_group *type)
{
	return row->is_used && row->kind == DWT_ROW_MEMBER &&
	       dwi_percent((double)(dwi_samples_of(row->group) + row->covered),
			   (double)dwi_samples_of(type)) < 1;
}

const char *dwi_pattern_name(const struct dwt_usage *usage)
{
	static const char *const names[] = { [DWT_PATTERN_UNKNOWN] = "unknown",
					     [DWT_PATTERN_SWEPT] = "swept",
					     [DWT_PATTERN_CHASED] = "chased",
					     [DWT_PATTERN_RANDOM] = "random" };

	return usage && usage->pattern_share > 0 ? names[usage->pattern] : NULL;
}

const char *dwi_describe_pattern(const struct report *report, const struct dwt_usage *usage)
{
	static const char *const phrases[] = { [DWT_PATTERN_UNKNOWN] = "passed in by callers",
					       [DWT_PATTERN_SWEPT] = "swept in an array",
					       [DWT_PATTERN_CHASED] = "chased by pointer",
					       [DWT_PATTERN_RANDOM] = "visited at random" };

	if (!dwi_pattern_name(usage))
		return "Pattern: none; few samples are in loops over such objects.";
	return dwi_format(report->out, "Pattern: %s%s%s, in %.0f%% of its samples.",
			  phrases[usage->pattern], usage->chased ? " through " : "",
			  usage->chased ? usage->chased : "", 100 * usage->pattern_share);
}

const char *dwi_describe_fetching(const struct report *report, const struct dwt_usage *usage)
{
	if (!report->summary.cache_line_size || usage->lines == 0)
		return "";
	return dwi_format(report->out,
			  "A visit fetches %.2f lines, and uses %.0f%% of their bytes.",
			  usage->lines, 100 * usage->used_share);
}
