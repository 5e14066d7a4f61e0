/* An index answers as the debug information does that it was made of. */
#include <criterion/criterion.h>
#include <string.h>

#include "format/tables.h"
#include "robust/inputs.h"
#include "support/support.h"

static char *log_of(struct dwt_options options, const char *path)
{
	struct tour tour = { .options = options };
	size_t size;
	char *log;

	tour.log = open_memstream(&log, &size);
	tour_module(&tour, path);
	tour_samples(&tour, path);
	fclose(tour.log);
	return log;
}

static void compare_with_index(const char *fixture, const char *wanted)
{
	const char *path = scratch_path("program"), *folders[] = { scratch_path(""), NULL };
	char *direct, *indexed;

	output_of("cp %s %s", fixture_path("%s", fixture), path);
	direct = log_of((struct dwt_options){ 0 }, path);
	make_index(path, folders[0]);
	output_of("llvm-strip --strip-all %s", path);
	indexed = log_of((struct dwt_options){ .index_dirs = folders }, path);
	write_file(scratch_path("direct"), direct, strlen(direct));
	write_file(scratch_path("indexed"), indexed, strlen(indexed));
	cr_expect(strstr(indexed, wanted), "%s: no \"%s\"", fixture, wanted);
	cr_expect_str_empty(
		run("diff %s %s | head -20", scratch_path("direct"), scratch_path("indexed")).out,
		"%s: %s", fixture,
		run("diff %s %s | head -20", scratch_path("direct"), scratch_path("indexed")).out);
	free(direct);
	free(indexed);
}

Test(index, answers_samples_addresses_and_advice_as_dwarf_does)
{
	require_tool("llvm-strip");
	compare_with_index("robust/variety.gcc-O2-tiny", "advice 0: struct job");
	compare_with_index("robust/variety.clang-O2-tiny", " ok address struct job");
	compare_with_index("robust/variety.aarch64-O2-tiny", "struct job");
	compare_with_index("robust/classes.gcc-O2-tiny", " diet of this");
	compare_with_index("robust/classes.clang-O2-tiny", " diet of this");
	compare_with_index("process/data.gcc-O2", " ok ");
}

/* One line for each of the first offsets of that build that has a member. */
static const char *answers_by_offset(struct dwt_context *context, enum dwt_skid skid)
{
	static const uint8_t id[] = { 0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef };
	struct dwt_sample sample = { .struct_size = sizeof(sample),
				     .skid = skid,
				     .build_id = id,
				     .build_id_size = sizeof(id) };
	struct dwt_access access = { .struct_size = sizeof(access) };
	const char *lines = "";

	for (sample.ip = 0; sample.ip < 4096; sample.ip++) {
		cr_assert_eq(dwt_resolve_sample(context, &sample, &access), DWT_OK);
		if (access.reason == DWT_REASON_OK && access.member)
			lines = format("%s%s +%d %s of %s in %s:%u\n", lines,
				       dwt_type_name(access.type), (int)access.offset,
				       access.member, access.owner->name, access.function,
				       access.line);
	}
	return lines;
}

Test(index, of_version_1_answers_for_a_build_id_with_no_other_file)
{
	const char *folders[] = { scratch_path(""), NULL };
	struct dwt_options options = { .struct_size = sizeof(options), .index_dirs = folders };
	const char *wanted = "struct entry +32 weight of entries in total_weight:30\n"
			     "struct entry +40 next of entries in total_weight:29\n";
	struct dwt_context *context;

	output_of("base64 -d %s >%s", source_path("testdata/robust/index-version-1.base64"),
		  scratch_path("0123456789abcdef.dwtype"));
	cr_assert_eq(dwt_context_create(&options, &context), DWT_OK);
	cr_expect_str_eq(answers_by_offset(context, DWT_SKID_NONE), wanted);
	cr_expect_str_eq(answers_by_offset(context, DWT_SKID_ONE), wanted);
	dwt_context_destroy(context);
}

enum {
	RECORDS = 3000
};

/* Records of a table are made from their key, so that a reader can know what to expect. */
static size_t fill_record(uint64_t key, uint8_t *bytes)
{
	size_t size = next_random(&key) % (key % 97 ? 40 : 30000);

	for (size_t i = 0; i < size; i++)
		bytes[i] = next_random(&key) % 7;
	return size;
}

Test(index, tables_give_the_last_record_up_to_any_key)
{
	static uint64_t keys[RECORDS];
	static uint8_t bytes[30000];
	struct tables_writer writer = { 0 };
	struct tables tables = { 0 };
	struct table_record record;
	uint64_t seed = 1;

	for (size_t i = 0; i < RECORDS; i++) {
		keys[i] = (i ? keys[i - 1] : 9) + 1 + (next_random(&seed) >> (14 + i % 50));
		for (unsigned table = 2; table < 4; table++)
			cr_assert_eq(dwi_table_add(&writer, table, keys[i], bytes,
						   fill_record(keys[i] + table, bytes)),
				     DWT_OK);
	}
	cr_assert_eq(dwi_tables_finish(&writer, &tables.bytes), DWT_OK);
	for (size_t round = 0; round < RECORDS; round++) {
		size_t i = next_random(&seed) % (RECORDS - 1), table = 2 + round % 2;
		uint64_t key = round % 3 ? keys[i] : keys[i + 1] - 1;

		cr_assert_eq(dwi_table_find(&tables, table, key, &record), DWT_OK);
		cr_assert_eq(record.key, keys[i]);
		cr_assert_eq(record.bytes.left, fill_record(keys[i] + table, bytes));
		cr_assert_eq(memcmp(record.bytes.next, bytes, record.bytes.left), 0);
	}
	cr_expect_eq(dwi_table_find(&tables, 2, keys[0] - 1, &record), DWT_NOT_FOUND);
	cr_expect_eq(dwi_table_find(&tables, 5, UINT64_MAX, &record), DWT_NOT_FOUND);
	dwi_tables_close(&tables);
	dwi_tables_writer_free(&writer);
}
