/* Follows masks and shifts, to tell which bit-field of a word an instruction is after. */
#include "infer/inference.h"

enum {
	MAX_DEPTH = 8,
	MAX_STEPS_TO_STORE = 64,
};

static struct value multiplicand_of(const struct node *node)
{
	return node->kind == KIND_SUM || node->op.kind == OP_ADD ? node->b : node->a;
}

/* By how much a node multiplies, be it by adding a value to itself; 0 if it does more than that. */
static int64_t factor_of(const struct node *node)
{
	const struct op *op = &node->op;

	if (node->kind == KIND_SUM)
		return node->a.node == NODE_ZERO ? node->factor : 0;
	if (op->kind == OP_MULTIPLY)
		return node->b.node == NODE_ZERO ? node->b.offset : 0;
	if (op->kind != OP_ADD || op->imm || op->b == REG_NONE)
		return 0;
	return op->a == REG_NONE ? op->scale : op->a == op->b ? op->scale + 1 : 0;
}

/* The power of two by which a node multiplies its input, or -1. */
static int left_shift_of(const struct node *node)
{
	uint64_t factor = (uint64_t)factor_of(node);

	return factor > 0 && (factor & (factor - 1)) == 0 ? __builtin_ctzll(factor) : -1;
}

/* The bits below the lowest one that is set. */
static uint64_t bits_below(uint64_t number)
{
	return (number & -number) - 1;
}

static uint64_t zero_bits(const struct inference *in, struct value value, unsigned depth)
{
	const struct node *node = node_at(in->code, value.node);
	uint64_t upper =
		node->op.flags & (OP_SIGNED | OP_PARTIAL) ? 0 : ~low_bytes_mask(node->op.size);
	int shift = left_shift_of(node);

	if (value.node == NODE_ZERO)
		return ~(uint64_t)value.offset;
	if (value.offset || depth++ == MAX_DEPTH ||
	    (node->kind != KIND_NUMBER && node->kind != KIND_LOAD && node->kind != KIND_SUM))
		return 0;
	if (shift >= 0)
		return upper | ~(~zero_bits(in, multiplicand_of(node), depth) << shift);
	switch (node->op.kind) {
	case OP_CONSTANT:
		return ~(uint64_t)node->op.imm & low_bytes_mask(node->op.size);
	case OP_COPY:
		return upper | (zero_bits(in, node->a, depth) & low_bytes_mask(node->op.size));
	case OP_AND:
		return upper | zero_bits(in, node->a, depth) | zero_bits(in, node->b, depth);
	case OP_OR:
	case OP_XOR:
		return upper | (zero_bits(in, node->a, depth) & zero_bits(in, node->b, depth));
	case OP_SHIFT_RIGHT:
		return node->op.flags & OP_SIGNED
			       ? 0
			       : ~(~(upper | zero_bits(in, node->a, depth)) >> (node->op.imm & 63));
	case OP_ADD:
		return upper |
		       (node->form.area == AREA_NONE
				? bits_below((uint64_t)node->form.offset | node->form.stride.unit)
				: 0);
	default:
		return upper;
	}
}

/* Bits that go from a load back to where they came from. */
struct round_trip {
	const struct inference *in;
	uint32_t load; /* if set, only this load's bits count */
};

static uint64_t kept_bits(const struct round_trip *trip, struct value value, struct value address,
			  unsigned depth);

/* A value that is shifted by whole bytes came from another address. */
static uint64_t kept_bits_of_shift(const struct round_trip *trip, const struct node *node,
				   struct value address, unsigned depth)
{
	int left = left_shift_of(node), right = (int)(node->op.imm & 63);

	if (left >= 0)
		return left % 8 ? 0
				: kept_bits(trip, multiplicand_of(node), shifted(address, left / 8),
					    depth)
					  << left;
	return right % 8 ? 0
			 : (kept_bits(trip, node->a, shifted(address, -right / 8), depth) &
			    low_bytes_mask(node->op.size)) >>
				   right;
}

/* The bits of the value that are still those loaded from the address. */
static uint64_t kept_bits(const struct round_trip *trip, struct value value, struct value address,
			  unsigned depth)
{
	const struct inference *in = trip->in;
	const struct node *node = node_at(in->code, value.node);
	uint64_t lower = low_bytes_mask(node->op.size);

	if (node->kind == KIND_LOAD && !value.offset && same_value(node->b, address))
		return !trip->load || trip->load == value.node ? lower : 0;
	if (value.offset || depth++ == MAX_DEPTH ||
	    (node->kind != KIND_NUMBER && node->kind != KIND_SUM))
		return 0;
	if (left_shift_of(node) >= 0 || node->op.kind == OP_SHIFT_RIGHT)
		return lower & kept_bits_of_shift(trip, node, address, depth);
	if (node->op.kind == OP_COPY)
		return lower & kept_bits(trip, node->a, address, depth);
	if (node->op.kind == OP_AND && node->b.node == NODE_ZERO)
		return lower & kept_bits(trip, node->a, address, depth) & node->b.offset;
	if (node->op.kind == OP_AND && node->a.node == NODE_ZERO)
		return lower & kept_bits(trip, node->b, address, depth) & node->a.offset;
	if (node->op.kind == OP_ADD && node->op.b == REG_NONE)
		return lower & kept_bits(trip, node->a, address, depth) & bits_below(node->op.imm);
	if (node->op.kind != OP_OR && node->op.kind != OP_XOR && node->op.kind != OP_ADD)
		return 0;
	if (node->op.kind == OP_ADD && (node->op.scale != 1 || node->op.imm))
		return 0;
	return lower & ((kept_bits(trip, node->a, address, depth) & zero_bits(in, node->b, depth)) |
			(kept_bits(trip, node->b, address, depth) & zero_bits(in, node->a, depth)));
}

/* All bits up to the highest one set, since a carry moves upwards. */
static uint64_t with_lower_bits(uint64_t bits)
{
	return bits ? UINT64_MAX >> __builtin_clzll(bits) : 0;
}

static void demand(struct inference *in, struct value value, uint64_t bits)
{
	in->demands[value.node] |= value.offset ? with_lower_bits(bits) : bits;
}

static void pass_demand(struct inference *in, const struct node *node, uint64_t wanted)
{
	const struct op *op = &node->op;
	uint64_t lower = low_bytes_mask(op->size), bits = wanted & lower;
	uint64_t sign = op->flags & OP_SIGNED ? lower ^ lower >> 1 : 0;
	int shift = left_shift_of(node);

	if (shift >= 0) {
		demand(in, multiplicand_of(node), bits >> shift);
	} else if (op->kind == OP_COPY) {
		demand(in, node->a, bits | (wanted & ~lower ? sign : 0));
	} else if (op->kind == OP_SHIFT_RIGHT) {
		demand(in, node->a,
		       (bits << (op->imm & 63) & lower) |
			       (bits & ~(lower >> (op->imm & 63)) ? sign : 0));
	} else if (op->kind == OP_AND) {
		demand(in, node->a, bits & ~zero_bits(in, node->b, 0));
		demand(in, node->b, bits & ~zero_bits(in, node->a, 0));
	} else if (op->kind == OP_MULTIPLY_HIGH) {
		demand(in, node->a, UINT64_MAX);
		demand(in, node->b, UINT64_MAX);
	} else {
		bits = op->kind == OP_OR || op->kind == OP_XOR ? bits : with_lower_bits(bits);
		demand(in, node->a, bits);
		demand(in, node->b, bits);
	}
}

/* What loads, stores, calls and comparisons take is used whole; arithmetic passes demand back. */
static void compute_demands(struct inference *in)
{
	NEW(in, in->demands, in->code->nodes.count);
	for (uint32_t i = FIXED_NODE_COUNT; i < in->code->op_node_end; i++) {
		const struct node *node = node_at(in->code, i);

		if (node->op.kind == OP_LOAD || node->op.kind == OP_STORE)
			demand(in, node->b, UINT64_MAX);
		if (node->op.dst == REG_NONE && !in->code->steps.items[node->step].call_node)
			demand(in, node->a, low_bytes_mask(node->op.size));
		if (node->op.kind == OP_COMPARE)
			demand(in, node->b, low_bytes_mask(node->op.size));
	}
	for (size_t i = in->code->node_order.count; i-- > 0;) {
		const struct node *node = node_at(in->code, in->code->node_order.items[i]);
		uint64_t wanted = in->demands[in->code->node_order.items[i]];

		/* What nothing here seems to use goes to a callee or the caller. */
		if (node->kind == KIND_NUMBER || node->kind == KIND_SUM ||
		    node->kind == KIND_SELECT)
			pass_demand(in, node, wanted ? wanted : UINT64_MAX);
	}
}

/* The bits that a store puts back as that load, or with 0 as any load, found them. */
static uint64_t restored_bits(const struct inference *in, const struct node *store, uint32_t load)
{
	return low_bytes_mask(store->op.size) &
	       kept_bits(&(struct round_trip){ in, load }, store->a, store->b, 0);
}

static uint64_t changed_bits(const struct inference *in, const struct node *store)
{
	return low_bytes_mask(store->op.size) & ~restored_bits(in, store, 0);
}

/* The store that ends the read-modify-write which this load begins, or NULL. */
static const struct node *store_after(const struct inference *in, uint32_t index)
{
	const struct node *load = node_at(in->code, index);
	uint32_t last = MIN(load->step + MAX_STEPS_TO_STORE, in->code->steps.count - 1);

	for (uint32_t i = index + 1; i < in->code->steps.items[last].end_node; i++) {
		const struct node *store = node_at(in->code, i);

		if (store->op.kind == OP_STORE && store->op.size <= WORD &&
		    store->b.node == load->b.node && restored_bits(in, store, index) &&
		    changed_bits(in, store))
			return store;
	}
	return NULL;
}

/* The bits of a load's result that anything uses. */
static uint64_t used_bits(struct inference *in, uint32_t index)
{
	if (!in->demands)
		compute_demands(in);
	return in->demands[index] & low_bytes_mask(node_at(in->code, index)->op.size);
}

/* The load of a read-modify-write is after the bits that the store then changes. */
static struct wanted_bits bits_of_load(struct inference *in, uint32_t index)
{
	const struct node *store = store_after(in, index);
	struct wanted_bits wanted = { .mask = used_bits(in, index), .store = store };
	int64_t distance;

	if (!store)
		return wanted;
	/* The load's used bits, as the store numbers them. */
	distance = wrap_subtract(node_at(in->code, index)->b.offset, store->b.offset);
	wanted.mask = distance < 0 ? wanted.mask >> 8 * (-distance % WORD)
				   : wanted.mask << 8 * (distance % WORD);
	wanted.is_only_for_store = !(wanted.mask & changed_bits(in, store));
	wanted.mask = changed_bits(in, store);
	return wanted;
}

struct wanted_bits dwi_bits_accessed(struct inference *in, const struct reference *reference)
{
	const struct step *step = &in->code->steps.items[reference->step];
	struct value address = address_of(in->code, reference);
	struct wanted_bits wanted = { 0 };

	for (uint32_t i = step->end_node; i-- > step->first_node && !wanted.mask;) {
		const struct node *node = node_at(in->code, i);

		if (!same_value(node->b, address) || node->op.size != reference->operand.size)
			continue;
		if (node->op.kind == OP_STORE)
			wanted.mask = changed_bits(in, node);
		else if (node->op.kind == OP_LOAD && node->kind == KIND_LOAD)
			wanted = bits_of_load(in, i);
	}
	if (!wanted.mask)
		wanted.mask = UINT64_MAX;
	return wanted;
}
