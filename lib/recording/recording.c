/* Feeds a recording's changes to its context, and its samples to the caller. */
#include <dwtype/process.h>
#include <dwtype/recording.h>

#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/escape.h"
#include "base/sized.h"
#include "format/perf.h"
#include "lang/kernel.h"
#include "process/context.h"
#include "recording/state.h"

enum {
	MAX_LATE_CHANGES = 256
};

enum dwt_status dwi_recording_catch_up(struct dwt_recording *recording)
{
	struct recording_origin *origin = &recording->context->jit.origin;
	struct environment *env = &recording->context->env;
	const struct perf_info *info = recording->info;
	bool was_refused;

	while (recording->policies.count < info->events.count)
		if (!VEC_PUSH(&recording->policies,
			      (struct event_policy){ .name = "", .skid_reason = "" }))
			return FAIL_NO_MEMORY(env);
	was_refused = recording->policies.count && recording->policies.items->is_other_arch;
	TRY(dwi_choose_policies(env, info, recording->policies.items));
	if (!was_refused && recording->policies.count && recording->policies.items->is_other_arch)
		dwi_warn(env, "the recording is from a machine that is not supported: %s",
			 info->architecture);
	if (info->events.count) {
		origin->has_clock = info->events.items[0]->has_clock;
		origin->clock = info->events.items[0]->clock;
	}
	origin->time_conversion = info->time_conversion;
	recording->revision = info->revision;
	return DWT_OK;
}

/* Takes over the reader. */
static enum dwt_status start(struct dwt_context *context, struct perf_reader *reader,
			     const char *name, bool is_path, struct dwt_recording **started)
{
	struct dwt_recording *recording = calloc(1, sizeof(*recording));
	enum dwt_status status;

	if (!recording) {
		dwi_perf_close(reader);
		return FAIL_NO_MEMORY(&context->env);
	}
	recording->context = context;
	context->open_recordings++;
	recording->name = dwi_pool_string(&context->env.strings, name);
	recording->reader = reader;
	recording->info = dwi_perf_info(reader);
	recording->sample.struct_size = sizeof(recording->sample);
	dwi_jit_start_recording(&context->jit, (struct recording_origin){
						       .path = is_path ? recording->name : NULL });
	status =
		recording->name ? dwi_recording_catch_up(recording) : FAIL_NO_MEMORY(&context->env);
	if (status == DWT_OK)
		status = dwi_gather_evidence(context, is_path ? name : NULL, &recording->evidence);
	if (status == DWT_OK && is_path)
		status = dwi_heap_load(context, name);
	if (status == DWT_OK)
		*started = recording;
	else
		dwt_recording_close(recording);
	return status;
}

static enum dwt_status start_simulation(struct dwt_context *context, const char *path,
					struct dwt_recording **started)
{
	struct dwt_recording *recording = calloc(1, sizeof(*recording));
	enum dwt_status status;

	if (!recording)
		return FAIL_NO_MEMORY(&context->env);
	recording->context = context;
	context->open_recordings++;
	status = dwi_gather_evidence(context, path, &recording->evidence);
	if (status == DWT_OK)
		status = dwi_simulation_open(&recording->evidence, path, &recording->simulation);
	if (status == DWT_OK)
		*started = recording;
	else
		dwt_recording_close(recording);
	return status;
}

enum dwt_status dwt_recording_open(struct dwt_context *context, const char *path,
				   struct dwt_recording **recording)
{
	struct perf_reader *reader;

	*recording = NULL;
	if (dwi_is_callgrind_file(&context->env, path))
		return start_simulation(context, path, recording);
	TRY(dwi_perf_open(&context->env, path, &reader));
	return start(context, reader, path, true, recording);
}

enum dwt_status dwt_recording_open_fd(struct dwt_context *context, int fd, const char *name,
				      struct dwt_recording **recording)
{
	struct perf_reader *reader;

	*recording = NULL;
	TRY(dwi_perf_open_fd(&context->env, fd, name, &reader));
	return start(context, reader, name, false, recording);
}

void dwt_recording_close(struct dwt_recording *recording)
{
	if (!recording)
		return;
	recording->context->open_recordings -= !recording->is_live;
	VEC_FREE(&recording->ending);
	dwi_perf_close(recording->reader);
	dwi_simulation_close(recording->simulation);
	dwi_file_evidence_free(&recording->evidence);
	VEC_FREE(&recording->policies);
	VEC_FREE(&recording->storage.callers);
	free(recording);
}

void dwt_recording_set_skid(struct dwt_recording *recording, enum dwt_skid skid)
{
	recording->has_forced_skid = true;
	recording->forced_skid = skid;
}

/* perf names the kernel's mapping after a symbol, and gives that symbol's address as its offset. */
static enum dwt_status map_kernel(struct dwt_recording *recording, const struct perf_mapping *raw)
{
	const struct perf_build_id *id =
		raw->build_id.size ? &raw->build_id : &recording->info->kernel_build_id;
	const char *symbol = raw->path + strlen(PERF_KERNEL_PREFIX);
	const char *names = recording->info->kernel_symbols;
	struct dwt_kernel kernel = { .struct_size = sizeof(kernel),
				     .release = recording->info->release,
				     .symbol = *symbol ? symbol : KERNEL_FIRST_SYMBOL,
				     .symbol_address =
					     raw->file_offset ? raw->file_offset : raw->start,
				     .build_id = id->bytes,
				     .build_id_size = id->size };

	TRY(dwt_process_map_kernel(recording->context, &kernel));
	return names ? dwi_adopt_kernel_names(recording->context, names) : DWT_OK;
}

static enum dwt_status apply_mapping(struct dwt_recording *recording,
				     const struct perf_record *record)
{
	const struct perf_mapping *raw = &record->mapping;
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct dwt_mapping mapping = {
		.struct_size = sizeof(mapping),
		.pid = mode == PERF_RECORD_MISC_KERNEL ? DWT_KERNEL_PID : record->pid,
		.flags = (raw->is_data ? DWT_MAPPING_DATA : 0) |
			 (raw->is_shared ? DWT_MAPPING_SHARED : 0),
		.device = raw->device,
		.inode = raw->inode,
		.time = record->time,
		.start = raw->start,
		.size = raw->size,
		.file_offset = raw->file_offset,
		.path = raw->path,
		.build_id = raw->build_id.bytes,
		.build_id_size = raw->build_id.size,
	};

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return DWT_OK;
	recording->evidence.is_from_device = recording->info->is_from_simpleperf;
	if (recording->is_live)
		return dwi_process_map_told(recording->context, &mapping);
	if (mapping.pid != DWT_KERNEL_PID)
		return dwi_map_recorded_file(&recording->evidence, raw, mapping);
	if (dwi_starts_with(raw->path, PERF_KERNEL_PREFIX))
		return map_kernel(recording, raw);
	/* simpleperf lays one mapping, for BPF programs, under all others. */
	if (raw->size == UINT64_MAX)
		return DWT_OK;
	/* Entry trampolines and BPF programs have a name and no file. */
	if (*raw->path != '/' && *raw->path != '[')
		mapping.path = NULL;
	return dwi_process_map(recording->context, &mapping, &(struct provenance){ 0 });
}

/* A file's exits are left out: its mappings outlast it, and a pid is used again after a fork. */
enum dwt_status dwi_apply_recorded_change(struct dwt_recording *recording,
					  const struct perf_record *record)
{
	if (record->kind == PERF_KIND_MAPPING)
		return apply_mapping(recording, record);
	if (record->kind == PERF_KIND_EXIT)
		return dwi_note_exit(recording, record);
	if (record->kind == PERF_KIND_FORK)
		return dwt_process_fork(recording->context, record->pid, record->time,
					record->parent_pid);
	return dwt_process_exec(recording->context, record->pid, record->time);
}

static bool repeats_operation(struct dwt_recording *recording, const struct perf_record *record)
{
	struct spe_operation operation = { record->time, record->sample.ip, record->sample.address,
					   record->tid };

	if (record->event->index != recording->sample.event &&
	    memcmp(&operation, &recording->last_operation, sizeof(operation)) == 0)
		return true;
	recording->last_operation = operation;
	return false;
}

static void warn_of_gaps(const struct dwt_recording *recording)
{
	struct environment *env = &recording->context->env;
	const struct perf_info *info = recording->info;
	const char *name = recording->name;

	if (info->lost_records)
		dwi_warn(env,
			 "%s: %" PRIu64 " records were lost while recording; give perf a larger "
			 "buffer with -m, or sample less often",
			 name, info->lost_records);
	/* perf counts the samples among the lost records a second time, when it ends. */
	if (info->lost_samples > info->lost_records)
		dwi_warn(env,
			 "%s: %" PRIu64 " samples were lost while recording; sample less often",
			 name, info->lost_samples);
	if (info->unreadable_records)
		dwi_warn(env,
			 "%s: %" PRIu64
			 " records are damaged or of an unknown event, and were left "
			 "out; record or copy it again",
			 name, info->unreadable_records);
	if (info->late_changes)
		dwi_warn(env,
			 "%s: %" PRIu64 " mappings come far later than their time, so some samples "
			 "missed them; put it in order with `perf inject -b -i %s -o sorted.data`",
			 name, info->late_changes, dwi_shell_word(name).text);
	if (info->trace_bytes)
		dwi_warn(env,
			 "%s: %" PRIu64 " bytes of hardware trace were skipped; turn them into "
			 "samples with `perf inject --itrace=%s --strip -i %s -o samples.data`",
			 name, info->trace_bytes, info->has_spe_trace ? "M" : "i100us",
			 dwi_shell_word(name).text);
}

/* Reads the next record that is no repeat, unless the last one is still to be used. */
static enum dwt_status hold_record(struct dwt_recording *recording)
{
	struct perf_record *record = &recording->record;

	for (;;) {
		const struct event_policy *policy;
		enum dwt_status status =
			recording->is_held ? DWT_OK : dwi_perf_next(recording->reader, record);

		recording->is_held = status == DWT_OK;
		if (recording->revision != recording->info->revision)
			TRY(dwi_recording_catch_up(recording));
		recording->is_drained = status == DWT_NOT_FOUND;
		if (status == DWT_NOT_FOUND && !recording->is_live)
			warn_of_gaps(recording);
		TRY(status);
		policy = &recording->policies.items[record->event->index];
		if (record->kind != PERF_KIND_SAMPLE ||
		    !(policy->is_redundant ||
		      (policy->is_from_spe && repeats_operation(recording, record))))
			return DWT_OK;
		recording->repeated_samples++;
		recording->is_held = false;
	}
}

static enum dwt_status next_sample(struct dwt_recording *recording,
				   const struct dwt_sample **sample)
{
	const struct perf_record *record = &recording->record;

	*sample = NULL;
	for (;;) {
		enum dwt_status status;

		TRY(hold_record(recording));
		if (!recording->evidence.has_looked_at_time)
			dwi_note_record_time(&recording->evidence, record->time);
		if (record->kind == PERF_KIND_SAMPLE)
			break;
		/* Putting a change in its place takes work, which a damaged file could multiply. */
		if (recording->info->late_changes > MAX_LATE_CHANGES)
			recording->record.time = MAX(record->time, recording->sample.time);
		status = recording->is_second_pass ? DWT_OK
						   : dwi_apply_recorded_change(recording, record);
		recording->is_held = status == DWT_NO_MEMORY;
		TRY(status);
	}
	if (!dwi_convert_sample(record, &recording->policies.items[record->event->index],
				&recording->storage, &recording->sample))
		return FAIL_NO_MEMORY(&recording->context->env);
	recording->is_held = false;
	if (recording->has_forced_skid)
		recording->sample.skid = recording->forced_skid;
	*sample = &recording->sample;
	return DWT_OK;
}

static enum dwt_status start_again(struct dwt_recording *recording)
{
	struct perf_reader *reader;

	TRY(dwi_perf_open(&recording->context->env, recording->name, &reader));
	dwi_perf_close(recording->reader);
	recording->reader = reader;
	recording->info = dwi_perf_info(reader);
	recording->policies.count = 0;
	recording->repeated_samples = 0;
	recording->is_second_pass = true;
	return dwi_recording_catch_up(recording);
}

/* A block's type comes from all its accesses, so that no answer depends on which came first. */
static enum dwt_status study_heap(struct dwt_recording *recording)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	const struct dwt_sample *sample;
	enum dwt_status status;

	while ((status = next_sample(recording, &sample)) == DWT_OK)
		TRY(dwt_resolve_sample(recording->context, sample, &access));
	if (status != DWT_NOT_FOUND)
		return status;
	TRY(dwi_heap_name_sites(recording->context));
	TRY(start_again(recording));
	return dwi_heap_settle_types(recording->context);
}

enum dwt_status dwt_recording_next(struct dwt_recording *recording,
				   const struct dwt_sample **sample)
{
	*sample = NULL;
	if (recording->simulation) {
		TRY(dwi_simulation_next(recording->simulation, &recording->sample));
		*sample = &recording->sample;
		return DWT_OK;
	}
	if (recording->context->heap.is_learning && !recording->is_live)
		TRY(study_heap(recording));
	return next_sample(recording, sample);
}

size_t dwt_recording_event_count(const struct dwt_recording *recording)
{
	return recording->simulation ? CALLGRIND_EVENTS : recording->policies.count;
}

enum dwt_status dwt_recording_event(const struct dwt_recording *recording, size_t index,
				    struct dwt_event *event)
{
	struct dwt_event ours;

	if (index >= dwt_recording_event_count(recording))
		return DWT_NOT_FOUND;
	if (recording->simulation)
		return SIZED_WRITE(&recording->simulation->events[index], event);
	ours = dwi_describe_event(recording->info->events.items[index],
				  &recording->policies.items[index]);
	if (recording->has_forced_skid) {
		ours.skid = recording->forced_skid;
		ours.skid_reason = "overridden on request";
	}
	return SIZED_WRITE(&ours, event);
}

static struct dwt_recording_summary summarise_samples(const struct dwt_recording *recording)
{
	const struct perf_info *info = recording->info;
	const struct arch *arch =
		info->architecture ? dwi_arch_for_perf_name(info->architecture) : NULL;

	return (struct dwt_recording_summary){
		.sample_records = info->sample_records,
		.repeated_samples = recording->repeated_samples,
		.lost_records = info->lost_records,
		.lost_samples = info->lost_samples,
		.trace_bytes = info->trace_bytes,
		.bytes_done = info->bytes_done,
		.bytes_total = info->bytes_total,
		.architecture = info->architecture,
		.cache_line_size = info->cache_line_size || !arch ? info->cache_line_size
								  : arch->cache_line_size,
		.is_cut_short = info->is_cut_short,
	};
}

enum dwt_status dwt_recording_summary(const struct dwt_recording *recording,
				      struct dwt_recording_summary *summary)
{
	struct dwt_recording_summary ours = recording->simulation
						    ? dwi_simulation_summary(recording->simulation)
						    : summarise_samples(recording);

	return SIZED_WRITE(&ours, summary);
}
