/* dwtype advise: a better member order for each hot struct. */
#include <inttypes.h>
#include <string.h>

#include "advise_output.h"
#include "patch.h"
#include "samples.h"
#include "text.h"

#define FORMATS "text|json|patch"

enum advice_format {
	ADVICE_AS_TEXT,
	ADVICE_AS_JSON,
	ADVICE_AS_PATCH,
};

enum {
	OPTION_MIN_SAMPLES = 256,
	OPTION_HOT,
};

enum {
	JSON_VERSION = 1,
	/* Unless it is asked for by name, a type is hot from one in this many resolved samples. */
	HOT_TYPE_FRACTION = 100,
};

struct advise_command {
	struct analysis_request request;
	struct dwt_advice_options options;
	struct dwt_profile *profile;
	struct source_patch *patch; /* for --format=patch */
	enum advice_format format;
	struct advice_totals totals;
	uint32_t event; /* of the last sample */
	bool has_several_events;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct advise_command *command = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &command->request;
		return 0;
	case 'f':
		command->format = parse_choice(state, "--format", argument, FORMATS);
		return 0;
	case OPTION_MIN_SAMPLES:
		command->options.min_samples =
			parse_number(state, "--min-samples", argument, 1, UINT32_MAX);
		return 0;
	case OPTION_HOT:
		command->options.hot_share = parse_percent(state, "--hot", argument) / 100;
		if (command->options.hot_share == 0)
			argp_error(state, "--hot takes a percentage above 0");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "format", 'f', FORMATS, 0, "The form of the output (default: text)", 0 },
	{ "min-samples", OPTION_MIN_SAMPLES, "COUNT", 0,
	  "Give no advice on a struct with fewer samples (default: 100)", 0 },
	{ "hot", OPTION_HOT, "PERCENT", 0,
	  "The share of its struct's samples that makes a member hot (default: 0.5)", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = analysis_children,
	.args_doc = "[RECORDING]",
	.doc = "Suggest a layout for each hot struct, as C declarations: a member order, an "
	       "alignment "
	       "or a split, each with its predicted saving."
	       "\vA hot type that gets no advice is listed with the reason.\n\n"
	       "Examples:\n"
	       "  dwtype record -- ./server && dwtype advise\n"
	       "  dwtype advise --type=account --cache-line=128",
};

/* A pipe tells the size of a cache line only as it is read. */
static enum dwt_status start_sharing(struct advise_command *command)
{
	struct dwt_sharing_options sharing = { .struct_size = sizeof(sharing),
					       .filter = &command->request.source.filter };

	command->options.line_size = sharing.line_size =
		require_line_size(&command->request.source);
	return dwt_sharing_create(&sharing, &command->options.sharing);
}

/* Before the filters by name, since a type's stake is its share of the whole run. */
static void add_to_totals(struct advise_command *command, const struct dwt_sample *sample)
{
	struct advice_totals *totals = &command->totals;
	bool is_counted = sample->flags & DWT_SAMPLE_COUNTED;

	command->has_several_events |= totals->samples && command->event != sample->event;
	command->event = sample->event;
	totals->samples += is_counted ? sample->period : 1;
	totals->misses += is_counted && sample->level == DWT_LEVEL_RAM ? sample->period : 0;
}

static bool samples_time(const struct advise_command *command)
{
	struct dwt_event event = { .struct_size = sizeof(event) };

	return !command->has_several_events &&
	       dwt_recording_event(command->request.source.recording, command->event, &event) ==
		       DWT_OK &&
	       (strstr(event.name, "-clock") || strstr(event.name, "cycles"));
}

static enum dwt_status add_sample(void *data, const struct dwt_sample *sample,
				  const struct dwt_access *access)
{
	struct advise_command *command = data;
	enum dwt_status status = command->options.sharing ? DWT_OK : start_sharing(command);

	add_to_totals(command, sample);
	if (command->patch)
		note_patch_source(command->patch, access);
	if (status == DWT_OK)
		status = dwt_sharing_add(command->options.sharing, sample, access);
	return status == DWT_OK ? dwt_profile_add(command->profile, sample, access) : status;
}

/* Of exact counts, a type that misses much is hot however seldom it is accessed. */
static bool is_hot(const struct advise_command *command, const struct dwt_group *group,
		   uint64_t resolved)
{
	return command->request.source.filter.type ||
	       samples_of(group) >= resolved / HOT_TYPE_FRACTION ||
	       stake_of(group, &command->totals) * HOT_TYPE_FRACTION >= 1;
}

struct hot_type {
	const struct dwt_group *group;
	double stake;
	size_t place; /* by samples */
};

static int by_falling_stake(const void *left, const void *right)
{
	const struct hot_type *a = left, *b = right;

	if (a->stake != b->stake)
		return a->stake > b->stake ? -1 : 1;
	return (a->place > b->place) - (a->place < b->place);
}

/* Returns how many are hot. The caller frees *hot. */
static size_t rank_types(const struct advise_command *command, const struct dwt_group *const *types,
			 size_t count, struct hot_type **hot)
{
	uint64_t resolved = 0;
	size_t hot_count = 0;

	*hot = checked(calloc(count + 1, sizeof(**hot)));
	for (size_t i = 0; i < count; i++)
		resolved += samples_of(types[i]);
	for (size_t i = 0; i < count; i++)
		if (is_hot(command, types[i], resolved))
			(*hot)[hot_count++] =
				(struct hot_type){ types[i], stake_of(types[i], &command->totals),
						   i };
	qsort(*hot, hot_count, sizeof(**hot), by_falling_stake);
	return hot_count;
}

static enum dwt_status put_all_advice(struct advise_command *command, json_object *json_types)
{
	/* Who asks for a type by name wants that very type, even if it is a container's node. */
	enum dwt_group_by by = command->request.source.filter.type ? DWT_BY_TYPE : DWT_BY_OWN_TYPE;
	const struct dwt_group *const *types;
	struct hot_type *hot;
	size_t count;
	enum dwt_status status = dwt_profile_group(command->profile, NULL, by, &types, &count);
	size_t hot_count = rank_types(command, types, count, &hot);

	for (size_t i = 0; i < hot_count; i++) {
		const struct dwt_advice *advice;

		status = dwt_advise(command->profile, hot[i].group, &command->options, &advice);
		if (status != DWT_OK)
			break;
		if (json_types) {
			add_advice_json(json_types, hot[i].group, advice, &command->totals);
		} else if (command->patch) {
			add_to_patch(command->patch, advice);
		} else {
			fputs(i ? "\n" : "", stdout);
			put_advice_text(hot[i].group, advice, &command->totals,
					command->options.line_size);
		}
	}
	free(hot);
	if (status == DWT_OK && !count)
		print_warning(
			"%s: no sample that was asked for has a type; `dwtype report` says why",
			command->request.source.path);
	else if (status == DWT_OK && !json_types && !hot_count)
		print_warning("no advice: no type has 1%% of the resolved samples");
	return status;
}

static enum dwt_status put_results(struct advise_command *command)
{
	json_object *document;
	enum dwt_status status;

	command->options.struct_size = sizeof(command->options);
	command->options.context = command->request.source.context;
	command->totals.is_time = samples_time(command);
	if (command->format != ADVICE_AS_JSON)
		return put_all_advice(command, NULL);
	document = checked(json_object_new_object());
	set_json_number(document, "version", JSON_VERSION);
	set_json_number(document, "cache_line_size", require_line_size(&command->request.source));
	set_json_string(document, "stake_unit", stake_unit(&command->totals));
	status = put_all_advice(command, add_json_array(document, "types"));
	if (status == DWT_OK)
		put_json(document);
	else
		json_object_put(document);
	return status;
}

static int advise(struct advise_command *command)
{
	enum dwt_status status =
		dwt_profile_create(&command->request.source.filter, &command->profile);

	if (status == DWT_OK && !read_samples(&command->request.source, add_sample, command))
		return EXIT_FAILURE;
	if (status == DWT_OK)
		status = put_results(command);
	if (status != DWT_OK)
		return print_error("%s: %s", command->request.source.path,
				   dwt_status_string(status));
	if (command->patch && !write_patch(command->patch))
		return EXIT_FAILURE;
	commit_output();
	return EXIT_SUCCESS;
}

int advise_main(int argc, char **argv)
{
	struct advise_command command = { 0 };
	int status = EXIT_FAILURE;

	parse_options(&argp, argc, argv, 0, &command);
	if (command.format == ADVICE_AS_PATCH)
		command.patch = start_patch();
	if (command.format == ADVICE_AS_PATCH && !command.patch)
		return EXIT_FAILURE;
	if (open_samples(&command.request.source) &&
	    begin_output(command.request.output, command.request.source.path))
		status = advise(&command);
	free_patch(command.patch);
	dwt_profile_destroy(command.profile);
	dwt_sharing_destroy(command.options.sharing);
	close_samples(&command.request.source);
	return status;
}
