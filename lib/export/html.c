/*
 * The report as one page that needs nothing else: for each event, lists with a sheet for each row.
 */
#include <inttypes.h>

#include "export/html.h"
#include "export/html_assets.h"

/* All but the last are as in enum dwt_view. */
enum list_kind {
	LIST_TYPES,
	LIST_OWNERS,
	LIST_CALLERS,
	LIST_ALLOCATIONS,
	LIST_SOURCE,
	LIST_COUNT,
};

static const struct {
	const char *id, *tab, *heading;
} lists[LIST_COUNT] = {
	{ "type", "Types", "Type or owner" }, { "owner", "Owners", "Owner" },
	{ "caller", "Callers", "Caller" },    { "allocation", "Allocations", "Allocation" },
	{ "source", "Source", "Function" },
};

struct page_list {
	const struct report *report;
	const struct dwt_group *event;
	enum list_kind kind;
	struct groups rows;
	size_t shown;
};

static void put_notes(struct writer *out, struct report_notes notes)
{
	for (size_t i = 0; i < notes.count; i++) {
		dwi_put(out, "<p>");
		dwi_put_html(out, notes.items[i]);
		dwi_put_line(out, "</p>");
	}
}

static struct page_list make_list(const struct report *report, const struct dwt_group *event,
				  enum list_kind kind)
{
	struct page_list list = { .report = report, .event = event, .kind = kind };

	if (kind == LIST_SOURCE)
		list.rows =
			dwi_split(report, report->top_sites ? event : NULL, DWT_BY_OWN_FUNCTION);
	else if (kind == LIST_ALLOCATIONS ? dwi_count_of(event, DWT_COUNT_IN_BLOCKS) > 0
					  : kind != LIST_CALLERS || report->has_stacks ||
						    report->view == DWT_VIEW_CALLERS)
		list.rows = dwi_split(report, event, dwi_top_level(report, (enum dwt_view)kind));
	list.shown = MIN(list.rows.count, report->top_types);
	return list;
}

static struct sheet sheet_of(const struct page_list *list, size_t index)
{
	return (struct sheet){ list->report, list->event, list->rows.items[index],
			       dwi_format(list->report->out, "%s-%" PRIu32 "-%zu",
					  lists[list->kind].id, list->event->event, index) };
}

static void put_row_name(const struct page_list *list, const struct dwt_group *row)
{
	const struct report *report = list->report;

	dwi_put_code(report->out, list->kind == LIST_SOURCE ? dwi_code_name(report, row)
				  : list->kind == LIST_ALLOCATIONS
					  ? dwi_allocation_name(report, row->allocation)
				  : list->kind == LIST_CALLERS ? dwi_caller_name(report, row)
							       : dwi_data_name(report, row));
}

static void put_row_line(const struct page_list *list, const struct dwt_group *row)
{
	if (list->kind != LIST_CALLERS && list->kind != LIST_ALLOCATIONS)
		row = list->report->top_sites ? dwi_hottest(list->report, row, DWT_BY_OWN_SITE)
					      : NULL;
	dwi_put_line_name(list->report, row);
}

static void put_sheet(const struct page_list *list, size_t index)
{
	struct writer *out = list->report->out;
	struct sheet sheet = sheet_of(list, index);
	const struct dwt_group *row = sheet.group;

	dwi_printf(out, "<section id=\"%s\"><h3>", sheet.id);
	put_row_name(list, row);
	dwi_put(out, "</h3>\n<p>");
	if (row->type)
		dwi_printf(out, "%s; ", dwi_counted(out, dwt_type_size(row->type), "byte"));
	dwi_printf(out, "%s, %.1f%% of the event</p>\n",
		   dwi_counted(out, dwi_samples_of(row), "sample"), dwi_share_of(row, list->event));
	if (list->kind == LIST_SOURCE)
		dwi_put_source_sheet(&sheet);
	else if (list->kind == LIST_CALLERS)
		dwi_put_caller_sheet(&sheet);
	else if (list->kind == LIST_ALLOCATIONS)
		dwi_put_allocation_sheet(&sheet);
	else if (row->type)
		dwi_put_type_sheet(&sheet);
	else
		dwi_put_owner_sheet(&sheet);
	dwi_put_line(out, "</section>");
}

static void put_table(const struct page_list *list)
{
	struct writer *out = list->report->out;
	struct sheet sheet = sheet_of(list, 0);

	dwi_printf(out,
		   "<div class=\"list\"><table class=\"types\"><thead><tr>"
		   "<th class=\"name\"><button>%s</button></th>",
		   lists[list->kind].heading);
	dwi_put_count_cell_headings(&sheet, "<th><button>%s</button></th>");
	dwi_put(out, list->kind == LIST_TYPES ? "<th><button>Size</button></th>" : "");
	dwi_put_line(out, "</tr></thead><tbody>");
	for (size_t i = 0; i < list->shown; i++) {
		sheet = sheet_of(list, i);
		dwi_printf(out,
			   "<tr data-type=\"%s\"><td class=\"name\"><a href=\"#%s\" "
			   "draggable=\"false\">",
			   sheet.id, sheet.id);
		put_row_name(list, sheet.group);
		dwi_put(out, "</a>");
		put_row_line(list, sheet.group);
		dwi_put(out, "</td>");
		dwi_put_count_cells(&sheet, sheet.group, list->event);
		if (list->kind == LIST_TYPES)
			dwi_put_number_cell(
				out, sheet.group->type ? dwt_type_size(sheet.group->type) : 0);
		dwi_put_line(out, "</tr>");
	}
	dwi_put_line(out, "</tbody></table>");
	if (list->shown < list->rows.count)
		dwi_printf(out, "<p>and %zu more (--top)</p>\n", list->rows.count - list->shown);
	dwi_put_line(out, "</div>");
}

static void put_list(const struct page_list *list)
{
	struct writer *out = list->report->out;

	dwi_put_line(out, "<div class=\"panes\">");
	put_table(list);
	dwi_put_line(out, "<div class=\"sheets\">");
	for (size_t i = 0; i < list->shown; i++)
		put_sheet(list, i);
	dwi_put_line(out, "</div></div>");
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
		dwi_put_number_cell(out, dwi_samples_of(reason));
		dwi_printf(out, "<td class=\"name\"><details><summary>%s <span class=\"remark\">",
			   dwt_reason_name(reason->reason));
		dwi_put_html(out, dwt_reason_description(reason->reason));
		dwi_put(out, "</span></summary>");
		dwi_put_site_list(report, reason);
		dwi_put_line(out, "</details></td></tr>");
	}
	dwi_put_line(out, "</tbody></table>");
}

static void put_event(const struct report *report, const struct report_event *event)
{
	struct writer *out = report->out;
	struct page_list made[LIST_COUNT];

	dwi_printf(out, "<article id=\"event-%" PRIu32 "\"><h2>", event->group->event);
	dwi_put_html(out, event->event.name);
	dwi_printf(out, ": %s</h2>\n", dwi_event_headline(report, event->group));
	put_notes(out, dwi_event_notes(report, event));
	dwi_put(out, "<nav>");
	for (int kind = 0; kind < LIST_COUNT; kind++) {
		made[kind] = make_list(report, event->group, kind);
		if (made[kind].shown)
			dwi_printf(out, "<a href=\"#%s\">%s</a> ", sheet_of(&made[kind], 0).id,
				   lists[kind].tab);
	}
	dwi_put_line(out, "</nav>");
	for (int kind = 0; kind < LIST_COUNT; kind++)
		if (made[kind].shown)
			put_list(&made[kind]);
	put_unresolved(report, event->group);
	dwi_put_line(out, "</article>");
}

static void put_event_links(const struct report *report)
{
	struct writer *out = report->out;

	dwi_put(out, "<nav id=\"events\">");
	VEC_FOR_EACH(event, &report->events) {
		if (!event->group)
			continue;
		dwi_printf(out, "<a href=\"#event-%" PRIu32 "\">", event->group->event);
		dwi_put_html(out, event->event.name);
		dwi_put(out, "</a> ");
	}
	dwi_put_line(out, "</nav>");
}

void dwi_write_html(const struct report *report)
{
	struct writer *out = report->out;

	dwi_put(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
		     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		     "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>dwtype: ");
	dwi_put_html(out, report->title);
	dwi_printf(out,
		   "</title>\n<style>\n%s%s</style><script>%s</script></head>\n<body><h1>dwtype: ",
		   html_style, html_map_style, html_first_script);
	dwi_put_html(out, report->title);
	dwi_put_line(out, "</h1>");
	put_notes(out, dwi_recording_notes(report));
	if (dwi_sampled_event_count(report) == 0)
		dwi_put_line(out, "<p>No samples.</p>");
	else
		dwi_put_line(out,
			     "<input type=\"search\" id=\"search\" hidden aria-label=\"Search\" "
			     "placeholder=\"Find a type, member or function\">");
	if (dwi_sampled_event_count(report) > 1)
		put_event_links(report);
	for (size_t i = 0; i < report->events.count; i++)
		if (report->events.items[i].group)
			put_event(report, &report->events.items[i]);
	dwi_printf(out, "<script>\n%s%s</script></body></html>\n", html_view_script,
		   html_input_script);
}
