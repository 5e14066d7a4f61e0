/* Single-steps an x86-64 fixture, from its first int3 to its second. */
#ifndef DWT_TESTS_RESOLVE_TRACEE_H
#define DWT_TESTS_RESOLVE_TRACEE_H

#include <dwtype/dwtype.h>

struct tracee {
	int32_t pid;
	uint64_t bias;
	struct dwt_context *context; /* knows its mappings */
	uint64_t ip;
	uint64_t registers[16]; /* by DWARF number */
	uint64_t thread_pointer;
};

/* Skips the test where it cannot trace. */
void start_tracee(const char *path, struct tracee *tracee);

/* Runs one instruction; false if that was the second int3. */
bool step_tracee(struct tracee *tracee);

/* The tracee's state as a sample with registers. */
struct dwt_sample sample_tracee(const struct tracee *tracee, enum dwt_skid skid);

/* The same with a copy of that much of its stack, which lasts until the next call. */
struct dwt_sample sample_tracee_stack(const struct tracee *tracee, enum dwt_skid skid, size_t size);

uint64_t peek_tracee(const struct tracee *tracee, uint64_t address);

void end_tracee(struct tracee *tracee);

#endif
