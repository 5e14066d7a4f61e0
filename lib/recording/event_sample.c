/* From the fields of a perf sample to those of struct dwt_sample. */
#include <linux/perf_event.h>

#include "recording/event.h"

/* Of perf_mem_data_src, where older headers lack them. */
enum {
	LEVEL_NUMBER_L2_BUFFER = 5,
};

static enum dwt_cache_level level_of_number(unsigned number)
{
	switch (number) {
	case PERF_MEM_LVLNUM_L1:
		return DWT_LEVEL_L1;
	case PERF_MEM_LVLNUM_LFB:
	case LEVEL_NUMBER_L2_BUFFER:
		return DWT_LEVEL_FILL_BUFFER;
	case PERF_MEM_LVLNUM_L2:
		return DWT_LEVEL_L2;
	case PERF_MEM_LVLNUM_L3:
		return DWT_LEVEL_L3;
	case PERF_MEM_LVLNUM_RAM:
		return DWT_LEVEL_RAM;
	case 0:
	case PERF_MEM_LVLNUM_NA:
		return DWT_LEVEL_UNKNOWN;
	default:
		return DWT_LEVEL_OTHER;
	}
}

/* A source names its level by a number, by an older set of bits, or by both. */
static enum dwt_cache_level find_level(uint64_t source)
{
	static const struct {
		unsigned bits;
		enum dwt_cache_level level;
	} levels[] = {
		{ PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 |
			  PERF_MEM_LVL_REM_CCE2,
		  DWT_LEVEL_REMOTE },
		{ PERF_MEM_LVL_LOC_RAM, DWT_LEVEL_RAM },
		{ PERF_MEM_LVL_L3, DWT_LEVEL_L3 },
		{ PERF_MEM_LVL_L2, DWT_LEVEL_L2 },
		{ PERF_MEM_LVL_LFB, DWT_LEVEL_FILL_BUFFER },
		{ PERF_MEM_LVL_L1, DWT_LEVEL_L1 },
		{ PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC, DWT_LEVEL_OTHER },
	};
	enum dwt_cache_level level = level_of_number(source >> PERF_MEM_LVLNUM_SHIFT & 0xf);
	unsigned bits = source >> PERF_MEM_LVL_SHIFT;

	if (source >> PERF_MEM_REMOTE_SHIFT & 1)
		return DWT_LEVEL_REMOTE;
	/* A miss says where the data was not. */
	if ((bits & PERF_MEM_LVL_MISS) && !(bits & PERF_MEM_LVL_HIT))
		return DWT_LEVEL_UNKNOWN;
	/* Zen 2 and 3 call a hit in the local L3 "any cache", and set a remote cache's bit too. */
	if ((bits & PERF_MEM_LVL_L3) &&
	    (level == DWT_LEVEL_OTHER || (bits & PERF_MEM_LVL_REM_CCE1)))
		return DWT_LEVEL_L3;
	for (size_t i = 0; i < ARRAY_SIZE(levels) && level == DWT_LEVEL_UNKNOWN; i++)
		if (bits & levels[i].bits)
			level = levels[i].level;
	return level;
}

/* False if the source does not say that there was a load or a store. */
static bool apply_data_source(uint64_t source, struct dwt_sample *sample)
{
	bool loads = source & PERF_MEM_OP_LOAD, stores = source & PERF_MEM_OP_STORE;

	if (loads != stores)
		sample->direction = loads ? DWT_DIRECTION_READ : DWT_DIRECTION_WRITE;
	sample->level = find_level(source);
	/* Arm's flag for a peer's cache is no HITM: the line may have been clean. */
	if (source >> PERF_MEM_SNOOP_SHIFT & PERF_MEM_SNOOP_HITM)
		sample->flags |= DWT_SAMPLE_HITM;
	return loads || stores;
}

static void convert_registers(struct perf_registers registers, const struct event_policy *policy,
			      bool is_precise, uint64_t *values, struct dwt_sample *sample)
{
	const struct arch *arch = policy->arch;
	bool is_elsewhere = false;

	if (!arch)
		return;
	for (uint64_t left = registers.mask; left; left &= left - 1) {
		unsigned number = __builtin_ctzll(left);
		unsigned dwarf = number < arch->perf.register_count ? arch->perf.registers[number]
								    : REG_NONE;
		uint64_t value = dwi_read_u64(&registers.words);

		if (number == arch->perf.pc)
			is_elsewhere = value != sample->ip;
		if (dwarf != REG_NONE) {
			values[dwarf] = value;
			sample->register_mask |= UINT64_C(1) << dwarf;
		}
	}
	sample->registers = values;
	/*
	 * With a precise IP the registers are from after its instruction, and would give a wrong
	 * address. Those that lead to the caller are still good, unless the program has moved on.
	 */
	if (is_precise)
		sample->register_mask &=
			REG_BIT(arch->stack_pointer) | REG_BIT(arch->frame_pointer) |
			(arch->link_register == REG_NONE ? 0 : REG_BIT(arch->link_register));
	if (is_elsewhere)
		sample->register_mask = 0;
}

/* simpleperf steps back from each return address, into the last unit of the call. */
static uint64_t return_address_of(uint64_t caller, const struct event_policy *policy)
{
	return policy->has_calls_in_chains
		       ? dwi_round_up(caller + 1, policy->arch->instruction_alignment)
		       : caller;
}

/*
 * A chain has a part for the kernel and one for the process: a marker, the IP, the callers. To a
 * sample in the kernel, the place where the process entered it is one more caller.
 */
static bool convert_callers(struct reader chain, const struct event_policy *policy,
			    struct sample_storage *storage, struct dwt_sample *sample)
{
	uint64_t wanted =
		sample->flags & DWT_SAMPLE_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	uint64_t part = wanted;
	bool is_first = true;

	if (!VEC_RESERVE(&storage->callers, chain.left / sizeof(uint64_t)))
		return false;
	sample->callers = storage->callers.items;
	while (chain.left) {
		uint64_t word = dwi_read_u64(&chain);

		if (word >= PERF_CONTEXT_MAX)
			part = word;
		else if (part == wanted && is_first)
			is_first = false;
		else if (part == wanted || (part == PERF_CONTEXT_USER && !is_first))
			storage->callers.items[sample->caller_count++] =
				return_address_of(word, policy);
	}
	return true;
}

static uint32_t flags_of_mode(const struct perf_record *record)
{
	switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		return 0;
	case PERF_RECORD_MISC_KERNEL:
		return DWT_SAMPLE_KERNEL;
	case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
		return record->sample.ip >> 63 ? DWT_SAMPLE_KERNEL : 0;
	default:
		return DWT_SAMPLE_GUEST;
	}
}

static enum dwt_skid choose_skid(const struct perf_record *record, struct event_policy *policy)
{
	if (record->misc & PERF_RECORD_MISC_EXACT_IP) {
		policy->exact_samples++;
		return DWT_SKID_NONE;
	}
	/* The kernel leaves the mark off where it could not step back from the next instruction. */
	if (policy->is_precise && policy->exact_samples && policy->skid == DWT_SKID_NONE)
		return DWT_SKID_ONE;
	return policy->skid;
}

static void convert_memory_fields(const struct perf_sample *raw, struct event_policy *policy,
				  struct dwt_sample *sample)
{
	bool is_memory_operation = raw->data_source && apply_data_source(raw->data_source, sample);

	if (is_memory_operation)
		policy->seen_fields |= DWT_EVENT_DATA_SOURCE;
	if (raw->weight)
		policy->seen_fields |= DWT_EVENT_WEIGHT;
	if (!raw->address || policy->address == ADDRESS_UNRELATED ||
	    (policy->address == ADDRESS_IF_MEMORY_OPERATION && !is_memory_operation &&
	     !policy->is_from_spe))
		return;
	policy->seen_fields |= DWT_EVENT_DATA_ADDRESS;
	sample->data_address = raw->address;
	sample->flags |= DWT_SAMPLE_HAS_ADDRESS;
	if (policy->address == ADDRESS_WATCHED)
		sample->flags |= DWT_SAMPLE_WATCHED;
}

/* The registers, the stack and the callers. False when out of memory. */
static bool convert_context(const struct perf_sample *raw, const struct event_policy *policy,
			    bool is_precise, uint32_t mode, struct sample_storage *storage,
			    struct dwt_sample *sample)
{
	if (raw->interrupt_registers.mask)
		convert_registers(raw->interrupt_registers, policy, is_precise, storage->registers,
				  sample);
	else if (raw->user_registers.mask && !mode)
		convert_registers(raw->user_registers, policy, is_precise, storage->registers,
				  sample);
	sample->stack_size = mode ? 0 : raw->stack.left;
	sample->stack = sample->stack_size ? raw->stack.next : NULL;
	return !raw->call_chain.left || convert_callers(raw->call_chain, policy, storage, sample);
}

bool dwi_convert_sample(const struct perf_record *record, struct event_policy *policy,
			struct sample_storage *storage, struct dwt_sample *sample)
{
	const struct perf_sample *raw = &record->sample;
	uint32_t mode = flags_of_mode(record);
	bool is_precise = policy->is_precise || (record->misc & PERF_RECORD_MISC_EXACT_IP);

	sample->pid = record->pid;
	sample->tid = record->tid;
	sample->time = record->time;
	sample->ip = raw->ip;
	sample->skid = choose_skid(record, policy);
	sample->direction = policy->direction;
	sample->flags = mode | (policy->is_other_arch ? DWT_SAMPLE_OTHER_ARCH : 0) |
			(record->event->sample_type & PERF_SAMPLE_CPU ? DWT_SAMPLE_HAS_CPU : 0);
	sample->cpu = raw->cpu;
	sample->event = record->event->index;
	sample->level = DWT_LEVEL_UNKNOWN;
	sample->period = raw->period ? raw->period : 1;
	sample->weight = raw->weight;
	sample->data_address = sample->register_mask = sample->caller_count = 0;
	convert_memory_fields(raw, policy, sample);
	sample->stack_size = 0;
	sample->stack = NULL;
	/* IBS interrupts many instructions after its IP, by when the program may have returned. */
	if (!policy->has_late_context &&
	    !convert_context(raw, policy, is_precise, mode, storage, sample))
		return false;
	policy->samples++;
	return true;
}
