#include "profile/input.h"

#include <string.h>

enum {
	DEFAULT_LINE_SIZE = 64
};

enum dwt_status dwi_accept_line_size(uint32_t *line_size)
{
	if (!*line_size)
		*line_size = DEFAULT_LINE_SIZE;
	return *line_size & (*line_size - 1) ? DWT_INVALID_ARGUMENT : DWT_OK;
}

static bool copy_string(struct arena *arena, const char **string)
{
	if (!*string)
		return true;
	*string = dwi_arena_copy(arena, *string, strlen(*string));
	return *string != NULL;
}

enum dwt_status dwi_filter_copy(const struct dwt_filter *theirs, struct arena *arena,
				struct dwt_filter *ours)
{
	*ours = (struct dwt_filter){ 0 };
	if (theirs)
		TRY(SIZED_READ(theirs, ours));
	if (!copy_string(arena, &ours->type) || !copy_string(arena, &ours->function) ||
	    !copy_string(arena, &ours->module))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

/* What follows the template arguments that text starts with, if it does. */
static const char *skip_arguments(const char *text)
{
	size_t depth = 0;

	if (*text != '<')
		return text;
	do {
		depth += (*text == '<') - (*text == '>');
		text++;
	} while (depth && *text);
	return text;
}

/* Whether name is wanted, once the template arguments that wanted leaves out are dropped. */
static bool same_but_for_arguments(const char *name, const char *wanted)
{
	for (;; name++, wanted++) {
		if (*wanted != '<')
			name = skip_arguments(name);
		if (*name != *wanted || !*name)
			return *name == *wanted;
	}
}

static bool name_matches(const char *name, const char *wanted)
{
	const char *start = name;

	while (name && *name) {
		bool starts_word = name == start || name[-1] == ':' || name[-1] == ' ';

		if (starts_word && same_but_for_arguments(name, wanted))
			return true;
		/* Of words before a space, only a keyword may go: "int" is not "unsigned int". */
		if (*name == ' ' && strncmp(start, "struct ", 7) != 0 &&
		    strncmp(start, "union ", 6) != 0 && strncmp(start, "enum ", 5) != 0 &&
		    strncmp(start, "class ", 6) != 0 && *start != '(')
			return false;
		name = *name == '<' ? skip_arguments(name) : name + 1;
	}
	return false;
}

static bool path_matches(const char *path, const char *wanted)
{
	size_t length = path ? strlen(path) : 0, tail = strlen(wanted);

	return path && tail <= length && strcmp(path + length - tail, wanted) == 0 &&
	       (tail == length || path[length - tail - 1] == '/');
}

bool dwi_filter_passes_names(const struct dwt_filter *filter, const struct dwt_type *type,
			     const char *function, const char *module)
{
	return (!filter->type || (type && name_matches(dwt_type_name(type), filter->type))) &&
	       (!filter->function || name_matches(function, filter->function)) &&
	       (!filter->module || path_matches(module, filter->module));
}
