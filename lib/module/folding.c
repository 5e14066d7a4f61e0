/*
 * Telling identical code folding from aliases. gold keeps the DWARF of each folded function; lld
 * and gcc keep the address of only one, and the others show as symbols with a definition of their
 * own.
 */
#include <dwarf.h>

#include "module/units.h"

/* The variants of one constructor or destructor differ in a digit after C or D. */
static bool is_same_function(const char *name, const char *other)
{
	size_t length = strcspn(name, "."), differences = 0;

	if (length != strcspn(other, "."))
		return false;
	for (size_t i = 0; i < length; i++) {
		if (name[i] == other[i])
			continue;
		if (!dwi_starts_with(name, "_Z") || !strchr("CD", name[i - !!i]) ||
		    !strchr("012345", name[i]) || !strchr("012345", other[i]) || differences++)
			return false;
	}
	return true;
}

static bool is_destructor(const char *name)
{
	const char *end = name + strcspn(name, ".");

	return end - name > 4 && end[-4] == 'D' && end[-2] == 'E' && end[-1] == 'v';
}

/* clang makes a destructor that only calls its base's an alias of that; all else is folding. */
static bool are_surely_different(const char *name, const char *other)
{
	return dwi_starts_with(name, "_Z") && dwi_starts_with(other, "_Z") &&
	       !(is_destructor(name) && is_destructor(other));
}

/*
 * Whether the DIE defines a function that may have lost its code. One that is only inlined can be
 * a header's copy of a function that is an alias here; gcc folds such a one only within a unit.
 */
static bool is_folded_away(struct image *image, struct indexed_function *function,
			   const struct symbol_entry *symbol, Dwarf_Die *die)
{
	if (dwarf_tag(die) != DW_TAG_subprogram || dwarf_hasattr(die, DW_AT_declaration) ||
	    die->addr == function->function.die.addr)
		return false;
	if (dwarf_hasattr(die, DW_AT_inline))
		return symbol->is_local && die->cu == function->function.die.cu &&
		       !dwarf_hasattr(die, DW_AT_external);
	return dwi_is_discarded(image, die) || dwi_is_addressless_definition(die);
}

static enum dwt_status has_own_definition(struct image *image, struct indexed_function *function,
					  const struct symbol_entry *symbol, bool *has_one)
{
	Dwarf_Die die;
	enum dwt_status status = dwi_find_in_unit(image, function->unit, symbol->name, &die);

	*has_one = status == DWT_OK && is_folded_away(image, function, symbol, &die);
	/* The kernel is full of aliases, and no linker folds it. */
	if (!*has_one && status != DWT_NO_MEMORY && !image->info.is_kernel) {
		status = dwi_find_definition(image, symbol->name, &die);
		*has_one = status == DWT_OK && is_folded_away(image, function, symbol, &die);
	}
	return status == DWT_NOT_FOUND ? DWT_OK : status;
}

static enum dwt_status check_symbols(struct image *image, struct indexed_function *function,
				     bool *is_folded)
{
	const char *own = function->function.symbol;
	const char *described = dwi_symbol_of(&function->function.die);
	uint64_t entry = function->function.entry;

	SPANS_FOR_EACH(symbol, &image->symbols->spaces[SPACE_STATIC].entries, entry) {
		if (*is_folded || !own)
			break;
		if (symbol->span.low != entry || !symbol->is_function || !symbol->is_typed ||
		    symbol->is_indirect || is_same_function(symbol->name, own) ||
		    (described && is_same_function(symbol->name, described)))
			continue;
		*is_folded = are_surely_different(symbol->name, own);
		if (!*is_folded)
			TRY(has_own_definition(image, function, symbol, is_folded));
	}
	return DWT_OK;
}

static bool has_rival_die(struct image *image, struct function *function)
{
	const char *name = dwi_symbol_of(&function->die);

	SPANS_FOR_EACH(span, &image->units->spans, function->entry) {
		SPANS_FOR_EACH(code, &span->unit->code, function->entry) {
			const char *other = dwi_symbol_of(&code->die);

			if (code->span.low == function->entry && name && other &&
			    !is_same_function(name, other))
				return true;
		}
	}
	return false;
}

enum dwt_status dwi_is_folded(struct image *image, struct indexed_function *function,
			      bool *is_folded)
{
	*is_folded = false;
	/* Assemblers write a DIE for each alias. */
	if (dwarf_srclang(&function->unit->die) == DW_LANG_Mips_Assembler)
		return DWT_OK;
	*is_folded = has_rival_die(image, &function->function);
	return check_symbols(image, function, is_folded);
}
