/* Lays the function's scopes and the locations of its variables over its steps. */
#include "code/code.h"

void dwi_read_scopes(struct code *code)
{
	const struct debug_entry *description = description_of(code);
	enum dwt_status status =
		description ? dwi_entry_read_body(description, &code->body) : DWT_OK;
	const char *symbol;

	if (status != DWT_OK)
		ABANDON(code, status);
	if (!description)
		PUSH(code, &code->body.scopes, (struct scope){ .end = 1 });
	if (code->body.scopes.items[0].function)
		return;
	symbol = dwi_types_string(code->sources.types, code->function->symbol);
	VEC_FOR_EACH(scope, &code->body.scopes)
		scope->function = scope->function ? scope->function : symbol;
}

struct cover_walk {
	struct code *code;
	uint32_t scope;
};

static struct step_range span_between(const struct code *code, uint64_t low, uint64_t high)
{
	return (struct step_range){ dwi_step_from(code, low), dwi_step_from(code, high) };
}

static enum dwt_status place_range(void *data, uint64_t low, uint64_t high)
{
	const struct cover_walk *walk = data;
	struct code *code = walk->code;
	struct step_range span = span_between(code, low, high);

	if (span.first_step >= span.end_step)
		return DWT_OK;
	PUSH(code, &code->spans, span);
	code->covers[walk->scope].span_count++;
	/* Scopes come outermost first, so the innermost one paints last. */
	for (uint32_t step = span.first_step; step < span.end_step; step++)
		code->steps.items[step].scope = walk->scope;
	return DWT_OK;
}

void dwi_place_scopes(struct code *code)
{
	NEW(code, code->covers, code->body.scopes.count);
	PUSH(code, &code->spans, (struct step_range){ 0, code->steps.count });
	code->covers[0].span_count = 1;
	for (uint32_t i = 1; i < code->body.scopes.count; i++) {
		code->covers[i].first_span = code->spans.count;
		dwi_entry_walk_ranges(&code->body.scopes.items[i].entry, place_range,
				      &(struct cover_walk){ code, i });
	}
}

struct variable_walk {
	struct code *code;
	const struct local_variable *variable;
	struct shape *shape;
	const char *name;
	int64_t frame_base;   /* from the CFA */
	int64_t steady_stack; /* the stack pointer between prologue and epilogue, from the CFA */
	bool has_frame_base;
};

/* Calls are made from the whole frame, or from below it once arguments are pushed. */
static int64_t find_steady_stack(const struct code *code)
{
	int64_t lowest = 0, highest_call = INT64_MIN;

	VEC_FOR_EACH(step, &code->steps) {
		if (!step->has_stack_offset)
			continue;
		lowest = MIN(lowest, step->stack_offset);
		if (step->control == CONTROL_CALL &&
		    step->stack_offset < code->arch->entry_sp_offset)
			highest_call = MAX(highest_call, step->stack_offset);
	}
	/* A realigned frame lies far below the CFA, and only its own calls count. */
	return highest_call == INT64_MIN ? lowest : highest_call;
}

/* Where the stack or frame pointer is during the location's span, from the CFA. */
static bool offset_of_register(const struct variable_walk *walk, const struct location *location,
			       int64_t *offset)
{
	const struct code *code = walk->code;
	const struct step *step = &code->steps.items[location->span.first_step];

	if (location->at.reg == code->arch->stack_pointer) {
		*offset = location->is_lasting ? walk->steady_stack : step->stack_offset;
		return location->is_lasting || step->has_stack_offset;
	}
	*offset = code->frame_pointer_offset;
	return location->at.reg == code->arch->frame_pointer && code->has_frame_pointer;
}

/* Makes a location in the frame relative to the CFA. False if it is of no use. */
static bool rebase_on_cfa(const struct variable_walk *walk, struct location *location)
{
	int64_t base = walk->frame_base;

	if (location->at.base == BASE_FRAME && !walk->has_frame_base)
		return false;
	if (location->at.base == BASE_FRAME ||
	    (location->at.base == BASE_REGISTER && offset_of_register(walk, location, &base))) {
		location->at.base = BASE_CFA;
		location->at.offset = wrap_add(location->at.offset, base);
	}
	return true;
}

/* False if the position holds at no step, or is of no use. */
static bool locate(const struct variable_walk *walk, struct address_range range,
		   const struct position *position, struct location *location)
{
	const struct code *code = walk->code;
	struct step_range span = span_between(code, range.low, range.high);

	/* A range may start in the padding before a label, which never runs. */
	while (span.first_step + 1 < span.end_step &&
	       block_of(code, span.first_step)->order == NO_INDEX)
		span.first_step++;
	*location = (struct location){ .span = span,
				       .at = *position,
				       .is_lasting = range.low == 0 && range.high == UINT64_MAX };
	if (span.first_step >= code->steps.count || span.first_step > span.end_step)
		return false;
	if (span.first_step == span.end_step &&
	    code->steps.items[span.first_step].address != range.low)
		return false;
	return rebase_on_cfa(walk, location);
}

static enum dwt_status read_frame_base(void *data, struct address_range range,
				       const struct position *position)
{
	struct variable_walk *walk = data;
	struct location location;

	if (position->is_indirect || !locate(walk, range, position, &location) ||
	    location.at.base != BASE_CFA)
		return DWT_OK;
	walk->frame_base = location.at.offset;
	walk->has_frame_base = true;
	return DWT_STOP;
}

static enum dwt_status read_piece(void *data, struct address_range range,
				  const struct position *position)
{
	struct variable_walk *walk = data;
	struct code *code = walk->code;
	const struct scope_cover *cover = &code->covers[walk->variable->scope];
	struct location location;

	if (!locate(walk, range, position, &location))
		return DWT_OK;
	location.shape = walk->shape;
	location.variable = walk->name;
	location.scope = walk->variable->scope;
	if (!location.is_lasting) {
		PUSH(code, &code->locations, location);
		return DWT_OK;
	}
	for (uint32_t i = 0; i < cover->span_count; i++) {
		location.span = code->spans.items[cover->first_span + i];
		PUSH(code, &code->locations, location);
	}
	return DWT_OK;
}

static int compare_locations(const void *left_item, const void *right_item)
{
	const struct location *left = left_item, *right = right_item;
	int order = COMPARE(left->span.first_step, right->span.first_step);

	return order ? order : COMPARE(left->scope, right->scope);
}

void dwi_read_locations(struct code *code)
{
	struct variable_walk walk = { .code = code, .steady_stack = find_steady_stack(code) };

	/* Code that the linker shares among functions is typed for only one of them. */
	if (!code->function->is_described || code->function->is_folded)
		return;
	dwi_entry_walk_positions(description_of(code), read_frame_base, &walk);
	VEC_FOR_EACH(variable, &code->body.variables) {
		walk.variable = variable;
		walk.shape = dwi_shape_complete(dwi_entry_type(&variable->entry));
		walk.name = dwi_entry_name(&variable->entry);
		if (walk.shape)
			dwi_entry_walk_positions(&variable->entry, read_piece, &walk);
	}
	VEC_SORT(&code->locations, compare_locations);
}
