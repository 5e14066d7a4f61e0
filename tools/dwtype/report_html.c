/* The report as one page that needs nothing else: sortable types, heat maps and source lines. */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "report.h"
#include "report_html_assets.h"
#include "text.h"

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
	struct layout layout;
	bool has_latency;
	char id[48];
};

/* A member as the heat map shows it, from bit to bit. */
struct block {
	size_t row;
	double start, end;
};

static void put_notes(struct notes notes)
{
	for (size_t i = 0; i < notes.count; i++) {
		fputs("<p>", stdout);
		put_html(notes.items[i]);
		puts("</p>");
	}
	free_notes(&notes);
}

/* The whole name is there for a pointer that rests on it. */
static void put_name(const char *name, size_t width)
{
	char *shortened = shortened_name(name, width);

	fputs("<code", stdout);
	if (put_text(NULL, name) > width) {
		fputs(" title=\"", stdout);
		put_html(name);
		putchar('"');
	}
	putchar('>');
	put_html(shortened);
	fputs("</code>", stdout);
	free(shortened);
}

static void put_number_cell(uint64_t number)
{
	printf("<td>%s</td>", number ? with_commas(number).text : "");
}

static void put_count_cells(const struct dwt_group *group, const struct dwt_group *whole,
			    bool has_latency)
{
	double share = share_of(group, whole);

	printf(group ? "<td class=\"share\" style=\"--heat:%.3f\">%.1f%%</td>" : "<td></td>",
	       share / 100, share);
	put_number_cell(samples_of(group));
	put_number_cell(count_of(group, DWT_COUNT_READS));
	put_number_cell(count_of(group, DWT_COUNT_WRITES));
	if (has_latency)
		put_number_cell(group ? (uint64_t)mean_latency(group->counts) : 0);
}

/* The pattern has one %s, for the heading. */
static void put_count_headings(const char *pattern, bool has_latency)
{
	static const char *const headings[] = { "Share", "Samples", "Reads", "Writes", "Latency" };

	for (size_t i = 0; i < COUNT_OF(headings) - !has_latency; i++)
		printf(pattern, headings[i]);
}

static void put_source_text(const struct report *report, const struct dwt_group *site)
{
	bool is_newer = false;
	char *text = report->sources ? source_text(report->sources, site, &is_newer) : NULL;

	if (!text)
		return;
	fputs(is_newer ? " <span>(newer than the build)</span><pre>" : "<pre>", stdout);
	put_html(text);
	fputs("</pre>", stdout);
	free(text);
}

static void put_sites(const struct report *report, const struct dwt_group *group)
{
	struct groups sites = split(report, group, DWT_BY_SITE);
	size_t shown = MIN(sites.count, report->top_sites);
	char *levels = describe_levels(group->counts);

	printf(*levels ? "<ul><li><span>" : "<ul>");
	put_html(levels);
	printf(*levels ? "</span></li>\n" : "\n");
	free(levels);
	for (size_t i = 0; i < shown; i++) {
		const struct dwt_group *site = sites.items[i];
		char *name = code_name(site);

		printf("<li><b>%.0f%%</b>", share_of(site, group));
		put_name(name, NAME_WIDTH);
		if (site->file) {
			fputs(" <span title=\"", stdout);
			put_html(site->file);
			fputs("\">", stdout);
			put_html(base_name(site->file));
			printf(":%" PRIu32 "</span>", site->line);
			put_source_text(report, site);
		}
		puts("</li>");
		free(name);
	}
	if (shown < sites.count)
		printf("<li><b></b><span>and %zu more</span></li>", sites.count - shown);
	fputs("</ul>", stdout);
}

/* A click on the name opens the group's sites. group may be NULL. */
static void put_name_with_sites(const struct report *report, const char *name,
				const struct dwt_group *group)
{
	fputs(group ? "<details><summary>" : "", stdout);
	put_name(name, DECLARATION_WIDTH);
	if (group) {
		fputs("</summary>", stdout);
		put_sites(report, group);
		fputs("</details>", stdout);
	}
}

static void put_layout_row(const struct sheet *sheet, size_t index)
{
	const struct dwt_row *row = &sheet->layout.rows[index];
	bool has_place = row->kind != DWT_ROW_CLOSE && row->kind != DWT_ROW_CACHE_LINE;
	const struct dwt_group *group = has_place ? row->group : NULL;
	char *text = describe_row(sheet->report, row);

	printf("<tr id=\"%s-%zu\" class=\"%s%s\">", sheet->id, index,
	       row->declaration ? "member" : "remark",
	       row->kind == DWT_ROW_CACHE_LINE ? " boundary" : "");
	put_count_cells(row->kind == DWT_ROW_OPEN ? NULL : group, sheet->type, sheet->has_latency);
	printf(has_place ? "<td>%" PRIu64 : "<td>", row->offset);
	printf(row->declaration && row->bit_size ? ":%" PRIu32 "</td>" : "</td>", row->bit_offset);
	put_number_cell(has_place ? row->size : 0);
	printf("<td class=\"name\" style=\"padding-left:%" PRIu32 "px\">", 16 + 16 * row->depth);
	put_name_with_sites(sheet->report, text, group);
	puts("</td></tr>");
	free(text);
}

/* Nested structs are opened up. An array or a union is one block: its parts have no one place. */
static size_t find_blocks(const struct layout *layout, struct block **blocks)
{
	uint32_t deepest = UINT32_MAX;
	size_t count = 0;

	for (size_t i = 0; i < layout->count; i++) {
		const struct dwt_row *row = &layout->rows[i];
		struct block block = { i, (double)row->offset * 8 + row->bit_offset, 0 };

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
			APPEND(*blocks, count, block);
	}
	return count;
}

static void put_cell(const struct sheet *sheet, const struct block *block, double line_start,
		     double line_bits, double hottest)
{
	const struct dwt_row *row = &sheet->layout.rows[block->row];
	double left = MAX(block->start, line_start),
	       right = MIN(block->end, line_start + line_bits);
	double share = share_of(row->group, sheet->type);
	char *text = describe_row(sheet->report, row);

	if (row->group)
		printf("<a href=\"#%s-%zu\"", sheet->id, block->row);
	else
		fputs("<span", stdout);
	printf(" class=\"cell\" style=\"left:%.3f%%;width:%.3f%%;--heat:%.2f;z-index:%.0f\" "
	       "title=\"",
	       percent_of(left - line_start, line_bits), percent_of(right - left, line_bits),
	       sqrt(percent_of(share, hottest) / 100), ceil(share));
	put_html(*row->path ? row->path : text);
	printf(": offset %" PRIu64 ", size %" PRIu64 ", %.1f%%\">", row->offset, row->size, share);
	if (percent_of(right - left, line_bits) >= NARROWEST_LABEL)
		put_html(row->name ? row->name : row->path);
	puts(row->group ? "</a>" : "</span>");
	free(text);
}

/* The start of the next line that is worth a row, or infinity. */
static double next_line(const struct block *blocks, size_t count, double from, double line_bits)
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
	uint32_t line_size = sheet->report->source.line_size;
	double line_bits = 8.0 * (line_size ? line_size : ROW_WITHOUT_LINES), hottest = 0;
	double type_bits = 8.0 * (double)dwt_type_size(sheet->type->type), from = 0, line;
	struct block *blocks = NULL;
	size_t count = find_blocks(&sheet->layout, &blocks), first = 0;

	for (size_t i = 0; i < count; i++)
		hottest = MAX(hottest,
			      share_of(sheet->layout.rows[blocks[i].row].group, sheet->type));
	puts("<div class=\"map\">");
	while (first < count &&
	       (line = next_line(blocks + first, count - first, from, line_bits)) < MAP_END) {
		if (line > from)
			printf("<p>%s more bytes</p>\n",
			       with_commas((uint64_t)(line - from) / 8).text);
		printf("<div class=\"line\" data-offset=\"%.0f\" style=\"--used:%.3f%%\">\n",
		       line / 8, MAX(0, MIN(100, percent_of(type_bits - line, line_bits))));
		from = line + line_bits;
		for (size_t i = first; i < count && blocks[i].start < from; i++)
			if (blocks[i].end > line)
				put_cell(sheet, &blocks[i], line, line_bits, hottest);
		puts("</div>");
		while (first < count && blocks[first].end <= from)
			first++;
	}
	printf("<p>Each row is %s%.0f bytes. Hatched bytes are unused. Click a member for the "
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
	put_heat_map(sheet);
	fputs("<table><thead><tr>", stdout);
	put_count_headings("<th>%s</th>", sheet->has_latency);
	puts("<th>Offset</th><th>Size</th><th class=\"name\">Member</th></tr></thead><tbody>");
	for (size_t i = 0; i < sheet->layout.count; i++)
		put_layout_row(sheet, i);
	puts("</tbody></table>");
}

static void put_variables(const struct sheet *sheet, struct groups variables)
{
	size_t shown = 0;

	fputs("<table><thead><tr>", stdout);
	put_count_headings("<th>%s</th>", sheet->has_latency);
	puts("<th class=\"name\">Variable, or pointer to it</th></tr></thead><tbody>");
	for (; shown < variables.count; shown++) {
		const struct dwt_group *variable = variables.items[shown];

		if (shown > 0 && share_of(variable, sheet->type) < sheet->report->cutoff)
			break;
		fputs("<tr>", stdout);
		put_count_cells(variable, sheet->type, sheet->has_latency);
		fputs("<td class=\"name\">", stdout);
		put_name_with_sites(sheet->report, variable_name(variable), variable);
		puts("</td></tr>");
	}
	puts("</tbody></table>");
	if (shown < variables.count)
		printf("<p>and %zu more (--cutoff)</p>\n", variables.count - shown);
}

static void put_sheet(const struct report *report, const struct dwt_group *type,
		      const struct dwt_group *event)
{
	struct sheet sheet = { report, type, lay_out(report, type, FOLD_RUN),
			       count_of(event, DWT_COUNT_WEIGHTED) > 0, "" };
	struct groups variables = variables_of_scalar(report, type);
	uint64_t size = dwt_type_size(type->type);

	name_sheet(sheet.id, sizeof(sheet.id), type);
	printf("<section id=\"%s\"><h3>", sheet.id);
	put_name(dwt_type_name(type->type), 4 * DECLARATION_WIDTH);
	printf("</h3>\n<p>%s byte%s; %s sample%s, %.1f%% of the event</p>\n",
	       with_commas(size).text, plural(size), with_commas(samples_of(type)).text,
	       plural(samples_of(type)), share_of(type, event));
	if (variables.count)
		put_variables(&sheet, variables);
	else
		put_members(&sheet);
	puts("</section>");
	free_layout(&sheet.layout);
	check_output();
}

static void put_type_table(const struct dwt_group *event, struct groups types, size_t shown)
{
	bool has_latency = count_of(event, DWT_COUNT_WEIGHTED) > 0;

	fputs("<div class=\"list\"><table class=\"types\"><thead><tr>"
	      "<th class=\"name\"><button>Type</button></th>",
	      stdout);
	put_count_headings("<th><button>%s</button></th>", has_latency);
	puts("<th><button>Size</button></th></tr></thead><tbody>");
	for (size_t i = 0; i < shown; i++) {
		const struct dwt_group *type = types.items[i];
		char id[48];

		name_sheet(id, sizeof(id), type);
		printf("<tr data-type=\"%s\"><td class=\"name\"><a href=\"#%s\">", id, id);
		put_name(dwt_type_name(type->type), NAME_WIDTH);
		fputs("</a></td>", stdout);
		put_count_cells(type, event, has_latency);
		put_number_cell(dwt_type_size(type->type));
		puts("</tr>");
	}
	puts("</tbody></table>");
	if (shown < types.count)
		printf("<p>and %zu more (--top)</p>\n", types.count - shown);
	puts("</div>");
}

static void put_unresolved(const struct report *report, const struct dwt_group *event)
{
	struct groups reasons = split(report, event, DWT_BY_REASON);

	if (reasons.count == 0)
		return;
	puts("<h3>Not resolved</h3><table><tbody>");
	for (size_t i = 0; i < reasons.count; i++) {
		const struct dwt_group *reason = reasons.items[i];

		printf("<tr><td>%.1f%%</td>", share_of(reason, event));
		put_number_cell(samples_of(reason));
		printf("<td class=\"name\"><details><summary>%s <span class=\"remark\">",
		       dwt_reason_name(reason->reason));
		put_html(dwt_reason_description(reason->reason));
		fputs("</span></summary>", stdout);
		put_sites(report, reason);
		puts("</details></td></tr>");
	}
	puts("</tbody></table>");
}

static void put_event(const struct report *report, const struct report_event *event)
{
	struct groups types = split(report, event->group, DWT_BY_TYPE);
	size_t shown = MIN(types.count, report->top_types);
	uint64_t samples = samples_of(event->group);

	fputs("<h2>", stdout);
	put_html(event->event.name);
	printf(": %s sample%s, %.1f%% with a type</h2>\n", with_commas(samples).text,
	       plural(samples), percent_of(count_of(event->group, DWT_COUNT_RESOLVED), samples));
	put_notes(event_notes(report, event));
	if (shown == 0) {
		put_unresolved(report, event->group);
		return;
	}
	puts("<div class=\"panes\"><div>");
	put_type_table(event->group, types, shown);
	put_unresolved(report, event->group);
	puts("</div><div>");
	for (size_t i = 0; i < shown; i++)
		put_sheet(report, types.items[i], event->group);
	puts("</div></div>");
}

void put_html_report(const struct report *report)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>dwtype: ",
	      stdout);
	put_html(report->source.path);
	printf("</title>\n<style>\n%s</style></head>\n<body><h1>dwtype: ", html_style);
	put_html(report->source.path);
	puts("</h1>");
	put_notes(recording_notes(report));
	if (sampled_event_count(report) == 0)
		puts("<p>No samples.</p>");
	for (size_t i = 0; i < report->event_count; i++)
		if (report->events[i].group)
			put_event(report, &report->events[i]);
	printf("<script>\n%s</script></body></html>\n", html_script);
}
