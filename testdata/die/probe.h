/* Prints where the compiler puts things, as "VARIABLE PATH FIRST-BIT BIT-COUNT" lines. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

/* Starts a variable's lines; its leaves follow in the order of their declarations. */
#define OBJECT(variable) printf("%s - 0 %zu\n", #variable, 8 * sizeof(variable)), keep(&variable)
#define LEAF(variable, path)                                                                       \
	printf("%s %s %zu %zu\n", #variable, #path, 8 * offsetof(__typeof__(variable), path),      \
	       8 * sizeof(variable.path))
/* A bit-field has no offsetof: set it, and look. */
#define BITS(variable, path)                                                                       \
	(memset((void *)&variable, 0, sizeof(variable)), variable.path = -1,                       \
	 print_set_bits(#variable, #path, (unsigned char *)&variable, sizeof(variable)))

static inline void keep(const volatile void *object)
{
	__asm__ volatile("" : : "r"(object) : "memory");
}

static __attribute__((noinline, unused)) void
print_set_bits(const char *variable, const char *path, const unsigned char *bytes, size_t size)
{
	size_t first = 0, count = 0;

	for (size_t bit = 0; bit < 8 * size; bit++)
		if (bytes[bit / 8] >> bit % 8 & 1 && count++ == 0)
			first = bit;
	printf("%s %s %zu %zu\n", variable, path, first, count);
}

/* A symbol for one instruction. */
#define MARK(name) __asm__ volatile(".globl " #name "\n" #name ": nop" : : : "memory")
/* Keeps a function as it is written, under link-time optimisation too. */
#ifdef __clang__
#define INTACT __attribute__((noinline, used))
#else
#define INTACT __attribute__((noipa, used))
#endif
#define INLINED static inline __attribute__((always_inline))
#define USED __attribute__((used))
