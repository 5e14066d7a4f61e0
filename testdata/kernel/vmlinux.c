/* Stands for a kernel. With -DOTHER it is another build, whose types have other numbers. */
#include "kernel.h"

/* The header of an Image, and room for the BTF that is made from this file's DWARF. */
__asm__(".pushsection .head.text, \"ax\"\n.zero 0x38\n.ascii \"ARM\\x64\"\n.zero 4\n.popsection\n"
#ifdef OTHER
	".pushsection .rodata\n.zero 64\n.popsection\n"
#endif
	".pushsection .BTF, \"a\"\n.zero 4096\n.popsection");

#ifdef OTHER
struct more {
	float and_longer_names;
} more;
#endif

PER_CPU struct cpu_state cpu_state;
struct task_struct init_task = { 1, 2 };
char secret[] = "a secret";
struct queue queues[4];

__attribute__((section(".init.text"))) void start(void)
{
}

KEPT struct queue *find_queue(int number)
{
	return &queues[number];
}

KEPT long by_parameter(int unused, const struct queue *queue)
{
	return queue->length;
}

KEPT long by_member(struct queue *queue)
{
	return queue->first->sector;
}

KEPT int by_result(void)
{
	return find_queue(1)->users.counter;
}

KEPT long by_function_pointer(struct queue *queue)
{
	return queue->take(queue, 0)->deadline;
}

KEPT int by_mask(struct queue *queue)
{
	return queue->level;
}

KEPT long by_holder(struct device *device)
{
	return ((struct request *)((char *)device - __builtin_offsetof(struct request, device)))
		->deadline;
}

KEPT long by_convention(void)
{
	return init_task.pid;
}

__attribute__((cold)) KEPT void complain(void)
{
	__asm__ volatile("");
}

KEPT long with_cold_part(struct request *request, int has_failed)
{
	if (!has_failed)
		return 0;
	complain();
	return request->deadline;
}

#ifdef __x86_64__
KEPT long by_cpu(void)
{
	long switches;

	__asm__("movq %%gs:%1, %0" : "=r"(switches) : "m"(cpu_state.switches));
	return switches;
}
#endif

/* gcc drops the first parameter, and calls what is left rewritten.isra.0 or the like. */
static __attribute__((noinline)) long rewritten(struct task_struct *unused, volatile struct queue *queue)
{
	return queue->length;
}

KEPT static long namesake(struct task_struct *task)
{
	return task->pid;
}

long use_statics(struct queue *queue, struct task_struct *task)
{
	return rewritten(task, queue) + namesake(task);
}
