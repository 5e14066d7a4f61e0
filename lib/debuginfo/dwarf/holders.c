/* Which types of a unit hold a given one: the candidates for a container_of or a downcast. */
#include "debuginfo/dwarf/info.h"
#include "die/internal.h"
#include "lang/names.h"

enum {
	MAX_NAMESPACE_DEPTH = 32,
	MAX_DECLARED_CLASSES = 2048,
};

struct holder {
	struct holder *next; /* with the same key */
	Dwarf_Die outer, member;
};

struct holder_pass {
	struct dwarf_info *info;
	const void *unit;
	const struct raw_die *outer;
	unsigned depth;
	bool has_nested_types;
};

/* A unit may only declare a type that another defines, so a named one is found by its name. */
static uint64_t key_of(const void *unit, const char *name, const void *die)
{
	return dwi_hash_pair((uintptr_t)unit, name ? dwi_hash_name(name) : (uintptr_t)die);
}

static enum dwt_status add_holder(struct holder_pass *pass, uint64_t key, struct holder draft)
{
	struct holder *holder = dwi_types_alloc(types_of(pass->info), 1, sizeof(*holder));

	if (!holder)
		return DWT_NO_MEMORY;
	*holder = draft;
	holder->next = dwi_map_get(&pass->info->holders, key);
	return dwi_map_put(&pass->info->holders, key, holder) ? DWT_OK : DWT_NO_MEMORY;
}

static enum dwt_status index_member(void *data, struct raw_die *member)
{
	struct holder_pass *pass = data;
	int tag = dwi_raw_tag(member);
	enum dwt_status status;
	struct raw_die type;

	if (tag == DW_TAG_variant_part || tag == DW_TAG_variant)
		return dwi_skim_children(member, index_member, pass);
	if (tag != DW_TAG_member && tag != DW_TAG_inheritance)
		return DWT_OK;
	status = dwi_raw_get_real_type(member, &type);
	if (status != DWT_OK || !dwi_tag_is_aggregate(dwi_raw_tag(&type)))
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	return add_holder(pass, key_of(pass->unit, dwi_raw_own_name(pass->info, &type), type.start),
			  (struct holder){ .outer = dwi_raw_to_libdw(pass->outer),
					   .member = dwi_raw_to_libdw(member) });
}

static enum dwt_status index_members(struct holder_pass *pass, struct raw_die *aggregate)
{
	struct raw_die definition;
	enum dwt_status status = dwi_raw_follow(aggregate, DW_AT_signature, &definition);

	TRY(dwi_optional(status));
	pass->outer = aggregate;
	return dwi_skim_children(status == DWT_OK ? &definition : aggregate, index_member, pass);
}

/* A holder without a name of its own goes by its first typedef. */
static enum dwt_status note_typedef(struct dwarf_info *info, const struct raw_die *alias)
{
	struct raw_die type;
	enum dwt_status status = dwi_raw_follow(alias, DW_AT_type, &type);
	Dwarf_Die *kept;

	if (status != DWT_OK)
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	if (!dwi_tag_is_aggregate(dwi_raw_tag(&type)) || dwi_raw_has(&type, DW_AT_name) ||
	    dwi_raw_has(&type, DW_AT_signature) || type.unit != alias->unit ||
	    dwi_map_get(&info->typedefs, (uintptr_t)type.start))
		return DWT_OK;
	kept = dwi_types_alloc(types_of(info), 1, sizeof(*kept));
	if (kept)
		*kept = dwi_raw_to_libdw(alias);
	return kept && dwi_map_put(&info->typedefs, (uintptr_t)type.start, kept) ? DWT_OK
										 : DWT_NO_MEMORY;
}

static enum dwt_status index_die(void *data, struct raw_die *die)
{
	struct holder_pass inner = *(struct holder_pass *)data;
	int tag = dwi_raw_tag(die);

	if (tag == DW_TAG_typedef)
		return note_typedef(inner.info, die);
	if (dwi_tag_is_aggregate(tag) && inner.has_nested_types &&
	    dwi_raw_has(die, DW_AT_declaration))
		TRY(add_holder(&inner, key_of(inner.unit, NULL, NULL),
			       (struct holder){ .outer = dwi_raw_to_libdw(die) }));
	else if (dwi_tag_is_aggregate(tag))
		TRY(index_members(&inner, die));
	else if (tag != DW_TAG_namespace)
		return DWT_OK;
	if (!inner.has_nested_types || ++inner.depth > MAX_NAMESPACE_DEPTH)
		return DWT_OK;
	return dwi_skim_children(die, index_die, &inner);
}

static void index_unit(struct dwarf_info *info, Dwarf_Die *unit)
{
	struct holder_pass pass = { .info = info,
				    .unit = unit->addr,
				    .has_nested_types =
					    dwi_dwarf_language(info, unit)->has_classes };
	struct map imported = { 0 };

	/* The unit's own entry only marks it as done. */
	if (dwi_map_get(&info->holders, (uintptr_t)unit->addr))
		return;
	types_of(info)->out_of_memory |= !dwi_map_put(&info->holders, (uintptr_t)unit->addr, info);
	dwi_types_check(types_of(info),
			dwi_skim_unit(&info->skimmer, unit, &imported, index_die, &pass));
	dwi_map_free(&imported);
}

static struct shape *shape_of_holder(struct dwarf_info *info, struct holder *holder)
{
	Dwarf_Die *alias = dwi_map_get(&info->typedefs, (uintptr_t)holder->outer.addr);

	return dwi_dwarf_shape(info, alias ? alias : &holder->outer);
}

struct holder_list {
	struct shape *inner;
	struct embedding *items;
	size_t count, capacity;
};

static void offer(struct holder_list *list, struct shape *outer, struct shape *part,
		  uint64_t offset)
{
	if (!outer || !part || offset > MAX_OBJECT_SIZE ||
	    (part->entry.key != list->inner->entry.key && !dwi_shape_same(part, list->inner)))
		return;
	if (list->count < list->capacity)
		list->items[list->count] = (struct embedding){ outer, offset };
	list->count++;
}

/* A static member or a virtual base has no offset, and holds nothing. */
static void offer_holder(struct dwarf_info *info, struct holder_list *list, struct holder *holder)
{
	Dwarf_Die inner;
	uint64_t offset;

	if (dwt_die_get_data_member_location(&holder->member, &offset) == DWT_OK &&
	    dwt_die_get_real_type(&holder->member, &inner) == DWT_OK)
		offer(list, shape_of_holder(info, holder), dwi_dwarf_shape(info, &inner), offset);
}

/* C++ compilers describe a class in one unit, and only declare it in the others that use it. */
static void find_among_declared(struct dwarf_info *info, Dwarf_Die *unit, struct holder_list *list)
{
	struct holder *declared = dwi_map_get(&info->holders, key_of(unit->addr, NULL, NULL));

	for (int i = 0; declared && i < MAX_DECLARED_CLASSES; i++, declared = declared->next) {
		struct shape *outer = dwi_shape_complete(dwi_dwarf_shape(info, &declared->outer));

		if (!outer || outer->size <= list->inner->size)
			continue;
		dwi_shape_load(outer);
		for (uint32_t j = 0; j < outer->field_count; j++)
			if (outer->fields[j].flags & DWT_MEMBER_BASE)
				offer(list, outer, outer->fields[j].shape, outer->fields[j].offset);
	}
}

static void find_in_unit_of(const struct debug_entry *near, struct holder_list *list)
{
	struct dwarf_info *info = info_of(near);
	struct shape *inner = list->inner;
	struct holder *holder;
	Dwarf_Die unit;

	if (!dwarf_diecu(DIE(near), &unit, NULL, NULL))
		return;
	index_unit(info, &unit);
	holder = dwi_map_get(&info->holders, key_of(unit.addr, inner->name, inner->entry.key));
	for (; holder; holder = holder->next)
		offer_holder(info, list, holder);
	/* What derives from a template is mostly one too, and is described wherever it is used. */
	if (inner->language->has_one_definition && !dwi_template_arguments(inner->name))
		find_among_declared(info, &unit, list);
}

size_t dwi_dwarf_find_holders(const struct debug_entry *near, struct shape *inner,
			      struct embedding *embeddings, size_t capacity)
{
	struct holder_list list = { inner, embeddings, 0, capacity };

	find_in_unit_of(near, &list);
	if (!list.count && inner->entry.source->reader == &dwi_dwarf_type_reader)
		find_in_unit_of(&inner->entry, &list);
	return list.count;
}
