/* A second unit, whose function link-time optimisation inlines into the first. */
extern volatile long sink;

long from_elsewhere(long value)
{
	sink = value;
	return sink * 3;
}
