/* The public functions of dwtype/module.h that need no context. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/sized.h"
#include "debuginfo/index/index.h"
#include "resolve/module_state.h"

const char *dwt_module_build_id(const struct dwt_module *module)
{
	return module->build_id;
}

const char *dwt_module_debug_problem(const struct dwt_module *module)
{
	return dwi_debuginfo_problem(module->debuginfo);
}

enum dwt_status dwt_module_resolve(struct dwt_module *module, uint64_t link_pc,
				   struct dwt_access *accesses, size_t capacity, size_t *count)
{
	size_t stride = capacity ? accesses->struct_size : 0, wanted;
	struct dwt_access access;
	struct site site;

	*count = 0;
	dwi_module_touch(module);
	dwi_resolver_tick(module->resolver);
	TRY(dwi_module_find_site(module, link_pc, &site));
	wanted = site.step ? MAX(site.step->access_count, 1) : 1;
	for (; *count < MIN(wanted, capacity); ++*count) {
		dwi_site_describe(module, &site, link_pc, *count, &access);
		if (dwi_sized_write(&access, sizeof(access), (char *)accesses + *count * stride,
				    stride) != DWT_OK)
			return FAIL(
				module->resolver->env, DWT_INVALID_ARGUMENT,
				"struct_size of the first access is not set; set it to its sizeof");
	}
	return DWT_OK;
}

enum dwt_status dwt_module_explain(struct dwt_module *module, uint64_t link_pc, size_t operand,
				   enum dwt_status (*visit)(void *data, const char *line),
				   void *data)
{
	struct code_sources sources = dwi_module_sources(module);
	const struct function *function;
	struct text lines = { 0 };
	enum dwt_status status;
	struct site site;

	TRY(dwi_module_find_site(module, link_pc, &site));
	if (!site.step || operand >= site.step->access_count)
		return DWT_NOT_FOUND;
	if (dwi_debuginfo_index(module->debuginfo))
		return FAIL(module->resolver->env, DWT_UNSUPPORTED,
			    "%s: an index has answers without their reasons; ask the debug "
			    "information instead",
			    module->info->location);
	TRY(dwi_find_function(module->debuginfo, link_pc, &function));
	status = dwi_flow_explain(&sources, function, link_pc, operand, &lines);
	if (status == DWT_OK && !lines.chars.count)
		status = DWT_NOT_FOUND;
	for (size_t at = 0; status == DWT_OK && at < lines.chars.count;
	     at += strlen(lines.chars.items + at) + 1)
		status = visit(data, lines.chars.items + at);
	dwi_text_free(&lines);
	return status;
}

static enum dwt_status stop_at_entry(void *data, const struct function *function)
{
	*(uint64_t *)data = function->entry;
	return DWT_STOP;
}

enum dwt_status dwt_module_find_symbol(struct dwt_module *module, const char *name,
				       uint64_t *link_address)
{
	struct symbol symbol;
	enum dwt_status status = dwi_image_find_symbol_named(module->image, name, &symbol);

	if (status == DWT_OK)
		*link_address = symbol.address;
	else if (status == DWT_NOT_FOUND)
		status = dwi_walk_functions(module->debuginfo, name, stop_at_entry, link_address);
	if (status == DWT_NOT_FOUND)
		dwi_set_error(module->resolver->env, "%s: no symbol or function is named %s",
			      module->info->path, name);
	return status == DWT_STOP ? DWT_OK : status;
}

struct function_visit {
	struct type_table *types;
	enum dwt_status (*visit)(void *data, const char *name, uint64_t link_entry);
	void *data;
};

static enum dwt_status visit_function(void *data, const struct function *function)
{
	const struct function_visit *caller = data;
	const char *name =
		function->is_described ? dwi_entry_function_name(&function->description) : NULL;

	if (caller->types->out_of_memory) {
		dwi_types_forget(caller->types);
		return FAIL_NO_MEMORY(caller->types->env);
	}
	if (!name)
		name = function->symbol ? function->symbol : "<unknown>";
	return caller->visit(caller->data, name, function->entry);
}

enum dwt_status dwt_module_walk_functions(struct dwt_module *module, const char *name,
					  enum dwt_status (*visit)(void *data, const char *name,
								   uint64_t link_entry),
					  void *data)
{
	return dwi_walk_functions(
		module->debuginfo, name, visit_function,
		&(struct function_visit){ &module->resolver->types, visit, data });
}

enum dwt_status dwt_module_walk_instructions(struct dwt_module *module, uint64_t link_pc,
					     enum dwt_status (*visit)(void *data, uint64_t link_pc),
					     void *data)
{
	const struct function_flow *flow;
	enum dwt_reason reason;

	/* The visitor may resolve other functions and so empty the cache: ask afresh each time. */
	for (size_t i = 0;; i++) {
		TRY(dwi_module_analyse(module, link_pc, &flow, &reason));
		if (!flow)
			return FAIL(module->resolver->env, DWT_NOT_FOUND, "%s: %#llx: %s",
				    module->info->path, (unsigned long long)link_pc,
				    dwt_reason_description(reason));
		if (i >= flow->step_count)
			return DWT_OK;
		if (!(flow->steps[i].flags & STEP_INVALID))
			TRY(visit(data, flow->steps[i].address));
	}
}

/* What the instruction calls, jumps to or reaches from the PC; 0 if nothing. */
static uint64_t address_named_by(const struct arch *arch, const struct instruction *instruction)
{
	if (instruction->memory_count && (instruction->memory[0].flags & MEMORY_PC_RELATIVE))
		return instruction->memory[0].displacement;
	if (instruction->control != CONTROL_NEXT)
		return instruction->target_register == REG_NONE ? instruction->target : 0;
	if (arch->forms_whole_addresses && instruction->op_count &&
	    instruction->ops[0].kind == OP_ADDRESS)
		return instruction->ops[0].imm;
	return 0;
}

/* Adds such as " <table+0x10>". A branch into the middle of a function gets none. */
static enum dwt_status append_symbol(struct dwt_module *module,
				     const struct instruction *instruction, char *text,
				     size_t capacity)
{
	uint64_t address = address_named_by(module->arch, instruction);
	size_t used = strlen(text);
	struct symbol symbol;
	enum dwt_status status =
		address ? dwi_image_find_symbol(module->image, address, &symbol) : DWT_NOT_FOUND;

	if (status != DWT_OK)
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	if (address == symbol.address)
		snprintf(text + used, capacity - used, " <%s>", symbol.name);
	else if (instruction->control == CONTROL_NEXT || instruction->control == CONTROL_CALL)
		snprintf(text + used, capacity - used, " <%s+%#" PRIx64 ">", symbol.name,
			 address - symbol.address);
	return DWT_OK;
}

enum dwt_status dwt_module_disassemble(struct dwt_module *module, uint64_t link_pc, char *text,
				       size_t capacity)
{
	size_t available;
	const uint8_t *bytes = dwi_image_bytes(module->image, link_pc, &available);
	struct instruction instruction;

	if (!capacity)
		return DWT_INVALID_ARGUMENT;
	if (!module->arch || !bytes ||
	    !module->arch->decode(bytes, available, link_pc, &instruction) ||
	    !module->arch->format(bytes, available, link_pc, text, capacity))
		return DWT_NOT_FOUND;
	return append_symbol(module, &instruction, text, capacity);
}
