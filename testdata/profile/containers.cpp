// A type of the program's in each kind of container. -DADVICE=FILE replaces the declarations.
#include <list>
#include <map>
#include <unordered_map>
#include <vector>

#ifdef ADVICE
#include ADVICE
#else
struct Listed { char list[56]; long a; char gap[120]; long b; };
struct Mapped { char map[56]; long a; char gap[120]; long b; };
struct Hashed { char hash[56]; long a; char gap[120]; long b; };
struct Packed { char vector[56]; long a; char gap[120]; long b; char more[56]; long c; };
#endif

enum { N = 1024, ROUNDS = 20 };
#define HOT extern "C" __attribute__((noipa)) long

HOT hot_Listed(const std::list<Listed> &all)
{
	long sum = 0;

	for (const Listed &one : all)
		sum += one.a + one.b;
	return sum;
}

HOT hot_Mapped(const std::map<int, Mapped> &all)
{
	long sum = 0;

	for (const auto &one : all)
		sum += one.first + one.second.a + one.second.b;
	return sum;
}

HOT hot_Hashed(const std::unordered_map<int, Hashed> &all)
{
	long sum = 0;

	for (const auto &one : all)
		sum += one.second.a + one.second.b;
	return sum;
}

HOT hot_Packed(const std::vector<Packed> &all)
{
	long sum = 0;

	for (const Packed &one : all)
		sum += one.a + one.b + one.c;
	return sum;
}

int main()
{
	std::list<Listed> list(N);
	std::map<int, Mapped> map;
	std::unordered_map<int, Hashed> hash;
	std::vector<Packed> vector(N);
	long sum = 0;

	for (int i = 0; i < N; i++) {
		map[i * 7919 % N];
		hash[i];
	}
	for (int i = 0; i < ROUNDS; i++)
		sum += hot_Listed(list) + hot_Mapped(map) + hot_Hashed(hash) + hot_Packed(vector);
	return sum < 0;
}
