/* Runs the passes in order, and owns their memory. */
#include "flow/typing.h"

enum {
	MAX_TABLE_ROUNDS = 12, /* switches within switches */
	MAX_TYPING_CYCLES = 4,
};

_Noreturn void dwi_flow_fail(struct analysis *a, enum dwt_status status)
{
	a->failure = status;
	longjmp(a->unwind, 1);
}

bool dwi_flow_check(struct analysis *a, enum dwt_status status)
{
	if (status == DWT_NO_MEMORY)
		dwi_flow_fail(a, status);
	return status == DWT_OK;
}

void *dwi_flow_alloc(struct analysis *a, struct arena *arena, size_t count, size_t item_size)
{
	void *room = dwi_arena_alloc(arena, count, item_size);

	if (!room)
		dwi_flow_fail(a, DWT_NO_MEMORY);
	return room;
}

static bool has_indirect_jump(const struct analysis *a)
{
	VEC_FOR_EACH(step, &a->steps)
		if (step->control == CONTROL_JUMP && step->target_node)
			return true;
	return false;
}

/* A table's address is a value, and its targets bring more code to compute values for. */
static void find_graph(struct analysis *a)
{
	bool may_grow = has_indirect_jump(a);

	dwi_add_hidden_edges(a);
	for (int round = 0; may_grow && round < MAX_TABLE_ROUNDS; round++) {
		dwi_build_graph(a, false);
		dwi_compute_values(a);
		dwi_simplify_values(a);
		dwi_compute_forms(a);
		may_grow = dwi_find_jump_tables(a);
	}
	dwi_build_graph(a, true);
}

/* Which words of the frame are worth following is itself known only from values. */
static void find_values(struct analysis *a)
{
	dwi_compute_values(a);
	dwi_find_frame_pointer(a);
	dwi_read_locations(a);
	dwi_choose_slots(a);
	if (a->slots.count)
		dwi_compute_values(a);
	dwi_simplify_values(a);
	dwi_compute_forms(a);
}

static void find_types(struct analysis *a)
{
	dwi_link_references(a);
	dwi_bind_facts(a);
	dwi_type_definitions(a);
	for (int cycle = 0; cycle < MAX_TYPING_CYCLES; cycle++) {
		uint32_t before = a->clock;

		dwi_type_uses(a);
		dwi_type_definitions(a);
		/* Guess only when the facts have had their say. */
		if (cycle > 0 || a->clock == before) {
			dwi_guess_lost_this(a);
			dwi_enclose_outliers(a);
		}
		if (a->clock == before)
			break;
		dwi_type_definitions(a);
	}
}

static void run_passes(struct analysis *a)
{
	if (setjmp(a->unwind))
		return;
	dwi_read_scopes(a);
	dwi_decode(a);
	dwi_place_scopes(a);
	find_graph(a);
	find_values(a);
	find_types(a);
	dwi_write_answers(a);
}

static void free_analysis(struct analysis *a)
{
	dwi_arena_free(&a->arena);
	dwi_arena_free(&a->graph_arena);
	VEC_FREE(&a->scopes);
	VEC_FREE(&a->spans);
	VEC_FREE(&a->variables);
	VEC_FREE(&a->call_sites);
	VEC_FREE(&a->locations);
	VEC_FREE(&a->steps);
	VEC_FREE(&a->nodes);
	VEC_FREE(&a->references);
	VEC_FREE(&a->edges);
	VEC_FREE(&a->hubs);
	VEC_FREE(&a->block_edges);
	VEC_FREE(&a->blocks);
	VEC_FREE(&a->block_order);
	VEC_FREE(&a->tracked);
	VEC_FREE(&a->slots);
	VEC_FREE(&a->offsets);
	VEC_FREE(&a->node_order);
	VEC_FREE(&a->frame_objects);
	VEC_FREE(&a->worklist);
	dwi_map_free(&a->sums);
	dwi_map_free(&a->array_types);
	dwi_pool_free(&a->frame_pool);
}

enum dwt_status dwi_flow_analyse(const struct flow_sources *sources,
				 const struct function *function, struct function_flow *flow)
{
	struct analysis a = {
		.sources = *sources,
		.image = sources->image,
		.info = dwi_image_info(sources->image),
		.arch = sources->arch,
		.types = sources->types,
		.function = function,
		.die = function->die,
		.flow = flow,
	};

	*flow = (struct function_flow){ 0 };
	run_passes(&a);
	free_analysis(&a);
	if (a.types->out_of_memory || a.failure == DWT_NO_MEMORY) {
		dwi_types_forget(a.types);
		a.failure = FAIL_NO_MEMORY(a.types->env);
	}
	if (a.failure != DWT_OK)
		dwi_arena_free(&flow->arena);
	return a.failure;
}
