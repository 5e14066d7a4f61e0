/* Vtables, which DWARF describes only through the functions and bases that have a slot. */
#include <dwarf.h>

#include "type/shape.h"

enum {
	SLOT_SIZE = 8,
	MAX_BASES_SEARCHED = 64,
};

struct shape *dwi_shape_vtable_pointer(struct type_table *table, struct shape *class)
{
	/* No DIE starts at the second byte of a class's, so that can be the key. */
	uint64_t key = (uintptr_t) class->die.addr + 1;
	struct shape *pair = dwi_map_get(&table->shapes, key);

	if (pair)
		return pair;
	pair = dwi_types_alloc(table, 2, sizeof(*pair));
	if (!pair || !dwi_map_put(&table->shapes, key, pair)) {
		table->out_of_memory = true;
		return NULL;
	}
	pair[0] = (struct shape){ .die = class->die,
				  .size = SLOT_SIZE,
				  .kind = DWT_TYPE_POINTER,
				  .target = &pair[1],
				  .has_target = true };
	pair[1] = (struct shape){ .die = class->die,
				  .size = SLOT_SIZE,
				  .kind = SHAPE_VTABLE,
				  .target = class };
	return pair;
}

struct slot_search {
	struct type_table *table;
	int64_t offset;
	struct vtable_slot found;
};

static enum dwt_status match_function(void *data, Dwarf_Die *child)
{
	struct slot_search *search = data;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_tag(child) != DW_TAG_subprogram ||
	    !dwarf_attr(child, DW_AT_vtable_elem_location, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 ||
	    ops[0].number != (uint64_t)search->offset / SLOT_SIZE)
		return DWT_OK;
	search->found.function = dwi_shape_of(search->table, child);
	return DWT_STOP;
}

/* The base that shares its vtable pointer with the class. */
static struct shape *primary_base(const struct shape *class)
{
	for (uint32_t i = 0; i < class->field_count && class->fields[i].offset == 0; i++)
		if (class->fields[i].flags & DWT_MEMBER_BASE && class->fields[i].size >= SLOT_SIZE)
			return class->fields[i].shape;
	return NULL;
}

struct vtable_slot dwi_vtable_slot(struct type_table *table, struct shape *vtable, int64_t offset)
{
	struct slot_search search = { .table = table, .offset = offset };
	struct shape *class = vtable->target;

	for (int i = 0; class && i < MAX_BASES_SEARCHED; i++, class = primary_base(class)) {
		dwi_shape_load(table, class);
		if (offset >= 0)
			dwt_die_walk_children(&class->die, match_function, &search);
		for (uint32_t base = 0; offset < 0 && base < class->virtual_base_count; base++)
			if (class->fields[class->field_count + base].vtable_offset == offset)
				search.found.virtual_base =
					class->fields[class->field_count + base].shape;
		if (search.found.function || search.found.virtual_base)
			break;
	}
	return search.found;
}
