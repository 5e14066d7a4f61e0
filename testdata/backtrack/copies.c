/* Calls of memcpy and its like, one to a function. It stops itself before and after them. */
#include <string.h>

#define APART __attribute__((noinline))

#ifdef __x86_64__
#define STOP() __asm__ volatile("int3" ::: "memory")
#else
#define STOP() __asm__ volatile("brk #0" ::: "memory")
#endif

struct letter {
	long length;
	char body[600];
};

struct mailbox {
	long count, spare;
	char inbox[600];
};

APART void copy_and_count(struct mailbox *box, const struct letter *letter)
{
	memcpy(box->inbox, letter->body, letter->length);
	box->count++;
}

APART void copy_last(struct mailbox *box, const struct letter *letter)
{
	memcpy(box->inbox, letter->body, letter->length);
}

APART void clear(struct mailbox *box)
{
	memset(box->inbox, 0, box->spare);
}

APART long measure(const struct letter *letter)
{
	return strlen(letter->body) + 1;
}

APART int compare(const struct mailbox *box, const struct letter *letter)
{
	return memcmp(box->inbox, letter->body, letter->length) == 0;
}

struct letter the_letter = { 500, "hello" };
struct mailbox the_box = { 0, 400 };

/* With two tail calls, the return address does not say which was made. */
APART void copy_or_clear(struct mailbox *box, struct letter *letter)
{
	if (box->count)
		memmove(box->inbox, letter->body, letter->length);
	else
		memset(letter->body, 0, letter->length);
}

int main(void)
{
	/* The first round binds the symbols. */
	for (volatile int round = 0; round < 2; round++) {
		if (round)
			STOP();
		copy_and_count(&the_box, &the_letter);
		copy_last(&the_box, &the_letter);
		the_box.count = compare(&the_box, &the_letter);
		clear(&the_box);
		the_box.count += measure(&the_letter);
		copy_or_clear(&the_box, &the_letter);
	}
	STOP();
	return 0;
}
