/*
 * A shape is a type as one unit describes it, read lazily. Unlike an interned type it knows what
 * its pointers point to, which may differ between two units' copies of one layout. NULL stands
 * for void and for what cannot be read. Shapes last until dwi_types_forget().
 */
#ifndef DWT_TYPE_SHAPE_H
#define DWT_TYPE_SHAPE_H

#include <dwtype/type.h>

#include "lang/language.h"
#include "type/source.h"

enum {
	SHAPE_FUNCTION = DWT_TYPE_UNION + 1,
	SHAPE_VTABLE, /* what the vtable pointer of `target` points to */

	MAX_TYPE_DEPTH = 48, /* members within members */
	LARGEST_SCALAR = 16, /* no scalar needs more alignment */
};

/* Larger objects are taken for damage; sums of such sizes cannot overflow. */
#define MAX_OBJECT_SIZE (UINT64_C(1) << 48)

/* The largest power of two that divides size, up to limit. */
static inline uint64_t dwi_natural_alignment(uint64_t size, uint64_t limit)
{
	return size ? MIN(size & -size, limit) : 1;
}

struct field {
	uint64_t offset;
	uint64_t size;
	uint64_t reach;	  /* the furthest end among this field and those before it */
	const char *name; /* lasts as long as the module */
	struct shape *shape;
	int32_t vtable_offset; /* of a virtual base */
	uint32_t order;	       /* in the order of declaration */
	uint16_t bit_size;
	uint8_t bit_offset;
	uint8_t flags; /* enum dwt_member_flags */
	bool is_variant;
	bool has_tag; /* a variant without one is there whenever no other is */
	uint64_t tag; /* the value of the discriminant that selects it */
};

enum open_end {
	END_CLOSED,
	END_ONE_ELEMENT, /* in an array of one element, which older C lets run on */
	END_FLEXIBLE,
};

struct shape {
	struct debug_entry entry;
	const struct language *language;
	uint64_t size;
	const char *name;	  /* of an aggregate or function, without its scopes; may be NULL */
	const char *typedef_name; /* of an unnamed type */
	struct shape *target;	  /* an array's element, or whose methods a table has */
	const struct dwt_type *interned;

	/* After dwi_shape_load(). Virtual bases follow the field_count others. */
	struct field *fields;
	uint32_t field_count;
	uint16_t virtual_base_count;
	uint8_t open_end; /* enum open_end */
	uint8_t height;	  /* of the members within its members; of an array, its dimensions */

	uint8_t kind; /* enum dwt_type_kind, or SHAPE_ */
	bool is_declaration : 1;
	bool is_loaded : 1;
	bool is_loading : 1;
	bool has_target : 1;
	bool is_vtable_pointer : 1;
	bool is_raw_storage : 1;
	bool is_made_up : 1;	 /* no debug information has it: see made_up.h */
	bool is_complex : 1;	 /* a pair of floating-point numbers */
	bool is_vector : 1;	 /* an array that one register holds */
	bool has_variants : 1;	 /* a union whose discriminant says which member is there */
	bool has_bit_fields : 1; /* at any depth */
};

static inline const struct type_reader *reader_of(const struct shape *shape)
{
	return shape->entry.source->reader;
}

static inline struct type_table *table_of(const struct shape *shape)
{
	return shape->entry.source->table;
}

static inline bool dwi_shape_is_aggregate(const struct shape *shape)
{
	return shape->kind == DWT_TYPE_STRUCT || shape->kind == DWT_TYPE_UNION;
}

/* What a pointer or reference points to; NULL for other shapes. */
struct shape *dwi_shape_pointee(struct shape *pointer);

/* The definition of a declared type; the shape itself if it is defined, or if none is found. */
struct shape *dwi_shape_complete(struct shape *shape);

/* Reads the fields of an aggregate, or of an array's element, and of all that they hold. */
void dwi_shape_load(struct shape *shape);

/* The innermost element of an array; any other shape itself. */
struct shape *dwi_shape_without_arrays(struct shape *shape);

/* The lasting form of a shape; NULL only when out of memory. */
const struct dwt_type *dwi_shape_intern(struct shape *shape);

/* Whether both have the same qualified name and layout. */
bool dwi_shape_same(struct shape *left, struct shape *right);

/* The shape of a pointer to the class's vtable. */
struct shape *dwi_shape_vtable_pointer(struct shape *class);

/* What a slot of a vtable holds; its offset is from where the vtable pointer points. */
struct vtable_slot {
	struct shape *function;	    /* a virtual function */
	struct shape *virtual_base; /* or the offset of this base */
};

struct vtable_slot dwi_vtable_slot(struct shape *vtable, int64_t offset);

#endif
