#include "format/callgrind.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define RIGHT_COMMAND                                                                              \
	"`dwtype record --simulate`, or `valgrind --tool=callgrind --dump-instr=yes "              \
	"--cache-sim=yes`"
#define LARGEST_FILE (UINT64_C(1) << 30)
#define LARGEST_TOTAL (UINT64_C(1) << 50)

enum {
	MOST_COSTS = 1 << 23,
	MOST_COLUMNS = 64,
	LINE_CAPACITY = PATH_MAX + 64, /* only names that we do not read are longer */
	LARGEST_CACHE_LINE = 4096,
};

static const char *const event_names[CALLGRIND_EVENTS] = { "Dr",   "Dw",   "D1mr",
							   "D1mw", "DLmr", "DLmw" };

struct callgrind_parser {
	struct environment *env;
	const char *path;
	struct callgrind_file *file;
	size_t line_number;

	/* What the header says. */
	size_t position_count; /* 0 unless the first is an instruction's address */
	size_t column_count;
	enum callgrind_event columns[MOST_COLUMNS]; /* CALLGRIND_EVENTS for one that is not ours */

	/* Both lead to the index of an object, in the arena. */
	struct map by_number, by_path;
	struct arena arena;

	const size_t *object;
	uint64_t address;
	bool is_at_transfer; /* the next line is about a call or jump, and no cost of its own */
	bool has_totals;     /* for all the costs so far */
	uint64_t sums[CALLGRIND_EVENTS], totals[CALLGRIND_EVENTS];
};

const char *dwi_callgrind_event_name(enum callgrind_event event)
{
	return event_names[event];
}

static bool take(const char **text, const char *prefix)
{
	bool is_there = dwi_starts_with(*text, prefix);

	*text += is_there ? strlen(prefix) : 0;
	*text += is_there ? strspn(*text, " \t") : 0;
	return is_there;
}

bool dwi_is_callgrind_file(struct environment *env, const char *path)
{
	char start[32] = "";
	const char *text = start;
	struct stat info;
	int fd;

	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
	    dwi_open_regular(env, path, &fd, &info) != DWT_OK)
		return false;
	if (read(fd, start, sizeof(start) - 1) < 0)
		*start = '\0';
	close(fd);
	take(&text, BYTE_ORDER_MARK);
	return take(&text, "# callgrind format") || take(&text, "version:") || take(&text, "desc:");
}

static enum dwt_status fail_at_line(const struct callgrind_parser *parser, const char *cause)
{
	return FAIL(parser->env, DWT_MALFORMED, "%s: line %zu: %s; simulate or copy it again",
		    parser->path, parser->line_number, cause);
}

/* Takes a decimal or hexadecimal number, and the blanks after it. */
static bool take_number(const char **text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, dwi_starts_with(*text, "0x") ? 16 : 10);
	*text = end + strspn(end, " \t");
	return errno == 0;
}

/* A position is whole, or relative to the last one. */
static bool take_position(const char **text, uint64_t *position)
{
	bool is_after, is_before;
	uint64_t number;

	if (take(text, "*"))
		return true;
	is_after = take(text, "+");
	is_before = !is_after && take(text, "-");
	if (!take_number(text, &number))
		return false;
	*position = is_after ? *position + number : is_before ? *position - number : number;
	return true;
}

/* Zeros at the end of a line are left out. */
static bool parse_counts(const struct callgrind_parser *parser, const char *text, uint64_t *counts)
{
	for (size_t column = 0; *text; column++) {
		uint64_t count;

		if (column == parser->column_count || !take_number(&text, &count))
			return false;
		if (parser->columns[column] != CALLGRIND_EVENTS)
			counts[parser->columns[column]] = count;
	}
	return true;
}

static enum dwt_status add_cost(struct callgrind_parser *parser, struct callgrind_cost cost)
{
	bool touches_data = false;

	for (size_t i = 0; i < CALLGRIND_EVENTS; i++) {
		if (cost.counts[i] > LARGEST_TOTAL - parser->sums[i])
			return fail_at_line(parser, "the counts are too large to be true");
		parser->sums[i] += cost.counts[i];
		touches_data |= cost.counts[i] != 0;
	}
	if (!touches_data)
		return DWT_OK;
	if (parser->file->costs.count == MOST_COSTS)
		return FAIL(parser->env, DWT_UNSUPPORTED,
			    "%s: more than %d lines count data accesses; simulate less of the "
			    "program, with --toggle-collect",
			    parser->path, MOST_COSTS);
	return VEC_PUSH(&parser->file->costs, cost) ? DWT_OK : FAIL_NO_MEMORY(parser->env);
}

static enum dwt_status parse_cost(struct callgrind_parser *parser, const char *text)
{
	struct callgrind_cost cost = { .address = parser->address };
	uint64_t other = 0;
	bool is_sound;

	if (!parser->column_count || !parser->object)
		return fail_at_line(parser, "a cost comes before its events or its object");
	is_sound = take_position(&text, &cost.address);
	for (size_t i = 1; is_sound && i < parser->position_count; i++)
		is_sound = take_position(&text, &other);
	if (!is_sound || !parse_counts(parser, text, cost.counts))
		return fail_at_line(parser, "not a position followed by counts");
	parser->has_totals = false;
	/* Callgrind does not take such a line as the base of the next position. */
	if (parser->is_at_transfer) {
		parser->is_at_transfer = false;
		return DWT_OK;
	}
	parser->address = cost.address;
	cost.object = *parser->object;
	return add_cost(parser, cost);
}

static enum dwt_status intern_object(struct callgrind_parser *parser, const char *name,
				     size_t **index)
{
	struct callgrind_object object = { dwi_pool_string(&parser->env->strings, name) };
	size_t count = parser->file->objects.count;

	if (!object.path)
		return FAIL_NO_MEMORY(parser->env);
	*index = dwi_map_get(&parser->by_path, (uintptr_t)object.path);
	if (*index)
		return DWT_OK;
	if (count == CALLGRIND_MOST_OBJECTS)
		return FAIL(parser->env, DWT_UNSUPPORTED,
			    "%s: it names more than %d programs and libraries", parser->path,
			    CALLGRIND_MOST_OBJECTS);
	*index = dwi_arena_copy(&parser->arena, &count, sizeof(count));
	if (!*index || !dwi_map_put(&parser->by_path, (uintptr_t)object.path, *index) ||
	    !VEC_PUSH(&parser->file->objects, object))
		return FAIL_NO_MEMORY(parser->env);
	return DWT_OK;
}

/* "(7) name" gives a name its number, and "(7)" repeats it. A callee's may be the first. */
static enum dwt_status parse_object(struct callgrind_parser *parser, const char *text,
				    bool is_callee)
{
	bool has_number = take(&text, "(");
	uint64_t number = 0;
	size_t *index;

	if (has_number && !(take_number(&text, &number) && take(&text, ")")))
		return fail_at_line(parser, "an object's number is damaged");
	if (*text)
		TRY(intern_object(parser, text, &index));
	else if (!has_number || !(index = dwi_map_get(&parser->by_number, number)))
		return fail_at_line(parser, "an object has no name");
	if (has_number && !dwi_map_put(&parser->by_number, number, index))
		return FAIL_NO_MEMORY(parser->env);
	if (!is_callee)
		parser->object = index;
	return DWT_OK;
}

static size_t take_word(const char **text)
{
	size_t length = strcspn(*text, " \t");

	*text += length + strspn(*text + length, " \t");
	return length;
}

static enum dwt_status parse_positions(struct callgrind_parser *parser, const char *text)
{
	parser->position_count = 0;
	if (dwi_starts_with(text, "instr"))
		while (take_word(&text))
			parser->position_count++;
	return DWT_OK;
}

/* This line follows that of the positions, and ends the header. */
static enum dwt_status parse_events(struct callgrind_parser *parser, const char *text)
{
	bool has_data = false;

	for (parser->column_count = 0; *text; parser->column_count++) {
		const char *word = text;
		size_t length = take_word(&text);
		enum callgrind_event event = 0;

		if (parser->column_count == MOST_COLUMNS)
			return fail_at_line(parser, "too many events");
		while (event < CALLGRIND_EVENTS && (strlen(event_names[event]) != length ||
						    !dwi_starts_with(word, event_names[event])))
			event++;
		parser->columns[parser->column_count] = event;
		has_data |= event != CALLGRIND_EVENTS;
	}
	if (parser->position_count && has_data)
		return DWT_OK;
	return FAIL(parser->env, DWT_UNSUPPORTED, "%s: %s; use " RIGHT_COMMAND, parser->path,
		    parser->position_count ? "no data accesses, since --cache-sim=yes was missing"
					   : "no instruction addresses, since --dump-instr=yes was "
					     "missing or the tool was cachegrind");
}

/* Each part of a file ends with the sum of its costs, which shows a line that is lost. */
static enum dwt_status parse_totals(struct callgrind_parser *parser, const char *text)
{
	uint64_t counts[CALLGRIND_EVENTS] = { 0 };

	if (!parser->column_count || !parse_counts(parser, text, counts))
		return fail_at_line(parser, "the totals are damaged");
	for (size_t i = 0; i < CALLGRIND_EVENTS; i++) {
		if (counts[i] != parser->sums[i] - parser->totals[i])
			return fail_at_line(parser, "the costs do not add up to these totals");
		parser->totals[i] = parser->sums[i];
	}
	parser->has_totals = true;
	return DWT_OK;
}

/* As in "32768 B, 64 B, 8-way associative". */
static enum dwt_status parse_cache(struct callgrind_parser *parser, const char *text,
				   const char **description)
{
	uint64_t size, line, ways;
	char words[128];

	if (!take_number(&text, &size) || !take(&text, "B,") || !take_number(&text, &line) ||
	    !take(&text, "B,") || line > LARGEST_CACHE_LINE || (line & (line - 1)))
		return DWT_OK;
	if (!take_number(&text, &ways))
		ways = 1;
	parser->file->line_size = line;
	snprintf(words, sizeof(words), "%" PRIu64 " KiB, %" PRIu64 "-way", size / 1024, ways);
	*description = dwi_pool_string(&parser->env->strings, words);
	return *description ? DWT_OK : FAIL_NO_MEMORY(parser->env);
}

static enum dwt_status parse_header(struct callgrind_parser *parser, const char *text)
{
	uint64_t number;

	if (take(&text, "positions:"))
		return parse_positions(parser, text);
	if (take(&text, "events:"))
		return parse_events(parser, text);
	if (take(&text, "totals:"))
		return parse_totals(parser, text);
	if (take(&text, "desc: D1 cache:"))
		return parse_cache(parser, text, &parser->file->first_cache);
	if (take(&text, "desc: LL cache:"))
		return parse_cache(parser, text, &parser->file->last_cache);
	if (take(&text, "version:") && !(take_number(&text, &number) && number <= 1))
		return FAIL(parser->env, DWT_UNSUPPORTED,
			    "%s: not version 1 of callgrind's format; upgrade dwtype",
			    parser->path);
	if (take(&text, "pid:") && take_number(&text, &number) && number <= INT32_MAX)
		parser->file->pid = (int32_t)number;
	return DWT_OK;
}

/* Lines that name functions and source files are passed over: the debug information has those. */
static enum dwt_status parse_line(struct callgrind_parser *parser, const char *text, bool is_whole)
{
	bool is_cost = *text && strchr("0123456789+-*", *text);
	bool is_callee = take(&text, "cob="), is_object = is_callee || take(&text, "ob=");

	if ((is_cost || is_object) && !is_whole)
		return fail_at_line(parser, "too long, or not text");
	if (is_object)
		return parse_object(parser, text, is_callee);
	if (is_cost)
		return parse_cost(parser, text);
	if (take(&text, "calls=") || take(&text, "jump=") || take(&text, "jcnd="))
		parser->is_at_transfer = true;
	else
		return parse_header(parser, text);
	return DWT_OK;
}

static enum dwt_status parse_lines(struct callgrind_parser *parser, const char *bytes, size_t size)
{
	for (size_t start = 0; start < size;) {
		const char *end = memchr(bytes + start, '\n', size - start);
		size_t length = end ? (size_t)(end - bytes) - start : size - start, kept;
		char line[LINE_CAPACITY];
		const char *text = line;

		kept = MIN(length, sizeof(line) - 1);
		memcpy(line, bytes + start, kept);
		while (kept && line[kept - 1] == '\r')
			kept--;
		line[kept] = '\0';
		if (parser->line_number++ == 0)
			take(&text, BYTE_ORDER_MARK);
		TRY(parse_line(parser, text, length < sizeof(line) && strlen(line) == kept));
		start += length + 1;
	}
	/* The file is in order of function, so a part of it would leave some out altogether. */
	return parser->has_totals ? DWT_OK : fail_at_line(parser, "cut short before the totals");
}

enum dwt_status dwi_callgrind_read(struct environment *env, const char *path,
				   struct callgrind_file *file)
{
	struct callgrind_parser parser = { .env = env, .path = path, .file = file };
	struct file_view view = { 0 };
	enum dwt_status status;
	struct stat info;

	TRY(dwi_view_file(env, path, &view));
	file->written = stat(path, &info) == 0 ? dwi_nanoseconds(info.st_mtim) : 0;
	if (view.size > LARGEST_FILE)
		status = FAIL(env, DWT_UNSUPPORTED,
			      "%s: larger than 1 GiB; simulate less of the program, with "
			      "--toggle-collect",
			      path);
	else
		status = parse_lines(&parser, view.bytes, view.size);
	dwi_map_free(&parser.by_number);
	dwi_map_free(&parser.by_path);
	dwi_arena_free(&parser.arena);
	dwi_view_close(&view);
	return status;
}

void dwi_callgrind_free(struct callgrind_file *file)
{
	VEC_FREE(&file->objects);
	VEC_FREE(&file->costs);
}
