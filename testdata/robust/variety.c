/* A little of everything that the resolver knows, in few instructions. It is never run. */
#include <stddef.h>

#define KEPT __attribute__((noinline, visibility("protected")))

struct link {
	struct link *next, *previous;
};

typedef struct {
	unsigned ready : 1, kind : 5;
	union {
		long count;
		double share;
	};
} state;

struct job {
	long id;
	char cold[120];
	struct link link;
	state state;
	struct job *(*step)(struct job *);
	int slot[2][3];
	short tail[];
};

struct opaque;

static struct job jobs[4];
__thread struct link local;
extern struct link queue;

void *memcpy(void *to, const void *from, size_t size);
struct job *take(struct opaque *from);
void fill(state *into);

static inline struct job *job_of(struct link *link)
{
	return (struct job *)((char *)link - offsetof(struct job, link));
}

KEPT long sum(void)
{
	long total = 0;

	for (struct link *link = queue.next; link != &queue; link = link->next)
		total += job_of(link)->id;
	return total;
}

KEPT long dispatch(struct job *job, int index)
{
	switch (job->state.kind) {
	case 0:
		return job->slot[1][index];
	case 1:
		return job->step(job)->id;
	case 2:
		return job->tail[index];
	case 3:
		return (long)job->state.share;
	case 4:
		return __atomic_exchange_n(&jobs[index].id, 1, __ATOMIC_RELAXED);
	case 5:
		local.previous = &jobs[1].link;
	}
	return 0;
}

KEPT long copy(struct opaque *from, size_t size)
{
	struct job *job = take(from);
	state fresh;

	fill(&fresh);
	memcpy(job->cold, from, size);
	job->link = local;
	job->state.ready = 1;
	return fresh.count;
}
