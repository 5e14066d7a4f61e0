#include "robust/inputs.h"

#include <criterion/criterion.h>
#include <string.h>

#include "support/support.h"

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)

static const char *program(void)
{
	return fixture_path("robust/variety.gcc-O2-tiny");
}

static void write_jit_samples(struct perf_writer *writer)
{
	write_mapping(writer, (struct written_mapping){ .pid = TOUR_PID,
							.time = 5,
							.start = 4096,
							.size = 4096,
							.path = JITDUMP_NAME });
	write_mapping(writer, (struct written_mapping){ .pid = TOUR_PID,
							.time = 5,
							.start = TOUR_CODE,
							.size = 4096,
							.path = "//anon" });
	for (uint64_t offset = 4; offset < TOUR_CODE_SIZE; offset += 32)
		write_sample(writer, (struct written_sample){ .pid = TOUR_PID,
							      .time = 100 + offset,
							      .ip = TOUR_CODE + offset });
}

struct perf_writer *make_jit_recording(void)
{
	struct perf_writer *writer = new_writer();

	write_jit_samples(writer);
	return writer;
}

static void write_program_samples(struct perf_writer *writer)
{
	uint64_t code = TOUR_BIAS + symbol_address(program(), "dispatch");
	uint64_t data = TOUR_BIAS + symbol_address(program(), "jobs");
	const uint64_t chain[] = { PERF_CONTEXT_USER, code, code + 8 };
	const uint64_t registers[] = { data, data, code };

	for (unsigned i = 0; i < 6; i++)
		write_sample(writer, (struct written_sample){ .event = i % 2,
							      .pid = TOUR_PID,
							      .tid = TOUR_PID + i % 3,
							      .time = 20 - i,
							      .ip = code + i / 2 * 2,
							      .address = data + 8 * i,
							      .period = 1000,
							      .chain = chain,
							      .chain_length = ARRAY_SIZE(chain),
							      .registers = registers,
							      .stack = "a stack" });
}

struct perf_writer *make_recording(struct perf_writer form)
{
	struct perf_writer *writer = new_writer();

	form.events[0] = writer->events[0];
	form.events[1] = (struct written_event){
		.name = "mem-loads:pp",
		.type = PERF_TYPE_RAW,
		.precise_ip = 2,
		.register_mask = 0x130,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		.fields = USUAL_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			  PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
			  PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
			  PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC
	};
	form.event_count = 2;
	form.line_size = 64;
	*writer = form;
	write_build_id(writer, PERF_RECORD_MISC_KERNEL, "[kernel.kallsyms]", "0123456789abcdef");
	write_mapping(writer, (struct written_mapping){ PERF_RECORD_MISC_KERNEL, UINT32_MAX, 0,
							KERNEL_TEXT, 1 << 20, KERNEL_TEXT,
							"[kernel.kallsyms]_text", NULL });
	write_exec(writer, 1, 1);
	write_mapping(writer, (struct written_mapping){ .pid = 1,
							.time = 2,
							.start = TOUR_BIAS,
							.size = 4096,
							.path = PROGRAM_NAME });
	write_mapping(writer, (struct written_mapping){ .pid = 1,
							.time = 2,
							.start = 2 * TOUR_BIAS,
							.size = 4096,
							.path = "/gone",
							.build_id = "abcd" });
	write_fork(writer, 3, TOUR_PID, TOUR_PID, 1);
	write_round(writer);
	write_program_samples(writer);
	write_words(writer, PERF_RECORD_LOST, (uint64_t[]){ 100, 3, 0, 30, 100 }, 5);
	write_sample(writer, (struct written_sample){ .misc = PERF_RECORD_MISC_KERNEL,
						      .pid = TOUR_PID,
						      .time = 40,
						      .ip = KERNEL_TEXT });
	write_sample(writer,
		     (struct written_sample){ .pid = TOUR_PID, .time = 41, .ip = 2 * TOUR_BIAS });
	write_round(writer);
	write_jit_samples(writer);
	return writer;
}

void make_jitdump(struct bytes *dump)
{
	/* mov 8(%rdi),%rax; add %rax,16(%rsi); jne to the start; ret */
	static const char code[] = "\x48\x8b\x47\x08\x48\x01\x46\x10\x75\xf6\xc3";
	static const struct dump_line lines[] = { { 0, 7, "app.js", 0 }, { 4, 8, "app.js", 0 } };

	put_dump_header(dump, 0, 0);
	put_dump_lines(dump, TOUR_CODE + 64, lines, ARRAY_SIZE(lines));
	put_dump_load(dump, 10, TOUR_CODE + 64, "first", code, sizeof(code) - 1);
	put_dump_load(dump, 20, TOUR_CODE + 96, "second", code, sizeof(code) - 1);
	put_dump_move(dump, 30, TOUR_CODE + 96, TOUR_CODE + 128, sizeof(code) - 1);
	end_dump_record(dump, begin_dump_record(dump, 3, 40));
}

const char *make_perf_map(void)
{
	return "100a0 20 third\n0x100c0 0x40 a name with spaces\r\n100e0 10 overlap\nno entry\n";
}

const char *make_callgrind_file(void)
{
	return "# callgrind format\nversion: 1\npid: 77\n"
	       "desc: LL cache: 65536 B, 64 B, 16-way associative\n"
	       "positions: instr line\nevents: Ir Dr Dw D1mr DLmr\n"
	       "ob=(1) ???\nfn=(1) main\n0x10 1 1 2\n"
	       "cob=(2) " PROGRAM_NAME "\ncalls=1 0x1000 3\n* * 9 9\n"
	       "ob=(2)\n0x1000 3 4 4 0 2 1\n+4 -1 4 0 4\njump=1 -4 *\n* *\n"
	       "totals: 9 6 4 2 1\n";
}

static void put_jit_entry(struct bytes *memory, enum dwt_jit_layout layout, uint64_t image,
			  uint64_t size)
{
	size_t pointer = layout == DWT_JIT_LAYOUT_64 ? 8 : 4;

	put_uint(memory, 0, pointer);
	put_uint(memory, 0, pointer);
	put_uint(memory, image, pointer);
	put_uint(memory, 0, layout == DWT_JIT_LAYOUT_32_PADDED ? 4 : 0);
	put_uint(memory, size, 8);
}

void make_jit_memory(struct bytes *memory, enum dwt_jit_layout layout, bool is_android)
{
	size_t pointer = layout == DWT_JIT_LAYOUT_64 ? 8 : 4, entry = 64, image = 128, size;
	const char *placed = scratch_path("placed.o"), *bytes;

	output_of(
		"objcopy --change-section-vma .text=%#llx --change-section-vma .data=0x20000 %s %s",
		(unsigned long long)TOUR_CODE, fixture_path("jit/method.gcc-O2"), placed);
	bytes = read_file(placed, &size);
	memory->size = TOUR_DESCRIPTOR;
	put_uint(memory, 1, 4);
	put_uint(memory, 0, 4);
	put_uint(memory, entry, pointer);
	put_uint(memory, entry, pointer);
	if (is_android)
		put_bytes(memory, "Android2", 8);
	memory->size = entry;
	put_jit_entry(memory, layout, image, size);
	memory->size = image;
	put_bytes(memory, bytes, size);
}

const char *make_sysroot(void)
{
	const char *root = scratch_path("root");
	struct bytes dump = { 0 };

	output_of("mkdir -p %s/tmp && cp %s %s" PROGRAM_NAME, root, program(), root);
	make_jitdump(&dump);
	write_file(format("%s" JITDUMP_NAME, root), dump.data, dump.size);
	write_file(format("%s" PERF_MAP_NAME, root), make_perf_map(), strlen(make_perf_map()));
	return root;
}

void make_index(const char *path, const char *folder)
{
	struct dwt_context *context;
	struct dwt_module *module;

	cr_assert_eq(dwt_context_create(NULL, &context), DWT_OK);
	cr_assert_eq(dwt_module_open(context, path, &module), DWT_OK);
	cr_assert_eq(dwt_module_write_index(context, module, folder), DWT_OK, "%s",
		     dwt_context_error(context));
	dwt_context_destroy(context);
}

const struct text *make_ring(const char *path, uint64_t link_pc)
{
	struct perf_writer *writer = new_writer();

	write_sample(writer, (struct written_sample){
				     .pid = TOUR_PID, .ip = TOUR_BIAS + link_pc, .time = 5 });
	write_words(writer, PERF_RECORD_EXIT, (uint64_t[]){ 1 << 23, 1 << 23, 4, 0, 4, 100 }, 6);
	write_exec(writer, 4, 1 << 23);
	write_fork(writer, 3, TOUR_PID, TOUR_PID, 1 << 23);
	write_mapping(writer, (struct written_mapping){ .pid = 1 << 23,
							.time = 2,
							.start = TOUR_BIAS + link_pc,
							.offset = link_pc,
							.size = 16,
							.path = path });
	return &writer->records;
}
