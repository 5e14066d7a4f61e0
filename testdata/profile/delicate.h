/* Structs that careless advice would break. The tests include this too. */
#include <sys/stat.h>

struct tap {
	long first;
	char gap[100];
	_Complex float gain;
	_Complex double pole;
	_Complex long double zeros[2];
	float __attribute__((vector_size(16))) lanes;
	int __attribute__((vector_size(8))) *pairs;
	short __attribute__((vector_size(16))) rows[2];
	struct object *_Atomic next;
	long last;
	char tail[0];
};

struct session {
	long first;
	char gap[104];
	char clear_begin[0];
	char state;
	long count;
	char buffer[100];
	char clear_end[0];
	long last;
};

struct cleared_to_end {
	long first;
	char gap[104];
	char clear_begin[0];
	long last;
};

struct object {
	int kind;
};

struct derived {
	struct object header;
	long first;
	char gap_to_rename[100];
	long last;
};
