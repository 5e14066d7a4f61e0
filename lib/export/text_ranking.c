/* The heart of the text report: the hottest types, owners or callers, and the details of each. */
#include <string.h>

#include "export/text_section.h"

enum {
	PARTS_IN_TABLE = 3,
	SMALLEST_PART = 5, /* percent of its row */
	ROWS_OF_A_CALLER = 5,
	FRAMES_SHOWN = 12,
	SUMMARY_WIDTH = sizeof(": 1,000,000 samples, 100.0% of the event") - 1,
};

/* A group's parts, with the way to name each. */
struct named_parts {
	struct groups groups;
	enum {
		OF_OWNER,
		MEMBERS,
		VARIABLES,
		OWNERS,
		SUBJECTS
	} kind;
};

static const char *name_of_part(const struct report *report, struct named_parts parts, size_t index)
{
	const struct dwt_group *part = parts.groups.items[index];

	switch (parts.kind) {
	case OF_OWNER:
		return dwi_piece_name(part);
	case MEMBERS:
		return part->member;
	case VARIABLES:
		return part->variable;
	case OWNERS:
		return dwi_owner_name(report, part->owner);
	default:
		return dwi_data_name(report, part);
	}
}

/* Whether the rows are places in the code, each with its data. */
static bool is_by_code(const struct report *report)
{
	return report->view == DWT_VIEW_CALLERS || report->view == DWT_VIEW_ALLOCATIONS;
}

static struct named_parts parts_of(const struct report *report, const struct dwt_group *row)
{
	struct groups variables;

	if (is_by_code(report))
		return (struct named_parts){ dwi_split(report, row, DWT_BY_SUBJECT), SUBJECTS };
	if (!row->type)
		return (struct named_parts){ dwi_split_owner(report, row), OF_OWNER };
	variables = dwi_variables_of_scalar(report, row);
	if (variables.count)
		return (struct named_parts){ variables, VARIABLES };
	return (struct named_parts){ dwi_split(report, row, DWT_BY_MEMBER), MEMBERS };
}

/* Such as "next 80%, key 15%", as far as there is room. Returns the columns that are left. */
static ptrdiff_t put_hottest_parts(const struct report *report, struct named_parts parts,
				   const struct dwt_group *whole, const char *lead, ptrdiff_t room)
{
	struct writer *out = report->out;

	for (size_t i = 0; i < MIN(parts.groups.count, PARTS_IN_TABLE); i++) {
		const char *name = name_of_part(report, parts, i);
		double share = dwi_share_of(parts.groups.items[i], whole);
		ptrdiff_t left = room - (ptrdiff_t)(strlen(lead) + strlen(" 100%"));

		if (!name)
			continue;
		if (share < SMALLEST_PART || left <= 0)
			break;
		left -= dwi_columns(out, dwi_shortened(out, name, left));
		if (left < 0)
			break;
		dwi_put(out, lead);
		dwi_put_shortened(out, name, room - strlen(lead) - strlen(" 100%"));
		dwi_printf(out, " %.0f%%", share);
		lead = ", ";
		room = left;
	}
	return room;
}

static const char *name_of_row(const struct report *report, const struct dwt_group *row)
{
	if (report->view == DWT_VIEW_ALLOCATIONS)
		return dwi_allocation_name(report, row->allocation);
	return report->view == DWT_VIEW_CALLERS ? dwi_caller_name(report, row)
						: dwi_data_name(report, row);
}

/* Its source line, or the blocks of an allocation. */
static const char *remark_on_row(const struct text_section *section, const struct dwt_group *row)
{
	const struct report *report = section->report;

	if (report->view == DWT_VIEW_ALLOCATIONS)
		return row->allocation ? dwi_describe_blocks(report, row, section->event) : "";
	if (report->view == DWT_VIEW_CALLERS)
		return dwi_line_name(report, row);
	return report->top_sites ? dwi_line_name(report, dwi_hottest(report, row, DWT_BY_OWN_SITE))
				 : "";
}

static void put_rest(const struct text_section *section, struct groups rows, size_t shown)
{
	struct writer *out = section->report->out;
	uint64_t samples = 0;

	for (size_t i = shown; i < rows.count; i++)
		samples += dwi_samples_of(rows.items[i]);
	if (samples == 0)
		return;
	dwi_set_style(out, STYLE_DIM);
	dwi_printf(out, "%*.1f%%", SHARE_WIDTH - 1,
		   dwi_percent(samples, dwi_samples_of(section->event)));
	dwi_put_count(section, samples);
	dwi_printf(out, "%*s%zu more (--top)", dwi_counts_width(section) - SHARE_WIDTH + 2, "",
		   rows.count - shown);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

static void put_table_row(const struct text_section *section, const struct dwt_group *row,
			  const char *name, ptrdiff_t room)
{
	const struct report *report = section->report;
	struct writer *out = report->out;
	struct named_parts parts = parts_of(report, row);
	const char *line = remark_on_row(section, row);

	dwi_put_counts(section, row, section->event);
	dwi_put_count(section, row->type ? dwt_type_size(row->type) : 0);
	dwi_put(out, "  ");
	dwi_put(out, name);
	room -= dwi_columns(out, name);
	dwi_set_style(out, STYLE_DIM);
	if (*line && (report->view == DWT_VIEW_ALLOCATIONS ||
		      room >= (ptrdiff_t)dwi_columns(out, line) + 2)) {
		dwi_put(out, "  ");
		dwi_put_text(out, line);
		room -= dwi_columns(out, line) + 2;
	}
	put_hottest_parts(report, parts, row, parts.kind == VARIABLES ? "  via " : "  ", room);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

/* Ready to be written; NULL when out of memory. */
static const char **name_rows(const struct report *report, struct groups rows, size_t shown,
			      size_t room)
{
	const char **names = dwi_arena_alloc(&report->out->strings, shown, sizeof(*names));

	if (!dwi_check_memory(report->out, names))
		return NULL;
	for (size_t i = 0; i < shown; i++)
		names[i] = name_of_row(report, rows.items[i]);
	dwi_shorten_apart(report->out, names, shown, room);
	return names;
}

static void put_table(const struct text_section *section, struct groups rows, size_t shown)
{
	static const char *const headings[] = { [DWT_VIEW_TYPES] = "type or owner",
						[DWT_VIEW_OWNERS] = "owner",
						[DWT_VIEW_CALLERS] = "caller",
						[DWT_VIEW_ALLOCATIONS] = "allocation" };
	struct writer *out = section->report->out;
	ptrdiff_t room = out->columns - dwi_counts_width(section) - section->count_width - 3;
	const char **names = name_rows(section->report, rows, shown, room);

	dwi_put(out, "\n");
	dwi_set_style(out, STYLE_BOLD);
	dwi_put_count_headings(section);
	dwi_printf(out, " %*s  %s", section->count_width, "size", headings[section->report->view]);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
	for (size_t i = 0; names && i < shown; i++)
		put_table_row(section, rows.items[i], names[i], room);
	put_rest(section, rows, shown);
}

static void put_heading(const struct text_section *section, const struct dwt_group *row,
			const char *name)
{
	struct writer *out = section->report->out;
	const char *line = section->report->view == DWT_VIEW_CALLERS
				   ? dwi_line_name(section->report, row)
				   : "";
	const char *summary = dwi_format(out, "%s%s: %s, %.1f%% of the event", *line ? " at " : "",
					 line, dwi_counted(out, dwi_samples_of(row), "sample"),
					 dwi_share_of(row, section->event));

	dwi_put(out, "\n");
	dwi_set_style(out, STYLE_BOLD);
	dwi_put(out, name);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put_text(out, summary);
	dwi_put(out, "\n");
}

static void put_usage(const struct report *report, const struct dwt_usage *usage)
{
	const char *lines[] = { dwi_describe_pattern(report, usage),
				dwi_describe_fetching(report, usage) };

	for (size_t i = 0; i < ARRAY_SIZE(lines) && *lines[i]; i++) {
		dwi_put(report->out, "  ");
		dwi_put_text(report->out, lines[i]);
		dwi_put(report->out, "\n");
	}
}

static void put_type(const struct text_section *section, const struct dwt_group *type)
{
	struct writer *out = section->report->out;
	struct named_parts owners = { dwi_split(section->report, type, DWT_BY_OWNER), OWNERS };
	const struct dwt_usage *usage = dwi_usage_of(section->report, type);
	ptrdiff_t room = (ptrdiff_t)out->columns;

	if (owners.groups.count > 1 || (owners.groups.count && owners.groups.items[0]->owner)) {
		dwi_set_style(out, STYLE_DIM);
		if (put_hottest_parts(section->report, owners, type, "  Owners: ", room) < room)
			dwi_put(out, "\n");
		dwi_set_style(out, STYLE_PLAIN);
	}
	if (usage)
		put_usage(section->report, usage);
	if (dwt_type_member_count(type->type) > 0)
		dwi_put_layout(section, type, usage);
	else
		dwi_put_scalar(section, type);
}

/* A row for each part that matters, with what is hottest within it and its source lines. */
static void put_parts(const struct text_section *section, const struct dwt_group *whole,
		      struct named_parts parts, size_t limit)
{
	const struct report *report = section->report;
	struct writer *out = report->out;
	int indent = dwi_counts_width(section) + 2;
	ptrdiff_t room = (ptrdiff_t)out->columns - indent;
	size_t shown = 0;

	for (; shown < MIN(parts.groups.count, limit); shown++) {
		const struct dwt_group *part = parts.groups.items[shown];
		struct named_parts inner = {
			dwi_split(report, part, part->type ? DWT_BY_MEMBER : DWT_BY_OWN_TYPE),
			part->type ? MEMBERS : OF_OWNER
		};
		ptrdiff_t left;

		if (shown > 0 && dwi_share_of(part, whole) < report->cutoff)
			break;
		dwi_put_counts(section, part, whole);
		dwi_put(out, "  ");
		left = room - dwi_put_shortened(out, name_of_part(report, parts, shown), room);
		dwi_set_style(out, STYLE_DIM);
		put_hottest_parts(report, inner, part, "  ", left);
		dwi_set_style(out, STYLE_PLAIN);
		dwi_put(out, "\n");
		dwi_put_details(section, part, whole, indent + 2);
	}
	if (shown < parts.groups.count)
		dwi_put_remark(out, indent,
			       dwi_format(out, "%zu more (--all)", parts.groups.count - shown));
}

static void put_owner(const struct text_section *section, const struct dwt_group *owner)
{
	struct writer *out = section->report->out;

	if (owner->owner && owner->owner->container) {
		dwi_set_style(out, STYLE_DIM);
		dwi_put(out, "  ");
		dwi_put_shortened(out, dwt_type_name(owner->owner->container), out->columns - 2);
		dwi_set_style(out, STYLE_PLAIN);
		dwi_put(out, "\n");
	}
	put_parts(section, owner,
		  (struct named_parts){ dwi_split_owner(section->report, owner), OF_OWNER },
		  SIZE_MAX);
}

static void put_hottest_stack(const struct report *report, const struct dwt_group *caller)
{
	struct writer *out = report->out;
	const struct dwt_group *stack = dwi_hottest(report, caller, DWT_BY_STACK);
	struct frames frames = stack ? dwi_frames_of(report, stack) : (struct frames){ 0 };
	size_t first = 0, end;

	/* What lies inside the call is in the rows above. */
	while (first < frames.count && (frames.items[first].line != caller->line ||
					frames.items[first].file != caller->file || !first))
		first++;
	if (++first >= frames.count || !report->top_sites)
		return;
	end = report->unfolded ? frames.count : MIN(frames.count, first + FRAMES_SHOWN);
	dwi_set_style(out, STYLE_DIM);
	dwi_put(out, "  On its hottest stack, called from:\n");
	for (size_t i = first; i < end; i++) {
		const struct dwt_group place = { .file = frames.items[i].file,
						 .line = frames.items[i].line };
		const char *line = dwi_line_name(report, &place);

		dwi_put(out, "    ");
		dwi_put_shortened(out, frames.items[i].function, out->columns - strlen(line) - 6);
		dwi_put(out, *line ? "  " : "");
		dwi_put_text(out, line);
		dwi_put(out, "\n");
	}
	if (end < frames.count)
		dwi_printf(out, "    %zu more (--all)\n", frames.count - end);
	dwi_set_style(out, STYLE_PLAIN);
}

static void put_row_details(const struct text_section *section, const struct dwt_group *row)
{
	const struct report *report = section->report;

	if (report->view == DWT_VIEW_ALLOCATIONS)
		dwi_put_remark(report->out, 2, dwi_describe_blocks(report, row, section->event));
	if (is_by_code(report)) {
		put_parts(section, row, parts_of(report, row),
			  report->unfolded ? SIZE_MAX : ROWS_OF_A_CALLER);
		if (report->view == DWT_VIEW_CALLERS)
			put_hottest_stack(report, row);
	} else if (row->type) {
		put_type(section, row);
	} else {
		put_owner(section, row);
	}
}

void dwi_put_ranking(const struct text_section *section)
{
	const struct report *report = section->report;
	struct groups rows = dwi_split(report, section->event, dwi_top_level(report, report->view));
	size_t shown = MIN(rows.count, report->top_types);
	const char **names;

	if (shown == 0)
		return;
	put_table(section, rows, shown);
	names = name_rows(report, rows, shown, report->out->columns - SUMMARY_WIDTH);
	for (size_t i = 0; names && i < shown; i++) {
		if (i > 0 && dwi_share_of(rows.items[i], section->event) < report->cutoff)
			continue;
		put_heading(section, rows.items[i], names[i]);
		put_row_details(section, rows.items[i]);
	}
}
