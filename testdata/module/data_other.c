#include "data.h"

struct pair defined_elsewhere = { 5, 6 };
long unbounded[10] = { 1 };
long step = 1;
__thread struct pair thread_elsewhere;
unsigned long long ticks_64 = 7;
__asm__(".globl ticks\n.set ticks, ticks_64");

static struct pair *plain_find_pair(int index)
{
	return &defined_elsewhere + index;
}

static struct pair *(*pick_find_pair(void))(int)
{
	return plain_find_pair;
}

struct pair *find_pair(int index) __attribute__((ifunc("pick_find_pair")));

struct pair *first_pair(void)
{
	return &defined_elsewhere;
}
