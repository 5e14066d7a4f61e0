/*
 * A continuous profiler in one file. It runs a command, samples it and all its children through
 * perf_event_open(), and prints the hottest members each second and at the end. It needs no root:
 *
 *     cc -O2 ring-profile.c $(pkg-config --cflags --libs dwtype) && ./a.out COMMAND [ARGUMENT...]
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dwtype/dwtype.h>
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#if DWT_VERSION < DWT_MAKE_VERSION(0, 2, 0)
#error "rings came with dwtype 0.2"
#endif

enum {
	MAX_CPUS = 4096,
	RING_PAGES = 64,
	ROUNDS_A_SECOND = 20,
};

static const struct perf_event_attr attr = {
	.size = sizeof(attr),
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_CPU_CLOCK,
	.sample_period = 250000, /* nanoseconds */
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
	.sample_id_all = 1,
	.exclude_kernel = 1,
	.inherit = 1,
	.disabled = 1,
	.enable_on_exec = 1,
	/* The records that tell what is mapped where, and when that ends. */
	.mmap = 1,
	.mmap2 = 1,
	.comm = 1,
	.comm_exec = 1,
	.task = 1,
};

static struct dwt_context *context;
static struct dwt_recording *recording;
static struct dwt_ring rings[MAX_CPUS];
static size_t ring_count;
static uint64_t last_time;

static void check(enum dwt_status status)
{
	if (status != DWT_OK)
		errx(1, "%s. %s", dwt_status_string(status),
		     context ? dwt_context_error(context) : "");
}

static void print_warning(void *data, const char *message)
{
	(void)data;
	warnx("%s", message);
}

/* The command waits until there is a ring for each CPU that is online. */
static pid_t start(char **command)
{
	size_t size = (1 + RING_PAGES) * sysconf(_SC_PAGESIZE);
	pid_t pid = fork();

	if (pid == 0 && raise(SIGSTOP) == 0)
		execvp(command[0], command);
	if (pid <= 0 || waitpid(pid, NULL, WUNTRACED) < 0)
		err(127, "%s", command[0]);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF) && cpu < MAX_CPUS; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
		void *pages = fd < 0 ? MAP_FAILED
				     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (pages == MAP_FAILED)
			warn("CPU %d is left out", cpu);
		else
			rings[ring_count++] = (struct dwt_ring){ .struct_size = sizeof(*rings),
								 .attr = &attr,
								 .pages = pages };
	}
	kill(pid, ring_count ? SIGCONT : SIGKILL);
	if (!ring_count)
		errx(1, "nothing can be sampled; try `sysctl kernel.perf_event_paranoid=2`");
	return pid;
}

static void take_round(struct dwt_profile *profile, pid_t command)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	const struct dwt_sample *next;
	enum dwt_status status;

	for (size_t i = 0; i < ring_count; i++)
		check(dwt_recording_add_ring(recording, &rings[i]));
	check(dwt_recording_end_round(recording));
	while ((status = dwt_recording_next(recording, &next)) == DWT_OK) {
		struct dwt_sample sample = *next;

		sample.label = sample.pid != command; /* a fleet would put a cgroup's ID here */
		check(dwt_resolve_sample(context, &sample, &access));
		check(dwt_profile_add(profile, &sample, &access));
		last_time = sample.time;
	}
	check(status == DWT_NOT_FOUND ? DWT_OK : status);
}

static void print_top(struct dwt_profile *profile, enum dwt_group_by by, size_t most)
{
	const struct dwt_group *const *groups;
	size_t count;

	check(dwt_profile_group(profile, NULL, by, &groups, &count));
	for (size_t i = 0; i < count && i < most; i++) {
		const struct dwt_group *group = groups[i];

		printf("%8" PRIu64 "  ", dwt_count(group->counts, DWT_COUNT_SAMPLES));
		if (by == DWT_BY_MEMBER)
			printf("%s +%" PRIu64 ", %s  [type %016" PRIx64 "]\n",
			       dwt_type_name(group->type), group->offset,
			       group->member ? group->member : "its value",
			       dwt_type_hash(group->type));
		else if (by == DWT_BY_REASON)
			printf("(%s)\n", dwt_reason_description(group->reason));
		else if (by == DWT_BY_PID)
			printf("in process %d\n", group->pid);
		else
			printf("in the command%s\n", group->label ? "'s children" : " itself");
	}
}

int main(int argc, char **argv)
{
	struct dwt_options options = { .struct_size = sizeof(options),
				       .warn = print_warning,
				       .cache_limit = 256 << 20 };
	struct dwt_filter by_label = { .struct_size = sizeof(by_label), .keys = DWT_KEY_LABEL };
	struct dwt_filter by_pid = by_label;
	struct dwt_profile *total, *second;
	int rounds_left = 2; /* after the command's end, for its last samples */
	pid_t command;

	if (argc < 2)
		errx(2, "usage: %s COMMAND [ARGUMENT...]", argv[0]);
	by_pid.keys |= DWT_KEY_PID;
	check(dwt_context_create(&options, &context));
	check(dwt_recording_open_rings(context, &recording));
	check(dwt_profile_create(&by_label, &total));
	command = start(argv + 1);
	for (int seconds = 1; rounds_left; seconds++) {
		check(dwt_profile_create(&by_pid, &second));
		for (int round = 0; round < ROUNDS_A_SECOND && rounds_left; round++) {
			usleep(1000000 / ROUNDS_A_SECOND);
			rounds_left -= waitpid(command, NULL, WNOHANG) != 0;
			take_round(second, command);
		}
		printf("Second %d:\n", seconds);
		print_top(second, DWT_BY_PID, 2);
		print_top(second, DWT_BY_MEMBER, 3);
		check(dwt_profile_merge(total, second));
		dwt_profile_destroy(second);
		/* A daemon that sends each profile away, and keeps no total, adds
		 * DWT_FORGET_RESULTS. */
		check(dwt_context_forget(context, last_time, 0));
	}
	printf("In all:\n");
	print_top(total, DWT_BY_LABEL, 2);
	print_top(total, DWT_BY_MEMBER, 10);
	print_top(total, DWT_BY_REASON, 3);
	dwt_profile_destroy(total);
	dwt_recording_close(recording);
	dwt_context_destroy(context);
	return 0;
}
