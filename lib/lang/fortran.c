/* Fortran, as gfortran builds it from version 8 on. */
#include "lang/fortran.h"

#include "base/util.h"

/* The names are those of its runtime library. */
const struct array_descriptor dwi_gfortran_descriptor = {
	.name_prefix = "descriptor of ",
	.data = "base_addr",
	.dimensions = "dim",
	.head = { { "offset", 8, 8 },
		  { "elem_len", 16, 8 },
		  { "version", 24, 4 },
		  { "rank", 28, 1 },
		  { "type", 29, 1 },
		  { "attribute", 30, 2 },
		  { "span", 32, 8 } },
	.dimension = { { "stride", 0, 8 }, { "lower_bound", 8, 8 }, { "upper_bound", 16, 8 } },
	.head_size = 40,
	.dimension_size = 24,
	.rank_offset = 28,
};

enum library_role dwi_fortran_library_role(const char *name)
{
	if (dwi_starts_with(name, dwi_gfortran_descriptor.name_prefix))
		return LIBRARY_CONTAINER;
	/* What the compiler makes for a polymorphic variable, and for the dimensions above. */
	return dwi_starts_with(name, "__") ? LIBRARY_OTHER : LIBRARY_NONE;
}
