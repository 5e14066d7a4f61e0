/* Finding the names for a kernel's code, and reading the kernel that is running. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/cache.h"
#include "elf/kernel_parts.h"
#include "lang/kernel.h"

enum {
	MAX_SYSTEM_FILE_BYTES = 64 << 20
};

/* Files of /sys cannot be mapped. One that cannot be read is empty. */
static void read_system_file(struct environment *env, const char *root, const char *name,
			     struct text *content)
{
	char path[PATH_MAX], block[4096];
	struct saved_error earlier;
	struct stat info;
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "%s%s", root, name);
	dwi_save_error(env, &earlier);
	if (dwi_open_regular(env, path, &fd, &info) != DWT_OK) {
		dwi_set_error(env, "%s", earlier.text);
		return;
	}
	while (content->chars.count < MAX_SYSTEM_FILE_BYTES && !content->failed &&
	       (size = read(fd, block, sizeof(block))) > 0)
		dwi_text_append_bytes(content, block, size);
	close(fd);
}

static bool runs_in(struct environment *env, const char *root, const struct build_id *id)
{
	struct text notes = { 0 };
	bool is_running;

	read_system_file(env, root, KERNEL_NOTES_PATH, &notes);
	is_running = memmem(dwi_text_string(&notes), notes.chars.count, id->bytes, id->size);
	dwi_text_free(&notes);
	return is_running;
}

bool dwi_is_running_kernel(struct environment *env, const struct kernel_identity *kernel,
			   const char **root)
{
	struct utsname running;

	*root = env->options.sysroot;
	if (*root && kernel->id.size && runs_in(env, *root, &kernel->id))
		return true;
	*root = "";
	if (kernel->id.size)
		return runs_in(env, "", &kernel->id);
	return kernel->release && uname(&running) == 0 &&
	       strcmp(running.release, kernel->release) == 0;
}

/* The places where the names of a kernel may be, in the order of trying. */
enum names_place {
	NAMES_OF_BUILD,
	NAMES_BESIDE,
	NAMES_KEPT,
	NAMES_FROM_DEVICE,
	NAMES_RUNNING,
	NAMES_PLACES,
};

/* vmlinuz-6.12 has System.map-6.12. `image` may be NULL. False if that place is not there. */
static bool spell_place(struct environment *env, enum names_place place, const char *image,
			const struct kernel_identity *kernel, char path[PATH_MAX])
{
	const char *name = image ? dwi_base_name(image) : "", *release = strchr(name, '-'), *root;
	int folder = image ? (int)(name - image) : 0;

	switch (place) {
	case NAMES_OF_BUILD:
		return image && snprintf(path, PATH_MAX, "%.*sSystem.map%s", folder, image,
					 release ? release : "") < PATH_MAX;
	case NAMES_BESIDE:
		return image && snprintf(path, PATH_MAX, "%.*skallsyms", folder, image) < PATH_MAX;
	case NAMES_KEPT:
		return dwi_cache_path(env, &(struct cache_entry){ kernel->id, true, "kallsyms" },
				      path);
	case NAMES_FROM_DEVICE:
		return env->binary_cache &&
		       snprintf(path, PATH_MAX, "%s/kallsyms", env->binary_cache) < PATH_MAX;
	default:
		return dwi_is_running_kernel(env, kernel, &root) &&
		       snprintf(path, PATH_MAX, "%s" KERNEL_SYMBOLS_PATH, root) < PATH_MAX;
	}
}

/* Leaves the list empty if the place has none. */
static enum dwt_status read_place(struct environment *env, enum names_place place,
				  const char *image, const struct kernel_identity *kernel,
				  struct kallsyms *names)
{
	char path[PATH_MAX];

	if (!spell_place(env, place, image, kernel, path) || access(path, R_OK) != 0)
		return DWT_OK;
	return dwi_kallsyms_read(env, path, names) == DWT_NO_MEMORY ? DWT_NO_MEMORY : DWT_OK;
}

enum dwt_status dwi_read_kernel_names(struct environment *env, const struct kernel_identity *kernel,
				      struct kallsyms *names)
{
	for (int place = 0; place < NAMES_PLACES && !names->symbols.count; place++)
		TRY(read_place(env, place, env->recorded_kcore, kernel, names));
	return DWT_OK;
}

/* A kernel's bytes in one of three forms. */
struct nameless_kernel {
	const struct elf_file *elf;
	const struct booted_kernel *flat;
	int core;
};

static enum dwt_status build(struct environment *env, const struct kernel_draft *draft,
			     struct nameless_kernel code, struct elf_file *file)
{
	if (code.elf)
		return dwi_kernel_from_elf(env, draft, code.elf, file);
	return code.flat ? dwi_kernel_from_flat(env, draft, code.flat, file)
			 : dwi_kernel_from_core(env, draft, code.core, file);
}

/* kcore has the addresses of one boot, so only the kallsyms beside it will do. */
static enum dwt_status add_names(struct environment *env, struct kernel_draft draft,
				 const struct kernel_identity *kernel, struct nameless_kernel code,
				 struct elf_file *file)
{
	enum dwt_status status = DWT_MISMATCH;

	for (int place = 0; place < NAMES_PLACES && status == DWT_MISMATCH; place++) {
		struct kallsyms names = { 0 };

		if (code.elf || code.flat || place == NAMES_BESIDE)
			TRY(read_place(env, place, draft.path, kernel, &names));
		draft.names = &names;
		if (names.symbols.count)
			status = build(env, &draft, code, file);
		dwi_kallsyms_free(&names);
	}
	if (status == DWT_MISMATCH)
		return FAIL(env, DWT_UNSUPPORTED, "%s: " KERNEL_NAMES_REMEDY, draft.path);
	return status;
}

static enum dwt_status open_core(struct environment *env, const char *path, int fd,
				 const struct kernel_identity *kernel, struct elf_file *file)
{
	struct kernel_draft draft = { .path = path, .id = kernel->id };
	enum dwt_status status = DWT_NO_MEMORY;
	struct text btf = { 0 };
	const char *root;

	if (dwi_is_running_kernel(env, kernel, &root))
		read_system_file(env, root, KERNEL_BTF_PATH, &btf);
	draft.btf = (struct image_section){ 0, (const uint8_t *)btf.chars.items, btf.chars.count };
	if (!btf.failed)
		status =
			add_names(env, draft, kernel, (struct nameless_kernel){ .core = fd }, file);
	dwi_text_free(&btf);
	return status;
}

static enum dwt_status open_boot_image(struct environment *env, const char *path,
				       const struct kernel_identity *kernel, struct elf_file *file)
{
	struct booted_kernel booted = { .may_be_packed = kernel };
	struct file_view view = { 0 };
	enum dwt_status status;

	TRY(dwi_view_file(env, path, &view));
	status = dwi_read_boot_image(env, path, view.bytes, view.size, &booted);
	dwi_view_close(&view);
	TRY(status);
	if (!booted.machine)
		return dwi_elf_adopt_memory(env, path, booted.bytes, booted.size, file);
	status = add_names(env, (struct kernel_draft){ .path = path },
			   kernel ? kernel : &(struct kernel_identity){ 0 },
			   (struct nameless_kernel){ .flat = &booted }, file);
	free(booted.bytes);
	return status;
}

static bool is_core(int fd)
{
	Elf64_Ehdr header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type == ET_CORE;
}

static enum dwt_status open_any_form(struct environment *env, const char *path,
				     const struct kernel_identity *kernel, struct elf_file *file)
{
	enum dwt_status status = DWT_NOT_FOUND;
	struct stat info;
	int fd;

	if (kernel) {
		TRY(dwi_open_regular(env, path, &fd, &info));
		if (is_core(fd))
			status = open_core(env, path, fd, kernel, file);
		close(fd);
	}
	if (status != DWT_NOT_FOUND)
		return status;
	status = dwi_elf_open(env, path, file);
	if (status != DWT_MALFORMED || access(path, F_OK) != 0)
		return status;
	status = open_boot_image(env, path, kernel, file);
	return status == DWT_NOT_FOUND ? DWT_MALFORMED : status;
}

enum dwt_status dwi_open_with_names(struct environment *env, const char *path,
				    const struct kernel_identity *kernel, struct elf_file *file)
{
	struct kernel_identity own = { 0 };
	struct elf_symbols symbols;
	enum dwt_status status;
	struct elf_file named;

	TRY(open_any_form(env, path, kernel, file));
	if (file->header.e_type == ET_REL || !dwi_elf_is_kernel(file) ||
	    dwi_elf_find_symbols(file, SHT_SYMTAB, &symbols))
		return DWT_OK;
	own.id = file->build_id;
	status = add_names(env, (struct kernel_draft){ .path = path }, &own,
			   (struct nameless_kernel){ .elf = file }, &named);
	if (status == DWT_OK || status == DWT_NO_MEMORY)
		dwi_elf_close(file);
	if (status == DWT_OK)
		*file = named;
	/* Without names it may still lead to its debug file, or lend its BTF to a module. */
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

static void keep_code(struct environment *env, const struct kernel_identity *kernel,
		      const char *root)
{
	struct cache_entry entry = { kernel->id, true, KEPT_KERNEL_NAME };
	char path[PATH_MAX];
	struct elf_file file;

	if (!dwi_cache_path(env, &entry, path) || access(path, F_OK) == 0)
		return;
	snprintf(path, sizeof(path), "%s" KERNEL_MEMORY_PATH, root);
	if (dwi_open_with_names(env, path, kernel, &file) != DWT_OK)
		return;
	if (dwi_cache_store_elf(env, &entry, &file) != DWT_OK)
		dwi_warn(env, "%s", env->error);
	dwi_elf_close(&file);
}

void dwi_keep_running_kernel(struct environment *env, const struct kernel_identity *kernel)
{
	struct kallsyms names = { 0 };
	char path[PATH_MAX];
	const char *root;
	int fd;

	if (!dwi_is_running_kernel(env, kernel, &root))
		return;
	snprintf(path, sizeof(path), "%s" KERNEL_SYMBOLS_PATH, root);
	/* With its addresses hidden, it must not replace a better copy. */
	if (dwi_kallsyms_read(env, path, &names) != DWT_OK || !names.symbols.count)
		return;
	dwi_kallsyms_free(&names);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	dwi_cache_store(env, &(struct cache_entry){ kernel->id, true, "kallsyms" }, fd, false);
	close(fd);
	keep_code(env, kernel, root);
}
