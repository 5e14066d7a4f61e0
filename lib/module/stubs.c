/* The entries of the PLT, which have no symbols: each is named by the GOT slot that it jumps
 * through. */
#include <stdio.h>

#include "module/internal.h"

enum {
	X86_ENTRY_SIZE = 16,
	X86_SHORT_ENTRY_SIZE = 8,
	X86_JUMP_SIZE = 6,
	AARCH64_INSTRUCTION_SIZE = 4,
};

#define AARCH64_BTI_C UINT32_C(0xd503245f)
#define AARCH64_BR_X17 UINT32_C(0xd61f0220)

struct stub_index {
	VEC(struct stub) stubs;
};

static enum dwt_status add_stub(struct image *image, struct span span, uint64_t slot_address)
{
	struct stub stub = { .span = span };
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

static bool skip_bytes(struct reader *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return code->left >= size && memcmp(code->next, bytes, size) == 0 &&
	       dwi_read_bytes(code, size);
}

/* The slot of `[endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip)`, or 0. */
static uint64_t decode_x86_jump(struct reader code, uint64_t address)
{
	const uint8_t *start = code.next;
	int64_t displacement;

	skip_bytes(&code, "\xf3\x0f\x1e\xfa");
	if (skip_bytes(&code, "\x41\xbb"))
		dwi_read_u32(&code);
	skip_bytes(&code, "\xf2");
	if (!skip_bytes(&code, "\xff\x25"))
		return 0;
	displacement = dwi_read_int(&code, sizeof(int32_t));
	return code.failed ? 0 : address + (code.next - start) + displacement;
}

/* An entry that only jumps is padded with a two-byte nop. */
static size_t x86_entry_size(struct reader code)
{
	bool is_short = skip_bytes(&code, "\xff\x25") && dwi_read_bytes(&code, sizeof(int32_t)) &&
			skip_bytes(&code, "\x66\x90");

	return is_short ? X86_SHORT_ENTRY_SIZE : X86_ENTRY_SIZE;
}

static enum dwt_status add_x86_stubs(struct image *image, struct reader code, uint64_t address)
{
	while (code.left >= X86_JUMP_SIZE) {
		size_t size = MIN(x86_entry_size(code), code.left);

		TRY(add_stub(image, dwi_span(address, size),
			     decode_x86_jump(dwi_read_part(&code, size), address)));
		address += size;
	}
	return DWT_OK;
}

/* An entry is `[bti c] adrp x16, page; ldr x17, [x16, offset]; ...; br x17`. */
static enum dwt_status add_aarch64_stubs(struct image *image, struct reader code, uint64_t address)
{
	uint64_t start = address, slot = 0;
	uint32_t previous = 0;

	for (; code.left >= AARCH64_INSTRUCTION_SIZE; address += AARCH64_INSTRUCTION_SIZE) {
		uint32_t word = dwi_read_u32(&code);

		if ((word & 0x9f00001f) == 0x90000010) {
			uint64_t pages = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3);

			slot = (address & ~UINT64_C(0xfff)) +
			       (((pages ^ 0x100000) - 0x100000) << 12);
			start = address -
				(previous == AARCH64_BTI_C ? AARCH64_INSTRUCTION_SIZE : 0);
		} else if ((word & 0xffc003ff) == 0xf9400211) {
			slot += (word >> 10 & 0xfff) * sizeof(uint64_t);
		} else if (word == AARCH64_BR_X17) {
			TRY(add_stub(image,
				     dwi_span(start, address + AARCH64_INSTRUCTION_SIZE - start),
				     slot));
			start = address + AARCH64_INSTRUCTION_SIZE;
			slot = 0;
		}
		previous = word;
	}
	return DWT_OK;
}

static enum dwt_status add_stubs(struct image *image)
{
	struct elf_section section = { 0 };

	while (dwi_elf_next_section(&image->file, &section)) {
		uint64_t address = section.header.sh_addr;
		struct reader code;

		if (!dwi_starts_with(section.name, ".plt") && strcmp(section.name, ".iplt") != 0)
			continue;
		code = dwi_reader_at(image, address);
		code.left = MIN(code.left, section.header.sh_size);
		if (image->info.machine == EM_X86_64)
			TRY(add_x86_stubs(image, code, address));
		else if (image->info.machine == EM_AARCH64)
			TRY(add_aarch64_stubs(image, code, address));
	}
	return SPANS_FINISH(&image->stubs->stubs) ? DWT_OK : FAIL_NO_MEMORY(image->env);
}

enum dwt_status dwi_find_stub(struct image *image, uint64_t address, const struct stub **stub)
{
	if (image->only_function || image->info.is_relocatable)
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
