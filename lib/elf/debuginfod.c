/*
 * The debuginfod client is loaded only when a file is wanted from it: it brings an HTTP and a TLS
 * library that would slow the start of every program that links us.
 */
#include <errno.h>
#include <unistd.h>

#include "base/optional.h"
#include "elf/internal.h"

#define CLIENT_LIBRARY "libdebuginfod.so.1"

struct client_calls {
	void *(*begin)(void);
	int (*find)(void *client, const unsigned char *id, int id_size, char **path);
	void (*end)(void *client);
};

static enum dwt_status fetch(struct environment *env, const struct client_calls *calls,
			     const struct build_id *id, char **path)
{
	void *client = calls->begin();
	int result;

	if (!client)
		return FAIL_NO_MEMORY(env);
	result = calls->find(client, id->bytes, id->size, path);
	calls->end(client);
	if (result >= 0) {
		close(result);
		return DWT_OK;
	}
	if (result == -ENOSYS)
		dwi_warn(env, "debuginfod: no server is named; set DEBUGINFOD_URLS");
	else if (result != -ENOENT)
		dwi_warn(env, "debuginfod: %s; check the servers in DEBUGINFOD_URLS",
			 strerror(-result));
	return DWT_NOT_FOUND;
}

enum dwt_status dwi_debuginfod_fetch(struct environment *env, const struct build_id *id,
				     bool wants_debug, char **path)
{
	struct client_calls calls;
	const struct optional_call wanted[] = {
		{ "debuginfod_begin", &calls.begin },
		{ wants_debug ? "debuginfod_find_debuginfo" : "debuginfod_find_executable",
		  &calls.find },
		{ "debuginfod_end", &calls.end },
	};

	if (dwi_load_optional(CLIENT_LIBRARY, wanted, ARRAY_SIZE(wanted)))
		return fetch(env, &calls, id, path);
	dwi_warn(env, CLIENT_LIBRARY ": cannot be loaded, so debuginfod is not asked; "
				     "install the package libdebuginfod1");
	return DWT_NOT_FOUND;
}
