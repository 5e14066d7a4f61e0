#include "profile/counts.h"

static void add_each(uint64_t *total, const uint64_t *part, size_t count)
{
	for (size_t i = 0; i < count; i++)
		total[i] = dwi_add_saturating(total[i], part[i]);
}

void dwi_counts_merge(struct dwt_counts *total, const struct dwt_counts *part)
{
	add_each(total->sums, part->sums, COUNTERS);
	add_each(total->levels, part->levels, CACHE_LEVELS);
	add_each(total->evidence, part->evidence, EVIDENCE_LEVELS);
}

uint64_t dwt_count(const struct dwt_counts *counts, enum dwt_counter counter)
{
	return (unsigned)counter < COUNTERS ? counts->sums[counter] : 0;
}

uint64_t dwt_count_level(const struct dwt_counts *counts, enum dwt_cache_level level)
{
	return (unsigned)level < CACHE_LEVELS ? counts->levels[level] : 0;
}

uint64_t dwt_count_evidence(const struct dwt_counts *counts, enum dwt_evidence evidence)
{
	unsigned index = (unsigned)evidence / EVIDENCE_STEP;
	bool is_level = evidence == (index ? index * EVIDENCE_STEP : DWT_EVIDENCE_ALLOCATION);

	return index < EVIDENCE_LEVELS && is_level ? counts->evidence[index] : 0;
}
