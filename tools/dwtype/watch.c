/*
 * A JIT compiler withdraws its images before it exits, and only a debugger's breakpoint could make
 * it wait for us. A container's files go with it, too. So the processes are polled, often enough
 * for a run of a few samples.
 */
#include "watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

enum {
	MILLISECOND = 1000000,
	SECOND = 1000 * MILLISECOND,
	BUSY_PAUSE = 1 * MILLISECOND, /* while a process loads code, or has a JIT compiler */
	IDLE_PAUSE = 5 * MILLISECOND,
	/* Beyond a first allowance, polling takes at most this share of one core. */
	CPU_ALLOWANCE = 200 * MILLISECOND,
	CPU_SHARE_DIVISOR = 10,
	LONGEST_HOLD_PAUSE = 250 * MILLISECOND,
	PATIENCE = 20, /* failed reads in a row before a list counts as damaged, not as changing */
};

struct watched {
	pid_t pid;
	long code_size;		  /* changes when it maps or unmaps code */
	int64_t held, hold_pause; /* when its files were last held, and how long that will do */
	unsigned failures;
	bool has_had_images;
};

struct watch {
	struct dwt_context *context;
	struct watched *processes;
	size_t count;
	pid_t perf;
	bool has_command_started;
	bool is_of_all; /* every process is recorded */
	pid_t checked_pid, latest_pid;
	int64_t started, cpu_at_start;
};

struct task_status {
	pid_t process, parent;
	long code_size;
	bool is_about_to_exec; /* as the child in which perf will run the command */
};

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

static bool read_text(const char *path, char *text, size_t capacity)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, text, capacity - 1);

	if (fd >= 0)
		close(fd);
	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

static long number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtol(found + strlen(label), NULL, 10) : 0;
}

static bool read_status(pid_t pid, struct task_status *status)
{
	char path[32], text[4096];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	if (!read_text(path, text, sizeof(text)))
		return false;
	status->is_about_to_exec =
		strstr(text, "Name:\tperf\n") || strstr(text, "Name:\tperf-exec\n");
	status->process = number_after(text, "\nTgid:");
	status->parent = number_after(text, "\nPPid:");
	status->code_size = number_after(text, "\nVmExe:") + number_after(text, "\nVmLib:");
	return true;
}

static bool is_watched(const struct watch *watch, pid_t pid)
{
	for (size_t i = 0; i < watch->count; i++)
		if (watch->processes[i].pid == pid)
			return true;
	return false;
}

/*
 * Pids are handed out in order, and /proc/loadavg ends with the latest. Each is checked one round
 * after it shows up there, when /proc is sure to have it. Returns whether any is waiting for that.
 */
static bool adopt_new_processes(struct watch *watch)
{
	struct task_status status;
	char text[128];

	if (watch->checked_pid > watch->latest_pid)
		watch->checked_pid = 0;
	while (watch->checked_pid < watch->latest_pid) {
		pid_t pid = ++watch->checked_pid;

		if (read_status(pid, &status) && status.process == pid && !is_watched(watch, pid) &&
		    (watch->is_of_all || status.parent == watch->perf ||
		     is_watched(watch, status.parent)))
			APPEND(watch->processes, watch->count, (struct watched){ .pid = pid });
	}
	if (read_text("/proc/loadavg", text, sizeof(text)) && strrchr(text, ' '))
		watch->latest_pid = strtol(strrchr(text, ' '), NULL, 10);
	return watch->latest_pid != watch->checked_pid;
}

/* A perf map appears without a change of code, so this is also done now and then. */
static void hold_files(struct dwt_context *context, struct watched *process, bool has_changed)
{
	int64_t now = read_clock(CLOCK_MONOTONIC);

	if (!has_changed && now - process->held < process->hold_pause)
		return;
	process->held = now;
	if (has_changed)
		process->hold_pause = BUSY_PAUSE;
	else if (process->hold_pause < LONGEST_HOLD_PAUSE)
		process->hold_pause = 2 * process->hold_pause + BUSY_PAUSE;
	dwt_process_hold_files(context, process->pid);
}

static void hold_files_of_all(struct dwt_context *context)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;

	while (processes && (entry = readdir(processes)))
		if (strspn(entry->d_name, "0123456789"))
			dwt_process_hold_files(context, (int32_t)strtol(entry->d_name, NULL, 10));
	if (processes)
		closedir(processes);
}

/* Returns whether the process is worth another look soon. */
static bool look_at(struct dwt_context *context, struct watched *process, long code_size)
{
	const struct dwt_jit_source source = { .struct_size = sizeof(source), .pid = process->pid };
	bool has_changed = code_size != process->code_size;
	size_t image_count = 0;
	enum dwt_status status;

	process->code_size = code_size;
	hold_files(context, process, has_changed);
	if (has_changed && dwt_process_map_live(context, process->pid, 0) != DWT_OK)
		return false;
	status = dwt_jit_update(context, &source, read_clock(CLOCK_MONOTONIC), &image_count);
	process->has_had_images |= image_count > 0;
	if (status == DWT_OK || status == DWT_NOT_FOUND)
		process->failures = 0;
	else if (++process->failures == PATIENCE)
		print_warning("%s", dwt_context_error(context));
	return has_changed || status != DWT_NOT_FOUND;
}

static bool look_at_all(struct watch *watch)
{
	bool is_busy = false;
	size_t kept = 0;

	for (size_t i = 0; i < watch->count; i++) {
		struct watched *process = &watch->processes[i];
		struct task_status status;

		if (read_status(process->pid, &status)) {
			watch->has_command_started |=
				status.parent == watch->perf && !status.is_about_to_exec;
			is_busy |= look_at(watch->context, process, status.code_size);
			watch->processes[kept++] = *process;
		} else if (!process->has_had_images) {
			dwt_process_exit(watch->context, process->pid);
		}
	}
	watch->count = kept;
	return is_busy;
}

struct watch *start_watch(pid_t perf, pid_t target, bool is_of_all)
{
	struct watch *watch = checked(calloc(1, sizeof(*watch)));
	struct context_options options = { 0 };
	struct rlimit descriptors;

	/* Each held file takes one. perf and the command have started, and keep their limit. */
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
	watch->is_of_all = is_of_all;
	watch->context = create_context(&options);
	watch->perf = watch->checked_pid = watch->latest_pid = perf;
	if (is_of_all)
		hold_files_of_all(watch->context);
	watch->started = read_clock(CLOCK_MONOTONIC);
	watch->cpu_at_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	if (target)
		APPEND(watch->processes, watch->count, (struct watched){ .pid = target });
	return watch;
}

void watch_a_while(struct watch *watch)
{
	bool has_new_pids = adopt_new_processes(watch);
	int64_t pause = look_at_all(watch) || has_new_pids ? BUSY_PAUSE : IDLE_PAUSE;
	int64_t used = read_clock(CLOCK_PROCESS_CPUTIME_ID) - watch->cpu_at_start;
	int64_t debt = (used - CPU_ALLOWANCE) * CPU_SHARE_DIVISOR -
		       (read_clock(CLOCK_MONOTONIC) - watch->started);

	if (debt > pause)
		pause = debt < SECOND ? debt : SECOND;
	nanosleep(&(struct timespec){ pause / SECOND, pause % SECOND }, NULL);
}

bool has_command_started(const struct watch *watch)
{
	return watch->has_command_started;
}

void finish_watch(struct watch *watch, const char *recording)
{
	if (recording && dwt_jit_save(watch->context, recording) != DWT_OK)
		print_warning("%s", dwt_context_error(watch->context));
	if (recording && watch->is_of_all)
		hold_files_of_all(watch->context);
	for (size_t i = 0; recording && i < watch->count; i++)
		dwt_process_hold_files(watch->context, watch->processes[i].pid);
	if (recording && dwt_recording_keep_files(watch->context, recording) != DWT_OK)
		print_warning("%s", dwt_context_error(watch->context));
	dwt_context_destroy(watch->context);
	free(watch->processes);
	free(watch);
}
