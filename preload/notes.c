/* The file is mapped, a chunk at a time, so that notes survive a crash, an exec and _exit(). */
#include "notes.h"

#include <dwtype/heap.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	LARGEST_CHUNK = 256 << 10
};

/* With a lock of our own, no sample of waiting for it is taken for the program's. */
static enum lock_state {
	UNLOCKED,
	LOCKED,
	AWAITED
} lock;
static char path[PATH_MAX];
static struct stat identity;
static struct heap_header *header;
static struct heap_chunk life;

static struct {
	void *start;
	size_t size;
	struct heap_note *next, *end;
	bool has_failed;
} chunk;

/* System calls are made directly: the C library's may be the program's own, or cancel a thread. */
static void *map(size_t size, int flags, long fd, uint64_t offset)
{
	void *start =
		(void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags, fd, offset);

	return start == MAP_FAILED ? NULL : start;
}

void *map_memory(size_t size)
{
	return map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static long open_notes(struct stat *info)
{
	long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd >= 0 && (fstat((int)fd, info) != 0 || !S_ISREG(info->st_mode))) {
		syscall(SYS_close, fd);
		return -1;
	}
	return fd;
}

static uint64_t now(void)
{
	struct timespec time = { 0 };

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void report_trouble(enum heap_trouble trouble)
{
	__atomic_fetch_or(&header->troubles, trouble, __ATOMIC_RELAXED);
}

/* Room is taken before it is mapped, since a full disk or a limit would otherwise be a signal. */
static void *map_chunk(size_t size)
{
	uint64_t offset = __atomic_fetch_add(&header->end, size, __ATOMIC_RELAXED);
	struct rlimit limit;
	struct stat info;
	void *start = NULL;
	long fd;

	if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || offset + size > limit.rlim_cur)
		return NULL;
	fd = open_notes(&info);
	if (fd < 0)
		return NULL;
	if (info.st_ino == identity.st_ino && info.st_dev == identity.st_dev &&
	    posix_fallocate((int)fd, (off_t)offset, (off_t)size) == 0)
		start = map(size, MAP_SHARED | MAP_POPULATE, fd, offset);
	syscall(SYS_close, fd);
	return start;
}

/* Chunks grow, as most processes note little. */
static void start_chunk(void)
{
	size_t size = chunk.size < LARGEST_CHUNK ? 2 * chunk.size : chunk.size;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (chunk.start)
		syscall(SYS_munmap, chunk.start, chunk.size);
	chunk.size = size ? size : (size_t)getpagesize();
	chunk.start = map_chunk(chunk.size);
	chunk.has_failed = !chunk.start;
	pthread_setcancelstate(cancel_state, NULL);
	if (chunk.has_failed) {
		report_trouble(HEAP_STOPPED);
		return;
	}
	life.size = chunk.size;
	*(struct heap_chunk *)chunk.start = life;
	chunk.next = (struct heap_note *)((struct heap_chunk *)chunk.start + 1);
	chunk.end = (struct heap_note *)((char *)chunk.start + chunk.size);
}

void add_note(struct heap_note note, const uint64_t *frames)
{
	size_t frame_bytes = frames ? note.size * sizeof(*frames) : 0;
	ptrdiff_t count = 1 + (ptrdiff_t)((frame_bytes + sizeof(note) - 1) / sizeof(note));
	uint16_t kind = note.kind;

	if (!chunk.has_failed && chunk.end - chunk.next < count)
		start_chunk();
	if (chunk.has_failed)
		return;
	note.kind = NOTE_END;
	note.time = now();
	*chunk.next = note;
	if (frames)
		memcpy(chunk.next + 1, frames, frame_bytes);
	__atomic_store_n(&chunk.next->kind, kind, __ATOMIC_RELEASE);
	chunk.next += count;
}

void lock_notes(void)
{
	enum lock_state expected = UNLOCKED;

	if (__atomic_compare_exchange_n(&lock, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
					__ATOMIC_RELAXED))
		return;
	for (int error = errno; __atomic_exchange_n(&lock, AWAITED, __ATOMIC_ACQUIRE) != UNLOCKED;
	     errno = error)
		syscall(SYS_futex, &lock, FUTEX_WAIT_PRIVATE, AWAITED, NULL);
}

void unlock_notes(void)
{
	if (__atomic_exchange_n(&lock, UNLOCKED, __ATOMIC_RELEASE) == AWAITED)
		syscall(SYS_futex, &lock, FUTEX_WAKE_PRIVATE, 1);
}

uint64_t current_life(void)
{
	return life.since;
}

/* perf knows a process by its pid outside, which we cannot learn. */
static bool has_recorders_pids(void)
{
	struct stat info;

	return stat("/proc/self/ns/pid", &info) != 0 || info.st_ino == header->pid_namespace;
}

static void start_life(void)
{
	life = (struct heap_chunk){ .magic = HEAP_CHUNK_MAGIC, .pid = getpid(), .since = now() };
	if (chunk.start)
		syscall(SYS_munmap, chunk.start, chunk.size);
	memset(&chunk, 0, sizeof(chunk));
	chunk.has_failed = !has_recorders_pids();
	if (chunk.has_failed)
		report_trouble(HEAP_OTHER_PIDS);
	else
		start_chunk();
}

static void start_child(void)
{
	const struct heap_note fork = { .kind = NOTE_FORK,
					.address = life.pid,
					.size = life.since };
	int error = errno;

	start_life();
	add_note(fork, NULL);
	unlock_notes();
	errno = error;
}

bool begin_notes(void)
{
	const char *given = secure_getenv(DWT_HEAP_NOTES_VARIABLE);
	long fd;

	if (!given || strlen(given) >= sizeof(path))
		return false;
	memcpy(path, given, strlen(given) + 1);
	fd = open_notes(&identity);
	if (fd < 0)
		return false;
	header = identity.st_size >= HEAP_PAGE ? map(HEAP_PAGE, MAP_SHARED, fd, 0) : NULL;
	syscall(SYS_close, fd);
	if (!header || memcmp(header->magic, HEAP_MAGIC, sizeof(header->magic)) != 0 ||
	    header->version != HEAP_VERSION || header->recorder_pid == (uint64_t)getppid() ||
	    pthread_atfork(lock_notes, unlock_notes, start_child) != 0)
		return false;
	start_life();
	return true;
}
