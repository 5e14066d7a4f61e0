/*
 * The library that `dwtype record --allocations` preloads. Each function calls the next one of its
 * name, and notes what that did.
 *
 * Noting every block would slow a busy allocator by half. So a thread notes the first blocks from
 * each call, all large ones, and the first 65,536 of the others; after that it notes half as many
 * each time that their number doubles. Each note says how many blocks it stands for.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "notes.h"

#define EXPORTED __attribute__((visibility("default")))
#define INLINED static inline __attribute__((always_inline))
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

enum {
	CALL_SLOT_BITS = 10,
	FULLY_NOTED_BITS = 16,
	LARGE_BLOCK = 64 << 10,
	/* Noted blocks are marked in a bitmap for each gigabyte, with a bit for each 8 bytes. */
	AREA_BITS = 30,
	AREAS = 1 << (48 - AREA_BITS),
	GRAIN_BITS = 3,
};

static struct {
	void *(*malloc)(size_t);
	void *(*calloc)(size_t, size_t);
	void *(*realloc)(void *, size_t);
	void (*free)(void *);
	void *(*memalign)(size_t, size_t);
	void *(*aligned_alloc)(size_t, size_t);
	int (*posix_memalign)(void **, size_t, size_t);
	void *(*valloc)(size_t);
	void *(*pvalloc)(size_t);
	void *(*mmap)(void *, size_t, int, int, int, off_t);
	int (*munmap)(void *, size_t);
	void *(*mremap)(void *, size_t, size_t, int, ...);
} next;

static __thread __attribute__((tls_model("initial-exec"))) struct {
	unsigned depth; /* in the next allocator or in our own work, where nothing is noted */
	uint64_t frequent_blocks;
	uint8_t blocks_by_call[1 << CALL_SLOT_BITS];
} thread;

static bool is_noting, is_looking_up;
static uint64_t *marks[AREAS];

/* dlsym() may allocate. */
static _Alignas(max_align_t) char early_room[4096];
static size_t early_used;

#define LOOK_UP(name) (*(void **)&next.name = dlsym(RTLD_NEXT, #name))

/* False while it is under way. The first call comes before there is a second thread. */
static bool look_up_next(void)
{
	if (is_looking_up)
		return false;
	is_looking_up = true;
	LOOK_UP(malloc), LOOK_UP(calloc), LOOK_UP(realloc), LOOK_UP(memalign);
	LOOK_UP(aligned_alloc), LOOK_UP(posix_memalign), LOOK_UP(valloc), LOOK_UP(pvalloc);
	LOOK_UP(mmap), LOOK_UP(munmap), LOOK_UP(mremap), LOOK_UP(free);
	is_looking_up = false;
	return true;
}

INLINED bool is_ready(void)
{
	return next.free || look_up_next();
}

static void *allocate_early(size_t size)
{
	char *block = early_room + early_used;

	if (size > sizeof(early_room) - early_used)
		return NULL;
	early_used += (size + sizeof(max_align_t) - 1) / sizeof(max_align_t) * sizeof(max_align_t);
	return block;
}

INLINED bool is_early(const void *block)
{
	return (uintptr_t)block - (uintptr_t)early_room < sizeof(early_room);
}

INLINED uint64_t **area_of(const void *block)
{
	return &marks[((uintptr_t)block >> AREA_BITS) % AREAS];
}

INLINED size_t grain_of(const void *block)
{
	return ((uintptr_t)block & ((UINT64_C(1) << AREA_BITS) - 1)) >> GRAIN_BITS;
}

/* Under the lock. False if there is no room for the mark. */
static bool set_mark(const void *block, bool is_set)
{
	uint64_t **area = area_of(block), bit = UINT64_C(1) << grain_of(block) % 64, *word;

	if (!*area)
		__atomic_store_n(area, map_memory(1 << (AREA_BITS - GRAIN_BITS - 3)),
				 __ATOMIC_RELEASE);
	if (!*area)
		return false;
	word = &(*area)[grain_of(block) / 64];
	__atomic_store_n(word, is_set ? *word | bit : *word & ~bit, __ATOMIC_RELAXED);
	return true;
}

/* call.frame is NULL unless the note is of a new block. */
static __attribute__((noinline)) void note(struct heap_note noted, const void *block,
					   struct call call)
{
	int error = errno;

	if (thread.depth || !is_noting)
		return;
	thread.depth++;
	lock_notes();
	noted.address = (uintptr_t)block;
	if (call.frame)
		noted.stack = number_stack(call);
	if (noted.kind == NOTE_MAP || noted.kind == NOTE_UNMAP ||
	    set_mark(block, noted.kind == NOTE_BLOCK))
		add_note(noted, NULL);
	else
		report_trouble(HEAP_STOPPED);
	unlock_notes();
	thread.depth--;
	errno = error;
}

/* Ends a call of the next allocator. */
INLINED void *note_block(void *block, size_t size, struct call call)
{
	uint64_t hash = (call.return_address + (uintptr_t)call.frame) * GOLDEN_RATIO;
	uint8_t *count = &thread.blocks_by_call[hash >> (64 - CALL_SLOT_BITS)];
	unsigned shift = 0;

	thread.depth--;
	if (*count < UINT8_MAX) {
		++*count;
	} else if (size < LARGE_BLOCK && ++thread.frequent_blocks >> FULLY_NOTED_BITS) {
		shift = 64 - __builtin_clzll(thread.frequent_blocks >> FULLY_NOTED_BITS);
		shift = shift < HEAP_MAX_SHIFT ? shift : HEAP_MAX_SHIFT;
		/* This sequence falls in step with no pattern of calls. */
		if (thread.frequent_blocks * GOLDEN_RATIO >> (64 - shift))
			return block;
	}
	if (block && size)
		note((struct heap_note){ .kind = NOTE_BLOCK, .shift = shift, .size = size }, block,
		     call);
	return block;
}

/* Before the block is given up, since another thread may get it at once. */
INLINED void note_end_of(const void *block)
{
	const uint64_t *area = __atomic_load_n(area_of(block), __ATOMIC_ACQUIRE);

	if (area &&
	    __atomic_load_n(&area[grain_of(block) / 64], __ATOMIC_RELAXED) >> grain_of(block) % 64 &
		    1)
		note((struct heap_note){ .kind = NOTE_FREE }, block, (struct call){ 0 });
}

/* An allocator's own mappings are no blocks of the program's. */
#define NOTED(call, size) (thread.depth++, note_block(call, size, THIS_CALL))

EXPORTED void *malloc(size_t size)
{
	return is_ready() ? NOTED(next.malloc(size), size) : allocate_early(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return is_ready() ? NOTED(next.calloc(count, size), count * size)
			  : allocate_early(count * size);
}

EXPORTED void *realloc(void *block, size_t size)
{
	size_t left =
		early_room + sizeof(early_room) - (is_early(block) ? (char *)block : early_room);
	void *copy;

	if (!is_early(block) && is_ready()) {
		if (block)
			note_end_of(block);
		return NOTED(next.realloc(block, size), size);
	}
	copy = malloc(size);
	return copy && block ? memmove(copy, block, size < left ? size : left) : copy;
}

EXPORTED void free(void *block)
{
	if (!block || is_early(block) || !is_ready())
		return;
	note_end_of(block);
	next.free(block);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	return is_ready() ? NOTED(next.memalign(alignment, size), size) : NULL;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return is_ready() ? NOTED(next.aligned_alloc(alignment, size), size) : NULL;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	int error = ENOMEM;

	if (is_ready())
		NOTED((error = next.posix_memalign(block, alignment, size)) ? NULL : *block, size);
	return error;
}

EXPORTED void *valloc(size_t size)
{
	return is_ready() ? NOTED(next.valloc(size), size) : NULL;
}

EXPORTED void *pvalloc(size_t size)
{
	return is_ready() ? NOTED(next.pvalloc(size), size) : NULL;
}

/* Allocators map memory while they start, which may be while dlsym() has called them. */
INLINED void *map(void *wanted, size_t size, int protection, int flags, int fd, off_t offset,
		  struct call call)
{
	void *start =
		next.free ? next.mmap(wanted, size, protection, flags, fd, offset)
			  : (void *)syscall(SYS_mmap, wanted, size, protection, flags, fd, offset);

	if (start != MAP_FAILED && (flags & MAP_FIXED))
		note((struct heap_note){ .kind = NOTE_UNMAP, .size = size }, start,
		     (struct call){ 0 });
	if (start != MAP_FAILED && (flags & MAP_ANONYMOUS))
		note((struct heap_note){ .kind = NOTE_MAP, .size = size }, start, call);
	return start;
}

EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset)
{
	return map(wanted, size, protection, flags, fd, offset, THIS_CALL);
}

EXPORTED void *mmap64(void *wanted, size_t size, int protection, int flags, int fd, off64_t offset)
{
	return map(wanted, size, protection, flags, fd, offset, THIS_CALL);
}

EXPORTED int munmap(void *start, size_t size)
{
	note((struct heap_note){ .kind = NOTE_UNMAP, .size = size }, start, (struct call){ 0 });
	return next.free ? next.munmap(start, size) : (int)syscall(SYS_munmap, start, size);
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	va_list arguments;
	void *start;

	va_start(arguments, flags);
	start = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
	va_end(arguments);
	start = is_ready() ? next.mremap(old, old_size, size, flags, start) : MAP_FAILED;
	if (start != MAP_FAILED) {
		note((struct heap_note){ .kind = NOTE_UNMAP, .size = old_size }, old,
		     (struct call){ 0 });
		note((struct heap_note){ .kind = NOTE_MAP, .size = size }, start, THIS_CALL);
	}
	return start;
}

/* A program that is not position-independent lists malloc as undefined, and gives it an address. */
static bool is_first_allocator(void)
{
	const ElfW(Sym) *symbol = NULL;
	Dl_info first, ours;

	return !dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT) ||
	       !dladdr(early_room, &ours) || first.dli_fbase == ours.dli_fbase ||
	       (symbol && symbol->st_shndx == SHN_UNDEF);
}

__attribute__((constructor)) static void start(void)
{
	int error = errno;

	if (is_ready() && begin_notes()) {
		if (!is_first_allocator())
			report_trouble(HEAP_OWN_ALLOCATOR);
		is_noting = true;
	}
	errno = error;
}
