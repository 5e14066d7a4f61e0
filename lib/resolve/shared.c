#include "resolve/shared.h"

#include "base/commons.h"
#include "resolve/module_state.h"

enum {
	MAX_SHARED_WARNINGS = 64
};

struct listed_analysis {
	struct address_range range;
	struct shared_analysis *analysis;
};

typedef VEC(struct listed_analysis) analysis_list; /* by rising address */

struct shared_module {
	struct shared_object object;
	analysis_list lists[ANALYSIS_KINDS];
	const char *warnings[MAX_SHARED_WARNINGS];
	size_t warning_count;
	atomic_bool has_scopes; /* some analysis depends on libraries */
};

/* Copies of a build are the same, unless one has lost or gained debug information. */
static bool make_key(const struct dwt_module *module, struct shared_key *key)
{
	const struct image_info *info = module->info;
	const struct build_id *id = info->build_id.size ? &info->build_id : &info->stamp;
	struct address_range extent = dwi_image_extent(module->image);
	const uint64_t words[] = { extent.low, extent.high, dwi_image_debug_size(module->image),
				   !dwt_module_debug_problem(module) };

	*key = (struct shared_key){ "module" };
	memcpy(mempcpy(key->bytes + sizeof("module"), words, sizeof(words)), id, 1 + id->size);
	return id->size && (info->stamp.size || !info->is_relocatable);
}

bool dwi_module_share(struct dwt_module *module)
{
	struct commons *commons = module->resolver->env->commons;
	struct shared_key key;

	if (!commons || !make_key(module, &key)) {
		module->identity = (uintptr_t)module;
		return true;
	}
	module->identity = dwi_hash_bytes(&key, sizeof(key));
	module->shared = dwi_shared_acquire(commons, &key, sizeof(*module->shared));
	return module->shared;
}

static void free_lists(void *shared)
{
	for (size_t kind = 0; kind < ANALYSIS_KINDS; kind++)
		VEC_FREE(&((struct shared_module *)shared)->lists[kind]);
}

void dwi_module_unshare(struct dwt_module *module)
{
	dwi_shared_release(module->resolver->env->commons, module->shared, free_lists);
}

static size_t count_up_to(const analysis_list *list, uint64_t address)
{
	return dwi_count_at_most(list->items, list->count, sizeof(*list->items), address);
}

/* A function may be there once for each scope. */
static struct shared_analysis *find_listed(const analysis_list *list, uint64_t link_pc,
					   uint64_t scope)
{
	size_t end = count_up_to(list, link_pc);

	for (size_t i = end;
	     i-- > 0 && list->items[i].range.low == list->items[end - 1].range.low;) {
		struct shared_analysis *analysis = list->items[i].analysis;

		if (link_pc < list->items[i].range.high &&
		    (!analysis->scope || analysis->scope == scope))
			return analysis;
	}
	return NULL;
}

static struct shared_analysis *list_new(analysis_list *list, enum analysis_kind kind,
					const struct function *function)
{
	size_t count = function->range_count;
	struct shared_analysis *analysis =
		VEC_RESERVE(list, list->count + count)
			? calloc(1, sizeof(*analysis) + count * sizeof(*analysis->ranges))
			: NULL;

	if (!analysis)
		return NULL;
	analysis->kind = kind;
	analysis->function = (struct function){ .entry = function->entry,
						.ranges = analysis->ranges,
						.range_count = count,
						.is_folded = function->is_folded,
						.gap_reason = function->gap_reason };
	for (size_t i = 0; i < count; i++) {
		struct address_range range = analysis->ranges[i] = function->ranges[i];
		struct listed_analysis *place = list->items + count_up_to(list, range.low);

		memmove(place + 1, place, (list->items + list->count++ - place) * sizeof(*place));
		*place = (struct listed_analysis){ range, analysis };
	}
	return analysis;
}

static void unlist(analysis_list *list, const struct shared_analysis *analysis)
{
	for (size_t i = 0; i < analysis->function.range_count; i++) {
		struct listed_analysis *place =
			list->items + count_up_to(list, analysis->ranges[i].low) - 1;

		while (place->analysis != analysis)
			place--;
		memmove(place, place + 1, (list->items + --list->count - place) * sizeof(*place));
	}
}

void dwi_share_warning(void *module, const char *message)
{
	struct dwt_module *own = module;
	struct shared_module *shared = own->shared;
	const char *copy = dwi_pool_string(&own->resolver->env->strings, message);
	size_t index = 0;

	pthread_mutex_lock(&shared->object.lock);
	while (index < shared->warning_count && shared->warnings[index] != copy)
		index++;
	if (copy && index == shared->warning_count && index < MAX_SHARED_WARNINGS)
		shared->warnings[shared->warning_count++] = copy;
	pthread_mutex_unlock(&shared->object.lock);
}

/* DWT_STOP if it has waited for another thread, and has to be called again. */
static enum dwt_status try_to_take(struct dwt_module *module, enum analysis_kind kind,
				   uint64_t link_pc, const struct function *claimed,
				   struct shared_analysis **analysis)
{
	struct shared_module *shared = module->shared;
	enum dwt_status status = DWT_OK;
	uint64_t scope = 0;
	size_t warning_count;

	if (shared->has_scopes)
		TRY(dwi_module_identify_scope(module, &scope));
	pthread_mutex_lock(&shared->object.lock);
	*analysis = find_listed(&shared->lists[kind], link_pc, scope);
	if (*analysis && !(*analysis)->is_published) {
		pthread_cond_wait(&shared->object.change, &shared->object.lock);
		status = DWT_STOP;
	} else if (!*analysis && shared->has_scopes && !scope) {
		status = DWT_STOP;
	} else if (!*analysis && claimed) {
		*analysis = list_new(&shared->lists[kind], kind, claimed);
		status = *analysis ? DWT_OK : DWT_NO_MEMORY;
	}
	if (status == DWT_OK && *analysis)
		(*analysis)->users++;
	warning_count = shared->warning_count;
	pthread_mutex_unlock(&shared->object.lock);
	while (module->heard_warnings < warning_count)
		dwi_warn(module->resolver->env, "%s", shared->warnings[module->heard_warnings++]);
	return status;
}

enum dwt_status dwi_take_analysis(struct dwt_module *module, enum analysis_kind kind,
				  uint64_t link_pc, const struct function *claimed,
				  struct shared_analysis **analysis)
{
	enum dwt_status status = module->shared ? DWT_STOP : DWT_OK;

	*analysis = NULL;
	while (status == DWT_STOP)
		status = try_to_take(module, kind, link_pc, claimed, analysis);
	if (status == DWT_OK)
		return DWT_OK;
	*analysis = NULL;
	return FAIL_NO_MEMORY(module->resolver->env);
}

void dwi_publish_analysis(struct dwt_module *module, struct shared_analysis *analysis)
{
	struct shared_module *shared = module->shared;
	uint64_t scope = 0;

	/* A module that has not looked for its libraries has learnt nothing from them. */
	if (module->scope.count)
		dwi_module_identify_scope(module, &scope);
	pthread_mutex_lock(&shared->object.lock);
	analysis->scope = scope;
	analysis->is_published = true;
	if (scope)
		shared->has_scopes = true;
	pthread_cond_broadcast(&shared->object.change);
	pthread_mutex_unlock(&shared->object.lock);
}

void dwi_release_analysis(struct dwt_module *module, struct shared_analysis *analysis)
{
	struct shared_module *shared = module->shared;
	bool is_last;

	if (!analysis)
		return;
	pthread_mutex_lock(&shared->object.lock);
	is_last = --analysis->users == 0;
	if (is_last)
		unlist(&shared->lists[analysis->kind], analysis);
	if (!analysis->is_published)
		pthread_cond_broadcast(&shared->object.change);
	pthread_mutex_unlock(&shared->object.lock);
	if (!is_last)
		return;
	dwi_arena_free(&analysis->flow.arena);
	dwi_arena_free(&analysis->calls.arena);
	free(analysis);
}
