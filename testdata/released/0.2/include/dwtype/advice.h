/* How the hot loops use a type, and a better layout for it. */
#ifndef DWTYPE_ADVICE_H
#define DWTYPE_ADVICE_H

#include <dwtype/profile.h>
#include <dwtype/sharing.h>

DWT_BEGIN_DECLS

/* Zero is the default of every field. */
struct dwt_advice_options {
	size_t struct_size;
	/* Fed with the same samples as the profile, it shows which members to keep apart. */
	struct dwt_sharing *sharing;
	uint64_t min_samples; /* on the type; 100 by default */
	double hot_share;     /* of the type's samples, that makes a member hot; 0.005 by default */
	uint32_t line_size;   /* bytes in a cache line, a power of two; 64 by default */
	/* Since 0.2. The context that resolved the samples: with it, their loops are studied. */
	struct dwt_context *context;
};

enum dwt_verdict {
	DWT_VERDICT_CHANGE,
	DWT_VERDICT_NOTHING_TO_GAIN,
	DWT_VERDICT_TOO_FEW_SAMPLES,
	/* No struct, or one whose order is not the programmer's to choose, or cannot be stated. */
	DWT_VERDICT_FIXED_LAYOUT,
};

/* A direct member in its new place. Fields may be added at the end. */
struct dwt_advised_member {
	size_t index;	  /* for dwt_type_member(), which gives its old place */
	uint64_t offset;  /* bytes; for a bit-field, of the byte that holds its first bit */
	uint64_t samples; /* of the accesses that touch it */
	uint32_t bit_offset;
	bool is_hot;
	bool move_out; /* always false: a member without samples may still be in use */
	bool is_used;  /* since 0.2: a hot loop accesses it, whether it has samples or not */
};

/* How a loop goes from one object to the next. */
enum dwt_pattern {
	DWT_PATTERN_UNKNOWN,
	DWT_PATTERN_SWEPT,  /* through an array, one after the other */
	DWT_PATTERN_CHASED, /* by a pointer in the last one */
	DWT_PATTERN_RANDOM, /* by any other index or pointer, or in long strides */
};

/* Since 0.2. What the loops around a type's samples do with it. Fields may be added at the end. */
struct dwt_usage {
	double studied_share; /* of the samples: those in functions whose loops were looked at */

	/* These are 0 unless loops that go from object to object hold half of the samples. */
	enum dwt_pattern pattern; /* of the loop with the most samples */
	double pattern_share;	  /* of the samples: those in loops with that pattern */
	const char *chased;	  /* the member that this loop follows, or NULL */
	double used_share;	  /* of the bytes fetched */
	double lines;		  /* fetched for each visit of an object, on average */
};

/*
 * Since 0.2. Studies the hot functions that hold the group's samples, each once for all groups.
 * options must have the context. The result lives as long as the group, and lets
 * dwt_profile_layout() tell used members from cold ones. Fails only with DWT_NO_MEMORY or
 * DWT_INVALID_ARGUMENT.
 */
DWT_API enum dwt_status dwt_profile_usage(struct dwt_profile *profile,
					  const struct dwt_group *group,
					  const struct dwt_advice_options *options,
					  const struct dwt_usage **usage);

/* Several arrays in place of one. Fields may be added at the end. */
struct dwt_split {
	const bool *is_hot; /* by member index */
	const char *declarations;
	double saving; /* as in struct dwt_prediction */
};

/* Objects that are made to start at better places. Fields may be added at the end. */
struct dwt_alignment {
	uint64_t alignment;   /* for the struct and for each allocation of it */
	uint64_t size;	      /* with the padding that this adds */
	double saving;	      /* as in struct dwt_prediction, together with the advised order */
	bool are_starts_seen; /* else no sample has an address, and they may be aligned already */
};

/* Since 0.2. What the loops around the samples fetch. Fields may be added at the end. */
struct dwt_prediction {
	enum dwt_pattern pattern; /* of the loop with the most samples */
	const char *chased;	  /* the member that this loop follows, or NULL */
	double used_share;	  /* of the bytes fetched, from 0 to 1 */
	double lines_before;	  /* fetched for each visit of an object, on average */
	double lines_after;
	double saving; /* the share of the type's line fetches that the advice saves */
	const struct dwt_split *split; /* NULL unless it saves far more than any order */
	/* Unless 0, the advice aims at this alone: the share of an object's used lines saved. */
	double packing;

	/* Each of these two is NULL unless it saves clearly more than the above. */
	const struct dwt_split *arrays; /* one for each member; the used ones count as hot */
	const struct dwt_alignment *alignment;
	/* With split or arrays: those that access the type, or were seen to allocate it. */
	const struct dwt_position *const *source_lines;
	size_t source_line_count;
	bool has_all_functions; /* were searched for these; else the sampled ones were */
	bool is_in_node;	/* of a container, whose link or key counts as fetched too */
};

/*
 * Only verdict, reason, type and prediction are set unless it is DWT_VERDICT_CHANGE. Outside the
 * prediction, lines are counted for sampled members only, in an object that starts one, and a large
 * array counts as one line. Fields may be added at the end.
 */
struct dwt_advice {
	enum dwt_verdict verdict;
	/* For gcc and clang, to stand in place of the old one. Its names come from the binary. */
	const char *declaration;
	const struct dwt_advised_member *const *members; /* in the new order */
	size_t member_count;
	uint64_t size;
	uint64_t lines_before; /* that the hot members span */
	uint64_t lines_after;
	double function_lines_before; /* that one function touches: the mean, weighted by samples */
	double function_lines_after;
	uint64_t separated;	 /* pairs of members that threads contend for, now in two lines */
	bool separates_elements; /* aligned to a line, since threads contend for neighbouring
				    objects */
	const char *reason; /* why there is no advice, as a phrase; NULL for DWT_VERDICT_CHANGE */
	/* What the new order may break, and the binary cannot rule out: a phrase for each. */
	const char *const *hazards;
	size_t hazard_count;
	const struct dwt_type *type;
	/* NULL without a context, where threads contend, and where the loops are not understood. */
	const struct dwt_prediction *prediction;
	/* Structs within it that change along with it. The prediction is for all together. */
	const struct dwt_advice *const *inner;
	size_t inner_count;
	/*
	 * Since 0.2. Of the times that threads were seen to meet in a line of this type, the share
	 * that its padding and alignment end. 0 if they were not seen, as without addresses.
	 */
	double sharing_saving;
};

/*
 * Advice for group->type from the group's samples. It lives as long as the group. options may be
 * NULL. Fails only with DWT_NO_MEMORY or DWT_INVALID_ARGUMENT.
 */
DWT_API enum dwt_status dwt_advise(struct dwt_profile *profile, const struct dwt_group *group,
				   const struct dwt_advice_options *options,
				   const struct dwt_advice **advice);

DWT_END_DECLS

#endif
