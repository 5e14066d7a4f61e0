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

static struct hit in_shared_object(uint64_t object, struct hit hit)
{
	hit.sample.pid = hit.sample.tid;
	hit.access.shared_object = object;
	hit.access.shared_offset = hit.access.offset;
	return hit;
}

Test(sharing, processes_share_an_object_wherever_they_map_it)
{
	struct hit ours = on_heap(0x1000, by(1, WRITE, HIT(traffic, received)));
	struct hit theirs = on_heap(0x7000, by(2, WRITE, HIT(traffic, sent)));

	alternate(in_shared_object(1, ours), in_shared_object(2, theirs), 100);
	report_of(0);
	alternate(in_shared_object(3, ours), in_shared_object(3, theirs), 100);
	cr_assert_null(strstr(only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT)->remedy, "heap"));
}

static struct hit in_slot(int32_t tid, size_t offset, uint32_t size)
{
	return on_heap(0x1000, by(tid, WRITE, hit_at("mixed", offset, size)));
}

Test(sharing, elements_of_an_inner_array_are_told_from_members_of_one)
{
	struct hit first = in_slot(1, offsetof(struct mixed, slot[0].sequence), 4);

	alternate(first, in_slot(2, offsetof(struct mixed, slot[0].owner), 2), 10);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT);
	restart(NULL);
	alternate(first, in_slot(2, offsetof(struct mixed, slot[1].owner), 2), 10);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_ELEMENTS);
}

/* Through a pointer to the member's own type. */
static struct hit as_scalar(int32_t tid, uint64_t address, const struct dwt_block *block)
{
	struct hit hit = on_heap(address, by(tid, WRITE, HIT(traffic, received)));
	struct dwt_member member = { .struct_size = sizeof(member) };

	cr_assert_eq(dwt_type_member(hit.access.type, 0, &member), DWT_OK);
	hit.access.type = member.type;
	hit.access.member = NULL;
	hit.access.block = block;
	return hit;
}

Test(sharing, scalars_are_related_by_their_blocks)
{
	static const struct dwt_allocation call = { .file = "src/tallies.c", .line = 12 };
	static const struct dwt_block first = { 0x1000, 16, &call, 1 },
				      second = { 0x1020, 16, &call, 1 };

	alternate(as_scalar(1, 0x1000, NULL), as_scalar(2, 0x1008, NULL), 10);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_UNKNOWN);
	restart(NULL);
	alternate(as_scalar(1, 0x1000, &first), as_scalar(2, 0x1008, &first), 10);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT);
	restart(NULL);
	alternate(as_scalar(1, 0x1000, &first), as_scalar(2, 0x1020, &second), 10);
	cr_assert_not_null(strstr(only_finding(DWT_SHARING_FALSE, DWT_SCOPE_ELEMENTS)->remedy,
				  "aligned_alloc(64, size) at tallies.c:12"));
}

Test(sharing, a_likely_address_serves_and_is_counted)
{
	struct hit likely = by(1, WRITE, HIT(traffic, received));

	likely.access.flags &= ~(uint32_t)DWT_ACCESS_HAS_ADDRESS;
	likely.access.likely_address = likely.access.data_address;
	likely.access.data_address = 0;
	alternate(likely, by(2, READ, HIT(traffic, limit)), 10);
	cr_assert_eq(only_finding(DWT_SHARING_FALSE, DWT_SCOPE_OBJECT)->uncertain, 19);
}

Test(sharing, written_members_without_an_address_are_listed)
{
	struct hit written = by(1, WRITE, HIT(traffic, sent)),
		   read = by(2, READ, HIT(traffic, limit));
	const struct dwt_sharing_report *report;

	written.access.flags = read.access.flags = 0;
	alternate(written, read, 30);
	feed(by(1, WRITE, HIT(traffic, received)), 40);
	report = report_of(0);
	cr_assert(report->addressless == 60 && report->unseen_count == 1);
	cr_assert_str_eq(report->unseen[0]->member, "sent");
	cr_assert_eq(report->unseen[0]->samples, 30);
}

Test(sharing, findings_are_ranked_by_samples_and_not_by_encounters)
{
	const struct dwt_finding *const *findings;

	for (int32_t i = 0; i < 48; i++)
		feed(by(1 + i % 8, WRITE, HIT(guarded, lock)), 1);
	let_time_pass(11 * MILLISECOND);
	alternate(on_heap(0x1000, by(1, WRITE, HIT(traffic, received))),
		  on_heap(0x1000, by(2, WRITE, HIT(traffic, sent))), 40);
	findings = report_of(2)->findings;
	cr_assert(findings[0]->samples == 80 && findings[1]->samples == 48);
	cr_assert_lt(findings[0]->encounters, findings[1]->encounters);
}

Test(sharing, the_members_of_one_lock_are_truly_shared)
{
	struct hit word = by(1, WRITE, HIT(locked, locks[0].__data.__lock));

	word = on_heap(0x1000, word);
	alternate(word, on_heap(0x1000, by(2, WRITE, HIT(locked, locks[0].__data.__owner))), 10);
	cr_assert_not_null(
		strstr(only_finding(DWT_SHARING_TRUE, DWT_SCOPE_OBJECT)->remedy, "lock less"));
	restart(NULL);
	alternate(word, on_heap(0x1000, by(2, WRITE, HIT(locked, locks[1].__data.__owner))), 10);
	only_finding(DWT_SHARING_FALSE, DWT_SCOPE_ELEMENTS);
}
