/*
 * index-version-1.base64 is the index that dwtype 0.2 made of this file. Never make it again: it
 * stands for those that users have stored. It was built with
 *
 *     gcc -g -O2 -shared -nostdlib -fdebug-prefix-map=$PWD=. -Wl,-z,noseparate-code \
 *         -Wl,-z,norelro -Wl,--build-id=0x0123456789abcdef
 */
struct entry {
	long key;
	char name[24];
	long weight;
	struct entry *next;
};

_Static_assert(__builtin_offsetof(struct entry, weight) == 32, "the test expects this");
_Static_assert(__builtin_offsetof(struct entry, next) == 40, "the test expects this");

static struct entry *entries;

void keep(struct entry *first)
{
	entries = first;
}

long total_weight(void)
{
	long total = 0;

	for (struct entry *entry = entries; entry; entry = entry->next)
		total += entry->weight;
	return total;
}
