/* The libFuzzer targets. scripts/fuzz builds and runs them. */
#ifndef DWT_TESTS_FUZZ_H
#define DWT_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

/* Changes a few bytes within the sections of an ELF file, and now and then a header. */
void mutate_elf(uint8_t *bytes, size_t size, uint64_t seed);

/* Makes the index of the file "program" in the current folder, with tables from the input. */
void write_index_of_input(const uint8_t *bytes, size_t size);

#endif
