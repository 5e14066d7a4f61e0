/* Calls that do not follow the platform's convention. */
struct point {
	long x, y, z;
};

struct body {
	long id;
	struct point *place;
	long mass;
};

/* At -O3, clang passes body->place in place of body. */
__attribute__((noinline)) static void promoted(struct body *body, long by)
{
	body->place->z += by;
}

void push(struct body *body, long by)
{
	promoted(body, by);
	promoted(body + 3, by + 1);
}

__attribute__((ms_abi)) void take(void *first, struct point *second, struct body *third);
void *make(void);

long foreign(void)
{
	void *first = make(), *second = make(), *third = make();

	((long *)second)[1] = 1;
	take(first, second, third);
	return 0;
}
