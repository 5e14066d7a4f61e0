#include "gauge.h"

extern "C" long read_level(Gauge *gauge)
{
	return gauge->level; // Gauge +8, level
}

extern "C" long read_closed()
{
	return totals.closed; // Totals +8, closed
}
