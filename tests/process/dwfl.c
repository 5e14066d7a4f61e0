/* Mappings from a real Dwfl, whose own symbols and lines say where things are. */
#include <dwtype/die.h>
#include <dwtype/dwfl.h>
#include <unistd.h>

#include "support/world.h"

TestSuite(dwfl, .init = start_world, .fini = end_world);

static const Dwfl_Callbacks offline = { .find_elf = dwfl_build_id_find_elf,
					.find_debuginfo = dwfl_build_id_find_debuginfo,
					.section_address = dwfl_offline_section_address };

static uint64_t address_in(Dwfl_Module *module, const char *wanted)
{
	GElf_Addr address;
	GElf_Sym symbol;

	for (int i = 0; i < dwfl_module_getsymtab(module); i++) {
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);

		if (name && strcmp(name, wanted) == 0)
			return address;
	}
	cr_assert_fail("no symbol %s", wanted);
	return 0;
}

/* The name that the helpers give the function at a run-time address. */
static const char *function_at(int32_t pid, uint64_t pc)
{
	struct dwt_module *module;
	Dwarf_Die unit, function;
	Dwarf_CU *cursor = NULL;
	uint64_t bias;

	cr_assert_eq(dwt_process_find_module(context, pid, 0, pc, &module, &bias), DWT_OK, "%s",
		     dwt_context_error(context));
	while (dwarf_get_units(dwt_module_dwarf(module), cursor, &cursor, NULL, NULL, &unit,
			       NULL) == 0)
		if (dwt_die_find_realfunc(&unit, pc - bias, &function) == DWT_OK)
			return dwarf_diename(&function);
	return "";
}

Test(dwfl, maps_offline_files_of_each_kind)
{
	static const char *const variants[] = { "gcc-O2", "gcc-O2-nopie", "gcc-O2-lld",
						"gcc-O2-sections" };

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		const char *elf = fixture_path("process/data.%s", variants[i]);
		Dwfl *dwfl = dwfl_begin(&offline);
		Dwfl_Module *module = dwfl_report_offline(dwfl, "data", elf, -1);
		uint64_t high, value;

		cr_assert(module && dwfl_report_end(dwfl, NULL, NULL) == 0);
		cr_assert_eq(dwt_process_map_dwfl(context, 1, 0, dwfl), DWT_OK);
		high = address_in(module, "read_high");
		value = address_in(module, "read_value");
		dwfl_end(dwfl);
		assert_answer(resolve((struct dwt_sample){ .pid = 1, .ip = high }),
			      "struct limits +8 high");
		assert_answer(resolve((struct dwt_sample){ .pid = 1, .ip = value }),
			      "struct slot +8 value");
		cr_assert_str_eq(function_at(1, value), "read_value");
	}
}

Test(dwfl, maps_a_kernel_and_its_module)
{
	static const char *const variants[] = { "gcc-O2-vmlinux", "gcc-O2-ko" };

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		Dwfl *dwfl = dwfl_begin(&offline);
		Dwfl_Module *module = dwfl_report_offline(
			dwfl, "kernel", fixture_path("process/kernel.%s", variants[i]), -1);
		struct dwt_sample sample = { .flags = DWT_SAMPLE_KERNEL };

		cr_assert(module && dwfl_report_end(dwfl, NULL, NULL) == 0);
		cr_assert_eq(dwt_process_map_dwfl(context, DWT_KERNEL_PID, 0, dwfl), DWT_OK);
		sample.ip = address_in(module, "_text");
		dwfl_end(dwfl);
		assert_answer(resolve(sample), "struct limits +16 soft");
		cr_assert_str_eq(function_at(DWT_KERNEL_PID, sample.ip), "_text");
	}
}

Test(dwfl, maps_a_live_process)
{
	static const Dwfl_Callbacks live = { .find_elf = dwfl_linux_proc_find_elf,
					     .find_debuginfo = dwfl_build_id_find_debuginfo };
	Dwfl *dwfl = dwfl_begin(&live);
	struct dwt_module *module;
	uint64_t bias;

	cr_assert(dwfl_linux_proc_report(dwfl, getpid()) == 0 &&
		  dwfl_report_end(dwfl, NULL, NULL) == 0);
	cr_assert_eq(dwt_process_map_dwfl(context, getpid(), 0, dwfl), DWT_OK);
	dwfl_end(dwfl);
	cr_assert_str_eq(function_at(getpid(), (uintptr_t)start_world), "start_world");
	cr_assert_eq(
		dwt_process_find_module(context, getpid(), 0, (uintptr_t)&bias, &module, &bias),
		DWT_NOT_FOUND);
	cr_assert_eq(dwt_process_map_dwfl(context, getpid(), 0, NULL), DWT_INVALID_ARGUMENT);
}

Test(dwfl, refuses_another_build_than_the_dwfl_has)
{
	const char *path = scratch_path("data");
	Dwfl *dwfl = dwfl_begin(&offline);
	struct dwt_sample sample = { .pid = 1 };

	output_of("cp %s %s", fixture_path("process/data.gcc-O2"), path);
	sample.ip = address_in(dwfl_report_offline(dwfl, "data", path, -1), "read_high");
	dwfl_report_end(dwfl, NULL, NULL);
	output_of("rm %s && cp %s %s", path, fixture_path("process/data.clang-O2"), path);
	cr_assert_eq(dwt_process_map_dwfl(context, 1, 0, dwfl), DWT_OK);
	dwfl_end(dwfl);
	assert_answer(resolve(sample), "build-id-mismatch");
}
