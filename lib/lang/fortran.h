/* The parts of Fortran's row in language.c. */
#ifndef DWT_LANG_FORTRAN_H
#define DWT_LANG_FORTRAN_H

#include "lang/language.h"

extern const struct array_descriptor dwi_gfortran_descriptor;
enum library_role dwi_fortran_library_role(const char *name);

#endif
