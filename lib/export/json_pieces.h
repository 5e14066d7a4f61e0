/*
 * Parsing JSON that is too large for one tree, in which json-c needs some 800 bytes for each
 * object. The arrays and objects at one depth, the pieces, are parsed and handed over one by one.
 */
#ifndef DWT_EXPORT_JSON_PIECES_H
#define DWT_EXPORT_JSON_PIECES_H

#include <json.h>

#include "base/util.h"

struct piece_parser {
	/* The caller sets these and zeroes the rest. A piece is freed after its visit. */
	int piece_depth; /* how many arrays and objects enclose a piece */
	enum dwt_status (*visit)(void *data, json_object *piece);
	void *data;

	json_object
		*outline; /* at the end, the document without its pieces; the caller's to free */
	enum json_tokener_error error; /* after DWT_MALFORMED */
	size_t newlines;	       /* in what was parsed without error */

	json_tokener *outer, *inner;
	size_t piece_count;
	int depth;
	bool is_in_piece, is_in_string, is_escaped;
};

/* Parses more text. It must end with a comma, or with the NUL that ends the document. */
enum dwt_status dwi_parse_pieces(struct piece_parser *parser, const char *text, size_t size);

void dwi_piece_parser_free(struct piece_parser *parser);

/* For a value of the outline at the depth of pieces: which visit was its; false for a scalar. */
bool dwi_piece_number(json_object *value, size_t *number);

#endif
