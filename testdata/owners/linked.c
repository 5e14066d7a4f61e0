/* Arrays, lists and trees in C. Between the two marks, each is walked. */
#include <stddef.h>

#include "blocks.h"

enum { COUNT = 24 };

struct node { struct node *next; long key; };
struct list { struct node *head; long length; };
struct tree { struct tree *left, *right; long key; };
struct hook { struct hook *next, *prev; };
struct job { long cost; struct hook hook; };
struct table { struct node **hash; long size; };

struct state {
	long seed;
	struct table names;
	struct list open, closed;
	long *weight, *height, *passed;
	struct tree *root;
	struct hook jobs;
};

struct node *retired, *spare;
volatile long sink;

APART struct node *make_list(const char *owner)
{
	struct node *head = NULL;

	next_owner = owner;
	for (int i = 0; i < COUNT; i++) {
		struct node *node = allocate(sizeof(*node));

		*node = (struct node){ head, i };
		head = node;
	}
	return head;
}

APART long *make_array(const char *owner)
{
	next_owner = owner;
	return allocate(COUNT * sizeof(long));
}

APART struct tree *make_tree(int depth)
{
	struct tree *tree = depth ? allocate(sizeof(*tree)) : NULL;

	if (tree)
		*tree = (struct tree){ make_tree(depth - 1), make_tree(depth - 1), depth };
	return tree;
}

APART void fill(struct state *state)
{
	retired = make_list("retired");
	spare = make_list("spare");
	state->open.head = make_list("state.open.head");
	state->closed.head = make_list("state.closed.head");
	state->weight = make_array("state.weight");
	state->height = make_array("state.height");
	state->passed = make_array("state.passed");
	state->names = (struct table){ (struct node **)make_array("table.hash"), COUNT };
	for (int i = 0; i < COUNT; i += 8)
		state->names.hash[i] = make_list("table.hash");
	next_owner = "state.root";
	state->root = make_tree(5);
	next_owner = "state.jobs";
	state->jobs.next = &state->jobs;
	for (int i = 0; i < COUNT; i++) {
		struct job *job = allocate(sizeof(*job));

		job->hook.next = state->jobs.next;
		state->jobs.next = &job->hook;
	}
}

#define WALK(head) for (struct node *node = (head); node; node = node->next) sink += node->key

APART void walk_lists(struct state *state)
{
	WALK(retired);
	WALK(spare);
	WALK(state->open.head);
	WALK(state->closed.head);
}

APART void walk_table(struct state *state)
{
	for (long i = 0; i < state->names.size; i++)
		WALK(state->names.hash[i]);
}

/* The compiler may reach one of these from the other. */
APART void walk_arrays(struct state *state, long count)
{
	for (long i = 0; i < count; i++)
		sink += state->weight[i] * state->height[i];
}

APART void walk_jobs(struct state *state)
{
	for (struct hook *hook = state->jobs.next; hook != &state->jobs; hook = hook->next) {
		struct job *job = (struct job *)((char *)hook - offsetof(struct job, hook));

		sink += job->cost;
	}
}

/* Only a stack tells whose these are. */
APART void add_up(const long *numbers, long count)
{
	for (long i = 0; i < count; i++)
		sink += numbers[i];
}

APART void pass_on(const long *numbers, long count)
{
	add_up(numbers + 1, count - 1);
	sink++;
}

APART void walk_tree(const struct tree *tree)
{
	if (!tree)
		return;
	walk_tree(tree->left);
	walk_tree(tree->right);
	sink += tree->key;
}

/* No one owner is right for this. */
APART void walk_one(struct state *state, int which)
{
	WALK(which ? retired : state->open.head);
}

/* Its frame is gone by the time of the access, and its first argument is not the one passed on. */
APART void swap_and_jump(const long *ignored, const long *numbers, long count)
{
	sink += ignored != numbers;
	add_up(numbers, count);
}

APART void walk_all(struct state *state, long count)
{
	walk_lists(state);
	walk_table(state);
	walk_arrays(state, count);
	walk_jobs(state);
	pass_on(state->passed, count);
	walk_tree(state->root);
	walk_one(state, count & 1);
	walk_one(state, !(count & 1));
	swap_and_jump(state->weight, state->height, count / 4);
	sink++;
}

int main(int argc, char **argv)
{
	struct state *state = calloc(1, sizeof(*state));

	fill(state);
	MARK();
	walk_all(state, COUNT + 1 - argc);
	MARK();
	return argv == NULL;
}
