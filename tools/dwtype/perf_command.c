#include "perf_command.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "text.h"

enum {
	MAX_COMPLAINT_LINES = 8
};

/* Unless they are named, perf on x86-64 adds vector registers, which only precise events have. */
#ifdef __x86_64__
#define KERNEL_REGISTERS "--intr-regs=ax,bx,cx,dx,si,di,bp,sp,ip,r8,r9,r10,r11,r12,r13,r14,r15"
#else
#define KERNEL_REGISTERS "--intr-regs"
#endif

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

/* The output is kept in memory, so that a full disk does not hide it. */
struct finished_command run_command(struct command_line *line)
{
	struct finished_command result = { 0 };
	int fd = memfd_create("output", MFD_CLOEXEC), status = 0;
	off_t size = 0;
	pid_t pid = 0;

	result.error = fd < 0 ? errno : start_command(line, fd, &pid);
	while (!result.error && waitpid(pid, &status, 0) < 0)
		result.error = errno == EINTR ? 0 : errno;
	if (!result.error)
		size = lseek(fd, 0, SEEK_END);
	result.output = checked(calloc(size > 0 ? size + 1 : 1, 1));
	if (size > 0 && pread(fd, result.output, size, 0) < 0)
		result.error = errno;
	result.succeeded = !result.error && WIFEXITED(status) && WEXITSTATUS(status) == 0;
	if (fd >= 0)
		close(fd);
	return result;
}

void show_complaint(const char *program, const char *output)
{
	for (int shown = 0; shown < MAX_COMPLAINT_LINES; shown++) {
		char *line;

		output += strspn(output, "\n");
		if (!*output)
			return;
		line = checked(strndup(output, strcspn(output, "\n")));
		output += strlen(line);
		fprintf(stderr, "  %s: ", program);
		put_text(stderr, line);
		fputc('\n', stderr);
		free(line);
	}
}

void add_sampling(const struct sampling_request *request, const struct event_choice *candidate,
		  struct command_line *line)
{
	ADD_WORDS(line, request->perf, "record", "-e", candidate->events);
	if (candidate->traits & USER_MODE_ONLY)
		ADD_WORDS(line, "--all-user");
	if (request->frequency && !(candidate->traits & IS_TRACE))
		ADD_WORDS(line, "-F", request->frequency);
	if (request->period)
		ADD_WORDS(line, "-c", request->period);
	if (request->all_processes)
		ADD_WORDS(line, "-a");
	/* Otherwise perf reads build IDs after the run, from whatever has the paths by then. */
	if (!request->lacks_mapped_build_ids)
		ADD_WORDS(line, "--buildid-mmap");
	/* The wait for perf's BPF thread alone takes a second. */
	ADD_WORDS(line, "-d", "--sample-cpu", "--no-bpf-event");
	if (candidate->traits & IS_TRACE)
		return;
	/* JIT compilers use this clock. */
	ADD_WORDS(line, "-k", "mono");
	/* The process's registers, and at least enough stack for the nearest callers. */
	if (candidate->traits & HAS_STACK)
		ADD_WORDS(line, "--call-graph", request->call_graph);
	if (candidate->traits & USER_CHAIN_ONLY)
		ADD_WORDS(line, "--user-callchains");
	if (candidate->traits & HAS_LATENCY)
		ADD_WORDS(line, "-W");
	if ((candidate->traits & HAS_REGISTERS) && request->with_kernel)
		ADD_WORDS(line, KERNEL_REGISTERS);
}

/* What a trial recording really has, which perf's exit status does not tell. */
struct opened_events {
	size_t count;	  /* newer perf leaves out those that it cannot open */
	bool lost_kernel; /* perf adds the modifier u where the user may not sample the kernel */
};

static struct opened_events read_trial(const char *path, const char *asked_events)
{
	struct dwt_event event = { .struct_size = sizeof(event) };
	struct opened_events opened = { 0 };
	struct dwt_recording *recording = NULL;
	struct dwt_context *context;

	require_memory(dwt_context_create(NULL, &context) == DWT_OK);
	dwt_recording_open(context, path, &recording);
	for (size_t i = 0; recording && dwt_recording_event(recording, i, &event) == DWT_OK; i++) {
		const char *last_u = strrchr(event.name, 'u');

		if (strncmp(event.name, "dummy", strlen("dummy")) == 0)
			continue;
		opened.count++;
		opened.lost_kernel |= last_u && !last_u[1] && !strstr(asked_events, event.name);
	}
	dwt_recording_close(recording);
	dwt_context_destroy(context);
	return opened;
}

struct trial {
	struct finished_command perf;
	bool works, lost_kernel;
};

/* Only perf knows what the processor, the hypervisor and the kernel's policy allow together. */
static struct trial try_candidate(const struct sampling_request *request,
				  const struct event_choice *candidate, const char *scratch)
{
	struct command_line line = { 0 };
	struct trial trial = { 0 };

	add_sampling(request, candidate, &line);
	ADD_WORDS(&line, "--no-buildid", "--no-buildid-cache", "-o", scratch, "--", "true");
	trial.perf = run_command(&line);
	free(line.words);
	if (trial.perf.succeeded) {
		struct opened_events opened = read_trial(scratch, candidate->events);

		trial.lost_kernel = request->with_kernel && opened.lost_kernel;
		trial.works = opened.count >= candidate->event_count && !trial.lost_kernel;
	}
	/* perf would keep a file that is not empty, under another name. */
	if (truncate(scratch, 0) != 0)
		trial.works = false;
	return trial;
}

/* Advises a setting only if it differs from the one that perf has found. */
static void explain_lack_of_rights(const struct sampling_request *request, const char *complaint)
{
	static const char label[] = "perf_event_paranoid setting is ";
	static const char container[] =
		"a container needs the capability PERFMON (docker run --cap-add PERFMON)";
	const char *stated = strstr(complaint, label);
	long setting = stated ? strtol(stated + strlen(label), NULL, 10) : INT32_MAX;
	long needed = request->all_processes ? 0 : request->with_kernel ? 1 : 2;

	/* The user's own event may be one of the kernel's. */
	if (request->event && needed == 2 && setting == 2)
		needed = 1;
	if (setting > needed)
		print_error("%s: not allowed to sample%s; run as root, or after `sudo sysctl "
			    "kernel.perf_event_paranoid=%ld`; %s",
			    request->perf,
			    request->all_processes ? " all processes"
			    : request->with_kernel ? " the kernel"
						   : "",
			    needed, container);
	else
		print_error("%s: not allowed to sample, though kernel.perf_event_paranoid permits "
			    "it; a security policy stands in the way, and %s",
			    request->perf, container);
}

static void explain_refusal(const struct sampling_request *request, const struct trial *trial)
{
	const char *complaint = trial->perf.output;

	if (trial->perf.error) {
		print_error(
			"%s: %s; install perf (Debian: linux-perf; Ubuntu: linux-tools-generic), "
			"or name it with --perf",
			request->perf, strerror(trial->perf.error));
		return;
	}
	if (trial->lost_kernel) {
		explain_lack_of_rights(request, "");
		return;
	}
	show_complaint("perf", complaint);
	if (strstr(complaint, "paranoid") || strcasestr(complaint, "permi"))
		explain_lack_of_rights(request, complaint);
	else if (request->event)
		print_error("%s: cannot sample %s; `perf list` names the events that there are",
			    request->perf, request->event);
	else
		print_error("%s: cannot sample even with a timer; install the perf that goes with "
			    "this kernel (Debian: linux-perf; Ubuntu: linux-tools-$(uname -r))",
			    request->perf);
}

static struct event_choices ask_for_candidates(const struct sampling_request *request)
{
	struct command_line line = { 0 };
	struct finished_command known;
	struct event_choices list;

	ADD_WORDS(&line, request->perf, "list", "--raw-dump", "pmu");
	known = run_command(&line);
	list = list_candidates(known.output, request->event, request->with_kernel);
	free(known.output);
	free(line.words);
	return list;
}

/* The trial of the first candidate that works, or else of the last. */
static struct trial try_candidates(const struct sampling_request *request,
				   const struct event_choices *list, const char *scratch,
				   size_t *index)
{
	struct trial trial = try_candidate(request, &list->items[0], scratch);

	for (*index = 0; !trial.works && !trial.perf.error && ++*index < list->count;) {
		free(trial.perf.output);
		trial = try_candidate(request, &list->items[*index], scratch);
	}
	return trial;
}

bool choose_sampling(struct sampling_request *request, const char *scratch,
		     struct event_choice *chosen)
{
	struct event_choices list = ask_for_candidates(request);
	size_t index;
	struct trial trial = try_candidates(request, &list, scratch, &index);

	/* Linux and perf have it from 5.12 on. */
	if (!trial.works &&
	    (strstr(trial.perf.output, "buildid-mmap") || strstr(trial.perf.output, "build id"))) {
		free(trial.perf.output);
		request->lacks_mapped_build_ids = true;
		trial = try_candidates(request, &list, scratch, &index);
	}
	if (trial.works) {
		*chosen = list.items[index];
		list.items[index].events = NULL;
		fputs("dwtype: sampling ", stderr);
		put_text(stderr, chosen->events);
		fprintf(stderr, ": %s\n", chosen->why);
		if (request->wants_stacks && !(chosen->traits & HAS_STACK))
			print_warning(
				"this event's stacks are from another moment than its samples, so "
				"none are recorded; for callers, add -e cpu-clock");
		if (request->frequency && (chosen->traits & IS_TRACE))
			print_warning("this event has no frequency; set its rate with --period");
	} else {
		explain_refusal(request, &trial);
	}
	free(trial.perf.output);
	free_candidates(&list);
	return trial.works;
}
