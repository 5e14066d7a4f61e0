/*
 * Fails each allocation of a tour in turn. The linker's --wrap reaches only the objects of this
 * program, so libdw, libc and Criterion allocate as usual.
 */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/memo.h"
#include "robust/inputs.h"
#include "support/support.h"

static struct {
	bool is_on;
	size_t count, failing; /* allocations count from 1 */
	void *live[8192];
	size_t live_count;
} heap;

static bool fails(void)
{
	return heap.is_on && ++heap.count == heap.failing;
}

static void *remember(void *block)
{
	if (heap.live_count == ARRAY_SIZE(heap.live))
		abort();
	if (heap.is_on && block)
		heap.live[heap.live_count++] = block;
	return block;
}

static void forget(const void *block)
{
	for (size_t i = heap.live_count; block && i-- > 0;) {
		if (heap.live[i] == block) {
			heap.live[i] = heap.live[--heap.live_count];
			return;
		}
	}
}

#define WRAP(type, name, ...)                                                                      \
	type __real_##name(__VA_ARGS__);                                                           \
	type __wrap_##name(__VA_ARGS__);                                                           \
	type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size)
{
	return fails() ? NULL : remember(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
	return fails() ? NULL : remember(__real_calloc(count, size));
}

WRAP(char *, strdup, const char *string)
{
	return fails() ? NULL : remember(__real_strdup(string));
}

WRAP(void *, realloc, void *block, size_t size)
{
	if (fails())
		return NULL;
	forget(block);
	return remember(__real_realloc(block, size));
}

WRAP(void, free, void *block)
{
	forget(block);
	__real_free(block);
}

/* With larger input, any of these calls may be the one that needs more room. */
WRAP(void *, dwi_arena_alloc, struct arena *arena, size_t count, size_t size)
{
	return fails() ? NULL : __real_dwi_arena_alloc(arena, count, size);
}

WRAP(void *, dwi_arena_copy, struct arena *arena, const void *bytes, size_t size)
{
	return fails() ? NULL : __real_dwi_arena_copy(arena, bytes, size);
}

WRAP(bool, dwi_map_put, struct map *map, uint64_t key, void *value)
{
	return !fails() && __real_dwi_map_put(map, key, value);
}

/* Under ASan, reserving the usual room for each of so many contexts would take most of the time. */
WRAP(bool, dwi_memo_init, struct memo *memo, size_t item_size, size_t bytes)
{
	return __real_dwi_memo_init(memo, item_size, MIN(bytes, 4096));
}

typedef void tour_function(struct tour *tour, const char *path);

static struct dwt_options options;

static char *log_of(tour_function *take, const char *path, size_t failing, unsigned *shortages)
{
	struct tour tour = { .options = options };
	size_t size;
	char *log;

	tour.log = open_memstream(&log, &size);
	heap.count = 0;
	heap.failing = failing;
	heap.is_on = true;
	take(&tour, path);
	heap.is_on = false;
	fputc('\0', tour.log);
	fclose(tour.log);
	*shortages += tour.shortages;
	return log;
}

static int lowest_free_descriptor(void)
{
	int fd = open(".", O_RDONLY);

	close(fd);
	return fd;
}

static const char *first_difference(const char *expected, const char *log)
{
	size_t line = 0;

	for (size_t i = 0; expected[i] == log[i]; i++) {
		if (!log[i])
			return NULL;
		if (log[i] == '\n')
			line = i + 1;
	}
	return format("\"%.*s\" in place of \"%.*s\"", (int)strcspn(log + line, "\n"), log + line,
		      (int)strcspn(expected + line, "\n"), expected + line);
}

/* `wanted` is a right answer, which shows that the tour gets as far as it should. */
static void fail_each_allocation(tour_function *take, const char *path, const char *wanted)
{
	unsigned shortages = 0, faults = 0;
	char *expected = log_of(take, path, 0, &shortages);
	int descriptor = lowest_free_descriptor();
	size_t count = heap.count;

	cr_assert(strstr(expected, wanted), "no \"%s\" in:\n%s", wanted, expected);
	for (size_t failing = 1; failing <= count && faults < 10; failing++) {
		char *log = log_of(take, path, failing, &shortages);
		const char *fault = first_difference(expected, log);

		if (heap.live_count || lowest_free_descriptor() != descriptor)
			fault = "a leak";
		if (fault)
			cr_expect_fail("after allocation %zu of %zu failed: %s", failing, count,
				       fault);
		faults += !!fault;
		heap.live_count = 0;
		free(log);
	}
	cr_assert_gt(shortages, count / 2);
	free(expected);
}

Test(allocation, resolving_c)
{
	fail_each_allocation(tour_module, fixture_path("robust/variety.gcc-O2-tiny"),
			     " slot[][] of job");
}

Test(allocation, resolving_cxx)
{
	fail_each_allocation(tour_module, fixture_path("robust/classes.clang-O2-tiny"),
			     " diet of this");
}

Test(allocation, resolving_an_object_file)
{
	fail_each_allocation(tour_module, fixture_path("jit/method.gcc-O2"), "struct cell +8 next");
}

Test(allocation, a_kernel_from_its_names_and_btf_and_a_module)
{
	const char *vmlinux = fixture_path("kernel/vmlinux.gcc-O2-linux-image-high-btf");

	output_of("cd %s && strip -o bare %s && nm -n %s >System.map", scratch_path("."), vmlinux,
		  vmlinux);
	fail_each_allocation(tour_module, scratch_path("bare"), "struct queue +8 length");
	options.vmlinux = vmlinux;
	fail_each_allocation(tour_module,
			     fixture_path("kernel/module.gcc-O2-linux-module-high-btf"),
			     "struct queue +8 length");
}

Test(allocation, commentary)
{
	fail_each_allocation(tour_module, fixture_path("jit/commented.gcc-O2"),
			     "argument 2 is copied in");
}

Test(allocation, samples_profile_sharing_and_advice)
{
	fail_each_allocation(tour_samples, fixture_path("robust/variety.gcc-O2-tiny"),
			     "advice 0: struct job");
}

static const char *index_folders[2];

static void tour_indexing(struct tour *tour, const char *path)
{
	struct dwt_module *module;

	begin_tour(tour);
	if (SUCCEEDS(tour, dwt_module_open(tour->context, path, &module)) &&
	    SUCCEEDS(tour, dwt_module_write_index(tour->context, module, index_folders[0])))
		note(tour, "indexed");
	end_tour(tour);
}

Test(allocation, writing_and_reading_an_index)
{
	const char *path = fixture_path("robust/variety.gcc-O2-tiny");

	index_folders[0] = scratch_path("");
	fail_each_allocation(tour_indexing, path, "indexed");
	options.index_dirs = index_folders;
	fail_each_allocation(tour_module, path, " slot[][] of job");
}

static void tour_in_store(struct tour *tour, const char *path)
{
	SUCCEEDS(tour, dwt_store_create(&tour->options.store));
	tour_module(tour, path);
	dwt_store_destroy(tour->options.store);
}

Test(allocation, resolving_in_a_store)
{
	fail_each_allocation(tour_in_store, fixture_path("robust/variety.gcc-O2-tiny"),
			     " slot[][] of job");
}

Test(allocation, die_helpers)
{
	fail_each_allocation(tour_dies, fixture_path("robust/classes.clang-O2-tiny"),
			     "zoo::Animal::feed");
}

static struct bytes memory;

static void tour_jit_memory(struct tour *tour, const char *recording)
{
	tour_jit(tour, memory.data, memory.size, DWT_JIT_LAYOUT_64, recording);
}

Test(allocation, jit_images)
{
	make_jit_memory(&memory, DWT_JIT_LAYOUT_64, false);
	fail_each_allocation(tour_jit_memory, NULL, "struct cell +8 next");
}

Test(allocation, recording_with_jit_files)
{
	const char *path = save_recording(make_recording((struct perf_writer){ 0 }), "perf.data");
	unsigned shortages = 0;

	options.sysroot = make_sysroot();
	make_jit_memory(&memory, DWT_JIT_LAYOUT_64, false);
	free(log_of(tour_jit_memory, path, 0, &shortages));
	fail_each_allocation(tour_recording, path, "in first app.js:7");
}

Test(allocation, callgrind_counts)
{
	const char *path = scratch_path("callgrind.out");

	options.sysroot = scratch_path("nothing");
	write_file(path, make_callgrind_file(), strlen(make_callgrind_file()));
	fail_each_allocation(tour_recording, path, "event Dr: 6");
}

Test(allocation, compressed_pipe)
{
	struct perf_writer form = { .is_pipe = true, .packing = PACK_COMPRESSED2 };

	options.sysroot = scratch_path("nothing");
	fail_each_allocation(tour_recording, save_recording(make_recording(form), "perf.data"),
			     "event mem-loads:pp: 3");
}

static void tour_live_process(struct tour *tour, const char *path)
{
	int fd = open(path, O_RDONLY);
	char *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	struct dwt_jit_source source = { .struct_size = sizeof(source),
					 .pid = getpid(),
					 .libraries = (const char *[]){ "variety", NULL } };
	struct dwt_access access = { .struct_size = sizeof(access) };
	static uint64_t dispatch;
	size_t count;

	if (!dispatch) {
		heap.is_on = false;
		dispatch = symbol_address(path, "dispatch");
		heap.is_on = true;
	}
	begin_tour(tour);
	SUCCEEDS(tour, dwt_process_map_live(tour->context, getpid(), 0));
	SUCCEEDS(tour, dwt_jit_update(tour->context, &source, 0, NULL));
	if (SUCCEEDS(tour, dwt_process_resolve(tour->context, getpid(), 0,
					       (uintptr_t)code + dispatch, &access, 1, &count)))
		note_access(tour, &access);
	end_tour(tour);
	munmap(code, 4096);
	close(fd);
}

Test(allocation, live_process)
{
	options.debug_dirs = (const char *[]){ scratch_path("nothing"), NULL };
	fail_each_allocation(tour_live_process, fixture_path("robust/variety.gcc-O2-tiny"),
			     "in dispatch");
}

static const struct text *ring;

static void tour_late_changes(struct tour *tour, const char *path)
{
	(void)path;
	tour_ring(tour, USUAL_FIELDS, ring->chars.items, ring->chars.count);
}

Test(allocation, a_ring_with_late_changes)
{
	const char *path = fixture_path("robust/variety.gcc-O2-tiny");

	ring = make_ring(path, symbol_address(path, "dispatch"));
	fail_each_allocation(tour_late_changes, path, "in dispatch");
}
