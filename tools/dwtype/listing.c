#include "listing.h"

static error_t parse_listing_option(int key, char *argument, struct argp_state *state)
{
	struct listing *listing = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &listing->output;
		state->child_inputs[1] = &listing->context_options;
		return 0;
	case 'f':
		listing->printer.format = parse_choice(state, "--format", argument, ROW_FORMATS);
		return 0;
	case ARGP_KEY_ARGS:
		listing->arguments = state->argv + state->next;
		listing->argument_count = state->argc - state->next;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "format", 'f', ROW_FORMATS, 0, "How rows are written (default: text)", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ .argp = &output_argp },
	{ .argp = &context_argp },
	{ 0 },
};

const struct argp listing_argp = {
	.options = options,
	.parser = parse_listing_option,
	.children = children,
};

bool open_listing(struct listing *listing)
{
	const char *path = listing->arguments[0];
	enum dwt_status status;

	listing->context = create_context(&listing->context_options);
	status = dwt_module_open(listing->context, path, &listing->module);
	if (exit_status(listing->context, status) != EXIT_SUCCESS)
		return false;
	listing->printer.build_id = dwt_module_build_id(listing->module);
	return begin_output(listing->output, path);
}

bool has_debug_info(const struct listing *listing)
{
	const char *problem = dwt_module_debug_problem(listing->module);

	if (problem)
		print_error("%s", problem);
	return !problem;
}
