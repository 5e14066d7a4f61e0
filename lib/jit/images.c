/* The images of the GDB JIT interface as modules of their process. */
#include <inttypes.h>
#include <string.h>

#include "elf/headers.h"
#include "jit/process.h"

struct image_owner {
	struct jit_process *process;
	struct jit_image *image;
};

/* Each section, not the image's extent: a compiler scatters them among those of other images. */
static bool add_range(void *data, uint64_t address, uint64_t size)
{
	const struct image_owner *owner = data;
	struct jit_image *image = owner->image;

	if (!image->first_address)
		image->first_address = address;
	return dwi_timeline_add(&owner->process->image_timeline,
				(struct timeline_range){ .since = image->saved.since,
							 .low = address,
							 .high = dwi_range_end(address, size),
							 .item.pointer = image });
}

static bool is_forgotten(const void *image)
{
	return ((const struct jit_image *)image)->saved.until == 0;
}

void dwi_jit_forget_images(struct jit *jit, struct jit_process *process)
{
	size_t kept = 0;

	dwi_timeline_remove(&process->image_timeline, is_forgotten);
	VEC_FOR_EACH(image, &process->images) {
		if (!is_forgotten(*image)) {
			process->images.items[kept++] = *image;
			continue;
		}
		if ((*image)->module)
			dwi_resolver_drop(jit->resolver, (*image)->module);
		free(*image);
	}
	process->images.count = kept;
}

enum dwt_status dwi_jit_add_image(struct jit *jit, struct jit_process *process,
				  const struct saved_image *saved, bool copies,
				  struct jit_image **image)
{
	struct jit_image *added = calloc(1, sizeof(*added) + (copies ? saved->size : 0));

	if (!added || !VEC_PUSH(&process->images, added)) {
		free(added);
		return FAIL_NO_MEMORY(jit->env);
	}
	jit->has_images = true;
	added->saved = *saved;
	if (copies)
		added->saved.bytes = memcpy(added->copy, saved->bytes, saved->size);
	if (!dwi_elf_walk_occupied(added->saved.bytes, saved->size, add_range,
				   &(struct image_owner){ process, added })) {
		added->saved.until = 0;
		dwi_jit_forget_images(jit, process);
		return FAIL_NO_MEMORY(jit->env);
	}
	if (!added->first_address)
		dwi_warn(jit->env,
			 "process %d: a JIT image is no ELF file that tells its addresses, and is "
			 "skipped; have the runtime write a jitdump",
			 process->pid);
	*image = added;
	return DWT_OK;
}

static enum dwt_status open_module(struct jit *jit, struct jit_image *image)
{
	struct image *opened;
	enum dwt_status status;
	char name[64];

	if (image->module || image->is_unusable)
		return DWT_OK;
	snprintf(name, sizeof(name), "[jit %d %#" PRIx64 "]", image->saved.pid,
		 image->first_address);
	status = dwi_image_open_memory(jit->env, name, image->saved.bytes, image->saved.size,
				       &opened);
	if (status == DWT_OK)
		status = dwi_resolver_add(jit->resolver, opened, &image->module);
	image->is_unusable = status != DWT_OK && status != DWT_NO_MEMORY;
	return dwi_jit_tolerate(jit->env, status);
}

/* Whether the query falls between two updates, of which the second found the address reused. */
static bool is_contested(struct jit_process *process, const struct jit_image *image,
			 struct jit_query query)
{
	struct timeline_match earlier;

	return query.time && query.time < image->saved.seen && image->saved.since &&
	       dwi_timeline_find(&process->image_timeline, query.address, image->saved.since - 1,
				 &earlier) == DWT_OK &&
	       earlier.range &&
	       ((const struct jit_image *)earlier.range->item.pointer)->saved.until ==
		       image->saved.seen;
}

enum dwt_status dwi_jit_place_in_images(struct jit *jit, struct jit_process *process,
					struct jit_query query, struct module_placement *placement)
{
	bool is_timed = dwi_jit_is_monotonic(jit, query);
	const struct timeline_range *range;
	struct jit_image *image;

	TRY(dwi_jit_find(jit, &process->image_timeline, query, is_timed, &range, placement));
	if (!range)
		return DWT_OK;
	image = range->item.pointer;
	if (is_timed && image->saved.until != UINT64_MAX &&
	    (!query.time || query.time >= image->saved.until))
		return DWT_OK;
	if (is_timed && is_contested(process, image, query)) {
		*placement = (struct module_placement){ .reason = DWT_REASON_JIT_REUSED,
							.flags = DWT_ACCESS_JIT };
		return DWT_OK;
	}
	TRY(open_module(jit, image));
	if (image->module)
		*placement = (struct module_placement){
			.module = image->module,
			.path = dwi_image_info(dwi_module_image(image->module))->path,
			.flags = DWT_ACCESS_JIT,
		};
	return DWT_OK;
}
