/*
 * A stand-in for the drivers of PMUs that this machine lacks, to be preloaded into a real perf.
 * It refuses what the driver would, and opens a timer in place of what it accepts. So the real
 * kernel still checks the user's rights. The PMUs are those that testdata/recording/make-sysfs
 * describes, and $DRIVERS lists their peculiarities.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum {
	TYPE_CORE = PERF_TYPE_RAW,
	TYPE_ATOM = 1001,
	TYPE_LOW_POWER = 1002,
	TYPE_IBS = 1003,

	LOADS = 0x01cd,
	LOADS_AUX = 0x8203,
	FIRST_VECTOR_REGISTER = 32,
	IBS_SOFTWARE_FILTER = 1,
	MAX_FD = 4096,
};

static bool is_aux[MAX_FD];

static bool has(const char *peculiarity)
{
	const char *list = getenv("DRIVERS");

	return list && strstr(list, peculiarity);
}

static int check_intel(const struct perf_event_attr *attr, int leader)
{
	bool is_led_by_aux = leader >= 0 && leader < MAX_FD && is_aux[leader];

	if (attr->sample_regs_intr >> FIRST_VECTOR_REGISTER && !attr->precise_ip)
		return EINVAL;
	if (attr->config == LOADS_AUX && attr->precise_ip)
		return EINVAL;
	if (attr->config == LOADS && has("no-loads"))
		return EINVAL;
	if (attr->config == LOADS && attr->type == TYPE_CORE && has("aux") &&
	    (attr->sample_type & PERF_SAMPLE_DATA_SRC) && !is_led_by_aux)
		return ENODATA;
	return 0;
}

static int check_ibs(const struct perf_event_attr *attr)
{
	bool filters = has("swfilt") && (attr->config2 & IBS_SOFTWARE_FILTER);

	if (attr->exclude_host || attr->exclude_guest || attr->exclude_idle)
		return EINVAL;
	if ((attr->exclude_kernel || attr->exclude_user || attr->exclude_hv) && !filters)
		return EINVAL;
	return 0;
}

static bool is_intel(const struct perf_event_attr *attr)
{
	return attr->type == TYPE_CORE || attr->type == TYPE_ATOM || attr->type == TYPE_LOW_POWER;
}

/* perf finds out which registers there are by opening a precise cycle counter. */
static bool asks_for_vector_registers(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && attr->precise_ip &&
	       attr->sample_regs_intr >> FIRST_VECTOR_REGISTER && has("xmm");
}

static int check(const struct perf_event_attr *attr, int leader)
{
	if (has("forbidden"))
		return EACCES;
	if (is_intel(attr))
		return check_intel(attr, leader);
	return attr->type == TYPE_IBS ? check_ibs(attr) : 0;
}

/* $EVERY_PROCESS names the one that stands for all, so that a test samples none but its own. */
static long choose_process(long pid)
{
	const char *only = getenv("EVERY_PROCESS");

	return (int)pid == -1 && only ? atol(only) : pid;
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	union {
		struct perf_event_attr attr;
		char bytes[512]; /* a newer perf's struct is longer */
	} timer = { .bytes = { 0 } };
	const struct perf_event_attr *attr;
	long word[6], fd;
	va_list arguments;
	int error;

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		word[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number != SYS_perf_event_open)
		return real(number, word[0], word[1], word[2], word[3], word[4], word[5]);

	attr = (const struct perf_event_attr *)word[0];
	error = check(attr, (int)word[3]);
	if (error) {
		errno = error;
		return -1;
	}
	memcpy(&timer, attr, attr->size ? attr->size : PERF_ATTR_SIZE_VER0);
	if (is_intel(attr) || attr->type == TYPE_IBS || asks_for_vector_registers(attr)) {
		timer.attr.type = PERF_TYPE_SOFTWARE;
		timer.attr.config = PERF_COUNT_SW_CPU_CLOCK;
		timer.attr.config1 = timer.attr.config2 = timer.attr.precise_ip = 0;
		if (attr->sample_regs_intr >> FIRST_VECTOR_REGISTER)
			timer.attr.sample_regs_intr = (unsigned)attr->sample_regs_intr | 1;
	}
	fd = real(number, &timer, choose_process(word[1]), word[2], word[3], word[4]);
	if (fd >= 0 && fd < MAX_FD)
		is_aux[fd] = is_intel(attr) && attr->config == LOADS_AUX;
	return fd;
}
