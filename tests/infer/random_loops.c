/* Random loops over nested arrays. Each reads one member: we must name that one, or refuse. */
#include <criterion/criterion.h>

#include "infer/generated.h"
#include "support/accesses.h"
#include "support/support.h"

enum {
	CASE_COUNT = 150,
	MAX_MEMBERS = 4,
	MAX_RANK = 2,
};

static const char *const scalars[] = { "char", "short", "int", "long", "long", "double" };
static const char *const counters[] = { "int", "long", "unsigned", "unsigned long" };

struct member {
	bool is_struct;
	unsigned rank, bounds[MAX_RANK];
};

/* A read, as it is put together from the outside inwards. */
struct reading {
	const char *loops, *expression, *path;
	unsigned depth;
};

static struct member emit_member(struct program_writer *writer, unsigned id, unsigned index)
{
	struct member member = { pick(writer, 2), pick(writer, MAX_RANK + 1), { 0 } };

	if (member.is_struct)
		EMIT(writer, " struct in%u a%u", id, index);
	else
		EMIT(writer, " %s a%u", PICK_FROM(writer, scalars), index);
	for (unsigned i = 0; i < member.rank; i++)
		EMIT(writer, "[%u]", member.bounds[i] = 3 + pick(writer, 30));
	EMIT(writer, ";");
	return member;
}

/* Each way of indexing stays within the bound, as a correct program's does. */
static void add_index(struct program_writer *writer, struct reading *reading, unsigned bound,
		      bool may_be_constant)
{
	const char *type = PICK_FROM(writer, counters), *i = format("i%u", reading->depth);
	const char *end = may_be_constant && pick(writer, 2) ? format("%u", bound)
							     : format("n%u", reading->depth);
	const char *loop = "", *index = i;

	switch (may_be_constant ? pick(writer, 7) : 1 + pick(writer, 6)) {
	case 0:
		index = format("%u", pick(writer, bound));
		break;
	case 1:
		index = format("n%u", reading->depth);
		break;
	case 2:
		index = format("n%u - 1", reading->depth);
		break;
	case 3:
		loop = format("for (%s %s = %s; %s-- > 0;)", type, i, end, i);
		break;
	case 4:
		loop = format("for (%s %s = 1; %s <= %s; %s++)", type, i, i, end, i);
		index = format("%s - 1", i);
		break;
	default:
		loop = format("for (%s %s = 0; %s < %s; %s++)", type, i, i, end, i);
	}
	reading->loops = format("%s %s", reading->loops, loop);
	reading->expression = format("%s[%s]", reading->expression, index);
	reading->depth++;
}

static void add_member(struct reading *reading, char letter, unsigned index)
{
	reading->expression = format("%s.%c%u", reading->expression, letter, index);
	reading->path = format("%s%s%c%u", reading->path, *reading->path ? "." : "", letter, index);
}

/* Returns the path of the member that the case reads. */
static const char *emit_case(struct program_writer *writer, unsigned id)
{
	static const char *const tails[] = { "", "", "", " char end[0];", " char end[1];" };
	unsigned inner_count = 1 + pick(writer, MAX_MEMBERS);
	unsigned outer_count = 2 + pick(writer, MAX_MEMBERS - 1);
	const char *tail = PICK_FROM(writer, tails);
	unsigned chosen = pick(writer, outer_count);
	struct reading reading = { "", "table", "", 0 };
	struct member members[MAX_MEMBERS] = { 0 };

	EMIT(writer, "struct in%u {", id);
	for (unsigned i = 0; i < inner_count; i++)
		EMIT(writer, " %s m%u;", PICK_FROM(writer, scalars), i);
	/* In a small struct, steps of its size could as well walk the bytes at its end. */
	EMIT(writer, " }; struct out%u {%s", id, *tail ? " long ballast[17];" : "");
	for (unsigned i = 0; i < outer_count; i++)
		members[i] = emit_member(writer, id, i);
	EMIT(writer, "%s };", tail);
	/* With an open end, table[3] and table->end[100] are the very same code. */
	add_index(writer, &reading, 20, !*tail);
	add_member(&reading, 'a', chosen);
	for (unsigned i = 0; i < members[chosen].rank; i++) {
		add_index(writer, &reading, members[chosen].bounds[i], true);
		reading.path = format("%s[]", reading.path);
	}
	if (members[chosen].is_struct)
		add_member(&reading, 'm', pick(writer, inner_count));
	EMIT(writer,
	     " long case%u(struct out%u *table, long n0, int n1, long n2)"
	     " { long sum = 0; %s sum = sum * 3 + (long)%s; return sum; }\n",
	     id, id, reading.loops, reading.expression);
	return reading.path;
}

static void check_loops(const char *compiler, uint64_t seed)
{
	struct program_writer writer = start_program(seed);
	struct dwt_context *context = create_context(NULL);
	const char *paths[CASE_COUNT];
	struct dwt_module *module;
	unsigned answered = 0;

	for (unsigned i = 0; i < CASE_COUNT; i++)
		paths[i] = emit_case(&writer, i);
	/* A vector load would touch the neighbours too. */
	module = build_generated(
		&writer, format("%s -fno-tree-vectorize -fno-tree-slp-vectorize -xc", compiler),
		context);
	for (unsigned i = 0; i < CASE_COUNT; i++) {
		struct accesses found = accesses_of(module, format("case%u", i));
		bool is_answered = false, is_wrong = false;

		for (const struct dwt_access *access = found.items;
		     access < found.items + found.count; access++) {
			if (!access->member || is_wrong)
				continue;
			is_answered = true;
			is_wrong = strcmp(access->member, paths[i]) != 0;
			cr_expect(!is_wrong, "%s, case%u: not %s but %s in\n%s", compiler, i,
				  paths[i], describe_access(access),
				  output_of("sed -n %up %s", i + 1, scratch_path("source")));
		}
		answered += is_answered;
		free(found.items);
	}
	cr_expect_geq(answered, CASE_COUNT * 80 / 100, "%s: only %u are answered", compiler,
		      answered);
	dwt_context_destroy(context);
}

Test(random_loops, gcc)
{
	check_loops("gcc -O2", 1);
}

Test(random_loops, clang)
{
	check_loops("clang-19 -O2", 2);
}

Test(random_loops, gcc_for_aarch64)
{
	check_loops("aarch64-linux-gnu-gcc -O2", 3);
}

Test(random_loops, clang_for_aarch64)
{
	check_loops("clang-19 --target=aarch64-linux-gnu -O2", 4);
}

Test(random_loops, gcc_for_riscv64)
{
	check_loops("riscv64-linux-gnu-gcc -O2", 5);
}

Test(random_loops, clang_for_riscv64)
{
	check_loops("clang-19 --target=riscv64-linux-gnu -O2", 2);
}

Test(random_loops, gcc_for_ppc64)
{
	check_loops("powerpc64le-linux-gnu-gcc -O2", 7);
}

Test(random_loops, clang_for_ppc64)
{
	check_loops("clang-19 --target=powerpc64le-linux-gnu -O2", 8);
}
