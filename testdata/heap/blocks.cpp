// Gets a block in each way that there is, and works on it. Each line that allocates says the size.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

struct Cell {
	long key, count;
};

// In untyped.c, which is built without debug information.
extern "C" void work_untyped(void *counter_pointer, long rounds);

static const long rounds = 4000000;

__attribute__((noinline)) static void work(void *block)
{
	for (long i = 0; i < rounds; i++)
		__sync_fetch_and_add(static_cast<char *>(block), 1);
}

__attribute__((noinline)) void work_typed(Cell *cell)
{
	for (long i = 0; i < rounds; i++)
		__sync_fetch_and_add(&cell->key, 1);
}

static void reuse_an_address()
{
	void *first = malloc(40); // 40 bytes
	work(first);
	free(first);
	work(malloc(39)); // 39 bytes
}

static void in_a_child(const char *program)
{
	void *inherited = malloc(200); // 200 bytes
	if (fork() == 0) {
		work(inherited);
		work(malloc(300)); // 300 bytes
		execl(program, program, "again", nullptr);
	}
	wait(nullptr);
}

int main(int argc, char **argv)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	void *aligned = nullptr;

	if (argc > 1) {
		work(malloc(400)); // 400 bytes
		return 0;
	}
	work(calloc(3, 8));			 // 24 bytes
	work(realloc(malloc(1), 5000));		 // 5000 bytes
	work(aligned_alloc(64, 128));		 // 128 bytes
	work(memalign(64, 192));		 // 192 bytes
	if (!posix_memalign(&aligned, 64, 256))	 // 256 bytes
		work(aligned);
	work(new char[70]);			 // 70 bytes
	std::vector<char> bytes(90);		 // 90 bytes
	work(bytes.data());
	work(mmap(nullptr, 8192, 3, flags, -1, 0)); // 8192 bytes
	std::thread([] { work(malloc(110)); }).join(); // 110 bytes
	reuse_an_address();
	in_a_child(argv[0]);

	Cell *cell = new Cell(); // 16 bytes
	work_typed(cell);
	long *counter = &cell->count;
	work_untyped(&counter, rounds);
	printf("%ld\n", cell->count);
	return 3;
}
