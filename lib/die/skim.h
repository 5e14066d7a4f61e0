/*
 * Steps over the DIEs of whole units, about ten times as fast as libdw, which takes a lock and
 * decodes every attribute at each step. Here an abbreviation is worked out once into sizes, and
 * most steps are one addition. Values are still decoded by libdw, and so is any DIE that proves to
 * matter.
 */
#ifndef DWT_DIE_SKIM_H
#define DWT_DIE_SKIM_H

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/map.h"
#include "die/abbreviations.h"

/* A zeroed one is empty. It is keyed by address: free it when a Dwarf that it has seen ends. */
struct skimmer {
	struct arena arena;
	struct map units;  /* by their Dwarf_CU */
	struct map tables; /* of abbreviations, which units may share */
	Dwarf *file;	   /* that was met last, with its section of abbreviations */
	struct reader abbreviations;
	bool lacked_memory; /* in a call that gives no status; dwi_skim_unit() then fails */
	uintptr_t fetched;  /* how far the DIEs are on their way into the processor's cache */
};

struct raw_unit {
	struct skimmer *skimmer;
	Dwarf_CU *cu;
	const uint8_t *start, *end;
	struct abbreviation_table *table;
};

/* It is valid until the next dwi_skim_start() or dwi_skim_unit() on its skimmer. */
struct raw_die {
	const uint8_t *start, *values;
	const uint8_t *end; /* of its children too; NULL until it is known */
	const struct abbreviation *abbreviation;
	const struct raw_unit *unit;
	unsigned depth; /* below where the walk began */
};

typedef enum dwt_status raw_visitor(void *data, struct raw_die *die);

void dwi_skimmer_free(struct skimmer *skimmer);

enum dwt_status dwi_skim_start(struct skimmer *skimmer, Dwarf_Die *die, struct raw_die *raw);

/* Visits the children. A visitor goes deeper by calling this again, and no DIE is met twice. */
enum dwt_status dwi_skim_children(struct raw_die *parent, raw_visitor *visit, void *data);

/*
 * Starts at a DIE, usually a unit's root, and visits its children. Unless `imported` is NULL, those
 * of the units that it imports come in place of each import. They are added to that set, and any
 * that it has are left out.
 */
enum dwt_status dwi_skim_unit(struct skimmer *skimmer, Dwarf_Die *root, struct map *imported,
			      raw_visitor *visit, void *data);

/* Sets die->end. */
enum dwt_status dwi_raw_find_end(struct raw_die *die);

/* The tag of the first child; 0 if there is none. */
int dwi_raw_first_tag(const struct raw_die *parent);

/* As dwarf_attr(). */
Dwarf_Attribute *dwi_raw_attr(const struct raw_die *die, unsigned name, Dwarf_Attribute *attribute);

/* The DIE that the attribute of that name refers to; DWT_NOT_FOUND without one. */
enum dwt_status dwi_raw_follow(const struct raw_die *die, unsigned name, struct raw_die *target);

/* One step along DW_AT_abstract_origin or DW_AT_specification. */
enum dwt_status dwi_raw_get_origin(const struct raw_die *die, struct raw_die *origin);

/* As dwarf_formstring(dwarf_attr_integrate()). */
const char *dwi_raw_string(const struct raw_die *die, unsigned name);

/* As dwt_die_get_real_type(). */
enum dwt_status dwi_raw_get_real_type(const struct raw_die *die, struct raw_die *type);

static inline int dwi_raw_tag(const struct raw_die *die)
{
	return die->abbreviation->tag;
}

static inline bool dwi_raw_has(const struct raw_die *die, unsigned name)
{
	return dwi_abbreviation_has(die->abbreviation, name);
}

static inline Dwarf_Die dwi_raw_to_libdw(const struct raw_die *die)
{
	return (Dwarf_Die){ .addr = (void *)die->start, .cu = die->unit->cu };
}

#endif
