/* The inside of an interned type, which never changes once it is whole. */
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
	uint32_t id; /* 0 until the type is whole */
	enum dwt_type_kind kind;
	uint8_t library_role; /* enum library_role */
	bool is_own;	      /* a struct or union that the program has declared, and named */
	bool holds_container; /* at any depth, or is one */
	bool is_foreign;      /* a struct that a header of the system or the toolchain declares */
	bool may_hide_atomic; /* a struct whose debug information cannot say _Atomic */
};

static inline bool dwi_type_is_container(const struct dwt_type *type)
{
	return type->library_role >= LIBRARY_CONTAINER;
}

#endif
