/* dwtype index and --index-dir. */
#include <sys/stat.h>

#include "shop.h"

static const char *build_id_of(const char *program)
{
	return output_of("readelf -n %s | sed -n 's/.*Build ID: //p' | tr -d '\\n'", program);
}

/* Indexes a copy of the shop, and returns the path of the index. */
static const char *index_shop(void)
{
	const char *name = format("%s.dwtype", build_id_of(shop()));

	output_of("cp %s %s", shop(), scratch_path("shop"));
	cr_assert_str_eq(output_of("cd %s && dwtype index -o new/indexes shop", scratch_path("")),
			 format("%s shop\n", name));
	return scratch_path(format("new/indexes/%s", name));
}

static struct command_result run_with_index(const char *command)
{
	return run("cd %s && dwtype %s --index-dir new/indexes", scratch_path(""), command);
}

Test(index, a_stripped_program_gives_the_same_output)
{
	static const char *const commands[] = {
		"report shop.data",
		"report -f json --skid one shop.data",
		"report --by owner -f csv shop.data",
		"advise --min-samples 1 shop.data",
		"annotate shop",
		"annotate -i shop.data",
		"resolve shop read_next",
	};
	const char *expected[ARRAY_SIZE(commands)];

	index_shop();
	record_every_access(scratch_path("shop"), 1);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		expected[i] = output_of("cd %s && dwtype %s", scratch_path(""), commands[i]);
	output_of("strip -p %s", scratch_path("shop"));
	EXPECT_IN(run("dwtype report %s", scratch_path("shop.data")).out, "no-debug-info");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		cr_expect_str_eq(run_with_index(commands[i]).out, expected[i], "%s", commands[i]);
}

Test(index, stands_in_for_its_file)
{
	const char *index = index_shop();

	EXPECT_IN(output_of("dwtype resolve %s read_next", index),
		  format("struct order +%zu, next", offsetof(struct order, next)));
	EXPECT_IN(run("dwtype resolve --explain %s read_next", index).err, "without their reasons");
}

static void expect_refused(const char *index, const char *cause)
{
	struct command_result result = run_with_index("resolve shop read_next");

	EXPECT_IN(line_with(result.err, strrchr(index, '/') + 1), cause);
	/* The program still has its DWARF. */
	EXPECT_IN(result.out, ", next");
}

Test(index, one_that_is_damaged_newer_or_of_another_build_is_refused_by_name)
{
	const char *index = index_shop();
	const char *other = compile_program("other", "int main(void) { return 0; }");
	size_t size;
	char *bytes = read_file(index, &size), *header = memmem(bytes, size, "DWTINDEX", 8);
	uint64_t seed = 1;

	for (int i = 0; i < 12; i++) {
		size_t place = i ? next_random(&seed) % size : size - 1;

		bytes[place] ^= 0x10;
		write_file(index, bytes, size);
		expect_refused(index, "damaged");
		bytes[place] ^= 0x10;
	}
	write_file(index, bytes, size / 2);
	expect_refused(index, "truncated");
	header[8] = 2;
	write_file(index, bytes, size);
	expect_refused(index, "version 2");
	output_of("dwtype index -o %s %s && mv %s.dwtype %s", scratch_path(""), other,
		  scratch_path(build_id_of(other)), index);
	expect_refused(index, format("another build, %s", build_id_of(other)));
}

Test(index, a_file_that_cannot_be_indexed_is_named_and_the_others_are_done)
{
	const char *folder = scratch_path("");
	struct command_result result;

	output_of("cd %s && strip -o stripped %s && objcopy -R .note.gnu.build-id %s nameless",
		  folder, compile_program("other", "int main(void) { return 0; }"), shop());
	result = run("cd %s && dwtype index -o out absent stripped nameless %s", folder, shop());
	cr_expect_eq(result.status, 1);
	EXPECT_IN(line_with(result.err, "absent"), "No such file");
	EXPECT_IN(line_with(result.err, "stripped:"), "no DWARF");
	EXPECT_IN(line_with(result.err, "nameless"), "no build ID");
	cr_expect_str_eq(output_of("ls %s/out", folder),
			 format("%s.dwtype\n", build_id_of(shop())));
}

Test(index, a_failed_write_leaves_the_old_one_whole)
{
	const char *index = index_shop(), *sum = output_of("cksum %s*", index);
	struct command_result result =
		run("cd %s && trap '' XFSZ && ulimit -f 2 && dwtype index -o new/indexes shop",
		    scratch_path(""));

	cr_expect_eq(result.status, 1);
	EXPECT_IN(result.err, "File too large");
	cr_expect_str_eq(output_of("cksum %s*", index), sum);
}

Test(index, the_table_for_timer_samples_names_the_instruction_before)
{
	uint64_t load = symbol_address(shop(), "read_next");
	const char *next = output_of("objdump -d --no-show-raw-insn --disassemble=read_next %s | "
				     "awk -F '[ :]+' '/^ +[0-9a-f]+:/ && n++ == 1 { printf $2 }'",
				     shop());
	const char *table = output_of("dwtype annotate -f csv --skid one %s read_next", shop());
	const char *row = line_with(table, format(",0x%s,ok,", next));

	EXPECT_IN(line_with(table, "build_id"), ",operand,access_pc");
	EXPECT_IN(row, format(",struct order,%zu,next,", offsetof(struct order, next)));
	cr_expect_eq(strtoull(strrchr(row, ',') + 1, NULL, 16), load);
	EXPECT_IN(table, format(",%#jx,uncertain-skid,", (uintmax_t)load));
}
