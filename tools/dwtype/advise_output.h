/* Advice on one type, as C to paste and as JSON. */
#ifndef DWT_TOOLS_ADVISE_OUTPUT_H
#define DWT_TOOLS_ADVISE_OUTPUT_H

#include "cli.h"
#include "text.h"

static inline uint64_t samples_of(const struct dwt_group *group)
{
	return dwt_count(group->counts, DWT_COUNT_SAMPLES);
}

/* Of the whole run, with a type or without. */
struct advice_totals {
	uint64_t samples;
	uint64_t misses; /* of exact counts, those of the last-level cache; else 0 */
	bool is_time;	 /* the samples are a timer's, or of cycles */
};

/* The share of the run that the group has, from 0 to 1: of the misses, if they are counted. */
double stake_of(const struct dwt_group *group, const struct advice_totals *totals);

/* What that is a share of: "time", "last-level misses" or "samples". */
const char *stake_unit(const struct advice_totals *totals);

/* Appends the type, and the nested ones that change with it. */
void add_advice_json(json_object *types, const struct dwt_group *group,
		     const struct dwt_advice *advice, const struct advice_totals *totals);

void put_advice_text(const struct dwt_group *group, const struct dwt_advice *advice,
		     const struct advice_totals *totals, uint32_t line_size);

#endif
