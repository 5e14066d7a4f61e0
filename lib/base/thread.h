/* Threads that the library starts, when its options allow them. */
#ifndef DWT_BASE_THREAD_H
#define DWT_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The thread takes none of the program's signals. False if it cannot be started. */
static inline bool dwi_start_thread(pthread_t *thread, void *(*run)(void *data), void *data)
{
	sigset_t all, blocked;
	bool is_started;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &blocked);
	is_started = pthread_create(thread, NULL, run, data) == 0;
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	return is_started;
}

#endif
