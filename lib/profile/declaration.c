/* Writing an arrangement as a C declaration that gives the offsets in its comments. */
#include <inttypes.h>
#include <string.h>

#include "lang/names.h"
#include "profile/arrangement.h"
#include "profile/spot.h"

enum {
	COMMENT_COLUMN = 48,
	TAB_WIDTH = 8,
	LONGEST_DECLARATION = 16 << 20,
};

/* How a type without a name is spelled, after its keyword. */
#define NO_NAME " {...}"
#define NO_NAMESPACE "(anonymous namespace)::"
/* All that a type is spelled with besides identifiers. None ends a declaration or starts a comment.
 */
#define TYPE_PUNCTUATION " *&()[]<>,:.-"

struct declaration_writer {
	struct text *text;
	struct arena arena;
	unsigned depth;
	size_t line_start; /* after the indentation */
	unsigned paddings; /* so far, to name the next */
	bool has_bad_name;
};

/* Where a field stands in the declaration. */
struct declared_position {
	uint64_t base; /* the offset of its struct in the outermost one */
	const char *note;
	bool may_be_flexible;
};

static enum dwt_status write_field(struct declaration_writer *writer,
				   const struct placed_member *field,
				   struct declared_position position);

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Copies text from the binary, and notes if it is more than the spelling of a type. */
static void write_spelling(struct declaration_writer *writer, const char *start, const char *end)
{
	for (const char *c = start; c < end; c++) {
		if (starts_with(c, NO_NAMESPACE))
			c += strlen(NO_NAMESPACE) - 1;
		else if ((dwi_is_identifier_byte(*c) || strchr(TYPE_PUNCTUATION, *c)) &&
			 !starts_with(c, "<lambda(") && !starts_with(c, "<unnamed"))
			dwi_text_append_bytes(writer->text, c, 1);
		else
			writer->has_bad_name = true;
	}
}

static void check_identifier(struct declaration_writer *writer, const char *name, size_t length)
{
	writer->has_bad_name |= !dwi_name_is_identifier(name, length);
}

static void start_line(struct declaration_writer *writer)
{
	for (unsigned i = 0; i < writer->depth; i++)
		dwi_text_append(writer->text, "\t");
	writer->line_start = writer->text->chars.count;
}

static void write_line(struct declaration_writer *writer, const char *line)
{
	start_line(writer);
	dwi_text_printf(writer->text, "%s\n", line);
}

static void start_comment(struct declaration_writer *writer)
{
	size_t column = TAB_WIDTH * writer->depth + writer->text->chars.count - writer->line_start;

	dwi_text_printf(writer->text, "%*s/* ",
			column < COMMENT_COLUMN ? (int)(COMMENT_COLUMN - column) : 1, "");
}

static void write_place(struct declaration_writer *writer, const struct placed_member *field,
			struct declared_position position)
{
	start_comment(writer);
	dwi_text_printf(writer->text, "%6" PRIu64, position.base + field->bit / 8);
	if (field->member.bit_size)
		dwi_text_printf(writer->text, ":%" PRIu64 " %4s", field->bit % 8, "");
	else
		dwi_text_printf(writer->text, " %6" PRIu64,
				field->is_overlaid ? 0 : field->member.size);
	dwi_text_printf(writer->text, " %7s */\n", position.note);
}

static void write_attributes(struct declaration_writer *writer, bool is_packed, uint64_t alignment)
{
	if (is_packed)
		dwi_text_append(writer->text, " __attribute__((packed))");
	if (alignment)
		dwi_text_printf(writer->text, " __attribute__((aligned(%" PRIu64 ")))", alignment);
}

/* Whether the members of a nested type fall into their old places of their own accord. */
static bool falls_into_place(struct arrangement *arrangement, uint64_t most_alignment)
{
	bool is_union = dwt_type_kind(arrangement->type) == DWT_TYPE_UNION;
	uint64_t used_bits = 0;

	for (struct placed_member *field = arrangement->fields;
	     field < arrangement->fields + arrangement->count; field++) {
		uint64_t end =
			dwi_arrangement_place(arrangement, field, is_union ? 0 : used_bits, 1);

		if (field->bit != dwi_field_old_bit(field))
			return false;
		used_bits = MAX(used_bits, end);
	}
	return dwi_arrangement_close(arrangement, used_bits, 1) <= most_alignment &&
	       arrangement->size == dwt_type_size(arrangement->type);
}

static void write_padding(struct declaration_writer *writer, uint64_t from_bit, uint64_t to_bit)
{
	while (from_bit < to_bit) {
		uint64_t bytes = from_bit % 8 ? 0 : (to_bit - from_bit) / 8;
		uint64_t bits = bytes ? 8 * bytes : MIN(to_bit - from_bit, 8 - from_bit % 8);

		start_line(writer);
		if (bytes)
			dwi_text_printf(writer->text, "char padding_%u_[%" PRIu64 "];\n",
					writer->paddings++, bytes);
		else
			dwi_text_printf(writer->text, "unsigned int : %" PRIu64 ";\n", bits);
		from_bit += bits;
	}
}

/* Packing and explicit padding give any layout, such as that of unnamed bit-fields. */
static enum dwt_status write_padded(struct declaration_writer *writer,
				    struct arrangement *arrangement, uint64_t base)
{
	bool is_union = dwt_type_kind(arrangement->type) == DWT_TYPE_UNION;
	uint64_t used_bits = 0, all_bits = 8 * dwt_type_size(arrangement->type);

	arrangement->is_packed = true;
	arrangement->stated = dwt_type_alignment(arrangement->type) > 1
				      ? dwt_type_alignment(arrangement->type)
				      : 0;
	for (struct placed_member *field = arrangement->fields;
	     field < arrangement->fields + arrangement->count; field++) {
		field->bit = dwi_field_old_bit(field);
		field->stated = 0;
		if (is_union ? field->bit != 0 : field->bit < used_bits)
			return DWT_UNSUPPORTED;
		write_padding(writer, used_bits, field->bit);
		TRY(write_field(writer, field, (struct declared_position){ base, "", false }));
		used_bits = MAX(used_bits, field->bit + dwi_field_bits(field));
	}
	if (dwi_round_up(used_bits, 8) < all_bits)
		write_padding(writer, is_union ? 0 : used_bits, all_bits);
	return DWT_OK;
}

/* The braces and members of a nested struct or union that has no name, all in their old places. */
static enum dwt_status write_body(struct declaration_writer *writer,
				  const struct placed_member *outer, uint64_t base)
{
	struct arrangement arrangement;

	if (writer->depth >= DEEPEST_NESTING || writer->text->chars.count > LONGEST_DECLARATION)
		return DWT_UNSUPPORTED;
	if (writer->text->failed)
		return DWT_NO_MEMORY;
	TRY(dwi_arrangement_init(&arrangement, dwi_innermost_element(outer->member.type),
				 &writer->arena));
	dwi_text_append(writer->text, " {\n");
	writer->depth++;
	if (falls_into_place(&arrangement, MAX(outer->alignment, outer->member.alignment))) {
		for (size_t i = 0; i < arrangement.count; i++)
			TRY(write_field(writer, &arrangement.fields[i],
					(struct declared_position){ base, "", false }));
	} else {
		TRY(write_padded(writer, &arrangement, base));
	}
	writer->depth--;
	start_line(writer);
	dwi_text_append(writer->text, "}");
	write_attributes(writer, arrangement.is_packed, arrangement.stated);
	return DWT_OK;
}

static const char *integer_of_size(uint64_t size)
{
	switch (size) {
	case 1:
		return "unsigned char";
	case 2:
		return "unsigned short";
	case 4:
		return "unsigned int";
	default:
		return "unsigned long long";
	}
}

/* Writes the declaration up to the end of a type without a name, at gap in it. */
static enum dwt_status write_unnamed(struct declaration_writer *writer,
				     const struct placed_member *field, const char *gap,
				     uint64_t base)
{
	const struct dwt_type *element = dwi_innermost_element(field->member.type);
	const char *declaration = field->member.declaration, *keyword = gap;

	while (keyword > declaration && keyword[-1] != ' ' && keyword[-1] != '(')
		keyword--;
	write_spelling(writer, declaration, keyword);
	switch (dwt_type_kind(element)) {
	case DWT_TYPE_STRUCT:
	case DWT_TYPE_UNION:
		dwi_text_append(writer->text,
				dwt_type_kind(element) == DWT_TYPE_UNION ? "union" : "struct");
		return write_body(writer, field, base + field->bit / 8);
	case DWT_TYPE_INTEGER:
		dwi_text_printf(writer->text, "%s " STAND_IN_COMMENT "enum */",
				integer_of_size(dwt_type_size(element)));
		return DWT_OK;
	default:
		dwi_text_append(writer->text, "char " STAND_IN_COMMENT "type */");
		return DWT_OK;
	}
}

/* Compilers do not say what the halves of a complex integer are, unless they are gcc's ints. */
static bool is_spelled(const struct dwt_member *member)
{
	const struct dwt_type *element = dwi_innermost_element(member->type);
	const char *name = dwt_type_name(element);

	if (!member->declaration || (member->name && !strstr(member->declaration, member->name)))
		return false;
	return dwt_type_member_count(element) || !strstr(member->declaration, name) ||
	       (strcmp(name, "complex") != 0 && strcmp(name, "__unknown__") != 0);
}

static enum dwt_status write_field(struct declaration_writer *writer,
				   const struct placed_member *field,
				   struct declared_position position)
{
	const struct dwt_member *member = &field->member;
	const char *rest = member->declaration, *gap = rest ? strstr(rest, NO_NAME) : NULL, *bounds;

	if (!rest || !is_spelled(member) || dwi_is_leading(member))
		return DWT_UNSUPPORTED;
	if (member->name)
		check_identifier(writer, member->name, strlen(member->name));
	/* No way to align an anonymous member works in both compilers and both languages. */
	if (field->stated && !member->name) {
		start_line(writer);
		dwi_text_printf(writer->text, "char padding_%u_[0]", writer->paddings++);
		write_attributes(writer, false, field->stated);
		dwi_text_append(writer->text, ";\n");
	}
	start_line(writer);
	if (field->is_overlaid)
		dwi_text_append(writer->text, "[[no_unique_address]] ");
	if (gap) {
		TRY(write_unnamed(writer, field, gap, position.base));
		rest = gap + strlen(NO_NAME);
	}
	/* Older compilers describe [0] as they do [], which may only come last. */
	bounds = member->size || position.may_be_flexible ? NULL : strstr(rest, "[]");
	write_spelling(writer, rest, bounds ? bounds : rest + strlen(rest));
	if (bounds) {
		dwi_text_append(writer->text, "[0");
		write_spelling(writer, bounds + 1, bounds + strlen(bounds));
	}
	if (member->bit_size)
		dwi_text_printf(writer->text, " : %" PRIu32, member->bit_size);
	write_attributes(writer, false, member->name ? field->stated : 0);
	dwi_text_append(writer->text, ";");
	write_place(writer, field, position);
	return DWT_OK;
}

/* The name without keyword, scopes and template arguments. */
static void write_tag(struct declaration_writer *writer, const char *name)
{
	const char *start = name, *end = NULL;
	int depth = 0;

	for (const char *c = name; *c; c++) {
		if (!depth && *c == '<' && !end)
			end = c;
		depth += (*c == '<' || *c == '(') - (*c == '>' || *c == ')');
		if (!depth && (*c == ' ' || *c == ':')) {
			start = c + 1;
			end = NULL;
		}
	}
	if (strchr("<{(", *start)) {
		dwi_text_append(writer->text, "unnamed");
		return;
	}
	end = end ? end : start + strlen(start);
	check_identifier(writer, start, (size_t)(end - start));
	write_spelling(writer, start, end);
}

static void write_head(struct declaration_writer *writer, const struct arrangement *arrangement)
{
	const char *separator = " : ";

	dwi_text_append(writer->text, "struct ");
	write_tag(writer, dwt_type_name(arrangement->type));
	dwi_text_append(writer->text, arrangement->suffix ? arrangement->suffix : "");
	for (size_t i = 0; i < arrangement->count; i++) {
		const char *base = dwt_type_name(arrangement->fields[i].member.type);

		if (arrangement->fields[i].member.flags & DWT_MEMBER_BASE) {
			dwi_text_append(writer->text, separator);
			write_spelling(writer, base, base + strlen(base));
			separator = ", ";
		}
	}
	dwi_text_append(writer->text, " {");
	start_comment(writer);
	dwi_text_append(writer->text, "offset   size samples */\n");
}

static enum dwt_status write_fields(struct declaration_writer *writer,
				    const struct arrangement *arrangement,
				    struct placed_member *const *order, const char *const *notes)
{
	for (size_t i = 0; i < arrangement->count; i++) {
		struct declared_position position = { 0, notes[i],
						      i && i + 1 == arrangement->count };
		const struct placed_member *field = order[i];

		if (dwi_is_leading(&field->member)) {
			start_line(writer);
			dwi_text_append(writer->text, field->member.flags & DWT_MEMBER_BASE
							      ? "/* a base class */"
							      : "/* keep the virtual functions */");
			write_place(writer, field, position);
			continue;
		}
		if (field->starts_run && i && order[i - 1]->member.bit_size)
			write_line(writer, "unsigned char : 0;");
		TRY(write_field(writer, field, position));
	}
	return DWT_OK;
}

enum dwt_status dwi_arrangement_declare(const struct arrangement *arrangement,
					struct placed_member *const *order,
					const char *const *notes, struct text *text)
{
	const char *name = dwt_type_name(arrangement->type);
	/* In C, a name without a keyword is a typedef's. */
	bool has_typedef = !strpbrk(name, " :<") && !arrangement->is_cxx;
	struct declaration_writer writer = { .text = text, .line_start = text->chars.count };
	enum dwt_status status;

	if (arrangement->is_go)
		return dwi_declare_in_go(arrangement, order, notes, text);
	dwi_text_append(text, has_typedef ? "typedef " : "");
	write_head(&writer, arrangement);
	writer.depth = 1;
	status = write_fields(&writer, arrangement, order, notes);
	dwi_arena_free(&writer.arena);
	dwi_text_append(text, "}");
	write_attributes(&writer, arrangement->is_packed, arrangement->stated);
	if (has_typedef) {
		dwi_text_append(text, " ");
		write_tag(&writer, name);
		dwi_text_append(text, arrangement->suffix ? arrangement->suffix : "");
	}
	dwi_text_append(text, ";\n");
	return status == DWT_OK && writer.has_bad_name ? DWT_MALFORMED : status;
}
