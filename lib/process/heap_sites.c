/* From the stack of an allocation to the call in the program's own code. */
#include "lang/library.h"
#include "lang/names.h"
#include "process/stack.h"

/* How well a position serves as the site, from worst to best. */
enum site_quality {
	SITE_NONE,
	SITE_IN_LIBRARY,
	SITE_WITHOUT_LINE, /* outside the language's runtime, at least */
	SITE_IN_WRAPPER,
	SITE_OWN,
};

static enum site_quality quality_of(const struct dwt_position *at, const char *module)
{
	if (!module || dwi_is_runtime_module(module) || (at->file && dwi_path_is_foreign(at->file)))
		return SITE_IN_LIBRARY;
	if (!at->file)
		return SITE_WITHOUT_LINE;
	return dwi_is_allocator_name(at->function) ? SITE_IN_WRAPPER : SITE_OWN;
}

static enum dwt_status find_site(struct dwt_context *context, const struct noted_stack *stack,
				 struct dwt_allocation *site)
{
	const struct dwt_sample sample = {
		.pid = (int32_t)context->heap.notes.lives.items[stack->life].pid,
		.time = stack->time
	};
	struct stack_walk walk = { .context = context, .sample = &sample };
	enum site_quality best = SITE_NONE;
	struct dwt_access place;

	for (uint32_t i = 0; i < stack->count && best != SITE_OWN; i++) {
		struct dwt_position first;

		walk.frame.pc = stack->frames[i];
		TRY(dwi_place_code(context, &sample, walk.frame.pc - 1, &walk.code));
		TRY(dwi_describe_frame(&walk, &place));
		first = (struct dwt_position){ place.function, place.file, place.inlined_at,
					       place.line };
		for (const struct dwt_position *at = &first; at; at = at->inlined_at) {
			enum site_quality quality = quality_of(at, place.module);

			if (quality > best)
				*site = (struct dwt_allocation){ .module = place.module,
								 .function = at->function,
								 .file = at->file,
								 .line = at->line };
			best = MAX(best, quality);
		}
	}
	return DWT_OK;
}

static enum dwt_status name_stacks(struct dwt_context *context, struct dwt_allocation **sites)
{
	for (size_t i = 0; i < context->heap.notes.stacks.count; i++) {
		struct dwt_allocation site = { 0 };

		TRY(find_site(context, &context->heap.notes.stacks.items[i], &site));
		sites[i] = dwi_pool_intern(&context->heap.sites, &site,
					   offsetof(struct dwt_allocation, is_estimated),
					   sizeof(site));
		if (!sites[i])
			return FAIL_NO_MEMORY(&context->env);
	}
	return DWT_OK;
}

static void count_block(struct dwt_allocation *site, const struct dwt_block *block)
{
	uint64_t bytes;

	site->smallest = site->blocks ? MIN(site->smallest, block->size) : block->size;
	site->largest = MAX(site->largest, block->size);
	site->blocks += block->weight;
	if (__builtin_mul_overflow(block->size, block->weight, &bytes) ||
	    __builtin_add_overflow(site->bytes, bytes, &site->bytes))
		site->bytes = UINT64_MAX;
	site->is_estimated |= block->weight > 1;
}

enum dwt_status dwi_heap_name_sites(struct dwt_context *context)
{
	struct heap *heap = &context->heap;
	struct dwt_allocation **sites = calloc(heap->notes.stacks.count + 1, sizeof(*sites));
	enum dwt_status status =
		sites ? name_stacks(context, sites) : FAIL_NO_MEMORY(&context->env);

	for (size_t i = 0; status == DWT_OK && i < heap->blocks.count; i++) {
		struct heap_block *block = &heap->blocks.items[i];

		if (!block->public.allocation && !block->is_remainder)
			count_block(sites[block->stack], &block->public);
		block->public.allocation = sites[block->stack];
	}
	free(sites);
	return status;
}
