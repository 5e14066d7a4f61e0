/*
 * Types as C declarations. A declarator wraps its identifier, so each type is spelled in two
 * halves: what comes before the identifier, and what comes after.
 */
#include <inttypes.h>
#include <string.h>

#include "die/internal.h"
#include "die/naming.h"

struct speller {
	struct name_cache *cache;
	struct text *text;
	size_t start; /* of this declaration in the text */
	unsigned depth;
	unsigned steps;
};

/* A type with the qualifiers in front of it gathered. */
struct qualified {
	Dwarf_Die die;
	int tag;	     /* 0 for void */
	unsigned qualifiers; /* a bit for each row of qualifier_words */
};

static const struct {
	int tag;
	const char *word;
} qualifier_words[] = {
	{ DW_TAG_const_type, "const" },	      { DW_TAG_volatile_type, "volatile" },
	{ DW_TAG_restrict_type, "restrict" }, { DW_TAG_atomic_type, "_Atomic" },
	{ DW_TAG_shared_type, "shared" },     { DW_TAG_immutable_type, "immutable" },
	{ DW_TAG_packed_type, "packed" },
};

static unsigned qualifier_bit(int tag)
{
	for (size_t i = 0; i < ARRAY_SIZE(qualifier_words); i++)
		if (qualifier_words[i].tag == tag)
			return 1U << i;
	return 0;
}

/* type is NULL for void. */
static enum dwt_status gather(struct speller *speller, Dwarf_Die *type, struct qualified *gathered)
{
	enum dwt_status status = type ? DWT_OK : DWT_NOT_FOUND;

	*gathered = (struct qualified){ .die = type ? *type : (Dwarf_Die){ 0 } };
	for (unsigned links = 0; status == DWT_OK; links++) {
		int tag = dwarf_tag(&gathered->die);

		if (tag <= 0 || links > DIE_MAX_LINKS)
			return DWT_MALFORMED;
		if (++speller->steps > DIE_MAX_TEXT)
			return DWT_LIMIT_EXCEEDED;
		if (!qualifier_bit(tag)) {
			gathered->tag = tag;
			break;
		}
		gathered->qualifiers |= qualifier_bit(tag);
		status = dwt_die_get_type(&gathered->die, &gathered->die);
	}
	return dwi_optional(status);
}

static enum dwt_status gather_target(struct speller *speller, Dwarf_Die *die,
				     struct qualified *target)
{
	Dwarf_Die type;
	enum dwt_status status = dwt_die_get_type(die, &type);

	TRY(dwi_optional(status));
	return gather(speller, status == DWT_OK ? &type : NULL, target);
}

static bool is_vector(struct qualified *type)
{
	return type->tag == DW_TAG_array_type && dwi_die_has_flag(&type->die, DW_AT_GNU_vector);
}

/* Whether the type is spelled around another. Rust names its pointers itself: "&mut T". */
static bool is_derived(struct qualified *type)
{
	if (is_vector(type))
		return false;
	if (type->tag == DW_TAG_array_type || type->tag == DW_TAG_subroutine_type ||
	    type->tag == DW_TAG_ptr_to_member_type)
		return true;
	return dwi_tag_is_pointer(type->tag) && !dwarf_hasattr(&type->die, DW_AT_name);
}

static bool binds_tighter_than_pointer(struct qualified *type)
{
	return (type->tag == DW_TAG_array_type && !is_vector(type)) ||
	       type->tag == DW_TAG_subroutine_type;
}

/* Adds a space unless the text ends where none is wanted, as after "*" or "(". */
static void separate(struct speller *speller)
{
	size_t length = speller->text->chars.count;

	if (length > speller->start && !strchr("*&( ", speller->text->chars.items[length - 1]))
		dwi_text_append(speller->text, " ");
}

static void append_word(struct speller *speller, const char *word)
{
	separate(speller);
	dwi_text_append(speller->text, word);
}

static void append_qualifiers(struct speller *speller, unsigned qualifiers)
{
	for (size_t i = 0; i < ARRAY_SIZE(qualifier_words); i++)
		if (qualifiers & 1U << i)
			append_word(speller, qualifier_words[i].word);
}

/* The type of each half of a complex number, which gcc names and clang does not; else NULL. */
static const char *half_of_complex(Dwarf_Die *type)
{
	const char *name = dwarf_tag(type) == DW_TAG_base_type ? dwarf_diename(type) : NULL;
	uint64_t encoding, size;

	if (name && strncmp(name, "complex ", strlen("complex ")) == 0)
		return name + strlen("complex ");
	if (!name || strcmp(name, "complex") != 0 ||
	    dwi_die_get_number(type, DW_AT_encoding, &encoding) != DWT_OK ||
	    encoding != DW_ATE_complex_float ||
	    dwi_die_get_number(type, DW_AT_byte_size, &size) != DWT_OK)
		return NULL;
	switch (size) {
	case 4:
		return "_Float16";
	case 8:
		return "float";
	case 16:
		return "double";
	default:
		return "long double";
	}
}

/* Appends the qualified name, or "struct {...}" and the like for a type that has none. */
static enum dwt_status append_type_name(struct speller *speller, Dwarf_Die *type)
{
	const char *keyword = dwi_tag_keyword(dwarf_tag(type));
	Dwarf_Die unit = dwi_name_cache_unit_of(speller->cache, type);
	const char *half = half_of_complex(type);
	enum dwt_status status;
	size_t start;

	separate(speller);
	if (half) {
		dwi_text_printf(speller->text, "_Complex %s", half);
		return DWT_OK;
	}
	start = speller->text->chars.count;
	status = dwi_die_append_qualified_name(speller->cache, type, speller->text);
	if (status == DWT_NOT_FOUND) {
		if (keyword)
			dwi_text_printf(speller->text, "%s {...}", keyword);
		else
			dwi_text_append(speller->text,
					dwarf_tag(type) == DW_TAG_unspecified_type ? "void" : "?");
		return DWT_OK;
	}
	TRY(status);
	/* Take a partial unit of unknown language for C, unless the name shows otherwise. */
	if (keyword && (dwi_die_is_c(&unit) ||
			(dwi_die_language(&unit) < 0 && dwarf_tag(type) != DW_TAG_class_type &&
			 !strpbrk(dwi_text_string(speller->text) + start, ":<")))) {
		dwi_text_truncate(speller->text, start);
		dwi_text_printf(speller->text, "%s ", keyword);
		return dwi_die_append_qualified_name(speller->cache, type, speller->text);
	}
	return DWT_OK;
}

static enum dwt_status append_pointer_sign(struct speller *speller, struct qualified *pointer)
{
	Dwarf_Attribute reference;
	Dwarf_Die owner;

	if (pointer->tag == DW_TAG_ptr_to_member_type) {
		if (!dwarf_attr(&pointer->die, DW_AT_containing_type, &reference))
			return DWT_MALFORMED;
		TRY(dwi_die_follow(&reference, &owner));
		TRY(append_type_name(speller, &owner));
		dwi_text_append(speller->text, "::*");
	} else if (pointer->tag == DW_TAG_pointer_type) {
		append_word(speller, "*");
	} else {
		append_word(speller, pointer->tag == DW_TAG_reference_type ? "&" : "&&");
	}
	return DWT_OK;
}

static enum dwt_status append_vector(struct speller *speller, struct qualified *vector)
{
	struct qualified lane;
	uint64_t size;

	TRY(gather_target(speller, &vector->die, &lane));
	if (!lane.tag)
		return DWT_MALFORMED;
	TRY(dwt_die_get_type_size(&vector->die, &size));
	append_qualifiers(speller, vector->qualifiers | lane.qualifiers);
	TRY(append_type_name(speller, &lane.die));
	dwi_text_printf(speller->text, " __attribute__((vector_size(%" PRIu64 ")))", size);
	return DWT_OK;
}

static enum dwt_status spell_before(struct speller *speller, struct qualified *type, unsigned depth)
{
	struct qualified target;

	if (depth > DIE_MAX_DEPTH || speller->text->chars.count - speller->start > DIE_MAX_TEXT)
		return DWT_LIMIT_EXCEEDED;
	if (is_vector(type))
		return append_vector(speller, type);
	if (!is_derived(type)) {
		append_qualifiers(speller, type->qualifiers);
		if (type->tag)
			return append_type_name(speller, &type->die);
		append_word(speller, "void");
		return DWT_OK;
	}
	TRY(gather_target(speller, &type->die, &target));
	/* To qualify an array is to qualify its elements, and gcc says both. */
	if (type->tag == DW_TAG_array_type)
		target.qualifiers |= type->qualifiers;
	TRY(spell_before(speller, &target, depth + 1));
	if (binds_tighter_than_pointer(type))
		return DWT_OK;
	if (binds_tighter_than_pointer(&target))
		append_word(speller, "(");
	TRY(append_pointer_sign(speller, type));
	append_qualifiers(speller, type->qualifiers);
	return DWT_OK;
}

struct stated_bounds {
	bool is_stated[DIE_MAX_DIMENSIONS];
	size_t count;
};

/* A length of 0 is stated for [0], and not for [] or an array of variable length. */
static enum dwt_status note_bound(void *data, Dwarf_Die *child)
{
	struct stated_bounds *bounds = data;
	int tag = dwarf_tag(child);
	uint64_t number;

	if ((tag == DW_TAG_subrange_type || tag == DW_TAG_enumeration_type) &&
	    bounds->count < ARRAY_SIZE(bounds->is_stated))
		bounds->is_stated[bounds->count++] =
			dwi_die_get_number(child, DW_AT_count, &number) == DWT_OK
				? number == 0
				: dwi_die_get_number(child, DW_AT_upper_bound, &number) == DWT_OK &&
					  (number == UINT64_MAX || number == UINT32_MAX);
	return DWT_OK;
}

static enum dwt_status append_bounds(struct speller *speller, Dwarf_Die *array)
{
	uint64_t bounds[DIE_MAX_DIMENSIONS];
	struct stated_bounds stated = { 0 };
	size_t count;

	TRY(dwt_die_get_array_bounds(array, bounds, ARRAY_SIZE(bounds), &count));
	TRY(dwt_die_walk_children(array, note_bound, &stated));
	for (size_t i = 0; i < count; i++) {
		if (bounds[i] || stated.is_stated[i])
			dwi_text_printf(speller->text, "[%" PRIu64 "]", bounds[i]);
		else
			dwi_text_append(speller->text, "[]");
	}
	return DWT_OK;
}

static enum dwt_status spell(struct speller *speller, struct qualified *type,
			     const char *identifier);

struct parameter_list {
	struct speller *speller;
	size_t count;
	unsigned method_qualifiers; /* those of *this */
};

static enum dwt_status append_parameter(void *data, Dwarf_Die *child)
{
	struct parameter_list *list = data;
	struct speller *speller = list->speller;
	int tag = dwarf_tag(child);
	struct qualified type, object;

	if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters)
		return DWT_OK;
	TRY(gather_target(speller, child, &type));
	if (type.tag && dwi_die_has_flag(child, DW_AT_artificial)) {
		TRY(gather_target(speller, &type.die, &object));
		list->method_qualifiers = object.qualifiers;
		return DWT_OK;
	}
	if (tag == DW_TAG_unspecified_parameters) {
		/* Alone in C, this marks a function without a prototype. */
		if (list->count || (dwi_die_language(child) >= 0 && !dwi_die_is_c(child)))
			dwi_text_append(speller->text, list->count++ ? ", ..." : "...");
		return DWT_OK;
	}
	if (list->count++)
		dwi_text_append(speller->text, ", ");
	return spell(speller, &type, NULL);
}

static enum dwt_status append_parameters(struct speller *speller, Dwarf_Die *function)
{
	struct parameter_list list = { .speller = speller };

	dwi_text_append(speller->text, "(");
	TRY(dwt_die_walk_children(function, append_parameter, &list));
	if (list.count == 0 && dwi_die_has_flag(function, DW_AT_prototyped))
		dwi_text_append(speller->text, "void");
	dwi_text_append(speller->text, ")");
	append_qualifiers(speller, list.method_qualifiers);
	return DWT_OK;
}

/* spell_before() has been down the same chain, so it has an end. */
static enum dwt_status spell_after(struct speller *speller, struct qualified type)
{
	struct qualified target;

	for (; is_derived(&type); type = target) {
		TRY(gather_target(speller, &type.die, &target));
		if (type.tag == DW_TAG_array_type)
			TRY(append_bounds(speller, &type.die));
		else if (type.tag == DW_TAG_subroutine_type)
			TRY(append_parameters(speller, &type.die));
		else if (binds_tighter_than_pointer(&target))
			dwi_text_append(speller->text, ")");
	}
	return DWT_OK;
}

static enum dwt_status spell(struct speller *speller, struct qualified *type,
			     const char *identifier)
{
	/* Each list of parameters in another takes several stack frames. */
	if (++speller->depth > 64)
		return DWT_LIMIT_EXCEEDED;
	TRY(spell_before(speller, type, 0));
	if (identifier && *identifier)
		append_word(speller, identifier);
	else if (type->tag == DW_TAG_subroutine_type)
		separate(speller);
	TRY(spell_after(speller, *type));
	speller->depth--;
	return speller->text->failed ? DWT_NO_MEMORY : DWT_OK;
}

enum dwt_status dwi_die_append_type(struct name_cache *cache, Dwarf_Die *type,
				    const char *identifier, struct text *text)
{
	struct speller speller = { .cache = cache, .text = text, .start = text->chars.count };
	struct qualified gathered;

	TRY(gather(&speller, type, &gathered));
	return spell(&speller, &gathered, identifier);
}

enum dwt_status dwt_die_spell_type(Dwarf_Die *type, const char *identifier, char **text)
{
	struct name_cache cache = { 0 };
	struct text spelling = { 0 };
	enum dwt_status status = dwi_die_append_type(&cache, type, identifier, &spelling);

	dwi_name_cache_free(&cache);
	return dwi_die_finish_text(status, &spelling, text);
}

enum dwt_status dwt_die_get_typename_from_type(Dwarf_Die *type, char **text)
{
	return dwt_die_spell_type(type, NULL, text);
}

enum dwt_status dwt_die_get_typename(Dwarf_Die *variable, char **text)
{
	Dwarf_Die type;

	TRY(dwt_die_get_unqualified_type(variable, &type));
	return dwt_die_spell_type(&type, NULL, text);
}

enum dwt_status dwt_die_get_varname(Dwarf_Die *variable, char **text)
{
	struct text line = { 0 };
	char *type = NULL;

	TRY(dwi_optional(dwt_die_get_typename(variable, &type)));
	dwi_text_printf(&line, "%s\t%s", type ? type : "(unknown_type)", dwt_die_name(variable));
	free(type);
	return dwi_text_finish(&line, text);
}
