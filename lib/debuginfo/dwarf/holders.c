/* Which types of a unit hold a given one: the candidates for a container_of or a downcast. */
#include "debuginfo/dwarf/info.h"
#include "die/internal.h"

enum {
	MAX_NAMESPACE_DEPTH = 32
};

struct holder {
	struct holder *next; /* of the same inner type */
	const void *unit;
	Dwarf_Die outer;
	uint64_t offset;
};

struct holder_pass {
	struct dwarf_info *info;
	const void *unit;
	Dwarf_Die outer;
	unsigned depth;
	bool has_nested_types;
};

static enum dwt_status index_member(void *data, const struct dwt_die_member *member)
{
	struct holder_pass *pass = data;
	struct map *embeddings = &pass->info->holders;
	Dwarf_Die type = member->die;
	struct holder *holder;

	if (member->is_virtual || dwt_die_get_real_type(&type, &type) != DWT_OK ||
	    !dwi_tag_is_aggregate(dwarf_tag(&type)))
		return DWT_OK;
	holder = dwi_types_alloc(types_of(pass->info), 1, sizeof(*holder));
	if (!holder)
		return DWT_NO_MEMORY;
	*holder = (struct holder){ dwi_map_get(embeddings, (uintptr_t)type.addr), pass->unit,
				   pass->outer, member->offset };
	return dwi_map_put(embeddings, (uintptr_t)type.addr, holder) ? DWT_OK : DWT_NO_MEMORY;
}

/* A holder without a name of its own goes by its first typedef. */
static enum dwt_status note_typedef(struct dwarf_info *info, Dwarf_Die *alias)
{
	Dwarf_Die type, *kept;

	if (dwt_die_get_type(alias, &type) != DWT_OK || !dwi_tag_is_aggregate(dwarf_tag(&type)) ||
	    dwarf_hasattr(&type, DW_AT_name) || type.cu != alias->cu ||
	    dwi_map_get(&info->typedefs, (uintptr_t)type.addr))
		return DWT_OK;
	kept = dwi_types_alloc(types_of(info), 1, sizeof(*kept));
	if (kept)
		*kept = *alias;
	return kept && dwi_map_put(&info->typedefs, (uintptr_t)type.addr, kept) ? DWT_OK
										: DWT_NO_MEMORY;
}

static enum dwt_status index_die(void *data, Dwarf_Die *die)
{
	struct holder_pass inner = *(struct holder_pass *)data;
	int tag = dwarf_tag(die);

	inner.outer = *die;
	if (tag == DW_TAG_typedef)
		return note_typedef(inner.info, die);
	if (dwi_tag_is_aggregate(tag))
		TRY(dwt_die_walk_members(die, index_member, &inner));
	else if (tag != DW_TAG_namespace)
		return DWT_OK;
	if (!inner.has_nested_types || ++inner.depth > MAX_NAMESPACE_DEPTH)
		return DWT_OK;
	return dwt_die_walk_children(die, index_die, &inner);
}

static void index_unit(struct dwarf_info *info, Dwarf_Die *unit)
{
	struct holder_pass pass = { .info = info,
				    .unit = unit->addr,
				    .has_nested_types =
					    dwi_dwarf_language(info, unit)->has_classes };

	/* The unit's own entry only marks it as done. */
	if (dwi_map_get(&info->holders, (uintptr_t)unit->addr))
		return;
	types_of(info)->out_of_memory |= !dwi_map_put(&info->holders, (uintptr_t)unit->addr, info);
	dwi_types_check(types_of(info), dwt_die_walk_children(unit, index_die, &pass));
}

static struct shape *shape_of_holder(struct dwarf_info *info, struct holder *holder)
{
	Dwarf_Die *alias = dwi_map_get(&info->typedefs, (uintptr_t)holder->outer.addr);

	return dwi_dwarf_shape(info, alias ? alias : &holder->outer);
}

static size_t find_in_unit_of(const struct debug_entry *near, struct shape *inner,
			      struct embedding *embeddings, size_t capacity)
{
	struct dwarf_info *info = info_of(&inner->entry);
	struct holder *holder;
	size_t count = 0;
	Dwarf_Die unit;

	if (near->source != inner->entry.source || !dwarf_diecu(DIE(near), &unit, NULL, NULL))
		return 0;
	index_unit(info, &unit);
	holder = dwi_map_get(&info->holders, (uintptr_t)inner->entry.key);
	for (; holder; holder = holder->next) {
		struct shape *outer =
			holder->unit == unit.addr ? shape_of_holder(info, holder) : NULL;

		if (!outer || holder->offset > MAX_OBJECT_SIZE)
			continue;
		if (count < capacity)
			embeddings[count] = (struct embedding){ outer, holder->offset };
		count++;
	}
	return count;
}

size_t dwi_dwarf_find_holders(const struct debug_entry *near, struct shape *inner,
			      struct embedding *embeddings, size_t capacity)
{
	size_t count = find_in_unit_of(near, inner, embeddings, capacity);

	return count ? count : find_in_unit_of(&inner->entry, inner, embeddings, capacity);
}
