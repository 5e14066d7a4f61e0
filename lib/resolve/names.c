/* The words for the enums of dwtype/access.h. Scripts rely on the names. */
#include <dwtype/access.h>

#include "base/util.h"

static const struct {
	const char *name;
	const char *description;
} reasons[] = {
	[DWT_REASON_OK] = { "ok", "resolved" },
	[DWT_REASON_NO_MAPPING] = { "no-mapping", "nothing known is mapped at the address" },
	[DWT_REASON_NO_FILE] = { "no-file", "the mapped file is missing or unreadable" },
	[DWT_REASON_BUILD_ID_MISMATCH] = { "build-id-mismatch",
					   "the file is not the one that ran" },
	[DWT_REASON_UNSUPPORTED_ARCH] = { "unsupported-architecture",
					  "the code is for a machine that is not supported" },
	[DWT_REASON_NO_DEBUG_INFO] = { "no-debug-info", "no DWARF describes this code" },
	[DWT_REASON_NO_FUNCTION] = { "no-function", "the address is in no function" },
	[DWT_REASON_NO_INSTRUCTION] = { "no-instruction", "no instruction starts at the address" },
	[DWT_REASON_NO_MEMORY_OPERAND] = { "no-memory-operand",
					   "the instruction touches no memory" },
	[DWT_REASON_NO_TYPE] = { "no-type", "nothing says what the pointer points to" },
	[DWT_REASON_INCOMPLETE_TYPE] = { "incomplete-type", "the type is declared, and no one "
							    "definition is in sight" },
	[DWT_REASON_OUTSIDE_TYPE] = { "outside-type",
				      "the access does not fit the pointer's type" },
	[DWT_REASON_AMBIGUOUS] = { "ambiguous", "several types fit equally well" },
	[DWT_REASON_WEAK_EVIDENCE] = { "weak-evidence",
				       "the evidence is weaker than was asked for" },
	[DWT_REASON_STACK_OPERATION] = { "stack-operation",
					 "a push, pop, call, return or saved register" },
	[DWT_REASON_STACK_SPILL] = { "stack-spill", "a frame slot that is no variable's" },
	[DWT_REASON_STACK_CANARY] = { "stack-canary", "the stack protector's guard word" },
	[DWT_REASON_COMPILER_DATA] = { "compiler-data",
				       "a jump table, GOT slot or literal constant" },
	[DWT_REASON_UNCERTAIN_SKID] = { "uncertain-skid",
					"which instruction caused the sample is not known" },
	[DWT_REASON_TOO_COMPLEX] = { "too-complex",
				     "the function is too large or too deeply nested" },
	[DWT_REASON_BAD_DEBUG_INFO] = { "bad-debug-info", "the DWARF for this code is malformed" },
	[DWT_REASON_JIT_NO_TYPES] = { "jit-no-types",
				      "the JIT compiler names this code, and gives no types" },
	[DWT_REASON_JIT_REUSED] = { "jit-reused", "several pieces of JIT code had this address, "
						  "and no time tells which ran" },
	[DWT_REASON_UNSUPPORTED_LANGUAGE] = { "unsupported-language", "this code is in a language "
								      "that dwtype does not know" },
};

static bool is_known(enum dwt_reason reason)
{
	return (size_t)reason < ARRAY_SIZE(reasons) && reasons[reason].name;
}

const char *dwt_reason_name(enum dwt_reason reason)
{
	return is_known(reason) ? reasons[reason].name : "unknown";
}

const char *dwt_reason_description(enum dwt_reason reason)
{
	return is_known(reason) ? reasons[reason].description : "an unknown reason";
}

const char *dwt_evidence_name(enum dwt_evidence evidence)
{
	switch (evidence) {
	case DWT_EVIDENCE_ALLOCATION:
		return "allocation";
	case DWT_EVIDENCE_INFERRED:
		return "inferred";
	case DWT_EVIDENCE_TRACKED:
		return "tracked";
	case DWT_EVIDENCE_VARIABLE:
		return "variable";
	case DWT_EVIDENCE_ADDRESS:
		return "address";
	default:
		return "none";
	}
}

const char *dwt_direction_name(enum dwt_direction direction)
{
	static const char *const names[] = { "none", "read", "write", "read-write" };

	return names[(size_t)direction < ARRAY_SIZE(names) ? direction : 0];
}
