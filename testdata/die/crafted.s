# DWARF that no compiler at hand writes: rare but sound forms, and damage. It has no relocations,
# so the object file is read as it is. Each DIE that a test looks for has a name.

	.section .debug_abbrev
# abbreviation CODE, TAG, HAS-CHILDREN, ATTRIBUTE, FORM, ...; each starts with a name.
.macro abbreviation code, tag, children, attributes:vararg
	.uleb128 \code, \tag, \children, 0x03, 0x08
	.ifnb \attributes
	.uleb128 \attributes
	.endif
	.byte 0, 0
.endm
	UNIT = 1; BASE = 2; TYPEDEF = 3; POINTER = 4; STRUCT = 5; MEMBER = 6; ARRAY = 7
	FUNCTION_TYPE = 8; PARAMETER = 9; CONCRETE = 10; BLOCK = 11; LINKED = 12; IMPORT = 13
	VARIABLE = 14; LISTED = 15; INDEXED = 16; UNION = 17; UNIT5 = 18; COMPLETION = 19
	FUNCTION = 20; FILED = 21
	abbreviation UNIT, 0x11, 1
	abbreviation BASE, 0x24, 0, 0x0b, 0x0b			# byte_size
	abbreviation TYPEDEF, 0x16, 0, 0x49, 0x13		# type
	abbreviation POINTER, 0x0f, 0, 0x49, 0x13
	abbreviation STRUCT, 0x13, 1, 0x0b, 0x0b
	abbreviation MEMBER, 0x0d, 0, 0x49, 0x13, 0x38, 0x0b	# type, data_member_location
	abbreviation ARRAY, 0x01, 1, 0x49, 0x13
	abbreviation FUNCTION_TYPE, 0x15, 1
	abbreviation PARAMETER, 0x05, 0, 0x49, 0x13
	abbreviation CONCRETE, 0x34, 0, 0x31, 0x13		# abstract_origin
	abbreviation BLOCK, 0x0b, 1, 0x11, 0x01, 0x12, 0x0b	# low_pc, high_pc
	abbreviation LINKED, 0x0b, 1, 0x01, 0x13		# sibling
	abbreviation IMPORT, 0x3d, 0, 0x18, 0x10		# import
	abbreviation VARIABLE, 0x34, 0, 0x02, 0x18		# location, as an expression
	abbreviation LISTED, 0x34, 0, 0x02, 0x17		# as a list
	abbreviation INDEXED, 0x34, 0, 0x02, 0x22		# as the index of a list
	abbreviation UNION, 0x17, 1, 0x0b, 0x0b
	abbreviation UNIT5, 0x11, 1, 0x8c, 0x17			# loclists_base
	abbreviation COMPLETION, 0x13, 1, 0x47, 0x13		# specification
	abbreviation FUNCTION, 0x2e, 1, 0x11, 0x01, 0x12, 0x0b
	abbreviation FILED, 0x34, 0, 0x3a, 0x0b			# decl_file
	NAMELESS_POINTER = 22; NAMELESS_MEMBER = 23; SUBRANGE = 24
	.uleb128 NAMELESS_POINTER, 0x0f, 0, 0x49, 0x13, 0, 0
	.uleb128 NAMELESS_MEMBER, 0x0d, 0, 0x49, 0x13, 0, 0
	.uleb128 SUBRANGE, 0x21, 0, 0x37, 0x07, 0, 0		# count
	.byte 0

	.section .debug_info
.Linfo:
.macro die code, name
	.uleb128 \code
	.asciz "\name"
.endm
.macro unit name
.Lunit_\name:
	.Lunit = .
	.long .Lend_\name - . - 4
	.short 4
	.long 0
	.byte 8
.Lroot_\name:
	die UNIT, \name
.endm
.macro end_unit name
	.byte 0
.Lend_\name:
.endm
.macro referring code, name, target
	die \code, \name
	.long \target - .Lunit
.endm
.macro member name, type, offset
	referring MEMBER, \name, \type
	.byte \offset
.endm
.macro located name, operations:vararg
	die VARIABLE, \name
	.byte 9f - 8f
8:	.byte \operations
9:
.endm

	unit locations
	located folded, 0x73, 8, 0x23, 16, 0x34, 0x1c, 0x9f	# breg3 8, plus_uconst 16, lit4, minus, stack_value
	located indirect, 0x91, 0x70, 0x06, 0x23, 24		# fbreg -16, deref, plus_uconst 24
	located wide_register, 0x90, 67				# regx
	located entered, 0xa3, 1, 0x55, 0x23, 8, 0x9f		# entry_value(reg5), plus_uconst 8, stack_value
	located constant, 0x09, 0xfe, 0x9f			# const1s -2, stack_value
	located sum, 0x70, 0, 0x71, 0, 0x22, 0x9f		# breg0, breg1, plus, stack_value
	located scattered, 0x50, 0x93, 4, 0x93, 4, 0x91, 8, 0x9d, 3, 0 # reg0, piece, piece, fbreg, bit_piece
	located unknown, 0x50, 0xff
	die LISTED, listed4
	.long 0
	die LISTED, runaway
	.long .Lrunaway - .Lloc
	end_unit locations

	.long .Lend_lists5 - . - 4
	.short 5
	.byte 1, 8
	.long 0
	die UNIT5, lists5
	.long .Loffsets - .Lloclists
	die LISTED, listed5
	.long .Llist5 - .Lloclists
	die INDEXED, indexed5
	.uleb128 0
	end_unit lists5

	unit cycles
.Lchar:	die BASE, char
	.byte 1
1:	referring TYPEDEF, typedef_cycle, 2f
2:	referring TYPEDEF, other_half, 1b
1:	referring CONCRETE, origin_cycle, 1b
	die TYPEDEF, dangling
	.long 0x7fffffff
1:	.uleb128 NAMELESS_POINTER
	.long 1b - .Lunit
	referring PARAMETER, pointer_cycle, 1b
1:	die STRUCT, holds_itself
	.byte 8
	.uleb128 NAMELESS_MEMBER
	.long 1b - .Lunit
	.byte 0
1:	referring ARRAY, array_cycle, 1b
	.uleb128 SUBRANGE
	.quad 1
	.byte 0
	referring ARRAY, too_large, .Lchar
	.rept 2
	.uleb128 SUBRANGE
	.quad 1 << 40
	.endr
	.byte 0
1:	die FUNCTION_TYPE, takes_itself
	referring PARAMETER, self, 1b
	.byte 0
	referring COMPLETION, inside_itself, 1f
1:	die STRUCT, declared_within
	.byte 1, 0, 0
	die FILED, without_file_table
	.byte 7
# Each level refers to the next one twice.
	die UNION, exponential_union
	.byte 2
	.rept 50
	member left, 1f, 0
	member right, 1f, 0
	.byte 0
1:	die UNION, level
	.byte 2
	.endr
	.byte 0
	die FUNCTION_TYPE, exponential_function
	.rept 50
	referring PARAMETER, left, 1f
	referring PARAMETER, right, 1f
	.byte 0
1:	die FUNCTION_TYPE, level
	.endr
	.byte 0
	end_unit cycles

	unit imports_next
	die IMPORT, import
	.long .Lroot_imports_back - .Linfo
	end_unit imports_next
	unit imports_back
	die IMPORT, import
	.long .Lroot_imports_next - .Linfo
	end_unit imports_back

	unit sibling_backwards
1:	referring LINKED, block, 1b
	.byte 0
	end_unit sibling_backwards

	unit sibling_inwards
	.rept 100
	referring LINKED, block, 1f
1:
	.endr
	die BASE, char
	.byte 1
	.fill 100, 1, 0
	end_unit sibling_inwards

	unit bad_abbreviation
	.byte 99
	end_unit bad_abbreviation

	unit deep
	die FUNCTION, function
	.quad 0x1000
	.byte 16
	.rept 3000
	die BLOCK, b
	.quad 0x1000
	.byte 16
	.endr
	.fill 3001, 1, 0
	end_unit deep

# Each list: 0x110-0x120 undecodable, 0x120-0x130 in reg1, 0x130-0x140 undecodable, 0x100-0x108 in reg2.
	.section .debug_loc
.macro entry4 low, high, operation
	.quad \low, \high
	.short 1
	.byte \operation
.endm
.Lloc:	.quad -1, 0x100
	entry4 0x10, 0x20, 0xff
	entry4 0x20, 0x30, 0x51
	entry4 0x30, 0x40, 0xff
	entry4 0x00, 0x08, 0x52
	.quad 0, 0
.Lrunaway:
	.quad 0x10, 0x20
	.short 0x7000

	.section .debug_loclists
.Lloclists:
	.long 1f - . - 4
	.short 5
	.byte 8, 0
	.long 1
.Loffsets:
	.long .Llist5 - .Loffsets
.Llist5:
	.byte 6					# base_address
	.quad 0x100
	.byte 4, 0x10, 0x20, 1, 0xff		# offset_pair
	.byte 4, 0x20, 0x30, 1, 0x51
	.byte 8					# start_length
	.quad 0x130
	.byte 0x10, 1, 0xff
	.byte 4, 0x00, 0x08, 1, 0x52
	.byte 0
1:
