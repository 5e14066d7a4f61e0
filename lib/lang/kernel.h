/* The names by which the Linux kernel marks its sections, tables and variables. */
#ifndef DWT_LANG_KERNEL_H
#define DWT_LANG_KERNEL_H

/* A module has one of these sections. */
#define KERNEL_MODULE_SECTIONS ".modinfo", ".gnu.linkonce.this_module"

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

/* Around the variables that lie among the constants, since they are written only at boot. */
#define KERNEL_SET_AT_BOOT_START "__start_ro_after_init"
#define KERNEL_SET_AT_BOOT_END "__end_ro_after_init"

/* For each table: its section in a module, and the symbols around it in vmlinux. */
#define KERNEL_JUMP_LABELS "__jump_table", "__start___jump_table", "__stop___jump_table"
#define KERNEL_FIXUPS "__ex_table", "__start___ex_table", "__stop___ex_table"

/* A variable of the running task's type, and what the source calls the pointer to that task. */
#define KERNEL_FIRST_TASK "init_task"
#define KERNEL_CURRENT_TASK "current"

#define KERNEL_SYMBOLS_PATH "/proc/kallsyms"

#endif
