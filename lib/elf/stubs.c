/* The entries of the PLT. They have no symbols, so each is named after its GOT slot. */
#include <stdio.h>

#include "elf/internal.h"

struct stub_index {
	VEC(struct stub) stubs;
};

static enum dwt_status add_stub(void *data, uint64_t address, uint64_t length,
				uint64_t slot_address)
{
	struct image *image = data;
	struct stub stub = { .span = dwi_span(address, length) };
	struct slot slot = { 0 };
	enum dwt_status status = dwi_image_find_slot(image, slot_address, &slot);

	if (status == DWT_NO_MEMORY)
		return status;
	if (status == DWT_OK && slot.is_got && slot.kind == SLOT_ADDRESS)
		stub.target = slot.symbol;
	if (stub.target) {
		size_t size = strlen(stub.target) + sizeof("@plt");
		char *name = dwi_arena_alloc(&image->arena, size, 1);

		if (!name)
			return FAIL_NO_MEMORY(image->env);
		snprintf(name, size, "%s@plt", stub.target);
		stub.name = name;
	}
	return VEC_PUSH(&image->stubs->stubs, stub) ? DWT_OK : FAIL_NO_MEMORY(image->env);
}

static enum dwt_status add_stubs(struct image *image)
{
	struct elf_section section = { 0 };

	while (image->info.arch && image->info.arch->linking->walk_stubs &&
	       dwi_elf_next_section(&image->file, &section)) {
		uint64_t address = section.header.sh_addr;
		struct reader code;

		if (!dwi_starts_with(section.name, ".plt") && strcmp(section.name, ".iplt") != 0)
			continue;
		code = dwi_reader_at(image, address);
		code.left = MIN(code.left, section.header.sh_size);
		TRY(image->info.arch->linking->walk_stubs(code, address, add_stub, image));
	}
	return SPANS_FINISH(&image->stubs->stubs) ? DWT_OK : FAIL_NO_MEMORY(image->env);
}

enum dwt_status dwi_find_stub(struct image *image, uint64_t address, const struct stub **stub)
{
	if (image->is_code_alone || image->info.is_relocatable)
		return DWT_NOT_FOUND;
	if (!image->stubs) {
		image->stubs = calloc(1, sizeof(*image->stubs));
		if (!image->stubs || add_stubs(image) != DWT_OK) {
			dwi_free_stubs(image);
			return FAIL_NO_MEMORY(image->env);
		}
	}
	*stub = SPANS_FIND(&image->stubs->stubs, address);
	return *stub ? DWT_OK : DWT_NOT_FOUND;
}

void dwi_free_stubs(struct image *image)
{
	if (image->stubs)
		VEC_FREE(&image->stubs->stubs);
	free(image->stubs);
	image->stubs = NULL;
}
