/*
 * A file that is asked about on its own may declare types and variables that its libraries
 * define. Those of its own project are found as the dynamic linker would: by its run path, or
 * beside it. The system's libraries are left alone, since the file may come from another system.
 */
#include <elf.h>
#include <string.h>

#include "base/reader.h"
#include "resolve/module_state.h"

enum {
	MAX_LIBRARIES = 256
};

struct dynamic {
	struct image_section entries, strings;
	const char *run_path;
};

/* The string of the next entry with one of two tags; NULL at the end. */
static const char *next_string(const struct dynamic *dynamic, struct reader *entries, uint64_t tag,
			       uint64_t other_tag)
{
	while (entries->left) {
		uint64_t found = dwi_read_u64(entries), offset = dwi_read_u64(entries);
		struct reader strings =
			dwi_reader(dynamic->strings.bytes, dynamic->strings.size, false);

		if (found == DT_NULL || entries->failed)
			break;
		if (found == tag || found == other_tag)
			return dwi_read_bytes(&strings, offset) ? dwi_read_string(&strings) : NULL;
	}
	return NULL;
}

static void append_folder(struct text *path, const char *folder, size_t length, const char *origin)
{
	static const char *const spellings[] = { "$ORIGIN", "${ORIGIN}" };
	const char *slash = strrchr(origin, '/');

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		size_t skip = strlen(spellings[i]);

		if (length < skip || strncmp(folder, spellings[i], skip) != 0)
			continue;
		dwi_text_append_bytes(path, slash ? origin : ".",
				      slash ? (size_t)(slash - origin) : 1);
		folder += skip;
		length -= skip;
		break;
	}
	dwi_text_append_bytes(path, folder, length);
}

/* Tries each folder of a list separated by colons. DWT_NOT_FOUND if none has a usable file. */
static enum dwt_status open_in(struct dwt_module *module, const char *folders, const char *name)
{
	struct resolver *resolver = module->resolver;
	enum dwt_status status = DWT_NOT_FOUND;
	struct dwt_module *library;
	struct image *image;

	while (folders && *folders && status != DWT_OK && status != DWT_NO_MEMORY) {
		size_t length = strcspn(folders, ":");
		struct text path = { 0 };

		append_folder(&path, folders, length, module->info->path);
		dwi_text_printf(&path, "/%s", name);
		status = path.failed
				 ? DWT_NO_MEMORY
				 : dwi_image_open(resolver->env, dwi_text_string(&path), &image);
		dwi_text_free(&path);
		folders += length + (folders[length] == ':');
	}
	if (status != DWT_OK)
		return status == DWT_NO_MEMORY ? status : DWT_NOT_FOUND;
	if (!dwi_image_info(image)->debug_problem &&
	    dwi_image_info(image)->machine == module->info->machine)
		return dwi_resolver_add(resolver, image, &library);
	dwi_image_close(image);
	return DWT_OK;
}

static enum dwt_status open_libraries_of(struct dwt_module *module)
{
	enum dwt_status status = DWT_OK;
	struct dynamic dynamic;
	struct reader entries, all;
	const char *name;

	if (dwi_image_find_section(module->image, ".dynamic", &dynamic.entries) != DWT_OK ||
	    dwi_image_find_section(module->image, ".dynstr", &dynamic.strings) != DWT_OK ||
	    !dynamic.entries.bytes || !dynamic.strings.bytes)
		return DWT_OK;
	entries = all = dwi_reader(dynamic.entries.bytes, dynamic.entries.size, false);
	dynamic.run_path = next_string(&dynamic, &all, DT_RUNPATH, DT_RPATH);
	for (int i = 0; i < MAX_LIBRARIES && status != DWT_NO_MEMORY &&
			(name = next_string(&dynamic, &entries, DT_NEEDED, DT_NEEDED));
	     i++) {
		status = open_in(module, name[0] == '/' ? "/" : dynamic.run_path, name);
		if (status == DWT_NOT_FOUND)
			status = open_in(module, "$ORIGIN", name);
	}
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

void dwi_module_want_libraries(struct dwt_module *module)
{
	module->wants_libraries = !module->has_libraries;
	module->resolver->has_wanting_modules |= module->wants_libraries;
}

void dwi_resolver_open_libraries(void *data)
{
	struct resolver *resolver = data;

	for (size_t i = 0; resolver->has_wanting_modules && i < resolver->modules.count; i++) {
		struct dwt_module *module = resolver->modules.items[i];

		if (!module->wants_libraries)
			continue;
		if (!dwi_types_check(&resolver->types, open_libraries_of(module)))
			return;
		module->wants_libraries = false;
		module->has_libraries = true;
	}
	resolver->has_wanting_modules = false;
}
