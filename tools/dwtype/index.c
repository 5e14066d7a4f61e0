/* dwtype index: stores what resolving needs, for hosts that have no debug information. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"
#include "text.h"

struct index_request {
	struct context_options context_options;
	const char *folder;
	char **paths;
	size_t path_count;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct index_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->context_options;
		return 0;
	case 'o':
		request->folder = argument;
		return 0;
	case ARGP_KEY_ARGS:
		request->paths = state->argv + state->next;
		request->path_count = state->argc - state->next;
		return 0;
	case ARGP_KEY_SUCCESS:
		if (!request->path_count)
			argp_error(state, "name the ELF files to index");
		if (!request->folder || !*request->folder)
			argp_error(state, "name the folder for the indexes with -o DIR");
		if (request->context_options.library.index_dirs)
			argp_error(state, "an index is made from debug information, not from "
					  "--index-dir; name the folder with -o DIR");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "output", 'o', "DIR", 0, "The folder for the indexes; it is made if need be", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &context_argp }, { 0 } },
	.args_doc = "-o DIR ELF...",
	.doc = "Analyse these programs, libraries or kernels once, and store the answers in a file "
	       "for each build ID. With --index-dir DIR, other commands then need no debug "
	       "information."
	       "\vName a program's libraries with it: they may define types that it only "
	       "declares.\n\n"
	       "Examples:\n"
	       "  dwtype index -o indexes ./server ./libstore.so\n"
	       "  dwtype report --index-dir indexes",
};

/* What fails last is what errno tells. */
static bool make_folder(const char *path)
{
	char *part = checked(strdup(path));

	for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(part, 0777);
		*slash = '/';
	}
	free(part);
	return mkdir(path, 0777) == 0 || errno == EEXIST;
}

/* A file that fails does not keep the others from being indexed. */
static int index_files(const struct index_request *request, struct dwt_context *context)
{
	struct dwt_module **modules =
		checked(calloc(request->path_count, sizeof(struct dwt_module *)));
	int result = EXIT_SUCCESS;

	/* All are opened first, as any may be a library of another. */
	for (size_t i = 0; i < request->path_count; i++)
		result |= exit_status(context,
				      dwt_module_open(context, request->paths[i], &modules[i]));
	for (size_t i = 0; i < request->path_count; i++) {
		enum dwt_status status;

		if (!modules[i])
			continue;
		status = dwt_module_write_index(context, modules[i], request->folder);
		result |= exit_status(context, status);
		if (status != DWT_OK)
			continue;
		printf("%s.dwtype ", dwt_module_build_id(modules[i]));
		put_text(stdout, request->paths[i]);
		putchar('\n');
	}
	free(modules);
	return result;
}

int index_main(int argc, char **argv)
{
	struct index_request request = { .context_options.shares_work = true };
	struct dwt_context *context;
	int status;

	parse_options(&argp, argc, argv, 0, &request);
	context = create_context(&request.context_options);
	status = make_folder(request.folder)
			 ? index_files(&request, context)
			 : print_error("%s: %s", request.folder, strerror(errno));
	dwt_context_destroy(context);
	return status;
}
