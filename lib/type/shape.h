/*
 * A shape is a type as one unit describes it, read lazily. Unlike an interned type it knows what
 * its pointers point to, which may differ between two units' copies of one layout. NULL stands
 * for void and for what cannot be read. Shapes last until dwi_types_forget().
 */
#ifndef DWT_TYPE_SHAPE_H
#define DWT_TYPE_SHAPE_H

#include <dwtype/type.h>

#include "type/table.h"

enum {
	SHAPE_FUNCTION = DWT_TYPE_UNION + 1,
	SHAPE_VTABLE, /* what the vtable pointer of `target` points to */

	MAX_TYPE_DEPTH = 48, /* members within members */
};

/* Larger objects are taken for damage; sums of such sizes cannot overflow. */
#define MAX_OBJECT_SIZE (UINT64_C(1) << 48)

struct field {
	uint64_t offset;
	uint64_t size;
	uint64_t reach;	  /* the furthest end among this field and those before it */
	const char *name; /* libdw's */
	struct shape *shape;
	int32_t vtable_offset; /* of a virtual base */
	uint32_t order;	       /* among the DIE's members */
	uint16_t bit_size;
	uint8_t bit_offset;
	uint8_t flags; /* enum dwt_member_flags */
};

enum open_end {
	END_CLOSED,
	END_ONE_ELEMENT, /* in an array of one element, which older C lets run on */
	END_FLEXIBLE,
};

struct shape {
	Dwarf_Die die;
	uint64_t size;
	const char *typedef_name; /* of an unnamed type */
	struct shape *target;	  /* an array's element; see also dwi_shape_pointee() */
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
	bool is_raw_storage : 1;
	bool has_bit_fields : 1; /* at any depth */
};

bool dwi_is_aggregate_tag(int tag);

static inline bool dwi_shape_is_aggregate(const struct shape *shape)
{
	return shape->kind == DWT_TYPE_STRUCT || shape->kind == DWT_TYPE_UNION;
}

/* The shape of a type, or of a function. */
struct shape *dwi_shape_of(struct type_table *table, Dwarf_Die *type);

/* The shape of the DW_AT_type of a variable, member, function or pointer. */
struct shape *dwi_shape_of_type_of(struct type_table *table, Dwarf_Die *die);

/* What a pointer or reference points to; NULL for other shapes. */
struct shape *dwi_shape_pointee(struct type_table *table, struct shape *pointer);

/* The definition of a declared type; the shape itself if it is defined, or if none is found. */
struct shape *dwi_shape_complete(struct type_table *table, struct shape *shape);

/* Reads the fields of an aggregate, or of an array's element, and of all that they hold. */
void dwi_shape_load(struct type_table *table, struct shape *shape);

/* The innermost element of an array; any other shape itself. */
struct shape *dwi_shape_without_arrays(struct shape *shape);

/* The lasting form of a shape; NULL only when out of memory. */
const struct dwt_type *dwi_shape_intern(struct type_table *table, struct shape *shape);

/* Whether both have the same qualified name and layout. */
bool dwi_shape_same(struct type_table *table, struct shape *left, struct shape *right);

/* The shape of a pointer to the class's vtable. */
struct shape *dwi_shape_vtable_pointer(struct type_table *table, struct shape *class);

/* What a slot of a vtable holds; its offset is from where the vtable pointer points. */
struct vtable_slot {
	struct shape *function;	    /* a virtual function */
	struct shape *virtual_base; /* or the offset of this base */
};

struct vtable_slot dwi_vtable_slot(struct type_table *table, struct shape *vtable, int64_t offset);

/* A type that holds another by value. */
struct embedding {
	struct shape *outer;
	uint64_t offset;
};

/*
 * Lists the aggregates of `unit` that hold `inner` directly, as a member or base. Writes at most
 * capacity of them, and returns how many there are.
 */
size_t dwi_shape_find_embeddings(struct type_table *table, Dwarf_Die *unit, struct shape *inner,
				 struct embedding *embeddings, size_t capacity);

#endif
