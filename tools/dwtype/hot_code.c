#include "hot_code.h"

#include "report.h"

struct hot_function_walk {
	const struct hot_code *code;
	struct hot_function function;
};

static int compare_numbers(uint64_t left, uint64_t right)
{
	return (left > right) - (left < right);
}

static int by_place(const void *left, const void *right)
{
	const struct hot_instruction *a = left, *b = right;

	return a->module != b->module ? compare_numbers((uintptr_t)a->module, (uintptr_t)b->module)
				      : compare_numbers(a->group->link_pc, b->group->link_pc);
}

static int by_heat(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	return a->samples != b->samples ? compare_numbers(b->samples, a->samples)
					: compare_numbers(a->link_pc, b->link_pc);
}

static struct hot_instruction *find_instruction(const struct hot_code *code,
						const struct dwt_module *module, uint64_t link_pc)
{
	const struct hot_instruction key = { .module = (struct dwt_module *)module,
					     .group = &(struct dwt_group){ .link_pc = link_pc } };

	return code->instruction_count ? bsearch(&key, code->instructions, code->instruction_count,
						 sizeof(key), by_place)
				       : NULL;
}

const struct dwt_group *samples_at(const struct hot_code *code, const struct dwt_module *module,
				   uint64_t link_pc)
{
	const struct hot_instruction *found = find_instruction(code, module, link_pc);

	return found ? found->group : NULL;
}

static enum dwt_status claim_instruction(void *data, uint64_t link_pc)
{
	struct hot_function_walk *walk = data;
	struct hot_instruction *found =
		find_instruction(walk->code, walk->function.module, link_pc);

	if (found && !found->has_function) {
		found->has_function = true;
		walk->function.samples += dwt_count(found->group->counts, DWT_COUNT_SAMPLES);
	}
	return DWT_OK;
}

static const char *name_of_function(struct dwt_module *module, uint64_t link_pc)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	const char *name;
	size_t count;

	require_memory(dwt_module_resolve(module, link_pc, &access, 1, &count) == DWT_OK);
	name = access.function;
	for (const struct dwt_position *call = access.inlined_at; call; call = call->inlined_at)
		name = call->function;
	return name;
}

static void add_function(struct hot_code *code, const struct hot_instruction *instruction)
{
	struct hot_function_walk walk = { code,
					  { .module = instruction->module,
					    .path = instruction->group->module,
					    .link_pc = instruction->group->link_pc } };

	require_memory(dwt_module_walk_instructions(instruction->module, walk.function.link_pc,
						    claim_instruction, &walk) != DWT_NO_MEMORY);
	if (!walk.function.samples)
		return;
	walk.function.name = name_of_function(instruction->module, walk.function.link_pc);
	APPEND(code->functions, code->function_count, walk.function);
}

bool read_hot_code(struct sample_source *source, struct hot_code *code)
{
	const struct dwt_group *const *groups;
	size_t count;

	require_memory(dwt_profile_create(&source->filter, &code->profile) == DWT_OK);
	if (!read_samples(source, count_sample, code->profile))
		return false;
	warn_if_empty(source, code->profile);
	require_memory(dwt_profile_group(code->profile, NULL, DWT_BY_INSTRUCTION, &groups,
					 &count) == DWT_OK);
	for (size_t i = 0; i < count; i++) {
		struct hot_instruction instruction = { .group = groups[i] };

		code->samples += dwt_count(groups[i]->counts, DWT_COUNT_SAMPLES);
		if (groups[i]->link_pc &&
		    dwt_module_find(source->context, groups[i]->module, groups[i]->build_id,
				    &instruction.module) == DWT_OK)
			APPEND(code->instructions, code->instruction_count, instruction);
	}
	if (code->instruction_count)
		qsort(code->instructions, code->instruction_count, sizeof(*code->instructions),
		      by_place);
	for (size_t i = 0; i < code->instruction_count; i++)
		if (!code->instructions[i].has_function)
			add_function(code, &code->instructions[i]);
	if (code->function_count)
		qsort(code->functions, code->function_count, sizeof(*code->functions), by_heat);
	return true;
}

void free_hot_code(struct hot_code *code)
{
	free(code->instructions);
	free(code->functions);
	dwt_profile_destroy(code->profile);
}
