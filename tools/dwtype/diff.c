/* dwtype diff: two JSON reports, matched by name, since offsets are what an edit moves. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli.h"
#include "stored_report.h"
#include "text.h"

#define FORMATS "text|json"
#define DIFF_VERSION 1
/* Mean periods that differ by more than this factor make samples unfit to compare. */
#define RATE_TOLERANCE 1.25

enum side {
	OLD,
	NEW,
	SIDES,
};

enum {
	OPTION_CUTOFF = 256,
	FIGURES_WIDTH = 46,
};

struct figures {
	bool present;
	uint64_t samples, period, offset, size;
};

struct changes {
	struct change **items;
	size_t count;
	json_object *index; /* from a name to its place in items, until they are sorted */
};

/* An event, type, member or reason, in both reports. Its name belongs to one of them. */
struct change {
	const char *name; /* "" for a scalar's only member */
	struct figures side[SIDES];
	struct changes parts; /* an event's types, or a type's members */
	struct changes reasons;
};

struct request {
	const char *paths[SIDES];
	const char *output;
	bool as_json;
	double cutoff;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->output;
		return 0;
	case 'f':
		request->as_json = parse_choice(state, "--format", argument, FORMATS) == 1;
		return 0;
	case OPTION_CUTOFF:
		request->cutoff = parse_percent(state, "--cutoff", argument);
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num < SIDES)
			request->paths[state->arg_num] = argument;
		return 0;
	case ARGP_KEY_END:
		if (state->arg_num != SIDES)
			argp_error(state, "name two reports, the old and the new");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "format", 'f', FORMATS, 0, "How the changes are written (default: text)", 0 },
	{ "cutoff", OPTION_CUTOFF, "PERCENT", 0,
	  "In text, hide what is below this share of the event in both reports (default: 0.5)", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &output_argp }, { 0 } },
	.args_doc = "OLD.json NEW.json",
	.doc = "Compare two JSON reports by type and member name, though offsets have moved."
	       "\vExamples:\n"
	       "  dwtype report --format=json -i before.data -o before.json\n"
	       "  dwtype report --format=json -i after.data | dwtype diff before.json -",
};

static struct change *find_change(struct changes *changes, const char *name)
{
	struct change *change;
	json_object *place;

	if (changes->count == 0)
		changes->index = checked(json_object_new_object());
	else if (json_object_object_get_ex(changes->index, name, &place))
		return changes->items[json_object_get_uint64(place)];
	change = checked(calloc(1, sizeof(*change)));
	change->name = name;
	set_json_number(changes->index, name, changes->count);
	APPEND(changes->items, changes->count, change);
	return change;
}

static uint64_t number_in(json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

static const char *string_in(json_object *object, const char *key)
{
	const char *string = json_object_get_string(json_object_object_get(object, key));

	return string ? string : "";
}

static void add_count(uint64_t *sum, uint64_t count)
{
	*sum += MIN(count, INT64_MAX - *sum);
}

/* Namesakes, such as two layouts of one type, add up; the first gives the offset and size. */
static struct change *add_figures(struct changes *changes, const char *name, enum side side,
				  json_object *object)
{
	struct change *change = find_change(changes, name);
	struct figures *figures = &change->side[side];

	if (!figures->present)
		*figures = (struct figures){ .present = true,
					     .offset = number_in(object, "offset"),
					     .size = number_in(object, "size") };
	add_count(&figures->samples, number_in(object, "samples"));
	add_count(&figures->period, number_in(object, "period"));
	return change;
}

static void add_event(struct change *event, enum side side, json_object *object)
{
	json_object *types = json_object_object_get(object, "types");
	json_object *reasons = json_object_object_get(object, "unresolved");
	struct json_object_iter reason;

	for (size_t i = 0; i < json_object_array_length(types); i++) {
		json_object *entry = json_object_array_get_idx(types, i);
		json_object *members = json_object_object_get(entry, "members");
		struct change *type =
			add_figures(&event->parts, string_in(entry, "name"), side, entry);

		for (size_t j = 0; j < json_object_array_length(members); j++) {
			entry = json_object_array_get_idx(members, j);
			add_figures(&type->parts, string_in(entry, "member"), side, entry);
		}
	}
	json_object_object_foreachC(reasons, reason)
	{
		struct figures *figures = &find_change(&event->reasons, reason.key)->side[side];

		figures->present = true;
		add_count(&figures->samples, json_object_get_uint64(reason.val));
	}
}

static void add_report(struct changes *events, enum side side, json_object *report)
{
	json_object *list = json_object_object_get(report, "events");

	for (size_t i = 0; i < json_object_array_length(list); i++) {
		json_object *event = json_object_array_get_idx(list, i);

		if (number_in(event, "samples") > 0)
			add_event(add_figures(events, string_in(event, "name"), side, event), side,
				  event);
	}
}

static int64_t difference(const struct change *change)
{
	return (int64_t)change->side[NEW].samples - (int64_t)change->side[OLD].samples;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = *(struct change *const *)left, *b = *(struct change *const *)right;
	int64_t a_size = imaxabs(difference(a)), b_size = imaxabs(difference(b));

	return a_size != b_size ? (a_size < b_size) - (a_size > b_size) : strcmp(a->name, b->name);
}

/* The largest change comes first. */
static void sort_changes(struct changes *changes)
{
	if (changes->count > 0)
		qsort(changes->items, changes->count, sizeof(*changes->items), compare_changes);
	for (size_t i = 0; i < changes->count; i++) {
		sort_changes(&changes->items[i]->parts);
		sort_changes(&changes->items[i]->reasons);
	}
}

static void free_changes(struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		free_changes(&changes->items[i]->parts);
		free_changes(&changes->items[i]->reasons);
		free(changes->items[i]);
	}
	free(changes->items);
	json_object_put(changes->index);
}

/* Within two standard deviations, taking each count as a Poisson variable. */
static bool is_noise(const struct change *change)
{
	return fabs((double)difference(change)) <=
	       2 * sqrt((double)change->side[OLD].samples + (double)change->side[NEW].samples);
}

static void warn_if_unlike(const struct request *request, const struct change *event)
{
	const struct figures *old = &event->side[OLD], *new = &event->side[NEW];
	double ratio;

	if (!old->present || !new->present) {
		print_warning("%s: has no samples of %s; record both runs with one event",
			      request->paths[old->present ? NEW : OLD], event->name);
		return;
	}
	if (!old->period || !new->period)
		return;
	ratio = (double)new->period / (double)new->samples /
		((double)old->period / (double)old->samples);
	if (ratio > RATE_TOLERANCE || ratio < 1 / RATE_TOLERANCE)
		print_warning(
			"%s: a new sample stands for %.2f times as many events as an old one; "
			"compare the shares, or record both runs with one period",
			event->name, ratio);
}

static double share(const struct change *change, const struct change *event, enum side side)
{
	return percent_of(change->side[side].samples, event->side[side].samples);
}

static void put_figures(const struct change *change, const struct change *event)
{
	char text[32];

	for (enum side side = OLD; side < SIDES; side++)
		printf("%10s %6.1f%%", with_commas(change->side[side].samples).text,
		       share(change, event, side));
	if (!change->side[OLD].samples || !change->side[NEW].samples)
		snprintf(text, sizeof(text), change->side[NEW].samples ? "new" : "gone");
	else
		snprintf(text, sizeof(text), "%+.1f%%",
			 percent_of(difference(change), change->side[OLD].samples));
	set_style(is_noise(change) ? STYLE_DIM : difference(change) < 0 ? STYLE_GOOD : STYLE_HOT);
	printf(" %8s%c", text, is_noise(change) ? '~' : ' ');
	set_style(STYLE_PLAIN);
}

static void put_move(const struct change *change, const char *what, uint64_t old, uint64_t new)
{
	if (change->side[OLD].present && change->side[NEW].present && old != new)
		printf("  (%s %" PRIu64 " -> %" PRIu64 ")", what, old, new);
}

static void put_changes(const struct request *request, const struct changes *changes,
			const struct change *event, int indent, const char *prefix)
{
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = changes->items[i];
		const struct figures *old = &change->side[OLD], *new = &change->side[NEW];

		if (!*change->name ||
		    MAX(share(change, event, OLD), share(change, event, NEW)) < request->cutoff)
			continue;
		put_figures(change, event);
		printf("%*s%s", indent, "", prefix);
		put_shortened(change->name, output_width() - FIGURES_WIDTH - indent);
		put_move(change, "offset", old->offset, new->offset);
		put_move(change, "size", old->size, new->size);
		putchar('\n');
		put_changes(request, &change->parts, event, indent + 4, "");
	}
}

static void put_text_diff(const struct request *request, const struct changes *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct change *event = events->items[i];

		set_style(STYLE_BOLD);
		fputs("Event ", stdout);
		put_text(stdout, event->name);
		printf("\n%10s %7s%10s %7s %8s", "old", "share", "new", "share", "change");
		set_style(STYLE_PLAIN);
		putchar('\n');
		put_figures(event, event);
		puts(" all samples");
		put_changes(request, &event->parts, event, 1, "");
		put_changes(request, &event->reasons, event, 1, "not resolved: ");
		putchar('\n');
	}
	puts(events->count ? "~ marks a change within sampling noise."
			   : "Neither has any samples.");
}

enum level {
	LEVEL_EVENT,
	LEVEL_TYPE,
	LEVEL_MEMBER,
	LEVEL_REASON,
};

static void set_side(json_object *parent, const char *key, const struct figures *figures,
		     enum level level)
{
	json_object *object = figures->present ? checked(json_object_new_object()) : NULL;

	add_json(parent, key, object);
	if (!object)
		return;
	set_json_number(object, "samples", figures->samples);
	if (level == LEVEL_MEMBER)
		set_json_number(object, "offset", figures->offset);
	if (level == LEVEL_MEMBER || level == LEVEL_TYPE)
		set_json_number(object, "size", figures->size);
}

static void set_changes(json_object *parent, const struct changes *changes, enum level level)
{
	static const char *const list_keys[] = { "events", "types", "members", "unresolved" };
	static const char *const name_keys[] = { "name", "name", "member", "reason" };
	json_object *list = add_json_array(parent, list_keys[level]);

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = changes->items[i];
		json_object *object = add_json_object(list, NULL);

		set_json_string(object, name_keys[level], *change->name ? change->name : NULL);
		set_side(object, "old", &change->side[OLD], level);
		set_side(object, "new", &change->side[NEW], level);
		add_json(object, "change", checked(json_object_new_int64(difference(change))));
		add_json(object, "noise", checked(json_object_new_boolean(is_noise(change))));
		if (level == LEVEL_EVENT || level == LEVEL_TYPE)
			set_changes(object, &change->parts, level + 1);
		if (level == LEVEL_EVENT)
			set_changes(object, &change->reasons, LEVEL_REASON);
	}
}

static void put_json_diff(const struct changes *events)
{
	json_object *document = checked(json_object_new_object());

	set_json_number(document, "version", DIFF_VERSION);
	set_changes(document, events, LEVEL_EVENT);
	put_json(document);
}

static void compare(const struct request *request, json_object *old, json_object *new)
{
	struct changes events = { 0 };

	add_report(&events, OLD, old);
	add_report(&events, NEW, new);
	sort_changes(&events);
	for (size_t i = 0; i < events.count; i++)
		warn_if_unlike(request, events.items[i]);
	if (request->as_json)
		put_json_diff(&events);
	else
		put_text_diff(request, &events);
	free_changes(&events);
}

int diff_main(int argc, char **argv)
{
	struct request request = { .cutoff = 0.5 };
	json_object *old, *new;
	bool ready;

	parse_options(&argp, argc, argv, 0, &request);
	old = load_report(request.paths[OLD]);
	new = load_report(request.paths[NEW]);
	ready = old && new &&begin_output(request.output, request.paths[OLD]);
	if (ready) {
		compare(&request, old, new);
		commit_output();
	}
	json_object_put(old);
	json_object_put(new);
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
