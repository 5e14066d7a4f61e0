/*
 * How a debug format makes shapes. Each function gives NULL, or does nothing, when out of memory.
 */
#ifndef DWT_TYPE_BUILD_H
#define DWT_TYPE_BUILD_H

#include "type/shape.h"

enum {
	MAX_DIMENSIONS = 16
};

/* The shape that was made for an entry's key, or NULL. */
static inline struct shape *dwi_shape_known(const struct type_table *table, const void *key)
{
	return dwi_map_get(&table->shapes, (uintptr_t)key);
}

/* A shape of no size and of DWT_TYPE_OTHER, for the caller to fill in, known by the entry's key. */
struct shape *dwi_shape_create(const struct debug_entry *entry, const struct language *language);

/* A second shape for an unnamed aggregate, under the name and the key of a typedef. */
struct shape *dwi_shape_create_alias(const struct shape *unnamed, const char *name,
				     const void *key);

/* Makes the shape known by a further key, such as that of a typedef of it. */
void dwi_shape_add_key(struct type_table *table, struct shape *shape, const void *key);

/*
 * Turns a new shape into an array; a bound of 0 is an unknown one. It stays as it was if there
 * are too many dimensions, if it is too large, or if it would hold itself.
 */
void dwi_shape_make_array(struct shape *array, struct shape *element, const uint64_t *bounds,
			  size_t count);

/* A member or base, as a format reads it. */
struct member_draft {
	const char *name;      /* lasts as long as the module */
	struct shape *shape;   /* not needed for a vtable pointer */
	uint64_t offset;       /* not needed for a virtual base */
	int32_t vtable_offset; /* where a vtable has the offset of a virtual base */
	uint16_t bit_size;     /* 0 unless a bit-field */
	uint8_t bit_offset;    /* from the lowest bit of the byte at offset */
	uint8_t flags;	       /* enum dwt_member_flags */
	bool is_variant;       /* it overlaps the others, as the variants of a Rust enum do */
	bool is_vtable_pointer;
	bool has_tag;
	uint64_t tag; /* the value of the discriminant that selects this variant */
};

/* Adds a member, or leaves out one that cannot be real. False when out of memory. */
bool dwi_layout_add(struct layout_builder *builder, const struct member_draft *member);

#endif
