/* The changes, as text and as JSON. */
#include <inttypes.h>
#include <math.h>

#include "export/diff.h"
#include "export/document.h"

#define DIFF_VERSION 1

/* The largest double that an int64_t holds. */
#define LARGEST_COUNT 0x1.fffffffffffffp62

enum {
	FIGURES_WIDTH = 54
};

static int64_t rounded(double count)
{
	return llround(MAX(MIN(count, LARGEST_COUNT), -LARGEST_COUNT));
}

static double share(const struct dwt_diff *diff, const struct change *change,
		    enum dwt_diff_side side)
{
	return 100 * dwi_mean_share(diff, change, side);
}

static double share_difference(const struct dwt_diff *diff, const struct change *change)
{
	return share(diff, change, DWT_DIFF_NEW) - share(diff, change, DWT_DIFF_OLD);
}

static void put_difference(struct writer *out, int width, const char *text, double difference,
			   bool is_noise)
{
	dwi_set_style(out, is_noise ? STYLE_DIM : difference < 0 ? STYLE_GOOD : STYLE_HOT);
	dwi_printf(out, " %*s%c", width, text, is_noise ? '~' : ' ');
	dwi_set_style(out, STYLE_PLAIN);
}

static void put_figures(const struct dwt_diff *diff, struct writer *out,
			const struct change *change)
{
	double old = dwi_mean_samples(diff, change, DWT_DIFF_OLD);
	double points = share_difference(diff, change);
	const char *text = dwi_format(out, "%+.1f%%", dwi_percent(change->difference, old));

	for (enum dwt_diff_side side = DWT_DIFF_OLD; side < SIDES; side++)
		dwi_printf(out, "%10s %6.1f%%",
			   dwi_with_commas(out, rounded(dwi_mean_samples(diff, change, side))),
			   share(diff, change, side));
	if (dwi_mean_samples(diff, change, DWT_DIFF_NEW) <= 0)
		text = "gone";
	else if (old <= 0)
		text = "new";
	put_difference(out, 8, text, change->difference, change->is_noise);
	put_difference(out, 6, dwi_format(out, "%+.1f", points), points, change->is_share_noise);
}

static void put_move(struct writer *out, const struct change *change, const char *what,
		     uint64_t old, uint64_t new)
{
	if (change->side[DWT_DIFF_OLD].present && change->side[DWT_DIFF_NEW].present && old != new)
		dwi_printf(out, "  (%s %" PRIu64 " -> %" PRIu64 ")", what, old, new);
}

static void put_changes(const struct dwt_diff *diff, struct writer *out,
			const struct changes *changes, int indent, const char *prefix)
{
	for (size_t i = 0; i < changes->list.count; i++) {
		const struct change *change = changes->list.items[i];
		const struct figures *old = &change->side[DWT_DIFF_OLD],
				     *new = &change->side[DWT_DIFF_NEW];

		if (!*change->name || MAX(share(diff, change, DWT_DIFF_OLD),
					  share(diff, change, DWT_DIFF_NEW)) < diff->options.cutoff)
			continue;
		put_figures(diff, out, change);
		dwi_printf(out, "%*s%s", indent, "", prefix);
		dwi_put_shortened(out, change->name, out->columns - FIGURES_WIDTH - indent);
		put_move(out, change, "offset", old->offset, new->offset);
		put_move(out, change, "size", old->size, new->size);
		dwi_put(out, "\n");
		put_changes(diff, out, &change->parts, indent + 4, "");
	}
}

void dwi_write_text_diff(const struct dwt_diff *diff, struct writer *out)
{
	const struct changes *events = &diff->events;
	bool is_sampled = false;

	for (size_t i = 0; i < events->list.count; i++) {
		const struct change *event = events->list.items[i];

		is_sampled |= event->is_sampled;
		dwi_set_style(out, STYLE_BOLD);
		dwi_put(out, "Event ");
		dwi_put_text(out, event->name);
		dwi_printf(out, "\n%10s %7s%10s %7s %8s  %6s", "old", "share", "new", "share",
			   "change", "points");
		dwi_set_style(out, STYLE_PLAIN);
		dwi_put(out, "\n");
		put_figures(diff, out, event);
		dwi_put_line(out, " all samples");
		put_changes(diff, out, &event->parts, 1, "");
		put_changes(diff, out, &event->reasons, 1, "not resolved: ");
		dwi_put(out, "\n");
	}
	if (!events->list.count) {
		dwi_put_line(out, "Neither has any samples.");
		return;
	}
	dwi_printf(out, "Points are the change of the share. %s\n",
		   is_sampled ? "~ marks a change within noise." : "The counts are exact.");
	if (diff->runs[DWT_DIFF_OLD] > 1 || diff->runs[DWT_DIFF_NEW] > 1)
		dwi_printf(out, "Figures are the means of %zu old and %zu new runs.\n",
			   diff->runs[DWT_DIFF_OLD], diff->runs[DWT_DIFF_NEW]);
	if (is_sampled && !dwi_measures_noise(diff))
		dwi_put_line(
			out,
			"How much runs vary is assumed. To measure it, and so to confirm smaller "
			"changes, give several runs to --old and to --new.");
}

enum diff_level {
	LEVEL_EVENT,
	LEVEL_TYPE,
	LEVEL_MEMBER,
	LEVEL_REASON,
};

static void set_percent(struct writer *out, json_object *object, const char *key, double percent)
{
	dwi_json_add(out, object, key,
		     json_object_new_double_s(percent, dwi_format(out, "%.3f", percent)));
}

static void set_side(const struct dwt_diff *diff, struct writer *out, json_object *parent,
		     const struct change *change, enum dwt_diff_side side, enum diff_level level)
{
	const struct figures *figures = &change->side[side];
	const char *key = side == DWT_DIFF_OLD ? "old" : "new";
	json_object *object;

	if (!figures->present) {
		dwi_json_string(out, parent, key, NULL);
		return;
	}
	object = dwi_json_object(out, parent, key);
	dwi_json_number(out, object, "samples", rounded(dwi_mean_samples(diff, change, side)));
	set_percent(out, object, "share", share(diff, change, side));
	if (level == LEVEL_MEMBER)
		dwi_json_number(out, object, "offset", figures->offset);
	if (level == LEVEL_MEMBER || level == LEVEL_TYPE)
		dwi_json_number(out, object, "size", figures->size);
}

struct diff_writing {
	const struct dwt_diff *diff;
	struct writer *out;
};

static void set_changes(const struct diff_writing *writing, json_object *parent,
			const struct changes *changes, enum diff_level level);

static void add_change(const struct diff_writing *writing, json_object *list,
		       const struct change *change, enum diff_level level)
{
	static const char *const name_keys[] = { "name", "name", "member", "reason" };
	const struct dwt_diff *diff = writing->diff;
	struct writer *out = writing->out;
	json_object *object = dwi_json_object(out, list, NULL);

	dwi_json_string(out, object, name_keys[level], *change->name ? change->name : NULL);
	set_side(diff, out, object, change, DWT_DIFF_OLD, level);
	set_side(diff, out, object, change, DWT_DIFF_NEW, level);
	dwi_json_add(out, object, "change", json_object_new_int64(rounded(change->difference)));
	dwi_json_add(out, object, "noise", json_object_new_boolean(change->is_noise));
	set_percent(out, object, "share_change", share_difference(diff, change));
	dwi_json_add(out, object, "share_noise", json_object_new_boolean(change->is_share_noise));
	if (level == LEVEL_EVENT || level == LEVEL_TYPE)
		set_changes(writing, object, &change->parts, level + 1);
	if (level == LEVEL_EVENT)
		set_changes(writing, object, &change->reasons, LEVEL_REASON);
}

static void add_deferred_type(const void *writing, json_object *list, const void *change)
{
	add_change(writing, list, change, LEVEL_TYPE);
}

static void set_changes(const struct diff_writing *writing, json_object *parent,
			const struct changes *changes, enum diff_level level)
{
	static const char *const list_keys[] = { "events", "types", "members", "unresolved" };
	json_object *list = dwi_json_array(writing->out, parent, list_keys[level]);

	VEC_FOR_EACH(change, &changes->list) {
		if (level == LEVEL_TYPE)
			dwi_json_defer(writing->out, list, add_deferred_type, writing, *change);
		else
			add_change(writing, list, *change, level);
	}
}

void dwi_write_json_diff(const struct dwt_diff *diff, struct writer *out)
{
	const struct diff_writing writing = { diff, out };
	json_object *document = json_object_new_object();

	dwi_json_number(out, document, "version", DIFF_VERSION);
	dwi_json_number(out, document, "old_runs", diff->runs[DWT_DIFF_OLD]);
	dwi_json_number(out, document, "new_runs", diff->runs[DWT_DIFF_NEW]);
	set_changes(&writing, document, &diff->events, LEVEL_EVENT);
	dwi_json_put(out, document);
}
