/* Finds the sources, and the options that each is compiled with. */
#include <clang-c/CXCompilationDatabase.h>
#include <fts.h>
#include <unistd.h>

#include "rewrite.h"

#define CXX_SUFFIXES ".cc .cpp .cxx .c++ .C"

static bool has_suffix(const char *path, const char *suffixes)
{
	return strrchr(path, '.') && is_listed(strrchr(path, '.'), suffixes);
}

/* Only options that bear on the meaning are passed on: others write files, or load code. */
static bool is_wanted(const char *word)
{
	static const char *const starts[] = {
		"-I", "-D",	 "-U",	  "-std=", "-isystem",	 "-iquote",	 "-idirafter",
		"-O", "-march=", "-mavx", "-msse", "--sysroot=", "-fpack-struct"
	};

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (strncmp(word, starts[i], strlen(starts[i])) == 0)
			return true;
	return is_listed(word, "-include -imacros -m32 -pthread -ansi -fopenmp -fshort-enums "
			       "-funsigned-char -fms-extensions -ffreestanding -nostdinc");
}

static void parse_command(struct patch_job *job, CXCompileCommand command)
{
	char *folder = take_string(clang_CompileCommand_getDirectory(command));
	char *path = take_string(clang_CompileCommand_getFilename(command)), **words = NULL;
	size_t count = 0;
	bool is_value = false, is_cxx = has_suffix(path, CXX_SUFFIXES);

	for (unsigned i = 0; i < clang_CompileCommand_getNumArgs(command); i++) {
		char *word = take_string(clang_CompileCommand_getArg(command, i));
		bool is_kept = is_value || is_wanted(word);

		/* As in g++, clang++-19 or -x c++. */
		is_cxx |= !is_kept &&
			  (i < 2 ? strstr(word, "++") != NULL : is_listed(word, "c++ -xc++"));
		is_value =
			is_listed(word, "-I -D -U -isystem -iquote -idirafter -include -imacros");
		if (is_kept)
			APPEND(words, count, word);
		else
			free(word);
	}
	APPEND(words, count, format_string("-w"));
	APPEND(words, count, format_string(is_cxx ? "-xc++" : "-xc"));
	APPEND(words, count, format_string("%s%s", *path == '/' ? "" : "./", path));
	if (chdir(folder) != 0)
		give_up(job, folder);
	else if (has_suffix(path, ".c " CXX_SUFFIXES))
		examine_source(job, path, (const char *const *)words, count, is_cxx);
	while (count)
		free(words[--count]);
	free(words);
	free(path);
	free(folder);
}

static bool parse_database(struct patch_job *job, const char *folder)
{
	char *path = format_string("%s/compile_commands.json", folder);
	CXCompilationDatabase_Error error;
	bool exists = access(path, F_OK) == 0;
	CXCompilationDatabase database =
		exists ? clang_CompilationDatabase_fromDirectory(folder, &error) : NULL;
	CXCompileCommands commands = clang_CompilationDatabase_getAllCompileCommands(database);

	if (exists && !commands)
		give_up(job, path);
	free(path);
	for (unsigned i = 0; i < clang_CompileCommands_getSize(commands); i++)
		parse_command(job, clang_CompileCommands_getCommand(commands, i));
	clang_CompileCommands_dispose(commands);
	clang_CompilationDatabase_dispose(database);
	return exists;
}

static void parse_source(struct patch_job *job, const char *path)
{
	bool is_cxx = has_suffix(path, CXX_SUFFIXES);
	const char *words[] = { "-w",	 is_cxx ? "-std=gnu++20" : "-std=gnu17",
				"-I.",	 "-Iinclude",
				"-Isrc", path };

	if (has_suffix(path, ".c " CXX_SUFFIXES))
		examine_source(job, path, words, COUNT_OF(words), is_cxx);
}

void examine_sources(struct patch_job *job)
{
	char *roots[] = { job->folder, NULL };
	FTS *tree;

	if (parse_database(job, ".") || parse_database(job, "build"))
		return;
	print_error("no compile_commands.json in . or build: the build's -D and -I options, and "
		    "most sources elsewhere, are not seen");
	tree = checked(fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
	for (FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_level && entry->fts_name[0] == '.')
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			parse_source(job, entry->fts_path);
	}
	fts_close(tree);
	for (size_t i = 0; i < job->source_count; i++)
		if (strncmp(job->sources[i], job->folder, strlen(job->folder)) != 0)
			parse_source(job, job->sources[i]);
}
