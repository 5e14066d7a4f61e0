/* From one frame of a sampled stack to its caller's, by the image's call-frame information. */
#ifndef DWT_ELF_UNWIND_H
#define DWT_ELF_UNWIND_H

#include "elf/image.h"

enum {
	FRAME_REGISTERS = REG_VECTOR0 + 1 /* the last is a link register that is no general one */
};

/* All addresses here are run-time ones. */
struct stack_frame {
	uint64_t pc;
	bool is_interrupted; /* pc is of the next instruction to run; else a call returns there */
	uint64_t known;	     /* a bit for each of the values */
	uint64_t values[FRAME_REGISTERS]; /* by DWARF number, but for the last */
};

struct stack_copy {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

/* An address within the instruction that the frame is running. */
static inline uint64_t dwi_frame_address(const struct stack_frame *frame)
{
	return frame->pc - !frame->is_interrupted;
}

/*
 * Turns the frame into its caller's. DWT_STOP if it is a thread's first; DWT_NOT_FOUND if the
 * rules, the registers or the copy do not tell.
 */
enum dwt_status dwi_image_unwind(struct image *image, uint64_t load_bias,
				 const struct stack_copy *stack, struct stack_frame *frame);

#endif
