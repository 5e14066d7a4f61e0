/* Types whose insides tell people nothing: wrappers of one member, and a library's own. */
#ifndef DWT_TYPE_WRAPPERS_H
#define DWT_TYPE_WRAPPERS_H

#include "type/member_path.h"

/* A struct without data; any byte is there to give it an address. Each type costs 1 of budget. */
bool dwi_type_is_empty(const struct dwt_type *type, unsigned *budget);

/* Whether just one member holds anything, and if so which. */
bool dwi_type_wraps(const struct dwt_type *type, size_t *index);

/* Whether nothing within it has a name that people would know. */
bool dwi_type_is_opaque(const struct dwt_type *type);

/* Spells the steps from the type, leaving out those within such types. */
void dwi_spell_for_people(struct path_spelling *spelling, const struct dwt_type *type,
			  const uint32_t *steps, uint32_t count);

#endif
