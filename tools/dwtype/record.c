/* dwtype record: runs perf with what the other commands need, and checks what it wrote. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "perf_command.h"
#include "record_heap.h"
#include "record_simulate.h"
#include "text.h"
#include "watch.h"

enum {
	OPTION_PERF = 256,
	OPTION_KERNEL,
	OPTION_DURATION,
	OPTION_STACK_SIZE,
	OPTION_ALLOCATIONS,
	OPTION_SIMULATE,
};

/* In bytes. A sample must fit in 64 KiB. */
enum {
	USUAL_STACK_SIZE = 8192,
	LARGEST_STACK_SIZE = 65528,
};

/* Of the simulated last-level cache, in KiB. */
enum {
	SMALLEST_CACHE = 64,
	USUAL_CACHE = 8192,
	LARGEST_CACHE = 1 << 20,
};

/* The exit statuses of a shell or a loader that cannot run a program, and of a failed perf. */
enum {
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
	PERF_FAILED = 255,
};

#define NANOSECONDS 1e9

struct record_options {
	struct sampling_request sampling;
	const char *output;
	double seconds;	     /* 0 for no limit */
	unsigned stack_size; /* 0 unless it was given */
	bool notes_allocations;
	uint64_t simulated_cache; /* in bytes; 0 to sample with perf */
	pid_t pid;
	char **command; /* NULL if there is none */
};

static volatile sig_atomic_t caught_signal;

static double parse_duration(struct argp_state *state, const char *text)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "", 1 }, { "ms", 0.001 }, { "s", 1 }, { "m", 60 }, { "h", 3600 } };
	char *unit;
	double number = strtod(text, &unit);

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (strcmp(unit, units[i].name) == 0 && number > 0 && number <= INT32_MAX)
			return number * units[i].seconds;
	argp_error(state, "--duration takes a time such as 10, 0.5, 200ms or 2m, not '%s'", text);
	return 0;
}

static uint64_t parse_cache_size(struct argp_state *state, const char *text)
{
	uint64_t size =
		text ? parse_number(state, "--simulate", text, SMALLEST_CACHE, LARGEST_CACHE)
		     : USUAL_CACHE;

	if (size & (size - 1))
		argp_error(state, "--simulate takes a power of two, in KiB, not %s", text);
	return size * 1024;
}

static bool needs_perf(const struct record_options *options)
{
	const struct sampling_request *sampling = &options->sampling;

	return options->pid || options->seconds || options->notes_allocations || sampling->event ||
	       sampling->frequency || sampling->period || sampling->wants_stacks ||
	       sampling->with_kernel || sampling->all_processes;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case 'p':
		options->pid = parse_number(state, "--pid", text, 1, INT32_MAX);
		break;
	case 'a':
		options->sampling.all_processes = true;
		break;
	case OPTION_DURATION:
		options->seconds = parse_duration(state, text);
		break;
	case 'o':
		if (!*text || strcmp(text, "-") == 0)
			argp_error(state, "--output takes the name of a file");
		options->output = text;
		break;
	case 'e':
		options->sampling.event = text;
		break;
	case 'F':
		parse_number(state, "--frequency", text, 1, INT32_MAX);
		options->sampling.frequency = text;
		break;
	case 'c':
		parse_number(state, "--period", text, 1, INT64_MAX);
		options->sampling.period = text;
		break;
	case OPTION_STACK_SIZE:
		options->stack_size = parse_number(state, "--stack-size", text,
						   2 * SHALLOW_STACK_SIZE, LARGEST_STACK_SIZE);
		/* fall through */
	case 'g':
		options->sampling.wants_stacks = true;
		break;
	case OPTION_ALLOCATIONS:
		options->notes_allocations = true;
		break;
	case OPTION_SIMULATE:
		options->simulated_cache = parse_cache_size(state, text);
		break;
	case OPTION_KERNEL:
		options->sampling.with_kernel = true;
		break;
	case OPTION_PERF:
		options->sampling.perf = text;
		break;
	case ARGP_KEY_ARG:
		options->command = &state->argv[state->next - 1];
		state->next = state->argc;
		break;
	case ARGP_KEY_END:
		if (options->simulated_cache && (needs_perf(options) || !options->command))
			argp_error(state, "--simulate counts all of a COMMAND: give one, and no "
					  "other option than --output");
		if (!options->command && !options->pid && !options->sampling.all_processes)
			argp_error(state, "give a COMMAND to run, --pid or --all");
		if (options->notes_allocations && (options->pid || !options->command))
			argp_error(state, "--allocations must start the program: give a COMMAND, "
					  "and no --pid");
		if (options->pid && options->sampling.all_processes)
			argp_error(state, "give --pid or --all, not both");
		if (options->sampling.frequency && options->sampling.period)
			argp_error(state, "give --frequency or --period, not both");
		if (!options->stack_size)
			options->stack_size = options->sampling.wants_stacks ? USUAL_STACK_SIZE
									     : SHALLOW_STACK_SIZE;
		snprintf(options->sampling.call_graph, sizeof(options->sampling.call_graph),
			 "dwarf,%hu", (unsigned short)options->stack_size);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp record_argp = {
	.options =
		(const struct argp_option[]){
			{ "pid", 'p', "PID", 0,
			  "Sample a running process, until it or COMMAND ends, or Ctrl-C", 0 },
			{ "all", 'a', NULL, 0,
			  "Sample all processes, until COMMAND ends, or Ctrl-C", 0 },
			{ "duration", OPTION_DURATION, "SECONDS", 0,
			  "Stop after this time, and end COMMAND; also 200ms, 2m or 1h", 0 },
			{ "output", 'o', "FILE", 0,
			  "Write the recording to FILE (default: perf.data)", 0 },
			{ "event", 'e', "EVENT", 0,
			  "Sample this perf event instead of the best one", 0 },
			{ "frequency", 'F', "HERTZ", 0, "Samples a second (default: 4000)", 0 },
			{ "period", 'c', "COUNT", 0, "Sample once every COUNT events instead", 0 },
			{ "stacks", 'g', NULL, 0,
			  "Record call stacks; no frame pointers are needed", 0 },
			{ "stack-size", OPTION_STACK_SIZE, "BYTES", 0,
			  "The same, copying this much of each (default: 8192)", 0 },
			{ "allocations", OPTION_ALLOCATIONS, NULL, 0,
			  "Note heap blocks, and the lines that allocate them", 0 },
			{ "simulate", OPTION_SIMULATE, "KIB", OPTION_ARG_OPTIONAL,
			  "Count every access and miss under valgrind, without perf; KIB is the "
			  "size of the last cache (default: 8192)",
			  0 },
			{ "kernel", OPTION_KERNEL, NULL, 0, "Sample the kernel's code as well", 0 },
			{ "perf", OPTION_PERF, "PROGRAM", 0, "The perf to run (default: perf)", 0 },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "[--] COMMAND [ARGUMENT...]\n-p PID|-a [-- COMMAND [ARGUMENT...]]",
	.doc = "Samples a program's memory accesses with perf, using the best event that this "
	       "machine and user can have.\v"
	       "Examples:\n"
	       "  dwtype record -- ./server --benchmark\n"
	       "  dwtype record -p 4242 --duration 10\n"
	       "  dwtype record --simulate -- ./server --benchmark\n"
	       "  sudo dwtype record -a --kernel --duration 10\n"
	       "  dwtype record -e page-faults:u -c 1 -o faults.data -- ./server",
};

static bool is_runnable(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

static bool can_run(const char *program)
{
	const char *folders = getenv("PATH");

	if (strchr(program, '/') || !folders)
		return !folders || is_runnable(program);
	for (bool found = false;; folders++) {
		int length = strcspn(folders, ":");
		char *path = format_string("%.*s%s%s", length, folders, length ? "/" : "", program);

		found = is_runnable(path);
		free(path);
		folders += length;
		if (found || !*folders)
			return found;
	}
}

static int check_workload(const struct record_options *options)
{
	if (options->command && !can_run(options->command[0]))
		return print_error("%s: no such program; check its path, and that it is executable",
				   options->command[0]);
	if (options->pid && kill(options->pid, 0) != 0 && errno == ESRCH)
		return print_error("process %d: no such process; check the pid", options->pid);
	return EXIT_SUCCESS;
}

static void note_signal(int number)
{
	caught_signal = number;
}

/* A signal that would end us goes to perf instead, which then finishes its file. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		struct sigaction action;

		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaction(numbers[i], &(struct sigaction){ .sa_handler = note_signal },
				  NULL);
	}
}

static double read_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS;
}

/* The time counts from the command's start, since perf may take a second to get ready. */
static bool is_time_up(double seconds, const struct watch *watch, double *began)
{
	if (!*began && seconds && has_command_started(watch))
		*began = read_seconds();
	return *began && read_seconds() - *began >= seconds;
}

/* perf's exit status, which is the command's if perf itself did well; 0 if it was told to stop. */
static int wait_for_perf(struct watch *watch, pid_t perf, double seconds)
{
	bool was_stopped = false;
	double began = 0;
	int status = 0;

	while (waitpid(perf, &status, WNOHANG) == 0) {
		if (!was_stopped && (caught_signal || is_time_up(seconds, watch, &began)))
			was_stopped = kill(perf, SIGTERM) == 0;
		watch_a_while(watch);
	}
	if (caught_signal || was_stopped)
		return 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct contents {
	bool is_readable;
	uint64_t samples;
	uint64_t first_time, last_time;
	struct dwt_recording_summary summary; /* without its strings */
};

/* With is_final, the context's warnings are shown, as of lost records. */
static struct contents read_contents(const char *path, bool is_final)
{
	struct contents contents = { .summary.struct_size = sizeof(contents.summary) };
	struct dwt_context *context;
	struct dwt_recording *recording;
	const struct dwt_sample *sample;
	enum dwt_status status;

	if (is_final)
		context = create_context(&(struct context_options){ 0 });
	else
		require_memory(dwt_context_create(NULL, &context) == DWT_OK);
	status = dwt_recording_open(context, path, &recording);
	while (status == DWT_OK && (status = dwt_recording_next(recording, &sample)) == DWT_OK) {
		if (!contents.samples++)
			contents.first_time = sample->time;
		contents.last_time = sample->time;
	}
	contents.is_readable = recording && status == DWT_NOT_FOUND;
	if (contents.is_readable)
		dwt_recording_summary(recording, &contents.summary);
	else if (is_final)
		exit_status(context, status);
	dwt_recording_close(recording);
	dwt_context_destroy(context);
	return contents;
}

/* perf samples a loader that lacks a library, and a shell that lacks a program, for a moment. */
static bool failed_to_start(int status, const struct contents *contents)
{
	if (!contents->samples && !contents->summary.trace_bytes)
		return true;
	return (status == CANNOT_EXECUTE || status == NOT_FOUND || status == PERF_FAILED) &&
	       (double)(contents->last_time - contents->first_time) < NANOSECONDS;
}

/* Decides, after a message if not, whether what perf wrote may replace the last recording. */
static bool is_worth_keeping(const struct record_options *options, struct record_file *file,
			     int status)
{
	int lack_of_room = check_room(file);
	struct contents contents;

	if (!status && !lack_of_room && is_record_file_written(file))
		return true;
	contents = read_contents(file->unfinished, false);
	if (lack_of_room &&
	    (!contents.is_readable || contents.summary.is_cut_short || status == PERF_FAILED)) {
		file->is_kept = contents.samples > 0;
		print_lack_of_room(file, lack_of_room);
		return false;
	}
	if (!is_record_file_written(file)) {
		print_error("%s: perf wrote no recording%s", options->output,
			    options->pid ? "; check that the process is yours" : "");
		return false;
	}
	if (status && failed_to_start(status, &contents)) {
		print_error("%s: exit status %d, before there was anything to record; %s is left "
			    "as it was",
			    options->command ? options->command[0] : options->sampling.perf, status,
			    options->output);
		return false;
	}
	return true;
}

/* If this fails, the trace is kept, and reading it tells how to make its samples. */
static void make_samples_of_trace(const char *perf, struct record_file *file)
{
	struct command_line line = { 0 };
	struct finished_command inject;
	struct record_file samples;

	if (!begin_record_file(file->path, &samples))
		return;
	ADD_WORDS(&line, perf, "inject", "--itrace=M", "--strip", "-i", file->unfinished, "-o",
		  samples.unfinished);
	inject = run_command(&line);
	if (!inject.succeeded || !read_contents(samples.unfinished, false).samples ||
	    rename(samples.unfinished, file->unfinished) != 0)
		show_complaint("perf", inject.output);
	end_record_file(&samples);
	free(inject.output);
	free(line.words);
}

static int tell_samples(const char *path)
{
	struct contents contents = read_contents(path, true);
	char *word = escaped_copy(DWT_ESCAPE_SHELL, path);

	if (contents.samples)
		fprintf(stderr,
			"dwtype: %" PRIu64 " samples; see them with `dwtype report -i %s`\n",
			contents.samples, word);
	else if (contents.is_readable && !contents.summary.trace_bytes)
		print_warning("%s: no samples; record for longer, or while the program is busy",
			      path);
	free(word);
	return contents.is_readable ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int start_perf(const struct record_options *options, const struct event_choice *event,
		      const char *output, pid_t *perf)
{
	struct command_line line = { 0 };
	char pid[16], seconds[32];
	int error;

	add_sampling(&options->sampling, event, &line);
	ADD_WORDS(&line, "-o", output);
	snprintf(pid, sizeof(pid), "%d", options->pid);
	if (options->pid)
		ADD_WORDS(&line, "-p", pid);
	if (options->command) {
		ADD_WORDS(&line, "--");
		add_words(&line, (const char *const *)options->command);
	} else if (options->seconds) {
		snprintf(seconds, sizeof(seconds), "%.3f", options->seconds);
		ADD_WORDS(&line, "--", "sleep", seconds);
	}
	error = start_command(&line, -1, perf);
	free(line.words);
	return error;
}

/* Sets is_finished if the new recording has taken the place of the last. */
static int run_perf(const struct record_options *options, const struct event_choice *event,
		    struct record_file *file, bool *is_finished)
{
	struct watch *watch;
	pid_t perf;
	int status, error = start_perf(options, event, file->unfinished, &perf);

	if (error)
		return print_error("%s: %s", options->sampling.perf, strerror(error));
	watch = start_watch(perf, options->pid, options->sampling.all_processes);
	status = wait_for_perf(watch, perf, options->command ? options->seconds : 0);
	*is_finished = is_worth_keeping(options, file, status);
	if (*is_finished && (event->traits & IS_TRACE))
		make_samples_of_trace(options->sampling.perf, file);
	*is_finished = *is_finished && finish_record_file(file);
	finish_watch(watch, *is_finished ? options->output : NULL);
	if (!*is_finished || tell_samples(options->output) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	if (status)
		return print_error("%s: exit status %d; the recording holds what ran until then",
				   options->command ? options->command[0] : options->sampling.perf,
				   status);
	return EXIT_SUCCESS;
}

static int record(const struct record_options *options, const struct event_choice *event,
		  struct record_file *file)
{
	bool is_finished = false;
	char *notes = NULL;
	int result;

	if (options->notes_allocations && (event->traits & IS_TRACE))
		return print_error(
			"%s: has a clock of its own, so allocations cannot be matched to its "
			"samples; add -e cpu-clock",
			event->events);
	if (options->notes_allocations && !(notes = begin_heap_notes(file)))
		return EXIT_FAILURE;
	result = run_perf(options, event, file, &is_finished);
	end_heap_notes(notes, is_finished ? options->output : NULL);
	return result;
}

int record_main(int argc, char **argv)
{
	struct record_options options = { .sampling.perf = "perf", .output = "perf.data" };
	struct event_choice event = { 0 };
	struct record_file file;
	int result = EXIT_FAILURE;

	parse_options(&record_argp, argc, argv, ARGP_IN_ORDER, &options);
	catch_signals();
	if (check_workload(&options) != EXIT_SUCCESS || !begin_record_file(options.output, &file))
		return EXIT_FAILURE;
	if (options.simulated_cache)
		result = record_simulation(&(struct simulation_request){ options.command,
									 options.simulated_cache,
									 &caught_signal },
					   &file);
	else if (choose_sampling(&options.sampling, file.unfinished, &event) && !caught_signal)
		result = record(&options, &event, &file);
	end_record_file(&file);
	free(event.events);
	return result;
}
