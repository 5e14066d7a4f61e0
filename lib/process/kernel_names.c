/* Without a vmlinux, the kernel's functions still have names in kallsyms. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/spans.h"
#include "elf/cache.h"
#include "lang/kernel.h"
#include "process/context.h"

enum {
	MAX_KERNEL_NAMES = 1 << 22,
	LARGEST_FUNCTION = 1 << 20,
};

void dwi_kernel_names_free(struct kernel_names *names)
{
	VEC_FREE(&names->symbols);
	dwi_arena_free(&names->arena);
	names->is_read = false;
}

static bool is_running_build(const struct build_id *id)
{
	FILE *file = fopen("/sys/kernel/notes", "re");
	char notes[4096];
	size_t size = file ? fread(notes, 1, sizeof(notes), file) : 0;

	if (file)
		fclose(file);
	return memmem(notes, size, id->bytes, id->size);
}

static FILE *open_names(struct dwt_context *context)
{
	const struct file_name *kernel = &context->kernel.image.file->name;
	struct cache_entry entry = { kernel->build_id, true, "kallsyms" };
	struct utsname running;
	char path[PATH_MAX];
	struct stat info;

	if (dwi_cache_path(&context->env, &entry, path) && stat(path, &info) == 0 &&
	    S_ISREG(info.st_mode))
		return fopen(path, "re");
	if (kernel->build_id.size
		    ? is_running_build(&kernel->build_id)
		    : uname(&running) == 0 && strcmp(running.release, kernel->path) == 0)
		return fopen(KERNEL_SYMBOLS_PATH, "re");
	return NULL;
}

/* A line reads "ADDRESS KIND NAME", and for a module's symbol "[MODULE]" too. */
static bool read_names(struct mapped_kernel *kernel, FILE *file)
{
	struct kernel_names *names = &kernel->names;
	char line[1024], name[512], kind, bracket;
	uint64_t address, slide = 0;
	bool has_slide = !kernel->symbol;

	while (names->symbols.count < MAX_KERNEL_NAMES && fgets(line, sizeof(line), file)) {
		int fields =
			sscanf(line, "%" SCNx64 " %c %511s %c", &address, &kind, name, &bracket);
		struct kernel_name symbol = { address, NULL };

		/* After another boot the modules are elsewhere, each by a distance of its own. */
		if (fields < 3 || !address || (fields > 3 && slide))
			continue;
		if (!has_slide && strcmp(name, kernel->symbol) == 0) {
			slide = kernel->symbol_address - address;
			has_slide = true;
		}
		if ((strchr("tTwW", kind) &&
		     !(symbol.name = dwi_arena_copy(&names->arena, name, strlen(name) + 1))) ||
		    !VEC_PUSH(&names->symbols, symbol))
			return false;
	}
	if (!has_slide || (kernel->symbol && !kernel->symbol_address))
		names->symbols.count = 0;
	VEC_FOR_EACH(symbol, &names->symbols)
		symbol->address += slide;
	VEC_SORT(&names->symbols, dwi_compare_keys);
	return true;
}

static enum dwt_status load_names(struct dwt_context *context)
{
	FILE *file = open_names(context);
	bool has_memory = !file || read_names(&context->kernel, file);

	if (file)
		fclose(file);
	if (!has_memory)
		dwi_kernel_names_free(&context->kernel.names);
	context->kernel.names.is_read = has_memory;
	return has_memory ? DWT_OK : FAIL_NO_MEMORY(&context->env);
}

enum dwt_status dwi_name_kernel_function(struct dwt_context *context, uint64_t address,
					 const char **name)
{
	const struct kernel_names *names = &context->kernel.names;
	const struct kernel_name *symbol;
	size_t count;

	*name = NULL;
	if (!names->is_read && context->kernel.image.file)
		TRY(load_names(context));
	count = dwi_count_at_most(names->symbols.items, names->symbols.count, sizeof(*symbol),
				  address);
	symbol = count ? &names->symbols.items[count - 1] : NULL;
	if (!symbol || !symbol->name || address - symbol->address >= LARGEST_FUNCTION)
		return DWT_OK;
	*name = dwi_pool_string(&context->env.strings, symbol->name);
	return *name ? DWT_OK : FAIL_NO_MEMORY(&context->env);
}
