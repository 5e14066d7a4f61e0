#include "infer/generated.h"

#include <stdlib.h>

#include "support/accesses.h"
#include "support/support.h"

struct program_writer start_program(uint64_t seed)
{
	const char *more = getenv("DWTYPE_SEED");

	return (struct program_writer){ .seed = seed + (more ? strtoull(more, NULL, 10) : 0) };
}

unsigned pick(struct program_writer *writer, unsigned limit)
{
	return (unsigned)(next_random(&writer->seed) % limit);
}

struct dwt_module *build_generated(struct program_writer *writer, const char *command,
				   struct dwt_context *context)
{
	const char *source = scratch_path("source"), *object = scratch_path("object.o");

	require_tool(format("%.*s", (int)strcspn(command, " "), command));
	write_file(source, writer->source.chars.items, writer->source.chars.count);
	dwi_text_free(&writer->source);
	output_of("%s -w -g -c %s -o %s", command, source, object);
	return open_module(context, object);
}
