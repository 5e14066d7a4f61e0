/* BTF as a debug format: the table, and the answers about one entry. */
#include "debuginfo/btf/info.h"

/* An entry's second detail points at one of these, or is NULL for a plain record. */
static const enum btf_role roles[] = { BTF_IS_RECORD, BTF_IS_CODE, BTF_IS_PARAMETER, BTF_IS_KNOWN };

struct debug_entry dwi_btf_entry_as(struct btf_info *info, enum btf_role role, const void *key,
				    const struct btf_type *record)
{
	return (struct debug_entry){ &info->common.types,
				     (void *)key,
				     { (void *)record, (void *)&roles[role] } };
}

static enum btf_role role_of(const struct debug_entry *entry)
{
	return entry->details[1] ? *(const enum btf_role *)entry->details[1] : BTF_IS_RECORD;
}

static const struct symbol_entry *symbol_of(const struct debug_entry *entry)
{
	return role_of(entry) == BTF_IS_CODE || role_of(entry) == BTF_IS_KNOWN ? entry->key : NULL;
}

static const struct btf_type *type_at(const struct debug_entry *entry, uint32_t id)
{
	return dwi_btf_type(btf_of(entry)->catalog, id);
}

/* NULL if the entry is no function, or one that BTF lacks. */
static const struct btf_type *prototype_of(const struct debug_entry *entry)
{
	const struct btf_type *record = role_of(entry) <= BTF_IS_CODE ? record_of(entry) : NULL;

	if (dwi_btf_kind(record) == BTF_KIND_FUNC)
		record = type_at(entry, record->type);
	return dwi_btf_kind(record) == BTF_KIND_FUNC_PROTO ? record : NULL;
}

static const struct btf_type *declared_type(const struct debug_entry *entry)
{
	const struct btf_type *record = record_of(entry);

	if (role_of(entry) == BTF_IS_PARAMETER || role_of(entry) == BTF_IS_KNOWN)
		return record;
	if (dwi_btf_kind(record) != BTF_KIND_VAR)
		record = prototype_of(entry);
	return record ? type_at(entry, record->type) : NULL;
}

static bool has_trait(const struct debug_entry *entry, enum trait trait)
{
	switch (trait) {
	case TRAIT_FUNCTION:
		return role_of(entry) == BTF_IS_CODE || prototype_of(entry);
	case TRAIT_TYPED:
		return declared_type(entry);
	case TRAIT_EXTERNAL:
		return !symbol_of(entry) || !symbol_of(entry)->is_local;
	case TRAIT_OWN_CONVENTION:
		return role_of(entry) == BTF_IS_CODE && !prototype_of(entry);
	case TRAIT_MAY_BE_REWRITTEN:
		return btf_of(entry)->is_by_clang;
	default:
		return false;
	}
}

static const char *name_of(const struct debug_entry *entry)
{
	const struct btf_catalog *catalog = btf_of(entry)->catalog;

	if (symbol_of(entry))
		return symbol_of(entry)->name;
	if (role_of(entry) == BTF_IS_PARAMETER)
		return dwi_btf_name(catalog, ((const struct btf_param *)entry->key)->name_off);
	return dwi_btf_name(catalog, record_of(entry)->name_off);
}

/* As DWARF would, it calls parse.isra.0 parse. */
static const char *function_name(const struct debug_entry *function)
{
	const char *name = name_of(function);
	struct text text = { 0 };

	if (!name)
		return NULL;
	dwi_text_append_bytes(&text, name, strcspn(name + 1, ".") + 1);
	return dwi_types_text(function->source->table, &text);
}

static const struct language *language_of(const struct debug_entry *entry)
{
	(void)entry;
	return dwi_btf_language();
}

static struct shape *type_of(const struct debug_entry *entry)
{
	return dwi_btf_shape(btf_of(entry), declared_type(entry));
}

static struct shape *function_shape(const struct debug_entry *function)
{
	return dwi_btf_shape(btf_of(function), prototype_of(function));
}

static struct debug_entry origin_of(const struct debug_entry *function)
{
	return *function;
}

static bool entry_address(const struct debug_entry *function, uint64_t *address)
{
	if (role_of(function) != BTF_IS_CODE)
		return false;
	*address = symbol_of(function)->span.low;
	return true;
}

/* A last parameter without a type is the "..." of a variadic function. */
static enum dwt_status walk_parameters(const struct debug_entry *function, entry_visitor *visit,
				       void *data)
{
	const struct btf_type *prototype = prototype_of(function);

	for (unsigned i = 0; prototype && i < dwi_btf_count(prototype); i++) {
		const struct btf_param *parameter = (const struct btf_param *)(prototype + 1) + i;
		struct debug_entry entry =
			dwi_btf_entry_as(btf_of(function), BTF_IS_PARAMETER, parameter,
					 type_at(function, parameter->type));

		if (!parameter->type)
			break;
		TRY(visit(data, &entry));
	}
	return DWT_OK;
}

static enum dwt_status read_body(const struct debug_entry *function, struct function_body *body)
{
	struct scope scope = { .entry = *function, .function = function_name(function), .end = 1 };

	return VEC_PUSH(&body->scopes, scope) ? DWT_OK : DWT_NO_MEMORY;
}

const struct debug_format dwi_btf_format = {
	.open = dwi_btf_open,
	.close = dwi_btf_close,
	.find_function = dwi_btf_find_function,
	.find_global = dwi_btf_find_global,
	.find_declaration = dwi_btf_find_declaration,
	.has = has_trait,
	.name = name_of,
	.function_name = function_name,
	.language = language_of,
	.type = type_of,
	.function_shape = function_shape,
	.origin = origin_of,
	.entry_address = entry_address,
	.walk_parameters = walk_parameters,
	.read_body = read_body,
	.find_holders = dwi_btf_find_holders,
};
