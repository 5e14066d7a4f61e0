/* The types of shop.c. The tests include this too, for offsetof. */
#ifndef SHOP_H
#define SHOP_H

struct order {
	struct order *next;
	char state;
	long total;
	struct {
		int street, floor;
	} address;
	int cold_a, cold_b, cold_c;
	char note[84];
	unsigned paid : 1, priority : 3;
	long visits;
};

struct pair {
	long left, right;
};

/* The tests overwrite these names, in a copy of the program, with ones that no compiler takes. */
typedef struct {
	long a_member_name_that_is_overwritten;
} a_type_name_that_is_overwritten_and_so_long_that_a_template_name_fits_in_its_place;

#endif
