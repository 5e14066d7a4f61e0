/* Freeing what a context that runs for weeks no longer needs. */
#include "base/commons.h"
#include "process/context.h"

enum {
	/* Results smaller than this part of the budget, or than these bytes, are not worth a
	 * renewal. */
	RESULTS_DIVISOR = 8,
	LEAST_RESULTS = 1 << 20,
	UNBUDGETED_RESULTS = 8 << 20,
};

static size_t results_size(const struct dwt_context *context)
{
	return dwi_environment_results_size(&context->env) +
	       dwi_resolver_types_size(context->resolver);
}

/* Whether something that cannot be made again points to the strings or the types. */
static bool needs_results(const struct dwt_context *context)
{
	VEC_FOR_EACH(module, &context->files.modules)
		if (dwi_module_holds(*module)->opened)
			return true;
	return context->open_recordings || context->holdings.list.count ||
	       context->heap.blocks.count;
}

/*
 * Interned things do not know who points to them, so they go all at once, with all that was made of
 * them. What is still in use comes back with the next samples.
 */
static enum dwt_status renew_results(struct dwt_context *context)
{
	struct file_cursor cursor = { 0 };
	struct dwt_store *store = context->env.options.store;
	struct commons *commons = store ? dwi_commons_join(store, context->env.commons) : NULL;
	struct pool strings = { .shared = commons ? &commons->strings : NULL };
	struct mapped_file *file;

	if ((store && !commons) || !dwi_jit_renew(&context->jit, &strings)) {
		dwi_pool_free(&strings);
		dwi_commons_leave(commons);
		return FAIL_NO_MEMORY(&context->env);
	}
	while (context->files.modules.count)
		dwi_resolver_evict(context->resolver, context->files.modules.items[0]);
	while ((file = dwi_next_file(&context->files, &cursor))) {
		dwi_file_retry(file);
		file->lasting_path = file->module_path = NULL;
		file->missed_until = 0;
	}
	dwi_resolver_free_types(context->resolver);
	dwi_environment_free_results(&context->env);
	context->env.strings = strings;
	dwi_environment_move(&context->env, commons);
	context->usual_results = 0;
	return DWT_OK;
}

/* What the first period after a renewal brings back is in use; as much again is probably not. */
static enum dwt_status forget_results(struct dwt_context *context)
{
	size_t budget = context->env.options.cache_limit, size = results_size(context);
	size_t least = budget ? MAX(budget / RESULTS_DIVISOR, LEAST_RESULTS) : UNBUDGETED_RESULTS;

	VEC_FOR_EACH(module, &context->files.modules)
		dwi_module_holds(*module)->is_lent = false;
	if (!context->usual_results)
		context->usual_results = size;
	if (size <= MAX(least, 2 * context->usual_results) || needs_results(context))
		return DWT_OK;
	return renew_results(context);
}

static void close_idle_modules(struct dwt_context *context)
{
	struct files *files = &context->files;

	for (size_t i = files->modules.count; i-- > 0;) {
		struct dwt_module *module = files->modules.items[i];

		if (!dwi_module_is_held(module) &&
		    dwi_module_is_idle_since(module, context->last_forgetting) &&
		    !dwi_module_is_mapped(files, module))
			dwi_resolver_evict(context->resolver, module);
	}
	context->last_forgetting = dwi_resolver_time(context->resolver) + 1;
}

enum dwt_status dwt_context_forget(struct dwt_context *context, uint64_t time, uint32_t flags)
{
	struct file_cursor cursor = { 0 };
	struct mapped_file *file;

	if (flags & ~(uint32_t)(DWT_FORGET_FAILURES | DWT_FORGET_RESULTS))
		return FAIL(&context->env, DWT_INVALID_ARGUMENT, "unknown flags %#x", flags);
	TRY(dwi_spaces_forget(context, time));
	while ((file = dwi_next_file(&context->files, &cursor))) {
		if (flags & DWT_FORGET_FAILURES)
			dwi_file_retry(file);
		if (file->is_held_for_samples)
			dwi_file_release(file);
		file->is_held_for_samples = false;
	}
	dwi_files_collect(context);
	if (flags & DWT_FORGET_RESULTS)
		TRY(forget_results(context));
	close_idle_modules(context);
	return DWT_OK;
}
