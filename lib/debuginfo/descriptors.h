/* The types that a language's runtime describes in the program's data: see lang/runtime.h. */
#ifndef DWT_DEBUGINFO_DESCRIPTORS_H
#define DWT_DEBUGINFO_DESCRIPTORS_H

#include "debuginfo/debuginfo.h"
#include "debuginfo/signature.h"
#include "lang/runtime.h"

struct descriptors {
	struct debuginfo *debuginfo;
	const struct language *language;
	struct runtime_memory memory;
};

/* For a language that has a runtime, in a module with debug information. Needs no closing. */
void dwi_open_descriptors(struct descriptors *descriptors, struct debuginfo *debuginfo,
			  const struct language *language);

/* These give NULL for a type that is not known. Shapes last as all shapes do. */

struct shape *dwi_type_named(const struct descriptors *descriptors, const char *name);

/* From the debug information if that has the type, else from the descriptor itself. */
struct shape *dwi_type_described_at(const struct descriptors *descriptors, uint64_t address);

/* What the data word of an interface points to, if its other word is this descriptor or table. */
struct shape *dwi_type_behind_interface(const struct descriptors *descriptors, uint64_t address);

/* The results of the code whose address is at that offset of a function value or method table. */
const struct signature *dwi_signature_in_table(const struct descriptors *descriptors,
					       const struct shape *table, int64_t offset);

#endif
