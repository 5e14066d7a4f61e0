/* Advice on one type, as C to paste and as JSON. */
#ifndef DWT_TOOLS_ADVISE_OUTPUT_H
#define DWT_TOOLS_ADVISE_OUTPUT_H

#include "cli.h"
#include "text.h"

static inline uint64_t samples_of(const struct dwt_group *group)
{
	return dwt_count(group->counts, DWT_COUNT_SAMPLES);
}

/* Appends the type, and the nested ones that change with it. */
void add_advice_json(json_object *types, const struct dwt_group *group,
		     const struct dwt_advice *advice);

/* resolved is the number of samples that have any type. */
void put_advice_text(const struct dwt_group *group, const struct dwt_advice *advice,
		     uint64_t resolved, uint32_t line_size);

#endif
