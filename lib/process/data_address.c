/* What a sample's data address says about its access, and whether the instruction agrees. */
#include <dwtype/backtrack.h>

#include <string.h>

#include "process/context.h"

enum {
	WATCHED_BYTES = 8,	/* the most that a breakpoint covers */
	MAX_LAYOUT_STEPS = 256, /* of one search through nested members */
};

/* How an instruction's answer relates to the global at its address, from worst to best. */
enum agreement {
	DISAGREES,
	IN_RAW_STORAGE, /* the global is mere bytes, from which the program carves objects */
	AGREES,
};

static bool is_aggregate(const struct dwt_type *type)
{
	enum dwt_type_kind kind = dwt_type_kind(type);

	return kind == DWT_TYPE_STRUCT || kind == DWT_TYPE_UNION;
}

/* How many members start at or before offset. */
static size_t count_members_up_to(const struct dwt_type *type, uint64_t offset)
{
	struct dwt_member member = { .struct_size = sizeof(member) };
	size_t low = 0, high = dwt_type_member_count(type);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (dwt_type_member(type, middle, &member) == DWT_OK && member.offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A library in C and a program in C++ each have their own pthread_mutex_t. */
static bool is_same_type(const struct dwt_type *a, const struct dwt_type *b)
{
	return a == b || (is_aggregate(a) && dwt_type_size(a) == dwt_type_size(b) &&
			  strcmp(dwt_type_name(a), dwt_type_name(b)) == 0);
}

/* Looks for the instruction's type and offset in what lies at that offset of type. */
static enum agreement find_in_layout(const struct dwt_type *type, uint64_t offset,
				     const struct dwt_access *instruction, unsigned *steps)
{
	const struct dwt_type *element = dwt_type_element(type);
	struct dwt_member member = { .struct_size = sizeof(member) };
	enum agreement best = DISAGREES;

	if (is_same_type(type, instruction->type))
		return offset == instruction->offset || (instruction->flags & DWT_ACCESS_INDEXED)
			       ? AGREES
			       : DISAGREES;
	if (element && !dwt_type_element(element) && !is_aggregate(element))
		return IN_RAW_STORAGE;
	if (element && dwt_type_size(element))
		return find_in_layout(element, offset % dwt_type_size(element), instruction, steps);
	for (size_t i = count_members_up_to(type, offset); i-- > 0 && best != AGREES;) {
		enum agreement found = DISAGREES;

		/* Where the layout cannot tell, no conflict is claimed. */
		if (++*steps > MAX_LAYOUT_STEPS || dwt_type_member(type, i, &member) != DWT_OK)
			return best == DISAGREES && dwt_type_kind(type) == DWT_TYPE_UNION ? AGREES
											  : best;
		if (member.flags & DWT_MEMBER_VIRTUAL)
			found = AGREES;
		else if (offset - member.offset < member.size || !member.size)
			found = find_in_layout(member.type, offset - member.offset, instruction,
					       steps);
		best = MAX(best, found);
	}
	return best;
}

static enum agreement compare(const struct dwt_access *instruction, const struct dwt_access *global)
{
	unsigned steps = 0;

	/* A pointer to a scalar may point into anything. */
	if (!is_aggregate(instruction->type))
		return AGREES;
	if (!is_aggregate(global->type))
		return global->flags & DWT_ACCESS_HAS_ELEMENT ? IN_RAW_STORAGE : DISAGREES;
	/* One counts an array's index as 0 where the other may know it. */
	if (global->type == instruction->type && global->member && instruction->member &&
	    strchr(global->member, '[') && strcmp(global->member, instruction->member) == 0)
		return AGREES;
	return find_in_layout(global->type, global->offset, instruction, &steps);
}

/* Makes `global` the access as the variable at that run-time address describes it. */
static enum dwt_status describe(const struct module_placement *data, uint64_t address,
				const struct dwt_access *instruction, struct dwt_access *global)
{
	*global = *instruction;
	global->data_address = address;
	return dwi_module_describe_data(data->module, address - data->bias, instruction->size,
					global);
}

/* Of the accesses that overlap a breakpoint's word, finds the one that the instruction makes. */
static enum dwt_status find_watched_start(const struct module_placement *data,
					  const struct dwt_access *instruction, uint64_t *start)
{
	uint64_t watched = instruction->data_address;
	struct dwt_access global;

	for (uint64_t step = 0; step < instruction->size + WATCHED_BYTES - 1; step++) {
		uint64_t address =
			step < WATCHED_BYTES ? watched + step : watched + WATCHED_BYTES - 1 - step;
		enum dwt_status status = describe(data, address, instruction, &global);

		if (status == DWT_OK && compare(instruction, &global) == AGREES) {
			*start = address;
			break;
		}
		if (status == DWT_NO_MEMORY)
			return status;
	}
	return DWT_OK;
}

static enum dwt_status apply_global(const struct dwt_sample *sample,
				    const struct module_placement *data, struct dwt_access *access)
{
	bool has_type = access->type;
	uint64_t start = access->data_address;
	struct dwt_access global;
	enum agreement agreement;
	enum dwt_status status;

	if (has_type && (sample->flags & DWT_SAMPLE_WATCHED))
		TRY(find_watched_start(data, access, &start));
	status = describe(data, start, access, &global);
	if (status != DWT_OK)
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	agreement = has_type ? compare(access, &global) : AGREES;
	if (agreement == IN_RAW_STORAGE)
		return DWT_OK;
	if (agreement == DISAGREES || access->reason == DWT_REASON_NO_MEMORY_OPERAND)
		global.flags |= DWT_ACCESS_ADDRESS_CONFLICT;
	*access = global;
	return DWT_OK;
}

static bool is_plausible(const struct dwt_context *context, const struct dwt_sample *sample,
			 uint64_t address)
{
	if (sample->flags & DWT_SAMPLE_KERNEL)
		return true;
	return !dwi_is_kernel_address(address) &&
	       dwi_space_may_hold(&context->spaces, sample->pid, sample->time, address);
}

static void drop_address(struct dwt_access *access, enum dwt_backtrack why)
{
	access->flags &= ~(uint32_t)(DWT_ACCESS_HAS_ADDRESS | DWT_ACCESS_RECOMPUTED);
	access->data_address = 0;
	access->backtrack = (access->backtrack & DWT_BACKTRACK_CHECK_MASK) | why;
}

/* A stack may be a global array, and is no less a stack for that. */
static bool is_frame_traffic(enum dwt_reason reason)
{
	return reason == DWT_REASON_STACK_OPERATION || reason == DWT_REASON_STACK_SPILL ||
	       reason == DWT_REASON_STACK_CANARY;
}

static void find_shared_object(const struct dwt_context *context, const struct dwt_sample *sample,
			       uint64_t address, struct dwt_access *access)
{
	const struct mapped_region *region =
		dwi_space_find(&context->spaces, sample->pid, sample->time, address);

	if (!region || !region->shared_object)
		return;
	access->shared_object = region->shared_object;
	access->shared_offset = region->file_offset + (address - region->start);
}

void dwi_apply_likely_address(struct dwt_context *context, const struct dwt_sample *sample,
			      struct dwt_access *access)
{
	const struct heap_block *block;

	if (!is_plausible(context, sample, access->likely_address)) {
		access->likely_address = 0;
		return;
	}
	find_shared_object(context, sample, access->likely_address, access);
	block = dwi_heap_find(&context->heap, sample->pid, sample->time, access->likely_address);
	access->block = block ? &block->public : NULL;
}

enum dwt_status dwi_apply_data_address(struct dwt_context *context, const struct dwt_sample *sample,
				       const struct module_placement *code,
				       struct dwt_access *access)
{
	struct module_placement data = *code;

	if ((access->flags & DWT_ACCESS_RECOMPUTED) &&
	    !is_plausible(context, sample, access->data_address)) {
		drop_address(access, DWT_BACKTRACK_INVALID_EA);
		return DWT_OK;
	}
	if (is_frame_traffic(access->reason))
		return DWT_OK;
	if (context->spaces.has_shared)
		find_shared_object(context, sample, access->data_address, access);
	if (context->heap.blocks.count)
		TRY(dwi_heap_apply(context, sample, access));
	if (!dwi_placement_spans(&data, access->data_address))
		TRY(dwi_place_data(context, sample, access->data_address, &data));
	return data.module ? apply_global(sample, &data, access) : DWT_OK;
}
