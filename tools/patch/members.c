/* The definition: members change places, and whatever else is in the struct stays where it is. */
#include "rewrite.h"

/* Offsets in the file. Members that are declared together share start and end. */
struct member_text {
	size_t start, end; /* of the declaration, with its comments */
	size_t type_start, type_end;
	size_t declarator_start, declarator_end;
	size_t comment_start; /* after the semicolon */
	bool is_shared, is_first, ends_line;
};

struct struct_body {
	struct patch_target *target;
	struct token_list tokens;
	struct member_text *texts;
};

static bool starts_line(const char *text, size_t offset)
{
	while (offset && (text[offset - 1] == ' ' || text[offset - 1] == '\t'))
		offset--;
	return !offset || text[offset - 1] == '\n';
}

static bool follows_on_line(const struct token_list *tokens, size_t index)
{
	return !starts_line(tokens->text, tokens->items[index].start);
}

/* Takes in the attributes before the type, and the comments on the lines above. */
static size_t first_token(const struct token_list *tokens, size_t index)
{
	while (index && !is_token(tokens, index - 1, "{ } ; :"))
		index--;
	while (tokens->items[index].is_comment && follows_on_line(tokens, index))
		index++;
	return index;
}

static size_t name_token(const struct struct_body *body, size_t member)
{
	CXCursor cursor = body->target->members[member].cursor;

	return token_at(&body->tokens, offset_of(clang_getCursorLocation(cursor)));
}

/* Where the first declarator starts; NOWHERE if what is before it cannot be repeated. */
static size_t end_of_type(const struct token_list *tokens, size_t index, size_t name)
{
	for (int depth = 0; index < name; index++) {
		depth += is_token(tokens, index, "<") - is_token(tokens, index, ">") -
			 2 * is_token(tokens, index, ">>");
		if (depth)
			continue;
		if (is_token(tokens, index, "* & &&") ||
		    (is_token(tokens, index, "(") && is_token(tokens, index + 1, "*")))
			return is_token(tokens, index - 1, "::") ? NOWHERE : index;
		if (is_token(tokens, index, "( {"))
			return NOWHERE;
	}
	return name;
}

static bool split_declarators(struct struct_body *body, size_t first, size_t count, size_t type)
{
	const struct token_list *tokens = &body->tokens;
	const struct moved_member *members = body->target->members;
	size_t name = name_token(body, first), start = end_of_type(tokens, type, name);

	if (start == NOWHERE || start == type || tokens->items[start - 1].is_comment)
		return false;
	/* A macro may hide a star, which belongs to the first member alone. */
	if (start == name && clang_getCursorType(members[first].cursor).kind == CXType_Pointer)
		return false;
	for (size_t i = first, type_end = tokens->items[start - 1].end; i < first + count; i++) {
		size_t end = find_token(tokens, start, ", ;");

		name = name_token(body, i);
		if (name < start || name >= end || end >= tokens->count ||
		    tokens->items[start].is_comment || tokens->items[end - 1].is_comment ||
		    is_token(tokens, end, ";") != (i + 1 == first + count))
			return false;
		body->texts[i].type_end = type_end;
		body->texts[i].declarator_start = tokens->items[start].start;
		body->texts[i].declarator_end = tokens->items[end - 1].end;
		start = end + 1;
	}
	return true;
}

static bool read_declaration(struct struct_body *body, size_t first, size_t count)
{
	const struct token_list *tokens = &body->tokens;
	const struct moved_member *members = body->target->members;
	size_t start = token_at(tokens, start_of(members[first].cursor)), type, semicolon, last;

	if (start == NOWHERE)
		return false;
	start = first_token(tokens, start);
	type = skip_comments(tokens, start);
	last = semicolon = find_token(tokens, type, ";");
	if (!is_token(tokens, semicolon, ";") ||
	    (first && tokens->items[start].start < body->texts[first - 1].end))
		return false;
	while (last + 1 < tokens->count && tokens->items[last + 1].is_comment &&
	       follows_on_line(tokens, last + 1))
		last++;
	for (size_t i = first; i < first + count; i++) {
		size_t name = name_token(body, i);

		/* One macro may make one member, as TAILQ_ENTRY(x) link does, but not several. */
		if (name > semicolon || (count > 1 && !is_token(tokens, name, members[i].name)))
			return false;
		body->texts[i] = (struct member_text){
			.start = tokens->items[start].start,
			.end = tokens->items[last].end,
			.type_start = tokens->items[type].start,
			.comment_start = tokens->items[semicolon].end,
			.is_shared = count > 1,
			.is_first = i == first,
			.ends_line = strncmp(tokens->items[last].text, "//", 2) == 0,
		};
	}
	if (count > 1)
		return split_declarators(body, first, count, type);
	return !*members[first].name ||
	       is_token(tokens, name_token(body, first), members[first].name);
}

static size_t declared_together(const struct patch_target *target, size_t first)
{
	size_t end = first + 1, start = start_of(target->members[first].cursor);

	while (end < target->member_count && start_of(target->members[end].cursor) == start)
		end++;
	return end - first;
}

static void add_line_break(struct source_edit *edit, const char *text, size_t offset)
{
	size_t start = offset;

	while (start && text[start - 1] != '\n')
		start--;
	add_text(edit, format_string("%s\n%.*s", start > 1 && text[start - 2] == '\r' ? "\r" : "",
				     (int)strspn(text + start, " \t"), text + start));
}

static void add_member(struct source_edit *edit, const struct member_text *text)
{
	if (!text->is_shared) {
		add_range(edit, text->start, text->end);
		return;
	}
	add_range(edit, text->is_first ? text->start : text->type_start, text->type_end);
	add_text(edit, format_string(" "));
	add_range(edit, text->declarator_start, text->declarator_end);
	add_text(edit, format_string(";"));
	if (text->is_first)
		add_range(edit, text->comment_start, text->end);
}

static char *access_label(enum CX_CXXAccessSpecifier access)
{
	return format_string("%s:", access == CX_CXXPublic    ? "public"
				    : access == CX_CXXPrivate ? "private"
							      : "protected");
}

/* Puts the member of that rank where the member of that index was. */
static void fill_place(const struct struct_body *body, struct source_edit *edit, size_t rank)
{
	const struct moved_member *members = body->target->members;
	const struct member_text *place = &body->texts[rank];
	const char *text = body->tokens.text;
	enum CX_CXXAccessSpecifier here = clang_getCXXAccessSpecifier(members[rank].cursor), own;
	bool is_last = rank + 1 == body->target->member_count || place[1].is_first;
	size_t index = 0;

	while (members[index].rank != rank)
		index++;
	own = body->target->is_cxx ? clang_getCXXAccessSpecifier(members[index].cursor) : here;
	if (own != here) {
		add_text(edit, access_label(own));
		add_line_break(edit, text, place->start);
	}
	add_member(edit, &body->texts[index]);
	if (own != here) {
		add_line_break(edit, text, place->start);
		add_text(edit, access_label(here));
	}
	if (!is_last || (body->texts[index].ends_line && !strchr("\r\n", text[place->end])))
		add_line_break(edit, text, place->start);
}

static void move_members(const struct struct_body *body)
{
	struct source_edit edit = { .start = start_of(body->target->cursor),
				    .end = end_of(body->target->cursor) };
	size_t done = edit.start;

	for (size_t i = 0; i < body->target->member_count; i++) {
		if (body->texts[i].is_first)
			add_range(&edit, done, body->texts[i].start);
		fill_place(body, &edit, i);
		done = body->texts[i].end;
	}
	add_range(&edit, done, edit.end);
	keep_edit(body->target, body->tokens.file, edit);
}

void reorder_members(struct patch_target *target)
{
	struct struct_body body = { target, tokens_of(target->cursor),
				    checked(calloc(target->member_count, sizeof(*body.texts))) };

	if (has_directive(&body.tokens))
		withhold(target, target->cursor, "it has a preprocessor directive inside");
	for (size_t i = 0, count; i < target->member_count && !target->is_withheld; i += count) {
		count = declared_together(target, i);
		if (!read_declaration(&body, i, count))
			withhold(target, target->members[i].cursor,
				 "a macro makes this member, or its declaration cannot be split");
	}
	if (!target->is_withheld)
		move_members(&body);
	free(body.texts);
	free_tokens(&body.tokens);
}
