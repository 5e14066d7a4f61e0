/* The sums behind struct dwt_counts. */
#ifndef DWT_PROFILE_COUNTS_H
#define DWT_PROFILE_COUNTS_H

#include <dwtype/backtrack.h>
#include <dwtype/profile.h>

enum {
	COUNTERS = DWT_COUNT_IN_BLOCKS + 1,
	CACHE_LEVELS = DWT_LEVEL_OTHER + 1,
	EVIDENCE_STEP = DWT_EVIDENCE_INFERRED, /* level 0 is DWT_EVIDENCE_ALLOCATION */
	EVIDENCE_LEVELS = DWT_EVIDENCE_ADDRESS / EVIDENCE_STEP + 1,
};

struct dwt_counts {
	uint64_t sums[COUNTERS];
	uint64_t levels[CACHE_LEVELS];
	uint64_t evidence[EVIDENCE_LEVELS];
};

static inline uint64_t dwi_add_saturating(uint64_t left, uint64_t right)
{
	return left + right < left ? UINT64_MAX : left + right;
}

/* The instruction knows best; without one, the event may count loads or stores alone. */
static inline enum dwt_direction dwi_direction_of(const struct dwt_sample *sample,
						  const struct dwt_access *access)
{
	if (access->flags & DWT_ACCESS_FOR_WRITE)
		return DWT_DIRECTION_WRITE;
	return (access->direction ? access->direction : sample->direction) &
	       DWT_DIRECTION_READ_WRITE;
}

static inline bool dwi_is_resolved(const struct dwt_access *access)
{
	return access->type;
}

static inline uint64_t dwi_sample_count(const struct dwt_sample *sample)
{
	return sample->flags & DWT_SAMPLE_COUNTED ? sample->period & ~DWT_COUNT_SUSPECT : 1;
}

static inline void dwi_counts_add_sample(struct dwt_counts *counts, const struct dwt_sample *sample,
					 const struct dwt_access *access)
{
	enum dwt_direction direction = dwi_direction_of(sample, access);
	unsigned evidence = (unsigned)access->evidence / EVIDENCE_STEP;
	uint64_t *sums = counts->sums, count = dwi_sample_count(sample);

	sums[DWT_COUNT_SAMPLES] += count;
	if (sample->period & DWT_COUNT_SUSPECT)
		sums[DWT_COUNT_SUSPECT_SAMPLES]++;
	else
		sums[DWT_COUNT_PERIOD] = dwi_add_saturating(sums[DWT_COUNT_PERIOD], sample->period);
	sums[DWT_COUNT_READS] += direction & DWT_DIRECTION_READ ? count : 0;
	sums[DWT_COUNT_WRITES] += direction & DWT_DIRECTION_WRITE ? count : 0;
	if (sample->weight) {
		sums[DWT_COUNT_WEIGHT] = dwi_add_saturating(sums[DWT_COUNT_WEIGHT], sample->weight);
		sums[DWT_COUNT_WEIGHTED]++;
	}
	if (sample->flags & DWT_SAMPLE_HITM)
		sums[DWT_COUNT_HITM]++;
	if (access->flags & DWT_ACCESS_ADDRESS_CONFLICT)
		sums[DWT_COUNT_CONFLICTS]++;
	if (access->block)
		sums[DWT_COUNT_IN_BLOCKS] += access->block->weight;
	counts->levels[(unsigned)sample->level < CACHE_LEVELS ? sample->level : DWT_LEVEL_OTHER] +=
		count;
	if (dwi_is_resolved(access)) {
		sums[DWT_COUNT_RESOLVED] += count;
		counts->evidence[evidence < EVIDENCE_LEVELS ? evidence : 0] += count;
	}
}

void dwi_counts_merge(struct dwt_counts *total, const struct dwt_counts *part);

#endif
