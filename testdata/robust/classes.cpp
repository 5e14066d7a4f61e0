// The C++ counterpart of variety.c. It is never run.
namespace zoo
{
struct Named {
	const char *name;
	virtual Named *parent();
};

struct Counted {
	long count;
	static Counted all;
};

template <class Item> struct Cage {
	Item *first, *last;

	~Cage()
	{
		first->count--;
	}
};

struct Animal : Named, virtual Counted {
	enum class Diet : char { plants, meat } diet;
	Cage<Counted> cage;
	long Counted::*tally;

	long feed(Animal &other);
};

Counted Counted::all;

void visit(Cage<Counted> &cage);

long Animal::feed(Animal &other)
{
	Cage<Counted> spare = other.cage;

	visit(spare);
	all.count += count;
	diet = Diet::meat;
	return *parent()->name + static_cast<Animal *>(other.parent())->cage.last->count;
}

Named *Named::parent()
{
	return new Animal;
}
} // namespace zoo
