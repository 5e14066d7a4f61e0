/* Follows an access down through the members of its type. */
#ifndef DWT_PROFILE_SPOT_H
#define DWT_PROFILE_SPOT_H

#include "type/member_path.h"

enum {
	DEEPEST_NESTING = 32
};

/* Where an access starts, seen from one level of nesting. */
struct spot {
	struct member_start start;
	const uint32_t *steps; /* what is left of its path */
	uint32_t step_count;
};

/* The bytes and bits of a member, from the start of the outermost type. */
struct extent {
	uint64_t offset;
	uint64_t size;
	uint32_t bit_offset;
	uint32_t bit_size;
};

/* The spot of an access in its outermost type. The path must outlive it. */
struct spot dwi_spot(const struct dwt_access *access, const struct member_path *path);

/*
 * Moves the spot into the direct member that holds it, and gives that member's index. If none
 * does, or a union's arms cannot be told apart, gives how many members start before the spot.
 */
bool dwi_spot_enter_member(struct spot *spot, const struct dwt_type *type, size_t *index);

/* Moves a spot in an array into its first element, whose type is returned. Others stay put. */
const struct dwt_type *dwi_spot_enter_element(struct spot *spot, const struct dwt_type *type);

/*
 * Whether the spot is in the wanted type, or in one of that type which types of a library hold, as
 * a container's node does. If so, it is moved there.
 */
bool dwi_spot_enter_wrapped(struct spot *spot, const struct dwt_type *type,
			    const struct dwt_type *wanted);

/* The member that a resolved access names; the access itself where the layout does not show it. */
struct extent dwi_member_extent(const struct dwt_access *access, const struct member_path *path);

#endif
