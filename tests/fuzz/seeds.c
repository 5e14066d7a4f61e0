/* Writes the fuzzers' first inputs, and the files around them, below the current folder. */
#include <criterion/criterion.h>
#include <string.h>

#include "elf/index_file.h"
#include "elf/internal.h"
#include "format/heap_layout.h"
#include "format/tables.h"
#include "robust/inputs.h"
#include "support/support.h"

static const char *seed_path(const char *target)
{
	static unsigned count;

	output_of("mkdir -p seeds/%s", target);
	return format("seeds/%s/%u", target, count++);
}

static void add_output(const char *target, const char *command)
{
	output_of("%s >%s", command, seed_path(target));
}

static void add_section(const char *target, const char *tools, const char *elf, const char *name)
{
	output_of("%sobjcopy --dump-section %s=%s %s %s", tools, name, seed_path(target), elf,
		  scratch_path("copy"));
}

Test(seeds, perf_data)
{
	static const struct perf_writer forms[] = {
		{ 0 },
		{ .is_pipe = true },
		{ .big_endian = true, .has_short_longs = true },
		{ .packing = PACK_COMPRESSED, .architecture = "aarch64" },
		{ .packing = PACK_COMPRESSED2, .is_pipe = true },
	};

	output_of("cp -r %s .", make_sysroot());
	output_of("cp %s root/jit.data", save_recording(make_jit_recording(), "jit.data"));
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		add_output("perf-data",
			   format("cat %s", save_recording(make_recording(forms[i]), "perf.data")));
}

Test(seeds, android)
{
	static const char symbols[] = "\x19\0\0\0ffffffff81000000 T _text\n";
	struct perf_writer *writer = make_recording(
		(struct perf_writer){ .simpleperf_events = "cpu-clock,1,0\ncpu-cycles,0,0" });

	write_simpleperf(writer, 32769, symbols, sizeof(symbols), 11);
	write_simpleperf(writer, 32774, (uint64_t[]){ 1, 1, 7 }, 24, 100);
	add_output("perf-data", format("cat %s", save_recording(writer, "perf.data")));
	for (int level = 0; level <= 1; level++)
		add_output("apk", format("zip -qj -%d - %s", level,
					 fixture_path("robust/variety.gcc-O2-tiny")));
}

/* A table can only be listed from its end, and its records must come by rising key. */
static void list_records(struct tables *tables, unsigned table, uint64_t key, struct text *seed)
{
	struct table_record record;

	if (dwi_table_find(tables, table, key, &record) != DWT_OK)
		return;
	if (record.key)
		list_records(tables, table, record.key - 1, seed);
	cr_assert_eq(dwi_table_find(tables, table, key, &record), DWT_OK);
	dwi_append_number(seed, table);
	dwi_append_number(seed, record.key);
	dwi_append_number(seed, record.bytes.left);
	dwi_text_append_bytes(seed, (const char *)record.bytes.next, record.bytes.left);
}

Test(seeds, index)
{
	const char *path = fixture_path("robust/variety.gcc-O2-tiny");
	struct environment env = { .options.index_dirs =
					   (const char *[]){ scratch_path(""), NULL } };
	struct tables tables = { 0 };
	struct text seed = { 0 };
	struct image *image;

	make_index(path, scratch_path(""));
	cr_assert_eq(dwi_image_open(&env, path, &image), DWT_OK);
	tables.bytes = image->file.index_tables;
	write_file(seed_path("index"), tables.bytes.next, tables.bytes.left);
	for (unsigned table = 0; table < MAX_TABLES; table++)
		list_records(&tables, table, UINT64_MAX, &seed);
	write_file(format("%s-records", seed_path("index")), seed.chars.items, seed.chars.count);
	dwi_text_free(&seed);
	dwi_tables_close(&tables);
	dwi_image_close(image);
	dwi_environment_free(&env);
}

Test(seeds, kernel)
{
	const char *vmlinux = fixture_path("kernel/vmlinux.gcc-O2-linux-image-high-btf");
	/* The headers of a bzImage and of a compressed EFI image, for a payload of 4,000 bytes. */
	const char *bzimage = "head -c 514 /dev/zero; printf HdrS; head -c 66 /dev/zero; "
			      "printf 'P\\0\\0\\0\\240\\17\\0\\0'";
	const char *efi = "printf 'MZ\\0\\0zimg\\20\\0\\0\\0\\240\\17\\0\\0'";

	output_of("mkdir -p root/kernel root/names && cd root && cp %s kernel/vmlinux && "
		  "cp %s kernel/module && nm -n kernel/vmlinux >kernel/kallsyms && "
		  "strip -o names/bare kernel/vmlinux && "
		  "objcopy -O binary -R .data..percpu kernel/vmlinux names/Image",
		  vmlinux, fixture_path("kernel/module.gcc-O2-linux-module-high-btf"));
	add_section("btf", "", vmlinux, ".BTF");
	add_output("btf", format("head -c 4095 %s.raw", vmlinux));
	add_output("kallsyms", "cat root/kernel/kallsyms");
	add_output("kernel-image", "cat root/names/bare");
	add_output("kernel-image", "cat root/names/Image");
	/* The same ELF file, with the type of a core. */
	add_output("kernel-image",
		   "(head -c 16 root/names/bare; printf '\\4'; tail -c +18 root/names/bare)");
	add_output("kernel-image",
		   format("(%s; gzip <root/names/bare; head -c 4000 /dev/zero)", bzimage));
	add_output("kernel-image",
		   format("(%s; lz4 -l <root/names/Image; head -c 4000 /dev/zero)", efi));
}

/* A struct of one word, named T, whose one member is itself. */
Test(seeds, go_types)
{
	static const uint64_t words[] = {
		8, 0, 0x1908080000000000, 0, 0, 104, 0, 80, 1, 1, 104, 0, 0, 0x540100
	};

	write_file(seed_path("go-types"), words, sizeof(words));
}

Test(seeds, callgrind)
{
	write_file(seed_path("callgrind"), make_callgrind_file(), strlen(make_callgrind_file()));
}

Test(seeds, jitdump_and_perf_map)
{
	for (int big_endian = 0; big_endian <= 1; big_endian++) {
		struct bytes dump = { .big_endian = big_endian };

		make_jitdump(&dump);
		write_file(seed_path("jitdump"), dump.data, dump.size);
	}
	write_file(seed_path("perf-map"), make_perf_map(), strlen(make_perf_map()));
}

Test(seeds, allocations)
{
	static struct {
		_Alignas(HEAP_PAGE) struct heap_header header;
		struct {
			_Alignas(HEAP_PAGE) struct heap_chunk chunk;
			struct heap_note notes[6];
		} lives[2];
	} file = {
		.header = { .version = HEAP_VERSION, .end = sizeof(file) },
		.lives = {
			{ { HEAP_CHUNK_MAGIC, HEAP_PAGE, 7, 1, 0 },
			  { { .kind = NOTE_STACK, .time = 2, .size = 1 }, { .time = 0 },
			    { NOTE_BLOCK, 0, 0, 3, 0x10000, 16 }, { NOTE_MAP, 0, 0, 4, 0x20000, 0x3000 },
			    { NOTE_UNMAP, 0, 0, 5, 0x21000, 0x1000 }, { NOTE_FREE, 0, 0, 9, 0x10000, 0 } } },
			{ { HEAP_CHUNK_MAGIC, HEAP_PAGE, 8, 6, 0 },
			  { { NOTE_FORK, 0, 0, 6, 7, 1 }, { NOTE_FREE, 0, 0, 7, 0x10000, 0 } } },
		},
	};

	memcpy(file.header.magic, HEAP_MAGIC, sizeof(file.header.magic));
	write_file(seed_path("allocations"), &file, sizeof(file));
}

Test(seeds, rings)
{
	const struct text *records = make_ring("/program", 0x1000);
	struct text seed = { 0 };

	dwi_text_append_bytes(&seed, (const char *)(uint64_t[]){ USUAL_FIELDS }, sizeof(uint64_t));
	dwi_text_append_bytes(&seed, records->chars.items, records->chars.count);
	write_file(seed_path("rings"), seed.chars.items, seed.chars.count);
	dwi_text_free(&seed);
}

Test(seeds, kept_list)
{
	static const char list[] =
		"dwtype-files 1 1 2 2\nbuild 7 1000 12 99 0a0b0c0d\nperf-map 7 0 0 99 01ff\n";

	write_file(seed_path("kept-list"), list, strlen(list));
}

Test(seeds, jit_list_and_images)
{
	const char *recording = save_recording(make_jit_recording(), "jit.data");
	struct tour tour = { .log = fopen(scratch_path("log"), "w") };

	for (int variant = 0; variant < 6; variant++) {
		struct bytes memory = { .data = { variant % 3 }, .big_endian = variant == 5 };

		make_jit_memory(&memory, variant % 3, variant >= 3);
		write_file(seed_path("jit-list"), memory.data, memory.size);
		tour_jit(&tour, memory.data, memory.size, variant % 3, recording);
	}
	add_output("jit-images", format("cat %s.jit", recording));
	fclose(tour.log);
}

Test(seeds, sections)
{
	add_section("info", "", fixture_path("jit/commented.gcc-O2"), ".info");
	write_file(seed_path("decoders"), "\x00\x04\x40\xf9", 4); /* ldr x0, [x0, #8] */
}

Test(seeds, report)
{
	static const char report[] =
		"{\"version\":1,\"samples\":9,\"events\":[{\"name\":\"cpu-clock:u\",\"samples\":9,"
		"\"unresolved\":{\"no-type\":2},\"types\":[{\"name\":\"struct node\",\"size\":16,"
		"\"samples\":7,\"members\":[{\"member\":\"next\",\"offset\":8,\"size\":8,"
		"\"samples\":6},{\"member\":null,\"offset\":0,\"size\":8,\"samples\":1}]}]}]}\n";

	write_file(seed_path("report"), report, strlen(report));
	output_of("mkdir -p root");
	write_file("root/report.json", report, strlen(report));
}
