#include "kernel.h"

KEPT static long namesake(struct queue *queue)
{
	return queue->length;
}

long use_namesake(struct queue *queue)
{
	return namesake(queue) + 1;
}
