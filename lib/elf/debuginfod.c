/*
 * The debuginfod client is loaded only when a file is wanted from it: it brings an HTTP and a TLS
 * library that would slow the start of every program that links us.
 */
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "elf/internal.h"

#define CLIENT_LIBRARY "libdebuginfod.so.1"

struct client_calls {
	void *(*begin)(void);
	int (*find)(void *client, const unsigned char *id, int id_size, char **path);
	void (*end)(void *client);
};

static bool find_calls(void *library, bool wants_debug, struct client_calls *calls)
{
	const char *find = wants_debug ? "debuginfod_find_debuginfo" : "debuginfod_find_executable";

	calls->begin = (__typeof__(calls->begin))dlsym(library, "debuginfod_begin");
	calls->find = (__typeof__(calls->find))dlsym(library, find);
	calls->end = (__typeof__(calls->end))dlsym(library, "debuginfod_end");
	return calls->begin && calls->find && calls->end;
}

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
	/* It stays loaded, as the libraries under it cannot safely be unloaded. */
	void *library = dlopen(CLIENT_LIBRARY, RTLD_NOW | RTLD_NODELETE);
	enum dwt_status status = DWT_NOT_FOUND;
	struct client_calls calls;

	if (library && find_calls(library, wants_debug, &calls))
		status = fetch(env, &calls, id, path);
	else
		dwi_warn(env, CLIENT_LIBRARY ": cannot be loaded, so debuginfod is not asked; "
					     "install the package libdebuginfod1");
	if (library)
		dlclose(library);
	return status;
}
