/* dwtype record: runs perf with what the other commands need, and checks what it wrote. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf_command.h"
#include "watch.h"

enum {
	OPTION_PERF = 256,
	OPTION_KERNEL,
};

struct record_options {
	struct sampling_request sampling;
	const char *output;
	pid_t pid;
	char **command; /* NULL if there is none */
};

static volatile sig_atomic_t caught_signal;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case 'p':
		options->pid = parse_number(state, "--pid", text, 1, INT32_MAX);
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
		if (!options->command && !options->pid)
			argp_error(state, "give a COMMAND to run, or --pid");
		if (options->sampling.frequency && options->sampling.period)
			argp_error(state, "give --frequency or --period, not both");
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
			{ "output", 'o', "FILE", 0,
			  "Write the recording to FILE (default: perf.data)", 0 },
			{ "event", 'e', "EVENT", 0,
			  "Sample this perf event instead of the best one", 0 },
			{ "frequency", 'F', "HERTZ", 0, "Samples a second (default: 4000)", 0 },
			{ "period", 'c', "COUNT", 0, "Sample once every COUNT events instead", 0 },
			{ "kernel", OPTION_KERNEL, NULL, 0, "Sample the kernel's code as well", 0 },
			{ "perf", OPTION_PERF, "PROGRAM", 0, "The perf to run (default: perf)", 0 },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "[--] COMMAND [ARGUMENT...]\n-p PID [-- COMMAND [ARGUMENT...]]",
	.doc = "Samples a program's memory accesses with perf, using the best event that this "
	       "machine and user can have.\v"
	       "Examples:\n"
	       "  dwtype record -- ./server --benchmark\n"
	       "  dwtype record -p 4242 -- sleep 10\n"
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

/* perf would replace the last recording before it noticed. */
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

/* perf's exit status, which is the command's if perf itself did well; 0 if it was told to stop. */
static int wait_for_perf(struct watch *watch, pid_t perf)
{
	bool was_stopped = false;
	int status = 0;

	while (waitpid(perf, &status, WNOHANG) == 0) {
		if (caught_signal && !was_stopped)
			was_stopped = kill(perf, SIGTERM) == 0;
		watch_a_while(watch);
	}
	if (caught_signal)
		return 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Reading it through also brings out any warning about lost records or hardware trace. */
static int tell_samples(const char *path)
{
	struct dwt_context *context = create_context(&(struct context_options){ 0 });
	struct dwt_recording *recording;
	const struct dwt_sample *sample;
	enum dwt_status status = dwt_recording_open(context, path, &recording);
	uint64_t samples = 0;
	int result;

	while (status == DWT_OK && (status = dwt_recording_next(recording, &sample)) == DWT_OK)
		samples++;
	result = exit_status(context, recording && status == DWT_NOT_FOUND ? DWT_OK : status);
	if (result == EXIT_SUCCESS && !samples)
		print_warning("%s: no samples; record for longer, or while the program is busy",
			      path);
	else if (result == EXIT_SUCCESS)
		fprintf(stderr,
			"dwtype: %" PRIu64 " samples; see them with `dwtype report -i %s`\n",
			samples, path);
	dwt_recording_close(recording);
	dwt_context_destroy(context);
	return result;
}

static bool was_written(const char *path, const struct stat *before)
{
	struct stat now;

	return stat(path, &now) == 0 && now.st_size &&
	       (now.st_ino != before->st_ino || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

static int run_perf(const struct record_options *options, struct command_line *line)
{
	struct watch *watch;
	struct stat before;
	int error, status, result;
	pid_t perf;

	if (stat(options->output, &before) != 0)
		before = (struct stat){ 0 };
	catch_signals();
	error = start_command(line, -1, &perf);
	if (error)
		return print_error("%s: %s", line->words[0], strerror(error));
	watch = start_watch(perf, options->pid);
	status = wait_for_perf(watch, perf);
	finish_watch(watch, was_written(options->output, &before) ? options->output : NULL);
	if (!was_written(options->output, &before))
		return print_error(
			"%s: perf wrote no recording; check that the folder is writable%s",
			options->output, options->pid ? ", and that the process is yours" : "");
	result = tell_samples(options->output);
	if (result == EXIT_SUCCESS && status)
		return print_error("%s: exit status %d; the recording holds what ran until then",
				   options->command ? options->command[0] : line->words[0], status);
	return result;
}

int record_main(int argc, char **argv)
{
	struct record_options options = { .sampling.perf = "perf", .output = "perf.data" };
	struct command_line line = { 0 };
	char pid[16];
	int result;

	parse_options(&record_argp, argc, argv, ARGP_IN_ORDER, &options);
	if (check_workload(&options) != EXIT_SUCCESS || !choose_sampling(&options.sampling, &line))
		return EXIT_FAILURE;
	ADD_WORDS(&line, "-o", options.output);
	snprintf(pid, sizeof(pid), "%d", options.pid);
	if (options.pid)
		ADD_WORDS(&line, "-p", pid);
	if (options.command) {
		ADD_WORDS(&line, "--");
		add_words(&line, (const char *const *)options.command);
	}
	result = run_perf(&options, &line);
	free(line.words);
	return result;
}
