/* Stands for a vmlinux when linked high, and for a module when not linked. */
#include "data.h"

__attribute__((section(".modinfo"))) const char module_name[] = "name=extra";

struct limits kernel_limits;

long _text(const struct limits *of)
{
	return of->soft;
}
