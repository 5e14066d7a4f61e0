/*
 * Compressed DWARF sections. libdw would unpack them itself, but one after the other, and with
 * zlib, which takes three times as long as libdeflate.
 */
#include <libdeflate.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/thread.h"
#include "elf/elf_file.h"

enum {
	BEST_RATIO = 1032, /* of the format; a header that promises more is damaged */
	HUGE_PAGE_SIZE = 2 << 20,
};

static const char *const section_names[] = {
	".debug_info", ".debug_types",	     ".debug_loclists", ".debug_loc",	 ".debug_str",
	".debug_line", ".debug_rnglists",    ".debug_ranges",	".debug_abbrev", ".debug_line_str",
	".debug_addr", ".debug_str_offsets", ".debug_frame",	".debug_macro",	 ".debug_names",
};

struct packed_section {
	struct elf_section section;
	GElf_Chdr packing;
	const uint8_t *packed;
	size_t packed_size;
	uint8_t *bytes;
	enum dwt_status status;
};

struct section_queue {
	struct packed_section items[ARRAY_SIZE(section_names)]; /* the usually largest first */
	size_t count;
	atomic_size_t next;
};

static bool find_packed(const struct elf_file *file, const char *name, struct packed_section *item)
{
	size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *raw;

	if (!dwi_elf_find_section(file, name, &item->section) ||
	    !(item->section.header.sh_flags & SHF_COMPRESSED) ||
	    !gelf_getchdr(item->section.scn, &item->packing) ||
	    item->packing.ch_type != ELFCOMPRESS_ZLIB)
		return false;
	raw = elf_rawdata(item->section.scn, NULL);
	if (!raw || !raw->d_buf || raw->d_size <= header_size)
		return false;
	item->packed = (const uint8_t *)raw->d_buf + header_size;
	item->packed_size = raw->d_size - header_size;
	return item->packing.ch_size && item->packing.ch_size <= SIZE_MAX / 2 &&
	       item->packing.ch_size / BEST_RATIO <= item->packed_size;
}

/* Faulting in small pages would take a third of the time. */
static void ask_for_huge_pages(uint8_t *bytes, size_t size)
{
	size_t skipped = -(uintptr_t)bytes % HUGE_PAGE_SIZE;

	if (size >= skipped + HUGE_PAGE_SIZE)
		madvise(bytes + skipped, (size - skipped) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE,
			MADV_HUGEPAGE);
}

static enum dwt_status unpack_section(struct packed_section *item)
{
	struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
	size_t size = item->packing.ch_size;
	enum dwt_status status = DWT_NO_MEMORY;

	item->bytes = malloc(size);
	if (decoder && item->bytes) {
		ask_for_huge_pages(item->bytes, size);
		status = libdeflate_zlib_decompress(decoder, item->packed, item->packed_size,
						    item->bytes, size, NULL) == LIBDEFLATE_SUCCESS
				 ? DWT_OK
				 : DWT_MALFORMED;
	}
	libdeflate_free_decompressor(decoder);
	return status;
}

static void *work_off(void *data)
{
	struct section_queue *queue = data;

	for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;)
		queue->items[i].status = unpack_section(&queue->items[i]);
	return NULL;
}

/* The caller works too, so a thread that cannot be started only costs time. */
static void unpack_all(struct section_queue *queue, size_t jobs)
{
	pthread_t threads[ARRAY_SIZE(section_names)];
	size_t started = 0;

	while (started + 1 < MIN(jobs, queue->count) &&
	       dwi_start_thread(&threads[started], work_off, queue))
		started++;
	work_off(queue);
	while (started)
		pthread_join(threads[--started], NULL);
}

/* libdw asks libelf for the raw bytes or the converted ones, depending on its version. */
static bool present_unpacked(struct elf_file *file, struct packed_section *item)
{
	Elf_Data *views[] = { elf_getdata(item->section.scn, NULL),
			      elf_rawdata(item->section.scn, NULL) };
	GElf_Shdr header = item->section.header;

	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	header.sh_size = item->packing.ch_size;
	if (!views[0] || !VEC_RESERVE(&file->unpacked, file->unpacked.count + 1) ||
	    !gelf_update_shdr(item->section.scn, &header))
		return false;
	dwi_elf_release_pages(file, &item->section);
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		views[i]->d_buf = item->bytes;
		views[i]->d_size = header.sh_size;
		views[i]->d_type = ELF_T_BYTE;
	}
	file->unpacked.items[file->unpacked.count++] = item->bytes;
	return true;
}

enum dwt_status dwi_elf_unpack_dwarf(struct environment *env, struct elf_file *file)
{
	struct section_queue queue = { .count = 0 };
	bool lacks_memory = false;

	for (size_t i = 0; i < ARRAY_SIZE(section_names); i++)
		queue.count += find_packed(file, section_names[i], &queue.items[queue.count]);
	if (!queue.count)
		return DWT_OK;
	unpack_all(&queue, env->options.jobs);
	for (struct packed_section *item = queue.items; item < queue.items + queue.count; item++) {
		if (item->status == DWT_OK && present_unpacked(file, item))
			continue;
		lacks_memory |= item->status != DWT_MALFORMED;
		free(item->bytes);
	}
	if (lacks_memory)
		return FAIL(env, DWT_NO_MEMORY, "%s: out of memory while unpacking its DWARF",
			    file->path);
	return DWT_OK;
}
