/* Option values, and the options of the library's context. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

#define EVIDENCE_CHOICES "allocation|inferred|tracked|variable|address"

enum {
	OPTION_DEBUG_DIR = 256,
	OPTION_INDEX_DIR,
	OPTION_SYSROOT,
	OPTION_BUILD_ID_CACHE,
	OPTION_VMLINUX,
	OPTION_DEBUGINFOD,
	OPTION_MIN_EVIDENCE,
	OPTION_CACHE_LIMIT,
};

enum {
	MAX_JOBS = 256,
	/* Each thread keeps its own part of the debug information in memory. */
	MAX_DEFAULT_JOBS = 16,
};

/* One command runs in a process, and all of its contexts search the same folders. */
static struct folder_list {
	const char **items; /* ended by NULL */
	size_t count;
} debug_dirs, index_dirs;

/* argp knows only -? for --help. */
static error_t parse_short_help(int key, char *argument, struct argp_state *state)
{
	(void)argument;
	if (key != 'h')
		return ARGP_ERR_UNKNOWN;
	argp_state_help(state, state->out_stream, ARGP_HELP_STD_HELP);
	return 0;
}

void parse_options(const struct argp *argp, int argc, char **argv, unsigned flags, void *input)
{
	static const struct argp_option help_options[] = {
		{ .key = 'h', .flags = OPTION_HIDDEN },
		{ 0 },
	};
	static const struct argp help = { .options = help_options, .parser = parse_short_help };
	const struct argp_child children[] = { { .argp = argp }, { .argp = &help }, { 0 } };
	const struct argp both = { .children = children };
	error_t error = argp_parse(&both, argc, argv, flags, NULL, input);

	if (error)
		exit(print_error("%s", strerror(error)));
}

int parse_choice(struct argp_state *state, const char *option, const char *text,
		 const char *choices)
{
	const char *choice = choices;

	for (int index = 0; *choice; index++) {
		size_t length = strcspn(choice, "|");

		if (strlen(text) == length && strncmp(text, choice, length) == 0)
			return index;
		choice += length + (choice[length] == '|');
	}
	argp_error(state, "%s takes %s, not '%s'", option, choices, text);
	return 0;
}

uint64_t parse_number(struct argp_state *state, const char *option, const char *text,
		      uint64_t minimum, uint64_t maximum)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || number < minimum || number > maximum)
		argp_error(state, "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			   option, minimum, maximum, text);
	return number;
}

double parse_percent(struct argp_state *state, const char *option, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		argp_error(state, "%s takes a percentage from 0 to 100, not '%s'", option, text);
	return percent;
}

static size_t parse_bytes(struct argp_state *state, const char *option, const char *text)
{
	static const char units[] = "KMG";
	char *end;
	uint64_t number = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	unsigned shift = unit ? 10 * (unit - units + 1) : 0;

	if (!isdigit((unsigned char)*text) || end[unit != NULL] || number >= SIZE_MAX >> shift)
		argp_error(state, "%s takes a size such as 4096, 64M or 1G, not '%s'", option,
			   text);
	return number << shift;
}

static const char *const *add_folder(struct folder_list *list, const char *folder)
{
	if (!list->count)
		APPEND(list->items, list->count, NULL);
	APPEND(list->items, list->count, NULL);
	list->items[list->count - 2] = folder;
	return list->items;
}

static uint32_t count_cores(void)
{
	cpu_set_t cores;
	int count = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
								     : MAX_DEFAULT_JOBS;

	return count < MAX_DEFAULT_JOBS ? count : MAX_DEFAULT_JOBS;
}

static error_t parse_context_option(int key, char *argument, struct argp_state *state)
{
	static const enum dwt_evidence evidence[] = { DWT_EVIDENCE_ALLOCATION,
						      DWT_EVIDENCE_INFERRED, DWT_EVIDENCE_TRACKED,
						      DWT_EVIDENCE_VARIABLE, DWT_EVIDENCE_ADDRESS };
	struct context_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		options->library.jobs = count_cores();
		return 0;
	case 'j':
		options->library.jobs = parse_number(state, "--jobs", argument, 1, MAX_JOBS);
		return 0;
	case OPTION_DEBUG_DIR:
		options->library.debug_dirs = add_folder(&debug_dirs, argument);
		return 0;
	case OPTION_INDEX_DIR:
		if (access(argument, X_OK) != 0)
			exit(print_error("%s: %s; name the folder that `dwtype index` wrote to",
					 argument, strerror(errno)));
		options->library.index_dirs = add_folder(&index_dirs, argument);
		return 0;
	case OPTION_SYSROOT:
		options->library.sysroot = argument;
		return 0;
	case OPTION_BUILD_ID_CACHE:
		options->library.build_id_cache = argument;
		return 0;
	case OPTION_VMLINUX:
		options->library.vmlinux = argument;
		return 0;
	case OPTION_DEBUGINFOD:
		options->library.debuginfod = true;
		return 0;
	case OPTION_MIN_EVIDENCE:
		options->library.min_evidence =
			evidence[parse_choice(state, "--min-evidence", argument, EVIDENCE_CHOICES)];
		return 0;
	case OPTION_CACHE_LIMIT:
		options->library.cache_limit = parse_bytes(state, "--cache-limit", argument);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option context_options[] = {
	{ .doc = "Debug information:", .group = 8 },
	{ "debug-dir", OPTION_DEBUG_DIR, "DIR", 0,
	  "Look for detached debug files here, before /usr/lib/debug; may be repeated", 0 },
	{ "index-dir", OPTION_INDEX_DIR, "DIR", 0,
	  "Answer from the files that `dwtype index` wrote here; may be repeated", 0 },
	{ "sysroot", OPTION_SYSROOT, "DIR", 0, "Look for the recorded paths below DIR", 0 },
	{ "build-id-cache", OPTION_BUILD_ID_CACHE, "DIR", 0,
	  "perf's copies of recorded files (default: ~/.debug)", 0 },
	{ "vmlinux", OPTION_VMLINUX, "FILE", 0, "The kernel: a vmlinux, or a vmlinuz", 0 },
	{ "debuginfod", OPTION_DEBUGINFOD, NULL, 0,
	  "Fetch missing files from the servers in DEBUGINFOD_URLS", 0 },
	{ "min-evidence", OPTION_MIN_EVIDENCE, EVIDENCE_CHOICES, 0,
	  "Refuse answers on weaker evidence (default: allocation)", 0 },
	{ "cache-limit", OPTION_CACHE_LIMIT, "SIZE", 0,
	  "Evict files and analysed functions beyond this, such as 64M; 0 keeps all", 0 },
	{ "jobs", 'j', "COUNT", 0,
	  "Threads for analysis; the output is the same for any (default: the cores, up to 16)",
	  0 },
	{ 0 },
};

const struct argp context_argp = { .options = context_options, .parser = parse_context_option };

struct dwt_context *create_context(struct context_options *options)
{
	static char *perf_cache;
	struct dwt_options *library = &options->library;
	const char *home = getenv("HOME");
	struct dwt_context *context;
	enum dwt_status status;

	if (home && !perf_cache)
		perf_cache = format_string("%s/.debug", home);
	library->struct_size = sizeof(*library);
	library->warn = pass_on_warning;
	if (!library->build_id_cache)
		library->build_id_cache = perf_cache;
	library->store = NULL;
	if (options->shares_work && library->jobs > 1)
		require_memory(dwt_store_create(&library->store) == DWT_OK);
	status = dwt_context_create(library, &context);
	if (status != DWT_OK)
		exit(print_error("%s", dwt_status_string(status)));
	dwt_store_destroy(library->store);
	return context;
}
