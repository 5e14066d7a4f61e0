#include "profile/samples.h"

#include <string.h>

#include "resolve/module.h"

struct dwt_profile *profile;
struct dwt_sharing *sharing;

static struct dwt_context *context;
static struct dwt_module *module;
static uint64_t now;

/* Criterion's assertions are too slow for each sample. */
#define MUST(call)                                                                                 \
	do {                                                                                       \
		enum dwt_status status = (call);                                                   \
		if (status != DWT_OK)                                                              \
			cr_assert_fail("%s: %s", #call, dwt_status_string(status));                \
	} while (0)

void restart(const struct dwt_sharing_options *options)
{
	dwt_profile_destroy(profile);
	dwt_sharing_destroy(sharing);
	MUST(dwt_profile_create(options ? options->filter : NULL, &profile));
	MUST(dwt_sharing_create(options, &sharing));
}

void open_program(const char *path)
{
	MUST(dwt_context_create(NULL, &context));
	MUST(dwt_module_open(context, path, &module));
	restart(NULL);
}

void open_types(void)
{
	open_program(fixture_path("profile/types.gcc-O2"));
}

void close_program(void)
{
	dwt_profile_destroy(profile);
	dwt_sharing_destroy(sharing);
	dwt_context_destroy(context);
	profile = NULL;
	sharing = NULL;
	context = NULL;
}

struct hit hit_at(const char *global, uint64_t offset, uint32_t size)
{
	struct hit hit = {
		.sample = { .struct_size = sizeof(hit.sample), .pid = 1, .tid = 1, .period = 1 },
		.access = { .struct_size = sizeof(hit.access),
			    .module = "/bin/program",
			    .function = "work",
			    .file = "work.c",
			    .line = 1,
			    .size = size,
			    .direction = READ },
	};

	MUST(dwt_module_find_symbol(module, global, &hit.access.data_address));
	hit.access.data_address += offset;
	MUST(dwi_module_describe_data(module, hit.access.data_address, size, &hit.access));
	hit.access.flags |= DWT_ACCESS_HAS_ADDRESS;
	return hit;
}

struct hit by(int32_t tid, enum dwt_direction direction, struct hit hit)
{
	hit.sample.tid = tid;
	hit.access.direction = direction;
	return hit;
}

struct hit on_heap(uint64_t object, struct hit hit)
{
	hit.access.evidence = DWT_EVIDENCE_VARIABLE;
	hit.access.variable = "pointer";
	hit.access.data_address = object + hit.access.offset;
	hit.access.flags &= ~(uint32_t)DWT_ACCESS_HAS_ELEMENT;
	return hit;
}

void let_time_pass(uint64_t nanoseconds)
{
	now += nanoseconds;
}

void feed(struct hit hit, unsigned times)
{
	while (times--) {
		let_time_pass(1000);
		hit.sample.time = now;
		MUST(dwt_profile_add(profile, &hit.sample, &hit.access));
		MUST(dwt_sharing_add(sharing, &hit.sample, &hit.access));
	}
}

void alternate(struct hit first, struct hit second, unsigned times)
{
	while (times--) {
		feed(first, 1);
		feed(second, 1);
	}
}

const struct dwt_group *const *split(const struct dwt_group *parent, enum dwt_group_by key,
				     size_t expected_count)
{
	const struct dwt_group *const *groups;
	size_t count;

	MUST(dwt_profile_group(profile, parent, key, &groups, &count));
	if (count != expected_count)
		cr_assert_fail("%zu groups by key %d, not %zu", count, key, expected_count);
	return groups;
}

const struct dwt_advice *advise_on_only_type(void)
{
	struct dwt_advice_options options = { .struct_size = sizeof(options), .sharing = sharing };
	const struct dwt_advice *advice;

	MUST(dwt_advise(profile, split(NULL, DWT_BY_TYPE, 1)[0], &options, &advice));
	return advice;
}

bool has_hazard(const struct dwt_advice *advice, const char *words)
{
	for (size_t i = 0; i < advice->hazard_count; i++)
		if (strstr(advice->hazards[i], words))
			return true;
	return false;
}
