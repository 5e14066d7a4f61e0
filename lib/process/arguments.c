/* What a stack says of an access through a parameter: its owner, and the struct around a lock. */
#include <dwtype/backtrack.h>

#include "lang/library.h"
#include "lang/roles.h"
#include "process/stack.h"
#include "type/interned.h"

enum {
	MAX_CALLERS_ASKED = 32, /* for an owner */
	MAX_WRAPPERS = 10,	/* around a lock */
};

/* Starts with the lead of the access, if all that its instruction could mean by it agree. */
static enum dwt_status start_passing(struct dwt_module *module, const struct dwt_access *access,
				     struct passed_pointer *passing)
{
	struct lead *lead = &passing->lead;
	const struct flow_access *first;
	struct site site;

	TRY(dwi_module_find_site(module, access->link_pc, &site));
	if (!site.step)
		return DWT_NOT_FOUND;
	*passing = (struct passed_pointer){ .function = { module, site.flow->function->entry } };
	first = site.flow->accesses + site.step->first_access;
	for (unsigned i = 0; i < site.step->access_count + site.step->argument_count; i++) {
		if (first[i].type != access->type || first[i].direction != access->direction)
			continue;
		if (!first[i].lead.argument ||
		    (lead->argument && !dwi_same_lead(*lead, first[i].lead)))
			return DWT_NOT_FOUND;
		*lead = first[i].lead;
	}
	return lead->argument ? DWT_OK : DWT_NOT_FOUND;
}

static enum dwt_status follow(const struct stack_walk *walk, struct passed_pointer *passing)
{
	if (!walk->code.module || walk->frame.is_interrupted || walk->depth > MAX_CALLERS_ASKED)
		return DWT_NOT_FOUND;
	return dwi_follow_lead_to_caller(walk->code.module, walk->frame.pc - walk->code.bias,
					 passing);
}

/* Goes on from a call that has been followed, until the lead ends. */
static enum dwt_status find_owner(struct stack_walk *walk, struct passed_pointer *passing,
				  struct dwt_access *access)
{
	struct environment *env = &walk->context->env;

	while (passing->lead.argument) {
		TRY(dwi_step_out(walk));
		TRY(follow(walk, passing));
	}
	if (!passing->lead.owner)
		return DWT_NOT_FOUND;
	access->owner = dwi_owner_of_lead(env, passing->lead, access->type, access->member);
	return access->owner ? DWT_OK : FAIL_NO_MEMORY(env);
}

static enum dwt_status ask_for_owner(struct stack_walk walk, struct dwt_access *access)
{
	bool is_in_callee = access->flags & DWT_ACCESS_IN_CALLEE;
	struct dwt_module *module;
	struct passed_pointer passing;

	if (!is_in_callee)
		TRY(start_passing(walk.code.module, access, &passing));
	TRY(dwi_leave_access(&walk, access, &module));
	if (is_in_callee)
		TRY(start_passing(module, access, &passing));
	TRY(follow(&walk, &passing));
	return find_owner(&walk, &passing, access);
}

static bool is_library_code(const struct dwt_access *place)
{
	const char *function = place->function;

	for (const struct dwt_position *call = place->inlined_at; call; call = call->inlined_at)
		function = call->function;
	return !place->file || dwi_is_library_function(function) ||
	       (place->module && dwi_is_runtime_module(place->module));
}

/* The instruction keeps its say on what was done, and the call says to what and where. */
static void charge(const struct passed_pointer *passing, struct dwt_access call,
		   struct dwt_access *access)
{
	const struct flow_argument *argument = &passing->argument;

	call.reason = DWT_REASON_OK;
	call.evidence = MIN(argument->evidence, DWT_EVIDENCE_TRACKED);
	call.type = argument->type;
	call.offset = argument->offset + passing->offset;
	call.member = argument->member;
	call.variable = argument->variable;
	call.size = access->size;
	call.direction = access->direction;
	call.flags = (access->flags &
		      (DWT_ACCESS_ATOMIC | DWT_ACCESS_HAS_ADDRESS | DWT_ACCESS_RECOMPUTED)) |
		     DWT_ACCESS_IN_CALLEE | (argument->is_indexed ? DWT_ACCESS_INDEXED : 0);
	call.data_address = access->data_address;
	call.backtrack = access->backtrack;
	*access = call;
}

static bool can_charge(const struct stack_walk *walk, const struct passed_pointer *passing)
{
	const struct flow_argument *argument = &passing->argument;

	return passing->is_lock_call && argument->type && passing->offset >= 0 &&
	       argument->offset + passing->offset < argument->type->size &&
	       argument->evidence >= walk->context->env.options.min_evidence;
}

/* A lock or an atomic belongs to the struct that holds it, which some caller knows. */
static enum dwt_status charge_lock(struct stack_walk walk, struct dwt_access *access)
{
	struct passed_pointer passing, charged = { 0 };
	struct dwt_access call, charged_call;
	struct stack_walk charged_walk;
	enum dwt_status status = start_passing(walk.code.module, access, &passing);

	passing.is_lock_call = (access->flags & DWT_ACCESS_ATOMIC) ||
			       (access->type && dwi_is_atomic_type(access->type->name));
	while (status == DWT_OK && passing.lead.is_direct && walk.depth < MAX_WRAPPERS &&
	       !(charged.argument.type && charged.argument.type->is_own) &&
	       (status = dwi_step_out(&walk)) == DWT_OK &&
	       (status = follow(&walk, &passing)) == DWT_OK) {
		TRY(dwi_describe_frame(&walk, &call));
		/* A wrapper's own parameter says no more than the first call did. */
		if (can_charge(&walk, &passing) && !is_library_code(&call) &&
		    (!charged.argument.type ||
		     passing.argument.type->size > charged.argument.type->size)) {
			charged = passing;
			charged_call = call;
			charged_walk = walk;
		}
	}
	if (status == DWT_NO_MEMORY || !charged.argument.type)
		return status == DWT_NO_MEMORY ? status : DWT_NOT_FOUND;
	charge(&charged, charged_call, access);
	charged.lead = charged.argument.holder;
	status = find_owner(&charged_walk, &charged, access);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

enum dwt_status dwi_ask_callers(struct dwt_context *context, const struct dwt_sample *sample,
				const struct module_placement *code, struct dwt_access *access)
{
	enum dwt_status status = DWT_NOT_FOUND;

	/* Which of several instructions made the access is not known, and they may differ. */
	if (!access->direction || access->owner || access->backtrack == DWT_BACKTRACK_CTI_TARGET)
		return DWT_OK;
	if (!(access->flags & DWT_ACCESS_IN_CALLEE) && !(access->type && access->type->is_own) &&
	    ((access->flags & DWT_ACCESS_ATOMIC) || is_library_code(access)))
		status = charge_lock(dwi_start_walk(context, sample, code), access);
	if (status == DWT_NOT_FOUND && access->type)
		status = ask_for_owner(dwi_start_walk(context, sample, code), access);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}
