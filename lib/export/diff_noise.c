/*
 * Whether a change is more than two runs of one program would show.
 *
 * Sampling makes a count vary as a Poisson variable does. But a run also has its own pace, and its
 * own luck with caches and page placement, which more samples do not average out. Several runs on
 * each side measure that; with fewer we allow for what docs/report.md states.
 */
#include <math.h>

#include "export/diff.h"

/* Standard deviations from run to run, as parts of the figure. */
#define ASSUMED_COUNT_DRIFT 0.20
#define ASSUMED_SHARE_DRIFT 0.22
#define LEAST_DRIFT 0.03

/* How many standard errors a difference passes by chance once in twenty times: Student's t. */
static double threshold(const struct dwt_diff *diff)
{
	static const double by_freedom[] = { 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23 };
	size_t index = diff->runs[DWT_DIFF_OLD] + diff->runs[DWT_DIFF_NEW] - 4;

	if (!dwi_measures_noise(diff))
		return 2;
	return index < ARRAY_SIZE(by_freedom) ? by_freedom[index] : 2.1;
}

/* The variance of the mean, which is at least what `least` for each run gives. */
static double error_of_mean(struct moments moments, size_t count, double least)
{
	double runs = (double)count;
	double measured =
		count > 1 ? (moments.squares - moments.sum * moments.sum / runs) / (runs - 1) : 0;

	return MAX(measured, least) / runs;
}

static double square(double number)
{
	return number * number;
}

/* An event that is sampled every time it happens does not depend on the pace of the run. */
static double drift_of(const struct dwt_diff *diff, const struct change *event, double assumed)
{
	const struct figures *old = &event->side[DWT_DIFF_OLD];

	if (old->period && (double)old->period <= old->samples.sum)
		return 0;
	return dwi_measures_noise(diff) ? LEAST_DRIFT : assumed;
}

static bool is_count_within(const struct dwt_diff *diff, const struct change *change, double drift)
{
	double variance = 0;

	for (enum dwt_diff_side side = DWT_DIFF_OLD; side < SIDES; side++) {
		double mean = dwi_mean_samples(diff, change, side);

		variance += error_of_mean(change->side[side].samples, diff->runs[side],
					  mean + square(drift * mean));
	}
	return fabs(change->difference) <= threshold(diff) * sqrt(variance);
}

static bool is_share_within(const struct dwt_diff *diff, const struct change *event,
			    const struct change *change, double difference)
{
	double drift = drift_of(diff, event, ASSUMED_SHARE_DRIFT), variance = 0;

	for (enum dwt_diff_side side = DWT_DIFF_OLD; side < SIDES; side++) {
		double share = MIN(dwi_mean_share(diff, change, side), 1),
		       spread = share * (1 - share);

		variance += error_of_mean(change->side[side].share, diff->runs[side],
					  spread / MAX(dwi_mean_samples(diff, event, side), 1) +
						  square(drift * spread));
	}
	return fabs(difference) <= threshold(diff) * sqrt(variance);
}

void dwi_judge_change(const struct dwt_diff *diff, const struct change *event,
		      struct change *change)
{
	double share_difference = dwi_mean_share(diff, change, DWT_DIFF_NEW) -
				  dwi_mean_share(diff, change, DWT_DIFF_OLD);

	change->difference = dwi_mean_samples(diff, change, DWT_DIFF_NEW) -
			     dwi_mean_samples(diff, change, DWT_DIFF_OLD);
	/* Exact counts have no noise: each difference is one between the runs. */
	if (!event->is_sampled) {
		change->is_noise = change->is_share_noise = false;
		return;
	}
	change->is_share_noise = is_share_within(diff, event, change, share_difference);
	change->is_noise =
		is_count_within(diff, change, drift_of(diff, event, ASSUMED_COUNT_DRIFT));
	/*
	 * The pace of a run leaves shares alone, so a share that moves along bears the count out.
	 */
	if (!change->is_share_noise && share_difference * change->difference > 0)
		change->is_noise = is_count_within(diff, change, 0);
}
