/* The kernel's symbols as text: /proc/kallsyms, or the System.map of its build. */
#ifndef DWT_FORMAT_KALLSYMS_H
#define DWT_FORMAT_KALLSYMS_H

#include "base/environment.h"
#include "base/vec.h"

struct listed_symbol {
	uint64_t address;
	const char *name;
	const char *module; /* such as "[xfs]"; NULL for the kernel's own */
	char kind;	    /* as nm has it */
};

/* A zeroed one is empty, and so is one whose addresses were hidden. */
struct kallsyms {
	VEC(struct listed_symbol) symbols; /* by rising address */
	struct arena arena;
};

/* Each fills an empty list, and leaves it empty on failure. Damaged lines are passed over. */
enum dwt_status dwi_kallsyms_read(struct environment *env, const char *path, struct kallsyms *list);
enum dwt_status dwi_kallsyms_parse(struct environment *env, const char *text, size_t size,
				   struct kallsyms *list);

/* One of the kernel's own symbols, or NULL. It takes a pass over the list. */
const struct listed_symbol *dwi_kallsyms_find(const struct kallsyms *list, const char *name);

/* The last symbol at or before the address, or NULL. */
const struct listed_symbol *dwi_kallsyms_before(const struct kallsyms *list, uint64_t address);

static inline bool dwi_is_listed_as_code(const struct listed_symbol *symbol)
{
	return (symbol->kind | ' ') == 't' || (symbol->kind | ' ') == 'w';
}

void dwi_kallsyms_free(struct kallsyms *list);

#endif
