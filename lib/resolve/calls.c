/* The call sites that a stack returns to, and whose memory they pass. */
#include "resolve/module_state.h"

enum dwt_status dwi_module_find_site_around(struct dwt_module *module, uint64_t link_address,
					    struct site *site)
{
	const struct flow_step *step;
	size_t count;

	*site = (struct site){ 0 };
	TRY(dwi_module_analyse(module, link_address, &site->flow, &site->reason));
	if (!site->flow)
		return DWT_OK;
	count = dwi_count_at_most(site->flow->steps, site->flow->step_count, sizeof(*step),
				  link_address);
	step = count ? &site->flow->steps[count - 1] : NULL;
	if (step && link_address - step->address < step->length)
		site->step = step;
	else
		site->reason = DWT_REASON_NO_INSTRUCTION;
	return DWT_OK;
}

static enum dwt_status analyse_calls(struct dwt_module *module, struct cached_function *cached)
{
	struct code_sources sources = dwi_module_sources(module);

	if (cached->has_calls)
		return DWT_OK;
	if (dwi_flow_analyse_calls(&sources, cached->flow.function, &cached->calls) ==
		    DWT_NO_MEMORY ||
	    !dwi_module_charge(module, cached->calls.arena.total)) {
		dwi_arena_free(&cached->calls.arena);
		return FAIL_NO_MEMORY(module->resolver->env);
	}
	cached->has_calls = true;
	return DWT_OK;
}

/* After a tail call or through a pointer, the arguments may be others than those passed here. */
static enum dwt_status check_target(const struct dwt_module *module, const struct flow_call *call,
				    const struct called_function *callee)
{
	struct symbol symbol;

	if (module == callee->module && call->target == callee->link_entry)
		return DWT_OK;
	if (!call->symbol)
		return DWT_NOT_FOUND;
	TRY(dwi_image_find_symbol_named(callee->module->image, call->symbol, &symbol));
	return symbol.address == callee->link_entry ? DWT_OK : DWT_NOT_FOUND;
}

enum dwt_status dwi_follow_lead_to_caller(struct dwt_module *module, uint64_t link_address,
					  struct called_function *callee, struct lead *lead)
{
	const struct function_flow *flow;
	const struct flow_call *call;
	struct cached_function *cached;
	enum dwt_reason reason;
	size_t count;

	TRY(dwi_module_analyse(module, link_address - 1, &flow, &reason));
	if (!flow || !flow->function->is_described || flow->function->is_folded)
		return DWT_NOT_FOUND;
	cached = dwi_map_get(&module->analyses, (uintptr_t)flow->function);
	TRY(analyse_calls(module, cached));
	count = dwi_count_at_most(cached->calls.items, cached->calls.count, sizeof(*call),
				  link_address);
	call = count ? &cached->calls.items[count - 1] : NULL;
	if (!call || call->return_address != link_address)
		return DWT_NOT_FOUND;
	TRY(check_target(module, call, callee));
	*lead = dwi_extend_lead(call->arguments[lead->argument - 1], *lead);
	*callee = (struct called_function){ module, flow->function->entry };
	return DWT_OK;
}
