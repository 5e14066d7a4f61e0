/*
 * Reads a request from standard input, writes the diff to standard output, and a line for each
 * message to standard error. Each field of the request ends with a zero byte:
 *
 *   built NANOSECONDS
 *   source PATH
 *   type NAME GROUP SIZE NEW-SIZE COUNT
 *     and for each member in the old order: NAME BIT-OFFSET NEW-BIT-OFFSET NEW-RANK
 */
#include <stdarg.h>

#include "rewrite.h"

int print_error(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	vfprintf(stderr, pattern, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	return EXIT_FAILURE;
}

/* Empty at the end. */
static char *read_field(void)
{
	char *field = NULL;
	size_t capacity = 0;

	if (getdelim(&field, &capacity, '\0', stdin) > 0)
		return field;
	free(field);
	return checked(strdup(""));
}

static uint64_t read_number(void)
{
	char *field = read_field();
	uint64_t number = strtoull(field, NULL, 10);

	free(field);
	return number;
}

static void read_target(struct patch_job *job)
{
	struct patch_target target = { .name = read_field() };

	target.group = read_number();
	target.size = read_number();
	target.new_size = read_number();
	for (size_t count = read_number(); count; count--) {
		struct moved_member member = { .name = read_field() };

		member.bit_offset = read_number();
		member.new_bit_offset = read_number();
		member.rank = read_number();
		APPEND(target.members, target.member_count, member);
	}
	APPEND(job->targets, job->target_count, target);
}

static void read_request(struct patch_job *job)
{
	for (bool has_more = true; has_more;) {
		char *word = read_field();

		if (strcmp(word, "built") == 0)
			job->built_at = read_number();
		else if (strcmp(word, "source") == 0)
			APPEND(job->sources, job->source_count, read_field());
		else if (strcmp(word, "type") == 0)
			read_target(job);
		else
			has_more = false;
		free(word);
	}
}

static void free_target(struct patch_target *target)
{
	for (size_t i = 0; i < target->member_count; i++)
		free(target->members[i].name);
	for (size_t i = 0; i < target->edit_count; i++)
		free_edit(&target->edits[i]);
	free(target->members);
	free(target->edits);
	free(target->aliases);
	free(target->mismatch);
	free(target->path);
	free(target->name);
}

int main(void)
{
	struct patch_job job = { 0 };
	char *folder = realpath(".", NULL);
	bool is_done;

	if (!folder)
		return print_error("cannot find the current directory");
	job.folder = format_string("%s%s", folder, folder[1] ? "/" : "");
	free(folder);
	read_request(&job);
	examine_sources(&job);
	is_done = put_diff(&job);
	for (size_t i = 0; i < job.target_count; i++)
		free_target(&job.targets[i]);
	for (size_t i = 0; i < job.source_count; i++)
		free(job.sources[i]);
	free(job.targets);
	free(job.sources);
	free(job.folder);
	return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
