/* Which registers carry pointers into and out of a function, and to what. */
#include <dwarf.h>
#include <string.h>

#include "flow/callee.h"
#include "type/locate.h"

enum {
	LARGEST_IN_REGISTERS = 2 * WORD,
	MAX_ORIGIN_LINKS = 8,
	MAX_PARTS_EXAMINED = 64,
};

struct function_notes {
	const char *name;
	const struct signature *signature;
};

static struct function_notes *notes_of(struct analysis *a, Dwarf_Die *function)
{
	struct function_notes *notes = dwi_map_get(&a->types->functions, (uintptr_t)function->addr);

	if (notes)
		return notes;
	notes = dwi_flow_alloc(a, &a->types->arena, 1, sizeof(*notes));
	if (!dwi_map_put(&a->types->functions, (uintptr_t)function->addr, notes))
		dwi_flow_fail(a, DWT_NO_MEMORY);
	return notes;
}

/* The abstract function that a concrete or inlined one is an instance of; else itself. */
static Dwarf_Die origin_of(Dwarf_Die *function)
{
	Dwarf_Die die = *function, next; /* libdw wipes its output when a link is broken */
	Dwarf_Attribute link;

	for (int i = 0; i < MAX_ORIGIN_LINKS; i++, die = next)
		if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
		    !dwarf_formref_die(&link, &next))
			break;
	return die;
}

const char *dwi_function_name(struct analysis *a, Dwarf_Die *function)
{
	Dwarf_Die origin = origin_of(function);
	struct function_notes *notes = notes_of(a, &origin);

	if (!notes->name)
		notes->name = dwi_types_qualified_name(a->types, &origin);
	return notes->name;
}

uint8_t dwi_parameter_register(const struct arch *arch, unsigned index)
{
	if (index < arch->argument_count)
		return arch->arguments[index];
	if (index == MAX_PARAMETERS - 1 && arch->indirect_result != arch->arguments[0])
		return arch->indirect_result;
	return REG_NONE;
}

struct shape *dwi_pointee_at(struct analysis *a, struct shape *variable, uint64_t offset)
{
	struct probe probe = { .offset = (int64_t)offset, .size = WORD };
	struct placement placement;

	if (!variable || !dwi_shape_is_aggregate(variable))
		return offset == 0 ? dwi_shape_pointee(a->types, variable) : NULL;
	dwi_shape_locate(a->types, variable, &probe, &placement);
	dwi_drop_discriminant(&placement);
	if (placement.count != 1 || placement.fit != FIT_EXACT)
		return NULL;
	return dwi_shape_pointee(a->types, placement.places[0].leaf);
}

static uint64_t attribute_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
	return number;
}

static enum dwt_status stop_at_own_destructor(void *data, Dwarf_Die *child)
{
	const char *name = dwarf_tag(child) == DW_TAG_subprogram ? dwarf_diename(child) : NULL;

	(void)data;
	return name && name[0] == '~' &&
			       attribute_number(child, DW_AT_defaulted) != DW_DEFAULTED_in_class
		       ? DWT_STOP
		       : DWT_OK;
}

/* C++ passes by reference what it cannot copy bit by bit. Only clang says which types those are. */
static bool needs_an_address(struct analysis *a, struct shape *shape, unsigned *budget)
{
	uint64_t convention;

	shape = dwi_shape_without_arrays(shape);
	if (shape->kind == DWT_TYPE_POINTER)
		return shape->has_target && shape->target && shape->target->kind == SHAPE_VTABLE;
	if (!dwi_shape_is_aggregate(shape) || dwi_die_is_c(&shape->die) || (*budget)-- == 0)
		return false;
	convention = attribute_number(&shape->die, DW_AT_calling_convention);
	if (convention || shape->is_declaration)
		return convention != DW_CC_pass_by_value;
	if (dwt_die_walk_children(&shape->die, stop_at_own_destructor, NULL) == DWT_STOP)
		return true;
	dwi_shape_load(a->types, shape);
	for (uint32_t i = 0; i<shape->field_count && * budget> 0 && *budget <= MAX_PARTS_EXAMINED;
	     i++)
		if (needs_an_address(a, shape->fields[i].shape, budget))
			return true;
	return false;
}

static bool is_passed_by_address(struct analysis *a, struct shape *shape)
{
	unsigned budget = MAX_PARTS_EXAMINED;

	return dwi_shape_is_aggregate(shape) && needs_an_address(a, shape, &budget);
}

/* Whether a small aggregate starts each of its words with an integer or pointer. */
static bool is_in_general_registers(struct analysis *a, struct shape *shape)
{
	struct placement placement;

	for (uint64_t offset = 0; offset < shape->size; offset += WORD) {
		dwi_shape_locate(a->types, shape, &(struct probe){ .offset = (int64_t)offset },
				 &placement);
		if (!placement.count || placement.places[0].leaf->kind == DWT_TYPE_FLOAT)
			return false;
	}
	return true;
}

struct reading {
	struct analysis *a;
	struct signature *signature;
	struct shape *shape; /* of the current parameter */
	const char *name;
	uint64_t entry;
	struct abi_cursor cursor;
	bool has_code;
	bool follows_abi;
};

/* The function's own record of where a parameter is on entry holds for any convention. */
static enum dwt_status read_entry_location(void *data, const struct dwt_location_piece *piece)
{
	struct reading *reading = data;
	const struct arch *arch = reading->a->arch;
	uint8_t reg = arch->register_from_dwarf(piece->reg);
	struct shape *pointee = reading->shape;

	if (piece->base != DWT_BASE_REGISTER || piece->is_indirect || piece->low > reading->entry ||
	    (piece->high <= reading->entry && piece->low != reading->entry))
		return DWT_OK;
	if (piece->is_value)
		pointee = dwi_pointee_at(reading->a, reading->shape, piece->bit_offset / 8);
	else if (piece->bit_size || !dwi_shape_is_aggregate(pointee))
		return DWT_OK;
	for (unsigned i = 0; i < MAX_PARAMETERS && reg != REG_NONE; i++)
		if (dwi_parameter_register(arch, i) == reg)
			reading->signature->parameters[i] =
				(struct parameter){ pointee, reading->name,
						    wrap_subtract(0, piece->offset) };
	return DWT_OK;
}

static struct abi_type classify(struct analysis *a, struct shape *shape)
{
	struct abi_type type = { ARGUMENT_UNKNOWN, shape->size };

	if (shape->kind == DWT_TYPE_FLOAT)
		type.class = ARGUMENT_FLOAT;
	else if (!dwi_shape_is_aggregate(shape))
		type.class =
			shape->size && shape->size <= WORD ? ARGUMENT_INTEGER : ARGUMENT_UNKNOWN;
	else if (is_passed_by_address(a, shape))
		type.class = ARGUMENT_BY_ADDRESS;
	else if (shape->size > LARGEST_IN_REGISTERS)
		type.class = ARGUMENT_LARGE;
	else
		type.class = is_in_general_registers(a, shape) ? ARGUMENT_WORDS : ARGUMENT_MIXED;
	return type;
}

/* What the function's own record says of a register stands. */
static void assign_register(struct reading *reading, uint8_t reg, struct shape *pointee)
{
	for (unsigned i = 0; i < MAX_PARAMETERS && reg != REG_NONE; i++)
		if (dwi_parameter_register(reading->a->arch, i) == reg &&
		    !reading->signature->parameters[i].pointee)
			reading->signature->parameters[i] =
				(struct parameter){ .pointee = pointee, .name = reading->name };
}

static void assign_by_abi(struct reading *reading)
{
	struct analysis *a = reading->a;
	struct abi_type type = classify(a, reading->shape);
	struct abi_place place = a->arch->abi->place_argument(&reading->cursor, &type);

	reading->follows_abi = place.passing != PASSED_UNKNOWN;
	if (place.passing == PASSED_BY_ADDRESS)
		assign_register(reading, place.registers[0], reading->shape);
	for (unsigned i = 0; place.passing == PASSED_IN_WORDS && i < ABI_MAX_WORDS; i++)
		if (place.registers[i] != REG_NONE)
			assign_register(reading, place.registers[i],
					dwi_pointee_at(a, reading->shape, (uint64_t)i * WORD));
}

static enum dwt_status read_parameter(void *data, Dwarf_Die *child)
{
	struct reading *reading = data;
	struct type_table *types = reading->a->types;
	int tag = dwarf_tag(child);

	if (tag == DW_TAG_GNU_formal_parameter_pack)
		reading->follows_abi = false;
	if (tag != DW_TAG_formal_parameter)
		return DWT_OK;
	reading->shape = dwi_shape_complete(types, dwi_shape_of_type_of(types, child));
	reading->name = dwarf_diename(child);
	if (!reading->shape)
		reading->follows_abi = false;
	else if (reading->has_code)
		dwt_die_walk_locations(child, DW_AT_location, read_entry_location, reading);
	else if (reading->follows_abi)
		assign_by_abi(reading);
	return DWT_OK;
}

static void read_result(struct reading *reading, Dwarf_Die *function)
{
	struct analysis *a = reading->a;
	struct signature *signature = reading->signature;
	struct shape *shape =
		dwi_shape_complete(a->types, dwi_shape_of_type_of(a->types, function));
	struct abi_place place;
	struct abi_type type;

	if (!shape)
		return;
	signature->result_count = shape->size > WORD || shape->is_declaration ? 2 : 1;
	if (!reading->follows_abi && dwi_shape_is_aggregate(shape))
		return;
	type = classify(a, shape);
	place = a->arch->abi->place_result(&reading->cursor, &type);
	if (place.passing == PASSED_BY_ADDRESS) {
		assign_register(reading, place.registers[0], shape);
		signature->results[0] = place.registers[1] == REG_NONE ? NULL : shape;
	}
	for (unsigned i = 0; place.passing == PASSED_IN_WORDS && i < RESULT_COUNT; i++)
		signature->results[i] = dwi_pointee_at(a, shape, (uint64_t)i * WORD);
}

/* Rust has no stable ABI, and compilers change that of a clone or of a function local to a unit. */
static bool follows_abi(struct reading *reading, Dwarf_Die *function)
{
	const struct function *code;
	Dwarf_Die unit;

	if (dwarf_diecu(function, &unit, NULL, NULL) && dwarf_srclang(&unit) == DW_LANG_Rust)
		return false;
	if (attribute_number(function, DW_AT_calling_convention) == DW_CC_nocall)
		return false;
	return !reading->has_code ||
	       (dwi_flow_check(reading->a,
			       dwi_image_find_function(reading->a->image, reading->entry, &code)) &&
		code->symbol && !strchr(code->symbol, '.'));
}

static bool has_code_here(struct analysis *a, Dwarf_Die *function, uint64_t *entry)
{
	const struct function *code;

	return dwarf_tag(function) == DW_TAG_subprogram &&
	       dwt_die_entrypc(function, entry) == DWT_OK &&
	       dwi_flow_check(a, dwi_image_find_function(a->image, *entry, &code)) &&
	       code->has_die && code->die.addr == function->addr;
}

const struct signature *dwi_signature_of(struct analysis *a, Dwarf_Die *function)
{
	struct function_notes *notes = notes_of(a, function);
	struct reading reading = { .a = a };
	Dwarf_Die origin = origin_of(function);

	if (notes->signature)
		return notes->signature;
	reading.signature = dwi_flow_alloc(a, &a->types->arena, 1, sizeof(*reading.signature));
	reading.signature->never_returns = dwarf_hasattr_integrate(function, DW_AT_noreturn);
	reading.has_code = has_code_here(a, function, &reading.entry);
	reading.follows_abi = follows_abi(&reading, function);
	read_result(&reading, function);
	if (reading.has_code)
		dwt_die_walk_children(function, read_parameter, &reading);
	else
		/* A declaration may leave out the result, as those of gcc's built-ins do. */
		reading.signature->result_count = RESULT_COUNT;
	/* A concrete instance may list its parameters in another order, or leave some out. */
	reading.has_code = false;
	dwt_die_walk_children(&origin, read_parameter, &reading);
	notes->signature = reading.signature;
	return notes->signature;
}
