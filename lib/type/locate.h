/* Where in a shape an access falls, how well it fits there, and what that place is called. */
#ifndef DWT_TYPE_LOCATE_H
#define DWT_TYPE_LOCATE_H

#include "type/member_path.h"
#include "type/shape.h"
#include "type/stride.h"

enum {
	MAX_ARMS = 16,		  /* union arms that fit equally well; further ones are dropped */
	MAX_VARIANTS = 512,	  /* of an enum whose tests are read */
	MAX_COVERED_MEMBERS = 64, /* that one access lists */
};

enum probe_class {
	PROBE_ANY,
	PROBE_INTEGER,
	PROBE_FLOAT,
};

/* Knows what the code has done with a discriminant. */
struct tag_witness {
	/* Fills is_excluded[] for the fields of `variants`, which starts `distance` before the
	 * access. */
	void (*exclude)(const struct tag_witness *witness, const struct shape *variants,
			uint64_t distance, bool *is_excluded);
};

/* An access at offset plus an unknown multiple of stride, from the start of an object. */
struct probe {
	int64_t offset;
	struct stride stride;
	uint32_t size; /* 0 if unknown */
	enum probe_class class;
	bool wraps; /* the object is one of an array, so an offset outside it is in another */
	const struct tag_witness *witness; /* may be NULL */
};

enum fit {
	FIT_NONE,
	FIT_LOOSE, /* it overlaps members, and respects their bounds or strides only in part */
	FIT_BYTES, /* several bytes of a byte array, which may hold anything */
	FIT_PART,  /* part of one scalar */
	FIT_WIDE,  /* several whole scalars */
	FIT_MOVED, /* one whole scalar, through the other class of register */
	FIT_EXACT,
};

/* From an object to a part of it. A NULL step enters an array. */
struct path {
	const struct field *steps[MAX_PATH_STEPS];
	unsigned length;
};

struct place {
	struct path path;
	struct shape *leaf;   /* the scalar where the access starts */
	uint64_t offset;      /* in the object; an unknown index counts as 0 */
	uint64_t leaf_offset; /* in the leaf */
};

/* The places that fit best: more than one only among union arms. */
struct placement {
	enum fit fit;
	bool is_indexed;
	bool is_shifted;    /* it starts just outside the array that it must be walking */
	bool is_at_edge;    /* one step would leave the variable; never set here */
	bool is_neighbour;  /* it is in another element than the one pointed to; never set here */
	bool has_odd_steps; /* some step is not just one element of an array */
	uint32_t element_step; /* the largest step that is just one element of its array, or 0 */
	unsigned count;
	struct place places[MAX_ARMS];
};

static inline void dwi_clear_placement(struct placement *placement)
{
	placement->fit = FIT_NONE;
	placement->count = placement->element_step = 0;
	placement->is_indexed = placement->is_shifted = placement->has_odd_steps = false;
	placement->is_at_edge = placement->is_neighbour = false;
}

/* Places the probe within the object; only an array that ends it may run past its size. */
void dwi_shape_locate(struct shape *shape, const struct probe *probe, struct placement *placement);

/* Whether an indexed probe has any place in the object. Quicker than finding the best. */
bool dwi_shape_admits(struct shape *shape, const struct probe *probe);

/*
 * Whether a part of that shape starts where the probe does in `outer`. If so,
 * `place` gets the path to it and its offset. The object counts as a part of itself.
 */
bool dwi_shape_find_part(struct shape *outer, const struct probe *start, struct shape *part,
			 struct place *place);

/* Whether the shape holds an array, other than of bytes, that could explain such a step. */
bool dwi_shape_has_array_for(struct shape *shape, int64_t step);

/* What the pointer at a place points to, which the types around it may know better than it does. */
struct shape *dwi_pointee_of_place(struct shape *object, const struct path *prefix,
				   const struct place *place);

/* What the pointer at that offset of an object points to; NULL if no one pointer is there. */
struct shape *dwi_pointee_at(struct shape *object, uint64_t offset);

/* A Rust enum may keep its discriminant in spare values of a member; the member says more. */
void dwi_drop_discriminant(struct placement *placement);

/* The members that an access names. Strings belong to the context. */
struct naming {
	const char *member;
	const char *const *members;
	uint64_t offset;
	uint16_t bit_offset, bit_size;
};

/*
 * Names what `size` bytes at a placement in `shape` cover. Only the bits in `mask` count, where
 * the access has 8 bytes or fewer. `prefix` leads from the outermost object to `shape`.
 */
void dwi_name_placement(const struct place *prefix, struct shape *shape,
			const struct placement *placement, uint32_t size, uint64_t mask,
			struct naming *naming);

/* The context's copy of the spelling of a part of a path; NULL if that is empty. */
const char *dwi_spell_steps(struct type_table *table, const struct field *const *steps,
			    unsigned length);

/* How many steps the two start with alike. */
unsigned dwi_shared_steps(const struct path *left, const struct path *right);

/* The fields that may overlap [low, high) are those from *first up to the index returned. */
uint32_t dwi_fields_between(const struct shape *shape, uint64_t low, uint64_t high,
			    uint32_t *first);

#endif
