#include "export/text_section.h"

#include <inttypes.h>
#include <string.h>

enum {
	OPERANDS_SHOWN = 2
};

enum style dwi_heat_style(double percent)
{
	return percent >= 20 ? STYLE_HOT : percent >= 5 ? STYLE_WARM : STYLE_PLAIN;
}

void dwi_put_share(struct writer *out, double percent)
{
	dwi_set_style(out, dwi_heat_style(percent));
	dwi_printf(out, "%*.1f%%", SHARE_WIDTH - 1, percent);
	dwi_set_style(out, STYLE_PLAIN);
}

void dwi_put_count(const struct text_section *section, uint64_t count)
{
	struct writer *out = section->report->out;

	dwi_printf(out, " %*s", section->count_width, count ? dwi_with_commas(out, count) : ".");
}

/* The columns that dwi_put_counts() takes. */
int dwi_counts_width(const struct text_section *section)
{
	return SHARE_WIDTH + (section->has_latency ? 4 : 3) * (section->count_width + 1);
}

void dwi_put_count_headings(const struct text_section *section)
{
	struct writer *out = section->report->out;
	int width = section->count_width;

	dwi_printf(out, "%*s %*s %*s %*s", SHARE_WIDTH, "share", width, "samples", width, "reads",
		   width, "writes");
	if (section->has_latency)
		dwi_printf(out, " %*s", width, "latency");
}

/* Blank for a NULL group. */
void dwi_put_counts(const struct text_section *section, const struct dwt_group *group,
		    const struct dwt_group *whole)
{
	struct writer *out = section->report->out;

	if (!group) {
		dwi_printf(out, "%*s", dwi_counts_width(section), "");
		return;
	}
	dwi_put_share(out, dwi_share_of(group, whole));
	dwi_put_count(section, dwi_samples_of(group));
	dwi_put_count(section, dwi_count_of(group, DWT_COUNT_READS));
	dwi_put_count(section, dwi_count_of(group, DWT_COUNT_WRITES));
	if (section->has_latency)
		dwi_put_count(section, (uint64_t)dwi_mean_latency(group->counts));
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
void dwi_put_site(const struct report *report, const struct dwt_group *site, double share,
		  int indent)
{
	struct writer *out = report->out;
	const char *name = dwi_code_name(report, site);
	const char *place = "";

	if (site->file)
		place = dwi_format(out, "  %s", dwi_line_name(report, site));
	else if (site->function && site->module)
		place = dwi_format(out, "  %s", dwi_base_name(site->module));
	dwi_set_style(out, STYLE_DIM);
	dwi_printf(out, "%*s%3.0f%%  ", indent, "", share);
	indent += strlen("100%  ");
	indent += dwi_columns(out, place);
	indent += dwi_put_shortened(
		out, name, (MAX(out->columns, (size_t)indent) - indent) / (site->callee ? 2 : 1));
	dwi_put_text(out, place);
	if (site->callee) {
		dwi_put(out, ", in ");
		dwi_put_shortened(out, site->callee, out->columns - indent - strlen(", in "));
	}
	if (site->jit && !site->type)
		put_operands(report, site);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

/* Past the first, a line is shown only if it matters to the whole. */
void dwi_put_sites(const struct report *report, const struct dwt_group *group,
		   const struct dwt_group *whole, int indent)
{
	struct groups sites = dwi_split(report, group, DWT_BY_OWN_SITE);

	for (size_t i = 0; i < MIN(sites.count, report->top_sites); i++)
		if (i == 0 || dwi_share_of(sites.items[i], whole) >= report->cutoff)
			dwi_put_site(report, sites.items[i], dwi_share_of(sites.items[i], group),
				     indent);
}

void dwi_put_remark(struct writer *out, int indent, const char *text)
{
	dwi_set_style(out, STYLE_DIM);
	dwi_printf(out, "%*s%s", indent, "", text);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

void dwi_put_details(const struct text_section *section, const struct dwt_group *group,
		     const struct dwt_group *whole, int indent)
{
	struct writer *out = section->report->out;
	const char *levels = dwi_describe_levels(section->report, group->counts);

	if (*levels)
		dwi_put_remark(out, indent, levels);
	dwi_put_sites(section->report, group, whole, indent);
}
