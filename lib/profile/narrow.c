/* Seeing an access as one to a type within its outermost type. */
#include "profile/input.h"
#include "profile/profile.h"
#include "type/interned.h"
#include "type/wrappers.h"

/* A cell on its way down its path. */
struct narrowing_descent {
	const struct dwt_type *type;
	struct spot spot;
	uint64_t skipped;	     /* bytes before the type */
	struct path_spelling prefix; /* of the steps taken */
};

/* False at the end of the path. */
static bool descend(struct narrowing_descent *descent)
{
	struct dwt_member member;
	size_t index;

	if (!descent->spot.step_count)
		return false;
	if (*descent->spot.steps == STEP_ELEMENT) {
		for (const struct dwt_type *array = descent->type; array->element;
		     array = array->element)
			dwi_spell_element(&descent->prefix);
		descent->type = dwi_spot_enter_element(&descent->spot, descent->type);
		return true;
	}
	dwi_spot_enter_member(&descent->spot, descent->type, &index);
	member = dwi_member_at(descent->type, index);
	dwi_spell_member(&descent->prefix, member.name, member.flags, member.type->plain_name);
	descent->type = member.type;
	descent->skipped += member.offset;
	return true;
}

/*
 * What follows the prefix in one spelled path; NULL if that lies outside the type, or is all of it.
 */
static const char *without_prefix(const struct narrowing_descent *descent, const char *path)
{
	const char *base = descent->prefix.base;
	size_t length = descent->prefix.text.chars.count;

	if (strncmp(path, dwi_text_string(&descent->prefix.text), length) != 0 ||
	    (length && path[length] != '.'))
		return NULL;
	path += length + (length > 0);
	length = base ? strcspn(base, "<") : 0;
	return length && strncmp(path, base, length) == 0 && dwi_starts_with(path + length, "::")
		       ? path + length + strlen("::")
		       : path;
}

/* Takes the text. False when out of memory. */
static bool set_member(struct arena *arena, struct text *text, struct cell *cell)
{
	size_t length = text->chars.count;
	bool failed = text->failed;

	cell->key.member = length ? dwi_arena_copy(arena, dwi_text_string(text), length) : NULL;
	dwi_text_free(text);
	return !failed && (cell->key.member || !length);
}

static bool shorten_member(struct arena *arena, const struct narrowing_descent *descent,
			   struct cell *cell)
{
	struct text text = { 0 };

	for (const char *arm = cell->key.member; arm; arm = strchr(arm, '|')) {
		const char *rest = without_prefix(descent, arm += *arm == '|');

		if (!rest)
			continue;
		dwi_text_append(&text, text.chars.count ? "|" : "");
		dwi_text_append_bytes(&text, rest, strcspn(rest, "|"));
	}
	return set_member(arena, &text, cell);
}

static bool shorten_covered(struct arena *arena, const struct narrowing_descent *descent,
			    struct cell *cell)
{
	size_t count = 0, kept = 0;
	const char **names;

	while (cell->members && cell->members[count])
		count++;
	names = dwi_arena_alloc(arena, count + 1, sizeof(*names));
	if (!names)
		return false;
	for (size_t i = 0; i < count; i++)
		if ((names[kept] = without_prefix(descent, cell->members[i])))
			kept++;
	cell->members = kept > 1 ? names : NULL;
	return true;
}

static bool is_named(const struct dwt_type *type, const char *name)
{
	return dwi_name_matches(type->name, name);
}

static bool is_own(const struct dwt_type *type, const char *name)
{
	(void)name;
	return type->is_own;
}

/* Where the inner objects start, given where their holders do. In an array that is not known. */
static uint64_t inner_starts(uint64_t starts, const struct narrowing_descent *descent)
{
	unsigned shift = descent->skipped / START_UNIT % 64;

	if (strchr(dwi_text_string(&descent->prefix.text), '['))
		return 0;
	return shift ? starts << shift | starts >> (64 - shift) : starts;
}

/* Moves the cell to the first type on its path that is wanted, if any. False without memory. */
static bool narrow(struct arena *arena, struct cell *cell,
		   bool (*is_wanted)(const struct dwt_type *type, const char *name),
		   const char *name)
{
	struct narrowing_descent descent = { .type = cell->key.type, .spot = cell->spot };
	bool is_found = false, has_memory = true;

	while (!is_found && descend(&descent))
		is_found = descent.type->member_count && is_wanted(descent.type, name);
	if (is_found) {
		has_memory = !descent.prefix.text.failed && shorten_member(arena, &descent, cell) &&
			     shorten_covered(arena, &descent, cell);
		cell->key.type = descent.type;
		cell->spot = descent.spot;
		cell->offset = descent.spot.start.offset;
		cell->key.offset = cell->key.addressed && cell->key.member ? 0 : cell->offset;
		cell->extent.offset -= descent.skipped;
		cell->starts = inner_starts(cell->starts, &descent);
	}
	dwi_text_free(&descent.prefix.text);
	return has_memory;
}

struct cell *dwi_cell_for_type(struct arena *arena, struct cell *cell, const char *name)
{
	if (is_named(cell->key.type, name))
		return cell;
	cell = dwi_arena_copy(arena, cell, sizeof(*cell));
	return cell && narrow(arena, cell, is_named, name) ? cell : NULL;
}

const struct cell *dwi_cell_for_people(struct arena *arena, const struct cell *cell)
{
	struct path_spelling spelling = { 0 };
	struct cell *copy;

	/* A path of one step has nothing to leave out. */
	if (cell->is_for_people || (cell->spot.step_count <= 1 && !cell->key.type->library_role))
		return cell;
	copy = dwi_arena_copy(arena, cell, sizeof(*cell));
	if (!copy || (cell->key.type->library_role && !narrow(arena, copy, is_own, NULL)))
		return NULL;
	copy->is_for_people = true;
	if (!copy->key.member || !copy->spot.step_count || strchr(copy->key.member, '|'))
		return copy;
	dwi_spell_for_people(&spelling, copy->key.type, copy->spot.steps, copy->spot.step_count);
	return set_member(arena, &spelling.text, copy) ? copy : NULL;
}
