#include "resolve/stepping.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

/* The last access among the `limit` latest instructions. */
static const struct executed *last_access(const struct stepping *stepping, unsigned limit)
{
	for (unsigned i = 0; i < limit; i++)
		if (stepping->recent[i].has_access)
			return &stepping->recent[i];
	return NULL;
}

static void judge_sample(const struct stepping *stepping, struct dwt_sample sample,
			 enum dwt_skid skid, struct score *score)
{
	const struct executed *truth =
		last_access(stepping, skid == DWT_SKID_ONE ? 1 : DWT_BACKTRACK_LIMIT);
	struct dwt_access access = { .struct_size = sizeof(access) };

	sample.skid = skid;
	if (dwt_module_backtrack(stepping->module, stepping->bias, &sample, &access) != DWT_OK)
		cr_assert_fail("%s", dwt_context_error(stepping->context));

	bool has_address = access.flags & DWT_ACCESS_HAS_ADDRESS;
	bool is_right = truth && access.direction && access.link_pc == truth->link_pc;

	if (has_address && !(is_right && access.data_address == truth->address))
		cr_assert_fail("a wrong address for the sample at 0x%" PRIx64 ", skid %d",
			       sample.ip - stepping->bias, skid);
	if (access.likely_address && is_right && access.likely_address != truth->address)
		cr_assert_fail("a wrong likely address at 0x%" PRIx64, sample.ip - stepping->bias);
	/* Without a flag of doubt, only an interrupted string operation may be another one. */
	if (access.direction && !is_right && !access.backtrack)
		cr_assert_fail("a wrong instruction for the sample at 0x%" PRIx64 ", skid %d",
			       sample.ip - stepping->bias, skid);
	score->needless += access.direction && !is_right;
	if (truth && truth->is_explicit) {
		score->accesses++;
		score->named += is_right;
		score->addressed += has_address;
	}
}

static void report(const char *variant, const char *skid, const struct score *score,
		   unsigned least_named, unsigned least_addressed)
{
	cr_log_info(
		"%s, %s: of %zu accesses, %.1f%% named and %.1f%% with their address; %zu other "
		"samples were given an access",
		variant, skid, score->accesses, 100.0 * score->named / score->accesses,
		100.0 * score->addressed / score->accesses, score->needless);
	cr_assert_gt(score->accesses, 3000);
	cr_assert_geq(100 * score->named, least_named * score->accesses);
	cr_assert_geq(100 * score->addressed, least_addressed * score->accesses);
}

void judge_step(struct stepping *stepping, struct executed executed, struct dwt_sample after)
{
	memmove(&stepping->recent[1], &stepping->recent[0],
		sizeof(stepping->recent) - sizeof(executed));
	stepping->recent[0] = executed;
	judge_sample(stepping, after, DWT_SKID_ONE, &stepping->one);
	judge_sample(stepping, after, DWT_SKID_MANY, &stepping->many);
}

void check_scores(const struct stepping *stepping, const char *variant, unsigned least_addressed,
		  unsigned least_named)
{
	report(variant, "next instruction", &stepping->one, 95, least_addressed);
	report(variant, "any later one", &stepping->many, least_named, 50);
}
