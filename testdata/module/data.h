struct pair {
	long first, second;
};

extern struct pair defined_elsewhere;
extern long unbounded[];
extern __thread struct pair thread_elsewhere;
struct pair *find_pair(int index);
