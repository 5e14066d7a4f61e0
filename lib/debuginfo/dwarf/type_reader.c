/* What lib/type asks about a shape that came from a DIE. */
#include "debuginfo/dwarf/info.h"
#include "die/internal.h"
#include "lang/names.h"
#include "type/build.h"

enum {
	LARGEST_VECTOR = 64
};

static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

const char *dwi_dwarf_qualified_name(struct dwarf_info *info, Dwarf_Die *die)
{
	struct text name = { 0 };

	if (dwi_types_check(types_of(info),
			    dwi_die_append_qualified_name(&info->names, die, &name)))
		return dwi_types_text(types_of(info), &name);
	dwi_text_free(&name);
	return NULL;
}

const char *dwi_dwarf_own_name(struct dwarf_info *info, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	struct text whole = { 0 };

	if (!name || !dwi_die_omits_template_arguments(die, name))
		return name;
	if (dwi_types_check(types_of(info),
			    dwi_die_append_own_name(&info->names, die, name, &whole)))
		return dwi_types_text(types_of(info), &whole);
	dwi_text_free(&whole);
	return name;
}

const char *dwi_raw_own_name(struct dwarf_info *info, const struct raw_die *die)
{
	const char *name = dwi_raw_string(die, DW_AT_name);
	Dwarf_Die whole = dwi_raw_to_libdw(die);

	if (name && dwi_tag_is_template_parameter(dwi_raw_first_tag(die)) && !strchr(name, '<'))
		return dwi_dwarf_own_name(info, &whole);
	return name;
}

static const char *qualified_name(struct shape *shape)
{
	return dwi_dwarf_qualified_name(info_of(&shape->entry), DIE(&shape->entry));
}

static enum dwt_status note_imports(void *data, Dwarf_Die *unit)
{
	struct dwarf_info *info = data;

	dwi_types_check(types_of(info), dwi_name_cache_note_imports(&info->names, unit));
	return DWT_OK;
}

static bool may_lead_to_partial_unit(Dwarf_Die *type)
{
	Dwarf_Die unit, first;

	return dwarf_diecu(type, &unit, NULL, NULL) &&
	       (dwarf_tag(&unit) == DW_TAG_partial_unit ||
		(dwarf_child(&unit, &first) == 0 && dwarf_tag(&first) == DW_TAG_imported_unit));
}

/* Appends the type, declaring identifier unless that is NULL. False, and nothing, if it cannot. */
static bool spell_die(struct dwarf_info *info, Dwarf_Die *type, const char *identifier,
		      struct text *text)
{
	size_t start = text->chars.count;

	if (dwi_dwarf_language(info, type)->syntax == SYNTAX_GO && dwarf_diename(type)) {
		dwi_text_printf(text, "%s%s%s", identifier ? identifier : "", identifier ? " " : "",
				dwarf_diename(type));
		return true;
	}
	/* So that a C++ type which dwz moved to a partial unit is not spelled "struct X". */
	if (!info->has_noted_imports && may_lead_to_partial_unit(type)) {
		info->has_noted_imports = true;
		dwi_types_check(types_of(info), dwi_dwarf_walk_units(info, note_imports, info));
	}
	if (dwi_types_check(types_of(info),
			    dwi_die_append_type(&info->names, type, identifier, text)))
		return true;
	dwi_text_truncate(text, start);
	return false;
}

static bool spell(struct shape *shape, struct text *text)
{
	return spell_die(info_of(&shape->entry), DIE(&shape->entry), NULL, text);
}

struct member_pass {
	struct dwarf_info *info;
	struct layout_builder *builder;
	struct member_notes *next_notes, *end_notes;
	struct shape *aggregate;
};

static enum dwt_status add_member(void *data, const struct dwt_die_member *member)
{
	const struct member_pass *walk = data;
	Dwarf_Die die = member->die;
	struct member_draft draft = {
		.name = member->name,
		.offset = member->offset,
		.vtable_offset = (int32_t)member->vtable_offset,
		.bit_size = member->bit_size,
		.bit_offset = member->bit_offset,
		.flags = (member->is_base ? DWT_MEMBER_BASE : 0) |
			 (member->is_virtual ? DWT_MEMBER_VIRTUAL : 0) |
			 (member->is_artificial ? DWT_MEMBER_ARTIFICIAL : 0),
		.is_variant = member->is_variant,
		.has_tag = member->has_discriminant_value,
		.tag = member->discriminant_value,
		.is_vtable_pointer =
			member->is_artificial && dwi_name_is_vtable_pointer(member->name),
	};

	if (!draft.is_vtable_pointer)
		draft.shape = dwi_dwarf_shape_of_type(walk->info, &die);
	if (walk->aggregate->language->runtime)
		dwi_dwarf_mark_method_table(walk->aggregate, &draft);
	return dwi_layout_add(walk->builder, &draft) ? DWT_OK : DWT_NO_MEMORY;
}

/* The members that are read before any damage are still right. */
static void read_members(struct shape *aggregate, struct layout_builder *builder)
{
	struct member_pass walk = { .info = info_of(&aggregate->entry),
				    .builder = builder,
				    .aggregate = aggregate };

	dwi_types_check(table_of(aggregate),
			dwt_die_walk_members(DIE(&aggregate->entry), add_member, &walk));
}

static uint64_t declared_alignment(Dwarf_Die *die)
{
	uint64_t alignment = number_of(die, DW_AT_alignment);

	return alignment <= MAX_OBJECT_SIZE ? alignment : 0;
}

/* An alignment may be declared on the member, or on a typedef that its type goes through. */
static uint64_t declared_member_alignment(Dwarf_Die *member)
{
	uint64_t alignment = declared_alignment(member);
	Dwarf_Die die = *member;

	for (int i = 0; i < MAX_TYPE_DEPTH && dwt_die_get_type(&die, &die) == DWT_OK &&
			dwarf_tag(&die) != DW_TAG_pointer_type;
	     i++)
		alignment = MAX(alignment, declared_alignment(&die));
	return alignment;
}

static enum dwt_status note_member(void *data, const struct dwt_die_member *member)
{
	struct member_pass *walk = data;
	const char *name = member->name;
	Dwarf_Die die = member->die, type;
	struct text spelling = { 0 };

	if (walk->next_notes == walk->end_notes)
		return DWT_STOP;
	if (!name && member->is_artificial && !member->is_base)
		name = DISCRIMINANT_NAME;
	if (walk->aggregate->language->runtime && dwi_dwarf_is_embedded(&die))
		name = NULL;
	if (dwt_die_get_type(&die, &type) == DWT_OK &&
	    spell_die(walk->info, &type, name, &spelling))
		walk->next_notes->declaration = dwi_types_text(types_of(walk->info), &spelling);
	dwi_text_free(&spelling);
	walk->next_notes++->alignment = declared_member_alignment(&die);
	return DWT_OK;
}

static void read_member_notes(struct shape *aggregate, struct member_notes *notes, size_t count)
{
	struct member_pass walk = { info_of(&aggregate->entry), NULL, notes, notes + count,
				    aggregate };

	dwt_die_walk_members(DIE(&aggregate->entry), note_member, &walk);
}

static struct shape *read_pointee(struct shape *pointer)
{
	if (pointer->language->runtime)
		return dwi_dwarf_runtime_pointee(pointer);
	return dwi_dwarf_shape_of_type(info_of(&pointer->entry), DIE(&pointer->entry));
}

/* A search among the children of an aggregate. */
struct child_query {
	uint64_t slot;
	Dwarf_Die found;
};

struct enumerator_query {
	uint64_t value, mask;
	const char *name;
};

static enum dwt_status stop_at_enumerator(void *data, Dwarf_Die *child)
{
	struct enumerator_query *query = data;

	if (dwarf_tag(child) != DW_TAG_enumerator ||
	    (number_of(child, DW_AT_const_value) ^ query->value) & query->mask)
		return DWT_OK;
	query->name = dwarf_diename(child);
	return DWT_STOP;
}

static const char *read_enumerator(struct shape *integer, uint64_t value)
{
	struct enumerator_query query = {
		value, integer->size < 8 ? (UINT64_C(1) << 8 * integer->size) - 1 : UINT64_MAX, NULL
	};
	Dwarf_Die type;

	if (dwt_die_peel_type(DIE(&integer->entry), &type) == DWT_OK)
		dwt_die_walk_children(&type, stop_at_enumerator, &query);
	return query.name;
}

static enum dwt_status stop_at_template_type(void *data, Dwarf_Die *child)
{
	struct child_query *query = data;

	query->found = *child;
	return dwarf_tag(child) == DW_TAG_template_type_parameter ? DWT_STOP : DWT_OK;
}

static struct shape *read_first_template_type(struct shape *aggregate)
{
	struct child_query query;

	if (dwt_die_walk_children(DIE(&aggregate->entry), stop_at_template_type, &query) !=
	    DWT_STOP)
		return NULL;
	return dwi_dwarf_shape_of_type(info_of(&aggregate->entry), &query.found);
}

static enum dwt_status stop_at_slot(void *data, Dwarf_Die *child)
{
	struct child_query *query = data;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_tag(child) != DW_TAG_subprogram ||
	    !dwarf_attr(child, DW_AT_vtable_elem_location, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 ||
	    ops[0].number != query->slot)
		return DWT_OK;
	query->found = *child;
	return DWT_STOP;
}

static struct shape *read_virtual_function(struct shape *class, uint64_t slot)
{
	struct child_query query = { .slot = slot };

	if (dwt_die_walk_children(DIE(&class->entry), stop_at_slot, &query) != DWT_STOP)
		return NULL;
	return dwi_dwarf_shape(info_of(&class->entry), &query.found);
}

static uint64_t read_alignment(struct shape *shape)
{
	Dwarf_Die die = die_of(&shape->entry);
	uint64_t size = shape->size;

	if (shape->kind == DWT_TYPE_ARRAY)
		return shape->is_vector ? dwi_natural_alignment(size, LARGEST_VECTOR) : 0;
	if (dwi_shape_is_aggregate(shape))
		return declared_alignment(&die);
	/* These two are pairs, and aligned as their halves are. */
	if (shape->is_complex)
		return dwi_natural_alignment(MAX(size / 2, MIN(size, sizeof(float))),
					     LARGEST_SCALAR);
	if (dwarf_tag(&die) == DW_TAG_ptr_to_member_type)
		return dwi_natural_alignment(MAX(size / 2, MIN(size, sizeof(uint64_t))),
					     LARGEST_SCALAR);
	return 0;
}

static bool read_declared_at(struct shape *shape, const char **file, int *line)
{
	Dwarf_Die die = die_of(&shape->entry);

	return dwi_dwarf_decl_file(info_of(&shape->entry), &die, file) &&
	       dwarf_decl_line(&die, line) == 0;
}

static bool records_atomic(struct shape *shape)
{
	Dwarf_Die die = die_of(&shape->entry);
	Dwarf_Half version;

	return dwarf_cu_info(die.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) == 0 &&
	       version >= 5;
}

static void forget(struct type_source *source)
{
	struct dwarf_info *info = (struct dwarf_info *)source;

	dwi_debuginfo_forget(&info->common);
	dwi_name_cache_free(&info->names);
	info->has_noted_imports = false;
	dwi_map_free(&info->function_names);
	dwi_map_free(&info->holders);
	dwi_map_free(&info->typedefs);
}

const struct type_reader dwi_dwarf_type_reader = {
	.read_members = read_members,
	.read_member_notes = read_member_notes,
	.read_pointee = read_pointee,
	.read_first_template_type = read_first_template_type,
	.read_virtual_function = read_virtual_function,
	.read_enumerator = read_enumerator,
	.read_copying = dwi_dwarf_read_copying,
	.read_alignment = read_alignment,
	.read_declared_at = read_declared_at,
	.records_atomic = records_atomic,
	.qualified_name = qualified_name,
	.spell = spell,
	.find_definitions = dwi_dwarf_find_definitions,
	.forget = forget,
};
