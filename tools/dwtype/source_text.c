#include "source_text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In bytes. docs/report.md states them. */
enum {
	LARGEST_FILE = 32 << 20,
	LARGEST_TOTAL = 256 << 20,
	LONGEST_LINE = 200,
};

enum {
	LINES_PER_MARK = 64
};

struct source_file {
	const char *path;
	char *text; /* up to the first NUL; NULL if the file cannot be had */
	time_t modified;
	const char **marks; /* where every LINES_PER_MARK-th line starts */
	size_t mark_count;
};

/* The path is untrusted: a device is not even opened, and a FIFO cannot block. */
static void read_text(struct source_files *files, struct source_file *file)
{
	struct stat status;
	ssize_t size;
	int fd;

	if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_size > LARGEST_FILE || files->bytes + status.st_size > LARGEST_TOTAL)
		return;
	fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return;
	file->text = checked(malloc(status.st_size + 1));
	size = read(fd, file->text, status.st_size);
	close(fd);
	file->text[size > 0 ? size : 0] = '\0';
	file->modified = status.st_mtime;
	files->bytes += status.st_size;
}

/* NULL after the last. As for a compiler, a line ends with LF, CRLF or CR. */
static const char *next_line(const char *line)
{
	line += strcspn(line, "\r\n");
	return *line ? line + 1 + (line[0] == '\r' && line[1] == '\n') : NULL;
}

static void mark_lines(struct source_file *file)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	const char *line = file->text;

	if (line && strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
		line += strlen(byte_order_mark);
	for (size_t i = 0; line; i++, line = next_line(line))
		if (i % LINES_PER_MARK == 0)
			APPEND(file->marks, file->mark_count, line);
}

static const struct source_file *find_file(struct source_files *files, const char *path)
{
	struct source_file file = { .path = path };

	for (size_t i = 0; i < files->count; i++)
		if (strcmp(files->items[i].path, path) == 0)
			return &files->items[i];
	read_text(files, &file);
	mark_lines(&file);
	APPEND(files->items, files->count, file);
	return &files->items[files->count - 1];
}

static const char *find_line(const struct source_file *file, uint32_t number)
{
	size_t mark = (number - 1) / LINES_PER_MARK;
	const char *line = mark < file->mark_count ? file->marks[mark] : NULL;

	for (size_t i = (number - 1) % LINES_PER_MARK; line && i > 0; i--)
		line = next_line(line);
	return line;
}

static char *trimmed_copy(const char *line)
{
	size_t whole, length;
	char *copy;

	line += strspn(line, " \t");
	whole = length = strcspn(line, "\r\n");
	if (whole == 0)
		return NULL;
	if (length > LONGEST_LINE) {
		/* Not within a UTF-8 character. */
		length = LONGEST_LINE;
		while (length > 0 && (line[length] & 0xc0) == 0x80)
			length--;
	}
	copy = format_string("%.*s%s", (int)length, line, length < whole ? "..." : "");
	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return copy;
}

char *source_text(struct source_files *files, const struct dwt_group *site, bool *is_newer)
{
	const struct source_file *file;
	struct stat module;
	const char *line;

	if (!site->file || !site->line)
		return NULL;
	file = find_file(files, site->file);
	line = find_line(file, site->line);
	if (!line)
		return NULL;
	*is_newer = site->module && stat(site->module, &module) == 0 &&
		    file->modified > module.st_mtime;
	return trimmed_copy(line);
}

void free_source_files(struct source_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		free(files->items[i].text);
		free(files->items[i].marks);
	}
	free(files->items);
}
