/* From a sample of a running program to the data that it touched. */
#ifndef DWTYPE_SAMPLE_H
#define DWTYPE_SAMPLE_H

#include <dwtype/access.h>
#include <dwtype/context.h>

DWT_BEGIN_DECLS

/* Where a sample's IP lies, relative to the access that caused it. */
enum dwt_skid {
	DWT_SKID_NONE = 0, /* on it: precise events, page faults */
	DWT_SKID_ONE,	   /* on the instruction that ran next: timers, data breakpoints */
	DWT_SKID_MANY,	   /* some instructions later: counters without precise sampling */
};

/* Where a sampled load was served from. */
enum dwt_cache_level {
	DWT_LEVEL_UNKNOWN = 0,
	DWT_LEVEL_L1,
	DWT_LEVEL_FILL_BUFFER,
	DWT_LEVEL_L2,
	DWT_LEVEL_L3,
	DWT_LEVEL_RAM,
	DWT_LEVEL_REMOTE, /* another node's cache or memory */
	DWT_LEVEL_OTHER,
};

enum dwt_sample_flags {
	DWT_SAMPLE_KERNEL = 1 << 0,	 /* the IP is in the kernel */
	DWT_SAMPLE_HAS_ADDRESS = 1 << 1, /* data_address is set */
	DWT_SAMPLE_HITM = 1 << 2,	 /* the line was modified in another core's cache */
	DWT_SAMPLE_HAS_CPU = 1 << 3,	 /* cpu is set */
	/* data_address is a breakpoint's: the access overlaps the word there, from any start */
	DWT_SAMPLE_WATCHED = 1 << 4,
	DWT_SAMPLE_GUEST = 1 << 5,	/* the IP is a virtual machine's, and in no known mapping */
	DWT_SAMPLE_OTHER_ARCH = 1 << 6, /* the code is of a machine that is not supported */
	/* Since 0.2. A simulator counted period accesses here, and each counts as a sample. */
	DWT_SAMPLE_COUNTED = 1 << 7,
};

/* Only pid and ip are needed. All addresses are run-time ones. */
struct dwt_sample {
	size_t struct_size;
	int32_t pid;
	int32_t tid;
	uint64_t time; /* nanoseconds, on the clock of the mappings */
	uint64_t ip;
	enum dwt_skid skid;
	enum dwt_direction direction; /* what the event counts; DWT_DIRECTION_NONE is either */
	uint32_t flags;		      /* enum dwt_sample_flags */
	uint32_t cpu;
	uint32_t event; /* the caller's number for the event: small, and counted apart */
	enum dwt_cache_level level;
	uint64_t period; /* events that the sample stands for; bit 63 marks a suspect count */
	uint64_t weight; /* latency, usually in cycles */
	uint64_t data_address;

	/*
	 * Indexed by DWARF register number; bit N of register_mask says that N is present.
	 * PowerPC's link register goes at 32.
	 */
	const uint64_t *registers;
	uint64_t register_mask;

	/* Return addresses, the nearest caller first. */
	const uint64_t *callers;
	size_t caller_count;

	/* A copy of the stack from the stack pointer upwards. */
	const void *stack;
	size_t stack_size;

	/*
	 * Since 0.2. With a build ID, ip is an offset in the file of that build, and no mapping is
	 * needed. The data address, registers, callers and stack are then not used.
	 */
	const void *build_id;
	size_t build_id_size;

	uint64_t label; /* since 0.2: the caller's own, such as a cgroup's ID, for DWT_BY_LABEL */
};

/* Fills access with what the sample touched, or with the reason why that is not known. */
DWT_API enum dwt_status dwt_resolve_sample(struct dwt_context *context,
					   const struct dwt_sample *sample,
					   struct dwt_access *access);

/* The same for count samples. The struct_size of each array's first element is its stride. */
DWT_API enum dwt_status dwt_resolve_samples(struct dwt_context *context,
					    const struct dwt_sample *samples, size_t count,
					    struct dwt_access *accesses);

/*
 * Sets the callers of the access that dwt_resolve_sample() gave for this sample: from its callers,
 * else by unwinding its stack. Where that ends before the thread's first function, the last caller
 * marks the cut. The context keeps each distinct stack.
 */
DWT_API enum dwt_status dwt_resolve_callers(struct dwt_context *context,
					    const struct dwt_sample *sample,
					    struct dwt_access *access);

DWT_END_DECLS

#endif
