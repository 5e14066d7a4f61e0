/* The records of mapped files, each of which lasts for as long as something maps it. */
#include "process/files.h"

#include <sys/resource.h>
#include <unistd.h>

#include "process/context.h"
#include "process/origin.h"

/* The parts of the process's limit that files may take: all, and those that no path leads to. */
enum {
	USUAL_DESCRIPTOR_DIVISOR = 4,
	URGENT_DESCRIPTOR_DIVISOR = 2,
};

static bool is_same_string(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

static bool is_same_name(const struct file_name *a, const struct file_name *b)
{
	return strcmp(a->path, b->path) == 0 && a->kind == b->kind && a->identity == b->identity &&
	       dwi_is_same_id(&a->build_id, &b->build_id) && dwi_is_same_id(&a->stamp, &b->stamp) &&
	       (a->stamp.size ||
		(is_same_string(a->copy, b->copy) && is_same_string(a->root, b->root) &&
		 a->device == b->device && a->inode == b->inode));
}

static uint64_t hash_of_name(const struct file_name *name)
{
	return dwi_hash_name(name->path) +
	       dwi_hash_bytes(name->build_id.bytes, name->build_id.size) +
	       3 * dwi_hash_bytes(name->stamp.bytes, name->stamp.size);
}

static size_t string_size(const char *string)
{
	return string ? strlen(string) + 1 : 0;
}

static char *own_string(const char **string, char *room)
{
	size_t size = string_size(*string);

	if (size)
		*string = memcpy(room, *string, size);
	return room + size;
}

static struct mapped_file *add_file(struct files *files, const struct file_name *name,
				    uint64_t hash)
{
	struct mapped_file *file =
		calloc(1, sizeof(*file) + string_size(name->path) + string_size(name->copy) +
				  string_size(name->root));

	if (!file)
		return NULL;
	*file = (struct mapped_file){ .name = *name,
				      .expected = name->build_id,
				      .fd = -1,
				      .root = -1,
				      .table = files,
				      .same_hash = dwi_map_get(&files->by_hash, hash),
				      .users = 1 };
	own_string(&file->name.root,
		   own_string(&file->name.copy, own_string(&file->name.path, file->strings)));
	if (!dwi_map_put(&files->by_hash, hash, file)) {
		free(file);
		return NULL;
	}
	/* Should nobody come to hold it, it is collected. */
	dwi_file_release(file);
	return file;
}

static bool offer_as_library(struct dwt_context *context, struct mapped_file *file)
{
	const char *path = file->name.path;
	struct library_offer offer = {
		.name = file->name.kind == FILE_KERNEL ? KERNEL_AS_LIBRARY : dwi_base_name(path),
		.path = path,
		.file = file,
	};

	if (!file->is_offered)
		file->is_offered = dwi_resolver_offer(context->resolver, &offer) == DWT_OK;
	return file->is_offered;
}

struct mapped_file *dwi_file_intern(struct dwt_context *context, struct file_name name)
{
	uint64_t hash = hash_of_name(&name);
	struct mapped_file *file = dwi_map_get(&context->files.by_hash, hash);

	while (file && !is_same_name(&file->name, &name))
		file = file->same_hash;
	if (!file)
		file = add_file(&context->files, &name, hash);
	return file && offer_as_library(context, file) ? file : NULL;
}

static bool has_room_for_descriptor(const struct files *files, const struct file_origin *origin)
{
	struct rlimit limit;

	return origin->is_given ||
	       (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
		files->descriptor_count < limit.rlim_cur / (*origin->route
								    ? URGENT_DESCRIPTOR_DIVISOR
								    : USUAL_DESCRIPTOR_DIVISOR));
}

static void move_descriptor(struct files *files, int *from, int *to)
{
	files->descriptor_count += *from >= 0;
	*to = *from;
	*from = -1;
}

void dwi_file_pin(struct dwt_context *context, struct mapped_file *file, struct file_origin *origin)
{
	struct elf_outline outline = { 0 };
	struct stat info;

	if (origin->fd < 0 || file->fd >= 0 || fstat(origin->fd, &info) != 0 ||
	    (file->seen.size && !has_room_for_descriptor(&context->files, origin)))
		return;
	file->seen = dwi_key_of_file(&info);
	if (!dwi_outline_elf(&context->env, origin->fd, &outline) && !origin->is_given)
		return;
	if (!file->expected.size)
		file->expected = outline.id;
	if (!has_room_for_descriptor(&context->files, origin))
		return;
	move_descriptor(&context->files, &origin->fd, &file->fd);
	if (!outline.has_dwarf || outline.shared_path)
		move_descriptor(&context->files, &origin->root, &file->root);
}

void dwi_file_release(struct mapped_file *file)
{
	if (!file || --file->users || file->is_listed_as_unused)
		return;
	file->is_listed_as_unused = true;
	file->next_unused = file->table->unused;
	file->table->unused = file;
}

struct mapped_file *dwi_next_file(const struct files *files, struct file_cursor *cursor)
{
	struct mapped_file *file =
		cursor->next ? cursor->next : dwi_map_next(&files->by_hash, &cursor->slot);

	cursor->next = file ? file->same_hash : NULL;
	return file;
}

static void free_file(struct mapped_file *file)
{
	file->table->descriptor_count -= (file->fd >= 0) + (file->root >= 0);
	if (file->fd >= 0)
		close(file->fd);
	if (file->root >= 0)
		close(file->root);
	free(file);
}

static void unlist(struct files *files, const struct mapped_file *file)
{
	uint64_t hash = hash_of_name(&file->name);
	struct map_slot *slot = dwi_map_probe(&files->by_hash, hash);
	struct mapped_file *before = slot->value;

	if (before != file) {
		while (before->same_hash != file)
			before = before->same_hash;
		before->same_hash = file->same_hash;
	} else if (file->same_hash) {
		slot->value = file->same_hash;
	} else {
		dwi_map_remove(&files->by_hash, hash);
	}
}

static bool is_deleted(const struct mapped_file *file)
{
	struct stat info;

	return file->fd >= 0 && fstat(file->fd, &info) == 0 && !info.st_nlink;
}

bool dwi_module_is_mapped(const struct files *files, const struct dwt_module *module)
{
	struct file_cursor cursor = { 0 };
	const struct mapped_file *file;

	while ((file = dwi_next_file(files, &cursor)))
		if (file->module == module)
			return true;
	return false;
}

void dwi_files_collect(struct dwt_context *context)
{
	struct files *files = &context->files;
	struct mapped_file *file;

	while ((file = files->unused)) {
		struct dwt_module *module = file->module;

		files->unused = file->next_unused;
		file->is_listed_as_unused = false;
		if (file->users)
			continue;
		unlist(files, file);
		if (file->is_offered)
			dwi_resolver_withdraw(context->resolver, file);
		/* The module of a file that is still there waits for the next process to run it. */
		if (module && is_deleted(file) && !dwi_module_is_held(module) &&
		    !dwi_module_is_mapped(files, module))
			dwi_resolver_evict(context->resolver, module);
		free_file(file);
	}
}

void dwi_files_free(struct files *files)
{
	struct file_cursor cursor = { 0 };
	struct mapped_file *file;

	while ((file = dwi_next_file(files, &cursor)))
		free_file(file);
	dwi_map_free(&files->by_hash);
	VEC_FREE(&files->modules);
}
