/*
 * The functions and variables of units, by the hash of their symbol. A C++ unit has tens of
 * thousands and few are ever asked for, so a table only lists them; names.c chooses among
 * namesakes.
 */
#include "debuginfo/dwarf/units.h"

enum {
	BATCH_SIZE = 32
};

struct symbol_pass {
	struct name_table *table;
	enum name_kind kind;
	bool wants_declarations;
	bool has_plain_symbols;
	/* Of the last entries. Names are far apart in memory, so they are fetched side by side. */
	const char *unhashed[BATCH_SIZE];
	size_t unhashed_count;
};

static const char *linkage_name_of(const struct raw_die *die)
{
	const char *name = dwi_raw_string(die, DW_AT_linkage_name);

	return name ? name : dwi_raw_string(die, DW_AT_MIPS_linkage_name);
}

static void hash_batch(struct symbol_pass *pass)
{
	size_t first = pass->table->entries.count - pass->unhashed_count;

	for (size_t i = 0; i < pass->unhashed_count; i++)
		pass->table->entries.items[first + i].hash = dwi_hash_name(pass->unhashed[i]);
	pass->unhashed_count = 0;
}

static enum dwt_status add_name(struct symbol_pass *pass, const struct raw_die *die,
				const char *name)
{
	struct name_table *table = pass->table;

	if (!name)
		return DWT_OK;
	if (table->entries.count >= UINT32_MAX)
		return DWT_LIMIT_EXCEEDED;
	if (pass->unhashed_count == BATCH_SIZE)
		hash_batch(pass);
	if (!VEC_PUSH(&table->entries, (struct named_die){ .address = (void *)die->start }))
		return DWT_NO_MEMORY;
	__builtin_prefetch(name);
	pass->unhashed[pass->unhashed_count++] = name;
	return DWT_OK;
}

/* Outside C, a plain name is a symbol's only for what is external, as with extern "C". */
static enum dwt_status add_symbol(struct symbol_pass *pass, const struct raw_die *die)
{
	const char *name = linkage_name_of(die);

	if (!name && (pass->has_plain_symbols || dwi_raw_has(die, DW_AT_external) ||
		      dwi_raw_has(die, DW_AT_abstract_origin)))
		name = dwi_raw_string(die, DW_AT_name);
	return add_name(pass, die, name);
}

static bool is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_of_kind(const struct symbol_pass *pass, int tag)
{
	return (tag == DW_TAG_subprogram) == (pass->kind == NAMES_OF_FUNCTIONS);
}

static enum dwt_status visit_member(void *data, struct raw_die *die)
{
	int tag = dwi_raw_tag(die);

	if (is_class(tag))
		return dwi_skim_children(die, visit_member, data);
	if (!is_of_kind(data, tag) ||
	    (!dwi_raw_has(die, DW_AT_linkage_name) && !dwi_raw_has(die, DW_AT_MIPS_linkage_name)))
		return DWT_OK;
	return add_name(data, die, linkage_name_of(die));
}

static enum dwt_status visit_outer(void *data, struct raw_die *die)
{
	struct symbol_pass *pass = data;
	int tag = dwi_raw_tag(die);

	if (tag == DW_TAG_subprogram || tag == DW_TAG_variable)
		return is_of_kind(pass, tag) && (pass->wants_declarations ||
						 !dwi_raw_has(die, DW_AT_declaration))
			       ? add_symbol(pass, die)
			       : DWT_OK;
	if (tag == DW_TAG_namespace || tag == DW_TAG_module)
		return dwi_skim_children(die, visit_outer, pass);
	if (is_class(tag) && !pass->has_plain_symbols && pass->wants_declarations)
		return dwi_skim_children(die, visit_member, pass);
	return DWT_OK;
}

static enum dwt_status visit_block(void *data, struct raw_die *die)
{
	int tag = dwi_raw_tag(die);
	const char *name;

	if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
		return dwi_skim_children(die, visit_block, data);
	if (tag != DW_TAG_variable || !dwi_raw_has(die, DW_AT_declaration))
		return DWT_OK;
	name = linkage_name_of(die);
	return add_name(data, die, name ? name : dwi_raw_string(die, DW_AT_name));
}

static enum dwt_status add_names(struct dwarf_info *info, struct unit *unit,
				 struct symbol_pass *pass)
{
	bool is_in_blocks = pass->kind == NAMES_IN_BLOCKS;
	struct map imported = { 0 };
	enum dwt_status status;

	TRY(dwi_open_unit(info, unit));
	if (unit->is_missing)
		return DWT_OK;
	pass->has_plain_symbols = !dwi_dwarf_language(info, &unit->die)->has_classes;
	status = dwi_skim_unit(&info->skimmer, &unit->die,
			       pass->wants_declarations && !is_in_blocks ? &imported : NULL,
			       is_in_blocks ? visit_block : visit_outer, pass);
	hash_batch(pass);
	dwi_map_free(&imported);
	return dwi_tolerate(info, status);
}

/* Backwards, so that each chain is in the order of the file. */
static bool link_entries(struct name_table *table)
{
	table->chain_count = table->entries.count / 2 + 1;
	table->chains = calloc(table->chain_count, sizeof(*table->chains));
	for (size_t i = table->entries.count; table->chains && i > 0; i--) {
		struct named_die *entry = &table->entries.items[i - 1];
		uint32_t *first = &table->chains[entry->hash % table->chain_count];

		entry->next = *first;
		*first = i;
	}
	return table->chains;
}

enum dwt_status dwi_fill_name_table(struct dwarf_info *info, struct unit *unit, enum name_kind kind,
				    struct name_table *table)
{
	struct symbol_pass pass = { .table = table, .kind = kind, .wants_declarations = unit };

	if (table->chains)
		return DWT_OK;
	table->entries.count = 0;
	if (unit)
		TRY(add_names(info, unit, &pass));
	for (size_t i = 0; !unit && i < info->units->all.count; i++)
		TRY(add_names(info, info->units->all.items[i], &pass));
	return link_entries(table) ? DWT_OK : FAIL_NO_MEMORY(info->image->env);
}

const struct named_die *dwi_next_named(const struct name_table *table, const char *symbol,
				       const struct named_die *previous)
{
	uint32_t hash = previous ? previous->hash : (uint32_t)dwi_hash_name(symbol);
	uint32_t next = previous ? previous->next : table->chains[hash % table->chain_count];

	while (next && table->entries.items[next - 1].hash != hash)
		next = table->entries.items[next - 1].next;
	return next ? &table->entries.items[next - 1] : NULL;
}

void dwi_free_name_tables(struct name_table tables[NAME_KINDS])
{
	for (size_t kind = 0; kind < NAME_KINDS; kind++) {
		VEC_FREE(&tables[kind].entries);
		free(tables[kind].chains);
	}
}
