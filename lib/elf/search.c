/* Finding files: what a mapping names, the kernel, detached DWARF and dwz files. */
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>

#include "elf/apk.h"
#include "elf/cache.h"
#include "elf/index_file.h"
#include "elf/internal.h"
#include "elf/kernel_parts.h"
#include "lang/kernel.h"

/* Candidates are tried in turn; once one is accepted, or memory runs out, the rest do nothing. */
struct file_search {
	struct environment *env;
	const char *sysroot; /* never NULL */
	struct build_id id;  /* if known, a candidate must have it */
	bool has_crc;	     /* else it must have this checksum, if there is one */
	uint32_t crc;
	bool needs_dwarf;
	bool needs_symbols;
	bool is_for_kernel;
	const struct kernel_identity *kernel; /* if set, a boot image or kcore will do */
	const char *stripped;		      /* the path of the file whose DWARF is sought */
	struct elf_file *file;
	enum dwt_status status;
	/* Why the first file that was there was turned down. */
	enum dwt_status rejection;
	char reason[MESSAGE_CAPACITY];
	char earlier_error[MESSAGE_CAPACITY];
};

static void begin_search(struct environment *env, const struct build_id *id, struct elf_file *file,
			 struct file_search *search)
{
	*search = (struct file_search){
		.env = env,
		.sysroot = env->options.sysroot ? env->options.sysroot : "",
		.file = file,
		.status = DWT_NOT_FOUND,
	};
	if (id)
		search->id = *id;
	memcpy(search->earlier_error, env->error, sizeof(env->error));
}

static bool has_crc(const struct elf_file *file, uint32_t crc)
{
	size_t size;
	const char *bytes = elf_rawfile(file->elf, &size);

	return bytes && crc32_z(0, (const Bytef *)bytes, size) == crc;
}

static enum dwt_status fail_build_id(const struct file_search *search, const struct elf_file *file)
{
	struct build_id_text actual = dwi_build_id_text(&file->build_id);
	struct build_id_text expected = dwi_build_id_text(&search->id);
	const char *found = file->build_id.size ? actual.digits : "missing";

	if (search->stripped)
		return FAIL(search->env, DWT_MISMATCH,
			    "%s: its debug file %s is of another build (build ID %s, not %s); "
			    "install the debug file of this very build",
			    search->stripped, file->path, found, expected.digits);
	return FAIL(search->env, DWT_MISMATCH, "%s: its build ID is %s, but %s was recorded; %s",
		    file->path, found, expected.digits,
		    search->is_for_kernel ? "name the image of the kernel that ran with --vmlinux"
					  : "record again, or supply the recorded file in a "
					    "sysroot or the build-ID cache");
}

static enum dwt_status check_candidate(const struct file_search *search,
				       const struct elf_file *file)
{
	struct elf_section section;
	struct elf_symbols symbols;

	if (search->needs_dwarf && !dwi_elf_find_debug_info(file, &section))
		return DWT_NOT_FOUND;
	if (search->id.size && !dwi_build_id_matches(&search->id, &file->build_id))
		return fail_build_id(search, file);
	if (search->needs_symbols && !dwi_elf_find_symbols(file, SHT_SYMTAB, &symbols))
		return FAIL(search->env, DWT_UNSUPPORTED, "%s: " KERNEL_NAMES_REMEDY, file->path);
	if (!search->id.size && search->has_crc && !has_crc(file, search->crc))
		return FAIL(search->env, DWT_MISMATCH,
			    "%s: its debug file %s is of another build (the checksum differs); "
			    "install the debug file of this very build",
			    search->stripped, file->path);
	return DWT_OK;
}

PRINTF_LIKE(2) static void try_path(struct file_search *search, const char *format, ...)
{
	enum dwt_status status;
	char path[PATH_MAX];
	va_list arguments;
	int length;

	if (search->status != DWT_NOT_FOUND)
		return;
	va_start(arguments, format);
	length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length < 0 || length >= PATH_MAX)
		return;
	status = search->kernel
			 ? dwi_open_with_names(search->env, path, search->kernel, search->file)
			 : dwi_elf_open(search->env, path, search->file);
	if (status == DWT_OK) {
		status = check_candidate(search, search->file);
		if (status != DWT_OK)
			dwi_elf_close(search->file);
	} else if (search->stripped && status != DWT_NO_MEMORY) {
		dwi_set_error(search->env, "%s: its debug file %s", search->stripped,
			      search->env->error);
	}
	if (status == DWT_OK || status == DWT_NO_MEMORY) {
		search->status = status;
	} else if (status != DWT_NOT_FOUND && search->rejection == DWT_OK) {
		search->rejection = status;
		memcpy(search->reason, search->env->error, sizeof(search->reason));
	}
}

/* Tries the path below each debug directory. */
PRINTF_LIKE(2) static void try_debug_dirs(struct file_search *search, const char *format, ...)
{
	const char *const *dirs = search->env->options.debug_dirs;
	char below[PATH_MAX];
	const char *relative;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(below, sizeof(below), format, arguments);
	va_end(arguments);
	relative = below + strspn(below, "/");
	for (; dirs && *dirs; dirs++)
		try_path(search, "%s/%s", *dirs, relative);
	if (*search->sysroot)
		try_path(search, "%s" SYSTEM_DEBUG_DIR "/%s", search->sysroot, relative);
	try_path(search, SYSTEM_DEBUG_DIR "/%s", relative);
}

static void try_digits(struct file_search *search, const char *digits)
{
	static const char *const cached_names[] = { "elf", "vdso", "debug" };
	const char *cache = search->env->options.build_id_cache;

	try_debug_dirs(search, ".build-id/%.2s/%s%s", digits, digits + 2,
		       search->needs_dwarf ? ".debug" : "");
	for (size_t i = 0; cache && i < ARRAY_SIZE(cached_names) - !search->needs_dwarf; i++)
		try_path(search, "%s/.build-id/%.2s/%s/%s", cache, digits, digits + 2,
			 cached_names[i]);
}

static void try_build_id(struct file_search *search)
{
	struct build_id unpadded = dwi_unpadded_build_id(&search->id);

	if (search->id.size)
		try_digits(search, dwi_build_id_text(&search->id).digits);
	if (unpadded.size != search->id.size)
		try_digits(search, dwi_build_id_text(&unpadded).digits);
}

static void try_index(struct file_search *search)
{
	if (search->status == DWT_NOT_FOUND)
		search->status = dwi_search_index(search->env, &search->id, search->file);
}

static void try_debuginfod(struct file_search *search)
{
	enum dwt_status status;
	char *path;

	if (search->status != DWT_NOT_FOUND || !search->env->options.debuginfod || !search->id.size)
		return;
	status = dwi_debuginfod_fetch(search->env, &search->id, search->needs_dwarf, &path);
	if (status == DWT_OK) {
		try_path(search, "%s", path);
		free(path);
	} else if (status == DWT_NO_MEMORY) {
		search->status = status;
	}
}

/* The message is for when there was no candidate at all. */
PRINTF_LIKE(2)
static enum dwt_status end_search(struct file_search *search, const char *format, ...)
{
	va_list arguments;

	if (search->status == DWT_OK)
		dwi_set_error(search->env, "%s", search->earlier_error);
	if (search->status != DWT_NOT_FOUND)
		return search->status;
	if (search->rejection != DWT_OK)
		return FAIL(search->env, search->rejection, "%s", search->reason);
	va_start(arguments, format);
	vsnprintf(search->env->error, sizeof(search->env->error), format, arguments);
	va_end(arguments);
	return DWT_NOT_FOUND;
}

/* perf names a module by its path when recorded; distributions compress it or not. */
static void try_module_suffixes(struct file_search *search, const char *path)
{
	static const char *const suffixes[] = { "", ".xz", ".zst", ".gz" };
	const char *extension = strstr(path, ".ko");

	while (extension && strstr(extension + 1, ".ko"))
		extension = strstr(extension + 1, ".ko");
	if (!extension || strchr(extension, '/') || !search->id.size)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		try_path(search, "%s%.*s.ko%s", search->sysroot, (int)(extension - path), path,
			 suffixes[i]);
	try_debug_dirs(search, "%.*s.ko", (int)(extension - path), path);
}

/* simpleperf keeps a file under its build ID, padded to 20 bytes, or else under its path. */
static void try_binary_cache(struct file_search *search, const char *cache, const char *path)
{
	struct build_id padded = search->id;

	padded.size = PERF_BUILD_ID_SIZE;
	if (cache && search->id.size)
		try_path(search, "%s/%s/%s", cache, dwi_build_id_text(&padded).digits,
			 dwi_base_name(path));
	if (cache && path[0] == '/')
		try_path(search, "%s%s", cache, path);
}

enum dwt_status dwi_search_mapped(struct environment *env, const char *path, const char *copy,
				  const struct build_id *expected, struct elf_file *file)
{
	struct file_search search;
	bool is_at_path, is_cached;

	begin_search(env, expected, file, &search);
	try_binary_cache(&search, copy ? NULL : env->binary_cache, path);
	is_cached = search.status == DWT_OK;
	/* A name such as [vdso] is no path. */
	if (copy)
		try_path(&search, "%s", copy);
	else if (path[0] != '[')
		try_path(&search, "%s%s%s", search.sysroot,
			 *search.sysroot && path[0] != '/' ? "/" : "", path);
	try_module_suffixes(&search, path);
	is_at_path = !copy && !is_cached && search.status == DWT_OK;
	try_binary_cache(&search, copy ? NULL : env->options.sysroot, path);
	try_build_id(&search);
	/* An app's APK has its libraries stripped, and its build has them by their plain names. */
	if (search.id.size && strstr(path, APK_SEPARATOR))
		try_debug_dirs(&search, "%s", dwi_base_name(path));
	try_index(&search);
	try_debuginfod(&search);
	if (search.status == DWT_OK && !is_at_path)
		file->name = path;
	return end_search(
		&search,
		"%s%s: No such file; restore it, or supply it in a sysroot or the build-ID cache",
		path[0] == '[' ? "" : search.sysroot, path);
}

static void try_release(struct file_search *search, const char *release)
{
	if (!release || !*release || strchr(release, '/'))
		return;
	try_debug_dirs(search, "boot/vmlinux-%s", release);
	try_debug_dirs(search, "lib/modules/%s/vmlinux", release);
	try_debug_dirs(search, "vmlinux-%s", release);
	try_path(search, "%s/boot/vmlinux-%s", search->sysroot, release);
	try_path(search, "%s/lib/modules/%s/build/vmlinux", search->sysroot, release);
	try_path(search, "%s/lib/modules/%s/vmlinux", search->sysroot, release);
}

static void try_kernel_without_dwarf(struct file_search *search,
				     const struct kernel_identity *kernel)
{
	const char *release = kernel->release, *root;
	char kept[PATH_MAX];

	search->kernel = kernel;
	search->needs_dwarf = false;
	try_build_id(search);
	try_release(search, release);
	if (release && *release && !strchr(release, '/')) {
		try_path(search, "%s/boot/vmlinuz-%s", search->sysroot, release);
		try_path(search, "%s/lib/modules/%s/vmlinuz", search->sysroot, release);
		try_path(search, "%s/boot/Image-%s", search->sysroot, release);
	}
	/* These are last, as the kernel has patched its code by the time it runs. */
	if (dwi_cache_path(search->env, &(struct cache_entry){ kernel->id, true, KEPT_KERNEL_NAME },
			   kept))
		try_path(search, "%s", kept);
	if (search->env->recorded_kcore)
		try_path(search, "%s", search->env->recorded_kcore);
	if (search->status == DWT_NOT_FOUND && dwi_is_running_kernel(search->env, kernel, &root))
		try_path(search, "%s" KERNEL_MEMORY_PATH, root);
}

static enum dwt_status end_with_named_kernel(struct file_search *search,
					     const struct kernel_identity *kernel)
{
	const char *path = search->env->options.vmlinux;

	search->kernel = kernel;
	try_path(search, "%s", path);
	return end_search(search, "%s: No such file; check the path", path);
}

/* Of what was there but could not be used, only the cause is told: the remedies are the same. */
static enum dwt_status end_without_kernel(struct file_search *search, const char *release)
{
	int length = search->rejection ? (int)strcspn(search->reason, ";") : 0;

	search->rejection = DWT_OK;
	return end_search(
		search,
		"vmlinux-%s: the kernel's code was not found%s%.*s%s; any of these helps: a "
		"readable /boot/vmlinuz-%s, a vmlinux or vmlinuz named with --vmlinux, "
		"`sudo dwtype record --kernel`, which saves it from /proc/kcore, or best "
		"the debug package (on Debian, linux-image-%s-dbg)",
		release, length ? " (" : "", length, search->reason, length ? ")" : "", release,
		release);
}

enum dwt_status dwi_search_kernel(struct environment *env, const char *release,
				  const struct build_id *expected, struct elf_file *file)
{
	struct kernel_identity kernel = { .release = release };
	struct file_search search;
	bool has_other_build;

	begin_search(env, expected, file, &search);
	kernel.id = search.id;
	search.is_for_kernel = search.needs_symbols = true;
	if (env->options.vmlinux)
		return end_with_named_kernel(&search, &kernel);
	search.needs_dwarf = true;
	try_build_id(&search);
	try_release(&search, release);
	if (search.id.size)
		try_debug_dirs(&search, "vmlinux");
	try_debuginfod(&search);
	has_other_build = search.rejection == DWT_MISMATCH;
	try_kernel_without_dwarf(&search, &kernel);
	if (has_other_build)
		return end_search(&search, "%s", search.reason);
	return end_without_kernel(&search, release && *release ? release : "RELEASE");
}

enum dwt_status dwi_search_kernel_types(struct environment *env, const char *release,
					struct elf_file *file)
{
	const struct kernel_identity kernel = { .release = release };
	struct file_search search;

	begin_search(env, NULL, file, &search);
	if (env->options.vmlinux)
		return end_with_named_kernel(&search, &kernel);
	try_kernel_without_dwarf(&search, &kernel);
	return end_without_kernel(&search, release);
}

/* The directory that really holds the file; false for an image in memory. */
static bool find_directory_of(const char *path, char directory[PATH_MAX])
{
	if (!realpath(path, directory))
		return false;
	*strrchr(directory, '/') = '\0';
	return true;
}

/* The directory that really holds the file; false for an image in memory. */
static bool find_directory(const struct elf_file *file, char directory[PATH_MAX])
{
	return file->has_fd && find_directory_of(file->path, directory);
}

static const char *without_sysroot(const struct file_search *search, const char *path)
{
	char root[PATH_MAX];

	if (*search->sysroot && realpath(search->sysroot, root) && dwi_starts_with(path, root))
		return path + strlen(root);
	return path;
}

static void try_debug_name(struct file_search *search, const char *directory, const char *name)
{
	const char *installed = without_sysroot(search, directory);

	try_path(search, "%s/%s", directory, name);
	try_path(search, "%s/.debug/%s", directory, name);
	try_debug_dirs(search, "%s/%s", installed, name);
	/* Where /lib is a link to /usr/lib, packages still use the old name. */
	if (dwi_starts_with(installed, "/usr/"))
		try_debug_dirs(search, "%s/%s", installed + strlen("/usr"), name);
	try_debug_dirs(search, "%s", name);
}

/* Without a link, a debug file is still often named after its file; the build ID vouches for it. */
static void try_usual_names(struct file_search *search, const char *directory, const char *path)
{
	const char *name = dwi_base_name(path), *extension = strstr(name, ".ko.");
	int length = extension ? (int)(extension - name + strlen(".ko")) : (int)strlen(name);
	enum dwt_status rejection = search->rejection;
	char guess[PATH_MAX];

	snprintf(guess, sizeof(guess), "%.*s.debug", length, name);
	try_debug_name(search, directory, guess);
	snprintf(guess, sizeof(guess), "%.*s", length, name);
	try_debug_name(search, directory, guess);
	search->rejection = rejection;
}

enum dwt_status dwi_search_debug(struct environment *env, const struct elf_file *stripped,
				 struct elf_file *file)
{
	char directory[PATH_MAX];
	struct file_search search;
	const char *link;

	begin_search(env, &stripped->build_id, file, &search);
	search.needs_dwarf = true;
	search.stripped = stripped->name;
	link = dwelf_elf_gnu_debuglink(stripped->elf, &search.crc);
	search.has_crc = link;
	try_build_id(&search);
	if (find_directory(stripped, directory)) {
		if (link)
			try_debug_name(&search, directory, link);
		if (search.id.size)
			try_usual_names(&search, directory, stripped->path);
	}
	if (search.id.size && strstr(stripped->path, APK_SEPARATOR))
		try_debug_dirs(&search, "%s", dwi_base_name(stripped->path));
	if (link && stripped->name != stripped->path &&
	    find_directory_of(stripped->name, directory))
		try_debug_name(&search, directory, link);
	/* In a container's root, realpath() would lead us astray. */
	if (link && *search.sysroot && stripped->name != stripped->path) {
		snprintf(directory, sizeof(directory), "%.*s",
			 (int)(dwi_base_name(stripped->name) - stripped->name), stripped->name);
		try_path(&search, "%s%s%s", search.sysroot, directory, link);
		try_path(&search, "%s%s.debug/%s", search.sysroot, directory, link);
		try_debug_dirs(&search, "%s%s", directory, link);
	}
	try_debuginfod(&search);
	if (link || dwi_elf_is_kernel(stripped))
		return end_search(&search,
				  "%s: no DWARF debug information; install its debug package",
				  stripped->name);
	return end_search(&search, "%s: no DWARF debug information; build it with -g, unstripped",
			  stripped->name);
}

enum dwt_status dwi_search_alt(struct environment *env, const struct elf_file *user,
			       const char *name, const struct build_id *id, struct elf_file *file)
{
	char directory[PATH_MAX];
	bool has_directory = find_directory(user, directory);
	struct file_search search;

	begin_search(env, id, file, &search);
	search.stripped = user->path;
	if (name[0] == '/')
		try_path(&search, "%s%s", search.sysroot, name);
	else if (has_directory)
		try_path(&search, "%s/%s", directory, name);
	if (dwi_starts_with(name, SYSTEM_DEBUG_DIR "/"))
		try_debug_dirs(&search, "%s", name + strlen(SYSTEM_DEBUG_DIR));
	if (has_directory)
		try_path(&search, "%s/%s", directory, dwi_base_name(name));
	try_debug_dirs(&search, "%s", dwi_base_name(name));
	/* Only from here on: a dwz file may hold nothing but strings. */
	search.needs_dwarf = true;
	try_build_id(&search);
	try_debuginfod(&search);
	return end_search(
		&search,
		"%s: dwz moved part of its DWARF to %s, which was not found; install that file, "
		"or name its directory as a debug directory",
		user->path, name);
}
