#ifndef DWT_TESTS_INFER_ANSWERS_H
#define DWT_TESTS_INFER_ANSWERS_H

#include <dwtype/dwtype.h>

/* A line for each access of the function, with its owner; there must be some. */
const char *answers_in(struct dwt_module *module, const char *function);

#endif
