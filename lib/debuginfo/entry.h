/* Questions about one entry of the debug information: a function, a variable or a scope. */
#ifndef DWT_DEBUGINFO_ENTRY_H
#define DWT_DEBUGINFO_ENTRY_H

#include "base/spans.h"
#include "type/shape.h"

enum trait {
	TRAIT_FUNCTION,
	TRAIT_INLINED,	  /* an inlined call, not a block */
	TRAIT_TYPED,	  /* it has a type, or as a function a result */
	TRAIT_LOCATED,	  /* something is said of where its value is */
	TRAIT_ARTIFICIAL, /* made by the compiler, as `this` is */
	TRAIT_PACK,	  /* it stands for any number of parameters */
	TRAIT_NEVER_RETURNS,
	TRAIT_EXTERNAL,		/* other units can name it */
	TRAIT_OWN_CONVENTION,	/* the compiler departs from the ABI for this function */
	TRAIT_RESULT,		/* a parameter that stands for a result, as in Go */
	TRAIT_MAY_BE_REWRITTEN, /* its compiler may change how it is called, and leave no mark */
};

bool dwi_entry_has(const struct debug_entry *entry, enum trait trait);

/* Without its scopes; NULL if it has none. It lasts as long as the module. */
const char *dwi_entry_name(const struct debug_entry *entry);

/* The context's copy of the qualified name of a function or inlined call; NULL if it has none. */
const char *dwi_entry_function_name(const struct debug_entry *function);

const struct language *dwi_entry_language(const struct debug_entry *entry);

/* The type of a variable, or of a function's result; NULL for void. */
struct shape *dwi_entry_type(const struct debug_entry *entry);

/* The function itself as a shape, for a pointer to point to. */
struct shape *dwi_entry_function_shape(const struct debug_entry *function);

typedef enum dwt_status entry_visitor(void *data, const struct debug_entry *entry);

/* Visits the parameters that this very entry lists; an instance may leave some out. */
enum dwt_status dwi_entry_walk_parameters(const struct debug_entry *function, entry_visitor *visit,
					  void *data);

/* Visits the variables that are declared directly in a scope, with a position or without. */
enum dwt_status dwi_entry_walk_variables(const struct debug_entry *scope, entry_visitor *visit,
					 void *data);

/* Visits the code that a scope covers. */
enum dwt_status dwi_entry_walk_ranges(const struct debug_entry *scope,
				      enum dwt_status (*visit)(void *data, uint64_t low,
							       uint64_t high),
				      void *data);

/* What a position is counted from. */
enum position_base {
	BASE_REGISTER,
	BASE_ENTRY_VALUE, /* what the register held when the function was called */
	BASE_FRAME,	  /* the function's frame base, which has a position of its own */
	BASE_CFA,
};

/*
 * Where a variable, or a piece of one, is. Let x be base + offset and then, if is_indirect, the
 * pointer stored at x plus indirect_offset; and if is_chained, once more, with chained_offset.
 * With is_value, x is the piece; without, its address.
 */
struct position {
	int64_t offset, indirect_offset, chained_offset;
	uint64_t piece_offset, piece_size; /* bytes; size 0 is the whole variable */
	uint8_t base;			   /* enum position_base */
	uint8_t reg;			   /* in the decoder's numbering */
	bool is_value, is_indirect, is_chained;
};

/* `code` may be empty, and is all addresses for a position that holds throughout its scope. */
typedef enum dwt_status position_visitor(void *data, struct address_range code,
					 const struct position *position);

/* Visits the positions of a variable, or of a function's frame base, that have such a form. */
enum dwt_status dwi_entry_walk_positions(const struct debug_entry *entry, position_visitor *visit,
					 void *data);

/* A function, a block in it, or a call that is inlined into it. */
struct scope {
	struct debug_entry entry;
	const char *function; /* the context's copy of the innermost one's name */
	uint32_t parent;
	uint32_t end; /* the scopes from this one up to `end` are those within it */
	uint16_t depth;
	bool is_inlined_call;
};

struct local_variable {
	struct debug_entry entry;
	uint32_t scope;
};

struct call_site {
	uint64_t return_address;
	struct debug_entry callee;
};

enum {
	MAX_SCOPE_DEPTH = 512
};

/* All that is said of the inside of a function. A zeroed one is empty. */
struct function_body {
	VEC(struct scope) scopes;	      /* each before those within it */
	VEC(struct local_variable) variables; /* those that have a position */
	VEC(struct call_site) call_sites;     /* by rising address */
};

/* Free the body even if this fails. Scopes nested too deeply are DWT_LIMIT_EXCEEDED. */
enum dwt_status dwi_entry_read_body(const struct debug_entry *function, struct function_body *body);

void dwi_function_body_free(struct function_body *body);

/* A type that holds another by value. */
struct embedding {
	struct shape *outer;
	uint64_t offset;
};

/*
 * Lists the aggregates that hold `inner` directly, as a member or base: those known where `near`
 * is, else where `inner` is. Writes at most capacity of them, and returns how many there are.
 */
size_t dwi_entry_find_holders(const struct debug_entry *near, struct shape *inner,
			      struct embedding *embeddings, size_t capacity);

#endif
