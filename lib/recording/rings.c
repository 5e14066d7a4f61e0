/* A recording that is fed from perf_event_open()'s rings while it is read. */
#include <stdio.h>

#include "base/sized.h"
#include "format/perf_rings.h"
#include "recording/state.h"

enum {
	/* The folder of a process's threads has two links of its own, and one for each thread. */
	LINKS_OF_ONE_THREAD = 3,
};

enum dwt_status dwt_recording_open_rings(struct dwt_context *context, struct dwt_recording **opened)
{
	struct dwt_recording *recording = calloc(1, sizeof(*recording));

	*opened = NULL;
	if (!recording || dwi_perf_open_rings(&context->env, &recording->reader) != DWT_OK) {
		free(recording);
		return FAIL_NO_MEMORY(&context->env);
	}
	recording->context = context;
	recording->is_live = recording->evidence.has_looked_at_time = true;
	recording->info = dwi_perf_info(recording->reader);
	recording->sample.struct_size = sizeof(recording->sample);
	*opened = recording;
	return DWT_OK;
}

static enum dwt_status require_rings(const struct dwt_recording *recording)
{
	return recording->is_live ? DWT_OK
				  : FAIL(&recording->context->env, DWT_INVALID_ARGUMENT,
					 "this recording is not from dwt_recording_open_rings()");
}

/* One change that cannot be placed must not block its ring for good. */
static enum dwt_status apply_live_change(void *data, const struct perf_record *record)
{
	struct dwt_recording *recording = data;
	enum dwt_status status = dwi_apply_recorded_change(recording, record);

	if (status != DWT_OK && status != DWT_NO_MEMORY)
		dwi_warn(&recording->context->env, "%s", recording->context->env.error);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

enum dwt_status dwt_recording_add_ring(struct dwt_recording *recording, const struct dwt_ring *ring)
{
	struct dwt_ring ours;
	enum dwt_status status;

	TRY(require_rings(recording));
	if (SIZED_READ(ring, &ours) != DWT_OK)
		return FAIL(&recording->context->env, DWT_INVALID_ARGUMENT,
			    "set the ring's struct_size");
	status = dwi_perf_add_ring(recording->reader, &ours, apply_live_change, recording);
	if (recording->revision != recording->info->revision)
		TRY(dwi_recording_catch_up(recording));
	return status;
}

enum dwt_status dwi_note_exit(struct dwt_recording *recording, const struct perf_record *record)
{
	struct ending_process process = { record->time, record->pid, 0 };

	return VEC_PUSH(&recording->ending, process) ? DWT_OK
						     : FAIL_NO_MEMORY(&recording->context->env);
}

static bool has_other_threads(int32_t pid)
{
	struct stat info;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return stat(path, &info) == 0 && info.st_nlink > LINKS_OF_ONE_THREAD;
}

/*
 * The exit of its first thread need not end a process. Once it is seen to have ended, the samples
 * of its last threads take two more rounds to come out. False when it needs no more watching.
 */
static bool watch_ending(struct dwt_recording *recording, struct ending_process *process)
{
	struct dwt_context *context = recording->context;

	/* Another thread has called exec, or the pid is in use again. */
	if (dwi_space_started(&context->spaces, process->pid) > process->time)
		return false;
	if (process->quiet_rounds == 2) {
		dwt_process_exit(context, process->pid);
		return false;
	}
	process->quiet_rounds += process->quiet_rounds || !has_other_threads(process->pid);
	return true;
}

static void warn_of_live_gaps(const struct dwt_recording *recording)
{
	struct environment *env = &recording->context->env;

	if (recording->info->lost_records)
		dwi_warn(env,
			 "a ring was full, and mappings may be among its lost records; make the "
			 "rings larger, or empty them more often");
	if (recording->info->late_changes)
		dwi_warn(env, "a mapping came after later samples, which missed it; add every ring "
			      "in each round");
	if (recording->info->unreadable_records)
		dwi_warn(env,
			 "records that do not fit their attr were left out; give each ring the "
			 "attr that it was opened with");
}

enum dwt_status dwt_recording_end_round(struct dwt_recording *recording)
{
	size_t kept = 0;

	TRY(require_rings(recording));
	TRY(dwi_spaces_settle(recording->context));
	TRY(dwi_perf_end_round(recording->reader));
	warn_of_live_gaps(recording);
	if (!recording->is_drained)
		return DWT_OK;
	recording->is_drained = false;
	VEC_FOR_EACH(process, &recording->ending)
		if (watch_ending(recording, process))
			recording->ending.items[kept++] = *process;
	recording->ending.count = kept;
	return DWT_OK;
}
