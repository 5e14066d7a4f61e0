// clang leaves a class to the unit with its constructor, and declares no extern variable.
struct Gauge {
	Gauge();
	long floor, level;
};

struct Totals {
	long opened, closed;
};

extern Totals totals;
