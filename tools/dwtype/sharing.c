/* dwtype sharing: the cache lines that threads contend for. */
#include <inttypes.h>
#include <string.h>

#include "samples.h"
#include "text.h"

enum {
	OPTION_WINDOW = 256,
	OPTION_MIN_ENCOUNTERS,
	OPTION_ALL,
};

enum {
	JSON_VERSION = 1,
	LONGEST_WINDOW = 60 * 1000 * 1000, /* microseconds */
	SHOWN_FINDINGS = 20,
	SHOWN_PARTIES = 16,
	WIDEST_DATA = 44,
};

struct sharing_command {
	struct analysis_request request;
	struct dwt_sharing_options options;
	struct dwt_sharing *sharing;
	bool shows_all;
};

static const struct {
	const char *name, *title, *remedy;
} kinds[] = {
	[DWT_SHARING_FALSE] = { "false", "False sharing",
				"Give each thread's data a cache line of its own; see `dwtype "
				"advise`." },
	[DWT_SHARING_TRUE] = { "true", "True sharing",
			       "Padding will not help: write less often, or keep a copy for each "
			       "thread." },
	[DWT_SHARING_UNKNOWN] = { "unknown", "Contention",
				  "Another core had modified the line. Record stores too, to see "
				  "which." },
};

static const struct {
	const char *name, *phrase;
} scopes[] = {
	[DWT_SCOPE_UNKNOWN] = { "unknown", "on" },
	[DWT_SCOPE_OBJECT] = { "object", "within" },
	[DWT_SCOPE_ELEMENTS] = { "elements", "between neighbouring elements in" },
	[DWT_SCOPE_OBJECTS] = { "objects", "between" },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct sharing_command *command = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &command->request;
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

static void set_json_address(json_object *object, const char *key, uint64_t address)
{
	char *text = format_string("0x%" PRIx64, address);

	set_json_string(object, key, text);
	free(text);
}

static void add_party_json(json_object *parties, const struct dwt_party *party)
{
	json_object *object = add_json_object(parties, NULL);

	set_json_string(object, "type", party->type ? dwt_type_name(party->type) : NULL);
	set_json_string(object, "variable", party->variable);
	set_json_string(object, "member", party->member);
	set_json_number(object, "offset", party->offset);
	set_json_number(object, "size", party->size);
	add_json(object, "pid", checked(json_object_new_int(party->pid)));
	add_json(object, "tid", checked(json_object_new_int(party->tid)));
	set_json_string(object, "access", dwt_direction_name(party->direction));
	set_json_number(object, "encounters", party->encounters);
	set_json_number(object, "hitm", party->hitm);
	set_json_address(object, "lowest_address", party->lowest_address);
	set_json_address(object, "highest_address", party->highest_address);
	if (party->has_element) {
		set_json_number(object, "lowest_element", party->lowest_element);
		set_json_number(object, "highest_element", party->highest_element);
	}
	set_json_string(object, "module", party->module);
	set_json_string(object, "function", party->function);
	set_json_string(object, "file", party->file);
	set_json_number(object, "line", party->line);
}

static void put_report_json(const struct dwt_sharing_report *report, uint32_t line_size)
{
	json_object *document = checked(json_object_new_object()), *findings;

	set_json_number(document, "version", JSON_VERSION);
	set_json_number(document, "samples", report->samples);
	set_json_number(document, "usable_samples", report->usable);
	set_json_number(document, "dropped_encounters", report->dropped);
	set_json_number(document, "cache_line_size", line_size);
	findings = add_json_array(document, "findings");
	for (size_t i = 0; i < report->finding_count; i++) {
		const struct dwt_finding *finding = report->findings[i];
		json_object *object = add_json_object(findings, NULL), *parties;

		set_json_string(object, "kind", kinds[finding->kind].name);
		set_json_string(object, "scope", scopes[finding->scope].name);
		set_json_number(object, "encounters", finding->encounters);
		set_json_number(object, "hitm", finding->hitm);
		set_json_address(object, "line_address", finding->line_address);
		parties = add_json_array(object, "parties");
		for (size_t j = 0; j < finding->party_count; j++)
			add_party_json(parties, finding->parties[j]);
	}
	put_json(document);
}

static void put_object(const struct dwt_party *party)
{
	if (party->variable) {
		put_shortened(party->variable, output_width() / 3);
		fputs(" (", stdout);
	}
	put_shortened(party->type ? dwt_type_name(party->type) : "data of unknown type",
		      output_width() / 3);
	fputs(party->variable ? ")" : "", stdout);
}

static void put_heading(const struct dwt_finding *finding)
{
	const struct dwt_party *first = finding->parties[0];
	const struct dwt_party *last = finding->parties[finding->party_count - 1];
	bool is_one = first->type == last->type && first->variable == last->variable;

	set_style(finding->kind == DWT_SHARING_FALSE ? STYLE_HOT : STYLE_BOLD);
	printf("\n%s %s ", kinds[finding->kind].title,
	       is_one && finding->scope == DWT_SCOPE_ELEMENTS && !first->variable && !first->member
		       ? "between neighbours of type"
		       : scopes[finding->scope].phrase);
	put_object(first);
	if (!is_one) {
		fputs(" and ", stdout);
		put_object(last);
	}
	set_style(STYLE_PLAIN);
	printf("\n  %s encounter%s", with_commas(finding->encounters).text,
	       plural(finding->encounters));
	if (finding->hitm)
		printf(", %s with HITM", with_commas(finding->hitm).text);
	printf("; cache line 0x%" PRIx64 "\n", finding->line_address);
}

/* Such as "slots[2].count" or "struct node.next", shortened. The caller frees it. */
static char *name_of_data(const struct dwt_party *party)
{
	const char *type = party->type ? dwt_type_name(party->type) : "?";
	char *index, *name, *shortened;

	if (!party->has_element)
		index = checked(strdup(""));
	else if (party->lowest_element == party->highest_element)
		index = format_string("[%" PRIu64 "]", party->lowest_element);
	else
		index = format_string("[%" PRIu64 "..%" PRIu64 "]", party->lowest_element,
				      party->highest_element);
	if (party->variable)
		name = format_string("%s%s%s%s", party->variable, index, party->member ? "." : "",
				     party->member ? party->member : "");
	else
		name = checked(strdup(party->member ? party->member : type));
	shortened = escaped_copy(DWT_ESCAPE_TERMINAL, name);
	dwt_shorten_name(shortened, WIDEST_DATA);
	free(index);
	free(name);
	return shortened;
}

static void put_party(const struct dwt_party *party, size_t data_width)
{
	const char *slash = party->file ? strrchr(party->file, '/') : NULL;
	char *data = name_of_data(party);

	printf("  %10s  ", with_commas(party->encounters).text);
	if (party->tid == -1)
		printf("%7s", "others");
	else
		printf("%7" PRId32, party->tid);
	printf("  %-10s  ", dwt_direction_name(party->direction));
	put_padded(data, data_width);
	printf("  %6" PRIu64 "  %#14" PRIx64 "%c  ", party->offset, party->lowest_address,
	       party->highest_address > party->lowest_address ? '+' : ' ');
	put_shortened(party->function ? party->function : "?", output_width() / 3);
	if (party->file) {
		putchar(' ');
		put_text(stdout, slash ? slash + 1 : party->file);
		printf(":%" PRIu32, party->line);
	}
	putchar('\n');
	free(data);
}

static int by_falling_number(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a < b) - (a > b);
}

/* Marks the busiest parties, at most limit of them. The caller frees the marks. */
static bool *choose_parties(const struct dwt_finding *finding, size_t limit)
{
	size_t count = finding->party_count, ties = 0;
	uint64_t *sorted = checked(calloc(count, sizeof(*sorted))), least;
	bool *chosen = checked(calloc(count, sizeof(*chosen)));

	limit = limit < count ? limit : count;
	for (size_t i = 0; i < count; i++)
		sorted[i] = finding->parties[i]->encounters;
	qsort(sorted, count, sizeof(*sorted), by_falling_number);
	least = sorted[limit - 1];
	for (size_t i = 0; i < limit; i++)
		ties += sorted[i] == least;
	for (size_t i = 0; i < count; i++) {
		uint64_t encounters = finding->parties[i]->encounters;

		chosen[i] = encounters > least || (encounters == least && ties > 0);
		ties -= chosen[i] && encounters == least;
	}
	free(sorted);
	return chosen;
}

static void put_finding(const struct dwt_finding *finding, size_t limit)
{
	bool *chosen = choose_parties(finding, limit);
	size_t data_width = strlen("data");

	for (size_t i = 0; i < finding->party_count; i++) {
		char *data = chosen[i] ? name_of_data(finding->parties[i]) : NULL;

		if (data && put_text(NULL, data) > data_width)
			data_width = put_text(NULL, data);
		free(data);
	}
	put_heading(finding);
	set_style(STYLE_DIM);
	printf("  %10s  %7s  %-10s  %-*s  %6s  %14s   %s\n", "encounters", "thread", "access",
	       (int)data_width, "data", "offset", "address", "code");
	set_style(STYLE_PLAIN);
	for (size_t i = 0; i < finding->party_count; i++)
		if (chosen[i])
			put_party(finding->parties[i], data_width);
	if (finding->party_count > limit)
		printf("  ... and %zu more, which --all shows\n", finding->party_count - limit);
	printf("  %s\n", kinds[finding->kind].remedy);
	free(chosen);
}

static void put_report_text(const struct dwt_sharing_report *report, uint32_t line_size,
			    bool shows_all)
{
	size_t shown = shows_all || report->finding_count < SHOWN_FINDINGS ? report->finding_count
									   : SHOWN_FINDINGS;

	printf("%s sample%s, %s with a data address; cache lines of %" PRIu32 " bytes\n",
	       with_commas(report->samples).text, plural(report->samples),
	       with_commas(report->usable).text, line_size);
	for (size_t i = 0; i < shown; i++)
		put_finding(report->findings[i], shows_all ? SIZE_MAX : SHOWN_PARTIES);
	if (shown < report->finding_count)
		printf("\n... and %zu more, which --all shows\n", report->finding_count - shown);
	if (!report->finding_count)
		puts("No sharing found.");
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
		put_report_json(report, command->options.line_size);
	else
		put_report_text(report, command->options.line_size, command->shows_all);
	commit_output();
	return EXIT_SUCCESS;
}

int sharing_main(int argc, char **argv)
{
	struct sharing_command command = { 0 };
	int status = EXIT_FAILURE;

	parse_options(&argp, argc, argv, 0, &command);
	if (open_samples(&command.request.source) &&
	    begin_output(command.request.output, command.request.source.path) &&
	    read_samples(&command.request.source, add_sample, &command))
		status = put_report(&command);
	dwt_sharing_destroy(command.sharing);
	close_samples(&command.request.source);
	return status;
}
