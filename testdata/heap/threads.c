/* Two threads allocate all the time, and share nothing. */
#include <pthread.h>
#include <stdlib.h>

static void *churn(void *unused)
{
	for (int i = 0; i < 400000; i++) {
		_Atomic char *volatile block = malloc(70000);

		for (int j = 0; j < 8; j++)
			block[1000] = 0;
		free(block);
	}
	return unused;
}

int main(void)
{
	pthread_t other;

	pthread_create(&other, NULL, churn, NULL);
	churn(NULL);
	return pthread_join(other, NULL);
}
