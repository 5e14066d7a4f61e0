#include "base/optional.h"

#include <dlfcn.h>
#include <string.h>

bool dwi_load_optional(const char *library, const struct optional_call *calls, size_t count)
{
	void *handle = dlopen(library, RTLD_NOW | RTLD_NODELETE), *function = handle;

	for (size_t i = 0; function && i < count; i++) {
		function = dlsym(handle, calls[i].name);
		memcpy(calls[i].pointer, &function, sizeof(function));
	}
	if (handle)
		dlclose(handle);
	return function;
}
