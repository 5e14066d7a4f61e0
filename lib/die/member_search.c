/* Finding a member at any depth, by offset or by name. */
#include <inttypes.h>
#include <string.h>

#include "base/sized.h"
#include "die/internal.h"
#include "die/naming.h"

enum {
	MAX_NESTING = 256,
	MAX_STEPS =
		1 << 20, /* unions and bases are tried in turn, which can take exponential time */
};

struct budget {
	unsigned depth, steps;
};

static enum dwt_status spend_step(struct budget *budget)
{
	return ++budget->steps > MAX_STEPS || budget->depth > MAX_NESTING ? DWT_LIMIT_EXCEEDED
									  : DWT_OK;
}

struct offset_search {
	struct budget budget;
	struct text *path; /* NULL if it is not wanted */
	Dwarf_Die type;
	uint64_t remainder;
};

/* `is_open`: nothing follows this object, so that a flexible array may reach past its end. */
static enum dwt_status descend(struct offset_search *search, Dwarf_Die *type, uint64_t offset,
			       bool is_open);

static enum dwt_status arrive(struct offset_search *search, Dwarf_Die *type, uint64_t remainder)
{
	search->type = *type;
	search->remainder = remainder;
	return DWT_OK;
}

/* Each bound but the first is a constant, or else the element's size would not be. */
static enum dwt_status append_indexes(struct text *path, const uint64_t *bounds, size_t count,
				      uint64_t index)
{
	if (count > 1 && bounds[count - 1] == 0)
		return DWT_NOT_FOUND;
	if (count > 1)
		TRY(append_indexes(path, bounds, count - 1, index / bounds[count - 1]));
	if (path)
		dwi_text_printf(path, "[%" PRIu64 "]",
				count > 1 ? index % bounds[count - 1] : index);
	return DWT_OK;
}

static enum dwt_status index_array(struct text *path, Dwarf_Die *array, uint64_t index)
{
	uint64_t bounds[DIE_MAX_DIMENSIONS];
	size_t count;

	TRY(dwt_die_get_array_bounds(array, bounds, ARRAY_SIZE(bounds), &count));
	return append_indexes(path, bounds, count, index);
}

static enum dwt_status descend_array(struct offset_search *search, Dwarf_Die *array,
				     uint64_t offset, bool is_open)
{
	uint64_t size, element_size;
	Dwarf_Die element;

	TRY(dwt_die_get_real_type(array, &element));
	TRY(dwt_die_get_type_size(&element, &element_size));
	TRY(dwt_die_get_type_size(array, &size));
	if (element_size == 0 || (size ? offset >= size : !is_open))
		return DWT_NOT_FOUND;
	TRY(index_array(search->path, array, offset / element_size));
	return descend(search, &element, offset % element_size, false);
}

/* The search among the members of one aggregate. */
struct member_level {
	struct offset_search *search;
	uint64_t offset;
	bool is_open;
	bool has_later;		       /* a member starts after the offset */
	struct dwt_die_member nearest; /* the last that starts at or before it */
};

/* Takes the member if it covers the offset; else leaves the path as it was. */
static enum dwt_status try_member(struct member_level *level, const struct dwt_die_member *member,
				  bool is_open)
{
	struct text *path = level->search->path;
	size_t length = path ? path->chars.count : 0;
	uint64_t inside = level->offset - member->offset;
	enum dwt_status status;
	Dwarf_Die type = member->die;

	if (member->bit_size && inside > (member->bit_offset + (uint64_t)member->bit_size - 1) / 8)
		return DWT_NOT_FOUND;
	TRY(dwt_die_get_real_type(&type, &type));
	if (path && member->name) {
		dwi_text_append(path, length ? "." : "");
		dwi_text_append(path, member->name);
	}
	if (member->bit_size)
		return arrive(level->search, &type, inside);
	status = descend(level->search, &type, inside, is_open);
	if (status == DWT_NOT_FOUND && path)
		dwi_text_truncate(path, length);
	return status;
}

static enum dwt_status stop_if_covering(void *data, const struct dwt_die_member *member)
{
	struct member_level *level = data;
	enum dwt_status status;

	TRY(spend_step(&level->search->budget));
	if (member->is_virtual)
		return DWT_OK;
	if (member->offset > level->offset) {
		level->has_later = true;
		return DWT_OK;
	}
	if (member->offset >= level->nearest.offset)
		level->nearest = *member;
	status = try_member(level, member, level->is_open);
	return status == DWT_OK ? DWT_STOP : dwi_optional(status);
}

static bool is_only_declared(Dwarf_Die *type)
{
	return dwi_tag_is_aggregate(dwarf_tag(type)) && !dwarf_hasattr(type, DW_AT_byte_size);
}

static enum dwt_status descend_aggregate(struct offset_search *search, Dwarf_Die *aggregate,
					 uint64_t offset, bool is_open)
{
	struct member_level level = { .search = search, .offset = offset };
	enum dwt_status status;
	Dwarf_Die last_type;
	uint64_t size;

	if (is_only_declared(aggregate))
		return is_open ? arrive(search, aggregate, offset) : DWT_NOT_FOUND;
	TRY(dwt_die_get_type_size(aggregate, &size));
	if (offset >= size && !is_open)
		return DWT_NOT_FOUND;
	status = dwi_found_if_stopped(dwt_die_walk_members(aggregate, stop_if_covering, &level));
	if (status != DWT_NOT_FOUND || !level.nearest.die.addr)
		return status;

	/* No member's own size covers the offset, but one may have no size to go by. */
	TRY(dwt_die_get_real_type(&level.nearest.die, &last_type));
	if (is_only_declared(&last_type))
		return offset < size ? try_member(&level, &level.nearest, true) : DWT_NOT_FOUND;
	if (!is_open || level.has_later)
		return DWT_NOT_FOUND;
	if (dwarf_tag(aggregate) != DW_TAG_union_type)
		return try_member(&level, &level.nearest, true);
	level.is_open = true;
	return dwi_found_if_stopped(dwt_die_walk_members(aggregate, stop_if_covering, &level));
}

static enum dwt_status descend(struct offset_search *search, Dwarf_Die *type, uint64_t offset,
			       bool is_open)
{
	int tag = dwarf_tag(type);
	enum dwt_status status;
	uint64_t size;

	if (tag != DW_TAG_array_type && !dwi_tag_is_aggregate(tag)) {
		TRY(dwt_die_get_type_size(type, &size));
		return offset < size ? arrive(search, type, offset) : DWT_NOT_FOUND;
	}
	TRY(spend_step(&search->budget));
	search->budget.depth++;
	if (tag == DW_TAG_array_type)
		status = descend_array(search, type, offset, is_open);
	else
		status = descend_aggregate(search, type, offset, is_open);
	search->budget.depth--;
	return status;
}

static enum dwt_status search_offset(struct offset_search *search, Dwarf_Die *type, uint64_t offset)
{
	Dwarf_Die peeled;

	TRY(dwt_die_peel_type(type, &peeled));
	return is_only_declared(&peeled) ? DWT_NOT_FOUND : descend(search, &peeled, offset, true);
}

enum dwt_status dwt_die_get_member_path(Dwarf_Die *type, uint64_t offset, char **path,
					Dwarf_Die *member_type, uint64_t *remainder)
{
	struct text text = { 0 };
	struct offset_search search = { .path = &text };

	TRY(dwi_die_finish_text(search_offset(&search, type, offset), &text, path));
	*member_type = search.type;
	*remainder = search.remainder;
	return DWT_OK;
}

enum dwt_status dwt_die_get_member_type(Dwarf_Die *type, uint64_t offset, Dwarf_Die *member_type)
{
	struct offset_search search = { 0 };

	TRY(search_offset(&search, type, offset));
	*member_type = search.type;
	return DWT_OK;
}

enum dwt_status dwt_die_deref_ptr_type(Dwarf_Die *pointer, uint64_t offset, Dwarf_Die *member_type)
{
	Dwarf_Die object;

	TRY(dwt_die_get_pointer_type(pointer, &object));
	if (dwarf_tag(&object) != DW_TAG_array_type)
		TRY(dwt_die_get_type(&object, &object));
	return dwt_die_get_member_type(&object, offset, member_type);
}

struct member_name_search {
	struct budget budget;
	const char *name;
	struct dwt_die_member found;
};

static enum dwt_status search_name(struct member_name_search *search, Dwarf_Die *aggregate);

static enum dwt_status seek_name_inside(struct member_name_search *search,
					const struct dwt_die_member *member)
{
	Dwarf_Die type = member->die;
	enum dwt_status status = dwt_die_get_type(&type, &type);

	if (status == DWT_OK)
		status = search_name(search, &type);
	if (status != DWT_OK)
		return dwi_optional(status);
	search->found.offset += member->offset;
	return member->is_virtual ? DWT_UNSUPPORTED : DWT_STOP;
}

static enum dwt_status seek_own_name(void *data, const struct dwt_die_member *member)
{
	struct member_name_search *search = data;

	TRY(spend_step(&search->budget));
	if (!member->name)
		return member->is_base ? DWT_OK : seek_name_inside(search, member);
	if (strcmp(member->name, search->name) != 0)
		return DWT_OK;
	search->found = *member;
	return DWT_STOP;
}

static enum dwt_status seek_inherited_name(void *data, const struct dwt_die_member *member)
{
	return member->is_base ? seek_name_inside(data, member) : DWT_OK;
}

/* A class's own members hide those of its bases. */
static enum dwt_status search_name(struct member_name_search *search, Dwarf_Die *aggregate)
{
	enum dwt_status status;

	search->budget.depth++;
	status = dwt_die_walk_members(aggregate, seek_own_name, search);
	if (status == DWT_OK)
		status = dwt_die_walk_members(aggregate, seek_inherited_name, search);
	search->budget.depth--;
	return dwi_found_if_stopped(status);
}

enum dwt_status dwt_die_find_member(Dwarf_Die *aggregate, const char *name,
				    struct dwt_die_member *member)
{
	struct member_name_search search = { .name = name };

	TRY(search_name(&search, aggregate));
	return SIZED_WRITE(&search.found, member);
}
