/* The types of one context: shapes, which are a cache, and interned types, which last. */
#ifndef DWT_TYPE_TABLE_H
#define DWT_TYPE_TABLE_H

#include <dwtype/die.h>

#include "base/environment.h"
#include "base/text.h"
#include "die/naming.h"

/* The DWARF of one module, where a declaration can find its definition. */
struct type_source {
	Dwarf *dwarf;
	enum dwt_status (*walk_units)(void *owner,
				      enum dwt_status (*visit)(void *data, Dwarf_Die *unit),
				      void *data);
	void *owner;
	struct map definitions; /* by hash of the plain name; see definitions.c */
	struct arena arena;
	bool is_indexed;
	bool has_noted_imports; /* in the table's names */
};

/* Zero it and set env. */
struct type_table {
	struct environment *env;
	struct pool types;
	uint32_t type_count;
	VEC(struct type_source) sources;
	/* Called before other modules are searched, for a last chance to add them; may be NULL. */
	void (*add_sources)(void *owner);
	void *owner;

	struct map shapes;     /* by the DIE's address */
	struct map embeddings; /* by the address of a unit's or a type's DIE; see enclosing.c */
	struct map functions;  /* lib/flow's notes on signatures, by the DIE's address */
	struct arena arena;    /* holds all three */
	struct name_cache names;
	struct text key;

	/*
	 * Out of memory, this layer answers "unknown" and sets this. Whoever asked must then drop
	 * what they concluded and call dwi_types_forget().
	 */
	bool out_of_memory;
};

/* Call before the DWARF is closed. Forgets all shapes. */
void dwi_types_remove_source(struct type_table *table, Dwarf *dwarf);

/* Frees all shapes, and clears out_of_memory. Interned types stay. */
void dwi_types_forget(struct type_table *table);

void dwi_types_free(struct type_table *table);

/* Zeroed memory that lasts as long as the shapes; NULL sets out_of_memory. */
void *dwi_types_alloc(struct type_table *table, size_t count, size_t item_size);

/* The context's copy of a string; NULL for NULL, and when out of memory. */
const char *dwi_types_string(struct type_table *table, const char *string);

/* The same for a text, which is freed. */
const char *dwi_types_text(struct type_table *table, struct text *text);

/* The context's copy of the DIE's qualified name; NULL if it has none. */
const char *dwi_types_qualified_name(struct type_table *table, Dwarf_Die *die);

/* Appends the type, declaring identifier unless that is NULL. False, and nothing, if it cannot. */
bool dwi_types_spell(struct type_table *table, Dwarf_Die *type, const char *identifier,
		     struct text *text);

/* Whether a helper succeeded; notes it if it ran out of memory. */
static inline bool dwi_types_check(struct type_table *table, enum dwt_status status)
{
	table->out_of_memory |= status == DWT_NO_MEMORY;
	return status == DWT_OK;
}

/*
 * The one definition of a declared struct, class or union: in the declaration's own module, else
 * in another. False if there is none, or several that differ.
 */
bool dwi_types_find_definition(struct type_table *table, Dwarf_Die *declaration,
			       Dwarf_Die *definition);

#endif
