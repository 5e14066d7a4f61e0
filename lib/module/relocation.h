/* The relocations of object files on x86-64 and AArch64, as their ABIs define them. */
#ifndef DWT_MODULE_RELOCATION_H
#define DWT_MODULE_RELOCATION_H

#include "module/image.h"

/* What a relocation refers to. The first values are GOT slots, and equal enum slot_kind. */
enum referent {
	TO_GOT_ADDRESS = SLOT_ADDRESS,
	TO_GOT_TLS_OFFSET = SLOT_TLS_OFFSET,
	TO_GOT_TLS_INDEX = SLOT_TLS_INDEX,
	TO_GOT_TLS_DESCRIPTOR = SLOT_TLS_DESCRIPTOR,
	TO_GOT_TLS_BLOCK, /* the index of the start of the module's block */
	TO_SYMBOL,
	TO_THREAD_OFFSET,
	TO_GOT,
};

/* What the value is counted from. */
enum baseline {
	FROM_ZERO,
	FROM_PLACE,
	FROM_PAGE, /* both addresses are rounded down to 4 KiB */
	FROM_GOT,
};

struct relocation_rule {
	uint16_t type;
	uint8_t referent, baseline;
	uint8_t size;	  /* of the word that is changed */
	uint8_t shift;	  /* low bits of the value that are dropped */
	uint8_t position; /* of the field in the word */
	uint8_t bits;	  /* of the value that are stored */
};

/* NULL if the type is unknown. */
const struct relocation_rule *dwi_relocation_rule(unsigned machine, unsigned type);

/* Stores the value in the rule's field of the word at place. */
void dwi_relocation_store(const struct relocation_rule *rule, uint64_t value, uint8_t *place);

#endif
