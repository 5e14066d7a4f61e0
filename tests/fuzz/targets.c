/*
 * One program holds all targets, and FUZZ_TARGET names the one to run. The current folder is a
 * private copy of the root/ that seeds.c writes, and serves as the sysroot.
 *
 * The library maps its files, where a read past the end goes unseen. So a parser that can is also
 * run on the fuzzer's own bytes.
 */
#include <dwtype/export.h>
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "elf/apk.h"
#include "elf/kernel_parts.h"
#include "format/info.h"
#include "format/jit_archive.h"
#include "format/jitdump.h"
#include "format/kept_list.h"
#include "format/perf_map.h"
#include "fuzz/fuzz.h"
#include "lang/go.h"
#include "lang/runtime.h"
#include "process/heap.h"
#include "robust/inputs.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

static struct tour tour = { .options = { .sysroot = ".", .vmlinux = "program" } };
static struct environment env;

static const char *store(const char *path, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	REQUIRE(fd >= 0 && write(fd, bytes, size) == (ssize_t)size && ftruncate(fd, size) == 0);
	close(fd);
	return path;
}

/* The seeds decide which kind of recording it is. */
static void fuzz_recording(const uint8_t *bytes, size_t size)
{
	tour_recording(&tour, store("input", bytes, size));
}

/* The first word is the event's sample_type. */
static void fuzz_rings(const uint8_t *bytes, size_t size)
{
	uint64_t fields;

	if (size < sizeof(fields))
		return;
	memcpy(&fields, bytes, sizeof(fields));
	tour_ring(&tour, fields, bytes + sizeof(fields), size - sizeof(fields));
}

static enum dwt_status note_dump_line(void *data, const struct jitdump_line *line)
{
	note(data, "%s", or_dash(line->file));
	return DWT_OK;
}

static void fuzz_jitdump(const uint8_t *bytes, size_t size)
{
	struct jitdump dump = { 0 };

	/* As a file that grows. */
	if (dwi_jitdump_read(&env, "input", bytes, size / 2, &dump) == DWT_OK)
		dwi_jitdump_read(&env, "input", bytes, size, &dump);
	VEC_FOR_EACH(code, &dump.codes)
		dwi_jitdump_walk_lines(&dump, code, note_dump_line, &tour);
	dwi_jitdump_free(&dump);
	store("." JITDUMP_NAME, bytes, size);
	tour_recording(&tour, "jit.data");
}

static enum dwt_status note_map_entry(void *data, const struct perf_map_entry *entry)
{
	fwrite(entry->name, 1, entry->name_length, ((struct tour *)data)->log);
	return DWT_OK;
}

static void fuzz_perf_map(const uint8_t *bytes, size_t size)
{
	dwi_perf_map_walk(&env, "input", bytes, size, note_map_entry, &tour);
	store("." PERF_MAP_NAME, bytes, size);
	tour_recording(&tour, "jit.data");
}

static void fuzz_kept_list(const uint8_t *bytes, size_t size)
{
	FILE *file = size ? fmemopen((void *)bytes, size, "r") : NULL;
	struct kept_list list = { 0 };

	if (!file)
		return;
	dwi_kept_list_read(&env, "input", file, (struct recording_stamp){ 1, 2 }, &list);
	VEC_FREE(&list.entries);
	fclose(file);
}

static void fuzz_allocations(const uint8_t *bytes, size_t size)
{
	struct heap heap = { 0 };

	if (dwi_heap_notes_read(&env, "input", bytes, size, &heap.notes) == DWT_OK &&
	    dwi_heap_index(&env, &heap) == DWT_OK)
		for (size_t i = 0; i < heap.notes.blocks.count; i++) {
			const struct noted_block *block = &heap.notes.blocks.items[i];

			dwi_heap_find(&heap, (int32_t)heap.notes.lives.items[block->life].pid,
				      block->birth, block->start);
		}
	dwi_heap_free(&heap);
}

static void fuzz_jit_list(const uint8_t *bytes, size_t size)
{
	tour_jit(&tour, bytes, size, size ? bytes[0] % 3 : 0, NULL);
}

static void fuzz_jit_images(const uint8_t *bytes, size_t size)
{
	store("jit.data.jit", bytes, size);
	tour_recording(&tour, "jit.data");
}

static enum dwt_status note_info_entry(void *data, const struct info_entry *entry)
{
	note(data, "%s", entry->file);
	return DWT_OK;
}

static void fuzz_info(const uint8_t *bytes, size_t size)
{
	dwi_info_walk(&env, "input", bytes, size, note_info_entry, &tour);
}

static void add_report(struct dwt_diff *diff, enum dwt_diff_side side, const char *path)
{
	FILE *file = fopen(path, "r");

	REQUIRE(file && dwt_diff_add(diff, side, path, file) != DWT_NO_MEMORY);
	fclose(file);
}

static void fuzz_report(const uint8_t *bytes, size_t size)
{
	store("input", bytes, size);
	for (int as_json = 0; as_json <= 1; as_json++) {
		const struct dwt_diff_options options = {
			.struct_size = sizeof(options),
			.format = as_json ? DWT_FORMAT_JSON : DWT_FORMAT_TEXT,
		};
		struct dwt_diff *diff;

		REQUIRE(dwt_diff_create(&options, &diff) == DWT_OK);
		add_report(diff, as_json ? DWT_DIFF_NEW : DWT_DIFF_OLD, "report.json");
		add_report(diff, as_json ? DWT_DIFF_OLD : DWT_DIFF_NEW, "input");
		add_report(diff, DWT_DIFF_NEW, "input");
		dwt_diff_write(diff, tour.log);
		dwt_diff_destroy(diff);
	}
}

static bool is_register(uint8_t reg)
{
	return reg < REG_COUNT || reg == REG_NONE;
}

/* What the analysis relies on when it indexes its arrays. */
static void check_instruction(const struct instruction *decoded, size_t available)
{
	REQUIRE(decoded->length > 0 && decoded->length <= available);
	REQUIRE(is_register(decoded->target_register));
	REQUIRE(decoded->op_count <= MAX_OPS && decoded->memory_count <= MAX_MEMORY_OPERANDS);
	for (const struct op *op = decoded->ops; op < decoded->ops + decoded->op_count; op++) {
		REQUIRE(is_register(op->dst) && is_register(op->a) && is_register(op->b));
		if (op->kind == OP_LOAD || op->kind == OP_STORE)
			REQUIRE(op->memory < decoded->memory_count);
	}
	for (size_t i = 0; i < decoded->memory_count; i++)
		REQUIRE(is_register(decoded->memory[i].base) &&
			is_register(decoded->memory[i].index));
}

static void fuzz_decoder(unsigned machine, const uint8_t *bytes, size_t size)
{
	const struct arch *arch = dwi_arch_for_machine(machine);

	for (size_t i = 0; i < size; i += arch->instruction_alignment) {
		uint64_t address = i % 8 ? i : INT64_MAX - i - 3;
		size_t capacity = 1 + bytes[i] % 64;
		char *text = malloc(capacity);
		struct instruction decoded;

		if (arch->decode(bytes + i, size - i, address, &decoded))
			check_instruction(&decoded, size - i);
		if (arch->format(bytes + i, size - i, address, text, capacity))
			REQUIRE(strlen(text) < capacity);
		free(text);
	}
}

static void fuzz_decoders(const uint8_t *bytes, size_t size)
{
	fuzz_decoder(EM_AARCH64, bytes, size);
	fuzz_decoder(EM_RISCV, bytes, size);
	fuzz_decoder(EM_PPC64, bytes, size);
}

static void fuzz_resolver(const uint8_t *bytes, size_t size)
{
	unsigned sum = 0;

	/* Either tour analyses every function; a quarter of the inputs go on to a profile. */
	for (size_t i = 0; i < size; i++)
		sum += bytes[i];
	(sum % 4 ? tour_module : tour_samples)(&tour, store("input", bytes, size));
}

static struct reader bytes_of_input(void *data, uint64_t address)
{
	struct reader bytes = *(struct reader *)data;

	dwi_read_bytes(&bytes, address);
	return bytes;
}

static uint64_t pointer_in_input(void *data, uint64_t address)
{
	struct reader bytes = bytes_of_input(data, address);

	return dwi_read_u64(&bytes);
}

/* The input is a program's data, from address 0, with a descriptor at any word. */
static void fuzz_go_types(const uint8_t *bytes, size_t size)
{
	enum {
		MOST_PARTS = 8
	};
	struct reader input = dwi_reader(bytes, size, false);
	struct runtime_memory memory = { bytes_of_input, pointer_in_input, &input, 0 };
	struct type_descriptor type;

	for (uint64_t address = 0; address < size; address += sizeof(uint64_t)) {
		if (!dwi_go_runtime.read_type(&memory, address, &type))
			continue;
		dwi_hash_bytes(type.name.next, type.name.left);
		for (uint64_t i = 0; i < type.part_count && i < MOST_PARTS; i++) {
			struct described_part part = dwi_go_runtime.read_part(&memory, &type, i);

			if (part.name.left)
				dwi_hash_bytes(part.name.next, part.name.left);
		}
	}
}

static void fuzz_apk(const uint8_t *bytes, size_t size)
{
	char path[PATH_MAX] = "input.apk";
	uint64_t offset = size / 2;
	struct elf_file file;

	store(path, bytes, size);
	dwi_apk_enter(&env, path, &offset);
	if (dwi_elf_open(&env, path, &file) == DWT_OK)
		dwi_elf_close(&file);
}

static void fuzz_index(const uint8_t *bytes, size_t size)
{
	write_index_of_input(bytes, size);
	tour.options.index_dirs = (const char *[]){ ".", NULL };
	tour_module(&tour, "program");
	tour_samples(&tour, "program");
}

/* Writes the input over the BTF of a kernel, whose module then continues it. */
static void fuzz_btf(const uint8_t *bytes, size_t size)
{
	static uint8_t elf[1 << 20];
	static size_t elf_size, start, room;
	struct elf_section section;
	struct elf_file file;
	struct tour own = { .log = tour.log, .options.vmlinux = "input" };

	if (!elf_size) {
		const char *raw;

		REQUIRE(dwi_elf_open(&env, "kernel/vmlinux", &file) == DWT_OK &&
			dwi_elf_find_section(&file, ".BTF", &section));
		raw = elf_rawfile(file.elf, &elf_size);
		REQUIRE(elf_size <= sizeof(elf));
		memcpy(elf, raw, elf_size);
		start = section.header.sh_offset;
		room = section.header.sh_size;
		dwi_elf_close(&file);
	}
	memcpy(memset(elf + start, 0, room), bytes, MIN(size, room));
	store("input", elf, elf_size);
	tour_module(&own, size % 4 ? "kernel/module" : "input");
	REQUIRE(!own.shortages);
}

static void open_as_kernel(const char *path)
{
	struct elf_file file;

	if (dwi_open_with_names(&env, path, &(struct kernel_identity){ 0 }, &file) == DWT_OK)
		dwi_elf_close(&file);
}

static void fuzz_kallsyms(const uint8_t *bytes, size_t size)
{
	store("names/kallsyms", bytes, size);
	open_as_kernel("names/bare");
	open_as_kernel("names/Image");
}

static void fuzz_kernel_image(const uint8_t *bytes, size_t size)
{
	open_as_kernel(store("kernel/input", bytes, size));
}

static void fuzz_dies(const uint8_t *bytes, size_t size)
{
	tour_dies(&tour, store("input", bytes, size));
}

static const struct target {
	const char *name;
	void (*run)(const uint8_t *bytes, size_t size);
	bool is_elf;
} targets[] = {
	{ "apk", fuzz_apk, false },
	{ "btf", fuzz_btf, false },
	{ "kallsyms", fuzz_kallsyms, false },
	{ "kernel-image", fuzz_kernel_image, false },
	{ "rings", fuzz_rings, false },
	{ "go-types", fuzz_go_types, false },
	{ "index", fuzz_index, false },
	{ "perf-data", fuzz_recording, false },	  { "jitdump", fuzz_jitdump, false },
	{ "perf-map", fuzz_perf_map, false },	  { "jit-list", fuzz_jit_list, false },
	{ "jit-images", fuzz_jit_images, false }, { "info", fuzz_info, false },
	{ "report", fuzz_report, false },	  { "decoders", fuzz_decoders, false },
	{ "kept-list", fuzz_kept_list, false }, { "resolver", fuzz_resolver, true },	  { "dies", fuzz_dies, true },
	{ "allocations", fuzz_allocations, false }, { "callgrind", fuzz_recording, false },
}, *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = or_dash(getenv("FUZZ_TARGET"));

	(void)argc, (void)argv;
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (strcmp(targets[i].name, name) == 0)
			target = &targets[i];
	/* A stream without a file behind it: what is logged is read, and then dropped. */
	tour.log = fopencookie(NULL, "w", (cookie_io_functions_t){ 0 });
	if (!target) {
		fprintf(stderr, "FUZZ_TARGET: there is no target %s\n", name);
		exit(2);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	tour.shortages = 0;
	target->run(bytes, size);
	/* A size that comes from the input is to be refused, not asked for. */
	REQUIRE(!tour.shortages);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
	if (!target->is_elf)
		return LLVMFuzzerMutate(bytes, size, capacity);
	mutate_elf(bytes, size, seed);
	return size;
}
