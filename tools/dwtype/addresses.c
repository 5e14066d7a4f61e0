#include "addresses.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

#define LONGEST_LINE 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t\v\f\r\n"
#define SEPARATORS BLANKS ",;\"'`"

struct list {
	const struct address_reader *reader;
	const char *unit; /* "line" or "argument" */
	size_t number;
	bool any_bad;
};

static enum dwt_status visit(const struct list *list, uint64_t address)
{
	return list->reader->visit(list->reader->data, &address);
}

static enum dwt_status refuse(struct list *list, const char *entry, const char *problem)
{
	print_error("%s %zu: '%.80s': %s", list->unit, list->number, entry, problem);
	list->any_bad = true;
	return list->reader->visit(list->reader->data, NULL);
}

/* The end of the number at the start of text, or NULL if none that fits 64 bits is there. */
static char *scan_number(const char *text, int base, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && end != text && !errno ? end : NULL;
}

static void trim_end(char *text, const char *unwanted)
{
	size_t length = strlen(text);

	while (length > 0 && strchr(unwanted, text[length - 1]))
		text[--length] = '\0';
}

/* Strips blanks, quotes, and the brackets of gdb's <main+4> and the kernel's [<ffff...>]. */
static char *unwrap(char *text)
{
	for (char *space = text; (space = strstr(space, NO_BREAK_SPACE));)
		memset(space, ' ', strlen(NO_BREAK_SPACE));
	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	text += strspn(text, SEPARATORS);
	if (strncmp(text, "=>", 2) == 0)
		text += 2 + strspn(text + 2, BLANKS);
	trim_end(text, SEPARATORS);
	if (strspn(text, "[<")) {
		text += strspn(text, "[<");
		trim_end(text, ">]:");
	}
	return text;
}

static bool ends_number(const char *rest)
{
	return !*rest || strchr(SEPARATORS "#", *rest) || (rest[0] == ':' && rest[1] != ':') ||
	       strncmp(rest, ">]", 2) == 0;
}

/* Whether what follows an address is a remark, or the rest of a line of disassembly. */
static bool is_commentary(const char *rest)
{
	return strspn(rest + strspn(rest, BLANKS), ":<>#") > 0;
}

static bool is_number_list(const char *text)
{
	uint64_t number;

	while (*text) {
		text = scan_number(text, 16, &number);
		if (!text || !ends_number(text))
			return false;
		if (is_commentary(text))
			break;
		text += strspn(text, SEPARATORS);
	}
	return true;
}

static enum dwt_status read_number_list(const struct list *list, const char *text)
{
	enum dwt_status status = DWT_OK;
	uint64_t address;

	while (status == DWT_OK && (text = scan_number(text, 16, &address))) {
		status = visit(list, address);
		if (is_commentary(text))
			break;
		text += strspn(text, SEPARATORS);
	}
	return status;
}

/* Decimal without 0x, as gdb prints it. The kernel adds "/SIZE [MODULE]". */
static bool scan_offset(const char *text, uint64_t *offset)
{
	const char *end;

	text += strspn(text, BLANKS);
	end = scan_number(text, strncasecmp(text, "0x", 2) == 0 ? 16 : 10, offset);
	return end && (!*end || *end == '/' || is_commentary(end));
}

static enum dwt_status find_name(const struct list *list, const char *text, size_t length,
				 uint64_t *address)
{
	enum dwt_status status = DWT_NOT_FOUND;
	char *name = checked(strndup(text, length));

	trim_end(name, BLANKS);
	if (list->reader->module && *name)
		status = dwt_module_find_symbol(list->reader->module, name, address);
	free(name);
	return status;
}

static enum dwt_status read_symbolic(struct list *list, const char *text)
{
	const char *plus = strrchr(text, '+');
	uint64_t address, offset = 0;
	enum dwt_status status;

	if (isdigit((unsigned char)*text) || !list->reader->module)
		return refuse(list, text, "not a hexadecimal address of at most 64 bits");
	/* A plus sign with no number after it belongs to the name, as in operator++. */
	if (plus && !isalnum((unsigned char)plus[1 + strspn(plus + 1, BLANKS)]))
		plus = NULL;
	if (plus && !scan_offset(plus + 1, &offset))
		return refuse(list, text, "bad offset; write it as +0x1c, or in decimal as +28");
	status = find_name(list, text, plus ? (size_t)(plus - text) : strlen(text), &address);
	if (status == DWT_NOT_FOUND)
		return refuse(list, text, "neither an address nor a symbol of this file");
	if (status != DWT_OK)
		return status;
	if (address + offset < address)
		return refuse(list, text, "the offset is too large");
	return visit(list, address + offset);
}

static enum dwt_status read_entry(struct list *list, char *entry)
{
	const char *text = unwrap(entry);
	uint64_t address;

	if (!*text || *text == '#')
		return DWT_OK;
	/* "add" is more likely a function than an address. */
	if (!text[strspn(text, "abcdefABCDEF")] &&
	    find_name(list, text, strlen(text), &address) == DWT_OK)
		return visit(list, address);
	return is_number_list(text) ? read_number_list(list, text) : read_symbolic(list, text);
}

static ssize_t flush_and_read(void *cookie, char *buffer, size_t size)
{
	(void)cookie;
	fflush(stdout);
	check_output();
	return read(STDIN_FILENO, buffer, size);
}

/* Lines end in LF, CRLF or CR. Stops with DWT_STOP, after a message, at what is not text. */
static enum dwt_status read_lines(struct list *list, FILE *input)
{
	static char line[LONGEST_LINE + 1];
	enum dwt_status status = DWT_OK;
	size_t length = 0;

	for (int byte = 0, previous = 0; status == DWT_OK && byte != EOF; previous = byte) {
		byte = getc_unlocked(input);
		if (byte == '\0') {
			print_error("line %zu: holds a NUL byte; save the list as ASCII or UTF-8",
				    list->number + 1);
			return DWT_STOP;
		}
		if (byte != '\n' && byte != '\r' && byte != EOF) {
			if (length < LONGEST_LINE)
				line[length] = byte;
			length++;
		} else if (byte != '\n' || previous != '\r') {
			list->number++;
			line[length < LONGEST_LINE ? length : LONGEST_LINE] = '\0';
			status = length <= LONGEST_LINE ? read_entry(list, line)
							: refuse(list, line, "longer than 64 KiB");
			length = 0;
		}
	}
	if (status == DWT_OK && ferror(input)) {
		print_error("standard input: cannot read: %s", strerror(errno));
		return DWT_STOP;
	}
	return status;
}

int read_addresses(const struct address_reader *reader, char **arguments, size_t count)
{
	struct list list = { .reader = reader, .unit = count ? "argument" : "line" };
	enum dwt_status status = DWT_OK;

	while (status == DWT_OK && list.number < count)
		status = read_entry(&list, arguments[list.number++]);
	if (count == 0) {
		const cookie_io_functions_t functions = { .read = flush_and_read };
		FILE *input = checked(fopencookie(NULL, "r", functions));

		status = read_lines(&list, input);
		fclose(input);
	}
	if (status == DWT_STOP)
		return EXIT_FAILURE;
	if (status != DWT_OK)
		return exit_status(reader->context, status);
	commit_output();
	return list.any_bad ? EXIT_FAILURE : EXIT_SUCCESS;
}
