/* What changes under a context that runs for long: files come and go, and memory must not grow. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "process/context.h"
#include "support/world.h"

static const char old_answer[] = "struct record +8 legacy";
static const char new_answer[] = "struct record +8 weight";

TestSuite(uptime, .init = start_world, .fini = end_world);

static const char *release(const char *variant)
{
	return fixture_path("process/deploy.gcc-O2-release%s", variant);
}

/* As a package manager does it: the old file lives on for those who have it open. */
static const char *install(const char *file, const char *name)
{
	const char *path = scratch_path(name);

	output_of("cp %s %s.new && mv %s.new %s", file, path, path, path);
	return path;
}

static struct dwt_mapping mapping_of(const char *elf, int32_t pid, const char *path)
{
	struct written_mapping code = code_mapping(elf, pid, 0, LOAD_BIAS);

	return (struct dwt_mapping){ .struct_size = sizeof(struct dwt_mapping),
				     .pid = pid,
				     .start = code.start,
				     .size = code.size,
				     .file_offset = code.offset,
				     .path = path };
}

static void tell(struct dwt_mapping mapping)
{
	if (dwt_process_map(context, &mapping) != DWT_OK)
		cr_assert_fail("%s", dwt_context_error(context));
}

static struct dwt_sample reading(const char *elf, int32_t pid)
{
	return (struct dwt_sample){ .pid = pid,
				    .ip = LOAD_BIAS + symbol_address(elf, "read_weight") };
}

static struct build_id build_id_of(const char *elf)
{
	const char *digits = output_of("readelf -n %s | awk '/Build ID/ { printf $3 }'", elf);
	struct build_id id = { .size = strlen(digits) / 2 };

	for (size_t i = 0; i < id.size; i++)
		id.bytes[i] = strtoul(format("%.2s", digits + 2 * i), NULL, 16);
	return id;
}

Test(uptime, each_process_keeps_the_build_that_it_mapped)
{
	static const char *const kinds[] = { "", "-unnamed" };

	for (int i = 0; i < 4; i++) {
		const char *old = release(format("%s-old", kinds[i % 2]));
		const char *new = release(kinds[i % 2]);

		start_world();
		tell(mapping_of(old, 1, install(old, "lib.so")));
		if (i / 2)
			assert_answer(resolve(reading(old, 1)), old_answer);
		tell(mapping_of(new, 2, install(new, "lib.so")));
		assert_answer(resolve(reading(new, 2)), new_answer);
		assert_answer(resolve(reading(old, 1)), old_answer);
		cr_assert_str_eq(resolve(reading(old, 1)).module, scratch_path("lib.so"));
		dwt_process_exit(context, 1);
		cr_assert_eq(context->files.modules.count, 1);
		cr_assert_eq(context->files.descriptor_count, 1);
	}
}

Test(uptime, refuses_a_file_that_was_written_over)
{
	const char *old = release("-unnamed-old"), *new = release("-unnamed");
	const char *path = install(old, "lib.so");

	tell(mapping_of(old, 1, path));
	output_of("cp %s %s; touch -d tomorrow %s", new, path, path);
	tell(mapping_of(new, 2, path));
	assert_answer(resolve(reading(old, 1)), "build-id-mismatch");
	assert_answer(resolve(reading(new, 2)), new_answer);
}

Test(uptime, reads_a_build_from_its_other_path_once_one_is_written_over)
{
	const char *old = release("-old");
	struct dwt_sample cold = { .pid = 2, .ip = LOAD_BIAS + symbol_address(old, "the_record") };

	tell(mapping_of(old, 1, install(old, "first.so")));
	tell(mapping_of(old, 2, install(old, "second.so")));
	assert_answer(resolve(reading(old, 1)), old_answer);
	assert_answer(resolve(reading(old, 2)), old_answer);
	output_of(": >%s", scratch_path("first.so"));
	assert_answer(resolve(cold), "build-id-mismatch");
	resolve(cold);
	cr_assert_str_eq(resolve(cold).function, "the_record");
	assert_answer(resolve(reading(old, 2)), old_answer);
}

Test(uptime, refuses_a_replaced_file_that_it_had_no_descriptor_for)
{
	const char *old = release("-old");
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	context->files.descriptor_count = limit.rlim_cur;
	tell(mapping_of(old, 1, install(old, "lib.so")));
	install(release(""), "lib.so");
	assert_answer(resolve(reading(old, 1)), "build-id-mismatch");
}

static void run_user(int32_t pid, const char *library)
{
	const char *user = fixture_path("process/deploy.gcc-O2-user");
	struct dwt_mapping mapping = mapping_of(library, pid, install(library, "librecord.so"));

	mapping.start += 1 << 30;
	tell(mapping_of(user, pid, user));
	tell(mapping);
}

Test(uptime, completes_a_type_from_the_library_that_the_process_has)
{
	const char *user = fixture_path("process/deploy.gcc-O2-user");

	run_user(1, release("-old"));
	assert_answer(resolve(reading(user, 1)), old_answer);
	run_user(2, release(""));
	assert_answer(resolve(reading(user, 2)), "incomplete-type");
	dwt_process_exit(context, 1);
	assert_answer(resolve(reading(user, 2)), new_answer);
}

static struct dwt_sample map_here(const char *elf, int fd, struct dwt_mapping *mapping)
{
	struct written_mapping code = code_mapping(elf, 0, 0, 0);
	char *start = mmap(NULL, code.size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, code.offset);

	cr_assert_neq(start, MAP_FAILED);
	*mapping = mapping_of(elf, getpid(), NULL);
	mapping->start = (uintptr_t)start;
	return (struct dwt_sample){ .pid = getpid(),
				    .ip = mapping->start - code.start +
					  symbol_address(elf, "read_weight") };
}

Test(uptime, reads_a_deleted_file_and_a_memfd_after_the_process_lets_go)
{
	const char *path = install(release("-old"), "lib.so");
	int fds[] = { open(path, O_RDONLY), memfd_create("plugin", 0) };
	struct dwt_mapping deleted, in_memory;
	struct dwt_sample samples[2];

	output_of("cat %s >/proc/%d/fd/%d", release(""), getpid(), fds[1]);
	samples[0] = map_here(release("-old"), fds[0], &deleted);
	samples[1] = map_here(release(""), fds[1], &in_memory);
	install(release(""), "lib.so");
	deleted.path = path;
	in_memory.path = "/memfd:plugin (deleted)";
	for (int is_live = 0; is_live < 2; is_live++) {
		start_world();
		if (is_live) {
			cr_assert_eq(dwt_process_map_live(context, getpid(), 0), DWT_OK);
			close(fds[0]);
			close(fds[1]);
		} else {
			tell(deleted);
			tell(in_memory);
		}
		assert_answer(resolve(samples[0]), old_answer);
		assert_answer(resolve(samples[1]), new_answer);
	}
}

Test(uptime, reads_a_file_and_its_debug_file_in_a_root_that_has_moved)
{
	const char *old = release("-old"), *root = scratch_path("root");
	struct dwt_mapping mapping = mapping_of(old, 1, install(release(""), "lib.so"));

	output_of("mkdir -p %s%s && cd %s%s && objcopy --only-keep-debug %s lib.dbg && "
		  "objcopy -g --add-gnu-debuglink=lib.dbg %s lib.so",
		  root, scratch_path(""), root, scratch_path(""), old, old);
	mapping.root = root;
	tell(mapping);
	output_of("mv %s %s.gone", root, root);
	assert_answer(resolve(reading(old, 1)), old_answer);
	cr_assert_str_eq(resolve(reading(old, 1)).module, mapping.path);
}

Test(uptime, finds_a_file_or_its_debug_file_once_it_has_arrived)
{
	const char *new = release(""), *path = scratch_path("lib.so");

	tell(mapping_of(new, 1, path));
	assert_answer(resolve(reading(new, 1)), "no-file");
	output_of("objcopy --only-keep-debug %s %s.later && objcopy -g %s %s", new, path, new,
		  path);
	assert_answer(resolve(reading(new, 1)), "no-file");
	tell(mapping_of(new, 2, path));
	assert_answer(resolve(reading(new, 2)), "no-debug-info");
	output_of("mv %s.later %s.debug", path, path);
	tell(mapping_of(new, 3, path));
	assert_answer(resolve(reading(new, 3)), new_answer);
	cr_assert_eq(dwt_context_forget(context, 0, DWT_FORGET_FAILURES), DWT_OK);
	assert_answer(resolve(reading(new, 1)), new_answer);
}

Test(uptime, takes_a_file_as_a_descriptor_an_image_or_a_build_id)
{
	const char *new = release("");
	struct build_id id = build_id_of(new);
	struct dwt_mapping ways[] = { mapping_of(new, 0, NULL), mapping_of(new, 1, "/gone"),
				      mapping_of(new, 2, NULL) };
	struct dwt_module *modules[ARRAY_SIZE(ways)];
	char *image = read_file(new, &ways[1].image_size);

	ways[0].flags = DWT_MAPPING_FD;
	ways[0].fd = open(new, O_RDONLY);
	ways[1].image = image;
	ways[2].build_id = id.bytes;
	ways[2].build_id_size = id.size;
	cr_assert_eq(dwt_module_open_mapped(context, &ways[2], modules), DWT_NOT_FOUND);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		tell(ways[i]);
		cr_assert_eq(dwt_module_open_mapped(context, &ways[i], &modules[i]), DWT_OK);
		cr_assert_eq(modules[i], modules[0]);
	}
	close(ways[0].fd);
	cr_assert_eq(dwt_process_map(context, &ways[0]), DWT_INVALID_ARGUMENT);
	memset(image, 0, ways[1].image_size);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		dwt_module_drop(context, modules[i]);
	cr_assert_eq(context->files.modules.count, 0);
	for (int pid = ARRAY_SIZE(ways); pid-- > 0;)
		assert_answer(resolve(reading(new, pid)), new_answer);
	cr_assert_str_eq(resolve(reading(new, 1)).module, "/gone");
}

/* Without PIE, and under lld, offsets and addresses differ. */
Test(uptime, resolves_a_build_id_and_a_file_offset)
{
	static const char *const variants[] = { "gcc-O2-nopie", "gcc-O2-lld" };
	const char *folders[] = { scratch_path(""), NULL };

	restart_world((struct dwt_options){ .debug_dirs = folders });
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		const char *elf = fixture_path("process/data.%s", variants[i]);
		struct written_mapping code = code_mapping(elf, 0, 0, 0);
		struct build_id id = build_id_of(elf);
		const char *digits = format("%s", dwi_build_id_text(&id).digits);
		struct dwt_sample sample = { .ip = symbol_address(elf, "read_high") - code.start +
						   code.offset,
					     .build_id = id.bytes,
					     .build_id_size = id.size };

		assert_answer(resolve(sample), "no-file");
		output_of("install -D %s %s/.build-id/%.2s/%s", elf, folders[0], digits,
			  digits + 2);
		cr_assert_eq(dwt_context_forget(context, 0, DWT_FORGET_FAILURES), DWT_OK);
		assert_answer(resolve(sample), "struct limits +8 high");
		cr_assert_str_eq(resolve(sample).build_id, digits);
	}
}

enum {
	BUILDS = 40
};

/* Each has a build ID of its own, and a member that no other has. */
static const char *make_build(unsigned number)
{
	static const char *original;
	static struct build_id id;
	static size_t size;
	const char *path = scratch_path(format("build%u.so", number));
	char *bytes;

	if (!original) {
		original = read_file(release("-old"), &size);
		id = build_id_of(release("-old"));
	}
	bytes = memcpy(malloc(size), original, size);
	memcpy(memmem(bytes, size, id.bytes, id.size), &number, sizeof(number));
	memcpy(memmem(bytes, size, "legacy", 6), format("m%05u", number), 6);
	write_file(path, bytes, size);
	free(bytes);
	return path;
}

static void check_build(struct dwt_sample sample, unsigned number)
{
	sample.pid = (int32_t)number;
	assert_answer(resolve(sample), format("struct record +8 m%05u", number));
}

static struct dwt_sample map_builds(void)
{
	struct dwt_mapping mapping = mapping_of(release("-old"), 0, NULL);

	for (; mapping.pid < BUILDS; mapping.pid++) {
		mapping.path = make_build(mapping.pid);
		tell(mapping);
	}
	return reading(release("-old"), 0);
}

Test(uptime, evicts_the_least_used_modules_and_none_that_is_held)
{
	enum {
		BUDGET = 200 << 10
	};
	struct dwt_module *held, *hot;
	struct dwt_sample sample;

	restart_world((struct dwt_options){ .cache_limit = BUDGET });
	sample = map_builds();
	cr_assert_eq(dwt_module_open(context, release(""), &held), DWT_OK);
	for (unsigned i = 0; i < BUILDS; i++) {
		check_build(sample, 0);
		check_build(sample, i);
		cr_assert_lt(dwi_resolver_size(context->resolver), BUDGET * 5 / 4);
	}
	cr_assert_lt(context->files.modules.count, BUILDS / 2);
	cr_assert_str_empty(warnings);
	cr_assert_eq(dwi_space_find(&context->spaces, 0, 0, sample.ip)->file->opening, 1);
	cr_assert_eq(dwi_resolver_find(context->resolver, release(""), dwt_module_build_id(held)),
		     held);
	cr_assert_null(dwi_space_find(&context->spaces, 1, 0, sample.ip)->file->module);
	sample.pid = 1;
	cr_assert_eq(dwt_module_find(context, scratch_path("build1.so"),
				     dwi_build_id_text((struct build_id[]){ build_id_of(
							       scratch_path("build1.so")) })
					     .digits,
				     &hot),
		     DWT_OK);
	check_build(sample, 1);
}

Test(uptime, exceeds_a_budget_rather_than_thrash)
{
	struct dwt_sample sample;

	restart_world((struct dwt_options){ .cache_limit = 1 });
	sample = map_builds();
	for (unsigned i = 0; i < 10 * BUILDS; i++)
		check_build(sample, i % BUILDS);
	assert_contains(warnings, "the memory budget is exceeded");
	for (int pid = 0; pid < BUILDS; pid++)
		cr_assert_leq(dwi_space_find(&context->spaces, pid, 0, sample.ip)->file->opening,
			      2);
}

Test(uptime, forgets_the_past_of_a_live_process_and_its_files)
{
	struct dwt_mapping mapping = mapping_of(release("-old"), 1, NULL);
	struct dwt_sample sample = reading(release("-old"), 1);

	for (mapping.time = 1; mapping.time <= BUILDS; mapping.time++) {
		mapping.path = make_build(mapping.time);
		tell(mapping);
	}
	cr_assert_eq(dwt_context_forget(context, BUILDS - 1, 0), DWT_OK);
	cr_assert_eq(context->files.by_hash.count, 2);
	cr_assert_eq(context->spaces.region_count, 2);
	sample.time = BUILDS - 1;
	assert_answer(resolve(sample), format("struct record +8 m%05u", BUILDS - 1));
	sample.time--;
	assert_answer(resolve(sample), "no-mapping");
	cr_assert_eq(dwt_process_exec(context, 1, 5), DWT_INVALID_ARGUMENT);
	dwt_process_exit(context, 1);
	for (int round = 0; round < 2; round++)
		cr_assert_eq(dwt_context_forget(context, 0, 0), DWT_OK);
	cr_assert_eq(context->files.by_hash.count + context->files.modules.count, 0);
}

/* The value is FNV-1a of the bytes that docs/daemon.md lists, worked out apart from the library. */
Test(uptime, a_type_has_a_fixed_hash)
{
	const uint64_t hash = UINT64_C(0x6232cdd1a01485fd);
	const char *new = release(""), *old = release("-old");

	tell(mapping_of(old, 1, old));
	tell(mapping_of(new, 2, new));
	cr_assert_neq(dwt_type_hash(resolve(reading(old, 1)).type), hash);
	cr_assert_eq(dwt_type_hash(resolve(reading(new, 2)).type), hash);
}

Test(uptime, frees_results_only_when_told_to)
{
	struct dwt_mapping missing = mapping_of(release(""), BUILDS, NULL);
	struct dwt_sample sample;
	struct dwt_module *held;
	const char *first;

	restart_world((struct dwt_options){ .cache_limit = 1 << 20 });
	context->env.options.warn = NULL;
	sample = map_builds();
	first = resolve(sample).member;
	cr_assert_eq(dwt_context_forget(context, 0, DWT_FORGET_RESULTS), DWT_OK);
	for (int i = 0; i < 1000; i++) {
		missing.path = format("/missing/%01000d", i);
		tell(missing);
		resolve((struct dwt_sample){ .pid = BUILDS, .ip = sample.ip });
	}
	cr_assert_eq(dwt_context_forget(context, 0, 0), DWT_OK);
	cr_assert_eq(dwt_module_open(context, release(""), &held), DWT_OK);
	cr_assert_eq(dwt_context_forget(context, 0, DWT_FORGET_RESULTS), DWT_OK);
	cr_assert_str_eq(first, "m00000");
	dwt_module_drop(context, held);
	cr_assert_eq(dwt_context_forget(context, 0, DWT_FORGET_RESULTS), DWT_OK);
	cr_assert_eq(dwi_environment_results_size(&context->env), 0);
	for (unsigned i = 0; i < BUILDS; i++)
		check_build(sample, i);
}
