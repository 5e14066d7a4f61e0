#include "debuginfo/signature.h"

#include "debuginfo/format.h"
#include "lang/names.h"
#include "type/locate.h"

enum {
	WORD_SIZE = 8,
	LARGEST_IN_REGISTERS = 2 * WORD_SIZE,
	MAX_PARTS_EXAMINED = 64,
};

/* C++ passes by reference what it cannot copy bit by bit. */
static bool needs_an_address(struct shape *shape, unsigned *budget)
{
	enum copying copying;

	shape = dwi_shape_without_arrays(shape);
	if (shape->kind == DWT_TYPE_POINTER)
		return shape->is_vtable_pointer;
	if (!dwi_shape_is_aggregate(shape) || !shape->language->has_classes || *budget == 0)
		return false;
	--*budget;
	copying = reader_of(shape)->read_copying(shape);
	if (copying != COPYING_UNSTATED || shape->is_declaration)
		return copying != COPYING_TRIVIAL;
	dwi_shape_load(shape);
	for (uint32_t i = 0; i < shape->field_count && *budget != 0; i++)
		if (needs_an_address(shape->fields[i].shape, budget))
			return true;
	return false;
}

/* Whether a small aggregate starts each of its words with an integer or pointer. */
static bool is_in_general_registers(struct shape *shape)
{
	struct placement placement;

	for (uint64_t offset = 0; offset < shape->size; offset += WORD_SIZE) {
		dwi_shape_locate(shape, &(struct probe){ .offset = (int64_t)offset }, &placement);
		if (!placement.count || placement.places[0].leaf->kind == DWT_TYPE_FLOAT)
			return false;
	}
	return true;
}

static struct abi_type classify(struct shape *shape)
{
	struct abi_type type = { ARGUMENT_UNKNOWN, shape->size };
	unsigned budget = MAX_PARTS_EXAMINED;

	if (shape->kind == DWT_TYPE_FLOAT)
		type.class = ARGUMENT_FLOAT;
	else if (!dwi_shape_is_aggregate(shape))
		type.class = shape->size && shape->size <= WORD_SIZE ? ARGUMENT_INTEGER
								     : ARGUMENT_UNKNOWN;
	else if (needs_an_address(shape, &budget))
		type.class = ARGUMENT_BY_ADDRESS;
	else if (shape->size > LARGEST_IN_REGISTERS)
		type.class = ARGUMENT_LARGE;
	else
		type.class = is_in_general_registers(shape) ? ARGUMENT_WORDS : ARGUMENT_MIXED;
	return type;
}

struct signature_reading {
	const struct arch *arch;
	struct signature *signature;
	struct shape *shape; /* of the current parameter */
	const char *name;
	const struct function *code; /* if the entry describes some */
	struct abi_cursor cursor;
	bool follows_abi;
};

static struct parameter *parameter_in(struct signature_reading *reading, uint8_t reg)
{
	for (unsigned i = 0; i < MAX_PARAMETERS && reg != REG_NONE; i++)
		if (dwi_parameter_register(reading->arch, i) == reg)
			return &reading->signature->parameters[i];
	return NULL;
}

/* The function's own record of where a parameter is on entry holds for any convention. */
static enum dwt_status read_entry_position(void *data, struct address_range code,
					   const struct position *position)
{
	struct signature_reading *reading = data;
	struct shape *pointee = reading->shape;
	struct parameter *parameter;

	if (position->base != BASE_REGISTER || position->is_indirect ||
	    !(dwi_range_holds(code, reading->code->entry) || code.low == reading->code->entry))
		return DWT_OK;
	if (position->is_value)
		pointee = dwi_pointee_at(reading->shape, position->piece_offset);
	else if (position->piece_size || !dwi_shape_is_aggregate(pointee))
		return DWT_OK;
	parameter = parameter_in(reading, position->reg);
	if (parameter)
		*parameter = (struct parameter){ pointee, reading->name,
						 (int64_t)(0 - (uint64_t)position->offset) };
	return DWT_OK;
}

/* What the function's own record says of a register stands. */
static void assign_register(struct signature_reading *reading, uint8_t reg, struct shape *pointee)
{
	struct parameter *parameter = parameter_in(reading, reg);

	if (parameter && !parameter->pointee)
		*parameter = (struct parameter){ .pointee = pointee, .name = reading->name };
}

/* False if the parameter has no type, and then the ABI cannot place those after it. */
static bool start_parameter(struct signature_reading *reading, const struct debug_entry *parameter)
{
	reading->shape = dwi_entry_has(parameter, TRAIT_PACK)
				 ? NULL
				 : dwi_shape_complete(dwi_entry_type(parameter));
	reading->name = dwi_entry_name(parameter);
	reading->follows_abi &= reading->shape != NULL;
	return reading->shape;
}

static enum dwt_status place_by_record(void *data, const struct debug_entry *parameter)
{
	if (start_parameter(data, parameter))
		dwi_entry_walk_positions(parameter, read_entry_position, data);
	return DWT_OK;
}

static enum dwt_status place_by_abi(void *data, const struct debug_entry *parameter)
{
	struct signature_reading *reading = data;
	struct abi_place place;
	struct abi_type type;

	if (!start_parameter(reading, parameter) || !reading->follows_abi)
		return DWT_OK;
	type = classify(reading->shape);
	place = reading->arch->abi->place_argument(&reading->cursor, &type);
	reading->follows_abi = place.passing != PASSED_UNKNOWN;
	if (place.passing == PASSED_BY_ADDRESS)
		assign_register(reading, place.registers[0], reading->shape);
	for (unsigned i = 0; place.passing == PASSED_IN_WORDS && i < ABI_MAX_WORDS; i++)
		if (place.registers[i] != REG_NONE)
			assign_register(reading, place.registers[i],
					dwi_pointee_at(reading->shape, (uint64_t)i * WORD_SIZE));
	return DWT_OK;
}

static void read_result(struct signature_reading *reading, const struct debug_entry *function)
{
	struct signature *signature = reading->signature;
	struct shape *shape = dwi_shape_complete(dwi_entry_type(function));
	struct abi_place place;
	struct abi_type type;

	if (!shape)
		return;
	signature->result_count = shape->size > WORD_SIZE || shape->is_declaration ? 2 : 1;
	if (!reading->follows_abi && dwi_shape_is_aggregate(shape))
		return;
	type = classify(shape);
	place = reading->arch->abi->place_result(&reading->cursor, &type);
	if (place.passing == PASSED_BY_ADDRESS) {
		assign_register(reading, place.registers[0], shape);
		signature->results[0] = place.registers[1] == REG_NONE ? NULL : shape;
	}
	for (unsigned i = 0; place.passing == PASSED_IN_WORDS && i < RESULT_COUNT; i++)
		signature->results[i] = dwi_pointee_at(shape, (uint64_t)i * WORD_SIZE);
}

/* Compilers change the convention of a clone, and of a function that is local to a unit. */
static bool follows_abi(const struct debug_entry *function, const struct function *code)
{
	return dwi_entry_language(function)->has_platform_abi &&
	       !dwi_entry_has(function, TRAIT_OWN_CONVENTION) &&
	       (!code || (code->symbol && !dwi_symbol_has_suffix(code->symbol)));
}

static const struct function *code_of(const struct debug_entry *function)
{
	const struct function *code;
	uint64_t address;

	return format_of(function)->entry_address(function, &address) &&
			       dwi_types_check(
				       function->source->table,
				       dwi_find_function(debuginfo_of(function), address, &code)) &&
			       code->description.key == function->key
		       ? code
		       : NULL;
}

static void read_signature(const struct debug_entry *function, struct signature_reading *reading)
{
	struct debug_entry origin = format_of(function)->origin(function);

	reading->signature->never_returns = dwi_entry_has(function, TRAIT_NEVER_RETURNS);
	reading->code = code_of(function);
	reading->follows_abi = follows_abi(function, reading->code);
	read_result(reading, function);
	if (reading->code)
		dwi_entry_walk_parameters(function, place_by_record, reading);
	else
		/* A declaration may leave out the result, as those of gcc's built-ins do. */
		reading->signature->result_count = RESULT_COUNT;
	/* A concrete instance may list its parameters in another order, or leave some out. */
	dwi_entry_walk_parameters(&origin, place_by_abi, reading);
}

const struct signature *dwi_signature_of(const struct debug_entry *function)
{
	static const struct signature unknown = { .result_count = RESULT_COUNT };
	struct debuginfo *debuginfo = debuginfo_of(function);
	struct type_table *types = function->source->table;
	struct signature_reading reading = {
		.arch = debuginfo->image->info.arch,
		.signature = dwi_map_get(&debuginfo->signatures, (uintptr_t)function->key),
	};

	if (reading.signature)
		return reading.signature;
	if (!reading.arch || !(reading.signature = dwi_types_alloc(types, 1, sizeof(unknown))))
		return &unknown;
	read_signature(function, &reading);
	types->out_of_memory |=
		!dwi_map_put(&debuginfo->signatures, (uintptr_t)function->key, reading.signature);
	return reading.signature;
}
