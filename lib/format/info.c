#include "format/info.h"

#include "base/reader.h"

enum {
	HEADER_SIZE = 16,
	ENTRY_SIZE = 16,
	ALIGNMENT = 4,
	TYPE_F95_COPY_IN_OUT = 0x04000001,
};

static bool has_magic(const struct reader *section)
{
	return section->left >= 4 && section->next[0] <= 1 &&
	       memcmp(section->next + 1, "SUN", 3) == 0;
}

static bool is_sound_length(uint16_t length, uint16_t least)
{
	return length >= least && length % ALIGNMENT == 0;
}

/* Steps over a block's header and source name, if they are sound. */
static bool read_header(struct reader *section, struct info_entry *entry, uint32_t *count)
{
	struct reader rest = *section, name;
	uint16_t length;

	rest.big_endian = dwi_read_u8(&rest) == 0;
	dwi_read_bytes(&rest, 3);
	*count = dwi_read_u32(&rest);
	length = dwi_read_u16(&rest);
	dwi_read_u16(&rest); /* the version: lengths make every one of them readable */
	entry->block_phase = dwi_read_u16(&rest);
	dwi_read_u16(&rest);
	if (!is_sound_length(length, HEADER_SIZE))
		return false;
	name = dwi_read_part(&rest, length - HEADER_SIZE);
	entry->file = name.left ? dwi_read_string(&name) : "";
	if (name.failed)
		return false;
	*section = rest;
	return true;
}

static bool read_entry(struct reader *section, struct info_entry *entry)
{
	struct reader payload;
	uint16_t length;

	entry->type = dwi_read_u32(section);
	length = dwi_read_u16(section);
	entry->column = dwi_read_u16(section);
	entry->message = dwi_read_u32(section);
	entry->line = dwi_read_u32(section);
	if (!is_sound_length(length, ENTRY_SIZE))
		return false;
	payload = dwi_read_part(section, length - ENTRY_SIZE);
	entry->argument = entry->type == TYPE_F95_COPY_IN_OUT ? dwi_read_int(&payload, 4) : 0;
	return !payload.failed;
}

static enum dwt_status fail_damaged(struct environment *env, const char *path, size_t offset)
{
	return FAIL(env, DWT_MALFORMED, "%s: the .info section is damaged at byte %zu; rebuild it",
		    path, offset);
}

enum dwt_status dwi_info_walk(struct environment *env, const char *path, const void *bytes,
			      size_t size,
			      enum dwt_status (*visit)(void *data, const struct info_entry *entry),
			      void *data)
{
	struct reader section = dwi_reader(bytes, size, false);
	bool has_block = false;

	while (section.left) {
		struct info_entry entry;
		uint32_t count;

		if (!has_magic(&section) || !read_header(&section, &entry, &count)) {
			/* The magic alone proves little: it also starts the string "SUNW". */
			if (has_block && has_magic(&section))
				return fail_damaged(env, path, size - section.left);
			dwi_read_bytes(&section, MIN(section.left, ALIGNMENT));
			continue;
		}
		has_block = true;
		for (; count; count--) {
			size_t offset = size - section.left;

			if (!read_entry(&section, &entry))
				return fail_damaged(env, path, offset);
			TRY(visit(data, &entry));
		}
	}
	return DWT_OK;
}
