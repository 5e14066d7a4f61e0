/* The definition: members change places, and whatever else is in the struct stays where it is. */
#include "rewrite.h"

#define IF_DIRECTIVES "#if #ifdef #ifndef"

struct token_range {
	size_t first, last;
};

struct member_text {
	struct token_range own; /* its declaration, with the comments */
	/* Where it is taken from. Members that are declared together, or in one #if, share it. */
	struct token_range place;
	bool is_carried; /* in the text of the member before it */
	size_t guard;	 /* the #if that must be repeated around it, or 0 */

	/* Offsets in the file, where its declaration is split; else 0. */
	size_t type_start, type_end;
	size_t declarator_start, declarator_end;
	size_t comment_start; /* after the semicolon, for the first member alone */
};

struct struct_body {
	struct patch_target *target;
	struct token_list tokens;
	struct member_text *texts;
};

/* The new text, as far as it is written. */
struct body_writer {
	const struct struct_body *body;
	struct source_edit edit;
	enum CX_CXXAccessSpecifier access;
	bool is_at_line_start;
	bool needs_line; /* it ends in a directive or a // comment */
};

static bool is_directive(const struct token_list *tokens, size_t index)
{
	return *tokens->items[index].text == '#';
}

static bool is_label(const struct token_list *tokens, size_t index)
{
	return is_token(tokens, index, "public protected private") &&
	       is_token(tokens, index + 1, ":");
}

static size_t column_of(const struct token_list *tokens, size_t index)
{
	size_t start = tokens->items[index].start;

	return start - line_start(tokens->text, start);
}

/* Takes in the comments beside the token, and those that go on below them. */
static size_t last_token(const struct token_list *tokens, size_t index)
{
	size_t last = index;

	while (is_side_comment(tokens, last + 1) ||
	       (last > index && last + 1 < tokens->count && tokens->items[last + 1].is_comment &&
		column_of(tokens, last + 1) == column_of(tokens, last)))
		last++;
	return last;
}

/* Takes in the attributes before the type, and the comments on the lines above. */
static size_t first_token(const struct token_list *tokens, size_t index)
{
	while (index > 1 && !is_token(tokens, index - 1, "{ } ; :") &&
	       !is_directive(tokens, index - 1))
		index--;
	return index ? last_token(tokens, index - 1) + 1 : 0;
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
	size_t name = name_token(body, first),
	       start = name < tokens->count ? end_of_type(tokens, type, name) : NOWHERE;

	if (start == NOWHERE || start == type || tokens->items[start - 1].is_comment)
		return false;
	/* A macro may hide a star, which belongs to the first member alone. */
	if (start == name && clang_getCursorType(members[first].cursor).kind == CXType_Pointer)
		return false;
	for (size_t i = first, type_end = tokens->items[start - 1].end; i < first + count; i++) {
		size_t end = find_token(tokens, start, ", ;");

		name = name_token(body, i);
		if (name < start || name >= end || end >= tokens->count ||
		    !is_token(tokens, name, members[i].name) || tokens->items[start].is_comment ||
		    tokens->items[end - 1].is_comment ||
		    is_token(tokens, end, ";") != (i + 1 == first + count))
			return false;
		body->texts[i].type_start = tokens->items[type].start;
		body->texts[i].type_end = type_end;
		body->texts[i].declarator_start = tokens->items[start].start;
		body->texts[i].declarator_end = tokens->items[end - 1].end;
		start = end + 1;
	}
	return true;
}

/* Returns how many members it declares. A macro may make several, and lack a semicolon. */
static size_t read_declaration(struct struct_body *body, size_t first)
{
	const struct token_list *tokens = &body->tokens;
	const struct patch_target *target = body->target;
	size_t start = token_at(tokens, start_of(target->members[first].cursor)), count = 0;
	size_t semicolon = find_token(tokens, start, ";");
	struct token_range own;

	if (!is_token(tokens, semicolon, ";"))
		return 0;
	own = (struct token_range){ first_token(tokens, start), last_token(tokens, semicolon) };
	if (!own.first || (first && own.first <= body->texts[first - 1].own.last))
		return 0;
	while (first + count < target->member_count &&
	       start_of(target->members[first + count].cursor) < tokens->items[semicolon].start)
		body->texts[first + count++] = (struct member_text){ .own = own, .place = own };
	body->texts[first].comment_start = tokens->items[semicolon].end;
	return count;
}

/* Makes the members one text, unless the new order parts them. */
static bool carry(struct struct_body *body, size_t first, size_t count, struct token_range range)
{
	if (!stay_together(body->target, first, first + count - 1))
		return false;
	for (size_t i = first; i < first + count; i++)
		body->texts[i] = (struct member_text){ .own = range,
						       .place = range,
						       .is_carried = i > first };
	return true;
}

static void read_declarations(struct struct_body *body)
{
	struct patch_target *target = body->target;

	for (size_t i = 0, count; i < target->member_count && !target->is_withheld; i += count) {
		const struct token_range *own = &body->texts[i].own;

		count = read_declaration(body, i);
		if (!count ||
		    !(carry(body, i, count, *own) ||
		      split_declarators(body, i, count, skip_comments(&body->tokens, own->first))))
			withhold(target, target->members[i].cursor,
				 "a macro makes this member, or its declaration cannot be split");
	}
}

/* The #endif of the #if at the index, or the count of tokens. */
static size_t find_endif(const struct token_list *tokens, size_t index)
{
	for (size_t depth = 0; index < tokens->count; index++) {
		depth += is_token(tokens, index, IF_DIRECTIVES);
		if (is_token(tokens, index, "#endif") && !--depth)
			break;
	}
	return index;
}

/* Gives each member a copy of the #if. That needs the members to be all that it holds. */
static bool repeat_guard(struct struct_body *body, size_t first, size_t count,
			 struct token_range group)
{
	size_t next = group.first + 1;

	for (struct member_text *text = &body->texts[first]; text < &body->texts[first + count];
	     text++) {
		if (text->own.first > next)
			return false;
		next = text->own.last + 1;
		text->place = group;
		text->guard = group.first;
	}
	return next == group.last;
}

/* The members from first on that lie within the #if and its #endif move with those. */
static bool read_group(struct struct_body *body, size_t first, struct token_range group)
{
	const struct token_list *tokens = &body->tokens;
	size_t count = 0;

	for (size_t i = group.first; i < group.last; i++)
		if (is_label(tokens, i))
			return false;
	while (first + count < body->target->member_count &&
	       body->texts[first + count].own.first < group.last)
		count++;
	if (!count)
		return true;
	return body->texts[first + count - 1].own.last < group.last &&
	       (carry(body, first, count,
		      (struct token_range){ first_token(tokens, group.first), group.last }) ||
		repeat_guard(body, first, count, group));
}

static void read_conditions(struct struct_body *body)
{
	const struct token_list *tokens = &body->tokens;
	struct patch_target *target = body->target;
	const struct member_text *texts = body->texts;

	for (size_t i = 0, member = 0; i < tokens->count && !target->is_withheld; i++) {
		struct token_range group = { i, i };
		bool is_movable = is_token(tokens, i, IF_DIRECTIVES);

		if (!is_movable && !is_token(tokens, i, "#elif #else #endif"))
			continue;
		while (member < target->member_count && texts[member].own.last < i)
			member++;
		i = group.last = is_movable ? find_endif(tokens, i) : i;
		if (member < target->member_count && texts[member].own.first < group.first)
			is_movable &= group.last < texts[member].own.last;
		else
			is_movable = is_movable && group.last < tokens->count &&
				     read_group(body, member, group);
		target->has_directive = true;
		if (!is_movable)
			withhold_at(target,
				    clang_getLocationForOffset(
					    clang_Cursor_getTranslationUnit(target->cursor),
					    tokens->file, tokens->items[group.first].start),
				    "the members cannot be moved out of this #if");
	}
}

static void start_line(struct body_writer *writer)
{
	if (!writer->is_at_line_start)
		add_line_break(&writer->edit, writer->body->tokens.text, writer->edit.start);
	writer->is_at_line_start = true;
}

/* Where it starts a line, it has the indentation of the line at that offset. */
static void start_text(struct body_writer *writer, size_t offset)
{
	if (writer->is_at_line_start)
		add_indent(&writer->edit, writer->body->tokens.text, offset);
	writer->is_at_line_start = false;
}

static void put_tokens(struct body_writer *writer, size_t first, size_t last)
{
	const struct token_list *tokens = &writer->body->tokens;

	if (is_directive(tokens, first))
		start_line(writer);
	start_text(writer, tokens->items[first].start);
	add_range(&writer->edit, tokens->items[first].start, tokens->items[last].end);
}

static void put_label(struct body_writer *writer, enum CX_CXXAccessSpecifier access)
{
	start_line(writer);
	start_text(writer, writer->edit.start);
	add_text(&writer->edit, format_string("%s:", access == CX_CXXPublic    ? "public"
						     : access == CX_CXXPrivate ? "private"
									       : "protected"));
	writer->access = access;
}

static void put_declarator(struct body_writer *writer, const struct member_text *text)
{
	const struct source_token *tokens = writer->body->tokens.items;
	struct source_edit *edit = &writer->edit;

	start_text(writer, text->type_start);
	add_range(edit, text->comment_start ? tokens[text->own.first].start : text->type_start,
		  text->type_end);
	add_text(edit, format_string(" "));
	add_range(edit, text->declarator_start, text->declarator_end);
	add_text(edit, format_string(";"));
	if (text->comment_start)
		add_range(edit, text->comment_start, tokens[text->own.last].end);
}

static enum CX_CXXAccessSpecifier access_of(const struct body_writer *writer,
					    const struct moved_member *member)
{
	return writer->body->target->is_cxx ? clang_getCXXAccessSpecifier(member->cursor)
					    : CX_CXXPublic;
}

static void put_member(struct body_writer *writer, const struct moved_member *member)
{
	const struct token_list *tokens = &writer->body->tokens;
	const struct member_text *text =
		&writer->body->texts[member - writer->body->target->members];

	if (access_of(writer, member) != writer->access) {
		put_label(writer, access_of(writer, member));
		start_line(writer);
	}
	if (text->guard) {
		put_tokens(writer, text->guard, text->guard);
		start_line(writer);
	}
	if (text->type_end)
		put_declarator(writer, text);
	else
		put_tokens(writer, text->own.first, text->own.last);
	if (text->guard)
		put_tokens(writer, text->place.last, text->place.last);
	writer->needs_line = text->guard || is_directive(tokens, text->own.last) ||
			     strncmp(tokens->items[text->own.last].text, "//", 2) == 0;
}

/* Ends the place of the member of that index. What follows keeps its access, and its own line. */
static void close_place(struct body_writer *writer, size_t index, size_t next_place)
{
	const struct token_list *tokens = &writer->body->tokens;
	enum CX_CXXAccessSpecifier access =
		access_of(writer, &writer->body->target->members[index]);
	size_t last = writer->body->texts[index].place.last, next = skip_comments(tokens, last + 1);

	if (writer->access != access && next < next_place && !is_label(tokens, next))
		put_label(writer, access);
	else if (writer->needs_line && !ends_line(tokens->text, tokens->items[last].end))
		start_line(writer);
}

/* Copies what comes before the place of the member of that index, but for a label that is wrong. */
static void open_place(struct body_writer *writer, size_t index, const struct moved_member *next)
{
	const struct token_list *tokens = &writer->body->tokens;
	enum CX_CXXAccessSpecifier access =
		access_of(writer, &writer->body->target->members[index]);
	size_t first = writer->body->texts[index].place.first, start;
	size_t last = index ? writer->body->texts[index - 1].place.last : 0;

	if (access != access_of(writer, next) && is_label(tokens, first - 2)) {
		first -= 2;
		access = CX_CXXInvalidAccessSpecifier;
	}
	if (index)
		close_place(writer, index - 1, first);
	if (!index || skip_comments(tokens, last + 1) < first)
		writer->access = access;
	start = tokens->items[first].start;
	writer->is_at_line_start = starts_line(tokens->text, start);
	add_range(&writer->edit, index ? tokens->items[last].end : writer->edit.start,
		  writer->is_at_line_start ? line_start(tokens->text, start) : start);
}

static void move_members(const struct struct_body *body)
{
	const struct patch_target *target = body->target;
	const struct member_text *texts = body->texts;
	size_t last = target->member_count - 1;
	struct body_writer writer = { .body = body,
				      .edit = { .start = start_of(target->cursor),
						.end = end_of(target->cursor) } };

	for (size_t i = 0, rank = 0; i <= last; i++) {
		const struct moved_member *next;

		if (texts[i].is_carried)
			continue;
		do
			next = member_of_rank(target, rank++);
		while (texts[next - target->members].is_carried);
		if (i && texts[i].place.last == texts[i - 1].place.last)
			start_line(&writer);
		else
			open_place(&writer, i, next);
		put_member(&writer, next);
	}
	close_place(&writer, last, body->tokens.count - 1);
	add_range(&writer.edit, body->tokens.items[texts[last].place.last].end, writer.edit.end);
	keep_edit(body->target, body->tokens.file, writer.edit);
}

void reorder_members(struct patch_target *target)
{
	struct struct_body body = { target, tokens_of(target->cursor),
				    checked(calloc(target->member_count, sizeof(*body.texts))) };

	join_directives(&body.tokens);
	read_declarations(&body);
	read_conditions(&body);
	if (!target->is_withheld)
		move_members(&body);
	free(body.texts);
	free_tokens(&body.tokens);
}
