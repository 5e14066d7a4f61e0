#include "formulas.h"

#define DEFINE(name, formula)                                                                      \
	uint64_t formula_##name(uint64_t a, uint64_t b, uint64_t c)                                \
	{                                                                                          \
		return formula;                                                                    \
	}

FORMULAS(DEFINE)

int main(void)
{
	return 0;
}
