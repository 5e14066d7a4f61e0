/* The names by which the Linux kernel marks its sections, tables and variables. */
#ifndef DWT_LANG_KERNEL_H
#define DWT_LANG_KERNEL_H

#include <stdbool.h>

/* A module's strings about itself, and the start of the one with its kernel's release. */
#define KERNEL_MODULE_NOTES_SECTION ".modinfo"
#define KERNEL_RELEASE_NOTE "vermagic="

/* A module has one of these sections. */
#define KERNEL_MODULE_SECTIONS KERNEL_MODULE_NOTES_SECTION, ".gnu.linkonce.this_module"

/* vmlinux has the first, and one of the others. */
#define KERNEL_BOOT_CODE_SECTION ".init.text"
#define KERNEL_IMAGE_SECTIONS "__param", "__ksymtab", KERNEL_PER_CPU_SECTION

#define KERNEL_PER_CPU_SECTION ".data..percpu"

/* Starts the names of the sections that are freed once a module is loaded. */
#define KERNEL_INIT_PREFIX ".init"

/* Starts the name of the padding before each function. */
#define KERNEL_PADDING_PREFIX "__pfx_"

/* The symbol at the start of vmlinux's code. */
#define KERNEL_FIRST_SYMBOL "_text"

/* Symbols at the ends of its parts. */
#define KERNEL_CODE_START "_stext"
#define KERNEL_CODE_END "_etext"
#define KERNEL_CONSTANTS_START "__start_rodata"
#define KERNEL_CONSTANTS_END "__end_rodata"
#define KERNEL_DATA_BOUNDS "_sdata", "_end"
#define KERNEL_PER_CPU_BOUNDS "__per_cpu_start", "__per_cpu_end"
#define KERNEL_NOTES_BOUNDS "__start_notes", "__stop_notes"

/* Around the variables that lie among the constants, since they are written only at boot. */
#define KERNEL_SET_AT_BOOT_START "__start_ro_after_init"
#define KERNEL_SET_AT_BOOT_END "__end_ro_after_init"

/* For each table: its section in a module, and the symbols around it in vmlinux. */
#define KERNEL_JUMP_LABELS "__jump_table", "__start___jump_table", "__stop___jump_table"
#define KERNEL_FIXUPS "__ex_table", "__start___ex_table", "__stop___ex_table"
#define KERNEL_BTF KERNEL_BTF_SECTION, "__start_BTF", KERNEL_BTF_END
#define KERNEL_BTF_SECTION ".BTF"
#define KERNEL_BTF_END "__stop_BTF"

/* A variable of the running task's type, and what the source calls the pointer to that task. */
#define KERNEL_FIRST_TASK "init_task"
#define KERNEL_CURRENT_TASK "current"

/* Where the running kernel shows itself. */
#define KERNEL_SYMBOLS_PATH "/proc/kallsyms"
#define KERNEL_MEMORY_PATH "/proc/kcore"
#define KERNEL_NOTES_PATH "/sys/kernel/notes"
#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

enum {
	KERNEL_LONGEST_NAME = 512
};

/* The tag of the struct that a global of this name has in every kernel; NULL for other names. */
const char *dwi_kernel_struct_of(const char *symbol);

/* Whether a symbol among the data only marks where some part starts or ends. */
bool dwi_kernel_is_label(const char *symbol);

#endif
