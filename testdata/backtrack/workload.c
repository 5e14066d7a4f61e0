/* A mix of ordinary code for single-stepping. Unless emulated, it stops itself around the work. */
#include <stdint.h>

#ifdef __x86_64__
#define APART __attribute__((noinline))
#define STOP() __asm__ volatile("int3" ::: "memory")
#else
#define APART __attribute__((noinline, section("workload")))
#define STOP()
#endif

enum {
	COUNT = 96,
	BUCKETS = 16,
};

struct item {
	struct item *next, *left, *right;
	uint32_t key;
	uint16_t hits;
	unsigned kind : 3, is_seen : 1;
	double weight;
};

struct summary {
	long totals[40];
};

struct item items[COUNT];
struct item *buckets[BUCKETS];
uint32_t keys[COUNT];
char text[COUNT + 1];
_Thread_local long visits;
long shared_count;

APART void fill(void)
{
	uint32_t state = 1;

	for (int i = 0; i < COUNT; i++) {
		state = state * 1664525 + 1013904223;
		keys[i] = items[i].key = state >> 20;
		items[i].kind = state >> 29;
		items[i].weight = i;
		text[i] = 'a' + (state >> 28);
	}
}

APART void link_item(struct item *item)
{
	struct item **bucket = &buckets[item->key % BUCKETS];

	item->next = *bucket;
	*bucket = item;
}

APART struct item *look_up(uint32_t key)
{
	struct item *item = buckets[key % BUCKETS];

	while (item && item->key != key)
		item = item->next;
	return item;
}

APART struct item *plant(struct item *root, struct item *item)
{
	if (!root)
		return item;
	if (item->key < root->key)
		root->left = plant(root->left, item);
	else
		root->right = plant(root->right, item);
	return root;
}

APART double weigh(const struct item *root)
{
	visits++;
	return root ? root->weight + weigh(root->left) + weigh(root->right) : 0;
}

APART void sort(uint32_t *values, int count)
{
	for (int i = 1; i < count; i++) {
		uint32_t value = values[i];
		int j = i;

		for (; j > 0 && values[j - 1] > value; j--)
			values[j] = values[j - 1];
		values[j] = value;
	}
}

APART void tally(struct summary *summary, struct item *item)
{
	switch (item->kind) {
	case 0:
		summary->totals[0] += item->key;
		break;
	case 1:
		summary->totals[item->key % 40]++;
		break;
	case 2:
		item->hits++;
		break;
	case 3:
		item->is_seen = 1;
		break;
	case 4:
		__atomic_fetch_add(&shared_count, item->hits, __ATOMIC_RELAXED);
		break;
	case 5:
		item->weight *= 2;
		break;
	}
}

APART long hash(const char *string)
{
	long sum = 0;

	while (*string)
		sum = sum * 31 % 1000003 + *string++;
	return sum;
}

void (*volatile handler)(struct summary *, struct item *) = tally;

APART long work(void)
{
	struct summary summary = { 0 };
	struct item *root = 0;

	fill();
	for (int i = 0; i < COUNT; i++) {
		link_item(&items[i]);
		root = plant(root, &items[i]);
	}
	sort(keys, COUNT / 2);
	for (int i = 0; i < COUNT; i++)
		handler(&summary, look_up(keys[i]));
	return summary.totals[0] + (long)weigh(root) + hash(text);
}

int main(void)
{
	STOP();
	shared_count += work();
	STOP();
	return 0;
}
