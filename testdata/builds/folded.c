/* Identical code folding gives both getters one address, of which DWARF then tells half the truth. */
struct apple {
	long weight;
};

struct pear {
	long ripeness;
};

__attribute__((noinline)) long weight_of(struct apple *apple)
{
	return apple->weight;
}

__attribute__((noinline)) long ripeness_of(struct pear *pear)
{
	return pear->ripeness;
}

int main(int argc, char **argv)
{
	return weight_of((struct apple *)argv[0]) + ripeness_of((struct pear *)argv[argc]);
}
