/* Making shapes, completing declared ones, and comparing them. */
#include <string.h>

#include "type/build.h"

void dwi_shape_add_key(struct type_table *table, struct shape *shape, const void *key)
{
	table->out_of_memory |= !dwi_map_put(&table->shapes, (uintptr_t)key, shape);
}

struct shape *dwi_shape_create(const struct debug_entry *entry, const struct language *language)
{
	struct type_table *table = entry->source->table;
	struct shape *shape = dwi_types_alloc(table, 1, sizeof(*shape));

	if (!shape || !dwi_map_put(&table->shapes, (uintptr_t)entry->key, shape)) {
		table->out_of_memory = true;
		return NULL;
	}
	shape->entry = *entry;
	shape->language = language;
	return shape;
}

struct shape *dwi_shape_create_alias(const struct shape *unnamed, const char *name, const void *key)
{
	struct shape *alias = dwi_types_alloc(table_of(unnamed), 1, sizeof(*alias));

	if (!alias)
		return NULL;
	*alias = (struct shape){ .entry = unnamed->entry,
				 .language = unnamed->language,
				 .size = unnamed->size,
				 .typedef_name = name,
				 .kind = unnamed->kind,
				 .is_declaration = unnamed->is_declaration };
	dwi_shape_add_key(table_of(unnamed), alias, key);
	return alias;
}

static unsigned dimensions_of(const struct shape *shape)
{
	return shape->kind == DWT_TYPE_ARRAY ? shape->height : 0;
}

/* `array` becomes the outermost dimension, and each further one gets a shape of its own. */
void dwi_shape_make_array(struct shape *array, struct shape *element, const uint64_t *bounds,
			  size_t count)
{
	struct type_table *table = array->entry.source->table;

	if (dwi_shape_without_arrays(element) == array)
		return;
	while (element && count > 0 && count <= MAX_DIMENSIONS) {
		struct shape *level =
			count == 1 ? array : dwi_types_alloc(table, 1, sizeof(*level));
		uint64_t length = bounds[--count], size;

		if (!level || __builtin_mul_overflow(length, element->size, &size) ||
		    size > MAX_OBJECT_SIZE || dimensions_of(element) >= MAX_DIMENSIONS)
			return;
		level->height = dimensions_of(element) + 1;
		level->entry = array->entry;
		level->language = array->language;
		level->kind = DWT_TYPE_ARRAY;
		level->target = element;
		level->size = size;
		level->open_end = length == 0	? END_FLEXIBLE
				  : length == 1 ? END_ONE_ELEMENT
						: END_CLOSED;
		element = level;
	}
}

struct shape *dwi_shape_pointee(struct shape *pointer)
{
	if (!pointer || pointer->kind != DWT_TYPE_POINTER)
		return NULL;
	if (!pointer->has_target) {
		pointer->has_target = true;
		pointer->target = reader_of(pointer)->read_pointee(pointer);
	}
	return pointer->target;
}

/* The one definition in the declaration's module, else in a library of it; NULL for several. */
static struct shape *find_definition(struct shape *declaration)
{
	struct type_source *own = declaration->entry.source, *other;
	struct shape *definition = NULL;
	unsigned count = own->reader->find_definitions(own, declaration, &definition);
	size_t cursor = 0;

	while (!count && own->owner && (other = own->table->next_linked(own, &cursor)))
		count = other->reader->find_definitions(other, declaration, &definition);
	return count == 1 ? definition : NULL;
}

struct shape *dwi_shape_complete(struct shape *shape)
{
	if (!shape || !shape->is_declaration)
		return shape;
	if (!shape->has_target) {
		shape->has_target = true;
		shape->target = shape->name ? find_definition(shape) : NULL;
	}
	return shape->target ? shape->target : shape;
}

struct shape *dwi_shape_without_arrays(struct shape *shape)
{
	while (shape && shape->kind == DWT_TYPE_ARRAY)
		shape = shape->target;
	return shape;
}

bool dwi_shape_same(struct shape *left, struct shape *right)
{
	if (left == right)
		return true;
	if (dwi_shape_is_aggregate(left) != dwi_shape_is_aggregate(right))
		return false;
	if (!left->is_declaration && !right->is_declaration) {
		if (left->size != right->size)
			return false;
		if (left->interned && right->interned)
			return left->interned == right->interned;
	}
	if (dwi_shape_is_aggregate(left)) {
		/* Interning reads every member, so rule out most pairs by name. */
		if (!left->name != !right->name ||
		    (left->name && strcmp(left->name, right->name) != 0))
			return false;
		if (left->is_declaration || right->is_declaration)
			return reader_of(left)->qualified_name(left) ==
			       reader_of(right)->qualified_name(right);
	} else if (left->kind != right->kind) {
		return false;
	}
	return dwi_shape_intern(left) == dwi_shape_intern(right);
}
