#include "profile/safety.h"

#include <string.h>

#include "lang/names.h"
#include "profile/spot.h"
#include "type/interned.h"
#include "type/wrappers.h"

enum {
	MOST_TYPES_SEARCHED = 4096,
	MOST_TIES_SHOWN = 8,
};

/* Keeps sums of bit positions far from overflow. */
#define LARGEST_STRUCT (UINT64_C(1) << 40)

/* That of the type's unit, or else of the code that uses it, where its files tell; else NULL. */
static const struct language *language_of(const struct group *group)
{
	const struct language *stated = group->public.type->language, *found = NULL;

	if (stated && !stated->is_unstated)
		return stated;
	for (size_t i = 0; i < group->cell_count && (!found || found->syntax == SYNTAX_C); i++) {
		const struct language *language = dwi_language_of_file(group->cells[i]->key.file);

		found = language ? language : found;
	}
	return found;
}

/* A library's private types are declared in its own source tree, which no path gives away. */
static bool is_used_by_system_only(const struct group *group)
{
	for (size_t i = 0; i < group->cell_count; i++) {
		const char *module = group->cells[i]->key.module;

		if (!module || !dwi_path_is_foreign(module))
			return false;
	}
	return group->cell_count > 0;
}

const char *dwi_obstacle_in_origin(const struct group *group)
{
	const struct dwt_type *type = group->public.type;
	const struct language *language = language_of(group);

	if (type->kind != DWT_TYPE_STRUCT)
		return "it is not a struct";
	if (language && language->orders_members)
		return "its compiler chooses the order of the members";
	if (language && language->syntax == SYNTAX_OTHER)
		return "it is not declared in C, C++ or Go";
	if (language && language->syntax == SYNTAX_GO && (type->is_foreign || !type->is_own))
		return "it belongs to the language or to its standard library";
	if (type->is_foreign || dwi_name_is_standard(type->name))
		return "it is declared in a header of the system or of another library";
	if (is_used_by_system_only(group))
		return "all its samples are in libraries of the system";
	return NULL;
}

bool dwi_is_declared_in_cxx(const struct group *group)
{
	const struct language *language = language_of(group);

	return language && language->has_classes;
}

/* DWARF does not record [[no_unique_address]], but nothing else lets a member share offset 0. */
void dwi_find_overlaid(struct arrangement *arrangement)
{
	unsigned budget = MOST_TYPES_SEARCHED;
	size_t at_start = 0;

	for (size_t i = 0; i < arrangement->count; i++)
		at_start +=
			!arrangement->fields[i].member.offset && arrangement->fields[i].member.size;
	for (size_t i = 0; arrangement->is_cxx && at_start > 1 && i < arrangement->count; i++) {
		const struct dwt_member *member = &arrangement->fields[i].member;

		arrangement->fields[i].is_overlaid = !member->offset && member->alignment == 1 &&
						     member->size && !dwi_is_leading(member) &&
						     dwi_type_is_empty(member->type, &budget);
	}
}

/* Whether an object of the type has one of the other at its start. True if that is hard to tell. */
static bool starts_with_type(const struct dwt_type *type, const struct dwt_type *part,
			     unsigned *budget)
{
	type = dwi_innermost_element(type);
	if (type == part || !*budget)
		return true;
	--*budget;
	for (size_t i = 0; i < type->member_count && !type->members[i].offset; i++)
		if (starts_with_type(type->members[i].type, part, budget))
			return true;
	return false;
}

/* Two objects of one type never share an address, so some orders would move the empty one. */
static bool may_be_displaced(const struct arrangement *arrangement, size_t index,
			     const struct dwt_type *empty, unsigned *budget)
{
	for (size_t i = 0; i < arrangement->count; i++)
		if (i != index &&
		    starts_with_type(arrangement->fields[i].member.type, empty, budget))
			return true;
	for (size_t i = 0; i < empty->member_count; i++)
		if (may_be_displaced(arrangement, index, empty->members[i].type, budget))
			return true;
	return false;
}

static bool is_in_bounds(const struct dwt_member *member, uint64_t size)
{
	return member->offset <= size && member->size <= size - member->offset &&
	       member->alignment <= LARGEST_STRUCT >> 20;
}

/* Bases come first, and no members overlap or lie outside. */
static bool is_plain(const struct arrangement *arrangement)
{
	uint64_t size = arrangement->type->size, used_bits = 0;
	unsigned budget = MOST_TYPES_SEARCHED;
	bool is_past_bases = false;

	for (size_t i = 0; i < arrangement->count; i++) {
		const struct placed_member *field = &arrangement->fields[i];
		const struct dwt_member *member = &field->member;

		if (!is_in_bounds(member, size))
			return false;
		if (field->is_overlaid) {
			if (may_be_displaced(arrangement, i, member->type, &budget))
				return false;
		} else if (dwi_is_leading(member)) {
			if (is_past_bases)
				return false;
		} else {
			if (dwi_field_old_bit(field) < used_bits)
				return false;
			used_bits = dwi_field_old_bit(field) + dwi_field_bits(field);
			is_past_bases = true;
		}
	}
	return size <= LARGEST_STRUCT;
}

static bool is_flexible(const struct dwt_member *member)
{
	return member->declaration && strstr(member->declaration, "[]");
}

struct marked_range dwi_marked_range(const struct arrangement *arrangement)
{
	struct marked_range range = { 0 };

	for (size_t i = 0; i < arrangement->count; i++) {
		const struct dwt_member *member = &arrangement->fields[i].member;

		if (member->size || dwi_is_leading(member))
			continue;
		/* At the end it stands for a flexible array, unless it can close a range. */
		if (i + 1 == arrangement->count && (!range.markers || is_flexible(member)))
			break;
		range.first = range.markers++ ? range.first : i;
		range.last = i;
	}
	return range;
}

const char *dwi_obstacle_in_layout(const struct arrangement *arrangement)
{
	if (!arrangement->count)
		return "it has no members";
	/* Virtual bases are listed first. */
	if (arrangement->fields->member.flags & DWT_MEMBER_VIRTUAL)
		return "it has a virtual base";
	if (!is_plain(arrangement))
		return "its members overlap, or lie outside it";
	if (dwi_marked_range(arrangement).markers == 1)
		return "a zero-size member marks a range whose other end is not known";
	return NULL;
}

const struct placed_member *dwi_header_of(const struct arrangement *arrangement)
{
	for (size_t i = 0; i < arrangement->count; i++) {
		const struct placed_member *field = &arrangement->fields[i];
		const struct dwt_type *type = field->member.type;

		if (field->member.offset)
			break;
		if (field->member.size && !field->is_overlaid && !dwi_is_leading(&field->member) &&
		    (type->kind == DWT_TYPE_STRUCT || type->kind == DWT_TYPE_UNION))
			return field;
	}
	return NULL;
}

/* One member in common is chance, unless it is all that the other has. */
static size_t count_in_common(const struct dwt_type *type, const struct dwt_type *other)
{
	size_t count = 0;

	if (other == type || other->kind != DWT_TYPE_STRUCT)
		return 0;
	for (; count < MIN(type->member_count, other->member_count); count++) {
		struct dwt_member ours = dwi_member_at(type, count);
		struct dwt_member theirs = dwi_member_at(other, count);

		if (ours.offset != theirs.offset || ours.size != theirs.size ||
		    dwi_compare_names(ours.name, theirs.name) != 0)
			break;
	}
	return count > 1 || count == other->member_count ? count : 0;
}

size_t dwi_common_start(const struct dwt_type *type, const struct dwt_type *const *others,
			size_t count)
{
	size_t most = 0;

	for (size_t i = 0; i < count; i++) {
		const struct dwt_type *other = others[i];

		most = MAX(most, count_in_common(type, other));
		for (size_t arm = 0; other->kind == DWT_TYPE_UNION && arm < other->member_count;
		     arm++)
			most = MAX(most, count_in_common(type, other->members[arm].type));
	}
	return most;
}

/* Those with a place in the source come first. */
static enum dwt_status list_ties(const struct arrangement *arrangement,
				 const struct member_ties *ties, struct arena *results,
				 const char **hazards, size_t *count)
{
	struct text phrase = { 0 };

	for (size_t i = 0; i < ties->count && *count <= MOST_TIES_SHOWN && !phrase.failed; i++) {
		dwi_text_truncate(&phrase, 0);
		dwi_describe_tie(arrangement, &ties->items[i], &phrase);
		if (!phrase.chars.count)
			continue;
		hazards[*count] =
			*count == MOST_TIES_SHOWN
				? "there are more such places"
				: dwi_arena_copy(results, phrase.chars.items, phrase.chars.count);
		phrase.failed |= !hazards[(*count)++];
	}
	VEC_FREE(&phrase.chars);
	return phrase.failed ? DWT_NO_MEMORY : DWT_OK;
}

enum dwt_status dwi_list_hazards(const struct arrangement *arrangement,
				 const struct member_ties *ties, struct arena *results,
				 struct dwt_advice *advice)
{
	const struct {
		bool applies;
		const char *phrase;
	} all[] = {
		{ true, "positional initialisers, such as { 1, 2 }, must follow the new order" },
		{ arrangement->is_go,
		  "tags, comments and the names of imports are not shown: keep yours" },
		{ arrangement->is_go,
		  "package unsafe, cgo, encoders and printers see the new order" },
		{ arrangement->is_go && strstr(advice->declaration, "\t_ ["),
		  "Go cannot align a struct to a line: where one does not start a line, members on "
		  "both sides of less than a line of padding may still share one" },
		{ !arrangement->is_go && ties->searched != SEARCHED_ALL,
		  "casts, and memset or memcpy over several members, may rely on the old order" },
		{ !arrangement->is_go && ties->searched == SEARCHED_SOME,
		  "the program is large, so only some of its code was searched for those" },
		{ !arrangement->is_go && ties->searched == SEARCHED_ALL,
		  "casts to scalars, and memset or memcpy of up to "
		  "16 bytes or in a wrapper, are not seen" },
		{ true, "files, messages and code that is not rebuilt keep the old layout" },
		{ arrangement->is_cxx,
		  "members are initialised, and bound by auto [a, b], in the new order" },
		{ arrangement->is_cxx, UNSHOWN_IN_CXX },
		{ !arrangement->is_cxx && arrangement->type->may_hide_atomic,
		  "DWARF before version 5 does not record _Atomic: put it back where you have it" },
		{ strstr(advice->declaration, "vector_size(") != NULL,
		  "gcc does not record const or volatile on a vector: put back any that you have" },
		{ strstr(advice->declaration, STAND_IN_COMMENT) != NULL,
		  "a type without a name is shown by a stand-in: put yours back" },
	};
	const char **hazards =
		dwi_arena_alloc(results, MOST_TIES_SHOWN + 1 + ARRAY_SIZE(all), sizeof(*hazards));

	if (!hazards)
		return DWT_NO_MEMORY;
	TRY(list_ties(arrangement, ties, results, hazards, &advice->hazard_count));
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i].applies)
			hazards[advice->hazard_count++] = all[i].phrase;
	advice->hazards = hazards;
	return DWT_OK;
}
