/*
 * Line programs. libdw merges a unit's sequences into one list, so the rows of code that the linker
 * discarded get among those of live code; it also needs four times the memory. So we run them.
 */
#ifndef DWT_DIE_LINE_PROGRAM_H
#define DWT_DIE_LINE_PROGRAM_H

#include <elfutils/libdw.h>

#include "base/reader.h"
#include "base/util.h"

struct line_program {
	Dwarf_Die unit;
	struct reader lists, instructions; /* the first has the directories, then the files */
	const uint8_t *operand_counts;
	uint16_t version;
	uint8_t offset_size, instruction_size, line_range, opcode_base;
	int8_t line_base;
	bool starts_as_statement;
};

/* The program of the unit that holds the DIE. DWT_NOT_FOUND if it has none. */
enum dwt_status dwi_line_program_open(Dwarf_Die *die, struct line_program *program);

struct line_state {
	uint64_t address;
	uint32_t file, line, column;
	bool is_statement;
	bool is_end; /* of a sequence: no row, only the address after its last one */
};

/* Visits the rows in the program's order. Of several for one address, the last covers it. */
enum dwt_status dwi_line_program_run(const struct line_program *program,
				     enum dwt_status (*visit)(void *data,
							      const struct line_state *row),
				     void *data);

struct line_file {
	const char *name;   /* NULL if it cannot be read */
	uint64_t directory; /* an index; directory 0 is where the compiler ran */
	bool is_directory;
};

/* Visits the directories and then the files, each from index 0. */
enum dwt_status dwi_line_program_walk_files(const struct line_program *program,
					    enum dwt_status (*visit)(void *data,
								     const struct line_file *file),
					    void *data);

#endif
