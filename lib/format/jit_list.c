#include "format/jit_list.h"

#include <inttypes.h>

#include "base/reader.h"

enum {
	ATTEMPTS = 16,
	ANDROID_EXTENSION_SIZE = 32,
	MAX_ENTRY_SIZE = 48,
};

/* What shows that the list has changed. It has no padding. */
struct jit_list_head {
	uint64_t action, relevant, first, seqlock;
};

static size_t pointer_size(const struct jit_list *list)
{
	return list->layout == DWT_JIT_LAYOUT_64 ? 8 : 4;
}

/* AArch64 keeps a tag in the top byte, which no user address of any machine needs. */
static uint64_t read_pointer(const struct jit_list *list, struct reader *reader)
{
	return dwi_read_uint(reader, pointer_size(list)) & UINT64_MAX >> 8;
}

/* A plain descriptor may be the last thing in its mapping, so a failed read is no error. */
static void read_android_extension(struct jit_list *list, uint64_t address,
				   struct jit_list_head *descriptor)
{
	uint8_t bytes[ANDROID_EXTENSION_SIZE] = { 0 };
	struct reader reader = dwi_reader(bytes, sizeof(bytes), list->big_endian);

	list->android_version = 0;
	if (!list->read(list->read_data, address, bytes, sizeof(bytes)) ||
	    memcmp(bytes, "Android", 7) != 0 || bytes[7] < '1' || bytes[7] > '9')
		return;
	list->android_version = bytes[7] - '0';
	dwi_read_bytes(&reader, 8 + 4 + 4 + 4); /* the magic, flags and two sizes */
	descriptor->seqlock = dwi_read_u32(&reader);
}

static enum dwt_status read_descriptor(struct environment *env, struct jit_list *list,
				       struct jit_list_head *descriptor)
{
	uint8_t bytes[8 + 2 * 8] = { 0 };
	size_t size = 8 + 2 * pointer_size(list);
	struct reader reader = dwi_reader(bytes, size, false);
	uint32_t version;

	*descriptor = (struct jit_list_head){ 0 };
	if (!list->read(list->read_data, list->descriptor, bytes, size))
		return FAIL(env, DWT_IO_ERROR,
			    "%s: cannot read the JIT descriptor at %#" PRIx64
			    "; check that the process still runs",
			    list->name, list->descriptor);
	version = dwi_read_u32(&reader);
	list->big_endian = reader.big_endian = version == __builtin_bswap32(1);
	if (version != 1 && !list->big_endian)
		return FAIL(env, DWT_UNSUPPORTED,
			    "%s: the JIT descriptor at %#" PRIx64 " has version %" PRIu32
			    ", not 1; check its address",
			    list->name, list->descriptor, version);
	descriptor->action = dwi_read_u32(&reader);
	descriptor->relevant = read_pointer(list, &reader);
	descriptor->first = read_pointer(list, &reader);
	read_android_extension(list, list->descriptor + size, descriptor);
	return DWT_OK;
}

static bool read_entry(const struct jit_list *list, uint64_t address, struct jit_entry *entry,
		       uint64_t *next)
{
	size_t links_size = list->layout == DWT_JIT_LAYOUT_32_PADDED ? 16 : 3 * pointer_size(list);
	size_t size = links_size + 8 + (list->android_version >= 1 ? 8 : 0) +
		      (list->android_version >= 2 ? 4 : 0);
	uint8_t bytes[MAX_ENTRY_SIZE] = { 0 };
	struct reader reader = dwi_reader(bytes, size, list->big_endian), links;

	if (!list->read(list->read_data, address, bytes, size))
		return false;
	links = dwi_read_part(&reader, links_size);
	*next = read_pointer(list, &links);
	read_pointer(list, &links); /* ART does not keep the link to the previous entry right */
	entry->address = address;
	entry->image = read_pointer(list, &links);
	entry->size = dwi_read_u64(&reader);
	/* The fields that a list lacks read as zero. */
	entry->time = dwi_read_u64(&reader);
	entry->seqlock = dwi_read_u32(&reader);
	return true;
}

static enum dwt_status fail_too_large(struct environment *env, const struct jit_list *list)
{
	return FAIL(env, DWT_LIMIT_EXCEEDED,
		    "%s: the JIT list is past the limits of %d images, %d MiB each and %d GiB in "
		    "all; check its layout",
		    list->name, JIT_LIST_MAX_ENTRIES, JIT_LIST_MAX_IMAGE_SIZE >> 20,
		    (int)(JIT_LIST_MAX_TOTAL_SIZE >> 30));
}

/* Appends the live entries. */
static enum dwt_status walk(struct environment *env, struct jit_list *list, uint64_t address,
			    struct map *visited)
{
	uint64_t total_size = 0;

	while (address) {
		struct jit_entry entry;

		if (dwi_map_get(visited, address))
			return FAIL(env, DWT_MALFORMED,
				    "%s: the JIT list is cyclic at %#" PRIx64
				    "; the process has damaged it",
				    list->name, address);
		if (!dwi_map_put(visited, address, list))
			return FAIL_NO_MEMORY(env);
		if (!read_entry(list, address, &entry, &address))
			return FAIL(env, DWT_MALFORMED,
				    "%s: the JIT list is torn: its entry at %#" PRIx64
				    " is unreadable; try again",
				    list->name, address);
		if (visited->count > JIT_LIST_MAX_ENTRIES)
			return fail_too_large(env, list);
		if (entry.seqlock % 2 || !entry.size)
			continue;
		total_size += entry.size;
		if (entry.size > JIT_LIST_MAX_IMAGE_SIZE || total_size > JIT_LIST_MAX_TOTAL_SIZE)
			return fail_too_large(env, list);
		if (!VEC_PUSH(&list->entries, entry))
			return FAIL_NO_MEMORY(env);
	}
	return DWT_OK;
}

/* Whether the entries are those of an earlier walk, which come first, with more at the head. */
static bool has_only_grown(const struct jit_list *list, size_t earlier)
{
	return earlier && list->entries.count - earlier >= earlier &&
	       memcmp(list->entries.items, list->entries.items + list->entries.count - earlier,
		      earlier * sizeof(*list->entries.items)) == 0;
}

static void drop_first_entries(struct jit_list *list, size_t count)
{
	list->entries.count -= count;
	if (count)
		memmove(list->entries.items, list->entries.items + count,
			list->entries.count * sizeof(*list->entries.items));
}

/*
 * A walk counts if the descriptor stood still meanwhile. A busy compiler may never allow that, so
 * it also counts if it confirms the walk before it.
 */
enum dwt_status dwi_jit_list_read(struct environment *env, struct jit_list *list)
{
	list->entries.count = 0;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		size_t earlier = list->entries.count;
		struct jit_list_head before, after;
		struct map visited = { 0 };
		enum dwt_status status;
		bool is_confirmed;

		TRY(read_descriptor(env, list, &before));
		if (before.seqlock % 2)
			continue;
		status = walk(env, list, before.first, &visited);
		dwi_map_free(&visited);
		if (status == DWT_NO_MEMORY)
			return status;
		is_confirmed = status == DWT_OK && has_only_grown(list, earlier);
		drop_first_entries(list, earlier);
		TRY(read_descriptor(env, list, &after));
		if (is_confirmed || memcmp(&before, &after, sizeof(before)) == 0)
			return status;
		if (status != DWT_OK)
			list->entries.count = 0;
	}
	list->entries.count = 0;
	return FAIL(env, DWT_MALFORMED,
		    "%s: the JIT list is torn: it was being changed during each of %d reads; try "
		    "again",
		    list->name, ATTEMPTS);
}

bool dwi_jit_list_copy(const struct jit_list *list, const struct jit_entry *entry, void *buffer)
{
	struct jit_entry again;
	uint64_t next;

	return list->read(list->read_data, entry->image, buffer, entry->size) &&
	       read_entry(list, entry->address, &again, &next) &&
	       memcmp(entry, &again, sizeof(again)) == 0;
}

void dwi_jit_list_free(struct jit_list *list)
{
	VEC_FREE(&list->entries);
}
