/* The inside of an interned type, which never changes. */
#ifndef DWT_TYPE_INTERNED_H
#define DWT_TYPE_INTERNED_H

#include <dwtype/type.h>

#include "base/util.h"
#include "lang/language.h"
#include "lang/library.h"

struct dwt_type {
	const char *name;
	const char *plain_name; /* of an aggregate, without keyword or scopes; may be NULL */
	const struct dwt_type *element;
	const struct dwt_member *members;
	const struct language *language; /* of a struct: that of the first unit it was met in */
	size_t member_count;
	uint64_t size;
	uint64_t alignment;
	uint64_t hash;
	uint32_t id;
	enum dwt_type_kind kind;
	uint16_t height;      /* of the members and elements within each other */
	uint8_t shape_kind;   /* the same as kind, unless that is DWT_TYPE_OTHER */
	uint8_t library_role; /* enum library_role */
	bool is_own;	      /* a struct or union that the program has declared, and named */
	bool holds_container; /* at any depth, or is one */
	bool is_foreign;      /* a struct that a header of the system or the toolchain declares */
	bool may_hide_atomic; /* a struct whose debug information cannot say _Atomic */
	bool is_declaration;
	bool has_variants; /* as for a shape */
};

struct type_table;

/*
 * The one lasting type of that name and layout; NULL when out of memory. The draft's strings and
 * types must last. Its id, hash, kind, height, role and holds_container are worked out here.
 */
const struct dwt_type *dwi_intern_type(struct type_table *table, const struct dwt_type *draft);

static inline bool dwi_type_is_container(const struct dwt_type *type)
{
	return type->library_role >= LIBRARY_CONTAINER;
}

#endif
