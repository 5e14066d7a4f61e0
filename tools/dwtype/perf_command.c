#include "perf_command.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_COMPLAINT_LINES = 8
};

struct event_choice {
	const char *events;
	const char *why;
	bool has_latency;
	bool is_trace;		/* its samples are made later, without registers or stack */
	bool samples_all_modes; /* it refuses to leave the kernel out */
};

#define PEBS_REASON                                                                                \
	"this processor has Intel PEBS, which gives the exact access, its address and its latency"

/*
 * From the best down. There is no cycle counter among them: its skid varies, and a timer's is one
 * instruction.
 */
static const struct event_choice candidates[] = {
	{ .events = "{cpu/mem-loads-aux/,cpu/mem-loads,ldlat=30/P},cpu/mem-stores/P",
	  .why = PEBS_REASON,
	  .has_latency = true },
	{ .events = "cpu/mem-loads,ldlat=30/P,cpu/mem-stores/P",
	  .why = PEBS_REASON,
	  .has_latency = true },
	{ .events = "{cpu_core/mem-loads-aux/,cpu_core/mem-loads,ldlat=30/P},cpu_core/mem-stores/P,"
		    "cpu_atom/mem-loads,ldlat=30/P,cpu_atom/mem-stores/P",
	  .why = PEBS_REASON,
	  .has_latency = true },
	{ .events = "ibs_op//",
	  .why = "this processor has AMD IBS, which gives the exact access, its address and its "
		 "latency",
	  .has_latency = true,
	  .samples_all_modes = true },
	{ .events = "arm_spe/ts_enable=1,load_filter=1,store_filter=1/",
	  .why = "this processor has Arm SPE, which gives the exact access, its address and its "
		 "latency",
	  .is_trace = true },
	{ .events = "cpu-clock",
	  .why = "no precise memory sampling (PEBS, IBS or SPE) is open to this user here; dwtype "
		 "steps back from each timer sample, and takes the address from its registers" },
};

void add_words(struct command_line *line, const char *const *words)
{
	for (; *words; words++)
		APPEND(line->words, line->count, *words);
}

int start_command(struct command_line *line, int output_fd, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return error;
	APPEND(line->words, line->count, NULL);
	line->count--;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && output_fd >= 0 && !error; fd++)
		error = posix_spawn_file_actions_adddup2(&actions, output_fd, fd);
	if (!error)
		error = posix_spawnp(pid, line->words[0], &actions, NULL,
				     (char *const *)line->words, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

static void add_sampling(const struct sampling_request *request,
			 const struct event_choice *candidate, struct command_line *line)
{
	ADD_WORDS(line, request->perf, "record", "-e", candidate->events);
	if (!request->with_kernel && !candidate->samples_all_modes && !request->event)
		ADD_WORDS(line, "--all-user");
	if (request->frequency)
		ADD_WORDS(line, "-F", request->frequency);
	if (request->period)
		ADD_WORDS(line, "-c", request->period);
	/* The wait for perf's BPF thread alone takes a second. */
	ADD_WORDS(line, "-d", "--sample-cpu", "--no-bpf-event");
	if (candidate->is_trace)
		return;
	/* The registers, and enough stack for memcpy's return address; JITs use this clock. */
	ADD_WORDS(line, "--call-graph", "dwarf,128", "-k", "mono");
	if (candidate->has_latency)
		ADD_WORDS(line, "-W");
	if (request->with_kernel)
		ADD_WORDS(line, "--intr-regs");
}

/* Only perf knows what the processor, the hypervisor and the kernel's policy allow together. */
static int try_candidate(const struct sampling_request *request,
			 const struct event_choice *candidate, FILE *complaint, bool *works)
{
	struct command_line line = { 0 };
	int error, status = 0;
	pid_t pid = 0;

	add_sampling(request, candidate, &line);
	ADD_WORDS(&line, "--no-buildid", "--no-buildid-cache", "-o", "/dev/null", "--", "true");
	rewind(complaint);
	error = ftruncate(fileno(complaint), 0) ? errno
						: start_command(&line, fileno(complaint), &pid);
	if (!error && waitpid(pid, &status, 0) < 0)
		error = errno;
	*works = !error && WIFEXITED(status) && WEXITSTATUS(status) == 0;
	free(line.words);
	return error;
}

static void explain_refusal(const struct sampling_request *request, FILE *complaint)
{
	bool is_forbidden = false;
	char line[256];

	rewind(complaint);
	for (int shown = 0; fgets(line, sizeof(line), complaint);) {
		line[strcspn(line, "\n")] = '\0';
		is_forbidden |= strstr(line, "paranoid") || strcasestr(line, "permi");
		if (*line && shown++ < MAX_COMPLAINT_LINES)
			fprintf(stderr, "  perf: %s\n", line);
	}
	if (is_forbidden)
		print_error("%s: not allowed to sample; run as root, or after `sudo sysctl "
			    "kernel.perf_event_paranoid=%d`; a container also needs the capability "
			    "PERFMON (docker run --cap-add PERFMON)",
			    request->perf, request->with_kernel ? 1 : 2);
	else if (request->event)
		print_error("%s: cannot sample %s; `perf list` names the events that there are",
			    request->perf, request->event);
	else
		print_error("%s: cannot sample even with a timer; install the perf that goes with "
			    "this kernel (Debian: linux-perf; Ubuntu: linux-tools-$(uname -r))",
			    request->perf);
}

bool choose_sampling(const struct sampling_request *request, struct command_line *line)
{
	const struct event_choice asked = { .events = request->event, .why = "it was asked for" };
	const struct event_choice *list = request->event ? &asked : candidates;
	size_t count = request->event ? 1 : COUNT_OF(candidates), tried = 0;
	FILE *complaint = tmpfile();
	bool works = false;
	int error = 0;

	if (!complaint) {
		print_error("cannot make a temporary file: %s", strerror(errno));
		return false;
	}
	while (tried < count && !works && !error)
		error = try_candidate(request, &list[tried++], complaint, &works);
	if (works) {
		fprintf(stderr, "dwtype: sampling %s: %s\n", list[tried - 1].events,
			list[tried - 1].why);
		add_sampling(request, &list[tried - 1], line);
	} else if (error) {
		print_error(
			"%s: %s; install perf (Debian: linux-perf; Ubuntu: linux-tools-generic), "
			"or name it with --perf",
			request->perf, strerror(error));
	} else {
		explain_refusal(request, complaint);
	}
	fclose(complaint);
	return works;
}
