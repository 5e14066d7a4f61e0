/* The way from an interned type down to one of its members, as data, and how it is spelled. */
#ifndef DWT_TYPE_MEMBER_PATH_H
#define DWT_TYPE_MEMBER_PATH_H

#include <dwtype/access.h>

#include "base/text.h"

enum {
	MAX_PATH_STEPS = 32
};

/* A step that enters an array. Any other is the index of a member. */
#define STEP_ELEMENT UINT32_MAX

struct member_path {
	uint32_t steps[MAX_PATH_STEPS];
	uint8_t length;
	bool is_whole; /* it leads to the one member that was accessed, not just towards it */
};

/* Where an access starts within a type. */
struct member_start {
	uint64_t offset;
	uint32_t bit_offset;
	uint32_t bit_size; /* 0 unless it is known to be of a bit-field */
};

/*
 * The path of a resolved access. The public struct has room only for its spelling, so this finds
 * the path to that offset which is spelled so. Of union arms that are given as alternatives, it is
 * the part that they share. False when out of memory.
 */
bool dwi_path_of_access(const struct dwt_access *access, struct member_path *path);

/*
 * The direct member that holds the start, where no path says which. If none does, or it is one of
 * several arms of a union, this is false and *index is how many members start before it.
 */
bool dwi_member_holding(const struct dwt_type *type, struct member_start start, size_t *index);

/* The member of that index, which must exist. */
struct dwt_member dwi_member_at(const struct dwt_type *type, size_t index);

/* The type itself, or of an array of any dimensions the element. */
const struct dwt_type *dwi_innermost_element(const struct dwt_type *type);

/* Spells a path a step at a time. A zeroed one is ready; the caller frees the text. */
struct path_spelling {
	struct text text;
	size_t start;	  /* of the current path in the text */
	const char *base; /* the plain name of the base class that was just entered, or NULL */
};

void dwi_spell_element(struct path_spelling *spelling);

/* flags are enum dwt_member_flags; type_name is the plain one, and matters for a base. */
void dwi_spell_member(struct path_spelling *spelling, const char *name, unsigned flags,
		      const char *type_name);

/* Spells the way to an offset, as far as only one member holds it. */
void dwi_spell_offset(struct path_spelling *spelling, const struct dwt_type *type, uint64_t offset);

#endif
