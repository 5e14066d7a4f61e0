/*
 * Apropos backtracking: from the IP that a skidded sample reports, back to the access that caused
 * it and to that access's address. dwt_resolve_sample() does this by itself. The outcome codes,
 * their packing and the suspect-count bit are those of Sun Studio and gprofng.
 */
#ifndef DWTYPE_BACKTRACK_H
#define DWTYPE_BACKTRACK_H

#include <dwtype/module.h>
#include <dwtype/sample.h>

DWT_BEGIN_DECLS

/* With DWT_SKID_MANY, the most instructions that are stepped back over on any one path. */
#define DWT_BACKTRACK_LIMIT 16

/*
 * dwt_access.backtrack holds at most one code of each nibble: the low one says how the walk
 * ended, the high one how its check against the control-flow graph did.
 */
enum dwt_backtrack {
	DWT_BACKTRACK_OK = 0x00,
	DWT_BACKTRACK_UNSUPPORTED = 0x01, /* not for this kind of skid, or this architecture */
	DWT_BACKTRACK_BLOCKED = 0x02,	  /* the walk met a call, or the function's entry */
	DWT_BACKTRACK_INCOMPLETE = 0x03,  /* no access of the event's kind within the limit */
	DWT_BACKTRACK_REG_LOSS = 0x04,	  /* the address is lost; the type is still given */
	DWT_BACKTRACK_INVALID_EA = 0x05,  /* the registers give an impossible address */
	DWT_BACKTRACK_WALK_MASK = 0x0f,

	DWT_BACKTRACK_NO_CTI_INFO = 0x10, /* there is no control-flow graph for this code */
	DWT_BACKTRACK_INFO_FAILED = 0x20, /* the graph does not say how the IP is reached */
	DWT_BACKTRACK_CTI_TARGET = 0x30,  /* paths with different accesses join before the IP */
	DWT_BACKTRACK_CHECK_MASK = 0xf0,
};

/*
 * Resolves a sample whose IP lies in the module, which is loaded at its link-time addresses plus
 * load_bias. access->link_pc is the instruction that was stepped back to. The sample's pid, time
 * and callers are not used.
 */
DWT_API enum dwt_status dwt_module_backtrack(struct dwt_module *module, uint64_t load_bias,
					     const struct dwt_sample *sample,
					     struct dwt_access *access);

/* Such as "reg-loss". Of two codes, the walk's is named. Static, never NULL. */
DWT_API const char *dwt_backtrack_name(uint32_t code);

/* A phrase that tells a user what the code means, chosen likewise. Static, never NULL. */
DWT_API const char *dwt_backtrack_description(uint32_t code);

/* One word for an access: its run-time data address, or without one its code, below 0xFF. */
DWT_API uint64_t dwt_backtrack_pack(const struct dwt_access *access);

/* True, with the code, if the word holds one; false, with DWT_BACKTRACK_OK, for an address. */
DWT_API bool dwt_backtrack_unpack(uint64_t word, uint32_t *code);

/* In dwt_sample.period: the count is not to be trusted, and its sample is counted apart. */
#define DWT_COUNT_SUSPECT (UINT64_C(1) << 63)

/* The count, with DWT_COUNT_SUSPECT if it is above twice the period asked for, plus 2000. */
DWT_API uint64_t dwt_count_mark_suspect(uint64_t count, uint64_t period);

DWT_END_DECLS

#endif
