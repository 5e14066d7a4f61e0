/* From the target of a call to the function: through call sites, symbols and the PLT. */
#include "code/callee.h"

#include "lang/names.h"
#include "lang/runtime.h"

bool dwi_find_linked(const struct code *code, const char *symbol, struct debug_entry *entry)
{
	if (!code->function->is_described || !symbol)
		return false;
	return SUCCEEDS(code, dwi_find_declaration(code->sources.debuginfo, description_of(code),
						   symbol, entry)) ||
	       code->sources.find_elsewhere(code->sources.data, symbol, entry);
}

static struct debug_entry *callee_of_call_site(struct code *code,
					       const struct instruction *instruction)
{
	uint64_t return_address = instruction->address + instruction->length;
	size_t count = dwi_count_at_most(code->body.call_sites.items, code->body.call_sites.count,
					 sizeof(*code->body.call_sites.items), return_address);

	if (count && code->body.call_sites.items[count - 1].return_address == return_address)
		return &code->body.call_sites.items[count - 1].callee;
	return NULL;
}

static bool find_defined(struct code *code, uint64_t address, struct debug_entry *entry)
{
	const struct function *function;

	if (!SUCCEEDS(code, dwi_find_function(code->sources.debuginfo, address, &function)) ||
	    !function->is_described || function->entry != address || function->is_folded)
		return false;
	*entry = function->description;
	return true;
}

/*
 * A definition tells where its parameters really are, whatever the convention. In C from gcc the
 * call site's own record says as much, and needs no other unit.
 */
static bool find_callee_entry(struct code *code, const struct instruction *instruction,
			      uint64_t definition, const char *symbol, struct debug_entry *entry)
{
	struct debug_entry *declared = symbol && dwi_symbol_has_suffix(symbol)
					       ? NULL
					       : callee_of_call_site(code, instruction);
	bool suffices = declared && dwi_entry_has(declared, TRAIT_TYPED) &&
			!dwi_entry_language(declared)->has_classes &&
			!dwi_entry_has(declared, TRAIT_MAY_BE_REWRITTEN);

	if (!suffices && definition && find_defined(code, definition, entry))
		return true;
	if (declared)
		*entry = *declared;
	return declared || (!definition && dwi_find_linked(code, symbol, entry));
}

static enum role role_of(const struct code *code, const char *symbol)
{
	const struct runtime_routine *routine;

	if (!code->language->runtime)
		return dwi_role_of(symbol);
	routine = code->language->runtime->find_routine(symbol);
	return routine ? routine->role : ROLE_NONE;
}

static void find_signature(struct code *code, const struct instruction *instruction,
			   uint64_t definition, struct callee *callee)
{
	struct debug_entry entry;

	callee->role = role_of(code, callee->symbol);
	if (callee->symbol && code->arch->find_thunk)
		callee->thunk = code->arch->find_thunk(callee->symbol, &callee->thunk_register);
	if (code->function->is_described && callee->role == ROLE_NONE &&
	    callee->thunk == THUNK_NONE &&
	    find_callee_entry(code, instruction, definition, callee->symbol, &entry) &&
	    dwi_entry_has(&entry, TRAIT_FUNCTION))
		callee->signature = dwi_signature_of(&entry);
	/* Its parameters are numbered by other registers than ours. */
	if (callee->signature && (callee->signature->convention == CONVENTION_SEQUENCE) !=
					 (code->language->convention == CONVENTION_SEQUENCE))
		callee->signature = NULL;
}

struct callee dwi_find_callee_in_slot(struct code *code, const struct instruction *instruction,
				      uint64_t slot_address)
{
	struct callee callee = { 0 };
	struct symbol symbol;
	struct slot slot;

	if (!SUCCEEDS(code, dwi_image_find_slot(code->image, slot_address, &slot)) ||
	    !slot.is_got || slot.kind != SLOT_ADDRESS)
		return callee;
	callee.symbol = slot.symbol;
	if (!slot.symbol &&
	    SUCCEEDS(code, dwi_image_find_symbol(code->image, slot.target, &symbol)))
		callee.symbol = symbol.name;
	find_signature(code, instruction, slot.is_defined ? slot.target : 0, &callee);
	return callee;
}

struct callee dwi_find_callee(struct code *code, const struct instruction *instruction)
{
	const char *(*stub_target)(const char *symbol) = code->arch->linking->stub_target;
	uint64_t target = instruction->target;
	struct callee callee = { .is_local = true };
	struct symbol symbol;

	/* A runtime's unrolled loops are entered in the middle. */
	if (SUCCEEDS(code, dwi_image_find_symbol(code->image, target, &symbol)) &&
	    (symbol.address == target ||
	     (code->language->runtime && role_of(code, symbol.name) == ROLE_KEEPS_REGISTERS))) {
		callee.symbol = symbol.name;
		callee.is_local = symbol.is_defined;
	}
	if (callee.symbol && stub_target && stub_target(callee.symbol))
		callee = (struct callee){ .symbol = stub_target(callee.symbol) };
	/* A shared library calls even its own functions through the PLT. */
	if (!callee.is_local)
		target = SUCCEEDS(code,
				  dwi_image_find_symbol_named(code->image, callee.symbol, &symbol))
				 ? symbol.address
				 : 0;
	find_signature(code, instruction, target, &callee);
	return callee;
}
