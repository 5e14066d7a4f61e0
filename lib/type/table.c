#include "type/table.h"

#include <dwarf.h>

static void free_source(struct type_source *source)
{
	dwi_map_free(&source->definitions);
	dwi_arena_free(&source->arena);
}

void dwi_types_remove_source(struct type_table *table, Dwarf *dwarf)
{
	VEC_FOR_EACH(source, &table->sources) {
		if (source->dwarf != dwarf)
			continue;
		free_source(source);
		*source = table->sources.items[--table->sources.count];
		break;
	}
	/* A shape of any module may have been completed from this one. */
	dwi_types_forget(table);
}

void dwi_types_forget(struct type_table *table)
{
	dwi_map_free(&table->shapes);
	dwi_map_free(&table->embeddings);
	dwi_map_free(&table->functions);
	dwi_arena_free(&table->arena);
	dwi_name_cache_free(&table->names);
	VEC_FOR_EACH(source, &table->sources)
		source->has_noted_imports = false;
	dwi_text_free(&table->key);
	table->out_of_memory = false;
}

void dwi_types_free(struct type_table *table)
{
	dwi_types_forget(table);
	VEC_FOR_EACH(source, &table->sources)
		free_source(source);
	VEC_FREE(&table->sources);
	dwi_pool_free(&table->types);
}

void *dwi_types_alloc(struct type_table *table, size_t count, size_t item_size)
{
	void *room = dwi_arena_alloc(&table->arena, count, item_size);

	table->out_of_memory |= !room;
	return room;
}

const char *dwi_types_string(struct type_table *table, const char *string)
{
	const char *copy = string ? dwi_pool_string(&table->env->strings, string) : NULL;

	table->out_of_memory |= string && !copy;
	return copy;
}

const char *dwi_types_text(struct type_table *table, struct text *text)
{
	const char *copy = dwi_types_string(table, dwi_text_string(text));

	table->out_of_memory |= text->failed;
	dwi_text_free(text);
	return copy;
}

const char *dwi_types_qualified_name(struct type_table *table, Dwarf_Die *die)
{
	struct text name = { 0 };

	if (dwi_types_check(table, dwi_die_append_qualified_name(&table->names, die, &name)))
		return dwi_types_text(table, &name);
	dwi_text_free(&name);
	return NULL;
}

static enum dwt_status note_imports(void *data, Dwarf_Die *unit)
{
	struct type_table *table = data;

	dwi_types_check(table, dwi_name_cache_note_imports(&table->names, unit));
	return DWT_OK;
}

static bool may_lead_to_partial_unit(Dwarf_Die *type)
{
	Dwarf_Die unit, first;

	return dwarf_diecu(type, &unit, NULL, NULL) &&
	       (dwarf_tag(&unit) == DW_TAG_partial_unit ||
		(dwarf_child(&unit, &first) == 0 && dwarf_tag(&first) == DW_TAG_imported_unit));
}

/* So that a C++ type which dwz moved to a partial unit is not spelled "struct X". */
static void learn_languages(struct type_table *table, Dwarf_Die *type)
{
	Dwarf *own = dwarf_cu_getdwarf(type->cu);

	VEC_FOR_EACH(source, &table->sources) {
		if (source->has_noted_imports ||
		    (source->dwarf != own && dwarf_getalt(source->dwarf) != own))
			continue;
		source->has_noted_imports = true;
		dwi_types_check(table, source->walk_units(source->owner, note_imports, table));
	}
}

bool dwi_types_spell(struct type_table *table, Dwarf_Die *type, const char *identifier,
		     struct text *text)
{
	size_t start = text->chars.count;

	if (may_lead_to_partial_unit(type))
		learn_languages(table, type);
	if (dwi_types_check(table, dwi_die_append_type(&table->names, type, identifier, text)))
		return true;
	dwi_text_truncate(text, start);
	return false;
}
