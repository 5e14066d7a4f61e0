#include "profile/ties.h"

#include <dwtype/module.h>

#include "lang/names.h"
#include "profile/safety.h"
#include "resolve/reliances.h"
#include "type/interned.h"

enum {
	MOST_SEARCHES = 16, /* of modules, or of units in large ones */
};

struct tie_search {
	const struct arrangement *arrangement;
	struct member_ties *ties;
	const struct reliances *searched[MOST_SEARCHES];
	size_t search_count;
	VEC(struct member_tie) found;
};

static bool is_searched(const struct tie_search *search, const struct reliances *reliances)
{
	for (size_t i = 0; i < search->search_count; i++)
		if (search->searched[i] == reliances)
			return true;
	return false;
}

static enum dwt_status search_around(struct tie_search *search, const struct group *group,
				     struct dwt_context *context)
{
	bool is_all = true;

	for (size_t i = 0; i < group->cell_count && search->search_count < MOST_SEARCHES; i++) {
		const struct cell_key *key = &group->cells[i]->key;
		const struct reliances *found = NULL;
		struct dwt_module *module = NULL;

		if (!key->link_pc || !key->module || dwi_path_is_foreign(key->module))
			continue;
		dwt_module_find(context, key->module, key->build_id, &module);
		if (module)
			TRY(dwi_module_find_reliances(module, key->link_pc, &found));
		is_all &= found && found->is_of_module;
		if (found && !is_searched(search, found))
			search->searched[search->search_count++] = found;
	}
	if (search->search_count)
		search->ties->searched = is_all && search->search_count < MOST_SEARCHES
						 ? SEARCHED_ALL
						 : SEARCHED_SOME;
	return DWT_OK;
}

/* How many members start before the offset. */
static size_t count_before(const struct arrangement *arrangement, uint64_t offset)
{
	size_t count = arrangement->count;

	while (count && arrangement->fields[count - 1].member.offset >= offset)
		count--;
	return count;
}

/* A header is shared whole. Of a larger struct, the members that lie alike, and one at least. */
static size_t count_cast(const struct arrangement *arrangement, const struct dwt_type *other)
{
	size_t count = 1;

	if (other->size < arrangement->type->size)
		return count_before(arrangement, other->size);
	while (count < MIN(arrangement->count, other->member_count) &&
	       arrangement->fields[count].member.offset == other->members[count].offset &&
	       arrangement->fields[count].member.size == other->members[count].size)
		count++;
	return count;
}

static bool find_members(const struct arrangement *arrangement, const struct reliances *all,
			 struct member_tie *tie)
{
	const struct reliance *reliance = tie->reliance;
	size_t count;

	if (reliance->kind == RELIANCE_RESULT && !dwi_map_get(&all->getters, reliance->callee))
		return false;
	if (reliance->kind == RELIANCE_CAST) {
		count = count_cast(arrangement, reliance->other);
	} else if (reliance->kind > RELIANCE_CAST) {
		/* That is where a tag, a flag or a link would be. */
		count = count_before(arrangement, WORD);
	} else {
		tie->first = MAX(count_before(arrangement, reliance->start + 1), 1) - 1;
		count = count_before(arrangement, reliance->end);
	}
	tie->last = count - 1;
	return count > tie->first;
}

/*
 * The length may be the offset of the next member, or the rest of the struct. The padding within a
 * block stays as it is only if the block starts with its most aligned member.
 */
static void tie_block(const struct arrangement *arrangement, struct member_tie tie,
		      struct member_ties *ties)
{
	uint64_t alignment = 1;

	ties->keeps_last |= tie.last + 1 == arrangement->count;
	tie.last = MIN(tie.last + 1, arrangement->count - 1);
	if (!tie.reliance->start)
		ties->header = MAX(ties->header, tie.last + 1);
	for (size_t i = tie.last; i; i--) {
		const struct placed_member *field = &arrangement->fields[i];

		alignment = MAX(alignment, field->alignment);
		if (i <= tie.first && field->alignment == alignment)
			return;
		if (dwi_is_leading(&field[-1].member) || field[-1].is_overlaid ||
		    field->is_overlaid)
			break;
		ties->follows[i] = true;
	}
	ties->header = MAX(ties->header, tie.last + 1);
}

static enum dwt_status add_ties(struct tie_search *search, const struct reliances *all)
{
	const struct arrangement *arrangement = search->arrangement;
	struct member_ties *ties = search->ties;
	const struct dwt_type *other;

	for (size_t cursor = 0; (other = dwi_map_next(&all->types, &cursor));)
		ties->header = MAX(ties->header, dwi_common_start(arrangement->type, &other, 1));
	VEC_FOR_EACH(reliance, &all->items) {
		struct member_tie tie = { .reliance = reliance };

		if (reliance->type != arrangement->type || !find_members(arrangement, all, &tie))
			continue;
		if (reliance->kind == RELIANCE_BLOCK)
			tie_block(arrangement, tie, ties);
		else if (reliance->kind != RELIANCE_POSSIBLE_BLOCK)
			ties->header = MAX(ties->header, tie.last + 1);
		if (!VEC_PUSH(&search->found, tie))
			return DWT_NO_MEMORY;
	}
	return DWT_OK;
}

static int by_members(const struct member_tie *a, const struct member_tie *b)
{
	ORDER_BY(COMPARE(a->first, b->first));
	return COMPARE(b->last, a->last);
}

static int by_members_and_place(const void *left, const void *right)
{
	const struct reliance *a = ((const struct member_tie *)left)->reliance;
	const struct reliance *b = ((const struct member_tie *)right)->reliance;

	ORDER_BY(by_members(left, right));
	ORDER_BY(COMPARE(a->kind, b->kind));
	ORDER_BY(dwi_compare_names(a->file, b->file));
	return COMPARE(a->line, b->line);
}

/* One place is enough to show for the same members. */
static enum dwt_status keep_ties(struct tie_search *search, struct arena *arena)
{
	struct member_ties *ties = search->ties;

	ties->items = dwi_arena_alloc(arena, search->found.count, sizeof(*ties->items));
	if (!ties->items)
		return DWT_NO_MEMORY;
	VEC_SORT(&search->found, by_members_and_place);
	VEC_FOR_EACH(tie, &search->found)
		if (!ties->count || by_members(tie, &ties->items[ties->count - 1]) != 0)
			ties->items[ties->count++] = *tie;
	return DWT_OK;
}

enum dwt_status dwi_find_ties(const struct group *group, const struct arrangement *arrangement,
			      struct dwt_context *context, struct arena *arena,
			      struct member_ties *ties)
{
	struct tie_search search = { .arrangement = arrangement, .ties = ties };
	struct marked_range range = dwi_marked_range(arrangement);
	enum dwt_status status = DWT_OK;

	ties->follows = dwi_arena_alloc(arena, arrangement->count, sizeof(*ties->follows));
	if (!ties->follows)
		return DWT_NO_MEMORY;
	for (size_t i = range.first + 1; i <= range.last; i++)
		ties->follows[i] = true;
	if (context)
		TRY(search_around(&search, group, context));
	for (size_t i = 0; i < search.search_count && status == DWT_OK; i++)
		status = add_ties(&search, search.searched[i]);
	if (status == DWT_OK)
		status = keep_ties(&search, arena);
	VEC_FREE(&search.found);
	return status;
}

static bool is_parted(const struct arrangement *arrangement, const struct member_tie *tie)
{
	const struct placed_member *first = &arrangement->fields[tie->first];
	size_t last = MIN(tie->last + 1, arrangement->count - 1);

	for (const struct placed_member *field = first; field <= &arrangement->fields[last];
	     field++)
		if (field->bit - first->bit != dwi_field_old_bit(field) - dwi_field_old_bit(first))
			return true;
	for (size_t i = 0; tie->last + 1 == arrangement->count && i < tie->first; i++)
		if (arrangement->fields[i].bit > first->bit)
			return true;
	return !tie->reliance->start && first->bit;
}

/* The phrase goes into a comment, so a name from the binary keeps only what is harmless there. */
static void append_name(struct text *phrase, const char *name)
{
	for (name = name ? name : "(unnamed)"; *name; name++)
		dwi_text_append_bytes(phrase, *name < ' ' || *name > '~' ? "?" : name, 1);
}

static void append_members(struct text *phrase, const struct arrangement *arrangement,
			   const struct member_tie *tie)
{
	dwi_text_append(phrase, "`");
	append_name(phrase, arrangement->fields[tie->first].member.name);
	if (tie->last != tie->first) {
		dwi_text_append(phrase, "` to `");
		append_name(phrase, arrangement->fields[tie->last].member.name);
	}
	dwi_text_append(phrase, "`");
}

void dwi_describe_tie(const struct arrangement *arrangement, const struct member_tie *tie,
		      struct text *phrase)
{
	static const struct {
		const char *before, *between, *after;
	} words[] = {
		[RELIANCE_BLOCK] = { "keep ", " as they are here: ", " uses them as one block" },
		[RELIANCE_POSSIBLE_BLOCK] = { "this order parts ", ", which ",
					      " may use as one block" },
		[RELIANCE_CAST] = { "keep ", " first: ", " casts to or from another struct" },
		[RELIANCE_UNTYPED] = { "keep ", " first: ",
				       " gets it from a void *, whose other users may rely on "
				       "that" },
	};
	const struct reliance *reliance = tie->reliance;
	size_t kind = MIN(reliance->kind, RELIANCE_UNTYPED);
	const char *file = reliance->file;

	if (kind == RELIANCE_POSSIBLE_BLOCK && !is_parted(arrangement, tie))
		return;
	dwi_text_append(phrase, words[kind].before);
	append_members(phrase, arrangement, tie);
	dwi_text_append(phrase, words[kind].between);
	append_name(phrase, !file		 ? "some code"
			    : strrchr(file, '/') ? strrchr(file, '/') + 1
						 : file);
	if (file)
		dwi_text_printf(phrase, ":%u", reliance->line);
	dwi_text_append(phrase, words[kind].after);
}
