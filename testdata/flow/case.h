/* tests/infer/markers.h explains the comments that state each case's answers. */
#ifndef CASE_H
#define CASE_H

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

#ifdef __cplusplus
#define CASE extern "C" KEEP
#else
#define CASE KEEP
#endif

/* Keeps the compiler from merging or dropping the accesses on either side. */
#define BARRIER() __asm__ volatile("" : : : "memory")

/* Leaves no register in which a value could outlive it. */
#ifdef __x86_64__
#define CLOBBER_REGISTERS()                                                                        \
	__asm__ volatile("" : : : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10",     \
			 "r11", "r12", "r13", "r14", "r15", "memory")
#elif defined(__riscv)
#define CLOBBER_REGISTERS()                                                                        \
	__asm__ volatile("" : : : "ra", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a0", "a1",      \
			 "a2", "a3", "a4", "a5", "a6", "a7", "s1", "s2", "s3", "s4", "s5", "s6",   \
			 "s7", "s8", "s9", "s10", "s11", "memory")
#elif defined(__powerpc64__)
#define CLOBBER_REGISTERS()                                                                        \
	__asm__ volatile("" : : : "r0", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11",    \
			 "r12", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21", "r22",     \
			 "r23", "r24", "r25", "r26", "r27", "r28", "r29", "memory")
#else
#define CLOBBER_REGISTERS()                                                                        \
	__asm__ volatile("" : : : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9",      \
			 "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19",     \
			 "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x30",     \
			 "memory")
#endif

#endif
