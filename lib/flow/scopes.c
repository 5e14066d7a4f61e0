/* Reads the function's DWARF: its scopes, call sites, and where its variables are. */
#include <dwarf.h>

#include "flow/callee.h"

struct walk {
	struct analysis *a;
	uint32_t scope;
};

static void read_call_site(struct analysis *a, Dwarf_Die *die)
{
	bool is_standard = dwarf_tag(die) == DW_TAG_call_site;
	Dwarf_Attribute address, origin;
	struct call_site site;
	Dwarf_Addr pc;

	if (!dwarf_attr(die, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &address) ||
	    !dwarf_attr(die, is_standard ? DW_AT_call_origin : DW_AT_abstract_origin, &origin) ||
	    dwarf_formaddr(&address, &pc) != 0 || !dwarf_formref_die(&origin, &site.callee))
		return;
	site.return_address = pc;
	PUSH(a, &a->call_sites, site);
}

static enum dwt_status read_child(void *data, Dwarf_Die *die);

static enum dwt_status read_scope(struct analysis *a, Dwarf_Die *die, const char *function,
				  uint32_t parent)
{
	unsigned depth = a->scopes.count ? a->scopes.items[parent].depth + 1U : 0;
	struct walk inner = { a, a->scopes.count };
	enum dwt_status status;

	if (depth > MAX_SCOPE_DEPTH)
		dwi_flow_fail(a, DWT_LIMIT_EXCEEDED);
	PUSH(a, &a->scopes,
	     (struct scope){ .die = *die, .function = function, .parent = parent, .depth = depth });
	status = dwt_die_walk_children(die, read_child, &inner);
	a->scopes.items[inner.scope].end = a->scopes.count;
	return status;
}

static enum dwt_status read_child(void *data, Dwarf_Die *die)
{
	const struct walk *walk = data;
	struct analysis *a = walk->a;
	const struct scope *outer = &a->scopes.items[walk->scope];

	switch (dwarf_tag(die)) {
	case DW_TAG_variable:
	case DW_TAG_formal_parameter:
		if (dwarf_hasattr(die, DW_AT_location))
			PUSH(a, &a->variables, (struct variable){ *die, walk->scope });
		return DWT_OK;
	case DW_TAG_call_site:
	case DW_TAG_GNU_call_site:
		read_call_site(a, die);
		return DWT_OK;
	case DW_TAG_inlined_subroutine:
		return read_scope(a, die, dwi_function_name(a, die), walk->scope);
	case DW_TAG_lexical_block:
	case DW_TAG_GNU_formal_parameter_pack:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return read_scope(a, die, outer->function, walk->scope);
	default:
		return DWT_OK;
	}
}

void dwi_read_scopes(struct analysis *a)
{
	const char *name = a->function->has_die ? dwi_function_name(a, &a->die) : NULL;

	if (!name)
		name = dwi_types_string(a->types, a->function->symbol);
	if (!a->function->has_die) {
		PUSH(a, &a->scopes, (struct scope){ .function = name, .end = 1 });
		return;
	}
	if (!dwarf_diecu(&a->die, &a->unit, NULL, NULL) ||
	    !dwi_flow_check(a, read_scope(a, &a->die, name, 0)))
		dwi_flow_fail(a, DWT_MALFORMED);
	VEC_SORT(&a->call_sites, dwi_compare_keys);
}

static struct span span_between(const struct analysis *a, uint64_t low, uint64_t high)
{
	return (struct span){ dwi_step_from(a, low), dwi_step_from(a, high) };
}

static enum dwt_status place_range(void *data, uint64_t low, uint64_t high)
{
	const struct walk *walk = data;
	struct analysis *a = walk->a;
	struct span span = span_between(a, low, high);

	if (span.first_step >= span.end_step)
		return DWT_OK;
	PUSH(a, &a->spans, span);
	a->scopes.items[walk->scope].span_count++;
	/* Scopes come outermost first, so the innermost one paints last. */
	for (uint32_t step = span.first_step; step < span.end_step; step++)
		a->steps.items[step].scope = walk->scope;
	return DWT_OK;
}

void dwi_place_scopes(struct analysis *a)
{
	PUSH(a, &a->spans, (struct span){ 0, a->steps.count });
	a->scopes.items[0].span_count = 1;
	for (uint32_t i = 1; i < a->scopes.count; i++) {
		struct scope *scope = &a->scopes.items[i];

		scope->first_span = a->spans.count;
		dwt_die_walk_ranges(&scope->die, place_range, &(struct walk){ a, i });
	}
}

struct location_walk {
	struct analysis *a;
	struct variable *variable;
	struct shape *shape;
	const char *name;
	int64_t frame_base;   /* from the CFA */
	int64_t steady_stack; /* the stack pointer between prologue and epilogue, from the CFA */
	bool has_frame_base;
};

/* Calls are made from the whole frame, or from below it once arguments are pushed. */
static int64_t find_steady_stack(const struct analysis *a)
{
	int64_t lowest = 0, highest_call = INT64_MIN;

	VEC_FOR_EACH(step, &a->steps) {
		if (!step->has_stack_offset)
			continue;
		lowest = MIN(lowest, step->stack_offset);
		if (step->control == CONTROL_CALL && step->stack_offset < a->arch->entry_sp_offset)
			highest_call = MAX(highest_call, step->stack_offset);
	}
	/* A realigned frame lies far below the CFA, and only its own calls count. */
	return highest_call == INT64_MIN ? lowest : highest_call;
}

/* Where the stack or frame pointer is during the location's span, from the CFA. */
static bool offset_of_register(const struct location_walk *walk, const struct location *location,
			       int64_t *offset)
{
	const struct analysis *a = walk->a;
	const struct step *step = &a->steps.items[location->span.first_step];

	if (location->reg == a->arch->stack_pointer) {
		*offset = location->is_lasting ? walk->steady_stack : step->stack_offset;
		return location->is_lasting || step->has_stack_offset;
	}
	*offset = a->frame_pointer_offset;
	return location->reg == a->arch->frame_pointer && a->has_frame_pointer;
}

/* Makes a location in the frame relative to the CFA. False if it is of no use. */
static bool rebase_on_cfa(const struct location_walk *walk, struct location *location)
{
	int64_t base = walk->frame_base;

	if (location->base == DWT_BASE_FRAME && !walk->has_frame_base)
		return false;
	if (location->base == DWT_BASE_FRAME ||
	    (location->base == DWT_BASE_REGISTER && offset_of_register(walk, location, &base))) {
		location->base = DWT_BASE_CFA;
		location->offset = wrap_add(location->offset, base);
	}
	return true;
}

static bool convert_piece(const struct analysis *a, const struct dwt_location_piece *piece,
			  struct location *location)
{
	*location = (struct location){
		.span = span_between(a, piece->low, piece->high),
		.offset = piece->offset,
		.indirect_offset = piece->indirect_offset,
		.piece_offset = piece->bit_offset / 8,
		.piece_size = piece->bit_size / 8,
		.base = piece->base,
		.reg = a->arch->register_from_dwarf(piece->reg),
		.is_value = piece->is_value,
		.is_indirect = piece->is_indirect,
		.is_lasting = piece->low == 0 && piece->high == UINT64_MAX,
	};
	if (piece->bit_offset % 8 || piece->bit_size % 8 ||
	    location->span.first_step >= a->steps.count ||
	    location->span.first_step > location->span.end_step)
		return false;
	if (location->span.first_step == location->span.end_step &&
	    a->steps.items[location->span.first_step].address != piece->low)
		return false;
	if (piece->base == DWT_BASE_REGISTER || piece->base == DWT_BASE_ENTRY_VALUE)
		return location->reg != REG_NONE;
	return piece->base == DWT_BASE_FRAME || piece->base == DWT_BASE_CFA;
}

static enum dwt_status read_frame_base(void *data, const struct dwt_location_piece *piece)
{
	struct location_walk *walk = data;
	struct location location;

	if (piece->is_indirect || !convert_piece(walk->a, piece, &location) ||
	    !rebase_on_cfa(walk, &location) || location.base != DWT_BASE_CFA)
		return DWT_OK;
	walk->frame_base = location.offset;
	walk->has_frame_base = true;
	return DWT_STOP;
}

static enum dwt_status read_piece(void *data, const struct dwt_location_piece *piece)
{
	struct location_walk *walk = data;
	struct analysis *a = walk->a;
	const struct scope *scope = &a->scopes.items[walk->variable->scope];
	struct location location;

	if (!convert_piece(a, piece, &location) || !rebase_on_cfa(walk, &location))
		return DWT_OK;
	location.shape = walk->shape;
	location.variable = walk->name;
	location.scope = walk->variable->scope;
	if (!location.is_lasting) {
		PUSH(a, &a->locations, location);
		return DWT_OK;
	}
	for (uint32_t i = 0; i < scope->span_count; i++) {
		location.span = a->spans.items[scope->first_span + i];
		PUSH(a, &a->locations, location);
	}
	return DWT_OK;
}

static int compare_locations(const void *left_item, const void *right_item)
{
	const struct location *left = left_item, *right = right_item;
	int order = COMPARE(left->span.first_step, right->span.first_step);

	return order ? order : COMPARE(left->scope, right->scope);
}

void dwi_read_locations(struct analysis *a)
{
	struct location_walk walk = { .a = a, .steady_stack = find_steady_stack(a) };

	/* Code that the linker shares among functions is typed for only one of them. */
	if (!a->function->has_die || a->function->is_folded)
		return;
	dwt_die_walk_locations(&a->die, DW_AT_frame_base, read_frame_base, &walk);
	VEC_FOR_EACH(variable, &a->variables) {
		walk.variable = variable;
		walk.shape = dwi_shape_complete(a->types,
						dwi_shape_of_type_of(a->types, &variable->die));
		walk.name = dwarf_diename(&variable->die);
		if (walk.shape)
			dwt_die_walk_locations(&variable->die, DW_AT_location, read_piece, &walk);
	}
	VEC_SORT(&a->locations, compare_locations);
}
