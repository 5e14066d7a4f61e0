/* From a data address to the global variable and member there. */
#include "resolve/module_state.h"
#include "type/interned.h"
#include "type/locate.h"

/* Addresses are too many to keep all, so each set keeps the last few that were new to it. */
enum {
	DATA_ANSWERS = 2048,
	WAYS = 8,
};

struct data_answer {
	uint64_t address;
	uint32_t size;
	bool is_filled;
	bool is_element;
	bool is_untyped;
	const struct dwt_type *type; /* NULL if no variable is there */
	const char *variable;
	const struct dwt_owner *owner;
	uint64_t element;
	struct naming naming;
};

static void name_place(struct shape *shape, uint64_t offset, struct data_answer *answer)
{
	struct probe probe = { .offset = (int64_t)offset, .size = answer->size };
	const struct place no_prefix = { 0 };
	struct placement placement;

	dwi_shape_locate(shape, &probe, &placement);
	if (!placement.count) {
		/* The access may run on into the next element. */
		probe.size = 0;
		dwi_shape_locate(shape, &probe, &placement);
	}
	answer->naming.offset = offset;
	if (placement.count)
		dwi_name_placement(&no_prefix, shape, &placement, answer->size, UINT64_MAX,
				   &answer->naming);
}

static void name_owner(struct type_table *types, struct data_answer *answer)
{
	struct dwt_owner owner = { .variable = answer->variable };
	struct lead lead = { .is_array = answer->is_element };

	if (!answer->variable || !answer->type)
		return;
	owner.container = dwi_type_is_container(answer->type) ? answer->type : NULL;
	lead.owner = dwi_intern_owner(types->env, owner);
	if (lead.owner)
		answer->owner =
			dwi_owner_of_lead(types->env, lead, answer->type, answer->naming.member);
	types->out_of_memory |= !answer->owner;
}

/* BTF has few variables. A hot one is worth telling by its symbol, even without a type. */
static void name_untyped(struct type_table *types, const struct global *global,
			 struct data_answer *answer)
{
	struct dwt_type untyped = { .name = dwi_types_string(types, "<untyped>"),
				    .size = MIN(global->size, MAX_OBJECT_SIZE),
				    .alignment = 1,
				    .shape_kind = DWT_TYPE_OTHER };

	answer->is_untyped = true;
	answer->variable = dwi_types_string(types, global->symbol);
	answer->naming.offset = answer->address - global->address;
	answer->type = untyped.name ? dwi_intern_type(types, &untyped) : NULL;
	types->out_of_memory |= !answer->type;
	name_owner(types, answer);
}

static enum dwt_status look_up(struct dwt_module *module, struct data_answer *answer)
{
	struct type_table *types = &module->resolver->types;
	struct shape *variable = NULL, *shape;
	struct global global = { 0 };
	uint64_t offset;

	if (dwi_types_check(types, dwi_find_global(module->debuginfo, NULL, SPACE_STATIC,
						   answer->address, &global)) &&
	    global.is_described)
		variable = dwi_shape_complete(dwi_entry_type(&global.description));
	shape = dwi_shape_without_arrays(variable);
	if (shape && shape->size) {
		offset = answer->address - global.address;
		answer->is_element = shape != variable;
		answer->element = answer->is_element ? offset / shape->size : 0;
		answer->variable = dwi_types_string(types, dwi_entry_name(&global.description));
		answer->type = dwi_shape_intern(shape);
		name_place(shape, offset - answer->element * shape->size, answer);
		name_owner(types, answer);
	} else if (global.symbol && global.size && module->info->is_kernel &&
		   !dwi_image_is_constant(module->image, answer->address)) {
		name_untyped(types, &global, answer);
	}
	answer->is_filled = !types->out_of_memory;
	if (answer->is_filled)
		return DWT_OK;
	dwi_types_forget(types);
	return FAIL_NO_MEMORY(types->env);
}

static enum dwt_status find_answer(struct dwt_module *module, uint64_t address, uint32_t size,
				   struct data_answer **answer)
{
	struct data_answer *set =
		&module->data_answers[dwi_hash_pair(size, address) % (DATA_ANSWERS / WAYS) * WAYS];

	for (*answer = set; *answer < set + WAYS; ++*answer)
		if ((*answer)->is_filled && (*answer)->address == address &&
		    (*answer)->size == size)
			return DWT_OK;
	memmove(set + 1, set, (WAYS - 1) * sizeof(*set));
	*set = (struct data_answer){ .address = address, .size = size };
	*answer = set;
	return look_up(module, set);
}

enum dwt_status dwi_module_describe_data(struct dwt_module *module, uint64_t link_address,
					 uint32_t size, struct dwt_access *access)
{
	struct data_answer *answer;

	if (dwt_module_debug_problem(module))
		return DWT_NOT_FOUND;
	if (!module->data_answers &&
	    (!dwi_module_charge(module, DATA_ANSWERS * sizeof(*answer)) ||
	     !(module->data_answers = calloc(DATA_ANSWERS, sizeof(*answer)))))
		return FAIL_NO_MEMORY(module->resolver->env);
	TRY(find_answer(module, link_address, size, &answer));
	if (!answer->type)
		return DWT_NOT_FOUND;
	if (answer->is_untyped && access->type) {
		access->variable = answer->variable;
		return DWT_OK;
	}
	access->reason = DWT_REASON_OK;
	access->evidence = DWT_EVIDENCE_ADDRESS;
	access->type = answer->type;
	access->variable = answer->variable;
	/* The instruction may know which container within the variable it is. */
	if (!access->owner || access->owner->variable != answer->variable)
		access->owner = answer->owner;
	access->offset = answer->naming.offset;
	access->member = answer->naming.member;
	access->members = answer->naming.members;
	access->bit_offset = answer->naming.bit_offset;
	access->bit_size = answer->naming.bit_size;
	access->element = answer->element;
	access->flags &= ~(uint32_t)(DWT_ACCESS_INDEXED | DWT_ACCESS_HAS_ELEMENT);
	access->flags |= answer->is_element ? DWT_ACCESS_HAS_ELEMENT : 0;
	return DWT_OK;
}
