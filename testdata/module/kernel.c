/* What sets an x86-64 Linux kernel apart from a program; with -DMODULE, a kernel module. */
struct task {
	long state, id;
};

#define PER_CPU __attribute__((section(".data..percpu")))
#define LABEL(name) ".globl " #name "\n" #name ":\n"

PER_CPU struct task first_per_cpu;
PER_CPU long second_per_cpu;
struct task init_task = { 1, 2 };
char cpu_flags[8];

#ifdef MODULE
__attribute__((section(".modinfo"))) const char license[] = "license=MIT";
extern struct task imported_task, imported_per_cpu;
struct task *imported_function(void);

long use_imports(void)
{
	long id;

	__asm__(LABEL(per_cpu_load) "movq %%gs:%1, %0" : "=a"(id) : "m"(imported_per_cpu.id));
	__asm__(LABEL(static_load) "addq %1, %0" : "+a"(id) : "m"(imported_task.id));
	return id + imported_function()->state;
}
#else
__asm__(".pushsection .rodata.boot, \"a\"\n" LABEL(__start_ro_after_init)
		LABEL(set_at_boot) ".quad 0\n" LABEL(__end_ro_after_init) ".popsection");
#endif

const long really_constant = 5;

__attribute__((section(".init.text"))) long start(void)
{
	return init_task.id;
}

void with_patched_code(void)
{
	/* clang-format off */
	__asm__ volatile(
		LABEL(jump_site) "nop\n"
		LABEL(faulting) "nop\n"
		LABEL(feature_site) "jmp 1f\n"
		LABEL(jump_target) "nop\n"
		LABEL(fixup) "nop\n"
		LABEL(has_feature) "nop\n"
		LABEL(lacks_feature) "nop\n"
		".pushsection __jump_table, \"aw\"\n"
		".long jump_site - ., jump_target - .\n.quad 0\n"
		".popsection\n"
		".pushsection __ex_table, \"a\"\n"
		".long faulting - ., fixup - ., 0\n"
		".popsection\n"
		".pushsection .altinstr_aux, \"ax\"\n"
		"1: testb $1, cpu_flags(%rip)\njnz has_feature\njmp lacks_feature\n"
		".popsection");
	/* clang-format on */
}

__attribute__((section(".exit.text"))) long stop(void)
{
	return init_task.state;
}
