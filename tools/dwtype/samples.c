#include "samples.h"

#include <string.h>
#include <unistd.h>

#include "scouts.h"
#include "text.h"

#define SKID_CHOICES "none|one|many"

enum {
	USUAL_LINE_SIZE = 64,
	SMALLEST_LINE_SIZE = 8,
	LARGEST_LINE_SIZE = 4096,
	SAMPLES_BETWEEN_PROGRESS = 256,
};

enum {
	OPTION_SKID = 256,
	OPTION_CACHE_LINE,
	OPTION_FUNCTION,
	OPTION_MODULE,
};

static uint32_t parse_line_size(struct argp_state *state, const char *text)
{
	uint32_t size =
		parse_number(state, "--cache-line", text, SMALLEST_LINE_SIZE, LARGEST_LINE_SIZE);

	if (size & (size - 1))
		argp_error(state, "--cache-line takes a power of two, not %s", text);
	return size;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct sample_source *source = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		source->filter.struct_size = sizeof(source->filter);
		return 0;
	case OPTION_SKID:
		source->skid = parse_choice(state, "--skid", argument, SKID_CHOICES);
		source->has_skid = true;
		return 0;
	case OPTION_CACHE_LINE:
		source->line_size = parse_line_size(state, argument);
		return 0;
	case 't':
		source->filter.type = argument;
		return 0;
	case OPTION_FUNCTION:
		source->filter.function = argument;
		return 0;
	case OPTION_MODULE:
		source->filter.module = argument;
		return 0;
	case 'p':
		source->filter.pid = parse_number(state, "--pid", argument, 0, INT32_MAX);
		source->filter.has_pid = true;
		return 0;
	case 'e':
		source->event_name = argument;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ .doc = "The recording:", .group = 6 },
	{ "skid", OPTION_SKID, SKID_CHOICES, 0,
	  "How many instructions after the access samples land (default: as the event says)", 0 },
	{ "cache-line", OPTION_CACHE_LINE, "BYTES", 0,
	  "The size of a cache line (default: the recording machine's)", 0 },
	{ .doc = "Count only the samples of:", .group = 7 },
	{ "type", 't', "NAME", 0,
	  "This type, within others too; keyword, scopes and template arguments are optional", 0 },
	{ "function", OPTION_FUNCTION, "NAME", 0, "This function, with all that is inlined into it",
	  0 },
	{ "module", OPTION_MODULE, "NAME", 0, "This program or library, by its path or file name",
	  0 },
	{ "pid", 'p', "PID", 0, "This process", 0 },
	{ "event", 'e', "NAME", 0, "This event; its modifiers are optional", 0 },
	{ 0 },
};

const struct argp filter_argp = { .options = options, .parser = parse_option };

static error_t parse_input(int key, char *argument, struct argp_state *state)
{
	struct sample_source *source = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = source;
		state->child_inputs[1] = &source->context_options;
		return 0;
	case ARGP_KEY_ARG:
	case 'i':
		if (source->path)
			argp_error(state, "one recording at a time: '%s' or '%s'", source->path,
				   argument);
		source->path = argument;
		return 0;
	case ARGP_KEY_END:
		source->path = source->path ? source->path : "perf.data";
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option input_options[] = {
	{ "input", 'i', "FILE", 0,
	  "What perf or callgrind recorded: a file, a directory, or - for a pipe (default: "
	  "perf.data)",
	  6 },
	{ 0 },
};

const struct argp samples_argp = {
	.options = input_options,
	.parser = parse_input,
	.children = (const struct argp_child[]){ { .argp = &filter_argp },
						 { .argp = &context_argp },
						 { 0 } },
};

static error_t parse_analysis_option(int key, char *argument, struct argp_state *state)
{
	struct analysis_request *request = state->input;

	(void)argument;
	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = &request->source;
		state->child_inputs[1] = &request->output;
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp analysis_argp = {
	.parser = parse_analysis_option,
	.children = (const struct argp_child[]){ { .argp = &samples_argp },
						 { .argp = &output_argp },
						 { 0 } },
};

const struct argp_child analysis_children[] = { { .argp = &analysis_argp }, { 0 } };

bool has_filter(const struct sample_source *source)
{
	return source->filter.type || source->filter.function || source->filter.module ||
	       source->filter.has_pid || source->event_name;
}

bool open_samples(struct sample_source *source)
{
	enum dwt_status status;

	source->context_options.library.warn_of_missing_file = note_missing_file;
	source->context_options.library.warn_data = &source->missing;
	source->context_options.shares_work = strcmp(source->path, "-") != 0 && can_scout(source);
	source->context = create_context(&source->context_options);
	if (strcmp(source->path, "-") != 0) {
		status = dwt_recording_open(source->context, source->path, &source->recording);
	} else if (isatty(STDIN_FILENO)) {
		print_error("standard input is a terminal; pipe `perf record -o -` into it");
		return false;
	} else {
		source->path = "standard input";
		status = dwt_recording_open_fd(source->context, STDIN_FILENO, source->path,
					       &source->recording);
	}
	if (status == DWT_OK && source->has_skid)
		dwt_recording_set_skid(source->recording, source->skid);
	return exit_status(source->context, status) == EXIT_SUCCESS;
}

static const char *event_name(const struct sample_source *source, size_t index)
{
	struct dwt_event event = { .struct_size = sizeof(event) };

	return dwt_recording_event(source->recording, index, &event) == DWT_OK ? event.name : "";
}

/* What may be left out of a name such as cpu/mem-loads,ldlat=30/P starts with one of :/, */
static bool starts_with_event(const char *name, const char *wanted)
{
	size_t length = strlen(wanted);

	length -= length > 1 && wanted[length - 1] == '/';
	return strncmp(name, wanted, length) == 0 && (!name[length] || strchr(":/,", name[length]));
}

bool is_event_chosen(const struct sample_source *source, size_t index)
{
	const char *name, *after_pmu;

	if (!source->event_name)
		return true;
	name = event_name(source, index);
	after_pmu = strchr(name, '/');
	return starts_with_event(name, source->event_name) ||
	       (after_pmu && starts_with_event(after_pmu + 1, source->event_name));
}

static bool chosen_event_exists(const struct sample_source *source)
{
	size_t count = dwt_recording_event_count(source->recording);
	char *names;

	for (size_t i = 0; i < count; i++)
		if (is_event_chosen(source, i))
			return true;
	names = checked(strdup(count ? event_name(source, 0) : "none"));
	for (size_t i = 1; i < count; i++)
		append_string(&names, ", %s", event_name(source, i));
	print_error("%s: no event is named '%s'; it has %s", source->path, source->event_name,
		    names);
	free(names);
	return false;
}

static void update_summary(struct sample_source *source)
{
	source->summary.struct_size = sizeof(source->summary);
	dwt_recording_summary(source->recording, &source->summary);
	if (!source->line_size)
		source->line_size = source->summary.cache_line_size;
}

static void report_progress(struct sample_source *source, uint64_t samples)
{
	update_summary(source);
	if (source->summary.bytes_total)
		show_progress("%s samples read (%.0f%%)", with_commas(samples).text,
			      percent_of(source->summary.bytes_done, source->summary.bytes_total));
	else
		show_progress("%s samples read", with_commas(samples).text);
}

static enum dwt_status resolve(struct sample_source *source, const struct dwt_sample *sample,
			       struct dwt_access *access)
{
	enum dwt_status status = dwt_resolve_sample(source->context, sample, access);

	source->has_blocks |= access->block != NULL;
	source->has_deep_stacks |= sample->caller_count || sample->stack_size > SHALLOW_STACK_SIZE;
	if (status != DWT_OK || !source->wants_callers ||
	    !(sample->caller_count || sample->stack_size || source->has_deep_stacks))
		return status;
	return dwt_resolve_callers(source->context, sample, access);
}

bool read_samples(struct sample_source *source,
		  enum dwt_status (*consume)(void *data, const struct dwt_sample *sample,
					     const struct dwt_access *access),
		  void *data)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	const struct dwt_sample *sample;
	enum dwt_status status;
	uint64_t samples = 0, chosen = 0, count;

	source->scouts = scout_samples(source);
	while ((status = dwt_recording_next(source->recording, &sample)) == DWT_OK) {
		if (++samples % SAMPLES_BETWEEN_PROGRESS == 0)
			report_progress(source, samples);
		/* Another process's files are not worth opening, nor warning about. */
		if ((source->filter.has_pid && sample->pid != source->filter.pid) ||
		    !is_event_chosen(source, sample->event))
			continue;
		follow_scouts(source->scouts, samples);
		status = resolve(source, sample, &access);
		if (status != DWT_OK)
			return exit_status(source->context, status) == EXIT_SUCCESS;
		count = sample->flags & DWT_SAMPLE_COUNTED ? sample->period : 1;
		chosen += count;
		count_if_missing(&source->missing, &access, count);
		status = consume(data, sample, &access);
		if (status != DWT_OK) {
			print_error("%s: %s", source->path, dwt_status_string(status));
			return false;
		}
	}
	dismiss_scouts(source->scouts);
	clear_progress();
	warn_of_missing_files(&source->missing, chosen);
	if (status != DWT_NOT_FOUND)
		return exit_status(source->context, status) == EXIT_SUCCESS;
	update_summary(source);
	return !source->event_name || chosen_event_exists(source);
}

uint32_t require_line_size(struct sample_source *source)
{
	update_summary(source);
	if (!source->line_size) {
		source->line_size = USUAL_LINE_SIZE;
		print_warning("%s: the size of a cache line is not recorded; taking %d bytes, "
			      "which --cache-line changes",
			      source->path, USUAL_LINE_SIZE);
	}
	return source->line_size;
}

void close_samples(struct sample_source *source)
{
	stop_scouts(source->scouts);
	free(source->missing.files);
	dwt_recording_close(source->recording);
	dwt_context_destroy(source->context);
}
