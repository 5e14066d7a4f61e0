/* Finds the command and runs it. */
#include <locale.h>
#include <string.h>

#include "cli.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

static const struct command commands[] = {
	{ "record", record_main, "Sample a program with perf, using the best event there is" },
	{ "report", report_main, "Show the types and members that a recording's samples touched" },
	{ "sharing", sharing_main, "Find false and true sharing between threads" },
	{ "advise", advise_main, "Suggest a better member order for hot structs" },
	{ "diff", diff_main, "Compare two JSON reports, by type and member" },
	{ "annotate", annotate_main, "List what each instruction of a program accesses" },
	{ "resolve", resolve_main, "Turn instruction addresses into types and members" },
	{ "index", index_main, "Store a build's answers, for hosts without debug information" },
};

static void print_help(FILE *stream)
{
	fputs("Usage: dwtype COMMAND [OPTION...] [ARGUMENT...]\n"
	      "Tells which variables, types and members a program's memory accesses touch.\n"
	      "\nCommands:\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].summary);
	fputs("\nOptions:\n"
	      "  -h, --help     Give this help; after a command, that command's\n"
	      "  -V, --version  Print the version\n"
	      "\nExamples:\n"
	      "  dwtype record -- ./server --benchmark\n"
	      "  dwtype report\n"
	      "  dwtype resolve ./server lookup+0x1c\n",
	      stream);
}

static void print_version(FILE *stream, struct argp_state *state)
{
	(void)state;
	fprintf(stream, "dwtype %s\n", dwt_version());
}

static int run_command(int argc, char **argv)
{
	static char title[32];

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (strcmp(argv[0], commands[i].name) != 0)
			continue;
		snprintf(title, sizeof(title), "dwtype %s", commands[i].name);
		argv[0] = title;
		return commands[i].run(argc, argv);
	}
	print_error("'%s' is not a command; `dwtype --help` lists them", argv[0]);
	return EXIT_USAGE;
}

static bool is_either(const char *argument, const char *one, const char *other)
{
	return strcmp(argument, one) == 0 || strcmp(argument, other) == 0;
}

int main(int argc, char **argv)
{
	/* Names in DWARF are UTF-8, and so is every format that we write. */
	setlocale(LC_CTYPE, "C.UTF-8");
	argp_err_exit_status = EXIT_USAGE;
	argp_program_version_hook = print_version;
	watch_output();

	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "help") == 0 && argc > 2)
		return run_command(2, (char *[]){ argv[2], "--help", NULL });
	if (is_either(argv[1], "-h", "--help") || is_either(argv[1], "-?", "help"))
		print_help(stdout);
	else if (is_either(argv[1], "-V", "--version"))
		print_version(stdout, NULL);
	else
		return run_command(argc - 1, argv + 1);
	return EXIT_SUCCESS;
}
