/* Callgrind's counts as a recording: a sample for each instruction and event, with its count. */
#ifndef DWT_RECORDING_SIMULATION_H
#define DWT_RECORDING_SIMULATION_H

#include <dwtype/recording.h>

#include "format/callgrind.h"
#include "recording/identity.h"

struct simulation {
	struct callgrind_file file;
	struct dwt_event events[CALLGRIND_EVENTS];
	size_t next; /* counts through the events of each cost */
};

/*
 * The file has link-time addresses, so each object gets a range of its own, which starts here.
 * RECORDING.files holds these numbers: they cannot change.
 */
static inline uint64_t dwi_simulated_start(size_t object)
{
	return (uint64_t)(object + 1) << 40;
}

/* Reads the file, and maps its objects in the evidence's context. */
enum dwt_status dwi_simulation_open(struct file_evidence *evidence, const char *path,
				    struct simulation **simulation);

/* DWT_NOT_FOUND at the end. */
enum dwt_status dwi_simulation_next(struct simulation *simulation, struct dwt_sample *sample);

struct dwt_recording_summary dwi_simulation_summary(const struct simulation *simulation);

/* NULL is ignored. */
void dwi_simulation_close(struct simulation *simulation);

#endif
