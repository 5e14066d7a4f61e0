/* Functions of every shape that C has. */
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, used))

struct apple {
	long weight;
};

struct pear {
	long ripeness;
};

long weigh_other(struct pear *pear);
long without_size(void);
long with_size(void);

__attribute__((cold, noinline)) void complain(long value)
{
	printf("%ld is negative\n", value);
}

KEEP long with_cold_part(long *values, int count)
{
	long sum = 0;

	for (int i = 0; i < count; i++) {
		if (values[i] < 0) {
			complain(values[i]);
			abort();
		}
		sum += values[i];
	}
	return sum;
}

#ifndef __clang__
KEEP long with_nested(long base)
{
	__attribute__((noinline)) long nested(long step)
	{
		return base * step + rand();
	}

	return nested(rand()) + nested(rand());
}
#endif

/* The same code as weigh_other. */
KEEP long weigh(struct apple *apple)
{
	return apple->weight;
}

/* gcc gives the second a copy of the code of the first, and no address in the DWARF. */
long twin(struct apple *apple)
{
	return apple->weight + 3;
}

long other_twin(struct apple *apple)
{
	return apple->weight + 3;
}

KEEP long aliased(long value)
{
	return value * 7 + 1;
}

extern long second_name(long value) __attribute__((alias("aliased")));

/* When it is discarded, its DWARF starts at 0 and reaches over the live code. */
void discarded(void)
{
#define PADDING __asm__ volatile(".fill 0x10, 1, 0x90");
#define TIMES_4(code) code code code code
	__asm__ volatile(".fill 0x1000, 1, 0x90");
	TIMES_4(TIMES_4(TIMES_4(TIMES_4(PADDING puts("");))))
	__asm__ volatile(".fill 0x4000, 1, 0x90");
}

int main(int argc, char **argv)
{ /* the start of main */
	struct apple apple = { argc };
	struct pear pear = { !argv };

	return with_cold_part(&apple.weight, argc) + weigh(&apple) + weigh_other(&pear) +
	       second_name(argc) + without_size() + with_size();
}
