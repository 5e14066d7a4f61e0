/*
 * Telling identical code folding from aliases. gold keeps the DWARF of each folded function; lld
 * and gcc keep the address of only one, and the others show as symbols with a definition of their
 * own.
 */
#include "debuginfo/dwarf/units.h"
#include "lang/names.h"

/*
 * Whether the DIE defines a function that may have lost its code. One that is only inlined can be
 * a header's copy of a function that is an alias here; gcc folds such a one only within a unit.
 */
static bool is_folded_away(struct dwarf_info *info, const struct function *function,
			   const struct symbol_entry *symbol, Dwarf_Die *die)
{
	if (dwarf_tag(die) != DW_TAG_subprogram || dwarf_hasattr(die, DW_AT_declaration) ||
	    die->addr == function->description.key)
		return false;
	if (dwarf_hasattr(die, DW_AT_inline))
		return symbol->is_local && die->cu == die_of(&function->description).cu &&
		       !dwarf_hasattr(die, DW_AT_external);
	return dwi_is_discarded(info, die) || dwi_is_addressless_definition(die);
}

static enum dwt_status has_own_definition(struct dwarf_info *info, const struct function *function,
					  const struct symbol_entry *symbol, bool *has_one)
{
	Dwarf_Die die;
	enum dwt_status status =
		dwi_find_in_unit(info, function->unit, NAMES_OF_FUNCTIONS, symbol->name, &die);

	*has_one = status == DWT_OK && is_folded_away(info, function, symbol, &die);
	/* The kernel is full of aliases, and no linker folds it. */
	if (!*has_one && status != DWT_NO_MEMORY && !info->image->info.is_kernel) {
		status = dwi_find_definition(info, NAMES_OF_FUNCTIONS, symbol->name, &die);
		*has_one = status == DWT_OK && is_folded_away(info, function, symbol, &die);
	}
	return status == DWT_NOT_FOUND ? DWT_OK : status;
}

/* Whether a second name is enough. gcc's libraries export one function under names of old ABIs. */
static bool is_proof(struct dwarf_info *info, const struct function *function,
		     const struct symbol_entry *symbol)
{
	Dwarf_Die die = die_of(&function->description);

	if (dwi_dwarf_language(info, &die)->lacks_aliases)
		return true;
	return dwi_symbols_prove_folding(symbol->name, function->symbol) &&
	       (symbol->is_local || !dwi_dwarf_is_by_gcc(&die));
}

static enum dwt_status check_symbols(struct dwarf_info *info, const struct function *function,
				     bool *is_folded)
{
	const char *own = function->symbol;
	const char *described = dwi_symbol_of(DIE(&function->description));
	uint64_t entry = function->entry;

	SPANS_FOR_EACH(symbol, &info->image->symbols->spaces[SPACE_STATIC].entries, entry) {
		if (*is_folded || !own)
			break;
		if (symbol->span.low != entry || !symbol->is_function || !symbol->is_typed ||
		    symbol->is_indirect || dwi_symbols_are_one_function(symbol->name, own) ||
		    (described && dwi_symbols_are_one_function(symbol->name, described)))
			continue;
		*is_folded = is_proof(info, function, symbol);
		if (!*is_folded)
			TRY(has_own_definition(info, function, symbol, is_folded));
	}
	return DWT_OK;
}

static bool has_rival_die(struct dwarf_info *info, const struct function *function)
{
	const char *name = dwi_symbol_of(DIE(&function->description));

	SPANS_FOR_EACH(span, &info->units->spans, function->entry) {
		SPANS_FOR_EACH(code, &span->unit->code, function->entry) {
			const char *other = dwi_symbol_of(&code->die);

			if (code->span.low == function->entry && name && other &&
			    !dwi_symbols_are_one_function(name, other))
				return true;
		}
	}
	return false;
}

enum dwt_status dwi_is_folded(struct dwarf_info *info, const struct function *function,
			      bool *is_folded)
{
	*is_folded = false;
	if (dwi_dwarf_language(info, DIE(&function->description))->describes_aliases)
		return DWT_OK;
	*is_folded = has_rival_die(info, function);
	return check_symbols(info, function, is_folded);
}
