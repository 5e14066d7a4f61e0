/*
 * Threads analyse batches of functions in any order. The caller's thread does so too, and writes
 * the batches in the order of their addresses, so that the file is the same for any number of them.
 */
#include "resolve/index_writer.h"

#include "base/thread.h"
#include "elf/index_file.h"
#include "resolve/module_state.h"
#include "resolve/reliances.h"
#include "resolve/stored.h"

enum {
	/* Neighbours share a unit, which a thread has to read before it can analyse any of them. */
	BATCH_SIZE = 64,
	BATCHES_AHEAD_PER_THREAD = 8,
	MAX_SHAPE_BYTES = 64 << 20,
};

struct analysed_function {
	struct function_flow flow;
	enum dwt_reason failure;
	struct function_calls calls;
	struct function_loops loops;
};

struct function_batch {
	struct analysed_function functions[BATCH_SIZE];
	enum dwt_status status;
	bool is_done;
};

struct indexing {
	struct index_tables index;
	function_numbering functions;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t change;
	struct function_batch *ring;
	size_t ring_size, batch_count;
	size_t taken, written; /* batches */
	bool is_over;
};

struct index_helper {
	struct indexing *work;
	struct dwt_module *module;
	pthread_t thread;
};

static enum dwt_status analyse_wholly(struct dwt_module *module, uint64_t address,
				      struct analysed_function *result)
{
	struct code_sources sources = dwi_module_sources(module);
	const struct function *function;
	enum dwt_status status = dwi_find_function(module->debuginfo, address, &function);

	result->failure = dwi_reason_of_failure(status);
	if (status == DWT_OK)
		status = dwi_make_flow(module, function, &result->flow, &result->failure);
	if (result->failure)
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	if (dwi_flow_analyse_calls(&sources, function, &result->calls) == DWT_NO_MEMORY ||
	    dwi_find_loops(&sources, function, &result->flow.arena, &result->loops) ==
		    DWT_NO_MEMORY)
		return DWT_NO_MEMORY;
	return DWT_OK;
}

static size_t size_of_batch(const struct indexing *work, size_t number)
{
	return MIN(work->functions.count - number * BATCH_SIZE, BATCH_SIZE);
}

/* Takes the next batch, if there is room for it. The lock is held before and after. */
static bool analyse_next_batch(struct indexing *work, struct dwt_module *module)
{
	struct type_table *types = &module->resolver->types;
	size_t number = work->taken;
	struct function_batch *batch = &work->ring[number % work->ring_size];

	if (number == work->batch_count || number - work->written == work->ring_size)
		return false;
	work->taken++;
	pthread_mutex_unlock(&work->lock);
	for (size_t i = 0; i < size_of_batch(work, number) && batch->status == DWT_OK; i++)
		batch->status =
			analyse_wholly(module, work->functions.items[number * BATCH_SIZE + i],
				       &batch->functions[i]);
	if (types->arena.total > MAX_SHAPE_BYTES)
		dwi_types_forget(types);
	pthread_mutex_lock(&work->lock);
	batch->is_done = true;
	pthread_cond_broadcast(&work->change);
	return true;
}

static void *help(void *data)
{
	struct index_helper *helper = data;
	struct indexing *work = helper->work;

	pthread_mutex_lock(&work->lock);
	while (!work->is_over)
		if (!analyse_next_batch(work, helper->module))
			pthread_cond_wait(&work->change, &work->lock);
	pthread_mutex_unlock(&work->lock);
	return NULL;
}

static void empty_batch(struct function_batch *batch)
{
	for (size_t i = 0; i < BATCH_SIZE; i++) {
		dwi_arena_free(&batch->functions[i].flow.arena);
		dwi_arena_free(&batch->functions[i].calls.arena);
	}
	*batch = (struct function_batch){ 0 };
}

static enum dwt_status write_batch(struct indexing *work, struct function_batch *batch)
{
	TRY(batch->status);
	for (size_t i = 0; i < size_of_batch(work, work->written); i++) {
		struct analysed_function *function = &batch->functions[i];
		uint64_t number = work->written * BATCH_SIZE + i + 1;

		TRY(dwi_code_flow(&work->index, number, &function->flow, &function->failure));
		TRY(dwi_code_calls(&work->index, number, &function->calls));
		TRY(dwi_code_loops(&work->index, number, NULL, &function->loops));
	}
	empty_batch(batch);
	return DWT_OK;
}

static enum dwt_status write_batches(struct indexing *work, struct dwt_module *module)
{
	enum dwt_status status = DWT_OK;

	pthread_mutex_lock(&work->lock);
	while (status == DWT_OK && work->written < work->batch_count) {
		struct function_batch *batch = &work->ring[work->written % work->ring_size];

		if (batch->is_done) {
			pthread_mutex_unlock(&work->lock);
			status = write_batch(work, batch);
			pthread_mutex_lock(&work->lock);
			work->written += status == DWT_OK;
			pthread_cond_broadcast(&work->change);
		} else if (!analyse_next_batch(work, module)) {
			pthread_cond_wait(&work->change, &work->lock);
		}
	}
	work->is_over = true;
	pthread_cond_broadcast(&work->change);
	pthread_mutex_unlock(&work->lock);
	return status;
}

static enum dwt_status store_analyses(struct indexing *work, struct dwt_module *module,
				      struct dwt_module *const *others, size_t other_count)
{
	struct index_helper *helpers = calloc(other_count + 1, sizeof(*helpers));
	enum dwt_status status = DWT_NO_MEMORY;
	size_t started = 0;

	work->batch_count = (work->functions.count + BATCH_SIZE - 1) / BATCH_SIZE;
	work->ring_size = other_count * BATCHES_AHEAD_PER_THREAD + 1;
	work->ring = calloc(work->ring_size, sizeof(*work->ring));
	for (; helpers && work->ring && started < other_count; started++) {
		helpers[started] = (struct index_helper){ .work = work, .module = others[started] };
		if (!dwi_start_thread(&helpers[started].thread, help, &helpers[started]))
			break;
	}
	if (helpers && work->ring)
		status = write_batches(work, module);
	while (started)
		pthread_join(helpers[--started].thread, NULL);
	for (size_t i = 0; work->ring && i < work->ring_size; i++)
		empty_batch(&work->ring[i]);
	free(work->ring);
	free(helpers);
	return status;
}

static enum dwt_status fail_to_store(struct dwt_module *module, enum dwt_status status)
{
	if (status == DWT_NO_MEMORY) {
		dwi_types_forget(&module->resolver->types);
		return FAIL_NO_MEMORY(module->resolver->env);
	}
	return FAIL(module->resolver->env, DWT_LIMIT_EXCEEDED,
		    "%s: a type or a function is too large or too deeply nested for an index; "
		    "use its debug information instead",
		    module->info->path);
}

enum dwt_status dwi_write_index(struct dwt_module *module, struct dwt_module *const *helpers,
				size_t helper_count, const char *folder)
{
	struct tables_writer tables = { 0 };
	struct indexing work = { .index = { .types = &module->resolver->types, .target = &tables },
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .change = PTHREAD_COND_INITIALIZER };
	enum dwt_status status =
		dwi_store_functions(module->debuginfo, &work.index, &work.functions);
	struct reader bytes;

	if (status == DWT_OK)
		status = store_analyses(&work, module, helpers, helper_count);
	if (status == DWT_OK)
		status = dwi_store_globals(module->debuginfo, &work.index);
	if (status == DWT_OK)
		status = dwi_store_reliances(module, &work.index);
	if (status == DWT_OK)
		status = dwi_tables_finish(&tables, &bytes);
	status = status == DWT_OK ? dwi_write_index_file(module->image, bytes, folder)
				  : fail_to_store(module, status);
	VEC_FREE(&work.functions);
	dwi_index_tables_free(&work.index);
	dwi_tables_writer_free(&tables);
	return status;
}
