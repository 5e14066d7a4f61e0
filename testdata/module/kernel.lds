/* As in Linux 6.12: per-CPU variables at 0, and the jump table hidden among the constants. */
ENTRY(start)
PHDRS { all PT_LOAD; percpu PT_LOAD; }
SECTIONS {
	. = 0xffffffff81000000;
	.text : { _text = .; *(.text .text.*) } :all
	.rodata : {
		*(.rodata .rodata.*)
		__start___jump_table = .;
		*(__jump_table)
		__stop___jump_table = .;
	}
	.notes : { *(.note.*) }
	__ex_table : { *(__ex_table) }
	.init.text : { *(.init.text) }
	.altinstr_aux : { *(.altinstr_aux) }
	.exit.text : { *(.exit.text) }
	.data : { *(.data) *(.bss) }
	.data..percpu 0 : AT(0x2000000) { *(.data..percpu) } :percpu
}
