/* Cells, names and lists of source lines, as every part of the page has them. */
#include "export/html.h"

void dwi_put_code(struct writer *out, const char *name)
{
	dwi_put(out, "<code>");
	dwi_put_html(out, dwi_escaped(out, DWT_ESCAPE_TERMINAL, name));
	dwi_put(out, "</code>");
}

void dwi_put_number_cell(struct writer *out, uint64_t number)
{
	dwi_printf(out, "<td>%s</td>", number ? dwi_with_commas(out, number) : "");
}

static bool has_latency(const struct sheet *sheet)
{
	return dwi_count_of(sheet->event, DWT_COUNT_WEIGHTED) > 0;
}

void dwi_put_count_cells(const struct sheet *sheet, const struct dwt_group *group,
			 const struct dwt_group *whole)
{
	struct writer *out = sheet->report->out;
	double share = dwi_share_of(group, whole);

	dwi_printf(out,
		   group ? "<td class=\"share\" style=\"--heat:%.3f\">%.1f%%</td>" : "<td></td>",
		   share / 100, share);
	dwi_put_number_cell(out, dwi_samples_of(group));
	dwi_put_number_cell(out, dwi_count_of(group, DWT_COUNT_READS));
	dwi_put_number_cell(out, dwi_count_of(group, DWT_COUNT_WRITES));
	if (has_latency(sheet))
		dwi_put_number_cell(out, group ? (uint64_t)dwi_mean_latency(group->counts) : 0);
}

void dwi_put_count_cell_headings(const struct sheet *sheet, const char *pattern)
{
	static const char *const headings[] = { "Share", "Samples", "Reads", "Writes", "Latency" };

	for (size_t i = 0; i < ARRAY_SIZE(headings) - !has_latency(sheet); i++)
		dwi_printf(sheet->report->out, pattern, headings[i]);
}

void dwi_put_line_name(const struct report *report, const struct dwt_group *site)
{
	if (!site || !site->file)
		return;
	dwi_put(report->out, " <span title=\"");
	dwi_put_html(report->out, site->file);
	dwi_put(report->out, "\">");
	dwi_put_html(report->out, dwi_line_name(report, site));
	dwi_put(report->out, "</span>");
}

static void put_site(const struct report *report, const struct dwt_group *site, double share)
{
	struct writer *out = report->out;
	bool is_newer = false;
	const char *text = dwi_source_line(report, site, site->line, &is_newer);

	dwi_printf(out, "<li><b>%.0f%%</b>", share);
	dwi_put_code(out, dwi_code_name(report, site));
	dwi_put_line_name(report, site);
	if (site->callee) {
		dwi_put(out, ", in ");
		dwi_put_code(out, site->callee);
	}
	if (text && *(text += strspn(text, " "))) {
		dwi_put(out, is_newer ? " <span>(newer than the build)</span><pre>" : "<pre>");
		dwi_put_html(out, text);
		dwi_put(out, "</pre>");
	}
	dwi_put_line(out, "</li>");
}

void dwi_put_site_list(const struct report *report, const struct dwt_group *group)
{
	struct writer *out = report->out;
	struct groups sites = dwi_split(report, group, DWT_BY_OWN_SITE);
	size_t shown = MIN(sites.count, report->top_sites);
	const char *levels = dwi_describe_levels(report, group->counts);

	dwi_printf(out, *levels ? "<ul><li><span>" : "<ul>");
	dwi_put_html(out, levels);
	dwi_printf(out, *levels ? "</span></li>\n" : "\n");
	for (size_t i = 0; i < shown; i++)
		put_site(report, sites.items[i], dwi_share_of(sites.items[i], group));
	if (shown < sites.count)
		dwi_printf(out, "<li><b></b><span>and %zu more</span></li>", sites.count - shown);
	dwi_put(out, "</ul>");
}

void dwi_put_name_with_sites(const struct report *report, const char *name,
			     const struct dwt_group *group)
{
	struct writer *out = report->out;

	dwi_put(out, group ? "<details><summary>" : "");
	dwi_put_code(out, name);
	if (group) {
		dwi_put(out, "</summary>");
		dwi_put_site_list(report, group);
		dwi_put(out, "</details>");
	}
}
