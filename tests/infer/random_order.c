/* An answer must not depend on which questions came before it. */
#include <criterion/criterion.h>

#include "support/accesses.h"
#include "support/support.h"

static const char *first_answer(struct dwt_module *module, uint64_t pc)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	size_t count;

	cr_assert_eq(dwt_module_resolve(module, pc, &access, 1, &count), DWT_OK);
	return describe_access(&access);
}

static void check_order(const char *path, uint64_t seed)
{
	struct dwt_context *contexts[] = { create_context(NULL), create_context(NULL) };
	struct dwt_module *in_order = open_module(contexts[0], path);
	struct dwt_module *shuffled = open_module(contexts[1], path);
	struct accesses all = accesses_of(in_order, NULL);

	cr_assert_gt(all.count, 100);
	for (size_t left = all.count; left > 0; left--) {
		struct dwt_access *drawn = &all.items[next_random(&seed) % left];

		cr_assert_str_eq(first_answer(shuffled, drawn->link_pc),
				 first_answer(in_order, drawn->link_pc));
		*drawn = all.items[left - 1];
	}
	free(all.items);
	dwt_context_destroy(contexts[0]);
	dwt_context_destroy(contexts[1]);
}

Test(random_order, gives_the_same_answers)
{
	check_order(fixture_path("flow/program.gcc-O2"), 1);
	check_order(fixture_path("flow/classes.clang-O2"), 2);
	check_order(fixture_path("flow/containers.gcc-O2"), 3);
}
