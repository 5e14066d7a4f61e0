/* Which of an access's positions are the program's own, and so worth citing. */
#ifndef DWT_PROFILE_CITATION_H
#define DWT_PROFILE_CITATION_H

#include <dwtype/access.h>

struct cited_place {
	const char *module, *function, *file;
	uint32_t line;
};

/* See DWT_BY_OWN_SITE and DWT_BY_CALLER. */
struct citation {
	struct cited_place site, caller;
	const char *callee;
};

struct citation dwi_cite(const struct dwt_access *access);

#endif
