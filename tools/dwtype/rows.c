#include "rows.h"

#include <inttypes.h>

#include "cli.h"
#include "text.h"

#define BAD_ADDRESS "bad-address"

enum column {
	COLUMN_PC,
	COLUMN_STATUS,
	COLUMN_TYPE,
	COLUMN_OFFSET,
	COLUMN_MEMBER,
	COLUMN_SIZE,
	COLUMN_ACCESS,
	COLUMN_VARIABLE,
	COLUMN_EVIDENCE,
	COLUMN_FUNCTION,
	COLUMN_FILE,
	COLUMN_LINE,
	/* JSON leaves those from here on out when they have no value. */
	COLUMN_BIT_OFFSET,
	COLUMN_BIT_SIZE,
	COLUMN_COUNT,
};

static const char *const column_names[COLUMN_COUNT] = {
	"pc",	    "status",	"type",	    "offset", "member", "size",	      "access",
	"variable", "evidence", "function", "file",   "line",	"bit_offset", "bit_size",
};

/* Text, a number, or neither. */
struct row_cell {
	const char *text;
	bool is_number;
	uint64_t number;
};

static struct row_cell number_cell(bool known, uint64_t number)
{
	return (struct row_cell){ .is_number = known, .number = number };
}

static void fill_cells(struct row_cell *cells, const struct dwt_access *access)
{
	cells[COLUMN_STATUS].text = dwt_reason_name(access->reason);
	cells[COLUMN_SIZE] = number_cell(access->size, access->size);
	if (access->direction != DWT_DIRECTION_NONE)
		cells[COLUMN_ACCESS].text = dwt_direction_name(access->direction);
	cells[COLUMN_FUNCTION].text = access->function;
	cells[COLUMN_FILE].text = access->file;
	cells[COLUMN_LINE] = number_cell(access->line, access->line);
	if (!access->type)
		return;
	cells[COLUMN_TYPE].text = dwt_type_name(access->type);
	cells[COLUMN_OFFSET] = number_cell(true, access->offset);
	cells[COLUMN_MEMBER].text = access->member;
	cells[COLUMN_VARIABLE].text = access->variable;
	cells[COLUMN_EVIDENCE].text = dwt_evidence_name(access->evidence);
	cells[COLUMN_BIT_OFFSET] = number_cell(access->bit_size, access->bit_offset);
	cells[COLUMN_BIT_SIZE] = number_cell(access->bit_size, access->bit_size);
}

/* Leaves the object open. */
static void put_json_cells(const struct row_cell *cells)
{
	for (int column = 0; column < COLUMN_COUNT; column++) {
		if (column >= COLUMN_BIT_OFFSET && !cells[column].is_number)
			break;
		fputs(column ? ",\"" : "{\"", stdout);
		fputs(column_names[column], stdout);
		fputs("\":", stdout);
		if (cells[column].is_number)
			printf("%" PRIu64, cells[column].number);
		else
			put_json_string(cells[column].text);
	}
}

static void put_json_owner(const struct dwt_owner *owner)
{
	const char *const fields[][2] = {
		{ "type", owner->type ? dwt_type_name(owner->type) : NULL },
		{ "member", owner->member },
		{ "variable", owner->variable },
		{ "function", owner->function },
		{ "part", dwt_part_name(owner->part) },
	};

	fputs(",\"owner\":{\"name\":", stdout);
	put_json_string(owner->name);
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (!fields[i][1])
			continue;
		printf(",\"%s\":", fields[i][0]);
		put_json_string(fields[i][1]);
	}
	putchar('}');
}

static void put_json_inlining(const struct dwt_position *first)
{
	fputs(",\"inlined_at\":[", stdout);
	for (const struct dwt_position *call = first; call; call = call->inlined_at) {
		fputs(call == first ? "{\"function\":" : ",{\"function\":", stdout);
		put_json_string(call->function);
		fputs(",\"file\":", stdout);
		put_json_string(call->file);
		printf(call->line ? ",\"line\":%" PRIu32 "}" : ",\"line\":null}", call->line);
	}
	putchar(']');
}

static void put_json_extras(const struct dwt_access *access, size_t operand, size_t operands)
{
	if (access->members) {
		fputs(",\"members\":[", stdout);
		for (size_t i = 0; access->members[i]; i++) {
			fputs(i ? "," : "", stdout);
			put_json_string(access->members[i]);
		}
		putchar(']');
	}
	if (access->reason != DWT_REASON_OK && access->size)
		printf(",\"displacement\":%" PRId64, access->displacement);
	if (access->flags & DWT_ACCESS_INDEXED)
		fputs(",\"indexed\":true", stdout);
	if (access->flags & DWT_ACCESS_ATOMIC)
		fputs(",\"atomic\":true", stdout);
	if (access->flags & DWT_ACCESS_FOR_WRITE)
		fputs(",\"for_write\":true", stdout);
	if (operands > 1)
		printf(",\"operand\":%zu,\"operands\":%zu", operand, operands);
	if (access->owner)
		put_json_owner(access->owner);
	if (access->inlined_at)
		put_json_inlining(access->inlined_at);
}

static void put_csv_cells(const struct row_printer *printer, const struct row_cell *cells,
			  size_t operand, uint64_t access_pc)
{
	put_csv(printer->build_id);
	for (int column = 0; column < COLUMN_COUNT; column++) {
		putchar(',');
		if (cells[column].is_number)
			printf("%" PRIu64, cells[column].number);
		else
			put_csv(cells[column].text);
	}
	printf(",%zu", operand);
	if (printer->skid)
		printf(",0x%" PRIx64, access_pc);
	if (printer->has_samples) {
		putchar(',');
		put_csv(printer->module);
		printf(",%" PRIu64, operand ? 0 : printer->samples);
	}
	putchar('\n');
}

static void put_data_text(const struct dwt_access *access)
{
	set_style(STYLE_BOLD);
	put_text(stdout, dwt_type_name(access->type));
	if (access->member || access->offset)
		printf(" +%" PRIu64, access->offset);
	if (access->members) {
		for (size_t i = 0; access->members[i]; i++) {
			fputs(", ", stdout);
			put_text(stdout, access->members[i]);
		}
	} else if (access->member) {
		fputs(", ", stdout);
		put_text(stdout, access->member);
	}
	if (access->bit_size)
		printf(":%" PRIu32, access->bit_size);
	set_style(STYLE_PLAIN);
}

void put_access_text(const struct dwt_access *access)
{
	bool resolved = access->type;

	if (resolved)
		put_data_text(access);
	else
		fputs(dwt_reason_name(access->reason), stdout);
	if (!resolved && access->direction == DWT_DIRECTION_NONE)
		return;
	set_style(STYLE_DIM);
	printf(" (%s%s %" PRIu32, access->flags & DWT_ACCESS_ATOMIC ? "atomic " : "",
	       dwt_direction_name(access->direction), access->size);
	if (resolved && access->variable) {
		fputs(" via ", stdout);
		put_text(stdout, access->variable);
	}
	if (access->owner &&
	    (access->owner->member || access->owner->variable != access->variable)) {
		fputs(", of ", stdout);
		put_text(stdout, access->owner->name);
	}
	if (resolved)
		printf(", %s", dwt_evidence_name(access->evidence));
	if (resolved && access->reason != DWT_REASON_OK)
		printf(", %s", dwt_reason_name(access->reason));
	putchar(')');
	set_style(STYLE_PLAIN);
}

static void put_position(const char *function, const char *file, uint32_t line)
{
	if (function) {
		fputs(" in ", stdout);
		put_text(stdout, function);
	}
	if (file) {
		fputs(" at ", stdout);
		put_text(stdout, file);
		printf(":%" PRIu32, line);
	}
}

static void put_text_row(const char *pc, const struct dwt_access *access)
{
	const struct dwt_position *own = dwt_access_own_call(access);

	printf("%s: ", pc);
	put_access_text(access);
	put_position(access->function, access->file, access->line);
	if (own) {
		fputs(", inlined", stdout);
		put_position(own->function, own->file, own->line);
	}
	putchar('\n');
}

void begin_rows(const struct row_printer *printer)
{
	if (printer->format != ROWS_CSV)
		return;
	fputs("build_id", stdout);
	for (int column = 0; column < COLUMN_COUNT; column++)
		printf(",%s", column_names[column]);
	printf(",operand%s%s\n", printer->skid ? ",access_pc" : "",
	       printer->has_samples ? ",module,samples" : "");
}

void put_rows(const struct row_printer *printer, uint64_t pc, const struct dwt_access *accesses,
	      size_t count)
{
	char pc_text[sizeof("0x") + 16];

	snprintf(pc_text, sizeof(pc_text), "0x%" PRIx64, pc);
	for (size_t i = 0; i < count; i++) {
		struct row_cell cells[COLUMN_COUNT] = { [COLUMN_PC].text = pc_text };

		fill_cells(cells, &accesses[i]);
		switch (printer->format) {
		case ROWS_TEXT:
			put_text_row(pc_text, &accesses[i]);
			break;
		case ROWS_JSONL:
			put_json_cells(cells);
			put_json_extras(&accesses[i], i, count);
			if (printer->skid)
				printf(",\"access_pc\":\"0x%" PRIx64 "\"", accesses[i].link_pc);
			if (printer->has_samples) {
				fputs(",\"module\":", stdout);
				put_json_string(printer->module);
				printf(",\"samples\":%" PRIu64, i ? 0 : printer->samples);
			}
			puts("}");
			break;
		case ROWS_CSV:
			put_csv_cells(printer, cells, i, accesses[i].link_pc);
			break;
		}
	}
	check_output();
}

void put_bad_address_row(const struct row_printer *printer)
{
	const struct row_cell cells[COLUMN_COUNT] = { [COLUMN_STATUS].text = BAD_ADDRESS };

	switch (printer->format) {
	case ROWS_TEXT:
		puts("?: " BAD_ADDRESS);
		break;
	case ROWS_JSONL:
		put_json_cells(cells);
		puts("}");
		break;
	case ROWS_CSV:
		put_csv_cells(printer, cells, 0, 0);
		break;
	}
}
