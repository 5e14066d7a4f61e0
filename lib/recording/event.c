#include "recording/event.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>

enum {
	AMD_CYCLES = 0x76,
	AMD_MICRO_OPERATIONS = 0xc1,
};

static const char *const hardware_names[] = {
	"cycles",   "instructions",  "cache-references", "cache-misses",
	"branches", "branch-misses", "bus-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	"task-clock",	"page-faults",	    "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

/* For a file that names no events. NULL when out of memory. */
static const char *make_name(struct environment *env, const struct perf_event *event)
{
	const char *level = event->excludes_kernel ? "u" : event->excludes_user ? "k" : "";
	char base[48], name[64];

	if (event->type == PERF_TYPE_HARDWARE && event->config < ARRAY_SIZE(hardware_names))
		snprintf(base, sizeof(base), "%s", hardware_names[event->config]);
	else if (event->type == PERF_TYPE_SOFTWARE && event->config < ARRAY_SIZE(software_names))
		snprintf(base, sizeof(base), "%s", software_names[event->config]);
	else if (event->type == PERF_TYPE_BREAKPOINT)
		snprintf(base, sizeof(base), "breakpoint");
	else
		snprintf(base, sizeof(base), "event-%" PRIu32 "-0x%" PRIx64, event->type,
			 event->config);
	snprintf(name, sizeof(name), "%s%s%s%.*s", base, *level || event->precise_ip ? ":" : "",
		 level, event->precise_ip, "ppp");
	return dwi_pool_string(&env->settings, name);
}

static const struct arch *find_arch(const char *architecture, const struct perf_event *event)
{
	if (architecture)
		return dwi_arch_for_perf_name(architecture);
	/* A recording that is cut short does not say, and the registers matter most. */
	return dwi_arch_for_perf_registers(event->user_register_mask |
					   event->interrupt_register_mask);
}

static void set_skid(struct event_policy *policy, enum dwt_skid skid, const char *reason)
{
	policy->skid = skid;
	policy->skid_reason = reason;
}

static void choose_for_software(const struct perf_event *event, struct event_policy *policy)
{
	switch (event->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		set_skid(policy, DWT_SKID_ONE, "a timer interrupts after the slow instruction");
		break;
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
	case PERF_COUNT_SW_ALIGNMENT_FAULTS:
		set_skid(policy, DWT_SKID_NONE, "a fault stops at the instruction that caused it");
		break;
	default:
		set_skid(policy, DWT_SKID_NONE, "a software event is sampled where it happens");
	}
}

static void choose_for_breakpoint(const struct perf_event *event, struct event_policy *policy)
{
	bool is_on_code = event->breakpoint_type & HW_BREAKPOINT_X;

	policy->address = is_on_code ? ADDRESS_UNRELATED : ADDRESS_WATCHED;
	if (event->breakpoint_type == HW_BREAKPOINT_R)
		policy->direction = DWT_DIRECTION_READ;
	else if (event->breakpoint_type == HW_BREAKPOINT_W)
		policy->direction = DWT_DIRECTION_WRITE;
	if (is_on_code || (policy->arch && policy->arch->perf.watchpoint_traps_early))
		set_skid(policy, DWT_SKID_NONE, "this breakpoint traps before its instruction");
	else
		set_skid(policy, DWT_SKID_ONE, "a data breakpoint traps after the access");
}

/* The cache, the operation and the result are a byte each of such an event's config. */
static enum dwt_direction direction_of_cache_event(uint64_t config)
{
	unsigned cache = config & 0xff, operation = config >> 8 & 0xff;

	if (cache == PERF_COUNT_HW_CACHE_L1I || cache == PERF_COUNT_HW_CACHE_ITLB ||
	    cache == PERF_COUNT_HW_CACHE_BPU || operation == PERF_COUNT_HW_CACHE_OP_PREFETCH)
		return DWT_DIRECTION_NONE;
	return operation == PERF_COUNT_HW_CACHE_OP_READ ? DWT_DIRECTION_READ : DWT_DIRECTION_WRITE;
}

static enum dwt_direction direction_of_name(const char *name)
{
	if (strstr(name, "mem-loads") || strcasestr(name, "mem_load") || strcasestr(name, "_loads"))
		return DWT_DIRECTION_READ;
	if (strstr(name, "mem-stores") || strcasestr(name, "_stores"))
		return DWT_DIRECTION_WRITE;
	return DWT_DIRECTION_NONE;
}

static void choose_for_counter(const struct perf_event *event, struct event_policy *policy)
{
	uint32_t generic = event->config; /* on a hybrid machine the upper half names the PMU */

	policy->direction = event->type == PERF_TYPE_HW_CACHE
				    ? direction_of_cache_event(event->config)
				    : direction_of_name(policy->name);
	if (event->type == PERF_TYPE_HARDWARE && generic != PERF_COUNT_HW_CACHE_REFERENCES &&
	    generic != PERF_COUNT_HW_CACHE_MISSES && (event->sample_type & PERF_SAMPLE_DATA_SRC))
		policy->address = ADDRESS_IF_MEMORY_OPERATION;
	if (strstr(policy->name, "branch"))
		policy->address = ADDRESS_UNRELATED;
	policy->is_precise =
		event->precise_ip || policy->is_from_spe || strstr(policy->name, "ibs_op");
	if (policy->is_from_spe)
		set_skid(policy, DWT_SKID_NONE, "Arm SPE follows the sampled operation itself");
	else if (event->precise_ip == 1)
		set_skid(policy, DWT_SKID_ONE, "precise level 1 gives the next instruction");
	else if (policy->is_precise)
		set_skid(policy, DWT_SKID_NONE, "a precise event names its own instruction");
	else
		set_skid(policy, DWT_SKID_MANY,
			 "a plain counter interrupts some instructions late");
}

static bool is_named(const struct perf_event *event, const char *name)
{
	return event->name && strcmp(event->name, name) == 0;
}

/* What `perf inject --itrace` calls the events that pick out some of SPE's memory operations. */
static bool is_spe_memory_subset(const struct perf_event *event)
{
	static const char *const names[] = { "l1d-miss", "l1d-access", "llc-miss",     "llc-access",
					     "tlb-miss", "tlb-access", "remote-access" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_named(event, names[i]))
			return true;
	return false;
}

/* AMD's kernel driver also serves precise counts of cycles and of micro-operations from IBS. */
static bool is_ibs(const struct perf_info *info, const struct perf_event *event)
{
	bool is_amd = info->processor && strstr(info->processor, "AuthenticAMD");
	bool counts_operations =
		event->type == PERF_TYPE_HARDWARE ||
		(event->type == PERF_TYPE_RAW &&
		 (event->config == AMD_CYCLES || event->config == AMD_MICRO_OPERATIONS));

	return (event->name && strstr(event->name, "ibs_")) ||
	       (is_amd && event->precise_ip && counts_operations);
}

static void choose_policy(const struct perf_event *event, struct event_policy *policy)
{
	policy->direction = DWT_DIRECTION_NONE;
	policy->address = ADDRESS_OF_ACCESS;
	policy->is_precise = false;
	if (event->type == PERF_TYPE_SOFTWARE) {
		choose_for_software(event, policy);
	} else if (event->type == PERF_TYPE_BREAKPOINT) {
		choose_for_breakpoint(event, policy);
	} else if (event->type == PERF_TYPE_TRACEPOINT) {
		policy->address = ADDRESS_UNRELATED;
		set_skid(policy, DWT_SKID_NONE, "a tracepoint is sampled where it is passed");
	} else {
		choose_for_counter(event, policy);
	}
}

enum dwt_status dwi_choose_policies(struct environment *env, const struct perf_info *info,
				    struct event_policy *policies)
{
	bool has_all_memory = false, has_spe = info->has_spe_trace;

	for (size_t i = 0; i < info->events.count; i++) {
		const struct perf_event *event = info->events.items[i];

		has_all_memory |= is_named(event, "memory");
		has_spe |= has_all_memory || is_spe_memory_subset(event) ||
			   (event->name && strstr(event->name, "arm_spe"));
	}
	for (size_t i = 0; i < info->events.count; i++) {
		const struct perf_event *event = info->events.items[i];
		struct event_policy *policy = &policies[i];

		policy->name = event->name ? event->name : make_name(env, event);
		if (!policy->name)
			return FAIL_NO_MEMORY(env);
		policy->arch = find_arch(info->architecture, event);
		policy->is_other_arch = info->architecture && !policy->arch;
		policy->is_redundant = (has_all_memory && is_spe_memory_subset(event)) ||
				       strstr(policy->name, "mem-loads-aux");
		policy->has_late_context = is_ibs(info, event);
		policy->has_calls_in_chains = info->has_calls_in_chains && policy->arch;
		policy->is_from_spe =
			has_spe && (is_spe_memory_subset(event) || is_named(event, "memory") ||
				    is_named(event, "instructions") || is_named(event, "branch") ||
				    is_named(event, "branch-miss"));
		choose_policy(event, policy);
	}
	return DWT_OK;
}

struct dwt_event dwi_describe_event(const struct perf_event *event,
				    const struct event_policy *policy)
{
	static const struct {
		uint64_t sample_type;
		uint32_t field;
	} fields[] = {
		{ PERF_SAMPLE_TIME, DWT_EVENT_TIME },
		{ PERF_SAMPLE_CPU, DWT_EVENT_CPU },
		{ PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR, DWT_EVENT_REGISTERS },
		{ PERF_SAMPLE_CALLCHAIN, DWT_EVENT_CALLERS },
		{ PERF_SAMPLE_STACK_USER, DWT_EVENT_STACK },
	};
	struct dwt_event described = { .struct_size = sizeof(described),
				       .name = policy->name,
				       .skid_reason = policy->skid_reason,
				       .samples = policy->samples,
				       .skid = policy->skid,
				       .fields = policy->seen_fields };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (event->sample_type & fields[i].sample_type)
			described.fields |= fields[i].field;
	if (policy->has_late_context)
		described.fields &= ~(DWT_EVENT_REGISTERS | DWT_EVENT_CALLERS | DWT_EVENT_STACK);
	if (policy->samples && policy->exact_samples == policy->samples) {
		described.skid = DWT_SKID_NONE;
		described.skid_reason = "every sample is marked as exact";
	}
	return described;
}
