#include "die/parts.h"

#include "die/internal.h"
#include "die/naming.h"

struct scope_walk {
	enum dwt_status (*visit)(void *data, Dwarf_Die *die, enum scope_part part);
	void *data;
	unsigned depth;
};

static enum dwt_status visit_part(void *data, Dwarf_Die *die)
{
	struct scope_walk walk = *(struct scope_walk *)data;
	int tag = dwarf_tag(die);

	if (dwi_tag_is_variable(tag))
		return dwarf_hasattr(die, DW_AT_location)
			       ? walk.visit(walk.data, die, PART_VARIABLE)
			       : DWT_OK;
	if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
		return walk.visit(walk.data, die, PART_CALL_SITE);
	if (tag == DW_TAG_inlined_subroutine)
		return walk.visit(walk.data, die, PART_INLINED);
	if (dwi_tag_is_block(tag) && dwi_die_has_addresses(die))
		return walk.visit(walk.data, die, PART_BLOCK);
	if (!dwi_tag_is_block(tag) && tag != DW_TAG_GNU_formal_parameter_pack)
		return DWT_OK;
	return ++walk.depth > DIE_MAX_DEPTH ? DWT_LIMIT_EXCEEDED
					    : dwt_die_walk_children(die, visit_part, &walk);
}

enum dwt_status dwi_die_walk_scope(Dwarf_Die *scope,
				   enum dwt_status (*visit)(void *data, Dwarf_Die *die,
							    enum scope_part part),
				   void *data)
{
	return dwt_die_walk_children(scope, visit_part, &(struct scope_walk){ visit, data, 0 });
}

struct definition_walk {
	enum dwt_status (*visit)(void *data, Dwarf_Die *die, int tag);
	void *data;
	enum search_depth depth;
	bool has_methods;
};

bool dwi_tag_is_searched(int tag, enum search_depth depth, bool has_methods)
{
	if (tag == DW_TAG_namespace || tag == DW_TAG_module)
		return true;
	if (depth != ALL_SCOPES)
		return false;
	if (dwi_tag_is_aggregate(tag) || tag == DW_TAG_enumeration_type)
		return has_methods;
	return dwi_tag_is_function(tag) || dwi_tag_is_block(tag) || tag == DW_TAG_common_block;
}

static enum dwt_status visit_definition(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	const struct definition_walk *walk = data;
	int tag = dwarf_tag(die);

	if (dwi_tag_is_searched(tag, walk->depth, walk->has_methods))
		*next = DWT_SEARCH_BOTH;
	return dwi_tag_is_function(tag) || tag == DW_TAG_variable
		       ? walk->visit(walk->data, die, tag)
		       : DWT_OK;
}

enum dwt_status
dwi_die_walk_definitions(Dwarf_Die *root, enum search_depth depth,
			 enum dwt_status (*visit)(void *data, Dwarf_Die *die, int tag), void *data)
{
	struct definition_walk walk = { visit, data, depth, !dwi_die_is_c(root) };

	return dwi_die_walk_tree(root, IMPORTS_SKIPPED, visit_definition, &walk);
}

/* Spares libdw from decoding, and keeping, the location of every local variable. */
bool dwi_location_may_be_fixed(Dwarf_Attribute *location)
{
	Dwarf_Block block;
	uint8_t first;

	if (dwarf_formblock(location, &block) != 0 || !block.length)
		return false;
	first = block.data[0];
	return first != DW_OP_fbreg && (first < DW_OP_lit0 || first > DW_OP_breg31);
}

struct fixed_walk {
	enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece);
	void *data;
};

static enum dwt_status visit_if_fixed(void *data, const struct dwt_location_piece *piece)
{
	const struct fixed_walk *walk = data;

	if ((piece->base != DWT_BASE_ADDRESS && piece->base != DWT_BASE_TLS) || piece->is_value ||
	    piece->is_indirect)
		return DWT_OK;
	return walk->visit(walk->data, piece);
}

enum dwt_status dwi_die_walk_fixed_pieces(
	Dwarf_Die *variable,
	enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece), void *data)
{
	Dwarf_Attribute location;

	if (!dwi_location_may_be_fixed(dwarf_attr(variable, DW_AT_location, &location)))
		return DWT_OK;
	return dwt_die_walk_locations(variable, DW_AT_location, visit_if_fixed,
				      &(struct fixed_walk){ visit, data });
}
