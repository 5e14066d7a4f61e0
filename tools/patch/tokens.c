/* The tokens of a stretch of source, as written: with comments, and macros unexpanded. */
#include "rewrite.h"

struct token_list read_tokens(CXTranslationUnit unit, CXFile file, size_t start, size_t end)
{
	struct token_list list = { .file = file };
	CXToken *tokens;
	unsigned count;

	if (!file || start >= end)
		return list;
	list.text = clang_getFileContents(unit, file, NULL);
	clang_tokenize(unit,
		       clang_getRange(clang_getLocationForOffset(unit, file, start),
				      clang_getLocationForOffset(unit, file, end)),
		       &tokens, &count);
	for (unsigned i = 0; i < count; i++) {
		CXSourceRange extent = clang_getTokenExtent(unit, tokens[i]);
		struct source_token token = {
			.start = offset_of(clang_getRangeStart(extent)),
			.end = offset_of(clang_getRangeEnd(extent)),
			.is_comment = clang_getTokenKind(tokens[i]) == CXToken_Comment,
		};

		if (token.start >= end)
			break;
		token.text = take_string(clang_getTokenSpelling(unit, tokens[i]));
		APPEND(list.items, list.count, token);
	}
	clang_disposeTokens(unit, tokens, count);
	return list;
}

struct token_list tokens_of(CXCursor cursor)
{
	return read_tokens(clang_Cursor_getTranslationUnit(cursor),
			   file_of(clang_getCursorLocation(cursor)), start_of(cursor),
			   end_of(cursor));
}

void free_tokens(struct token_list *tokens)
{
	for (size_t i = 0; i < tokens->count; i++)
		free(tokens->items[i].text);
	free(tokens->items);
}

bool is_token(const struct token_list *tokens, size_t index, const char *words)
{
	return index < tokens->count && is_listed(tokens->items[index].text, words);
}

size_t token_at(const struct token_list *tokens, size_t offset)
{
	for (size_t i = 0; i < tokens->count; i++)
		if (tokens->items[i].start == offset)
			return i;
	return NOWHERE;
}

size_t skip_comments(const struct token_list *tokens, size_t index)
{
	while (index < tokens->count && tokens->items[index].is_comment)
		index++;
	return index;
}

size_t find_token(const struct token_list *tokens, size_t index, const char *words)
{
	for (size_t depth = 0; index < tokens->count; index++) {
		if (!depth && is_token(tokens, index, words))
			break;
		if (is_token(tokens, index, "( [ {"))
			depth++;
		else if (is_token(tokens, index, ") ] }") && !depth--)
			break;
	}
	return index;
}

bool has_directive(const struct token_list *tokens)
{
	for (size_t i = 0; i < tokens->count; i++)
		if (is_token(tokens, i, "# _Pragma"))
			return true;
	return false;
}

size_t line_start(const char *text, size_t offset)
{
	while (offset && text[offset - 1] != '\n')
		offset--;
	return offset;
}

bool starts_line(const char *text, size_t offset)
{
	size_t start = line_start(text, offset);

	return start + strspn(text + start, " \t") >= offset;
}

bool ends_line(const char *text, size_t offset)
{
	return strchr("\r\n", text[offset + strspn(text + offset, " \t")]) != NULL;
}

bool is_side_comment(const struct token_list *tokens, size_t index)
{
	return index < tokens->count && tokens->items[index].is_comment &&
	       !starts_line(tokens->text, tokens->items[index].start);
}

/* A backslash at the end of a line is no blank, so that line goes on. */
void join_directives(struct token_list *tokens)
{
	size_t kept = 0;

	for (size_t i = 0; i < tokens->count; kept++) {
		struct source_token token = tokens->items[i++];
		bool is_directive = strcmp(token.text, "#") == 0;

		for (; is_directive && i < tokens->count && !ends_line(tokens->text, token.end);
		     i++) {
			if (!token.text[1]) {
				free(token.text);
				token.text = format_string("#%s", tokens->items[i].text);
			}
			token.end = tokens->items[i].end;
			free(tokens->items[i].text);
		}
		tokens->items[kept] = token;
	}
	tokens->count = kept;
}
