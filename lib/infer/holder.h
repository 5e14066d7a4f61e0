/* Which member or variable to name for a place in memory. owners.c follows pointers to them. */
#ifndef DWT_INFER_HOLDER_H
#define DWT_INFER_HOLDER_H

#include "infer/inference.h"

/* A place within an object, with the shapes on the way: step i leads from shapes[i] to the next. */
struct holding {
	struct pointing object;
	struct path path;
	struct shape *shapes[MAX_PATH_STEPS + 1];
	bool is_element;		 /* the object is one of an array */
	const struct location *variable; /* if the object is a local that may own memory */
};

/* The place that a choice names; of several union arms, the part that they share. */
void dwi_holding_of_choice(const struct inference *in, struct value address, uint32_t step,
			   const struct choice *choice, struct holding *holding);

/* That far into the variable, or piece of one, that a location describes. False if nothing is. */
bool dwi_holding_of_location(const struct location *location, uint64_t offset, uint32_t size,
			     struct holding *holding);

/* Shortens the path to the first part of that shape. False, and no change, if it meets none. */
bool dwi_holding_cut_at(struct holding *holding, struct shape *part);

/* The outermost standard container on the way, or NULL. */
const struct dwt_type *dwi_container_on_path(const struct holding *holding);

/* The member of one of the program's structs that the place is, or lies in; else NULL. */
const struct dwt_owner *dwi_name_member(struct inference *in, const struct holding *holding);

/* The path, without the inside of the library's type that it ends in. */
const char *dwi_spell_to_library(struct inference *in, const struct holding *holding);

/* The object as a variable: a global, or a container or array among the program's locals. */
const struct dwt_owner *dwi_name_variable(struct inference *in, const struct holding *holding);

#endif
