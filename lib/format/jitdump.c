#include "format/jitdump.h"

#include <inttypes.h>

#include "base/reader.h"

enum {
	MAGIC = 0x4a695444,
	FORMAT_VERSION = 1,
	FLAG_CPU_COUNTER = 1,
	HEADER_SIZE = 40,
	PREFIX_SIZE = 16,
	LINE_FIXED_SIZE = 16,
	LONGEST_NAME = 4096,  /* that is searched for, or taken as, the name of a file */
	RECORD_ALIGNMENT = 8, /* of the producers that pad at all */
	/* V8 and LLVM add the size of the ELF header that perf once put before the code. */
	LINE_BIAS = 64,
};

static const uint32_t v8_header_padding = 0xdeadbeef;

enum record_type {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_DEBUG_INFO,
	RECORD_CLOSE,
	RECORD_UNWINDING_INFO,
};

struct dump_record {
	uint32_t type;
	uint64_t time;
	struct reader body;
};

/* Which code was last put at an address: what a MOVE refers to. */
struct code_position {
	uint64_t address;
	size_t index;
};

static enum dwt_status read_header(struct environment *env, const char *path, struct jitdump *dump)
{
	struct reader header = dwi_reader(dump->bytes, dump->size, false);
	uint32_t magic = dwi_read_u32(&header), version, size;
	uint64_t flags;

	dump->big_endian = header.big_endian = magic == __builtin_bswap32(MAGIC);
	if (!header.failed && magic != MAGIC && !dump->big_endian)
		return FAIL(env, DWT_MALFORMED, "%s: not a jitdump file; record again", path);
	version = dwi_read_u32(&header);
	size = dwi_read_u32(&header);
	dump->machine = dwi_read_u32(&header);
	dump->has_biased_lines = dwi_read_u32(&header) == v8_header_padding;
	dwi_read_bytes(&header, 4 + 8); /* the pid, and a time whose unit varies */
	flags = dwi_read_u64(&header);
	dump->is_cut = header.failed || size > dump->size;
	if (header.failed)
		return DWT_OK;
	if (version > FORMAT_VERSION || (flags & ~(uint64_t)FLAG_CPU_COUNTER))
		return FAIL(env, DWT_UNSUPPORTED,
			    "%s: jitdump version %" PRIu32 " with flags %#" PRIx64
			    " is not known; try a newer dwtype",
			    path, version, flags);
	if (size < HEADER_SIZE)
		return FAIL(env, DWT_MALFORMED, "%s: damaged jitdump header; record again", path);
	dump->uses_cpu_counter = flags & FLAG_CPU_COUNTER;
	dump->next_record = dump->is_cut ? 0 : size;
	return DWT_OK;
}

/* DWT_NOT_FOUND if the bytes end before the record does. */
static enum dwt_status read_record(const struct jitdump *dump, size_t offset,
				   struct dump_record *record)
{
	struct reader rest =
		dwi_reader(dump->bytes + offset, dump->size - offset, dump->big_endian);
	uint32_t size;

	record->type = dwi_read_u32(&rest);
	size = dwi_read_u32(&rest);
	record->time = dwi_read_u64(&rest);
	record->body = dwi_read_part(&rest, MAX(size, PREFIX_SIZE) - PREFIX_SIZE);
	/* Zeros are room that the writer reserved and never filled. */
	if (rest.failed || (record->type == 0 && size == 0 && record->time == 0))
		return DWT_NOT_FOUND;
	return size < PREFIX_SIZE ? DWT_MALFORMED : DWT_OK;
}

/* The entries of a DEBUG_INFO record, their number, and the code address that they are for. */
static struct reader open_lines(const struct jitdump *dump, size_t offset, uint64_t *address,
				uint64_t *count)
{
	struct dump_record record;

	read_record(dump, offset, &record);
	*address = dwi_read_u64(&record.body);
	*count = dwi_read_u64(&record.body);
	return record.body;
}

/*
 * No field says whether line addresses are biased, so the file's first lines vote: one below the
 * bias rules it out, and one right at it or past the code's end speaks for it.
 */
static void attach_lines(struct jitdump *dump, struct jitdump_code *code)
{
	uint64_t address, count, first;
	struct reader entries = open_lines(dump, dump->pending_lines, &address, &count);

	first = dwi_read_u64(&entries) - address;
	if (entries.failed || count == 0 || address != code->address)
		return;
	code->lines_offset = dump->pending_lines;
	if (first < LINE_BIAS)
		dump->has_plain_lines = true;
	else if (first == LINE_BIAS || (first > code->size && first - LINE_BIAS <= code->size))
		dump->has_biased_lines = true;
}

static enum dwt_status place_code(struct jitdump *dump, const struct jitdump_code *code)
{
	struct code_position *placement;

	if (code->size > UINT64_MAX - code->address)
		return DWT_MALFORMED;
	if (!VEC_RESERVE(&dump->codes, dump->codes.count + 1))
		return DWT_NO_MEMORY;
	placement = dwi_pool_intern(&dump->by_address, &code->address, sizeof(code->address),
				    sizeof(*placement));
	if (!placement)
		return DWT_NO_MEMORY;
	placement->index = dump->codes.count;
	dump->codes.items[dump->codes.count++] = *code;
	return DWT_OK;
}

static enum dwt_status read_load(struct jitdump *dump, struct dump_record *record)
{
	struct jitdump_code code = { .since = record->time, .until = UINT64_MAX };
	struct reader *body = &record->body;
	const char *name;

	dwi_read_bytes(body, 4 + 4 + 8); /* pid, tid, and a vma that LLVM 14 leaves 0 */
	code.address = dwi_read_u64(body);
	code.size = dwi_read_u64(body);
	dwi_read_u64(body); /* the index */
	name = dwi_read_string(body);
	if (!name || code.size > body->left)
		return DWT_MALFORMED;
	code.name_offset = (const uint8_t *)name - dump->bytes;
	/* CPython writes a tag in place of its trampolines' code. */
	if (strncmp(name, "py::", 4) != 0)
		code.bytes_offset = body->next + (body->left - code.size) - dump->bytes;
	if (dump->pending_lines)
		attach_lines(dump, &code);
	if (code.size)
		TRY(place_code(dump, &code));
	dump->pending_lines = 0;
	return DWT_OK;
}

static enum dwt_status read_move(struct jitdump *dump, struct dump_record *record)
{
	const struct code_position *placement;
	struct jitdump_code moved;
	uint64_t from, to;
	size_t index;

	dwi_read_bytes(&record->body, 4 + 4 + 8); /* pid, tid, vma */
	from = dwi_read_u64(&record->body);
	to = dwi_read_u64(&record->body);
	dwi_read_bytes(&record->body, 8 + 8); /* size and index, which a move cannot change */
	if (record->body.failed)
		return DWT_MALFORMED;
	placement = dwi_pool_find(&dump->by_address, &from, sizeof(from));
	if (!placement || dump->codes.items[placement->index].until != UINT64_MAX)
		return DWT_OK;
	index = placement->index;
	moved = dump->codes.items[index];
	moved.address = to;
	moved.since = record->time;
	TRY(place_code(dump, &moved));
	dump->codes.items[index].until = record->time;
	return DWT_OK;
}

static enum dwt_status apply_record(struct jitdump *dump, struct dump_record *record)
{
	switch (record->type) {
	case RECORD_LOAD:
		return read_load(dump, record);
	case RECORD_MOVE:
		return read_move(dump, record);
	case RECORD_DEBUG_INFO:
		dump->pending_lines = dump->next_record;
		return DWT_OK;
	case RECORD_CLOSE:
		dump->is_closed = true;
		return DWT_OK;
	case RECORD_UNWINDING_INFO: /* frames are of no use without variables to place in them */
	default:
		return DWT_OK;
	}
}

static enum dwt_status read_records(struct jitdump *dump)
{
	while (!dump->is_closed && dump->next_record < dump->size) {
		struct dump_record record;
		size_t size;

		TRY(read_record(dump, dump->next_record, &record));
		size = PREFIX_SIZE + record.body.left;
		TRY(apply_record(dump, &record));
		dump->next_record += size;
	}
	return DWT_OK;
}

enum dwt_status dwi_jitdump_read(struct environment *env, const char *path, const void *bytes,
				 size_t size, struct jitdump *dump)
{
	enum dwt_status status;

	if (size < dump->size)
		return FAIL(env, DWT_MALFORMED, "%s: the file has shrunk; record again", path);
	dump->bytes = bytes;
	dump->size = size;
	if (!dump->next_record)
		TRY(read_header(env, path, dump));
	if (!dump->next_record)
		return DWT_OK;
	status = read_records(dump);
	dump->is_cut = status == DWT_NOT_FOUND;
	if (status == DWT_MALFORMED)
		return FAIL(env, status, "%s: damaged record at byte %zu; record again", path,
			    dump->next_record);
	return status == DWT_NO_MEMORY ? FAIL_NO_MEMORY(env) : DWT_OK;
}

void dwi_jitdump_free(struct jitdump *dump)
{
	VEC_FREE(&dump->codes);
	dwi_pool_free(&dump->by_address);
	*dump = (struct jitdump){ 0 };
}

/* Steps to the next entry that lies in the code, or to the end. */
static void seek_entry(struct reader *entries, uint64_t base, uint64_t size)
{
	for (; entries->left > LINE_FIXED_SIZE; dwi_read_u8(entries)) {
		struct reader peek = *entries;

		if (dwi_read_u64(&peek) - base <= size)
			return;
	}
	dwi_read_bytes(entries, entries->left);
}

/* Whether the room holds text, then nothing but NULs, and at most `padding` more than one. */
static bool is_file_name(const char *room, size_t size, size_t padding)
{
	size_t length = 0;

	while (length < size && (unsigned char)room[length] >= ' ')
		length++;
	if (!length || length >= MIN(size, LONGEST_NAME) || size - length - 1 > padding)
		return false;
	for (size_t i = length; i < size; i++)
		if (room[i])
			return false;
	return true;
}

/*
 * V8 often writes stray memory, NULs and all, in place of a file's name, but just as many bytes.
 * Its functions are named "f FILE:LINE:COLUMN", so if that FILE fits the room, it was meant.
 */
static void recover_file(const char *function, size_t room, size_t padding,
			 struct jitdump_line *line)
{
	size_t end = strnlen(function, LONGEST_NAME);

	line->file = NULL;
	if (end == LONGEST_NAME)
		return;
	for (int number = 0; number < 2; number++) {
		while (end && function[end - 1] >= '0' && function[end - 1] <= '9')
			end--;
		if (!end || function[--end] != ':')
			return;
	}
	for (size_t slack = 0; slack <= padding && slack + 1 < room; slack++) {
		size_t length = room - 1 - slack;

		if (length >= end || function[end - length - 1] != ' ')
			continue;
		/* With padding, several spaces may fit. Then an absolute path is the one. */
		if (!line->file || function[end - length] == '/') {
			line->file = function + end - length;
			line->file_length = length;
		}
	}
}

enum dwt_status dwi_jitdump_walk_lines(const struct jitdump *dump, const struct jitdump_code *code,
				       enum dwt_status (*visit)(void *data,
								const struct jitdump_line *line),
				       void *data)
{
	struct jitdump_line line = { 0 };
	struct reader entries;
	uint64_t base, count;

	if (!code->lines_offset)
		return DWT_OK;
	entries = open_lines(dump, code->lines_offset, &base, &count);
	if (dump->has_biased_lines && !dump->has_plain_lines)
		base += LINE_BIAS;
	seek_entry(&entries, base, code->size);
	for (; count && entries.left > LINE_FIXED_SIZE; count--) {
		size_t padding = count == 1 ? RECORD_ALIGNMENT - 1 : 0, room;
		const char *file;

		line.offset = dwi_read_u64(&entries) - base;
		line.line = dwi_read_u32(&entries);
		dwi_read_u32(&entries); /* the discriminator; V8 puts the column here */
		room = entries.left;
		file = dwi_read_string(&entries);
		if (!file)
			break;
		seek_entry(&entries, base, code->size);
		room -= entries.left;
		if (!is_file_name(file, room, padding)) {
			recover_file((const char *)dump->bytes + code->name_offset, room, padding,
				     &line);
		} else if (strcmp(file, "\xff") != 0) {
			line.file = file;
			line.file_length = strlen(file);
		}
		TRY(visit(data, &line));
	}
	return DWT_OK;
}
