/* What the units of the C program and its library share. */
#include <stddef.h>

#include "case.h"

struct node {
	long key;
	struct node *next;
	int weight;
};

struct point {
	int x, y, z;
};

struct account {
	long id;
	struct point home;
	double balance;
	struct node *history;
	long limit;
};

struct settings {
	long verbosity, retries;
	struct node *defaults;
};

/* In program.c. */
void consume(long number);
void escape(void *object);
void *untyped(void);
struct account *find_account(long id);
void audit(struct account *account);

/* In library.c, which is another module. */
extern struct settings library_settings;
extern __thread struct settings library_thread_settings;
struct node *library_first(void);
void library_adopt(struct account *account);
