#include "patch.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELPER_NAME "dwtype-patch"

struct patch_names {
	char **items;
	size_t count;
};

struct source_patch {
	char *helper, *folder;
	FILE *request; /* tools/patch/main.c describes it */
	FILE *diff, *messages;
	struct patch_names files, types;
	uint64_t built_at;
};

static char *find_helper(void)
{
	static const char *const folders[] = { "/../libexec/dwtype", "/../patch", "/../../patch" };
	char *program = realpath("/proc/self/exe", NULL), *found = NULL;

	for (size_t i = 0; program && !found && i < COUNT_OF(folders); i++) {
		char *path =
			format_string("%.*s%s/" HELPER_NAME, (int)(strrchr(program, '/') - program),
				      program, folders[i]);

		/* The last two are for a build tree alone. */
		if (i == 0 || strstr(program, "/tools/dwtype/"))
			found = realpath(path, NULL);
		free(path);
	}
	free(program);
	return found ? found : realpath(PRELOAD_FOLDER "/" HELPER_NAME, NULL);
}

struct source_patch *start_patch(void)
{
	struct source_patch *patch = checked(calloc(1, sizeof(*patch)));

	patch->helper = find_helper();
	patch->folder = realpath(".", NULL);
	patch->request = tmpfile();
	patch->diff = tmpfile();
	patch->messages = tmpfile();
	if (!patch->helper)
		print_error("--format=patch needs " HELPER_NAME
			    ", which is built only with libclang: "
			    "install the package libclang-dev, and build dwtype again");
	else if (!patch->folder || !patch->request || !patch->diff || !patch->messages)
		print_error("cannot find the current directory, or make a temporary file");
	else
		return patch;
	free_patch(patch);
	return NULL;
}

static bool has_name(const struct patch_names *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i], name) == 0)
			return true;
	return false;
}

static bool add_if_new(struct patch_names *names, const char *name)
{
	if (has_name(names, name))
		return false;
	APPEND(names->items, names->count, checked(strdup(name)));
	return true;
}

static void put_field(struct source_patch *patch, const char *text)
{
	fwrite(text, 1, strlen(text) + 1, patch->request);
}

static void put_number_field(struct source_patch *patch, uint64_t number)
{
	fprintf(patch->request, "%" PRIu64 "%c", number, '\0');
}

void note_patch_source(struct source_patch *patch, const struct dwt_access *access)
{
	struct stat status;
	char *path;

	if (!access->type || !access->file || !access->module ||
	    !add_if_new(&patch->files, access->file))
		return;
	path = realpath(access->file, NULL);
	if (!path)
		return;
	put_field(patch, "source");
	put_field(patch, path);
	if (strncmp(path, patch->folder, strlen(patch->folder)) == 0 &&
	    stat(access->module, &status) == 0) {
		uint64_t time =
			status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;

		if (!patch->built_at || time < patch->built_at)
			patch->built_at = time;
	}
	free(path);
}

/* Bases and vtable pointers have no declaration to move. */
static bool is_declared(const struct dwt_type *type, size_t index)
{
	return !(member_at(type, index).flags & (DWT_MEMBER_BASE | DWT_MEMBER_ARTIFICIAL));
}

/* How many declared members the advice puts before that one. */
static size_t rank_of(const struct dwt_type *type, const struct dwt_advice *advice, size_t index)
{
	size_t rank = 0;

	for (size_t i = 0; i < advice->member_count && advice->members[i]->index != index; i++)
		rank += is_declared(type, advice->members[i]->index);
	return rank;
}

static uint64_t new_bit_of(const struct dwt_advice *advice, size_t index)
{
	const struct dwt_advised_member *const *member = advice->members;

	while ((*member)->index != index)
		member++;
	return 8 * (*member)->offset + (*member)->bit_offset;
}

static const char *obstacle_in(const struct dwt_advice *advice)
{
	const struct dwt_type *type = advice->type;

	if (strncmp(advice->declaration, "type ", strlen("type ")) == 0)
		return "it is declared in Go, and patches are for C and C++";
	if (advice->separated || advice->separates_elements)
		return "it needs alignment or padding, and so changes to how it is allocated";
	if (strchr(dwt_type_name(type), '<'))
		return "it is an instance of a template";
	if (advice->member_count != dwt_type_member_count(type) || !rank_of(type, advice, SIZE_MAX))
		return "the advice is more than a new order";
	return NULL;
}

static const char *obstacle(const struct source_patch *patch, const struct dwt_advice *advice)
{
	const char *found = obstacle_in(advice);

	for (size_t i = 0; i < advice->inner_count && !found; i++)
		if (obstacle_in(advice->inner[i]) ||
		    has_name(&patch->types, dwt_type_name(advice->inner[i]->type)))
			found = "the saving needs an order for a struct within it, which cannot be "
				"patched";
	return found || advice->prediction ? found : "its gain cannot be predicted";
}

static void put_type(struct source_patch *patch, const struct dwt_advice *advice, size_t group)
{
	const struct dwt_type *type = advice->type;

	add_if_new(&patch->types, dwt_type_name(type));
	put_field(patch, "type");
	put_field(patch, dwt_type_name(type));
	put_number_field(patch, group);
	put_number_field(patch, dwt_type_size(type));
	put_number_field(patch, advice->size);
	put_number_field(patch, rank_of(type, advice, SIZE_MAX));
	for (size_t i = 0; i < advice->member_count; i++) {
		struct dwt_member member = member_at(type, i);

		if (!is_declared(type, i))
			continue;
		put_field(patch, member.name ? member.name : "");
		put_number_field(patch, 8 * member.offset + member.bit_offset);
		put_number_field(patch, new_bit_of(advice, i));
		put_number_field(patch, rank_of(type, advice, i));
	}
}

void add_to_patch(struct source_patch *patch, const struct dwt_advice *advice)
{
	size_t group = patch->types.count;

	if (advice->verdict != DWT_VERDICT_CHANGE ||
	    has_name(&patch->types, dwt_type_name(advice->type)))
		return;
	if (obstacle(patch, advice)) {
		print_warning("no patch for %s: %s", dwt_type_name(advice->type),
			      obstacle(patch, advice));
		return;
	}
	put_type(patch, advice, group);
	for (size_t i = 0; i < advice->inner_count; i++)
		put_type(patch, advice->inner[i], group);
}

static bool run_helper(struct source_patch *patch)
{
	int status = 0;
	pid_t child;

	if (ferror(patch->request) || fseek(patch->request, 0, SEEK_SET) != 0)
		return false;
	child = fork();
	if (child == 0) {
		dup2(fileno(patch->request), STDIN_FILENO);
		dup2(fileno(patch->diff), STDOUT_FILENO);
		dup2(fileno(patch->messages), STDERR_FILENO);
		execl(patch->helper, patch->helper, NULL);
		_exit(EXIT_FAILURE);
	}
	return child > 0 && waitpid(child, &status, 0) > 0 && status == 0;
}

bool write_patch(struct source_patch *patch)
{
	char *line = NULL;
	size_t capacity = 0;
	bool is_done;

	if (!patch->types.count)
		return true;
	if (!patch->built_at)
		print_warning("no sample is from a source under the current directory, so a source "
			      "that has changed since the build is told by its members alone");
	put_field(patch, "built");
	put_number_field(patch, patch->built_at);
	is_done = run_helper(patch);
	rewind(patch->messages);
	while (getline(&line, &capacity, patch->messages) > 0)
		print_warning("%.*s", (int)strcspn(line, "\n"), line);
	free(line);
	rewind(patch->diff);
	for (int byte; is_done && (byte = getc(patch->diff)) != EOF;)
		putchar(byte);
	if (!is_done)
		print_error("%s failed", patch->helper);
	else if (ftell(patch->diff) > 0)
		print_warning("the patch cannot see files, messages or other programs that share a "
			      "layout, nor uses through void *; run your tests");
	return is_done;
}

static void free_names(struct patch_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i]);
	free(names->items);
}

void free_patch(struct source_patch *patch)
{
	if (!patch)
		return;
	if (patch->request)
		fclose(patch->request);
	if (patch->diff)
		fclose(patch->diff);
	if (patch->messages)
		fclose(patch->messages);
	free_names(&patch->files);
	free_names(&patch->types);
	free(patch->helper);
	free(patch->folder);
	free(patch);
}
