// Build: gcc -O2
// Finding: False sharing within struct server
// Remedy: Declare each of receiving and sending with alignas(64).
#include "threads.h"

struct server {
	APART pthread_mutex_t receiving;
	APART pthread_spinlock_t sending;
};

static void *receive(void *data)
{
	struct server *server = data;

	for (long i = rounds / 2; i > 0; i--) {
		pthread_mutex_lock(&server->receiving);
		pthread_mutex_unlock(&server->receiving);
	}
	return NULL;
}

static void *transmit(void *data)
{
	struct server *server = data;

	for (long i = rounds; i > 0; i--) {
		pthread_spin_lock(&server->sending);
		pthread_spin_unlock(&server->sending);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct server *server = allocate_lines(sizeof(*server));

	pthread_mutex_init(&server->receiving, NULL);
	pthread_spin_init(&server->sending, PTHREAD_PROCESS_PRIVATE);
	run_both(argv, receive, server, transmit, server);
	return argc != 2;
}
