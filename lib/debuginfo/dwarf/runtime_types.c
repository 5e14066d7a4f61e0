/* What Go's linker adds to DWARF: the kind of each type, and where its descriptor is. */
#include "debuginfo/dwarf/info.h"
#include "die/internal.h"
#include "lang/runtime.h"
#include "type/build.h"

enum {
	AT_GO_KIND = 0x2900,
	AT_GO_EMBEDDED_FIELD = 0x2903,
	AT_GO_RUNTIME_TYPE = 0x2904,
	AT_GO_DICT_INDEX = 0x2906,
	MAX_TYPEDEFS = 8,
};

struct indexed_type {
	Dwarf_Die die;
	uint64_t descriptor;
};

static enum dwt_status index_type(void *data, Dwarf_Die *die)
{
	struct dwarf_info *info = data;
	const char *name = dwarf_hasattr(die, AT_GO_KIND) ? dwarf_diename(die) : NULL;
	struct indexed_type *type;
	Dwarf_Attribute attribute;

	if (!name)
		return DWT_OK;
	type = dwi_arena_alloc(&info->common.arena, 1, sizeof(*type));
	if (!type)
		return DWT_NO_MEMORY;
	type->die = *die;
	if (dwarf_attr(die, AT_GO_RUNTIME_TYPE, &attribute) &&
	    dwarf_formaddr(&attribute, &type->descriptor) != 0)
		dwarf_formudata(&attribute, &type->descriptor);
	/* A descriptor's key is as unlike a name's hash as two hashes are. */
	if (!dwi_map_put(&info->runtime_types, dwi_hash_name(name), type) ||
	    (type->descriptor && !dwi_map_put(&info->runtime_types, type->descriptor, type)))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

/* The linker puts all types in one unit. */
static enum dwt_status index_unit(void *data, Dwarf_Die *unit)
{
	struct dwarf_info *info = data;

	if (dwi_dwarf_language(info, unit)->runtime &&
	    dwt_die_walk_children(unit, index_type, info) == DWT_NO_MEMORY)
		return DWT_NO_MEMORY;
	return info->runtime_types.count ? DWT_STOP : DWT_OK;
}

struct shape *dwi_dwarf_find_runtime_type(struct debuginfo *debuginfo, const char *name,
					  uint64_t *descriptor)
{
	struct dwarf_info *info = (struct dwarf_info *)debuginfo;
	struct indexed_type *type;

	if (!info->has_runtime_types) {
		info->has_runtime_types =
			dwi_dwarf_walk_units(info, index_unit, info) != DWT_NO_MEMORY;
		if (!info->has_runtime_types) {
			dwi_map_free(&info->runtime_types);
			types_of(info)->out_of_memory = true;
		}
	}
	type = dwi_map_get(&info->runtime_types, name ? dwi_hash_name(name) : *descriptor);
	if (!type)
		return NULL;
	*descriptor = type->descriptor;
	return dwi_dwarf_shape(info, &type->die);
}

static struct shape *alias_of(struct shape *shape, const char *name, const void *key)
{
	struct shape *alias = dwi_shape_known(table_of(shape), key);

	if (!alias && (alias = dwi_shape_create_alias(shape, name, key)))
		alias->name = shape->name;
	return alias;
}

struct shape *dwi_dwarf_named_by_kind(struct shape *shape, Dwarf_Die *type)
{
	Dwarf_Die die = *type;

	for (int i = 0; i < MAX_TYPEDEFS && dwarf_tag(&die) == DW_TAG_typedef; i++) {
		if (dwarf_hasattr(&die, AT_GO_KIND) && shape->kind != DWT_TYPE_ARRAY)
			return alias_of(shape, dwarf_diename(&die), die.addr);
		if (dwt_die_get_type(&die, &die) != DWT_OK)
			break;
	}
	return shape;
}

/* The same type as `code`, but for remembering whose code it leads to. */
static struct shape *code_of(struct shape *callable, struct shape *code)
{
	struct shape *alias = code && code->kind == DWT_TYPE_STRUCT && !code->is_declaration
				      ? alias_of(code, NULL, &callable->target)
				      : NULL;

	if (alias)
		alias->target = callable;
	return alias;
}

struct shape *dwi_dwarf_runtime_pointee(struct shape *pointer)
{
	const struct runtime *runtime = pointer->language->runtime;
	struct dwarf_info *info = info_of(&pointer->entry);
	Dwarf_Die die = die_of(&pointer->entry);
	const char *name = dwarf_diename(&die);
	uint64_t descriptor = 0;

	if (dwarf_tag(&die) == DW_TAG_subroutine_type)
		return code_of(pointer,
			       dwi_dwarf_find_runtime_type(&info->common, runtime->function_type,
							   &descriptor));
	if (name && dwi_starts_with(name, runtime->erased_pointer))
		return NULL;
	return dwi_dwarf_shape_of_type(info, &die);
}

void dwi_dwarf_mark_method_table(struct shape *aggregate, struct member_draft *member)
{
	struct shape *pointer = member->shape;

	if (!aggregate->typedef_name || !pointer || pointer->kind != DWT_TYPE_POINTER ||
	    !member->name || strcmp(member->name, aggregate->language->runtime->table_member) != 0)
		return;
	member->shape = alias_of(pointer, NULL, &aggregate->fields);
	if (member->shape) {
		member->shape->target = code_of(aggregate, dwi_shape_pointee(pointer));
		member->shape->has_target = true;
	}
}

uint32_t dwi_dwarf_dictionary_index(const struct debug_entry *parameter)
{
	Dwarf_Die type;
	uint64_t index;

	return dwt_die_get_type(DIE(parameter), &type) == DWT_OK &&
			       dwi_die_get_number(&type, AT_GO_DICT_INDEX, &index) == DWT_OK
		       ? index + 1
		       : 0;
}

bool dwi_dwarf_is_embedded(Dwarf_Die *member)
{
	return dwi_die_has_flag(member, AT_GO_EMBEDDED_FIELD);
}
