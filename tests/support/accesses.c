#include "support/accesses.h"

#include <criterion/criterion.h>
#include <inttypes.h>

#include "base/vec.h"
#include "support/support.h"

struct collection {
	struct dwt_module *module;
	VEC(struct dwt_access) accesses;
};

struct dwt_context *create_context(const struct dwt_options *options)
{
	struct dwt_context *context;

	cr_assert_eq(dwt_context_create(options, &context), DWT_OK);
	return context;
}

struct dwt_module *open_module(struct dwt_context *context, const char *path)
{
	struct dwt_module *module;

	cr_assert_eq(dwt_module_open(context, path, &module), DWT_OK, "%s",
		     dwt_context_error(context));
	return module;
}

static enum dwt_status collect_instruction(void *data, uint64_t link_pc)
{
	struct dwt_access found[DWT_MAX_ACCESSES] = { { .struct_size = sizeof(*found) } };
	struct collection *collection = data;
	size_t count;
	enum dwt_status status =
		dwt_module_resolve(collection->module, link_pc, found, ARRAY_SIZE(found), &count);

	for (size_t i = 0; status == DWT_OK && i < count; i++)
		if (found[i].reason != DWT_REASON_NO_MEMORY_OPERAND &&
		    !VEC_PUSH(&collection->accesses, found[i]))
			status = DWT_NO_MEMORY;
	return status;
}

static enum dwt_status collect_function(void *data, const char *name, uint64_t link_entry)
{
	struct collection *collection = data;

	(void)name;
	return dwt_module_walk_instructions(collection->module, link_entry, collect_instruction,
					    collection);
}

struct accesses accesses_of(struct dwt_module *module, const char *function)
{
	struct collection collection = { .module = module };
	enum dwt_status status =
		dwt_module_walk_functions(module, function, collect_function, &collection);

	if (status != DWT_OK)
		cr_assert_fail("%s: status %d", function ? function : "all functions", status);
	return (struct accesses){ collection.accesses.items, collection.accesses.count };
}

const char *describe_access(const struct dwt_access *access)
{
	const char *text = format("%#" PRIx64 " line %u: %s %u %s", access->link_pc, access->line,
				  dwt_direction_name(access->direction), access->size,
				  dwt_reason_name(access->reason));

	if (!access->type)
		return text;
	text = format("%s %s +%" PRIu64 " .%s bits=%u:%u variable=%s evidence=%s flags=%#x", text,
		      dwt_type_name(access->type), access->offset,
		      access->member ? access->member : "", access->bit_offset, access->bit_size,
		      access->variable ? access->variable : "", dwt_evidence_name(access->evidence),
		      access->flags);
	for (const char *const *name = access->members; name && *name; name++)
		text = format("%s %s", text, *name);
	return text;
}
