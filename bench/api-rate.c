/*
 * How fast the API resolves samples on functions that are already analysed, and whether it
 * allocates to do so. Usage: api-rate PERF.DATA [VMLINUX]
 */
#include <dwtype/dwtype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	MAX_SAMPLES = 1000000,
	BATCH = 256,
	TIMED_SAMPLES = 10000000,
	REGISTERS = 16,
	HEAP_ADDRESS = 0x10000000,
};

/* These take the place of glibc's in the whole process, libdw included. */
static size_t allocations;

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

#pragma GCC visibility push(default)
void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	allocations++;
	return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	allocations++;
	return __libc_realloc(ptr, size);
}
#pragma GCC visibility pop

static struct dwt_sample samples[MAX_SAMPLES];
static size_t sample_count;

static void check(const struct dwt_context *context, enum dwt_status status)
{
	if (status != DWT_OK)
		errx(EXIT_FAILURE, "%s", dwt_context_error(context));
}

static void load_samples(struct dwt_context *context, const char *path)
{
	struct dwt_recording *recording;
	const struct dwt_sample *sample;

	check(context, dwt_recording_open(context, path, &recording));
	while (sample_count < MAX_SAMPLES && dwt_recording_next(recording, &sample) == DWT_OK) {
		struct dwt_sample *copy = &samples[sample_count++];

		/* What a sample points to does not outlive the next one. */
		*copy = *sample;
		copy->register_mask = copy->caller_count = copy->stack_size = 0;
	}
	dwt_recording_close(recording);
	if (!sample_count)
		errx(EXIT_FAILURE, "%s: no samples", path);
}

/* Samples at one instruction must not follow each other, nor those of neighbours. */
static void shuffle_samples(void)
{
	uint64_t random = 1;

	for (size_t i = sample_count; i-- > 1;) {
		struct dwt_sample last = samples[i];
		size_t other;

		random = random * 6364136223846793005U + 1442695040888963407U;
		other = (random >> 33) % (i + 1);
		samples[i] = samples[other];
		samples[other] = last;
	}
}

/* Moves an exact sample on to the next instruction, where a timer's would land. */
static void skid_sample(struct dwt_context *context, struct dwt_sample *sample)
{
	struct dwt_access access = { .struct_size = sizeof(access) };

	if (sample->skid != DWT_SKID_NONE)
		return;
	do {
		sample->ip++;
		check(context, dwt_resolve_sample(context, sample, &access));
	} while (access.reason == DWT_REASON_NO_INSTRUCTION);
	sample->skid = DWT_SKID_ONE;
}

/* Returns how many samples got a type. */
static size_t resolve_all(struct dwt_context *context)
{
	static struct dwt_access accesses[BATCH] = { { .struct_size = sizeof(accesses[0]) } };
	size_t typed = 0;

	for (size_t done = 0; done < sample_count; done += BATCH) {
		size_t count = sample_count - done < BATCH ? sample_count - done : BATCH;

		check(context, dwt_resolve_samples(context, samples + done, count, accesses));
		for (size_t i = 0; i < count; i++)
			typed += accesses[i].reason == DWT_REASON_OK;
	}
	return typed;
}

static void measure(struct dwt_context *context, const char *label)
{
	size_t start = allocations, typed = resolve_all(context), cold = allocations - start;
	size_t done = 0, warm;
	clock_t began = clock();
	double seconds;

	for (; done < TIMED_SAMPLES; done += sample_count)
		resolve_all(context);
	seconds = (double)(clock() - began) / CLOCKS_PER_SEC;
	warm = allocations - start - cold;
	printf("%-12s %9zu %9zu %12.1f %12zu %12zu\n", label, sample_count, typed,
	       (double)done / seconds / 1e6, cold, warm);
}

int main(int argc, char **argv)
{
	struct dwt_options options = { .struct_size = sizeof(options) };
	static uint64_t registers[REGISTERS];
	struct dwt_context *context;

	if (argc != 2 && argc != 3)
		errx(2, "usage: api-rate PERF.DATA [VMLINUX]");
	options.vmlinux = argv[2];
	if (dwt_context_create(&options, &context) != DWT_OK)
		errx(EXIT_FAILURE, "out of memory");
	load_samples(context, argv[1]);
	printf("%-12s %9s %9s %12s %12s %12s\n", "skid", "samples", "typed", "million/s",
	       "cold allocs", "warm allocs");
	shuffle_samples();
	measure(context, "as recorded");
	for (size_t i = 0; i < sample_count; i++)
		skid_sample(context, &samples[i]);
	measure(context, "as a timer's");
	for (size_t i = 0; i < REGISTERS; i++)
		registers[i] = HEAP_ADDRESS + i * 64;
	for (size_t i = 0; i < sample_count; i++) {
		samples[i].registers = registers;
		samples[i].register_mask = (1 << REGISTERS) - 1;
	}
	measure(context, "+ registers");
	dwt_context_destroy(context);
	return EXIT_SUCCESS;
}
