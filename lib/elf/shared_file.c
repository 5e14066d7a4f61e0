/*
 * One copy of a file's DWARF for all contexts of a store. libdw's handles are for one thread each,
 * but several can read the same sections. libelf changes its handle only when a section is first
 * loaded or unpacked, and all of that happens under the lock.
 */
#include "base/commons.h"
#include "base/file.h"
#include "elf/elf_file.h"

struct shared_file {
	struct shared_object object;
	struct elf_file file; /* closed until it has been opened and unpacked */
	size_t size;
};

static enum dwt_status open_copy(struct environment *env, const struct elf_file *own,
				 struct shared_file *shared)
{
	enum dwt_status status;

	TRY(dwi_elf_open(env, dwi_descriptor_path(own->fd).text, &shared->file));
	shared->file.path = shared->file.name = own->path;
	status = dwi_elf_unpack_dwarf(env, &shared->file);
	if (status == DWT_OK)
		shared->size = dwi_elf_size(&shared->file);
	else
		dwi_elf_close(&shared->file);
	return status;
}

/* Leaves the copy locked. Any failure but a lack of memory only means that there is none. */
static enum dwt_status lock_copy(struct environment *env, struct elf_file *file)
{
	struct shared_key key = { "file" };
	enum dwt_status status = DWT_OK;

	memcpy(key.bytes + sizeof("file"), &file->stamp, sizeof(file->stamp));
	file->commons = env->commons;
	file->shared = dwi_shared_acquire(env->commons, &key, sizeof(*file->shared));
	if (!file->shared)
		return FAIL_NO_MEMORY(env);
	pthread_mutex_lock(&file->shared->object.lock);
	if (!file->shared->file.elf)
		status = open_copy(env, file, file->shared);
	if (status != DWT_OK) {
		dwi_elf_unlock_dwarf(file);
		dwi_elf_release_shared(file);
	}
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

enum dwt_status dwi_elf_lock_dwarf(struct environment *env, struct elf_file *file)
{
	/* The DWARF of an object file is changed in place. */
	if (env->commons && file->is_mapped && file->has_fd && file->header.e_type != ET_REL)
		TRY(lock_copy(env, file));
	return file->shared ? DWT_OK : dwi_elf_unpack_dwarf(env, file);
}

void dwi_elf_unlock_dwarf(struct elf_file *file)
{
	if (file->shared)
		pthread_mutex_unlock(&file->shared->object.lock);
}

struct elf_file *dwi_elf_dwarf_file(struct elf_file *file)
{
	return file->shared ? &file->shared->file : file;
}

size_t dwi_elf_shared_size(const struct elf_file *file)
{
	return file->shared ? file->shared->size : 0;
}

static void close_copy(void *shared)
{
	dwi_elf_close(&((struct shared_file *)shared)->file);
}

void dwi_elf_release_shared(struct elf_file *file)
{
	dwi_shared_release(file->commons, file->shared, close_copy);
	file->shared = NULL;
}
