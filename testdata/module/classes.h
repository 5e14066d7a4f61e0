#define KEEP __attribute__((noinline))

extern "C" int rand();

namespace shop
{
struct Cart {
	Cart(int size);
	~Cart();
	int total() const;

	int size;
	static int made;
};

/* Both units describe it, and the linker keeps one copy. */
template <typename Number> KEEP Number twice(Number number)
{
	return number * 2 + rand();
}
} // namespace shop
