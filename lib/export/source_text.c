#include "export/source_text.h"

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

struct source_text {
	const char *path;
	char *text; /* up to the first NUL; NULL if the file cannot be had */
	time_t modified;
	VEC(const char *) marks; /* where every LINES_PER_MARK-th line starts */
};

/* The path is untrusted: a device is not even opened, and a FIFO cannot block. */
static void read_text(struct writer *out, struct source_files *files, struct source_text *file)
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
	file->text = malloc(status.st_size + 1);
	size = file->text ? read(fd, file->text, status.st_size) : 0;
	close(fd);
	if (!dwi_check_memory(out, file->text))
		return;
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

static void mark_lines(struct writer *out, struct source_text *file)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	const char *line = file->text;

	if (line && strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
		line += strlen(byte_order_mark);
	for (size_t i = 0; line; i++, line = next_line(line))
		if (i % LINES_PER_MARK == 0)
			dwi_check_memory(out, VEC_PUSH(&file->marks, line));
}

static const struct source_text *find_file(struct writer *out, struct source_files *files,
					   const char *path)
{
	struct source_text *added;

	VEC_FOR_EACH(file, &files->read)
		if (strcmp(file->path, path) == 0)
			return file;
	if (!dwi_check_memory(out, VEC_PUSH(&files->read, (struct source_text){ .path = path })))
		return NULL;
	added = &files->read.items[files->read.count - 1];
	read_text(out, files, added);
	mark_lines(out, added);
	return added;
}

static const char *find_line(const struct source_text *file, uint32_t number)
{
	size_t mark = (number - 1) / LINES_PER_MARK;
	const char *line = mark < file->marks.count ? file->marks.items[mark] : NULL;

	for (size_t i = (number - 1) % LINES_PER_MARK; line && i > 0; i--)
		line = next_line(line);
	return line;
}

static const char *trimmed_copy(struct writer *out, const char *line)
{
	size_t whole, length;
	char copy[LONGEST_LINE + 1];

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
	snprintf(copy, sizeof(copy), "%.*s", (int)length, line);
	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return dwi_format(out, "%s%s", copy, length < whole ? "..." : "");
}

const char *dwi_source_text(struct writer *out, struct source_files *files,
			    const struct dwt_group *site, bool *is_newer)
{
	const struct source_text *file;
	struct stat module;
	const char *line;

	if (!site->file || !site->line)
		return NULL;
	file = find_file(out, files, site->file);
	line = file ? find_line(file, site->line) : NULL;
	if (!line)
		return NULL;
	*is_newer = site->module && stat(site->module, &module) == 0 &&
		    file->modified > module.st_mtime;
	return trimmed_copy(out, line);
}

void dwi_source_files_free(struct source_files *files)
{
	VEC_FOR_EACH(file, &files->read) {
		free(file->text);
		VEC_FREE(&file->marks);
	}
	VEC_FREE(&files->read);
}
