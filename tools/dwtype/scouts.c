#include "scouts.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "cli.h"

enum {
	/* Neighbours mostly share a unit, which a scout has to read before it can analyse any. */
	SHARE_BITS = 14,
	SHARES = 1 << 16,
};

struct scout {
	struct scouts *all;
	pthread_t thread;
	struct dwt_context *context;
	uint64_t position;
};

struct scouts {
	scout_task *task;
	void *data;
	uint64_t lead;
	size_t count;
	_Atomic uint16_t owners[SHARES]; /* the first scout to get there, counted from 1 */
	uint64_t known_position;	 /* of the slowest, as the command last saw it */

	pthread_mutex_t lock; /* for the rest, and for the positions */
	pthread_cond_t scout_moved, command_moved;
	uint64_t followed;
	bool is_over;
	struct scout scouts[];
};

bool claim_code(struct scout *scout, uint64_t address)
{
	uint16_t own = scout - scout->all->scouts + 1, owner = 0;
	_Atomic uint16_t *share = &scout->all->owners[(address >> SHARE_BITS) % SHARES];

	return *share == own || (!*share && atomic_compare_exchange_strong(share, &owner, own));
}

bool report_position(struct scout *scout, uint64_t items)
{
	struct scouts *all = scout->all;
	bool goes_on;

	pthread_mutex_lock(&all->lock);
	scout->position = items;
	pthread_cond_signal(&all->scout_moved);
	while (!all->is_over && items != UINT64_MAX && items > all->followed &&
	       items - all->followed > all->lead)
		pthread_cond_wait(&all->command_moved, &all->lock);
	goes_on = !all->is_over;
	pthread_mutex_unlock(&all->lock);
	return goes_on;
}

static void *run_scout(void *data)
{
	struct scout *scout = data;
	struct scouts *all = scout->all;

	all->task(scout, scout->context, all->data);
	report_position(scout, UINT64_MAX);
	/* What the scout has analysed is in the store only as long as its context lives. */
	pthread_mutex_lock(&all->lock);
	while (!all->is_over)
		pthread_cond_wait(&all->command_moved, &all->lock);
	pthread_mutex_unlock(&all->lock);
	dwt_context_destroy(scout->context);
	return NULL;
}

/* A scout that cannot be started only costs time. */
static bool start_scout(struct scouts *all, const struct dwt_options *options)
{
	struct scout *scout = &all->scouts[all->count];

	*scout = (struct scout){ .all = all };
	if (dwt_context_create(options, &scout->context) == DWT_OK &&
	    pthread_create(&scout->thread, NULL, run_scout, scout) == 0)
		return true;
	dwt_context_destroy(scout->context);
	return false;
}

struct scouts *start_scouts(const struct dwt_options *options, uint64_t lead, scout_task *task,
			    void *data)
{
	struct dwt_options silent = *options;
	sigset_t signals, blocked;
	struct scouts *all;

	if (!options->store)
		return NULL;
	all = checked(calloc(1, sizeof(*all) + options->jobs * sizeof(*all->scouts)));
	all->task = task;
	all->data = data;
	all->lead = lead;
	pthread_mutex_init(&all->lock, NULL);
	pthread_cond_init(&all->scout_moved, NULL);
	pthread_cond_init(&all->command_moved, NULL);
	/* The command meets the same problems, and tells of them. */
	silent.warn = NULL;
	silent.warn_of_missing_file = NULL;
	sigfillset(&signals);
	pthread_sigmask(SIG_SETMASK, &signals, &blocked);
	while (all->count < options->jobs && start_scout(all, &silent))
		all->count++;
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	return all;
}

static uint64_t slowest_position(const struct scouts *all)
{
	uint64_t slowest = UINT64_MAX;

	for (size_t i = 0; i < all->count; i++)
		slowest = all->scouts[i].position < slowest ? all->scouts[i].position : slowest;
	return slowest;
}

void follow_scouts(struct scouts *scouts, uint64_t items)
{
	if (!scouts ||
	    (items <= scouts->known_position && items - scouts->followed < scouts->lead / 4))
		return;
	pthread_mutex_lock(&scouts->lock);
	scouts->followed = items;
	pthread_cond_broadcast(&scouts->command_moved);
	while ((scouts->known_position = slowest_position(scouts)) < items)
		pthread_cond_wait(&scouts->scout_moved, &scouts->lock);
	pthread_mutex_unlock(&scouts->lock);
}

void dismiss_scouts(struct scouts *scouts)
{
	if (!scouts)
		return;
	pthread_mutex_lock(&scouts->lock);
	scouts->is_over = true;
	pthread_cond_broadcast(&scouts->command_moved);
	pthread_mutex_unlock(&scouts->lock);
}

void stop_scouts(struct scouts *scouts)
{
	dismiss_scouts(scouts);
	for (size_t i = 0; scouts && i < scouts->count; i++)
		pthread_join(scouts->scouts[i].thread, NULL);
	free(scouts);
}
