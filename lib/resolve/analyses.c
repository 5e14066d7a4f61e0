/* Where the analyses of a function come from: its module's index, or the work itself. */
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

enum dwt_status dwi_make_calls(struct dwt_module *module, const struct function *function,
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

enum dwt_status dwi_module_find_loops(struct dwt_module *module, const struct function_flow *flow,
				      struct arena *arena, struct function_loops *loops)
{
	struct index_tables *index = dwi_debuginfo_index(module->debuginfo);
	struct code_sources sources = dwi_module_sources(module);

	*loops = (struct function_loops){ 0 };
	if (!index)
		return dwi_find_loops(&sources, flow->function, arena, loops);
	TRY(dwi_check_stored(
		module->debuginfo,
		dwi_code_loops(index, dwi_stored_function_number(flow->function), arena, loops)));
	return loops->step_count ? DWT_OK : DWT_LIMIT_EXCEEDED;
}
