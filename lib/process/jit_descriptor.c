/* Finding __jit_debug_descriptor in a process's mapped files, without opening their DWARF. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "elf/headers.h"
#include "lang/roles.h"
#include "process/context.h"

static enum dwt_jit_layout layout_for(const GElf_Ehdr *header)
{
	if (header->e_ident[EI_CLASS] == ELFCLASS64)
		return DWT_JIT_LAYOUT_64;
	return dwi_packs_wide_members(header->e_machine) ? DWT_JIT_LAYOUT_32_PACKED
							 : DWT_JIT_LAYOUT_32_PADDED;
}

static enum dwt_status search_file(struct environment *env, struct mapped_file *mapped)
{
	struct jit_definition *definition = &mapped->jit;
	const struct file_name *name = &mapped->name;
	struct elf_file file;
	char path[PATH_MAX];
	enum dwt_status status =
		dwi_elf_open(env,
			     mapped->fd >= 0 ? dwi_descriptor_path(mapped->fd).text
					     : dwi_jit_rooted(env, name->path, path),
			     &file);

	if (status == DWT_NO_MEMORY)
		return status;
	definition->is_searched = true;
	if (status != DWT_OK)
		return DWT_OK;
	definition->layout = layout_for(&file.header);
	definition->is_defined =
		(!name->build_id.size || dwi_build_id_matches(&name->build_id, &file.build_id)) &&
		dwi_elf_find_variable(&file, JIT_DESCRIPTOR_SYMBOL, &definition->link_address) &&
		dwi_elf_find_code(&file, &definition->code_offset, &definition->code_address);
	dwi_elf_close(&file);
	return DWT_OK;
}

static bool is_wanted(const char *path, const char *const *libraries)
{
	const char *name = dwi_base_name(path);

	if (!libraries)
		return true;
	for (; *libraries; libraries++)
		if (strncmp(name, *libraries, strlen(*libraries)) == 0)
			return true;
	return false;
}

enum dwt_status dwi_walk_jit_descriptors(void *data, const struct dwt_jit_source *source,
					 jit_descriptor_visitor *visit, void *visit_data)
{
	struct dwt_context *context = data;
	size_t count;
	const struct mapped_region *regions;

	TRY(dwi_spaces_settle(context));
	regions = dwi_space_regions(&context->spaces, source->pid, &count);
	for (size_t i = 0; i < count; i++) {
		const struct mapped_region *region = &regions[i];
		struct jit_definition *found;

		if (!region->file || !region->is_executable ||
		    !is_wanted(region->file->name.path, source->libraries))
			continue;
		found = &region->file->jit;
		if (!found->is_searched)
			TRY(search_file(&context->env, region->file));
		/*
		 * Only the region that holds the start of the code, so that each file counts once.
		 */
		if (found->is_defined &&
		    found->code_offset - region->file_offset < region->end - region->start)
			TRY(visit(visit_data,
				  region->start + (found->code_offset - region->file_offset) +
					  (found->link_address - found->code_address),
				  found->layout));
	}
	return DWT_OK;
}
