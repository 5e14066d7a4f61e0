/* gprofng's outcome codes, their packing into an address, and its mark on a suspect count. */
#include <dwtype/backtrack.h>

#include "base/util.h"

enum {
	FIRST_PACKED_ADDRESS = 0xff,
	COUNT_ALLOWANCE = 2000,
};

struct outcome {
	uint32_t code;
	const char *name;
	const char *description;
};

static const struct outcome *find_outcome(uint32_t code)
{
	static const struct outcome outcomes[] = {
		{ DWT_BACKTRACK_OK, "ok", "the instruction that the sample is for was found" },
		{ DWT_BACKTRACK_UNSUPPORTED, "unsupported",
		  "samples of this kind, or of this architecture, cannot be traced back" },
		{ DWT_BACKTRACK_BLOCKED, "blocked",
		  "a call or a function's entry lies between the access and the sample" },
		{ DWT_BACKTRACK_INCOMPLETE, "incomplete",
		  "no access of the event's kind lies close enough before the sample" },
		{ DWT_BACKTRACK_REG_LOSS, "reg-loss",
		  "a register that the address needs was overwritten or not sampled" },
		{ DWT_BACKTRACK_INVALID_EA, "invalid-ea",
		  "the sampled registers give an address that cannot be accessed" },
		{ DWT_BACKTRACK_NO_CTI_INFO, "no-cti-info",
		  "the code has no control-flow graph to step back along" },
		{ DWT_BACKTRACK_INFO_FAILED, "info-failed",
		  "the control-flow graph does not say how the sampled instruction is reached" },
		{ DWT_BACKTRACK_CTI_TARGET, "cti-target",
		  "paths join before the sample, and which of them ran is not known" },
	};
	static const struct outcome unknown = { 0, "unknown", "a code of a later version" };

	if (code & DWT_BACKTRACK_WALK_MASK)
		code &= ~(uint32_t)DWT_BACKTRACK_CHECK_MASK;
	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++)
		if (outcomes[i].code == code)
			return &outcomes[i];
	return &unknown;
}

const char *dwt_backtrack_name(uint32_t code)
{
	return find_outcome(code)->name;
}

const char *dwt_backtrack_description(uint32_t code)
{
	return find_outcome(code)->description;
}

uint64_t dwt_backtrack_pack(const struct dwt_access *access)
{
	if (!(access->flags & DWT_ACCESS_HAS_ADDRESS))
		return access->backtrack;
	return access->data_address >= FIRST_PACKED_ADDRESS ? access->data_address
							    : DWT_BACKTRACK_INVALID_EA;
}

bool dwt_backtrack_unpack(uint64_t word, uint32_t *code)
{
	bool is_code = word < FIRST_PACKED_ADDRESS;

	*code = is_code ? word : DWT_BACKTRACK_OK;
	return is_code;
}

uint64_t dwt_count_mark_suspect(uint64_t count, uint64_t period)
{
	bool is_suspect = period < DWT_COUNT_SUSPECT - COUNT_ALLOWANCE &&
			  count > 2 * period + COUNT_ALLOWANCE;

	return is_suspect ? count | DWT_COUNT_SUSPECT : count;
}
