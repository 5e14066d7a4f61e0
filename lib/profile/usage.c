/* How a struct's members are used: which are hot, which go together, and which must not. */
#include "profile/plan.h"
#include "profile/sharing.h"

enum {
	FEWEST_HOT_SAMPLES = 2,
	/* A thread that would have had this many samples on a member, and has none, avoids it. */
	TELLING_SAMPLES = 8,
	/* Contention counts from one encounter in this many samples of the type. */
	SAMPLES_PER_ENCOUNTER = 100,
};

/* Who uses a hot unit. */
struct users {
	uint64_t threads; /* a bit for each slot of by_thread */
	uint64_t writes;
	uint64_t first_write;
	uint64_t last_write;
	int32_t pid;
	bool several_processes;
};

static uint64_t samples_in(const struct cell *cell)
{
	return cell->counts.sums[DWT_COUNT_SAMPLES];
}

static bool add_use(struct plan *plan, const struct cell *cell, size_t index, uint64_t start,
		    uint64_t end)
{
	const struct placed_member *field = &plan->arrangement.fields[index];
	uint64_t size = field->member.size;
	struct member_use use = {
		.cell = cell,
		.field = field,
		.unit = plan->unit_of[index],
		.offset = start - MIN(start, field->member.offset),
		.roams = cell->key.member && strchr(cell->key.member, '[') &&
			 (!size || size > plan->options.line_size),
	};

	end -= field->member.offset;
	end = MIN(end, size);
	use.size = end > use.offset ? end - use.offset : 1;
	plan->samples_of[index] += samples_in(cell);
	/* Bit-fields that one access covers count once for their unit. */
	if (start >= field->member.offset || field == use.unit->fields)
		use.unit->samples += samples_in(cell);
	return VEC_PUSH(&plan->uses, use);
}

/* A copy of more than a line says nothing of what belongs together, and credits one member. */
static bool add_uses(struct plan *plan, const struct cell *cell)
{
	struct spot spot = cell->spot;
	uint64_t start = cell->extent.offset;
	uint64_t end = start + MIN(MAX(cell->key.width, 1), plan->options.line_size);
	size_t index;

	if (!dwi_spot_enter_member(&spot, plan->arrangement.type, &index))
		return true;
	if (!add_use(plan, cell, index, start, end))
		return false;
	if (!cell->members || cell->key.width > plan->options.line_size)
		return true;
	while (++index < plan->arrangement.count &&
	       plan->arrangement.fields[index].member.offset < end)
		if (!add_use(plan, cell, index, start, end))
			return false;
	return true;
}

static int by_function(const void *left, const void *right)
{
	const struct member_use *a = left, *b = right;

	ORDER_BY(dwi_compare_names(a->cell->key.function, b->cell->key.function));
	return COMPARE(a->unit, b->unit);
}

size_t dwi_plan_function_end(const struct plan *plan, size_t first)
{
	const struct member_use *uses = plan->uses.items;
	size_t end = first + 1;

	while (end < plan->uses.count &&
	       dwi_compare_names(uses[end].cell->key.function, uses[first].cell->key.function) == 0)
		end++;
	return end;
}

static int by_falling_samples(const void *left, const void *right)
{
	const struct movable_unit *a = *(const struct movable_unit *const *)left;
	const struct movable_unit *b = *(const struct movable_unit *const *)right;

	ORDER_BY(COMPARE(b->samples, a->samples));
	return COMPARE(a, b);
}

static enum dwt_status find_hot_units(struct plan *plan)
{
	double least =
		plan->options.hot_share * (double)plan->group->counts.sums[DWT_COUNT_SAMPLES];

	plan->hot = dwi_arena_alloc(&plan->arena, plan->unit_count, sizeof(*plan->hot));
	if (!plan->hot)
		return DWT_NO_MEMORY;
	for (struct movable_unit *unit = plan->units; unit < plan->units + plan->unit_count; unit++)
		if (unit->samples >= FEWEST_HOT_SAMPLES && (double)unit->samples >= least)
			plan->hot[plan->hot_count++] = unit;
	qsort(plan->hot, plan->hot_count, sizeof(*plan->hot), by_falling_samples);
	plan->hot_count = MIN(plan->hot_count, MOST_HOT_UNITS);
	for (size_t i = 0; i < plan->hot_count; i++) {
		plan->hot[i]->is_hot = true;
		plan->hot[i]->rank = i;
	}
	plan->pairs = dwi_arena_alloc(&plan->arena, plan->hot_count * plan->hot_count,
				      sizeof(struct pair));
	return plan->pairs ? DWT_OK : DWT_NO_MEMORY;
}

static void measure_affinity(struct plan *plan)
{
	for (size_t first = 0, end; first < plan->uses.count; first = end) {
		uint64_t samples[MOST_HOT_UNITS] = { 0 };

		end = dwi_plan_function_end(plan, first);
		for (const struct member_use *use = &plan->uses.items[first];
		     use < plan->uses.items + end; use++)
			if (use->unit->is_hot)
				samples[use->unit->rank] += samples_in(use->cell);
		for (size_t a = 0; a < plan->hot_count; a++)
			for (size_t b = 0; samples[a] && b < plan->hot_count; b++)
				dwi_pair(plan, plan->hot[a], plan->hot[b])->affinity +=
					MIN(samples[a], samples[b]);
	}
}

bool dwi_plan_share_line(const struct plan *plan, const struct movable_unit *a,
			 const struct movable_unit *b, bool is_new)
{
	uint64_t line_size = plan->options.line_size;
	uint64_t a_start = is_new ? a->fields->bit / 8 : a->fields->member.offset;
	uint64_t b_start = is_new ? b->fields->bit / 8 : b->fields->member.offset;

	return a_start / line_size <= (b_start + MAX(b->size, 1) - 1) / line_size &&
	       b_start / line_size <= (a_start + MAX(a->size, 1) - 1) / line_size;
}

static void relate(struct plan *plan, const struct movable_unit *a, const struct movable_unit *b,
		   enum relation relation)
{
	plan->members_contend = true;
	plan->must_part_members |= relation == SET_APART;
	relation = MAX(relation, dwi_pair(plan, a, b)->relation);
	dwi_pair(plan, a, b)->relation = dwi_pair(plan, b, a)->relation = relation;
}

static void add_users(struct users *users, const struct cell *cell)
{
	users->several_processes |=
		cell->several_processes || (users->threads && users->pid != cell->pid);
	users->pid = cell->pid;
	for (size_t slot = 0; slot < THREAD_SLOTS; slot++)
		users->threads |= (uint64_t)(cell->by_thread[slot] != 0) << slot;
	if (cell->key.direction & DWT_DIRECTION_WRITE) {
		users->first_write = users->writes ? MIN(users->first_write, cell->first_time)
						   : cell->first_time;
		users->last_write = MAX(users->last_write, cell->last_time);
		users->writes += samples_in(cell);
	}
}

/* Whether, while a unit is being written, a thread that avoids it makes this use of another. */
static bool is_bystander(const struct member_use *use, const struct movable_unit *written,
			 const struct users *users)
{
	const struct cell *cell = use->cell;
	double ratio = (double)written->samples / (double)use->unit->samples;

	if (users->writes < TELLING_SAMPLES || users->several_processes ||
	    cell->several_processes || cell->pid != users->pid ||
	    cell->first_time > users->last_write || cell->last_time < users->first_write)
		return false;
	for (size_t slot = 0; slot < THREAD_SLOTS; slot++)
		if (!(users->threads >> slot & 1) &&
		    cell->by_thread[slot] * MIN(ratio, 1.0) >= TELLING_SAMPLES)
			return true;
	return false;
}

/*
 * Thread ids alone do not say that the threads use one object. So they only keep members apart,
 * unless there are no addresses to go by and no thread uses both of two written members.
 */
static void relate_by_threads(struct plan *plan)
{
	struct users users[MOST_HOT_UNITS] = { 0 };

	VEC_FOR_EACH(use, &plan->uses)
		if (use->unit->is_hot)
			add_users(&users[use->unit->rank], use->cell);
	VEC_FOR_EACH(use, &plan->uses) {
		bool has_addresses = plan->options.sharing && use->cell->key.addressed;

		for (size_t rank = 0; use->unit->is_hot && rank < plan->hot_count; rank++) {
			const struct movable_unit *written = plan->hot[rank];
			const struct users *own = &users[use->unit->rank];

			if (!is_bystander(use, written, &users[rank]))
				continue;
			if (!dwi_plan_share_line(plan, written, use->unit, false))
				relate(plan, written, use->unit, KEEP_APART);
			else if (!has_addresses && own->writes >= TELLING_SAMPLES &&
				 !(own->threads & users[rank].threads))
				relate(plan, written, use->unit, SET_APART);
		}
	}
}

static struct spot spot_of(const struct actor *actor)
{
	const struct extent *extent = &actor->extent;

	return (struct spot){ { extent->offset, extent->bit_offset, extent->bit_size },
			      actor->path.steps,
			      actor->path.length };
}

/* actor may be NULL. */
static bool is_on_type(const struct plan *plan, const struct actor *actor)
{
	struct spot spot;

	if (!actor || !actor->key.type)
		return false;
	spot = spot_of(actor);
	return dwi_spot_enter_wrapped(&spot, actor->key.type, plan->arrangement.type);
}

static const struct movable_unit *hot_unit_of(const struct plan *plan, const struct actor *actor)
{
	struct spot spot = spot_of(actor);
	size_t index;

	if (!dwi_spot_enter_member(&spot, plan->arrangement.type, &index))
		return NULL;
	return plan->unit_of[index]->is_hot ? plan->unit_of[index] : NULL;
}

static bool is_in_array(const struct actor *actor)
{
	return actor->key.member && strchr(actor->key.member, '[');
}

static enum dwt_status relate_by_encounters(struct plan *plan, struct dwt_sharing *sharing)
{
	uint64_t least = plan->group->counts.sums[DWT_COUNT_SAMPLES] / SAMPLES_PER_ENCOUNTER;
	uint64_t in_library = 0;
	const struct dwt_sharing_report *report;

	least = MAX(least, sharing->options.min_encounters);
	TRY(dwt_sharing_report(sharing, &report));
	VEC_FOR_EACH(each, &sharing->links) {
		const struct actor_link *link = *each;
		const struct actor *const *actors = link->key.actors;
		const struct movable_unit *a, *b;

		if (!link->is_reported ||
		    !(is_on_type(plan, actors[0]) || is_on_type(plan, actors[1])))
			continue;
		plan->encounters += link->encounters;
		if (link->key.kind != DWT_SHARING_FALSE || !is_on_type(plan, actors[0]) ||
		    !is_on_type(plan, actors[1]))
			continue;
		if (actors[0]->key.type != plan->arrangement.type ||
		    actors[1]->key.type != plan->arrangement.type) {
			in_library += link->encounters;
			continue;
		}
		if (link->key.scope != DWT_SCOPE_OBJECT) {
			if (!is_in_array(actors[0]) && !is_in_array(actors[1]))
				plan->neighbour_encounters += link->encounters;
			continue;
		}
		a = hot_unit_of(plan, actors[0]);
		b = hot_unit_of(plan, actors[1]);
		if (!a || !b || a == b)
			continue;
		dwi_pair(plan, b, a)->encounters = dwi_pair(plan, a, b)->encounters +=
			link->encounters;
		if (dwi_pair(plan, a, b)->encounters >= least)
			relate(plan, a, b, SET_APART);
	}
	plan->neighbours_contend = plan->neighbour_encounters >= least;
	plan->contends_in_library = in_library >= least;
	return DWT_OK;
}

enum dwt_status dwi_plan_measure(struct plan *plan)
{
	for (size_t i = 0; i < plan->group->cell_count; i++)
		if (!add_uses(plan, plan->group->cells[i]))
			return DWT_NO_MEMORY;
	VEC_SORT(&plan->uses, by_function);
	TRY(find_hot_units(plan));
	measure_affinity(plan);
	relate_by_threads(plan);
	return plan->options.sharing ? relate_by_encounters(plan, plan->options.sharing) : DWT_OK;
}
