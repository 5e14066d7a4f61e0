/* Writing an arrangement as a Go declaration. Go cannot state an alignment, so gaps are padded. */
#include <inttypes.h>
#include <string.h>

#include "lang/names.h"
#include "profile/arrangement.h"
#include "profile/spot.h"

enum {
	GO_COMMENT_COLUMN = 48,
	GO_TAB_WIDTH = 8,
	NOTE_WIDTH = 8,
};

/* All that a type is spelled with besides names. None starts a comment or a string. */
#define GO_PUNCTUATION " *()[]{},;<-"

struct go_writer {
	struct text *text;
	const char *package; /* the path of the struct's own, with a dot */
	size_t package_length;
	size_t line_start;
	bool is_unfit;
};

/* How much of the text is one name, with the path of its package. */
static size_t qualified_length(const char *text)
{
	size_t length = 0;

	while (dwi_is_identifier_byte(text[length]) ||
	       (length && text[length] && strchr("./-~%", text[length])))
		length++;
	return length;
}

static void write_identifier(struct go_writer *writer, const char *start, const char *end)
{
	/* A middle dot numbers a type that is declared in a function. */
	writer->is_unfit |= start == end || memmem(start, end - start, "\xc2\xb7", 2);
	for (const char *at = start; at < end; at++)
		writer->is_unfit |= !dwi_is_identifier_byte(*at) || *at == '$';
	dwi_text_append_bytes(writer->text, start, end - start);
}

/* A package is named as the end of its path is, but for a version, as in example.org/heap/v2. */
static void write_package(struct go_writer *writer, const char *path, const char *end)
{
	const char *slash = memrchr(path, '/', end - path), *start = slash ? slash + 1 : path;
	const char *version = memchr(start, '%', end - start);

	if (slash && *start == 'v' && start + 1 + strspn(start + 1, "0123456789") == end)
		write_package(writer, path, slash);
	else
		write_identifier(writer, start, version ? version : end);
}

static void write_name(struct go_writer *writer, const char *name, size_t length)
{
	const char *dot = memrchr(name, '.', length);

	if (dot && ((size_t)(dot + 1 - name) != writer->package_length ||
		    strncmp(name, writer->package, writer->package_length) != 0)) {
		write_package(writer, name, dot);
		dwi_text_append(writer->text, ".");
	}
	write_identifier(writer, dot ? dot + 1 : name, name + length);
}

/* Copies text from the binary, and notes if it is more than a member and its type. */
static void write_member(struct go_writer *writer, const char *text)
{
	long depth = 0;

	for (size_t length; *text; text += length) {
		length = dwi_starts_with(text, "chan<-") ? strlen("chan") : qualified_length(text);
		if (length) {
			write_name(writer, text, length);
			continue;
		}
		length = dwi_starts_with(text, "...") ? strlen("...") : 1;
		depth += (*text == '{') - (*text == '}');
		writer->is_unfit |= depth < 0 || (*text == ';' && !depth) ||
				    (length == 1 && !strchr(GO_PUNCTUATION, *text));
		dwi_text_append_bytes(writer->text, text, length);
	}
	writer->is_unfit |= depth != 0;
}

static void start_comment(struct go_writer *writer)
{
	size_t column = writer->text->chars.count - writer->line_start;

	dwi_text_printf(writer->text, "%*s// ",
			column < GO_COMMENT_COLUMN ? (int)(GO_COMMENT_COLUMN - column) : 1, "");
}

static void write_gap(struct go_writer *writer, uint64_t used, uint64_t alignment, uint64_t wanted)
{
	if (dwi_round_up(used, alignment) < wanted)
		dwi_text_printf(writer->text, "\t_ [%" PRIu64 "]byte\n", wanted - used);
}

static void write_fields(struct go_writer *writer, const struct arrangement *arrangement,
			 struct placed_member *const *order, const char *const *notes)
{
	uint64_t used = 0, alignment = 1;

	for (size_t i = 0; i < arrangement->count; i++) {
		const struct dwt_member *member = &order[i]->member;

		write_gap(writer, used, member->alignment, order[i]->bit / 8);
		dwi_text_append(writer->text, "\t");
		writer->line_start = writer->text->chars.count - GO_TAB_WIDTH;
		write_member(writer, member->declaration ? member->declaration : "?");
		start_comment(writer);
		dwi_text_printf(writer->text, "%6" PRIu64 " %6" PRIu64 "%*s\n", order[i]->bit / 8,
				member->size, *notes[i] ? NOTE_WIDTH : 0, notes[i]);
		used = order[i]->bit / 8 + member->size;
		alignment = MAX(alignment, member->alignment);
		/* Go adds a byte after an empty member at the end. */
		writer->is_unfit |= i + 1 == arrangement->count && !member->size;
	}
	write_gap(writer, used, alignment, arrangement->size);
}

enum dwt_status dwi_declare_in_go(const struct arrangement *arrangement,
				  struct placed_member *const *order, const char *const *notes,
				  struct text *text)
{
	const char *name = dwt_type_name(arrangement->type), *dot = strrchr(name, '.');
	struct go_writer writer = { .text = text, .package = name };

	/* That leaves out a struct without a name, and an instance of a generic one. */
	if (!dot || qualified_length(name) != strlen(name) || arrangement->is_packed)
		return DWT_UNSUPPORTED;
	writer.package_length = dot + 1 - name;
	writer.line_start = text->chars.count;
	dwi_text_append(text, "type ");
	write_name(&writer, name, strlen(name));
	dwi_text_printf(text, "%s struct {", arrangement->suffix ? arrangement->suffix : "");
	start_comment(&writer);
	dwi_text_append(text, "offset   size samples\n");
	write_fields(&writer, arrangement, order, notes);
	dwi_text_append(text, "}\n");
	return writer.is_unfit ? DWT_UNSUPPORTED : DWT_OK;
}
