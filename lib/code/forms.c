/*
 * Gives each node a form: which area it points into, and what it is a multiple of. That turns
 * i * 24 and a pointer stepped by 24 into strides, and table + i * 8 into a place in `table`.
 */
#include "code/code.h"
#include "lang/roles.h"

enum {
	MAX_SWEEPS = 12,
	MAX_LINEAR_DEPTH = 4,
	/* No program is linked lower than this, and no struct's members reach it. */
	LOWEST_ADDRESS = 0x10000,
};

static const struct form unknown = { .area = AREA_NONE, .stride = { 1, { 1 } } };
static const struct form unset = { .area = AREA_UNSET };

static struct form constant(int64_t number)
{
	return (struct form){ .offset = number, .area = AREA_NONE, .is_anchored = true };
}

static bool same_form(struct form left, struct form right)
{
	return left.area == right.area && left.offset == right.offset &&
	       dwi_stride_same(left.stride, right.stride) && left.is_anchored == right.is_anchored;
}

/* Code that is linked for a fixed place names its data by plain numbers. */
static bool is_absolute_address(const struct code *code, uint64_t number)
{
	struct address_range extent;

	if (!(code->info->is_fixed || code->info->is_kernel) || magnitude(number) < LOWEST_ADDRESS)
		return false;
	extent = dwi_image_extent(code->image);
	return number >= extent.low && number < extent.high;
}

struct form dwi_form_of(const struct code *code, struct value value)
{
	struct form form = node_at(code, value.node)->form;

	form.offset = wrap_add(form.offset, value.offset);
	if (form.area == AREA_NONE && is_absolute_address(code, form.offset))
		form.area = AREA_IMAGE;
	return form;
}

/* Forgets which multiple of the stride the offset is, and with that where the number starts. */
static struct form loosened(struct form form)
{
	struct stride stride = dwi_stride_with((struct stride){ 0 }, form.stride.unit);

	return (struct form){ modulo(form.offset, stride.unit), stride, AREA_NONE, false };
}

/*
 * A small constant in a number may be a member's offset that the compiler folded into the index.
 * One that is taken from an unscaled number belongs to the index, as in table[c - 'a'].
 */
static struct form as_number(struct form form)
{
	if (form.area == AREA_UNSET)
		return form;
	if (form.area != AREA_NONE)
		return unknown;
	if (!form.stride.unit)
		return form;
	if (magnitude(form.offset) >= LOWEST_ADDRESS ||
	    (form.offset < 0 && !form.is_anchored && dwi_stride_count(form.stride) == 1))
		return loosened(form);
	return form;
}

static struct form scaled(struct form form, int64_t factor)
{
	if (form.area == AREA_UNSET || factor == 1)
		return form;
	if (form.area != AREA_NONE)
		form = unknown;
	form.offset = wrap_multiply(form.offset, factor);
	form.stride = dwi_stride_scaled(form.stride, factor);
	return form;
}

static struct form added(struct form left, struct form right)
{
	enum area low = MIN(left.area, right.area), high = MAX(left.area, right.area);

	if (low == AREA_UNSET)
		return unset;
	/* A per-CPU variable is at its link-time address plus the CPU's base. */
	if (low != AREA_NONE && !(low == AREA_IMAGE && high == AREA_PER_CPU))
		return unknown;
	return (struct form){ wrap_add(left.offset, right.offset),
			      dwi_stride_sum(left.stride, right.stride), high,
			      high == AREA_NONE && left.is_anchored && right.is_anchored };
}

/* `right` is negated already. A remainder, x - x / n * n, has nothing of the step n. */
static struct form subtracted(struct form left, struct form right)
{
	struct form sum = added(left, right);

	if (sum.area != AREA_NONE || left.stride.unit != 1 || !right.stride.unit || sum.is_anchored)
		return sum;
	return loosened(sum);
}

struct form dwi_addend_form(const struct code *code, const struct node *sum)
{
	struct form index = dwi_form_of(code, sum->b);

	/* In table[c - 'a'] the constant belongs to the index, and must not move the table. */
	return scaled(sum->b.offset && sum->factor != 1 ? as_number(index) : index, sum->factor);
}

static struct form met(struct form left, struct form right, bool is_step)
{
	if (left.area == AREA_UNSET || right.area == AREA_UNSET)
		return left.area == AREA_UNSET ? right : left;
	if (left.area != right.area)
		return unknown;
	/* Two addresses may be in two objects, unless one was stepped from the other. */
	if (left.area != AREA_NONE && left.offset != right.offset && !is_step)
		return unknown;
	if (left.area == AREA_NONE && !is_step) {
		/* Of two unrelated numbers, neither is where an index starts. */
		if (right.offset < left.offset)
			return met(right, left, false);
		left.is_anchored &= right.is_anchored;
	}
	left.stride = dwi_stride_with(dwi_stride_sum(left.stride, right.stride),
				      wrap_subtract(right.offset, left.offset));
	return left.area != AREA_NONE || (is_step && left.offset < 0) ? left : as_number(left);
}

/* Whether the input is the join itself, moved along: through sums and further joins. */
static bool is_stepped_from(const struct code *code, uint32_t input, uint32_t join)
{
	enum {
		MAX_LINKS = 8
	};

	for (int i = 0; i < MAX_LINKS && input != join; i++) {
		const struct node *node = node_at(code, input);

		if (node->kind == KIND_JOIN)
			input = node->inputs[0].node;
		else if (node->kind == KIND_NUMBER &&
			 (node->op.kind == OP_COPY || node->op.kind == OP_ADD))
			input = node->a.node;
		else if (node->kind == KIND_SUM)
			input = node_at(code, node->a.node)->form.area > AREA_NONE ||
						node->factor != 1
					? node->a.node
					: node->b.node;
		else
			return false;
	}
	return input == join;
}

static struct form form_of_join(const struct code *code, uint32_t index)
{
	const struct node *join = node_at(code, index);
	struct form form = unset;

	for (uint32_t i = 0; i < join->input_count; i++) {
		struct form input = dwi_form_of(code, join->inputs[i]);

		form = met(form, input,
			   i > 0 && is_stepped_from(code, join->inputs[i].node, index));
		if (same_form(form, unknown))
			return unknown;
	}
	return form;
}

static uint64_t power_of_two_in(struct form form)
{
	uint64_t bits = form.area == AREA_NONE ? (uint64_t)form.offset | form.stride.unit : 1;

	return bits & -bits;
}

/*
 * A machine that cannot cut an index short shifts it to the top. It then shifts it down by less, or
 * takes the upper half of a product. False unless the node is such an index times a factor.
 */
static bool is_cut_index(const struct code *code, const struct node *node, struct value *index,
			 int64_t *factor)
{
	const struct node *raised = node_at(code, node->a.node);
	uint64_t multiplier = node->b.offset;
	unsigned shift;

	if (node->kind != KIND_NUMBER || node->op.size != WORD || node->b.node != NODE_ZERO ||
	    (node->op.kind != OP_SHIFT_RIGHT && node->op.kind != OP_MULTIPLY_HIGH) ||
	    raised->kind != KIND_SUM || raised->a.node != NODE_ZERO || raised->factor < 2 ||
	    (raised->factor & (raised->factor - 1)) || node->a.offset % raised->factor)
		return false;
	if (node->op.kind == OP_SHIFT_RIGHT)
		multiplier = UINT64_C(1) << 63 >> ((node->op.imm - 1) & 63);
	shift = 64 - __builtin_ctzll(raised->factor);
	*index = shifted(raised->b, node->a.offset / raised->factor);
	*factor = (int64_t)(multiplier >> shift);
	return multiplier >> shift << shift == multiplier;
}

/* constant + root * factor */
struct linear {
	uint32_t root;
	int64_t factor;
	int64_t constant;
};

static bool combine(const struct code *code, const struct node *node, unsigned depth,
		    struct linear *result);

static struct linear linear_of(const struct code *code, struct value value, unsigned depth)
{
	struct linear linear = { value.node, value.node != NODE_ZERO, 0 };
	struct linear combined;

	if (depth < MAX_LINEAR_DEPTH &&
	    combine(code, node_at(code, value.node), depth + 1, &combined))
		linear = combined;
	linear.constant = wrap_add(linear.constant, value.offset);
	return linear;
}

/* An int that is widened twice is still one index. */
static uint32_t unextended(const struct code *code, uint32_t index)
{
	const struct node *node = node_at(code, index);

	return node->kind == KIND_NUMBER && node->op.kind == OP_COPY &&
			       node->op.size == sizeof(int32_t) && !node->a.offset
		       ? node->a.node
		       : index;
}

/* Compilers multiply by shifting and adding: 2i + i is a multiple of 3, though 2i and i are not. */
static bool combine(const struct code *code, const struct node *node, unsigned depth,
		    struct linear *result)
{
	const struct op *op = &node->op;
	bool is_narrow = node->kind == KIND_NUMBER && !(op->flags & OP_PARTIAL);
	struct linear left = { NODE_ZERO, 0, 0 }, right;
	struct value index;
	int64_t factor;

	if (is_cut_index(code, node, &index, &factor)) {
		right = linear_of(code, index, depth);
	} else if (is_narrow && op->kind == OP_MULTIPLY && node->b.node == NODE_ZERO) {
		right = linear_of(code, node->a, depth);
		factor = node->b.offset;
	} else if (node->kind == KIND_SUM ||
		   (is_narrow && op->kind == OP_ADD && op->b != REG_NONE)) {
		left = linear_of(code, shifted(node->a, is_narrow ? op->imm : 0), depth);
		right = linear_of(code, node->b, depth);
		factor = is_narrow ? op->scale : node->factor;
	} else {
		return false;
	}
	*result = (struct linear){ right.root,
				   wrap_add(left.factor, wrap_multiply(right.factor, factor)),
				   wrap_add(left.constant, wrap_multiply(right.constant, factor)) };
	return left.root == NODE_ZERO ||
	       unextended(code, left.root) == unextended(code, right.root);
}

/* Sharpens the stride of a sum of multiples of one number. */
static struct form refined(const struct code *code, const struct node *node, struct form form)
{
	struct linear linear;
	struct form exact;

	if (form.area != AREA_NONE || node->a.node == NODE_ZERO || !combine(code, node, 0, &linear))
		return form;
	exact = scaled(node_at(code, linear.root)->form, linear.factor);
	exact.offset = wrap_add(exact.offset, linear.constant);
	if (exact.area != AREA_NONE || exact.stride.unit < form.stride.unit ||
	    dwi_stride_same(exact.stride, form.stride))
		return form;
	return as_number(exact);
}

/* x & (y >> 63) is x or 0, as when a pointer is moved only if that leaves it in its array. */
static bool is_sign_mask(const struct code *code, struct value value)
{
	const struct op *op = &node_at(code, value.node)->op;

	return !value.offset && op->kind == OP_SHIFT_RIGHT && op->flags & OP_SIGNED &&
	       op->imm == 63;
}

static struct form or_zero(struct form form)
{
	if (form.area != AREA_NONE)
		return unknown;
	return (struct form){ 0, dwi_stride_with(form.stride, form.offset), AREA_NONE, false };
}

static struct form form_of_number(const struct code *code, const struct node *node)
{
	const struct op *op = &node->op;
	struct form left = dwi_form_of(code, node->a), right = dwi_form_of(code, node->b);
	struct form form = unknown;
	struct value index;
	int64_t factor;

	if (op->flags & OP_PARTIAL || op->kind == OP_CLOBBER)
		return unknown;
	if (left.area == AREA_UNSET || right.area == AREA_UNSET)
		return unset;
	if (op->kind == OP_COPY)
		form = left;
	else if (op->kind == OP_ADD && op->b != REG_NONE && op->scale < 0)
		form = subtracted(left, scaled(right, op->scale));
	else if (op->kind == OP_ADD)
		form = added(
			added(left, op->b == REG_NONE ? constant(0) : scaled(right, op->scale)),
			constant(op->imm));
	else if (op->kind == OP_MULTIPLY && right.stride.unit == 0)
		form = scaled(left, right.offset);
	else if (is_cut_index(code, node, &index, &factor))
		form = scaled(as_number(dwi_form_of(code, index)), factor);
	else if (op->kind == OP_SELECT)
		form = met(left, right, false);
	else if (op->kind == OP_AND && is_sign_mask(code, node->a))
		form = or_zero(right);
	else if (op->kind == OP_AND && is_sign_mask(code, node->b))
		form = or_zero(left);
	else if (op->kind == OP_AND && right.stride.unit == 0 && right.offset > 0)
		form.stride =
			dwi_stride_with((struct stride){ 0 }, (int64_t)MAX(power_of_two_in(left),
									   power_of_two_in(right)));
	/* A 32-bit register can hold an absolute address. */
	if (form.area == AREA_IMAGE && code->info->is_fixed && op->size == 4)
		return form;
	return as_number(form);
}

const char *dwi_symbol_of_form(const struct code *code, struct form form)
{
	struct symbol symbol;

	if ((form.area != AREA_IMAGE && form.area != AREA_PER_CPU) ||
	    dwi_image_find_symbol(code->image, form.offset, &symbol) != DWT_OK)
		return NULL;
	return symbol.name;
}

static struct form form_of_load(const struct code *code, const struct node *load)
{
	struct form address = dwi_form_of(code, load->b);

	if (!code->info->is_kernel || load->op.size != sizeof(uint64_t))
		return unknown;
	if (dwi_role_of(dwi_symbol_of_form(code, address)) == ROLE_PER_CPU_BASE)
		return (struct form){ .area = AREA_PER_CPU };
	return unknown;
}

static struct form form_of_sum(const struct code *code, const struct node *sum)
{
	struct form left = dwi_form_of(code, sum->a), right = dwi_addend_form(code, sum);

	return sum->factor < 0 ? subtracted(left, right) : added(left, right);
}

static struct form form_of_node(const struct code *code, uint32_t index)
{
	const struct node *node = node_at(code, index);

	switch (node->kind) {
	case KIND_SUM:
		return refined(code, node, form_of_sum(code, node));
	case KIND_NUMBER:
		return refined(code, node, form_of_number(code, node));
	case KIND_SELECT:
		return met(dwi_form_of(code, node->a), dwi_form_of(code, node->b), false);
	case KIND_JOIN:
		return form_of_join(code, index);
	case KIND_LOAD:
		return form_of_load(code, node);
	default:
		return unknown;
	}
}

static void start(struct code *code)
{
	VEC_FOR_EACH(node, &code->nodes)
		node->form = unknown;
	VEC_FOR_EACH(index, &code->node_order)
		node_at(code, *index)->form = unset;
	node_at(code, NODE_ZERO)->form = constant(0);
	node_at(code, NODE_IMAGE)->form = (struct form){ .area = AREA_IMAGE };
	node_at(code, NODE_FRAME)->form = (struct form){ .area = AREA_FRAME };
	node_at(code, NODE_THREAD)->form = (struct form){ .area = AREA_THREAD };
	node_at(code, NODE_PER_CPU)->form = (struct form){ .area = AREA_PER_CPU };
}

void dwi_compute_forms(struct code *code)
{
	bool changed = true;

	start(code);
	for (int sweep = 0; changed; sweep++) {
		changed = false;
		VEC_FOR_EACH(index, &code->node_order) {
			struct node *node = node_at(code, *index);
			struct form form;

			if (node->kind == KIND_JOIN && same_form(node->form, unknown))
				continue;
			form = form_of_node(code, *index);
			/* Whatever has not settled by now is given up, which ends the sweeps. */
			if (node->kind == KIND_JOIN &&
			    (form.area == AREA_UNSET ||
			     (sweep >= MAX_SWEEPS && !same_form(form, node->form))))
				form = unknown;
			changed |= !same_form(form, node->form);
			node->form = form;
		}
	}
}
