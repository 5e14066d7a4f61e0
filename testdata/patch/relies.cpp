// Each struct has the members a, b and c, which the test turns into c, a, b. Its name says whether
// that is safe.
#include <cstdio>
#include <memory>
#include <vector>

struct Noisy {
	long value = 0;
	~Noisy() { std::printf("%ld\n", value); }
};

struct moved_comments { long a, b, c; };
struct moved_values { long a, b, c; };
struct moved_owners { std::unique_ptr<long> a, b, c; };
struct kept_owners { std::unique_ptr<long> a, b; Noisy c; };
struct kept_in_loop { long a, b, c; };
struct kept_in_pair { long a, b, c; };

class moved_labels {
public:
	moved_labels() : a(1), b(2), c(3) {}
	long sum() const { return a + 10 * b; }
	long more() const { return c; }
private:
	long a;
	long b;
public:
	long c;
};

struct kept_enum {
	long a, b;
	enum Kind : long { ONE };
	Kind c;
};

moved_comments comments = {
	1, // Of a.
	2, // Of b.
	/* c = */ 3
};

static moved_values make() { return { 7, 8, 9 }; }

int main()
{
	std::vector<moved_values> values{ { 1, 2, 3 } };
	std::vector<kept_in_loop> loops(1);
	std::pair<int, moved_values> pair{ 1, { 4, 5, 6 } };
	const auto &[x, y, z] = std::pair<int, kept_in_pair>().second;

	values.push_back({ 4, 5, 6 });
	values.emplace_back(make());
	for (const auto &value : values)
		std::printf("%ld %ld\n", value.a, value.c);
	for (auto &[a, b, c] : loops)
		a = b + c + x + y + z;
	std::printf("%ld %ld %ld\n", comments.a, moved_labels().sum(), pair.second.a);
}
