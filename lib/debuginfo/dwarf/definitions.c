/* Finds the definition of a type that a unit only declares. */
#include "debuginfo/dwarf/units.h"
#include "lang/names.h"

enum {
	MAX_NAMESPACE_DEPTH = 64
};

/* Of the copies that units have of one definition, only the first in the file is listed. */
struct definition {
	struct definition *next; /* of the same plain name */
	Dwarf_Die die;
	uint64_t place; /* rises through the file */
};

struct definition_list {
	struct map by_name;	   /* by the hash of their plain name */
	struct map by_fingerprint; /* of their scopes, name, line and size */
	struct map imported[2];	   /* by units without nested types, and by those with */
	uint64_t next_place;
};

struct definition_pass {
	struct dwarf_info *info;
	uint64_t scope_hash;
	unsigned depth;
	bool has_nested_types;
};

static uint64_t hash_name(const char *name)
{
	return name ? dwi_hash_name(name) : 0;
}

static uint64_t number_of(const struct raw_die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwi_raw_attr(die, name, &attribute), &number);
	return number;
}

static uint64_t fingerprint_of(const struct raw_die *die, uint64_t qualified_hash)
{
	uint64_t line = number_of(die, DW_AT_decl_line), size = number_of(die, DW_AT_byte_size);

	if ((!line || !size) &&
	    (dwi_raw_has(die, DW_AT_specification) || dwi_raw_has(die, DW_AT_abstract_origin))) {
		Dwarf_Die heir = dwi_raw_to_libdw(die);
		int inherited_line = 0;

		dwarf_decl_line(&heir, &inherited_line);
		line = inherited_line;
		size = dwarf_bytesize(&heir);
	}
	return dwi_hash_word(dwi_hash_word(qualified_hash, line), size);
}

static enum dwt_status add_definition(struct definition_pass *pass, const struct raw_die *die,
				      uint64_t name_hash)
{
	struct definition_list *list = pass->info->definitions;
	uint64_t fingerprint = fingerprint_of(die, pass->scope_hash), place = list->next_place++;
	struct definition *definition = dwi_map_get(&list->by_fingerprint, fingerprint);

	if (definition) {
		if (place < definition->place)
			*definition = (struct definition){ definition->next, dwi_raw_to_libdw(die),
							   place };
		return DWT_OK;
	}
	definition = dwi_arena_alloc(&pass->info->common.arena, 1, sizeof(*definition));
	if (!definition)
		return DWT_NO_MEMORY;
	*definition = (struct definition){ dwi_map_get(&list->by_name, name_hash),
					   dwi_raw_to_libdw(die), place };
	if (!dwi_map_put(&list->by_name, name_hash, definition) ||
	    !dwi_map_put(&list->by_fingerprint, fingerprint, definition))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

static enum dwt_status index_die(void *data, struct raw_die *die);

static enum dwt_status index_scope(struct definition_pass inner, struct raw_die *die)
{
	bool is_definition =
		dwi_raw_tag(die) != DW_TAG_namespace && !dwi_raw_has(die, DW_AT_declaration);
	bool is_entered = inner.has_nested_types && die->abbreviation->has_children &&
			  ++inner.depth <= MAX_NAMESPACE_DEPTH;
	uint64_t name_hash;

	if (!is_definition && !is_entered)
		return DWT_OK;
	name_hash = hash_name(inner.has_nested_types ? dwi_raw_own_name(inner.info, die)
						     : dwi_raw_string(die, DW_AT_name));
	inner.scope_hash = dwi_hash_word(inner.scope_hash, name_hash);
	if (is_definition && name_hash)
		TRY(add_definition(&inner, die, name_hash));
	return is_entered ? dwi_skim_children(die, index_die, &inner) : DWT_OK;
}

static enum dwt_status index_die(void *data, struct raw_die *die)
{
	int tag = dwi_raw_tag(die);

	return tag == DW_TAG_namespace || dwi_tag_is_aggregate(tag)
		       ? index_scope(*(struct definition_pass *)data, die)
		       : DWT_OK;
}

static enum dwt_status index_unit(void *data, struct unit *unit)
{
	struct definition_pass pass = { .info = data };
	struct dwarf_info *info = data;
	enum dwt_status status;

	if (unit->has_listed_types)
		return DWT_OK;
	unit->has_listed_types = true;
	TRY(dwi_open_unit(info, unit));
	if (unit->is_missing)
		return DWT_OK;
	pass.has_nested_types = dwi_dwarf_language(info, &unit->die)->has_classes;
	info->definitions->next_place = (uint64_t)unit->number << 32;
	status = dwi_skim_unit(&info->skimmer, &unit->die,
			       &info->definitions->imported[pass.has_nested_types], index_die,
			       &pass);
	dwi_count_unit_read(info);
	/* One damaged unit should not hide the others' types. */
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

void dwi_free_definitions(struct dwarf_info *info)
{
	struct definition_list *list = info->definitions;

	if (!list)
		return;
	dwi_map_free(&list->by_name);
	dwi_map_free(&list->by_fingerprint);
	dwi_map_free(&list->imported[false]);
	dwi_map_free(&list->imported[true]);
	free(list);
	info->definitions = NULL;
	info->units->type_index.has_visited_all = false;
	VEC_FOR_EACH(unit, &info->units->all)
		(*unit)->has_listed_types = false;
}

/* Makes the list complete for that name. */
static enum dwt_status list_definitions(struct dwarf_info *info, const char *name)
{
	TRY(dwi_index_units(info));
	if (info->units->type_index.has_visited_all)
		return DWT_OK;
	if (!info->definitions)
		info->definitions = calloc(1, sizeof(*info->definitions));
	if (info->definitions && dwi_walk_units_defining(info, name, index_unit, info) == DWT_OK)
		return DWT_OK;
	dwi_free_definitions(info);
	return DWT_NO_MEMORY;
}

/* C++ has one definition of a name, though compilers disagree on its line. */
static bool is_same_definition(struct dwarf_info *info, Dwarf_Die *die, Dwarf_Die *other,
			       const char *qualified_name)
{
	return dwi_dwarf_language(info, die)->has_one_definition &&
	       dwarf_bytesize(die) == dwarf_bytesize(other) &&
	       !dwi_name_is_unit_local(qualified_name);
}

unsigned dwi_dwarf_find_definitions(struct type_source *source, struct shape *declaration,
				    struct shape **definition)
{
	struct dwarf_info *info = (struct dwarf_info *)source;
	const char *wanted = reader_of(declaration)->qualified_name(declaration);
	struct definition *next, *found = NULL;
	unsigned count = 0;

	if (!wanted || !declaration->name ||
	    !dwi_types_check(types_of(info), list_definitions(info, declaration->name)))
		return 0;
	next = dwi_map_get(&info->definitions->by_name, hash_name(declaration->name));
	for (; next; next = next->next) {
		if (dwi_dwarf_qualified_name(info, &next->die) != wanted)
			continue;
		count += !found || !is_same_definition(info, &next->die, &found->die, wanted);
		if (!found || next->place > found->place)
			found = next;
	}
	if (count == 1)
		*definition = dwi_dwarf_shape(info, &found->die);
	return count;
}
