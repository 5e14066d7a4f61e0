/*
 * For lli. It spends its time on struct node's next. Given a shell command, it runs that instead,
 * with $PID and the address of next_of() in $ADDRESS.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { NODES = 1 << 16, ROUND = 1 << 20 };

struct node {
	long key;
	struct node *next;
};

__attribute__((noinline)) struct node *next_of(struct node *node)
{
	return node->next;
}

__attribute__((noinline)) struct node *chase(struct node *node, long steps)
{
	while (steps--)
		node = node->next; /* HOT */
	return node;
}

static int run_command(const char *command)
{
	char line[1024];

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	snprintf(line, sizeof(line), "PID=%d ADDRESS=%p; %s", getpid(), (void *)next_of, command);
	return system(line) != 0;
}

int main(int argc, char **argv)
{
	struct node *nodes = calloc(NODES, sizeof(*nodes)), *node = nodes;
	clock_t start = clock();

	if (argc > 1)
		return run_command(argv[1]);
	/* A recorder polls for JIT code, and may be slow to on a busy machine. */
	usleep(500000);
	for (long i = 0; i < NODES; i++)
		nodes[i].next = &nodes[(i * 4097 + 13) % NODES];
	while (clock() - start < CLOCKS_PER_SEC / 5)
		node = chase(node, ROUND);
	return !node;
}
