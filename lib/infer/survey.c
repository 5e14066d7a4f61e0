/*
 * A void * parameter or member says nothing, but the code that fills it may. When an access through
 * one is left without a type, the functions that can fill it are analysed, once, and it gets the
 * type on which they all agree. Those analyses ask no further, so the order of questions does not
 * matter.
 */
#include "infer/inference.h"
#include "lang/names.h"

enum {
	/* Bytes of code. A large module has many units that may each be surveyed. */
	MAX_MODULE_BYTES = 128 * 1024,
	MAX_UNIT_BYTES = 24 * 1024,
	MAX_RELAYS = 4,
	MAX_RELAY_DEPTH = 3,
};

/* All that one parameter or member is seen to receive. */
struct receipts {
	struct shape *shape;
	int64_t offset;
	uint64_t relays[MAX_RELAYS]; /* the keys of other void * that are passed on to it */
	uint8_t relay_count;
	bool is_mixed; /* it receives two types, or something unknown */
};

/* Of a whole module if that is small, else of one unit. It lasts as long as the shapes. */
struct survey {
	const struct code_sources *sources; /* while it is made */
	bool is_complete;
};

static struct map *notes_in(const struct inference *in)
{
	return dwi_debuginfo_notes(in->code->sources.debuginfo);
}

static uint64_t key_of_parameter(uint64_t function, unsigned index)
{
	return dwi_hash_word(dwi_hash_word(1, function), index);
}

/* The key of the void * member at the address, or 0. `is_private` says that one unit has it. */
static uint64_t key_of_member(struct inference *in, const struct node *transfer, bool *is_private)
{
	struct choice choice;
	const struct place *place = &choice.placement.places[0];
	struct shape *holder;
	const char *file;
	int line;

	dwi_choose(in, transfer->b, transfer->step, (struct probe){ .size = WORD }, &choice);
	if (choice.reason != DWT_REASON_OK || choice.placement.count != 1 ||
	    choice.placement.fit != FIT_EXACT || place->leaf->kind != DWT_TYPE_POINTER ||
	    dwi_shape_pointee(place->leaf) || !place->path.length ||
	    !place->path.steps[place->path.length - 1])
		return 0;
	holder = choice.inner;
	for (unsigned i = 0; i + 1 < place->path.length; i++)
		holder = place->path.steps[i] ? place->path.steps[i]->shape : holder->target;
	*is_private = reader_of(holder)->read_declared_at(holder, &file, &line) && file &&
		      !dwi_path_is_header(file);
	return dwi_hash_word(dwi_hash_word(2, (uintptr_t)dwi_shape_intern(holder)),
			     place->path.steps[place->path.length - 1]->order);
}

bool dwi_loads_void_member(struct inference *in, const struct node *node)
{
	bool is_private;

	return node->kind == KIND_LOAD && node->op.size == WORD &&
	       key_of_member(in, node, &is_private);
}

/* The key of the parameter or member that a node comes from, or 0. */
static uint64_t key_of_source(struct inference *in, uint32_t index, bool *is_private)
{
	const struct code *code = in->code;
	const struct node *node = node_at(code, index);

	if (node->kind == KIND_LOAD && node->op.size == WORD)
		return key_of_member(in, node, is_private);
	*is_private = !dwi_entry_has(description_of(code), TRAIT_EXTERNAL);
	for (unsigned i = 0; i < code->argument_count; i++)
		if (index == (uint32_t)NODE_ENTRY + code->parameters[i])
			return key_of_parameter(code->function->entry, i);
	return 0;
}

static struct receipts *receipts_at(const struct inference *in, const struct survey *survey,
				    uint64_t key)
{
	return dwi_map_get(notes_in(in), dwi_hash_word(key, (uintptr_t)survey));
}

static void add_type(struct receipts *receipts, struct shape *shape, int64_t offset)
{
	receipts->is_mixed |= receipts->shape && (receipts->offset != offset ||
						  !dwi_shape_same(receipts->shape, shape));
	receipts->shape = shape;
	receipts->offset = offset;
}

static void add_relay(struct receipts *receipts, uint64_t key)
{
	for (unsigned i = 0; i < receipts->relay_count; i++)
		if (receipts->relays[i] == key)
			return;
	if (key && receipts->relay_count < MAX_RELAYS)
		receipts->relays[receipts->relay_count++] = key;
	else
		receipts->is_mixed = true;
}

static void note_receipt(struct inference *in, uint64_t key, struct value value, uint32_t step)
{
	struct receipts *receipts = receipts_at(in, in->survey, key);
	struct choice choice;
	bool is_private;

	if (!receipts) {
		receipts = dwi_types_alloc(in->types, 1, sizeof(*receipts));
		if (!receipts ||
		    !dwi_map_put(notes_in(in), dwi_hash_word(key, (uintptr_t)in->survey), receipts))
			ABANDON(in, DWT_NO_MEMORY);
	}
	if (receipts->is_mixed || (value.node == NODE_ZERO && !value.offset))
		return;
	dwi_choose(in, value, step, (struct probe){ 0 }, &choice);
	if (choice.reason == DWT_REASON_OK && choice.rank >= RANK_USED &&
	    dwi_shape_is_aggregate(choice.outer.shape))
		add_type(receipts, choice.outer.shape, choice.outer.offset);
	else if (choice.reason == DWT_REASON_NO_TYPE && !value.offset && description_of(in->code))
		add_relay(receipts, key_of_source(in, value.node, &is_private));
	else
		receipts->is_mixed = true;
}

static void note_call(struct inference *in, uint32_t index)
{
	const struct code *code = in->code;
	const struct step *step = &code->steps.items[index];
	const struct node *arguments = node_at(code, step->call_node);
	struct form start;

	for (unsigned i = 0; step->target && i < code->argument_count; i++)
		note_receipt(in, key_of_parameter(step->target, i), arguments[i].result, index);
	if (!step->thread_start)
		return;
	start = dwi_form_of(code, arguments[step->thread_start - 1].result);
	if (start.area == AREA_IMAGE && !start.stride.unit)
		note_receipt(in, key_of_parameter(start.offset, 0),
			     arguments[step->thread_start].result, index);
}

void dwi_report_to_survey(struct inference *in)
{
	const struct code *code = in->code;
	bool is_private;
	uint64_t key;

	for (uint32_t i = 0; i < code->steps.count; i++)
		if (passes_arguments(&code->steps.items[i]) && block_of(code, i)->order != NO_INDEX)
			note_call(in, i);
	VEC_FOR_EACH(node, &code->nodes) {
		if (node->op.kind != OP_STORE || node->op.size < WORD ||
		    block_of(code, node->step)->order == NO_INDEX)
			continue;
		/* What a vector puts in a member is not followed, but for its first word. */
		for (int offset = 0; offset < node->op.size; offset += WORD) {
			struct node word = *node;

			word.b = shifted(node->b, offset);
			key = key_of_member(in, &word, &is_private);
			if (key)
				note_receipt(in, key,
					     offset && node->a.node != NODE_ZERO
						     ? (struct value){ 0, NODE_GARBAGE }
						     : node->a,
					     node->step);
		}
	}
}

static enum dwt_status survey_function(void *data, const struct function *function)
{
	struct survey *survey = data;

	/* Start-up code has no description, and passes nothing of interest. */
	return !function->is_described || dwi_flow_survey(survey->sources, function, survey)
		       ? DWT_OK
		       : DWT_LIMIT_EXCEEDED;
}

/*
 * The survey that sees all who can fill a parameter or member of this function; NULL if none does.
 */
static const struct survey *survey_for(struct inference *in, bool is_private)
{
	const struct code *code = in->code;
	struct debuginfo *debuginfo = code->sources.debuginfo;
	bool is_whole_module = dwi_has_less_code_than(debuginfo, MAX_MODULE_BYTES);
	uint64_t key = dwi_hash_word(3, is_whole_module ? 0 : (uintptr_t)code->function->unit);
	struct survey *survey = dwi_map_get(notes_in(in), key);

	if (!is_whole_module && !is_private)
		return NULL;
	if (!survey) {
		survey = dwi_types_alloc(in->types, 1, sizeof(*survey));
		if (!survey || !dwi_map_put(notes_in(in), key, survey))
			ABANDON(in, DWT_NO_MEMORY);
		survey->sources = &code->sources;
		survey->is_complete = SUCCEEDS(
			in, is_whole_module
				    ? dwi_walk_functions(debuginfo, NULL, survey_function, survey)
				    : dwi_walk_unit(debuginfo, code->function, MAX_UNIT_BYTES,
						    survey_function, survey));
	}
	return survey->is_complete ? survey : NULL;
}

/* Adds to `sum` all that reaches the key, directly or through other void pointers. */
static void gather_receipts(const struct inference *in, const struct survey *survey, uint64_t key,
			    unsigned depth, struct receipts *sum)
{
	const struct receipts *receipts = receipts_at(in, survey, key);

	if (!receipts || receipts->is_mixed || depth > MAX_RELAY_DEPTH) {
		sum->is_mixed = true;
		return;
	}
	if (receipts->shape)
		add_type(sum, receipts->shape, receipts->offset);
	for (unsigned i = 0; i < receipts->relay_count; i++)
		if (receipts->relays[i] != key)
			gather_receipts(in, survey, receipts->relays[i], depth + 1, sum);
}

static void ask_about(struct inference *in, uint32_t index)
{
	uint32_t step = in->code->references.items[typing_at(in, index)->first_reference].step;
	uint32_t birth =
		index < FIXED_NODE_COUNT ? in->code->entry_step : node_at(in->code, index)->step;
	struct receipts sum = { 0 };
	const struct survey *survey;
	bool is_private = false;
	uint64_t key = key_of_source(in, index, &is_private);

	if (!key || birth == NO_INDEX || !(survey = survey_for(in, is_private)))
		return;
	gather_receipts(in, survey, key, 0, &sum);
	if (sum.shape && !sum.is_mixed &&
	    dwi_count_misfits(in, index,
			      (struct pointing){ .shape = sum.shape, .offset = sum.offset },
			      step) < MISFIT)
		dwi_add_use(in, (struct value){ 0, index }, sum.shape, sum.offset, birth,
			    ORIGIN_SURVEY);
}

void dwi_ask_other_functions(struct inference *in)
{
	const struct function *function = in->code->function;

	if (in->survey || !function->is_described || function->is_folded || function->gap ||
	    in->code->language->is_type_safe)
		return;
	for (uint32_t i = NODE_ENTRY; i < in->code->op_node_end; i++)
		if (typing_at(in, i)->first_reference != NO_INDEX && !typing_at(in, i)->view_count)
			ask_about(in, i);
}
