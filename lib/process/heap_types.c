/*
 * The type of a heap block is the one that its typed accesses agree on: a struct that starts it
 * and fills it, once or as an array; else a scalar. A block without any takes that of the blocks
 * of its size from the same call.
 */
#include "process/context.h"
#include "type/interned.h"
#include "type/member_path.h"

struct block_kind {
	const struct dwt_allocation *allocation;
	uint64_t size;
	struct agreed_type agreed;
};

static bool holds_part(const struct dwt_type *outer, const struct dwt_type *inner, unsigned *budget)
{
	outer = dwi_innermost_element(outer);
	for (size_t i = 0; outer != inner && i < outer->member_count && *budget; i++) {
		--*budget;
		if (outer->members[i].size >= inner->size &&
		    holds_part(outer->members[i].type, inner, budget))
			return true;
	}
	return outer == inner;
}

/* A pointer to a scalar may point into anything. */
static bool covers(const struct dwt_type *outer, const struct dwt_type *inner)
{
	unsigned budget = 1024;

	return (outer->member_count && !inner->member_count) || holds_part(outer, inner, &budget);
}

static void agree(struct agreed_type *agreed, const struct dwt_type *type)
{
	/* A dispute among scalars is moot once a struct is known. */
	if (agreed->type && type->member_count && !agreed->type->member_count)
		agreed->is_disputed = false;
	if (!agreed->type || covers(type, agreed->type))
		agreed->type = type;
	else
		agreed->is_disputed |= !covers(agreed->type, type);
}

static void learn(struct heap_block *block, const struct dwt_access *access)
{
	const struct dwt_type *type = access->type;
	uint64_t start = access->data_address - access->offset - block->public.start;
	bool is_exact = !access->member || !strchr(access->member, '[');

	/* Bytes say nothing of what they are of. */
	if (type->size <= 1 || access->evidence < DWT_EVIDENCE_TRACKED)
		return;
	/* A struct in the midst of the block is part of something else, and that is no array of
	 * scalars. */
	if (type->member_count && is_exact && start % type->size != 0)
		block->has_inner_struct = true;
	else
		agree(&block->agreed, type);
}

static const struct dwt_type *type_of(const struct heap_block *block)
{
	const struct dwt_type *type = block->agreed.type;

	return type && !block->agreed.is_disputed && block->public.size % type->size == 0 &&
			       (type->member_count || !block->has_inner_struct)
		       ? type
		       : NULL;
}

enum dwt_status dwi_heap_settle_types(struct dwt_context *context)
{
	struct heap *heap = &context->heap;

	VEC_FOR_EACH(block, &heap->blocks) {
		struct block_kind key = { block->public.allocation, block->public.size, { 0 } },
				  *kind;

		if (!block->agreed.type)
			continue;
		kind = dwi_pool_intern(&heap->kinds, &key, offsetof(struct block_kind, agreed),
				       sizeof(key));
		if (!kind)
			return FAIL_NO_MEMORY(&context->env);
		if (type_of(block))
			agree(&kind->agreed, type_of(block));
		else
			kind->agreed.is_disputed = true;
	}
	heap->is_learning = false;
	return DWT_OK;
}

static const struct dwt_type *find_type(const struct heap *heap, const struct heap_block *block)
{
	const struct block_kind key = { block->public.allocation, block->public.size, { 0 } },
				*kind;

	if (block->agreed.type || block->has_inner_struct)
		return type_of(block);
	kind = dwi_pool_find(&heap->kinds, &key, offsetof(struct block_kind, agreed));
	return kind && !kind->agreed.is_disputed ? kind->agreed.type : NULL;
}

/* Whether the block may know better: also than a pointer to a scalar, if it holds structs. */
static bool takes_type(const struct dwt_access *access, const struct dwt_type *type)
{
	if (access->type)
		return type->member_count && !access->type->member_count &&
		       access->reason == DWT_REASON_OK;
	return access->reason == DWT_REASON_NO_TYPE || access->reason == DWT_REASON_NO_DEBUG_INFO ||
	       access->reason == DWT_REASON_AMBIGUOUS || access->reason == DWT_REASON_JIT_NO_TYPES;
}

static enum dwt_status give_type(struct environment *env, const struct dwt_type *type,
				 struct dwt_access *access)
{
	struct path_spelling spelling = { 0 };
	uint64_t offset = (access->data_address - access->block->start) % type->size;
	const char *member;

	dwi_spell_offset(&spelling, type, offset);
	member = spelling.text.failed
			 ? NULL
			 : dwi_pool_string(&env->strings, dwi_text_string(&spelling.text));
	dwi_text_free(&spelling.text);
	if (!member)
		return FAIL_NO_MEMORY(env);
	access->reason = DWT_REASON_OK;
	access->evidence = DWT_EVIDENCE_ALLOCATION;
	access->type = type;
	access->offset = offset;
	access->member = *member ? member : NULL;
	access->members = NULL;
	access->flags &= ~(uint32_t)DWT_ACCESS_INDEXED;
	return DWT_OK;
}

enum dwt_status dwi_heap_apply(struct dwt_context *context, const struct dwt_sample *sample,
			       struct dwt_access *access)
{
	struct heap *heap = &context->heap;
	struct heap_block *block =
		dwi_heap_find(heap, sample->pid, sample->time, access->data_address);
	const struct dwt_type *type;

	if (block && heap->is_learning && access->type)
		learn(block, access);
	if (!block || heap->is_learning)
		return DWT_OK;
	access->block = &block->public;
	type = find_type(heap, block);
	return type && takes_type(access, type) &&
			       context->env.options.min_evidence <= DWT_EVIDENCE_ALLOCATION
		       ? give_type(&context->env, type, access)
		       : DWT_OK;
}
