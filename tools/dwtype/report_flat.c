/* The reports of one line to a member or site: CSV, and folded stacks for flame graphs. */
#include <inttypes.h>

#include "report.h"
#include "text.h"

static const struct {
	const char *name;
	enum dwt_counter counter;
} counter_columns[] = {
	{ "samples", DWT_COUNT_SAMPLES }, { "period", DWT_COUNT_PERIOD },
	{ "reads", DWT_COUNT_READS },	  { "writes", DWT_COUNT_WRITES },
	{ "weight", DWT_COUNT_WEIGHT },	  { "weighted_samples", DWT_COUNT_WEIGHTED },
	{ "hitm", DWT_COUNT_HITM },
};

static void put_text_cell(const char *text)
{
	putchar(',');
	put_csv(text);
}

static void put_number_cell(bool known, uint64_t number)
{
	printf(known ? ",%" PRIu64 : ",", number);
}

static void put_csv_row(void *by_line, const struct report_event *event,
			const struct dwt_group *group)
{
	put_csv(event->event.name);
	put_text_cell(dwt_reason_name(group->reason));
	put_text_cell(group->type ? dwt_type_name(group->type) : NULL);
	put_number_cell(group->type, group->type ? dwt_type_size(group->type) : 0);
	put_text_cell(group->member);
	put_number_cell(group->type, group->offset);
	put_number_cell(group->type, group->size);
	put_number_cell(group->bit_size, group->bit_offset);
	put_number_cell(group->bit_size, group->bit_size);
	for (size_t i = 0; i < COUNT_OF(counter_columns); i++)
		put_number_cell(true, count_of(group, counter_columns[i].counter));
	if (*(const bool *)by_line) {
		put_text_cell(group->module);
		put_text_cell(group->function);
		put_text_cell(group->file);
		put_number_cell(group->line, group->line);
	}
	putchar('\n');
}

void put_csv_report(const struct report *report)
{
	bool by_line = report->by_line;

	fputs("event,status,type,type_size,member,offset,size,bit_offset,bit_size", stdout);
	for (size_t i = 0; i < COUNT_OF(counter_columns); i++)
		put_text_cell(counter_columns[i].name);
	puts(by_line ? ",module,function,file,line" : "");
	walk_report(report, by_line, put_csv_row, &by_line);
}

static void put_frame(const char *name)
{
	char *copy = printable_copy(name);

	/* The format has no quoting for its separator. */
	for (const char *next = copy; *next; next++) {
		if (*next == ';')
			fputs("\\x3b", stdout);
		else
			putchar(*next);
	}
	free(copy);
}

static void put_stack(void *names_event, const struct report_event *event,
		      const struct dwt_group *site)
{
	char *subject = subject_name(site), *code = code_name(site);

	if (*(const bool *)names_event) {
		put_frame(event->event.name);
		putchar(';');
	}
	put_frame(subject);
	if (site->member) {
		putchar(';');
		put_frame(site->member);
	}
	if (site->line)
		append_string(&code, ":%" PRIu32, site->line);
	putchar(';');
	put_frame(code);
	printf(" %" PRIu64 "\n", samples_of(site));
	free(subject);
	free(code);
}

void put_folded_report(const struct report *report)
{
	bool names_event = sampled_event_count(report) > 1;

	walk_report(report, true, put_stack, &names_event);
}
