/* Following the images that a running process registers and removes. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "format/jit_list.h"
#include "jit/process.h"

struct jit_update {
	struct jit *jit;
	struct jit_process *process;
	const struct dwt_jit_source *source;
	uint64_t time;
	char name[32];
	int memory; /* the live process's, once it is needed; else -1 */
	VEC(uint8_t) buffer;
	bool has_descriptor;
};

static bool read_live(void *data, uint64_t address, void *buffer, size_t size)
{
	const struct jit_update *update = data;

	return address <= INT64_MAX &&
	       pread(update->memory, buffer, size, (off_t)address) == (ssize_t)size;
}

static enum dwt_status open_live(struct jit_update *update)
{
	char path[32];

	if (update->source->read || update->memory >= 0)
		return DWT_OK;
	snprintf(path, sizeof(path), "/proc/%d/mem", update->source->pid);
	update->memory = open(path, O_RDONLY | O_CLOEXEC);
	/* A process that has gone has no descriptor left, which the reads will show. */
	if (update->memory >= 0 || errno == ENOENT || errno == ESRCH)
		return DWT_OK;
	return FAIL(update->jit->env, DWT_IO_ERROR,
		    "%s: %s, so its JIT code is unknown; run as root, or after `sysctl "
		    "kernel.yama.ptrace_scope=0`",
		    path, strerror(errno));
}

/* Whether the image's section headers are whole, and of the one kind whose code is decoded. */
static bool read_elf_header(const struct jit_update *update, Elf64_Ehdr *header)
{
	size_t size = update->buffer.count;

	if (size < sizeof(*header))
		return false;
	memcpy(header, update->buffer.items, sizeof(*header));
	return header->e_ident[EI_CLASS] == ELFCLASS64 &&
	       header->e_shentsize == sizeof(Elf64_Shdr) && header->e_shoff <= size &&
	       header->e_shnum <= (size - header->e_shoff) / sizeof(Elf64_Shdr);
}

/* ART and LuaJIT leave the machine code out of their images. Appends it to the buffer's. */
static bool embed_code(struct jit_update *update, const struct jit_list *list)
{
	Elf64_Ehdr header;
	Elf64_Shdr section;

	if (!read_elf_header(update, &header))
		return true;
	for (size_t i = 0; i < header.e_shnum; i++) {
		size_t place = header.e_shoff + i * sizeof(section), end = update->buffer.count;

		memcpy(&section, update->buffer.items + place, sizeof(section));
		if (section.sh_type != SHT_NOBITS || !(section.sh_flags & SHF_EXECINSTR) ||
		    section.sh_size > JIT_LIST_MAX_IMAGE_SIZE - end)
			continue;
		if (!VEC_RESERVE(&update->buffer, end + section.sh_size))
			return false;
		if (!list->read(list->read_data, section.sh_addr, update->buffer.items + end,
				section.sh_size))
			continue;
		update->buffer.count += section.sh_size;
		section.sh_type = SHT_PROGBITS;
		section.sh_offset = end;
		memcpy(update->buffer.items + place, &section, sizeof(section));
	}
	return true;
}

/* Adds the image that is in the buffer. */
static enum dwt_status register_image(struct jit_update *update, uint64_t identity,
				      struct jit_image **image)
{
	struct jit_process *process = update->process;
	struct saved_image saved = { .pid = process->pid,
				     .size = update->buffer.count,
				     .since = MIN(process->update_time, update->time),
				     .seen = update->time,
				     .until = UINT64_MAX,
				     .bytes = update->buffer.items };

	TRY(dwi_jit_add_image(update->jit, process, &saved, true, image));
	(*image)->identity = identity;
	if (dwi_map_put(&process->registered, identity, *image))
		return DWT_OK;
	(*image)->saved.until = 0;
	dwi_jit_forget_images(update->jit, process);
	return FAIL_NO_MEMORY(update->jit->env);
}

/*
 * An entry with a seqlock is known by it. Any other may have been freed and made again at the
 * same address since the last update, so only its image's bytes tell.
 */
static enum dwt_status note_entry(struct jit_update *update, const struct jit_list *list,
				  const struct jit_entry *entry)
{
	const struct map *registered = &update->process->registered;
	uint64_t identity = dwi_hash_bytes(entry, sizeof(*entry));
	bool has_seqlock = list->android_version >= 2;
	struct jit_image *image = has_seqlock ? dwi_map_get(registered, identity) : NULL;

	if (!image) {
		if (!VEC_RESERVE(&update->buffer, entry->size))
			return FAIL_NO_MEMORY(update->jit->env);
		if (!dwi_jit_list_copy(list, entry, update->buffer.items))
			return DWT_OK;
		if (!has_seqlock)
			identity = dwi_hash_bytes(update->buffer.items, entry->size);
		image = dwi_map_get(registered, identity);
	}
	if (!image) {
		update->buffer.count = entry->size;
		if (!embed_code(update, list))
			return FAIL_NO_MEMORY(update->jit->env);
		TRY(register_image(update, identity, &image));
	}
	image->last_update = update->process->update_count;
	return DWT_OK;
}

/* The oldest first, so that a newer image of the same code wins. Fails only for lack of memory. */
static enum dwt_status note_entries(struct jit_update *update, const struct jit_list *list)
{
	for (size_t i = list->entries.count; i-- > 0;)
		TRY(note_entry(update, list, &list->entries.items[i]));
	return DWT_OK;
}

static enum dwt_status read_list(void *data, uint64_t descriptor, enum dwt_jit_layout layout)
{
	struct jit_update *update = data;
	const struct dwt_jit_source *source = update->source;
	struct jit_list list = { .name = update->name,
				 .read = source->read ? source->read : read_live,
				 .read_data = source->read ? source->read_data : update,
				 .descriptor = descriptor,
				 .layout = layout };
	enum dwt_status status;

	TRY(open_live(update));
	status = dwi_jit_list_read(update->jit->env, &list);
	update->has_descriptor |= status == DWT_OK;
	if ((status == DWT_OK || status == DWT_MALFORMED) && note_entries(update, &list) != DWT_OK)
		status = DWT_NO_MEMORY;
	dwi_jit_list_free(&list);
	/* A library that is half loaded, or already gone, has no descriptor where it should. */
	if (!source->runtime_descriptor && (status == DWT_IO_ERROR || status == DWT_UNSUPPORTED))
		return DWT_OK;
	return status;
}

static void end_removed_images(struct jit_update *update)
{
	struct jit_process *process = update->process;

	VEC_FOR_EACH(item, &process->images) {
		struct jit_image *image = *item;

		if (image->saved.until == UINT64_MAX &&
		    image->last_update != process->update_count) {
			image->saved.until = update->time;
			dwi_map_remove(&process->registered, image->identity);
		}
	}
	if (!update->time)
		dwi_jit_forget_images(update->jit, process);
}

enum dwt_status dwi_jit_update(struct jit *jit, const struct dwt_jit_source *source,
			       struct jit_descriptor_search search, uint64_t time,
			       size_t *image_count)
{
	struct jit_update update = { .jit = jit, .source = source, .time = time, .memory = -1 };
	enum dwt_status status;

	update.process = dwi_jit_process(jit, source->pid);
	if (!update.process)
		return DWT_NO_MEMORY;
	VEC_FOR_EACH(dump, &update.process->dumps)
		dump->is_current = false;
	update.process->perf_map.is_current = false;
	update.process->update_count++;
	snprintf(update.name, sizeof(update.name), "process %d", source->pid);
	status = source->runtime_descriptor
			 ? read_list(&update, source->runtime_descriptor, source->layout)
			 : search.walk(search.data, source, read_list, &update);
	if (update.memory >= 0)
		close(update.memory);
	VEC_FREE(&update.buffer);
	if (status == DWT_OK)
		end_removed_images(&update);
	update.process->update_time = time;
	if (image_count)
		*image_count = update.process->registered.count;
	if (status == DWT_OK && !update.has_descriptor)
		return FAIL(jit->env, DWT_NOT_FOUND,
			    "%s: no mapped file defines __jit_debug_descriptor", update.name);
	return status;
}
