/* Which member: union arms, bit-fields, wide accesses, and the struct around a member. */
#include "program.h"

struct value {
	int tag;
	union {
		double real;
		struct node *node;
		int small;
		char letter;
	} as;
};

CASE double union_arm_by_register_class(struct value *value)
{
	return value->as.real * 3; /* => read struct value .as.real */
}

CASE int union_arm_by_width(struct value *value)
{
	return value->as.small; /* => read struct value .as.small */
}

CASE int union_arm_by_use(struct value *value)
{
	return value->as.node->weight; /* => read struct value .as.node; read struct node .weight */
}

struct token {
	long position;
	union {
		long count;
		long depth;
	} either;
	union {
		float ratio;
		short code;
	};
};

CASE long union_arms_alike(struct token *token)
{
	return token->either.depth; /* => read struct token .either */
}

CASE short union_without_a_name(struct token *token)
{
	return token->code; /* => read struct token .code */
}

struct flags {
	long id;
	unsigned ready : 1, colour : 3, level : 7, count : 13;
	int delta : 5;
};

struct signs {
	int negative : 1, rest : 3;
};

CASE unsigned bit_field_read(struct flags *flags)
{
	return flags->colour; /* => read struct flags .colour */
}

CASE unsigned bit_field_across_bytes(struct flags *flags)
{
	return flags->count; /* => read struct flags .count */
}

CASE int bit_field_signed(struct flags *flags)
{
	return flags->delta; /* => read struct flags .delta */
}

CASE long bit_field_of_one_signed_bit(struct signs *signs)
{
	return signs->negative; /* => read struct signs .negative */
}

CASE void bit_field_tested(struct flags *flags)
{
	if (flags->ready) /* => read struct flags .ready */
		consume(1);
}

CASE void bit_field_set(struct flags *flags)
{
	flags->ready = 1; /* => read-write struct flags .ready */
}

CASE void bit_field_assigned(struct flags *flags, unsigned level)
{
	flags->level = level; /* => read-write struct flags .level */
}

CASE void wide_store(struct point *point)
{
	/* => write struct point .x; write struct point .x members=x,y size=8 in=gcc-O2,clang-O2,aarch64-O2 */
	point->x = 0;
	point->y = 0; /* => write struct point .y */
}

struct range {
	long low, high;
};

CASE void wide_copy(struct range *to, struct range *from)
{
	/* => read-write struct range .low; read-write struct range .high */
	/* => read-write struct range .low members=low,high size=16 in=gcc-O2,clang-O2,aarch64-O2 */
	*to = *from;
}

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct link {
	struct link *forward, *back;
};

struct job {
	int priority;
	long deadline;
	struct link queue;
	short owner;
};

CASE long container_in_a_variable(struct link *link)
{
	struct job *job = CONTAINER_OF(link, struct job, queue);

	return job->deadline; /* => read struct job .deadline */
}

CASE long container_in_a_loop(struct link *head)
{
	long sum = 0;

	/* => read struct link .forward; maybe read struct job .queue.forward */
	for (struct link *link = head->forward; link != head; link = link->forward) {
		struct job *job = CONTAINER_OF(link, struct job, queue);

		sum += job->priority; /* => read struct job .priority */
	}
	return sum;
}

struct hook {
	struct hook *chain;
};

struct timer {
	long period;
	int fired;
	struct hook hook;
};

struct timer timer_in_use;

CASE int container_that_alone_fits(struct hook *hook)
{
	/* => read struct timer .fired evidence=inferred */
	return CONTAINER_OF(hook, struct timer, hook)->fired;
}

struct tag {
	struct tag *peer;
};

struct apple {
	long ripeness;
	struct tag tag;
} apple_in_use;

struct pear {
	long softness;
	struct tag tag;
} pear_in_use;

CASE long container_of_two_that_fit(struct tag *tag)
{
	return CONTAINER_OF(tag, struct pear, tag)->softness; /* => read ambiguous */
}

struct shape {
	int kind;
	struct shape *parent;
};

struct circle {
	struct shape shape;
	double area, radius;
} circle_in_use;

struct label {
	struct shape shape;
	char initial;
} label_in_use;

CASE double downcast_in_a_variable(struct shape *shape)
{
	struct circle *circle = (struct circle *)shape;

	return circle->radius * 3; /* => read struct circle .radius */
}

CASE double downcast_that_alone_fits(struct shape *shape)
{
	/* => read struct circle .radius evidence=inferred */
	return ((struct circle *)shape)->radius * 3;
}
