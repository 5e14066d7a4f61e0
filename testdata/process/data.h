/* The types of data.c, which the tests include for offsetof. */
struct limits {
	long low, high, soft, hard;
};

struct server {
	char name[24];
	struct limits limits;
};

struct slot {
	long key, value;
};

struct page {
	long header[5], mark;
	char rest[4096 - 48];
};

enum {
	SLOTS = 4096,
	PAGES = 200,
};
