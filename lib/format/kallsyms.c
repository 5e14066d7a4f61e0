#include "format/kallsyms.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

enum {
	MAX_LISTED_SYMBOLS = 1 << 22,
	MAX_LINES = 2 * MAX_LISTED_SYMBOLS,
};

/* A line reads "ADDRESS KIND NAME", and for a module's symbol "[MODULE]" too. */
static bool add_line(struct kallsyms *list, char *line)
{
	const struct listed_symbol *last =
		list->symbols.count ? &list->symbols.items[list->symbols.count - 1] : NULL;
	char *end, *rest;
	struct listed_symbol symbol = { .address = strtoull(line, &end, 16) };
	const char *kind = strtok_r(end, " \t\r\n", &rest);
	const char *name = kind ? strtok_r(NULL, " \t\r\n", &rest) : NULL;
	const char *module = name ? strtok_r(NULL, " \t\r\n", &rest) : NULL;

	if (end == line || !name || kind[1] || (module && *module != '['))
		return true;
	symbol.kind = *kind;
	symbol.name = dwi_arena_copy(&list->arena, name, strlen(name));
	if (module && last && last->module && strcmp(last->module, module) == 0)
		symbol.module = last->module;
	else if (module && !(symbol.module = dwi_arena_copy(&list->arena, module, strlen(module))))
		return false;
	return symbol.name && VEC_PUSH(&list->symbols, symbol);
}

static int compare_listed(const void *left_item, const void *right_item)
{
	const struct listed_symbol *left = left_item, *right = right_item;
	int order = COMPARE(left->address, right->address);

	return order ? order : strcmp(right->name, left->name);
}

/* Closes the file. */
static enum dwt_status read_lines(struct environment *env, FILE *file, struct kallsyms *list)
{
	bool has_memory = file;
	char line[1024];

	for (size_t i = 0;
	     has_memory && i < MAX_LINES && list->symbols.count < MAX_LISTED_SYMBOLS &&
	     fgets(line, sizeof(line), file);
	     i++)
		has_memory = add_line(list, line);
	if (file)
		fclose(file);
	VEC_SORT(&list->symbols, compare_listed);
	if (!has_memory ||
	    (list->symbols.count && !list->symbols.items[list->symbols.count - 1].address))
		dwi_kallsyms_free(list);
	return has_memory ? DWT_OK : FAIL_NO_MEMORY(env);
}

enum dwt_status dwi_kallsyms_read(struct environment *env, const char *path, struct kallsyms *list)
{
	struct stat info;
	FILE *file;
	int fd;

	TRY(dwi_open_regular(env, path, &fd, &info));
	file = fdopen(fd, "r");
	if (!file)
		close(fd);
	return read_lines(env, file, list);
}

enum dwt_status dwi_kallsyms_parse(struct environment *env, const char *text, size_t size,
				   struct kallsyms *list)
{
	return size ? read_lines(env, fmemopen((void *)text, size, "r"), list) : DWT_OK;
}

const struct listed_symbol *dwi_kallsyms_find(const struct kallsyms *list, const char *name)
{
	VEC_FOR_EACH(symbol, &list->symbols)
		if (!symbol->module && strcmp(symbol->name, name) == 0)
			return symbol;
	return NULL;
}

const struct listed_symbol *dwi_kallsyms_before(const struct kallsyms *list, uint64_t address)
{
	size_t count = dwi_count_at_most(list->symbols.items, list->symbols.count,
					 sizeof(*list->symbols.items), address);

	return count ? &list->symbols.items[count - 1] : NULL;
}

void dwi_kallsyms_free(struct kallsyms *list)
{
	VEC_FREE(&list->symbols);
	dwi_arena_free(&list->arena);
}
