/*
 * Holds a resolver to its memory budget, by evicting the analysed functions and the modules that
 * were used least recently. Time is counted in ticks, one for each question, and eviction happens
 * only between two of them.
 *
 * Making something again costs thousands of times more than using it. So what is needed again soon
 * after its eviction becomes "busy", and stays for as long as it is used that often. A budget that
 * is smaller than the busy things is exceeded rather than met by thrashing.
 */
#include "resolve/module_state.h"

enum {
	BUSY_FUNCTION_TICKS = 1 << 16,
	BUSY_MODULE_TICKS = 1 << 12,
	/* A module is spared for a tick for each so many bytes, as a large one is slow to open. */
	BYTES_SPARED_PER_TICK = 1 << 16,
	BUSY_FACTOR = 64,
	/* A trim frees this part of the room more than it must, so that trims are rare. */
	SLACK_DIVISOR = 8,
};

struct victim {
	uint64_t last_use;
	struct dwt_module *module;
	struct cached_function *function; /* NULL for the whole module */
};

struct victims {
	VEC(struct victim) list;
	size_t spared_bytes; /* of all else */
};

void dwi_module_measure(struct dwt_module *module)
{
	size_t bytes = sizeof(*module) + dwi_debuginfo_size(module->debuginfo) +
		       dwi_map_size(&module->analyses) + dwi_map_size(&module->pieces) +
		       module->analyses.count * sizeof(struct cached_function) +
		       module->image_bytes + module->learnt_bytes;

	module->resolver->module_bytes += bytes - module->own_bytes;
	module->own_bytes = bytes;
}

size_t dwi_resolver_size(const struct resolver *resolver)
{
	return resolver->module_bytes + resolver->cached_bytes + dwi_types_size(&resolver->types);
}

void dwi_resolver_check_budget(struct resolver *resolver)
{
	size_t budget = resolver->env->options.cache_limit;

	resolver->has_chores |=
		budget && dwi_resolver_size(resolver) > MAX(budget, resolver->next_trim);
}

static uint64_t ticks_spared(const struct dwt_module *module, bool is_busy)
{
	uint64_t ticks = 1 + module->own_bytes / BYTES_SPARED_PER_TICK;

	return is_busy ? BUSY_MODULE_TICKS + ticks * BUSY_FACTOR : ticks;
}

uint64_t dwi_module_missed_until(const struct dwt_module *module)
{
	return module->last_use + ticks_spared(module, true);
}

void dwi_module_note_return(struct dwt_module *module, uint64_t missed_until)
{
	module->is_busy |= module->resolver->tick < missed_until;
}

void dwi_function_note_return(const struct resolver *resolver, struct cached_function *function)
{
	function->is_busy = resolver->tick - function->last_use < BUSY_FUNCTION_TICKS;
}

void dwi_module_touch(struct dwt_module *module)
{
	module->last_use = module->resolver->tick;
}

static bool deserves_to_stay(const struct dwt_module *module)
{
	return !module->is_reopenable || dwi_module_is_held(module) ||
	       module->resolver->tick - module->last_use <= ticks_spared(module, module->is_busy);
}

/* Evicting a library costs its users their analyses, so it stays for as long as they do. */
static void mark_spared(struct resolver *resolver)
{
	VEC_FOR_EACH(module, &resolver->modules)
		(*module)->is_spared = deserves_to_stay(*module);
	VEC_FOR_EACH(module, &resolver->modules) {
		VEC_FOR_EACH(library, &(*module)->scope) {
			(*library)->is_spared |= (*module)->is_spared;
			(*library)->last_use = MAX((*library)->last_use, (*module)->last_use);
		}
	}
}

static bool list_victims(struct dwt_module *module, struct victims *victims)
{
	uint64_t now = module->resolver->tick;
	struct cached_function *function;

	if (module->is_spared)
		victims->spared_bytes += module->own_bytes;
	else if (!VEC_PUSH(&victims->list, (struct victim){ module->last_use, module, NULL }))
		return false;
	for (size_t cursor = 0; (function = dwi_map_next(&module->analyses, &cursor));) {
		if (function->is_evicted)
			continue;
		if (now - function->last_use <= (function->is_busy ? BUSY_FUNCTION_TICKS : 1))
			victims->spared_bytes += dwi_function_size(function);
		else if (!VEC_PUSH(&victims->list,
				   (struct victim){ MIN(function->last_use, module->last_use),
						    module, function }))
			return false;
	}
	return true;
}

/* A module comes after all of its functions. */
static int by_last_use(const void *left, const void *right)
{
	const struct victim *a = left, *b = right;

	return a->last_use != b->last_use ? COMPARE(a->last_use, b->last_use)
					  : COMPARE(!a->function, !b->function);
}

/* With what is spared near the budget or above it, evicting all else would gain little. */
static size_t find_room(size_t budget, size_t spared)
{
	size_t least = MAX(budget / 4, spared / 4);

	return spared + least < budget ? budget - spared : least;
}

/* Whoever holds a module open has asked for its memory. */
static void warn_of_excess(const struct resolver *resolver)
{
	VEC_FOR_EACH(module, &resolver->modules)
		if ((*module)->holds.opened)
			return;
	dwi_warn(resolver->env, "the memory budget is exceeded, since the files and functions in "
				"constant use need more; raise the cache limit");
}

static void trim(struct resolver *resolver)
{
	size_t budget = resolver->env->options.cache_limit, room, goal;
	struct victims victims = { 0 };

	mark_spared(resolver);
	/* Without memory for the whole list, a part of it will do. */
	VEC_FOR_EACH(module, &resolver->modules)
		if (!list_victims(*module, &victims))
			break;
	VEC_SORT(&victims.list, by_last_use);
	if (victims.spared_bytes > budget)
		warn_of_excess(resolver);
	room = find_room(budget, victims.spared_bytes);
	goal = victims.spared_bytes + room - room / SLACK_DIVISOR;
	/* Shapes refer to each other, and can only go together. */
	if (dwi_types_size(&resolver->types) > room / 2)
		dwi_types_forget(&resolver->types);
	VEC_FOR_EACH(victim, &victims.list) {
		if (dwi_resolver_size(resolver) <= goal)
			break;
		if (!victim->function)
			dwi_resolver_evict(resolver, victim->module);
		/* A user that has lost a library has lost its analyses too. */
		else if (victim->module->is_cached)
			dwi_evict_function(victim->module, victim->function);
	}
	VEC_FREE(&victims.list);
	resolver->next_trim = MAX(goal, dwi_resolver_size(resolver)) + room / SLACK_DIVISOR;
}

void dwi_resolver_evict(struct resolver *resolver, struct dwt_module *module)
{
	resolver->opener.forget_module(resolver->opener.data, module, true);
	dwi_resolver_drop(resolver, module);
}

/* The question at hand may still be about it. */
static void retire(struct resolver *resolver, struct dwt_module *module)
{
	if (!dwi_module_is_held(module) && module->last_use + 1 < resolver->tick) {
		dwi_resolver_evict(resolver, module);
		return;
	}
	resolver->opener.forget_module(resolver->opener.data, module, false);
	resolver->has_chores |= !dwi_module_is_held(module);
}

static void do_chores(struct resolver *resolver)
{
	size_t budget = resolver->env->options.cache_limit;

	resolver->has_chores = false;
	if (resolver->has_stale_scopes)
		dwi_resolver_forget_scopes(resolver);
	for (size_t i = resolver->modules.count; i-- > 0;) {
		struct dwt_module *module = resolver->modules.items[i];

		if (module->is_overwritten)
			retire(resolver, module);
	}
	if (budget && dwi_resolver_size(resolver) > budget)
		trim(resolver);
}

void dwi_resolver_tick(struct resolver *resolver)
{
	resolver->tick++;
	if (resolver->has_chores)
		do_chores(resolver);
}

uint64_t dwi_resolver_time(const struct resolver *resolver)
{
	return resolver->tick;
}

bool dwi_module_is_idle_since(const struct dwt_module *module, uint64_t tick)
{
	return module->last_use < tick;
}
