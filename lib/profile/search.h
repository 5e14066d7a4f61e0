/* Looking for the layout that fetches the fewest lines. */
#ifndef DWT_PROFILE_SEARCH_H
#define DWT_PROFILE_SEARCH_H

#include "profile/fetches.h"

/* Leaves each plan placed in the best order found. No struct grows, and no inner one shrinks. */
enum dwt_status dwi_search_order(struct fetch_model *model);

/*
 * The best split of a swept array, in results, or NULL if none saves anything. It moves
 * the fields of the holder's plan, so call it before dwi_search_order().
 */
enum dwt_status dwi_search_split(struct fetch_model *model, struct arena *results,
				 struct dwt_split **split);

/* An array for each member of a swept struct, in results, or NULL if that cannot be declared. */
enum dwt_status dwi_split_into_arrays(const struct fetch_model *model, struct arena *results,
				      struct dwt_split **arrays);

/* Sets the prediction's source lines, in results. */
enum dwt_status dwi_find_source_lines(const struct plan *plan, struct arena *results,
				      struct dwt_prediction *prediction);

#endif
