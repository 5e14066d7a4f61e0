/* The call sites that a stack returns to, and whose memory they pass. */
#include "resolve/module_state.h"

#include "lang/roles.h"

enum {
	MAX_TAIL_CALLS = 3 /* in a row, that a lead is followed through */
};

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
	size_t earlier_size = dwi_function_size(cached);

	if (cached->has_calls)
		return DWT_OK;
	if (dwi_obtain_calls(module, cached) != DWT_OK ||
	    !dwi_module_charge(module, dwi_function_size(cached) - earlier_size)) {
		dwi_free_calls(module, cached);
		return FAIL_NO_MEMORY(module->resolver->env);
	}
	cached->has_calls = true;
	return DWT_OK;
}

/* The calls of the function that holds link_pc. */
static enum dwt_status find_calls(struct dwt_module *module, uint64_t link_pc,
				  const struct cached_function **found)
{
	const struct function_flow *flow;
	struct cached_function *cached;
	enum dwt_reason reason;

	TRY(dwi_module_analyse(module, link_pc, &flow, &reason));
	if (!flow || flow->function->is_folded)
		return DWT_NOT_FOUND;
	*found = cached = dwi_map_get(&module->analyses, dwi_function_key(flow->function));
	return analyse_calls(module, cached);
}

/* DWT_NOT_FOUND for a call through a pointer, or to a third module. */
static enum dwt_status find_target(struct dwt_module *module, const struct flow_call *call,
				   struct dwt_module *other, struct called_function *target)
{
	struct symbol symbol;

	*target = (struct called_function){ module, call->target };
	if (call->target && dwi_image_find_symbol(module->image, call->target, &symbol) == DWT_OK &&
	    symbol.is_defined)
		return DWT_OK;
	/* A stripped library has no names for its inner functions. */
	if (!call->symbol)
		return call->target ? DWT_OK : DWT_NOT_FOUND;
	TRY(dwi_image_find_symbol_named(other->image, call->symbol, &symbol));
	*target = (struct called_function){ other, symbol.address };
	return DWT_OK;
}

static enum dwt_status find_only_tail_call(const struct called_function *function,
					   struct flow_call *found)
{
	const struct cached_function *cached;
	size_t count = 0;

	TRY(find_calls(function->module, function->link_entry, &cached));
	for (size_t i = 0; i < cached->calls.count; i++)
		if (cached->calls.items[i].is_tail_call && !count++)
			*found = cached->calls.items[i];
	return count == 1 && cached->flow.function->entry == function->link_entry ? DWT_OK
										  : DWT_NOT_FOUND;
}

/*
 * A function that has made a tail call is gone from the stack, and may have changed the arguments.
 */
static enum dwt_status pass_through(struct dwt_module *module, const struct flow_call *call,
				    unsigned tail_calls, struct passed_pointer *passing)
{
	const struct called_function *callee = &passing->function;
	const struct flow_call own = *call; /* further analyses may empty the cache */
	struct called_function target;
	struct flow_call tail_call;
	struct lead *lead = &passing->lead;

	TRY(find_target(module, &own, callee->module, &target));
	/* The dynamic linker picks among the variants of some atomic operations. */
	if ((target.module != callee->module || target.link_entry != callee->link_entry) &&
	    !(target.module != module && dwi_is_atomic_helper(own.symbol))) {
		if (tail_calls == MAX_TAIL_CALLS)
			return DWT_NOT_FOUND;
		TRY(find_only_tail_call(&target, &tail_call));
		TRY(pass_through(target.module, &tail_call, tail_calls + 1, passing));
	}
	passing->is_lock_call |= dwi_is_lock_routine(own.symbol);
	if (!lead->argument)
		return DWT_OK;
	if (lead->is_direct && own.arguments[lead->argument - 1].type) {
		passing->argument = own.arguments[lead->argument - 1];
		passing->offset = lead->offset;
	}
	*lead = dwi_extend_lead(own.arguments[lead->argument - 1].lead, *lead);
	return DWT_OK;
}

enum dwt_status dwi_follow_lead_to_caller(struct dwt_module *module, uint64_t link_address,
					  struct passed_pointer *passing)
{
	const struct cached_function *cached;
	struct called_function caller;
	const struct flow_call *call;
	size_t count;

	TRY(find_calls(module, link_address - 1, &cached));
	count = dwi_count_at_most(cached->calls.items, cached->calls.count, sizeof(*call),
				  link_address);
	call = count ? &cached->calls.items[count - 1] : NULL;
	if (!call || call->return_address != link_address || call->is_tail_call)
		return DWT_NOT_FOUND;
	caller = (struct called_function){ module, cached->flow.function->entry };
	TRY(pass_through(module, call, 0, passing));
	passing->function = caller;
	return DWT_OK;
}
