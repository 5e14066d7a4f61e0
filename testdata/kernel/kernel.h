/* What a small kernel shares with its module. */
#define KEPT __attribute__((noipa))
#define PER_CPU __attribute__((section(".data..percpu")))

struct link {
	struct link *next;
};

typedef struct {
	int counter;
} counter_t;

enum mode {
	IDLE,
	BUSY
};

struct queue {
	const char *const name;
	long length;
	counter_t users;
	unsigned is_open : 1, level : 3;
	struct request *first;
	struct request *(*take)(struct queue *, int, ...);
	union {
		enum mode mode;
		double load;
	};
	short slots[6];
	volatile long contended __attribute__((aligned(128)));
};

struct device {
	long number;
	unsigned long flags[1];
};

struct request {
	long sector;
	struct link link;
	struct device device;
	long deadline;
};

struct cpu_state {
	long ticks, switches;
};

struct task_struct {
	long state, pid;
};

extern struct cpu_state cpu_state;
struct queue *find_queue(int number);
