#include "record_simulate.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf_command.h"
#include "text.h"

#define LOG_NAME "log"

/* valgrind reads % as the start of a placeholder. */
static char *file_option(const char *option, const char *folder, const char *name)
{
	char *text = format_string("%s=", option);

	for (; *folder; folder++)
		append_string(&text, "%c%s", *folder, *folder == '%' ? "%" : "");
	append_string(&text, "/%s", name);
	return text;
}

/* The caches are given, so that the counts do not depend on the machine. Gives an errno. */
static int start_valgrind(const struct simulation_request *request, const char *folder, pid_t *pid)
{
	char *counts = file_option("--callgrind-out-file", folder, "%p");
	char *log = file_option("--log-file", folder, LOG_NAME ".%p");
	char *cache = format_string("--LL=%" PRIu64 ",16,64", request->cache_size);
	struct command_line line = { 0 };
	int error;

	ADD_WORDS(&line, "valgrind", "--tool=callgrind", "--quiet", "--vgdb=no", "--dump-instr=yes",
		  "--cache-sim=yes", "--skip-plt=no", "--trace-children=yes", "--I1=32768,8,64",
		  "--D1=32768,8,64", cache, counts, log, "--");
	add_words(&line, (const char *const *)request->command);
	error = start_command(&line, -1, pid);
	free(line.words);
	free(cache);
	free(log);
	free(counts);
	return error;
}

/* The command's exit status; 0 if it was told to stop. Callgrind writes its counts either way. */
static int wait_for_valgrind(const struct simulation_request *request, pid_t pid)
{
	int status = 0;

	do {
		if (*request->caught_signal)
			kill(pid, SIGTERM);
	} while (waitpid(pid, &status, 0) < 0 && errno == EINTR);
	if (*request->caught_signal)
		return 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void show_log(const char *folder, pid_t pid)
{
	char *path = format_string("%s/" LOG_NAME ".%d", folder, pid), *text = NULL;
	FILE *log = fopen(path, "r");
	size_t capacity = 0;

	if (log && getdelim(&text, &capacity, '\0', log) > 0)
		show_complaint("valgrind", text);
	if (log)
		fclose(log);
	free(text);
	free(path);
}

/* Returns how many processes ran, each of which has a log there. */
static size_t remove_folder(const char *folder)
{
	DIR *entries = opendir(folder);
	size_t processes = 0;

	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		processes += strncmp(entry->d_name, LOG_NAME, strlen(LOG_NAME)) == 0;
		unlinkat(dirfd(entries), entry->d_name, 0);
	}
	if (entries)
		closedir(entries);
	rmdir(folder);
	return processes;
}

/* Only counts that can be read take the place of the last recording. */
static bool keep_counts(struct record_file *file)
{
	struct dwt_context *context = create_context(&(struct context_options){ 0 });
	struct dwt_recording *recording;
	enum dwt_status status = dwt_recording_open(context, file->unfinished, &recording);
	bool is_kept = exit_status(context, status) == EXIT_SUCCESS && finish_record_file(file);

	if (is_kept && dwt_recording_keep_files(context, file->path) != DWT_OK)
		print_warning("%s", dwt_context_error(context));
	dwt_recording_close(recording);
	dwt_context_destroy(context);
	return is_kept;
}

static int simulate_in(const char *folder, const struct simulation_request *request,
		       struct record_file *file)
{
	pid_t pid;
	int status, error = start_valgrind(request, folder, &pid);
	char *counts, *word;
	bool has_counts;

	if (error)
		return print_error("valgrind: %s; --simulate needs it installed", strerror(error));
	status = wait_for_valgrind(request, pid);
	counts = format_string("%s/%d", folder, pid);
	has_counts = rename(counts, file->unfinished) == 0 && is_record_file_written(file);
	free(counts);
	if (status || !has_counts)
		show_log(folder, pid);
	/* Counts of a run that failed would pass for a gain in a comparison. */
	if (status || !has_counts)
		return print_error("%s: exit status %d under valgrind%s; %s is left as it was",
				   request->command[0], status,
				   has_counts ? "" : ", which wrote no counts", file->path);
	if (!keep_counts(file))
		return EXIT_FAILURE;
	word = escaped_copy(DWT_ESCAPE_SHELL, file->path);
	fprintf(stderr, "dwtype: counted; see the misses with `dwtype report -e DLmr -i %s`\n",
		word);
	free(word);
	return EXIT_SUCCESS;
}

int record_simulation(const struct simulation_request *request, struct record_file *file)
{
	/* The path is absolute, since the command may change its folder before an exec. */
	char *unfinished = realpath(file->unfinished, NULL), *folder;
	size_t processes;
	int result;

	if (!unfinished)
		return print_error("%s: %s", file->unfinished, strerror(errno));
	folder = format_string("%s.XXXXXX", unfinished);
	free(unfinished);
	if (mkdtemp(folder)) {
		result = simulate_in(folder, request, file);
		processes = remove_folder(folder);
		if (result == EXIT_SUCCESS && processes > 1)
			print_warning("%s: %zu child process%s not counted; simulate the program "
				      "that does the work",
				      request->command[0], processes - 1,
				      processes == 2 ? " is" : "es are");
	} else {
		result = print_error("%s: %s", folder, strerror(errno));
	}
	free(folder);
	return result;
}
