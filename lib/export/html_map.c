/* The heat map of a type: a row for each cache line, and a cell for each member. */
#include <inttypes.h>
#include <math.h>

#include "export/html.h"

/* In bits: past it, a double no longer tells one line from the next. */
#define MAP_END 0x1p50

enum {
	ROW_WITHOUT_LINES = 64, /* bytes in a row of the map, if the cache line is unknown */
	LINES_OF_A_MEMBER = 2,	/* the map skips the middle of a longer member */
	NARROWEST_LABEL = 3,	/* percent of a row */
	HOTTEST_NAMED = 5,
};

/* A member as the heat map shows it, from bit to bit. */
struct heat_block {
	size_t row;
	double start, end;
};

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

static void put_cell(const struct sheet *sheet, const struct layout_rows *layout,
		     const struct heat_block *block, double line_start, double line_bits,
		     double hottest)
{
	struct writer *out = sheet->report->out;
	const struct dwt_row *row = &layout->rows[block->row];
	double left = MAX(block->start, line_start),
	       right = MIN(block->end, line_start + line_bits);
	double share = dwi_share_of(row->group, sheet->group);
	const char *text = dwi_describe_row(sheet->report, layout, row);
	bool is_used = dwi_is_used_unseen(row, sheet->group);

	if (row->group)
		dwi_printf(out, "<a href=\"#%s-%zu\"", sheet->id, block->row);
	else
		dwi_put(out, "<span");
	dwi_printf(out,
		   " class=\"cell%s\" style=\"left:%.3f%%;width:%.3f%%;--heat:%.2f;z-index:%.0f\" "
		   "title=\"",
		   is_used ? " used" : "", dwi_percent(left - line_start, line_bits),
		   dwi_percent(right - left, line_bits), sqrt(dwi_percent(share, hottest) / 100),
		   ceil(share));
	dwi_put_html(out, *row->path ? row->path : text);
	dwi_printf(out, ": offset %" PRIu64 ", size %" PRIu64 ", %.1f%%%s\">", row->offset,
		   row->size, share, is_used ? ", " USED_UNSEEN : "");
	if (dwi_percent(right - left, line_bits) >= NARROWEST_LABEL)
		dwi_put_html(out, row->name ? row->name : row->path);
	dwi_put_line(out, row->group ? "</a>" : "</span>");
}

static void put_hot_name(const struct sheet *sheet, const struct layout_rows *layout, size_t index,
			 double hottest)
{
	struct writer *out = sheet->report->out;
	const struct dwt_row *row = &layout->rows[index];
	double share = dwi_share_of(row->group, sheet->group);

	dwi_printf(out, " <a href=\"#%s-%zu\"><i class=\"hot\" style=\"--heat:%.2f\"></i>",
		   sheet->id, index, sqrt(dwi_percent(share, hottest) / 100));
	dwi_put_code(out, *row->path ? row->path : dwi_describe_row(sheet->report, layout, row));
	dwi_printf(out, " at %" PRIu64 ", %.1f%%</a>", row->offset, share);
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

/* The hottest are named here, since their cells may be too narrow for a name. */
static void put_legend(const struct sheet *sheet, const struct layout_rows *layout,
		       const struct heat_block *blocks, size_t count, double hottest)
{
	struct writer *out = sheet->report->out;
	uint64_t above = UINT64_MAX;

	dwi_printf(out,
		   "<p class=\"legend\"><i class=\"unused\"></i>padding <i></i>no samples %s"
		   "<i class=\"scale\"></i>up to %.1f%% of the type's samples</p>\n"
		   "<p class=\"hottest\">Hottest:",
		   layout->usage ? "<i class=\"used\"></i>" USED_UNSEEN " " : "", hottest);
	for (unsigned named = 0; named < HOTTEST_NAMED && above;) {
		uint64_t most = 0;

		for (size_t i = 0; i < count; i++) {
			uint64_t samples = dwi_samples_of(layout->rows[blocks[i].row].group);

			most = samples < above ? MAX(most, samples) : most;
		}
		for (size_t i = 0; most && i < count && named < HOTTEST_NAMED; i++) {
			if (dwi_samples_of(layout->rows[blocks[i].row].group) != most)
				continue;
			put_hot_name(sheet, layout, blocks[i].row, hottest);
			named++;
		}
		above = most;
	}
	dwi_put_line(out, "</p>");
}

void dwi_put_heat_map(const struct sheet *sheet, const struct layout_rows *layout)
{
	struct writer *out = sheet->report->out;
	uint32_t line_size = sheet->report->summary.cache_line_size;
	double line_bits = 8.0 * (line_size ? line_size : ROW_WITHOUT_LINES), hottest = 0;
	double type_bits = 8.0 * (double)dwt_type_size(sheet->group->type), from = 0, line;
	struct heat_block *blocks = calloc(layout->count + 1, sizeof(*blocks));
	size_t count, first = 0;

	dwi_check_memory(out, blocks);
	if (!blocks)
		return;
	count = find_blocks(layout, blocks);
	for (size_t i = 0; i < count; i++)
		hottest =
			MAX(hottest, dwi_share_of(layout->rows[blocks[i].row].group, sheet->group));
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
				put_cell(sheet, layout, &blocks[i], line, line_bits, hottest);
		dwi_put_line(out, "</div>");
		while (first < count && blocks[first].end <= from)
			first++;
	}
	dwi_printf(out, "<p>Each row is %s%.0f bytes. Click a member for its source lines.</p>\n",
		   line_size ? "a cache line of " : "", line_bits / 8);
	put_legend(sheet, layout, blocks, count, hottest);
	dwi_put_line(out, "</div>");
	free(blocks);
}
