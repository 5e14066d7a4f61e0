/* Counting, grouping and filtering. */
#include "../../testdata/profile/types.h"
#include "profile/profile.h"
#include "profile/samples.h"

TestSuite(groups, .init = open_types, .fini = close_program);

static struct hit refused(enum dwt_reason reason, const char *function)
{
	struct hit hit = HIT(record, id);

	hit.access = (struct dwt_access){ .struct_size = sizeof(hit.access),
					  .reason = reason,
					  .function = function };
	return hit;
}

Test(groups, an_empty_profile_has_none)
{
	split(NULL, DWT_BY_NOTHING, 0);
	split(NULL, DWT_BY_MEMBER, 0);
}

Test(groups, types_and_reasons_add_up_to_each_event)
{
	struct hit other_event = HIT(record, id);
	const struct dwt_group *const *events, *const *types, *const *reasons;

	other_event.sample.event = 3;
	feed(other_event, 100);
	feed(HIT(traffic, sent), 5);
	feed(HIT(record, next), 7);
	feed(refused(DWT_REASON_NO_TYPE, "f"), 2);
	feed(refused(DWT_REASON_STACK_SPILL, "f"), 3);

	events = split(NULL, DWT_BY_EVENT, 2);
	cr_assert(events[0]->event == 0 && samples_of(events[0]) == 17);
	cr_assert(events[1]->event == 3 && samples_of(events[1]) == 100);
	cr_assert_eq(dwt_count(events[0]->counts, DWT_COUNT_RESOLVED), 12);
	types = split(events[0], DWT_BY_TYPE, 2);
	cr_assert_str_eq(dwt_type_name(types[0]->type), "struct record");
	cr_assert(samples_of(types[0]) == 7 && samples_of(types[1]) == 5);
	reasons = split(events[0], DWT_BY_REASON, 2);
	cr_assert(reasons[0]->reason == DWT_REASON_STACK_SPILL && samples_of(reasons[0]) == 3);
	cr_assert(reasons[1]->reason == DWT_REASON_NO_TYPE && samples_of(reasons[1]) == 2);
	cr_assert_eq(split(events[1], DWT_BY_SITE, 1)[0]->event, 3);
}

static void split_by_member(void *type)
{
	cr_assert_eq(samples_of(split(type, DWT_BY_MEMBER, 2)[0]), 7);
}

Test(groups, those_made_briefly_take_no_room_afterwards_and_earlier_ones_stay)
{
	const struct dwt_group *type;
	size_t used;

	feed(HIT(record, id), 2);
	feed(HIT(record, next), 7);
	type = split(NULL, DWT_BY_TYPE, 1)[0];
	used = profile->results.used;
	dwt_profile_briefly(profile, split_by_member, (void *)type);
	dwt_profile_briefly(profile, split_by_member, (void *)type);
	cr_assert_eq(profile->results.used, used);
	cr_assert_eq(samples_of(type), 9);
	split_by_member((void *)type);
}

Test(groups, variables_tell_accesses_apart_that_are_otherwise_alike)
{
	static const char *const names[] = { "few", NULL, "many" };
	const struct dwt_group *const *variables;
	struct hit hit = HIT(record, id);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		hit.access.variable = names[i];
		feed(hit, 1 + i);
	}
	feed(refused(DWT_REASON_NO_TYPE, "f"), 9);

	variables = split(NULL, DWT_BY_VARIABLE, 3);
	cr_assert(variables[0]->variable == names[2] && samples_of(variables[0]) == 3);
	cr_assert(!variables[1]->variable && samples_of(variables[1]) == 2);
	cr_assert_eq(split(variables[2], DWT_BY_SITE, 1)[0]->variable, names[0]);
	cr_assert_null(split(NULL, DWT_BY_MEMBER, 1)[0]->variable);
}

Test(groups, a_member_of_incomplete_type_counts_under_the_type_that_holds_it)
{
	struct hit hit = HIT(record, id);
	const struct dwt_group *member;

	hit.access.reason = DWT_REASON_INCOMPLETE_TYPE;
	feed(hit, 2);
	feed(refused(DWT_REASON_INCOMPLETE_TYPE, "f"), 3);

	member = split(NULL, DWT_BY_MEMBER, 1)[0];
	cr_assert_str_eq(member->member, "id");
	cr_assert(member->reason == DWT_REASON_OK && samples_of(member) == 2);
	cr_assert_eq(samples_of(split(NULL, DWT_BY_REASON, 1)[0]), 3);
}

Test(groups, every_counter_is_summed)
{
	struct hit hit = by(1, DWT_DIRECTION_READ_WRITE, HIT(record, id));
	const struct dwt_counts *counts;

	hit.sample.period = 10;
	hit.sample.weight = 300;
	hit.sample.level = DWT_LEVEL_RAM;
	hit.sample.flags = DWT_SAMPLE_HITM;
	hit.access.flags |= DWT_ACCESS_ADDRESS_CONFLICT;
	feed(hit, 2);
	hit = on_heap(0x1000, HIT(record, id));
	hit.sample.period = DWT_COUNT_SUSPECT | 999;
	feed(hit, 3);

	counts = split(NULL, DWT_BY_MEMBER, 1)[0]->counts;
	cr_assert_eq(dwt_count(counts, DWT_COUNT_PERIOD), 20);
	cr_assert_eq(dwt_count(counts, DWT_COUNT_SUSPECT_SAMPLES), 3);
	cr_assert_eq(dwt_count(counts, DWT_COUNT_READS), 5);
	cr_assert_eq(dwt_count(counts, DWT_COUNT_WRITES), 2);
	cr_assert_eq(dwt_count(counts, DWT_COUNT_WEIGHT), 600);
	cr_assert_eq(dwt_count(counts, DWT_COUNT_WEIGHTED), 2);
	cr_assert_eq(dwt_count(counts, DWT_COUNT_HITM), 2);
	cr_assert_eq(dwt_count(counts, DWT_COUNT_CONFLICTS), 2);
	cr_assert_eq(dwt_count_level(counts, DWT_LEVEL_RAM), 2);
	cr_assert_eq(dwt_count_level(counts, DWT_LEVEL_UNKNOWN), 3);
	cr_assert_eq(dwt_count_evidence(counts, DWT_EVIDENCE_ADDRESS), 2);
	cr_assert_eq(dwt_count_evidence(counts, DWT_EVIDENCE_VARIABLE), 3);
	cr_assert_eq(dwt_count(counts, (enum dwt_counter)999), 0);
}

Test(groups, sums_stop_at_the_largest_number)
{
	struct hit hit = HIT(record, id);

	hit.sample.period = INT64_MAX;
	feed(hit, 3);
	cr_assert_eq(dwt_count(split(NULL, DWT_BY_NOTHING, 1)[0]->counts, DWT_COUNT_PERIOD),
		     UINT64_MAX);
}

Test(groups, a_member_has_its_own_place_whatever_the_access)
{
	const struct dwt_group *const *members;

	feed(HIT(mixed, slot[4].owner), 5);
	feed(HIT(mixed, slot[2].owner), 4);
	feed(hit_at("mixed", offsetof(struct mixed, key) + 4, 2), 3);
	feed(hit_at("mixed", offsetof(struct mixed, link), sizeof(struct chain)), 2);

	members = split(NULL, DWT_BY_MEMBER, 3);
	cr_assert_str_eq(members[0]->member, "slot[].owner");
	cr_assert_eq(members[0]->offset, offsetof(struct mixed, slot[0].owner));
	cr_assert(members[0]->size == sizeof(short) && samples_of(members[0]) == 9);
	cr_assert_str_eq(members[1]->member, "key");
	cr_assert(members[1]->offset == offsetof(struct mixed, key) && members[1]->size == 8);
	cr_assert_null(members[1]->members);
	cr_assert_str_eq(members[2]->members[0], "link.next");
	cr_assert_str_eq(members[2]->members[1], "link.previous");
	cr_assert_null(members[2]->members[2]);
}

Test(groups, ties_go_by_name_in_any_order_of_arrival)
{
	for (int is_reversed = 0; is_reversed < 2; is_reversed++) {
		const struct dwt_group *const *members;

		restart(NULL);
		feed(is_reversed ? HIT(traffic, sent) : HIT(traffic, limit), 1);
		feed(is_reversed ? HIT(traffic, limit) : HIT(traffic, sent), 1);
		members = split(NULL, DWT_BY_MEMBER, 2);
		cr_assert_str_eq(members[0]->member, "limit");
	}
}

Test(groups, jit_code_is_told_by_line_and_operand)
{
	struct hit hit = refused(DWT_REASON_NO_DEBUG_INFO, "script");
	const struct dwt_group *site, *operand;

	hit.access.flags = DWT_ACCESS_JIT;
	hit.access.line = 12;
	hit.access.size = 4;
	hit.access.displacement = -8;
	hit.access.direction = WRITE;
	feed(hit, 2);
	hit.access.displacement = 16;
	feed(hit, 1);

	site = split(split(NULL, DWT_BY_REASON, 1)[0], DWT_BY_SITE, 1)[0];
	cr_assert(site->jit && site->line == 12);
	operand = split(site, DWT_BY_OPERAND, 2)[0];
	cr_assert_str_eq(operand->function, "script");
	cr_assert(operand->width == 4 && operand->displacement == -8 &&
		  operand->direction == WRITE);
}

Test(groups, backtracking_counts_skidded_samples_only)
{
	struct hit hit = HIT(record, id);
	const struct dwt_group *const *outcomes;

	feed(hit, 9);
	hit.sample.skid = DWT_SKID_ONE;
	feed(hit, 1);
	hit.access.backtrack = 2;
	feed(hit, 4);
	outcomes = split(NULL, DWT_BY_BACKTRACK, 2);
	cr_assert(outcomes[0]->backtrack == 0 && samples_of(outcomes[0]) == 1);
	cr_assert(outcomes[1]->backtrack == 2 && samples_of(outcomes[1]) == 4);
}

Test(groups, memory_does_not_follow_the_index_of_an_array)
{
	struct hit hit = HIT(vast, cells[0].next);

	for (unsigned i = 0; i < 10000; i++) {
		feed(hit, 1);
		hit.access.offset += sizeof(struct chain);
		hit.access.data_address += sizeof(struct chain);
		hit.sample.pid = hit.sample.tid = (int32_t)i;
	}
	cr_assert_eq(profile->cells.count, 1);
}

static bool passes(struct dwt_filter filter, struct hit hit)
{
	const struct dwt_group *const *groups;
	size_t count;

	filter.struct_size = sizeof(filter);
	restart(&(struct dwt_sharing_options){ .struct_size = sizeof(struct dwt_sharing_options),
					       .filter = &filter });
	feed(hit, 2);
	cr_assert_eq(dwt_profile_group(profile, NULL, DWT_BY_NOTHING, &groups, &count), DWT_OK);
	return count == 1;
}

Test(groups, filters_take_whole_names_and_their_short_forms)
{
	static const struct {
		const char *name, *wanted;
		bool matches;
	} functions[] = {
		{ "net::Queue<std::pair<int, int> >::push", "push", true },
		{ "net::Queue<std::pair<int, int> >::push", "Queue::push", true },
		{ "net::Queue<int>::push", "net::Queue<int>::push", true },
		{ "(anonymous namespace)::push", "push", true },
		{ "net::Queue<int>::push", "Queue<long>::push", false },
		{ "sort<net::push>", "push", false },
		{ "try_push", "push", false },
		{ "push_back", "push", false },
		{ "unsigned int", "int", false },
		{ NULL, "push", false },
	};
	struct hit hit = HIT(record, id);

	cr_assert(passes((struct dwt_filter){ .type = "record" }, hit));
	cr_assert(passes((struct dwt_filter){ .type = "struct record" }, hit));
	cr_assert_not(passes((struct dwt_filter){ .type = "cord" }, hit));
	cr_assert_not(
		passes((struct dwt_filter){ .type = "record" }, refused(DWT_REASON_NO_TYPE, "f")));
	cr_assert(passes((struct dwt_filter){ .module = "program" }, hit));
	cr_assert(passes((struct dwt_filter){ .module = "/bin/program" }, hit));
	cr_assert_not(passes((struct dwt_filter){ .module = "gram" }, hit));
	cr_assert(passes((struct dwt_filter){ .has_pid = true, .pid = 1, .has_event = true }, hit));
	cr_assert_not(passes((struct dwt_filter){ .has_pid = true, .pid = 0 }, hit));
	cr_assert_not(passes((struct dwt_filter){ .has_event = true, .event = 1 }, hit));
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		hit.access.function = functions[i].name;
		cr_expect_eq(passes((struct dwt_filter){ .function = functions[i].wanted }, hit),
			     functions[i].matches, "row %zu", i);
	}
}

Test(groups, a_struct_without_its_size_is_refused)
{
	struct hit hit = HIT(record, id);

	hit.sample.struct_size = offsetof(struct dwt_sample, period);
	cr_assert_eq(dwt_profile_add(profile, &hit.sample, &hit.access), DWT_OK);
	cr_assert_eq(dwt_count(split(NULL, DWT_BY_NOTHING, 1)[0]->counts, DWT_COUNT_PERIOD), 0);
	hit.access.struct_size = 0;
	cr_assert_eq(dwt_profile_add(profile, &hit.sample, &hit.access), DWT_INVALID_ARGUMENT);
	cr_assert_eq(dwt_sharing_add(sharing, &hit.sample, &hit.access), DWT_INVALID_ARGUMENT);
}
