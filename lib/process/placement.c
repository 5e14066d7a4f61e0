/* From a run-time address to the module that holds it, and its load bias. */
#include <dwtype/process.h>

#include <stdio.h>

#include "process/context.h"

static const char kernel_name[] = "[kernel]";

/* Makes the file unusable, for the last error's reason. */
static enum dwt_status refuse_file(struct environment *env, struct mapped_file *file,
				   enum dwt_reason problem)
{
	file->warning = dwi_pool_string(&env->strings, env->error);
	if (!file->warning)
		return FAIL_NO_MEMORY(env);
	file->module = NULL;
	file->problem = problem;
	return DWT_OK;
}

static enum dwt_status find_kernel_slide(struct dwt_context *context, struct image *image)
{
	struct mapped_kernel *kernel = &context->kernel;
	const char *path = dwi_image_info(image)->path;
	struct environment *env = &context->env;
	struct symbol symbol = { .address = kernel->symbol_address };
	enum dwt_status status = DWT_OK;

	if (kernel->symbol && !kernel->symbol_address) {
		dwi_set_error(env,
			      "%s: the kernel's addresses were hidden, so where it ran is unknown; "
			      "record as root, or after `sysctl kernel.kptr_restrict=0`",
			      path);
		return refuse_file(env, kernel->image.file, DWT_REASON_NO_MAPPING);
	}
	if (kernel->symbol)
		status = dwi_image_scan_for_symbol(image, kernel->symbol, &symbol.address);
	if (status == DWT_NO_MEMORY)
		return status;
	if (status != DWT_OK) {
		dwi_set_error(
			env,
			"%s: it has no symbol %s, so it is not the kernel that ran; name that "
			"kernel's unstripped vmlinux",
			path, kernel->symbol);
		return refuse_file(env, kernel->image.file, DWT_REASON_NO_FILE);
	}
	kernel->image.bias = kernel->symbol_address - symbol.address;
	kernel->image.has_bias = true;
	return DWT_OK;
}

static enum dwt_status find_bias(struct dwt_context *context, struct mapped_region *region)
{
	struct image *image = dwi_module_image(region->file->module);
	enum dwt_status status;

	if (region == &context->kernel.image)
		return find_kernel_slide(context, image);
	status = dwi_image_load_bias(image, region->start, region->end - region->start,
				     region->file_offset, region->is_executable, &region->bias);
	region->has_bias = status == DWT_OK;
	region->fits_no_segment = status != DWT_OK && status != DWT_NO_MEMORY;
	if (region->fits_no_segment)
		dwi_warn(&context->env,
			 "%s: its segments do not fit the way it was mapped, so it is not the file "
			 "that ran; restore that file, or record again",
			 region->file->name.path);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

enum dwt_status dwi_place_in_file(struct dwt_context *context, struct mapped_region *region,
				  struct module_placement *placement)
{
	struct mapped_file *file = region->file;

	/* A module's BTF continues that of the kernel. */
	if (!file->module && file->name.kind == FILE_KERNEL_MODULE && context->kernel.image.file)
		TRY(dwi_file_open(context, context->kernel.image.file));
	if (!file->module)
		TRY(dwi_file_open(context, file));
	if (file->module && !region->has_bias && !region->fits_no_segment)
		TRY(find_bias(context, region));
	if (file->module)
		dwi_module_touch(file->module);
	*placement = (struct module_placement){
		.module = region->has_bias ? file->module : NULL,
		.reason = region->fits_no_segment ? DWT_REASON_BUILD_ID_MISMATCH : file->problem,
		.bias = region->bias,
		.path = file->name.kind == FILE_KERNEL ? kernel_name : file->lasting_path,
		.alias = file->alias,
	};
	return DWT_OK;
}

void dwi_tell_problem(struct environment *env, struct mapped_file *file)
{
	const char *warning = file->warning;
	char told[64];
	const char *path;

	if (!warning)
		return;
	file->warning = NULL;
	if (!env->options.warn_of_missing_file || file->problem == DWT_REASON_BUILD_ID_MISMATCH) {
		dwi_warn(env, "%s", warning);
		return;
	}
	path = file->module			? file->module_path
	       : file->name.kind == FILE_KERNEL ? kernel_name
						: file->lasting_path;
	/* Both are interned. A file that is tried again is told of once. */
	snprintf(told, sizeof(told), "%p %p", (const void *)path, (const void *)warning);
	if (dwi_is_news(env, told))
		env->options.warn_of_missing_file(env->options.warn_data, path, warning);
}

static enum dwt_status place_code_in_file(struct dwt_context *context,
					  const struct dwt_sample *sample,
					  struct mapped_region *region,
					  struct module_placement *placement)
{
	TRY(dwi_place_in_file(context, region, placement));
	if (region->file->warning)
		dwi_tell_problem(&context->env, region->file);
	if (region->checked_opening != region->file->opening && placement->module) {
		TRY(dwi_check_companions(context, sample, placement->module));
		region->checked_opening = region->file->opening;
	}
	return DWT_OK;
}

static bool is_in_extent(const struct module_placement *placement, uint64_t address)
{
	struct address_range extent = dwi_image_extent(dwi_module_image(placement->module));

	return address - placement->bias - extent.low < extent.high - extent.low;
}

bool dwi_placement_spans(const struct module_placement *placement, uint64_t address)
{
	/* The kernel loads a module's data apart from its code, and tells only where that is. */
	return placement->module && is_in_extent(placement, address) &&
	       !dwi_image_info(dwi_module_image(placement->module))->is_relocatable;
}

static enum dwt_status place_kernel_code(struct dwt_context *context,
					 const struct dwt_sample *sample, uint64_t address,
					 struct module_placement *placement)
{
	struct mapped_region *region =
		dwi_space_find(&context->spaces, DWT_KERNEL_PID, sample->time, address);

	if (region && region->file)
		return place_code_in_file(context, sample, region, placement);
	if (region) {
		placement->reason = DWT_REASON_NO_DEBUG_INFO;
		return DWT_OK;
	}
	if (!context->kernel.image.file)
		return DWT_OK;
	TRY(place_code_in_file(context, sample, &context->kernel.image, placement));
	if (placement->module && !is_in_extent(placement, address))
		*placement = (struct module_placement){ .reason = DWT_REASON_NO_MAPPING };
	return DWT_OK;
}

/*
 * To get huge pages, some programs copy their code to other memory at the same address. A library
 * is never taken to have done so: it may have been unloaded, and its room given to a JIT compiler.
 */
static enum dwt_status adopt_moved_code(struct dwt_context *context,
					const struct dwt_sample *sample,
					struct mapped_region *region)
{
	const struct {
		uint64_t time, address;
	} nearby[] = {
		{ sample->time, region->start - 1 },
		{ sample->time, region->end },
		{ region->since - 1, region->start },
	};
	struct module_placement program;

	for (size_t i = 0; i < ARRAY_SIZE(nearby) && !region->is_checked_for_move; i++) {
		struct mapped_region *other = dwi_space_find(&context->spaces, sample->pid,
							     nearby[i].time, nearby[i].address);

		if (!other || !other->file || other == region)
			continue;
		TRY(dwi_place_in_file(context, other, &program));
		if (!dwi_placement_spans(&program, region->start) ||
		    !dwi_image_is_program_code(dwi_module_image(program.module),
					       sample->ip - program.bias))
			continue;
		dwi_file_hold(other->file);
		dwi_file_release(region->file);
		region->file = other->file;
		region->bias = program.bias;
		region->has_bias = true;
		break;
	}
	region->is_checked_for_move = true;
	return DWT_OK;
}

/* JIT compilers, too, map their code from files, which they delete at once. */
static enum dwt_status place_without_file(struct dwt_context *context,
					  const struct dwt_sample *sample, uint64_t address,
					  struct mapped_region *region,
					  struct module_placement *placement)
{
	if (address == sample->ip &&
	    (!region->file || region->file->name.identity == IDENTITY_DELETED))
		TRY(adopt_moved_code(context, sample, region));
	if (region->file && region->file->module)
		return place_code_in_file(context, sample, region, placement);
	if (!region->file) {
		placement->reason = DWT_REASON_NO_DEBUG_INFO;
		return dwi_jit_place_code(&context->jit, sample, address, placement);
	}
	TRY(dwi_jit_try_code(&context->jit, sample, address, placement));
	return placement->flags & DWT_ACCESS_JIT
		       ? DWT_OK
		       : place_code_in_file(context, sample, region, placement);
}

enum dwt_status dwi_place_code(struct dwt_context *context, const struct dwt_sample *sample,
			       uint64_t address, struct module_placement *placement)
{
	struct mapped_region *region;

	*placement = (struct module_placement){ .reason = DWT_REASON_NO_MAPPING };
	if (context->spaces.unsettled.count)
		TRY(dwi_spaces_settle(context));
	if (sample->flags & DWT_SAMPLE_KERNEL)
		return place_kernel_code(context, sample, address, placement);
	region = dwi_space_find(&context->spaces, sample->pid, sample->time, address);
	if (!region)
		return dwi_jit_place_code(&context->jit, sample, address, placement);
	if (region->file && !region->file->module)
		TRY(dwi_file_open(context, region->file));
	if (region->file && region->file->problem != DWT_REASON_NO_FILE)
		return place_code_in_file(context, sample, region, placement);
	return place_without_file(context, sample, address, region, placement);
}

enum dwt_status dwi_place_data(struct dwt_context *context, const struct dwt_sample *sample,
			       uint64_t address, struct module_placement *placement)
{
	struct mapped_region *near[2] = { NULL, NULL };
	const struct mapped_region *holder = NULL;
	enum dwt_status status;

	if (!dwi_is_kernel_address(address)) {
		dwi_space_find_code_near(&context->spaces, sample->pid, sample->time, address,
					 near);
		holder = dwi_space_find(&context->spaces, sample->pid, sample->time, address);
	} else if (context->kernel.image.file) {
		near[0] = &context->kernel.image;
	}
	for (size_t i = 0; i < ARRAY_SIZE(near); i++) {
		if (!near[i] || (holder && holder->is_stack))
			continue;
		/* Another file may have taken the place of a library that was unloaded. */
		if (holder && holder->file && holder->file != near[i]->file &&
		    strcmp(holder->file->name.path, near[i]->file->name.path) != 0)
			continue;
		TRY(dwi_place_in_file(context, near[i], placement));
		if (dwi_placement_spans(placement, address))
			return DWT_OK;
	}
	status = dwi_is_kernel_address(address)
			 ? dwi_place_module_data(context, sample->time, address, placement)
			 : DWT_NOT_FOUND;
	if (status != DWT_NOT_FOUND)
		return status;
	*placement = (struct module_placement){ .reason = DWT_REASON_NO_MAPPING };
	return dwi_jit_place_data(&context->jit, sample, address, placement);
}
