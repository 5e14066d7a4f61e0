/* Functions whose DWARF can give no types: it has none, or we do not know its language's rules. */
#include "debuginfo/dwarf/units.h"
#include "lang/names.h"

enum {
	MAX_DEPTH_SEARCHED = 32
};

static enum dwt_status stop_at_typed(void *data, Dwarf_Die *die)
{
	unsigned depth = *(unsigned *)data + 1;
	int tag = dwarf_tag(die);

	/* LTO and dwz keep types in other units. Older rustc names the types of results only. */
	if (tag == DW_TAG_imported_unit || tag == DW_TAG_formal_parameter || tag == DW_TAG_member ||
	    (tag == DW_TAG_variable && dwarf_hasattr_integrate(die, DW_AT_type)))
		return DWT_STOP;
	return depth < MAX_DEPTH_SEARCHED ? dwt_die_walk_children(die, stop_at_typed, &depth)
					  : DWT_OK;
}

/* Rust's standard library comes without types, and its users cannot help that. */
static bool is_from_toolchain(struct unit *unit)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(&unit->outer, DW_AT_comp_dir, &attribute));

	return folder && dwi_path_is_foreign(folder);
}

static bool lacks_types(struct function *function)
{
	struct unit *unit = function->unit;
	unsigned depth = 0;

	if (!unit->is_checked_for_types)
		unit->has_types =
			stop_at_typed(&depth, DIE(&function->description)) != DWT_OK ||
			dwt_die_walk_children(&unit->die, stop_at_typed, &depth) != DWT_OK ||
			is_from_toolchain(unit);
	unit->is_checked_for_types = true;
	return !unit->has_types;
}

/* What we know of a language may hold for only one compiler, and on some machines. */
static const char *unknown_setting(struct dwarf_info *info, const struct language *language,
				   Dwarf_Die *unit)
{
	const struct arch *arch = info->image->info.arch;
	const char *producer = language->producer_mark ? dwi_dwarf_producer(unit) : NULL;

	if (language->runtime && arch && !arch->abi->task_register)
		return arch->name;
	if (language->producer_mark && !(producer && strstr(producer, language->producer_mark)))
		return producer ? producer : "an unnamed compiler";
	return NULL;
}

enum dwt_status dwi_find_gap(struct dwarf_info *info, struct function *function)
{
	const struct language *language = dwi_dwarf_language(info, DIE(&function->description));
	struct unit *unit = function->unit;
	const char *disguised = dwi_language_in_disguise(dwi_dwarf_producer(&unit->die));
	const char *setting = unknown_setting(info, language, &unit->die);
	struct text text = { 0 };

	if (language->is_unknown || disguised) {
		int code = dwi_die_language(&unit->die);
		const char *name = disguised ? disguised : dwi_language_dwarf_name(code);

		function->gap_reason = DWT_REASON_UNSUPPORTED_LANGUAGE;
		dwi_text_printf(&text, "%s is in a language that dwtype does not know: %s (%#x)",
				dwt_die_name(&unit->die), name ? name : "unnamed", code);
	} else if (setting) {
		function->gap_reason = DWT_REASON_UNSUPPORTED_LANGUAGE;
		dwi_text_printf(&text, "the code is in %s, which dwtype does not know with %s",
				language->name, setting);
	} else if (!language->describes_aliases && !language->pools_types &&
		   lacks_types(function)) {
		function->gap_reason = DWT_REASON_NO_DEBUG_INFO;
		dwi_text_printf(&text,
				"the debug information of %s has no types; rebuild it with %s",
				dwt_die_name(&unit->die),
				language->full_debug_option ? language->full_debug_option
							    : "-g, not -g1 or -gline-tables-only");
	} else {
		return DWT_OK;
	}
	function->gap = dwi_types_text(types_of(info), &text);
	return function->gap ? DWT_OK : DWT_NO_MEMORY;
}
