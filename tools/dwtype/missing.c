#include "missing.h"

#include <string.h>

struct missing_file {
	const char *module, *message; /* the context's */
	uint64_t samples;
};

void note_missing_file(void *data, const char *module, const char *message)
{
	struct missing_files *missing = data;

	for (size_t i = 0; i < missing->count; i++)
		if (missing->files[i].module == module &&
		    strcmp(missing->files[i].message, message) == 0)
			return;
	APPEND(missing->files, missing->count, ((struct missing_file){ module, message, 0 }));
}

void count_if_missing(struct missing_files *missing, const struct dwt_access *access,
		      uint64_t samples)
{
	for (size_t i = 0; access->reason != DWT_REASON_OK && i < missing->count; i++)
		missing->files[i].samples +=
			missing->files[i].module == access->module ? samples : 0;
}

void warn_of_missing_files(struct missing_files *missing, uint64_t samples)
{
	for (size_t i = 0; i < missing->count; i++)
		if (missing->files[i].samples * 100 >= samples)
			print_warning("%s", missing->files[i].message);
	free(missing->files);
	*missing = (struct missing_files){ 0 };
}
