#include "lang/kernel.h"

#include "base/util.h"
#include "lang/roles.h"

const char *dwi_kernel_struct_of(const char *symbol)
{
	static const struct {
		const char *symbol, *type;
	} variables[] = {
		{ KERNEL_FIRST_TASK, "task_struct" },
		{ "init_mm", "mm_struct" },
		{ "init_net", "net" },
		{ "init_user_ns", "user_namespace" },
		{ "init_pid_ns", "pid_namespace" },
		{ "boot_cpu_data", "cpuinfo_x86" },
		{ "pv_ops", "paravirt_patch_template" },
		{ "contig_page_data", "pglist_data" },
		{ "__this_module", "module" },
		{ "__tracepoint_*", "tracepoint" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (dwi_fits_pattern(variables[i].symbol, symbol))
			return variables[i].type;
	return NULL;
}

bool dwi_kernel_is_label(const char *symbol)
{
	static const char *const labels[] = { "__start_*",    "__stop_*", "__end_*",
					      "_sdata",	      "_edata",	  "__per_cpu_start",
					      "__per_cpu_end" };

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		if (dwi_fits_pattern(labels[i], symbol))
			return true;
	return false;
}
