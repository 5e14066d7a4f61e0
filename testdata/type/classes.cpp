namespace zoo {
struct Tagged {
	long tag;
};

struct Shared {
	long users;
};

struct Animal {
	virtual ~Animal();
	long legs;
};

struct Bird : Animal, Tagged, virtual Shared {
	~Bird() override;
	static long population;
	int first;
};

Animal::~Animal() = default;
Bird::~Bird() = default;
long Bird::population;
} // namespace zoo

static_assert(sizeof(zoo::Bird) == 40 && __builtin_offsetof(zoo::Bird, tag) == 16 &&
		      __builtin_offsetof(zoo::Bird, first) == 24,
	      "the layout that the test states");

extern "C" int read_bird(zoo::Bird *bird)
{
	return bird->first;
}
