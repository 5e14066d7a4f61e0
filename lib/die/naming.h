/*
 * Qualified names and type spellings for a caller that wants many. DWARF has no links to parents,
 * and clang emits none to siblings, so each public call may step over most of a C++ unit. With a
 * cache, that is done once per unit and a name costs a few binary searches.
 */
#ifndef DWT_DIE_NAMING_H
#define DWT_DIE_NAMING_H

#include <elfutils/libdw.h>

#include "base/map.h"
#include "base/text.h"
#include "die/skim.h"

/* A zeroed cache is empty. It is keyed by address: free it when a Dwarf that it has seen ends. */
struct name_cache {
	struct skimmer skimmer;
	struct map scopes;
	struct map
		importers; /* for a partial unit, a compile unit that imports it; one in C if any */
	unsigned template_depth; /* of the arguments that are being spelled */
};

void dwi_name_cache_free(struct name_cache *cache);

/*
 * A dwz partial unit states no language, and its types are spelled by a guess. After this, those
 * that the compile unit imports are spelled in its language, unless a unit in C imports them too.
 */
enum dwt_status dwi_name_cache_note_imports(struct name_cache *cache, Dwarf_Die *unit);

/* The root of the unit in whose language the DIE is spelled. */
Dwarf_Die dwi_name_cache_unit_of(const struct name_cache *cache, Dwarf_Die *die);

/* Append what dwt_die_get_qualified_name() and dwt_die_spell_type() give. */
enum dwt_status dwi_die_append_qualified_name(struct name_cache *cache, Dwarf_Die *die,
					      struct text *text);
enum dwt_status dwi_die_append_type(struct name_cache *cache, Dwarf_Die *type,
				    const char *identifier, struct text *text);

/* Whether the DIE of that name is a template's instance, built with -gsimple-template-names. */
bool dwi_die_omits_template_arguments(Dwarf_Die *die, const char *name);

/* Appends the DIE's name, and the template arguments that it omits. */
enum dwt_status dwi_die_append_own_name(struct name_cache *cache, Dwarf_Die *die, const char *name,
					struct text *text);

/* The nearest wanted DIE that encloses this one, short of its unit. */
enum dwt_status dwi_die_find_enclosing(struct name_cache *cache, Dwarf_Die *die,
				       bool (*is_wanted)(Dwarf_Die *scope), Dwarf_Die *enclosing);

/* Whether the DIE's unit is in C, whose names have no scope. */
bool dwi_die_is_c(Dwarf_Die *die);

/* "struct", "class", "union", "enum" or "namespace"; NULL for another tag. */
const char *dwi_tag_keyword(int tag);

/* Hands the text to the caller if status is DWT_OK, and frees it otherwise. */
enum dwt_status dwi_die_finish_text(enum dwt_status status, struct text *text, char **string);

enum {
	DIE_MAX_TEXT = 1 << 20 /* a few function types can spell a name of exponential length */
};

#endif
