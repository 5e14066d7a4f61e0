/* What the context's options and dropping a module may change in the answers, and what not. */
#include <criterion/criterion.h>
#include <string.h>

#include "support/accesses.h"
#include "support/support.h"

static const char *const programs[] = { "flow/program.gcc-O2", "flow/classes.gcc-O2",
					"flow/containers.gcc-O2" };

static void expect_same(const struct dwt_access *found, const struct dwt_access *wanted)
{
	if (strcmp(describe_access(found), describe_access(wanted)) != 0)
		cr_assert_fail("%s\nis not\n%s", describe_access(found), describe_access(wanted));
}

/* Frees `found`. */
static void expect_all_same(struct accesses found, struct accesses wanted)
{
	cr_assert_gt(wanted.count, 20);
	cr_assert_eq(found.count, wanted.count);
	for (size_t i = 0; i < found.count; i++)
		expect_same(&found.items[i], &wanted.items[i]);
	free(found.items);
}

static void check_min_evidence(enum dwt_evidence least)
{
	struct dwt_options options = { .struct_size = sizeof(options), .min_evidence = least };
	struct dwt_context *plain = create_context(NULL), *strict = create_context(&options);
	const char *path = fixture_path("%s", programs[0]);
	struct accesses all = accesses_of(open_module(plain, path), NULL);
	struct accesses strong = accesses_of(open_module(strict, path), NULL);
	size_t kept = 0, refused = 0;

	for (struct dwt_access *access = all.items; access < all.items + all.count; access++) {
		if (access->type && access->evidence < least) {
			access->reason = DWT_REASON_WEAK_EVIDENCE;
			access->type = NULL;
			refused++;
		}
		kept += access->type != NULL;
	}
	expect_all_same(strong, all);
	cr_assert_gt(kept, 0);
	cr_assert_eq(refused > 0, least > DWT_EVIDENCE_INFERRED);
	free(all.items);
	dwt_context_destroy(plain);
	dwt_context_destroy(strict);
}

Test(options, min_evidence_refuses_the_weaker_answers_and_no_others)
{
	check_min_evidence(DWT_EVIDENCE_INFERRED);
	check_min_evidence(DWT_EVIDENCE_TRACKED);
	check_min_evidence(DWT_EVIDENCE_VARIABLE);
}

Test(options, cache_limit_changes_no_answer)
{
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		struct dwt_options options = { .struct_size = sizeof(options), .cache_limit = 1 };
		struct dwt_context *plain = create_context(NULL), *small = create_context(&options);
		const char *path = fixture_path("%s", programs[i]);
		struct accesses wanted = accesses_of(open_module(plain, path), NULL);

		/* The second time, each function has been thrown out since it was analysed. */
		for (int round = 0; round < 2; round++)
			expect_all_same(accesses_of(open_module(small, path), NULL), wanted);
		free(wanted.items);
		dwt_context_destroy(plain);
		dwt_context_destroy(small);
	}
}

Test(options, a_dropped_module_keeps_its_types_and_answers_alike_again)
{
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		struct dwt_context *context = create_context(NULL);
		const char *path = fixture_path("%s", programs[i]);
		struct dwt_module *module = open_module(context, path);
		struct accesses before = accesses_of(module, NULL), after;

		dwt_module_drop(context, module);
		after = accesses_of(open_module(context, path), NULL);
		for (size_t j = 0; j < MIN(before.count, after.count); j++)
			if (before.items[j].type != after.items[j].type)
				cr_assert_fail("a second %s", describe_access(&after.items[j]));
		expect_all_same(after, before);
		free(before.items);
		dwt_context_destroy(context);
	}
}
