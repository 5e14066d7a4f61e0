/* The changes, as text and as JSON. */
#include <inttypes.h>

#include "export/diff.h"
#include "export/document.h"

#define DIFF_VERSION 1

enum {
	FIGURES_WIDTH = 46
};

static double share(const struct change *change, const struct change *event,
		    enum dwt_diff_side side)
{
	return dwi_percent(change->side[side].samples, event->side[side].samples);
}

static void put_figures(struct writer *out, const struct change *change, const struct change *event)
{
	char text[32];

	for (enum dwt_diff_side side = DWT_DIFF_OLD; side < SIDES; side++)
		dwi_printf(out, "%10s %6.1f%%", dwi_with_commas(out, change->side[side].samples),
			   share(change, event, side));
	if (!change->side[DWT_DIFF_OLD].samples || !change->side[DWT_DIFF_NEW].samples)
		snprintf(text, sizeof(text), change->side[DWT_DIFF_NEW].samples ? "new" : "gone");
	else
		snprintf(text, sizeof(text), "%+.1f%%",
			 dwi_percent(dwi_difference(change), change->side[DWT_DIFF_OLD].samples));
	dwi_set_style(out, change->is_noise		? STYLE_DIM
			   : dwi_difference(change) < 0 ? STYLE_GOOD
							: STYLE_HOT);
	dwi_printf(out, " %8s%c", text, change->is_noise ? '~' : ' ');
	dwi_set_style(out, STYLE_PLAIN);
}

static void put_move(struct writer *out, const struct change *change, const char *what,
		     uint64_t old, uint64_t new)
{
	if (change->side[DWT_DIFF_OLD].present && change->side[DWT_DIFF_NEW].present && old != new)
		dwi_printf(out, "  (%s %" PRIu64 " -> %" PRIu64 ")", what, old, new);
}

static void put_changes(const struct dwt_diff *diff, struct writer *out,
			const struct changes *changes, const struct change *event, int indent,
			const char *prefix)
{
	for (size_t i = 0; i < changes->list.count; i++) {
		const struct change *change = changes->list.items[i];
		const struct figures *old = &change->side[DWT_DIFF_OLD],
				     *new = &change->side[DWT_DIFF_NEW];

		if (!*change->name ||
		    MAX(share(change, event, DWT_DIFF_OLD), share(change, event, DWT_DIFF_NEW)) <
			    diff->options.cutoff)
			continue;
		put_figures(out, change, event);
		dwi_printf(out, "%*s%s", indent, "", prefix);
		dwi_put_shortened(out, change->name, out->columns - FIGURES_WIDTH - indent);
		put_move(out, change, "offset", old->offset, new->offset);
		put_move(out, change, "size", old->size, new->size);
		dwi_put(out, "\n");
		put_changes(diff, out, &change->parts, event, indent + 4, "");
	}
}

void dwi_write_text_diff(const struct dwt_diff *diff, struct writer *out)
{
	const struct changes *events = &diff->events;

	for (size_t i = 0; i < events->list.count; i++) {
		const struct change *event = events->list.items[i];

		dwi_set_style(out, STYLE_BOLD);
		dwi_put(out, "Event ");
		dwi_put_text(out, event->name);
		dwi_printf(out, "\n%10s %7s%10s %7s %8s", "old", "share", "new", "share", "change");
		dwi_set_style(out, STYLE_PLAIN);
		dwi_put(out, "\n");
		put_figures(out, event, event);
		dwi_put_line(out, " all samples");
		put_changes(diff, out, &event->parts, event, 1, "");
		put_changes(diff, out, &event->reasons, event, 1, "not resolved: ");
		dwi_put(out, "\n");
	}
	dwi_put_line(out, events->list.count ? "~ marks a change within sampling noise."
					     : "Neither has any samples.");
}

enum diff_level {
	LEVEL_EVENT,
	LEVEL_TYPE,
	LEVEL_MEMBER,
	LEVEL_REASON,
};

static void set_side(struct writer *out, json_object *parent, const char *key,
		     const struct figures *figures, enum diff_level level)
{
	json_object *object;

	if (!figures->present) {
		dwi_json_string(out, parent, key, NULL);
		return;
	}
	object = dwi_json_object(out, parent, key);
	dwi_json_number(out, object, "samples", figures->samples);
	if (level == LEVEL_MEMBER)
		dwi_json_number(out, object, "offset", figures->offset);
	if (level == LEVEL_MEMBER || level == LEVEL_TYPE)
		dwi_json_number(out, object, "size", figures->size);
}

static void set_changes(struct writer *out, json_object *parent, const struct changes *changes,
			enum diff_level level)
{
	static const char *const list_keys[] = { "events", "types", "members", "unresolved" };
	static const char *const name_keys[] = { "name", "name", "member", "reason" };
	json_object *list = dwi_json_array(out, parent, list_keys[level]);

	for (size_t i = 0; i < changes->list.count; i++) {
		const struct change *change = changes->list.items[i];
		json_object *object = dwi_json_object(out, list, NULL);

		dwi_json_string(out, object, name_keys[level], *change->name ? change->name : NULL);
		set_side(out, object, "old", &change->side[DWT_DIFF_OLD], level);
		set_side(out, object, "new", &change->side[DWT_DIFF_NEW], level);
		dwi_json_add(out, object, "change", json_object_new_int64(dwi_difference(change)));
		dwi_json_add(out, object, "noise", json_object_new_boolean(change->is_noise));
		if (level == LEVEL_EVENT || level == LEVEL_TYPE)
			set_changes(out, object, &change->parts, level + 1);
		if (level == LEVEL_EVENT)
			set_changes(out, object, &change->reasons, LEVEL_REASON);
	}
}

void dwi_write_json_diff(const struct dwt_diff *diff, struct writer *out)
{
	json_object *document = json_object_new_object();

	dwi_json_number(out, document, "version", DIFF_VERSION);
	set_changes(out, document, &diff->events, LEVEL_EVENT);
	dwi_json_put(out, document);
}
