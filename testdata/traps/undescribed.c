/* Built twice: the function that reads past a typed global's type has no debug information. */
struct header {
	long kind;
};

#ifdef BARE
extern struct header *current;

long hot(void)
{
	return ((long *)current)[1];
}
#else
struct header *current;
#endif
