/* From the links between actors to the findings of the sharing analysis. */
#include "profile/profile.h"
#include "profile/sharing.h"

/* True sharing of a member accounts for up to this many times as much false sharing beside it. */
enum {
	EXPLAINED_RATIO = 8
};

/* How often a thread truly shares a member. The key, which ends at encounters, has no padding. */
struct true_use {
	const struct dwt_type *type;
	const char *variable;
	const char *member;
	int32_t pid;
	int32_t tid;
	uint64_t encounters;
};

/* One side of a link. */
struct half {
	const struct actor *actor;
	const struct link_side *side;
	uint64_t encounters;
};

static struct true_use use_of(const struct actor *data, const struct actor *thread)
{
	return (struct true_use){ data->key.type,  data->key.variable, data->key.member,
				  thread->key.pid, thread->key.tid,    0 };
}

static enum dwt_status count_true_uses(struct dwt_sharing *sharing, struct pool *uses)
{
	VEC_FOR_EACH(each, &sharing->links) {
		const struct actor_link *link = *each;

		for (size_t i = 0; i < 2 && link->key.kind == DWT_SHARING_TRUE; i++) {
			struct true_use key = use_of(link->key.actors[i], link->key.actors[1 - i]);
			struct true_use *use = dwi_pool_intern(
				uses, &key, offsetof(struct true_use, encounters), sizeof(key));

			if (!use)
				return DWT_NO_MEMORY;
			use->encounters += link->encounters;
		}
	}
	return DWT_OK;
}

/*
 * A lock and the data that it guards lie on different bytes, yet parting them gains nothing: each
 * thread needs all that the other writes. Such encounters are a side effect of true sharing.
 */
static bool is_side_effect(const struct actor_link *link, const struct pool *uses)
{
	if (link->key.kind != DWT_SHARING_FALSE || link->key.scope == DWT_SCOPE_ELEMENTS)
		return false;
	for (size_t i = 0; i < 2; i++) {
		struct true_use key = use_of(link->key.actors[i], link->key.actors[1 - i]);
		const struct true_use *use =
			dwi_pool_find(uses, &key, offsetof(struct true_use, encounters));

		if ((link->key.actors[i]->key.direction & DWT_DIRECTION_WRITE) &&
		    (!use || use->encounters * EXPLAINED_RATIO < link->encounters))
			return false;
	}
	return true;
}

static int compare_calls(const struct dwt_allocation *a, const struct dwt_allocation *b)
{
	if (!a || !b)
		return COMPARE(!a, !b);
	ORDER_BY(dwi_compare_names(a->file, b->file));
	ORDER_BY(COMPARE(a->line, b->line));
	return dwi_compare_names(a->function, b->function);
}

static int compare_objects(const struct actor *a, const struct actor *b)
{
	if (!a || !b)
		return COMPARE(!a, !b);
	ORDER_BY(dwi_compare_types(a->key.type, b->key.type));
	ORDER_BY(dwi_compare_names(a->key.variable, b->key.variable));
	/* A scalar's type says too little. */
	return compare_calls(a->key.member ? NULL : a->key.allocation,
			     b->key.member ? NULL : b->key.allocation);
}

static int by_finding(const void *left, const void *right)
{
	const struct link_key *a = &(*(const struct actor_link *const *)left)->key;
	const struct link_key *b = &(*(const struct actor_link *const *)right)->key;
	size_t a_first = compare_objects(a->actors[0], a->actors[1]) > 0;
	size_t b_first = compare_objects(b->actors[0], b->actors[1]) > 0;

	ORDER_BY(COMPARE(a->kind, b->kind));
	ORDER_BY(COMPARE(a->scope, b->scope));
	ORDER_BY(compare_objects(a->actors[a_first], b->actors[b_first]));
	return compare_objects(a->actors[1 - a_first], b->actors[1 - b_first]);
}

static int by_actor(const void *left, const void *right)
{
	const struct actor *a = ((const struct half *)left)->actor;
	const struct actor *b = ((const struct half *)right)->actor;

	ORDER_BY(compare_objects(a, b));
	ORDER_BY(COMPARE(a->extent.offset, b->extent.offset));
	ORDER_BY(dwi_compare_names(a->key.member, b->key.member));
	ORDER_BY(COMPARE(a->key.pid, b->key.pid));
	ORDER_BY(COMPARE(a->key.tid, b->key.tid));
	ORDER_BY(COMPARE(b->key.direction, a->key.direction));
	ORDER_BY(dwi_compare_names(a->key.own_file, b->key.own_file));
	ORDER_BY(COMPARE(a->key.own_line, b->key.own_line));
	ORDER_BY(dwi_compare_names(a->key.function, b->key.function));
	ORDER_BY(dwi_compare_names(a->key.file, b->key.file));
	ORDER_BY(COMPARE(a->key.line, b->key.line));
	ORDER_BY(dwi_compare_names(a->key.module, b->key.module));
	ORDER_BY(compare_calls(a->key.allocation, b->key.allocation));
	return dwi_compare_names(a->key.owner ? a->key.owner->name : NULL,
				 b->key.owner ? b->key.owner->name : NULL);
}

/* Sums the leading halves that have one actor into party, and returns how many they are. */
static size_t fill_party(struct dwt_party *party, const struct half *halves, size_t count)
{
	const struct actor *actor = halves->actor;
	struct interval addresses = EMPTY_INTERVAL, elements = EMPTY_INTERVAL;
	size_t used = 0;

	*party = (struct dwt_party){
		.type = actor->key.type,
		.variable = actor->key.variable,
		.member = actor->key.member,
		.offset = actor->extent.offset,
		.size = actor->extent.size,
		.module = actor->key.module,
		.function = actor->key.function,
		.file = actor->key.file,
		.line = actor->key.line,
		.direction = actor->key.direction,
		.pid = actor->key.pid,
		.tid = actor->key.tid,
		.owner = actor->key.owner,
		.allocation = actor->key.allocation,
		.own = { .function = actor->key.own_function,
			 .file = actor->key.own_file,
			 .line = (uint32_t)actor->key.own_line },
	};
	for (; used < count && by_actor(&halves[used], halves) == 0; used++) {
		party->encounters += halves[used].encounters;
		party->hitm += halves[used].side->hitm;
		dwi_interval_join(&addresses, halves[used].side->addresses);
		dwi_interval_join(&elements, halves[used].side->elements);
	}
	party->lowest_address = addresses.lowest;
	party->highest_address = addresses.highest;
	party->has_element = elements.lowest <= elements.highest;
	party->lowest_element = party->has_element ? elements.lowest : 0;
	party->highest_element = elements.highest;
	return used;
}

static enum dwt_status list_parties(struct arena *arena, struct actor_link *const *links,
				    size_t count, struct dwt_finding *finding)
{
	struct half *halves = dwi_arena_alloc(arena, 2 * count, sizeof(*halves));
	const struct dwt_party **parties = dwi_arena_alloc(arena, 2 * count, sizeof(*parties));
	size_t half_count = 0;

	if (!halves || !parties)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < count; i++)
		for (size_t side = 0; side < 2 && links[i]->key.actors[side]; side++)
			halves[half_count++] =
				(struct half){ links[i]->key.actors[side], &links[i]->sides[side],
					       links[i]->encounters };
	qsort(halves, half_count, sizeof(*halves), by_actor);
	for (size_t i = 0; i < half_count;) {
		struct dwt_party *party = dwi_arena_alloc(arena, 1, sizeof(*party));

		if (!party)
			return DWT_NO_MEMORY;
		i += fill_party(party, halves + i, half_count - i);
		parties[finding->party_count++] = party;
	}
	finding->parties = parties;
	return DWT_OK;
}

/* Returns the busiest link. */
static const struct actor_link *sum_links(struct actor_link *const *links, size_t count,
					  struct dwt_finding *finding)
{
	const struct actor_link *busiest = links[0];

	*finding = (struct dwt_finding){ .kind = busiest->key.kind, .scope = busiest->key.scope };
	for (size_t i = 0; i < count; i++) {
		int order = COMPARE(links[i]->encounters, busiest->encounters);

		if (order > 0 || (order == 0 && links[i]->line_address < busiest->line_address))
			busiest = links[i];
		finding->encounters += links[i]->encounters;
		finding->hitm += links[i]->hitm;
		finding->samples += links[i]->samples;
		finding->uncertain += links[i]->uncertain;
	}
	finding->line_address = busiest->line_address;
	return busiest;
}

/* Findings lie in one array in the order of by_finding(), which breaks ties. */
static int by_cost(const void *left, const void *right)
{
	const struct dwt_finding *a = *(const struct dwt_finding *const *)left;
	const struct dwt_finding *b = *(const struct dwt_finding *const *)right;

	ORDER_BY(COMPARE(b->samples, a->samples));
	ORDER_BY(COMPARE(b->encounters, a->encounters));
	return COMPARE(a, b);
}

static enum dwt_status list_findings(struct dwt_sharing *sharing, const struct pool *uses)
{
	struct arena *arena = &sharing->results;
	size_t most = sharing->links.count, count = 0, found = 0;
	struct actor_link **links = dwi_arena_alloc(arena, most, sizeof(*links));
	struct dwt_finding *findings = dwi_arena_alloc(arena, most, sizeof(*findings));
	const struct dwt_finding **sorted = dwi_arena_alloc(arena, most, sizeof(*sorted));

	if (!links || !findings || !sorted)
		return DWT_NO_MEMORY;
	VEC_FOR_EACH(link, &sharing->links) {
		(*link)->is_reported = false;
		if ((*link)->encounters && !is_side_effect(*link, uses))
			links[count++] = *link;
	}
	qsort(links, count, sizeof(*links), by_finding);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		const struct actor_link *busiest;

		while (end < count && by_finding(&links[first], &links[end]) == 0)
			end++;
		busiest = sum_links(links + first, end - first, &findings[found]);
		if (findings[found].encounters < sharing->options.min_encounters)
			continue;
		findings[found].remedy = dwi_remedy(sharing, busiest);
		if (!findings[found].remedy)
			return DWT_NO_MEMORY;
		TRY(list_parties(arena, links + first, end - first, &findings[found]));
		for (size_t i = first; i < end; i++)
			links[i]->is_reported = true;
		sorted[found] = &findings[found];
		found++;
	}
	qsort(sorted, found, sizeof(*sorted), by_cost);
	sharing->report.findings = sorted;
	sharing->report.finding_count = found;
	return dwi_list_unseen(sharing);
}

enum dwt_status dwt_sharing_report(struct dwt_sharing *sharing,
				   const struct dwt_sharing_report **report)
{
	struct pool uses = { 0 };
	enum dwt_status status = DWT_OK;

	if (!sharing->report_is_current) {
		status = count_true_uses(sharing, &uses);
		if (status == DWT_OK)
			status = list_findings(sharing, &uses);
		dwi_pool_free(&uses);
	}
	sharing->report_is_current = status == DWT_OK;
	*report = status == DWT_OK ? &sharing->report : NULL;
	return status;
}
