/* The one walk over the tree of DIEs. */
#include "base/map.h"
#include "die/internal.h"

struct tree_walk {
	die_tree_visitor *visit;
	void *data;
	enum die_imports imports;
	/*
	 * dwz reaches a unit along several paths. Each maps to the walk until done, then to itself.
	 */
	struct map imported;
	uintptr_t position; /* of the last DIE visited in the current unit */
};

static enum dwt_status walk_level(struct tree_walk *walk, Dwarf_Die *parent, unsigned depth);

static enum dwt_status walk_import(struct tree_walk *walk, Dwarf_Die *import, unsigned depth)
{
	uintptr_t position = walk->position;
	Dwarf_Attribute reference;
	Dwarf_Die unit;
	void *state;

	if (!dwarf_attr(import, DW_AT_import, &reference))
		return DWT_MALFORMED;
	TRY(dwi_die_follow(&reference, &unit));
	state = dwi_map_get(&walk->imported, (uintptr_t)unit.cu);
	if (state)
		return state == walk ? DWT_MALFORMED : DWT_OK;
	if (!dwi_map_put(&walk->imported, (uintptr_t)unit.cu, walk))
		return DWT_NO_MEMORY;
	walk->position = 0;
	TRY(walk_level(walk, &unit, depth + 1));
	walk->position = position;
	return dwi_map_put(&walk->imported, (uintptr_t)unit.cu, unit.cu) ? DWT_OK : DWT_NO_MEMORY;
}

static enum dwt_status walk_level(struct tree_walk *walk, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;
	int result;

	if (depth > DIE_MAX_DEPTH)
		return DWT_LIMIT_EXCEEDED;
	for (result = dwarf_child(parent, &die); result == 0;
	     result = dwarf_siblingof(&die, &die)) {
		enum dwt_die_search next = DWT_SEARCH_SIBLINGS;
		int tag = dwarf_tag(&die);
		Dwarf_Die copy = die; /* a visitor may use its DIE as an output */

		/* A sibling link into a subtree that is done would take exponential time. */
		if (tag <= 0 || (uintptr_t)die.addr <= walk->position)
			return DWT_MALFORMED;
		walk->position = (uintptr_t)die.addr;
		if (tag == DW_TAG_imported_unit) {
			if (walk->imports == IMPORTS_EXPANDED)
				TRY(walk_import(walk, &die, depth));
			continue;
		}
		TRY(walk->visit(walk->data, &copy, &next));
		if (next == DWT_SEARCH_FOUND)
			return DWT_STOP;
		if (next != DWT_SEARCH_SIBLINGS)
			TRY(walk_level(walk, &die, depth + 1));
		if (next == DWT_SEARCH_CHILDREN)
			return DWT_OK;
	}
	return result < 0 ? DWT_MALFORMED : DWT_OK;
}

enum dwt_status dwi_die_walk_tree(Dwarf_Die *root, enum die_imports imports,
				  die_tree_visitor *visit, void *data)
{
	struct tree_walk walk = { .visit = visit, .data = data, .imports = imports };
	enum dwt_status status = walk_level(&walk, root, 0);

	if (walk.imported.capacity)
		dwi_map_free(&walk.imported);
	return status;
}

struct child_walk {
	enum dwt_status (*visit)(void *data, Dwarf_Die *child);
	void *data;
};

static enum dwt_status visit_child(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	struct child_walk *walk = data;

	(void)next;
	return walk->visit(walk->data, die);
}

/* For a parent whose sibling link says where it ends. */
static enum dwt_status walk_up_to(Dwarf_Die *parent, const void *end, const struct child_walk *walk)
{
	Dwarf_Die die, after;
	int result;

	for (result = dwarf_child(parent, &die); result == 0; die = after) {
		int tag = dwarf_tag(&die);

		/* A child that overlaps its parent's siblings would be reached along many paths. */
		result = dwarf_siblingof(&die, &after);
		if (tag <= 0 || result < 0 || after.addr <= die.addr || after.addr > end)
			return DWT_MALFORMED;
		if (tag != DW_TAG_imported_unit)
			TRY(walk->visit(walk->data, &die));
	}
	return result < 0 ? DWT_MALFORMED : DWT_OK;
}

enum dwt_status dwt_die_walk_children(Dwarf_Die *parent,
				      enum dwt_status (*visit)(void *data, Dwarf_Die *child),
				      void *data)
{
	struct child_walk walk = { visit, data };
	Dwarf_Die root, sibling;

	/*
	 * Imports within scopes could do the same, and neither dwz nor a compiler puts any there.
	 */
	if (dwarf_diecu(parent, &root, NULL, NULL) && root.addr == parent->addr)
		return dwi_die_walk_tree(parent, IMPORTS_EXPANDED, visit_child, &walk);
	if (dwarf_hasattr(parent, DW_AT_sibling) && dwarf_siblingof(parent, &sibling) >= 0 &&
	    sibling.addr)
		return walk_up_to(parent, sibling.addr, &walk);
	return dwi_die_walk_tree(parent, IMPORTS_SKIPPED, visit_child, &walk);
}

struct child_search {
	enum dwt_die_search (*judge)(void *data, Dwarf_Die *die);
	void *data;
	Dwarf_Die last;
};

static enum dwt_status judge_child(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	struct child_search *search = data;

	search->last = *die;
	*next = search->judge(search->data, die);
	return DWT_OK;
}

enum dwt_status dwt_die_find_child(Dwarf_Die *root,
				   enum dwt_die_search (*judge)(void *data, Dwarf_Die *die),
				   void *data, Dwarf_Die *found)
{
	struct child_search search = { .judge = judge, .data = data };

	TRY(dwi_found_if_stopped(dwi_die_walk_tree(root, IMPORTS_EXPANDED, judge_child, &search)));
	*found = search.last;
	return DWT_OK;
}
