/* Where gcc and clang put the members of a struct, by the System V rules, and how to say so. */
#ifndef DWT_PROFILE_ARRANGEMENT_H
#define DWT_PROFILE_ARRANGEMENT_H

#include <dwtype/type.h>

#include "base/arena.h"
#include "base/text.h"

struct placed_member {
	struct dwt_member member; /* in its old place */
	size_t index;
	uint64_t alignment; /* in this struct */
	/* DWARF does not say whether a nested struct is packed, so its alignment may be less. */
	bool is_unsure;
	bool is_overlaid; /* empty and [[no_unique_address]]: at offset 0, and takes no room */

	uint64_t bit;	 /* where it now starts */
	uint64_t stated; /* the alignment that its declaration must state, or 0 */
	bool starts_run; /* a bit-field that shares no byte with those before it */
};

struct arrangement {
	const struct dwt_type *type;
	struct placed_member *fields; /* in the old order */
	size_t count;
	bool is_packed;
	bool is_cxx;
	bool is_go;
	const char *suffix; /* for its name in a declaration, or NULL */

	uint64_t size;
	uint64_t stated; /* the alignment that the declaration must state, or 0 */
};

/* A base or a vtable pointer, which the compiler puts first. */
static inline bool dwi_is_leading(const struct dwt_member *member)
{
	return member->flags & (DWT_MEMBER_BASE | DWT_MEMBER_ARTIFICIAL);
}

static inline uint64_t dwi_field_bits(const struct placed_member *field)
{
	return field->member.bit_size ? field->member.bit_size : 8 * field->member.size;
}

static inline uint64_t dwi_field_old_bit(const struct placed_member *field)
{
	return 8 * field->member.offset + field->member.bit_offset;
}

/* Reads the members of a struct or union, none of them placed yet. */
enum dwt_status dwi_arrangement_init(struct arrangement *arrangement, const struct dwt_type *type,
				     struct arena *arena);

/* Places the field after the bits in use, at no less than alignment, and returns its end. */
uint64_t dwi_arrangement_place(const struct arrangement *arrangement, struct placed_member *field,
			       uint64_t used_bits, uint64_t alignment);

/* Sets the size, once all fields are placed, and returns the alignment: at least that given. */
uint64_t dwi_arrangement_close(struct arrangement *arrangement, uint64_t used_bits,
			       uint64_t alignment);

/* Starts the comment after a type that stands in for one without a name. */
#define STAND_IN_COMMENT "/* the unnamed "

/*
 * Appends the declaration of a closed arrangement with its fields in that order. notes has a word
 * for each one's comment. DWT_UNSUPPORTED if it cannot be stated, DWT_MALFORMED if a name in it
 * is not fit for code.
 */
enum dwt_status dwi_arrangement_declare(const struct arrangement *arrangement,
					struct placed_member *const *order,
					const char *const *notes, struct text *text);

/* go_declaration.c: what that does for an arrangement that is_go. */
enum dwt_status dwi_declare_in_go(const struct arrangement *arrangement,
				  struct placed_member *const *order, const char *const *notes,
				  struct text *text);

#endif
