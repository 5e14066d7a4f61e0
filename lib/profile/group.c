/* Splitting a profile's cells into groups. */
#include "profile/profile.h"

/* Declares a qsort comparison of two cells, named a and b. */
#define CELL_ORDER(name)                                                                           \
	static int name##_of_cells(const struct cell *a, const struct cell *b);                    \
	static int name(const void *left, const void *right)                                       \
	{                                                                                          \
		return name##_of_cells(*(const struct cell *const *)left,                          \
				       *(const struct cell *const *)right);                        \
	}                                                                                          \
	static int name##_of_cells(const struct cell *a, const struct cell *b)

int dwi_compare_types(const struct dwt_type *left, const struct dwt_type *right)
{
	if (left == right || !left || !right)
		return COMPARE(!left, !right);
	ORDER_BY(strcmp(dwt_type_name(left), dwt_type_name(right)));
	ORDER_BY(COMPARE(dwt_type_size(left), dwt_type_size(right)));
	return COMPARE(dwt_type_id(left), dwt_type_id(right));
}

CELL_ORDER(by_nothing)
{
	(void)a;
	(void)b;
	return 0;
}

CELL_ORDER(by_event)
{
	return COMPARE(a->key.event, b->key.event);
}

CELL_ORDER(by_type)
{
	return dwi_compare_types(a->key.type, b->key.type);
}

CELL_ORDER(by_member)
{
	ORDER_BY(by_type_of_cells(a, b));
	ORDER_BY(dwi_compare_names(a->key.member, b->key.member));
	return a->key.member ? 0 : COMPARE(a->extent.offset, b->extent.offset);
}

CELL_ORDER(by_reason)
{
	return COMPARE(a->key.reason, b->key.reason);
}

CELL_ORDER(by_module)
{
	return dwi_compare_names(a->key.module, b->key.module);
}

CELL_ORDER(by_function)
{
	ORDER_BY(dwi_compare_names(a->key.function, b->key.function));
	ORDER_BY(by_module_of_cells(a, b));
	return COMPARE(a->key.jit, b->key.jit);
}

CELL_ORDER(by_site)
{
	ORDER_BY(by_function_of_cells(a, b));
	ORDER_BY(dwi_compare_names(a->key.file, b->key.file));
	return COMPARE(a->key.line, b->key.line);
}

CELL_ORDER(by_operand)
{
	ORDER_BY(COMPARE(a->key.displacement, b->key.displacement));
	ORDER_BY(COMPARE(a->key.width, b->key.width));
	return COMPARE(a->key.direction, b->key.direction);
}

CELL_ORDER(by_backtrack)
{
	return COMPARE(a->key.backtrack, b->key.backtrack);
}

CELL_ORDER(by_variable)
{
	return dwi_compare_names(a->key.variable, b->key.variable);
}

static int (*const orders[])(const void *, const void *) = {
	[DWT_BY_NOTHING] = by_nothing,	 [DWT_BY_EVENT] = by_event,
	[DWT_BY_TYPE] = by_type,	 [DWT_BY_MEMBER] = by_member,
	[DWT_BY_REASON] = by_reason,	 [DWT_BY_MODULE] = by_module,
	[DWT_BY_FUNCTION] = by_function, [DWT_BY_SITE] = by_site,
	[DWT_BY_OPERAND] = by_operand,	 [DWT_BY_BACKTRACK] = by_backtrack,
	[DWT_BY_VARIABLE] = by_variable,
};

static bool belongs(const struct cell *cell, enum dwt_group_by by)
{
	switch (by) {
	case DWT_BY_TYPE:
	case DWT_BY_MEMBER:
	case DWT_BY_VARIABLE:
		return cell->key.type;
	case DWT_BY_REASON:
		return !cell->key.type;
	case DWT_BY_BACKTRACK:
		return cell->key.skidded;
	default:
		return true;
	}
}

struct group *dwi_group_create(struct dwt_profile *profile, const struct dwt_group *parent,
			       const struct cell **cells, size_t count)
{
	struct group *group = dwi_arena_alloc(&profile->results, 1, sizeof(*group));

	if (!group)
		return NULL;
	if (parent)
		group->public = *parent;
	group->public.counts = &group->counts;
	group->cells = cells;
	group->cell_count = count;
	for (size_t i = 0; i < count; i++)
		dwi_counts_merge(&group->counts, &cells[i]->counts);
	return group;
}

static size_t count_covered(const struct cell *cell)
{
	size_t count = 0;

	while (cell->members && cell->members[count])
		count++;
	return count;
}

/* Accesses that start at one member cover the same ones as far as they reach. */
static void describe_member(struct group *group)
{
	const struct cell *lowest = group->cells[0], *widest = lowest;

	for (size_t i = 1; i < group->cell_count; i++) {
		const struct cell *cell = group->cells[i];
		int order = COMPARE(cell->extent.offset, lowest->extent.offset);

		if (order < 0 || (order == 0 && cell->extent.size > lowest->extent.size))
			lowest = cell;
		if (count_covered(cell) > count_covered(widest))
			widest = cell;
	}
	group->public.type = lowest->key.type;
	group->public.member = lowest->key.member;
	group->public.members = widest->members;
	group->public.offset = lowest->extent.offset;
	group->public.size = lowest->extent.size;
	group->public.bit_offset = lowest->extent.bit_offset;
	group->public.bit_size = lowest->extent.bit_size;
}

static void describe(struct group *group, enum dwt_group_by by)
{
	const struct cell_key *key = &group->cells[0]->key;
	struct dwt_group *fields = &group->public;

	switch (by) {
	case DWT_BY_NOTHING:
		break;
	case DWT_BY_EVENT:
		fields->event = key->event;
		break;
	case DWT_BY_TYPE:
		fields->type = key->type;
		break;
	case DWT_BY_MEMBER:
		describe_member(group);
		break;
	case DWT_BY_REASON:
		fields->reason = key->reason;
		break;
	case DWT_BY_SITE:
		fields->file = key->file;
		fields->line = key->line;
		/* fall through */
	case DWT_BY_FUNCTION:
		fields->function = key->function;
		fields->jit = key->jit;
		/* fall through */
	case DWT_BY_MODULE:
		fields->module = key->module;
		break;
	case DWT_BY_OPERAND:
		fields->width = key->width;
		fields->direction = key->direction;
		fields->displacement = key->displacement;
		break;
	case DWT_BY_BACKTRACK:
		fields->backtrack = key->backtrack;
		break;
	case DWT_BY_VARIABLE:
		fields->variable = key->variable;
		break;
	}
}

/* Siblings' cells are slices of one sorted array, so their addresses give the order of names. */
static int by_heat(const void *left, const void *right)
{
	const struct group *a = dwi_group_of(*(const struct dwt_group *const *)left);
	const struct group *b = dwi_group_of(*(const struct dwt_group *const *)right);

	ORDER_BY(COMPARE(b->counts.sums[DWT_COUNT_SAMPLES], a->counts.sums[DWT_COUNT_SAMPLES]));
	return COMPARE(a->cells, b->cells);
}

enum dwt_status dwt_profile_group(struct dwt_profile *profile, const struct dwt_group *parent,
				  enum dwt_group_by by, const struct dwt_group *const **groups,
				  size_t *count)
{
	const struct cell **all = parent ? dwi_group_of(parent)->cells : profile->cells.items;
	size_t all_count = parent ? dwi_group_of(parent)->cell_count : profile->cells.count;
	const struct cell **cells;
	const struct dwt_group **made;
	size_t cell_count = 0, made_count = 0;

	*groups = NULL;
	*count = 0;
	if ((size_t)by >= ARRAY_SIZE(orders))
		return DWT_INVALID_ARGUMENT;
	cells = dwi_arena_alloc(&profile->results, all_count, sizeof(*cells));
	made = dwi_arena_alloc(&profile->results, all_count, sizeof(*made));
	if (!cells || !made)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < all_count; i++)
		if (belongs(all[i], by))
			cells[cell_count++] = all[i];
	qsort(cells, cell_count, sizeof(*cells), orders[by]);

	for (size_t first = 0, end = 1; first < cell_count; first = end++) {
		struct group *group;

		while (end < cell_count && orders[by](&cells[first], &cells[end]) == 0)
			end++;
		group = dwi_group_create(profile, parent, cells + first, end - first);
		if (!group)
			return DWT_NO_MEMORY;
		describe(group, by);
		made[made_count++] = &group->public;
	}
	if (by != DWT_BY_EVENT && by != DWT_BY_BACKTRACK)
		qsort(made, made_count, sizeof(*made), by_heat);
	*groups = made;
	*count = made_count;
	return DWT_OK;
}
