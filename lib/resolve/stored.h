/* Analyses as records of an index. */
#ifndef DWT_RESOLVE_STORED_H
#define DWT_RESOLVE_STORED_H

#include "code/loops.h"
#include "debuginfo/index/index.h"
#include "infer/flow.h"
#include "infer/reliance.h"

/* Each writes or reads the record of that number, as the index does, and sets no error. */

/* A function that could not be analysed has a failure, and an empty flow. */
enum dwt_status dwi_code_flow(struct index_tables *index, uint64_t number,
			      struct function_flow *flow, enum dwt_reason *failure);

enum dwt_status dwi_code_calls(struct index_tables *index, uint64_t number,
			       struct function_calls *calls);

/* Where no loops could be found, there are no steps. */
enum dwt_status dwi_code_loops(struct index_tables *index, uint64_t number, struct arena *arena,
			       struct function_loops *loops);

/* Those of the whole module. DWT_NOT_FOUND if the index has none. */
enum dwt_status dwi_code_reliances(struct index_tables *index, struct reliances *all);

#endif
