#include "profile/input.h"

#include <string.h>

#include "type/member_path.h"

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

bool dwi_name_matches(const char *name, const char *wanted)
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

static bool is_in_function(const struct dwt_access *access, const char *wanted)
{
	for (const struct dwt_position *call = access->inlined_at; call; call = call->inlined_at)
		if (dwi_name_matches(call->function, wanted))
			return true;
	return dwi_name_matches(access->function, wanted);
}

/* A scalar member is no type of its own: "int" would match half of all structs. */
static enum dwt_status find_type_on_path(const struct dwt_access *access, const char *wanted,
					 bool *is_found)
{
	const struct dwt_type *type = access->type;
	struct member_path path;

	*is_found = type && dwi_name_matches(dwt_type_name(type), wanted);
	if (*is_found || !type)
		return DWT_OK;
	if (!dwi_path_of_access(access, &path))
		return DWT_NO_MEMORY;
	for (unsigned i = 0; i < path.length && !*is_found; i++) {
		type = path.steps[i] == STEP_ELEMENT ? dwt_type_element(type)
						     : dwi_member_at(type, path.steps[i]).type;
		*is_found = dwt_type_member_count(type) &&
			    dwi_name_matches(dwt_type_name(type), wanted);
	}
	return DWT_OK;
}

enum dwt_status dwi_filter_passes_names(const struct dwt_filter *filter,
					const struct dwt_access *access, bool *passes)
{
	*passes = (!filter->function || is_in_function(access, filter->function)) &&
		  (!filter->module || path_matches(access->module, filter->module));
	return *passes && filter->type ? find_type_on_path(access, filter->type, passes) : DWT_OK;
}
