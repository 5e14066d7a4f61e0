/* The report as one page that needs nothing else: sortable types, heat maps and source lines. */
#include <inttypes.h>
#include <math.h>

#include "export/html_assets.h"
#include "export/report.h"

/* In bits: past it, a double no longer tells one line from the next. */
#define MAP_END 0x1p50

enum {
	FOLD_RUN = 200,		/* a page can hold more than a terminal */
	ROW_WITHOUT_LINES = 64, /* bytes in a row of the map, if the cache line is unknown */
	LINES_OF_A_MEMBER = 2,	/* the map skips the middle of a longer member */
	NARROWEST_LABEL = 3,	/* percent of a row */
	NAME_WIDTH = 60,
	DECLARATION_WIDTH = 100,
};

/* One type's part of the page. */
struct sheet {
	const struct report *report;
	const struct dwt_group *type;
	struct layout_rows layout;
	bool has_latency;
	char id[48];
};

/* A member as the heat map shows it, from bit to bit. */
struct heat_block {
	size_t row;
	double start, end;
};

static void put_notes(struct writer *out, struct report_notes notes)
{
	for (size_t i = 0; i < notes.count; i++) {
		dwi_put(out, "<p>");
		dwi_put_html(out, notes.items[i]);
		dwi_put_line(out, "</p>");
	}
}

/* The whole name is there for a pointer that rests on it. */
static void put_name(struct writer *out, const char *name, size_t width)
{
	const char *shortened = dwi_shortened(out, name, width);

	dwi_put(out, "<code");
	if (dwi_columns(out, name) > width) {
		dwi_put(out, " title=\"");
		dwi_put_html(out, name);
		dwi_put(out, "\"");
	}
	dwi_put(out, ">");
	dwi_put_html(out, shortened);
	dwi_put(out, "</code>");
}

static void put_number_cell(struct writer *out, uint64_t number)
{
	dwi_printf(out, "<td>%s</td>", number ? dwi_with_commas(out, number) : "");
}

static void put_count_cells(struct writer *out, const struct dwt_group *group,
			    const struct dwt_group *whole, bool has_latency)
{
	double share = dwi_share_of(group, whole);

	dwi_printf(out,
		   group ? "<td class=\"share\" style=\"--heat:%.3f\">%.1f%%</td>" : "<td></td>",
		   share / 100, share);
	put_number_cell(out, dwi_samples_of(group));
	put_number_cell(out, dwi_count_of(group, DWT_COUNT_READS));
	put_number_cell(out, dwi_count_of(group, DWT_COUNT_WRITES));
	if (has_latency)
		put_number_cell(out, group ? (uint64_t)dwi_mean_latency(group->counts) : 0);
}

/* The pattern has one %s, for the heading. */
static void put_count_headings(struct writer *out, const char *pattern, bool has_latency)
{
	static const char *const headings[] = { "Share", "Samples", "Reads", "Writes", "Latency" };

	for (size_t i = 0; i < ARRAY_SIZE(headings) - !has_latency; i++)
		dwi_printf(out, pattern, headings[i]);
}

static void put_source_text(const struct report *report, const struct dwt_group *site)
{
	struct writer *out = report->out;
	bool is_newer = false;
	const char *text =
		report->sources ? dwi_source_text(out, report->sources, site, &is_newer) : NULL;

	if (!text)
		return;
	dwi_put(out, is_newer ? " <span>(newer than the build)</span><pre>" : "<pre>");
	dwi_put_html(out, text);
	dwi_put(out, "</pre>");
}

static void put_sites(const struct report *report, const struct dwt_group *group)
{
	struct writer *out = report->out;
	struct groups sites = dwi_split(report, group, DWT_BY_SITE);
	size_t shown = MIN(sites.count, report->top_sites);
	const char *levels = dwi_describe_levels(report, group->counts);

	dwi_printf(out, *levels ? "<ul><li><span>" : "<ul>");
	dwi_put_html(out, levels);
	dwi_printf(out, *levels ? "</span></li>\n" : "\n");
	for (size_t i = 0; i < shown; i++) {
		const struct dwt_group *site = sites.items[i];
		const char *name = dwi_code_name(report, site);

		dwi_printf(out, "<li><b>%.0f%%</b>", dwi_share_of(site, group));
		put_name(out, name, NAME_WIDTH);
		if (site->file) {
			dwi_put(out, " <span title=\"");
			dwi_put_html(out, site->file);
			dwi_put(out, "\">");
			dwi_put_html(out, dwi_base_name(site->file));
			dwi_printf(out, ":%" PRIu32 "</span>", site->line);
			put_source_text(report, site);
		}
		dwi_put_line(out, "</li>");
	}
	if (shown < sites.count)
		dwi_printf(out, "<li><b></b><span>and %zu more</span></li>", sites.count - shown);
	dwi_put(out, "</ul>");
}

/* A click on the name opens the group's sites. group may be NULL. */
static void put_name_with_sites(const struct report *report, const char *name,
				const struct dwt_group *group)
{
	struct writer *out = report->out;

	dwi_put(out, group ? "<details><summary>" : "");
	put_name(out, name, DECLARATION_WIDTH);
	if (group) {
		dwi_put(out, "</summary>");
		put_sites(report, group);
		dwi_put(out, "</details>");
	}
}

static void put_layout_row(const struct sheet *sheet, size_t index)
{
	struct writer *out = sheet->report->out;
	const struct dwt_row *row = &sheet->layout.rows[index];
	bool has_place = row->kind != DWT_ROW_CLOSE && row->kind != DWT_ROW_CACHE_LINE;
	const struct dwt_group *group = has_place ? row->group : NULL;
	const char *text = dwi_describe_row(sheet->report, row);

	dwi_printf(out, "<tr id=\"%s-%zu\" class=\"%s%s\">", sheet->id, index,
		   row->declaration ? "member" : "remark",
		   row->kind == DWT_ROW_CACHE_LINE ? " boundary" : "");
	put_count_cells(out, row->kind == DWT_ROW_OPEN ? NULL : group, sheet->type,
			sheet->has_latency);
	dwi_printf(out, has_place ? "<td>%" PRIu64 : "<td>", row->offset);
	dwi_printf(out, row->declaration && row->bit_size ? ":%" PRIu32 "</td>" : "</td>",
		   row->bit_offset);
	put_number_cell(out, has_place ? row->size : 0);
	dwi_printf(out, "<td class=\"name\" style=\"padding-left:%" PRIu32 "px\">",
		   16 + 16 * row->depth);
	put_name_with_sites(sheet->report, text, group);
	dwi_put_line(out, "</td></tr>");
}

/* Nested structs are opened up. An array or a union is one block: its parts have no one place. */
static size_t find_blocks(const struct layout_rows *layout, struct heat_block *blocks)
{
	uint32_t deepest = UINT32_MAX;
	size_t count = 0;

	for (size_t i = 0; i < layout->count; i++) {
		const struct dwt_row *row = &layout->rows[i];
		struct heat_block block = { i, (double)row->offset * 8 + row->bit_offset, 0 };

		if (row->depth > deepest)
			continue;
		deepest = UINT32_MAX;
		if (row->kind == DWT_ROW_OPEN && dwt_type_kind(row->type) != DWT_TYPE_STRUCT)
			deepest = row->depth;
		else if (row->kind != DWT_ROW_MEMBER && row->kind != DWT_ROW_FOLDED)
			continue;
		/* A flexible array has no size, and may be hot. */
		block.end = block.start + (row->bit_size ? row->bit_size
					   : row->size	 ? (double)row->size * 8
					   : row->group	 ? 64
							 : 0);
		if (block.end > block.start)
			blocks[count++] = block;
	}
	return count;
}

static void put_cell(const struct sheet *sheet, const struct heat_block *block, double line_start,
		     double line_bits, double hottest)
{
	struct writer *out = sheet->report->out;
	const struct dwt_row *row = &sheet->layout.rows[block->row];
	double left = MAX(block->start, line_start),
	       right = MIN(block->end, line_start + line_bits);
	double share = dwi_share_of(row->group, sheet->type);
	const char *text = dwi_describe_row(sheet->report, row);

	if (row->group)
		dwi_printf(out, "<a href=\"#%s-%zu\"", sheet->id, block->row);
	else
		dwi_put(out, "<span");
	dwi_printf(out,
		   " class=\"cell\" style=\"left:%.3f%%;width:%.3f%%;--heat:%.2f;z-index:%.0f\" "
		   "title=\"",
		   dwi_percent(left - line_start, line_bits), dwi_percent(right - left, line_bits),
		   sqrt(dwi_percent(share, hottest) / 100), ceil(share));
	dwi_put_html(out, *row->path ? row->path : text);
	dwi_printf(out, ": offset %" PRIu64 ", size %" PRIu64 ", %.1f%%\">", row->offset, row->size,
		   share);
	if (dwi_percent(right - left, line_bits) >= NARROWEST_LABEL)
		dwi_put_html(out, row->name ? row->name : row->path);
	dwi_put_line(out, row->group ? "</a>" : "</span>");
}

/* The start of the next line that is worth a row, or infinity. */
static double next_line(const struct heat_block *blocks, size_t count, double from,
			double line_bits)
{
	double next = INFINITY;

	for (size_t i = 0; i < count && blocks[i].start < next; i++) {
		double first = floor(blocks[i].start / line_bits) * line_bits;
		double last = floor((blocks[i].end - 1) / line_bits) * line_bits;

		if (last >= from)
			next = MIN(next, from < first + LINES_OF_A_MEMBER * line_bits
						 ? MAX(first, from)
						 : last);
	}
	return next;
}

static void put_heat_map(const struct sheet *sheet)
{
	struct writer *out = sheet->report->out;
	uint32_t line_size = sheet->report->summary.cache_line_size;
	double line_bits = 8.0 * (line_size ? line_size : ROW_WITHOUT_LINES), hottest = 0;
	double type_bits = 8.0 * (double)dwt_type_size(sheet->type->type), from = 0, line;
	struct heat_block *blocks = calloc(sheet->layout.count + 1, sizeof(*blocks));
	size_t count, first = 0;

	dwi_check_memory(out, blocks);
	if (!blocks)
		return;
	count = find_blocks(&sheet->layout, blocks);
	for (size_t i = 0; i < count; i++)
		hottest = MAX(hottest,
			      dwi_share_of(sheet->layout.rows[blocks[i].row].group, sheet->type));
	dwi_put_line(out, "<div class=\"map\">");
	while (first < count &&
	       (line = next_line(blocks + first, count - first, from, line_bits)) < MAP_END) {
		if (line > from)
			dwi_printf(out, "<p>%s more bytes</p>\n",
				   dwi_with_commas(out, (uint64_t)(line - from) / 8));
		dwi_printf(out,
			   "<div class=\"line\" data-offset=\"%.0f\" style=\"--used:%.3f%%\">\n",
			   line / 8, MAX(0, MIN(100, dwi_percent(type_bits - line, line_bits))));
		from = line + line_bits;
		for (size_t i = first; i < count && blocks[i].start < from; i++)
			if (blocks[i].end > line)
				put_cell(sheet, &blocks[i], line, line_bits, hottest);
		dwi_put_line(out, "</div>");
		while (first < count && blocks[first].end <= from)
			first++;
	}
	dwi_printf(out,
		   "<p>Each row is %s%.0f bytes. Hatched bytes are unused. Click a member for the "
		   "source lines that touch it.</p></div>\n",
		   line_size ? "a cache line of " : "", line_bits / 8);
	free(blocks);
}

static void name_sheet(char *id, size_t size, const struct dwt_group *type)
{
	snprintf(id, size, "type-%" PRIu32 "-%" PRIu32, type->event, dwt_type_id(type->type));
}

static void put_members(const struct sheet *sheet)
{
	struct writer *out = sheet->report->out;

	put_heat_map(sheet);
	dwi_put(out, "<table><thead><tr>");
	put_count_headings(out, "<th>%s</th>", sheet->has_latency);
	dwi_put_line(
		out,
		"<th>Offset</th><th>Size</th><th class=\"name\">Member</th></tr></thead><tbody>");
	for (size_t i = 0; i < sheet->layout.count; i++)
		put_layout_row(sheet, i);
	dwi_put_line(out, "</tbody></table>");
}

static void put_variables(const struct sheet *sheet, struct groups variables)
{
	struct writer *out = sheet->report->out;
	size_t shown = 0;

	dwi_put(out, "<table><thead><tr>");
	put_count_headings(out, "<th>%s</th>", sheet->has_latency);
	dwi_put_line(out, "<th class=\"name\">Variable, or pointer to it</th></tr></thead><tbody>");
	for (; shown < variables.count; shown++) {
		const struct dwt_group *variable = variables.items[shown];

		if (shown > 0 && dwi_share_of(variable, sheet->type) < sheet->report->cutoff)
			break;
		dwi_put(out, "<tr>");
		put_count_cells(out, variable, sheet->type, sheet->has_latency);
		dwi_put(out, "<td class=\"name\">");
		put_name_with_sites(sheet->report, dwi_variable_label(variable), variable);
		dwi_put_line(out, "</td></tr>");
	}
	dwi_put_line(out, "</tbody></table>");
	if (shown < variables.count)
		dwi_printf(out, "<p>and %zu more (--cutoff)</p>\n", variables.count - shown);
}

static void put_sheet(const struct report *report, const struct dwt_group *type,
		      const struct dwt_group *event)
{
	struct writer *out = report->out;
	struct sheet sheet = { report, type, dwi_lay_out(report, type, FOLD_RUN),
			       dwi_count_of(event, DWT_COUNT_WEIGHTED) > 0, "" };
	struct groups variables = dwi_variables_of_scalar(report, type);
	uint64_t size = dwt_type_size(type->type);

	name_sheet(sheet.id, sizeof(sheet.id), type);
	dwi_printf(out, "<section id=\"%s\"><h3>", sheet.id);
	put_name(out, dwt_type_name(type->type), 4 * DECLARATION_WIDTH);
	dwi_printf(out, "</h3>\n<p>%s; %s, %.1f%% of the event</p>\n",
		   dwi_counted(out, size, "byte"), dwi_counted(out, dwi_samples_of(type), "sample"),
		   dwi_share_of(type, event));
	if (variables.count)
		put_variables(&sheet, variables);
	else
		put_members(&sheet);
	dwi_put_line(out, "</section>");
}

static void put_type_table(struct writer *out, const struct dwt_group *event, struct groups types,
			   size_t shown)
{
	bool has_latency = dwi_count_of(event, DWT_COUNT_WEIGHTED) > 0;

	dwi_put(out, "<div class=\"list\"><table class=\"types\"><thead><tr>"
		     "<th class=\"name\"><button>Type</button></th>");
	put_count_headings(out, "<th><button>%s</button></th>", has_latency);
	dwi_put_line(out, "<th><button>Size</button></th></tr></thead><tbody>");
	for (size_t i = 0; i < shown; i++) {
		const struct dwt_group *type = types.items[i];
		char id[48];

		name_sheet(id, sizeof(id), type);
		dwi_printf(out, "<tr data-type=\"%s\"><td class=\"name\"><a href=\"#%s\">", id, id);
		put_name(out, dwt_type_name(type->type), NAME_WIDTH);
		dwi_put(out, "</a></td>");
		put_count_cells(out, type, event, has_latency);
		put_number_cell(out, dwt_type_size(type->type));
		dwi_put_line(out, "</tr>");
	}
	dwi_put_line(out, "</tbody></table>");
	if (shown < types.count)
		dwi_printf(out, "<p>and %zu more (--top)</p>\n", types.count - shown);
	dwi_put_line(out, "</div>");
}

static void put_unresolved(const struct report *report, const struct dwt_group *event)
{
	struct writer *out = report->out;
	struct groups reasons = dwi_split(report, event, DWT_BY_REASON);

	if (reasons.count == 0)
		return;
	dwi_put_line(out, "<h3>Not resolved</h3><table><tbody>");
	for (size_t i = 0; i < reasons.count; i++) {
		const struct dwt_group *reason = reasons.items[i];

		dwi_printf(out, "<tr><td>%.1f%%</td>", dwi_share_of(reason, event));
		put_number_cell(out, dwi_samples_of(reason));
		dwi_printf(out, "<td class=\"name\"><details><summary>%s <span class=\"remark\">",
			   dwt_reason_name(reason->reason));
		dwi_put_html(out, dwt_reason_description(reason->reason));
		dwi_put(out, "</span></summary>");
		put_sites(report, reason);
		dwi_put_line(out, "</details></td></tr>");
	}
	dwi_put_line(out, "</tbody></table>");
}

static void put_event(const struct report *report, const struct report_event *event)
{
	struct writer *out = report->out;
	struct groups types = dwi_split(report, event->group, DWT_BY_TYPE);
	size_t shown = MIN(types.count, report->top_types);
	uint64_t samples = dwi_samples_of(event->group);

	dwi_put(out, "<h2>");
	dwi_put_html(out, event->event.name);
	dwi_printf(out, ": %s, %.1f%% with a type</h2>\n", dwi_counted(out, samples, "sample"),
		   dwi_percent(dwi_count_of(event->group, DWT_COUNT_RESOLVED), samples));
	put_notes(out, dwi_event_notes(report, event));
	if (shown == 0) {
		put_unresolved(report, event->group);
		return;
	}
	dwi_put_line(out, "<div class=\"panes\"><div>");
	put_type_table(out, event->group, types, shown);
	put_unresolved(report, event->group);
	dwi_put_line(out, "</div><div>");
	for (size_t i = 0; i < shown; i++)
		put_sheet(report, types.items[i], event->group);
	dwi_put_line(out, "</div></div>");
}

void dwi_write_html(const struct report *report)
{
	struct writer *out = report->out;

	dwi_put(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
		     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		     "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>dwtype: ");
	dwi_put_html(out, report->title);
	dwi_printf(out, "</title>\n<style>\n%s</style></head>\n<body><h1>dwtype: ", html_style);
	dwi_put_html(out, report->title);
	dwi_put_line(out, "</h1>");
	put_notes(out, dwi_recording_notes(report));
	if (dwi_sampled_event_count(report) == 0)
		dwi_put_line(out, "<p>No samples.</p>");
	for (size_t i = 0; i < report->events.count; i++)
		if (report->events.items[i].group)
			put_event(report, &report->events.items[i]);
	dwi_printf(out, "<script>\n%s</script></body></html>\n", html_script);
}
