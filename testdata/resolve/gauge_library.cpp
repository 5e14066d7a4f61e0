#include "gauge.h"

Gauge::Gauge() : floor(0), level(0)
{
}

Totals totals;
