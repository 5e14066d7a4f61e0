/* The names in an image's dynamic section. */
#include <elf.h>

#include "base/reader.h"
#include "elf/image.h"

static bool is_of_kind(uint64_t tag, enum dynamic_name kind)
{
	if (kind == DYNAMIC_RUN_PATH)
		return tag == DT_RUNPATH || tag == DT_RPATH;
	return tag == (kind == DYNAMIC_NEEDED ? DT_NEEDED : DT_SONAME);
}

const char *dwi_image_dynamic_name(struct image *image, enum dynamic_name kind, size_t index)
{
	struct image_section table, names;
	struct reader entries, strings;

	if (dwi_image_find_section(image, ".dynamic", &table) != DWT_OK ||
	    dwi_image_find_section(image, ".dynstr", &names) != DWT_OK || !table.bytes ||
	    !names.bytes)
		return NULL;
	entries = dwi_reader(table.bytes, table.size, false);
	strings = dwi_reader(names.bytes, names.size, false);
	while (entries.left) {
		uint64_t tag = dwi_read_u64(&entries), offset = dwi_read_u64(&entries);

		if (tag == DT_NULL || entries.failed)
			break;
		if (is_of_kind(tag, kind) && index-- == 0)
			return dwi_read_bytes(&strings, offset) ? dwi_read_string(&strings) : NULL;
	}
	return NULL;
}
