/* A kernel without its debug package: types from BTF, names from kallsyms, code from anywhere. */
#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>

#include "../../testdata/kernel/kernel.h"
#include "support/accesses.h"
#include "support/world.h"

#define RELEASE "9.9-test"
#define TEXT UINT64_C(0xffffffff81000000)
#define SLIDE UINT64_C(0x10000000) /* which slid_names() adds */
#define MODULE_CODE UINT64_C(0xffffffffc0a00000)
#define MODULE_DATA UINT64_C(0xffffffffc0300000)
#define MODULE_BSS UINT64_C(0xffffffffc0500000)

TestSuite(kernel, .init = start_world, .fini = end_world);

static const char *vmlinux(const char *suffix)
{
	return fixture_path("kernel/vmlinux.gcc-O2-linux-image-high%s", suffix);
}

static const char *module(const char *suffix)
{
	return fixture_path("kernel/module.gcc-O2-linux-module-high%s", suffix);
}

static void in_scratch(const char *commands)
{
	output_of("cd %s && %s", scratch_path("."), commands);
}

/* The last access of the function that is no frame traffic. */
static struct dwt_access last_access(const char *path, const char *function)
{
	struct accesses all = accesses_of(open_module(context, path), function);
	struct dwt_access last = { .reason = DWT_REASON_NO_INSTRUCTION };

	for (size_t i = 0; i < all.count; i++)
		if (all.items[i].reason != DWT_REASON_STACK_OPERATION)
			last = all.items[i];
	free(all.items);
	return last;
}

#define MEMBER(type, member) format("%s +%zu %s", #type, offsetof(type, member), #member)

static void check_portable_answers(const char *path)
{
	assert_answer(last_access(path, "by_parameter"), MEMBER(struct queue, length));
	assert_answer(last_access(path, "by_member"), MEMBER(struct request, sector));
	assert_answer(last_access(path, "by_result"), MEMBER(struct queue, users.counter));
	assert_answer(last_access(path, "by_function_pointer"), MEMBER(struct request, deadline));
	assert_answer(last_access(path, "by_holder"), MEMBER(struct request, deadline));
	assert_answer(last_access(path, "by_convention"), MEMBER(struct task_struct, pid));
	assert_answer(last_access(path, "with_cold_part"), MEMBER(struct request, deadline));
	cr_assert_str_eq(last_access(path, "by_mask").member, "level");
	cr_assert_str_eq(last_access(path, "by_parameter").variable, "queue");
}

static void check_answers(const char *path)
{
	check_portable_answers(path);
	assert_answer(last_access(path, "by_cpu"), MEMBER(struct cpu_state, switches));
}

Test(kernel, types_come_from_btf_and_it_says_so)
{
	assert_contains(output_of("nm %s", vmlinux("-btf")), "with_cold_part.cold");
	check_answers(vmlinux("-btf"));
	assert_contains(warnings, "gets its types from BTF");
}

Test(kernel, libbpf_is_loaded_only_for_btf)
{
	last_access(fixture_path("process/data.gcc-O2"), "read_high");
	last_access(vmlinux(""), "by_member");
	cr_assert_null(dlopen("libbpf.so.1", RTLD_NOW | RTLD_NOLOAD));
	last_access(vmlinux("-btf"), "by_member");
	cr_assert_not_null(dlopen("libbpf.so.1", RTLD_NOW | RTLD_NOLOAD));
}

/* Their callers still tell; DWARF says what is right. */
Test(kernel, a_prototype_that_may_not_hold_is_not_used)
{
	static const char *const functions[] = { "rewritten", "namesake" };

	assert_contains(output_of("nm %s", vmlinux("-btf")), " rewritten.");
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		struct accesses found =
			accesses_of(open_module(context, vmlinux("-btf")), functions[i]);
		struct accesses right =
			accesses_of(open_module(context, vmlinux("")), functions[i]);

		cr_assert_eq(found.count, right.count);
		for (size_t j = 0; j < found.count; j++) {
			assert_answer(found.items[j], answer(right.items[j]));
			cr_assert_null(found.items[j].variable);
		}
		free(found.items);
		free(right.items);
	}
}

static const char *layout_of_queue(const char *path)
{
	struct dwt_member member = { .struct_size = sizeof(member) };
	const struct dwt_type *type;
	const char *text = "";

	start_world();
	type = last_access(path, "by_parameter").type;
	for (size_t i = 0; dwt_type_member(type, i, &member) == DWT_OK; i++)
		text = format("%s%s at %" PRIu64 ".%u, %" PRIu64 ".%u of %s\n", text,
			      member.name ? member.declaration : "unnamed", member.offset,
			      member.bit_offset, member.size, member.bit_size,
			      member.name ? dwt_type_name(member.type) : "a union");
	return format("%saligned to %" PRIu64, text, (uint64_t)dwt_type_alignment(type));
}

Test(kernel, btf_and_dwarf_give_one_layout)
{
	const char *by_btf = layout_of_queue(vmlinux("-btf")),
		   *by_dwarf = layout_of_queue(vmlinux(""));

	cr_assert_str_eq(by_btf, by_dwarf, "%s\nis not\n%s", by_btf, by_dwarf);
	assert_contains(by_btf, "(*take)(struct queue *, int, ...)");
}

/* A command that lists the symbols as kallsyms would after a boot that moved the kernel. */
static const char *slid_names(const char *elf)
{
	return format("nm -n %s | sed s/^ffffffff8/ffffffff9/", elf);
}

static void put_u32(char *at, uint32_t value)
{
	memcpy(at, &value, sizeof(value));
}

/* As the x86 boot protocol has it: setup code of two sectors, then a payload with its size. */
static const char *write_bzimage(const char *name, const char *compressor)
{
	size_t size;
	const char *payload;
	char *image;

	in_scratch(format("strip -o bare %s && %s <bare >payload", vmlinux("-btf"), compressor));
	payload = read_file(scratch_path("payload"), &size);
	image = calloc(1, 2048 + size);
	image[0x1f1] = 1;
	put_u32(image + 0x202, 0x53726448); /* HdrS */
	put_u32(image + 0x248, 100);
	put_u32(image + 0x24c, size + (strcmp(compressor, "gzip") ? 4 : 0));
	memcpy(image + 1124, payload, size);
	write_file(scratch_path(name), image, 2048 + size);
	free(image);
	return scratch_path(name);
}

Test(kernel, code_comes_from_a_bzimage)
{
	static const char *const compressors[] = { "gzip", "xz", "zstd", "lz4 -l" };

	require_tool("lz4");
	in_scratch(format("%s >kallsyms", slid_names(vmlinux("-btf"))));
	for (size_t i = 0; i < ARRAY_SIZE(compressors); i++) {
		start_world();
		check_answers(write_bzimage("vmlinuz", compressors[i]));
	}
}

Test(kernel, names_of_another_build_are_refused)
{
	const char *image = write_bzimage("vmlinuz-1", "gzip");

	in_scratch(format("nm -n %s >System.map-1", vmlinux("-other-btf")));
	assert_contains(dwt_module_debug_problem(open_module(context, image)),
			"no kallsyms of this build");
	in_scratch(format("nm -n %s >System.map-1", vmlinux("-btf")));
	start_world();
	check_answers(image);
}

Test(kernel, code_comes_from_an_arm_image)
{
	const char *elf = fixture_path("kernel/vmlinux.aarch64-O2-linux-image-btf");
	char wrapped[8192] = "MZ\0\0zimg";
	const char *packed;
	size_t size;

	in_scratch(format("aarch64-linux-gnu-objcopy -O binary -R .data..percpu %s Image && "
			  "gzip -k Image && nm -n %s >System.map",
			  elf, elf));
	check_portable_answers(scratch_path("Image"));
	packed = read_file(scratch_path("Image.gz"), &size);
	cr_assert_lt(size, sizeof(wrapped) - 64);
	put_u32(wrapped + 8, 64);
	put_u32(wrapped + 12, size);
	memcpy(wrapped + 64, packed, size);
	write_file(scratch_path("vmlinuz.efi"), wrapped, sizeof(wrapped));
	check_portable_answers(scratch_path("vmlinuz.efi"));
}

static const char *build_id(void)
{
	return output_of("readelf -n %s | sed -n 's/.*Build ID: //p' | tr -d '\\n'", vmlinux(""));
}

static struct perf_writer *new_kernel_recording(uint64_t text)
{
	struct perf_writer *writer = new_writer();

	writer->events[0].fields = USUAL_FIELDS | PERF_SAMPLE_ADDR;
	writer->release = RELEASE;
	write_build_id(writer, PERF_RECORD_MISC_KERNEL, "[kernel.kallsyms]", build_id());
	write_mapping(writer,
		      (struct written_mapping){ PERF_RECORD_MISC_KERNEL, UINT32_MAX, 0, text,
						1 << 20, text, "[kernel.kallsyms]_text", NULL });
	return writer;
}

static void write_exact(struct perf_writer *writer, uint64_t ip, uint64_t address)
{
	write_sample(writer, (struct written_sample){ .misc = PERF_RECORD_MISC_KERNEL |
							      PERF_RECORD_MISC_EXACT_IP,
						      .time = 1,
						      .ip = ip,
						      .address = address });
}

/* One sample, of a boot that moved the kernel by that much. */
static const char *record_kernel(uint64_t slide)
{
	struct perf_writer *writer = new_kernel_recording(TEXT + slide);

	write_exact(writer, symbol_address(vmlinux(""), "by_parameter") + slide, 0);
	return save_recording(writer, "perf.data");
}

static void restart_in_root(void)
{
	restart_world((struct dwt_options){ .sysroot = scratch_path("root"),
					    .build_id_cache = scratch_path("cache") });
}

static void assert_typed(const char *recording)
{
	restart_in_root();
	cr_assert_str_eq(answers_of(recording), "struct queue +8 length; ", "%s", warnings);
}

/* The files by which a kernel shows that it is running, but for its memory. */
static void boot(void)
{
	in_scratch(format("mkdir -p root/proc root/boot root/sys/kernel/btf && "
			  "%s >root/proc/kallsyms && "
			  "objcopy -O binary -j .notes %s root/sys/kernel/notes",
			  slid_names(vmlinux("-btf")), vmlinux("-btf")));
}

/* A core file with one segment: the kernel's memory, in those sections. */
static void write_kcore(const char *name, const char *sections)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		char memory[16384];
	} core = { .header = { .e_ident = ELFMAG "\2\1\1",
			       .e_type = ET_CORE,
			       .e_machine = EM_X86_64,
			       .e_phoff = sizeof(Elf64_Ehdr),
			       .e_phentsize = sizeof(Elf64_Phdr),
			       .e_phnum = 1 } };
	const char *memory;
	size_t size;

	in_scratch(format("objcopy -O binary %s %s memory", sections, vmlinux("-btf")));
	memory = read_file(scratch_path("memory"), &size);
	cr_assert_leq(size, sizeof(core.memory));
	memcpy(core.memory, memory, size);
	core.segment = (Elf64_Phdr){ .p_type = PT_LOAD,
				     .p_offset = sizeof(core) - sizeof(core.memory),
				     .p_vaddr = TEXT + SLIDE,
				     .p_filesz = size };
	write_file(scratch_path(name), &core, sizeof(core));
}

Test(kernel, without_code_it_has_names_and_says_what_helps)
{
	const char *recording = record_kernel(SLIDE);
	struct dwt_sample sample = { .flags = DWT_SAMPLE_KERNEL,
				     .ip = symbol_address(vmlinux(""), "by_member") + SLIDE };

	boot();
	restart_in_root();
	cr_assert_str_eq(answers_of(recording), "no-file; ");
	cr_assert_str_eq(resolve(sample).function, "by_member");
	assert_contains(warnings, "/boot/vmlinuz-" RELEASE);
	assert_contains(warnings, "record --kernel");

	write_bzimage("root/boot/vmlinuz-" RELEASE, "gzip");
	assert_typed(recording);
}

Test(kernel, recording_keeps_the_code_of_kcore_and_no_variable)
{
	const char *recording = record_kernel(SLIDE);

	boot();
	write_kcore("root/proc/kcore", "-R .data..percpu");
	assert_typed(recording);
	cr_assert_eq(dwt_recording_keep_files(context, recording), DWT_OK);
	in_scratch(
		"grep -q 'a secret' root/proc/kcore && ! grep -rq 'a secret' cache && rm -r root");
	assert_typed(recording);
	assert_typed(record_kernel(2 * SLIDE));
}

Test(kernel, reads_the_kcore_that_perf_saves)
{
	record_kernel(SLIDE);
	boot();
	in_scratch(format("mkdir -p saved/kcore_dir && mv perf.data saved/data && "
			  "cp root/proc/kallsyms saved/kcore_dir && "
			  "objcopy -O binary -j .BTF %s root/sys/kernel/btf/vmlinux",
			  vmlinux("-btf")));
	write_kcore("saved/kcore_dir/kcore", "-j .text");
	assert_typed(scratch_path("saved"));
}

Test(kernel, simpleperf_brings_its_own_kallsyms)
{
	const char *names = output_of("%s", slid_names(vmlinux("")));
	struct written_mapping all = { .misc = PERF_RECORD_MISC_KERNEL,
				       .pid = UINT32_MAX,
				       .size = UINT64_MAX,
				       .path = "[bpf]" };
	struct perf_writer *writer = new_writer();
	char *body = format("SIZE%s", names);

	put_u32(body, strlen(names));
	write_simpleperf(writer, 32769, body, 4 + strlen(names), 100);
	write_mapping(writer, all);
	all.path = "[kernel.kallsyms]";
	write_mapping(writer, all);
	write_exact(writer, symbol_address(vmlinux(""), "by_parameter") + SLIDE, 0);
	restart_world((struct dwt_options){ .vmlinux = vmlinux("") });
	cr_assert_str_eq(answers_of(save_recording(writer, "a")), "struct queue +8 length; ");
}

Test(kernel, a_modules_btf_continues_that_of_its_own_kernel_alone)
{
	const char *path = module("-btf");

	in_scratch("mkdir -p root/boot");
	write_bzimage("root/boot/vmlinuz-" RELEASE, "gzip");
	restart_in_root();
	assert_answer(last_access(path, "disk_blocks"), "struct disk +0 blocks");
	assert_answer(last_access(path, "disk_length"), MEMBER(struct queue, length));
	assert_answer(last_access(path, "imported_users"), MEMBER(struct queue, users.counter));
	assert_answer(last_access(path, "imported_ticks"), MEMBER(struct cpu_state, ticks));

	restart_world((struct dwt_options){ .vmlinux = vmlinux("-other-btf") });
	assert_contains(dwt_module_debug_problem(open_module(context, path)), "does not fit");
	start_world();
	assert_contains(dwt_module_debug_problem(open_module(context, path)), "was not found");
}

/* Each part of the module is elsewhere, and kallsyms has its code at `listed_code`. */
static void load_module(const char *suffix, uint64_t listed_code)
{
	struct perf_writer *writer = new_kernel_recording(TEXT + SLIDE);
	const char *path = module(suffix);

	boot();
	in_scratch(format("cp %s root/disk.ko && cp %s root/boot/vmlinux-" RELEASE " && "
			  "printf '%%s\\t[disk]\\n' '%" PRIx64 " t disk_blocks' "
			  "'%" PRIx64 " d first_disk' '%" PRIx64
			  " b spare_disk' >>root/proc/kallsyms",
			  path, vmlinux(suffix), listed_code + symbol_address(path, "disk_blocks"),
			  MODULE_DATA, MODULE_BSS));
	write_mapping(writer, (struct written_mapping){ PERF_RECORD_MISC_KERNEL, UINT32_MAX, 0,
							MODULE_CODE, 4096, 0, "/disk.ko", NULL });
	restart_in_root();
	answers_of(save_recording(writer, "perf.data"));
}

static struct dwt_access touch(const char *function, uint64_t address)
{
	return resolve(
		(struct dwt_sample){ .flags = DWT_SAMPLE_KERNEL | DWT_SAMPLE_HAS_ADDRESS,
				     .ip = MODULE_CODE + symbol_address(module(""), function),
				     .data_address = address });
}

Test(kernel, data_addresses_in_a_module_resolve_by_dwarf)
{
	load_module("", MODULE_CODE);
	assert_answer(touch("untyped", MODULE_DATA + 8), "struct disk +8 queue");
	cr_assert_str_eq(touch("untyped", MODULE_DATA + 8).variable, "first_disk");
	cr_assert_str_eq(touch("untyped", MODULE_BSS).variable, "spare_disk");
	assert_answer(touch("untyped", MODULE_DATA + 16), "no-type");

	/* The list is of a time when the module was loaded elsewhere. */
	load_module("", MODULE_CODE + 64);
	assert_answer(touch("untyped", MODULE_DATA + 8), "no-type");
}

Test(kernel, with_btf_such_an_address_names_the_variable)
{
	load_module("-btf", MODULE_CODE);
	assert_answer(touch("disk_blocks", MODULE_BSS), "struct disk +0 blocks");
	cr_assert_str_eq(touch("disk_blocks", MODULE_BSS).variable, "spare_disk");
	cr_assert_str_eq(touch("untyped", MODULE_DATA + 8).variable, "first_disk");
	assert_contains(answer(touch("untyped", MODULE_DATA + 8)), "<untyped> +8");
	cr_assert_str_eq(touch("disk_blocks", MODULE_BSS + 4096).variable, "disk");
}
