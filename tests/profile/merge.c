/* Profiles that keep sources apart, and adding one to another. */
#include <string.h>

#include "../../testdata/profile/types.h"
#include "profile/profile.h"
#include "profile/samples.h"
#include "resolve/module.h"

enum {
	ALL_KEYS = DWT_KEY_PID | DWT_KEY_THREAD | DWT_KEY_CPU | DWT_KEY_LABEL
};

TestSuite(merge, .init = open_types, .fini = close_program);

static struct dwt_profile *create(uint64_t keys, const char *type)
{
	struct dwt_filter filter = { .struct_size = sizeof(filter), .type = type, .keys = keys };
	struct dwt_profile *created;

	cr_assert_eq(dwt_profile_create(&filter, &created), DWT_OK);
	return created;
}

static uint64_t source_of(const struct dwt_group *group)
{
	return group->pid + group->tid + group->cpu + group->label;
}

static void assert_counts(struct dwt_profile *counted, enum dwt_group_by key,
			  const uint64_t *wanted, size_t wanted_count)
{
	const struct dwt_group *const *groups;
	size_t count;

	cr_assert_eq(dwt_profile_group(counted, NULL, key, &groups, &count), DWT_OK);
	cr_assert_eq(count, wanted_count);
	for (size_t i = 0; i < count; i++)
		cr_assert_eq(samples_of(groups[i]), wanted[source_of(groups[i])]);
}

Test(merge, parts_add_up_to_the_tally_of_each_source)
{
	struct hit hits[] = { HIT(record, id), HIT(record, next), HIT(traffic, sent) };
	struct dwt_profile *parts[] = { create(ALL_KEYS, NULL), create(ALL_KEYS, NULL) };
	struct dwt_profile *by_label = create(DWT_KEY_LABEL, NULL);
	uint64_t tallies[4][5] = { { 0 } }, seed = 1;

	for (int i = 0; i < 2000; i++) {
		struct hit hit = hits[next_random(&seed) % ARRAY_SIZE(hits)];

		tallies[0][hit.sample.pid = (int32_t)(next_random(&seed) % 5)]++;
		tallies[1][hit.sample.tid = (int32_t)(next_random(&seed) % 5)]++;
		tallies[2][hit.sample.cpu = next_random(&seed) % 5] += i % 3 != 0;
		tallies[3][hit.sample.label = next_random(&seed) % 5]++;
		hit.sample.flags = i % 3 ? DWT_SAMPLE_HAS_CPU : 0;
		cr_assert_eq(dwt_profile_add(parts[i % 2], &hit.sample, &hit.access), DWT_OK);
	}
	cr_assert_eq(dwt_profile_merge(parts[0], parts[1]), DWT_OK);
	dwt_profile_destroy(parts[1]);
	for (int i = 0; i < 4; i++)
		assert_counts(parts[0], DWT_BY_PID + i, tallies[i], 5);
	cr_assert_eq(dwt_profile_merge(by_label, parts[0]), DWT_OK);
	cr_assert_eq(dwt_profile_merge(parts[0], by_label), DWT_INVALID_ARGUMENT);
	dwt_profile_destroy(parts[0]);
	assert_counts(by_label, DWT_BY_LABEL, tallies[3], 5);
	cr_assert_eq(by_label->cells.count, 5 * ARRAY_SIZE(hits));
	dwt_profile_destroy(by_label);
}

Test(merge, equal_types_of_two_contexts_form_one_group)
{
	struct hit hit = HIT(record, next);
	struct dwt_profile *theirs = create(0, NULL);
	struct dwt_context *other;
	struct dwt_module *module;

	feed(hit, 2);
	cr_assert_eq(dwt_context_create(NULL, &other), DWT_OK);
	cr_assert_eq(dwt_module_open(other, fixture_path("profile/types.gcc-O2"), &module), DWT_OK);
	cr_assert_eq(dwi_module_describe_data(module, hit.access.data_address, hit.access.size,
					      &hit.access),
		     DWT_OK);
	cr_assert_neq(hit.access.type, HIT(record, next).access.type);
	cr_assert_eq(dwt_profile_add(theirs, &hit.sample, &hit.access), DWT_OK);
	cr_assert_eq(dwt_profile_merge(profile, theirs), DWT_OK);
	dwt_profile_destroy(theirs);
	cr_assert_eq(samples_of(split(split(NULL, DWT_BY_TYPE, 1)[0], DWT_BY_MEMBER, 1)[0]), 3);
	restart(NULL);
	dwt_context_destroy(other);
}

Test(merge, needs_equal_filters_and_a_key_to_group_by)
{
	struct dwt_profile *records = create(0, "record"), *more = create(0, "record");
	struct hit hits[] = { HIT(record, id), HIT(traffic, sent) };
	const struct dwt_group *const *groups;
	size_t count;

	for (size_t i = 0; i < ARRAY_SIZE(hits); i++)
		cr_assert_eq(dwt_profile_add(more, &hits[i].sample, &hits[i].access), DWT_OK);
	cr_assert_eq(dwt_profile_merge(profile, more), DWT_INVALID_ARGUMENT);
	cr_assert_eq(dwt_profile_merge(more, more), DWT_INVALID_ARGUMENT);
	for (int i = 0; i < 2; i++)
		cr_assert_eq(dwt_profile_merge(records, more), DWT_OK);
	dwt_profile_destroy(more);
	assert_counts(records, DWT_BY_MEMBER, (uint64_t[]){ 2 }, 1);
	cr_assert_eq(dwt_profile_group(records, NULL, DWT_BY_PID, &groups, &count),
		     DWT_INVALID_ARGUMENT);
	dwt_profile_destroy(records);
}

Test(merge, asking_again_takes_no_more_memory)
{
	const struct dwt_group *const *first;
	size_t bytes;

	feed(HIT(record, id), 1);
	first = split(split(NULL, DWT_BY_TYPE, 1)[0], DWT_BY_MEMBER, 1);
	bytes = profile->results.total;
	for (int i = 0; i < 100; i++)
		cr_assert_eq(split(split(NULL, DWT_BY_TYPE, 1)[0], DWT_BY_MEMBER, 1), first);
	cr_assert_eq(profile->results.total, bytes);
	feed(HIT(record, next), 1);
	split(split(NULL, DWT_BY_TYPE, 1)[0], DWT_BY_MEMBER, 2);
}
