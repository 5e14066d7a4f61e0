/* JIT code by address and time. The test plays the compiler, in its own memory. */
#include <elf.h>
#include <time.h>
#include <unistd.h>

#include "format/jit_bytes.h"
#include "jit/timeline.h"
#include "process/context.h"
#include "support/world.h"

enum {
	PID = 77,
	CODE = 0x10000000,
	OTHER_CODE = 0x20000000,
	SECTION_DISTANCE = 0x1000,
};

struct entry {
	struct entry *next, *previous;
	const char *image;
	uint64_t size;
};

__attribute__((used)) struct {
	uint32_t version, action;
	struct entry *relevant, *first;
} __jit_debug_descriptor = { .version = 1 };

/* mov 0x18(%rdi),%rax; mov %esi,0x4(%rax); ret */
static const uint8_t machine_code[] = { 0x48, 0x8b, 0x47, 0x18, 0x89, 0x70, 0x04, 0xc3 };

static struct entry entry;
static struct bytes dump;

TestSuite(jit, .init = start_world, .fini = end_world);

/* As dwt_recording_open() leaves the context. */
static void act_as_recording(const char *path, bool is_monotonic)
{
	dwi_jit_start_recording(&context->jit,
				(struct recording_origin){ .path = path,
							   .has_clock = is_monotonic,
							   .clock = CLOCK_MONOTONIC });
}

/* The member, else the function, else the reason. */
static const char *name_at(uint64_t ip, uint64_t time)
{
	struct dwt_access access =
		resolve((struct dwt_sample){ .pid = PID, .ip = ip, .time = time });

	if (access.member)
		return access.member;
	return access.function ? access.function : dwt_reason_name(access.reason);
}

/* Makes the object the only image, with its code at that address. Returns where its data is. */
static uint64_t register_object(const char *variant, uint64_t address)
{
	size_t size;
	char *image = read_file(fixture_path("jit/method.%s", variant), &size);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
	Elf64_Shdr *sections = (Elf64_Shdr *)(image + header->e_shoff);
	uint64_t data = 0;

	for (size_t i = 0; i < header->e_shnum; i++) {
		if (!(sections[i].sh_flags & SHF_ALLOC) || !sections[i].sh_size)
			continue;
		sections[i].sh_addr = address;
		data = sections[i].sh_flags & SHF_WRITE ? address : data;
		address += SECTION_DISTANCE;
	}
	entry = (struct entry){ .image = image, .size = size };
	__jit_debug_descriptor.first = &entry;
	return data;
}

static bool read_own_memory(void *data, uint64_t address, void *buffer, size_t size)
{
	const struct {
		const void *start;
		size_t size;
	} objects[] = { { &__jit_debug_descriptor, sizeof(__jit_debug_descriptor) },
			{ &entry, sizeof(entry) },
			{ entry.image, entry.size } };

	(void)data;
	if (address == CODE && size <= sizeof(machine_code))
		return memcpy(buffer, machine_code, size);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		if (address == (uintptr_t)objects[i].start && size <= objects[i].size)
			return memcpy(buffer, objects[i].start, size);
	return false;
}

static enum dwt_status try_update(uint64_t time, size_t *count)
{
	const struct dwt_jit_source source = { .struct_size = sizeof(source),
					       .pid = PID,
					       .runtime_descriptor =
						       (uintptr_t)&__jit_debug_descriptor,
					       .read = read_own_memory };

	return dwt_jit_update(context, &source, time, count);
}

static size_t update(uint64_t time)
{
	size_t count;

	cr_assert_eq(try_update(time, &count), DWT_OK, "%s", dwt_context_error(context));
	return count;
}

Test(jit, a_registered_image_gives_variable_type_and_member)
{
	static const char *const variants[] = { "gcc-O2", "clang-O2" };

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		uint64_t data = register_object(variants[i], CODE);
		struct dwt_access access;

		cr_assert_eq(update(0), 1);
		access = resolve((struct dwt_sample){ .pid = PID, .ip = CODE });
		cr_assert_eq(access.reason, DWT_REASON_OK, "%s", dwt_reason_name(access.reason));
		cr_assert_str_eq(dwt_type_name(access.type), "struct cell");
		cr_assert_str_eq(access.member, "next");
		cr_assert_str_eq(access.variable, "cell");
		cr_assert(access.flags & DWT_ACCESS_JIT);

		access = resolve((struct dwt_sample){ .pid = PID,
						      .ip = CODE,
						      .flags = DWT_SAMPLE_HAS_ADDRESS,
						      .data_address = data + 8 });
		cr_assert_str_eq(access.variable, "first_cell");
	}
	__jit_debug_descriptor.first = NULL;
	cr_assert_eq(update(0), 0);
	cr_assert_str_eq(name_at(CODE, 0), "no-mapping");
}

Test(jit, code_that_an_image_leaves_out_comes_from_the_process)
{
	Elf64_Shdr *section;

	register_object("gcc-O2", CODE);
	section = (Elf64_Shdr *)(entry.image + ((const Elf64_Ehdr *)entry.image)->e_shoff);
	while (section->sh_addr != CODE)
		section++;
	section->sh_type = SHT_NOBITS;
	update(0);
	cr_assert_eq(resolve((struct dwt_sample){ .pid = PID, .ip = CODE }).displacement, 0x18);
}

static void register_remove_and_replace(void)
{
	update(100);
	register_object("gcc-O2", CODE);
	update(200);
	update(300);
	register_object("clang-O2", CODE);
	update(400);
	__jit_debug_descriptor.first = NULL;
	update(500);
}

static void expect_that_history(void)
{
	cr_assert_str_eq(name_at(CODE, 50), "no-mapping");
	cr_assert_str_eq(name_at(CODE, 150), "next");
	cr_assert_str_eq(name_at(CODE, 350), "jit-reused");
	cr_assert_str_eq(name_at(CODE, 450), "next");
	cr_assert_str_eq(name_at(CODE, 550), "no-mapping");
}

Test(jit, follows_registration_and_removal)
{
	register_remove_and_replace();
	expect_that_history();
}

Test(jit, a_cyclic_list_is_an_error_and_still_gives_its_images)
{
	register_object("gcc-O2", CODE);
	update(0);
	register_object("gcc-O2", OTHER_CODE);
	entry.next = &entry;
	cr_assert_eq(try_update(0, NULL), DWT_MALFORMED);
	cr_assert(strstr(dwt_context_error(context), "process 77: the JIT list is cyclic"));
	cr_assert_str_eq(name_at(OTHER_CODE, 0), "next");
	cr_assert_str_eq(name_at(CODE, 0), "next");
}

Test(jit, an_image_that_is_no_elf_file_is_a_warning)
{
	entry = (struct entry){ .image = "a format for a plug-in", .size = 22 };
	__jit_debug_descriptor.first = &entry;
	update(0);
	cr_assert(strstr(warnings, "no ELF file"));
}

Test(jit, finds_the_descriptor_of_a_live_process)
{
	struct dwt_jit_source source = { .struct_size = sizeof(source),
					 .pid = getpid(),
					 .libraries = (const char *const[]){ "libc.so", NULL } };
	struct dwt_access access = { .struct_size = sizeof(access) };
	size_t count;

	register_object("gcc-O2", CODE);
	cr_assert_eq(dwt_process_map_live(context, source.pid, 0), DWT_OK);
	cr_assert_eq(dwt_jit_update(context, &source, 0, NULL), DWT_NOT_FOUND);
	source.libraries = NULL;
	cr_assert_eq(dwt_jit_update(context, &source, 0, NULL), DWT_OK);
	cr_assert_eq(dwt_process_resolve(context, source.pid, 0, CODE, &access, 1, &count), DWT_OK);
	cr_assert_str_eq(access.member, "next");
}

Test(jit, a_child_has_its_parents_code_until_it_execs)
{
	register_object("gcc-O2", CODE);
	update(100);
	cr_assert_eq(dwt_process_fork(context, 78, 200, PID), DWT_OK);
	__jit_debug_descriptor.first = NULL;
	update(300);
	cr_assert_eq(dwt_process_exec(context, 78, 500), DWT_OK);
	cr_assert(resolve((struct dwt_sample){ .pid = 78, .ip = CODE, .time = 400 }).member);
	cr_assert_not(resolve((struct dwt_sample){ .pid = 78, .ip = CODE, .time = 600 }).member);
}

Test(jit, saved_images_serve_their_own_recording_only)
{
	const char *recording = scratch_path("perf.data"), *saved = scratch_path("perf.data.jit");

	write_file(recording, "one recording", 13);
	register_remove_and_replace();
	cr_assert_eq(dwt_jit_save(context, recording), DWT_OK);
	act_as_recording(recording, true);
	expect_that_history();

	cr_assert_eq(truncate(saved, 100), 0);
	act_as_recording(recording, true);
	cr_assert_str_eq(name_at(CODE, 150), "no-mapping");
	cr_assert(strstr(warnings, "perf.data.jit: cut short"));

	write_file(recording, "two recording", 13);
	act_as_recording(recording, true);
	cr_assert_str_eq(name_at(CODE, 150), "no-mapping");
	cr_assert(strstr(warnings, "perf.data.jit: saved for another recording"));

	cr_assert_eq(dwt_jit_save(context, recording), DWT_OK);
	cr_assert_neq(access(saved, F_OK), 0, "with no images to save, the old ones go");
}

/* "first" is loaded at 100 and moves at 200; "second" takes its old place at 300. */
static void map_dump(const char *mapped_path, uint64_t flags)
{
	const struct dump_line lines[] = { { 0, 7, "a.js", 0 }, { 4, 8, "a.js", 0 } };
	const struct dwt_mapping mapping = { .struct_size = sizeof(mapping),
					     .pid = PID,
					     .start = 0x1000,
					     .size = 0x1000,
					     .path = mapped_path };

	dump.size = 0;
	put_dump_header(&dump, 0, flags);
	put_dump_lines(&dump, CODE, lines, ARRAY_SIZE(lines));
	put_dump_load(&dump, 100, CODE, "first", machine_code, sizeof(machine_code));
	put_dump_move(&dump, 200, CODE, OTHER_CODE, sizeof(machine_code));
	put_dump_load(&dump, 300, CODE, "second", machine_code, sizeof(machine_code));
	write_file(scratch_path("jit-77.dump"), dump.data, dump.size);
	cr_assert_eq(dwt_process_map(context, &mapping), DWT_OK);
}

Test(jit, dumped_code_gives_function_line_and_access)
{
	struct dwt_access access;

	map_dump(scratch_path("jit-77.dump"), 0);
	access = resolve((struct dwt_sample){
		.pid = PID, .ip = OTHER_CODE + 7, .time = 250, .skid = DWT_SKID_ONE });
	cr_assert_eq(access.reason, DWT_REASON_JIT_NO_TYPES, "%s", dwt_reason_name(access.reason));
	cr_assert_str_eq(format("%s %s:%u", access.function, access.file, access.line),
			 "first a.js:8");
	cr_assert(access.size == 4 && access.displacement == 4);
	cr_assert(access.direction == DWT_DIRECTION_WRITE && (access.flags & DWT_ACCESS_JIT));
	access = resolve((struct dwt_sample){
		.pid = PID, .ip = CODE + 4, .time = 150, .skid = DWT_SKID_ONE });
	cr_assert(access.line == 7 && access.size == 8 && access.displacement == 0x18);
}

Test(jit, dumped_code_is_found_by_time_and_as_the_file_grows)
{
	map_dump(scratch_path("jit-77.dump"), 0);
	cr_assert_str_eq(name_at(CODE, 50), "no-mapping");
	cr_assert_str_eq(name_at(CODE, 150), "first");
	cr_assert_str_eq(name_at(CODE, 250), "no-mapping");
	cr_assert_str_eq(name_at(CODE, 350), "second");
	put_dump_load(&dump, 400, CODE, "third", machine_code, sizeof(machine_code));
	write_file(scratch_path("jit-77.dump"), dump.data, dump.size);
	update(0);
	cr_assert_str_eq(name_at(CODE, 0), "third");
}

Test(jit, another_clock_gives_only_addresses_that_were_used_once)
{
	act_as_recording(scratch_path("perf.data"), false);
	map_dump("/elsewhere/jit-77.dump", 0); /* it has been copied along with the recording */
	cr_assert_str_eq(name_at(OTHER_CODE, 1), "first");
	cr_assert_str_eq(name_at(CODE, 150), "jit-reused");
	cr_assert(strstr(warnings, "-k mono"));
}

Test(jit, the_cpu_counter_is_turned_into_perfs_clock)
{
	act_as_recording(NULL, false);
	context->jit.origin.time_conversion =
		(struct perf_time_conversion){ .shift = 3, .multiplier = 4, .zero = 1000 };
	map_dump(scratch_path("jit-77.dump"), 1);
	cr_assert_str_eq(name_at(CODE, 1049), "no-mapping");
	cr_assert_str_eq(name_at(CODE, 1050), "first");
	cr_assert_str_eq(name_at(CODE, 1150), "second");
}

Test(jit, a_perf_map_gives_names)
{
	restart_world((struct dwt_options){ .sysroot = scratch_path("") });
	output_of("mkdir %s && printf '1000 10 old\\n2000 10 same\\n2000 10 same\\n1000 8 new' >%s",
		  scratch_path("tmp"), scratch_path("tmp/perf-77.map"));
	cr_assert_str_eq(name_at(0x1004, 0), "new");
	cr_assert_eq(resolve((struct dwt_sample){ .pid = PID, .ip = 0x1004 }).reason,
		     DWT_REASON_JIT_NO_TYPES);
	act_as_recording(NULL, true);
	cr_assert_str_eq(name_at(0x1004, 1), "jit-reused");
	cr_assert_str_eq(name_at(0x200f, 1), "same");
	cr_assert_str_eq(name_at(0x2010, 1), "no-mapping");
}

Test(jit, the_timeline_agrees_with_a_plain_search)
{
	struct timeline_range ranges[150] = { 0 };
	struct timeline timeline = { 0 };
	uint64_t seed = 1;

	for (size_t count = 1; count <= ARRAY_SIZE(ranges); count++) {
		struct timeline_range *added = &ranges[count - 1];

		added->since = next_random(&seed) % 20;
		added->low = 1 + next_random(&seed) % 300;
		added->high = added->low + next_random(&seed) % 40;
		added->item.pointer = added;
		cr_assert(dwi_timeline_add(&timeline, *added));
		for (uint64_t address = 0; address < 350; address++) {
			const struct timeline_range *latest = NULL;
			uint64_t time = next_random(&seed) % 21;
			struct timeline_match match;
			size_t rivals = 0;

			for (const struct timeline_range *range = ranges; range <= added; range++) {
				if (address < range->low || address >= range->high)
					continue;
				rivals++;
				if (range->since <= time &&
				    (!latest || range->since >= latest->since))
					latest = range;
			}
			if (dwi_timeline_find(&timeline, address, time, &match) != DWT_OK ||
			    match.rivals != rivals ||
			    (match.range ? match.range->item.pointer : NULL) != latest)
				cr_assert_fail("%zu ranges", count);
		}
	}
	dwi_timeline_free(&timeline);
}
