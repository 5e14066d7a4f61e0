/* Runs the passes of inference in order, and owns their memory. */
#include "infer/inference.h"

enum {
	MAX_TYPING_CYCLES = 4
};

static void find_types(struct inference *in)
{
	dwi_link_references(in);
	dwi_bind_facts(in);
	dwi_type_definitions(in);
	for (int cycle = 0; cycle < MAX_TYPING_CYCLES; cycle++) {
		uint32_t before = in->clock;

		dwi_type_uses(in);
		dwi_type_definitions(in);
		/* Guess only when the facts have had their say. */
		if (cycle > 0 || in->clock == before) {
			dwi_guess_lost_this(in);
			dwi_enclose_outliers(in);
		}
		if (in->clock == before)
			break;
		dwi_type_definitions(in);
	}
}

struct analysis {
	struct unwind unwind;
	struct code code;
	struct inference inference;
};

static void run_passes(struct analysis *analysis, const struct code_sources *sources,
		       const struct function *function, struct function_flow *flow)
{
	if (setjmp(analysis->unwind.target))
		return;
	dwi_code_build(&analysis->code, sources, function, &analysis->unwind);
	analysis->inference = (struct inference){ .code = &analysis->code,
						  .types = sources->types,
						  .unwind = &analysis->unwind };
	find_types(&analysis->inference);
	dwi_write_answers(&analysis->inference, flow);
}

static void free_inference(struct inference *in)
{
	dwi_arena_free(&in->arena);
	VEC_FREE(&in->frame_objects);
	dwi_pool_free(&in->frame_pool);
	dwi_map_free(&in->array_types);
	VEC_FREE(&in->worklist);
}

enum dwt_status dwi_flow_analyse(const struct code_sources *sources,
				 const struct function *function, struct function_flow *flow)
{
	struct analysis analysis = { 0 };
	enum dwt_status status;

	*flow = (struct function_flow){ 0 };
	run_passes(&analysis, sources, function, flow);
	status = analysis.unwind.status;
	free_inference(&analysis.inference);
	dwi_code_free(&analysis.code);
	if (sources->types->out_of_memory || status == DWT_NO_MEMORY) {
		dwi_types_forget(sources->types);
		status = FAIL_NO_MEMORY(sources->types->env);
	}
	if (status != DWT_OK)
		dwi_arena_free(&flow->arena);
	return status;
}
