/* Edits, which may lie inside each other, and the diff that they make. */
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rewrite.h"

struct edited_file {
	const struct patch_target *targets;
	size_t target_count;
	const char *path;
	char *text;
	FILE *result;
};

static void withhold_in(struct patch_target *target, const char *place, const char *reason)
{
	if (!target->is_withheld)
		print_error("no patch for %s: %s: %s", target->name, place, reason);
	target->is_withheld = true;
}

void withhold_at(struct patch_target *target, CXSourceLocation location, const char *reason)
{
	char *place = place_of(location);

	withhold_in(target, place, reason);
	free(place);
}

void withhold(struct patch_target *target, CXCursor cursor, const char *reason)
{
	withhold_at(target, clang_getCursorLocation(cursor), reason);
}

void add_text(struct source_edit *edit, char *text)
{
	APPEND(edit->pieces, edit->piece_count, (struct edit_piece){ .text = text });
}

void add_range(struct source_edit *edit, size_t start, size_t end)
{
	APPEND(edit->pieces, edit->piece_count, (struct edit_piece){ .start = start, .end = end });
}

void add_line_break(struct source_edit *edit, const char *text, size_t offset)
{
	size_t end = offset + strcspn(text + offset, "\r\n");

	/* The last line may have no end of its own. */
	if (!text[end] && line_start(text, offset) > 1)
		end = line_start(text, offset) - 2;
	add_text(edit, format_string("%s\n", text[end] == '\r' ? "\r" : ""));
}

void add_indent(struct source_edit *edit, const char *text, size_t offset)
{
	size_t start = line_start(text, offset);

	add_range(edit, start, start + strspn(text + start, " \t"));
}

void free_edit(struct source_edit *edit)
{
	for (size_t i = 0; i < edit->piece_count; i++)
		free(edit->pieces[i].text);
	free(edit->pieces);
	free(edit->path);
}

void keep_edit(struct patch_target *target, CXFile file, struct source_edit edit)
{
	edit.path = path_of(file);
	edit.is_cxx = target->is_cxx;
	/* A header is seen once for each unit. */
	for (size_t i = 0; i < target->edit_count; i++) {
		if (target->edits[i].start == edit.start &&
		    strcmp(target->edits[i].path, edit.path) == 0) {
			/* The definition is the first edit, and is the same in both. */
			if (i && target->edits[i].is_cxx != edit.is_cxx)
				withhold_in(target, edit.path,
					    "an initialiser here is compiled both as C and as C++");
			free_edit(&edit);
			return;
		}
	}
	APPEND(target->edits, target->edit_count, edit);
}

/* The first edit within the range, other than the one that the range is part of. */
static const struct source_edit *next_edit(const struct edited_file *file, size_t start, size_t end,
					   const struct source_edit *outer)
{
	const struct source_edit *first = NULL;

	for (size_t i = 0; i < file->target_count; i++) {
		const struct patch_target *target = &file->targets[i];

		for (size_t j = 0; j < target->edit_count && !target->is_withheld; j++) {
			const struct source_edit *edit = &target->edits[j];

			if (edit->start >= start && edit->end <= end &&
			    !(outer && edit->start == outer->start && edit->end == outer->end) &&
			    (!first || edit->start < first->start) &&
			    strcmp(edit->path, file->path) == 0)
				first = edit;
		}
	}
	return first;
}

static void put_range(const struct edited_file *file, size_t start, size_t end,
		      const struct source_edit *outer)
{
	for (const struct source_edit *edit; (edit = next_edit(file, start, end, outer));) {
		fwrite(file->text + start, 1, edit->start - start, file->result);
		for (size_t i = 0; i < edit->piece_count; i++) {
			const struct edit_piece *piece = &edit->pieces[i];

			if (piece->text)
				fputs(piece->text, file->result);
			else
				put_range(file, piece->start, piece->end, edit);
		}
		start = edit->end;
	}
	fwrite(file->text + start, 1, end - start, file->result);
}

/* Writes the whole file with its edits to file->result. */
static bool put_edited(struct edited_file *file)
{
	FILE *source = fopen(file->path, "r");
	size_t capacity;
	ssize_t size = source ? getdelim(&file->text, &capacity, '\0', source) : -1;
	bool is_read = size > 0 && feof(source) && file->result;

	if (is_read)
		put_range(file, 0, size, NULL);
	if (source)
		fclose(source);
	free(file->text);
	return is_read && fflush(file->result) == 0;
}

static bool run_diff(const struct edited_file *file, const char *name)
{
	/* Without a tab after it, patch ends a name at its first space. */
	const char *tab = strchr(name, ' ') ? "\t" : "";
	char *before = format_string("--label=a/%s%s", name, tab);
	char *after = format_string("--label=b/%s%s", name, tab);
	int status = 0;
	pid_t child = fork();

	if (child == 0) {
		dup2(fileno(file->result), STDIN_FILENO);
		execlp("diff", "diff", "-au", before, after, file->path, "-", NULL);
		print_error("cannot run diff: install the package diffutils");
		_exit(2);
	}
	free(before);
	free(after);
	return child > 0 && waitpid(child, &status, 0) > 0 && WIFEXITED(status) &&
	       WEXITSTATUS(status) < 2;
}

static bool put_file_diff(const struct patch_job *job, const char *path)
{
	struct edited_file file = { job->targets, job->target_count, path, NULL, tmpfile() };
	bool is_done = put_edited(&file) && fseek(file.result, 0, SEEK_SET) == 0 &&
		       run_diff(&file, path + strlen(job->folder));

	if (!is_done)
		print_error("%s: cannot make its diff", path);
	if (file.result)
		fclose(file.result);
	return is_done;
}

static void check_file(const struct patch_job *job, struct patch_target *target, const char *path)
{
	struct stat status;

	if (strncmp(path, job->folder, strlen(job->folder)) != 0)
		withhold_in(target, path, "it is not under the current directory");
	else if (strpbrk(path + strlen(job->folder), "\t\n") || stat(path, &status) != 0)
		withhold_in(target, path, "a patch cannot name this file");
	else if (job->built_at &&
		 status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec >
			 job->built_at)
		withhold_in(target, path, "it has changed since the build; build and record again");
}

static void add_paths(const struct patch_target *target, const char ***paths, size_t *count)
{
	for (size_t i = 0; i < target->edit_count && !target->is_withheld; i++) {
		size_t known = 0;

		while (known < *count && strcmp((*paths)[known], target->edits[i].path) != 0)
			known++;
		if (known == *count)
			APPEND(*paths, *count, target->edits[i].path);
	}
}

struct CXUnsavedFile *edited_files(struct patch_target *target, size_t *count)
{
	struct CXUnsavedFile *files = NULL;
	const char **paths = NULL;
	size_t path_count = 0;

	*count = 0;
	add_paths(target, &paths, &path_count);
	for (size_t i = 0; i < path_count; i++) {
		char *text = NULL;
		size_t size = 0;
		struct edited_file file = { target, 1, paths[i], NULL,
					    checked(open_memstream(&text, &size)) };

		if (!put_edited(&file))
			withhold_in(target, paths[i], "it cannot be read as text");
		fclose(file.result);
		APPEND(files, *count, (struct CXUnsavedFile){ paths[i], text, size });
	}
	free(paths);
	return files;
}

static void check_target(const struct patch_job *job, struct patch_target *target)
{
	if (!target->path && target->mismatch)
		withhold_in(
			target, target->mismatch,
			"its members differ from the binary's; has it changed since the build?");
	else if (!target->path)
		withhold_in(target, job->folder, "no source here defines it");
	for (size_t i = 0; i < target->edit_count; i++)
		check_file(job, target, target->edits[i].path);
}

static void check_group(const struct patch_job *job, struct patch_target *target)
{
	for (size_t i = 0; i < job->target_count; i++)
		if (job->targets[i].group == target->group && job->targets[i].is_withheld)
			withhold_in(target, job->targets[i].name,
				    "the saving needs a patch for this too");
}

bool put_diff(struct patch_job *job)
{
	const char **paths = NULL;
	size_t count = 0;
	bool is_done = true;

	for (size_t i = 0; i < job->target_count; i++)
		check_target(job, &job->targets[i]);
	for (size_t i = 0; i < job->target_count; i++) {
		check_group(job, &job->targets[i]);
		add_paths(&job->targets[i], &paths, &count);
	}
	for (size_t i = 0; i < count && is_done; i++)
		is_done = put_file_diff(job, paths[i]);
	free(paths);
	return is_done;
}
