/* Initialisers in braces, and the lists of constructors. */
#include "rewrite.h"

struct list_item {
	CXCursor cursor, value;
	size_t member;
	bool is_designated;
	/* In the file: the comments before it start at lead, and that beside it at note. */
	size_t lead, start, end, note, note_end;
};

struct item_list {
	struct patch_target *target;
	CXCursor cursor;
	struct list_item *items;
	size_t count;
	const char *text; /* of the file */
};

static bool is_designated(CXCursor item)
{
	return item.kind == CXCursor_UnexposedExpr && type_of(item).kind == CXType_Void;
}

static bool is_variable(CXCursor cursor, const void *unused)
{
	enum CXCursorKind kind = clang_getCursorReferenced(cursor).kind;

	(void)unused;
	return cursor.kind == CXCursor_CallExpr || kind == CXCursor_VarDecl ||
	       kind == CXCursor_ParmDecl;
}

/* Values are computed in the order of the members, which is about to change. */
static bool depends_on_order(const struct item_list *list)
{
	size_t variable = 0;
	bool has_effects = false;

	for (size_t i = 0; i < list->count; i++) {
		CXCursor value = list->items[i].value;

		if (list->target->is_cxx && has_any(value, uses_object, list->target))
			return true;
		variable += has_any(value, is_variable, NULL);
		has_effects |= has_any(value, has_effect, NULL);
	}
	return has_effects && variable > 1;
}

static bool is_note(const struct token_list *tokens, size_t index)
{
	return is_side_comment(tokens, index) && ends_line(tokens->text, tokens->items[index].end);
}

/* Its tokens run from first to the comma at end. Returns where the next item's start. */
static size_t locate_item(struct list_item *item, const struct token_list *tokens, size_t first,
			  size_t end)
{
	size_t last = end - 1, note;

	while (tokens->items[last].is_comment &&
	       (!is_side_comment(tokens, last) || is_note(tokens, last)))
		last--;
	item->lead = tokens->items[first + is_note(tokens, first)].start;
	item->start = tokens->items[skip_comments(tokens, first)].start;
	item->end = tokens->items[last].end;
	note = last + 1 + (is_token(tokens, last + 1, ",") && !ends_line(tokens->text, item->end));
	item->note = tokens->items[note - 1].end;
	item->note_end = is_note(tokens, note) ? tokens->items[note].end : item->note;
	return end + 1;
}

/* Fails unless each item is written out between its own commas. */
static bool locate_items(struct item_list *list, const struct token_list *tokens, size_t index)
{
	list->text = tokens->text;
	for (size_t i = 0; i < list->count; i++) {
		size_t first = skip_comments(tokens, index), end = find_token(tokens, first, ",");

		if (first >= end || tokens->items[first].start != start_of(list->items[i].cursor))
			return false;
		index = locate_item(&list->items[i], tokens, index, end);
	}
	index = skip_comments(tokens, index);
	return !has_directive(tokens) && (index >= tokens->count || is_token(tokens, index, "}"));
}

static void add_designators(const struct item_list *list, struct source_edit *edit)
{
	size_t done = edit->start;

	for (size_t i = 0; i < list->count; i++) {
		const struct list_item *item = &list->items[i];
		const char *name = list->target->members[item->member].name;

		if (item->is_designated)
			continue;
		if (!*name)
			withhold(list->target, item->cursor,
				 "an anonymous member is set by position");
		add_range(edit, done, item->start);
		add_text(edit, format_string(".%s = ", name));
		done = item->start;
	}
	add_range(edit, done, edit->end);
}

static bool is_expression(CXCursor cursor, const void *unused)
{
	(void)unused;
	return clang_isExpression(cursor.kind);
}

/* A member that was left off the end now needs a value. */
static void fill_gap(const struct item_list *list, struct source_edit *edit, size_t rank)
{
	const struct moved_member *member = member_of_rank(list->target, rank);
	struct token_list tokens = tokens_of(member->cursor);

	if (has_any(member->cursor, is_expression, NULL) &&
	    find_token(&tokens, 0, "= {") < tokens.count)
		withhold(list->target, list->cursor, "this list leaves a member to its default");
	free_tokens(&tokens);
	add_text(edit, format_string("{}, "));
}

static void put_item(const struct item_list *list, struct source_edit *edit,
		     const struct list_item *item, const struct list_item *place)
{
	add_range(edit, item->lead, item->end);
	add_range(edit, place->end, place->note);
	add_range(edit, item->note, item->note_end);
	if (item->note < item->note_end && !ends_line(list->text, place->note_end)) {
		add_line_break(edit, list->text, place->start);
		add_indent(edit, list->text, place->start);
	}
}

static void sort_items(const struct item_list *list, struct source_edit *edit)
{
	size_t done = edit->start, rank = 0;

	for (size_t place = 0; place < list->count; place++) {
		const struct list_item *next = NULL;
		size_t next_rank = NOWHERE;

		for (size_t i = 0; i < list->count; i++) {
			size_t own = list->target->members[list->items[i].member].rank;

			if (own >= rank && own < next_rank) {
				next = &list->items[i];
				next_rank = own;
			}
		}
		if (!next || next->is_designated != list->items[0].is_designated) {
			withhold(list->target, list->cursor, "this list cannot be sorted");
			return;
		}
		add_range(edit, done, list->items[place].lead);
		for (; rank < next_rank && !next->is_designated; rank++)
			fill_gap(list, edit, rank);
		put_item(list, edit, next, &list->items[place]);
		done = list->items[place].note_end;
		rank = next_rank + 1;
	}
	add_range(edit, done, edit->end);
}

static void rewrite_items(struct item_list *list, const struct token_list *tokens, size_t first)
{
	struct source_edit edit = { 0 };

	if (!tokens->count || !locate_items(list, tokens, first)) {
		withhold(list->target, list->cursor,
			 "this list cannot be rewritten as it is spelt");
	} else {
		edit.start = tokens->items[0].start;
		edit.end = tokens->items[tokens->count - 1].end;
		(list->target->is_cxx ? sort_items : add_designators)(list, &edit);
		keep_edit(list->target, tokens->file, edit);
	}
}

/* Whether the value is all of a member or element, not its first part with the braces left out. */
static bool fills(CXType type, CXCursor value)
{
	if (value.kind == CXCursor_InitListExpr)
		return true;
	if (is_array(type))
		return value.kind == CXCursor_StringLiteral &&
		       clang_Type_getSizeOf(clang_getArrayElementType(type)) == 1 &&
		       !is_array(clang_getArrayElementType(type)) &&
		       clang_getArrayElementType(type).kind != CXType_Record;
	return type.kind != CXType_Record || is_same_record(type, type_of(value)) ||
	       (value.kind == CXCursor_StringLiteral && !clang_isPODType(type) &&
		is_named(clang_getTypeDeclaration(type), "basic_string basic_string_view"));
}

/* Follows an item's designators from *type. Returns how many there are. */
static size_t follow_designators(struct list_item *item, const struct cursor_list *fields,
				 CXType *type)
{
	struct cursor_list parts = children_of(item->cursor);

	for (size_t i = 0; i + 1 < parts.count; i++) {
		CXCursor field = clang_getCursorReferenced(parts.items[i]);

		if (parts.items[i].kind == CXCursor_MemberRef)
			*type = type_of(field);
		else if (is_array(*type))
			*type = clang_getCanonicalType(clang_getArrayElementType(*type));
		for (size_t j = 0; i == 0 && j < fields->count; j++)
			if (clang_equalCursors(field, fields->items[j]))
				item->member = j;
	}
	item->value = last_child(item->cursor);
	free(parts.items);
	return parts.count - 1;
}

/* Finds the member that each value is for. Fails where braces are left out. */
static bool read_items(struct item_list *list, const struct cursor_list *values)
{
	CXType whole = type_of(list->cursor);
	struct cursor_list fields = fields_of(whole);
	size_t next = 0;
	bool is_clear = true;

	for (size_t i = 0; i < values->count && is_clear; i++) {
		CXCursor value = values->items[i];
		struct list_item item = { .cursor = value,
					  .value = value,
					  .member = NOWHERE,
					  .is_designated = is_designated(value) };
		CXType type = whole;

		if (item.is_designated) {
			size_t depth = follow_designators(&item, &fields, &type);

			next = depth == 1 ? item.member + 1 : NOWHERE;
		} else if (is_array(whole) && next != NOWHERE) {
			type = clang_getCanonicalType(clang_getArrayElementType(whole));
		} else if (next < fields.count) {
			item.member = next++;
			type = type_of(fields.items[item.member]);
		} else {
			is_clear = false;
		}
		is_clear = is_clear && fills(type, item.value);
		APPEND(list->items, list->count, item);
	}
	free(fields.items);
	return is_clear;
}

/* In C, { 0 } clears any object. */
static bool is_zero(const struct cursor_list *values)
{
	long long value;

	return values->count == 1 && !is_designated(values->items[0]) &&
	       is_constant(values->items[0], &value) && !value;
}

static void rewrite_braces(struct item_list *list)
{
	struct token_list tokens = tokens_of(list->cursor);
	bool is_positional = false, is_known = true, needs_change;

	for (size_t i = 0; i < list->count; i++) {
		is_positional |= !list->items[i].is_designated;
		is_known &= list->items[i].member != NOWHERE;
	}
	needs_change = is_positional || list->target->is_cxx;
	if (depends_on_order(list))
		withhold(list->target, list->cursor, "these values may depend on their order");
	else if (is_positional && list->target->has_directive)
		withhold(list->target, list->cursor,
			 "this fills it by position, and the preprocessor chooses its members");
	else if (needs_change &&
		 (!is_token(&tokens, 0, "{") || !is_known || list->target->has_base))
		withhold(list->target, list->cursor,
			 "this initialiser is in a macro, or sets a base or an anonymous member");
	else if (needs_change)
		rewrite_items(list, &tokens, 1);
	free_tokens(&tokens);
}

void rewrite_initialiser(struct patch_target *target, CXCursor cursor)
{
	struct item_list list = { .target = target, .cursor = cursor };
	struct cursor_list values = children_of(cursor);
	bool is_copy = values.count == 1 && values.items[0].kind != CXCursor_InitListExpr &&
		       is_same_record(type_of(cursor), type_of(values.items[0]));

	if (values.count && !is_copy && (target->is_cxx || !is_zero(&values))) {
		if (!read_items(&list, &values))
			withhold(target, cursor, "this initialiser leaves out braces");
		else if (is_target(target, type_of(cursor)))
			rewrite_braces(&list);
	}
	free(list.items);
	free(values.items);
}

void rewrite_constructor(struct patch_target *target, CXCursor constructor)
{
	struct item_list list = { .target = target, .cursor = constructor };
	struct cursor_list parts = children_of(constructor);
	struct token_list tokens;

	for (size_t i = 0; i + 1 < parts.count; i++) {
		CXCursor name = parts.items[i];
		size_t member = member_index(target, clang_getCursorReferenced(name));

		if (name.kind == CXCursor_MemberRef && member == NOWHERE)
			withhold(target, name, "this sets a part of an anonymous member");
		else if (name.kind == CXCursor_MemberRef)
			APPEND(list.items, list.count,
			       (struct list_item){ .cursor = name,
						   .value = parts.items[i + 1],
						   .member = member,
						   .is_designated = true });
	}
	if (depends_on_order(&list)) {
		withhold(target, constructor, "these values may depend on their order");
	} else if (list.count) {
		tokens = read_tokens(clang_Cursor_getTranslationUnit(constructor),
				     file_of(clang_getCursorLocation(constructor)),
				     start_of(list.items[0].cursor),
				     start_of(parts.items[parts.count - 1]));
		rewrite_items(&list, &tokens, 0);
		free_tokens(&tokens);
	}
	free(list.items);
	free(parts.items);
}
