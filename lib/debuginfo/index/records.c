/* The records of an index that say what lies at an address. */
#include "debuginfo/index/index.h"

void dwi_code_stored_code(struct coder *coder, struct stored_code *code)
{
	CODE_NEAR(coder->key, coder, code->end);
	CODE_UP_TO(UINT32_MAX, coder, code->function);
}

void dwi_code_stored_global(struct coder *coder, struct stored_global *global)
{
	CODE_NEAR(coder->key, coder, global->end);
	CODE_NEAR(coder->key, coder, global->address);
	CODE_UP_TO(UINT64_MAX, coder, global->size);
	CODE(word, coder, global->name);
	CODE(type, coder, global->type);
	dwi_expect(coder, global->type);
}

static void code_ranges(struct coder *coder, struct arena *arena, struct function *function)
{
	struct address_range *ranges;
	uint64_t end = function->entry;

	CODE(count, coder, function->range_count);
	function->ranges = ranges = dwi_code_array(coder, arena, function->ranges,
						   function->range_count, sizeof(*ranges));
	for (size_t i = 0; i < function->range_count && coder->status == DWT_OK; i++) {
		struct address_range range = ranges[i];

		CODE_NEAR(end, coder, range.low);
		end = CODE_NEAR(range.low, coder, range.high);
		if (dwi_is_reading(coder))
			ranges[i] = range;
	}
}

void dwi_code_function(struct coder *coder, struct arena *arena, struct function *function,
		       const char **name)
{
	CODE_UP_TO(UINT64_MAX, coder, function->entry);
	CODE(word, coder, *name);
	CODE_UP_TO(true, coder, function->is_described);
	CODE_UP_TO(true, coder, function->is_folded);
	CODE(word, coder, function->gap);
	CODE_UP_TO(MAX_REASON, coder, function->gap_reason);
	code_ranges(coder, arena, function);
}
