/* dwtype diff: what changed between runs, by type and member. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "report.h"
#include "text.h"

#define FORMATS "text|json"
/* Of any value but a number: a big-endian recording starts with a digit. */
#define JSON_STARTS "{[\"tfn"

enum {
	OPTION_CUTOFF = 256,
	OPTION_OLD,
	OPTION_NEW,
	SIDES = 2,
};

struct diff_input {
	const char *path;
	enum dwt_diff_side side;
};

struct diff_request {
	struct diff_input *inputs;
	size_t input_count;
	bool names_sides;
	struct sample_source source; /* the options for each recording */
	const char *output;
	bool as_json;
	double cutoff;
};

/* A further file joins the side that was named last, so that a shell's pattern can give several. */
static void add_input(struct diff_request *request, int key, const char *path)
{
	struct diff_input input = { path, key == OPTION_NEW ? DWT_DIFF_NEW : DWT_DIFF_OLD };

	request->names_sides |= key != ARGP_KEY_ARG;
	if (key == ARGP_KEY_ARG && request->input_count)
		input.side = request->inputs[request->input_count - 1].side;
	APPEND(request->inputs, request->input_count, input);
}

static void check_inputs(struct diff_request *request, struct argp_state *state)
{
	size_t counts[SIDES] = { 0 };

	if (!request->names_sides && request->input_count == SIDES)
		request->inputs[1].side = DWT_DIFF_NEW;
	for (size_t i = 0; i < request->input_count; i++)
		counts[request->inputs[i].side]++;
	if (!counts[DWT_DIFF_OLD] || !counts[DWT_DIFF_NEW])
		argp_error(state,
			   "name two reports or recordings, the old and the new; or several, "
			   "after --old and after --new");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct diff_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->output;
		state->child_inputs[1] = &request->source;
		state->child_inputs[2] = &request->source.context_options;
		return 0;
	case 'f':
		request->as_json = parse_choice(state, "--format", argument, FORMATS) == 1;
		return 0;
	case OPTION_CUTOFF:
		request->cutoff = parse_percent(state, "--cutoff", argument);
		return 0;
	case OPTION_OLD:
	case OPTION_NEW:
	case ARGP_KEY_ARG:
		add_input(request, key, argument);
		return 0;
	case ARGP_KEY_END:
		check_inputs(request, state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "old", OPTION_OLD, "FILE...", 0, "Runs from before the change", 0 },
	{ "new", OPTION_NEW, "FILE...", 0, "Runs from after it", 0 },
	{ "format", 'f', FORMATS, 0, "How the changes are written (default: text)", 0 },
	{ "cutoff", OPTION_CUTOFF, "PERCENT", 0,
	  "In text, hide what is below this share of the event on both sides (default: 0.5)", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &output_argp },
						 { .argp = &filter_argp },
						 { .argp = &context_argp },
						 { 0 } },
	.args_doc = "OLD NEW\n--old FILE... --new FILE...",
	.doc = "Compare recordings or JSON reports by type and member name, though offsets have "
	       "moved. With several runs on each side, the noise is measured."
	       "\vExamples:\n"
	       "  dwtype diff before.data after.data\n"
	       "  dwtype diff --old before-*.data --new after-*.data\n"
	       "  dwtype report --format=json -i after.data | dwtype diff before.json -",
};

/* The library says what is wrong with a file that is neither. A pipe can only bring a report. */
static bool is_recording(FILE *file)
{
	char start[256] = "";
	ssize_t size = pread(fileno(file), start, sizeof(start) - 1, 0);
	size_t blanks = strspn(start, "\xef\xbb\xbf \t\r\n");

	if (size < 0)
		return errno == EISDIR;
	return blanks < (size_t)size && !strchr(JSON_STARTS, start[blanks]);
}

static bool add_report(struct dwt_diff *diff, const struct diff_input *input, FILE *file)
{
	enum dwt_status status = dwt_diff_add(diff, input->side, input->path, file);

	if (status != DWT_OK)
		print_error("%s", dwt_diff_error(diff));
	return status == DWT_OK;
}

static bool add_recording(struct dwt_diff *diff, const struct diff_input *input,
			  struct sample_source source)
{
	char *text = NULL;
	size_t size = 0;
	FILE *stream = checked(open_memstream(&text, &size));
	bool is_added;

	source.path = input->path;
	is_added =
		open_samples(&source) &&
		report_recording(&source, (struct dwt_report_options){ .format = DWT_FORMAT_JSON },
				 stream);
	close_samples(&source);
	require_memory(fclose(stream) == 0);
	if (is_added) {
		stream = checked(fmemopen(text, size, "r"));
		is_added = add_report(diff, input, stream);
		fclose(stream);
	}
	free(text);
	return is_added;
}

static bool add_run(struct dwt_diff *diff, const struct diff_input *input,
		    const struct sample_source *source)
{
	FILE *file = strcmp(input->path, "-") == 0 ? stdin : fopen(input->path, "re");
	bool is_added = false;

	if (!file) {
		print_error("%s: cannot open: %s", input->path, strerror(errno));
		return false;
	}
	if (is_recording(file))
		is_added = add_recording(diff, input, *source);
	else if (has_filter(source))
		print_error("%s: is a report, and filters work on recordings; give them to `dwtype "
			    "report` instead",
			    input->path);
	else
		is_added = add_report(diff, input, file);
	if (file != stdin)
		fclose(file);
	return is_added;
}

static void write_diff(struct dwt_diff *diff)
{
	check_export(dwt_diff_write(diff, stdout));
	commit_output();
}

static bool compare_runs(const struct diff_request *request)
{
	struct dwt_diff_options settings = { .struct_size = sizeof(settings),
					     .format = request->as_json ? DWT_FORMAT_JSON
									: DWT_FORMAT_TEXT,
					     .cutoff = request->cutoff,
					     .warn = pass_on_warning };
	struct dwt_diff *diff;
	bool ready = true;

	for (size_t i = 0; i < request->input_count; i++)
		if (would_replace(request->output, request->inputs[i].path))
			return false;
	if (!begin_output(request->output, NULL))
		return false;
	settings.flags = output_has_colour() ? DWT_EXPORT_COLOUR : 0;
	settings.columns = output_width();
	check_export(dwt_diff_create(&settings, &diff));
	for (size_t i = 0; i < request->input_count; i++)
		ready &= add_run(diff, &request->inputs[i], &request->source);
	if (ready)
		write_diff(diff);
	dwt_diff_destroy(diff);
	return ready;
}

int diff_main(int argc, char **argv)
{
	struct diff_request request = { .cutoff = 0.5 };
	bool is_done;

	parse_options(&argp, argc, argv, ARGP_IN_ORDER, &request);
	is_done = compare_runs(&request);
	free(request.inputs);
	return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
