/* Which file a recorded mapping really was. Its path alone never says. */
#ifndef DWT_RECORDING_IDENTITY_H
#define DWT_RECORDING_IDENTITY_H

#include "process/context.h"

/* What is known of the files of one recording. */
struct file_evidence {
	struct dwt_context *context;
	struct kept_list kept;
	/* Wall-clock times, in nanoseconds: of the recording's file, and of the last boot. */
	int64_t created, finished, booted;
	bool has_looked_at_time;
	bool is_from_device; /* so its inodes and times say nothing of the files here */
};

/* path is NULL for a pipe. Fails only for lack of memory. */
enum dwt_status dwi_gather_evidence(struct dwt_context *context, const char *path,
				    struct file_evidence *evidence);

/* The first record that has a time tells whether the recording was made here. */
void dwi_note_record_time(struct file_evidence *evidence, uint64_t time);

/* Adds a process's mapping to the context, as the file that the evidence shows it to be. */
enum dwt_status dwi_map_recorded_file(struct file_evidence *evidence,
				      const struct perf_mapping *raw, struct dwt_mapping mapping);

/* The same for an object of a simulation, biased by its start. written is the time of the counts.
 */
enum dwt_status dwi_map_simulated_file(struct file_evidence *evidence, struct dwt_mapping mapping,
				       int64_t written);

void dwi_file_evidence_free(struct file_evidence *evidence);

#endif
