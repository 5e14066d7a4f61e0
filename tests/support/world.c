#include "support/world.h"

#include <inttypes.h>
#include <stdio.h>

struct dwt_context *context;
const char *warnings = "";

static void collect_warning(void *data, const char *message)
{
	(void)data;
	warnings = format("%s%s\n", warnings, message);
}

void restart_world(struct dwt_options options)
{
	end_world();
	options.struct_size = sizeof(options);
	options.warn = collect_warning;
	warnings = "";
	cr_assert_eq(dwt_context_create(&options, &context), DWT_OK);
}

void start_world(void)
{
	restart_world((struct dwt_options){ 0 });
}

void end_world(void)
{
	dwt_context_destroy(context);
	context = NULL;
}

struct written_mapping code_mapping(const char *elf, uint32_t pid, uint64_t time, uint64_t bias)
{
	uint64_t offset, address, size, slack;

	cr_assert_eq(sscanf(output_of("readelf -lW %s | grep 'LOAD.*R E'", elf),
			    " LOAD %" SCNx64 " %" SCNx64 " %*x %" SCNx64, &offset, &address, &size),
		     3);
	slack = address % 4096;
	return (struct written_mapping){ .pid = pid,
					 .time = time,
					 .start = bias + address - slack,
					 .size = (slack + size + 4095) / 4096 * 4096,
					 .offset = offset - slack,
					 .path = elf };
}

void map(struct written_mapping mapping)
{
	struct dwt_mapping told = {
		.struct_size = sizeof(told),
		.pid = mapping.pid,
		.flags = mapping.misc & PERF_RECORD_MISC_MMAP_DATA ? DWT_MAPPING_DATA : 0,
		.time = mapping.time,
		.start = mapping.start,
		.size = mapping.size,
		.file_offset = mapping.offset,
		.path = mapping.path,
	};

	if (dwt_process_map(context, &told) != DWT_OK)
		cr_assert_fail("%s", dwt_context_error(context));
}

struct dwt_access resolve(struct dwt_sample sample)
{
	struct dwt_access access = { .struct_size = sizeof(access) };

	sample.struct_size = sizeof(sample);
	if (dwt_resolve_sample(context, &sample, &access) != DWT_OK)
		cr_assert_fail("%s", dwt_context_error(context));
	return access;
}

const char *answer(struct dwt_access access)
{
	if (access.reason != DWT_REASON_OK)
		return dwt_reason_name(access.reason);
	return format("%s +%" PRIu64 " %s%s", dwt_type_name(access.type), access.offset,
		      access.member ? access.member : "-",
		      access.flags & DWT_ACCESS_ADDRESS_CONFLICT ? " conflict" : "");
}

/* Appends each answer to all, or counts those that are wanted. */
static size_t go_through(const char *path, const char **all, const char *wanted, size_t *samples)
{
	struct dwt_recording *recording;
	const struct dwt_sample *sample;
	enum dwt_status status = dwt_recording_open(context, path, &recording);
	size_t count = 0;

	*samples = 0;
	while (status == DWT_OK && (status = dwt_recording_next(recording, &sample)) == DWT_OK) {
		const char *given = answer(resolve(*sample));

		if (all)
			*all = format("%s%s; ", *all, given);
		else
			count += strcmp(given, wanted) == 0;
		++*samples;
	}
	cr_assert(recording && status == DWT_NOT_FOUND, "%s", dwt_context_error(context));
	dwt_recording_close(recording);
	return count;
}

const char *answers_of(const char *path)
{
	const char *all = "";
	size_t samples;

	go_through(path, &all, "", &samples);
	return all;
}

size_t count_answers(const char *path, const char *wanted, size_t *samples)
{
	return go_through(path, NULL, wanted, samples);
}
