/* The report for a terminal: the hottest types, their layouts, and what has no type. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "report.h"
#include "text.h"

enum {
	INDENT = 4,
	SHARE_WIDTH = 7,
	FOLD_RUN = 3,
	JIT_SITES = 10, /* more than of other code: the source line is all that is known */
	OPERANDS_SHOWN = 2,
	PLACE_WIDTH = sizeof(" /* 12345  1234 */") - 1,
};

/* One event's part of the report. */
struct section {
	const struct report *report;
	const struct dwt_group *event;
	int count_width;
	bool has_latency;
};

static void put_notes(struct notes notes)
{
	for (size_t i = 0; i < notes.count; i++) {
		fputs("  ", stdout);
		put_text(stdout, notes.items[i]);
		putchar('\n');
	}
	free_notes(&notes);
}

static void put_share(double percent)
{
	set_style(heat_style(percent));
	printf("%*.1f%%", SHARE_WIDTH - 1, percent);
	set_style(STYLE_PLAIN);
}

static void put_count(const struct section *section, uint64_t count)
{
	printf(" %*s", section->count_width, count ? with_commas(count).text : ".");
}

/* The columns that put_counts() takes. */
static int counts_width(const struct section *section)
{
	return SHARE_WIDTH + (section->has_latency ? 4 : 3) * (section->count_width + 1);
}

static void put_count_headings(const struct section *section)
{
	int width = section->count_width;

	printf("%*s %*s %*s %*s", SHARE_WIDTH, "share", width, "samples", width, "reads", width,
	       "writes");
	if (section->has_latency)
		printf(" %*s", width, "latency");
}

/* Blank for a NULL group. */
static void put_counts(const struct section *section, const struct dwt_group *group,
		       const struct dwt_group *whole)
{
	if (!group) {
		printf("%*s", counts_width(section), "");
		return;
	}
	put_share(share_of(group, whole));
	put_count(section, samples_of(group));
	put_count(section, count_of(group, DWT_COUNT_READS));
	put_count(section, count_of(group, DWT_COUNT_WRITES));
	if (section->has_latency)
		put_count(section, (uint64_t)mean_latency(group->counts));
}

static void put_rest(const struct section *section, struct groups groups, size_t shown)
{
	uint64_t samples = 0;

	for (size_t i = shown; i < groups.count; i++)
		samples += samples_of(groups.items[i]);
	if (samples == 0)
		return;
	set_style(STYLE_DIM);
	printf("%*.1f%%", SHARE_WIDTH - 1, percent_of(samples, samples_of(section->event)));
	put_count(section, samples);
	printf("%*s%zu more type%s (--top)", counts_width(section) - SHARE_WIDTH + 2, "",
	       groups.count - shown, plural(groups.count - shown));
	set_style(STYLE_PLAIN);
	putchar('\n');
}

/* Its members, or the variables of a scalar. */
static void put_hottest_parts(const struct section *section, const struct dwt_group *type,
			      ptrdiff_t room)
{
	struct groups variables = variables_of_scalar(section->report, type);
	struct groups parts =
		variables.count ? variables : split(section->report, type, DWT_BY_MEMBER);
	const char *separator = variables.count ? "  via " : "  ";

	set_style(STYLE_DIM);
	for (size_t i = 0; i < MIN(parts.count, 3); i++) {
		const struct dwt_group *part = parts.items[i];
		const char *name = variables.count ? part->variable : part->member;
		double share = share_of(part, type);

		if (!name)
			continue;
		room -= strlen(separator) + put_text(NULL, name) + strlen(" 100%");
		if (room < 0 || share < 5)
			break;
		fputs(separator, stdout);
		put_text(stdout, name);
		printf(" %.0f%%", share);
		separator = ", ";
	}
	set_style(STYLE_PLAIN);
}

static void put_type_table(const struct section *section, struct groups types, size_t shown)
{
	size_t room = output_width() - counts_width(section) - section->count_width - 3;

	putchar('\n');
	set_style(STYLE_BOLD);
	put_count_headings(section);
	printf(" %*s  type", section->count_width, "size");
	set_style(STYLE_PLAIN);
	putchar('\n');
	for (size_t i = 0; i < shown; i++) {
		const struct dwt_group *type = types.items[i];

		put_counts(section, type, section->event);
		put_count(section, dwt_type_size(type->type));
		fputs("  ", stdout);
		put_hottest_parts(section, type,
				  room - put_shortened(dwt_type_name(type->type), room));
		putchar('\n');
	}
	put_rest(section, types, shown);
}

static void put_operands(const struct report *report, const struct dwt_group *site)
{
	struct groups operands = split(report, site, DWT_BY_OPERAND);
	size_t shown = 0;

	for (size_t i = 0; i < operands.count && shown < OPERANDS_SHOWN; i++) {
		const struct dwt_group *operand = operands.items[i];

		if (operand->width)
			printf("%s%s %" PRIu32 " at %+" PRId64, shown++ ? ", " : " (",
			       dwt_direction_name(operand->direction), operand->width,
			       operand->displacement);
	}
	fputs(shown ? ")" : "", stdout);
}

/* A line such as "90%  lookup  table.c:12". */
static void put_site(const struct report *report, const struct dwt_group *site, double share,
		     int indent)
{
	char *name = code_name(site);
	char *place = checked(strdup(""));

	if (site->file)
		append_string(&place, "  %s:%" PRIu32, base_name(site->file), site->line);
	else if (site->function && site->module)
		append_string(&place, "  %s", base_name(site->module));
	set_style(STYLE_DIM);
	indent = printf("%*s%3.0f%%  ", indent, "", share);
	put_shortened(name, output_width() - indent - put_text(NULL, place));
	put_text(stdout, place);
	if (site->jit && !site->type)
		put_operands(report, site);
	set_style(STYLE_PLAIN);
	putchar('\n');
	free(place);
	free(name);
}

/* Past the first, a line is shown only if it matters to the whole. */
static void put_sites(const struct report *report, const struct dwt_group *group,
		      const struct dwt_group *whole, int indent)
{
	struct groups sites = split(report, group, DWT_BY_SITE);

	for (size_t i = 0; i < MIN(sites.count, report->top_sites); i++)
		if (i == 0 || share_of(sites.items[i], whole) >= report->cutoff)
			put_site(report, sites.items[i], share_of(sites.items[i], group), indent);
}

static void put_remark(int indent, const char *text)
{
	set_style(STYLE_DIM);
	printf("%*s%s", indent, "", text);
	set_style(STYLE_PLAIN);
	putchar('\n');
}

static void put_details(const struct section *section, const struct dwt_group *group,
			const struct dwt_group *type, int indent)
{
	char *levels = describe_levels(group->counts);

	if (*levels)
		put_remark(indent, levels);
	free(levels);
	put_sites(section->report, group, type, indent);
}

static bool has_place(const struct dwt_row *row)
{
	return row->kind == DWT_ROW_MEMBER || row->kind == DWT_ROW_OPEN ||
	       row->kind == DWT_ROW_FOLDED;
}

static size_t row_indent(const struct dwt_row *row)
{
	return INDENT + row->depth * INDENT / 2;
}

static void put_place(const struct dwt_row *row)
{
	set_style(STYLE_DIM);
	if (row->bit_size)
		printf(" /* %5" PRIu64 ":%" PRIu32 " %3" PRIu64 " */", row->offset, row->bit_offset,
		       row->size);
	else
		printf(" /* %5" PRIu64 " %5" PRIu64 " */", row->offset, row->size);
	set_style(STYLE_PLAIN);
}

static void put_row(const struct section *section, const struct dwt_group *type,
		    const struct dwt_row *row, size_t width)
{
	const struct dwt_group *group = has_place(row) ? row->group : NULL;
	double share = share_of(group, type);
	bool is_hot = group && row->kind == DWT_ROW_MEMBER && share >= section->report->cutoff;
	char *text = describe_row(section->report, row);
	size_t used = row_indent(row);

	/* The rows inside have the samples, and the column should add up. */
	put_counts(section, row->kind == DWT_ROW_OPEN ? NULL : group, type);
	printf("  %*s", (int)used, "");
	set_style(is_hot ? heat_style(share) : row->declaration ? STYLE_PLAIN : STYLE_DIM);
	used += put_shortened(text, has_place(row) ? width - used : strlen(text));
	set_style(STYLE_PLAIN);
	if (has_place(row)) {
		printf("%*s", (int)(width > used ? width - used : 0), "");
		put_place(row);
	}
	if (row->kind == DWT_ROW_MEMBER && row->covered)
		printf(" +%s wide", with_commas(row->covered).text);
	putchar('\n');
	if (is_hot)
		put_details(section, group, type, counts_width(section) + 4 + row_indent(row));
	free(text);
}

static size_t declaration_width(const struct section *section, const struct layout *layout)
{
	size_t margins = counts_width(section) + 2 + PLACE_WIDTH, width = 0;
	size_t room = MAX(output_width(), margins + 24) - margins;

	for (size_t i = 0; i < layout->count; i++) {
		char *text = describe_row(section->report, &layout->rows[i]);

		if (has_place(&layout->rows[i]))
			width = MAX(width, row_indent(&layout->rows[i]) + put_text(NULL, text));
		free(text);
	}
	return MIN(MAX(width, 36), room);
}

static void put_totals(const struct section *section, const struct dwt_group *type)
{
	uint64_t size = dwt_type_size(type->type), line_size = section->report->source.line_size;
	size_t members = dwt_type_member_count(type->type);

	printf("%*s  }; ", counts_width(section), "");
	set_style(STYLE_DIM);
	printf("/* %s byte%s, %zu member%s", with_commas(size).text, plural(size), members,
	       plural(members));
	if (line_size) {
		uint64_t lines = size / line_size + (size % line_size != 0);

		printf(", %s cache line%s", with_commas(lines).text, plural(lines));
	}
	fputs(" */", stdout);
	set_style(STYLE_PLAIN);
	putchar('\n');
}

static void put_layout(const struct section *section, const struct dwt_group *type)
{
	struct layout layout = lay_out(section->report, type, FOLD_RUN);
	size_t width = declaration_width(section, &layout);

	set_style(STYLE_DIM);
	put_count_headings(section);
	printf("%*s%*s", (int)width + 2, "", PLACE_WIDTH - 3, "offset  size");
	set_style(STYLE_PLAIN);
	printf("\n%*s  ", counts_width(section), "");
	put_shortened(dwt_type_name(type->type), width + PLACE_WIDTH - 2);
	puts(" {");
	for (size_t i = 0; i < layout.count; i++)
		put_row(section, type, &layout.rows[i], width);
	put_totals(section, type);
	free_layout(&layout);
}

static void put_scalar(const struct section *section, const struct dwt_group *type)
{
	struct groups variables = variables_of_scalar(section->report, type);
	int indent = counts_width(section) + 2;
	size_t shown = 0;

	if (variables.count == 0) {
		put_details(section, type, type, SHARE_WIDTH - 4);
		return;
	}
	set_style(STYLE_DIM);
	put_count_headings(section);
	put_remark(2, "variable, or pointer to it");
	for (; shown < variables.count; shown++) {
		const struct dwt_group *variable = variables.items[shown];

		if (shown > 0 && share_of(variable, type) < section->report->cutoff)
			break;
		put_counts(section, variable, type);
		fputs("  ", stdout);
		put_shortened(variable_name(variable), output_width() - indent);
		putchar('\n');
		put_details(section, variable, type, indent + 2);
	}
	if (shown < variables.count) {
		char *rest = format_string("%zu more (--cutoff)", variables.count - shown);

		put_remark(indent, rest);
		free(rest);
	}
}

static void put_type(const struct section *section, const struct dwt_group *type)
{
	char *summary = format_string(": %s sample%s, %.1f%% of the event",
				      with_commas(samples_of(type)).text, plural(samples_of(type)),
				      share_of(type, section->event));

	putchar('\n');
	set_style(STYLE_BOLD);
	put_shortened(dwt_type_name(type->type), output_width() - strlen(summary));
	set_style(STYLE_PLAIN);
	puts(summary);
	free(summary);
	if (dwt_type_member_count(type->type) > 0)
		put_layout(section, type);
	else
		put_scalar(section, type);
	check_output();
}

static void put_unresolved(const struct section *section)
{
	struct groups reasons = split(section->report, section->event, DWT_BY_REASON);
	uint64_t samples =
		samples_of(section->event) - count_of(section->event, DWT_COUNT_RESOLVED);

	if (reasons.count == 0)
		return;
	putchar('\n');
	set_style(STYLE_BOLD);
	fputs("Not resolved", stdout);
	set_style(STYLE_PLAIN);
	printf(": %s sample%s, %.1f%% of the event\n", with_commas(samples).text, plural(samples),
	       percent_of(samples, samples_of(section->event)));
	for (size_t i = 0; i < reasons.count; i++) {
		const struct dwt_group *reason = reasons.items[i];
		double share = share_of(reason, section->event);

		put_share(share);
		put_count(section, samples_of(reason));
		printf("  %s: %s\n", dwt_reason_name(reason->reason),
		       dwt_reason_description(reason->reason));
		if (share >= section->report->cutoff && reason->reason != DWT_REASON_JIT_NO_TYPES)
			put_sites(section->report, reason, section->event,
				  SHARE_WIDTH + section->count_width + 5);
	}
}

/* These samples are among the unresolved ones. */
static void put_jit_code(const struct section *section)
{
	struct groups sites = split(section->report, section->event, DWT_BY_SITE);
	size_t shown = 0, limit = MAX(section->report->top_sites, JIT_SITES);

	for (size_t i = 0; i < sites.count && shown < limit; i++) {
		const struct dwt_group *site = sites.items[i];

		if (!site->jit || count_of(site, DWT_COUNT_RESOLVED) > 0)
			continue;
		if (shown > 0 && share_of(site, section->event) < section->report->cutoff)
			break;
		if (shown++ == 0) {
			putchar('\n');
			set_style(STYLE_BOLD);
			fputs("JIT code", stdout);
			set_style(STYLE_PLAIN);
			puts(" without types, by function and line");
		}
		put_site(section->report, site, share_of(site, section->event), SHARE_WIDTH - 4);
	}
}

static void put_event(const struct report *report, const struct report_event *event)
{
	uint64_t samples = samples_of(event->group);
	uint64_t resolved = count_of(event->group, DWT_COUNT_RESOLVED);
	const struct section section = {
		.report = report,
		.event = event->group,
		.count_width = MAX(strlen(with_commas(samples).text), strlen("samples")) + 1,
		.has_latency = count_of(event->group, DWT_COUNT_WEIGHTED) > 0,
	};
	struct groups types = split(report, event->group, DWT_BY_TYPE);
	size_t shown = MIN(types.count, report->top_types);

	putchar('\n');
	set_style(STYLE_BOLD);
	fputs("Event ", stdout);
	put_text(stdout, event->event.name);
	set_style(STYLE_PLAIN);
	printf(": %s sample%s, %s with a type (%.1f%%)\n", with_commas(samples).text,
	       plural(samples), with_commas(resolved).text, percent_of(resolved, samples));
	put_notes(event_notes(report, event));
	if (shown > 0)
		put_type_table(&section, types, shown);
	for (size_t i = 0; i < shown; i++)
		if (i == 0 || share_of(types.items[i], event->group) >= report->cutoff)
			put_type(&section, types.items[i]);
	put_unresolved(&section);
	put_jit_code(&section);
}

void put_text_report(const struct report *report)
{
	const struct dwt_recording_summary *summary = &report->source.summary;

	put_text(stdout, report->source.path);
	printf(": %s sample%s", with_commas(summary->sample_records).text,
	       plural(summary->sample_records));
	if (summary->architecture) {
		fputs(", ", stdout);
		put_text(stdout, summary->architecture);
	}
	if (report->source.line_size)
		printf(", %" PRIu32 "-byte cache lines", report->source.line_size);
	putchar('\n');
	put_notes(recording_notes(report));
	for (size_t i = 0; i < report->event_count; i++)
		if (report->events[i].group)
			put_event(report, &report->events[i]);
}
