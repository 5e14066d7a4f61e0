#include "type/source.h"

void dwi_types_remove_source(struct type_table *table, const struct type_source *source)
{
	/* A shape of any module may have been completed from this one. */
	dwi_types_forget(table);
	for (size_t i = table->sources.count; i-- > 0;)
		if (table->sources.items[i] == source)
			table->sources.items[i] = table->sources.items[--table->sources.count];
}

void dwi_types_forget(struct type_table *table)
{
	VEC_FOR_EACH(source, &table->sources)
		(*source)->reader->forget(*source);
	dwi_map_free(&table->shapes);
	dwi_arena_free(&table->arena);
	dwi_text_free(&table->key);
	memset(table->misses, 0, sizeof(table->misses));
	table->out_of_memory = false;
}

void dwi_types_free(struct type_table *table)
{
	dwi_types_forget(table);
	VEC_FREE(&table->sources);
	dwi_pool_free(&table->types);
	table->type_count = 0;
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
