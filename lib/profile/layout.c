/* The layout view: a type's rows in pahole's manner, with samples laid over them. */
#include "base/sized.h"
#include "base/text.h"
#include "profile/visits.h"
#include "type/wrappers.h"

/* Nested types can multiply rows without end; past this many, cold members stay closed. */
enum {
	MOST_COLD_ROWS = 100000
};

/* A cell, or a use by a hot loop, on its way down the type. */
struct item {
	/* 2 * N + 1 for member N of the level at hand, and 2 * N for the room before it. */
	uint64_t slot;
	const struct cell *cell; /* NULL for a use */
	struct spot spot;
};

struct items {
	struct item *next;
	struct item *end;
};

/* From this offset on, wide accesses that started before it have this many samples. */
struct wide_coverage {
	uint64_t offset;
	uint64_t samples;
};

struct layout_view {
	struct dwt_profile *profile;
	const struct dwt_group *group;
	struct dwt_layout_options options;
	const struct type_usage *usage;
	enum dwt_status (*visit)(void *data, const struct dwt_row *row);
	void *data;
	VEC(struct wide_coverage) coverage;
	struct text path;
	uint64_t line; /* the furthest one that a row started in */
	uint64_t rows;
};

/* One struct or union whose members are being shown. */
struct layout_level {
	const struct dwt_type *type;
	uint64_t offset;
	uint32_t depth;
	struct items items; /* those not yet shown, by slot */
	uint64_t used_bits; /* up to the end of the members shown */
};

static const struct dwt_counts no_counts;
static const struct type_usage no_usage;

static enum dwt_status show_members(struct layout_view *view, struct layout_level *level);

static enum dwt_status index_wide_accesses(struct layout_view *view)
{
	const struct group *group = dwi_group_of(view->group);

	for (size_t i = 0; i < group->cell_count; i++) {
		const struct cell *cell = group->cells[i];
		uint64_t start = cell->extent.offset,
			 samples = cell->counts.sums[DWT_COUNT_SAMPLES];

		if (!cell->members || !cell->key.width)
			continue;
		if (!VEC_PUSH(&view->coverage, (struct wide_coverage){ start + 1, samples }) ||
		    !VEC_PUSH(&view->coverage,
			      (struct wide_coverage){ start + cell->key.width, -samples }))
			return DWT_NO_MEMORY;
	}
	VEC_SORT(&view->coverage, dwi_compare_keys);
	for (size_t i = 1; i < view->coverage.count; i++)
		view->coverage.items[i].samples += view->coverage.items[i - 1].samples;
	return DWT_OK;
}

static uint64_t covered_at(const struct layout_view *view, uint64_t offset)
{
	size_t count = dwi_count_at_most(view->coverage.items, view->coverage.count,
					 sizeof(struct wide_coverage), offset);

	return count && view->coverage.items ? view->coverage.items[count - 1].samples : 0;
}

/* Takes the leading items whose slot is at most last_slot. */
static struct items take(struct items *items, uint64_t last_slot)
{
	struct items taken = { items->next, items->next };

	while (taken.end < items->end && taken.end->slot <= last_slot)
		taken.end++;
	items->next = taken.end;
	return taken;
}

/* Whether a use starts among the items, or a wide one reaches the offset. */
static bool is_used(const struct layout_view *view, struct items items, uint64_t offset)
{
	const struct used_spot *uses = view->usage->uses;

	for (const struct item *item = items.next; item < items.end; item++)
		if (!item->cell)
			return true;
	for (size_t i = 0; i < view->usage->use_count; i++)
		if (offset > uses[i].spot.start.offset &&
		    offset - uses[i].spot.start.offset < uses[i].width)
			return true;
	return false;
}

static bool is_cold(const struct layout_view *view, struct items items, uint64_t offset)
{
	uint64_t samples = covered_at(view, offset);
	uint64_t all = dwt_count(view->group->counts, DWT_COUNT_SAMPLES);

	if (is_used(view, items, offset))
		return false;
	for (const struct item *item = items.next; item < items.end; item++)
		samples += item->cell->counts.sums[DWT_COUNT_SAMPLES];
	return !samples || (double)samples < view->options.cold_share * (double)all;
}

static enum dwt_status count_row(struct layout_view *view, struct dwt_row *row, struct items items)
{
	size_t count = 0;
	const struct cell **cells;
	struct group *group;

	row->counts = &no_counts;
	for (const struct item *item = items.next; item < items.end; item++)
		count += item->cell != NULL;
	if (!count)
		return DWT_OK;
	cells = dwi_arena_alloc(&view->profile->results, count, sizeof(*cells));
	if (!cells)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < count; items.next++)
		if (items.next->cell)
			cells[i++] = items.next->cell;
	group = dwi_group_create(view->profile, view->group, cells, count);
	if (!group)
		return DWT_NO_MEMORY;
	row->group = &group->public;
	row->counts = &group->counts;
	return DWT_OK;
}

static enum dwt_status show_row(struct layout_view *view, struct dwt_row *row, struct items items)
{
	uint64_t line_size = view->options.line_size;

	if (view->path.failed)
		return DWT_NO_MEMORY;
	if (line_size && row->offset / line_size > view->line) {
		struct dwt_row boundary = {
			.kind = DWT_ROW_CACHE_LINE,
			.depth = row->depth,
			.path = "",
			.offset = row->offset - row->offset % line_size,
			.counts = &no_counts,
		};

		view->line = row->offset / line_size;
		TRY(view->visit(view->data, &boundary));
	}
	row->path = row->name ? dwi_text_string(&view->path) : "";
	row->is_used = row->type && is_used(view, items, row->offset);
	TRY(count_row(view, row, items));
	view->rows++;
	return view->visit(view->data, row);
}

/* Shows the unused room before end_bit, if there is any or if accesses fell there. */
static enum dwt_status show_gap(struct layout_view *view, struct layout_level *level,
				enum dwt_row_kind kind, uint64_t end_bit, struct items items)
{
	uint64_t bits = end_bit > level->used_bits ? end_bit - level->used_bits : 0;
	struct dwt_row row = {
		.kind = kind,
		.depth = level->depth,
		.offset = level->offset + level->used_bits / 8,
		.size = bits / 8,
		.bit_offset = level->used_bits % 8,
		.bit_size = bits % 8,
	};

	return bits || items.next < items.end ? show_row(view, &row, items) : DWT_OK;
}

static void occupy(struct layout_level *level, const struct dwt_member *member)
{
	uint64_t bits = member->bit_size ? member->bit_offset + member->bit_size : 8 * member->size;

	if (!(member->flags & DWT_MEMBER_VIRTUAL))
		level->used_bits = MAX(level->used_bits, 8 * member->offset + bits);
}

static void enter_elements(struct layout_view *view, struct layout_level *level)
{
	for (struct item *item = level->items.next; item < level->items.end; item++)
		dwi_spot_enter_element(&item->spot, level->type);
	for (; dwt_type_element(level->type); level->type = dwt_type_element(level->type))
		dwi_text_append(&view->path, "[]");
}

static bool lie_within(struct items items, const struct dwt_type *type, size_t wanted)
{
	for (const struct item *item = items.next; item < items.end; item++) {
		struct spot spot = item->spot;
		size_t index;

		if (!dwi_spot_enter_member(&spot, type, &index) || index != wanted)
			return false;
	}
	return true;
}

/* Goes on to what the level's type wraps, for as long as that has members to show. */
static void skip_wrappers(struct layout_view *view, struct layout_level *level)
{
	size_t index;

	while (dwi_type_wraps(level->type, &index) &&
	       lie_within(level->items, level->type, index)) {
		struct dwt_member member = dwi_member_at(level->type, index);

		if (!dwt_type_member_count(member.type))
			return;
		for (struct item *item = level->items.next; item < level->items.end; item++)
			dwi_spot_enter_member(&item->spot, level->type, &index);
		level->type = member.type;
		level->offset += member.offset;
		enter_elements(view, level);
	}
}

static enum dwt_status show_nested(struct layout_view *view, struct dwt_row *row,
				   struct items items)
{
	struct layout_level inner = {
		.type = row->type,
		.offset = row->offset,
		.depth = row->depth + 1,
		.items = items,
	};
	size_t length = view->path.chars.count;

	row->kind = DWT_ROW_OPEN;
	TRY(show_row(view, row, items));
	enter_elements(view, &inner);
	if (view->options.flags & DWT_LAYOUT_FOLD_WRAPPERS)
		skip_wrappers(view, &inner);
	TRY(show_members(view, &inner));
	dwi_text_truncate(&view->path, length);
	row->kind = DWT_ROW_CLOSE;
	row->path = row->name ? dwi_text_string(&view->path) : "";
	return view->visit(view->data, row);
}

static bool should_open(const struct layout_view *view, const struct dwt_row *row,
			struct items items)
{
	if (!dwt_type_member_count(dwi_innermost_element(row->type)) ||
	    (row->flags & DWT_MEMBER_VIRTUAL) || row->depth + 1 >= DEEPEST_NESTING)
		return false;
	if ((view->options.flags & DWT_LAYOUT_FOLD_WRAPPERS) && row->name &&
	    dwi_type_is_opaque(row->type))
		return false;
	if (view->rows >= MOST_COLD_ROWS && items.next == items.end)
		return false;
	return !is_cold(view, items, row->offset) ||
	       (view->options.open_cold && !dwt_type_element(row->type));
}

static enum dwt_status show_member(struct layout_view *view, struct layout_level *level,
				   size_t index)
{
	struct dwt_member member = dwi_member_at(level->type, index);
	struct items items = take(&level->items, 2 * index + 1);
	size_t length = view->path.chars.count;
	struct dwt_row row = {
		.kind = DWT_ROW_MEMBER,
		.depth = level->depth,
		.name = member.name,
		.declaration = member.declaration,
		.type = member.type,
		.offset = level->offset + member.offset,
		.size = member.size,
		.bit_offset = member.bit_offset,
		.bit_size = member.bit_size,
		.flags = member.flags,
		.covered = covered_at(view, level->offset + member.offset),
	};

	occupy(level, &member);
	if (member.name)
		dwi_text_printf(&view->path, "%s%s", length ? "." : "", member.name);
	TRY(should_open(view, &row, items) ? show_nested(view, &row, items)
					   : show_row(view, &row, items));
	dwi_text_truncate(&view->path, length);
	return DWT_OK;
}

/* The end of the run of cold members that starts at first. */
static size_t end_of_cold_run(const struct layout_view *view, const struct layout_level *level,
			      size_t first)
{
	struct items rest = level->items;
	size_t end = first;

	while (end < dwt_type_member_count(level->type) &&
	       is_cold(view, take(&rest, 2 * end + 1),
		       level->offset + dwi_member_at(level->type, end).offset))
		end++;
	return end;
}

static enum dwt_status show_folded(struct layout_view *view, struct layout_level *level,
				   size_t first, size_t end)
{
	uint64_t start = dwi_member_at(level->type, first).offset;
	struct dwt_row row = {
		.kind = DWT_ROW_FOLDED,
		.depth = level->depth,
		.offset = level->offset + start,
		.folded = end - first,
	};

	for (size_t i = first; i < end; i++) {
		struct dwt_member member = dwi_member_at(level->type, i);

		occupy(level, &member);
		row.size = MAX(row.size, member.offset + member.size - start);
	}
	return show_row(view, &row, take(&level->items, 2 * end - 1));
}

/* A row for all of a type, and for the samples that none of its members can claim. */
static enum dwt_status show_whole(struct layout_view *view, const struct layout_level *level,
				  struct items items)
{
	struct dwt_row row = {
		.kind = DWT_ROW_MEMBER,
		.depth = level->depth,
		.declaration = dwt_type_name(level->type),
		.type = level->type,
		.offset = level->offset,
		.is_whole = dwt_type_member_count(level->type) > 0,
		.size = dwt_type_size(level->type),
	};

	return show_row(view, &row, items);
}

/* Sorts the items by slot. Those that no arm of a union can claim come first, in slot 0. */
static void assign_slots(struct layout_level *level)
{
	bool is_union = dwt_type_kind(level->type) == DWT_TYPE_UNION;

	for (struct item *item = level->items.next; item < level->items.end; item++) {
		size_t index;

		if (dwi_spot_enter_member(&item->spot, level->type, &index))
			item->slot = 2 * index + 1;
		else
			item->slot = is_union ? 0 : 2 * index;
	}
	qsort(level->items.next, level->items.end - level->items.next, sizeof(struct item),
	      dwi_compare_keys);
}

static enum dwt_status show_members(struct layout_view *view, struct layout_level *level)
{
	size_t count = dwt_type_member_count(level->type), cold_end = 0;

	assign_slots(level);
	if (dwt_type_kind(level->type) == DWT_TYPE_UNION) {
		struct items unclaimed = take(&level->items, 0);

		if (unclaimed.next < unclaimed.end)
			TRY(show_whole(view, level, unclaimed));
	}
	for (size_t i = 0; i < count;) {
		struct dwt_member member = dwi_member_at(level->type, i);

		TRY(show_gap(view, level, DWT_ROW_HOLE, 8 * member.offset + member.bit_offset,
			     take(&level->items, 2 * i)));
		if (view->options.fold_run && i >= cold_end)
			cold_end = end_of_cold_run(view, level, i);
		if (view->options.fold_run && cold_end - i >= view->options.fold_run) {
			TRY(show_folded(view, level, i, cold_end));
			i = cold_end;
		} else {
			TRY(show_member(view, level, i++));
		}
	}
	return show_gap(view, level, DWT_ROW_PADDING, 8 * dwt_type_size(level->type), level->items);
}

static enum dwt_status show_type(struct layout_view *view, struct item *items)
{
	const struct group *group = dwi_group_of(view->group);
	struct layout_level level = { .type = view->group->type,
				      .items = { items, items + group->cell_count +
								view->usage->use_count } };

	for (size_t i = 0; i < group->cell_count; i++) {
		const struct cell *cell = group->cells[i];

		items[i].cell = cell;
		items[i].spot = cell->spot;
	}
	for (size_t i = 0; i < view->usage->use_count; i++)
		items[group->cell_count + i].spot = view->usage->uses[i].spot;
	TRY(index_wide_accesses(view));
	return dwt_type_member_count(level.type) ? show_members(view, &level)
						 : show_whole(view, &level, level.items);
}

enum dwt_status dwt_profile_layout(struct dwt_profile *profile, const struct dwt_group *group,
				   const struct dwt_layout_options *options,
				   enum dwt_status (*visit)(void *data, const struct dwt_row *row),
				   void *data)
{
	struct layout_view view = {
		.profile = profile, .group = group, .visit = visit, .data = data
	};
	struct item *items;
	enum dwt_status status;

	if (!group || !group->type)
		return DWT_INVALID_ARGUMENT;
	if (options)
		TRY(SIZED_READ(options, &view.options));
	view.usage = view.options.usage ? (const struct type_usage *)view.options.usage : &no_usage;
	if (view.options.usage && view.usage->type != group->type)
		return DWT_INVALID_ARGUMENT;
	items = calloc(dwi_group_of(group)->cell_count + view.usage->use_count, sizeof(*items));
	if (!items)
		return DWT_NO_MEMORY;
	status = show_type(&view, items);
	free(items);
	VEC_FREE(&view.coverage);
	dwi_text_free(&view.path);
	return status;
}
