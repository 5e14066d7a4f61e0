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

/* The runtime takes seconds to compile for another machine, so it is kept among the fixtures. */
const char *build_go(const char *source, const char *machine, const char *options)
{
	const char *go = getenv("DWTYPE_TEST_GO"), *program = scratch_path("program");

	if (!go)
		require_tool("go");
	output_of("cd %s && HOME=$PWD GOCACHE=$DWTYPE_FIXTURES/go-cache GOFLAGS= CGO_ENABLED=0 "
		  "GOARCH=%s %s build %s -o %s %s 2>&1",
		  scratch_path(""), machine, go ? go : "go", options, program, source);
	return program;
}
