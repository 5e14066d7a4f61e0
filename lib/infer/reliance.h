/* Signs in the code that it relies on where members lie, and not only on their names. */
#ifndef DWT_INFER_RELIANCE_H
#define DWT_INFER_RELIANCE_H

#include "code/code.h"

enum reliance_kind {
	RELIANCE_BLOCK, /* memset, memcpy or their like covers some members, and not all */
	/* The same, or what an optimiser has left of such a call on the whole object. */
	RELIANCE_POSSIBLE_BLOCK,
	RELIANCE_CAST,	  /* one pointer is to the type and to `other` */
	RELIANCE_UNTYPED, /* a void * member points to it, so code may use it without its type */
	RELIANCE_RESULT,  /* the same, if `callee` is one of the getters */
};

struct reliance {
	const struct dwt_type *type, *other;
	uint64_t start, end; /* of a block */
	uint64_t callee;
	const char *file; /* may be NULL */
	uint32_t line;
	enum reliance_kind kind;
};

/* What some functions show. A zeroed one is empty. Types and strings belong to the context. */
struct reliances {
	VEC(struct reliance) items;
	struct map types;   /* each struct and union that they point to, by its address */
	struct map getters; /* has the entry of each that returns a void * member */
	bool is_of_module;  /* else of one unit */
};

/* Analyses the function again, and adds what it shows. */
enum dwt_status dwi_flow_find_reliances(const struct code_sources *sources,
					const struct function *function, struct reliances *found);

#endif
