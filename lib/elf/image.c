/* Opening and closing images. */
#include "elf/index_file.h"
#include "elf/internal.h"
#include "elf/kernel_parts.h"
#include "lang/kernel.h"

/* Where an image's bytes came from. */
enum origin {
	FROM_FILE,
	FROM_MEMORY,
};

static bool has_any_section(const struct elf_file *file, const char *const *names)
{
	struct elf_section section;

	while (*names && !dwi_elf_find_section(file, *names, &section))
		names++;
	return *names;
}

bool dwi_elf_is_kernel(const struct elf_file *file)
{
	if (file->header.e_type == ET_REL)
		return has_any_section(file, (const char *[]){ KERNEL_MODULE_SECTIONS, NULL });
	return has_any_section(file, (const char *[]){ KERNEL_BOOT_CODE_SECTION, NULL }) &&
	       has_any_section(file, (const char *[]){ KERNEL_IMAGE_SECTIONS, NULL });
}

static enum dwt_status open_debug_file(struct image *image, bool may_search)
{
	struct elf_section section;

	if (!dwi_elf_find_debug_info(&image->file, &section)) {
		if (!may_search)
			return FAIL(image->env, DWT_NOT_FOUND,
				    "%s: no DWARF debug information; have the runtime emit it",
				    image->file.path);
		TRY(dwi_search_debug(image->env, &image->file, &image->debug));
		if (image->info.is_relocatable)
			TRY(dwi_link_file(image, &image->debug, false));
	}
	return dwi_check_debug_relocated(image, dwi_debug_file(image));
}

/* An image without debug information still opens. Fails only for lack of memory. */
static enum dwt_status find_debug_file(struct image *image, bool may_search)
{
	struct saved_error earlier;

	dwi_save_error(image->env, &earlier);
	return dwi_keep_as_problem(image->env, open_debug_file(image, may_search), &earlier,
				   &image->info.debug_problem);
}

/* An index takes the place of the file that it was made of, under that file's name. */
static enum dwt_status prefer_index(struct environment *env, struct elf_file *file)
{
	struct elf_file index;
	enum dwt_status status;

	if (file->index_tables.left)
		return DWT_OK;
	if (dwi_is_index_file(file))
		return dwi_check_index_file(env, file, &file->index_tables);
	status = dwi_search_index(env, &file->build_id, &index);
	if (status != DWT_OK)
		return status == DWT_NOT_FOUND ? DWT_OK : status;
	index.name = file->name;
	dwi_elf_close(file);
	*file = index;
	return DWT_OK;
}

static enum dwt_status load(struct image *image, enum origin origin)
{
	struct elf_file *file = &image->file;
	unsigned type = file->header.e_type;

	if (type != ET_EXEC && type != ET_DYN && type != ET_REL)
		return FAIL(image->env, DWT_UNSUPPORTED,
			    "%s: a core dump or another ELF file without a program; give an "
			    "executable, a shared library or an object file",
			    file->path);
	image->info = (struct image_info){
		.path = file->name,
		.location = file->path,
		.build_id = file->build_id,
		.stamp = file->stamp,
		.machine = file->header.e_machine,
		.is_32_bit = file->header.e_ident[EI_CLASS] == ELFCLASS32,
		.is_big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB,
		.is_fixed = type != ET_DYN,
		.is_relocatable = type == ET_REL,
		.is_kernel = dwi_elf_is_kernel(file),
	};
	if (!image->info.is_32_bit && !image->info.is_big_endian)
		image->info.arch = dwi_arch_for_machine(image->info.machine);
	if (type == ET_REL)
		TRY(dwi_link_file(image, file, origin == FROM_MEMORY));
	TRY(dwi_read_layout(image));
	if (file->index_tables.left)
		return DWT_OK;
	return find_debug_file(image, origin == FROM_FILE || file->build_id.size);
}

void dwi_image_release_descriptors(struct image *image)
{
	dwi_elf_release_fd(&image->file);
	dwi_elf_release_fd(&image->debug);
}

/* Takes the file over, even on failure. */
static enum dwt_status create(struct environment *env, struct elf_file *file, enum origin origin,
			      struct image **result)
{
	struct image *image = calloc(1, sizeof(*image));
	enum dwt_status status;

	if (!image) {
		dwi_elf_close(file);
		return FAIL_NO_MEMORY(env);
	}
	image->env = env;
	image->file = *file;
	status = prefer_index(env, &image->file);
	if (status == DWT_OK)
		status = load(image, origin);
	if (status == DWT_OK)
		*result = image;
	else
		dwi_image_close(image);
	return status;
}

enum dwt_status dwi_image_open(struct environment *env, const char *path, struct image **image)
{
	struct elf_file file;

	TRY(dwi_open_with_names(env, path, NULL, &file));
	return create(env, &file, FROM_FILE, image);
}

enum dwt_status dwi_image_open_mapped(struct environment *env, const char *path, const char *copy,
				      const struct build_id *expected, struct image **image)
{
	struct elf_file file;

	TRY(dwi_search_mapped(env, path, copy, expected, &file));
	return create(env, &file, FROM_FILE, image);
}

enum dwt_status dwi_image_open_own_vdso(struct environment *env, const struct build_id *expected,
					struct image **image)
{
	struct elf_file file;

	TRY(dwi_elf_open_own_vdso(env, &file));
	if (!expected->size || dwi_build_id_matches(expected, &file.build_id))
		return create(env, &file, FROM_MEMORY, image);
	dwi_elf_close(&file);
	return FAIL(env, DWT_MISMATCH, "[vdso]: the running kernel has another one");
}

bool dwi_image_is_program_code(struct image *image, uint64_t address)
{
	const struct region *region = dwi_find_region(image, address);
	struct elf_section interpreter;

	/* libc has an interpreter too, and a static PIE has none. */
	return region && region->is_code && !dwi_image_dynamic_name(image, DYNAMIC_OWN_NAME, 0) &&
	       (image->info.is_fixed ||
		dwi_elf_find_section(&image->file, ".interp", &interpreter) ||
		(image->file.header.e_entry && !dwi_image_dynamic_name(image, DYNAMIC_NEEDED, 0)));
}

enum dwt_status dwi_image_open_kernel(struct environment *env, const char *release,
				      const struct build_id *expected, struct image **image)
{
	struct elf_file file;

	TRY(dwi_search_kernel(env, release, expected, &file));
	return create(env, &file, FROM_FILE, image);
}

enum dwt_status dwi_image_open_kernel_types(struct environment *env, const char *release,
					    struct image **image)
{
	struct elf_file file;

	TRY(dwi_search_kernel_types(env, release, &file));
	return create(env, &file, FROM_FILE, image);
}

enum dwt_status dwi_image_open_memory(struct environment *env, const char *name, const void *bytes,
				      size_t size, struct image **image)
{
	struct elf_file file;

	TRY(dwi_elf_open_memory(env, name, bytes, size, &file));
	return create(env, &file, FROM_MEMORY, image);
}

/* There can be very many of these, so each is one allocation and needs no index. */
struct code_image {
	struct image image;
	struct region region;
	uint8_t bytes[]; /* the code, then the function's name */
};

enum dwt_status dwi_image_open_code(struct environment *env, const char *name, unsigned machine,
				    const char *function, uint64_t address, const void *code,
				    size_t size, struct image **image)
{
	size_t name_size = function ? strlen(function) + 1 : 0;
	const char *path = dwi_pool_string(&env->strings, name);
	struct code_image *whole;

	if (!size || size > UINT64_MAX - address || size > SIZE_MAX / 2)
		return FAIL(env, DWT_MALFORMED, "%s: a function has an impossible size", name);
	whole = path ? calloc(1, sizeof(*whole) + size + name_size) : NULL;
	if (!whole)
		return FAIL_NO_MEMORY(env);
	whole->region = (struct region){
		.span = { address, address + size, address + size },
		.bytes = memcpy(whole->bytes, code, size),
		.is_code = true,
		.is_constant = true,
	};
	whole->image = (struct image){
		.env = env,
		.info = { .path = path,
			  .location = path,
			  .machine = machine,
			  .arch = dwi_arch_for_machine(machine),
			  .is_fixed = true,
			  .debug_problem = "JIT code: it comes without DWARF; have the runtime "
					   "register it through the GDB JIT interface" },
		.regions = { .items = &whole->region, .count = 1 },
		.extent = { address, address + size },
		.is_code_alone = true,
		.only_function = function ? memcpy(whole->bytes + size, function, name_size) : NULL,
	};
	*image = &whole->image;
	return DWT_OK;
}

void dwi_image_close(struct image *image)
{
	if (!image)
		return;
	dwi_free_edges(image);
	dwi_free_frames(image);
	dwi_free_stubs(image);
	dwi_free_slots(image);
	dwi_free_symbols(image);
	dwi_free_link(image);
	dwi_elf_close(&image->debug);
	dwi_elf_close(&image->file);
	if (!image->is_code_alone)
		VEC_FREE(&image->regions);
	dwi_arena_free(&image->arena);
	free(image);
}

size_t dwi_image_size(const struct image *image)
{
	if (image->is_code_alone)
		return sizeof(struct code_image) + (image->extent.high - image->extent.low);
	return sizeof(*image) + dwi_elf_size(&image->file) + dwi_elf_size(&image->debug);
}

uint64_t dwi_image_debug_size(struct image *image)
{
	size_t size = 0;

	return elf_rawfile(dwi_debug_file(image)->elf, &size) ? size : 0;
}

bool dwi_image_is_overwritten(struct image *image)
{
	return dwi_elf_is_overwritten(image->env, &image->file) ||
	       dwi_elf_is_overwritten(image->env, &image->debug);
}

const struct image_info *dwi_image_info(const struct image *image)
{
	return &image->info;
}

struct environment *dwi_image_environment(const struct image *image)
{
	return image->env;
}
