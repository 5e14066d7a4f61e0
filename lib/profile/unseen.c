/* What the sharing analysis cannot look at: samples without a data address. */
#include "profile/counts.h"
#include "profile/profile.h"
#include "profile/sharing.h"

enum {
	MOST_MEMBERS = 1 << 14,
	HOT_FRACTION = 100, /* of all samples */
};

static bool may_touch_data(enum dwt_reason reason)
{
	return reason != DWT_REASON_NO_MEMORY_OPERAND && reason != DWT_REASON_STACK_OPERATION &&
	       reason != DWT_REASON_STACK_SPILL && reason != DWT_REASON_STACK_CANARY;
}

enum dwt_status dwi_note_unseen(struct dwt_sharing *sharing, const struct dwt_access *access,
				bool has_address, bool writes)
{
	const size_t key_size = offsetof(struct dwt_unseen, samples);
	struct dwt_unseen *member, key = {
		.type = access->type,
		.variable = access->evidence == DWT_EVIDENCE_ADDRESS ? access->variable : NULL,
		.member = access->member,
		.owner = access->member ? NULL : access->owner,
	};

	if (dwi_is_resolved(access) && (writes || !has_address)) {
		member = dwi_pool_find(&sharing->unseen, &key, key_size);
		if (!member && sharing->unseen.by_hash.count < MOST_MEMBERS) {
			member = dwi_pool_intern(&sharing->unseen, &key, key_size, sizeof(key));
			if (!member)
				return DWT_NO_MEMORY;
		}
		if (member) {
			member->samples += !has_address;
			member->writes += writes;
		}
	}
	sharing->report.addressless += !has_address && may_touch_data(access->reason);
	return DWT_OK;
}

static int by_samples(const void *left, const void *right)
{
	const struct dwt_unseen *a = *(const struct dwt_unseen *const *)left;
	const struct dwt_unseen *b = *(const struct dwt_unseen *const *)right;

	ORDER_BY(COMPARE(b->samples, a->samples));
	ORDER_BY(dwi_compare_types(a->type, b->type));
	return dwi_compare_names(a->member, b->member);
}

enum dwt_status dwi_list_unseen(struct dwt_sharing *sharing)
{
	const struct dwt_unseen **hot =
		dwi_arena_alloc(&sharing->results, HOT_FRACTION, sizeof(*hot));
	const struct dwt_unseen *member;
	size_t count = 0;

	if (!hot)
		return DWT_NO_MEMORY;
	for (size_t cursor = 0; (member = dwi_pool_next(&sharing->unseen, &cursor));)
		if (member->writes && member->samples * HOT_FRACTION > sharing->report.samples)
			hot[count++] = member;
	qsort(hot, count, sizeof(*hot), by_samples);
	sharing->report.unseen = hot;
	sharing->report.unseen_count = count;
	return DWT_OK;
}
