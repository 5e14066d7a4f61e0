/* Where the analyses of a function come from: another context, an index, or the work itself. */
#include "resolve/module_state.h"
#include "resolve/stored.h"

enum dwt_reason dwi_reason_of_failure(enum dwt_status status)
{
	switch (status) {
	case DWT_OK:
		return DWT_REASON_OK;
	case DWT_NOT_FOUND:
		return DWT_REASON_NO_INSTRUCTION;
	case DWT_LIMIT_EXCEEDED:
		return DWT_REASON_TOO_COMPLEX;
	default:
		return DWT_REASON_BAD_DEBUG_INFO;
	}
}

enum dwt_status dwi_make_flow(struct dwt_module *module, const struct function *function,
			      struct function_flow *flow, enum dwt_reason *failure)
{
	struct index_tables *index = dwi_debuginfo_index(module->debuginfo);
	struct code_sources sources = dwi_module_sources(module);
	enum dwt_status status;

	*flow = (struct function_flow){ .function = function };
	*failure = DWT_REASON_OK;
	if (index)
		status = dwi_check_stored(
			module->debuginfo,
			dwi_code_flow(index, dwi_stored_function_number(function), flow, failure));
	else
		status = dwi_flow_analyse(&sources, function, flow);
	if (status == DWT_OK)
		return DWT_OK;
	dwi_arena_free(&flow->arena);
	*flow = (struct function_flow){ 0 };
	*failure = dwi_reason_of_failure(status);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

static enum dwt_status make_calls(struct dwt_module *module, const struct function *function,
				  struct function_calls *calls)
{
	struct index_tables *index = dwi_debuginfo_index(module->debuginfo);
	struct code_sources sources = dwi_module_sources(module);

	*calls = (struct function_calls){ 0 };
	if (!index)
		return dwi_flow_analyse_calls(&sources, function, calls);
	return dwi_check_stored(module->debuginfo,
				dwi_code_calls(index, dwi_stored_function_number(function), calls));
}

/* The function as this context's debug information has it. */
static enum dwt_status find_own(struct dwt_module *module, const struct function *function,
				const struct function **own)
{
	*own = function;
	if (!module->shared)
		return DWT_OK;
	return dwi_find_function(module->debuginfo,
				 dwi_function_holds(function, function->entry)
					 ? function->entry
					 : function->ranges->low,
				 own);
}

static bool make_lasting(struct dwt_module *module, const char **string)
{
	return !*string || (*string = dwi_pool_string(&module->resolver->env->strings, *string));
}

static enum dwt_status share_flow(struct dwt_module *module, const struct function *function,
				  struct shared_analysis *analysis)
{
	analysis->function.gap = function->gap;
	if (!make_lasting(module, &analysis->function.gap))
		return DWT_NO_MEMORY;
	TRY(dwi_make_flow(module, function, &analysis->flow, &analysis->failure));
	analysis->flow.function = &analysis->function;
	dwi_publish_analysis(module, analysis);
	return DWT_OK;
}

enum dwt_status dwi_obtain_flow(struct dwt_module *module, uint64_t link_pc,
				const struct function *function, struct shared_analysis *taken,
				struct cached_function *cached)
{
	if (!taken)
		TRY(dwi_take_analysis(module, ANALYSIS_FLOW, link_pc, function, &taken));
	cached->shared[ANALYSIS_FLOW] = taken;
	if (!taken)
		return dwi_make_flow(module, function, &cached->flow, &cached->failure);
	if (!taken->is_published)
		TRY(share_flow(module, function, taken));
	cached->flow = taken->flow;
	cached->flow.arena = (struct arena){ 0 };
	cached->failure = taken->failure;
	return DWT_OK;
}

static enum dwt_status share_calls(struct dwt_module *module, struct shared_analysis *analysis)
{
	struct function_calls *calls = &analysis->calls;
	const struct function *own;
	enum dwt_status status = find_own(module, &analysis->function, &own);

	if (status == DWT_OK)
		status = make_calls(module, own, calls);
	for (size_t i = 0; i < calls->count && status != DWT_NO_MEMORY; i++)
		if (!make_lasting(module, &((struct flow_call *)calls->items)[i].symbol))
			status = DWT_NO_MEMORY;
	if (status == DWT_NO_MEMORY)
		return status;
	dwi_publish_analysis(module, analysis);
	return DWT_OK;
}

enum dwt_status dwi_obtain_calls(struct dwt_module *module, struct cached_function *cached)
{
	const struct function *function = cached->flow.function;
	struct shared_analysis *taken;

	TRY(dwi_take_analysis(module, ANALYSIS_CALLS, function->ranges->low, function, &taken));
	cached->shared[ANALYSIS_CALLS] = taken;
	if (!taken)
		return make_calls(module, function, &cached->calls) == DWT_NO_MEMORY ? DWT_NO_MEMORY
										     : DWT_OK;
	if (!taken->is_published)
		TRY(share_calls(module, taken));
	cached->calls =
		(struct function_calls){ .items = taken->calls.items, .count = taken->calls.count };
	return DWT_OK;
}

void dwi_free_calls(struct dwt_module *module, struct cached_function *cached)
{
	dwi_arena_free(&cached->calls.arena);
	dwi_release_analysis(module, cached->shared[ANALYSIS_CALLS]);
	cached->shared[ANALYSIS_CALLS] = NULL;
}

void dwi_free_analyses(struct dwt_module *module, struct cached_function *cached)
{
	dwi_free_calls(module, cached);
	dwi_arena_free(&cached->flow.arena);
	dwi_release_analysis(module, cached->shared[ANALYSIS_FLOW]);
}

enum dwt_status dwi_module_find_loops(struct dwt_module *module, const struct function_flow *flow,
				      struct arena *arena, struct function_loops *loops)
{
	struct index_tables *index = dwi_debuginfo_index(module->debuginfo);
	struct code_sources sources = dwi_module_sources(module);
	const struct function *own;

	TRY(find_own(module, flow->function, &own));
	*loops = (struct function_loops){ 0 };
	if (!index)
		return dwi_find_loops(&sources, own, arena, loops);
	TRY(dwi_check_stored(module->debuginfo,
			     dwi_code_loops(index, dwi_stored_function_number(own), arena, loops)));
	return loops->step_count ? DWT_OK : DWT_LIMIT_EXCEEDED;
}
