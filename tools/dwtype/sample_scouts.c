/* Scouts that read a recording ahead of the command. */
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "samples.h"
#include "scouts.h"

enum {
	SEEN_SLOTS = 1 << 16,
	SAMPLES_BETWEEN_REPORTS = 64,
	/* A look-up that takes longer has had to analyse something. */
	COLD_NANOSECONDS = 40000,
	/* After so many samples without that, reading on would cost more than it saves. */
	LONGEST_WARM_RUN = 1 << 15,
};

bool can_scout(const struct sample_source *source)
{
	const struct dwt_options *options = &source->context_options.library;
	char *notes = format_string("%s.allocations", source->path);
	bool has_notes = access(notes, F_OK) == 0;
	struct stat info;

	free(notes);
	/* An index leaves nothing to analyse. Each scout would have its own budget and blocks. */
	return !options->index_dirs && !options->cache_limit && !has_notes &&
	       stat(source->path, &info) == 0 && (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode));
}

static int64_t nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* A stack may lead to new code from an IP that has been seen. Its first calls will have to do. */
static bool is_new(uint64_t *seen, const struct dwt_sample *sample)
{
	uint64_t key = sample->ip + (sample->caller_count ? sample->callers[0] << 20 : 0);
	uint64_t *slot = &seen[(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SEEN_SLOTS];
	bool is_other = *slot != key;

	*slot = key;
	return is_other;
}

static bool takes_analysis(const struct sample_source *source, struct dwt_context *context,
			   const struct dwt_sample *sample)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	int64_t start = nanoseconds();

	if (dwt_resolve_sample(context, sample, &access) == DWT_OK && source->wants_callers &&
	    (sample->caller_count || sample->stack_size > SHALLOW_STACK_SIZE))
		dwt_resolve_callers(context, sample, &access);
	return nanoseconds() - start > COLD_NANOSECONDS;
}

static void read_ahead(struct scout *scout, struct dwt_context *context, void *data)
{
	const struct sample_source *source = data;
	uint64_t *seen = calloc(SEEN_SLOTS, sizeof(*seen)), count = 0, last_cold = 0;
	struct dwt_recording *recording = NULL;
	const struct dwt_sample *sample;
	bool goes_on = seen && dwt_recording_open(context, source->path, &recording) == DWT_OK;

	while (goes_on && count - last_cold < LONGEST_WARM_RUN &&
	       dwt_recording_next(recording, &sample) == DWT_OK) {
		if ((!source->filter.has_pid || sample->pid == source->filter.pid) &&
		    claim_code(scout, sample->ip) && is_new(seen, sample) &&
		    takes_analysis(source, context, sample))
			last_cold = count;
		if (++count % SAMPLES_BETWEEN_REPORTS == 0)
			goes_on = report_position(scout, count);
	}
	dwt_recording_close(recording);
	free(seen);
}

struct scouts *scout_samples(const struct sample_source *source)
{
	return start_scouts(&source->context_options.library, UINT64_MAX, read_ahead,
			    (void *)source);
}
