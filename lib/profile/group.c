/* Splitting a profile's cells into groups. */
#include "profile/profile.h"
#include "type/interned.h"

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
	return COMPARE(dwt_type_hash(left), dwt_type_hash(right));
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

int dwi_compare_owners(const struct dwt_owner *a, const struct dwt_owner *b)
{
	if (a == b || !a || !b)
		return COMPARE(!a, !b);
	ORDER_BY(dwi_compare_names(a->variable, b->variable));
	ORDER_BY(dwi_compare_names(a->function, b->function));
	ORDER_BY(dwi_compare_types(a->type, b->type));
	return dwi_compare_names(a->member, b->member);
}

CELL_ORDER(by_owner)
{
	return dwi_compare_owners(a->key.owner, b->key.owner);
}

static enum dwt_part part_of(const struct cell *cell)
{
	return cell->key.owner ? cell->key.owner->part : DWT_PART_NONE;
}

CELL_ORDER(by_part)
{
	return COMPARE(part_of(a), part_of(b));
}

static bool says_little(const struct dwt_type *type)
{
	return type->library_role || !type->member_count;
}

static bool goes_by_owner(const struct cell *cell)
{
	return cell->key.owner && says_little(cell->key.type);
}

CELL_ORDER(by_subject)
{
	ORDER_BY(COMPARE(goes_by_owner(a), goes_by_owner(b)));
	if (goes_by_owner(a))
		return by_owner_of_cells(a, b);
	ORDER_BY(by_type_of_cells(a, b));
	return says_little(a->key.type)
		       ? dwi_compare_names(a->citation.site.function, b->citation.site.function)
		       : 0;
}

static int compare_positions(const struct dwt_position *a, const struct dwt_position *b)
{
	for (; a != b && a && b; a = a->inlined_at, b = b->inlined_at) {
		ORDER_BY(dwi_compare_names(a->function, b->function));
		ORDER_BY(dwi_compare_names(a->file, b->file));
		ORDER_BY(COMPARE(a->line, b->line));
	}
	return COMPARE(!a, !b);
}

CELL_ORDER(by_chain)
{
	ORDER_BY(by_site_of_cells(a, b));
	return compare_positions(a->key.inlined_at, b->key.inlined_at);
}

CELL_ORDER(by_stack)
{
	const struct dwt_caller *left = a->key.callers, *right = b->key.callers;

	ORDER_BY(by_chain_of_cells(a, b));
	for (; left != right && left && right; left = left->next, right = right->next) {
		ORDER_BY(compare_positions(left->position, right->position));
		ORDER_BY(dwi_compare_names(left->module, right->module));
	}
	return COMPARE(!left, !right);
}

static int compare_places(const struct cited_place *a, const struct cited_place *b)
{
	ORDER_BY(dwi_compare_names(a->function, b->function));
	ORDER_BY(dwi_compare_names(a->module, b->module));
	ORDER_BY(dwi_compare_names(a->file, b->file));
	return COMPARE(a->line, b->line);
}

CELL_ORDER(by_own_site)
{
	ORDER_BY(compare_places(&a->citation.site, &b->citation.site));
	ORDER_BY(dwi_compare_names(a->citation.callee, b->citation.callee));
	return COMPARE(a->key.jit, b->key.jit);
}

CELL_ORDER(by_own_function)
{
	ORDER_BY(dwi_compare_names(a->citation.site.function, b->citation.site.function));
	return dwi_compare_names(a->citation.site.module, b->citation.site.module);
}

CELL_ORDER(by_caller)
{
	return compare_places(&a->citation.caller, &b->citation.caller);
}

CELL_ORDER(by_instruction)
{
	ORDER_BY(by_module_of_cells(a, b));
	ORDER_BY(dwi_compare_names(a->key.build_id, b->key.build_id));
	return COMPARE(a->key.link_pc, b->key.link_pc);
}

int dwi_compare_allocations(const struct dwt_allocation *left, const struct dwt_allocation *right)
{
	if (left == right || !left || !right)
		return COMPARE(!left, !right);
	return compare_places(
		&(struct cited_place){ left->module, left->function, left->file, left->line },
		&(struct cited_place){ right->module, right->function, right->file, right->line });
}

CELL_ORDER(by_allocation)
{
	return dwi_compare_allocations(a->key.allocation, b->key.allocation);
}

CELL_ORDER(by_pid)
{
	return COMPARE(a->key.source.pid, b->key.source.pid);
}

CELL_ORDER(by_thread)
{
	return COMPARE(a->key.source.tid, b->key.source.tid);
}

CELL_ORDER(by_cpu)
{
	return COMPARE(a->key.source.cpu, b->key.source.cpu);
}

CELL_ORDER(by_label)
{
	return COMPARE(a->key.source.label, b->key.source.label);
}

static int (*const orders[])(const void *, const void *) = {
	[DWT_BY_NOTHING] = by_nothing,
	[DWT_BY_EVENT] = by_event,
	[DWT_BY_TYPE] = by_type,
	[DWT_BY_MEMBER] = by_member,
	[DWT_BY_REASON] = by_reason,
	[DWT_BY_MODULE] = by_module,
	[DWT_BY_FUNCTION] = by_function,
	[DWT_BY_SITE] = by_site,
	[DWT_BY_OPERAND] = by_operand,
	[DWT_BY_BACKTRACK] = by_backtrack,
	[DWT_BY_VARIABLE] = by_variable,
	[DWT_BY_OWNER] = by_owner,
	[DWT_BY_PART] = by_part,
	[DWT_BY_OWN_TYPE] = by_type,
	[DWT_BY_SUBJECT] = by_subject,
	[DWT_BY_CHAIN] = by_chain,
	[DWT_BY_STACK] = by_stack,
	[DWT_BY_OWN_SITE] = by_own_site,
	[DWT_BY_OWN_FUNCTION] = by_own_function,
	[DWT_BY_CALLER] = by_caller,
	[DWT_BY_INSTRUCTION] = by_instruction,
	[DWT_BY_ALLOCATION] = by_allocation,
	[DWT_BY_PID] = by_pid,
	[DWT_BY_THREAD] = by_thread,
	[DWT_BY_CPU] = by_cpu,
	[DWT_BY_LABEL] = by_label,
};

static const uint8_t needed_keys[ARRAY_SIZE(orders)] = {
	[DWT_BY_PID] = DWT_KEY_PID,
	[DWT_BY_THREAD] = DWT_KEY_THREAD,
	[DWT_BY_CPU] = DWT_KEY_CPU,
	[DWT_BY_LABEL] = DWT_KEY_LABEL,
};

static bool belongs(const struct cell *cell, enum dwt_group_by by)
{
	switch (by) {
	case DWT_BY_TYPE:
	case DWT_BY_MEMBER:
	case DWT_BY_VARIABLE:
	case DWT_BY_OWNER:
	case DWT_BY_PART:
	case DWT_BY_OWN_TYPE:
	case DWT_BY_SUBJECT:
		return cell->key.type;
	case DWT_BY_REASON:
		return !cell->key.type;
	case DWT_BY_BACKTRACK:
		return cell->key.skidded;
	case DWT_BY_CPU:
		return cell->key.source.cpu;
	default:
		return true;
	}
}

static struct arena *arena_of_groups(struct dwt_profile *profile)
{
	return profile->brief ? &profile->brief->arena : &profile->results;
}

struct group *dwi_group_create(struct dwt_profile *profile, const struct dwt_group *parent,
			       const struct cell **cells, size_t count)
{
	struct group *group = dwi_arena_alloc(arena_of_groups(profile), 1, sizeof(*group));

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

/* Where some accesses show it to be an array, its name says so. */
static void describe_owner(struct group *group)
{
	const struct dwt_owner *best = group->cells[0]->key.owner;

	for (size_t i = 1; best && i < group->cell_count; i++) {
		const struct dwt_owner *owner = group->cells[i]->key.owner;

		if (owner != best &&
		    (owner->container
			     ? !best->container
			     : !best->container && strlen(owner->name) > strlen(best->name)))
			best = owner;
	}
	group->public.owner = best;
}

static void describe_subject(struct group *group)
{
	const struct cell *first = group->cells[0];

	if (goes_by_owner(first)) {
		describe_owner(group);
		return;
	}
	group->public.type = first->key.type;
	group->public.user = says_little(first->key.type) ? first->citation.site.function : NULL;
}

static void describe_place(struct dwt_group *fields, const struct cited_place *place)
{
	fields->module = place->module;
	fields->function = place->function;
	fields->file = place->file;
	fields->line = place->line;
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
	case DWT_BY_OWN_TYPE:
		fields->type = key->type;
		break;
	case DWT_BY_SUBJECT:
		describe_subject(group);
		break;
	case DWT_BY_OWNER:
		describe_owner(group);
		break;
	case DWT_BY_PART:
		fields->part = part_of(group->cells[0]);
		break;
	case DWT_BY_OWN_SITE:
		describe_place(fields, &group->cells[0]->citation.site);
		fields->callee = group->cells[0]->citation.callee;
		fields->jit = key->jit;
		break;
	case DWT_BY_OWN_FUNCTION:
		fields->module = group->cells[0]->citation.site.module;
		fields->function = group->cells[0]->citation.site.function;
		break;
	case DWT_BY_CALLER:
		describe_place(fields, &group->cells[0]->citation.caller);
		break;
	case DWT_BY_ALLOCATION:
		fields->allocation = key->allocation;
		break;
	case DWT_BY_INSTRUCTION:
		fields->module = key->module;
		fields->build_id = key->build_id;
		fields->link_pc = key->link_pc;
		break;
	case DWT_BY_MEMBER:
		describe_member(group);
		break;
	case DWT_BY_REASON:
		fields->reason = key->reason;
		break;
	case DWT_BY_STACK:
		fields->callers = key->callers;
		/* fall through */
	case DWT_BY_CHAIN:
		fields->inlined_at = key->inlined_at;
		/* fall through */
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
	case DWT_BY_PID:
		fields->pid = key->source.pid;
		break;
	case DWT_BY_THREAD:
		fields->tid = key->source.tid;
		break;
	case DWT_BY_CPU:
		fields->cpu = key->source.cpu - 1;
		break;
	case DWT_BY_LABEL:
		fields->label = key->source.label;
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

static int by_heat_in_blocks(const void *left, const void *right)
{
	const struct dwt_group *a = *(const struct dwt_group *const *)left;
	const struct dwt_group *b = *(const struct dwt_group *const *)right;

	ORDER_BY(COMPARE(b->counts->sums[DWT_COUNT_IN_BLOCKS],
			 a->counts->sums[DWT_COUNT_IN_BLOCKS]));
	return by_heat(left, right);
}

/* A question, and once it has groups, its answer. */
struct known_split {
	const struct dwt_group *parent;
	uint64_t by;
	const struct dwt_group *const *groups;
	size_t count;
};

static enum dwt_status split(struct dwt_profile *profile, const struct dwt_group *parent,
			     enum dwt_group_by by, struct known_split *known)
{
	const struct cell **all = parent ? dwi_group_of(parent)->cells : profile->cells.items;
	size_t all_count = parent ? dwi_group_of(parent)->cell_count : profile->cells.count;
	const struct cell **cells;
	const struct dwt_group **made;
	size_t cell_count = 0, made_count = 0;

	cells = dwi_arena_alloc(arena_of_groups(profile), all_count, sizeof(*cells));
	made = dwi_arena_alloc(arena_of_groups(profile), all_count, sizeof(*made));
	if (!cells || !made)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < all_count; i++)
		if (belongs(all[i], by))
			cells[cell_count++] = all[i];
	for (size_t i = 0; (by == DWT_BY_OWN_TYPE || by == DWT_BY_SUBJECT) && i < cell_count; i++)
		if (!(cells[i] = dwi_cell_for_people(arena_of_groups(profile), cells[i])))
			return DWT_NO_MEMORY;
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
		qsort(made, made_count, sizeof(*made),
		      by == DWT_BY_ALLOCATION ? by_heat_in_blocks : by_heat);
	known->groups = made;
	known->count = made_count;
	return DWT_OK;
}

enum dwt_status dwt_profile_group(struct dwt_profile *profile, const struct dwt_group *parent,
				  enum dwt_group_by by, const struct dwt_group *const **groups,
				  size_t *count)
{
	struct known_split asked = { .parent = parent, .by = by }, *known;

	*groups = NULL;
	*count = 0;
	if ((size_t)by >= ARRAY_SIZE(orders) || (needed_keys[by] & ~profile->filter.keys))
		return DWT_INVALID_ARGUMENT;
	TRY(dwi_profile_flush(profile));
	known = dwi_pool_intern(profile->brief ? &profile->brief->splits : &profile->splits, &asked,
				offsetof(struct known_split, groups), sizeof(asked));
	if (!known)
		return DWT_NO_MEMORY;
	if (!known->groups)
		TRY(split(profile, parent, by, known));
	*groups = known->groups;
	*count = known->count;
	return DWT_OK;
}

void dwt_profile_briefly(struct dwt_profile *profile, void (*work)(void *data), void *data)
{
	struct brief_groups groups = { 0 }, *outer = profile->brief;

	profile->brief = &groups;
	work(data);
	profile->brief = outer;
	dwi_pool_free(&groups.splits);
	dwi_arena_free(&groups.arena);
}
