/* What a perf event's samples mean: where they land, and which of their fields to believe. */
#ifndef DWT_RECORDING_EVENT_H
#define DWT_RECORDING_EVENT_H

#include <dwtype/recording.h>

#include "arch/arch.h"
#include "format/perf.h"

/* What sort of address an event's samples have. */
enum address_meaning {
	ADDRESS_OF_ACCESS,
	ADDRESS_IF_MEMORY_OPERATION, /* the data source says whether there was an access */
	ADDRESS_WATCHED,
	ADDRESS_UNRELATED,
};

struct event_policy {
	const char *name;
	const char *skid_reason;
	enum dwt_skid skid;
	enum dwt_direction direction;
	enum address_meaning address;
	const struct arch *arch; /* NULL if the recording does not tell, or we do not decode it */
	bool is_other_arch;	 /* it tells, and we do not decode it */
	bool is_precise;	 /* the hardware picks the IP, and the registers are from later */
	bool is_from_spe;      /* perf made it from a trace, with others for the same operations */
	bool is_redundant;     /* a subset of another SPE event, or the mere leader of the loads */
	bool has_late_context; /* registers, stack and callers are from well after the IP */
	bool has_calls_in_chains; /* in place of return addresses */
	uint64_t samples, exact_samples;
	uint32_t seen_fields; /* enum dwt_event_fields that perf asks of any event, and few fill */
};

/* Sets all but the counts, for each of the info's events. */
enum dwt_status dwi_choose_policies(struct environment *env, const struct perf_info *info,
				    struct event_policy *policies);

/* The event as the public API tells it. */
struct dwt_event dwi_describe_event(const struct perf_event *event,
				    const struct event_policy *policy);

/* Room for what a sample points to. A zeroed one is empty. */
struct sample_storage {
	uint64_t registers[REG_VECTOR0 + 1];
	VEC(uint64_t) callers;
};

/* Fills sample from the record, and counts it in the policy; false when out of memory. */
bool dwi_convert_sample(const struct perf_record *record, struct event_policy *policy,
			struct sample_storage *storage, struct dwt_sample *sample);

#endif
