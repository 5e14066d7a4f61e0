/* Colour, width, and making numbers easy on the eye. */
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"
#include "text.h"

enum {
	DEFAULT_WIDTH = 120,
	NARROWEST_WIDTH = 60,
};

bool is_terminal(int descriptor)
{
	const char *kind = getenv("TERM");

	return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

bool output_has_colour(void)
{
	const char *no_colour = getenv("NO_COLOR");

	return is_terminal(STDOUT_FILENO) && !(no_colour && *no_colour);
}

void set_style(enum text_style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0",	[STYLE_BOLD] = "0;1",  [STYLE_DIM] = "0;2",
		[STYLE_HOT] = "0;1;31", [STYLE_WARM] = "0;33", [STYLE_GOOD] = "0;32",
	};
	static bool decided, coloured;
	static enum text_style current;

	if (!decided) {
		coloured = output_has_colour();
		decided = true;
	}
	if (coloured && style != current)
		printf("\033[%sm", codes[style]);
	current = style;
}

enum text_style heat_style(double percent)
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
