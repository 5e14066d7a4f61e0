/* The text of source lines, from the files that debug information names. */
#include <dwtype/export.h>

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "base/vec.h"

/* In bytes. docs/report.md states them. */
enum {
	LARGEST_FILE = 32 << 20,
	LARGEST_TOTAL = 256 << 20,
	LONGEST_LINE = 200,
};

enum {
	LINES_PER_MARK = 64,
	TAB_WIDTH = 4,
	DEEPEST_INDENT = 80,
};

struct source_text {
	char *path;
	char *text; /* up to the first NUL; NULL if the file cannot be had */
	time_t modified;
	VEC(const char *) marks; /* where every LINES_PER_MARK-th line starts */
};

struct dwt_sources {
	VEC(struct source_text) read;
	size_t bytes;
	char line[DEEPEST_INDENT + LONGEST_LINE + TAB_WIDTH + sizeof("...")];
};

enum dwt_status dwt_sources_create(struct dwt_sources **sources)
{
	*sources = calloc(1, sizeof(**sources));
	return *sources ? DWT_OK : DWT_NO_MEMORY;
}

static void free_text(struct source_text *file)
{
	free(file->path);
	free(file->text);
	VEC_FREE(&file->marks);
}

void dwt_sources_destroy(struct dwt_sources *sources)
{
	if (!sources)
		return;
	VEC_FOR_EACH(file, &sources->read)
		free_text(file);
	VEC_FREE(&sources->read);
	free(sources);
}

/* The path is untrusted: a device is not even opened, and a FIFO cannot block. */
static enum dwt_status read_text(struct dwt_sources *sources, struct source_text *file)
{
	struct stat status;
	ssize_t size;
	int fd;

	if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_size > LARGEST_FILE || sources->bytes + status.st_size > LARGEST_TOTAL)
		return DWT_OK;
	fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return DWT_OK;
	file->text = malloc(status.st_size + 1);
	size = file->text ? read(fd, file->text, status.st_size) : 0;
	close(fd);
	if (!file->text)
		return DWT_NO_MEMORY;
	file->text[size > 0 ? size : 0] = '\0';
	file->modified = status.st_mtime;
	sources->bytes += status.st_size;
	return DWT_OK;
}

/* NULL after the last. As for a compiler, a line ends with LF, CRLF or CR. */
static const char *next_line(const char *line)
{
	line += strcspn(line, "\r\n");
	return *line ? line + 1 + (line[0] == '\r' && line[1] == '\n') : NULL;
}

static bool mark_lines(struct source_text *file)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	const char *line = file->text;

	if (line && strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
		line += strlen(byte_order_mark);
	for (size_t i = 0; line; i++, line = next_line(line))
		if (i % LINES_PER_MARK == 0 && !VEC_PUSH(&file->marks, line))
			return false;
	return true;
}

/* NULL when out of memory. */
static const struct source_text *find_file(struct dwt_sources *sources, const char *path)
{
	struct source_text added = { 0 };

	VEC_FOR_EACH(file, &sources->read)
		if (strcmp(file->path, path) == 0)
			return file;
	added.path = strdup(path);
	if (added.path && read_text(sources, &added) == DWT_OK && mark_lines(&added) &&
	    VEC_PUSH(&sources->read, added))
		return &sources->read.items[sources->read.count - 1];
	free_text(&added);
	return NULL;
}

static const char *find_line(const struct source_text *file, uint32_t number)
{
	size_t mark = (number - 1) / LINES_PER_MARK;
	const char *line = mark < file->marks.count ? file->marks.items[mark] : NULL;

	for (size_t i = (number - 1) % LINES_PER_MARK; line && i > 0; i--)
		line = next_line(line);
	return line;
}

static void copy_line(char *copy, const char *line)
{
	const char *end = line + strcspn(line, "\r\n");
	size_t length = 0, limit;

	for (; *line == ' ' || *line == '\t'; line++)
		length = MIN(length + (*line == ' ' ? 1 : TAB_WIDTH - length % TAB_WIDTH),
			     DEEPEST_INDENT);
	memset(copy, ' ', length);
	for (limit = length + LONGEST_LINE; line < end && length < limit; line++) {
		do
			copy[length++] = (char)(*line == '\t' ? ' ' : *line);
		while (*line == '\t' && length % TAB_WIDTH);
	}
	/* Not within a UTF-8 character. */
	for (; line < end && length > 0 && (*line & 0xc0) == 0x80; line--)
		length--;
	snprintf(copy + length, sizeof("..."), "%s", line < end ? "..." : "");
}

enum dwt_status dwt_sources_line(struct dwt_sources *sources, const char *file, uint32_t line,
				 const char *module, const char **text, bool *is_newer)
{
	const struct source_text *source;
	struct stat status;
	const char *start;

	if (!file || !line)
		return DWT_NOT_FOUND;
	source = find_file(sources, file);
	if (!source)
		return DWT_NO_MEMORY;
	start = find_line(source, line);
	if (!start)
		return DWT_NOT_FOUND;
	copy_line(sources->line, start);
	*text = sources->line;
	*is_newer = module && stat(module, &status) == 0 && source->modified > status.st_mtime;
	return DWT_OK;
}
