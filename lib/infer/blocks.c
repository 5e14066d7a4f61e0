/*
 * Finds the members that memset, memcpy and their like treat as one block. Compilers expand most
 * such calls in place. What is left is several stores from one place in the source that adjoin, are
 * wider than a word, and write a constant or what was just loaded.
 */
#include "infer/inference.h"
#include "infer/reliance.h"
#include "lang/roles.h"
#include "type/interned.h"

enum {
	LENGTH_ARGUMENT = 2,
	MAX_EXPANSION = 16,	  /* instructions, from the first store to the loop */
	MAX_BLOCKS_WEIGHED = 256, /* in a function; the others count as sure */
};

/* The bytes of an object that one instruction or call covers, and then those of a whole block. */
struct block_part {
	const struct flow_step *step;
	const struct dwt_type *type;
	uint64_t start, end;
	uint32_t base; /* the node of the address */
	uint32_t count;
	bool is_source, is_wide;
	bool is_call;	 /* or a string instruction, or an inlined wrapper of memset */
	bool is_endless; /* its length is not known */
	bool may_run_on; /* such a length is taken to fit an array, or to be of whole objects */
	bool is_of_local;
};

struct block_search {
	struct inference *in;
	const struct function_flow *flow;
	struct reliances *found;
	struct block_part *parts;
	size_t part_count, weighed;
};

static const struct flow_access *access_of(const struct block_search *search,
					   const struct reference *reference)
{
	return &search->flow->accesses[reference - search->in->code->references.items];
}

static void add_part(struct block_search *search, const struct reference *reference,
		     uint64_t length, struct block_part part)
{
	const struct flow_access *access = access_of(search, reference);
	struct value address = address_of(search->in->code, reference);

	if (!access->type || !access->type->member_count || length > MAX_OBJECT_SIZE ||
	    access->offset > MAX_OBJECT_SIZE)
		return;
	part.type = access->type;
	part.start = access->offset;
	part.end = access->offset + MAX(length, 1);
	part.base = address.node;
	part.count = 1;
	part.is_source = access->direction == DWT_DIRECTION_READ;
	part.is_wide = length > WORD;
	part.is_endless = !length;
	part.may_run_on = access->offset && access->member && !strchr(access->member, '[');
	part.is_of_local |= address.node == NODE_FRAME;
	search->parts[search->part_count++] = part;
}

/* 0 unless it is a constant. */
static uint64_t constant_of(const struct node *node)
{
	return node->result.node == NODE_ZERO && node->result.offset > 0 ? node->result.offset : 0;
}

/* A string instruction steps its pointers by a multiple of the count. 0 unless that is constant. */
static uint64_t repeat_count(const struct code *code, const struct step *step)
{
	for (uint32_t i = step->first_node; i < step->end_node; i++) {
		const struct node *node = node_at(code, i);

		if (node->op.kind == OP_ADD && node->op.b != REG_NONE &&
		    node->b.node == NODE_ZERO && node->b.offset > 0 && node->b.offset <= UINT32_MAX)
			return node->b.offset;
	}
	return 0;
}

/* A store of a constant is a part. So is one of what was loaded, and then that load is too. */
static void add_store(struct block_search *search, const struct reference *reference,
		      struct block_part part)
{
	const struct code *code = search->in->code;
	const struct node *store = transfer_of(code, reference), *load;
	const struct reference *source;

	if (!store || store->op.kind != OP_STORE)
		return;
	load = node_at(code, store->a.node);
	if (store->a.node != NODE_ZERO && (load->kind != KIND_LOAD || store->a.offset))
		return;
	/* A compiler's own constants are the values of several assignments. */
	if (store->a.node != NODE_ZERO && load->b.node == NODE_IMAGE &&
	    dwi_image_is_constant(code->image, load->b.offset))
		return;
	add_part(search, reference, reference->operand.size, part);
	if (store->a.node == NODE_ZERO)
		return;
	source = &code->references
			  .items[code->steps.items[load->step].first_reference + load->op.memory];
	/* A local copy of the object keeps only what is used of it. */
	part.is_of_local = address_of(code, reference).node == NODE_FRAME &&
			   access_of(search, reference)->type == access_of(search, source)->type;
	add_part(search, source, source->operand.size, part);
}

static void add_parts(struct block_search *search, const struct reference *reference)
{
	const struct code *code = search->in->code;
	const struct step *step = &code->steps.items[reference->step];
	const struct flow_step *described = &search->flow->steps[reference->step];
	struct block_part part = { .step = described, .is_call = true };

	/* What the compiler writes for a class follows any order. */
	if (code->body.scopes.count && code->function->is_described &&
	    dwi_entry_has(&code->body.scopes.items[step->scope].entry, TRAIT_ARTIFICIAL) &&
	    !dwi_takes_byte_count(described->function))
		return;
	if (reference >= &code->references.items[step->first_reference + step->operand_count]) {
		if (dwi_takes_byte_count(step->callee_symbol))
			add_part(search, reference,
				 constant_of(node_at(code, step->call_node + LENGTH_ARGUMENT)),
				 part);
	} else if (described->flags & STEP_REPEATS) {
		add_part(search, reference, repeat_count(code, step) * reference->operand.size,
			 part);
	} else if (described->line) {
		part.is_call = dwi_takes_byte_count(described->function);
		add_store(search, reference, part);
	}
}

static int compare_places(const struct flow_step *a, const struct flow_step *b)
{
	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	if (a->file != b->file)
		return COMPARE((uintptr_t)a->file, (uintptr_t)b->file);
	return COMPARE((uintptr_t)a->inlined_at, (uintptr_t)b->inlined_at);
}

/* Equal if they may be of one block. */
static int compare_origins(const struct block_part *a, const struct block_part *b)
{
	if (a->base != b->base)
		return COMPARE(a->base, b->base);
	if (a->type != b->type)
		return COMPARE(a->type->id, b->type->id);
	if (a->is_source != b->is_source)
		return COMPARE(a->is_source, b->is_source);
	return compare_places(a->step, b->step);
}

static int compare_parts(const void *left, const void *right)
{
	const struct block_part *a = left, *b = right;
	int order = compare_origins(a, b);

	return order ? order : COMPARE(a->start, b->start);
}

/* For bytes that are not aligned, gcc stores both ends and leaves the middle to a loop. */
static bool has_loop_between(const struct block_search *search, const struct block_part *a,
			     const struct block_part *b)
{
	size_t first = MIN(a->step, b->step) - search->flow->steps;

	for (size_t i = first; i < MIN(first + MAX_EXPANSION, search->flow->step_count); i++)
		if (search->flow->steps[i].flags & STEP_REPEATS &&
		    compare_places(&search->flow->steps[i], a->step) == 0)
			return true;
	return false;
}

static bool join_part(const struct block_search *search, struct block_part *block,
		      const struct block_part *next)
{
	bool has_gap = next->start > block->end;

	if (compare_origins(block, next) != 0 ||
	    (has_gap && !has_loop_between(search, block, next)))
		return false;
	block->end = MAX(block->end, next->end);
	block->count += next->start != block->start;
	block->is_wide |= next->is_wide;
	block->is_call |= next->is_call || has_gap;
	block->is_endless |= next->is_endless;
	block->may_run_on &= next->may_run_on;
	return true;
}

static bool overlaps(const struct dwt_member *member, uint64_t start, uint64_t end)
{
	return member->offset < end && start < member->offset + member->size;
}

/* Goes to the innermost struct that holds the block. False unless it has some members of that. */
static bool narrow(struct reliance *block)
{
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
		const struct dwt_type *type = block->type;
		const struct dwt_member *only = NULL;
		size_t covered = 0, all = 0;
		uint64_t base;

		for (size_t i = 0; type->kind == DWT_TYPE_STRUCT && i < type->member_count; i++) {
			all += type->members[i].size > 0;
			if (overlaps(&type->members[i], block->start, block->end)) {
				only = &type->members[i];
				covered++;
			}
		}
		if (type->element && type->element->size) {
			block->type = type->element;
			base = block->start - block->start % type->element->size;
		} else if (covered == 1 && only->offset <= block->start) {
			block->type = only->type;
			base = only->offset;
		} else {
			return covered > 1 && covered < all;
		}
		block->start -= base;
		block->end -= base;
	}
	return false;
}

static bool is_written(const struct block_search *search, const struct dwt_type *type,
		       const struct dwt_member *member, uint64_t base)
{
	for (size_t i = 0; i < search->in->code->references.count; i++) {
		const struct flow_access *access = &search->flow->accesses[i];

		if (access->type == type && access->direction & DWT_DIRECTION_WRITE &&
		    access->offset >= base &&
		    overlaps(member, access->offset - base,
			     access->offset - base + MAX(access->size, 1)))
			return true;
	}
	return false;
}

/* An optimiser takes out of a block the members that are assigned afterwards. */
static bool may_be_trimmed(const struct block_search *search, const struct block_part *whole,
			   const struct reliance *block)
{
	for (size_t i = 0; i < block->type->member_count; i++) {
		const struct dwt_member *member = &block->type->members[i];

		if (member->size && !overlaps(member, block->start, block->end) &&
		    !is_written(search, whole->type, member, whole->start - block->start))
			return false;
	}
	return true;
}

/* Assignments to neighbours are merged into such stores too, at the place of the first `=`. */
static bool may_be_assigned(const struct block_search *search, const struct block_part *whole)
{
	const struct code *code = search->in->code;

	return !whole->is_call && dwi_is_inside_statement(code->sources.debuginfo, code->function,
							  whole->step->address);
}

static void keep_block(struct block_search *search, const struct block_part *whole)
{
	struct reliance block = { .type = whole->type,
				  .start = whole->start,
				  .end = whole->is_endless ? whole->type->size : whole->end,
				  .kind = RELIANCE_BLOCK };

	if ((whole->is_endless && !whole->may_run_on) || !narrow(&block) ||
	    !(whole->is_call || (whole->count > 1 && whole->is_wide)))
		return;
	if (whole->is_endless || whole->is_of_local || may_be_assigned(search, whole) ||
	    (search->weighed++ < MAX_BLOCKS_WEIGHED && may_be_trimmed(search, whole, &block)))
		block.kind = RELIANCE_POSSIBLE_BLOCK;
	dwi_add_reliance(search->in, whole->step, block, search->found);
}

void dwi_find_blocks(struct inference *in, const struct function_flow *flow,
		     struct reliances *found)
{
	struct block_search search = { .in = in, .flow = flow, .found = found };

	NEW(in, search.parts, 2 * in->code->references.count);
	VEC_FOR_EACH(reference, &in->code->references)
		add_parts(&search, reference);
	qsort(search.parts, search.part_count, sizeof(*search.parts), compare_parts);
	for (size_t i = 0; i < search.part_count;) {
		struct block_part whole = search.parts[i++];

		while (i < search.part_count && join_part(&search, &whole, &search.parts[i]))
			i++;
		keep_block(&search, &whole);
	}
}
