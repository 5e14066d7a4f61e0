// Build: g++ -O0 -std=c++17
// Finding: False sharing within bank (Bank)
// Remedy: Declare each of ledger and visits with alignas(64).
#include <atomic>
#include <mutex>
#include <thread>

#include "threads.h"

struct alignas(64) Bank {
	APART std::mutex ledger;
	APART std::atomic<long> visits{ 0 };
};

static Bank bank;

static void keep_books()
{
	for (long i = rounds / 4; i > 0; i--)
		std::lock_guard<std::mutex> guard(bank.ledger);
}

int main(int argc, char **argv)
{
	rounds = strtol(argv[1], nullptr, 10);
	std::thread other(keep_books);
	for (long i = rounds; i > 0; i--)
		bank.visits++;
	other.join();
	return argc != 2;
}
