/* When optimised, each small function here starts with its one access. */
#include "data.h"

#include <string.h>
#include <sys/mman.h>

#define KEPT __attribute__((noinline, weak))

struct server server = { .name = "in .data" };
struct limits limits;
struct slot slots[SLOTS]; /* runs on past the file's last page */
_Alignas(16) char arena[256];
const struct limits defaults = { 1, 2, 3, 4 };

KEPT long read_high(const struct limits *of)
{
	return of->high;
}

KEPT long read_value(const struct slot *slot)
{
	return slot->value;
}

KEPT void write_low(struct limits *of, long value)
{
	of->low = value;
}

KEPT void mark_page(struct page *page, long value)
{
	page->mark = value;
}

/* One store of 16 bytes. */
KEPT void clear_both(struct limits *of)
{
	memset(&of->soft, 0, 2 * sizeof(long));
}

/* One fault for each page on page.mark; as many writes to limits.low and to soft with hard. */
int main(void)
{
	struct page *pages = mmap(NULL, PAGES * sizeof(*pages), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < PAGES; i++) {
		mark_page(&pages[i], i);
		write_low(&limits, i);
		clear_both(&limits);
	}
	return read_high(&defaults) + read_value(slots) + arena[0] != 2;
}
