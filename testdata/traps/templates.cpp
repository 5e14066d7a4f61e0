/* Instances of a template, and the standard library's nodes. */
#include <map>
#include <unordered_map>

template <class T> struct Slot {
	T value;
	long stamp;
};

struct Quote {
	long bid, ask, size;
};

extern "C" long small_slot(Slot<int> *slot)
{
	return slot->stamp;
}

extern "C" long hashed(std::unordered_map<int, Quote> &quotes, int key)
{
	return quotes.find(key)->second.size;
}

extern "C" long ordered(std::map<int, Quote> &quotes, std::map<long, Slot<Quote>> &others)
{
	others[1].stamp = 0;
	return quotes.begin()->second.ask;
}

template <class... Numbers> __attribute__((noinline)) long spread(Quote *quote, Numbers... numbers)
{
	return quote->ask + (numbers + ...);
}

long use_spread(Quote *quote)
{
	return spread(quote, 1, 2L);
}
