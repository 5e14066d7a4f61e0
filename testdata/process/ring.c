/* Spends its time on cache misses on struct link's next, in two threads and a forked child. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	LINKS = 1 << 18
};

struct link {
	long unused[3];
	struct link *next;
	char padding[96];
};

__attribute__((noinline)) static void *walk(void *start)
{
	struct link *link = start;
	struct timespec used = { 0 };

	while (!used.tv_sec && used.tv_nsec < 60 * 1000 * 1000) {
		for (long i = 0; i < LINKS / 4; i++)
			link = link->next;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
	return link;
}

int main(void)
{
	struct link *links = calloc(LINKS, sizeof(*links));
	pthread_t thread;
	void *end;

	for (unsigned long i = 0; i < LINKS; i++)
		links[i].next = &links[(i * 1664525 + 1013904223) % LINKS];
	if (fork() == 0)
		_exit(!walk(links));
	pthread_create(&thread, NULL, walk, links);
	pthread_join(thread, &end);
	wait(NULL);
	return !end;
}
