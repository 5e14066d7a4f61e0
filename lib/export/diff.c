/* JSON reports, matched by name, since offsets are what an edit moves. */
#include "export/diff.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/sized.h"
#include "export/stored_report.h"

/* Mean periods that differ by more than this factor make samples unfit to compare. */
#define RATE_TOLERANCE 1.25

enum {
	MAX_MATCHED_EVENTS = 256 /* further ones must have the very same name */
};

enum dwt_status dwt_diff_create(const struct dwt_diff_options *options, struct dwt_diff **diff)
{
	struct dwt_diff_options ours = { 0 };

	*diff = NULL;
	if (options)
		TRY(SIZED_READ(options, &ours));
	if ((ours.format != DWT_FORMAT_TEXT && ours.format != DWT_FORMAT_JSON) ||
	    (ours.flags & ~DWT_EXPORT_COLOUR) || !(ours.cutoff >= 0 && ours.cutoff <= 100))
		return DWT_INVALID_ARGUMENT;
	*diff = calloc(1, sizeof(**diff));
	if (!*diff)
		return DWT_NO_MEMORY;
	(*diff)->options = ours;
	(*diff)->env.options.warn = ours.warn;
	(*diff)->env.options.warn_data = ours.warn_data;
	return DWT_OK;
}

void dwt_diff_destroy(struct dwt_diff *diff)
{
	size_t cursor = 0;

	if (!diff)
		return;
	for (struct change *change; (change = dwi_pool_next(&diff->changes, &cursor));) {
		VEC_FREE(&change->parts.list);
		VEC_FREE(&change->reasons.list);
	}
	VEC_FREE(&diff->events.list);
	dwi_pool_free(&diff->changes);
	dwi_environment_free(&diff->env);
	free(diff);
}

const char *dwt_diff_error(const struct dwt_diff *diff)
{
	return diff->env.error;
}

/* Adds it if it is new. NULL when out of memory. */
static struct change *find_change(struct dwt_diff *diff, struct changes *siblings, const char *name)
{
	const struct change key = { .siblings = siblings,
				    .name = dwi_pool_string(&diff->env.strings, name) };
	const size_t key_size = offsetof(struct change, side);
	struct change *change;

	if (!key.name)
		return NULL;
	change = dwi_pool_find(&diff->changes, &key, key_size);
	if (change)
		return change;
	change = dwi_pool_intern(&diff->changes, &key, key_size, sizeof(key));
	return change && VEC_PUSH(&siblings->list, change) ? change : NULL;
}

static void add_count(uint64_t *sum, uint64_t count)
{
	*sum += MIN(count, INT64_MAX - *sum);
}

/* Namesakes, such as two layouts of one type, add up; the first gives the offset and size. */
static enum dwt_status add_figures(struct change *change, enum dwt_diff_side side,
				   struct stored_figures stored)
{
	struct figures *figures;

	if (!change)
		return DWT_NO_MEMORY;
	figures = &change->side[side];
	if (!figures->present)
		*figures = (struct figures){ .present = true,
					     .offset = stored.offset,
					     .size = stored.size };
	add_count(&figures->run_samples, stored.samples);
	add_count(&figures->period, stored.period);
	return DWT_OK;
}

static enum dwt_status add_type(struct dwt_diff *diff, struct change *event,
				enum dwt_diff_side side, const struct stored_type *stored)
{
	struct change *type = find_change(diff, &event->parts, stored->own.name);

	TRY(add_figures(type, side, stored->own));
	for (size_t i = 0; i < stored->member_count; i++)
		TRY(add_figures(find_change(diff, &type->parts, stored->members[i].name), side,
				stored->members[i]));
	return DWT_OK;
}

/* The length of an event's name without modifiers such as ":u". One for the kernel alone stays. */
static size_t length_of_stem(const char *name)
{
	const char *colon = strrchr(name, ':'), *slash = strrchr(name, '/');
	const char *modifiers = slash ? slash + 1 : colon;

	if (!modifiers || modifiers[strspn(modifiers, ":upPGH")])
		return strlen(name);
	return (size_t)(modifiers - name);
}

static bool have_same_stem(const char *left, const char *right)
{
	size_t length = length_of_stem(left);

	return length == length_of_stem(right) && strncmp(left, right, length) == 0;
}

/* perf adds ":u" for an ordinary user, so one event may have two names in two reports. */
static const char *name_in_other_report(const struct dwt_diff *diff, json_object *events,
					const char *name)
{
	const char *other = name;
	size_t ours = 0, theirs = 0;

	for (size_t i = 0; i < json_object_array_length(events); i++)
		ours += have_same_stem(dwi_string_in(json_object_array_get_idx(events, i), "name"),
				       name);
	VEC_FOR_EACH(event, &diff->events.list) {
		if (have_same_stem((*event)->name, name)) {
			other = (*event)->name;
			theirs++;
		}
	}
	return ours == 1 && theirs == 1 ? other : name;
}

static enum dwt_status add_event(struct dwt_diff *diff, enum dwt_diff_side side, const char *name,
				 const struct stored_report *report, json_object *object)
{
	json_object *types = json_object_object_get(object, "types");
	json_object *reasons = json_object_object_get(object, "unresolved");
	struct change *event = find_change(diff, &diff->events, name);
	struct json_object_iter entry;

	TRY(add_figures(event, side, dwi_stored_figures(object, "name")));
	event->is_sampled |= !json_object_get_boolean(json_object_object_get(object, "exact"));
	for (size_t i = 0; i < json_object_array_length(types); i++)
		TRY(add_type(diff, event, side,
			     dwi_stored_type(report, json_object_array_get_idx(types, i))));
	json_object_object_foreachC(reasons, entry)
	{
		struct change *reason = find_change(diff, &event->reasons, entry.key);

		if (!reason)
			return DWT_NO_MEMORY;
		reason->side[side].present = true;
		add_count(&reason->side[side].run_samples, json_object_get_uint64(entry.val));
	}
	return DWT_OK;
}

static void warn_of_gaps(struct dwt_diff *diff, const char *name, json_object *report)
{
	uint64_t lost =
		MAX(dwi_number_in(report, "lost_records"), dwi_number_in(report, "lost_samples"));

	if (json_object_get_boolean(json_object_object_get(report, "cut_short")))
		dwi_warn(&diff->env,
			 "%s: its recording was cut short, so its counts are too low; record it "
			 "again",
			 name);
	if (lost)
		dwi_warn(&diff->env,
			 "%s: its recording lost %" PRIu64
			 " samples or other records, so its counts are too low; "
			 "record it again at a lower rate",
			 name, lost);
}

static void add_moment(struct moments *moments, double value)
{
	moments->sum += value;
	moments->squares += value * value;
}

/* Ends the run for a change and all within it. */
static void end_run(struct change *change, enum dwt_diff_side side, double event_samples)
{
	struct figures *figures = &change->side[side];

	add_moment(&figures->samples, (double)figures->run_samples);
	add_moment(&figures->share, dwi_percent((double)figures->run_samples, event_samples) / 100);
	figures->run_samples = 0;
	VEC_FOR_EACH(part, &change->parts.list)
		end_run(*part, side, event_samples);
	VEC_FOR_EACH(reason, &change->reasons.list)
		end_run(*reason, side, event_samples);
}

static enum dwt_status add_report(struct dwt_diff *diff, enum dwt_diff_side side, const char *name,
				  const struct stored_report *report)
{
	json_object *events = json_object_object_get(report->outline, "events");

	diff->names[side] = dwi_pool_string(&diff->env.strings, name);
	if (!diff->names[side])
		return DWT_NO_MEMORY;
	warn_of_gaps(diff, name, report->outline);
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *event = json_object_array_get_idx(events, i);
		const char *own = dwi_string_in(event, "name");

		if (dwi_number_in(event, "samples") > 0)
			TRY(add_event(diff, side,
				      i < MAX_MATCHED_EVENTS
					      ? name_in_other_report(diff, events, own)
					      : own,
				      report, event));
	}
	VEC_FOR_EACH(event, &diff->events.list)
		end_run(*event, side, (double)(*event)->side[side].run_samples);
	diff->runs[side]++;
	return DWT_OK;
}

enum dwt_status dwt_diff_add(struct dwt_diff *diff, enum dwt_diff_side side, const char *name,
			     FILE *stream)
{
	struct stored_report report;
	enum dwt_status status;

	if ((unsigned)side >= SIDES || !name || !stream)
		return FAIL(&diff->env, DWT_INVALID_ARGUMENT,
			    "a report needs a side, a name and a stream");
	status = dwi_read_report(&diff->env, name, stream, &report);
	if (status == DWT_OK)
		diff->is_incomplete |= add_report(diff, side, name, &report) != DWT_OK;
	dwi_stored_report_free(&report);
	TRY(status);
	return diff->is_incomplete ? FAIL_NO_MEMORY(&diff->env) : DWT_OK;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = *(struct change *const *)left, *b = *(struct change *const *)right;
	int order = COMPARE(fabs(b->difference), fabs(a->difference));

	return order ? order : strcmp(a->name, b->name);
}

/* Marks the noise, and puts the largest change first. event is NULL for the events themselves. */
static void judge_changes(const struct dwt_diff *diff, const struct change *event,
			  struct changes *changes)
{
	VEC_FOR_EACH(change, &changes->list) {
		const struct change *whole = event ? event : *change;

		dwi_judge_change(diff, whole, *change);
		judge_changes(diff, whole, &(*change)->parts);
		judge_changes(diff, whole, &(*change)->reasons);
	}
	VEC_SORT(&changes->list, compare_changes);
}

static void warn_if_unlike(struct dwt_diff *diff, const struct change *event)
{
	const struct figures *old = &event->side[DWT_DIFF_OLD], *new = &event->side[DWT_DIFF_NEW];
	double ratio;

	if (!old->present || !new->present) {
		dwi_warn(&diff->env, "%s: has no samples of %s; record both runs with one event",
			 diff->names[old->present ? DWT_DIFF_NEW : DWT_DIFF_OLD], event->name);
		return;
	}
	if (!old->period || !new->period)
		return;
	ratio = (double)new->period / new->samples.sum / ((double)old->period / old->samples.sum);
	if (ratio > RATE_TOLERANCE || ratio < 1 / RATE_TOLERANCE)
		dwi_warn(&diff->env,
			 "%s: a new sample stands for %.2f times as many events as an old one; "
			 "compare the shares, or record both runs with one period",
			 event->name, ratio);
}

enum dwt_status dwt_diff_write(struct dwt_diff *diff, FILE *stream)
{
	struct writer out = dwi_writer(stream, diff->options.flags, diff->options.columns);

	if (diff->is_incomplete)
		return FAIL_NO_MEMORY(&diff->env);
	if (!stream || !diff->names[DWT_DIFF_OLD] || !diff->names[DWT_DIFF_NEW])
		return FAIL(&diff->env, DWT_INVALID_ARGUMENT,
			    "a diff needs an old report, a new one and a stream");
	judge_changes(diff, NULL, &diff->events);
	VEC_FOR_EACH(event, &diff->events.list)
		warn_if_unlike(diff, *event);
	if (diff->options.format == DWT_FORMAT_JSON)
		dwi_write_json_diff(diff, &out);
	else
		dwi_write_text_diff(diff, &out);
	if (dwi_writer_finish(&out) != DWT_IO_ERROR)
		return out.status == DWT_OK ? DWT_OK : FAIL_NO_MEMORY(&diff->env);
	dwi_set_error(&diff->env, "cannot write: %s", strerror(out.error));
	errno = out.error;
	return DWT_IO_ERROR;
}
