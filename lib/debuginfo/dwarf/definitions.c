/* Finds the definition of a type that a unit only declares. */
#include "debuginfo/dwarf/info.h"
#include "die/internal.h"
#include "lang/names.h"

enum {
	MAX_NAMESPACE_DEPTH = 64
};

/* The copies that each unit has of one definition are listed once. */
struct definition {
	struct definition *next; /* of the same plain name */
	uint64_t fingerprint;	 /* of its scopes, size and line */
	Dwarf_Die die;
};

struct definition_pass {
	struct dwarf_info *info;
	struct map *seen; /* by fingerprint */
	uint64_t scope_hash;
	unsigned depth;
	bool has_nested_types;
};

static uint64_t hash_name(const char *name)
{
	return name ? dwi_hash_name(name) : 0;
}

/* What tells definitions apart. It is read millions of times, so in one pass over the DIE. */
struct outline {
	const char *name;
	Dwarf_Word line, size;
	bool has_origin; /* from which it may inherit the others */
};

static int read_outline(Dwarf_Attribute *attribute, void *data)
{
	struct outline *outline = data;

	if (attribute->code == DW_AT_name)
		outline->name = dwarf_formstring(attribute);
	else if (attribute->code == DW_AT_decl_line)
		dwarf_formudata(attribute, &outline->line);
	else if (attribute->code == DW_AT_byte_size)
		dwarf_formudata(attribute, &outline->size);
	else if (attribute->code == DW_AT_specification || attribute->code == DW_AT_abstract_origin)
		outline->has_origin = true;
	return outline->name && outline->line && outline->size ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static struct outline outline_of(Dwarf_Die *die)
{
	struct outline outline = { 0 };
	int line = 0;

	dwarf_getattrs(die, read_outline, &outline, 0);
	if (!outline.has_origin)
		return outline;
	dwarf_decl_line(die, &line);
	return (struct outline){ .name = dwarf_diename(die),
				 .line = line,
				 .size = dwarf_bytesize(die) };
}

static uint64_t hash_own_name(const struct definition_pass *pass, Dwarf_Die *die, const char *name)
{
	if (name && pass->has_nested_types && dwi_die_omits_template_arguments(die, name))
		name = dwi_dwarf_own_name(pass->info, die);
	return hash_name(name);
}

static enum dwt_status add_definition(struct definition_pass *pass, Dwarf_Die *die)
{
	struct dwarf_info *info = pass->info;
	struct outline outline = outline_of(die);
	uint64_t name_hash = hash_own_name(pass, die, outline.name);
	uint64_t fingerprint = dwi_hash_word(pass->scope_hash, name_hash);
	struct definition *definition;

	fingerprint = dwi_hash_word(dwi_hash_word(fingerprint, outline.line), outline.size);
	if (!name_hash || dwi_map_get(pass->seen, fingerprint))
		return DWT_OK;
	definition = dwi_arena_alloc(&info->common.arena, 1, sizeof(*definition));
	if (!definition)
		return DWT_NO_MEMORY;
	*definition = (struct definition){ dwi_map_get(&info->definitions, name_hash), fingerprint,
					   *die };
	if (!dwi_map_put(&info->definitions, name_hash, definition) ||
	    !dwi_map_put(pass->seen, fingerprint, definition))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

static enum dwt_status index_die(void *data, Dwarf_Die *die)
{
	struct definition_pass inner = *(struct definition_pass *)data;
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_namespace && !dwi_tag_is_aggregate(tag))
		return DWT_OK;
	if (tag != DW_TAG_namespace && !dwarf_hasattr(die, DW_AT_declaration))
		TRY(add_definition(data, die));
	if (!inner.has_nested_types || ++inner.depth > MAX_NAMESPACE_DEPTH)
		return DWT_OK;
	inner.scope_hash =
		dwi_hash_word(inner.scope_hash, hash_own_name(&inner, die, dwarf_diename(die)));
	return dwt_die_walk_children(die, index_die, &inner);
}

static enum dwt_status index_unit(void *data, Dwarf_Die *unit)
{
	struct definition_pass *pass = data;
	enum dwt_status status;

	pass->has_nested_types = dwi_dwarf_language(pass->info, unit)->has_classes;
	status = dwt_die_walk_children(unit, index_die, pass);
	/* One damaged unit should not hide the others' types. */
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

static void index_definitions(struct dwarf_info *info)
{
	struct map seen = { 0 };
	struct definition_pass pass = { .info = info, .seen = &seen };

	info->has_definitions = dwi_dwarf_walk_units(info, index_unit, &pass) != DWT_NO_MEMORY;
	dwi_map_free(&seen);
	if (!info->has_definitions) {
		dwi_map_free(&info->definitions);
		types_of(info)->out_of_memory = true;
	}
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

	if (!wanted)
		return 0;
	if (!info->has_definitions)
		index_definitions(info);
	next = dwi_map_get(&info->definitions, hash_name(declaration->name));
	for (; next; next = next->next) {
		if (dwi_dwarf_qualified_name(info, &next->die) != wanted ||
		    (found && is_same_definition(info, &next->die, &found->die, wanted)))
			continue;
		found = next;
		count++;
	}
	if (count == 1)
		*definition = dwi_dwarf_shape(info, &found->die);
	return count;
}
