/* A module of that kernel. */
#include "kernel.h"

__attribute__((section(".modinfo"))) const char release[] = "vermagic=9.9-test SMP";

struct disk {
	long blocks;
	struct queue *queue;
};

struct disk first_disk = { 1 }, spare_disk;

KEPT long disk_blocks(struct disk *disk)
{
	return disk->blocks;
}

KEPT long disk_length(struct disk *disk)
{
	return disk->queue->length;
}

KEPT int imported_users(void)
{
	return find_queue(0)->users.counter;
}

KEPT long untyped(void *anything)
{
	return *(long *)anything;
}

KEPT long imported_ticks(void)
{
	long ticks;

	__asm__("movq %%gs:%1, %0" : "=r"(ticks) : "m"(cpu_state.ticks));
	return ticks;
}
