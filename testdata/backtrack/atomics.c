/* On AArch64, gcc makes each atomic update a call of a helper in libgcc. */
struct visits {
	long first;
	_Atomic long hits;
};

__attribute__((noipa)) void count_hit(struct visits *visits)
{
	visits->hits++;
	visits->first = 1;
}

int main(void)
{
	static struct visits visits;

	count_hit(&visits);
}
