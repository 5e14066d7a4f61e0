/* Reading what perf or callgrind wrote: its mappings go into a context, and samples come out. */
#ifndef DWTYPE_RECORDING_H
#define DWTYPE_RECORDING_H

#include <dwtype/context.h>
#include <dwtype/sample.h>

DWT_BEGIN_DECLS

/*
 * Give each its own context, since it fills that with the mappings of its own past, and close it
 * before that is destroyed. Errors are told by dwt_context_error().
 */
struct dwt_recording;

/*
 * Opens a perf.data file, the directory that `perf record --threads` makes, or callgrind's output.
 * The samples of the last have DWT_SAMPLE_COUNTED, and addresses that only the context knows.
 */
DWT_API enum dwt_status dwt_recording_open(struct dwt_context *context, const char *path,
					   struct dwt_recording **recording);

/*
 * The same for perf's open file or pipe, which stays the caller's to close. A pipe must carry what
 * `perf record -o -` writes. name stands for the input in messages.
 */
DWT_API enum dwt_status dwt_recording_open_fd(struct dwt_context *context, int fd, const char *name,
					      struct dwt_recording **recording);

/*
 * Since 0.2. A recording of this machine that is fed while it is read. In each round, add every
 * ring, end the round, and take samples until DWT_NOT_FOUND. It tells the context of mappings,
 * forks, execs and exits; processes that are running already need dwt_process_map_live().
 */
DWT_API enum dwt_status dwt_recording_open_rings(struct dwt_context *context,
						 struct dwt_recording **recording);

/* Where one event of perf_event_open() writes, on one CPU or for one thread. */
struct dwt_ring {
	size_t struct_size;
	/*
	 * The struct perf_event_attr that it was opened with. That must have sample_id_all, and IP,
	 * TID and TIME in its sample_type. Rings with equal ones have one event.
	 */
	const void *attr;
	const char *name; /* may be NULL. For a raw event perf's, such as "mem-loads" or "ibs_op" */
	/* If events share a ring: add each once with its PERF_EVENT_IOC_ID. Else 0. */
	uint64_t id;
	void *pages; /* as mmap() gave them, writable; or, in their place, whole records: */
	const void *records;
	size_t size;
};

/* Takes a copy of all the ring's records, and frees their room in its pages. */
DWT_API enum dwt_status dwt_recording_add_ring(struct dwt_recording *recording,
					       const struct dwt_ring *ring);

/*
 * Says that every ring has been added once more. Samples are due one round after they came, so end
 * two after the last. A process is freed some rounds after its exit: resolve each round's samples
 * before the next ends.
 */
DWT_API enum dwt_status dwt_recording_end_round(struct dwt_recording *recording);

/* NULL is ignored. The context keeps the mappings. */
DWT_API void dwt_recording_close(struct dwt_recording *recording);

/* Gives every later sample this skid, whatever its event. Exact counts keep having none. */
DWT_API void dwt_recording_set_skid(struct dwt_recording *recording, enum dwt_skid skid);

/*
 * The next sample in time order, ready for dwt_resolve_sample(): the context has been told all
 * that was mapped before it. The sample, and what it points to, are valid until the next call.
 * Its event is an index for dwt_recording_event(). With notes of allocations beside the recording,
 * the first call reads and resolves all of it once.
 *
 * DWT_NOT_FOUND at the end. A recording that is cut short or damaged part of the way ends there;
 * that, lost records and skipped hardware trace are each told to the warning callback.
 */
DWT_API enum dwt_status dwt_recording_next(struct dwt_recording *recording,
					   const struct dwt_sample **sample);

/* What an event's samples carry, besides an IP. */
enum dwt_event_fields {
	DWT_EVENT_TIME = 1 << 0,
	DWT_EVENT_CPU = 1 << 1,
	DWT_EVENT_DATA_ADDRESS = 1 << 2,
	DWT_EVENT_REGISTERS = 1 << 3,
	DWT_EVENT_CALLERS = 1 << 4,
	DWT_EVENT_STACK = 1 << 5,
	DWT_EVENT_WEIGHT = 1 << 6,
	DWT_EVENT_DATA_SOURCE = 1 << 7, /* cache level, HITM, load or store */
	DWT_EVENT_COUNTED = 1 << 8,	/* since 0.2: exact counts; see DWT_SAMPLE_COUNTED */
};

/* Strings live as long as the context. */
struct dwt_event {
	size_t struct_size;
	const char *name;	 /* such as "cpu-clock:u" */
	const char *skid_reason; /* why that skid, as a phrase: "a timer interrupts after ..." */
	uint64_t samples;	 /* yielded so far */
	enum dwt_skid skid;	 /* a sample that the hardware marks as exact has none */
	uint32_t fields;	 /* enum dwt_event_fields */
};

/* A pipe tells its events as it goes: ask at the end for them all, and for their final names. */
DWT_API size_t dwt_recording_event_count(const struct dwt_recording *recording);

/* The event of that index; DWT_NOT_FOUND past the last one. */
DWT_API enum dwt_status dwt_recording_event(const struct dwt_recording *recording, size_t index,
					    struct dwt_event *event);

/* What has been read so far. What is not known is 0 or NULL. */
struct dwt_recording_summary {
	size_t struct_size;
	uint64_t sample_records;   /* SAMPLE records, whether they were yielded or not */
	uint64_t repeated_samples; /* not yielded: repeats of an SPE operation, mem-loads-aux */
	uint64_t lost_records;	   /* dropped by the kernel because perf's buffer was full */
	uint64_t lost_samples;	   /* dropped before they reached the buffer */
	uint64_t trace_bytes;	   /* of hardware trace (Arm SPE, Intel PT), which is skipped */
	uint64_t bytes_done;
	uint64_t bytes_total;	  /* 0 for a pipe */
	const char *architecture; /* as `uname -m` prints it; lives as long as the context */
	uint32_t cache_line_size; /* of the recording machine, in bytes */
	bool is_cut_short;
};

/* Cheap enough to call for a progress line. */
DWT_API enum dwt_status dwt_recording_summary(const struct dwt_recording *recording,
					      struct dwt_recording_summary *summary);

/*
 * Puts the files of a finished recording's sampled processes in the context's build-ID cache: those
 * that are held, those that are still at their paths, the vdso and the kernel's symbols and code.
 * Which was mapped where is written to PATH.files. A file that cannot be kept is only a warning.
 */
DWT_API enum dwt_status dwt_recording_keep_files(struct dwt_context *context, const char *path);

DWT_END_DECLS

#endif
