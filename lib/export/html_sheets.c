/* What the page shows for a chosen type, owner, caller or allocation. */
#include <inttypes.h>

#include "export/html.h"

enum {
	FOLD_RUN = 200, /* a page can hold more than a terminal */
	OWNERS_NAMED = 5,
	STACKS_SHOWN = 3,
};

static void open_table(const struct sheet *sheet, const char *last_headings)
{
	dwi_put(sheet->report->out, "<div class=\"rows\"><table><thead><tr>");
	dwi_put_count_cell_headings(sheet, "<th>%s</th>");
	dwi_printf(sheet->report->out, "%s</tr></thead><tbody>\n", last_headings);
}

static void close_table(struct writer *out)
{
	dwi_put_line(out, "</tbody></table></div>");
}

static void put_layout_row(const struct sheet *sheet, const struct layout_rows *layout,
			   size_t index)
{
	const struct dwt_row *row = &layout->rows[index];
	const char *text = dwi_describe_row(sheet->report, layout, row);
	struct writer *out = sheet->report->out;
	bool has_place = row->kind != DWT_ROW_CLOSE && row->kind != DWT_ROW_CACHE_LINE;
	const struct dwt_group *group = has_place ? row->group : NULL;

	dwi_printf(out, "<tr id=\"%s-%zu\" class=\"%s%s\">", sheet->id, index,
		   row->declaration ? "member" : "remark",
		   row->kind == DWT_ROW_CACHE_LINE ? " boundary" : "");
	/* The rows inside an open one have the samples, and the column should add up. */
	dwi_put_count_cells(sheet, row->kind == DWT_ROW_OPEN ? NULL : group, sheet->group);
	dwi_printf(out, has_place ? "<td>%" PRIu64 : "<td>", row->offset);
	dwi_printf(out, row->declaration && row->bit_size ? ":%" PRIu32 "</td>" : "</td>",
		   row->bit_offset);
	dwi_put_number_cell(out, has_place ? row->size : 0);
	dwi_printf(out, "<td class=\"name\" style=\"padding-left:%" PRIu32 "px\">",
		   16 + 16 * row->depth);
	if (dwi_is_used_unseen(row, sheet->group))
		text = dwi_format(out, "%s /* " USED_UNSEEN " */", text);
	dwi_put_name_with_sites(sheet->report, text, group);
	dwi_put_line(out, "</td></tr>");
}

static void put_members(const struct sheet *sheet, const struct dwt_usage *usage)
{
	struct layout_rows layout = dwi_lay_out(sheet->report, sheet->group, usage, FOLD_RUN);

	dwi_put_heat_map(sheet, &layout);
	open_table(sheet, "<th>Offset</th><th>Size</th><th class=\"name\">Member</th>");
	for (size_t i = 0; i < layout.count; i++)
		put_layout_row(sheet, &layout, i);
	close_table(sheet->report->out);
}

typedef const char *part_namer(const struct report *report, const struct dwt_group *part);

static void put_parts(const struct sheet *sheet, struct groups parts, const char *heading,
		      part_namer *name)
{
	struct writer *out = sheet->report->out;
	size_t shown = 0;

	open_table(sheet, dwi_format(out, "<th class=\"name\">%s</th>", heading));
	for (; shown < parts.count; shown++) {
		const struct dwt_group *part = parts.items[shown];

		if (shown > 0 && dwi_share_of(part, sheet->group) < sheet->report->cutoff)
			break;
		dwi_printf(out, "<tr id=\"%s-%zu\">", sheet->id, shown);
		dwi_put_count_cells(sheet, part, sheet->group);
		dwi_put(out, "<td class=\"name\">");
		dwi_put_name_with_sites(sheet->report, name(sheet->report, part), part);
		dwi_put_line(out, "</td></tr>");
	}
	close_table(out);
	if (shown < parts.count)
		dwi_printf(out, "<p>and %zu more (--cutoff)</p>\n", parts.count - shown);
}

static const char *name_variable(const struct report *report, const struct dwt_group *part)
{
	(void)report;
	return dwi_variable_label(part);
}

/* With its hottest member, or of a container's part its hottest type. */
static const char *name_piece(const struct report *report, const struct dwt_group *piece)
{
	const struct dwt_group *inner =
		dwi_hottest(report, piece, piece->type ? DWT_BY_MEMBER : DWT_BY_OWN_TYPE);
	const char *name = !inner ? NULL : piece->type ? inner->member : dwi_piece_name(inner);

	return name ? dwi_format(report->out, "%s (%s %.0f%%)", dwi_piece_name(piece), name,
				 dwi_share_of(inner, piece))
		    : dwi_piece_name(piece);
}

static void put_owners(const struct sheet *sheet)
{
	struct writer *out = sheet->report->out;
	struct groups owners = dwi_split(sheet->report, sheet->group, DWT_BY_OWNER);

	if (owners.count == 0 || (owners.count == 1 && !owners.items[0]->owner))
		return;
	dwi_put(out, "<p>Owners:");
	for (size_t i = 0; i < MIN(owners.count, OWNERS_NAMED); i++) {
		dwi_put(out, i ? ", " : " ");
		dwi_put_code(out, dwi_owner_name(sheet->report, owners.items[i]->owner));
		dwi_printf(out, " %.0f%%", dwi_share_of(owners.items[i], sheet->group));
	}
	dwi_put_line(out, "</p>");
}

void dwi_put_type_sheet(const struct sheet *sheet)
{
	struct groups variables = dwi_variables_of_scalar(sheet->report, sheet->group);
	const struct dwt_usage *usage = dwi_usage_of(sheet->report, sheet->group);

	put_owners(sheet);
	if (usage) {
		dwi_put(sheet->report->out, "<p>");
		dwi_put_html(sheet->report->out, dwi_describe_pattern(sheet->report, usage));
		dwi_printf(sheet->report->out, " %s</p>\n",
			   dwi_describe_fetching(sheet->report, usage));
	}
	if (variables.count)
		put_parts(sheet, variables, "Variable, or pointer to it", name_variable);
	else
		put_members(sheet, usage);
}

void dwi_put_owner_sheet(const struct sheet *sheet)
{
	const struct dwt_owner *owner = sheet->group->owner;
	struct writer *out = sheet->report->out;

	if (owner && owner->container) {
		dwi_put(out, "<p>");
		dwi_put_code(out, dwt_type_name(owner->container));
		dwi_put_line(out, "</p>");
	}
	put_parts(sheet, dwi_split_owner(sheet->report, sheet->group),
		  owner && owner->container ? "Part" : "Type", name_piece);
}

static void put_stack(const struct sheet *sheet, const struct dwt_group *stack, bool is_open)
{
	struct writer *out = sheet->report->out;
	struct frames frames = dwi_frames_of(sheet->report, stack);

	dwi_printf(out, "<details class=\"stack\"%s><summary>A stack with %.0f%%</summary><ul>\n",
		   is_open ? " open" : "", dwi_share_of(stack, sheet->group));
	for (size_t i = 0; i < frames.count; i++) {
		dwi_put(out, "<li>");
		dwi_put_code(out, frames.items[i].function);
		dwi_put_line_name(sheet->report,
				  &(struct dwt_group){ .file = frames.items[i].file,
						       .line = frames.items[i].line });
		dwi_put_line(out, "</li>");
	}
	dwi_put_line(out, "</ul></details>");
}

void dwi_put_caller_sheet(const struct sheet *sheet)
{
	struct groups stacks = dwi_split(sheet->report, sheet->group, DWT_BY_STACK);

	put_parts(sheet, dwi_split(sheet->report, sheet->group, DWT_BY_SUBJECT), "Type or owner",
		  dwi_data_name);
	for (size_t i = 0; i < MIN(stacks.count, STACKS_SHOWN); i++)
		put_stack(sheet, stacks.items[i], i == 0);
}

void dwi_put_allocation_sheet(const struct sheet *sheet)
{
	dwi_printf(sheet->report->out, "<p>%s</p>\n",
		   dwi_describe_blocks(sheet->report, sheet->group, sheet->event));
	put_parts(sheet, dwi_split(sheet->report, sheet->group, DWT_BY_SUBJECT), "Type or owner",
		  dwi_data_name);
}
