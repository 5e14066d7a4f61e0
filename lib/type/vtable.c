/* Vtables, which are described only through the functions and bases that have a slot. */
#include "type/build.h"

enum {
	SLOT_SIZE = 8,
	MAX_BASES_SEARCHED = 64,
};

struct shape *dwi_shape_vtable_pointer(struct shape *class)
{
	struct type_table *table = table_of(class);
	/* No entry has a shape's address for its key. */
	struct shape *pair = dwi_shape_known(table, class);

	if (pair)
		return pair;
	pair = dwi_types_alloc(table, 2, sizeof(*pair));
	if (!pair)
		return NULL;
	pair[0] = pair[1] = (struct shape){ .entry = class->entry,
					    .language = class->language,
					    .size = SLOT_SIZE };
	pair[0].kind = DWT_TYPE_POINTER;
	pair[0].target = &pair[1];
	pair[0].has_target = pair[0].is_vtable_pointer = true;
	pair[1].kind = SHAPE_VTABLE;
	pair[1].target = class;
	dwi_shape_add_key(table, pair, class);
	return pair;
}

/* The base that shares its vtable pointer with the class. */
static struct shape *primary_base(const struct shape *class)
{
	for (uint32_t i = 0; i < class->field_count && class->fields[i].offset == 0; i++)
		if (class->fields[i].flags & DWT_MEMBER_BASE && class->fields[i].size >= SLOT_SIZE)
			return class->fields[i].shape;
	return NULL;
}

struct vtable_slot dwi_vtable_slot(struct shape *vtable, int64_t offset)
{
	struct vtable_slot found = { 0 };
	struct shape *class = vtable->target;

	for (int i = 0; class && i < MAX_BASES_SEARCHED; i++, class = primary_base(class)) {
		dwi_shape_load(class);
		if (offset >= 0)
			found.function = reader_of(class)->read_virtual_function(
				class, (uint64_t)offset / SLOT_SIZE);
		for (uint32_t base = 0; offset < 0 && base < class->virtual_base_count; base++)
			if (class->fields[class->field_count + base].vtable_offset == offset)
				found.virtual_base = class->fields[class->field_count + base].shape;
		if (found.function || found.virtual_base)
			break;
	}
	return found;
}
