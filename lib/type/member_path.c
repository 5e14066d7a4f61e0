#include "type/member_path.h"

#include "lang/names.h"
#include "type/interned.h"

enum {
	/*
	 * How many members of a struct may start between the one that holds a byte and that byte.
	 */
	LOOK_BACK = 16,
	MATCH_BUDGET = 4096,
};

void dwi_spell_element(struct path_spelling *spelling)
{
	if (spelling->text.chars.count > spelling->start)
		dwi_text_append(&spelling->text, "[]");
}

void dwi_spell_member(struct path_spelling *spelling, const char *name, unsigned flags,
		      const char *type_name)
{
	struct text *text = &spelling->text;

	if (flags & DWT_MEMBER_BASE)
		spelling->base = type_name;
	if (flags & DWT_MEMBER_BASE || !name)
		return;
	if (text->chars.count > spelling->start)
		dwi_text_append(text, ".");
	if (flags & DWT_MEMBER_ARTIFICIAL) {
		dwi_append_artificial_name(text, name);
	} else {
		dwi_append_base_name(text, spelling->base);
		dwi_text_append(text, name);
	}
	spelling->base = NULL;
}

struct dwt_member dwi_member_at(const struct dwt_type *type, size_t index)
{
	struct dwt_member member = type->members[index];

	member.struct_size = sizeof(member);
	return member;
}

const struct dwt_type *dwi_innermost_element(const struct dwt_type *type)
{
	while (type->element)
		type = type->element;
	return type;
}

static bool holds(const struct dwt_member *member, struct member_start start)
{
	uint64_t inside = start.offset - member->offset;

	if (member->offset > start.offset || (member->flags & DWT_MEMBER_VIRTUAL))
		return false;
	if (member->bit_size && start.bit_size)
		return inside == 0 && member->bit_offset == start.bit_offset;
	return inside < member->size;
}

/* The members that may hold an offset are those from *first up to the index returned. */
static size_t members_near(const struct dwt_type *type, uint64_t offset, size_t *first)
{
	size_t low = 0, high = type->member_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (type->members[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	*first = type->kind == DWT_TYPE_UNION || low < LOOK_BACK ? 0 : low - LOOK_BACK;
	return low;
}

bool dwi_member_holding(const struct dwt_type *type, struct member_start start, size_t *index)
{
	size_t first, end = members_near(type, start.offset, &first);
	size_t holders = 0, latest = end;

	/* In a struct, a member in the tail padding of a base comes before that base. */
	for (size_t i = end; i-- > first;)
		if (holds(&type->members[i], start) && (!holders++ || type->members[i].bit_size))
			latest = i;
	*index = type->kind == DWT_TYPE_UNION && holders > 1 ? end : latest;
	return *index != end;
}

void dwi_spell_offset(struct path_spelling *spelling, const struct dwt_type *type, uint64_t offset)
{
	size_t index;

	for (unsigned depth = 0; depth < MAX_PATH_STEPS; depth++) {
		const struct dwt_member *member;

		if (type->element) {
			dwi_spell_element(spelling);
			type = type->element;
			offset %= MAX(type->size, 1);
			continue;
		}
		if (!dwi_member_holding(type, (struct member_start){ .offset = offset }, &index) ||
		    type->members[index].bit_size)
			return;
		member = &type->members[index];
		dwi_spell_member(spelling, member->name, member->flags, member->type->plain_name);
		type = member->type;
		offset -= member->offset;
	}
}

struct path_match {
	const char *wanted;
	size_t wanted_length;
	struct path_spelling spelling;
	struct member_path tried, best;
	size_t best_length; /* of its spelling */
	unsigned budget;
};

/* Whether the path that is being tried is spelled as the start of the wanted one. */
static bool is_on_track(struct path_match *match)
{
	size_t length = match->spelling.text.chars.count;

	if (length == 0)
		return true;
	if (length > match->wanted_length || match->spelling.text.failed ||
	    memcmp(match->spelling.text.chars.items, match->wanted, length) != 0 ||
	    (length < match->wanted_length && !strchr(".[", match->wanted[length])))
		return false;
	if (length > match->best_length) {
		match->best = match->tried;
		match->best_length = length;
		match->best.is_whole = length == match->wanted_length;
	}
	return true;
}

static void match_within(struct path_match *match, const struct dwt_type *type,
			 struct member_start start);

static void match_step(struct path_match *match, const struct dwt_type *outer, uint32_t step,
		       struct member_start start)
{
	const struct dwt_member *member = step == STEP_ELEMENT ? NULL : &outer->members[step];
	size_t length = match->spelling.text.chars.count;
	const char *base = match->spelling.base;

	if (step != STEP_ELEMENT) {
		dwi_spell_member(&match->spelling, member->name, member->flags,
				 member->type->plain_name);
		start.offset -= member->offset;
	} else {
		dwi_spell_element(&match->spelling);
		start.offset %= outer->element && outer->element->size ? outer->element->size : 1;
	}
	match->tried.steps[match->tried.length++] = step;
	if (is_on_track(match))
		match_within(match, member ? member->type : outer->element, start);
	match->tried.length--;
	dwi_text_truncate(&match->spelling.text, length);
	match->spelling.base = base;
}

/* An array at the end may run on past its declared length. */
static bool may_run_on(const struct dwt_type *type, size_t index)
{
	const struct dwt_member *member = &type->members[index];

	return (type->kind == DWT_TYPE_UNION || index + 1 == type->member_count) &&
	       !(member->flags & DWT_MEMBER_VIRTUAL) &&
	       (member->type->element || member->type->member_count);
}

static void match_within(struct path_match *match, const struct dwt_type *type,
			 struct member_start start)
{
	size_t first, end = members_near(type, start.offset, &first);

	if (match->best.is_whole || match->tried.length == MAX_PATH_STEPS || match->budget == 0)
		return;
	match->budget--;
	if (type->element)
		match_step(match, type, STEP_ELEMENT, start);
	for (size_t i = end; i-- > first && !match->best.is_whole;)
		if (holds(&type->members[i], start) || may_run_on(type, i))
			match_step(match, type, i, start);
}

static void keep_shared_steps(struct member_path *path, const struct member_path *other)
{
	uint8_t shared = 0;

	while (shared < MIN(path->length, other->length) &&
	       path->steps[shared] == other->steps[shared])
		shared++;
	path->length = shared;
	path->is_whole = false;
}

bool dwi_path_of_access(const struct dwt_access *access, struct member_path *path)
{
	struct member_start start = { access->offset, access->bit_offset, access->bit_size };
	struct member_path found = { .is_whole = !access->type->member_count };

	for (const char *arm = access->member; arm;) {
		struct path_match match = { .wanted = arm,
					    .wanted_length = strcspn(arm, "|"),
					    .budget = MATCH_BUDGET };

		match_within(&match, access->type, start);
		if (match.spelling.text.failed) {
			dwi_text_free(&match.spelling.text);
			return false;
		}
		dwi_text_free(&match.spelling.text);
		if (arm == access->member)
			found = match.best;
		else
			keep_shared_steps(&found, &match.best);
		arm = arm[match.wanted_length] ? arm + match.wanted_length + 1 : NULL;
	}
	*path = found;
	return true;
}
