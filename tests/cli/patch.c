/* A patched program compiles without warnings, and prints what it did before. */
#include <unistd.h>

#include "shop.h"

static const char *folder;

static const char *build_and_run(const char *compiler, const char *source)
{
	return output_of("cd %s && %s -g -O1 -Wall -Werror %s -o program && ./program", folder,
			 compiler, source);
}

/* Returns what the program prints. */
static const char *start_with(const char *compiler, const char *source)
{
	if (access(build_path("tools/patch/dwtype-patch"), X_OK) != 0)
		skip_for_lack_of("libclang");
	require_tool("patch");
	folder = scratch_path("project");
	output_of("mkdir %s && cp %s/%s %s && chmod u+w %s/*", folder,
		  source_path("testdata/patch"), source, folder, folder);
	return build_and_run(compiler, source);
}

static void apply(struct command_result result)
{
	cr_assert_eq(result.status, 0, "%s", result.err);
	cr_assert(*result.out, "no patch: %s", result.err);
	write_file(scratch_path("diff"), result.out, strlen(result.out));
	output_of("cd %s && patch -p1 <%s", folder, scratch_path("diff"));
}

/* Asks for the order c, a, b, whatever advice would say. */
static struct command_result rotate(const char *names, const char *more)
{
	return run("cd %s && { for name in %s; do "
		   "printf '%%s\\0' type $name $((n += 1)) 24 24 3 a 0 64 1 b 64 128 2 c 128 0 0; "
		   "done; "
		   "printf '%%s\\0' %s; } | %s",
		   folder, names, more, build_path("tools/patch/dwtype-patch"));
}

static void expect_text(const char *text, const char *part)
{
	cr_expect(strstr(text, part), "no \"%s\" in: %s", part, text);
}

Test(patch, of_c)
{
	const char *before = start_with("gcc -Wno-missing-braces", "moves.c"), *text;
	struct command_result result =
		rotate("plain untagged inner elided cast run effects in_macro skipped guarded tail",
		       "type outer 100 40 40 3 a 0 64 1 b 192 256 2 c 256 0 0 "
		       "type anonymous 101 24 24 3 a 0 64 1 '' 64 128 2 c 128 0 0");

	apply(result);
	cr_expect_str_eq(build_and_run("gcc -Wno-missing-braces", "moves.c"), before);
	text = output_of("cat %s/moves.c", folder);
	expect_text(text, "/* Beside c. */\n\t/* Above a. */\n\tlong a; // Beside a.\n");
	expect_text(text, "double *c;\n\tdouble a;\n\tdouble b;\n");
	expect_text(text, "{ .a = { .a = 7, .b = 8, .c = 9 }, .b = COUNT, .c = 11 }");
	expect_text(result.err, "moves.c:26: this initialiser leaves out braces");
	expect_text(result.err, "this cast relies");
	expect_text(result.err, "covers a run of members");
	expect_text(result.err, "no patch for effects");
	expect_text(result.err, "no patch for in_macro");
	expect_text(result.err, "no patch for skipped");
	expect_text(text, "\tlong c;\n\tlong a;\n#if COUNT\n\tlong b;\n#endif\n};");
	expect_text(result.err, "no patch for tail");
	expect_text(text, "struct anonymous { long c;");
}

/* The names are those of the types that get no patch, in any order. */
static void expect_withheld(struct command_result result, const char *names)
{
	write_file(scratch_path("messages"), result.err, strlen(result.err));
	cr_expect_str_eq(
		output_of("sed -n 's/^no patch for \\([^:]*\\).*/\\1/p' %s | LC_ALL=C sort | xargs",
			  scratch_path("messages")),
		format("%s\n", names), "%s", result.err);
}

/* Those of the fixture whose names say what should become of them. */
static const char *names_in(const char *source, const char *start)
{
	return output_of(
		"grep -oE '\\b%s[a-z_A-Z]+' %s/%s | LC_ALL=C sort -u | xargs | tr -d '\\n'", start,
		folder, source);
}

/* Returns the new text. */
static const char *check_fixture(const char *compiler, const char *source)
{
	const char *before = start_with(compiler, source), *kept = names_in(source, "kept_");
	struct command_result result =
		rotate(format("%s %s", kept, names_in(source, "moved_")), "end");

	expect_withheld(result, kept);
	apply(result);
	cr_expect_str_eq(build_and_run(compiler, source), before);
	return output_of("cat %s/%s", folder, source);
}

Test(patch, keeps_what_c_relies_on)
{
	const char *text = check_fixture("gcc", "relies.c");

	expect_text(text,
		    "#if 1\n\tlong c; // Of c.\n#endif\n\tlong a;\n#if 1\n\tlong b;\n#endif\n");
	expect_text(text,
		    "\t1\n\t/* Of both. */\n#if 0\n\tint a;\n#else\n\tlong a;\n\tlong b;\n#endif");
	expect_text(text, "{ long c; TWO_MEMBERS; }");
	expect_text(text, "\tlong c; // Beside c,\n\t        // and more.\n\tlong a, b;\n");
}

Test(patch, keeps_what_cxx_relies_on)
{
	const char *text;

	require_tool("g++");
	text = check_fixture("g++ -std=c++20", "relies.cpp");
	expect_text(text, "\t/* c = */ 3,\n\t1, // Of a.\n\t2 // Of b.\n");
	expect_text(text, "public:\n\tlong c;\nprivate:\n\tlong a;\n\tlong b;\n};");
}

Test(patch, is_whole_or_none_for_one_saving)
{
	struct command_result result;

	start_with("gcc -Wno-missing-braces", "moves.c");
	result = rotate("cast", "type plain 1 24 24 3 a 0 64 1 b 64 128 2 c 128 0 0 "
				"type untagged 2 24 32 3 a 0 64 1 b 64 192 2 c 128 0 0");
	expect_withheld(result, "cast plain untagged");
	expect_text(result.err, "does not give the advised offsets");
	cr_expect_str_empty(result.out);
}

Test(patch, of_files_as_people_save_them)
{
	const char *before = "\xef\xbb\xbfstruct saved {\r\n  long a; // \xe9\r\n  long b, c;\r\n"
			     "} one = { 1, 2, 3 };";
	const char *after = "\xef\xbb\xbfstruct saved {\r\n  long c;\r\n  long a; // \xe9\r\n"
			    "  long b;\r\n} one = { .a = 1, .b = 2, .c = 3 };";

	start_with("gcc", "hot.c");
	output_of("mkdir '%s/my sources'", folder);
	write_file(format("%s/my sources/caf\xc3\xa9 1.c", folder), before, strlen(before));
	apply(rotate("saved", "end"));
	cr_expect_str_eq(output_of("cat %s/my*/*.c", folder), after);
}

Test(patch, of_cxx)
{
	const char *before, *text;
	struct command_result result;

	require_tool("g++");
	before = start_with("g++ -std=c++20", "moves.cpp");
	result = rotate("Defaults Built Listed Bound Chained Ordered", "end");
	apply(result);
	cr_expect_str_eq(build_and_run("g++ -std=c++20", "moves.cpp"), before);
	text = output_of("cat %s/moves.cpp", folder);
	expect_text(text, "long c = 3;\n\tlong a = 1;");
	expect_text(text, ": c(7), a(n), b{ n + 1 } {}");
	expect_text(text, "all{ 3, 1, 2 }, some = { {}, 4 }, named{ .c = 6, .a = 5 }");
	expect_text(result.err, "no patch for Bound");
	expect_text(result.err, "no patch for Chained");
	expect_text(result.err, "no patch for Ordered");
}

Test(patch, follows_the_compile_commands)
{
	const char *database;

	start_with("gcc -Wno-missing-braces", "moves.c");
	database = format("[{\"directory\": \"%s\", \"file\": \"moves.c\", "
			  "\"command\": \"gcc -DDEBUG -MD -c moves.c\"}]",
			  folder);
	write_file(format("%s/compile_commands.json", folder), database, strlen(database));
	expect_text(rotate("skipped", "end").out, "skipped = { .a = 1, .b = 2, .c = 3 }");
	expect_text(rotate("outer", "end").err, "its members differ");
	cr_expect_str_eq(output_of("ls %s | wc -l | tr -d '\\n'", folder), "3");
	write_file(format("%s/compile_commands.json", folder), database, strlen(database) / 2);
	expect_text(rotate("plain", "end").err, "compile_commands.json: clang cannot read it");
}

Test(patch, from_a_recording)
{
	const char *before = start_with("gcc", "hot.c");
	const char *advise = format("cd %s && %s advise --format=patch counts", folder,
				    build_path("tools/dwtype/dwtype"));
	struct command_result result;

	require_tool("valgrind");
	output_of("cd %s && %s record --simulate=64 -o counts ./program", folder,
		  build_path("tools/dwtype/dwtype"));
	result = run("%s", advise);
	output_of("touch -d tomorrow %s/hot.c", folder);
	expect_text(output_of("%s 2>&1", advise), "changed since the build");
	apply(result);
	cr_expect_str_eq(build_and_run("gcc", "hot.c"), before);
}
