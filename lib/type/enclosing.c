/* Which types of a unit hold a given one: the candidates for a container_of or a downcast. */
#include <dwarf.h>

#include "type/shape.h"

enum {
	MAX_SCOPE_DEPTH = 32
};

struct holder {
	struct holder *next; /* of the same inner type */
	const void *unit;
	Dwarf_Die outer;
	uint64_t offset;
};

struct indexing {
	struct type_table *table;
	const void *unit;
	Dwarf_Die outer;
	unsigned depth;
	bool has_nested_types;
};

static enum dwt_status index_member(void *data, const struct dwt_die_member *member)
{
	struct indexing *indexing = data;
	struct map *embeddings = &indexing->table->embeddings;
	Dwarf_Die type = member->die;
	struct holder *holder;

	if (member->is_virtual || dwt_die_get_real_type(&type, &type) != DWT_OK ||
	    !dwi_is_aggregate_tag(dwarf_tag(&type)))
		return DWT_OK;
	holder = dwi_types_alloc(indexing->table, 1, sizeof(*holder));
	if (!holder)
		return DWT_NO_MEMORY;
	*holder = (struct holder){ dwi_map_get(embeddings, (uintptr_t)type.addr), indexing->unit,
				   indexing->outer, member->offset };
	return dwi_map_put(embeddings, (uintptr_t)type.addr, holder) ? DWT_OK : DWT_NO_MEMORY;
}

static enum dwt_status index_die(void *data, Dwarf_Die *die)
{
	struct indexing inner = *(struct indexing *)data;
	int tag = dwarf_tag(die);

	inner.outer = *die;
	if (dwi_is_aggregate_tag(tag))
		TRY(dwt_die_walk_members(die, index_member, &inner));
	else if (tag != DW_TAG_namespace)
		return DWT_OK;
	if (!inner.has_nested_types || ++inner.depth > MAX_SCOPE_DEPTH)
		return DWT_OK;
	return dwt_die_walk_children(die, index_die, &inner);
}

static void index_unit(struct type_table *table, Dwarf_Die *unit)
{
	struct indexing indexing = { .table = table,
				     .unit = unit->addr,
				     .has_nested_types = !dwi_die_is_c(unit) };

	/* The unit's own entry only marks it as done. */
	if (dwi_map_get(&table->embeddings, (uintptr_t)unit->addr))
		return;
	table->out_of_memory |= !dwi_map_put(&table->embeddings, (uintptr_t)unit->addr, table);
	dwi_types_check(table, dwt_die_walk_children(unit, index_die, &indexing));
}

size_t dwi_shape_find_embeddings(struct type_table *table, Dwarf_Die *unit, struct shape *inner,
				 struct embedding *embeddings, size_t capacity)
{
	struct holder *holder;
	size_t count = 0;

	index_unit(table, unit);
	holder = dwi_map_get(&table->embeddings, (uintptr_t)inner->die.addr);
	for (; holder; holder = holder->next) {
		struct shape *outer =
			holder->unit == unit->addr ? dwi_shape_of(table, &holder->outer) : NULL;

		if (!outer || holder->offset > MAX_OBJECT_SIZE)
			continue;
		if (count < capacity)
			embeddings[count] = (struct embedding){ outer, holder->offset };
		count++;
	}
	return count;
}
