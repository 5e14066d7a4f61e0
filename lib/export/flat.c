/* The reports of one line to a member or site: CSV, and folded stacks for flame graphs. */
#include <inttypes.h>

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
	if (report->by_line) {
		put_text_cell(out, group->module);
		put_text_cell(out, group->function);
		put_text_cell(out, group->file);
		put_number_cell(out, group->line, group->line);
	}
	dwi_put(out, "\n");
}

void dwi_write_csv(const struct report *report)
{
	struct writer *out = report->out;

	dwi_put(out, "event,status,type,type_size,member,offset,size,bit_offset,bit_size");
	for (size_t i = 0; i < ARRAY_SIZE(counter_columns); i++)
		put_text_cell(out, counter_columns[i].name);
	dwi_put_line(out, report->by_line ? ",module,function,file,line" : "");
	dwi_walk_report(report, report->by_line, put_csv_row, (void *)report);
}

static void put_frame(struct writer *out, const char *name)
{
	const char *copy = dwi_escaped(out, DWT_ESCAPE_TERMINAL, name);

	/* The format has no quoting for its separator. */
	for (const char *next = copy; *next; next++) {
		if (*next == ';')
			dwi_put(out, "\\x3b");
		else
			dwi_put_bytes(out, next, 1);
	}
}

static void put_stack(void *data, const struct report_event *event, const struct dwt_group *site)
{
	const struct report *report = data;
	struct writer *out = report->out;
	const char *subject = dwi_subject_name(report, site), *code = dwi_code_name(report, site);

	if (dwi_sampled_event_count(report) > 1) {
		put_frame(out, event->event.name);
		dwi_put(out, ";");
	}
	put_frame(out, subject);
	if (site->member) {
		dwi_put(out, ";");
		put_frame(out, site->member);
	}
	if (site->line)
		code = dwi_format(out, "%s:%" PRIu32, code, site->line);
	dwi_put(out, ";");
	put_frame(out, code);
	dwi_printf(out, " %" PRIu64 "\n", dwi_samples_of(site));
}

void dwi_write_folded(const struct report *report)
{
	dwi_walk_report(report, true, put_stack, (void *)report);
}
