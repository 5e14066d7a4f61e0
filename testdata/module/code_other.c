struct pear {
	long ripeness;
};

__attribute__((noinline)) long weigh_other(struct pear *pear)
{
	return pear->ripeness;
}

/* gold compares FDEs too, and a unit's last one is padded differently. */
long last(void)
{
	return 1;
}

__asm__(".pushsection .text.assembled, \"ax\"\n"
	".globl without_size, with_size\n"
	"without_size: nop; nop; nop; ret\n"
	".type with_size, %function\n"
	"with_size: nop; ret\n"
	".size with_size, . - with_size\n"
	".popsection");
