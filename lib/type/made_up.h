/*
 * Shapes for what a program has and its debug information leaves out, such as a closure or the
 * descriptor of an array. Names must last as long as the shapes. Out of memory, and for a NULL
 * name, each function gives NULL.
 */
#ifndef DWT_TYPE_MADE_UP_H
#define DWT_TYPE_MADE_UP_H

#include "type/build.h"

struct shape_maker {
	struct type_table *table;
	const struct language *language;
};

struct shape *dwi_make_up_scalar(struct shape_maker maker, const char *name,
				 enum dwt_type_kind kind, uint64_t size);

/* target may be NULL. */
struct shape *dwi_make_up_pointer(struct shape_maker maker, const char *name, struct shape *target);

/* A length of 0 is an unknown one. */
struct shape *dwi_make_up_array(struct shape_maker maker, struct shape *element, uint64_t length);

/* Copies the members. Those without a shape are left out. */
struct shape *dwi_make_up_struct(struct shape_maker maker, const char *name, uint64_t size,
				 const struct member_draft *members, size_t count);

#endif
