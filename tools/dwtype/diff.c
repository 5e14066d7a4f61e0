/* dwtype diff: what changed between runs, by type and member. */
#include <dwtype/export.h>
#include <errno.h>
#include <string.h>

#include "cli.h"
#include "text.h"

#define FORMATS "text|json"

enum {
	OPTION_CUTOFF = 256,
	SIDES = 2,
};

struct diff_request {
	const char *paths[SIDES];
	const char *output;
	bool as_json;
	double cutoff;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct diff_request *request = state->input;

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

static bool add_report(struct dwt_diff *diff, enum dwt_diff_side side, const char *path)
{
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
	enum dwt_status status;

	if (!file) {
		print_error("%s: cannot open: %s", path, strerror(errno));
		return false;
	}
	status = dwt_diff_add(diff, side, path, file);
	if (file != stdin)
		fclose(file);
	if (status != DWT_OK)
		print_error("%s", dwt_diff_error(diff));
	return status == DWT_OK;
}

static void write_diff(struct dwt_diff *diff)
{
	check_export(dwt_diff_write(diff, stdout));
	commit_output();
}

int diff_main(int argc, char **argv)
{
	struct diff_request request = { .cutoff = 0.5 };
	struct dwt_diff_options settings = { .struct_size = sizeof(settings),
					     .warn = pass_on_warning };
	struct dwt_diff *diff;
	bool ready;

	parse_options(&argp, argc, argv, 0, &request);
	if (would_replace(request.output, request.paths[DWT_DIFF_NEW]) ||
	    !begin_output(request.output, request.paths[DWT_DIFF_OLD]))
		return EXIT_FAILURE;
	settings.format = request.as_json ? DWT_FORMAT_JSON : DWT_FORMAT_TEXT;
	settings.flags = output_has_colour() ? DWT_EXPORT_COLOUR : 0;
	settings.cutoff = request.cutoff;
	settings.columns = output_width();
	check_export(dwt_diff_create(&settings, &diff));
	ready = add_report(diff, DWT_DIFF_OLD, request.paths[DWT_DIFF_OLD]);
	ready &= add_report(diff, DWT_DIFF_NEW, request.paths[DWT_DIFF_NEW]);
	if (ready)
		write_diff(diff);
	dwt_diff_destroy(diff);
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
