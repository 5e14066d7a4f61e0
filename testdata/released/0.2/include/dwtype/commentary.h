/* What a Sun compiler says about source lines, from a module's .info section. */
#ifndef DWTYPE_COMMENTARY_H
#define DWTYPE_COMMENTARY_H

#include <dwtype/module.h>

DWT_BEGIN_DECLS

/* Needs nothing of its module once it is open. Close it before its context is destroyed. */
struct dwt_commentary;

/* The part of the compiler that speaks. */
enum dwt_phase {
	DWT_PHASE_UNKNOWN = 0,
	DWT_PHASE_F77,
	DWT_PHASE_C,
	DWT_PHASE_CXX,
	DWT_PHASE_F95,
	DWT_PHASE_IROPT, /* the optimiser */
};

/* The messages of DWT_PHASE_F95. */
enum dwt_f95_message {
	DWT_F95_COPY_IN = 1,
	DWT_F95_COPY_OUT,
	DWT_F95_COPY_IN_OUT,
	DWT_F95_MISALIGNED_COMMON,
	DWT_F95_LOOP_NEVER_RUNS,
};

/* Strings live as long as the context. */
struct dwt_comment {
	size_t struct_size;
	const char *file; /* as the compiler was given it */
	const char *text; /* such as "argument 2 is copied in" */
	uint32_t line;
	uint32_t column;
	enum dwt_phase phase;
	uint32_t message; /* its number within the phase */
	int32_t argument; /* which one a call copies in or out; else 0 */
};

/* DWT_NOT_FOUND if the module has no comments, as when its .info section is of another format. */
DWT_API enum dwt_status dwt_commentary_open(struct dwt_module *module,
					    struct dwt_commentary **commentary);

/* NULL is ignored. */
DWT_API void dwt_commentary_close(struct dwt_commentary *commentary);

/* The comment of that index, in the section's order; DWT_NOT_FOUND past the last one. */
DWT_API enum dwt_status dwt_commentary_get(const struct dwt_commentary *commentary, size_t index,
					   struct dwt_comment *comment);

/*
 * Moves *index on to the first comment, from there on, that is for that line; else DWT_NOT_FOUND.
 * Two paths name the same file if one ends with the other, as "src/a.f90" does with "a.f90".
 */
DWT_API enum dwt_status dwt_commentary_find(const struct dwt_commentary *commentary,
					    const char *file, uint32_t line, size_t *index);

DWT_END_DECLS

#endif
