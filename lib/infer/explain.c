/* Puts into words why each candidate for an access won or lost. */
#include <inttypes.h>

#include "infer/contest.h"

static const char *const origins[] = {
	[ORIGIN_VARIABLE] = "a variable's location",
	[ORIGIN_GLOBAL] = "a global variable",
	[ORIGIN_FRAME] = "an object in the frame",
	[ORIGIN_PARAMETER] = "a parameter, on entry",
	[ORIGIN_LOAD] = "the type of what it was loaded from",
	[ORIGIN_RESULT] = "a function's result",
	[ORIGIN_USE] = "a use as an argument, a result or a stored pointer",
	[ORIGIN_HOLDER] = "the one type around the known one that fits best",
	[ORIGIN_INLINED] = "the class of the inlined code",
	[ORIGIN_SURVEY] = "what all callers pass, or all stores put there",
	[ORIGIN_DESCRIPTOR] = "the type that the runtime was given, or has checked",
};

static const char *const ranks[] = {
	[RANK_GUESS] = "one of several guesses",
	[RANK_ELSEWHERE] = "known on another path only",
	[RANK_LATER] = "known on some path from here",
	[RANK_USED] = "used as such on this path",
	[RANK_DEFINED] = "known since the value was made",
	[RANK_EARLIER] = "held by a variable on the way here",
	[RANK_ACTIVE] = "held by a variable now",
	[RANK_IN_SCOPE] = "in scope here",
};

static const char *const grades[] = {
	[GRADE_NONE] = "the access does not fit it",
	[GRADE_DOUBTFUL] = "a doubtful scalar",
	[GRADE_LOOSE] = "the access fits it loosely",
	[GRADE_SCALAR_NEIGHBOUR] = "it fits as a neighbour in an array of scalars",
	[GRADE_NEIGHBOUR] = "it fits as a neighbour in an array",
	[GRADE_UNPROVEN] = "the access fits, unproven",
	[GRADE_SCALAR] = "the access fits it as a scalar",
	[GRADE_BYTES] = "the access fits its raw bytes, or just outside an array",
	[GRADE_GOOD] = "the access fits",
};

static const char *const losses[] = {
	[CRITERION_NEARNESS] = "lost to one that is known nearer to this instruction",
	[CRITERION_SCOPE] = "lost to one from an inner scope",
	[CRITERION_RANK] = "lost to one that is better known here",
	[CRITERION_GRADE] = "lost to one that explains the access better",
};

static bool is_same_object(const struct pointing *candidate, const struct shape *shape)
{
	return dwi_shape_without_arrays(candidate->shape) == shape;
}

static const char *verdict_on(const struct contest *contest, const struct choice *choice,
			      unsigned index)
{
	const struct pointing *item = &contest->list.items[index];
	const struct pointing *best = &contest->list.items[contest->best];
	int criterion = dwi_compare_entrants(contest, contest->best, index);

	if (contest->grades[index] == GRADE_NONE)
		return item->shape->is_declaration ? "out: no one definition is in sight" : "out";
	if (choice->reason == DWT_REASON_OK && index == contest->best)
		return is_same_object(item, choice->outer.shape) ? "won"
								 : "won, as a part of the answer";
	if (choice->reason == DWT_REASON_OK && choice->prefix.path.length &&
	    is_same_object(item, choice->outer.shape))
		return "is the answer, as it holds the winner";
	if (index == contest->best)
		return choice->reason == DWT_REASON_AMBIGUOUS
			       ? "refused: the other accesses through the pointer do not single it "
				 "out"
			       : "refused: an object of an undefined type may have this room";
	if (criterion > 0 && (is_credible(best) || criterion == CRITERION_GRADE))
		return losses[criterion];
	if (dwi_misfits_of(contest, index) > dwi_misfits_of(contest, contest->best))
		return "lost: the other accesses through the pointer fit it worse";
	if (choice->reason != DWT_REASON_OK)
		return "tied";
	return criterion > 0 ? losses[criterion]
			     : "lost to one that is as good, and was found first";
}

static void explain_candidate(const struct contest *contest, const struct choice *choice,
			      unsigned index, struct text *lines)
{
	const struct pointing *item = &contest->list.items[index];
	const struct dwt_type *type = dwi_shape_intern(item->shape);

	dwi_text_printf(lines, "%s %+" PRId64, type ? dwt_type_name(type) : "", item->offset);
	for (unsigned i = 0; i < dwi_stride_count(item->stride); i++)
		dwi_text_printf(lines, " %c %c*%" PRIu64, item->stride.steps[i] < 0 ? '-' : '+',
				"ijk"[i], magnitude(item->stride.steps[i]));
	if (item->variable)
		dwi_text_printf(lines, " (%s)", item->variable);
	dwi_text_printf(lines, ": %s. From %s; %s; %s.", verdict_on(contest, choice, index),
			origins[item->origin], ranks[item->rank], grades[contest->grades[index]]);
	dwi_text_append_bytes(lines, "", 1);
}

void dwi_explain(struct inference *in, const struct reference *reference, struct text *lines)
{
	struct contest contest;
	struct choice choice;

	if (dwi_bookkeeping_reason(in, reference) != DWT_REASON_OK)
		return;
	dwi_hold_contest(in, address_of(in->code, reference), reference->step,
			 dwi_probe_of(reference), &contest, &choice);
	if (contest.list.count)
		explain_candidate(&contest, &choice, contest.best, lines);
	for (unsigned i = 0; i < contest.list.count; i++)
		if (i != contest.best)
			explain_candidate(&contest, &choice, i, lines);
}
