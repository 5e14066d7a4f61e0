/*
 * The program of docs/walkthrough.md: it meters requests against a table of accounts. The struct
 * has grown by topic, as structs do, so the five members that a request needs lie in five cache
 * lines.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	ACCOUNTS = 1 << 13,
	REQUESTS = 200 * 1000 * 1000,
	LINE_SIZE = 64,
};

struct account {
	uint32_t is_active;
	char owner[60];
	uint64_t quota;
	char plan[56];
	uint64_t used;
	char billing_address[56];
	uint64_t requests;
	char contact[56];
	uint64_t last_seen;
	char notes[56];
};

__attribute__((noinline)) static int charge(struct account *account, uint64_t cost, uint64_t now)
{
	if (!account->is_active || account->used + cost > account->quota)
		return 0;
	account->used += cost;
	account->requests++;
	account->last_seen = now;
	return 1;
}

int main(int argc, char **argv)
{
	uint64_t requests = argc > 1 ? strtoull(argv[1], NULL, 10) : REQUESTS;
	struct account *accounts = aligned_alloc(LINE_SIZE, ACCOUNTS * sizeof(*accounts));
	uint64_t random = 1, served = 0;

	if (!accounts)
		return EXIT_FAILURE;
	memset(accounts, 0, ACCOUNTS * sizeof(*accounts));
	for (size_t i = 0; i < ACCOUNTS; i++) {
		accounts[i].is_active = 1;
		accounts[i].quota = UINT64_MAX;
	}
	for (uint64_t now = 0; now < requests; now++) {
		random = random * UINT64_C(6364136223846793005) + 1;
		served += charge(&accounts[(random >> 33) % ACCOUNTS], random >> 60, now);
	}
	printf("served %llu requests\n", (unsigned long long)served);
	free(accounts);
	return EXIT_SUCCESS;
}
