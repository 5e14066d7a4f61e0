/* Finds the definition of a type that a unit only declares. */
#include <dwarf.h>
#include <string.h>

#include "type/shape.h"

enum {
	MAX_SCOPE_DEPTH = 64
};

/* The copies that each unit has of one definition are listed once. */
struct definition {
	struct definition *next; /* of the same plain name */
	uint64_t fingerprint;	 /* of its scopes, size and line */
	Dwarf_Die die;
};

struct indexing {
	struct type_source *source;
	struct map *seen; /* by fingerprint */
	uint64_t scope_hash;
	unsigned depth;
	bool has_nested_types;
};

static uint64_t hash_name(const char *name)
{
	return name ? dwi_hash_bytes(name, strlen(name)) : 0;
}

/* What tells definitions apart. One pass over the attributes reads it, as this is done millions of
 * times. */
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

static enum dwt_status add_definition(struct indexing *indexing, Dwarf_Die *die)
{
	struct type_source *source = indexing->source;
	struct outline outline = outline_of(die);
	uint64_t name_hash = hash_name(outline.name);
	uint64_t fingerprint = dwi_hash_word(indexing->scope_hash, name_hash);
	struct definition *definition;

	fingerprint = dwi_hash_word(dwi_hash_word(fingerprint, outline.line), outline.size);
	if (!name_hash || dwi_map_get(indexing->seen, fingerprint))
		return DWT_OK;
	definition = dwi_arena_alloc(&source->arena, 1, sizeof(*definition));
	if (!definition)
		return DWT_NO_MEMORY;
	*definition = (struct definition){ dwi_map_get(&source->definitions, name_hash),
					   fingerprint, *die };
	if (!dwi_map_put(&source->definitions, name_hash, definition) ||
	    !dwi_map_put(indexing->seen, fingerprint, definition))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

static enum dwt_status index_die(void *data, Dwarf_Die *die)
{
	struct indexing inner = *(struct indexing *)data;
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_namespace && !dwi_is_aggregate_tag(tag))
		return DWT_OK;
	if (tag != DW_TAG_namespace && !dwarf_hasattr(die, DW_AT_declaration))
		TRY(add_definition(data, die));
	if (!inner.has_nested_types || ++inner.depth > MAX_SCOPE_DEPTH)
		return DWT_OK;
	inner.scope_hash = dwi_hash_word(inner.scope_hash, hash_name(dwarf_diename(die)));
	return dwt_die_walk_children(die, index_die, &inner);
}

static enum dwt_status index_unit(void *data, Dwarf_Die *unit)
{
	struct indexing *indexing = data;
	enum dwt_status status;

	indexing->has_nested_types = !dwi_die_is_c(unit);
	status = dwt_die_walk_children(unit, index_die, indexing);
	/* One damaged unit should not hide the others' types. */
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

static void index_source(struct type_table *table, struct type_source *source)
{
	struct map seen = { 0 };
	struct indexing indexing = { .source = source, .seen = &seen };

	source->is_indexed =
		source->walk_units(source->owner, index_unit, &indexing) != DWT_NO_MEMORY;
	dwi_map_free(&seen);
	if (!source->is_indexed) {
		dwi_map_free(&source->definitions);
		table->out_of_memory = true;
	}
}

struct candidates {
	const char *qualified_name;
	uint64_t name_hash;
	Dwarf_Die die;
	unsigned count;
};

static void search_source(struct type_table *table, struct type_source *source,
			  struct candidates *found)
{
	struct definition *definition;

	if (!source->is_indexed)
		index_source(table, source);
	definition = dwi_map_get(&source->definitions, found->name_hash);
	for (; definition; definition = definition->next) {
		if (dwi_types_qualified_name(table, &definition->die) != found->qualified_name)
			continue;
		/* C++ has one definition of a name, though compilers disagree on its line. */
		if (found->count && !dwi_die_is_c(&definition->die) &&
		    dwarf_bytesize(&definition->die) == dwarf_bytesize(&found->die) &&
		    !strstr(found->qualified_name, "(anonymous"))
			continue;
		found->die = definition->die;
		found->count++;
	}
}

bool dwi_types_find_definition(struct type_table *table, Dwarf_Die *declaration,
			       Dwarf_Die *definition)
{
	struct candidates found = { .qualified_name = dwi_types_qualified_name(table, declaration),
				    .name_hash = hash_name(dwarf_diename(declaration)) };
	Dwarf *own = dwarf_cu_getdwarf(declaration->cu);

	if (!found.qualified_name)
		return false;
	VEC_FOR_EACH(source, &table->sources)
		if (source->dwarf == own)
			search_source(table, source, &found);
	if (!found.count && table->add_sources)
		table->add_sources(table->owner);
	/* A split or shared unit belongs to a Dwarf of its own, and so comes here as well. */
	for (size_t i = 0; !found.count && i < table->sources.count; i++)
		if (table->sources.items[i].dwarf != own)
			search_source(table, &table->sources.items[i], &found);
	*definition = found.die;
	return found.count == 1;
}
