/* Usage errors, and that --help, the man page, the manual and completion tell one story. */
#include "shop.h"

#define LIST_COMMANDS "dwtype --help | sed -n '/^Commands/,/^$/s/^  \\([a-z]*\\) .*/\\1/p'"
#define LIST_OPTIONS "sed -n 's/^  \\(-., \\|    \\)\\(--[a-z-]*\\).*/\\2/p'"

Test(usage, bad_usage_has_status_2_and_prints_no_result)
{
	static const char *const lines[] = {
		"",
		"nothing",
		"resolve",
		"annotate",
		"diff one",
		"diff a b c",
		"report --nothing",
		"report a b",
		"report --format=xml",
		"report --top=-1",
		"report --cutoff=101",
		"report --cache-line=48",
		"report --cache-limit=1X",
		"report --pid=me",
	};

	for (size_t i = 0; i < sizeof(lines) / sizeof(*lines); i++) {
		struct command_result result = run("dwtype %s", lines[i]);

		cr_expect(result.status == 2 && *result.err && !*result.out, "dwtype %s", lines[i]);
	}
}

Test(usage, tells_the_version)
{
	cr_expect_str_eq(output_of("dwtype --version"), "dwtype " PACKAGE_VERSION "\n");
}

Test(usage, every_command_and_option_is_documented_and_no_other)
{
	const char *page = output_of("sed 's/\\\\-/-/g' %s", source_path("tools/dwtype/dwtype.1"));
	const char *manual = read_file(source_path("docs/cli.md"), NULL), *all = "";
	char *commands = format("%s", output_of("%s", LIST_COMMANDS));

	EXPECT_IN(commands, "resolve\n");
	for (const char *command; *(command = strsep(&commands, "\n"));) {
		const char *help = output_of("dwtype %s --help", command);

		EXPECT_IN(help, "\nExample");
		EXPECT_IN(page, format("\n.SS %s\n", command));
		EXPECT_IN(manual, format("dwtype %s", command));
		all = format("%s%s", all, help);
	}
	write_file(scratch_path("help"), all, strlen(all));
	write_file(scratch_path("page"), page, strlen(page));
	all = output_of("%s %s | sort -u", LIST_OPTIONS, scratch_path("help"));
	EXPECT_IN(all, "--vmlinux\n");
	cr_expect_str_eq(
		output_of("grep -o -- '--[a-z][a-z-]*' %s | sort -u", scratch_path("page")), all);
	cr_expect_str_eq(
		output_of("grep -o -- '--[a-z][a-z-]*' %s | sort -u", source_path("docs/cli.md")),
		all);
}

/* words are as bash splits them; the last is the one being completed. */
static const char *completions(const char *words)
{
	return output_of(
		"bash -c '. %s; COMP_WORDS=(dwtype %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
		"_dwtype; echo ${COMPREPLY[*]}'",
		source_path("tools/dwtype/completion/dwtype"), words);
}

Test(usage, bash_completes_commands_options_and_choices)
{
	require_tool("bash");
	cr_expect_str_eq(completions("re"), "record report resolve\n");
	cr_expect_str_eq(completions("report --cache-li"), "--cache-line --cache-limit\n");
	cr_expect_str_eq(completions("report --format = h"), "html\n");
	cr_expect_str_eq(completions("resolve --format ="), "text jsonl csv\n");
	cr_expect_str_eq(completions("resolve --p"), "--pid\n");
	cr_expect_str_eq(completions("sharing -f j"), "json\n");
	cr_expect_str_eq(completions("report -f p"), "pprof\n");
	cr_expect_str_eq(completions("record -- ls --"), "\n");
	cr_expect_str_eq(completions("report -i \"\""), "\n");
}
