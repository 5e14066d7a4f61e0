/* What the contexts of a store share, and what they must not. */
#include <criterion/criterion.h>
#include <string.h>

#include "resolve/module.h"
#include "support/accesses.h"
#include "support/support.h"

static void create_pair(struct dwt_context *contexts[2])
{
	struct dwt_options options = { .struct_size = sizeof(options) };

	cr_assert_eq(dwt_store_create(&options.store), DWT_OK);
	contexts[0] = create_context(&options);
	contexts[1] = create_context(&options);
	dwt_store_destroy(options.store);
}

static struct site site_of(struct dwt_module *module, const char *function)
{
	struct site site;
	uint64_t entry;

	cr_assert_eq(dwt_module_find_symbol(module, function, &entry), DWT_OK);
	cr_assert_eq(dwi_module_find_site(module, entry, &site), DWT_OK);
	cr_assert_not_null(site.step);
	return site;
}

Test(store, copies_of_a_build_share_analyses_and_types_beyond_their_maker)
{
	const char *path = fixture_path("robust/variety.gcc-O2-tiny");
	struct dwt_context *contexts[2];
	struct dwt_module *first, *second;
	struct accesses before, after;

	output_of("cp %s %s", path, scratch_path("copy"));
	create_pair(contexts);
	first = open_module(contexts[0], path);
	second = open_module(contexts[1], scratch_path("copy"));
	cr_expect_eq(site_of(first, "dispatch").step, site_of(second, "dispatch").step);
	before = accesses_of(first, NULL);
	dwt_context_destroy(contexts[0]);
	after = accesses_of(second, NULL);
	cr_assert(before.count > 10 && before.count == after.count);
	for (size_t i = 0; i < before.count; i++)
		cr_expect(before.items[i].type == after.items[i].type &&
			  before.items[i].member == after.items[i].member &&
			  before.items[i].owner == after.items[i].owner);
	free(before.items);
	free(after.items);
	dwt_context_destroy(contexts[1]);
}

static enum dwt_reason reason_in(struct dwt_context *context, const char *path,
				 const char *function)
{
	struct accesses found = accesses_of(open_module(context, path), function);
	enum dwt_reason reason;

	cr_assert(found.count);
	reason = found.items[0].reason;
	free(found.items);
	return reason;
}

Test(store, a_stripped_copy_learns_nothing_from_the_whole_one)
{
	const char *path = fixture_path("cli/shop.gcc-O2-nopie");
	struct dwt_context *contexts[2];

	output_of("strip -g -o %s %s", scratch_path("stripped"), path);
	create_pair(contexts);
	cr_expect_eq(reason_in(contexts[0], path, "read_next"), DWT_REASON_OK);
	cr_expect_eq(reason_in(contexts[1], scratch_path("stripped"), "read_next"),
		     DWT_REASON_NO_DEBUG_INFO);
	dwt_context_destroy(contexts[0]);
	dwt_context_destroy(contexts[1]);
}

Test(store, an_answer_that_a_library_gave_is_only_for_contexts_that_have_the_library)
{
	static const enum dwt_reason reasons[] = { DWT_REASON_OK, DWT_REASON_INCOMPLETE_TYPE };

	require_tool("clang++");
	output_of("cd %s && mkdir lib && cxx='clang++ -g -O2 -fPIC -shared' && "
		  "$cxx %s -o lib/libgauge.so && $cxx %s -Llib -lgauge -o user.so",
		  scratch_path(""), source_path("testdata/resolve/gauge_library.cpp"),
		  source_path("testdata/resolve/gauge_user.cpp"));
	for (size_t first = 0; first < 2; first++) {
		struct dwt_context *contexts[2];

		create_pair(contexts);
		open_module(contexts[0], scratch_path("lib/libgauge.so"));
		for (size_t turn = 0; turn < 2; turn++)
			cr_expect_eq(reason_in(contexts[first ^ turn], scratch_path("user.so"),
					       "read_level"),
				     reasons[first ^ turn]);
		dwt_context_destroy(contexts[0]);
		dwt_context_destroy(contexts[1]);
	}
}
