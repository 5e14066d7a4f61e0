struct link {
	long id;
	struct link *next;
	long weight;
};

__attribute__((noinline)) long hot(struct link *link)
{
	long sum = 0;

	for (; link; link = link->next)
		sum += link->weight;
	return sum;
}

int main(int count, char **arguments)
{
	return (int)hot((struct link *)arguments[count]);
}
