/* What linkers do on a machine: relocations, the PLT, and where thread-local data lies. */
#ifndef DWT_ARCH_LINKING_H
#define DWT_ARCH_LINKING_H

#include <dwtype/status.h>

#include "base/reader.h"

/* What the dynamic linker writes into a word: a GOT slot, or a pointer in constant data. */
enum slot_kind {
	SLOT_ADDRESS,
	SLOT_TLS_OFFSET,     /* from the thread pointer */
	SLOT_TLS_INDEX,	     /* the pair that __tls_get_addr takes */
	SLOT_TLS_DESCRIPTOR, /* its function returns the offset from the thread pointer */
};

/* What a relocation refers to. The first values are GOT slots, and equal enum slot_kind. */
enum referent {
	TO_GOT_ADDRESS = SLOT_ADDRESS,
	TO_GOT_TLS_OFFSET = SLOT_TLS_OFFSET,
	TO_GOT_TLS_INDEX = SLOT_TLS_INDEX,
	TO_GOT_TLS_DESCRIPTOR = SLOT_TLS_DESCRIPTOR,
	TO_GOT_TLS_BLOCK, /* the index of the start of the module's block */
	TO_SYMBOL,
	TO_THREAD_OFFSET,
	TO_BLOCK_OFFSET, /* in the module's TLS block, less tls_bias */
	TO_GOT,
	TO_LABELLED_VALUE, /* that of the FROM_LABELLED_PLACE relocation at the symbol */
};

/* What the value is counted from. */
enum baseline {
	FROM_ZERO,
	FROM_PLACE,
	FROM_PAGE, /* both addresses are rounded down to 4 KiB */
	FROM_GOT,
	FROM_LABELLED_PLACE, /* as FROM_PLACE; other relocations take the rest of the value */
	ADDED_TO_FIELD,
	TAKEN_FROM_FIELD,
};

struct relocation_rule {
	uint16_t type;
	uint8_t referent, baseline;
	uint8_t size;	  /* of the word that is changed */
	uint8_t shift;	  /* low bits of the value that are dropped */
	uint8_t position; /* of the field in the word */
	uint8_t bits;	  /* of the value that are stored there */
	/* If the lowest bits are kept in a field of their own: where, and how many. */
	uint8_t apart_position, apart_bits;
};

/* The fields of a rule, from `size` on, that fills a whole word. */
#define WORD32 4, 0, 0, 32, 0, 0
#define WORD64 8, 0, 0, 64, 0, 0

/* What the dynamic linker does for a relocation. */
enum load_action {
	LOAD_IGNORED,
	LOAD_ADD_BASE,
	LOAD_ADD_BASE_IN_PLACE, /* RELR: the addend is in the word */
	LOAD_CALL_RESOLVER,
	LOAD_BIND_SYMBOL,
	LOAD_BIND_TLS_OFFSET,
	LOAD_BIND_TLS_MODULE,
	LOAD_BIND_TLS_DESCRIPTOR,
};

struct load_rule {
	unsigned type;
	enum load_action action;
};

/* Hears of a PLT entry, and of the GOT slot that it jumps through, which is 0 if unknown. */
typedef enum dwt_status stub_visitor(void *data, uint64_t address, uint64_t size, uint64_t slot);

struct linking {
	const struct relocation_rule *rules; /* of object files */
	size_t rule_count;
	const struct load_rule *load_rules;
	size_t load_rule_count;
	/*
	 * A reference to the GOT adds its addend to what the slot holds, not to the slot's address.
	 */
	bool has_addend_in_slot;
	/* The type that a section of unwind data may have, besides SHT_PROGBITS; else 0. */
	unsigned unwind_section_type;
	/* In the place of dwi_relocation_store, with `room` bytes left in the section; may be NULL.
	 */
	void (*store)(const struct relocation_rule *rule, uint64_t value, uint8_t *place,
		      size_t room);

	/* What the global register points to, and a section that extends the GOT; each may be NULL.
	 */
	const char *global_symbol, *table_section;
	/* How far into a function its own module may call it, past the setting of that register. */
	uint8_t local_entry_offset;

	/* Where stubs have symbols: the name of the function that one leads to, or NULL. Else NULL.
	 */
	const char *(*stub_target)(const char *symbol);
	/* Where they have none: visits the entries of a PLT section that lies at address. */
	enum dwt_status (*walk_stubs)(struct reader code, uint64_t address, stub_visitor *visit,
				      void *data);
	/* Where an executable's TLS block starts, from the thread pointer. */
	int64_t (*tls_start)(uint64_t size, uint64_t alignment);
	/* What __tls_get_addr adds to the offset that it is given. */
	uint16_t tls_bias;
};

/* NULL if the type is unknown. */
const struct relocation_rule *dwi_relocation_rule(const struct linking *linking, unsigned type);

/* The word at place that the rule changes. */
uint64_t dwi_relocation_word(const struct relocation_rule *rule, const uint8_t *place);

/* Stores the value in the rule's field of the word at place. */
void dwi_relocation_store(const struct relocation_rule *rule, uint64_t value, uint8_t *place);

/* LOAD_IGNORED if the type is unknown. */
enum load_action dwi_load_action(const struct linking *linking, unsigned type);

#endif
