#include "debuginfo/signature.h"

#include "debuginfo/format.h"
#include "debuginfo/passing.h"
#include "lang/names.h"
#include "type/locate.h"

struct signature_reading {
	const struct arch *arch;
	struct signature *signature;
	struct shape *shape; /* of the current parameter */
	const char *name;
	const struct function *code; /* if the entry describes some */
	struct abi_cursor cursor;
	unsigned artificial_count, located_count, declared_count; /* of parameters */
	bool follows_abi;
};

static struct parameter *parameter_in(struct signature_reading *reading, uint8_t reg)
{
	for (unsigned i = 0; i < MAX_PARAMETERS && reg != REG_NONE; i++)
		if (dwi_parameter_register(reading->arch, reading->signature->convention, i) == reg)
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
	else if (position->piece_size ||
		 !(dwi_shape_is_aggregate(pointee) || pointee->language->passes_by_reference))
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
	struct signature_reading *reading = data;

	reading->located_count += dwi_entry_has(parameter, TRAIT_LOCATED);
	if (start_parameter(reading, parameter))
		dwi_entry_walk_positions(parameter, read_entry_position, reading);
	return DWT_OK;
}

/* gcc does not say that a function has another convention, but its record shows it. */
static bool contradicts_record(struct signature_reading *reading, const struct abi_place *place)
{
	for (unsigned i = 0; reading->name && i < MAX_PARAMETERS; i++) {
		const struct parameter *recorded = &reading->signature->parameters[i];
		uint8_t reg =
			dwi_parameter_register(reading->arch, reading->signature->convention, i);

		if (recorded->name == reading->name && reading->shape->kind == DWT_TYPE_POINTER &&
		    reg != place->registers[0])
			return true;
	}
	return false;
}

static enum dwt_status place_by_abi(void *data, const struct debug_entry *parameter)
{
	struct signature_reading *reading = data;
	struct abi_place place;
	struct abi_type type;

	/* A constructor's further hidden parameters are passed to only some of its variants. */
	reading->artificial_count += dwi_entry_has(parameter, TRAIT_ARTIFICIAL);
	if (!start_parameter(reading, parameter) || !reading->follows_abi ||
	    reading->artificial_count > 1)
		return DWT_STOP;
	dwi_describe_for_abi(reading->shape, &type);
	place = reading->arch->abi->place_argument(&reading->cursor, &type);
	if (place.passing == PASSED_UNKNOWN || contradicts_record(reading, &place))
		return DWT_STOP;
	if (place.passing == PASSED_BY_ADDRESS)
		assign_register(reading, place.registers[0], reading->shape);
	for (unsigned i = 0; place.passing == PASSED_IN_WORDS && i < ABI_MAX_WORDS; i++)
		if (place.registers[i] != REG_NONE)
			assign_register(reading, place.registers[i],
					dwi_pointee_at(reading->shape, (uint64_t)i * ABI_WORD));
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
	signature->result_count = shape->size > ABI_WORD || shape->is_declaration ? 2 : 1;
	if (!reading->follows_abi && dwi_shape_is_aggregate(shape))
		return;
	dwi_describe_for_abi(shape, &type);
	place = reading->arch->abi->place_result(&reading->cursor, &type);
	reading->follows_abi &= place.passing != PASSED_UNKNOWN;
	if (place.passing == PASSED_BY_ADDRESS) {
		assign_register(reading, place.registers[0], shape);
		signature->results[0] = place.registers[1] == REG_NONE ? NULL : shape;
	}
	for (unsigned i = 0; place.passing == PASSED_IN_WORDS && i < ABI_MAX_WORDS; i++)
		if (place.registers[i] != REG_NONE)
			signature->results[place.registers[i] != reading->arch->results[0]] =
				dwi_pointee_at(shape, (uint64_t)i * ABI_WORD);
}

bool dwi_add_result(struct signature *signature, const struct arch *arch, struct abi_cursor *cursor,
		    struct shape *shape, uint16_t dictionary_index)
{
	unsigned next = cursor->general;
	struct abi_type type;

	/* Of a scalar that only its descriptor knows, we cannot tell which registers it takes. */
	if (!shape || (shape->is_made_up && shape->kind != DWT_TYPE_POINTER))
		return false;
	dwi_describe_for_abi(shape, &type);
	if (!dwi_abi_take_sequence(arch->abi, cursor, &type)) {
		signature->has_results_in_frame = true;
		return type.has_array || type.class == ARGUMENT_AGGREGATE;
	}
	for (unsigned i = 0; i < type.leaf_count && next < MAX_RESULTS; i++) {
		if (type.leaves[i].kind != LEAF_INTEGER)
			continue;
		signature->generic_results[next] =
			(struct generic_result){ dictionary_index, type.leaves[i].offset };
		signature->results[next++] = dwi_pointee_at(shape, type.leaves[i].offset);
	}
	return true;
}

static enum dwt_status place_in_sequence(void *data, const struct debug_entry *parameter)
{
	const struct debug_format *format = format_of(parameter);
	struct signature_reading *reading = data;

	if (!dwi_entry_has(parameter, TRAIT_RESULT))
		return DWT_OK;
	start_parameter(reading, parameter);
	return dwi_add_result(reading->signature, reading->arch, &reading->cursor, reading->shape,
			      format->dictionary_index ? format->dictionary_index(parameter) : 0)
		       ? DWT_OK
		       : DWT_STOP;
}

static enum dwt_status count_parameter(void *data, const struct debug_entry *parameter)
{
	struct signature_reading *reading = data;

	reading->declared_count += !dwi_entry_has(parameter, TRAIT_PACK);
	return DWT_OK;
}

/*
 * Compilers change the convention of a function that only they call. gcc then adds a suffix to its
 * symbol. LLVM leaves no mark, but a parameter that it has removed or replaced has no location.
 */
static bool is_rewritten(struct signature_reading *reading, const struct debug_entry *origin)
{
	const struct function *code = reading->code;

	if (!code->symbol || dwi_symbol_has_suffix(code->symbol))
		return true;
	if (!dwi_entry_has(&code->description, TRAIT_MAY_BE_REWRITTEN) || !code->is_local)
		return false;
	dwi_entry_walk_parameters(origin, count_parameter, reading);
	return reading->located_count < reading->declared_count;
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
	enum convention convention = dwi_entry_language(function)->convention;
	struct signature *signature = reading->signature;

	signature->convention = convention;
	signature->is_generic = dwi_template_arguments(dwi_entry_name(function));
	signature->never_returns = dwi_entry_has(function, TRAIT_NEVER_RETURNS);
	reading->code = code_of(function);
	if (reading->code)
		dwi_entry_walk_parameters(function, place_by_record, reading);
	if (convention == CONVENTION_SEQUENCE) {
		signature->is_result_certain = true;
		dwi_entry_walk_parameters(function, place_in_sequence, reading);
		return;
	}
	signature->is_result_certain = !dwi_entry_has(function, TRAIT_OWN_CONVENTION) &&
				       !(reading->code && is_rewritten(reading, &origin));
	reading->follows_abi = convention == CONVENTION_PLATFORM && signature->is_result_certain;
	read_result(reading, function);
	/* A declaration may leave out the result, as those of gcc's built-ins do. */
	if (!reading->code)
		signature->result_count = RESULT_COUNT;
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
