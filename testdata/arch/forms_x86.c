/* Forms that compiled code seldom has, for comparison with objdump. They are never run. */
__asm__(".text\n"
	"forms:\n"
	"push 8(%rsp); pop 16(%rax); pushfq; popfq; leave; ret $8; call *8(%rax); jmp *(,%rax,8)\n"
	"loop forms; jrcxz forms; mov (%eax,%ecx,2),%edx; movabs 0x1122334455,%eax\n"
	"mov %fs:0x28,%rax; incl %gs:8(%rax); mov 1(%rdi),%ah; or $2,%ah; movzbl %bh,%ecx\n"
	"rep stosq; rep movsb; repe cmpsb; repne scasb; lodsl; movsq\n"
	"lock cmpxchg %rcx,(%rdi); lock cmpxchg16b (%rdi); lock xadd %ax,2(%rdi); xchg %eax,(%rdi)\n"
	"lock btsq $35,(%rax); btl $3,4(%rax); btr %rcx,(%rax); notw (%rax); negq 8(%rax)\n"
	"cmovne (%rax),%rcx; sete 1(%rax); imul $24,(%rax),%ecx; mulq (%rax); shlb %cl,(%rax)\n"
	"movbe %eax,(%rdi); movnti %rax,(%rdi); popcnt (%rdi),%rax; crc32b (%rdi),%eax\n"
	"movhps 8(%rdi),%xmm0; movhps %xmm0,8(%rdi); pinsrq $1,(%rdi),%xmm1; pextrq $1,%xmm1,(%rdi)\n"
	"movddup (%rdi),%xmm1; cvtsi2sdl (%rax),%xmm0; addps (%rax),%xmm0; movd %xmm0,(%rax)\n"
	"vmovdqu64 64(%rdi),%zmm17; vmovdqu8 %ymm1,(%rdi){%k1}; vpbroadcastq (%rdi),%ymm2\n"
	"vinserti128 $1,(%rdi),%ymm1,%ymm2; vpgatherdd %ymm2,4(%rax,%ymm1,4),%ymm0; kmovd %k1,%eax\n"
	"fldt (%rax); fistpl 4(%rax); stmxcsr (%rax); prefetcht0 64(%rax); prefetchw (%rax)\n"
	"nopw 0(%rax,%rax,1); ud2; endbr64; syscall; rdtsc; cpuid\n");

int main(void)
{
	return 0;
}
