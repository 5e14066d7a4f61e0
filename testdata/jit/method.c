/* The first instruction of the only function reads struct cell +8, next. */
struct cell {
	long value;
	struct cell *next;
};

struct cell first_cell = { 1, 0 };

struct cell *next_of(struct cell *cell)
{
	return cell->next;
}
