/*
 * Choosing the order. Hot units form teams that no two threads contend in, and each team starts a
 * line. A team fills lines with units that are used together. The other units plug the holes, and
 * follow by falling alignment, those with samples first.
 */
#include "profile/plan.h"

/* Plugging a hole searches all units, so only this many holes are plugged. */
enum {
	MOST_SEARCHES = 1024
};

struct order_layout {
	struct plan *plan;
	struct movable_unit *
		*spares; /* the units that are neither hot nor pinned, in their order */
	size_t spare_count;
	size_t teams[MOST_HOT_UNITS]; /* by rank */
	size_t team_count;
	uint64_t used_bits;
	uint64_t next_alignment; /* that the next unit must have */
	unsigned searches;
};

static uint64_t used_bytes(const struct order_layout *layout)
{
	return dwi_round_up(layout->used_bits, 8) / 8;
}

/* Gives the unit's fields the places that they would have next, and returns their end. */
static uint64_t try_unit(const struct order_layout *layout, struct movable_unit *unit,
			 uint64_t alignment)
{
	uint64_t bits = layout->used_bits;

	for (size_t i = 0; i < unit->count; i++)
		bits = dwi_arrangement_place(&layout->plan->arrangement, &unit->fields[i], bits,
					     i ? 1 : MAX(alignment, layout->next_alignment));
	return bits;
}

static void commit(struct order_layout *layout, struct movable_unit *unit, uint64_t end_bit)
{
	for (size_t i = 0; i < unit->count; i++)
		layout->plan->order[layout->plan->placed++] = &unit->fields[i];
	unit->is_placed = true;
	layout->used_bits = MAX(layout->used_bits, end_bit);
	layout->next_alignment = 1;
}

static void plug_hole(struct order_layout *layout, uint64_t end)
{
	if (used_bytes(layout) >= end || layout->searches++ >= MOST_SEARCHES)
		return;
	for (size_t i = 0; i < layout->spare_count && used_bytes(layout) < end; i++) {
		struct movable_unit *spare = layout->spares[i];
		uint64_t end_bit;

		if (spare->is_placed || spare->size > end - used_bytes(layout))
			continue;
		end_bit = try_unit(layout, spare, 1);
		if (end_bit <= 8 * end)
			commit(layout, spare, end_bit);
	}
}

static void place(struct order_layout *layout, struct movable_unit *unit, uint64_t alignment)
{
	unit->is_placed = true;
	try_unit(layout, unit, alignment);
	plug_hole(layout, unit->fields->bit / 8);
	commit(layout, unit, try_unit(layout, unit, alignment));
}

/* Avoids the hole before a cold unit with a larger spare one that ends where it may start. */
static void bridge_hole(struct order_layout *layout, const struct movable_unit *cold)
{
	uint64_t alignment = cold->fields->alignment;

	if (used_bytes(layout) % alignment == 0 || layout->searches++ >= MOST_SEARCHES)
		return;
	for (size_t i = 0; i < layout->spare_count; i++) {
		struct movable_unit *spare = layout->spares[i];
		uint64_t end = used_bytes(layout) + spare->size;

		if (!spare->is_placed && end % alignment == 0 &&
		    try_unit(layout, spare, 1) == 8 * end) {
			commit(layout, spare, 8 * end);
			return;
		}
	}
}

static void place_spare(struct order_layout *layout, struct movable_unit *spare, uint64_t alignment)
{
	spare->is_placed = true;
	if (alignment > 1) {
		commit(layout, spare, try_unit(layout, spare, alignment));
		return;
	}
	if (!spare->samples) {
		plug_hole(layout, dwi_round_up(used_bytes(layout), spare->fields->alignment));
		bridge_hole(layout, spare);
	}
	place(layout, spare, 1);
}

/* Where the data of a base ends: a derived class may use the padding after it. */
static uint64_t end_of_data(const struct dwt_member *member)
{
	struct dwt_member last = *member;
	uint64_t offset = member->offset;

	for (unsigned depth = 0; depth < DEEPEST_NESTING && (last.flags & DWT_MEMBER_BASE) &&
				 dwt_type_member_count(last.type);
	     depth++) {
		last = dwi_member_at(last.type, dwt_type_member_count(last.type) - 1);
		offset += last.offset;
	}
	return offset + (last.flags & DWT_MEMBER_BASE ? 0 : last.size);
}

static void keep_bases(struct order_layout *layout)
{
	struct movable_unit *unit = layout->plan->units, *end = unit + layout->plan->unit_count;
	uint64_t bases_end = 0;

	for (; unit < end && (unit->is_placed || dwi_is_leading(&unit->fields->member)); unit++) {
		const struct dwt_member *base = &unit->fields->member;

		if (unit->is_placed)
			continue;
		unit->fields->bit = 8 * base->offset;
		commit(layout, unit, 8 * end_of_data(base));
		bases_end = MAX(bases_end, base->offset + base->size);
	}
	if (unit == end)
		return;
	/* Whether the padding is used, DWARF does not say: start as the old first member did. */
	bases_end = MIN(bases_end, unit->fields->member.offset);
	if (used_bytes(layout) < bases_end) {
		layout->used_bits = 8 * bases_end;
		layout->next_alignment = unit->fields->alignment;
	}
}

/* Places what is pinned to the start. */
static void keep_start(struct order_layout *layout)
{
	struct plan *plan = layout->plan;

	for (size_t i = 0; i < plan->unit_count; i++)
		if (plan->units[i].fields->is_overlaid)
			commit(layout, &plan->units[i], 0);
	keep_bases(layout);
	for (size_t i = 0; i < plan->header_units; i++)
		if (!plan->units[i].is_placed)
			commit(layout, &plan->units[i], try_unit(layout, &plan->units[i], 1));
}

/* How much the unit is used with a team; negative if it must stay away from it. */
static double appeal_of_team(const struct order_layout *layout, const struct movable_unit *unit,
			     size_t team)
{
	const struct plan *plan = layout->plan;
	double appeal = 0;

	for (size_t rank = 0; rank < plan->hot_count; rank++) {
		const struct pair *pair = dwi_pair(plan, unit, plan->hot[rank]);

		if (layout->teams[rank] != team)
			continue;
		if (pair->relation != MAY_SHARE)
			return -1;
		appeal += (double)pair->affinity;
	}
	return appeal;
}

static void form_teams(struct order_layout *layout)
{
	const struct plan *plan = layout->plan;

	layout->team_count = 1;
	for (size_t rank = 0; rank < plan->hot_count; rank++)
		layout->teams[rank] = plan->hot[rank]->is_placed ? 0 : SIZE_MAX;
	for (size_t rank = 0; rank < plan->hot_count; rank++) {
		size_t best = layout->team_count;
		double best_appeal = -1;

		if (plan->hot[rank]->is_pinned)
			continue;
		for (size_t team = 0; team < layout->team_count; team++) {
			double appeal = appeal_of_team(layout, plan->hot[rank], team);

			if (appeal > best_appeal) {
				best = team;
				best_appeal = appeal;
			}
		}
		layout->teams[rank] = best;
		layout->team_count = MAX(layout->team_count, best + 1);
	}
}

/* The units that are to share a line. */
struct bundle {
	struct movable_unit *units[MOST_HOT_UNITS];
	size_t count;
	uint64_t size;
	uint64_t affinity[MOST_HOT_UNITS]; /* of each hot unit to those in the bundle */
};

/* The team's unplaced unit, of at most room bytes, that is used most with the bundle. */
static struct movable_unit *best_companion(const struct order_layout *layout, size_t team,
					   const struct bundle *bundle, uint64_t room)
{
	struct movable_unit *best = NULL;

	for (size_t rank = 0; rank < layout->plan->hot_count; rank++) {
		struct movable_unit *unit = layout->plan->hot[rank];

		if (layout->teams[rank] == team && !unit->is_placed && unit->size <= room &&
		    (!best || bundle->affinity[rank] > bundle->affinity[best->rank]))
			best = unit;
	}
	return best;
}

static void add_to_bundle(const struct plan *plan, struct bundle *bundle, struct movable_unit *unit)
{
	unit->is_placed = true;
	bundle->units[bundle->count++] = unit;
	bundle->size += unit->size;
	for (size_t rank = 0; rank < plan->hot_count; rank++)
		bundle->affinity[rank] += dwi_pair(plan, unit, plan->hot[rank])->affinity;
}

/* The size of the team's unplaced units that functions use with this one, itself included. */
static uint64_t size_with_companions(const struct order_layout *layout, size_t team,
				     const struct movable_unit *unit)
{
	uint64_t size = 0;

	for (size_t rank = 0; rank < layout->plan->hot_count; rank++) {
		const struct movable_unit *other = layout->plan->hot[rank];

		if (layout->teams[rank] == team && !other->is_placed &&
		    dwi_pair(layout->plan, unit, other)->affinity)
			size += other->size;
	}
	return size;
}

/* Gathers what fits into room bytes; a unit that is larger than a line goes alone, and last. */
static void gather(const struct order_layout *layout, size_t team, uint64_t room,
		   struct bundle *bundle)
{
	uint64_t line_size = layout->plan->options.line_size;
	struct movable_unit *unit;

	while ((unit = best_companion(layout, team, bundle, room - bundle->size))) {
		uint64_t wanted = size_with_companions(layout, team, unit);

		/* Do not split strangers to this line that can have the next one together. */
		if (bundle->count && !bundle->affinity[unit->rank] && wanted <= line_size &&
		    wanted > room - bundle->size)
			break;
		add_to_bundle(layout->plan, bundle, unit);
	}
	if (bundle->count)
		return;
	unit = best_companion(layout, team, bundle, line_size);
	unit = unit ? unit : best_companion(layout, team, bundle, UINT64_MAX);
	if (unit)
		add_to_bundle(layout->plan, bundle, unit);
}

int dwi_by_falling_alignment(const void *left, const void *right)
{
	const struct movable_unit *a = *(const struct movable_unit *const *)left;
	const struct movable_unit *b = *(const struct movable_unit *const *)right;

	ORDER_BY(COMPARE(b->alignment, a->alignment));
	return COMPARE(a, b);
}

static int by_warmth(const void *left, const void *right)
{
	const struct movable_unit *a = *(const struct movable_unit *const *)left;
	const struct movable_unit *b = *(const struct movable_unit *const *)right;

	ORDER_BY(COMPARE(!a->samples, !b->samples));
	return dwi_by_falling_alignment(left, right);
}

static void place_team(struct order_layout *layout, size_t team)
{
	uint64_t line_size = layout->plan->options.line_size;
	uint64_t alignment = team ? line_size : 1;

	for (;;) {
		uint64_t start = dwi_round_up(used_bytes(layout), alignment);
		uint64_t room = line_size - start % line_size;
		struct bundle bundle = { 0 };
		const struct movable_unit *first = best_companion(layout, team, &bundle, line_size);
		uint64_t wanted = first ? size_with_companions(layout, team, first) : 0;

		/* Rather than split what is used together, let spare units finish this line. */
		if (wanted > room && wanted <= line_size) {
			plug_hole(layout, start + room);
			room = line_size - used_bytes(layout) % line_size;
		}
		gather(layout, team, room, &bundle);
		if (!bundle.count)
			return;
		qsort(bundle.units, bundle.count, sizeof(*bundle.units), dwi_by_falling_alignment);
		for (size_t i = 0; i < bundle.count; i++) {
			place(layout, bundle.units[i], alignment);
			alignment = 1;
		}
	}
}

/* An open array comes last, and on a line of its own if it contends with anything. */
static uint64_t alignment_of_tail(const struct plan *plan, const struct movable_unit *tail)
{
	for (size_t rank = 0; tail->is_hot && rank < plan->hot_count; rank++)
		if (dwi_pair(plan, tail, plan->hot[rank])->relation != MAY_SHARE)
			return plan->options.line_size;
	return 1;
}

enum dwt_status dwi_plan_order(struct plan *plan)
{
	struct order_layout layout = { .plan = plan, .next_alignment = 1 };
	struct movable_unit *last = &plan->units[plan->unit_count - 1];

	plan->order = dwi_arena_alloc(&plan->arena, plan->arrangement.count, sizeof(*plan->order));
	layout.spares = dwi_arena_alloc(&plan->arena, plan->unit_count, sizeof(*layout.spares));
	if (!plan->order || !layout.spares)
		return DWT_NO_MEMORY;
	for (struct movable_unit *unit = plan->units; unit <= last; unit++)
		if (!unit->is_hot && !unit->is_pinned)
			layout.spares[layout.spare_count++] = unit;
	qsort(layout.spares, layout.spare_count, sizeof(*layout.spares), by_warmth);

	keep_start(&layout);
	form_teams(&layout);
	/*
	 * A timer hardly samples a cheap read, such as of a loop's limit, yet one such member would
	 * bring the contention back. So the contended lines get no spare units.
	 */
	layout.searches = plan->must_part_members ? MOST_SEARCHES : 0;
	for (size_t team = 0; team < layout.team_count; team++)
		place_team(&layout, team);
	layout.searches = 0;
	for (size_t i = 0; i < layout.spare_count; i++)
		if (!layout.spares[i]->is_placed)
			place_spare(&layout, layout.spares[i],
				    i == 0 && plan->must_part_members ? plan->options.line_size
								      : 1);
	if (!last->is_placed)
		place(&layout, last, alignment_of_tail(plan, last));
	dwi_arrangement_close(&plan->arrangement, layout.used_bits,
			      plan->neighbours_contend ? plan->options.line_size : 1);
	return DWT_OK;
}

void dwi_plan_place(struct plan *plan, struct movable_unit *const *units, size_t count)
{
	struct order_layout layout = { .plan = plan, .next_alignment = 1 };
	struct movable_unit *last = &plan->units[plan->unit_count - 1];

	plan->placed = 0;
	for (size_t i = 0; i < plan->unit_count; i++)
		plan->units[i].is_placed = false;
	keep_start(&layout);
	for (size_t i = 0; i < count; i++)
		commit(&layout, units[i], try_unit(&layout, units[i], 1));
	if (!last->is_placed)
		commit(&layout, last, try_unit(&layout, last, 1));
	dwi_arrangement_close(&plan->arrangement, layout.used_bits, 1);
}
