/* The sections of Linux 6.12 that matter, with the symbols at their ends. */
ENTRY(start)
PHDRS { all PT_LOAD; percpu PT_LOAD; }
SECTIONS {
	. = 0xffffffff81000000;
	.text : { _text = .; _stext = .; *(.head.text) *(.text .text.*) _etext = .; } :all
	.rodata : { __start_rodata = .; *(.rodata .rodata.*) }
	.notes : ALIGN(4) { __start_notes = .; *(.note.gnu.build-id) __stop_notes = .; }
	.BTF : { __start_BTF = .; *(.BTF) __stop_BTF = .; __end_rodata = .; }
	.init.text : { *(.init.text) }
	.data : { _sdata = .; *(.data .bss) _end = .; }
	.data..percpu 0 : AT(0x2000000) {
		__per_cpu_start = .; . += 64; *(.data..percpu) __per_cpu_end = .;
	} :percpu
}
