/*
 * Code shapes for backtracking; never run. Each function takes a node in rdi and a number in rsi,
 * and has a label NAME_ip where the sample lands.
 */
struct node {
	struct node *next;
	long value;
	long slots[8];
};

long counter;
_Thread_local long own_counter;

#define SHAPE(name, before, after)                                                                 \
	void name(struct node *node, long number)                                                  \
	{                                                                                          \
		__asm__ volatile(before "\n.globl " #name "_ip\n" #name "_ip: " after              \
				 :                                                                 \
				 : "D"(node), "S"(number)                                          \
				 : "rax", "rcx", "memory", "cc");                                  \
	}

SHAPE(load, "mov 8(%%rdi), %%rax", "mov %%rsi, (%%rdi)")
SHAPE(indexed, "mov 16(%%rdi,%%rsi,8), %%rax", "inc %%rcx")
SHAPE(chase, "mov (%%rdi), %%rdi", "inc %%rcx")
SHAPE(arithmetic, "mov 8(%%rdi), %%rax; inc %%rcx", "inc %%rcx")
SHAPE(global, "mov counter(%%rip), %%rax", "inc %%rcx")
SHAPE(thread, "mov %%fs:own_counter@tpoff, %%rax", "inc %%rcx")
SHAPE(stepped,
      "mov 16(%%rdi,%%rsi,8), %%rax; add $80, %%rdi; sub %%rcx, %%rdi; neg %%rsi; xchg %%rdi, "
      "%%rsi",
      "inc %%rcx")
SHAPE(copied, "mov 8(%%rdi), %%rax; lea 4(%%rdi), %%rcx; xor %%edi, %%edi", "inc %%rcx")
SHAPE(mixed, "mov (%%rdi), %%rax; mov %%rsi, 8(%%rdi); inc %%rcx", "inc %%rcx")
SHAPE(near, "mov 8(%%rdi), %%rax; .rept 15; inc %%rcx; .endr", "inc %%rcx")
SHAPE(far, "mov 8(%%rdi), %%rax; .rept 16; inc %%rcx; .endr", "inc %%rcx")
SHAPE(called, "call *8(%%rdi)", "inc %%rcx")
SHAPE(optional, "test $1, %%sil; jz 1f; mov 8(%%rdi), %%rax; 1:", "inc %%rcx")
SHAPE(agreeing, "mov 8(%%rdi), %%rax; js 1f; mov 8(%%rdi), %%rcx; 1:", "inc %%rcx")
SHAPE(differing, "mov (%%rdi), %%rax; js 1f; mov 8(%%rdi), %%rcx; 1:", "inc %%rcx")
SHAPE(diamond, "mov 8(%%rdi), %%rax; js 1f; inc %%rcx; 1:", "inc %%rcx")
SHAPE(loop, "mov 8(%%rdi), %%rax; 1:", "dec %%rax; jnz 1b")
SHAPE(string, "mov 8(%%rdi), %%rcx; add $16, %%rdi", "rep movsq")
SHAPE(unreached, "jmp 1f", "inc %%rcx; 1:")

int main(void)
{
	return 0;
}
