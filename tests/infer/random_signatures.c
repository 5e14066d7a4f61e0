/*
 * Random signatures. A pointer without a type is written through and then passed as one of the
 * arguments, so its type follows only if we put that argument where the compiler did.
 */
#include <criterion/criterion.h>

#include "infer/generated.h"
#include "support/accesses.h"
#include "support/support.h"

enum {
	TYPE_COUNT = 60,
	CASE_COUNT = 150,
	MAX_ARGUMENTS = 6,
	WRITTEN_SIZE = 2, /* of the one store that is checked */
};

static const char *const scalars[] = {
	"char",	  "int",    "long",	   "void *",   "float",		 "float",
	"double", "double", "long double", "__int128", "_Complex float", "_Complex double",
	"vector",
};

/* @ stands for the name of the class. */
static const char *const special_members[] = {
	"",
	"",
	"~@();",
	"~@() = default;",
	"@(const @ &);",
	"@(const @ &) = default;",
	"@(const @ &) = default; @(@ &&);",
	"@ &operator=(const @ &);",
	"@(int);",
	"virtual void act() {}",
};

static const char prelude[] =
	"typedef float vector __attribute__((vector_size(16)));"
	" struct wanted { long a; short b; }; struct decoy { long a; short c; };"
	" struct outer { long id; struct wanted *in; short d; }; void *get(void);\n";

static const char *pick_type(struct program_writer *writer, unsigned defined)
{
	return defined && pick(writer, 2) ? format("T%u", pick(writer, defined))
					  : PICK_FROM(writer, scalars);
}

static void emit_special_members(struct program_writer *writer, unsigned id)
{
	for (const char *at = PICK_FROM(writer, special_members); *at; at++)
		if (*at == '@')
			EMIT(writer, "T%u", id);
		else
			EMIT(writer, "%c", *at);
}

static void emit_type(struct program_writer *writer, unsigned id, bool has_classes)
{
	bool is_union = pick(writer, 8) == 0;
	unsigned count = !has_classes + pick(writer, 3);
	const char *type = pick_type(writer, is_union ? 0 : id);

	EMIT(writer, "typedef %s T%u", is_union ? "union" : "struct", id);
	EMIT(writer, " {");
	for (unsigned i = 0; i < count; i++) {
		EMIT(writer, " %s m%u%s;", type, i, pick(writer, 6) ? "" : "[2]");
		if (pick(writer, 2))
			type = PICK_FROM(writer, scalars);
	}
	if (has_classes && !is_union)
		emit_special_members(writer, id);
	EMIT(writer, " } T%u;\n", id);
}

/* The parameters of one signature, and arguments for them. */
struct call {
	const char *parameters, *arguments;
};

static struct call make_call(struct program_writer *writer, const char *type, const char *argument)
{
	unsigned count = 1 + pick(writer, MAX_ARGUMENTS), place = pick(writer, count);
	struct call call = { "", "" };

	for (unsigned i = 0; i < count; i++) {
		const char *other =
			pick(writer, 3) ? pick_type(writer, TYPE_COUNT) : "struct decoy *";
		const char *comma = i ? ", " : "";

		call.parameters = i == place
					  ? format("%s%s%s *p", call.parameters, comma, type)
					  : format("%s%s%s a%u", call.parameters, comma, other, i);
		call.arguments =
			i == place ? format("%s%s(%s *)%s", call.arguments, comma, type, argument)
				   : format("%s%s*(%s *)get()", call.arguments, comma, other);
	}
	return call;
}

static void emit_caller(struct program_writer *writer, unsigned id)
{
	struct call call = make_call(writer, "struct wanted", "p");
	const char *result = pick_type(writer, TYPE_COUNT);

	EMIT(writer,
	     "__attribute__((weak)) %s callee%u(%s) { return *(%s *)get(); }"
	     " long case%u(void) { void *p = get(); ((volatile short *)p)[4] = 1; callee%u(%s); "
	     "return 0; }\n",
	     result, id, call.parameters, result, id, id, call.arguments);
}

/* The compiler may drop the unused parameters of a static function, and pass p->in for p. */
static void emit_static(struct program_writer *writer, unsigned id)
{
	struct call call = make_call(writer, "struct outer", "get()");

	EMIT(writer,
	     "__attribute__((noinline)) static void case%u(%s) { p->in->b = %u; }"
	     " void user%u(void) { case%u(%s); case%u(%s); }\n",
	     id, call.parameters, id, id, id, call.arguments, id, call.arguments);
}

/* Returns whether the store has an answer. */
static bool check_case(struct dwt_module *module, const char *command, unsigned id)
{
	struct accesses found = accesses_of(module, format("case%u", id));
	bool is_answered = false;

	for (const struct dwt_access *access = found.items; access < found.items + found.count;
	     access++) {
		if (access->size != WRITTEN_SIZE || access->direction != DWT_DIRECTION_WRITE ||
		    !access->type || access->displacement != 8)
			continue;
		is_answered = true;
		cr_expect(strstr(dwt_type_name(access->type), "wanted"), "%s: %s in\n%s", command,
			  describe_access(access),
			  output_of("grep -w case%u %s", id, scratch_path("source")));
	}
	free(found.items);
	return is_answered;
}

static void check_signatures(const char *command, uint64_t seed)
{
	struct program_writer writer = start_program(seed);
	struct dwt_context *context = create_context(NULL);
	struct dwt_module *module;
	unsigned answered = 0;

	EMIT(&writer, "%s", prelude);
	for (unsigned i = 0; i < TYPE_COUNT; i++)
		emit_type(&writer, i, strstr(command, "c++"));
	for (unsigned i = 0; i < CASE_COUNT; i++)
		(i % 4 ? emit_caller : emit_static)(&writer, i);
	module = build_generated(&writer, command, context);
	for (unsigned i = 0; i < CASE_COUNT; i++)
		answered += check_case(module, command, i);
	cr_expect_geq(answered, CASE_COUNT / 2, "%s: only %u are answered", command, answered);
	dwt_context_destroy(context);
}

#define SIGNATURES(name, command, seed)                                                            \
	Test(random_signatures, name##_c)                                                          \
	{                                                                                          \
		check_signatures(command " -O3 -xc", seed);                                        \
	}                                                                                          \
	Test(random_signatures, name##_cxx)                                                        \
	{                                                                                          \
		check_signatures(command " -O3 -xc++", seed);                                      \
	}

SIGNATURES(gcc, "gcc", 1)
SIGNATURES(clang, "clang-19", 2)
SIGNATURES(old_clang, "clang-14", 3)
SIGNATURES(gcc_for_aarch64, "aarch64-linux-gnu-gcc", 4)
SIGNATURES(clang_for_aarch64, "clang-19 --target=aarch64-linux-gnu", 5)
SIGNATURES(clang_for_riscv64, "clang-19 --target=riscv64-linux-gnu", 6)
SIGNATURES(clang_for_ppc64, "clang-19 --target=powerpc64le-linux-gnu", 7)

Test(random_signatures, gcc_for_riscv64_and_ppc64)
{
	check_signatures("riscv64-linux-gnu-gcc -O3 -xc", 8);
	check_signatures("powerpc64le-linux-gnu-gcc -O3 -xc", 9);
}
