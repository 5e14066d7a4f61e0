/* json-c judges all of the text. We only count brackets, to know which of two tokeners gets it. */
#include "export/json_pieces.h"

#include <errno.h>
#include <stdio.h>

#define STRICTLY (JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8)

static bool create_tokeners(struct piece_parser *parser)
{
	if (parser->outer && parser->inner)
		return true;
	parser->outer = json_tokener_new();
	parser->inner = json_tokener_new_ex(JSON_TOKENER_DEFAULT_DEPTH - parser->piece_depth);
	if (!parser->outer || !parser->inner)
		return false;
	json_tokener_set_flags(parser->outer, STRICTLY);
	json_tokener_set_flags(parser->inner, STRICTLY | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	return true;
}

void dwi_piece_parser_free(struct piece_parser *parser)
{
	if (parser->outer)
		json_tokener_free(parser->outer);
	if (parser->inner)
		json_tokener_free(parser->inner);
}

/* Sets *value if the text completes one. */
static enum dwt_status feed(struct piece_parser *parser, json_tokener *tokener, const char *text,
			    size_t size, json_object **value)
{
	size_t parsed;

	errno = 0;
	*value = json_tokener_parse_ex(tokener, text, (int)size);
	/* Before 0.17, json-c has no code for a lack of memory. */
	if (errno == ENOMEM)
		return DWT_NO_MEMORY;
	parsed = MIN(json_tokener_get_parse_end(tokener), size);
	for (size_t i = 0; i < parsed; i++)
		parser->newlines += text[i] == '\n';
	parser->error = json_tokener_get_error(tokener);
	return parser->error == json_tokener_success || parser->error == json_tokener_continue
		       ? DWT_OK
		       : DWT_MALFORMED;
}

static enum dwt_status feed_outline(struct piece_parser *parser, const char *text, size_t size)
{
	if (!size)
		return DWT_OK;
	TRY(feed(parser, parser->outer, text, size, &parser->outline));
	if (parser->error == json_tokener_continue || !text[size - 1])
		return DWT_OK;
	parser->error = json_tokener_error_parse_unexpected;
	return DWT_MALFORMED;
}

static size_t length_before_piece(struct piece_parser *parser, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (parser->is_escaped) {
			parser->is_escaped = false;
		} else if (text[i] == '"') {
			parser->is_in_string = !parser->is_in_string;
		} else if (parser->is_in_string) {
			parser->is_escaped = text[i] == '\\';
		} else if (text[i] == '[' || text[i] == '{') {
			if (parser->depth == parser->piece_depth)
				return i;
			parser->depth++;
		} else if (text[i] == ']' || text[i] == '}') {
			parser->depth--;
		}
	}
	return size;
}

/* In the outline, an array with the number of a piece takes its place. */
static enum dwt_status parse_outside(struct piece_parser *parser, const char *text, size_t size,
				     size_t *used)
{
	char stand_in[sizeof("[18446744073709551615]")];

	*used = length_before_piece(parser, text, size);
	TRY(feed_outline(parser, text, *used));
	parser->is_in_piece = *used < size;
	if (!parser->is_in_piece)
		return DWT_OK;
	return feed_outline(parser, stand_in,
			    snprintf(stand_in, sizeof(stand_in), "[%zu]", parser->piece_count++));
}

static enum dwt_status parse_inside(struct piece_parser *parser, const char *text, size_t size,
				    size_t *used)
{
	json_object *piece;
	enum dwt_status status = feed(parser, parser->inner, text, size, &piece);

	*used = size;
	if (status == DWT_OK && piece) {
		*used = json_tokener_get_parse_end(parser->inner);
		parser->is_in_piece = false;
		status = parser->visit(parser->data, piece);
	}
	json_object_put(piece);
	return status;
}

enum dwt_status dwi_parse_pieces(struct piece_parser *parser, const char *text, size_t size)
{
	if (!create_tokeners(parser))
		return DWT_NO_MEMORY;
	for (size_t used; size; text += used, size -= used)
		TRY((parser->is_in_piece ? parse_inside : parse_outside)(parser, text, size,
									 &used));
	return DWT_OK;
}

bool dwi_piece_number(json_object *value, size_t *number)
{
	if (!json_object_is_type(value, json_type_array))
		return false;
	*number = json_object_get_uint64(json_object_array_get_idx(value, 0));
	return true;
}
