#include "format/kept_list.h"

#include <inttypes.h>
#include <string.h>

#include "base/spans.h"

enum {
	KEPT_LIST_VERSION = 1,
	MAX_KEPT_ENTRIES = 1 << 22,
	LONGEST_LINE = 160,
};

static const char *const kind_names[] = {
	[KEPT_BUILD] = "build",
	[KEPT_FILE] = "file",
	[KEPT_PERF_MAP] = "perf-map",
};

void dwi_kept_list_write(FILE *file, struct recording_stamp stamp, const struct kept_list *list)
{
	fprintf(file, "dwtype-files %d %" PRIx64 " %" PRIx64 " %zu\n", KEPT_LIST_VERSION,
		stamp.size, stamp.hash, list->entries.count);
	VEC_FOR_EACH(entry, &list->entries) {
		fprintf(file, "%s %" PRIu64 " %" PRIx64 " %" PRIu64 " %" PRIu64 " ",
			kind_names[entry->kind], entry->pid, entry->start, entry->inode,
			entry->seen);
		for (size_t i = 0; i < entry->key.size; i++)
			fprintf(file, "%02x", entry->key.bytes[i]);
		fputc('\n', file);
	}
}

static bool parse_entry(const char *line, struct kept_entry *entry)
{
	char kind[16], digits[2 * PERF_BUILD_ID_BYTES + 2];

	if (!strchr(line, '\n') ||
	    sscanf(line, "%15s %" SCNu64 " %" SCNx64 " %" SCNu64 " %" SCNu64 " %41[0-9a-f]", kind,
		   &entry->pid, &entry->start, &entry->inode, &entry->seen, digits) != 6 ||
	    strlen(digits) % 2)
		return false;
	entry->key.size = strlen(digits) / 2;
	for (size_t i = 0; i < entry->key.size; i++)
		entry->key.bytes[i] =
			strtoul((char[]){ digits[2 * i], digits[2 * i + 1], 0 }, NULL, 16);
	for (entry->kind = 0; entry->kind < ARRAY_SIZE(kind_names); entry->kind++)
		if (strcmp(kind, kind_names[entry->kind]) == 0)
			return true;
	return false;
}

static enum dwt_status fail_damaged(struct environment *env, const char *path)
{
	return FAIL(env, DWT_MALFORMED,
		    "%s: damaged or cut short, so it is not used; copy it again", path);
}

enum dwt_status dwi_kept_list_read(struct environment *env, const char *path, FILE *file,
				   struct recording_stamp stamp, struct kept_list *list)
{
	struct recording_stamp own;
	char line[LONGEST_LINE];
	unsigned version;
	size_t count;
	int fields = fgets(line, sizeof(line), file)
			     ? sscanf(line, "dwtype-files %u %" SCNx64 " %" SCNx64 " %zu", &version,
				      &own.size, &own.hash, &count)
			     : 0;

	if (fields > 0 && version > KEPT_LIST_VERSION)
		return FAIL(env, DWT_UNSUPPORTED,
			    "%s: it has version %u, so it is not used; upgrade dwtype", path,
			    version);
	if (fields != 4 || count > MAX_KEPT_ENTRIES)
		return fail_damaged(env, path);
	if (own.size != stamp.size || own.hash != stamp.hash)
		return FAIL(env, DWT_MISMATCH, "%s: it belongs to another recording", path);
	while (list->entries.count < count) {
		struct kept_entry entry = { 0 };

		if (!fgets(line, sizeof(line), file) || !parse_entry(line, &entry))
			return fail_damaged(env, path);
		if (!VEC_PUSH(&list->entries, entry))
			return FAIL_NO_MEMORY(env);
	}
	VEC_SORT(&list->entries, dwi_compare_keys);
	return DWT_OK;
}
