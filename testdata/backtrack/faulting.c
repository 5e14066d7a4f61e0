/*
 * Faults in a function without a frame. It prints the return addresses of the calls that led there,
 * the PC, 33 registers as a sample has them, and words of the stack.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define APART __attribute__((noipa))

static void *returns[3];
static unsigned long *stack_top;

static void print_state(int signal, siginfo_t *info, void *context)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#if defined(__aarch64__)
	unsigned long *registers = (unsigned long *)machine->regs;
	unsigned long pc = machine->pc, sp = machine->sp, last = 0;
#elif defined(__riscv)
	unsigned long *registers = machine->__gregs, pc = registers[0], sp = registers[2], last = 0;
#else
	unsigned long *registers = machine->gp_regs, pc = registers[32], sp = registers[1];
	unsigned long last = registers[36];
#endif

	printf("%p %p %p %lx", returns[0], returns[1], returns[2], pc);
	for (int i = 0; i < 32; i++)
		printf(" %lx", registers[i]);
	printf(" %lx", last);
	for (unsigned long *word = (unsigned long *)sp; word < stack_top + 8; word++)
		printf(" %lx", *word);
	exit(0);
}

APART int leaf(volatile int *pointer, char *room)
{
	returns[0] = __builtin_return_address(0);
	__asm__ volatile("" : : : "memory");
	return *pointer;
}

APART int with_frame_pointer(int *pointer, int size)
{
	returns[1] = __builtin_return_address(0);
	return leaf(pointer, alloca(size)) + 1;
}

APART int outer(int *pointer, int size)
{
	returns[2] = __builtin_return_address(0);
	return with_frame_pointer(pointer, size) * size;
}

int main(int count, char **arguments)
{
	stack_top = __builtin_frame_address(0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = print_state, .sa_flags = SA_SIGINFO },
		  NULL);
	return outer(NULL, 40 * count) + 1;
}
