/*
 * Owners as lasting objects: what they are called, and which part of a container an access is in.
 */
#ifndef DWT_TYPE_OWNER_H
#define DWT_TYPE_OWNER_H

#include "base/environment.h"

/* How the pointer of an access leads back to an owner, or as far as an argument of its function. */
struct lead {
	const struct dwt_owner *owner; /* plain: without a part, and named without "[]" */
	uint8_t argument;	       /* counted from 1; else 0 */
	uint8_t loads;		       /* of pointers between that and the access, up to 2 */
	bool is_array;		       /* the first of those points to an array */
	bool is_counts;		       /* the last one points to a shared pointer's counts */
	bool is_direct;		       /* the pointer is just the argument plus offset */
	int16_t offset;
};

static inline bool dwi_same_lead(struct lead left, struct lead right)
{
	return left.owner == right.owner && left.argument == right.argument;
}

/* The lead that goes `inner`'s way from what `outer` leads to. */
static inline struct lead dwi_extend_lead(struct lead outer, struct lead inner)
{
	outer.is_array |= inner.is_array && outer.loads <= 1;
	outer.is_direct &= inner.is_direct &&
			   outer.offset + inner.offset == (int16_t)(outer.offset + inner.offset);
	outer.offset = (int16_t)(outer.offset + inner.offset);
	outer.is_counts = inner.loads ? inner.is_counts : outer.is_counts;
	outer.loads = MIN(outer.loads + inner.loads, 2);
	return outer;
}

/* The plain owner with the fields up to `container`, which must last. NULL when out of memory. */
const struct dwt_owner *dwi_intern_owner(struct environment *env, struct dwt_owner fields);

/* The same owner for one part of its container or, with DWT_PART_NONE, as an array. */
const struct dwt_owner *dwi_owner_variant(struct environment *env, const struct dwt_owner *plain,
					  enum dwt_part part);
bool dwi_owner_is_variant(const struct dwt_owner *owner);

/* The owner of an access to that member of that type. NULL when out of memory. */
const struct dwt_owner *dwi_owner_of_lead(struct environment *env, struct lead lead,
					  const struct dwt_type *type, const char *member);

#endif
