/*
 * With -gsimple-template-names, clang leaves the arguments out of an instance's name, and lists
 * them only as children. This spells them again, as clang would have.
 */
#include <inttypes.h>
#include <string.h>

#include "die/internal.h"
#include "die/naming.h"

enum {
	MAX_TEMPLATE_DEPTH = 128
};

struct argument_list {
	struct name_cache *cache;
	struct text *text;
	unsigned count;
	bool is_in_pack;
};

bool dwi_tag_is_template_parameter(int tag)
{
	return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
	       tag == DW_TAG_GNU_template_template_param ||
	       tag == DW_TAG_GNU_template_parameter_pack;
}

bool dwi_die_omits_template_arguments(Dwarf_Die *die, const char *name)
{
	Dwarf_Die first;

	/* A variant of a generic Rust enum has parameters too, and no arguments in its name. */
	return !strchr(name, '<') && dwarf_child(die, &first) == 0 &&
	       dwi_tag_is_template_parameter(dwarf_tag(&first)) &&
	       dwi_die_language(die) != DW_LANG_Rust;
}

static const char *suffix_of(const char *type)
{
	static const char *const suffixes[][2] = {
		{ "int", "" },	       { "unsigned int", "U" },
		{ "long", "L" },       { "unsigned long", "UL" },
		{ "long long", "LL" }, { "unsigned long long", "ULL" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (strcmp(type, suffixes[i][0]) == 0)
			return suffixes[i][1];
	return NULL;
}

static enum dwt_status append_value(struct argument_list *list, Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	const char *name, *suffix;
	Dwarf_Word value = 0;
	Dwarf_Die type;

	TRY(dwt_die_get_real_type(parameter, &type));
	name = dwt_die_name(&type);
	suffix = suffix_of(name);
	if (dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &attribute), &value) != 0) {
		dwi_text_append(list->text, "?");
	} else if (strcmp(name, "bool") == 0) {
		dwi_text_append(list->text, value ? "true" : "false");
	} else if (strcmp(name, "char") == 0 && value >= ' ' && value <= '~') {
		dwi_text_printf(list->text, "'%c'", (int)value);
	} else {
		if (!suffix) {
			dwi_text_append(list->text, "(");
			TRY(dwi_die_append_type(list->cache, &type, NULL, list->text));
			dwi_text_append(list->text, ")");
		}
		dwi_text_printf(list->text,
				attribute.form == DW_FORM_sdata ? "%" PRId64 : "%" PRIu64, value);
		dwi_text_append(list->text, suffix ? suffix : "");
	}
	return DWT_OK;
}

static enum dwt_status append_argument(void *data, Dwarf_Die *parameter)
{
	struct argument_list *list = data;
	int tag = dwarf_tag(parameter);
	enum dwt_status status;
	Dwarf_Attribute attribute;
	const char *name;
	Dwarf_Die type;

	if (!dwi_tag_is_template_parameter(tag))
		return DWT_OK;
	if (tag == DW_TAG_GNU_template_parameter_pack) {
		if (list->is_in_pack)
			return DWT_MALFORMED;
		list->is_in_pack = true;
		status = dwt_die_walk_children(parameter, append_argument, list);
		list->is_in_pack = false;
		return status;
	}
	if (list->text->chars.count > DIE_MAX_TEXT)
		return DWT_LIMIT_EXCEEDED;
	dwi_text_append(list->text, list->count++ ? ", " : "");
	if (tag == DW_TAG_template_value_parameter)
		return append_value(list, parameter);
	if (tag == DW_TAG_GNU_template_template_param) {
		name = dwarf_formstring(dwarf_attr(parameter, DW_AT_GNU_template_name, &attribute));
		dwi_text_append(list->text, name ? name : "?");
		return DWT_OK;
	}
	status = dwt_die_get_type(parameter, &type);
	TRY(dwi_optional(status));
	return dwi_die_append_type(list->cache, status == DWT_OK ? &type : NULL, NULL, list->text);
}

enum dwt_status dwi_die_append_own_name(struct name_cache *cache, Dwarf_Die *die, const char *name,
					struct text *text)
{
	struct argument_list list = { .cache = cache, .text = text };
	enum dwt_status status;

	dwi_text_append(text, name);
	if (!dwi_die_omits_template_arguments(die, name))
		return DWT_OK;
	if (cache->template_depth == MAX_TEMPLATE_DEPTH)
		return DWT_LIMIT_EXCEEDED;
	dwi_text_append(text, "<");
	cache->template_depth++;
	status = dwt_die_walk_children(die, append_argument, &list);
	cache->template_depth--;
	if (text->failed)
		return DWT_NO_MEMORY;
	dwi_text_append(text, text->chars.items[text->chars.count - 1] == '>' ? " >" : ">");
	return status;
}
