/*
 * Writes one member for a while. -DFIRST gives the type another name, for a second build. An
 * argument makes it run its loop somewhere unusual, and a second one says for how many seconds.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#ifdef FIRST
#define second_build first_build
#endif

enum { PAGE = 4096, ROUNDS = 200000 };

struct second_build {
	long id, weight;
};

typedef void loop(struct second_build *object, long rounds);

/* It has a page to itself, so that the page can be replaced. */
__attribute__((noinline, aligned(PAGE))) void hot(struct second_build *object, long rounds)
{
	while (rounds--)
		__atomic_fetch_add(&object->weight, 1, __ATOMIC_RELAXED);
}

__attribute__((aligned(PAGE))) static void move_to_anonymous_memory(void)
{
	static char copy[PAGE];
	char *volatile page = (char *)hot;

	memcpy(copy, page, PAGE);
	mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(page, copy, PAGE);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
}

static void run_from_memfd(char *seconds)
{
	int self = open("/proc/self/exe", O_RDONLY), copy = memfd_create("busy", MFD_CLOEXEC);

	sendfile(copy, self, NULL, 1 << 30);
	fexecve(copy, (char *[]){ "busy", "plain", seconds, NULL }, environ);
	exit(1);
}

/* As a JIT compiler would: the code goes through a file that is deleted at once. */
static loop *compile(void)
{
	int fd = open("code", O_RDWR | O_CREAT, 0600);
	char name[64];
	void *code;
	FILE *map;

	if (unlink("code") != 0 || write(fd, (void *)hot, PAGE) != PAGE)
		exit(1);
	code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
	sprintf(name, "/tmp/perf-%d.map", getpid());
	map = fopen(name, "w");
	fprintf(map, "%lx %x compiled_loop\n", (long)code, PAGE);
	fclose(map);
	return code;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int count, char **arguments)
{
	const char *way = count > 1 ? arguments[1] : "plain";
	char *seconds = count > 2 ? arguments[2] : "0.3";
	struct second_build *volatile object = calloc(1, sizeof(*object));
	double end = now() + atof(seconds);
	loop *volatile work = hot;

	if (!strcmp(way, "moved"))
		move_to_anonymous_memory();
	if (!strcmp(way, "memfd"))
		run_from_memfd(seconds);
	if (!strcmp(way, "compiled"))
		work = compile();
	if (count > 2)
		close(creat("ready", 0644));
	do
		work(object, strcmp(way, "clock") ? ROUNDS : 0);
	while (now() < end);
	return 0;
}
