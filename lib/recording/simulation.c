#include "recording/simulation.h"

#include <stdio.h>

#define OBJECT_SPAN dwi_simulated_start(0)

static bool is_write(enum callgrind_event event)
{
	return event % 2;
}

/* What was counted, for the report to say. NULL when out of memory. */
static const char *describe_count(struct environment *env, const struct callgrind_file *file,
				  enum callgrind_event event)
{
	const char *access = is_write(event) ? "write, or read-modify-write" : "read";
	bool is_last = event >= CALLGRIND_LAST_READ_MISSES;
	const char *cache = is_last ? file->last_cache : file->first_cache;
	char text[256];

	if (event < CALLGRIND_FIRST_READ_MISSES)
		snprintf(text, sizeof(text), "callgrind counted each %s", access);
	else
		snprintf(text, sizeof(text),
			 "callgrind counted each %s%s that missed a simulated %s-level cache (%s)",
			 access, is_write(event) ? "," : "", is_last ? "last" : "first",
			 cache ? cache : "of unknown size");
	return dwi_pool_string(&env->strings, text);
}

static enum dwt_status describe_events(struct environment *env, struct simulation *simulation)
{
	for (enum callgrind_event event = 0; event < CALLGRIND_EVENTS; event++) {
		simulation->events[event] = (struct dwt_event){
			.name = dwi_callgrind_event_name(event),
			.skid = DWT_SKID_NONE,
			.skid_reason = describe_count(env, &simulation->file, event),
			.fields = DWT_EVENT_COUNTED,
		};
		if (!simulation->events[event].skid_reason)
			return FAIL_NO_MEMORY(env);
	}
	return DWT_OK;
}

static enum dwt_status map_objects(struct file_evidence *evidence,
				   const struct callgrind_file *file)
{
	for (size_t i = 0; i < file->objects.count; i++) {
		struct dwt_mapping mapping = { .struct_size = sizeof(mapping),
					       .pid = file->pid,
					       .start = dwi_simulated_start(i),
					       .size = OBJECT_SPAN,
					       .path = file->objects.items[i].path };

		if (*mapping.path == '/')
			TRY(dwi_map_simulated_file(evidence, mapping, file->written));
	}
	return DWT_OK;
}

enum dwt_status dwi_simulation_open(struct file_evidence *evidence, const char *path,
				    struct simulation **simulation)
{
	struct environment *env = &evidence->context->env;

	*simulation = calloc(1, sizeof(**simulation));
	if (!*simulation)
		return FAIL_NO_MEMORY(env);
	TRY(dwi_callgrind_read(env, path, &(*simulation)->file));
	TRY(describe_events(env, *simulation));
	return map_objects(evidence, &(*simulation)->file);
}

enum dwt_status dwi_simulation_next(struct simulation *simulation, struct dwt_sample *sample)
{
	const struct callgrind_file *file = &simulation->file;

	while (simulation->next < file->costs.count * CALLGRIND_EVENTS) {
		const struct callgrind_cost *cost =
			&file->costs.items[simulation->next / CALLGRIND_EVENTS];
		enum callgrind_event event = simulation->next++ % CALLGRIND_EVENTS;

		if (!cost->counts[event])
			continue;
		simulation->events[event].samples += cost->counts[event];
		*sample = (struct dwt_sample){
			.struct_size = sizeof(*sample),
			.pid = file->pid,
			.tid = file->pid,
			/* An address past the object's range must not fall into the next one's. */
			.ip = cost->address < OBJECT_SPAN
				      ? dwi_simulated_start(cost->object) + cost->address
				      : 0,
			.skid = DWT_SKID_NONE,
			.direction = is_write(event) ? DWT_DIRECTION_WRITE : DWT_DIRECTION_READ,
			.flags = DWT_SAMPLE_COUNTED,
			.event = event,
			.level = event >= CALLGRIND_LAST_READ_MISSES ? DWT_LEVEL_RAM
								     : DWT_LEVEL_UNKNOWN,
			.period = cost->counts[event],
		};
		return DWT_OK;
	}
	return DWT_NOT_FOUND;
}

struct dwt_recording_summary dwi_simulation_summary(const struct simulation *simulation)
{
	struct dwt_recording_summary summary = { .cache_line_size = simulation->file.line_size };

	for (size_t i = 0; i < CALLGRIND_EVENTS; i++)
		summary.sample_records += simulation->events[i].samples;
	return summary;
}

void dwi_simulation_close(struct simulation *simulation)
{
	if (simulation)
		dwi_callgrind_free(&simulation->file);
	free(simulation);
}
