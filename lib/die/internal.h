/* What the files of this layer share. */
#ifndef DWT_DIE_INTERNAL_H
#define DWT_DIE_INTERNAL_H

#include <dwarf.h>

#include <dwtype/die.h>

#include "base/reader.h"
#include "base/util.h"

enum {
	DIE_MAX_DEPTH = 1024, /* of anything that nests */
	DIE_MAX_DIMENSIONS = 32,
	DIE_MAX_LINKS = 4096, /* a chain of references that is longer is taken for a cycle */
};

/* The result of a walk whose visitor ends it with DWT_STOP on finding what it wants. */
static inline enum dwt_status dwi_found_if_stopped(enum dwt_status status)
{
	if (status == DWT_STOP)
		return DWT_OK;
	return status == DWT_OK ? DWT_NOT_FOUND : status;
}

/* For a step that may find nothing, but must not fail. */
static inline enum dwt_status dwi_optional(enum dwt_status status)
{
	return status == DWT_NOT_FOUND ? DWT_OK : status;
}

/* The DIE that a reference attribute names. */
enum dwt_status dwi_die_follow(Dwarf_Attribute *reference, Dwarf_Die *target);

/* One step along DW_AT_abstract_origin or DW_AT_specification. */
enum dwt_status dwi_die_get_origin(Dwarf_Die *die, Dwarf_Die *origin);

/* The attribute of the DIE or of its origins. Unlike libdw, this tells a broken link apart. */
enum dwt_status dwi_die_inherit(Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute);

/* The same for an attribute that is a constant; DWT_UNSUPPORTED if it is computed. */
enum dwt_status dwi_die_inherit_number(Dwarf_Die *die, unsigned name, uint64_t *value);

/* The DIE's own attribute, likewise. */
enum dwt_status dwi_die_get_number(Dwarf_Die *die, unsigned name, uint64_t *value);

/* The value of an attribute, likewise. A negative one is in two's complement. */
enum dwt_status dwi_attribute_number(Dwarf_Attribute *attribute, uint64_t *value);

/* Whether the DIE itself has the flag, and it is set. */
bool dwi_die_has_flag(Dwarf_Die *die, unsigned name);

/* The value of an operation that pushes a literal; false for any other. */
bool dwi_op_constant(const Dwarf_Op *op, uint64_t *value);

/* The root of the unit that holds the code, line table and directory: a split one's skeleton. */
enum dwt_status dwi_cu_get_skeleton(Dwarf_CU *cu, Dwarf_Die *root);

/* The DW_LANG_ value of the DIE's unit, or -1 if it states none, as a dwz partial unit does. */
int dwi_die_language(Dwarf_Die *die);

unsigned dwi_die_address_size(Dwarf_Die *die);
bool dwi_die_is_big_endian(Dwarf_Die *die);

/* A section, such as "debug_line", of the file that holds the DIE. */
enum dwt_status dwi_die_read_section(Dwarf_Die *die, const char *wanted, struct reader *reader);

/* Whether the DIE itself says where its code is, even if that was discarded. */
bool dwi_die_has_addresses(Dwarf_Die *die);

/* DWT_OK if the DIE's code covers pc, else DWT_NOT_FOUND. */
enum dwt_status dwi_die_covers(Dwarf_Die *die, uint64_t pc);

/* Whether the linker put this address in place of discarded code (SHF_EXECINSTR) or data. */
bool dwi_die_is_discarded(Dwarf_Die *die, uint64_t address, uint64_t section_flag);

/* Visits the scopes below root that cover pc, outermost first. */
enum dwt_status dwi_die_walk_scopes_at(Dwarf_Die *root, uint64_t pc,
				       enum dwt_status (*visit)(void *data, Dwarf_Die *scope),
				       void *data);

/* Whether it is a block with no addresses of its own, whose contents count as its parent's. */
bool dwi_die_is_bare_block(Dwarf_Die *die);

/* Whether the attribute refers to a location list, and is not one expression. */
bool dwi_attribute_is_list(Dwarf_Attribute *attribute);

/* Whether a list's index leads outside its section, where libdw would read. list may be NULL. */
bool dwi_list_is_astray(Dwarf_Attribute *list);

/* Moves an offset of dwarf_getlocations() past the entry that it failed to decode. */
enum dwt_status dwi_skip_location_entry(Dwarf_Attribute *list, ptrdiff_t *offset);

static inline bool dwi_tag_is_variable(int tag)
{
	return tag == DW_TAG_variable || tag == DW_TAG_formal_parameter;
}

static inline bool dwi_tag_is_function(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

static inline bool dwi_tag_is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
	       tag == DW_TAG_catch_block || tag == DW_TAG_with_stmt;
}

static inline bool dwi_tag_is_aggregate(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_interface_type;
}

/* A typedef or a qualifier: another way to say the type that it refers to. */
bool dwi_tag_is_alias(int tag);

bool dwi_tag_is_template_parameter(int tag);

static inline bool dwi_tag_is_pointer(int tag)
{
	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

/* Sets *next, which starts as DWT_SEARCH_SIBLINGS, to steer the walk. */
typedef enum dwt_status die_tree_visitor(void *data, Dwarf_Die *die, enum dwt_die_search *next);

enum die_imports {
	IMPORTS_SKIPPED, /* imported units hold no code or data, so a search by address needs none
			  */
	IMPORTS_EXPANDED,
};

/* Visits DIEs below root in pre-order, none of them twice. DWT_SEARCH_FOUND gives DWT_STOP. */
enum dwt_status dwi_die_walk_tree(Dwarf_Die *root, enum die_imports imports,
				  die_tree_visitor *visit, void *data);

/*
 * Splits a variable's piece that loads two pointers, one through the other. `head` gets the address
 * of the second, and `offset` what is added to that pointer. False for any other piece.
 */
bool dwi_die_split_chain(Dwarf_Die *die, const struct dwt_location_piece *piece,
			 struct dwt_location_piece *head, int64_t *offset, bool *is_value);

#endif
