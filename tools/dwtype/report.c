/* dwtype report: where a recording's samples fall, by type and member. */
#include "report.h"

#include <unistd.h>

#define FORMATS "text|json|csv|folded|pprof|html"

static void (*const renderers[])(const struct report *report) = {
	put_text_report,   put_json_report,  put_csv_report,
	put_folded_report, put_pprof_report, put_html_report,
};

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
};

struct request {
	struct report report;
	void (*render)(const struct report *report);
	const char *output;
};

static void fill_in_defaults(struct request *request)
{
	struct report *report = &request->report;
	bool is_html = request->render == put_html_report;

	if (report->top_types == (size_t)NOT_GIVEN && !report->unfolded)
		report->top_types = is_html ? TOP_TYPES_IN_HTML : TOP_TYPES_IN_TEXT;
	if (report->top_sites == (size_t)NOT_GIVEN && !report->unfolded)
		report->top_sites = is_html ? TOP_SITES_IN_HTML : TOP_SITES_IN_TEXT;
	if (report->cutoff < 0)
		report->cutoff = is_html || report->unfolded ? 0 : 1;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct request *request = state->input;
	struct report *report = &request->report;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->output;
		state->child_inputs[1] = &report->source;
		return 0;
	case 'f':
		request->render = renderers[parse_choice(state, "--format", argument, FORMATS)];
		return 0;
	case 'n':
		report->top_types = parse_number(state, "--top", argument, 1, INT32_MAX);
		return 0;
	case OPTION_SITES:
		report->top_sites = parse_number(state, "--lines", argument, 0, INT32_MAX);
		return 0;
	case OPTION_CUTOFF:
		report->cutoff = parse_percent(state, "--cutoff", argument);
		return 0;
	case 'a':
		report->unfolded = true;
		return 0;
	case OPTION_BY_LINE:
		report->by_line = true;
		return 0;
	case OPTION_NO_SOURCE:
		report->sources = NULL;
		return 0;
	case ARGP_KEY_END:
		if (request->render == put_pprof_report && !request->output &&
		    isatty(STDOUT_FILENO))
			argp_error(state, "pprof is a binary format: add -o FILE");
		fill_in_defaults(request);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "format", 'f', FORMATS, 0, "How the report is written (default: text)", 0 },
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
	       "  dwtype report --format=html -o report.html\n"
	       "  perf record -o - -e cpu-clock:u ./server | dwtype report -i -",
};

static enum dwt_status count_sample(void *profile, const struct dwt_sample *sample,
				    const struct dwt_access *access)
{
	return dwt_profile_add(profile, sample, access);
}

static void collect_events(struct report *report)
{
	const struct dwt_recording *recording = report->source.recording;
	struct groups counted;
	size_t next = 0;

	require_memory(dwt_profile_group(report->profile, NULL, DWT_BY_EVENT, &counted.items,
					 &counted.count) == DWT_OK);
	for (size_t i = 0; i < dwt_recording_event_count(recording); i++) {
		struct report_event event = { .event.struct_size = sizeof(event.event) };

		if (next < counted.count && counted.items[next]->event == i)
			event.group = counted.items[next++];
		if (is_event_chosen(&report->source, i) &&
		    dwt_recording_event(recording, i, &event.event) == DWT_OK)
			APPEND(report->events, report->event_count, event);
	}
	if (report->source.summary.sample_records == 0)
		print_warning("%s: holds no samples; record a longer run", report->source.path);
	else if (counted.count == 0)
		print_warning("%s: no sample passes the filters", report->source.path);
}

static int make_report(struct request *request)
{
	struct report *report = &request->report;

	if (!open_samples(&report->source) || !begin_output(request->output, report->source.path))
		return EXIT_FAILURE;
	require_memory(dwt_profile_create(&report->source.filter, &report->profile) == DWT_OK);
	if (!read_samples(&report->source, count_sample, report->profile))
		return EXIT_FAILURE;
	collect_events(report);
	request->render(report);
	commit_output();
	return EXIT_SUCCESS;
}

int report_main(int argc, char **argv)
{
	struct source_files sources = { 0 };
	struct request request = {
		.report = { .top_types = NOT_GIVEN,
			    .top_sites = NOT_GIVEN,
			    .cutoff = NOT_GIVEN,
			    .sources = &sources },
		.render = put_text_report,
	};
	int status;

	parse_options(&argp, argc, argv, 0, &request);
	status = make_report(&request);
	free_source_files(&sources);
	free(request.report.events);
	dwt_profile_destroy(request.report.profile);
	close_samples(&request.report.source);
	return status;
}
