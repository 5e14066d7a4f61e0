/*
 * Writes the recording of a shell that starts one program many times, as `perf record -o -` would.
 * Usage: write-processes ELF COUNT <ADDRESSES >perf.data
 * Each of the COUNT processes has a sample on each hexadecimal address. ELF is an absolute path,
 * and position-independent, with its code at equal offsets and addresses.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
	SHELL_PID = 100,
	LIBRARIES = 20,
	RECORD_HEADER_ATTR = 64,
	RECORD_FINISHED_ROUND = 68,
};

static uint64_t now;

static uint64_t pair(uint64_t low, uint64_t high)
{
	return low | high << 32;
}

static void put_header(uint32_t type, uint16_t misc, size_t size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + size };

	fwrite(&header, sizeof(header), 1, stdout);
}

/* Words, a padded name if there is one, then pid and time: a sample's fields, or a trailer. */
static void put_record(uint32_t type, uint16_t misc, uint32_t pid, const uint64_t *words,
		       size_t count, const char *name)
{
	const uint64_t last[] = { pair(pid, pid), ++now };
	size_t length = strlen(name), padded = length ? (length + 8) / 8 * 8 : 0;

	put_header(type, misc | PERF_RECORD_MISC_USER, 8 * count + padded + sizeof(last));
	fwrite(words, 8, count, stdout);
	fputs(name, stdout);
	fwrite(&(uint64_t){ 0 }, 1, padded - length, stdout);
	fwrite(last, sizeof(last), 1, stdout);
}

static void put_start(void)
{
	const struct perf_event_attr event = {
		.size = sizeof(event),
		.config = PERF_COUNT_HW_CACHE_MISSES,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.precise_ip = 2,
		.sample_id_all = 1,
	};

	fputs("PERFILE2", stdout);
	fwrite(&(uint64_t){ 16 }, 8, 1, stdout);
	put_header(RECORD_HEADER_ATTR, 0, sizeof(event));
	fwrite(&event, sizeof(event), 1, stdout);
}

/* Each process has addresses of its own, as under address-space randomisation. */
static uint64_t base_of(uint32_t pid)
{
	return 0x550000000000 + ((uint64_t)pid << 20);
}

static void put_mappings(uint32_t pid, const char *path, uint64_t size)
{
	put_record(PERF_RECORD_MMAP, 0, pid, (uint64_t[]){ pair(pid, pid), base_of(pid), size, 0 },
		   4, path);
	for (uint64_t i = 1; i <= LIBRARIES; i++) {
		const uint64_t words[] = { pair(pid, pid), base_of(pid) + (i << 36), 1 << 20, 0 };
		char name[64];

		snprintf(name, sizeof(name), "/nonexistent/lib%d.so", (int)i);
		put_record(PERF_RECORD_MMAP, 0, pid, words, 4, name);
	}
}

static void put_process(uint32_t pid, const char *path, uint64_t size)
{
	const uint64_t forked[] = { pair(pid, SHELL_PID), pair(pid, SHELL_PID), now + 1 };

	put_record(PERF_RECORD_FORK, 0, pid, forked, 3, "");
	put_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, pid,
		   (uint64_t[]){ pair(pid, pid) }, 1, "program");
	put_mappings(pid, path, size);
	put_header(RECORD_FINISHED_ROUND, 0, 0);
}

int main(int argc, char **argv)
{
	struct stat file;
	char line[64];
	uint32_t last_pid;

	if (argc != 3)
		errx(2, "usage: write-processes ELF COUNT <ADDRESSES >perf.data");
	if (stat(argv[1], &file) != 0)
		err(EXIT_FAILURE, "%s", argv[1]);
	last_pid = SHELL_PID + strtoul(argv[2], NULL, 10);
	put_start();
	put_mappings(SHELL_PID, argv[1], file.st_size);
	for (uint32_t pid = SHELL_PID + 1; pid <= last_pid; pid++)
		put_process(pid, argv[1], file.st_size);
	/* All stay alive and take turns, so no two samples in a row share a process. */
	while (fgets(line, sizeof(line), stdin)) {
		uint64_t address = strtoull(line, NULL, 16);

		for (uint32_t pid = SHELL_PID + 1; pid <= last_pid; pid++)
			put_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_EXACT_IP, pid,
				   (uint64_t[]){ base_of(pid) + address }, 1, "");
		put_header(RECORD_FINISHED_ROUND, 0, 0);
	}
	if (fclose(stdout) != 0)
		err(EXIT_FAILURE, "standard output");
	return EXIT_SUCCESS;
}
