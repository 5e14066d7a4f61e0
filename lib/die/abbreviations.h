/* A unit's abbreviations, read as far as they are needed, with the size of each attribute. */
#ifndef DWT_DIE_ABBREVIATIONS_H
#define DWT_DIE_ABBREVIATIONS_H

#include "base/arena.h"
#include "base/map.h"
#include "base/reader.h"
#include "base/util.h"

enum {
	SIZE_VARIES = UINT8_MAX,
	ONE_BYTE_CODES = 128,
	COMMON_FORMS = 45, /* those of DWARF 5 */
	QUICK_NAMES = 128, /* the attributes below this have a bit each; the others share bit 0 */
};

struct attribute_form {
	uint16_t name, form;
	uint8_t size; /* or SIZE_VARIES */
};

struct abbreviation {
	int tag;
	bool has_children;
	uint32_t count;
	uint32_t fixed_count, fixed_size; /* of the attributes before the first whose size varies */
	int32_t sibling_offset;		  /* of a 4-byte DW_AT_sibling among those; else -1 */
	uint64_t names[QUICK_NAMES / 64];
	struct reader declaration; /* from the first attribute on */
	struct attribute_form attributes[];
};

struct form_sizes {
	uint8_t address, offset, reference;
	uint8_t by_form[COMMON_FORMS];
};

struct abbreviation_table {
	struct form_sizes sizes;
	struct reader unread;
	const struct abbreviation *by_small_code[ONE_BYTE_CODES];
	struct map by_code; /* the others */
};

/* Fills by_form from the other fields. */
void dwi_list_form_sizes(struct form_sizes *sizes);

/* Reads on until it has met the code. What it has read lives in the arena. */
enum dwt_status dwi_find_abbreviation(struct abbreviation_table *table, struct arena *arena,
				      uint64_t code, const struct abbreviation **abbreviation);

/* Steps over a value whose size varies. An unknown form fails the reader. */
void dwi_skip_value(const struct form_sizes *sizes, uint64_t form, struct reader *reader);

/* Where the value of the index-th attribute is, which must have DW_FORM_implicit_const. */
const uint8_t *dwi_implicit_value(const struct abbreviation *abbreviation, uint32_t index);

static inline bool dwi_abbreviation_has(const struct abbreviation *abbreviation, unsigned name)
{
	if (name < QUICK_NAMES)
		return abbreviation->names[name / 64] >> name % 64 & 1;
	for (uint32_t i = 0; (abbreviation->names[0] & 1) && i < abbreviation->count; i++)
		if (abbreviation->attributes[i].name == name)
			return true;
	return false;
}

#endif
