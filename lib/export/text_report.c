/* The report for a terminal: the hottest types, their layouts, and what has no type. */
#include <inttypes.h>
#include <string.h>

#include "export/report.h"

enum {
	INDENT = 4,
	SHARE_WIDTH = 7,
	FOLD_RUN = 3,
	JIT_SITES = 10, /* more than of other code: the source line is all that is known */
	OPERANDS_SHOWN = 2,
	PLACE_WIDTH = sizeof(" /* 12345  1234 */") - 1,
};

/* One event's part of the report. */
struct text_section {
	const struct report *report;
	const struct dwt_group *event;
	int count_width;
	bool has_latency;
};

static void put_notes(struct writer *out, struct report_notes notes)
{
	for (size_t i = 0; i < notes.count; i++) {
		dwi_put(out, "  ");
		dwi_put_text(out, notes.items[i]);
		dwi_put(out, "\n");
	}
}

static enum style heat_style(double percent)
{
	return percent >= 20 ? STYLE_HOT : percent >= 5 ? STYLE_WARM : STYLE_PLAIN;
}

static void put_share(struct writer *out, double percent)
{
	dwi_set_style(out, heat_style(percent));
	dwi_printf(out, "%*.1f%%", SHARE_WIDTH - 1, percent);
	dwi_set_style(out, STYLE_PLAIN);
}

static void put_count(const struct text_section *section, uint64_t count)
{
	struct writer *out = section->report->out;

	dwi_printf(out, " %*s", section->count_width, count ? dwi_with_commas(out, count) : ".");
}

/* The columns that put_counts() takes. */
static int counts_width(const struct text_section *section)
{
	return SHARE_WIDTH + (section->has_latency ? 4 : 3) * (section->count_width + 1);
}

static void put_count_headings(const struct text_section *section)
{
	struct writer *out = section->report->out;
	int width = section->count_width;

	dwi_printf(out, "%*s %*s %*s %*s", SHARE_WIDTH, "share", width, "samples", width, "reads",
		   width, "writes");
	if (section->has_latency)
		dwi_printf(out, " %*s", width, "latency");
}

/* Blank for a NULL group. */
static void put_counts(const struct text_section *section, const struct dwt_group *group,
		       const struct dwt_group *whole)
{
	struct writer *out = section->report->out;

	if (!group) {
		dwi_printf(out, "%*s", counts_width(section), "");
		return;
	}
	put_share(out, dwi_share_of(group, whole));
	put_count(section, dwi_samples_of(group));
	put_count(section, dwi_count_of(group, DWT_COUNT_READS));
	put_count(section, dwi_count_of(group, DWT_COUNT_WRITES));
	if (section->has_latency)
		put_count(section, (uint64_t)dwi_mean_latency(group->counts));
}

static void put_rest(const struct text_section *section, struct groups groups, size_t shown)
{
	struct writer *out = section->report->out;
	uint64_t samples = 0;

	for (size_t i = shown; i < groups.count; i++)
		samples += dwi_samples_of(groups.items[i]);
	if (samples == 0)
		return;
	dwi_set_style(out, STYLE_DIM);
	dwi_printf(out, "%*.1f%%", SHARE_WIDTH - 1,
		   dwi_percent(samples, dwi_samples_of(section->event)));
	put_count(section, samples);
	dwi_printf(out, "%*s%zu more type%s (--top)", counts_width(section) - SHARE_WIDTH + 2, "",
		   groups.count - shown, groups.count - shown == 1 ? "" : "s");
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

/* Its members, or the variables of a scalar. */
static void put_hottest_parts(const struct text_section *section, const struct dwt_group *type,
			      ptrdiff_t room)
{
	struct writer *out = section->report->out;
	struct groups variables = dwi_variables_of_scalar(section->report, type);
	struct groups parts =
		variables.count ? variables : dwi_split(section->report, type, DWT_BY_MEMBER);
	const char *separator = variables.count ? "  via " : "  ";

	dwi_set_style(out, STYLE_DIM);
	for (size_t i = 0; i < MIN(parts.count, 3); i++) {
		const struct dwt_group *part = parts.items[i];
		const char *name = variables.count ? part->variable : part->member;
		double share = dwi_share_of(part, type);

		if (!name)
			continue;
		room -= strlen(separator) + dwi_columns(out, name) + strlen(" 100%");
		if (room < 0 || share < 5)
			break;
		dwi_put(out, separator);
		dwi_put_text(out, name);
		dwi_printf(out, " %.0f%%", share);
		separator = ", ";
	}
	dwi_set_style(out, STYLE_PLAIN);
}

static void put_type_table(const struct text_section *section, struct groups types, size_t shown)
{
	struct writer *out = section->report->out;
	size_t room = out->columns - counts_width(section) - section->count_width - 3;

	dwi_put(out, "\n");
	dwi_set_style(out, STYLE_BOLD);
	put_count_headings(section);
	dwi_printf(out, " %*s  type", section->count_width, "size");
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
	for (size_t i = 0; i < shown; i++) {
		const struct dwt_group *type = types.items[i];

		put_counts(section, type, section->event);
		put_count(section, dwt_type_size(type->type));
		dwi_put(out, "  ");
		put_hottest_parts(section, type,
				  room - dwi_put_shortened(out, dwt_type_name(type->type), room));
		dwi_put(out, "\n");
	}
	put_rest(section, types, shown);
}

static void put_operands(const struct report *report, const struct dwt_group *site)
{
	struct writer *out = report->out;
	struct groups operands = dwi_split(report, site, DWT_BY_OPERAND);
	size_t shown = 0;

	for (size_t i = 0; i < operands.count && shown < OPERANDS_SHOWN; i++) {
		const struct dwt_group *operand = operands.items[i];

		if (operand->width)
			dwi_printf(out, "%s%s %" PRIu32 " at %+" PRId64, shown++ ? ", " : " (",
				   dwt_direction_name(operand->direction), operand->width,
				   operand->displacement);
	}
	dwi_put(out, shown ? ")" : "");
}

/* A line such as "90%  lookup  table.c:12". */
static void put_site(const struct report *report, const struct dwt_group *site, double share,
		     int indent)
{
	struct writer *out = report->out;
	const char *name = dwi_code_name(report, site);
	const char *place = "";

	if (site->file)
		place = dwi_format(out, "%s  %s:%" PRIu32, place, dwi_base_name(site->file),
				   site->line);
	else if (site->function && site->module)
		place = dwi_format(out, "%s  %s", place, dwi_base_name(site->module));
	dwi_set_style(out, STYLE_DIM);
	dwi_printf(out, "%*s%3.0f%%  ", indent, "", share);
	indent += strlen("100%  ");
	dwi_put_shortened(out, name, out->columns - indent - dwi_columns(out, place));
	dwi_put_text(out, place);
	if (site->jit && !site->type)
		put_operands(report, site);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

/* Past the first, a line is shown only if it matters to the whole. */
static void put_sites(const struct report *report, const struct dwt_group *group,
		      const struct dwt_group *whole, int indent)
{
	struct groups sites = dwi_split(report, group, DWT_BY_SITE);

	for (size_t i = 0; i < MIN(sites.count, report->top_sites); i++)
		if (i == 0 || dwi_share_of(sites.items[i], whole) >= report->cutoff)
			put_site(report, sites.items[i], dwi_share_of(sites.items[i], group),
				 indent);
}

static void put_remark(struct writer *out, int indent, const char *text)
{
	dwi_set_style(out, STYLE_DIM);
	dwi_printf(out, "%*s%s", indent, "", text);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

static void put_details(const struct text_section *section, const struct dwt_group *group,
			const struct dwt_group *type, int indent)
{
	struct writer *out = section->report->out;
	const char *levels = dwi_describe_levels(section->report, group->counts);

	if (*levels)
		put_remark(out, indent, levels);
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

static void put_place(struct writer *out, const struct dwt_row *row)
{
	dwi_set_style(out, STYLE_DIM);
	if (row->bit_size)
		dwi_printf(out, " /* %5" PRIu64 ":%" PRIu32 " %3" PRIu64 " */", row->offset,
			   row->bit_offset, row->size);
	else
		dwi_printf(out, " /* %5" PRIu64 " %5" PRIu64 " */", row->offset, row->size);
	dwi_set_style(out, STYLE_PLAIN);
}

static void put_row(const struct text_section *section, const struct dwt_group *type,
		    const struct dwt_row *row, size_t width)
{
	struct writer *out = section->report->out;
	const struct dwt_group *group = has_place(row) ? row->group : NULL;
	double share = dwi_share_of(group, type);
	bool is_hot = group && row->kind == DWT_ROW_MEMBER && share >= section->report->cutoff;
	const char *text = dwi_describe_row(section->report, row);
	size_t used = row_indent(row);

	/* The rows inside have the samples, and the column should add up. */
	put_counts(section, row->kind == DWT_ROW_OPEN ? NULL : group, type);
	dwi_printf(out, "  %*s", (int)used, "");
	dwi_set_style(out, is_hot ? heat_style(share) : row->declaration ? STYLE_PLAIN : STYLE_DIM);
	used += dwi_put_shortened(out, text, has_place(row) ? width - used : strlen(text));
	dwi_set_style(out, STYLE_PLAIN);
	if (has_place(row)) {
		dwi_printf(out, "%*s", (int)(width > used ? width - used : 0), "");
		put_place(out, row);
	}
	if (row->kind == DWT_ROW_MEMBER && row->covered)
		dwi_printf(out, " +%s wide", dwi_with_commas(out, row->covered));
	dwi_put(out, "\n");
	if (is_hot)
		put_details(section, group, type, counts_width(section) + 4 + row_indent(row));
}

static size_t declaration_width(const struct text_section *section,
				const struct layout_rows *layout)
{
	struct writer *out = section->report->out;
	size_t margins = counts_width(section) + 2 + PLACE_WIDTH, width = 0;
	size_t room = MAX(out->columns, margins + 24) - margins;

	for (size_t i = 0; i < layout->count; i++) {
		const char *text = dwi_describe_row(section->report, &layout->rows[i]);

		if (has_place(&layout->rows[i]))
			width = MAX(width, row_indent(&layout->rows[i]) + dwi_columns(out, text));
	}
	return MIN(MAX(width, 36), room);
}

static void put_totals(const struct text_section *section, const struct dwt_group *type)
{
	struct writer *out = section->report->out;
	uint64_t size = dwt_type_size(type->type),
		 line_size = section->report->summary.cache_line_size;
	size_t members = dwt_type_member_count(type->type);

	dwi_printf(out, "%*s  }; ", counts_width(section), "");
	dwi_set_style(out, STYLE_DIM);
	dwi_printf(out, "/* %s, %s", dwi_counted(out, size, "byte"),
		   dwi_counted(out, members, "member"));
	if (line_size) {
		uint64_t lines = size / line_size + (size % line_size != 0);

		dwi_printf(out, ", %s", dwi_counted(out, lines, "cache line"));
	}
	dwi_put(out, " */");
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

static void put_layout(const struct text_section *section, const struct dwt_group *type)
{
	struct writer *out = section->report->out;
	struct layout_rows layout = dwi_lay_out(section->report, type, FOLD_RUN);
	size_t width = declaration_width(section, &layout);

	dwi_set_style(out, STYLE_DIM);
	put_count_headings(section);
	dwi_printf(out, "%*s%*s", (int)width + 2, "", PLACE_WIDTH - 3, "offset  size");
	dwi_set_style(out, STYLE_PLAIN);
	dwi_printf(out, "\n%*s  ", counts_width(section), "");
	dwi_put_shortened(out, dwt_type_name(type->type), width + PLACE_WIDTH - 2);
	dwi_put_line(out, " {");
	for (size_t i = 0; i < layout.count; i++)
		put_row(section, type, &layout.rows[i], width);
	put_totals(section, type);
}

static void put_scalar(const struct text_section *section, const struct dwt_group *type)
{
	struct writer *out = section->report->out;
	struct groups variables = dwi_variables_of_scalar(section->report, type);
	int indent = counts_width(section) + 2;
	size_t shown = 0;

	if (variables.count == 0) {
		put_details(section, type, type, SHARE_WIDTH - 4);
		return;
	}
	dwi_set_style(out, STYLE_DIM);
	put_count_headings(section);
	put_remark(out, 2, "variable, or pointer to it");
	for (; shown < variables.count; shown++) {
		const struct dwt_group *variable = variables.items[shown];

		if (shown > 0 && dwi_share_of(variable, type) < section->report->cutoff)
			break;
		put_counts(section, variable, type);
		dwi_put(out, "  ");
		dwi_put_shortened(out, dwi_variable_label(variable), out->columns - indent);
		dwi_put(out, "\n");
		put_details(section, variable, type, indent + 2);
	}
	if (shown < variables.count) {
		const char *rest = dwi_format(out, "%zu more (--cutoff)", variables.count - shown);

		put_remark(out, indent, rest);
	}
}

static void put_type(const struct text_section *section, const struct dwt_group *type)
{
	struct writer *out = section->report->out;
	const char *summary = dwi_format(out, ": %s, %.1f%% of the event",
					 dwi_counted(out, dwi_samples_of(type), "sample"),
					 dwi_share_of(type, section->event));

	dwi_put(out, "\n");
	dwi_set_style(out, STYLE_BOLD);
	dwi_put_shortened(out, dwt_type_name(type->type), out->columns - strlen(summary));
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put_line(out, summary);
	if (dwt_type_member_count(type->type) > 0)
		put_layout(section, type);
	else
		put_scalar(section, type);
}

static bool is_about_file(enum dwt_reason reason)
{
	return reason == DWT_REASON_NO_DEBUG_INFO || reason == DWT_REASON_NO_FILE ||
	       reason == DWT_REASON_BUILD_ID_MISMATCH;
}

/* Every file that is wanted, however few its samples: only the busy ones get a warning. */
static void put_wanted_files(const struct text_section *section, const struct dwt_group *reason)
{
	struct writer *out = section->report->out;
	struct groups modules = dwi_split(section->report, reason, DWT_BY_MODULE);
	const int indent = SHARE_WIDTH + section->count_width + 5;
	int column = out->columns;

	dwi_set_style(out, STYLE_DIM);
	for (size_t i = 0; i < modules.count; i++) {
		const char *path = modules.items[i]->module,
			   *name = path ? dwi_base_name(path) : "[unknown]";
		const char *entry = dwi_format(out, " %s (%" PRIu64 ")", name,
					       dwi_samples_of(modules.items[i]));

		if (!i || (out->columns && column + dwi_columns(out, entry) > out->columns)) {
			dwi_printf(out, "%s%*s", i ? "\n" : "", indent + 2, i ? "" : "in");
			column = indent + 2;
		}
		dwi_put_text(out, entry);
		column += dwi_columns(out, entry);
	}
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

static void put_unresolved(const struct text_section *section)
{
	struct writer *out = section->report->out;
	struct groups reasons = dwi_split(section->report, section->event, DWT_BY_REASON);
	uint64_t samples =
		dwi_samples_of(section->event) - dwi_count_of(section->event, DWT_COUNT_RESOLVED);

	if (reasons.count == 0)
		return;
	dwi_put(out, "\n");
	dwi_set_style(out, STYLE_BOLD);
	dwi_put(out, "Not resolved");
	dwi_set_style(out, STYLE_PLAIN);
	dwi_printf(out, ": %s, %.1f%% of the event\n", dwi_counted(out, samples, "sample"),
		   dwi_percent(samples, dwi_samples_of(section->event)));
	for (size_t i = 0; i < reasons.count; i++) {
		const struct dwt_group *reason = reasons.items[i];
		double share = dwi_share_of(reason, section->event);

		put_share(out, share);
		put_count(section, dwi_samples_of(reason));
		dwi_printf(out, "  %s: %s\n", dwt_reason_name(reason->reason),
			   dwt_reason_description(reason->reason));
		if (is_about_file(reason->reason))
			put_wanted_files(section, reason);
		if (share >= section->report->cutoff && reason->reason != DWT_REASON_JIT_NO_TYPES)
			put_sites(section->report, reason, section->event,
				  SHARE_WIDTH + section->count_width + 5);
	}
}

/* These samples are among the unresolved ones. */
static void put_jit_code(const struct text_section *section)
{
	struct writer *out = section->report->out;
	struct groups sites = dwi_split(section->report, section->event, DWT_BY_SITE);
	size_t shown = 0, limit = MAX(section->report->top_sites, JIT_SITES);

	for (size_t i = 0; i < sites.count && shown < limit; i++) {
		const struct dwt_group *site = sites.items[i];

		if (!site->jit || dwi_count_of(site, DWT_COUNT_RESOLVED) > 0)
			continue;
		if (shown > 0 && dwi_share_of(site, section->event) < section->report->cutoff)
			break;
		if (shown++ == 0) {
			dwi_put(out, "\n");
			dwi_set_style(out, STYLE_BOLD);
			dwi_put(out, "JIT code");
			dwi_set_style(out, STYLE_PLAIN);
			dwi_put_line(out, " without types, by function and line");
		}
		put_site(section->report, site, dwi_share_of(site, section->event),
			 SHARE_WIDTH - 4);
	}
}

static void put_event(const struct report *report, const struct report_event *event)
{
	struct writer *out = report->out;
	uint64_t samples = dwi_samples_of(event->group);
	uint64_t resolved = dwi_count_of(event->group, DWT_COUNT_RESOLVED);
	const struct text_section section = {
		.report = report,
		.event = event->group,
		.count_width = MAX(strlen(dwi_with_commas(out, samples)), strlen("samples")) + 1,
		.has_latency = dwi_count_of(event->group, DWT_COUNT_WEIGHTED) > 0,
	};
	struct groups types = dwi_split(report, event->group, DWT_BY_TYPE);
	size_t shown = MIN(types.count, report->top_types);

	dwi_put(out, "\n");
	dwi_set_style(out, STYLE_BOLD);
	dwi_put(out, "Event ");
	dwi_put_text(out, event->event.name);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_printf(out, ": %s, %s with a type (%.1f%%)\n", dwi_counted(out, samples, "sample"),
		   dwi_with_commas(out, resolved), dwi_percent(resolved, samples));
	put_notes(out, dwi_event_notes(report, event));
	if (shown > 0)
		put_type_table(&section, types, shown);
	for (size_t i = 0; i < shown; i++)
		if (i == 0 || dwi_share_of(types.items[i], event->group) >= report->cutoff)
			put_type(&section, types.items[i]);
	put_unresolved(&section);
	put_jit_code(&section);
}

void dwi_write_text(const struct report *report)
{
	struct writer *out = report->out;
	const struct dwt_recording_summary *summary = &report->summary;

	dwi_put_text(out, report->title);
	dwi_printf(out, ": %s", dwi_counted(out, summary->sample_records, "sample"));
	if (summary->architecture) {
		dwi_put(out, ", ");
		dwi_put_text(out, summary->architecture);
	}
	if (report->summary.cache_line_size)
		dwi_printf(out, ", %" PRIu32 "-byte cache lines", report->summary.cache_line_size);
	dwi_put(out, "\n");
	put_notes(out, dwi_recording_notes(report));
	for (size_t i = 0; i < report->events.count; i++)
		if (report->events.items[i].group)
			put_event(report, &report->events.items[i]);
}
