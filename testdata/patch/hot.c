/* Two members that are read together lie two cache lines apart. */
#include <stdio.h>

struct rule {
	long low;
	long spare[22];
	long high;
};

enum { COUNT = 4096 };
_Alignas(64) struct rule rules[COUNT] = { { 1, { 2 }, 30 } };

int main(void)
{
	long sum = 0;

	for (unsigned i = 0, steps = 0; steps < 8 * COUNT; steps++) {
		i = (i * 1664525 + 1013904223) % COUNT;
		sum += rules[i].high - rules[i].low;
	}
	printf("%ld\n", sum);
}
