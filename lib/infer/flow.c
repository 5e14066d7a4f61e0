/* Runs the passes of inference in order, and owns their memory. */
#include "infer/inference.h"
#include "infer/reliance.h"

enum {
	MAX_TYPING_CYCLES = 4
};

static void find_types(struct inference *in)
{
	dwi_link_references(in);
	if (in->code->language->runtime)
		dwi_open_descriptors(&in->descriptors, in->code->sources.debuginfo,
				     in->code->language);
	dwi_bind_facts(in);
	dwi_type_definitions(in);
	for (int cycle = 0; cycle < MAX_TYPING_CYCLES; cycle++) {
		uint32_t before = in->clock;

		if (in->code->language->runtime) {
			dwi_follow_runtime(in);
			dwi_type_definitions(in);
		}
		dwi_type_uses(in);
		dwi_type_definitions(in);
		/* Guess only when the facts have had their say. */
		if (cycle > 0 || in->clock == before) {
			dwi_use_reserves(in);
			dwi_guess_lost_this(in);
			dwi_enclose_outliers(in);
			dwi_ask_other_functions(in);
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

	/* One of these four is asked for. */
	struct survey *survey;
	struct function_flow *flow;
	struct function_calls *calls;
	struct text *explanation;
	uint64_t explained_pc;
	unsigned explained_operand;

	struct reliances *reliances; /* along with a flow */
};

static void explain(struct analysis *analysis)
{
	const struct code *code = &analysis->code;
	uint32_t index = dwi_step_at(code, analysis->explained_pc);
	const struct step *step = index == NO_INDEX ? NULL : &code->steps.items[index];

	if (step && analysis->explained_operand < step->operand_count)
		dwi_explain(&analysis->inference,
			    &code->references
				     .items[step->first_reference + analysis->explained_operand],
			    analysis->explanation);
}

static void run_passes(struct analysis *analysis, const struct code_sources *sources,
		       const struct function *function)
{
	if (setjmp(analysis->unwind.target))
		return;
	dwi_code_build(&analysis->code, sources, function, &analysis->unwind);
	analysis->inference =
		(struct inference){ .code = &analysis->code,
				    .types = sources->types,
				    .unwind = &analysis->unwind,
				    .survey = analysis->survey,
				    .types_arguments = analysis->survey || analysis->calls ||
						       analysis->reliances ||
						       analysis->code.language->lacks_aliases };
	find_types(&analysis->inference);
	if (analysis->flow || analysis->calls)
		dwi_list_owning_locals(&analysis->inference);
	if (analysis->flow)
		dwi_write_answers(&analysis->inference, analysis->flow);
	else if (analysis->calls)
		dwi_write_calls(&analysis->inference, analysis->calls);
	else if (analysis->survey)
		dwi_report_to_survey(&analysis->inference);
	else
		explain(analysis);
	if (analysis->reliances)
		dwi_write_reliances(&analysis->inference, analysis->flow, analysis->reliances);
}

static void free_inference(struct inference *in)
{
	dwi_arena_free(&in->arena);
	VEC_FREE(&in->frame_objects);
	dwi_pool_free(&in->frame_pool);
	dwi_map_free(&in->array_types);
	VEC_FREE(&in->reserves);
	VEC_FREE(&in->captures);
	VEC_FREE(&in->owning_locals);
	VEC_FREE(&in->worklist);
}

static enum dwt_status analyse(struct analysis *analysis, const struct code_sources *sources,
			       const struct function *function)
{
	run_passes(analysis, sources, function);
	free_inference(&analysis->inference);
	dwi_code_free(&analysis->code);
	if (!sources->types->out_of_memory && analysis->unwind.status != DWT_NO_MEMORY)
		return analysis->unwind.status;
	dwi_types_forget(sources->types);
	return FAIL_NO_MEMORY(sources->types->env);
}

/* The analysis that asked is still using the shapes, so it is left to forget them. */
bool dwi_flow_survey(const struct code_sources *sources, const struct function *function,
		     struct survey *survey)
{
	struct analysis analysis = { .survey = survey };

	run_passes(&analysis, sources, function);
	free_inference(&analysis.inference);
	dwi_code_free(&analysis.code);
	return dwi_types_check(sources->types, analysis.unwind.status);
}

enum dwt_status dwi_flow_analyse(const struct code_sources *sources,
				 const struct function *function, struct function_flow *flow)
{
	enum dwt_status status;

	*flow = (struct function_flow){ .function = function };
	status = analyse(&(struct analysis){ .flow = flow }, sources, function);
	if (status != DWT_OK)
		dwi_arena_free(&flow->arena);
	return status;
}

enum dwt_status dwi_flow_analyse_calls(const struct code_sources *sources,
				       const struct function *function,
				       struct function_calls *calls)
{
	*calls = (struct function_calls){ 0 };
	return analyse(&(struct analysis){ .calls = calls }, sources, function);
}

enum dwt_status dwi_flow_find_reliances(const struct code_sources *sources,
					const struct function *function, struct reliances *found)
{
	struct function_flow flow = { .function = function };
	enum dwt_status status =
		analyse(&(struct analysis){ .flow = &flow, .reliances = found }, sources, function);

	dwi_arena_free(&flow.arena);
	return status;
}

enum dwt_status dwi_flow_explain(const struct code_sources *sources,
				 const struct function *function, uint64_t pc, unsigned operand,
				 struct text *lines)
{
	TRY(analyse(&(struct analysis){ .explanation = lines,
					.explained_pc = pc,
					.explained_operand = operand },
		    sources, function));
	return lines->failed ? FAIL_NO_MEMORY(sources->types->env) : DWT_OK;
}
