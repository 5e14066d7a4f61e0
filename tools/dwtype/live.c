#include "live.h"

#include <time.h>

#include "addresses.h"

/* As a coprocess, the command may outlast much of the code that it first saw. */
#define STALE_AFTER_SECONDS 0.1

struct live_process {
	struct listing *listing;
	int32_t pid;
	double refreshed;
	double refresh_cost;
};

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static enum dwt_status refresh(struct live_process *process)
{
	const struct dwt_jit_source source = { .struct_size = sizeof(source), .pid = process->pid };
	struct dwt_context *context = process->listing->context;
	double start = seconds_now();
	enum dwt_status status = dwt_process_map_live(context, process->pid, 0);

	if (status != DWT_OK)
		return status;
	status = dwt_jit_update(context, &source, 0, NULL);
	if (status != DWT_OK && status != DWT_NOT_FOUND)
		print_warning("%s", dwt_context_error(context));
	process->refreshed = seconds_now();
	process->refresh_cost = process->refreshed - start;
	return DWT_OK;
}

static enum dwt_status resolve_address(void *data, const uint64_t *runtime_pc)
{
	struct live_process *process = data;
	const struct listing *listing = process->listing;
	struct dwt_access accesses[DWT_MAX_ACCESSES] = { { .struct_size = sizeof(*accesses) } };
	enum dwt_status status = DWT_OK;
	size_t count;

	if (!runtime_pc) {
		put_bad_address_row(&listing->printer);
		return DWT_OK;
	}
	if (seconds_now() - process->refreshed > STALE_AFTER_SECONDS + process->refresh_cost)
		status = refresh(process);
	if (status == DWT_OK)
		status = dwt_process_resolve(listing->context, process->pid, 0, *runtime_pc,
					     accesses, DWT_MAX_ACCESSES, &count);
	if (status == DWT_OK)
		put_rows(&listing->printer, *runtime_pc, accesses, count);
	return status;
}

int resolve_in_process(struct listing *listing, int32_t pid)
{
	struct live_process process = { .listing = listing, .pid = pid };
	struct address_reader reader = { .visit = resolve_address, .data = &process };

	reader.context = listing->context = create_context(&listing->context_options);
	if (exit_status(listing->context, refresh(&process)) != EXIT_SUCCESS ||
	    !begin_output(listing->output, NULL))
		return EXIT_FAILURE;
	begin_rows(&listing->printer);
	return read_addresses(&reader, listing->arguments, listing->argument_count);
}
