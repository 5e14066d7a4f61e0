/* A function's source, with the samples and the data of each line. */
#include <inttypes.h>

#include "export/html.h"

enum {
	LINES_AROUND = 3, /* each line that has samples */
	SUBJECTS_OF_A_LINE = 3,
};

static int by_file_and_line(const void *left, const void *right)
{
	const struct dwt_group *a = *(const struct dwt_group *const *)left;
	const struct dwt_group *b = *(const struct dwt_group *const *)right;
	int order = strcmp(a->file ? a->file : "", b->file ? b->file : "");

	order = order ? order : COMPARE(a->line, b->line);
	return order ? order : strcmp(a->callee ? a->callee : "", b->callee ? b->callee : "");
}

static void put_subjects(const struct report *report, const struct dwt_group *site)
{
	struct writer *out = report->out;
	struct groups subjects = dwi_split(report, site, DWT_BY_SUBJECT);

	if (site->callee) {
		dwi_put(out, "in ");
		dwi_put_code(out, site->callee);
		dwi_put(out, subjects.count ? ": " : "");
	}
	for (size_t i = 0; i < MIN(subjects.count, SUBJECTS_OF_A_LINE); i++) {
		const struct dwt_group *subject = subjects.items[i];
		const struct dwt_group *member =
			subject->type ? dwi_hottest(report, subject, DWT_BY_MEMBER) : NULL;
		const char *name = subject->type ? dwt_type_name(subject->type)
						 : dwi_owner_name(report, subject->owner);

		dwi_put(out, i ? "; " : "");
		dwi_put_code(out, member && member->member
					  ? dwi_format(out, "%s, %s", name, member->member)
					  : name);
		dwi_printf(out, " %.0f%%", dwi_share_of(subject, site));
	}
}

/* site is NULL for a line without samples, and text where it is not to be shown. */
static void put_line(const struct sheet *sheet, const struct dwt_group *site, uint32_t line,
		     const char *text)
{
	struct writer *out = sheet->report->out;
	double share = dwi_share_of(site, sheet->group);

	dwi_printf(out,
		   site ? "<tr><td class=\"share\" style=\"--heat:%.3f\">%.1f%%</td>"
			: "<tr><td></td>",
		   share / 100, share);
	dwi_put_number_cell(out, dwi_samples_of(site));
	dwi_printf(out, line ? "<td>%" PRIu32 "</td>" : "<td></td>", line);
	dwi_put(out, "<td class=\"name\">");
	if (text) {
		dwi_put(out, "<pre>");
		dwi_put_html(out, text);
		dwi_put(out, "</pre>");
	}
	if (site) {
		dwi_put(out, "<p>");
		put_subjects(sheet->report, site);
		dwi_put(out, "</p>");
	}
	dwi_put_line(out, "</td></tr>");
}

static void put_context(const struct sheet *sheet, const struct dwt_group *site, uint64_t first,
			uint64_t end)
{
	bool is_newer;

	for (uint64_t line = first; line < MIN(end, UINT32_MAX); line++) {
		const char *text = dwi_source_line(sheet->report, site, line, &is_newer);

		if (text)
			put_line(sheet, NULL, line, text);
	}
}

static void put_divider(const struct sheet *sheet, const struct dwt_group *site, const char *text,
			bool is_newer)
{
	struct writer *out = sheet->report->out;

	dwi_put(out, "<tr class=\"remark boundary\"><td colspan=\"3\"></td><td class=\"name\">");
	dwi_put_html(out, site->file ? site->file : "no source line");
	if (site->file && sheet->report->sources)
		dwi_put(out, !text	? " (cannot be read)"
			     : is_newer ? " (newer than the build)"
					: "");
	dwi_put_line(out, "</td></tr>");
}

static void put_sites(const struct sheet *sheet, const struct dwt_group *const *sites, size_t count)
{
	uint64_t shown = 0; /* the last line so far */

	for (size_t i = 0; i < count; i++) {
		const struct dwt_group *site = sites[i];
		bool has_next = i + 1 < count && sites[i + 1]->file == site->file, is_newer = false;
		uint64_t first = site->line - MIN(site->line, LINES_AROUND);
		uint64_t end = (uint64_t)site->line + 1 + LINES_AROUND;
		const char *text = dwi_source_line(sheet->report, site, site->line, &is_newer);

		if (i == 0 || sites[i - 1]->file != site->file) {
			put_divider(sheet, site, text, is_newer);
			shown = 0;
		} else if (text && first > shown + 1) {
			dwi_put_line(sheet->report->out,
				     "<tr class=\"boundary\"><td colspan=\"4\"></td></tr>");
		}
		put_context(sheet, site, MAX(first, shown + 1), site->line);
		put_line(sheet, site, site->line, site->line > shown ? text : NULL);
		end = has_next ? MIN(end, sites[i + 1]->line) : end;
		put_context(sheet, site, (uint64_t)site->line + 1, end);
		shown = MAX(end, (uint64_t)site->line + 1) - 1;
	}
}

void dwi_put_source_sheet(const struct sheet *sheet)
{
	struct writer *out = sheet->report->out;
	struct groups sites = dwi_split(sheet->report, sheet->group, DWT_BY_OWN_SITE);
	const struct dwt_group **sorted =
		sites.count
			? dwi_arena_copy(&out->strings, sites.items, sites.count * sizeof(*sorted))
			: NULL;

	if (!sites.count || !dwi_check_memory(out, sorted))
		return;
	qsort(sorted, sites.count, sizeof(*sorted), by_file_and_line);
	dwi_put_line(out,
		     "<div class=\"rows\"><table class=\"source\"><thead><tr><th>Share</th>"
		     "<th>Samples</th><th>Line</th><th class=\"name\">Source, and its data</th>"
		     "</tr></thead><tbody>");
	put_sites(sheet, sorted, sites.count);
	dwi_put_line(out, "</tbody></table></div>");
}
