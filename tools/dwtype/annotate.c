/*
 * dwtype annotate: every access of some functions, of a whole file, or of a recording's hot code.
 */
#include <string.h>
#include <unistd.h>

#include "disassembly.h"
#include "listing.h"
#include "scouts.h"
#include "text.h"

/* Each function of a file is visited once, so keeping it gains nothing. */
#define DEFAULT_CACHE_LIMIT (16 << 20)

enum {
	TOP_FUNCTIONS_IN_TEXT = 10,
	/* Functions. A scout's budget must hold them until they have been printed. */
	SCOUTS_LEAD = 384,
};

struct annotator {
	struct listing listing;
	struct sample_source source; /* its path is NULL without -i */
	size_t top;		     /* 0 unless it was given */
	bool shows_all;

	struct disassembly disassembly;
	uint64_t functions;
	struct scouts *scouts;
};

static void check_request(const struct annotator *annotator, struct argp_state *state)
{
	const struct sample_source *source = &annotator->source;

	if (source->path)
		return;
	if (annotator->listing.argument_count == 0)
		argp_error(state, "name the ELF file to annotate, or a recording with -i");
	if (annotator->top || annotator->shows_all || has_filter(source))
		argp_error(state, "options that choose samples need a recording: add -i FILE");
	if (source->skid && annotator->listing.printer.format == ROWS_TEXT)
		argp_error(state, "without a recording, --skid makes a table for samples to join: "
				  "add --format=csv");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct annotator *annotator = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &annotator->listing;
		state->child_inputs[1] = &annotator->source;
		return 0;
	case 'i':
		annotator->source.path = argument;
		return 0;
	case 'n':
		annotator->top = parse_number(state, "--top", argument, 1, INT32_MAX);
		return 0;
	case 'a':
		annotator->shows_all = true;
		return 0;
	case ARGP_KEY_SUCCESS:
		check_request(annotator, state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "input", 'i', "FILE", 0,
	  "Annotate the hot functions of this recording, with their samples", 6 },
	{ "top", 'n', "COUNT", 0, "So many of them (default: 10 as text, else all)", 0 },
	{ "all", 'a', NULL, 0, "All of them, and as text every instruction", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &listing_argp },
						 { .argp = &filter_argp },
						 { 0 } },
	.args_doc = "ELF [FUNCTION...]\n-i RECORDING [FUNCTION...]",
	.doc = "List every memory access of these functions, or of the whole file; as text, beside "
	       "the disassembly."
	       "\vA function goes by its plain, qualified or mangled name.\n\n"
	       "Examples:\n"
	       "  dwtype annotate ./server lookup\n"
	       "  dwtype annotate -i perf.data\n"
	       "  dwtype annotate --format=csv -o accesses.csv ./server",
};

static enum dwt_status annotate_function(void *data, const char *name, uint64_t link_pc)
{
	struct annotator *annotator = data;

	if (annotator->listing.printer.format == ROWS_TEXT && annotator->functions)
		putchar('\n');
	annotator->functions++;
	follow_scouts(annotator->scouts, annotator->functions);
	if (!isatty(STDOUT_FILENO))
		show_progress("%s functions annotated", with_commas(annotator->functions).text);
	return put_function(&annotator->disassembly, name, link_pc);
}

struct function_scout {
	struct scout *scout;
	struct dwt_module *module;
	uint64_t functions;
};

static enum dwt_status scout_function(void *data, const char *name, uint64_t link_pc)
{
	struct function_scout *own = data;
	struct dwt_access access = { .struct_size = sizeof(access) };
	size_t count;

	(void)name;
	if (claim_code(own->scout, link_pc))
		dwt_module_resolve(own->module, link_pc, &access, 1, &count);
	return report_position(own->scout, ++own->functions) ? DWT_OK : DWT_STOP;
}

static void scout_file(struct scout *scout, struct dwt_context *context, void *path)
{
	struct function_scout own = { .scout = scout };

	if (dwt_module_open(context, path, &own.module) == DWT_OK)
		dwt_module_walk_functions(own.module, NULL, scout_function, &own);
}

static int fail_for_name(const char *path, const char *name)
{
	return print_error(
		"%s: no function is named '%s'; if it was inlined everywhere, name a caller", path,
		name);
}

static int annotate_file(struct annotator *annotator)
{
	const struct listing *listing = &annotator->listing;
	struct disassembly *disassembly = &annotator->disassembly;
	size_t name_count = listing->argument_count - 1;
	int result = EXIT_SUCCESS;

	*disassembly =
		(struct disassembly){ .module = listing->module, .printer = listing->printer };
	begin_rows(&listing->printer);
	if (listing->printer.format == ROWS_TEXT)
		open_comments(&disassembly->comments, listing->context, listing->module);
	for (size_t i = 0; i < (name_count ? name_count : 1); i++) {
		const char *name = name_count ? listing->arguments[1 + i] : NULL;
		enum dwt_status status = dwt_module_walk_functions(listing->module, name,
								   annotate_function, annotator);

		if (status == DWT_NOT_FOUND && name)
			result = fail_for_name(listing->arguments[0], name);
		else if (status != DWT_OK && status != DWT_NOT_FOUND)
			return exit_status(listing->context, status);
	}
	if (name_count == 0)
		put_other_comments(&disassembly->comments);
	if (result == EXIT_SUCCESS || annotator->functions > 0)
		commit_output();
	return result;
}

static void enter_module(struct disassembly *disassembly, struct dwt_module *module,
			 const char *path)
{
	disassembly->module = module;
	disassembly->printer.module = path;
	disassembly->printer.build_id = dwt_module_build_id(module);
}

/* Looks in each module that has samples. */
static enum dwt_status annotate_named(struct annotator *annotator, const char *name)
{
	const struct hot_code *hot = annotator->disassembly.hot;
	enum dwt_status result = DWT_NOT_FOUND;

	for (size_t i = 0; i < hot->instruction_count; i++) {
		const struct hot_instruction *first = &hot->instructions[i];
		enum dwt_status status;

		if (i > 0 && first->module == first[-1].module)
			continue;
		enter_module(&annotator->disassembly, first->module, first->group->module);
		status = dwt_module_walk_functions(first->module, name, annotate_function,
						   annotator);
		if (status != DWT_OK && status != DWT_NOT_FOUND)
			return status;
		result = status == DWT_OK ? status : result;
	}
	return result;
}

static enum dwt_status annotate_hottest(struct annotator *annotator)
{
	const struct hot_code *hot = annotator->disassembly.hot;
	bool is_brief = annotator->listing.printer.format == ROWS_TEXT && !annotator->shows_all;
	size_t limit = annotator->top ? annotator->top
		       : is_brief     ? TOP_FUNCTIONS_IN_TEXT
				      : SIZE_MAX;
	enum dwt_status status = DWT_OK;
	uint64_t rest = hot->samples;

	annotator->disassembly.skips_cold = is_brief;
	for (size_t i = 0; i < hot->function_count && i < limit && status == DWT_OK; i++) {
		const struct hot_function *function = &hot->functions[i];

		enter_module(&annotator->disassembly, function->module, function->path);
		status = annotate_function(annotator, function->name, function->link_pc);
		rest -= function->samples;
	}
	if (rest && annotator->listing.printer.format == ROWS_TEXT)
		printf("\n%s more sample%s (%.1f%%): in other functions (--top), or in code that "
		       "has no file.\n",
		       with_commas(rest).text, plural(rest), percent_of(rest, hot->samples));
	return status;
}

static int annotate_samples(struct annotator *annotator)
{
	const struct listing *listing = &annotator->listing;
	enum dwt_status status = DWT_OK;
	int result = EXIT_SUCCESS;

	begin_rows(&annotator->disassembly.printer);
	if (!listing->argument_count)
		status = annotate_hottest(annotator);
	for (size_t i = 0; i < listing->argument_count && status == DWT_OK; i++) {
		status = annotate_named(annotator, listing->arguments[i]);
		if (status == DWT_NOT_FOUND) {
			result = fail_for_name(annotator->source.path, listing->arguments[i]);
			status = DWT_OK;
		}
	}
	if (status != DWT_OK)
		return exit_status(annotator->source.context, status);
	if (result == EXIT_SUCCESS || annotator->functions > 0)
		commit_output();
	return result;
}

static int annotate_recording(struct annotator *annotator)
{
	struct sample_source *source = &annotator->source;
	struct disassembly *disassembly = &annotator->disassembly;
	struct hot_code hot = { 0 };
	int status = EXIT_FAILURE;

	source->context_options = annotator->listing.context_options;
	*disassembly = (struct disassembly){ .printer = annotator->listing.printer, .hot = &hot };
	disassembly->printer.has_samples = true;
	require_memory(dwt_sources_create(&disassembly->sources) == DWT_OK);
	if (open_samples(source) && begin_output(annotator->listing.output, source->path) &&
	    read_hot_code(source, &hot))
		status = annotate_samples(annotator);
	disassembly->hot = NULL;
	dwt_sources_destroy(disassembly->sources);
	free_hot_code(&hot);
	close_samples(source);
	return status;
}

int annotate_main(int argc, char **argv)
{
	struct annotator annotator = { .listing.context_options.library.cache_limit = SIZE_MAX };
	size_t *cache_limit = &annotator.listing.context_options.library.cache_limit;
	int status = EXIT_FAILURE;

	parse_options(&argp, argc, argv, 0, &annotator);
	if (annotator.source.path) {
		*cache_limit = *cache_limit == SIZE_MAX ? 0 : *cache_limit;
		return annotate_recording(&annotator);
	}
	annotator.listing.printer.skid = annotator.source.skid;
	annotator.listing.context_options.shares_work = annotator.listing.argument_count == 1 &&
							(*cache_limit == SIZE_MAX || !*cache_limit);
	*cache_limit = *cache_limit == SIZE_MAX ? DEFAULT_CACHE_LIMIT : *cache_limit;
	if (open_listing(&annotator.listing) && has_debug_info(&annotator.listing)) {
		annotator.scouts =
			start_scouts(&annotator.listing.context_options.library, SCOUTS_LEAD,
				     scout_file, annotator.listing.arguments[0]);
		status = annotate_file(&annotator);
		stop_scouts(annotator.scouts);
	}
	close_comments(&annotator.disassembly.comments);
	dwt_context_destroy(annotator.listing.context);
	return status;
}
