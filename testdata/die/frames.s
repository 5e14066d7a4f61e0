# Rules for the canonical frame address that are not a register plus an offset, or are damaged.
	.text
	.globl _start, computed, undefined, damaged, uncovered
_start:
	.cfi_startproc
	nop
computed:
	.cfi_escape 0x0f, 3, 0x77, 8, 0x06	# def_cfa_expression: breg7 8, deref
	nop
	.cfi_endproc
undefined:
	.cfi_startproc simple
	nop
	.cfi_endproc
damaged:
	.cfi_startproc
	.cfi_escape 0x0b			# restore_state, with none remembered
	nop
	.cfi_endproc
uncovered:
	nop
