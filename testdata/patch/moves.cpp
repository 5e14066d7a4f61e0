// Each struct has the members a, b and c, which the test turns into c, a, b.
extern "C" int printf(const char *, ...);

struct Defaults {
	long a = 1;
	long b = 2;
	long c = 3;
};

class Built {
	long a, b;

public:
	long c;
	Built(long n) : a(n), b{ n + 1 }, c(7) {}
	long sum() const { return a + 10 * b; }
};

struct Listed { long a, b, c; };
struct Bound { long a, b, c; };
struct Chained { long a = 1, b = 2, c = a; };
struct Ordered {
	long a, b, c;
	Ordered() : a(1), b(2), c(a) {}
};

int main()
{
	Defaults defaults;
	Built built(4);
	Listed all{ 1, 2, 3 }, some = { 4 }, named{ .a = 5, .c = 6 };
	auto [x, y, z] = Bound{ 1, 2, 3 };

	printf("%ld %ld %ld %ld\n", defaults.a, built.sum(), built.c, x + 2 * y + 3 * z);
	printf("%ld %ld %ld %ld %ld\n", all.a, all.c, some.a, some.c, named.c);
}
