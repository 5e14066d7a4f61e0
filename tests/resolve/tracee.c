#include "resolve/tracee.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

enum {
	INT3 = 0xcc,
	RSP = 7,
	PAGE = 4096,
};

static bool is_trapped(const struct tracee *tracee)
{
	int status;

	return waitpid(tracee->pid, &status, 0) == tracee->pid && WIFSTOPPED(status) &&
	       WSTOPSIG(status) == SIGTRAP;
}

static void read_state(struct tracee *tracee)
{
#ifdef __x86_64__
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tracee->pid, NULL, &r) != 0)
		cr_assert_fail("cannot read the registers");
	memcpy(tracee->registers,
	       (uint64_t[]){ r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			     r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
	       sizeof(tracee->registers));
	tracee->ip = r.rip;
	tracee->thread_pointer = r.fs_base;
#else
	end_tracee(tracee);
	skip_for_lack_of("an x86-64 machine");
#endif
}

void start_tracee(const char *path, struct tracee *tracee)
{
	*tracee = (struct tracee){ .pid = fork() };
	if (!tracee->pid) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
			execl(path, path, NULL);
		_exit(1);
	}
	cr_assert_gt(tracee->pid, 0);
	if (!is_trapped(tracee))
		skip_for_lack_of("permission to use ptrace");
	cr_assert_eq(ptrace(PTRACE_CONT, tracee->pid, NULL, NULL), 0);
	cr_assert(is_trapped(tracee));
	read_state(tracee);

	/* The fixtures are position-independent, and mapped lowest. */
	tracee->bias = strtoull(output_of("head -n 1 /proc/%d/maps", tracee->pid), NULL, 16);
	cr_assert_eq(dwt_context_create(NULL, &tracee->context), DWT_OK);
	cr_assert_eq(dwt_process_map_live(tracee->context, tracee->pid, 0), DWT_OK);
}

uint64_t peek_tracee(const struct tracee *tracee, uint64_t address)
{
	return ptrace(PTRACE_PEEKDATA, tracee->pid, address, NULL);
}

bool step_tracee(struct tracee *tracee)
{
	if ((peek_tracee(tracee, tracee->ip) & 0xff) == INT3)
		return false;
	if (ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, NULL) != 0 || !is_trapped(tracee))
		cr_assert_fail("cannot step");
	read_state(tracee);
	return true;
}

struct dwt_sample sample_tracee(const struct tracee *tracee, enum dwt_skid skid)
{
	return (struct dwt_sample){ .struct_size = sizeof(struct dwt_sample),
				    .pid = tracee->pid,
				    .ip = tracee->ip,
				    .skid = skid,
				    .registers = tracee->registers,
				    .register_mask = 0xffff };
}

struct dwt_sample sample_tracee_stack(const struct tracee *tracee, enum dwt_skid skid, size_t size)
{
	static char copy[4 * PAGE];
	struct dwt_sample sample = sample_tracee(tracee, skid);
	struct iovec local = { copy, MIN(size, sizeof(copy)) };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
	struct iovec remote = { (void *)tracee->registers[RSP], local.iov_len };
	ssize_t copied = process_vm_readv(tracee->pid, &local, 1, &remote, 1, 0);

	if (copied <= 0)
		cr_assert_fail("cannot read the stack");
	sample.stack = copy;
	sample.stack_size = copied;
	return sample;
}

void end_tracee(struct tracee *tracee)
{
	kill(tracee->pid, SIGKILL);
	waitpid(tracee->pid, NULL, 0);
	dwt_context_destroy(tracee->context);
}
