#include <criterion/criterion.h>
#include <inttypes.h>

#include "format/jit_bytes.h"
#include "format/jitdump.h"
#include "support/support.h"

static struct environment env;
static struct jitdump dump;
static struct bytes file;
static const uint8_t code[100] = { 0x48, 0x8b, 0x7f, 0x08, 0xc3 };

static void free_all(void)
{
	dwi_jitdump_free(&dump);
	dwi_environment_free(&env);
}

TestSuite(jitdump, .fini = free_all);

static enum dwt_status read_anew(size_t size)
{
	dwi_jitdump_free(&dump);
	return dwi_jitdump_read(&env, "jit-77.dump", file.data, size, &dump);
}

static enum dwt_status append_line(void *data, const struct jitdump_line *line)
{
	const char **text = data;

	*text = format("%s%" PRIu64 "=%.*s:%u ", *text, line->offset,
		       line->file ? (int)line->file_length : 1, line->file ? line->file : "?",
		       line->line);
	return DWT_OK;
}

static const char *lines_of(size_t index)
{
	const char *text = "";

	cr_assert_lt(index, dump.codes.count);
	cr_assert_eq(dwi_jitdump_walk_lines(&dump, &dump.codes.items[index], append_line, &text),
		     DWT_OK);
	return text;
}

static void put_every_record(void)
{
	const struct dump_line lines[] = { { 0, 3, "a.js", 0 }, { 4, 9, "\xff", 0 } };
	size_t start;

	put_dump_header(&file, 0, 0);
	put_dump_lines(&file, 0x1000, lines, 2);
	for (uint32_t type = 4; type < 6; type++) { /* unwinding data, and an unknown type */
		start = begin_dump_record(&file, type, 5);
		put_bytes(&file, code, 27);
		end_dump_record(&file, start);
	}
	put_dump_load(&file, 10, 0x1000, "first", code, 5);
	put_dump_move(&file, 20, 0x1000, 0x2000, 5);
	put_dump_load(&file, 30, 0x1000, "second", code + 4, 1);
	end_dump_record(&file, begin_dump_record(&file, 3, 40));
}

Test(jitdump, reads_every_record_type_in_both_byte_orders)
{
	for (int order = 0; order < 2; order++) {
		const struct jitdump_code *codes;

		file = (struct bytes){ .big_endian = order };
		put_every_record();
		put_dump_load(&file, 50, 0x3000, "after the close", code, 5);
		cr_assert_eq(read_anew(file.size), DWT_OK);
		cr_assert(dump.codes.count == 3 && dump.machine == 62 && !dump.is_cut);
		codes = dump.codes.items;
		cr_assert(codes[0].address == 0x1000 && codes[0].since == 10 &&
			  codes[0].until == 20);
		cr_assert(codes[1].address == 0x2000 && codes[1].since == 20 && codes[1].size == 5);
		cr_assert_eq(codes[1].until, UINT64_MAX);
		cr_assert_str_eq((char *)file.data + codes[1].name_offset, "first");
		cr_assert_arr_eq(file.data + codes[1].bytes_offset, code, 5);
		cr_assert_str_eq(lines_of(1), "0=a.js:3 4=a.js:9 ");
		cr_assert_str_eq((char *)file.data + codes[2].name_offset, "second");
		cr_assert_str_eq(lines_of(2), "");
	}
}

Test(jitdump, a_cut_file_gives_its_whole_records_and_goes_on_when_it_grows)
{
	size_t cuts = 0;

	put_every_record();
	for (size_t size = 0; size < file.size; size++) {
		if (read_anew(size) != DWT_OK)
			cr_assert_fail("at %zu: %s", size, env.error);
		cuts += dump.is_cut;
		if (dwi_jitdump_read(&env, "", file.data, file.size, &dump) != DWT_OK ||
		    dump.codes.count != 3 || dump.is_cut || !dump.codes.items[0].lines_offset)
			cr_assert_fail("after %zu", size);
	}
	cr_assert_eq(cuts, file.size - 7, "all but the ends of the header and of six records");
}

Test(jitdump, finds_the_line_bias_from_the_whole_file)
{
	const struct dump_line late[] = { { 70, 1, "a", 0 } }, at_bias[] = { { 64, 2, "a", 0 } };
	const struct dump_line early[] = { { 8, 3, "a", 0 } };

	put_dump_header(&file, 0, 0);
	put_dump_lines(&file, 0x1000, late, 1);
	put_dump_load(&file, 1, 0x1000, "f", code, 100);
	cr_assert_eq(read_anew(file.size), DWT_OK);
	cr_assert_str_eq(lines_of(0), "70=a:1 ");

	put_dump_lines(&file, 0x2000, at_bias, 1);
	put_dump_load(&file, 2, 0x2000, "g", code, 100);
	cr_assert_eq(read_anew(file.size), DWT_OK);
	cr_assert_str_eq(lines_of(0), "6=a:1 ");

	put_dump_lines(&file, 0x3000, early, 1);
	put_dump_load(&file, 3, 0x3000, "h", code, 100);
	cr_assert_eq(read_anew(file.size), DWT_OK);
	cr_assert_str_eq(lines_of(1), "64=a:2 ");
}

Test(jitdump, gets_past_the_garbled_file_names_of_v8)
{
	const struct dump_line lines[] = { { 64, 1, "a.js", 0 },
					   { 70, 2, "x\0\0yz\0\1", 7 },
					   { 75, 3, "\1\2", 0 },
					   { 80, 4, "a.js", 0 } };

	put_dump_header(&file, 0xdeadbeef, 0);
	put_dump_lines(&file, 0x7f0000001000, lines, 4);
	put_dump_load(&file, 1, 0x7f0000001000, "f", code, 100);
	cr_assert_eq(read_anew(file.size), DWT_OK);
	cr_assert_str_eq(lines_of(0), "0=a.js:1 6=?:2 11=?:3 16=a.js:4 ");
}

Test(jitdump, takes_a_garbled_file_name_from_the_function_if_it_fits)
{
	const struct dump_line lines[] = { { 64, 1, "x\0\0yz\0\1", 7 },
					   { 70, 2, "\0\1inlined.js", 12 },
					   { 75, 3, "x\0\0yz\0\1\0\0\0", 10 } }; /* with padding */

	put_dump_header(&file, 0xdeadbeef, 0);
	put_dump_lines(&file, 0x7f0000001000, lines, 3);
	put_dump_load(&file, 1, 0x7f0000001000, "JS:*get x /a b.js:1:20", code, 100);
	cr_assert_eq(read_anew(file.size), DWT_OK);
	cr_assert_str_eq(lines_of(0), "0=/a b.js:1 6=?:2 11=/a b.js:3 ");
}

Test(jitdump, gives_neither_other_lines_nor_the_tags_of_python)
{
	const struct dump_line lines[] = { { 0, 1, "a", 0 } };

	put_dump_header(&file, 0, 1);
	put_dump_lines(&file, 0x9000, lines, 1);
	put_dump_load(&file, 1, 0x1000, "py::f:x.py", code, 11);
	cr_assert_eq(read_anew(file.size + 64), DWT_OK, "zeros at the end are no damage");
	cr_assert_str_eq(lines_of(0), "");
	cr_assert(dump.uses_cpu_counter && !dump.codes.items[0].bytes_offset);
}

Test(jitdump, refuses_what_it_does_not_know)
{
	static const struct {
		size_t offset;
		uint32_t value;
		enum dwt_status status;
	} changes[] = {
		{ 0, 0x464c457f, DWT_MALFORMED }, { 4, 2, DWT_UNSUPPORTED },
		{ 8, 8, DWT_MALFORMED },	  { 32, 2, DWT_UNSUPPORTED },
		{ 44, 8, DWT_MALFORMED },	  { 80, 6, DWT_MALFORMED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		file.size = 0;
		put_dump_header(&file, 0, 0);
		put_dump_load(&file, 1, 0x1000, "f", code, 5);
		patch_uint(&file, changes[i].offset, changes[i].value, 4);
		cr_assert_eq(read_anew(file.size), changes[i].status, "change %zu", i);
		cr_assert(strstr(env.error, "jit-77.dump: "));
	}
}

static enum dwt_status check_line(void *data, const struct jitdump_line *line)
{
	const struct jitdump_code *owner = data;

	return line->offset <= owner->size ? DWT_OK : DWT_MALFORMED;
}

Test(jitdump, damage_never_leads_outside_the_file)
{
	uint64_t seed = 1;

	put_every_record();
	for (int round = 0; round < 20000; round++) {
		size_t size;
		uint8_t *copy = mutated_copy(&file, &seed, &size);

		dwi_jitdump_read(&env, "", copy, size, &dump);
		VEC_FOR_EACH(found, &dump.codes)
			if (found->bytes_offset + found->size > size ||
			    !memchr(copy + found->name_offset, 0, size - found->name_offset) ||
			    dwi_jitdump_walk_lines(&dump, found, check_line, found) != DWT_OK)
				cr_assert_fail("round %d", round);
		dwi_jitdump_free(&dump);
		free(copy);
	}
}
