/* Threads answer as one alone does. scripts/check-threads runs this under ThreadSanitizer. */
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
static struct dwt_store *store;
static struct bytes memory;
static pthread_barrier_t start;

static char *take_all_tours(struct dwt_options options)
{
	struct tour tour = { .options = options };
	size_t size;
	char *log;

	tour.log = open_memstream(&log, &size);
	tour.options.sysroot = sysroot;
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
	/* In the last round, a budget has them evict what the others use. */
	for (size_t i = 0; i < ROUNDS; i++)
		logs[i] = take_all_tours(
			(struct dwt_options){ .store = store, .cache_limit = i + 1 == ROUNDS });
	return NULL;
}

static void compare_threads_with_one_alone(void)
{
	char *logs[THREADS][ROUNDS], *alone;
	pthread_t threads[THREADS];

	c_program = fixture_path("robust/variety.gcc-O2-tiny");
	cxx_program = scratch_path("packed");
	output_of("objcopy --compress-debug-sections %s %s",
		  fixture_path("robust/classes.gcc-O2-tiny"), cxx_program);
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
	alone = take_all_tours((struct dwt_options){ 0 });
	cr_assert(strstr(alone, " diet of this") && strstr(alone, "struct cell +8 next"));
	for (size_t i = 0; i < THREADS; i++) {
		for (size_t round = 0; round < ROUNDS; round++) {
			cr_assert_str_eq(logs[i][round], alone);
			free(logs[i][round]);
		}
	}
	free(alone);
}

static void compare_with_a_store(void)
{
	cr_assert_eq(dwt_store_create(&store), DWT_OK);
	compare_threads_with_one_alone();
	dwt_store_destroy(store);
}

/* A program with code for several scouts and several batches, and a sample on each access. */
static void make_large_program(void)
{
	const char *path = scratch_path("large");
	FILE *source = fopen(scratch_path("large.c"), "w");
	struct perf_writer *writer = new_writer();
	char *pcs;

	cr_assert(source);
	for (int i = 0; i < 300; i++)
		fprintf(source,
			"struct s%d { long a; struct s%d *next; int b[%d]; };\n"
			"__attribute__((aligned(256))) long f%d(struct s%d *p)\n"
			"{ long n = 0; for (; p; p = p->next) n += p->a + p->b[n & 1]; return n; "
			"}\n",
			i, i, 2 + i, i, i);
	fclose(source);
	output_of("gcc -g -gz -O1 -shared -fPIC -o %s %s.c", path, path);
	writer->events[0] = (struct written_event){ .name = "cycles:ppp",
						    .fields = USUAL_FIELDS,
						    .precise_ip = 3 };
	write_mapping(writer,
		      (struct written_mapping){
			      .pid = 7, .start = TOUR_BIAS, .size = 1 << 20, .path = path });
	pcs = (char *)output_of("dwtype annotate -j1 -f csv %s | cut -d, -f2 | sed 1d", path);
	for (uint64_t pc; (pc = strtoull(pcs, &pcs, 16));)
		write_sample(writer, (struct written_sample){
					     .pid = 7, .tid = 7, .time = 1, .ip = TOUR_BIAS + pc });
	save_recording(writer, "large.data");
}

static void compare_jobs(void)
{
	static const char *const commands[][2] = {
		{ "report -f json -j$jobs large.data", "struct s299" },
		{ "annotate -j$jobs large", "struct s299 +8, next" },
		{ "index -j$jobs -o . large && cksum *.dwtype", ".dwtype large" },
	};

	make_large_program();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *outputs[2];

		for (int side = 0; side < 2; side++)
			outputs[side] = output_of("cd %s && jobs=%d && dwtype %s", scratch_path(""),
						  side ? 3 : 1, commands[i][0]);
		cr_assert(strstr(outputs[0], commands[i][1]), "%s", commands[i][0]);
		cr_assert(strcmp(outputs[0], outputs[1]) == 0, "%s", commands[i][0]);
	}
}

#ifdef WITHOUT_RUNNER
/* Criterion's runner cannot map its shared memory under ThreadSanitizer. */
int main(void)
{
	compare_threads_with_one_alone();
	compare_with_a_store();
	compare_jobs();
	puts("Separate contexts, contexts of one store, and the tool's jobs: no race");
	return 0;
}
#else
Test(threads, separate_contexts_answer_as_one_alone_does)
{
	compare_threads_with_one_alone();
}

Test(threads, contexts_of_one_store_answer_as_one_alone_does)
{
	compare_with_a_store();
}

Test(threads, the_tool_prints_the_same_for_any_number_of_jobs)
{
	compare_jobs();
}
#endif
