/* Finding files, and what is said when that fails. */
#include <elfutils/libdwfl.h>
#include <string.h>
#include <sys/resource.h>

#include "debuginfo/images.h"
#include "elf/elf_file.h"

TestSuite(files, .init = set_up, .fini = tear_down);

/* Runs the command in the scratch folder. */
#define SHELL(pattern, ...) output_of("cd %s && " pattern, scratch_path(""), ##__VA_ARGS__)

static const char *program(void)
{
	return module_fixture("data.gcc-O2");
}

static const char *other_program(void)
{
	return module_fixture("data.clang-O2");
}

static const struct build_id *id_of(const char *path)
{
	return &dwi_image_info(open_image(path))->build_id;
}

/* The build ID according to readelf, as in a path: "ab/cdef". */
static const char *id_path(const char *path)
{
	const char *digits = output_of("readelf -n %s | awk '/Build ID/ { printf $3 }'", path);

	return format("%.2s/%s", digits, digits + 2);
}

static void expect_dwarf(struct image *image)
{
	const char *problem = dwi_debuginfo_problem(debuginfo_for(image));
	struct symbol symbol;

	cr_assert_null(problem, "%s", problem);
	EXPECT_OK(dwi_image_find_symbol_named(image, "main", &symbol));
	cr_assert_str_eq(die_name(function_at(image, symbol.address)), "main");
}

static void expect_dwarf_in(const char *name)
{
	expect_dwarf(open_image(scratch_path(name)));
}

static void expect_message(const char *message, const char *file, const char *cause)
{
	expect_text(message, format("%s: ", file));
	expect_text(message, cause);
	expect_text(message, "; ");
}

static void expect_problem(const char *name, const char *cause)
{
	const struct debuginfo *info = debuginfo_for(open_image(scratch_path(name)));

	cr_assert_null(dwi_debuginfo_libdw(info), "%s", cause);
	expect_message(dwi_debuginfo_problem(info), name, cause);
	cr_assert_str_empty(env.error);
}

static void use_debug_dir(const char *name)
{
	static const char *dirs[2];

	dirs[0] = scratch_path(name);
	env.options.debug_dirs = dirs;
}

Test(files, a_bad_file_is_named_with_cause_and_remedy)
{
	static const struct {
		const char *name, *cause;
		enum dwt_status status;
	} cases[] = {
		{ "missing", "No such file", DWT_NOT_FOUND },
		{ "empty", "is empty", DWT_MALFORMED },
		{ "text", "not an ELF file", DWT_MALFORMED },
		{ "half", "truncated", DWT_MALFORMED },
		{ "header", "truncated", DWT_MALFORMED },
		{ "almost", "truncated", DWT_MALFORMED },
		{ "fifo", "not a regular file", DWT_IO_ERROR },
	};
	struct image *image;

	SHELL(": >empty; echo hello >text; mkfifo fifo; cp %s whole; head -c 9000 whole >half; "
	      "head -c 20 whole >header; head -c -1 whole >almost",
	      program());
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *path = scratch_path(cases[i].name);

		cr_assert_eq(dwi_image_open(&env, path, &image), cases[i].status, "%s", path);
		expect_message(env.error, path, cases[i].cause);
		cr_assert_eq(dwi_image_open_mapped(&env, path, NULL, NULL, &image),
			     cases[i].status);
		expect_message(env.error, path, cases[i].cause);
	}
}

Test(files, a_debug_file_is_found_by_build_id)
{
	const char *id = id_path(program());

	SHELL("strip -o program %s", program());
	expect_problem("program", "stripped");
	use_debug_dir("debug");
	SHELL("install -D %s debug/.build-id/%s.debug", other_program(), id);
	expect_problem("program", "another build");
	SHELL("objcopy --only-keep-debug %s debug/.build-id/%s.debug", program(), id);
	expect_dwarf_in("program");
}

Test(files, a_debug_link_is_followed_and_checked)
{
	FOR_EACH_NAME(variant, "gcc-O2", "gcc-O2-noid") {
		SHELL("rm -rf debug .debug; cp %s program; objcopy --only-keep-debug program link; "
		      "objcopy -S --add-gnu-debuglink=link program",
		      fixture_path("module/data.%s", variant));
		expect_dwarf_in("program");
		SHELL("mkdir .debug; mv link .debug");
		expect_dwarf_in("program");
		SHELL("mkdir -p debug/$(pwd -P); mv .debug/link debug/$(pwd -P)");
		use_debug_dir("nowhere");
		expect_problem("program", "install its debug package");
		use_debug_dir("debug");
		expect_dwarf_in("program");
		SHELL("rm -r debug; cp %s link", other_program());
		expect_problem("program", "another build");
		SHELL("rm link; mkfifo link");
		expect_problem("program", "link: not a regular file");
		SHELL("rm link");
	}
}

Test(files, a_mapped_file_of_another_build_is_never_used)
{
	struct image *image;

	cr_assert_eq(dwi_image_open_mapped(&env, other_program(), NULL, id_of(program()), &image),
		     DWT_MISMATCH);
	expect_message(env.error, other_program(), id_path(program()) + strlen("ab/"));
	cr_assert_eq(dwi_image_open_mapped(&env, module_fixture("data.gcc-O2-noid"), NULL,
					   id_of(program()), &image),
		     DWT_MISMATCH);
}

Test(files, a_short_build_id_matches_as_perf_pads_it)
{
	struct build_id actual = dwi_build_id("12345678", 8), padded = actual;

	padded.size = 20;
	cr_assert(dwi_build_id_matches(&padded, &actual));
	padded.bytes[19] = 1;
	cr_assert_not(dwi_build_id_matches(&padded, &actual));
}

Test(files, the_build_id_cache_has_replaced_files_and_the_vdso)
{
	struct image *image;

	SHELL("install -D %s cache/.build-id/%s/elf; install -D %s cache/.build-id/%s/vdso",
	      program(), id_path(program()), other_program(), id_path(other_program()));
	env.options.build_id_cache = scratch_path("cache");
	EXPECT_OK(dwi_image_open_mapped(&env, other_program(), NULL, id_of(program()), &image));
	expect_text(dwi_image_info(adopt(image))->location, "/elf");
	EXPECT_OK(dwi_image_open_mapped(&env, "[vdso]", NULL, id_of(other_program()), &image));
	expect_dwarf(adopt(image));
	cr_assert_str_empty(env.error);
}

Test(files, a_sysroot_holds_the_file_and_its_debug_file)
{
	struct image *image;

	SHELL("install -D %s root/usr/lib/debug/opt/link; mkdir root/opt; "
	      "objcopy -S --add-gnu-debuglink=root/usr/lib/debug/opt/link "
	      "root/usr/lib/debug/opt/link root/opt/program",
	      program());
	env.options.sysroot = scratch_path("root");
	EXPECT_OK(dwi_image_open_mapped(&env, "/opt/program", NULL, id_of(program()), &image));
	expect_dwarf(adopt(image));
}

Test(files, the_kernel_is_sought_in_the_usual_places)
{
	const char *kernel = module_fixture("kernel.gcc-O2-kernel-vmlinux");
	struct image *image;

	env.options.sysroot = scratch_path("root");
	cr_assert_eq(dwi_image_open_kernel(&env, "0.1-x", id_of(kernel), &image), DWT_NOT_FOUND);
	expect_text(env.error, "linux-image-0.1-x-dbg");
	FOR_EACH_NAME(path, "usr/lib/debug/boot/vmlinux-0.1-x", "lib/modules/0.1-x/build/vmlinux",
		      "usr/lib/debug/lib/modules/0.1-x/vmlinux") {
		SHELL("rm -rf root; install -D %s root/%s", kernel, path);
		EXPECT_OK(dwi_image_open_kernel(&env, "0.1-x", id_of(kernel), &image));
		cr_assert(dwi_image_info(adopt(image))->is_kernel);
	}
	env.options.vmlinux = kernel;
	cr_assert_eq(dwi_image_open_kernel(&env, NULL, id_of(program()), &image), DWT_MISMATCH);
	expect_text(env.error, "--vmlinux");
	env.options.vmlinux = scratch_path("missing");
	cr_assert_eq(dwi_image_open_kernel(&env, NULL, NULL, &image), DWT_NOT_FOUND);
	expect_message(env.error, "missing", "No such file");
}

Test(files, a_dwz_file_is_found_and_checked)
{
	require_tool("dwz");
	SHELL("cp %s a; cp a b; dwz -m alt a b", program());
	expect_dwarf_in("a");
	SHELL("mkdir debug; mv alt debug");
	expect_problem("a", "alt, which was not found");
	use_debug_dir("debug");
	expect_dwarf_in("a");
	SHELL("rm debug/alt; cp %s c; cp c d; dwz -m alt c d", module_fixture("code.gcc-O2"));
	expect_problem("a", "another build");
	SHELL("rm alt; mkfifo alt");
	expect_problem("a", "alt: not a regular file");
	SHELL("cp %s a; cp a b; dwz --dwarf-5 -m supplement a b", program());
	expect_problem("a", "without --dwarf-5");
}

static void build_split(const char *options)
{
	const char *sources = source_path("testdata/module");

	SHELL("gcc -g -gsplit-dwarf %s -c %s/data.c %s/data_other.c && "
	      "gcc -o program data.o data_other.o",
	      options, sources, sources);
}

Test(files, missing_dwo_files_are_named)
{
	struct image *image;

	build_split("");
	expect_dwarf_in("program");
	SHELL("rm data_other.dwo; mkfifo data_other.dwo");
	image = open_image(scratch_path("program"));
	expect_dwarf(image);
	cr_assert_str_empty(warnings);
	cr_assert_not(function_at(image, address_of(image, "first_pair"))->is_described);
	expect_message(warnings, "program", "data_other.dwo is not a regular file");
	SHELL("echo text >data.dwo");
	expect_problem("program", "data.dwo is damaged or of another build");
	SHELL("rm data.dwo");
	expect_problem("program", "data.dwo was not found");
}

Test(files, a_dwp_is_read_or_elfutils_is_blamed)
{
	require_tool("dwp");
	build_split("-gdwarf-4");
	SHELL("dwp -e program && rm *.dwo");
	if (strverscmp(dwfl_version(NULL), "0.191") >= 0)
		expect_dwarf_in("program");
	else
		expect_problem("program", format("elfutils %s is too old", dwfl_version(NULL)));
}

Test(files, compressed_sections_are_read_or_elfutils_is_blamed)
{
	struct image *image;
	const char *file;
	uint32_t line;

	FOR_EACH_NAME(method, "zlib", "zlib-gnu", "zstd") {
		uint64_t entry = symbol_address(program(), "main");

		SHELL("objcopy --compress-debug-sections=%s %s %s", method, program(), method);
		image = open_image(scratch_path(method));
		if (strcmp(method, "zstd") == 0 && !dwi_debuginfo_libdw(debuginfo_for(image))) {
			expect_problem(method,
				       "compressed with zstd, which the installed elfutils");
			continue;
		}
		expect_dwarf(image);
		EXPECT_OK(dwi_find_line(debuginfo_for(image), function_at(image, entry), entry,
					&file, &line));
		expect_text(file, "data.c");
	}
}

Test(files, sections_are_unpacked_to_what_they_were_by_any_number_of_threads)
{
	struct elf_file plain, packed;

	SHELL("objcopy --compress-debug-sections=zlib %s packed", program());
	EXPECT_OK(dwi_elf_open(&env, program(), &plain));
	for (env.options.jobs = 0; env.options.jobs < 100;
	     env.options.jobs += 1 + env.options.jobs) {
		EXPECT_OK(dwi_elf_open(&env, scratch_path("packed"), &packed));
		EXPECT_OK(dwi_elf_unpack_dwarf(&env, &packed));
		cr_assert_geq(packed.unpacked.count, 4);
		FOR_EACH_NAME(name, ".debug_info", ".debug_abbrev", ".debug_line", ".debug_str") {
			struct elf_section expected, actual;

			cr_assert(dwi_elf_find_section(&plain, name, &expected));
			cr_assert(dwi_elf_find_section(&packed, name, &actual));
			cr_assert_eq(actual.header.sh_size, expected.header.sh_size);
			cr_assert_arr_eq(dwi_elf_section_data(&actual)->d_buf,
					 dwi_elf_section_data(&expected)->d_buf,
					 expected.header.sh_size);
		}
		dwi_elf_close(&packed);
	}
	dwi_elf_close(&plain);
}

Test(files, a_damaged_compressed_section_is_named)
{
	/* In the size that the header promises, low and high, and in the stream. */
	static const int places[] = { 8, 13, 40 };
	struct elf_section section;
	struct elf_file file;

	env.options.jobs = 2;
	SHELL("objcopy --compress-debug-sections=zlib %s packed", program());
	EXPECT_OK(dwi_elf_open(&env, scratch_path("packed"), &file));
	cr_assert(dwi_elf_find_debug_info(&file, &section));
	dwi_elf_close(&file);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const char *name = format("damaged%zu", i);

		SHELL("cp packed %s && printf xy | dd of=%s bs=1 seek=%ju conv=notrunc 2>&1", name,
		      name, (uintmax_t)section.header.sh_offset + places[i]);
		expect_problem(name, "compressed section .debug_info is damaged");
	}
}

Test(files, open_images_hold_no_descriptors)
{
	struct rlimit limit;

	require_tool("dwz");
	build_split("");
	SHELL("cp %s a; cp a b; dwz -m alt a b; objcopy -S --add-gnu-debuglink=a b", program());
	cr_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
	limit.rlim_cur = 64;
	cr_assert_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
	for (int i = 0; i < 70; i++) {
		expect_dwarf_in("program");
		expect_dwarf_in("b");
	}
}
