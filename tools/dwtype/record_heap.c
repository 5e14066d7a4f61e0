#include "record_heap.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

/* The one that goes with this very program: in a build tree, in a moved prefix, or as installed. */
static char *find_preload(void)
{
	static const char *const folders[] = { "/../../../preload", "/../../preload",
					       "/../libexec/dwtype" };
	char *program = realpath("/proc/self/exe", NULL), *found = NULL;

	for (size_t i = 0; program && !found && i < COUNT_OF(folders); i++) {
		char *path =
			format_string("%.*s%s/" DWT_HEAP_PRELOAD_NAME,
				      (int)(strrchr(program, '/') - program), program, folders[i]);

		/* The first two are for a build tree alone. */
		if (strstr(program, "/tools/dwtype/") || i + 1 == COUNT_OF(folders))
			found = realpath(path, NULL);
		free(path);
	}
	free(program);
	return found ? found : realpath(PRELOAD_FOLDER "/" DWT_HEAP_PRELOAD_NAME, NULL);
}

static void prepend_to_variable(const char *name, const char *word)
{
	const char *old = getenv(name);
	char *value = format_string("%s%s%s", word, old && *old ? ":" : "", old ? old : "");

	require_memory(setenv(name, value, true) == 0);
	free(value);
}

static bool set_preload(void)
{
	char *library = find_preload();
	bool is_usable = library && !strpbrk(library, ": ");

	if (!library)
		print_error("%s: missing; install dwtype again",
			    PRELOAD_FOLDER "/" DWT_HEAP_PRELOAD_NAME);
	else if (!is_usable)
		print_error("%s: cannot be preloaded from a path with a space or a colon; install "
			    "dwtype elsewhere",
			    library);
	if (is_usable) {
		prepend_to_variable("LD_PRELOAD", library);
		/* A program built with AddressSanitizer would refuse to start behind another
		 * allocator. */
		prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
	}
	free(library);
	return is_usable;
}

char *begin_heap_notes(const struct record_file *file)
{
	char *recording = realpath(file->unfinished, NULL), *path;
	struct dwt_context *context;
	bool is_ready;

	if (!recording) {
		print_error("%s: %s", file->unfinished, strerror(errno));
		return NULL;
	}
	path = format_string("%s.allocations", recording);
	context = create_context(&(struct context_options){ 0 });
	is_ready = exit_status(context, dwt_heap_begin_notes(context, path)) == EXIT_SUCCESS &&
		   set_preload();
	dwt_context_destroy(context);
	free(recording);
	if (is_ready) {
		require_memory(setenv(DWT_HEAP_NOTES_VARIABLE, path, true) == 0);
		return path;
	}
	end_heap_notes(path, NULL);
	return NULL;
}

void end_heap_notes(char *path, const char *recording)
{
	struct dwt_context *context =
		path && recording ? create_context(&(struct context_options){ 0 }) : NULL;

	if (context && dwt_heap_keep_notes(context, path, recording) != DWT_OK)
		print_warning("%s", dwt_context_error(context));
	if (path)
		unlink(path);
	dwt_context_destroy(context);
	free(path);
}
