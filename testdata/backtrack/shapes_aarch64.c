/*
 * Code shapes for backtracking; never run. Each function takes a node in x0 and a number in x1,
 * and has a label NAME_ip where the sample lands.
 */
struct node {
	struct node *next;
	long value;
	long slots[8];
};

#define SHAPE(name, before)                                                                        \
	void name(struct node *node, long number)                                                  \
	{                                                                                          \
		__asm__ volatile(before "\n.globl " #name "_ip\n" #name "_ip: add x3, x3, #1"      \
				 :                                                                 \
				 : "r"(node), "r"(number)                                          \
				 : "x2", "x3", "x30", "memory", "cc");                             \
	}

SHAPE(load, "ldr x2, [x0, #8]")
SHAPE(chase, "ldr x0, [x0]")
SHAPE(before, "ldr x2, [x0, #8]!")
SHAPE(after, "stp x2, x3, [x0], #80")
SHAPE(indexed, "add x2, x0, #16; ldr x3, [x2, w1, sxtw #3]")
SHAPE(stepped, "ldr x2, [x0, #8]; add x0, x0, w1, uxtw #4; sub x0, x0, #24")
SHAPE(optional, "tbz x1, #0, 1f; ldr x2, [x0, #8]; 1:")
SHAPE(bounded, "cmp x1, #7; b.hi 1f; ldr x2, [x0, #8]; 1:")
SHAPE(called, "ldr x2, [x0, #8]; blr x2")

int main(void)
{
	return 0;
}
