/* The standard containers of C++, as members, as a global and as a local. */
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "blocks.h"

void *operator new(size_t size) { return allocate(size); }
void operator delete(void *) noexcept {}
void operator delete(void *, size_t) noexcept {}

const long COUNT = 24;
volatile long sink;

struct Order { double price; char note[40]; int qty; };
struct Trader { long id, cash; };

struct Market {
	long day;
	std::unordered_map<long, Order> quotes;
	std::unordered_set<long> halted;
	std::map<long, long> bids, asks;
	std::set<long> levels;
	std::vector<long> volumes;
	std::list<long> waiting;
	std::deque<long> recent;
	std::string tape;
	std::unique_ptr<Trader> house;
	std::shared_ptr<Trader> broker;
};

std::vector<long> history;

#define FILL(name, statement) next_owner = name; for (long i = 0; i < COUNT; i++) statement

APART void fill(Market &m)
{
	FILL("Market.quotes", m.quotes[i].qty = 1);
	FILL("Market.halted", m.halted.insert(i));
	FILL("Market.bids", m.bids[i] = i);
	FILL("Market.asks", m.asks[i] = i);
	FILL("Market.levels", m.levels.insert(i));
	FILL("Market.volumes", m.volumes.push_back(i));
	FILL("Market.waiting", m.waiting.push_back(i));
	next_owner = "Market.recent";
	m.recent = std::deque<long>(COUNT);
	FILL("Market.tape", m.tape += "ab");
	FILL("Market.house", m.house = std::make_unique<Trader>());
	FILL("Market.broker", m.broker = std::make_shared<Trader>());
	FILL("history", history.push_back(i));
}

APART void read_quote(Market &m, long key)
{
	auto found = m.quotes.find(key);

	sink += found->second.price * found->second.qty;
}

APART void read_tables(Market &m, long key)
{
	sink += m.halted.count(key) + m.bids.find(key)->second + m.asks.at(key) + m.levels.count(key);
}

APART void read_rows(Market &m, long key)
{
	sink += m.volumes[key] + m.recent[key] + m.tape[key] + history[key];
}

APART void read_pointers(Market &m)
{
	std::shared_ptr<Trader> copy = m.broker;

	sink += m.house->cash + copy->cash;
}

APART void read_list(const std::list<long> &list)
{
	for (long number : list)
		sink += number;
}

APART void read_all(Market &m, long count)
{
	for (long key = 0; key < count; key++) {
		read_quote(m, key);
		read_tables(m, key);
		read_rows(m, key);
		read_pointers(m);
	}
	read_list(m.waiting);
	sink++;
}

int main(int argc, char **)
{
	Market *market = new Market;
	std::map<long, long> totals;

	fill(*market);
	FILL("totals", totals[i] = i);
	next_owner = nullptr;
	MARK();
	read_all(*market, COUNT + 1 - argc);
	for (long key = 0; key < COUNT; key++)
		sink += totals.find(key)->second;
	MARK();
}
