# DWARF that no compiler writes. --defsym chooses one case. Each describes the same function, whose
# parameter points to the type at .Ltarget.

	.text
	.globl subject
	.type subject, @function
subject:
.Lcode:
	mov 8(%rdi), %rax
	movups 16(%rdi), %xmm0
	andb $3, (%rdi,%rsi,8)
	mov (%rdi), %rcx
	mov -24(%rcx), %rdx
	mov -8(%rdi), %rdx
	call *8(%rcx)
	ret
.Lcode_end:
	.size subject, . - subject

	.section .debug_abbrev, "", @progbits
.macro abbreviation name, tag, has_children, attributes:vararg
	abbreviations = abbreviations + 1
	\name = abbreviations
	.uleb128 \name, \tag, \has_children, \attributes, 0, 0
.endm
	abbreviations = 0
	abbreviation UNIT, 0x11, 1, 0x13, 0x0b, 0x11, 0x01, 0x12, 0x0b	# language, low_pc, high_pc
	abbreviation LISTING_UNIT, 0x11, 1, 0x8c, 0x17, 0x74, 0x17, 0x13, 0x0b, 0x11, 0x01, 0x12, 0x0b
	abbreviation LISTED_PARAMETER, 0x05, 0, 0x49, 0x13, 0x02, 0x22
	abbreviation LISTED_BLOCK, 0x0b, 0, 0x55, 0x23
	abbreviation FUNCTION, 0x2e, 1, 0x11, 0x01, 0x12, 0x0b
	abbreviation INSTANCE, 0x2e, 1, 0x31, 0x10, 0x11, 0x01, 0x12, 0x0b	# abstract_origin first
	abbreviation PARAMETER, 0x05, 0, 0x49, 0x13, 0x02, 0x18		# type, location
	abbreviation POINTER, 0x0f, 0, 0x49, 0x13
	abbreviation BASE, 0x24, 0, 0x03, 0x08, 0x0b, 0x07		# name, byte_size
	abbreviation STRUCT, 0x13, 1, 0x03, 0x08, 0x0b, 0x07
	abbreviation UNION, 0x17, 1, 0x03, 0x08, 0x0b, 0x07
	abbreviation DECLARED, 0x13, 0, 0x03, 0x08, 0x3c, 0x19		# name, declaration
	abbreviation MEMBER, 0x0d, 0, 0x49, 0x13, 0x38, 0x07, 0x03, 0x08	# type, offset, name
	abbreviation ANONYMOUS, 0x0d, 0, 0x49, 0x13, 0x38, 0x07
	abbreviation INHERITS, 0x1c, 0, 0x49, 0x13, 0x38, 0x07
	abbreviation VIRTUAL, 0x1c, 0, 0x49, 0x13, 0x4c, 0x07		# type, virtuality
	abbreviation ARRAY, 0x01, 1, 0x49, 0x13
	abbreviation SUBRANGE, 0x21, 0, 0x37, 0x07			# count
	abbreviation IMPORT, 0x3d, 0, 0x18, 0x13
	abbreviation BLOCK, 0x0b, 1, 0x03, 0x08
	abbreviation NAMESPACE, 0x39, 1, 0x03, 0x08
	abbreviation LINKED_BLOCK, 0x0b, 1, 0x01, 0x13			# sibling
	abbreviation LINKED_NAMESPACE, 0x39, 1, 0x01, 0x13
	abbreviation LINKED_VARIANT, 0x19, 1, 0x01, 0x13
	.byte 0

.macro referring kind, target
	.byte \kind
	.long \target - .Lunit
.endm
.macro named kind, name, size
	.byte \kind
	.asciz "\name"
	.ifnb \size
	.quad \size
	.endif
.endm
.macro member kind, type, offset=0
	referring \kind, \type
	.quad \offset
	.if \kind == MEMBER
	.asciz "m"
	.endif
.endm
.macro array element, count
	referring ARRAY, \element
	.byte SUBRANGE
	.quad \count
	.byte 0
.endm
.macro in_rdi type
	referring PARAMETER, \type
	.byte 1, 0x55
.endm

# Each DIE's first child is also its sibling, so the last is reached along 2^count paths.
.macro linked_inwards kind, between, count=100
	.rept \count
	referring \kind, 1f
	.ifnb \between
	named \between, b
	.endif
1:
	.endr
	.byte 0
.endm

# Types that each hold the one before them `copies` times.
.macro nest kind, link, count, copies, offset=0
	inner = .Llong
	.rept \count
	outer = .
	named \kind, s, 32
	.rept \copies
	member \link, inner, \offset
	.endr
	.byte 0
	inner = outer
	.endr
	.Ltarget = inner
.endm

	.section .debug_info, "", @progbits
.ifdef location_list_astray
	has_lists = 1
.endif
.ifdef range_list_astray
	has_lists = 1
.endif
.ifdef has_lists
.Lunit:	.long -1	# 64-bit DWARF 5
	.quad .Lunit_end - 1f
1:	.short 5
	.byte 1, 8
	.quad 0
	.byte LISTING_UNIT
	.quad 20, 20
	.irp section, .debug_loclists, .debug_rnglists
	.pushsection \section, "", @progbits
	.long -1
	.quad 16
	.short 5
	.byte 8, 0
	.long 1
	.quad -1 << 62	# the offset of the only list
	.popsection
	.endr
.else
.Lunit:	.long .Lunit_end - 1f
1:	.short 4
	.long 0
	.byte 8
.Lroot:	.byte UNIT
.endif
	.byte 4	# C++
	.quad .Lcode
	.byte .Lcode_end - .Lcode
.Llong:	named BASE, long, 8
.Lpointer:
	referring POINTER, .Ltarget

.ifdef array_of_itself
.Ltarget:
	array 1f, 1
1:	array .Ltarget, 1
.endif

.ifdef struct_of_itself
.Ltarget:
	named STRUCT, s, 32
	member MEMBER, 1f
	member INHERITS, .Ltarget
	member VIRTUAL, .Ltarget, 1
	.byte 0
1:	array .Ltarget, 1
.endif

.ifdef doubling_unions
	nest UNION, MEMBER, 45, 2
.endif
.ifdef doubling_anonymous_members
	nest STRUCT, ANONYMOUS, 45, 2
.endif
.ifdef doubling_bases
	nest STRUCT, INHERITS, 45, 2
.endif
.ifdef doubling_virtual_bases
	nest STRUCT, VIRTUAL, 45, 2, 1
.endif

# The variables below climb these chains in steps that are each within the limit of nesting.
	LINKS = 40000
.ifdef deep_structs
.Lchain:
	nest STRUCT, MEMBER, LINKS, 1
.Lchain_end:
.endif
.ifdef deep_arrays
.Lchain:
	inner = .Llong
	.rept LINKS
	outer = .
	array inner, 1
	inner = outer
	.endr
	.Ltarget = inner
.Lchain_end:
.endif

.ifdef huge_sizes
.Ltarget:
	named STRUCT, s, 1 << 48
	member MEMBER, 1f
	member MEMBER, 2f, 8
	member MEMBER, 3f, 1 << 48
	member MEMBER, .Llong, -8
	.byte 0
1:	array .Llong, 1 << 45
2:	array 4f, -1
3:	array 1b, 1 << 62
4:	named BASE, empty, 0
.endif

.ifdef variants_linked_inwards
.Ltarget:
	named STRUCT, s, 32
	linked_inwards LINKED_VARIANT, , 16
.endif

# A type that is only declared has every namespace searched for it.
.ifndef .Ltarget
.Ltarget:
	named DECLARED, s
.endif

.ifdef origin_outside_the_unit
	.byte INSTANCE
	.long 0x7fffffff
.else
	.byte FUNCTION
.endif
	.quad .Lcode
	.byte .Lcode_end - .Lcode
.ifdef .Lchain
	step = 0
	.rept LINKS / 40
	in_rdi (.Lchain + (.Lchain_end - .Lchain) / LINKS * step)
	step = step + 40
	.endr
.endif
	in_rdi .Lpointer

.ifdef location_list_astray
	referring LISTED_PARAMETER, .Lpointer
	.byte 0
.endif
.ifdef range_list_astray
	.byte LISTED_BLOCK, 0
.endif
.ifdef blocks_linked_inwards
	linked_inwards LINKED_BLOCK
.endif
.ifdef blocks_linked_past_a_child
	linked_inwards LINKED_BLOCK, BLOCK
	.fill 200
.endif
.ifdef deep_blocks
	.rept 100000
	named BLOCK, b
	.endr
	.fill 100000
.endif
.ifdef blocks_that_import
.Lblock:
	named BLOCK, b
	.rept 2
	named BLOCK, b
	referring IMPORT, .Lblock
	.byte 0
	.endr
	.byte 0
.endif
	.byte 0

.ifdef namespaces_linked_inwards
	linked_inwards LINKED_NAMESPACE, , 60
.endif
.ifdef namespaces_that_import
	.rept 2
	named NAMESPACE, n
	referring IMPORT, .Lroot
	.byte 0
	.endr
.endif
	.byte 0
.Lunit_end:

	.section .note.GNU-stack, "", @progbits
