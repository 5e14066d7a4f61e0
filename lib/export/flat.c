/* The reports of one line to a member or site: CSV, and folded stacks for flame graphs. */
#include <inttypes.h>

#include "base/pool.h"
#include "base/text.h"
#include "export/report.h"

static const struct {
	const char *name;
	enum dwt_counter counter;
} counter_columns[] = {
	{ "samples", DWT_COUNT_SAMPLES }, { "period", DWT_COUNT_PERIOD },
	{ "reads", DWT_COUNT_READS },	  { "writes", DWT_COUNT_WRITES },
	{ "weight", DWT_COUNT_WEIGHT },	  { "weighted_samples", DWT_COUNT_WEIGHTED },
	{ "hitm", DWT_COUNT_HITM },
};

static void put_text_cell(struct writer *out, const char *text)
{
	dwi_put(out, ",");
	dwi_put_escaped(out, DWT_ESCAPE_CSV, text ? text : "");
}

static void put_number_cell(struct writer *out, bool known, uint64_t number)
{
	dwi_printf(out, known ? ",%" PRIu64 : ",", number);
}

static void put_csv_row(void *data, const struct report_event *event, const struct dwt_group *group)
{
	const struct report *report = data;
	struct writer *out = report->out;

	dwi_put_escaped(out, DWT_ESCAPE_CSV, event->event.name);
	put_text_cell(out, dwt_reason_name(group->reason));
	put_text_cell(out, group->type ? dwt_type_name(group->type) : NULL);
	put_number_cell(out, group->type, group->type ? dwt_type_size(group->type) : 0);
	put_text_cell(out, group->member);
	put_number_cell(out, group->type, group->offset);
	put_number_cell(out, group->type, group->size);
	put_number_cell(out, group->bit_size, group->bit_offset);
	put_number_cell(out, group->bit_size, group->bit_size);
	for (size_t i = 0; i < ARRAY_SIZE(counter_columns); i++)
		put_number_cell(out, true, dwi_count_of(group, counter_columns[i].counter));
	if (report->by_line || report->view == DWT_VIEW_CALLERS) {
		put_text_cell(out, group->module);
		put_text_cell(out, group->function);
		put_text_cell(out, group->file);
		put_number_cell(out, group->line, group->line);
	}
	if (report->view == DWT_VIEW_OWNERS)
		put_text_cell(out, group->owner ? dwi_owner_name(report, group->owner) : NULL);
	if (report->view == DWT_VIEW_ALLOCATIONS)
		put_text_cell(out, group->allocation
					   ? dwi_allocation_name(report, group->allocation)
					   : NULL);
	dwi_put(out, "\n");
}

static bool splits_by_holder(const struct report *report)
{
	return report->view == DWT_VIEW_OWNERS || report->view == DWT_VIEW_ALLOCATIONS;
}

void dwi_write_csv(const struct report *report)
{
	struct writer *out = report->out;
	enum dwt_group_by ways[2];
	size_t count = 0;

	dwi_put(out, "event,status,type,type_size,member,offset,size,bit_offset,bit_size");
	for (size_t i = 0; i < ARRAY_SIZE(counter_columns); i++)
		put_text_cell(out, counter_columns[i].name);
	if (report->view == DWT_VIEW_CALLERS) {
		dwi_put(out, ",caller_module,caller_function,caller_file,caller_line");
		ways[count++] = DWT_BY_CALLER;
	} else if (report->by_line) {
		dwi_put(out, ",module,function,file,line");
		ways[count++] = DWT_BY_SITE;
	}
	if (splits_by_holder(report)) {
		dwi_put(out, report->view == DWT_VIEW_OWNERS ? ",owner" : ",allocation");
		ways[count++] = dwi_top_level(report, report->view);
	}
	dwi_put(out, "\n");
	dwi_walk_report(report, ways, count, put_csv_row, (void *)report);
}

struct folded_line {
	const char *text;
	uint64_t samples;
};

/* Stacks that differ only in their source lines are spelled alike, and add up. */
struct folding {
	const struct report *report;
	struct text line;
	struct pool texts;
	struct pool sums;
	VEC(struct folded_line *) lines;
};

static void add_frame(struct folding *folding, const char *name)
{
	const char *copy = dwi_escaped(folding->report->out, DWT_ESCAPE_TERMINAL, name);

	if (folding->line.chars.count)
		dwi_text_append(&folding->line, ";");
	/* The format has no quoting for its separator. */
	for (const char *next = copy; *next; next++) {
		if (*next == ';')
			dwi_text_append(&folding->line, "\\x3b");
		else
			dwi_text_append_bytes(&folding->line, next, 1);
	}
}

static void count_line(struct folding *folding, uint64_t samples)
{
	const char *text = dwi_pool_string(&folding->texts, dwi_text_string(&folding->line));
	struct folded_line *line =
		dwi_pool_intern(&folding->sums, &text, sizeof(text), sizeof(*line));

	if (dwi_check_memory(folding->report->out,
			     !folding->line.failed && text && line &&
				     (line->samples || VEC_PUSH(&folding->lines, line))))
		line->samples += samples;
	dwi_text_truncate(&folding->line, 0);
}

static void fold_group(void *data, const struct report_event *event, const struct dwt_group *group)
{
	struct folding *folding = data;
	const struct report *report = folding->report;
	struct frames frames =
		report->has_stacks ? dwi_frames_of(report, group) : (struct frames){ 0 };
	const char *code = dwi_code_name(report, group);

	if (dwi_sampled_event_count(report) > 1)
		add_frame(folding, event->event.name);
	for (size_t i = frames.count; i-- > 0;)
		add_frame(folding, frames.items[i].function);
	if (report->view == DWT_VIEW_OWNERS && group->type)
		add_frame(folding, dwi_owner_name(report, group->owner));
	if (report->view == DWT_VIEW_ALLOCATIONS)
		add_frame(folding, dwi_allocation_name(report, group->allocation));
	add_frame(folding, dwi_subject_name(report, group));
	if (group->member)
		add_frame(folding, group->member);
	if (!report->has_stacks)
		add_frame(folding,
			  group->line ? dwi_format(report->out, "%s:%" PRIu32, code, group->line)
				      : code);
	count_line(folding, dwi_samples_of(group));
}

void dwi_write_folded(const struct report *report)
{
	const enum dwt_group_by ways[] = { report->has_stacks ? DWT_BY_STACK : DWT_BY_SITE,
					   dwi_top_level(report, report->view) };
	struct folding folding = { .report = report };

	dwi_walk_report(report, ways, 1 + splits_by_holder(report), fold_group, &folding);
	VEC_FOR_EACH(line, &folding.lines)
		dwi_printf(report->out, "%s %" PRIu64 "\n", (*line)->text, (*line)->samples);
	dwi_text_free(&folding.line);
	dwi_pool_free(&folding.texts);
	dwi_pool_free(&folding.sums);
	VEC_FREE(&folding.lines);
}
