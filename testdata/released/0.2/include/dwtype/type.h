/* Types and their layouts. */
#ifndef DWTYPE_TYPE_H
#define DWTYPE_TYPE_H

#include <dwtype/status.h>

DWT_BEGIN_DECLS

/*
 * Types with the same qualified name and layout are one object, across units and modules, so
 * pointers to them can be compared. A type and its strings live as long as its context.
 * Typedefs and qualifiers are looked through; an unnamed struct takes the name of its typedef.
 */
struct dwt_type;

enum dwt_type_kind {
	DWT_TYPE_OTHER,
	DWT_TYPE_INTEGER, /* also bool, characters and enums */
	DWT_TYPE_FLOAT,
	DWT_TYPE_POINTER, /* also references */
	DWT_TYPE_ARRAY,
	DWT_TYPE_STRUCT, /* also classes */
	DWT_TYPE_UNION,	 /* also Rust enums, whose variants overlap */
};

enum dwt_member_flags {
	DWT_MEMBER_BASE = 1 << 0,	/* a base class */
	DWT_MEMBER_VIRTUAL = 1 << 1,	/* a virtual base: its offset is not fixed, and reads 0 */
	DWT_MEMBER_ARTIFICIAL = 1 << 2, /* made by the compiler, as a vtable pointer is */
};

struct dwt_member {
	size_t struct_size;
	const char *name; /* NULL for a base class or an anonymous aggregate */
	const struct dwt_type *type;
	/* As in C, with typedef names, without bit width or semicolon: "size_t slots[4]". */
	const char *declaration;
	uint64_t offset;     /* bytes; for a bit-field, of the byte that holds its first bit */
	uint64_t size;	     /* bytes; for a bit-field, those that its bits touch */
	uint64_t alignment;  /* bytes, with any alignas; before any packing of its struct */
	uint32_t bit_offset; /* of a bit-field, from the lowest bit of the byte at offset */
	uint32_t bit_size;   /* 0 unless a bit-field */
	uint32_t flags;	     /* enum dwt_member_flags */
};

/* Small, dense and above 0: fit for indexing an array. Meaningful within one context. */
DWT_API uint32_t dwt_type_id(const struct dwt_type *type);

/*
 * Since 0.2. A hash of the qualified name and the layout, for a key across contexts: it is the same
 * on every host and in every later version.
 */
DWT_API uint64_t dwt_type_hash(const struct dwt_type *type);

/* Such as "struct node", "net::Node" or "char *"; never NULL. */
DWT_API const char *dwt_type_name(const struct dwt_type *type);

/* What sort of type this is. */
DWT_API enum dwt_type_kind dwt_type_kind(const struct dwt_type *type);

/* In bytes; 0 for a flexible array. */
DWT_API uint64_t dwt_type_size(const struct dwt_type *type);

/* In bytes: as declared, else what the members need; 1 for a struct whose layout is packed. */
DWT_API uint64_t dwt_type_alignment(const struct dwt_type *type);

/* An array's element, itself an array if there are more dimensions; NULL for other kinds. */
DWT_API const struct dwt_type *dwt_type_element(const struct dwt_type *type);

/* How many direct members and bases take room in a struct or union; 0 for other kinds. */
DWT_API size_t dwt_type_member_count(const struct dwt_type *type);

/* The direct member of that index, by rising offset. DWT_NOT_FOUND past the last one. */
DWT_API enum dwt_status dwt_type_member(const struct dwt_type *type, size_t index,
					struct dwt_member *member);

DWT_END_DECLS

#endif
