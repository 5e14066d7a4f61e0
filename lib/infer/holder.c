#include "infer/holder.h"

#include "type/interned.h"

enum {
	MAX_TWINS_SEARCHED = 64,  /* members on each side */
	MAX_OWNING_LOCALS = 1024, /* locations in one function */
};

static void add_steps(struct holding *holding, const struct path *path, unsigned length)
{
	for (unsigned i = 0; i < length && holding->path.length < MAX_PATH_STEPS; i++) {
		const struct field *step = path->steps[i];
		struct shape *outer = holding->shapes[holding->path.length];

		if (!step && outer->kind != DWT_TYPE_ARRAY)
			return;
		holding->path.steps[holding->path.length++] = step;
		holding->shapes[holding->path.length] = step ? step->shape : outer->target;
	}
}

static void start_holding(struct holding *holding, struct pointing object,
			  const struct path *prefix, const struct placement *placement)
{
	const struct path *first = &placement->places[0].path;
	unsigned shared = first->length;

	for (unsigned i = 1; i < placement->count; i++)
		shared = MIN(shared, dwi_shared_steps(first, &placement->places[i].path));
	holding->object = object;
	holding->shapes[0] = object.shape;
	holding->path.length = 0;
	holding->is_element = false;
	holding->variable = NULL;
	add_steps(holding, prefix, prefix->length);
	add_steps(holding, first, shared);
	dwi_shape_intern(object.shape);
}

bool dwi_holding_of_location(const struct location *location, uint64_t offset, uint32_t size,
			     struct holding *holding)
{
	struct shape *shape = dwi_shape_without_arrays(location->shape);
	struct placement placement;

	if (!shape->size)
		return false;
	offset = (offset + location->at.piece_offset) % shape->size;
	dwi_shape_locate(shape, &(struct probe){ .offset = (int64_t)offset, .size = size },
			 &placement);
	if (!placement.count)
		return false;
	start_holding(holding, (struct pointing){ .shape = shape, .offset = (int64_t)offset },
		      &(struct path){ 0 }, &placement);
	holding->variable = location;
	holding->is_element = shape != location->shape;
	return true;
}

static bool may_own(const struct inference *in, const struct location *location)
{
	if (location->at.base != BASE_CFA || location->at.is_value || location->at.is_indirect ||
	    dwi_is_library_function(in->code->body.scopes.items[location->scope].function))
		return false;
	return location->shape->kind == DWT_TYPE_ARRAY ||
	       ((in->code->language->has_classes || in->code->language->library_role) &&
		dwi_shape_is_aggregate(location->shape) && dwi_shape_intern(location->shape) &&
		location->shape->interned->holds_container);
}

void dwi_list_owning_locals(struct inference *in)
{
	VEC_FOR_EACH(location, &in->code->locations)
		if (in->owning_locals.count < MAX_OWNING_LOCALS && may_own(in, location))
			PUSH(in, &in->owning_locals, location);
}

/* Inlined library code has its own names for the bytes of the program's variable. */
static void find_local(const struct inference *in, struct form form, uint32_t step,
		       const struct choice *choice, struct holding *holding)
{
	VEC_FOR_EACH(item, &in->owning_locals) {
		const struct location *local = *item;
		uint64_t inside = (uint64_t)form.offset - (uint64_t)local->at.offset;

		if (inside >= (local->at.piece_size ? local->at.piece_size : local->shape->size) ||
		    step < local->span.first_step || step >= local->span.end_step)
			continue;
		if (dwi_shape_without_arrays(local->shape) == choice->outer.shape)
			holding->variable = local;
		else if (local->at.piece_size)
			dwi_holding_of_location(local, inside, 0, holding);
		if (holding->variable)
			return;
	}
}

void dwi_holding_of_choice(const struct inference *in, struct value address, uint32_t step,
			   const struct choice *choice, struct holding *holding)
{
	struct form form = dwi_form_of(in->code, address);
	bool has_inner_array = false;

	start_holding(holding, choice->outer, &choice->prefix.path, &choice->placement);
	for (unsigned i = 0; i < holding->path.length; i++)
		has_inner_array |= !holding->path.steps[i];
	holding->is_element =
		choice->placement.is_neighbour ||
		(!has_inner_array && (choice->is_indexed || choice->outer.stride.unit ||
				      node_at(in->code, address.node)->kind == KIND_SUM));
	if (form.area == AREA_FRAME)
		find_local(in, form, step, choice, holding);
}

bool dwi_holding_cut_at(struct holding *holding, struct shape *part)
{
	for (unsigned i = 0; i <= holding->path.length; i++) {
		if (holding->shapes[i]->size == part->size &&
		    dwi_shape_same(holding->shapes[i], part)) {
			holding->path.length = i;
			return true;
		}
	}
	return false;
}

/* Scalars are not interned with their struct, and say nothing here. */
static const struct dwt_type *type_at(const struct holding *holding, unsigned index)
{
	static const struct dwt_type scalar;
	const struct dwt_type *type = holding->shapes[index]->interned;

	return type ? type : &scalar;
}

static const struct dwt_type *container_from(const struct holding *holding, unsigned first)
{
	for (unsigned i = first; i <= holding->path.length; i++)
		if (dwi_type_is_container(type_at(holding, i)))
			return type_at(holding, i);
	return NULL;
}

const struct dwt_type *dwi_container_on_path(const struct holding *holding)
{
	return container_from(holding, 0);
}

/* Such as a list's head or hook, which is nothing but pointers to its like. */
static bool is_only_links(struct shape *shape)
{
	if (shape->kind != DWT_TYPE_STRUCT || shape->field_count > 3)
		return false;
	for (uint32_t i = 0; i < shape->field_count; i++) {
		struct shape *target = dwi_shape_pointee(shape->fields[i].shape);

		if (target != shape && (!target || dwi_shape_pointee(target) != shape))
			return false;
	}
	return true;
}

static bool has_twin(const struct shape *parent, const struct field *field)
{
	size_t index = field - parent->fields;

	for (size_t i = index - MIN(index, MAX_TWINS_SEARCHED);
	     i < MIN(parent->field_count, index + MAX_TWINS_SEARCHED); i++)
		if (i != index && parent->fields[i].shape == field->shape)
			return true;
	return false;
}

/* Whether the name of this struct, and that of its member, tell the place from others. */
static bool is_telling(const struct holding *holding, unsigned index)
{
	struct shape *shape = holding->shapes[index];
	const struct field *entered = index ? holding->path.steps[index - 1] : NULL;

	return shape->kind == DWT_TYPE_STRUCT && shape->field_count > 1 && !is_only_links(shape) &&
	       !(entered && (entered->is_variant || has_twin(holding->shapes[index - 1], entered)));
}

/* The innermost of the program's structs that is telling, else its outermost; else NO_INDEX. */
static unsigned find_holder(const struct holding *holding)
{
	unsigned found = NO_INDEX;

	for (unsigned i = holding->path.length; i-- > 0;) {
		if (!type_at(holding, i)->is_own)
			continue;
		found = i;
		if (is_telling(holding, i))
			break;
	}
	return found;
}

/* The path ends where it enters a library's type, or a list's head. */
static unsigned end_of_member(const struct holding *holding, unsigned first)
{
	unsigned end = first;

	while (end < holding->path.length && !type_at(holding, end)->library_role &&
	       (end == first || !is_only_links(holding->shapes[end])))
		end++;
	return end;
}

const char *dwi_spell_to_library(struct inference *in, const struct holding *holding)
{
	unsigned end = holding->path.length;

	for (unsigned i = end; i-- > 0 && !type_at(holding, i)->is_own;)
		end = type_at(holding, i)->library_role ? i : end;
	return dwi_spell_steps(in->types, holding->path.steps, end);
}

static const struct dwt_owner *make_owner(struct inference *in, const struct holding *holding,
					  unsigned first, struct dwt_owner owner)
{
	unsigned end = end_of_member(holding, first);

	owner.member = dwi_spell_steps(in->types, holding->path.steps + first, end - first);
	owner.type = owner.member ? type_at(holding, first) : NULL;
	owner.container = container_from(holding, end);
	if (in->types->out_of_memory || (!owner.member && !owner.variable))
		return NULL;

	const struct dwt_owner *interned = dwi_intern_owner(in->types->env, owner);

	in->types->out_of_memory |= !interned;
	return interned;
}

const struct dwt_owner *dwi_name_member(struct inference *in, const struct holding *holding)
{
	unsigned holder = find_holder(holding);

	/* A global's name tells more than its type's. */
	if (holding->object.is_global && holding->object.variable &&
	    (holder == NO_INDEX || end_of_member(holding, 0) > holder))
		return make_owner(
			in, holding, 0,
			(struct dwt_owner){ .variable = dwi_types_string(
						    in->types, holding->object.variable) });
	return holder == NO_INDEX ? NULL : make_owner(in, holding, holder, (struct dwt_owner){ 0 });
}

const struct dwt_owner *dwi_name_variable(struct inference *in, const struct holding *holding)
{
	struct dwt_owner owner = { .variable = holding->object.variable,
				   .container = dwi_container_on_path(holding) };
	const struct location *local = holding->variable;
	const struct dwt_owner *interned;

	if (!holding->object.is_global) {
		if (!local || (!owner.container && local->shape->kind != DWT_TYPE_ARRAY))
			return NULL;
		owner.variable = local->variable;
		owner.function = in->code->body.scopes.items[local->scope].function;
	}
	if (!owner.variable)
		return NULL;
	owner.variable = dwi_types_string(in->types, owner.variable);
	interned = owner.variable ? dwi_intern_owner(in->types->env, owner) : NULL;
	in->types->out_of_memory |= !interned;
	return interned;
}
