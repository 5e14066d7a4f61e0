/* The inside of a diff: each event, type, member and reason, with its figures on both sides. */
#ifndef DWT_EXPORT_DIFF_H
#define DWT_EXPORT_DIFF_H

#include "base/environment.h"
#include "base/vec.h"
#include "export/writer.h"

#define SIDES (DWT_DIFF_NEW + 1)

/* Of one figure, over the runs of a side. */
struct moments {
	double sum, squares;
};

struct figures {
	bool present;
	uint64_t offset, size;
	uint64_t period;	       /* of all runs */
	uint64_t run_samples;	       /* of the run that is being read */
	struct moments samples, share; /* the share of its event, from 0 to 1 */
};

struct changes {
	VEC(struct change *) list;
};

struct change {
	/* These two are its key. */
	const struct changes *siblings;
	const char *name; /* interned; "" for a scalar's only member */

	struct figures side[SIDES];
	double difference; /* of the mean samples */
	bool is_noise, is_share_noise;
	bool is_sampled;      /* for an event: some run has no exact counts of it */
	struct changes parts; /* an event's types, or a type's members */
	struct changes reasons;
};

struct dwt_diff {
	struct dwt_diff_options options;
	struct environment env;
	struct pool changes;
	struct changes events;
	const char *names[SIDES];
	size_t runs[SIDES];
	bool is_incomplete; /* memory ran out in the middle of a report */
};

static inline double dwi_mean_samples(const struct dwt_diff *diff, const struct change *change,
				      enum dwt_diff_side side)
{
	return change->side[side].samples.sum / (double)diff->runs[side];
}

static inline double dwi_mean_share(const struct dwt_diff *diff, const struct change *change,
				    enum dwt_diff_side side)
{
	return change->side[side].share.sum / (double)diff->runs[side];
}

/* Whether both sides have enough runs to show how much they vary. */
static inline bool dwi_measures_noise(const struct dwt_diff *diff)
{
	return diff->runs[DWT_DIFF_OLD] > 1 && diff->runs[DWT_DIFF_NEW] > 1;
}

/* diff_noise.c: sets the difference and the marks of a change within that event. */
void dwi_judge_change(const struct dwt_diff *diff, const struct change *event,
		      struct change *change);

void dwi_write_text_diff(const struct dwt_diff *diff, struct writer *out);
void dwi_write_json_diff(const struct dwt_diff *diff, struct writer *out);

#endif
