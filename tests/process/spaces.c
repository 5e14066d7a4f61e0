/* Address spaces over time, and the files that they map. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process/context.h"
#include "support/world.h"

static const char high[] = "struct limits +8 high";

TestSuite(spaces, .init = start_world, .fini = end_world);

static const char *program(void)
{
	return fixture_path("process/data.gcc-O2");
}

static struct dwt_sample sample_at(const char *elf, int32_t pid, uint64_t time)
{
	return (struct dwt_sample){ .pid = pid,
				    .time = time,
				    .ip = LOAD_BIAS + symbol_address(elf, "read_high") };
}

/* Under lld, a segment's offset differs from its address, and segments share pages of the file. */
Test(spaces, finds_the_bias_whatever_the_linker)
{
	static const char *const variants[] = { "gcc-O2", "clang-O2", "gcc-O2-lld",
						"gcc-O2-nopie" };

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		const char *elf = fixture_path("process/data.%s", variants[i]);
		uint64_t bias = strstr(elf, "nopie") ? 0 : LOAD_BIAS;
		struct dwt_sample sample = { .pid = i,
					     .ip = bias + symbol_address(elf, "read_high") };

		map(code_mapping(elf, i, 0, bias));
		assert_answer(resolve(sample), high);
		cr_assert_str_eq(resolve(sample).module, elf);
	}
}

Test(spaces, follows_fork_exec_and_exit)
{
	const char *elf = program();

	map(code_mapping(elf, 1, 10, LOAD_BIAS));
	cr_assert_eq(dwt_process_fork(context, 2, 20, 1), DWT_OK);
	cr_assert_eq(dwt_process_unmap(context, 1, 30, 0, UINT64_MAX), DWT_OK);
	cr_assert_eq(dwt_process_exec(context, 2, 40), DWT_OK);
	assert_answer(resolve(sample_at(elf, 1, 9)), "no-mapping");
	assert_answer(resolve(sample_at(elf, 1, 29)), high);
	assert_answer(resolve(sample_at(elf, 1, 30)), "no-mapping");
	assert_answer(resolve(sample_at(elf, 2, 19)), "no-mapping");
	assert_answer(resolve(sample_at(elf, 2, 39)), high);
	assert_answer(resolve(sample_at(elf, 2, 0)), "no-mapping");
	dwt_process_exit(context, 2);
	assert_answer(resolve(sample_at(elf, 2, 39)), "no-mapping");
}

enum {
	PIDS = 3,
	PAGE_COUNT = 24,
	STEPS = 600,
};

struct random_change {
	uint64_t time;
	unsigned pid, kind, start, size;
};

static void tell_change(const struct random_change *change)
{
	enum dwt_status status = DWT_OK;

	if (change->kind == 0)
		status = dwt_process_fork(context, change->pid, change->time,
					  (change->pid + 1) % PIDS);
	else if (change->kind == 1)
		status = dwt_process_exec(context, change->pid, change->time);
	else if (change->kind < 6)
		status = dwt_process_unmap(context, change->pid, change->time, change->start,
					   change->size);
	else
		map((struct written_mapping){ .pid = change->pid,
					      .time = change->time,
					      .start = change->start,
					      .size = change->size,
					      .offset = change->time * 100,
					      .path = change->kind % 2 ? "[vdso]" : NULL });
	if (status != DWT_OK)
		cr_assert_fail("%s", dwt_context_error(context));
}

/* Changes the model: for each page, the file offset there plus 1, or 0. */
static struct random_change change_at_random(uint64_t *seed, uint64_t time,
					     uint64_t pages[PIDS][PAGE_COUNT])
{
	unsigned pid = next_random(seed) % PIDS, parent = (pid + 1) % PIDS;
	unsigned start = next_random(seed) % PAGE_COUNT, kind = next_random(seed) % 16;
	unsigned size = 1 + next_random(seed) % (PAGE_COUNT - start);

	if (kind == 0)
		memcpy(pages[pid], pages[parent], sizeof(pages[pid]));
	else if (kind == 1)
		memset(pages[pid], 0, sizeof(pages[pid]));
	for (unsigned i = 0; kind > 1 && i < size; i++)
		pages[pid][start + i] = kind < 6 ? 0 : time * 100 + i + 1;
	return (struct random_change){ time, pid, kind, start, size };
}

static uint64_t model[STEPS][PIDS][PAGE_COUNT];

static void compare_with_model(unsigned first_time)
{
	cr_assert_eq(dwi_spaces_settle(context), DWT_OK);
	for (unsigned time = first_time; time < STEPS; time++)
		for (unsigned i = 0; i < PIDS * PAGE_COUNT; i++) {
			unsigned pid = i / PAGE_COUNT, page = i % PAGE_COUNT;
			const struct mapped_region *found =
				dwi_space_find(&context->spaces, pid, time, page);

			if ((found ? found->file_offset + page - found->start + 1 : 0) !=
			    model[time][pid][page])
				cr_assert_fail("time %u, pid %u, page %u", time, pid, page);
		}
}

static void exit_all(void)
{
	for (int pid = 0; pid < PIDS; pid++)
		dwt_process_exit(context, pid);
	cr_assert_eq(context->spaces.region_count + context->spaces.change_count, 0);
	cr_assert_eq(context->files.by_hash.count, 0);
}

Test(spaces, agrees_with_a_page_table_at_every_past_time)
{
	uint64_t seed = 3;

	for (uint64_t time = 1; time < STEPS; time++) {
		memcpy(model[time], model[time - 1], sizeof(model[time]));
		for (int i = next_random(&seed) % 3; i > 0; i--)
			tell_change((struct random_change[]){
				change_at_random(&seed, time, model[time]) });
	}
	compare_with_model(1);
	cr_assert_eq(dwt_context_forget(context, STEPS / 2, 0), DWT_OK);
	compare_with_model(STEPS / 2);
	exit_all();
}

Test(spaces, puts_changes_in_their_place_whatever_their_order)
{
	static struct random_change changes[STEPS];

	for (uint64_t round = 1, seed = 5; round <= 24; round++) {
		uint64_t reach = round * round;

		for (uint64_t time = 1; time < STEPS; time++) {
			uint64_t place = time - next_random(&seed) % MIN(time, reach + 1);

			memcpy(model[time], model[time - 1], sizeof(model[time]));
			changes[time] = changes[place];
			changes[place] = change_at_random(&seed, time, model[time]);
		}
		for (size_t i = 1; i < STEPS; i++) {
			tell_change(&changes[i]);
			if (next_random(&seed) % (round % 4 * 10 + 1) == 0)
				resolve((struct dwt_sample){ .pid = PIDS });
		}
		compare_with_model(1);
		exit_all();
	}
}

Test(spaces, shares_mappings_and_modules_among_ten_thousand_processes)
{
	struct dwt_sample sample = sample_at(program(), 0, 0);

	map(code_mapping(program(), 0, 1, LOAD_BIAS));
	for (sample.pid = 1; sample.pid <= 10000; sample.pid++)
		if (dwt_process_fork(context, sample.pid, sample.pid + 1, sample.pid - 1) !=
			    DWT_OK ||
		    resolve(sample).reason != DWT_REASON_OK)
			cr_assert_fail("process %d", sample.pid);
	cr_assert_eq(context->spaces.region_count, 1);
}

Test(spaces, opens_a_file_once_and_again_after_a_drop)
{
	const char *elf = program(), *link = scratch_path("link");
	struct dwt_module *module, *again;
	const struct dwt_type *type;

	cr_assert_eq(symlink(elf, link), 0);
	cr_assert_eq(dwt_module_open(context, elf, &module), DWT_OK);
	cr_assert_eq(dwt_module_open(context, link, &again), DWT_OK);
	cr_assert_eq(module, again);
	map(code_mapping(elf, 1, 0, LOAD_BIAS));
	type = resolve(sample_at(elf, 1, 0)).type;
	dwt_module_drop(context, module);
	cr_assert_not_null(dwt_module_build_id(again));
	dwt_module_drop(context, again);
	cr_assert_str_eq(dwt_type_name(type), "struct limits");
	cr_assert_eq(resolve(sample_at(elf, 1, 0)).type, type);
}

Test(spaces, tells_each_unusable_file_once)
{
	static const struct {
		const char *maker, *reason;
	} cases[] = {
		{ "true", "no-file" },
		{ "touch $to", "no-file" },
		{ "mkfifo $to", "no-file" },
		{ "echo this is no ELF file >$to", "no-file" },
		{ "head -c 100 $from >$to", "no-file" },
		{ "strip -o $to $from", "no-debug-info" },
	};
	struct written_mapping mapping = code_mapping(program(), 1, 0, LOAD_BIAS);
	struct dwt_sample sample = sample_at(program(), 1, 0);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		mapping.path = scratch_path(format("file%zu", i));
		output_of("from=%s to=%s; %s", program(), mapping.path, cases[i].maker);
		warnings = "";
		map(mapping);
		cr_assert_str_empty(warnings, "opened before it was needed");
		assert_answer(resolve(sample), cases[i].reason);
		cr_assert_str_eq(resolve(sample).module, mapping.path);
		assert_contains(warnings, format("%s: ", mapping.path));
		assert_contains(warnings, "; ");
		cr_assert_str_eq(strchr(warnings, '\n'), "\n", "%s", warnings);
	}
}

Test(spaces, maps_a_live_process)
{
	const char *elf = program();
	struct written_mapping code = code_mapping(elf, 0, 0, 0);
	FILE *file = fopen(elf, "r");
	char *start = mmap(NULL, code.size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file),
			   code.offset);
	struct dwt_sample sample = { .pid = getpid(),
				     .ip = (uintptr_t)start - code.start +
					   symbol_address(elf, "read_high") };

	fclose(file);
	cr_assert_neq(start, MAP_FAILED);
	cr_assert_eq(dwt_process_map_live(context, getpid(), 0), DWT_OK);
	assert_answer(resolve(sample), high);
	munmap(start, code.size);
	cr_assert_eq(dwt_process_map_live(context, getpid(), 0), DWT_OK);
	cr_assert_neq(resolve(sample).reason, DWT_REASON_OK);
	cr_assert_eq(dwt_process_map_live(context, INT32_MAX, 0), DWT_NOT_FOUND);
}

Test(spaces, takes_batches_of_older_and_newer_structs)
{
	struct {
		struct dwt_sample known;
		uint64_t later;
	} samples[2] = { { sample_at(program(), 1, 0), 0 }, { sample_at(program(), 2, 0), 0 } };
	struct {
		size_t struct_size;
		enum dwt_reason reason;
		enum dwt_evidence evidence;
	} accesses[2] = { { .struct_size = sizeof(accesses[0]) } };
	void *older = accesses;

	map(code_mapping(program(), 1, 0, LOAD_BIAS));
	cr_assert_eq(dwt_resolve_samples(context, &samples->known, 2, older), DWT_INVALID_ARGUMENT);
	samples->known.struct_size = sizeof(samples[0]);
	cr_assert_eq(dwt_resolve_samples(context, &samples->known, 2, older), DWT_OK);
	cr_assert_eq(accesses[0].evidence, DWT_EVIDENCE_VARIABLE);
	cr_assert_eq(accesses[1].reason, DWT_REASON_NO_MAPPING);
	samples[1].later = 1;
	cr_assert_eq(dwt_resolve_samples(context, &samples->known, 2, older), DWT_INVALID_ARGUMENT);
}

Test(spaces, tells_samples_at_one_address_apart_by_their_skid)
{
	struct dwt_sample sample = sample_at(program(), 1, 0);

	map(code_mapping(program(), 1, 0, LOAD_BIAS));
	for (int round = 0; round < 2; round++) {
		sample.skid = DWT_SKID_NONE;
		assert_answer(resolve(sample), high);
		/* Nothing in the function ran before its first instruction. */
		sample.skid = DWT_SKID_ONE;
		cr_assert_neq(resolve(sample).reason, DWT_REASON_OK);
	}
}
