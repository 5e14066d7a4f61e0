/* dwtype report: where a recording's samples fall, by type and member. */
#include "report.h"

#include <unistd.h>

#include "text.h"

/* In the order of enum dwt_format. */
#define FORMATS "text|json|csv|folded|pprof|html"
/* In the order of enum dwt_view. */
#define VIEWS "type|owner|caller|allocation"

enum {
	TOP_TYPES_IN_TEXT = 10,
	TOP_TYPES_IN_HTML = 200,
	TOP_SITES_IN_TEXT = 3,
	TOP_SITES_IN_HTML = 20,
	NOT_GIVEN = -1,
};

enum {
	OPTION_SITES = 256,
	OPTION_CUTOFF,
	OPTION_BY_LINE,
	OPTION_NO_SOURCE,
	OPTION_BY,
	OPTION_STACKS,
};

struct report_request {
	struct sample_source source;
	struct dwt_report_options report;
	const char *output;
	int64_t top_types, top_sites;
	double cutoff;
};

static void fill_in_defaults(struct report_request *request)
{
	struct dwt_report_options *report = &request->report;
	bool is_html = report->format == DWT_FORMAT_HTML;

	if (!(report->flags & DWT_EXPORT_UNFOLDED)) {
		report->top_types = is_html ? TOP_TYPES_IN_HTML : TOP_TYPES_IN_TEXT;
		report->top_sites = is_html ? TOP_SITES_IN_HTML : TOP_SITES_IN_TEXT;
		report->cutoff = is_html ? 0 : 1;
	}
	if (request->top_types != NOT_GIVEN)
		report->top_types = request->top_types;
	if (request->top_sites != NOT_GIVEN)
		report->top_sites = request->top_sites;
	if (request->top_sites == 0)
		report->flags |= DWT_EXPORT_NO_SITES;
	if (report->format == DWT_FORMAT_FOLDED && report->view == DWT_VIEW_CALLERS)
		report->flags |= DWT_EXPORT_STACKS;
	if (request->cutoff >= 0)
		report->cutoff = request->cutoff;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct report_request *request = state->input;
	struct dwt_report_options *report = &request->report;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->output;
		state->child_inputs[1] = &request->source;
		return 0;
	case 'f':
		report->format = parse_choice(state, "--format", argument, FORMATS);
		return 0;
	case 'n':
		request->top_types = (int64_t)parse_number(state, "--top", argument, 1, INT32_MAX);
		return 0;
	case OPTION_SITES:
		request->top_sites =
			(int64_t)parse_number(state, "--lines", argument, 0, INT32_MAX);
		return 0;
	case OPTION_CUTOFF:
		request->cutoff = parse_percent(state, "--cutoff", argument);
		return 0;
	case 'a':
		report->flags |= DWT_EXPORT_UNFOLDED;
		return 0;
	case OPTION_BY_LINE:
		report->flags |= DWT_EXPORT_BY_LINE;
		return 0;
	case OPTION_BY:
		report->view = parse_choice(state, "--by", argument, VIEWS);
		return 0;
	case OPTION_STACKS:
		report->flags |= DWT_EXPORT_STACKS;
		return 0;
	case OPTION_NO_SOURCE:
		report->flags &= ~DWT_EXPORT_SOURCE;
		return 0;
	case ARGP_KEY_END:
		if (report->format == DWT_FORMAT_PPROF && !request->output && isatty(STDOUT_FILENO))
			argp_error(state, "pprof is a binary format: add -o FILE");
		fill_in_defaults(request);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "format", 'f', FORMATS, 0, "How the report is written (default: text)", 0 },
	{ "by", OPTION_BY, VIEWS, 0, "What is ranked (default: type)", 0 },
	{ "stacks", OPTION_STACKS, NULL, 0, "In folded output, start each line with its call stack",
	  0 },
	{ "by-line", OPTION_BY_LINE, NULL, 0, "In CSV, split each member's row by source line", 0 },
	{ "no-source", OPTION_NO_SOURCE, NULL, 0, "In HTML, leave out the text of source lines",
	  0 },
	{ .doc = "How much text and HTML show:", .group = 1 },
	{ "top", 'n', "COUNT", 0, "The hottest types (default: 10; in HTML, 200)", 0 },
	{ "lines", OPTION_SITES, "COUNT", 0,
	  "Source lines for each hot member (default: 3; in HTML, 20)", 0 },
	{ "cutoff", OPTION_CUTOFF, "PERCENT", 0,
	  "Fold members below this share of their type (default: 1; in HTML, 0)", 0 },
	{ "all", 'a', NULL, 0, "Every type, member and source line", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ .argp = &output_argp },
	{ .argp = &samples_argp },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = children,
	.args_doc = "[RECORDING]",
	.doc = "Show which types and members a recording's samples touched: the hottest types, the "
	       "layout of each, and what could not be resolved."
	       "\vExamples:\n"
	       "  dwtype report\n"
	       "  dwtype report -i server.data --type node --all\n"
	       "  dwtype report --by=owner\n"
	       "  dwtype report --format=html -o report.html\n"
	       "  perf record -o - -e cpu-clock:u ./server | dwtype report -i -",
};

enum dwt_status count_sample(void *profile, const struct dwt_sample *sample,
			     const struct dwt_access *access)
{
	return dwt_profile_add(profile, sample, access);
}

void warn_if_empty(const struct sample_source *source, struct dwt_profile *profile)
{
	const struct dwt_group *const *groups;
	size_t count;

	require_memory(dwt_profile_group(profile, NULL, DWT_BY_NOTHING, &groups, &count) == DWT_OK);
	if (source->summary.sample_records == 0)
		print_warning("%s: holds no samples; record a longer run", source->path);
	else if (count == 0)
		print_warning("%s: no sample passes the filters", source->path);
}

static void write_profile(const struct sample_source *source, struct dwt_profile *profile,
			  struct dwt_report_options report, FILE *stream)
{
	size_t count = dwt_recording_event_count(source->recording);
	struct dwt_event *events = checked(calloc(count + 1, sizeof(*events)));
	const struct dwt_event **chosen = checked(calloc(count + 1, sizeof(*chosen)));
	struct dwt_recording_summary summary = source->summary;

	for (size_t i = 0; i < count; i++) {
		events[i].struct_size = sizeof(*events);
		if (is_event_chosen(source, i) &&
		    dwt_recording_event(source->recording, i, &events[i]) == DWT_OK)
			chosen[i] = &events[i];
	}
	summary.cache_line_size = source->line_size;
	report.struct_size = sizeof(report);
	report.title = source->path;
	report.events = chosen;
	report.event_count = count;
	report.summary = &summary;
	report.filter = &source->filter;
	report.event_filter = source->event_name;
	check_export(dwt_report_write(profile, &report, stream));
	free(chosen);
	free(events);
}

static bool uses_callers(const struct dwt_report_options *report)
{
	if (report->format == DWT_FORMAT_CSV)
		return report->view == DWT_VIEW_CALLERS;
	if (report->format == DWT_FORMAT_FOLDED)
		return report->flags & DWT_EXPORT_STACKS;
	return report->format != DWT_FORMAT_JSON;
}

/* A recording without -g has enough stack for a caller or two, and no more is made of that. */
static void settle_stacks(const struct sample_source *source, struct dwt_report_options *report)
{
	bool is_asked = (report->flags & DWT_EXPORT_STACKS) || report->view == DWT_VIEW_CALLERS;

	if (is_asked && !source->has_deep_stacks && source->summary.sample_records)
		print_warning("%s: has few callers or none; record with -g", source->path);
	if (source->has_deep_stacks &&
	    (report->format == DWT_FORMAT_PPROF || report->format == DWT_FORMAT_HTML))
		report->flags |= DWT_EXPORT_STACKS;
}

bool report_recording(struct sample_source *source, struct dwt_report_options report, FILE *stream)
{
	struct dwt_profile *profile;
	bool is_read;

	require_memory(dwt_profile_create(&source->filter, &profile) == DWT_OK);
	source->wants_callers = uses_callers(&report);
	is_read = read_samples(source, count_sample, profile);
	if (is_read) {
		warn_if_empty(source, profile);
		settle_stacks(source, &report);
		if (report.view == DWT_VIEW_ALLOCATIONS && !source->has_blocks)
			print_warning(
				"%s: no sample is in a noted heap block; record with --allocations",
				source->path);
		write_profile(source, profile, report, stream);
	}
	dwt_profile_destroy(profile);
	return is_read;
}

static int make_report(struct report_request *request)
{
	if (!open_samples(&request->source) || !begin_output(request->output, request->source.path))
		return EXIT_FAILURE;
	request->report.context = request->source.context;
	request->report.columns = output_width();
	if (output_has_colour())
		request->report.flags |= DWT_EXPORT_COLOUR;
	if (!report_recording(&request->source, request->report, stdout))
		return EXIT_FAILURE;
	commit_output();
	return EXIT_SUCCESS;
}

int report_main(int argc, char **argv)
{
	struct report_request request = {
		.report.flags = DWT_EXPORT_SOURCE,
		.top_types = NOT_GIVEN,
		.top_sites = NOT_GIVEN,
		.cutoff = NOT_GIVEN,
	};
	int status;

	parse_options(&argp, argc, argv, 0, &request);
	status = make_report(&request);
	close_samples(&request.source);
	return status;
}
