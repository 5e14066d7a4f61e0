/* resolve and annotate. */
#include <inttypes.h>

#include "shop.h"

static json_object *row_of(const char *function)
{
	return parse_json(output_of("dwtype resolve --format=jsonl %s %s", shop(), function));
}

Test(resolve, a_row_has_every_field_of_the_contract)
{
	json_object *row = row_of("write_total");
	const char *const expected[][2] = {
		{ "/pc", format("%#" PRIx64, symbol_address(shop(), "write_total")) },
		{ "/status", "ok" },
		{ "/type", "struct order" },
		{ "/offset", format("%zu", offsetof(struct order, total)) },
		{ "/member", "total" },
		{ "/size", "8" },
		{ "/access", "write" },
		{ "/variable", "order" },
		{ "/evidence", "variable" },
		{ "/function", "write_total" },
	};

	for (size_t i = 0; i < sizeof(expected) / sizeof(*expected); i++)
		cr_expect_str_eq(value_at(row, expected[i][0]), expected[i][1]);
	EXPECT_IN(value_at(row, "/file"), "shop.c");
	EXPECT_IN(output_of("sed -n %sp %s", value_at(row, "/line"),
			    source_path("testdata/cli/shop.c")),
		  "order->total = total");
}

Test(resolve, rows_tell_paths_bit_fields_wide_accesses_and_reasons)
{
	cr_expect_str_eq(value_at(row_of("read_floor"), "/member"), "address.floor");
	cr_expect_str_eq(value_at(row_of("read_priority"), "/bit_offset"), "1");
	cr_expect_str_eq(value_at(row_of("read_priority"), "/bit_size"), "3");
	cr_expect_str_eq(value_at(row_of("copy_pair"), "/members/1"), "right");
	cr_expect_str_eq(value_at(row_of("add"), "/status"), "no-memory-operand");
	cr_expect_str_eq(value_at(row_of("add"), "/type"), "null");
}

Test(resolve, explains_each_candidate)
{
	const char *program = fixture_path("cli/explain.gcc-O2-shared");
	const char *text = output_of(
		"dwtype resolve --explain %s $(objdump -d %s | awk '/0x8\\(%%rdi/ { print $1 }')",
		program, program);

	EXPECT_IN(text, "struct job +8, link.next");
	EXPECT_IN(text,
		  "\n    struct link +0 (link): won, as a part of the answer. From a variable");
	EXPECT_IN(text, "\n    struct job +8 (job): is the answer, as it holds the winner");
	EXPECT_IN(text, "\n    char +8 (bytes): lost to one that explains the access better");
	cr_expect_eq(run("dwtype resolve --explain --format=jsonl %s skip", program).status, 2);
}

Test(resolve, takes_addresses_as_people_type_or_paste_them)
{
	static const char *const forms[] = {
		"%lx",
		"0X%lX\r\n",
		"\ufeff0x%016lx\n",
		"\n \t\r\n  %lx \n\n",
		"%lx\r",
		"\"0x%lx\",\n",
		"# hot\n%lx # this one\n",
		"\xc2\xa0%lx\xc2\xa0\n",
		"  %lx:\t48 89 77 10\tmov %%rsi,0x10(%%rdi)\n",
		"=> 0x%lx <write_total+0>:\tmov\n",
		"[<%lx>] write_total+0x0/0x5\n",
		"write_total\n",
		"read_next+%#lx\n",
		"read_next + %lu\n",
		"<read_next+%lu>\n",
		"read_next+%#lx/0x40 [shop]\n",
	};
	uint64_t address = symbol_address(shop(), "write_total");
	uint64_t offset = address - symbol_address(shop(), "read_next");
	const char *clean = output_of("dwtype resolve %s %#" PRIx64, shop(), address);

	EXPECT_IN(clean, "struct order +16, total");
	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++) {
		const char *list =
			format(forms[i], strstr(forms[i], "read_next") ? offset : address);

		write_file(scratch_path("list"), list, strlen(list));
		cr_expect_str_eq(output_of("dwtype resolve %s <%s", shop(), scratch_path("list")),
				 clean, "for %s", list);
	}
}

Test(resolve, a_bad_line_is_named_and_the_rest_go_on)
{
	struct command_result result =
		run("printf "
		    "'read_next\\r\\n\\r\\nnothing\\n0x1ffffffffffffffff\\nadd+1c\\nread_visits' | "
		    "dwtype resolve %s | cut -d' ' -f2-5",
		    shop());

	EXPECT_IN(result.err, "line 3: 'nothing'");
	EXPECT_IN(result.err, "line 4: '0x1ffff");
	EXPECT_IN(result.err, "line 5: 'add+1c': bad offset");
	EXPECT_IN(result.out, "next\nbad-address\nbad-address\nbad-address\nstruct order");
	cr_expect_eq(run("dwtype resolve %s nothing read_next", shop()).status, 1);
	EXPECT_IN(run("printf '1\\0002\\000' | dwtype resolve %s", shop()).err, "ASCII or UTF-8");
}

Test(resolve, answers_each_line_before_it_waits_for_the_next)
{
	require_tool("bash");
	cr_expect_eq(run("timeout 60 bash -c 'coproc dwtype resolve %s; for f in next visits; do "
			 "echo read_$f >&${COPROC[1]}; read -r row <&${COPROC[0]}; "
			 "[[ $row = *\", $f \"* ]] || exit 1; done'",
			 shop())
			     .status,
		     0);
}

Test(listing, a_file_of_no_use_is_named_and_fails)
{
	static const char *const names[] = { "missing", "empty", "text", "cut", "stripped" };

	output_of("cd %s && : >empty && echo hello >text && head -c 200 %s >cut && strip -o "
		  "stripped %s",
		  scratch_path(""), shop(), shop());
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		const char *path = scratch_path(names[i]);
		struct command_result results[] = { run("dwtype resolve %s 0x1", path),
						    run("dwtype annotate %s", path) };

		for (size_t j = 0; j < 2; j++) {
			cr_expect_eq(results[j].status, 1, "%s", path);
			EXPECT_IN(results[j].err, path);
		}
	}
	EXPECT_IN(run("dwtype resolve %s %" PRIx64, scratch_path("stripped"),
		      symbol_address(shop(), "read_next"))
			  .out,
		  "no-debug-info");
}

Test(annotate, gives_the_rows_of_resolve_and_text_beside_the_code)
{
	const char *rows = output_of("dwtype annotate --format=jsonl %s", shop());
	const char *text = output_of("dwtype annotate %s read_floor", shop());
	struct command_result unknown = run("dwtype annotate %s nothing read_next", shop());

	EXPECT_IN(rows, output_of("dwtype resolve --format=jsonl %s read_next", shop()));
	cr_expect_null(strstr(rows, "no-memory-operand"));
	EXPECT_IN(line_with(text, "address.floor"), "mov");
	cr_expect_null(strstr(text, "read_next"));
	cr_expect_eq(unknown.status, 1);
	EXPECT_IN(unknown.err, "'nothing'");
	EXPECT_IN(unknown.out, "read_next:");
}

Test(annotate, names_what_is_called_and_what_is_reached_from_the_pc)
{
	const char *text = output_of("dwtype annotate %s main read_sold", shop());

	EXPECT_IN(text,
		  format("call %#" PRIx64 " <write_sold>", symbol_address(shop(), "write_sold")));
	EXPECT_IN(text, "(%rip),%edi <stock+0xc>");
	EXPECT_IN(text, "(%rip),%eax <sold>");
}

Test(annotate, csv_joins_with_samples_in_a_database)
{
	require_tool("sqlite3");
	cr_expect_str_eq(output_of("cd %s && dwtype annotate --format=csv -o accesses.csv %s && "
				   "id=$(readelf -n %s | sed -n 's/.*Build ID: //p') && "
				   "printf 'build_id,pc,samples\\n%%s,%#" PRIx64
				   ",5\\nother,%#" PRIx64 ",9\\n' $id >samples.csv && "
				   "sqlite3 :memory: '.import --csv accesses.csv accesses' "
				   "'.import --csv samples.csv samples' 'SELECT type, member, "
				   "sum(samples) FROM "
				   "samples JOIN accesses USING (build_id, pc) GROUP BY 1, 2'",
				   scratch_path(""), shop(), shop(),
				   symbol_address(shop(), "read_visits"),
				   symbol_address(shop(), "read_next")),
			 "struct order|visits|5\n");
}

Test(listing, odd_names_stay_text)
{
	const char *command =
		format("dwtype resolve %s read_odd_name --format", renamed_shop(ODD_TYPE));
	json_object *row = parse_json(output_of("%s=jsonl", command));

	cr_expect_str_eq(value_at(row, "/type"), "=a<script>\"x\",';\033[1m\\xff");
	cr_expect_str_eq(value_at(row, "/member"), ODD_MEMBER);
	EXPECT_IN(output_of("%s=text", command), ";\\x1b[1m\\xff +0, @m\\x0a</td>");
	EXPECT_IN(output_of("%s=csv", command),
		  ",\"'=a<script>\"\"x\"\",';\\x1b[1m\\xff\",0,\"'@m\\x0a</td>;,\",");
}

Test(output, a_full_disk_or_closed_pipe_ends_the_command)
{
	const char *endless = format("yes read_next 2>/dev/null | dwtype resolve %s", shop());
	const char *const full[] = { format("%s >/dev/full", endless),
				     "dwtype --version >/dev/full",
				     format("dwtype annotate -o /dev/full %s", shop()) };

	for (size_t i = 0; i < sizeof(full) / sizeof(*full); i++) {
		struct command_result result = run("%s", full[i]);

		cr_expect_eq(result.status, 1, "%s", full[i]);
		EXPECT_IN(result.err, "No space left");
	}
	cr_expect_str_eq(run("trap '' PIPE; { %s; echo $? >&2; } | head -1", endless).err, "1\n");
}

Test(output, a_file_is_replaced_whole_or_not_at_all)
{
	const char *start = format("cd %s && dwtype annotate", scratch_path(""));

	output_of("cd %s && echo good >out && ln -s out link && cp %s in", scratch_path(""),
		  shop());
	cr_expect_eq(run("%s -o out in nothing", start).status, 1);
	EXPECT_IN(run("trap '' XFSZ; ulimit -f 1; %s -o out in", start).err, "out: cannot write");
	cr_expect_str_eq(read_file(scratch_path("out"), NULL), "good\n");
	EXPECT_IN(run("%s -o in in", start).err, "this is the input");
	cr_expect_str_eq(output_of("%s -o link in && ls -F", start), "in*\nlink@\nout\n");
	EXPECT_IN(read_file(scratch_path("out"), NULL), "read_next:");
}
