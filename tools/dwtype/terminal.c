/* Colour, width, and making names and numbers easy on the eye. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"
#include "text.h"

#define ELLIPSIS "..."

enum {
	DEFAULT_WIDTH = 120,
	NARROWEST_WIDTH = 60,
	DEEPEST_ARGUMENTS_KEPT = 4,
	SHORTEST_NAME = 12,
};

bool is_terminal(int descriptor)
{
	const char *kind = getenv("TERM");

	return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

void set_style(enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0",	[STYLE_BOLD] = "0;1",  [STYLE_DIM] = "0;2",
		[STYLE_HOT] = "0;1;31", [STYLE_WARM] = "0;33", [STYLE_GOOD] = "0;32",
	};
	static bool decided, coloured;
	static enum style current;

	if (!decided) {
		const char *no_colour = getenv("NO_COLOR");

		coloured = is_terminal(STDOUT_FILENO) && !(no_colour && *no_colour);
		decided = true;
	}
	if (coloured && style != current)
		printf("\033[%sm", codes[style]);
	current = style;
}

enum style heat_style(double percent)
{
	if (percent >= 20)
		return STYLE_HOT;
	return percent >= 5 ? STYLE_WARM : STYLE_PLAIN;
}

size_t output_width(void)
{
	static long width;
	const char *columns;
	struct winsize window;

	if (width)
		return width;
	columns = getenv("COLUMNS");
	width = columns ? strtol(columns, NULL, 10) : 0;
	if (width <= 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
		width = window.ws_col;
	if (width <= 0)
		width = DEFAULT_WIDTH;
	if (width < NARROWEST_WIDTH)
		width = NARROWEST_WIDTH;
	return width;
}

/* Each argument list that is nested deeper than kept becomes <...>, if that is shorter. */
static char *without_deep_arguments(const char *name, size_t kept)
{
	char *copy = checked(strdup(name)), *end = copy, *list = NULL;
	size_t depth = 0;

	for (const char *next = name; *next; next++) {
		bool closes = *next == '>' && depth > 0 && next[-1] != '-';

		if (closes && --depth == kept && list && end - list > (ptrdiff_t)strlen(ELLIPSIS))
			end = mempcpy(list, ELLIPSIS, strlen(ELLIPSIS));
		*end++ = *next;
		if (*next == '<' && depth++ == kept)
			list = end;
	}
	*end = '\0';
	return copy;
}

static char *without_scopes(const char *name)
{
	char *copy = checked(strdup(name)), *end = copy, *word = copy;

	for (const char *next = name; *next; next++) {
		if (end > word && next[0] == ':' && next[1] == ':') {
			end = word;
			next++;
			continue;
		}
		*end++ = *next;
		if (!isalnum((unsigned char)*next) && *next != '_')
			word = end;
	}
	*end = '\0';
	return copy;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The end of a qualified name says most, so it gets two thirds. */
static char *without_middle(const char *name, size_t width)
{
	size_t room = width - strlen(ELLIPSIS), head = room / 3;
	const char *tail = name + strlen(name) - (room - head);

	while (head > 0 && continues_character(name[head]))
		head--;
	while (continues_character(*tail))
		tail++;
	return format_string("%.*s" ELLIPSIS "%s", (int)head, name, tail);
}

char *shortened_name(const char *name, size_t width)
{
	char *copy = printable_copy(name);

	/* Callers subtract from a width, which can leave nothing or less. */
	if ((ptrdiff_t)width < SHORTEST_NAME)
		width = SHORTEST_NAME;
	for (int kept = DEEPEST_ARGUMENTS_KEPT; put_text(NULL, copy) > width; kept--) {
		char *shorter;

		if (kept >= 0)
			shorter = without_deep_arguments(copy, kept);
		else
			shorter = kept == -1 ? without_scopes(copy) : without_middle(copy, width);
		free(copy);
		copy = shorter;
	}
	return copy;
}

size_t put_shortened(const char *name, size_t width)
{
	char *shortened = shortened_name(name, width);
	size_t columns = put_text(stdout, shortened);

	free(shortened);
	return columns;
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

struct number_text with_commas(uint64_t number)
{
	struct number_text result;
	char digits[24], *end = result.text;
	int count = snprintf(digits, sizeof(digits), "%" PRIu64, number);

	for (int i = 0; i < count; i++) {
		if (i > 0 && (count - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	*end = '\0';
	return result;
}

double percent_of(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
