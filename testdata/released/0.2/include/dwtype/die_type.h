/* Types and their layout. The conventions are in dwtype/die.h. */
#ifndef DWTYPE_DIE_TYPE_H
#define DWTYPE_DIE_TYPE_H

#include <elfutils/libdw.h>

#include <dwtype/status.h>

DWT_BEGIN_DECLS

/* Wherever a type is returned, void is DWT_NOT_FOUND and a type unit's stub is seen through. */

/* One step along DW_AT_type, following origin and specification links to find it. */
DWT_API enum dwt_status dwt_die_get_type(Dwarf_Die *die, Dwarf_Die *type);

/* One step, then past qualifiers (const, volatile, restrict, atomic and the like). */
DWT_API enum dwt_status dwt_die_get_unqualified_type(Dwarf_Die *die, Dwarf_Die *type);

/* One step, then past qualifiers and typedefs. Given a pointer type, this is the pointee. */
DWT_API enum dwt_status dwt_die_get_real_type(Dwarf_Die *die, Dwarf_Die *type);

/* The type itself without qualifiers and typedefs: no step is taken first. */
DWT_API enum dwt_status dwt_die_peel_type(Dwarf_Die *type, Dwarf_Die *peeled);

/* The peeled type if it is a pointer, a reference or an array; else DWT_NOT_FOUND. */
DWT_API enum dwt_status dwt_die_get_pointer_type(Dwarf_Die *type, Dwarf_Die *pointer);

/* Whether the peeled type is a signed integer or fixed-point type, or an enum based on one. */
DWT_API bool dwt_die_is_signed_type(Dwarf_Die *type);

/*
 * The size in bytes. An array of unknown or variable length has size 0; void, a function and a
 * type that is only declared are DWT_NOT_FOUND.
 */
DWT_API enum dwt_status dwt_die_get_type_size(Dwarf_Die *type, uint64_t *size);

/*
 * The element counts of an array type, outermost first; an unknown or variable one is 0. *count
 * is the number of dimensions, at least 1; no more than `capacity` of them are stored.
 */
DWT_API enum dwt_status dwt_die_get_array_bounds(Dwarf_Die *array, uint64_t *bounds,
						 size_t capacity, size_t *count);

/*
 * Reopens a DIE from its dwarf_dieoffset() in .debug_info, of `dwarf` or else of its dwz file.
 * DWT_NOT_FOUND unless a DIE with that tag is there. For a DIE of a split unit, pass the handle
 * that dwarf_cu_getdwarf() gave for it.
 */
DWT_API enum dwt_status dwt_die_get_type_die(Dwarf *dwarf, uint64_t offset, int tag,
					     bool is_from_alt, Dwarf_Die *type);

/* A data member or a base class. */
struct dwt_die_member {
	size_t struct_size;
	Dwarf_Die die;	     /* DW_TAG_member or DW_TAG_inheritance */
	const char *name;    /* NULL if anonymous or a base */
	uint64_t offset;     /* of a bit-field, the byte with its first bit; of a virtual base, 0 */
	uint32_t bit_offset; /* 0 to 7, from that byte's lowest bit (big-endian: its highest) */
	uint32_t bit_size;   /* 0 unless a bit-field */
	/* Where a virtual base's offset is stored, from the vptr's target: negative, or 0 if
	 * unknown. */
	int64_t vtable_offset;
	bool is_base;
	bool is_virtual;
	bool is_artificial; /* made by the compiler: a vptr, or a Rust enum's discriminant */
	bool is_variant;    /* one alternative of a Rust enum, which overlaps the others */
	/* Since 0.2. A variant without a value stands for all that the others do not have. */
	bool has_discriminant_value;
	uint64_t discriminant_value;
};

/*
 * Visits the direct members and bases of a struct, class or union in DIE order. Static members,
 * and members whose place is computed at run time (other than virtual bases), are left out.
 */
DWT_API enum dwt_status
dwt_die_walk_members(Dwarf_Die *aggregate,
		     enum dwt_status (*visit)(void *data, const struct dwt_die_member *member),
		     void *data);

/*
 * The byte offset of a member or base in its parent: 0 in a union, and for a bit-field the byte
 * with its first bit. DWT_NOT_FOUND for a static member, DWT_UNSUPPORTED for a virtual base.
 */
DWT_API enum dwt_status dwt_die_get_data_member_location(Dwarf_Die *member, uint64_t *offset);

/*
 * The data member of that name, be it direct, inside an anonymous struct or union, or inherited.
 * Its offset counts from the start of `aggregate`. DWT_UNSUPPORTED if it is in a virtual base.
 */
DWT_API enum dwt_status dwt_die_find_member(Dwarf_Die *aggregate, const char *name,
					    struct dwt_die_member *member);

/*
 * The innermost member or element that covers a byte of the type: its path, such as "link.next"
 * or "slot[3].seq" ("" in a scalar), its peeled type, and the offset that remains within it.
 *
 * Bases and anonymous members add nothing to the path. In a union, or among bit-fields that share
 * the byte, the first member that covers it is taken. A flexible array covers all that follows it,
 * and a member whose type is only declared covers all up to the next. Padding and virtual bases
 * are DWT_NOT_FOUND.
 */
DWT_API enum dwt_status dwt_die_get_member_path(Dwarf_Die *type, uint64_t offset, char **path,
						Dwarf_Die *member_type, uint64_t *remainder);

/* That member's type alone. */
DWT_API enum dwt_status dwt_die_get_member_type(Dwarf_Die *type, uint64_t offset,
						Dwarf_Die *member_type);

/* The same in what a pointer or reference type points to, or in an array type itself. */
DWT_API enum dwt_status dwt_die_deref_ptr_type(Dwarf_Die *pointer, uint64_t offset,
					       Dwarf_Die *member_type);

DWT_END_DECLS

#endif
