// Build: g++ -O2 -std=c++17
// Finding: False sharing between neighbouring elements in
// Remedy: make it a struct alignas(64)
#include <atomic>
#include <thread>
#include <vector>

#include "threads.h"

struct Counter {
	APART std::atomic<int> value{ 0 };
};

static void count(std::vector<Counter> &counters, size_t which)
{
	for (long i = rounds; i > 0; i--)
		counters[which].value++;
}

int main(int argc, char **argv)
{
	std::vector<Counter> counters(2);

	rounds = strtol(argv[1], nullptr, 10);
	std::thread other(count, std::ref(counters), 1);
	count(counters, 0);
	other.join();
	return argc != 2;
}
