/* Allocates more blocks than are all noted. With OWN_ALLOCATOR it has a malloc of its own. */
#include <stdio.h>
#include <stdlib.h>

#ifdef OWN_ALLOCATOR
void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
	return __libc_malloc(size);
}
#endif

int main(void)
{
	long total = 0;

	for (int i = 0; i < 1000000; i++) {
		_Atomic long *block = malloc(32);

		*block = 0;
		for (int j = 0; j < 8; j++)
			total += ++*block;
		free(block);
	}
	printf("%ld\n", total);
}
