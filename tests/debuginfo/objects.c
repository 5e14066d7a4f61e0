/* The kernel, its modules, object files, and what JITs hand over in memory. */
#include <elf.h>
#include <string.h>

#include "base/reader.h"
#include "debuginfo/images.h"

#define VMLINUX "kernel.gcc-O2-kernel-vmlinux"
#define MODULE "kernel.gcc-O2-kernel-ko"

TestSuite(objects, .init = set_up, .fini = tear_down);

static enum dwt_status print_edge(void *data, const struct hidden_edge *edge)
{
	const char **text = data;

	*text = format("%s%lx>%lx ", *text, edge->from.low, edge->to);
	return edge->is_unwind ? DWT_MALFORMED : DWT_OK;
}

Test(objects, the_kernels_patched_jumps_are_edges)
{
	FOR_EACH_NAME(name, VMLINUX, MODULE) {
		const char *path = module_fixture(name), *edges = "";
		struct image *image = open_image(path);
		uint64_t site = symbol_address(path, "feature_site");

		cr_assert(dwi_image_info(image)->is_kernel);
		EXPECT_OK(dwi_image_walk_hidden_edges(image, function_at(image, site)->ranges[0],
						      print_edge, &edges));
		cr_assert_str_eq(edges, format("%lx>%lx %lx>%lx %lx>%lx %lx>%lx ",
					       symbol_address(path, "jump_site"),
					       symbol_address(path, "jump_target"),
					       symbol_address(path, "faulting"),
					       symbol_address(path, "fixup"), site,
					       symbol_address(path, "has_feature"), site,
					       symbol_address(path, "lacks_feature")));
	}
}

Test(objects, per_cpu_variables_have_a_space_of_their_own)
{
	struct image *image;
	struct global global;

	FOR_EACH_NAME(name, MODULE, VMLINUX) {
		image = open_image(module_fixture(name));
		FOR_EACH_NAME(variable, "first_per_cpu", "second_per_cpu")
			expect_global(image, NULL, SPACE_PER_CPU, address_of(image, variable),
				      variable);
		cr_assert_eq(dwi_find_global(debuginfo_for(image), NULL, SPACE_PER_CPU,
					     address_of(image, "init_task"), &global),
			     DWT_NOT_FOUND);
	}
	cr_assert_eq(dwi_find_global(debuginfo_for(image), NULL, SPACE_STATIC, 0, &global),
		     DWT_NOT_FOUND);
	cr_assert_eq(dwi_image_extent(image).low, address_of(image, "_text"));
}

Test(objects, what_the_kernel_sets_at_boot_is_no_constant)
{
	struct image *image = open_image(module_fixture(VMLINUX));

	cr_assert(dwi_image_is_constant(image, address_of(image, "really_constant")));
	cr_assert_not(dwi_image_is_constant(image, address_of(image, "set_at_boot")));
}

Test(objects, a_kernel_mapping_starts_at_the_first_code)
{
	const uint64_t start = UINT64_C(0xffffffffc1234000);

	FOR_EACH_NAME(name, VMLINUX, MODULE) {
		const char *path = module_fixture(name);
		struct image *image = open_image(path);
		const char *text =
			output_of("objdump -h %s | awk '$2 == \".text\" { print $4 }'", path);
		uint64_t bias;

		EXPECT_OK(dwi_image_load_bias(image, start, 4096, 0, true, &bias));
		cr_assert_eq(start - bias, strtoull(text, NULL, 16));
	}
}

static struct reader reader_at(struct image *image, uint64_t address)
{
	size_t size;
	const uint8_t *bytes = dwi_image_bytes(image, address, &size);

	cr_assert_not_null(bytes);
	return dwi_reader(bytes, size, false);
}

/* The address in an x86-64 instruction whose RIP-relative displacement starts there. */
static uint64_t relative_target(struct image *image, uint64_t displacement)
{
	struct reader reader = reader_at(image, displacement);

	return displacement + 4 + dwi_read_int(&reader, 4);
}

static void check_module(const char *path)
{
	struct image *image = open_image(path);
	struct debug_entry unit = unit_of(image, "use_imports");
	uint64_t task = relative_target(image, address_of(image, "static_load") + 3);
	uint64_t per_cpu = relative_target(image, address_of(image, "per_cpu_load") + 4);
	struct symbol symbol;

	cr_assert_eq(expect_global(image, &unit, SPACE_STATIC, task, "imported_task").address,
		     task - 8);
	cr_assert_eq(
		expect_global(image, &unit, SPACE_PER_CPU, per_cpu, "imported_per_cpu").address,
		per_cpu - 8);
	EXPECT_OK(dwi_image_find_symbol(image, task, &symbol));
	cr_assert_str_eq(symbol.name, "imported_task");
	cr_assert_not(symbol.is_defined);
	FOR_EACH_NAME(name, "start", "stop", "with_patched_code")
		cr_assert_str_eq(die_name(function_at(image, address_of(image, name))), name);
	/* The kernel frees .init.text, and keeps it apart from the rest. */
	cr_assert_lt(address_of(image, "stop"), dwi_image_extent(image).high);
	cr_assert_geq(address_of(image, "start"), dwi_image_extent(image).high);
}

Test(objects, a_modules_code_refers_to_its_imports)
{
	check_module(module_fixture(MODULE));
}

Test(objects, compressed_modules_are_read)
{
	FOR_EACH_NAME(tool, "gzip", "xz", "zstd") {
		const char *path = scratch_path(tool), *cut = scratch_path("cut");
		struct image *image;

		require_tool(tool);
		output_of("%s -c <%s >%s && head -c 300 %s >%s", tool, module_fixture(MODULE), path,
			  path, cut);
		check_module(path);
		cr_assert_eq(dwi_image_open(&env, cut, &image), DWT_MALFORMED);
	}
}

Test(objects, a_module_finds_its_detached_and_compressed_dwarf)
{
	require_tool("xz");
	output_of("cd %s && objcopy --only-keep-debug --compress-debug-sections %s a.ko.debug && "
		  "strip -g -o a.ko %s && xz a.ko",
		  scratch_path(""), module_fixture(MODULE), module_fixture(MODULE));
	check_module(scratch_path("a.ko.xz"));
}

/* Where in .text the first relocation lies that readelf prints with that pattern. */
static uint64_t place_of(struct image *image, const char *pattern)
{
	return strtoull(
		output_of("readelf -rW %s | sed -n \"/'.rela.text'/,/^\\$/p\" | grep -E '%s'",
			  dwi_image_info(image)->path, pattern),
		NULL, 16);
}

Test(objects, an_x86_object_gets_a_got)
{
	struct image *image = open_image(module_fixture("data.gcc-O2-pic-partial"));
	struct slot slot;

	EXPECT_OK(dwi_image_find_slot(
		image, relative_target(image, place_of(image, "GOTPCREL.*unbounded")), &slot));
	cr_assert_eq(slot.target, address_of(image, "unbounded"));
	EXPECT_OK(dwi_image_find_slot(
		image, relative_target(image, place_of(image, "TLSGD.*thread_elsewhere")), &slot));
	cr_assert_eq(slot.kind, SLOT_TLS_INDEX);
	expect_global(image, NULL, SPACE_THREAD, slot.target, "thread_elsewhere");
}

static uint32_t instruction_at(struct image *image, uint64_t address)
{
	struct reader reader = reader_at(image, address);

	return dwi_read_u32(&reader);
}

Test(objects, an_aarch64_object_has_its_instructions_relocated)
{
	struct image *image = open_image(module_fixture("data.aarch64-O2-pic-partial"));
	uint64_t adrp = place_of(image, "ADR_GOT_PAGE.*unbounded");
	uint64_t call = place_of(image, "CALL26.*find_pair");
	uint32_t high = instruction_at(image, adrp);
	uint32_t low = instruction_at(image, place_of(image, "GOT_LO12_NC.*unbounded"));
	uint64_t page = adrp / 4096 + (high >> 5 & 0x7ffff) * UINT64_C(4) + (high >> 29 & 3);
	struct slot slot;

	EXPECT_OK(
		dwi_image_find_slot(image, page * 4096 + (low >> 10 & 0xfff) * UINT64_C(8), &slot));
	cr_assert_eq(slot.target, address_of(image, "unbounded"));
	cr_assert_eq(call + (instruction_at(image, call) & 0x3ffffff) * UINT64_C(4),
		     address_of(image, "find_pair"));
}

/* Does what LLVM's JIT does to an object file: each section gets its load address, and no more. */
static void load_like_a_jit(char *bytes, uint64_t base)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
	Elf64_Shdr *sections = (Elf64_Shdr *)(bytes + header->e_shoff);

	for (size_t i = 0; i < header->e_shnum; i++)
		if ((sections[i].sh_flags & SHF_ALLOC) && sections[i].sh_type != SHT_NOBITS)
			sections[i].sh_addr = base + (i - 1) * 0x1000;
}

Test(objects, a_jit_image_keeps_its_load_addresses)
{
	const char *path = module_fixture("data_other.gcc-O2-large-object"), *file;
	const uint64_t base = UINT64_C(0x7f1234560000);
	uint64_t entry = base + symbol_address(path, "first_pair");
	const struct function *function;
	struct reader operand;
	struct image *image;
	uint32_t line;
	size_t size;
	char *bytes = read_file(path, &size);

	load_like_a_jit(bytes, base);
	EXPECT_OK(dwi_image_open_memory(&env, "jit", bytes, size, &image));
	adopt(image);
	memset(bytes, 0, size);
	function = function_at(image, entry);
	cr_assert_str_eq(die_name(function), "first_pair");
	EXPECT_OK(dwi_find_line(debuginfo_for(image), function, entry, &file, &line));
	expect_text(file, "data_other.c");
	cr_assert_eq(dwi_image_extent(image).low, base);
	operand = reader_at(image, entry + 2); /* movabs $defined_elsewhere, %rax */
	expect_global(image, NULL, SPACE_STATIC, dwi_read_u64(&operand), "defined_elsewhere");
}

Test(objects, a_32_bit_image_without_code_has_functions_and_lines)
{
	const char *path = scratch_path("image"), *file;
	struct image *image;
	uint64_t entry;
	uint32_t line;
	size_t size;
	char *bytes;

	output_of("echo 'int art(int x) { return x; }' | gcc -m32 -g -shared -nostdlib -xc - -o %s "
		  "&& objcopy --only-keep-debug %s",
		  path, path);
	bytes = read_file(path, &size);
	entry = symbol_address(path, "art");
	EXPECT_OK(dwi_image_open_memory(&env, "jit", bytes, size, &image));
	cr_assert_str_eq(die_name(function_at(adopt(image), entry)), "art");
	EXPECT_OK(dwi_find_line(debuginfo_for(image), function_at(image, entry), entry, &file,
				&line));
	cr_assert_eq(line, 1);
	cr_assert_null(dwi_image_bytes(image, entry, &size));
}

Test(objects, lines_need_no_function_die)
{
	const char *path = scratch_path("trace.o"), *file;
	struct image *image;
	uint32_t line;

	/* As from LuaJIT: a unit with lines, and only a symbol for the code. */
	output_of("printf 'trace: nop\\nret\\n' >%s.s && as --gdwarf-2 -o %s %s.s", path, path,
		  path);
	image = open_image(path);
	cr_assert_not(function_at(image, 1)->is_described);
	EXPECT_OK(dwi_find_line(debuginfo_for(image), function_at(image, 1), 1, &file, &line));
	cr_assert_eq(line, 2);
}

Test(objects, bare_code_is_one_function)
{
	const uint8_t code[] = { 0x48, 0x8b, 0x07, 0xc3 };
	const struct function *function;
	struct symbol symbol;
	struct image *image;
	size_t size;

	EXPECT_OK(dwi_image_open_code(&env, "jit", EM_X86_64, "hot", 0x5000, code, sizeof(code),
				      &image));
	cr_assert_str_eq(function_at(adopt(image), 0x5003)->symbol, "hot");
	cr_assert_eq(dwi_find_function(debuginfo_for(image), 0x5004, &function), DWT_NOT_FOUND);
	cr_assert_eq(*dwi_image_bytes(image, 0x5003, &size), 0xc3);
	cr_assert_eq(size, 1);
	EXPECT_OK(dwi_image_find_symbol_named(image, "hot", &symbol));
	cr_assert(symbol.address == 0x5000 && symbol.size == sizeof(code));
	cr_assert_not_null(dwi_debuginfo_problem(debuginfo_for(image)));
	cr_assert_eq(dwi_image_open_code(&env, "jit", EM_X86_64, "wraps", UINT64_MAX, code,
					 sizeof(code), &image),
		     DWT_MALFORMED);
}
