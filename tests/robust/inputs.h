/* Sound inputs for the tours, made from the fixtures. Their process is TOUR_PID. */
#ifndef DWT_TESTS_ROBUST_INPUTS_H
#define DWT_TESTS_ROBUST_INPUTS_H

#include "format/jit_bytes.h"
#include "robust/tour.h"
#include "support/perf_writer.h"

/* Below the sysroot. */
#define PROGRAM_NAME "/program"
#define JITDUMP_NAME "/jit-77.dump"
#define PERF_MAP_NAME "/tmp/perf-77.map"

/* Samples with most fields, in PROGRAM_NAME, in JIT code and in the kernel. */
struct perf_writer *make_recording(struct perf_writer form);

/* Samples in JIT code alone, of a process that has mapped JITDUMP_NAME. */
struct perf_writer *make_jit_recording(void);

void make_jitdump(struct bytes *dump);
const char *make_perf_map(void);

/* Counts in PROGRAM_NAME and in no file, with each kind of line. */
const char *make_callgrind_file(void);

/* A process's memory with a descriptor and one image, whose code is at TOUR_CODE. */
void make_jit_memory(struct bytes *memory, enum dwt_jit_layout layout, bool is_android);

/* A folder in the scratch one, with PROGRAM_NAME, the jitdump and the perf map. */
const char *make_sysroot(void);

/* Writes the index of an ELF file into the folder. */
void make_index(const char *path, const char *folder);

/* The records of a ring, backwards: a process maps the code, forks and exits; the child is sampled.
 */
const struct text *make_ring(const char *path, uint64_t link_pc);

#endif
