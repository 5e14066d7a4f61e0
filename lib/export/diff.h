/* The inside of a diff: each event, type, member and reason, with its figures on both sides. */
#ifndef DWT_EXPORT_DIFF_H
#define DWT_EXPORT_DIFF_H

#include "base/environment.h"
#include "base/vec.h"
#include "export/writer.h"

#define SIDES (DWT_DIFF_NEW + 1)

struct figures {
	bool present;
	uint64_t samples, period, offset, size;
};

struct changes {
	VEC(struct change *) list;
};

struct change {
	/* These two are its key. */
	const struct changes *siblings;
	const char *name; /* interned; "" for a scalar's only member */

	struct figures side[SIDES];
	bool is_noise;
	struct changes parts; /* an event's types, or a type's members */
	struct changes reasons;
};

struct dwt_diff {
	struct dwt_diff_options options;
	struct environment env;
	struct pool changes;
	struct changes events;
	const char *names[SIDES];
	bool is_incomplete; /* memory ran out in the middle of a report */
};

static inline int64_t dwi_difference(const struct change *change)
{
	return (int64_t)change->side[DWT_DIFF_NEW].samples -
	       (int64_t)change->side[DWT_DIFF_OLD].samples;
}

void dwi_write_text_diff(const struct dwt_diff *diff, struct writer *out);
void dwi_write_json_diff(const struct dwt_diff *diff, struct writer *out);

#endif
