/* Contexts are independent. scripts/check-threads runs this under ThreadSanitizer. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <string.h>

#include "robust/inputs.h"
#include "support/support.h"

enum {
	THREADS = 4,
	ROUNDS = 3,
};

static const char *c_program, *cxx_program, *recording, *sysroot;
static struct bytes memory;
static pthread_barrier_t start;

static char *take_all_tours(void)
{
	struct tour tour = { .options.sysroot = sysroot };
	size_t size;
	char *log;

	tour.log = open_memstream(&log, &size);
	tour_recording(&tour, recording);
	tour.options.sysroot = NULL;
	tour_module(&tour, cxx_program);
	tour_samples(&tour, c_program);
	tour_dies(&tour, cxx_program);
	tour_jit(&tour, memory.data, memory.size, DWT_JIT_LAYOUT_64, NULL);
	fclose(tour.log);
	return log;
}

static void *work(void *data)
{
	char **logs = data;

	pthread_barrier_wait(&start);
	for (size_t i = 0; i < ROUNDS; i++)
		logs[i] = take_all_tours();
	return NULL;
}

static void compare_threads_with_one_alone(void)
{
	char *logs[THREADS][ROUNDS], *alone;
	pthread_t threads[THREADS];

	c_program = fixture_path("robust/variety.gcc-O2-tiny");
	cxx_program = fixture_path("robust/classes.gcc-O2-tiny");
	sysroot = make_sysroot();
	recording = save_recording(
		make_recording((struct perf_writer){ .packing = PACK_COMPRESSED }), "perf.data");
	make_jit_memory(&memory, DWT_JIT_LAYOUT_64, false);

	/* The threads come first, so that they meet in whatever is set up on first use. */
	pthread_barrier_init(&start, NULL, THREADS);
	for (size_t i = 0; i < THREADS; i++)
		cr_assert_eq(pthread_create(&threads[i], NULL, work, logs[i]), 0);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	alone = take_all_tours();
	cr_assert(strstr(alone, " diet of this") && strstr(alone, "struct cell +8 next"));
	for (size_t i = 0; i < THREADS; i++) {
		for (size_t round = 0; round < ROUNDS; round++) {
			cr_assert_str_eq(logs[i][round], alone);
			free(logs[i][round]);
		}
	}
	free(alone);
}

#ifdef WITHOUT_RUNNER
/* Criterion's runner cannot map its shared memory under ThreadSanitizer. */
int main(void)
{
	compare_threads_with_one_alone();
	puts("Separate contexts on separate threads: no race");
	return 0;
}
#else
Test(threads, separate_contexts_answer_as_one_alone_does)
{
	compare_threads_with_one_alone();
}
#endif
