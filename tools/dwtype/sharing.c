/* dwtype sharing: the cache lines that threads contend for. */
#include "samples.h"
#include "sharing_output.h"
#include "text.h"

#define FORMATS "text|json"

enum {
	OPTION_WINDOW = 256,
	OPTION_MIN_ENCOUNTERS,
	OPTION_ALL,
};

enum {
	LONGEST_WINDOW = 60 * 1000 * 1000, /* microseconds */
};

struct sharing_command {
	struct analysis_request request;
	struct dwt_sharing_options options;
	struct dwt_sharing *sharing;
	bool shows_all;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct sharing_command *command = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &command->request;
		return 0;
	case 'f':
		command->request.is_json = parse_choice(state, "--format", argument, FORMATS) == 1;
		return 0;
	case OPTION_WINDOW:
		command->options.window =
			1000 * parse_number(state, "--window", argument, 1, LONGEST_WINDOW);
		return 0;
	case OPTION_MIN_ENCOUNTERS:
		command->options.min_encounters =
			parse_number(state, "--min-encounters", argument, 1, UINT32_MAX);
		return 0;
	case OPTION_ALL:
		command->shows_all = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "format", 'f', FORMATS, 0, "The form of the output (default: text)", 0 },
	{ "window", OPTION_WINDOW, "MICROSECONDS", 0,
	  "How close in time two samples must be to make an encounter (default: 10000)", 0 },
	{ "min-encounters", OPTION_MIN_ENCOUNTERS, "COUNT", 0,
	  "Leave out findings with fewer encounters (default: 5)", 0 },
	{ "all", OPTION_ALL, NULL, 0, "Show every finding and thread in the text, as JSON does",
	  0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = analysis_children,
	.args_doc = "[RECORDING]",
	.doc = "Find the cache lines that several threads touch close in time, one of them "
	       "writing, "
	       "and tell false sharing from true."
	       "\vThe samples need data addresses or registers, as those of `dwtype record` "
	       "have.\n\n"
	       "Examples:\n"
	       "  dwtype record -- ./server && dwtype sharing\n"
	       "  dwtype sharing --type=queue --format=json -i c2c.data",
};

/* A pipe tells the size of a cache line only as it is read. */
static enum dwt_status start_analysis(struct sharing_command *command)
{
	if (command->sharing)
		return DWT_OK;
	command->options.struct_size = sizeof(command->options);
	command->options.filter = &command->request.source.filter;
	command->options.line_size = require_line_size(&command->request.source);
	return dwt_sharing_create(&command->options, &command->sharing);
}

static enum dwt_status add_sample(void *data, const struct dwt_sample *sample,
				  const struct dwt_access *access)
{
	struct sharing_command *command = data;
	enum dwt_status status = start_analysis(command);

	return status == DWT_OK ? dwt_sharing_add(command->sharing, sample, access) : status;
}

static int put_report(struct sharing_command *command)
{
	const struct dwt_sharing_report *report = NULL;
	enum dwt_status status = start_analysis(command);

	if (status == DWT_OK)
		status = dwt_sharing_report(command->sharing, &report);
	if (status != DWT_OK)
		return print_error("%s: %s", command->request.source.path,
				   dwt_status_string(status));
	/* "No sharing" would be a wrong answer. */
	if (!report->usable)
		return print_error(
			"%s: no sample has a data address and a time; record with `dwtype "
			"record`, or give `perf record` --user-regs or -d",
			command->request.source.path);
	if (report->dropped)
		print_warning("%s encounters were past the limit of memory; narrow the search with "
			      "--pid or --event",
			      with_commas(report->dropped).text);
	if (command->request.is_json)
		put_sharing_json(report, command->options.line_size);
	else
		put_sharing_text(report, command->options.line_size, command->shows_all);
	commit_output();
	return EXIT_SUCCESS;
}

int sharing_main(int argc, char **argv)
{
	struct sharing_command command = { 0 };
	int status = EXIT_FAILURE;

	parse_options(&argp, argc, argv, 0, &command);
	command.request.source.wants_callers = true;
	if (open_samples(&command.request.source) &&
	    begin_output(command.request.output, command.request.source.path) &&
	    read_samples(&command.request.source, add_sample, &command))
		status = put_report(&command);
	dwt_sharing_destroy(command.sharing);
	close_samples(&command.request.source);
	return status;
}
