/* What the files that implement <dwtype/recording.h> share. */
#ifndef DWT_RECORDING_STATE_H
#define DWT_RECORDING_STATE_H

#include "recording/event.h"
#include "recording/identity.h"
#include "recording/simulation.h"

/* What the samples that perf makes of one SPE operation have in common. */
struct spe_operation {
	uint64_t time, ip, address, tid;
};

/* One whose first thread has exited. */
struct ending_process {
	uint64_t time;
	int32_t pid;
	unsigned quiet_rounds; /* since it was seen to have no other threads */
};

struct dwt_recording {
	struct dwt_context *context;
	const char *name;
	struct simulation *simulation; /* for callgrind's output, in place of the reader */
	struct perf_reader *reader;
	const struct perf_info *info;
	uint32_t revision; /* of the info that the policies were chosen for */
	VEC(struct event_policy) policies;
	struct file_evidence evidence;
	struct perf_record record;
	bool is_held; /* the record is read and not yet used: there was no memory for that */
	struct dwt_sample sample;
	struct sample_storage storage;
	struct spe_operation last_operation;
	uint64_t repeated_samples;
	bool is_second_pass; /* the context knows all mappings, from a pass for the heap */
	bool has_forced_skid;
	enum dwt_skid forced_skid;

	/* rings.c */
	bool is_live;
	bool is_drained; /* all samples that the last round made due have been taken */
	VEC(struct ending_process) ending;
};

/* Takes note of what the reader has learnt since the last time. */
enum dwt_status dwi_recording_catch_up(struct dwt_recording *recording);

/* Tells the context of a record that is no sample. */
enum dwt_status dwi_apply_recorded_change(struct dwt_recording *recording,
					  const struct perf_record *record);

/* Has the process freed once its last samples are out. */
enum dwt_status dwi_note_exit(struct dwt_recording *recording, const struct perf_record *record);

#endif
