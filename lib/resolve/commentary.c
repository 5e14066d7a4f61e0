/* A module's .info section as comments that can be found by line. */
#include <dwtype/commentary.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/sized.h"
#include "base/vec.h"
#include "format/info.h"
#include "resolve/module.h"

enum {
	PHASE_SHIFT = 24,
	LINE_SHIFT = 32,
};

struct dwt_commentary {
	struct environment *env;
	VEC(struct dwt_comment) comments;
	VEC(uint64_t) by_line; /* sorted: the line above LINE_SHIFT, the comment's index below */
};

static void word_comment(const struct dwt_comment *comment, char *text, size_t capacity)
{
	static const char *const phases[] = { "compiler", "f77", "C", "C++", "f95", "iropt" };
	static const char *const f95[] = {
		[DWT_F95_COPY_IN] = "is copied in",
		[DWT_F95_COPY_OUT] = "is copied out",
		[DWT_F95_COPY_IN_OUT] = "is copied in and out",
		[DWT_F95_MISALIGNED_COMMON] = "variables in a COMMON block are poorly aligned",
		[DWT_F95_LOOP_NEVER_RUNS] = "the DO loop never runs",
	};
	uint32_t message = comment->message;

	if (comment->phase != DWT_PHASE_F95 || !message || message >= ARRAY_SIZE(f95))
		snprintf(text, capacity, "%s message %" PRIu32,
			 phases[comment->phase < ARRAY_SIZE(phases) ? comment->phase : 0], message);
	else if (message > DWT_F95_COPY_IN_OUT)
		snprintf(text, capacity, "%s", f95[message]);
	else if (comment->argument)
		snprintf(text, capacity, "argument %" PRId32 " %s", comment->argument,
			 f95[message]);
	else
		snprintf(text, capacity, "an argument %s", f95[message]);
}

static enum dwt_status add_comment(void *data, const struct info_entry *entry)
{
	struct dwt_commentary *commentary = data;
	struct pool *strings = &commentary->env->strings;
	struct dwt_comment comment = {
		.file = dwi_pool_string(strings, entry->file),
		.line = entry->line,
		.column = entry->column,
		.phase = entry->message >> PHASE_SHIFT ? entry->message >> PHASE_SHIFT
						       : entry->block_phase,
		.message = entry->message & ((1U << PHASE_SHIFT) - 1),
		.argument = entry->argument,
	};
	uint64_t key = (uint64_t)entry->line << LINE_SHIFT | commentary->comments.count;
	char text[64];

	word_comment(&comment, text, sizeof(text));
	comment.text = dwi_pool_string(strings, text);
	if (!comment.file || !comment.text || !VEC_PUSH(&commentary->by_line, key) ||
	    !VEC_PUSH(&commentary->comments, comment))
		return FAIL_NO_MEMORY(commentary->env);
	return DWT_OK;
}

enum dwt_status dwt_commentary_open(struct dwt_module *module, struct dwt_commentary **commentary)
{
	struct image *image = dwi_module_image(module);
	struct environment *env = dwi_image_environment(image);
	struct image_section section;
	struct dwt_commentary *opened;
	enum dwt_status status;

	*commentary = NULL;
	TRY(dwi_image_find_section(image, COMMENTARY_SECTION, &section));
	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return FAIL_NO_MEMORY(env);
	opened->env = env;
	status = dwi_info_walk(env, dwi_image_info(image)->path, section.bytes,
			       section.bytes ? section.size : 0, add_comment, opened);
	if (status != DWT_OK || !opened->comments.count) {
		dwt_commentary_close(opened);
		return status == DWT_OK ? DWT_NOT_FOUND : status;
	}
	VEC_SORT(&opened->by_line, dwi_compare_keys);
	*commentary = opened;
	return DWT_OK;
}

void dwt_commentary_close(struct dwt_commentary *commentary)
{
	if (!commentary)
		return;
	VEC_FREE(&commentary->comments);
	VEC_FREE(&commentary->by_line);
	free(commentary);
}

enum dwt_status dwt_commentary_get(const struct dwt_commentary *commentary, size_t index,
				   struct dwt_comment *comment)
{
	if (index >= commentary->comments.count)
		return DWT_NOT_FOUND;
	return SIZED_WRITE(&commentary->comments.items[index], comment);
}

/* A leading "./" or "../" says nothing without the directory that the compiler ran in. */
static const char *without_dots(const char *path)
{
	while (strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0)
		path = strchr(path, '/') + 1;
	return path;
}

static bool ends_with_path(const char *path, const char *tail)
{
	size_t length = strlen(path), tail_length = strlen(tail);

	return tail_length <= length && strcmp(path + length - tail_length, tail) == 0 &&
	       (tail_length == length || path[length - tail_length - 1] == '/');
}

enum dwt_status dwt_commentary_find(const struct dwt_commentary *commentary, const char *file,
				    uint32_t line, size_t *index)
{
	const uint64_t *keys = commentary->by_line.items;
	size_t count = commentary->by_line.count, next = 0;
	uint64_t first = (uint64_t)line << LINE_SHIFT | MIN(*index, count);

	if (first)
		next = dwi_count_at_most(keys, count, sizeof(*keys), first - 1);
	file = without_dots(file);
	for (; next < count && keys[next] >> LINE_SHIFT == line; next++) {
		const char *own =
			without_dots(commentary->comments.items[(uint32_t)keys[next]].file);

		if (ends_with_path(file, own) || ends_with_path(own, file)) {
			*index = (uint32_t)keys[next];
			return DWT_OK;
		}
	}
	return DWT_NOT_FOUND;
}
