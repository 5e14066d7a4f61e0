/* From a shape to what a calling convention needs to know of it. */
#ifndef DWT_DEBUGINFO_PASSING_H
#define DWT_DEBUGINFO_PASSING_H

#include "arch/abi.h"
#include "type/shape.h"

void dwi_describe_for_abi(struct shape *shape, struct abi_type *type);

#endif
