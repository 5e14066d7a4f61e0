/* One type in the text report: its layout with the samples on each member. */
#include <inttypes.h>
#include <string.h>

#include "export/text_section.h"

enum {
	INDENT = 4,
	FOLD_RUN = 3,
	PLACE_WIDTH = sizeof(" /* 12345  1234 */") - 1,
};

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
		    const struct layout_rows *layout, const struct dwt_row *row, size_t width)
{
	struct writer *out = section->report->out;
	/* The rows inside an open one have the samples, and the column should add up. */
	const struct dwt_group *group =
		row->kind == DWT_ROW_OPEN || row->kind == DWT_ROW_CLOSE ? NULL : row->group;
	double share = dwi_share_of(group, type);
	bool is_hot = group && row->kind != DWT_ROW_FOLDED && share >= section->report->cutoff;
	const char *text = dwi_describe_row(section->report, layout, row);
	size_t used = row_indent(row);

	dwi_put_counts(section, group, type);
	dwi_printf(out, "  %*s", (int)used, "");
	dwi_set_style(out, is_hot	      ? dwi_heat_style(share)
			   : row->declaration ? STYLE_PLAIN
					      : STYLE_DIM);
	used += dwi_put_shortened(out, text, has_place(row) ? width - used : strlen(text));
	dwi_set_style(out, STYLE_PLAIN);
	if (has_place(row)) {
		dwi_printf(out, "%*s", (int)(width > used ? width - used : 0), "");
		put_place(out, row);
	}
	if (row->kind == DWT_ROW_MEMBER && row->covered)
		dwi_printf(out, " +%s wide", dwi_with_commas(out, row->covered));
	if (dwi_is_used_unseen(row, type))
		dwi_put(out, " " USED_UNSEEN);
	dwi_put(out, "\n");
	if (is_hot)
		dwi_put_details(section, group, type,
				dwi_counts_width(section) + 4 + row_indent(row));
}

static size_t declaration_width(const struct text_section *section,
				const struct layout_rows *layout)
{
	struct writer *out = section->report->out;
	size_t margins = dwi_counts_width(section) + 2 + PLACE_WIDTH, width = 0;
	size_t room = MAX(out->columns, margins + 24) - margins;

	for (size_t i = 0; i < layout->count; i++) {
		const char *text = dwi_describe_row(section->report, layout, &layout->rows[i]);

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

	dwi_printf(out, "%*s  }; ", dwi_counts_width(section), "");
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

void dwi_put_layout(const struct text_section *section, const struct dwt_group *type,
		    const struct dwt_usage *usage)
{
	struct writer *out = section->report->out;
	struct layout_rows layout = dwi_lay_out(section->report, type, usage, FOLD_RUN);
	size_t width = declaration_width(section, &layout);

	dwi_set_style(out, STYLE_DIM);
	dwi_put_count_headings(section);
	dwi_printf(out, "%*s%*s", (int)width + 2, "", PLACE_WIDTH - 3, "offset  size");
	dwi_set_style(out, STYLE_PLAIN);
	dwi_printf(out, "\n%*s  ", dwi_counts_width(section), "");
	dwi_put_shortened(out, dwt_type_name(type->type), width + PLACE_WIDTH - 2);
	dwi_put_line(out, " {");
	for (size_t i = 0; i < layout.count; i++)
		put_row(section, type, &layout, &layout.rows[i], width);
	put_totals(section, type);
}

void dwi_put_scalar(const struct text_section *section, const struct dwt_group *type)
{
	struct writer *out = section->report->out;
	struct groups variables = dwi_variables_of_scalar(section->report, type);
	int indent = dwi_counts_width(section) + 2;
	size_t shown = 0;

	if (variables.count == 0) {
		dwi_put_details(section, type, type, SHARE_WIDTH - 4);
		return;
	}
	dwi_set_style(out, STYLE_DIM);
	dwi_put_count_headings(section);
	dwi_put_remark(out, 2, "variable, or pointer to it");
	for (; shown < variables.count; shown++) {
		const struct dwt_group *variable = variables.items[shown];

		if (shown > 0 && dwi_share_of(variable, type) < section->report->cutoff)
			break;
		dwi_put_counts(section, variable, type);
		dwi_put(out, "  ");
		dwi_put_shortened(out, dwi_variable_label(variable), out->columns - indent);
		dwi_put(out, "\n");
		dwi_put_details(section, variable, type, indent + 2);
	}
	if (shown < variables.count) {
		const char *rest = dwi_format(out, "%zu more (--cutoff)", variables.count - shown);

		dwi_put_remark(out, indent, rest);
	}
}
