/* What counts as sharing, and of which kind. */
#include "profile/sharing.h"
#include "../../testdata/profile/types.h"
#include "profile/samples.h"

TestSuite(sharing, .init = open_types, .fini = close_program);

enum {
	MILLISECOND = 1000 * 1000
};

static const struct dwt_sharing_report *report_of(size_t expected_findings)
{
	const struct dwt_sharing_report *report;

	cr_assert_eq(dwt_sharing_report(sharing, &report), DWT_OK);
	cr_assert_eq(report->finding_count, expected_findings, "%zu findings",
		     report->finding_count);
	return report;
}

static const struct dwt_finding *only_finding(enum dwt_sharing_kind kind,
					      enum dwt_sharing_scope scope)
{
	const struct dwt_finding *finding = report_of(1)->findings[0];

	cr_assert_eq(finding->kind, kind);
	cr_assert_eq(finding->scope, scope);
	return finding;
}

Test(sharing, two_members_of_a_global_are_falsely_shared)
{
	struct hit received = by(1, WRITE, HIT(traffic, received));
	const struct dwt_finding *finding;
	const struct dwt_party *second;

	alternate(received, by(2, WRITE, HIT(traffic, sent)), 10);
	finding = only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT);
	cr_assert(finding->encounters == 19 && finding->party_count == 2);
	cr_assert_eq(finding->line_address, received.access.data_address);
	cr_assert_str_eq(finding->parties[0]->member, "received");
	second = finding->parties[1];
	cr_assert_str_eq(second->variable, "traffic");
	cr_assert_str_eq(second->member, "sent");
	cr_assert(second->tid == 2 && second->offset == offsetof(struct traffic, sent));
}

Test(sharing, a_member_of_incomplete_type_is_named_like_any_other)
{
	struct hit sent = by(2, WRITE, HIT(traffic, sent));

	sent.access.reason = DWT_REASON_INCOMPLETE_TYPE;
	alternate(by(1, WRITE, HIT(traffic, received)), sent, 10);
	cr_assert_str_eq(only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT)->parties[1]->member,
			 "sent");
}

Test(sharing, a_reader_beside_a_writer_is_falsely_shared)
{
	alternate(by(1, WRITE, HIT(traffic, received)), by(2, READ, HIT(traffic, limit)), 10);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT);
}

Test(sharing, one_counter_is_truly_shared_whatever_is_read_beside_it)
{
	for (int i = 0; i < 20; i++) {
		alternate(by(1, WRITE, HIT(traffic, sent)), by(2, READ, HIT(traffic, limit)), 1);
		alternate(by(2, WRITE, HIT(traffic, sent)), by(1, READ, HIT(traffic, limit)), 1);
	}
	cr_assert_eq(only_finding(DWT_SHARING_TRUE, DWT_SCOPE_OBJECT)->party_count, 2);
}

Test(sharing, a_lock_and_its_data_are_truly_shared)
{
	for (int i = 0; i < 20; i++) {
		alternate(by(1, WRITE, HIT(guarded, lock)), by(2, WRITE, HIT(guarded, lock)), 10);
		feed(by(1 + i % 2, WRITE, HIT(guarded, total)), 1);
	}
	only_finding(DWT_SHARING_TRUE, DWT_SCOPE_OBJECT);
}

Test(sharing, a_rare_look_at_the_other_counter_hides_nothing)
{
	for (int i = 0; i < 2; i++) {
		alternate(by(1, WRITE, HIT(traffic, received)), by(2, WRITE, HIT(traffic, sent)),
			  100);
		alternate(by(2, READ, HIT(traffic, received)), by(1, READ, HIT(traffic, sent)), 1);
	}
	cr_assert_eq(report_of(2)->findings[0]->kind, DWT_SHARING_FALSE);
}

Test(sharing, padding_ends_it_unless_lines_are_longer)
{
	struct hit received = on_heap(0x1000, by(1, WRITE, HIT(parted_traffic, received)));
	struct hit sent = on_heap(0x1000, by(2, WRITE, HIT(parted_traffic, sent)));
	struct dwt_sharing_options options = { .struct_size = sizeof(options), .line_size = 128 };
	struct dwt_sharing *refused;

	alternate(received, sent, 100);
	report_of(0);
	restart(&options);
	alternate(received, sent, 100);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT);
	options.line_size = 96;
	cr_assert_eq(dwt_sharing_create(&options, &refused), DWT_INVALID_ARGUMENT);
}

Test(sharing, reads_alone_are_none)
{
	alternate(by(1, READ, HIT(traffic, sent)), by(2, READ, HIT(traffic, sent)), 100);
	report_of(0);
}

Test(sharing, one_thread_is_none)
{
	alternate(by(1, WRITE, HIT(traffic, received)), by(1, WRITE, HIT(traffic, sent)), 100);
	report_of(0);
}

Test(sharing, turns_far_apart_in_time_are_none)
{
	for (int i = 0; i < 100; i++) {
		feed(by(1 + i % 2, WRITE, HIT(traffic, sent)), 1);
		let_time_pass(11 * MILLISECOND);
	}
	report_of(0);
}

Test(sharing, one_handover_is_none)
{
	feed(by(1, WRITE, HIT(traffic, sent)), 100);
	feed(by(2, WRITE, HIT(traffic, sent)), 100);
	report_of(0);
}

Test(sharing, processes_share_only_the_kernel)
{
	struct hit ours = by(1, WRITE, HIT(traffic, received));
	struct hit theirs = by(2, WRITE, HIT(traffic, sent));
	uint64_t in_kernel = UINT64_C(0xffff888000001000);

	theirs.sample.pid = 2;
	alternate(ours, theirs, 100);
	report_of(0);
	alternate(on_heap(in_kernel, ours), on_heap(in_kernel, theirs), 100);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT);
}

Test(sharing, samples_without_an_address_or_a_time_are_unusable)
{
	struct hit hit = by(1, WRITE, HIT(traffic, sent));

	cr_assert_eq(dwt_sharing_add(sharing, &hit.sample, &hit.access), DWT_OK);
	feed(hit, 1);
	hit.access.flags = 0;
	feed(hit, 1);
	cr_assert(report_of(0)->samples == 3 && report_of(0)->usable == 1);
}

Test(sharing, heap_objects_of_a_type_make_one_finding)
{
	const struct dwt_party *party;

	for (uint64_t object = 0x1000; object < 0x3000; object += 0x100)
		alternate(on_heap(object, by(1, WRITE, HIT(traffic, received))),
			  on_heap(object, by(2, WRITE, HIT(traffic, sent))), 1);
	party = only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT)->parties[0];
	cr_assert_null(party->variable);
	cr_assert(party->lowest_address == 0x1000 && party->highest_address == 0x2f00);
}

Test(sharing, neighbouring_elements_are_told_by_index)
{
	const struct dwt_finding *finding;

	alternate(by(1, WRITE, hit_at("per_thread", sizeof(struct guarded) + 8, 8)),
		  by(2, WRITE, hit_at("per_thread", 2 * sizeof(struct guarded), 8)), 10);
	finding = only_finding(DWT_SHARING_FALSE, DWT_SCOPE_ELEMENTS);
	cr_assert(finding->parties[0]->has_element && finding->parties[0]->lowest_element == 2);
	cr_assert_eq(finding->parties[1]->highest_element, 1);
}

Test(sharing, unrelated_neighbours_are_told_from_elements)
{
	alternate(on_heap(0x1000, by(1, WRITE, HIT(guarded, lock))),
		  on_heap(0x1020, by(2, WRITE, HIT(traffic, sent))), 10);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECTS);
}

Test(sharing, an_access_across_two_lines_is_on_both)
{
	alternate(on_heap(0x103c, by(1, WRITE, HIT(traffic, received))),
		  on_heap(0x103c, by(2, WRITE, HIT(traffic, limit))), 10);
	cr_assert_eq(only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT)->line_address, 0x1040);
}

Test(sharing, hitm_shows_contention_without_a_sampled_writer)
{
	struct hit load = by(2, READ, HIT(traffic, limit));

	load.sample.flags = DWT_SAMPLE_HITM;
	feed(load, 10);
	cr_assert_eq(only_finding(DWT_SHARING_UNKNOWN, DWT_SCOPE_UNKNOWN)->hitm, 10);
	restart(NULL);
	feed(by(1, WRITE, HIT(traffic, sent)), 1);
	feed(load, 10);
	cr_assert_eq(only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT)->parties[1]->hitm, 10);
}

Test(sharing, a_filter_needs_only_one_side)
{
	struct dwt_filter filter = { .struct_size = sizeof(filter), .function = "send" };
	struct hit sent = by(2, WRITE, HIT(traffic, sent));

	restart(&(struct dwt_sharing_options){ .struct_size = sizeof(struct dwt_sharing_options),
					       .filter = &filter });
	sent.access.function = "send";
	alternate(by(1, WRITE, HIT(traffic, received)), sent, 10);
	alternate(by(1, WRITE, HIT(guarded, lock)), by(2, WRITE, HIT(guarded, lock)), 10);
	cr_assert_eq(only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT)->party_count, 2);
}

Test(sharing, endless_threads_take_bounded_memory_and_lose_no_encounter)
{
	struct hit hit = by(0, WRITE, HIT(traffic, sent));
	const struct dwt_finding *finding;
	size_t links = 0;

	for (int32_t tid = 1; tid <= 12000; tid++) {
		feed(by(tid, WRITE, hit), 1);
		links = tid == 6000 ? sharing->links.count : links;
	}
	cr_assert_eq(sharing->links.count, links);
	finding = only_finding(DWT_SHARING_TRUE, DWT_SCOPE_OBJECT);
	cr_assert(finding->parties[0]->tid == -1 && report_of(1)->dropped == 0);
}
