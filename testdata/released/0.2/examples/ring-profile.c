/*
 * A continuous profiler in one file. It runs a command, samples it and all its children through
 * perf_event_open(), and prints the hottest members each second and at the end. It needs no root:
 *
 *     cc -O2 ring-profile.c $(pkg-config --cflags --libs dwtype)
 *     ./a.out [-d UNSTRIPPED-COPY] COMMAND [ARGUMENT...]
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dwtype/dwtype.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

_Static_assert(DWT_VERSION >= 200, "rings came with dwtype 0.2");

#define MAX_CPUS 4096
#define RING_PAGES 64
#define ROUNDS_A_SECOND 20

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

/* One build is one module, so this file serves each process that runs a stripped copy of it. */
static void hand_over(const char *path)
{
	struct dwt_mapping file = { .struct_size = sizeof(file), .flags = DWT_MAPPING_FD };
	struct dwt_module *module;

	if ((file.fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		err(1, "%s", path);
	check(dwt_module_open_mapped(context, &file, &module));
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
		struct dwt_ring ring = { .struct_size = sizeof(ring),
					 .attr = &attr,
					 .pages = pages };

		if (pages == MAP_FAILED)
			warn("CPU %d is left out", cpu);
		else
			rings[ring_count++] = ring;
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
		else if (by == DWT_BY_INSTRUCTION)
			printf("at %#" PRIx64 " of build %s\n", group->link_pc,
			       group->build_id ? group->build_id : "unknown");
		else if (by == DWT_BY_REASON)
			printf("(%s)\n", dwt_reason_description(group->reason));
		else if (by == DWT_BY_THREAD)
			printf("in thread %d\n", group->tid);
		else
			printf("in the command%s\n", group->label ? "'s children" : " itself");
	}
}

int main(int argc, char **argv)
{
	struct dwt_options options = { .struct_size = sizeof(options), .warn = print_warning };
	struct dwt_filter by_label = { .struct_size = sizeof(by_label), .keys = DWT_KEY_LABEL };
	struct dwt_filter by_thread = { .struct_size = sizeof(by_thread),
					.keys = DWT_KEY_LABEL | DWT_KEY_THREAD };
	int first = argc > 1 && strcmp(argv[1], "-d") == 0 ? 3 : 1;
	int rounds_left = 2; /* after the command's end, for its last samples */
	struct dwt_profile *total, *second;

	if (argc <= first)
		errx(2, "usage: %s [-d UNSTRIPPED-COPY] COMMAND [ARGUMENT...]", argv[0]);
	options.cache_limit = 256 << 20;
	check(dwt_context_create(&options, &context));
	if (first == 3)
		hand_over(argv[2]);
	check(dwt_recording_open_rings(context, &recording));
	check(dwt_profile_create(&by_label, &total));
	for (pid_t command = start(argv + first); rounds_left;) {
		check(dwt_profile_create(&by_thread, &second));
		for (int round = 0; round < ROUNDS_A_SECOND && rounds_left; round++) {
			usleep(1000000 / ROUNDS_A_SECOND);
			rounds_left -= waitpid(command, NULL, WNOHANG) != 0;
			take_round(second, command);
		}
		printf("In the last second:\n");
		print_top(second, DWT_BY_THREAD, 2);
		print_top(second, DWT_BY_MEMBER, 3);
		check(dwt_profile_merge(total, second));
		dwt_profile_destroy(second);
		/* A daemon that keeps no total would add DWT_FORGET_RESULTS. */
		check(dwt_context_forget(context, last_time, 0));
	}
	printf("In all:\n");
	print_top(total, DWT_BY_LABEL, 2);
	print_top(total, DWT_BY_MEMBER, 10);
	print_top(total, DWT_BY_INSTRUCTION, 3);
	print_top(total, DWT_BY_REASON, 3);
	dwt_profile_destroy(total);
	dwt_recording_close(recording);
	dwt_context_destroy(context);
	return 0;
}
