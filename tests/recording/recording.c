/* From synthetic recordings to samples and answers. */
#include <linux/hw_breakpoint.h>

#include "support/world.h"

#define KERNEL_SLIDE UINT64_C(0x1e00000)
#define MODULE_BASE UINT64_C(0xffffffffc0a00000)

static struct dwt_recording *recording;

static void end(void)
{
	dwt_recording_close(recording);
	end_world();
}

TestSuite(recording, .init = start_world, .fini = end);

static const struct dwt_sample *next_sample(void)
{
	const struct dwt_sample *sample;

	cr_assert_eq(dwt_recording_next(recording, &sample), DWT_OK);
	return sample;
}

static void open_written(const struct perf_writer *writer)
{
	dwt_recording_close(recording);
	cr_assert_eq(dwt_recording_open(context, save_recording(writer, "a"), &recording), DWT_OK);
}

static const struct dwt_sample *convert(struct written_event event, const char *architecture,
					struct written_sample sample)
{
	struct perf_writer *writer = new_writer();

	writer->events[0] = event;
	writer->architecture = architecture;
	write_sample(writer, sample);
	open_written(writer);
	return next_sample();
}

static struct dwt_event event_at(size_t index)
{
	struct dwt_event event = { .struct_size = sizeof(event) };

	cr_assert_eq(dwt_recording_event(recording, index, &event), DWT_OK);
	return event;
}

static const char *build_id_of(const char *elf)
{
	return output_of("readelf -n %s | sed -n 's/.*Build ID: //p' | tr -d '\\n'", elf);
}

Test(recording, gives_each_kind_of_event_its_skid)
{
	static const struct {
		struct written_event event;
		const char *architecture, *name;
		uint16_t misc;
		enum dwt_skid skid;
	} cases[] = {
		{ { .type = PERF_TYPE_SOFTWARE }, NULL, "cpu-clock", 0, DWT_SKID_ONE },
		{ { .type = PERF_TYPE_SOFTWARE, .precise_ip = 3 },
		  NULL,
		  "cpu-clock:ppp",
		  0,
		  DWT_SKID_ONE },
		{ { .type = PERF_TYPE_SOFTWARE, .config = 2 },
		  NULL,
		  "page-faults",
		  0,
		  DWT_SKID_NONE },
		{ { .config = 3 }, NULL, "cache-misses", 0, DWT_SKID_MANY },
		{ { .precise_ip = 1 }, NULL, "cycles:p", 0, DWT_SKID_ONE },
		{ { .precise_ip = 1 }, NULL, "cycles:p", PERF_RECORD_MISC_EXACT_IP, DWT_SKID_NONE },
		{ { .precise_ip = 2 }, NULL, "cycles:pp", 0, DWT_SKID_NONE },
		{ { .type = PERF_TYPE_BREAKPOINT, .breakpoint_type = HW_BREAKPOINT_RW },
		  NULL,
		  "breakpoint",
		  0,
		  DWT_SKID_ONE },
		{ { .type = PERF_TYPE_BREAKPOINT, .breakpoint_type = HW_BREAKPOINT_RW },
		  "aarch64",
		  "breakpoint",
		  0,
		  DWT_SKID_NONE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct written_sample sample = { .misc = cases[i].misc };

		cr_assert_eq(convert(cases[i].event, cases[i].architecture, sample)->skid,
			     cases[i].skid, "case %zu", i);
		cr_assert_eq(event_at(0).skid, cases[i].skid, "case %zu", i);
		cr_assert_str_eq(event_at(0).name, cases[i].name);
	}
}

Test(recording, lets_the_skid_be_overridden)
{
	struct perf_writer *writer = new_writer();

	write_sample(writer, (struct written_sample){ 0 });
	open_written(writer);
	dwt_recording_set_skid(recording, DWT_SKID_MANY);
	cr_assert_eq(next_sample()->skid, DWT_SKID_MANY);
	assert_contains(event_at(0).skid_reason, "overridden");
}

Test(recording, decodes_the_data_source)
{
	static const struct {
		uint64_t source;
		enum dwt_direction direction;
		enum dwt_cache_level level;
		bool is_hitm;
	} cases[] = {
		{ PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L2),
		  DWT_DIRECTION_READ, DWT_LEVEL_L2, false },
		{ PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVLNUM, L3) | PERF_MEM_S(SNOOP, HITM),
		  DWT_DIRECTION_READ, DWT_LEVEL_L3, true },
		/* Arm: a peer had the line, clean or dirty. */
		{ PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVLNUM, L2) | PERF_MEM_S(SNOOPX, PEER),
		  DWT_DIRECTION_READ, DWT_LEVEL_L2, false },
		/* Zen 2 and 3: the local L3. */
		{ PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVLNUM, ANY_CACHE) | PERF_MEM_S(LVL, HIT) |
			  PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVL, REM_CCE1),
		  DWT_DIRECTION_READ, DWT_LEVEL_L3, false },
		{ PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE),
		  DWT_DIRECTION_READ, DWT_LEVEL_REMOTE, false },
		{ PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1),
		  DWT_DIRECTION_WRITE, DWT_LEVEL_UNKNOWN, false },
		{ PERF_MEM_S(OP, NA) | PERF_MEM_S(LVLNUM, NA), DWT_DIRECTION_NONE,
		  DWT_LEVEL_UNKNOWN, false },
	};
	const struct written_event event = { .precise_ip = 2,
					     .fields = USUAL_FIELDS | PERF_SAMPLE_ADDR |
						       PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct written_sample written = { .address = 64,
						  .weight = 9,
						  .data_source = cases[i].source };
		const struct dwt_sample *sample = convert(event, NULL, written);

		cr_assert_eq(sample->direction, cases[i].direction, "case %zu", i);
		cr_assert_eq(sample->level, cases[i].level, "case %zu", i);
		cr_assert_eq(!!(sample->flags & DWT_SAMPLE_HITM), cases[i].is_hitm, "case %zu", i);
		/* A cycle has an address only if it was a load's or a store's. */
		cr_assert_eq(sample->data_address, cases[i].direction ? 64 : 0, "case %zu", i);
		cr_assert(sample->weight == 9 && sample->period == 1000);
	}
}

/* As in the kernel's asm/perf_regs.h, RISC-V has the PC first, and PowerPC has it at 32. */
Test(recording, knows_the_registers_and_lines_of_riscv64_and_ppc64)
{
	enum {
		PERF_REG_POWERPC_LINK = 36
	};
	struct written_event event = { .type = PERF_TYPE_SOFTWARE,
				       .register_mask = UINT32_MAX,
				       .fields = USUAL_FIELDS | PERF_SAMPLE_REGS_USER };
	struct dwt_recording_summary summary = { .struct_size = sizeof(summary) };
	const struct dwt_sample *sample;
	uint64_t registers[43];

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = 100 + i;
	sample = convert(event, "riscv64",
			 (struct written_sample){ .ip = 100, .registers = registers });
	cr_assert_eq(sample->register_mask, 0xfffffffe);
	cr_assert_arr_eq(sample->registers + 1, registers + 1, 31 * sizeof(*registers));

	event.register_mask = (UINT64_C(1) << ARRAY_SIZE(registers)) - 1;
	sample = convert(event, "ppc64le",
			 (struct written_sample){ .ip = 132, .registers = registers });
	cr_assert_eq(sample->register_mask, 0x1ffffffff);
	cr_assert_arr_eq(sample->registers, registers, 32 * sizeof(*registers));
	cr_assert_eq(sample->registers[32], registers[PERF_REG_POWERPC_LINK]);
	cr_assert_eq(dwt_recording_summary(recording, &summary), DWT_OK);
	cr_assert_eq(summary.cache_line_size, 128);
}

Test(recording, renumbers_registers_and_finds_callers)
{
	/* In the kernel's order: ax, bx, cx, dx, si, di, bp, sp, ip, flags, cs, ss, r8 to r15. */
	static const uint64_t registers[] = { 0,  3,  2, 1, 4,	5,  6,	7,  16, 99,
					      99, 99, 8, 9, 10, 11, 12, 13, 14, 15 };
	static const uint64_t chain[] = {
		PERF_CONTEXT_KERNEL, 50, 51, PERF_CONTEXT_USER, 16, 61, 62
	};
	struct written_event event = { .type = PERF_TYPE_SOFTWARE,
				       .register_mask = 0xff0fff,
				       .fields = USUAL_FIELDS | PERF_SAMPLE_REGS_USER |
						 PERF_SAMPLE_CALLCHAIN };
	struct written_sample written = {
		.ip = 16, .registers = registers, .chain = chain, .chain_length = ARRAY_SIZE(chain)
	};
	const struct dwt_sample *sample = convert(event, NULL, written);

	cr_assert_eq(sample->register_mask, 0x1ffff);
	for (uint64_t i = 0; i <= 16; i++)
		cr_assert_eq(sample->registers[i], i);
	cr_assert(sample->caller_count == 2 && sample->callers[0] == 61);

	/* The process's registers say nothing of a sample in the kernel. */
	written.misc = PERF_RECORD_MISC_KERNEL;
	sample = convert(event, NULL, written);
	cr_assert(!sample->register_mask && sample->caller_count == 4 && sample->callers[0] == 51 &&
		  sample->callers[2] == 61);

	/* Nor do those that PEBS takes after an instruction give its address. */
	written.misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP;
	cr_assert_eq(convert(event, NULL, written)->register_mask, 1 << 6 | 1 << 7);
}

Test(recording, ibs_gives_nothing_to_find_a_caller_with)
{
	static const uint64_t registers[20] = { [7] = 4096, [8] = 16 };
	static const uint64_t chain[] = { PERF_CONTEXT_USER, 16, 61 };
	static const struct {
		const char *name, *processor;
		bool is_ibs;
	} cases[] = {
		{ "ibs_op//GH", NULL, true },
		{ "cycles:pp", "AuthenticAMD,25,1,1", true },
		{ "cycles:pp", "GenuineIntel,6,85,4", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct perf_writer *writer = new_writer();
		const struct dwt_sample *sample;

		writer->processor = cases[i].processor;
		writer->events[0] = (struct written_event){
			.name = cases[i].name,
			.precise_ip = 2,
			.register_mask = 0xff0fff,
			.fields = USUAL_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
				  PERF_SAMPLE_CALLCHAIN,
		};
		write_sample(writer, (struct written_sample){ .ip = 16,
							      .registers = registers,
							      .chain = chain,
							      .chain_length = ARRAY_SIZE(chain),
							      .stack = "a return address" });
		open_written(writer);
		sample = next_sample();
		cr_assert_eq(!sample->register_mask, cases[i].is_ibs, "case %zu", i);
		cr_assert_eq(!sample->stack_size, cases[i].is_ibs, "case %zu", i);
		cr_assert_eq(!sample->caller_count, cases[i].is_ibs, "case %zu", i);
		cr_assert_eq(!(event_at(0).fields & DWT_EVENT_STACK), cases[i].is_ibs);
	}
}

Test(recording, the_leader_of_the_loads_has_no_loads)
{
	struct dwt_recording_summary summary = { .struct_size = sizeof(summary) };
	struct perf_writer *writer = new_writer();
	const struct dwt_sample *sample;

	writer->event_count = 2;
	writer->events[0] = (struct written_event){ .name = "cpu/mem-loads-aux/" };
	writer->events[1] = (struct written_event){ .name = "cpu/mem-loads,ldlat=30/P" };
	for (unsigned event = 0; event < 2; event++)
		write_sample(writer, (struct written_sample){ .event = event, .time = 1 + event });
	open_written(writer);
	cr_assert_eq(next_sample()->event, 1);
	cr_assert_eq(dwt_recording_next(recording, &sample), DWT_NOT_FOUND);
	cr_assert_eq(dwt_recording_summary(recording, &summary), DWT_OK);
	cr_assert(summary.sample_records == 2 && summary.repeated_samples == 1);
}

Test(recording, counts_an_spe_operation_once)
{
	static const char *const names[] = { "l1d-access", "tlb-access", "memory" };

	for (size_t events = 2; events <= 3; events++) {
		struct dwt_recording_summary summary = { .struct_size = sizeof(summary) };
		struct perf_writer *writer = new_writer();
		const struct dwt_sample *sample;

		writer->event_count = events;
		for (size_t i = 0; i < events; i++)
			writer->events[i] = (struct written_event){ .name = names[i] };
		for (unsigned i = 0; i < 5 * events; i++)
			write_sample(writer, (struct written_sample){ .event = i % events,
								      .time = 1 + i / events });
		open_written(writer);
		for (int i = 0; i < 5; i++)
			cr_assert_eq(next_sample()->skid, DWT_SKID_NONE);
		cr_assert_eq(dwt_recording_next(recording, &sample), DWT_NOT_FOUND);
		cr_assert_eq(event_at(events == 3 ? 2 : 0).samples, 5);
		cr_assert_eq(dwt_recording_summary(recording, &summary), DWT_OK);
		cr_assert_eq(summary.sample_records, 5 * events);
		cr_assert_eq(summary.repeated_samples, 5 * (events - 1));
	}
}

Test(recording, warns_of_losses_and_of_hardware_trace)
{
	struct perf_writer *writer = new_writer();

	write_words(writer, PERF_RECORD_LOST, (uint64_t[]){ 100, 7 }, 2);
	write_words(writer, 70, (uint64_t[]){ 4 }, 1);
	write_words(writer, 71, (uint64_t[]){ 8, 0, 0, 0, 0 }, 5);
	dwi_text_append(&writer->records, "8 bytes.");
	cr_assert_str_empty(answers_of(save_recording(writer, "a")));
	assert_contains(warnings, "7 records were lost");
	assert_contains(warnings, "perf inject --itrace=M");
}

Test(recording, refuses_other_architectures_and_guests)
{
	struct written_event event = { 0 };

	assert_answer(resolve(*convert(event, "armv7l", (struct written_sample){ 0 })),
		      dwt_reason_name(DWT_REASON_UNSUPPORTED_ARCH));
	assert_contains(warnings, "not supported: armv7l");
	map((struct written_mapping){ .size = 4096, .path = "/of/the/host" });
	assert_answer(
		resolve(*convert(event, NULL,
				 (struct written_sample){ .misc = PERF_RECORD_MISC_GUEST_USER })),
		"no-mapping");
}

static void write_exact(struct perf_writer *writer, uint32_t pid, uint64_t time, uint64_t ip)
{
	uint16_t mode = ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	write_sample(writer, (struct written_sample){ .misc = mode | PERF_RECORD_MISC_EXACT_IP,
						      .pid = pid,
						      .time = time,
						      .ip = ip });
}

/* Every change comes rounds after the samples that need it. */
Test(recording, applies_changes_at_their_time)
{
	const char *elf = fixture_path("process/data.gcc-O2");
	struct written_mapping mapping = code_mapping(elf, 1, 10, LOAD_BIAS);
	uint64_t ip = LOAD_BIAS + symbol_address(elf, "read_high");
	struct perf_writer *writer = new_writer();

	write_exact(writer, 1, 15, ip);
	write_exact(writer, 1, 35, ip);
	write_exact(writer, 2, 36, ip);
	write_exact(writer, 2, 45, ip);
	for (int i = 0; i < 4; i++)
		write_round(writer);
	write_exec(writer, 40, 2);
	write_fork(writer, 20, 2, 2, 1);
	write_fork(writer, 12, 1, 3, 1);
	write_mapping(writer, mapping);
	mapping.time = 30;
	mapping.path = "/loaded/in/its/place";
	write_mapping(writer, mapping);
	cr_assert_str_eq(answers_of(save_recording(writer, "a")),
			 "struct limits +8 high; no-file; struct limits +8 high; no-mapping; ");
}

Test(recording, never_uses_a_file_with_another_build_id)
{
	const char *elf = fixture_path("process/data.gcc-O2");
	const char *ids[] = { build_id_of(elf),
			      build_id_of(fixture_path("process/data.clang-O2")) };

	for (int form = 0; form < 4; form++) {
		struct written_mapping mapping = code_mapping(elf, 1, 1, LOAD_BIAS);
		struct perf_writer *writer = new_writer();
		bool is_other = form & 1;

		start_world();
		if (form & 2)
			mapping.build_id = ids[is_other];
		else
			write_build_id(writer, PERF_RECORD_MISC_USER, elf, ids[is_other]);
		write_mapping(writer, mapping);
		write_exact(writer, 1, 2, LOAD_BIAS + symbol_address(elf, "read_high"));
		cr_assert_str_eq(answers_of(save_recording(writer, "a")),
				 is_other ? "build-id-mismatch; " : "struct limits +8 high; ");
		cr_assert_eq(strstr(warnings, elf) && strstr(warnings, ids[1]), is_other, "%s",
			     warnings);
	}
}

/* A sample in the kernel's first function, which was at `text`, and one in a module. */
static const char *kernel_answers(const char *vmlinux, const char *build_id, uint64_t text,
				  bool is_hidden)
{
	struct written_mapping mapping = { .misc = PERF_RECORD_MISC_KERNEL,
					   .pid = -1,
					   .size = 4096,
					   .start = is_hidden ? 0 : text,
					   .offset = is_hidden ? 0 : text,
					   .path = "[kernel.kallsyms]_text" };
	struct perf_writer *writer = new_writer();

	restart_world((struct dwt_options){ .vmlinux = vmlinux });
	write_build_id(writer, PERF_RECORD_MISC_KERNEL, "[kernel.kallsyms]", build_id);
	write_mapping(writer, mapping);
	mapping.start = MODULE_BASE;
	mapping.offset = 0;
	mapping.path = "/lib/modules/none/extra.ko.xz";
	write_mapping(writer, mapping);
	write_exact(writer, 7, 1, text);
	write_exact(writer, 7, 2, MODULE_BASE);
	return answers_of(save_recording(writer, "a"));
}

Test(recording, follows_the_kernel_where_kaslr_put_it)
{
	const char *built = fixture_path("process/kernel.gcc-O2-vmlinux");
	const char *vmlinux = scratch_path("vmlinux"), *id = build_id_of(built);
	uint64_t text = symbol_address(built, "_text") + KERNEL_SLIDE;
	struct dwt_sample sample = { .ip = text,
				     .flags = DWT_SAMPLE_KERNEL | DWT_SAMPLE_HAS_ADDRESS,
				     .data_address = symbol_address(built, "kernel_limits") +
						     KERNEL_SLIDE + 16 };
	const char *given;

	output_of("cp %s %s && cp %s %s", built, vmlinux, fixture_path("process/kernel.gcc-O2-ko"),
		  scratch_path("extra.ko"));
	given = kernel_answers(vmlinux, id, text, false);
	cr_assert_str_eq(given, "struct limits +16 soft; struct limits +16 soft; ", "%s%s", given,
			 warnings);
	cr_assert_str_eq(resolve(sample).variable, "kernel_limits");

	given = kernel_answers(vmlinux, "0123456789abcdef", text, false);
	assert_contains(given, "build-id-mismatch; struct");

	given = kernel_answers(vmlinux, id, text, true);
	assert_contains(given, "no-mapping; struct");
	assert_contains(warnings, "kptr_restrict");

	cr_assert_str_eq(kernel_answers(NULL, id, text, false), "no-file; no-file; ");
	assert_contains(warnings, "vmlinux");
}
