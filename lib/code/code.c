/* Runs the passes in order, and owns their memory. */
#include "code/code.h"

enum {
	MAX_TABLE_ROUNDS = 12 /* switches within switches */
};

static bool has_indirect_jump(const struct code *code)
{
	VEC_FOR_EACH(step, &code->steps)
		if (step->control == CONTROL_JUMP && step->target_node)
			return true;
	return false;
}

/* A table's address is a value, and its targets bring more code to compute values for. */
static void find_graph(struct code *code)
{
	bool may_grow = has_indirect_jump(code);

	dwi_add_hidden_edges(code);
	for (int round = 0; may_grow && round < MAX_TABLE_ROUNDS; round++) {
		dwi_build_graph(code, false);
		dwi_compute_values(code);
		dwi_simplify_values(code);
		dwi_compute_forms(code);
		may_grow = dwi_find_jump_tables(code);
	}
	dwi_build_graph(code, true);
}

/* Which words of the frame are worth following is itself known only from values. */
static void find_values(struct code *code)
{
	dwi_compute_values(code);
	dwi_find_frame_pointer(code);
	dwi_read_locations(code);
	dwi_choose_slots(code);
	if (code->slots.count)
		dwi_compute_values(code);
	dwi_simplify_values(code);
	dwi_compute_forms(code);
}

static void choose_convention(struct code *code)
{
	const struct function *function = code->function;

	code->language = function->is_described ? dwi_entry_language(&function->description)
						: dwi_language_of_dwarf(-1);
	if (function->gap && function->gap_reason == DWT_REASON_UNSUPPORTED_LANGUAGE)
		code->language = dwi_language_of_dwarf(0);
	for (unsigned i = 0; i < MAX_PARAMETERS; i++)
		code->parameters[i] =
			dwi_parameter_register(code->arch, code->language->convention, i);
	while (code->argument_count < MAX_PARAMETERS - 1 &&
	       code->parameters[code->argument_count] != REG_NONE)
		code->argument_count++;
}

void dwi_code_build(struct code *code, const struct code_sources *sources,
		    const struct function *function, struct unwind *unwind)
{
	struct image *image = dwi_debuginfo_image(sources->debuginfo);

	*code = (struct code){ .sources = *sources,
			       .image = image,
			       .info = dwi_image_info(image),
			       .arch = dwi_image_info(image)->arch,
			       .function = function,
			       .unwind = unwind };
	choose_convention(code);
	dwi_read_scopes(code);
	dwi_decode(code);
	dwi_place_scopes(code);
	find_graph(code);
	find_values(code);
}

void dwi_code_free(struct code *code)
{
	dwi_arena_free(&code->arena);
	dwi_arena_free(&code->graph_arena);
	dwi_function_body_free(&code->body);
	VEC_FREE(&code->spans);
	VEC_FREE(&code->locations);
	VEC_FREE(&code->steps);
	VEC_FREE(&code->nodes);
	VEC_FREE(&code->references);
	VEC_FREE(&code->edges);
	VEC_FREE(&code->hubs);
	VEC_FREE(&code->block_edges);
	VEC_FREE(&code->blocks);
	VEC_FREE(&code->block_order);
	VEC_FREE(&code->tracked);
	VEC_FREE(&code->slots);
	VEC_FREE(&code->offsets);
	VEC_FREE(&code->node_order);
	VEC_FREE(&code->worklist);
	dwi_map_free(&code->sums);
}
