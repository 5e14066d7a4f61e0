/*
 * Two releases of a library and of its user, whose code is alike and whose types are not. The user
 * only declares the struct, so its members are known from the library alone.
 */
#ifdef OLD
#define weight legacy
#endif

#ifdef USER
struct record;
struct record *the_record(void);

long read_weight(struct record *record)
{
	return ((long *)record)[1];
}

int main(void)
{
	return (int)read_weight(the_record());
}
#else
struct record {
	long id, weight;
};

long read_weight(struct record *record)
{
	return record->weight;
}

struct record *the_record(void)
{
	static struct record record;

	return &record;
}
#endif
