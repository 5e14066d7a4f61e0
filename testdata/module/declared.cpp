// Compiled once for each PART. The first only declares what the others define.
#if PART == 0
struct Single;
struct Repeated;
struct Disputed;
struct Unindexed;
struct Nowhere;
struct Größe;
namespace outer {
template <class T> struct Box;
}
extern "C" int use(Single *, Repeated *, outer::Box<int> *, Disputed *, Unindexed *, Nowhere *,
		   Größe *)
{
	return 0;
}
int main()
{
}
#elif PART == 1
struct Single { char bytes[11]; } single;
struct Repeated { char bytes[22]; } repeated1;
#elif PART == 2
struct Repeated { char bytes[22]; } repeated2;
struct Disputed { char bytes[1]; } disputed2;
namespace outer {
template <class T> struct Box { T items[11]; };
}
outer::Box<int> box;
#elif PART == 3
struct Disputed { char bytes[2]; } disputed3;
struct Größe { char bytes[66]; } foreign;
#else
struct Unindexed { char bytes[55]; } unindexed;
#endif
