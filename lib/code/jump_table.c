/* Finds the targets of switches and computed gotos, by reading the table that a jump loads from. */
#include "base/reader.h"
#include "code/code.h"

enum {
	MAX_ENTRIES = 1 << 20,
	MAX_PATTERN_DEPTH = 6,
	MAX_BLOCKS_TO_BOUND = 3,
};

/* A target is base + entry * factor. */
struct table {
	uint64_t address;
	int64_t base;
	int64_t factor;
	uint32_t load;
	uint8_t entry_size;
	uint8_t value_size; /* of the entry as it is extended */
	bool is_signed;
};

static bool is_constant(struct form form)
{
	return form.stride.unit == 0 && (form.area == AREA_NONE || form.area == AREA_IMAGE);
}

static bool read_entry(struct code *code, const struct table *table, uint64_t index,
		       uint64_t *target)
{
	uint64_t address = table->address + index * table->entry_size, entry;
	size_t available = 0;
	const uint8_t *bytes = dwi_image_bytes(code->image, address, &available);
	struct reader reader = dwi_reader(bytes, bytes ? available : 0, false);
	struct slot slot;

	if (table->entry_size == sizeof(entry) && !code->info->is_fixed &&
	    SUCCEEDS(code, dwi_image_find_slot(code->image, address, &slot)) && slot.is_defined)
		entry = slot.target;
	else if (table->is_signed)
		entry = dwi_read_int(&reader, table->value_size);
	else
		entry = dwi_read_uint(&reader, table->value_size);
	*target = table->base + entry * table->factor;
	return !reader.failed;
}

static const struct node *last_compare(const struct code *code, const struct block *block)
{
	uint32_t first = code->steps.items[block->first_step].first_node;

	for (uint32_t i = code->steps.items[block->end_step - 1].end_node; i-- > first;)
		if (node_at(code, i)->op.kind == OP_COMPARE)
			return node_at(code, i);
	return NULL;
}

/* The limit is on the right of the comparison, or else on its left. */
static uint64_t bound_of_branch(const struct code *code, const struct block *block,
				enum condition condition, bool is_taken)
{
	const struct node *compare = last_compare(code, block);
	bool is_above = condition == CONDITION_ABOVE || condition == CONDITION_ABOVE_OR_EQUAL;
	bool is_strict = condition == CONDITION_ABOVE || condition == CONDITION_BELOW;
	struct value limit;

	if (!compare || condition == CONDITION_OTHER || (compare->op.flags & OP_SIGNED))
		return 0;
	limit = is_above == is_taken ? compare->a : compare->b;
	return limit.node == NODE_ZERO
		       ? (limit.offset & low_bytes_mask(compare->op.size)) + (is_strict != is_taken)
		       : 0;
}

/* How many entries the range check before the load allows; 0 if there is no such check. */
static uint64_t find_bound(const struct code *code, uint32_t load_step)
{
	const struct block *block = block_of(code, load_step);

	for (int i = 0; i < MAX_BLOCKS_TO_BOUND && block->predecessor_count == 1; i++) {
		const struct block *before = &code->blocks.items[block->predecessors[0]];
		const struct step *branch = &code->steps.items[dwi_last_step(code, before)];
		bool is_taken = before->end_step != block->first_step;

		if (before->first_step == before->end_step)
			break;
		if (branch->control == CONTROL_BRANCH || branch->control == CONTROL_RETURN)
			return bound_of_branch(code, before, branch->condition, is_taken);
		block = before;
	}
	return 0;
}

/* Without a bound, a table ends with its symbol, or at the first entry that leads nowhere. */
static uint64_t count_entries(struct code *code, const struct table *table, bool *is_bounded)
{
	uint64_t count = find_bound(code, node_at(code, table->load)->step);
	struct symbol symbol;

	if (!count && SUCCEEDS(code, dwi_image_find_symbol(code->image, table->address, &symbol)) &&
	    symbol.address == table->address)
		count = symbol.size / table->entry_size;
	*is_bounded = count > 0 && count <= MAX_ENTRIES;
	if (*is_bounded)
		return count;
	/* Nearly any small number leads to some instruction. */
	return table->entry_size < sizeof(uint32_t) ? 0 : MAX_ENTRIES;
}

/* A table that lies within its function would pass for code, and run on into the first case. */
static void mark_as_data(struct code *code, uint64_t address, uint64_t size)
{
	for (uint32_t i = dwi_step_at(code, address);
	     i < code->steps.count && code->steps.items[i].address - address < size; i++) {
		code->steps.items[i].control = CONTROL_TRAP;
		code->steps.items[i].is_invalid = true;
		code->steps.items[i].falls_through = false;
	}
}

static uint32_t find_hub(struct code *code, const struct table *table)
{
	uint32_t hub = code->hubs.count | HUB_BIT;
	struct hub added = { table->address, table->load, code->edges.count, 0 };
	uint64_t count, target;
	bool is_bounded;

	for (size_t i = code->hubs.count; i-- > 0;)
		if (code->hubs.items[i].address == table->address)
			return i | HUB_BIT;
	count = count_entries(code, table, &is_bounded);
	for (uint64_t i = 0; i < count && read_entry(code, table, i, &target); i++) {
		uint32_t step = dwi_step_at(code, target);

		if (code->edges.count > MAX_STEPS)
			ABANDON(code, DWT_LIMIT_EXCEEDED);
		/* A case that cannot happen may lead just past the function's end. */
		if (step != NO_INDEX)
			PUSH(code, &code->edges, (struct edge){ hub, step });
		else if (!is_bounded)
			break;
		if (code->edges.count == added.first_edge + i + 1)
			added.entry_count++;
	}
	if (code->edges.count == added.first_edge)
		return NO_INDEX;
	mark_as_data(code, table->address, (uint64_t)added.entry_count * table->entry_size);
	PUSH(code, &code->hubs, added);
	return hub;
}

static bool use_table(struct code *code, uint32_t jump, const struct node *load, struct table table)
{
	struct form address = dwi_form_of(code, load->b);
	uint32_t hub;

	if (address.area != AREA_IMAGE || load->op.size > sizeof(uint64_t))
		return false;
	table.address = address.offset;
	table.entry_size = load->op.size;
	table.load = load - code->nodes.items;
	if (!table.value_size || table.value_size > table.entry_size) {
		table.value_size = table.entry_size;
		table.is_signed = load->op.flags & OP_SIGNED;
	}
	hub = find_hub(code, &table);
	if (hub != NO_INDEX)
		PUSH(code, &code->edges, (struct edge){ jump, hub });
	return hub != NO_INDEX;
}

/* Follows the target's value back to the load of an entry, gathering what is done to it. */
static bool match(struct code *code, uint32_t jump, struct value value, struct table table,
		  unsigned *budget)
{
	const struct node *node = node_at(code, value.node);
	struct form left, right;
	bool found = false;

	if (*budget == 0)
		return false;
	--*budget;
	table.base = wrap_add(table.base, wrap_multiply(value.offset, table.factor));
	switch (node->kind) {
	case KIND_LOAD:
		return use_table(code, jump, node, table);
	case KIND_NUMBER:
		if (node->op.kind != OP_COPY)
			return false;
		table.value_size = node->op.size;
		table.is_signed = node->op.flags & OP_SIGNED;
		return match(code, jump, node->a, table, budget);
	case KIND_SUM:
		left = dwi_form_of(code, node->a);
		right = dwi_addend_form(code, node);
		if (!is_constant(left) && !is_constant(right))
			return false;
		table.base = wrap_add(table.base,
				      wrap_multiply(is_constant(left) ? left.offset : right.offset,
						    table.factor));
		if (is_constant(left))
			table.factor = wrap_multiply(table.factor, node->factor);
		return match(code, jump, is_constant(left) ? node->b : node->a, table, budget);
	case KIND_JOIN:
		/* Computed gotos that share one jump nearly always share one table. */
		for (uint32_t i = 0; !found && i < node->input_count; i++)
			found = match(code, jump, node->inputs[i], table, budget);
		return found;
	default:
		return false;
	}
}

bool dwi_find_jump_tables(struct code *code)
{
	bool found = false;

	for (uint32_t i = 0; i < code->steps.count; i++) {
		struct step *step = &code->steps.items[i];
		unsigned budget = MAX_PATTERN_DEPTH * MAX_PATTERN_DEPTH;

		if (step->control != CONTROL_JUMP || !step->target_node || step->has_table ||
		    block_of(code, i)->order == NO_INDEX)
			continue;
		step->has_table = match(code, i, node_at(code, step->target_node)->result,
					(struct table){ .factor = 1 }, &budget);
		found |= step->has_table;
	}
	return found;
}
