/* The tests include this too, for the compiler's offsets. types.c has a global of each type. */
#include <pthread.h>
#include <stdint.h>

struct chain {
	struct chain *next;
	struct chain *previous;
};

struct mixed {
	char tag;
	long key;
	struct chain link;
	unsigned ready : 1;
	unsigned level : 4;
	union {
		long count;
		double mean;
	} value;
	struct {
		int sequence;
		short owner;
	} slot[6];
	union {
		int small;
		char bytes[8];
	};
	int last;
};

union either {
	long whole;
	double real;
};

struct record {
	uint64_t id;
	char label[120];
	long born;
	struct record *next;
	char remark[60];
	int visits;
};

struct traffic {
	long received;
	long sent;
	long limit;
};

struct parted_traffic {
	long received;
	char gap[56];
	long sent;
};

struct locked {
	pthread_mutex_t locks[2];
};

struct guarded {
	long lock;
	long total;
};

/* Two functions each use every other member. */
struct woven {
	long a0, b0, a1, b1, a2, b2, a3, b3, a4, b4, a5, b5, a6, b6, a7, b7;
};

struct message {
	int length;
	char sender[100];
	short kind;
	long payload[];
};

#define TEN(p) p##0, p##1, p##2, p##3, p##4, p##5, p##6, p##7, p##8, p##9
#define HUNDRED(p) TEN(p##0), TEN(p##1), TEN(p##2), TEN(p##3), TEN(p##4), \
	TEN(p##5), TEN(p##6), TEN(p##7), TEN(p##8), TEN(p##9)
#define THOUSAND(p) HUNDRED(p##0), HUNDRED(p##1), HUNDRED(p##2), HUNDRED(p##3), HUNDRED(p##4), \
	HUNDRED(p##5), HUNDRED(p##6), HUNDRED(p##7), HUNDRED(p##8), HUNDRED(p##9)

struct broad {
	int THOUSAND(m0), THOUSAND(m1), THOUSAND(m2), THOUSAND(m3), THOUSAND(m4), THOUSAND(m5),
		THOUSAND(m6), THOUSAND(m7), THOUSAND(m8), THOUSAND(m9);
};

struct vast {
	long before;
	struct chain cells[1 << 26];
	long after;
};
