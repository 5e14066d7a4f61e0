/* A recalled answer is the one that the whole walk gives. */
#include <criterion/criterion.h>

#include "base/memo.h"
#include "resolve/backtrack_walk.h"
#include "support/accesses.h"
#include "support/support.h"

enum {
	SAMPLES_AT_EACH = 24,
	STACK = 0x7ffc0000,
};

struct trial {
	struct dwt_module *module;
	uint64_t seed;
	size_t recomputed, lost;
};

/* With few different values, registers often agree as those of a real run would. */
static uint64_t pick_value(struct trial *trial)
{
	static const uint64_t values[] = { 0, 1, STACK, STACK, STACK, STACK + 8, UINT64_MAX };

	return values[next_random(&trial->seed) % ARRAY_SIZE(values)];
}

static void compare_once(struct trial *trial, uint64_t link_pc)
{
	uint64_t words[32], choice = next_random(&trial->seed);
	struct dwt_sample sample = { .ip = link_pc,
				     .skid = choice & 1 ? DWT_SKID_ONE : (choice >> 1) % 3,
				     .direction = choice >> 8 & 3 ? 0 : 1 + (choice >> 10 & 1),
				     .registers = words,
				     .register_mask = choice >> 12 & 3 ? UINT32_MAX : choice >> 32,
				     .flags = choice >> 14 & 7 ? 0 : DWT_SAMPLE_HAS_ADDRESS,
				     .data_address = STACK + 8,
				     .stack = choice >> 17 & 1 ? words : NULL,
				     .stack_size = choice >> 17 & 1 ? sizeof(words) : 0 };
	struct dwt_access recalled, walked;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = choice >> 18 & 1 ? STACK : pick_value(trial);
	cr_assert_eq(dwi_backtrack_sample(trial->module, 0, &sample, &recalled), DWT_OK);
	cr_assert_eq(dwi_work_out_sample(trial->module, 0, &sample, &walked), DWT_OK);
	if (recalled.link_pc != walked.link_pc || recalled.reason != walked.reason ||
	    recalled.member != walked.member || recalled.owner != walked.owner ||
	    recalled.flags != walked.flags || recalled.data_address != walked.data_address ||
	    recalled.backtrack != walked.backtrack || recalled.evidence != walked.evidence ||
	    recalled.likely_address != walked.likely_address)
		cr_assert_fail("at %#jx, skid %d: %s with code %#x, and not %s with %#x",
			       (uintmax_t)link_pc, sample.skid, describe_access(&recalled),
			       recalled.backtrack, describe_access(&walked), walked.backtrack);
	trial->recomputed += !!(walked.flags & DWT_ACCESS_RECOMPUTED);
	trial->lost += walked.backtrack == DWT_BACKTRACK_REG_LOSS;
}

static enum dwt_status compare_at(void *trial, uint64_t link_pc)
{
	for (int i = 0; i < SAMPLES_AT_EACH; i++)
		compare_once(trial, link_pc);
	return DWT_OK;
}

static enum dwt_status compare_in(void *data, const char *name, uint64_t link_entry)
{
	(void)name;
	return dwt_module_walk_instructions(((struct trial *)data)->module, link_entry, compare_at,
					    data);
}

Test(answers, registers_add_to_a_recalled_answer_what_the_walk_finds)
{
	static const char *const fixtures[] = {
		"backtrack/workload.gcc-O2",	  "backtrack/workload.clang-O2",
		"backtrack/shapes_x86.gcc-O2",	  "backtrack/shapes_aarch64.aarch64-O2",
		"robust/variety.aarch64-O2-tiny", "robust/classes.gcc-O2-tiny",
	};
	struct trial trial = { .seed = 1 };

	for (size_t i = 0; i < ARRAY_SIZE(fixtures); i++) {
		struct dwt_context *context = create_context(NULL);

		trial.module = open_module(context, fixture_path("%s", fixtures[i]));
		cr_assert_eq(dwt_module_walk_functions(trial.module, NULL, compare_in, &trial),
			     DWT_OK);
		dwt_context_destroy(context);
	}
	cr_expect(trial.recomputed > 1000 && trial.lost > 100);
}

Test(answers, a_memo_keeps_all_items_until_it_is_full)
{
	struct memo memo;

	cr_assert(dwi_memo_init(&memo, sizeof(struct memo_key), 2048 * sizeof(struct memo_key)));
	for (uint64_t i = 0; i < 2048; i++)
		dwi_memo_add(&memo, (struct memo_key){ i / 2, i % 2 });
	for (uint64_t i = 0; i < 2048; i++) {
		const struct memo_key *item =
			dwi_memo_find(&memo, (struct memo_key){ i / 2, i % 2 });

		cr_assert(item && item->place == i / 2 && item->owner == i % 2);
	}
	cr_expect_null(dwi_memo_find(&memo, (struct memo_key){ 0, 2 }));
	dwi_memo_add(&memo, (struct memo_key){ 0, 2 });
	cr_expect_not_null(dwi_memo_find(&memo, (struct memo_key){ 0, 2 }));
	cr_expect_null(dwi_memo_find(&memo, (struct memo_key){ 0, 1 }));
	dwi_memo_free(&memo);
}
