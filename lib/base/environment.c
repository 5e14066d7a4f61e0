#include "base/environment.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/commons.h"
#include "base/sized.h"

static bool own_string(struct environment *env, const char **string)
{
	return !*string || (*string = dwi_pool_string(&env->settings, *string));
}

static bool own_list(struct environment *env, const char *const **list)
{
	size_t count = 0;
	const char **copy;

	if (!*list)
		return true;
	while ((*list)[count])
		count++;
	copy = dwi_arena_alloc(&env->settings.arena, count + 1, sizeof(*copy));
	if (!copy)
		return false;
	*list = memcpy(copy, *list, count * sizeof(*copy));
	for (size_t i = 0; i < count; i++)
		if (!own_string(env, &copy[i]))
			return false;
	return true;
}

enum dwt_status dwi_environment_init(struct environment *env, const struct dwt_options *options)
{
	struct dwt_options *ours = &env->options;

	*env = (struct environment){ 0 };
	if (options)
		TRY(SIZED_READ(options, ours));
	if (!own_list(env, &ours->debug_dirs) || !own_list(env, &ours->index_dirs) ||
	    !own_string(env, &ours->sysroot) || !own_string(env, &ours->build_id_cache) ||
	    !own_string(env, &ours->vmlinux))
		return DWT_NO_MEMORY;
	if (ours->store)
		dwi_environment_move(env, dwi_commons_join(ours->store, NULL));
	return ours->store && !env->commons ? DWT_NO_MEMORY : DWT_OK;
}

void dwi_environment_move(struct environment *env, struct commons *commons)
{
	dwi_commons_leave(env->commons);
	env->commons = commons;
	env->strings.shared = commons ? &commons->strings : NULL;
	env->positions.shared = commons ? &commons->positions : NULL;
	env->owners.shared = commons ? &commons->owners : NULL;
}

void dwi_environment_free(struct environment *env)
{
	dwi_environment_free_results(env);
	dwi_environment_move(env, NULL);
	dwi_pool_free(&env->settings);
}

size_t dwi_environment_results_size(const struct environment *env)
{
	return dwi_pool_size(&env->strings) + dwi_pool_size(&env->positions) +
	       dwi_pool_size(&env->owners) + dwi_pool_size(&env->callers) +
	       dwi_pool_size(&env->warnings);
}

void dwi_environment_free_results(struct environment *env)
{
	dwi_pool_free(&env->strings);
	dwi_pool_free(&env->positions);
	dwi_pool_free(&env->owners);
	dwi_pool_free(&env->callers);
	dwi_pool_free(&env->warnings);
}

const struct dwt_position *dwi_intern_position(struct environment *env,
					       struct dwt_position position)
{
	return dwi_pool_intern(&env->positions, &position,
			       offsetof(struct dwt_position, line) + sizeof(position.line),
			       sizeof(position));
}

void dwi_set_error(struct environment *env, const char *format, ...)
{
	char message[MESSAGE_CAPACITY] = "";
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	memcpy(env->error, message, sizeof(message));
}

bool dwi_is_news(struct environment *env, const char *message)
{
	if (dwi_pool_find(&env->warnings, message, strlen(message)))
		return false;
	/* If this runs out of memory, the warning is merely repeated. */
	dwi_pool_string(&env->warnings, message);
	return true;
}

void dwi_warn(struct environment *env, const char *format, ...)
{
	char message[MESSAGE_CAPACITY];
	va_list arguments;

	if (!env->options.warn && !env->listener)
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	if (env->listener)
		env->listener(env->listener_data, message);
	if (env->options.warn && dwi_is_news(env, message))
		env->options.warn(env->options.warn_data, message);
}

void dwi_save_error(const struct environment *env, struct saved_error *saved)
{
	memcpy(saved->text, env->error, sizeof(saved->text));
}

enum dwt_status dwi_keep_as_problem(struct environment *env, enum dwt_status status,
				    const struct saved_error *saved, const char **problem)
{
	if (status == DWT_NO_MEMORY)
		return status;
	if (status != DWT_OK && !(*problem = dwi_pool_string(&env->strings, env->error)))
		return FAIL_NO_MEMORY(env);
	memcpy(env->error, saved->text, sizeof(env->error));
	return DWT_OK;
}
