/*
 * Types belong to values. Each node has views: "this points so far into an object of that
 * shape". A view says at which steps it is known to hold, since casts give one value several.
 *
 *   facts        DWARF locations become views, as do (stack_arrays.c) arrays that lack one
 *   definitions  views flow forwards: through loads, sums, calls and (join.c) joins
 *   uses         views flow backwards: from arguments, stores, results and joins
 *   runtime      descriptors type what a runtime returns, and (assertions.c) an interface's data
 *   closure      a closure's variables make up a struct
 *   enclose      an access outside its type looks for a type around it
 *   clues        which may have to be picked from several
 *   inlined      or for the class of inlined code whose `this` has no location
 *   survey       a void * gets the one type that other functions give it
 *   candidates   all that a value may point into at one step, ranked
 *   fit          how an access sits in one candidate
 *   tags         which variants of an enum the tests on the way there leave possible
 *   choose       the candidate that an access fits best
 *   owners       whose memory that is, by the (holder.c) member that its pointer came from
 */
#ifndef DWT_INFER_INFERENCE_H
#define DWT_INFER_INFERENCE_H

#include "code/code.h"
#include "debuginfo/descriptors.h"
#include "infer/flow.h"
#include "type/locate.h"

enum {
	MAX_VIEWS = 40,
	MAX_CANDIDATES = 64,
	MISFIT = 4, /* what an access that does not fit counts for; one that fits oddly counts 1 */
};

/* How much a view says about one step. From RANK_USED up it holds on every path there. */
enum rank {
	RANK_GUESS,	/* one of several union arms */
	RANK_ELSEWHERE, /* known on another path only */
	RANK_LATER,	/* known on some path from here */
	RANK_USED,	/* the value is used as this type on the way here, or straight after */
	RANK_DEFINED,	/* the value was born with this type */
	RANK_EARLIER,	/* a variable held the value on the way here */
	RANK_ACTIVE,	/* a variable holds the value */
	RANK_IN_SCOPE,	/* and the step is in its scope */
};

/* Where a candidate came from. It decides nothing, and is only shown. */
enum pointing_origin {
	ORIGIN_VARIABLE,
	ORIGIN_GLOBAL,
	ORIGIN_FRAME,
	ORIGIN_PARAMETER,
	ORIGIN_LOAD,
	ORIGIN_RESULT,
	ORIGIN_USE,
	ORIGIN_HOLDER,
	ORIGIN_INLINED,
	ORIGIN_SURVEY,
	ORIGIN_DESCRIPTOR,
};

enum view_source {
	SOURCE_DEFINITION, /* replaced whenever the node's inputs change */
	SOURCE_FACT,
	SOURCE_USE,
};

struct binding {
	struct step_range span;
	const char *variable;
	uint32_t scope;
};

/* A value points offset bytes, plus a multiple of stride, into an object of that shape. */
struct pointing {
	struct shape *shape;
	int64_t offset;
	struct stride stride;
	const char *variable; /* lasts as long as the module */
	uint32_t nearness;    /* of the step where it is known; 0 if it has no such step */
	uint16_t depth;	      /* of its variable's scope, if the step is in that scope */
	uint8_t origin;	      /* enum pointing_origin */
	uint8_t rank;	      /* enum rank */
	uint8_t evidence;     /* enum dwt_evidence */
	bool is_object;	      /* a variable itself, so no neighbour in an array follows it */
	bool is_global;
};

struct view {
	struct pointing pointing; /* its rank is the highest that it can have */
	struct binding *bindings; /* by first step */
	uint32_t binding_count, binding_capacity;
	uint32_t longest; /* the binding that ends last */
	uint8_t source;	  /* enum view_source */
	bool is_in_frame; /* of a pointer to a frame object, which stays where it is */
};

/* A variable, a piece of one, or an unnamed temporary, in the frame. */
struct frame_object {
	struct {
		int64_t start;
		uint64_t size;
		uint64_t piece_offset;
		struct shape *shape;
		uint64_t kind; /* enum frame_kind */
	} key;
	int64_t reach; /* the furthest end among this object and those that start before it */
	struct view view;
};

enum frame_kind {
	FRAME_LASTING, /* declared to be there throughout its scope */
	FRAME_PASSING, /* there for part of its life, as a spilled variable is */
	FRAME_POINTED, /* a typed pointer points there */
	FRAME_PASSED,  /* its address is used as such a pointer */
};

struct candidates {
	unsigned count;
	struct pointing items[MAX_CANDIDATES];
};

/* What an access touches: a placement in `inner`, which `prefix` finds within `outer`. */
struct choice {
	enum dwt_reason reason;
	struct pointing outer;
	struct place prefix;
	struct shape *inner;
	struct placement placement;
	enum dwt_evidence evidence;
	uint8_t rank;
	bool is_indexed;
};

/* From a step on, the runtime vouches for what a value points to. That overrules its views. */
struct proof {
	struct proof *next;
	struct shape *shape;
	uint32_t step;	    /* it holds where all paths pass this; NO_INDEX for nowhere */
	uint32_t container; /* the node of the map that the value points into, or 0 */
};

/* A variable that is loaded from a closure. */
struct capture {
	const struct location *location;
	uint64_t offset;
};

/* What is known of the type of one node. */
struct typing {
	struct view *views;
	struct proof *proofs;
	const struct location *piece_of;  /* a struct of the program's that has it as a piece */
	uint32_t first_reference;	  /* of those whose address is based on the node */
	uint32_t changed_at, computed_at; /* by the clock */
	uint8_t view_count, view_capacity;
	bool is_address : 1;	    /* some address is made from it */
	bool needs_type : 1;	    /* an address, or something else whose type is asked for */
	bool is_conflicted : 1;	    /* a join of different types */
	bool has_untyped_input : 1; /* a join typed from only some of its inputs */
};

/* What is known of one reference. */
struct reference_notes {
	uint32_t next;		/* with the same base node */
	bool has_rival_holders; /* it is outside its type, and several types around that fit */
};

/*
 * What a location says of a pointer in memory. That may change before it is loaded, so it is weak.
 */
struct reserve {
	struct value value;
	struct pointing pointing;
	struct binding binding;
};

struct inference {
	const struct code *code;
	struct type_table *types;
	struct unwind *unwind;
	struct arena arena;
	struct survey *survey; /* set if the function is analysed only for that */
	bool types_arguments;  /* those of calls are asked about too */

	struct typing *typings;	       /* for each node */
	struct reference_notes *notes; /* for each reference */
	uint32_t clock;		       /* counts changes of views */

	VEC(struct frame_object *) frame_objects;
	struct pool frame_pool;
	bool is_frame_sorted;

	VEC(struct reserve) reserves;

	/* In a language that has a runtime. */
	struct descriptors descriptors;
	VEC(struct capture) captures;

	struct map array_types; /* those that this function steps or indexes pointers to */
	uint32_t arrays_changed_at;

	VEC(const struct location *) owning_locals; /* arrays and containers in the frame */
	struct tracing *tracings; /* for each node, its owner; made when first needed */
	uint64_t *demands; /* for each node, the bits that are used; made when first needed */
	VEC(uint32_t) worklist;
};

static inline struct typing *typing_at(const struct inference *in, uint32_t node)
{
	return &in->typings[node];
}

static inline struct typing *typing_of(const struct inference *in, const struct node *node)
{
	return &in->typings[node - in->code->nodes.items];
}

static inline struct reference_notes *notes_of(const struct inference *in,
					       const struct reference *reference)
{
	return &in->notes[reference - in->code->references.items];
}

static inline bool is_credible(const struct pointing *pointing)
{
	return pointing->rank >= RANK_USED;
}

static inline bool is_byte(const struct shape *shape)
{
	return shape->size == 1 && !dwi_shape_is_aggregate(shape);
}

/* views.c */
void dwi_link_references(struct inference *in);
/* How many of the view's bindings start at or before the step. */
uint32_t dwi_bindings_up_to(const struct view *view, uint32_t step);
/* Adds a fact or a use to the value's node, or to the frame if the value points there. */
void dwi_add_view(struct inference *in, struct value value, struct pointing pointing,
		  enum view_source source, struct binding binding);
/* The usual use: at that step the value is taken to point `offset` bytes into such an object. */
void dwi_add_use(struct inference *in, struct value value, struct shape *shape, int64_t offset,
		 uint32_t step, enum pointing_origin origin);
void dwi_add_frame_object(struct inference *in, const struct frame_object *object,
			  struct binding binding);
void dwi_set_definitions(struct inference *in, struct typing *typing,
			 const struct candidates *list);
/* Gives a node one definition, which is tracked. This and a proof do nothing without a shape. */
void dwi_define_as(struct inference *in, uint32_t node, struct pointing pointing);
void dwi_add_proof(struct inference *in, uint32_t node, struct proof proof);
/* Whether the shape is polymorphic, or a node of a list or tree: seldom found in an array. */
bool dwi_is_loner(struct shape *shape);
/* Whether the function steps or indexes pointers to this shape, and a way to say that it does. */
bool dwi_is_array_type(struct inference *in, struct shape *shape);
void dwi_note_array_type(struct inference *in, struct shape *shape);

/* candidates.c. Each appends to the list. */
void dwi_add_candidate(struct candidates *list, struct pointing pointing);
void dwi_gather_views(struct inference *in, struct value value, uint32_t step,
		      struct candidates *list);
/* The views, and the variables of the area that the value points into. */
void dwi_gather(struct inference *in, struct value value, uint32_t step, struct candidates *list);
/* The variable at a form in static, thread-local or per-CPU storage. */
bool dwi_global_of_form(struct inference *in, struct form form, struct global *global,
			int64_t *offset);

/* fit.c */
struct probe dwi_probe_of(const struct reference *reference);
/* Places an access in one candidate, which this may turn from an array into its element. */
void dwi_fit(struct inference *in, struct pointing *candidate, struct probe probe,
	     struct placement *placement);
/* How many of the accesses based on a node do not fit, were the node to point there. */
unsigned dwi_count_misfits(struct inference *in, uint32_t node, struct pointing pointing,
			   uint32_t step);
/* Whether `outer` holds the object of `inner`, were one value to point into both. */
bool dwi_holds(struct inference *in, const struct pointing *outer, const struct pointing *inner,
	       struct place *place);

/* choose.c */
/* Positive if left is better known than right, at the step for which both were ranked. */
int dwi_compare_knowledge(const struct pointing *left, const struct pointing *right);
void dwi_choose(struct inference *in, struct value address, uint32_t step, struct probe probe,
		struct choice *choice);

/* explain.c: appends a line for each candidate, each ended by a NUL. */
void dwi_explain(struct inference *in, const struct reference *reference, struct text *lines);

/* facts.c */
void dwi_bind_facts(struct inference *in);
/* Gives the reserves to the values that still have no type. */
void dwi_use_reserves(struct inference *in);

/* stack_arrays.c */
void dwi_bind_stack_arrays(struct inference *in);

/* definitions.c */
void dwi_type_definitions(struct inference *in);
/* The signature of a call's target, direct or not; may be NULL. */
const struct signature *dwi_signature_at(struct inference *in, uint32_t index);

/* join.c */
void dwi_define_join(struct inference *in, uint32_t index, struct candidates *list);
/* A join's or a selection's inputs, and the step at which each one arrives. */
uint32_t dwi_input_count(const struct node *node);
struct value dwi_input(const struct inference *in, const struct node *node, uint32_t index,
		       uint32_t *step);

/* uses.c */
void dwi_type_uses(struct inference *in);

/* runtime.c, assertions.c and closure.c: only for a language that has a runtime. */
void dwi_bind_runtime(struct inference *in);
void dwi_follow_runtime(struct inference *in);
/* False if the runtime says nothing of this result of a call. */
bool dwi_define_runtime_result(struct inference *in, const struct node *result,
			       struct candidates *list);
/* Of a call through a function value or an interface; may be NULL. */
const struct signature *dwi_runtime_signature(struct inference *in, uint32_t step);
/* The link-time address that the value is, or 0. */
uint64_t dwi_fixed_address(const struct inference *in, struct value value);
void dwi_prove_assertions(struct inference *in);
void dwi_note_capture(struct inference *in, const struct location *location, struct value value);
void dwi_bind_closure(struct inference *in);

/* enclose.c */
void dwi_enclose_outliers(struct inference *in);

/* clues.c: how much speaks for `outer` as the holder of `inner`; 0 if it is ruled out. */
unsigned dwi_weigh_holder(struct inference *in, const struct reference *reference,
			  const struct pointing *inner, const struct pointing *outer);

/* survey.c */
void dwi_ask_other_functions(struct inference *in);
bool dwi_loads_void_member(struct inference *in, const struct node *node);
/* Adds what this function shows to in->survey. */
void dwi_report_to_survey(struct inference *in);

/* flow.c: analyses another function, only to add to a survey. False if that failed. */
bool dwi_flow_survey(const struct code_sources *sources, const struct function *function,
		     struct survey *survey);

/* inlined.c */
void dwi_guess_lost_this(struct inference *in);

/* bits.c: the bits of a memory operand that its instruction is really after. */
struct wanted_bits {
	uint64_t mask;
	const struct node *store; /* that a load prepares; the mask is then of the bytes stored */
	bool is_only_for_store;	  /* the old value of those bits is not used */
};

struct wanted_bits dwi_bits_accessed(struct inference *in, const struct reference *reference);

/* holder.c: before any lead is asked for. */
void dwi_list_owning_locals(struct inference *in);

/* owners.c. These use the worklist. */
struct lead dwi_lead_of_access(struct inference *in, struct value address, uint32_t step,
			       const struct choice *choice);
/* For what is passed at a call. pointee is what the callee declares, and may be NULL. */
void dwi_describe_argument(struct inference *in, struct value value, uint32_t step,
			   struct shape *pointee, struct flow_argument *argument);

/* answer.c */
void dwi_write_answers(struct inference *in, struct function_flow *flow);
void dwi_write_calls(struct inference *in, struct function_calls *calls);

/* reliance.c and blocks.c. flow has the answers for this function. */
struct reliance;
struct reliances;
void dwi_write_reliances(struct inference *in, const struct function_flow *flow,
			 struct reliances *found);
void dwi_find_blocks(struct inference *in, const struct function_flow *flow,
		     struct reliances *found);
/* Gives it the step's place in the program's own source. */
void dwi_add_reliance(struct inference *in, const struct flow_step *step, struct reliance reliance,
		      struct reliances *found);

/* The reason for a push, a saved register or a canary, which are no data; else DWT_REASON_OK. */
enum dwt_reason dwi_bookkeeping_reason(struct inference *in, const struct reference *reference);

/* Whether the stack protector keeps its secret there. */
bool dwi_is_canary_address(struct inference *in, struct value address);

#endif
