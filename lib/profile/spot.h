/* Follows an access down through the members of its type. */
#ifndef DWT_PROFILE_SPOT_H
#define DWT_PROFILE_SPOT_H

#include <dwtype/access.h>

enum {
	DEEPEST_NESTING = 32
};

/* Where an access starts, seen from one level of nesting. */
struct spot {
	uint64_t offset;
	uint32_t bit_offset;
	uint32_t bit_size;
	/* What is left of the member path. It decides only where members overlap. */
	const char *path;
	const char *path_end;
};

/* The bytes and bits of a member, from the start of the outermost type. */
struct extent {
	uint64_t offset;
	uint64_t size;
	uint32_t bit_offset;
	uint32_t bit_size;
};

/* The member of that index, which must exist. */
struct dwt_member dwi_member_at(const struct dwt_type *type, size_t index);

/* The type itself, or of an array of any dimensions the element. */
const struct dwt_type *dwi_innermost_element(const struct dwt_type *type);

/* path may be NULL. Of several candidates joined by "|", the part that all share is kept. */
struct spot dwi_spot(uint64_t offset, uint32_t bit_offset, uint32_t bit_size, const char *path);

/*
 * Moves the spot into the direct member that holds it, and gives that member's index. If none
 * does, or a union's arms cannot be told apart, gives how many members start before the spot.
 */
bool dwi_spot_enter_member(struct spot *spot, const struct dwt_type *type, size_t *index);

/* Moves a spot in an array into its first element, whose type is returned. Others stay put. */
const struct dwt_type *dwi_spot_enter_element(struct spot *spot, const struct dwt_type *type);

/* The member that a resolved access names; the access itself where the layout does not show it. */
struct extent dwi_member_extent(const struct dwt_access *access);

#endif
