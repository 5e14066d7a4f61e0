#include "comments.h"

#include <inttypes.h>

#include "cli.h"
#include "text.h"

void open_comments(struct comments *comments, const struct dwt_context *context,
		   struct dwt_module *module)
{
	struct dwt_comment comment = { .struct_size = sizeof(comment) };
	enum dwt_status status = dwt_commentary_open(module, &comments->commentary);
	size_t count = 0;

	if (status != DWT_OK && status != DWT_NOT_FOUND)
		print_warning("%s", dwt_context_error(context));
	while (status == DWT_OK &&
	       dwt_commentary_get(comments->commentary, count, &comment) == DWT_OK)
		APPEND(comments->is_shown, count, false);
}

static void put_comment(const struct dwt_comment *comment)
{
	set_style(STYLE_WARM);
	printf("    note: %s", comment->text);
	if (comment->column)
		printf(" (column %" PRIu32 ")", comment->column);
	set_style(STYLE_PLAIN);
	putchar('\n');
}

void put_comments(struct comments *comments, const char *file, uint32_t line)
{
	struct dwt_comment comment = { .struct_size = sizeof(comment) };

	if (!comments->commentary)
		return;
	for (size_t i = 0; dwt_commentary_find(comments->commentary, file, line, &i) == DWT_OK;
	     i++) {
		dwt_commentary_get(comments->commentary, i, &comment);
		put_comment(&comment);
		comments->is_shown[i] = true;
	}
}

void put_other_comments(const struct comments *comments)
{
	struct dwt_comment comment = { .struct_size = sizeof(comment) };
	const char *heading = "\nCommentary on lines without code:\n";

	if (!comments->commentary)
		return;
	for (size_t i = 0; dwt_commentary_get(comments->commentary, i, &comment) == DWT_OK; i++) {
		if (comments->is_shown[i])
			continue;
		printf("%s  ", heading);
		heading = "";
		put_text(stdout, comment.file);
		printf(":%" PRIu32 "\n", comment.line);
		put_comment(&comment);
	}
}

void close_comments(struct comments *comments)
{
	dwt_commentary_close(comments->commentary);
	free(comments->is_shown);
}
