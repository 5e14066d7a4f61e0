/* From the target of a call to the function: through call sites, symbols and the PLT. */
#include "flow/callee.h"

#include <dwarf.h>
#include <string.h>

bool dwi_find_declaration(struct analysis *a, const char *symbol, Dwarf_Die *die)
{
	if (!a->function->has_die || !symbol)
		return false;
	return dwi_flow_check(a, dwi_image_find_declaration(a->image, &a->unit, symbol, die)) ||
	       a->sources.find_elsewhere(a->sources.data, symbol, die);
}

static Dwarf_Die *callee_of_call_site(struct analysis *a, const struct instruction *instruction)
{
	uint64_t return_address = instruction->address + instruction->length;
	size_t count = dwi_count_at_most(a->call_sites.items, a->call_sites.count,
					 sizeof(*a->call_sites.items), return_address);

	if (count && a->call_sites.items[count - 1].return_address == return_address)
		return &a->call_sites.items[count - 1].callee;
	return NULL;
}

/* gcc's parse.isra.0 or parse.constprop.1 no longer takes the arguments that parse declares. */
static bool is_clone(const char *symbol)
{
	return symbol && strchr(symbol, '.');
}

static bool find_defined(struct analysis *a, uint64_t address, Dwarf_Die *die)
{
	const struct function *function;

	if (!dwi_flow_check(a, dwi_image_find_function(a->image, address, &function)) ||
	    !function->has_die || function->entry != address || function->is_folded)
		return false;
	*die = function->die;
	return true;
}

/*
 * A definition tells where its parameters really are, whatever the convention. In C the call
 * site's own record says as much, and needs no other unit.
 */
static bool find_callee_die(struct analysis *a, const struct instruction *instruction,
			    uint64_t definition, const char *symbol, Dwarf_Die *die)
{
	Dwarf_Die *declared = is_clone(symbol) ? NULL : callee_of_call_site(a, instruction);
	bool suffices =
		declared && dwarf_hasattr_integrate(declared, DW_AT_type) && dwi_die_is_c(declared);

	if (!suffices && definition && find_defined(a, definition, die))
		return true;
	if (declared)
		*die = *declared;
	return declared || (!definition && dwi_find_declaration(a, symbol, die));
}

static void find_signature(struct analysis *a, const struct instruction *instruction,
			   uint64_t definition, struct callee *callee)
{
	Dwarf_Die die;

	callee->role = dwi_role_of(callee->symbol);
	if (callee->symbol && a->arch->find_thunk)
		callee->thunk = a->arch->find_thunk(callee->symbol, &callee->thunk_register);
	if (a->function->has_die && callee->role == ROLE_NONE && callee->thunk == THUNK_NONE &&
	    find_callee_die(a, instruction, definition, callee->symbol, &die) &&
	    dwarf_tag(&die) == DW_TAG_subprogram)
		callee->signature = dwi_signature_of(a, &die);
}

struct callee dwi_find_callee_in_slot(struct analysis *a, const struct instruction *instruction,
				      uint64_t slot_address)
{
	struct callee callee = { 0 };
	struct symbol symbol;
	struct slot slot;

	if (!dwi_flow_check(a, dwi_image_find_slot(a->image, slot_address, &slot)) ||
	    !slot.is_got || slot.kind != SLOT_ADDRESS)
		return callee;
	callee.symbol = slot.symbol;
	if (!slot.symbol &&
	    dwi_flow_check(a, dwi_image_find_symbol(a->image, slot.target, &symbol)))
		callee.symbol = symbol.name;
	find_signature(a, instruction, slot.is_defined ? slot.target : 0, &callee);
	return callee;
}

struct callee dwi_find_callee(struct analysis *a, const struct instruction *instruction)
{
	uint64_t target = instruction->target;
	struct callee callee = { .is_local = true };
	struct symbol symbol;

	if (dwi_flow_check(a, dwi_image_find_symbol(a->image, target, &symbol)) &&
	    symbol.address == target) {
		callee.symbol = symbol.name;
		callee.is_local = symbol.is_defined;
	}
	/* A shared library calls even its own functions through the PLT. */
	if (!callee.is_local)
		target = dwi_flow_check(
				 a, dwi_image_find_symbol_named(a->image, callee.symbol, &symbol))
				 ? symbol.address
				 : 0;
	find_signature(a, instruction, target, &callee);
	return callee;
}
