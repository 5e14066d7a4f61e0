/*
 * A profiler in one file: it samples its own workload with a timer signal, and prints which
 * members are hot. It needs no perf and no privileges, and compiles as C or as C++:
 *
 *     cc -g -O2 self-profile.c $(pkg-config --cflags --libs dwtype)
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dwtype/dwtype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
	SAMPLES = 2000,
	INTERVAL_MICROSECONDS = 250,
	ORDERS = 1 << 18,
};

/* The workload: a list scattered over 48 MiB, whose links and prices are in different lines. */

struct order {
	struct order *next;
	char customer[120];
	long price;
	char note[56];
};

static struct order *make_orders(void)
{
	struct order *orders = (struct order *)calloc(ORDERS, sizeof(*orders));

	/* This recurrence visits every index before it repeats. */
	for (size_t i = 0; orders && i < ORDERS; i++) {
		orders[i].next = &orders[(i * 1664525 + 1013904223) % ORDERS];
		orders[i].price = (long)i;
	}
	return orders;
}

static volatile long turnover;

__attribute__((noinline)) static void add_up(const struct order *order)
{
	long sum = 0;

	for (size_t i = 0; i < ORDERS; i++, order = order->next)
		sum += order->price;
	turnover = sum;
}

/* The sampler. The library is not for signal handlers, so this only notes where the timer hit. */

static uint64_t sampled_ips[SAMPLES];
static volatile sig_atomic_t sample_count;

static void take_sample(int number, siginfo_t *info, void *interrupted)
{
	const mcontext_t *machine = &((ucontext_t *)interrupted)->uc_mcontext;

	(void)number;
	(void)info;
	if (sample_count == SAMPLES)
		return;
#if defined(__x86_64__)
	sampled_ips[sample_count] = machine->gregs[REG_RIP];
#elif defined(__aarch64__)
	sampled_ips[sample_count] = machine->pc;
#else
	(void)machine;
#endif
	sample_count = sample_count + 1;
}

static void sample_workload(const struct order *orders)
{
	struct itimerval on = { { 0, INTERVAL_MICROSECONDS }, { 0, INTERVAL_MICROSECONDS } };
	struct itimerval off = { { 0, 0 }, { 0, 0 } };
	struct sigaction action;

	memset(&action, 0, sizeof(action));
	action.sa_sigaction = take_sample;
	action.sa_flags = SA_SIGINFO | SA_RESTART;
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &on, NULL);
	while (sample_count < SAMPLES)
		add_up(orders);
	setitimer(ITIMER_REAL, &off, NULL);
}

/* The use of libdwtype: mappings in, samples in, counts by member out. */

static enum dwt_status count_samples(struct dwt_context *context, struct dwt_profile *profile)
{
	enum dwt_status status = dwt_process_map_live(context, getpid(), 0);
	struct dwt_sample sample;
	struct dwt_access access;

	memset(&sample, 0, sizeof(sample));
	sample.struct_size = sizeof(sample);
	access.struct_size = sizeof(access);
	sample.pid = getpid();
	sample.skid = DWT_SKID_ONE; /* a timer interrupts after the slow instruction */
	for (size_t i = 0; i < SAMPLES && status == DWT_OK; i++) {
		sample.ip = sampled_ips[i];
		status = dwt_resolve_sample(context, &sample, &access);
		if (status == DWT_OK)
			status = dwt_profile_add(profile, &sample, &access);
	}
	return status;
}

static enum dwt_status print_groups(struct dwt_profile *profile, enum dwt_group_by by)
{
	const struct dwt_group *const *groups;
	size_t count;
	enum dwt_status status = dwt_profile_group(profile, NULL, by, &groups, &count);

	for (size_t i = 0; status == DWT_OK && i < count; i++) {
		const struct dwt_group *group = groups[i];

		printf("%5.1f%%  ", 100.0 * dwt_count(group->counts, DWT_COUNT_SAMPLES) / SAMPLES);
		if (group->type)
			printf("%s +%" PRIu64 ", %s\n", dwt_type_name(group->type), group->offset,
			       group->member ? group->member : "its value");
		else
			printf("(%s)\n", dwt_reason_description(group->reason));
	}
	return status;
}

int main(void)
{
	struct order *orders = make_orders();
	struct dwt_context *context = NULL;
	struct dwt_profile *profile = NULL;
	enum dwt_status status = orders ? dwt_context_create(NULL, &context) : DWT_NO_MEMORY;

	if (status == DWT_OK)
		status = dwt_profile_create(NULL, &profile);
	if (status == DWT_OK) {
		sample_workload(orders);
		printf("Where %d timer samples of a walk down a list touched memory:\n", SAMPLES);
		status = count_samples(context, profile);
	}
	if (status == DWT_OK)
		status = print_groups(profile, DWT_BY_MEMBER);
	if (status == DWT_OK)
		status = print_groups(profile, DWT_BY_REASON);
	if (status != DWT_OK)
		fprintf(stderr, "self-profile: %s. %s\n", dwt_status_string(status),
			context ? dwt_context_error(context) : "");
	dwt_profile_destroy(profile);
	dwt_context_destroy(context);
	free(orders);
	return status == DWT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
