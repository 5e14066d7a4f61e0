/* The parts of Go's row in language.c. */
#ifndef DWT_LANG_GO_H
#define DWT_LANG_GO_H

#include "lang/language.h"

extern const struct runtime dwi_go_runtime;
enum library_role dwi_go_library_role(const char *name);
bool dwi_go_is_standard(const char *name);

#endif
