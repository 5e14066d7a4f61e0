#include "perf_events.h"

#include <string.h>

#define PRECISE_REASON(facility)                                                                   \
	"this processor has " facility ", which gives the exact access, its address and its "      \
	"latency"

static const char asked_reason[] = "it was asked for";

static void add_candidate(struct event_choices *list, const char *events, size_t event_count,
			  unsigned traits, const char *why)
{
	APPEND(list->items, list->count,
	       (struct event_choice){ checked(strdup(events)), why, traits, event_count });
}

/* Whether the list, of words such as cpu/mem-loads/, has that event of that PMU. */
static bool is_known(const char *known_events, const char *pmu, const char *event)
{
	char *list = format_string(" %s", known_events);
	char *word = format_string(" %s/%s/", pmu, event);
	bool is_found = strstr(list, word);

	free(word);
	free(list);
	return is_found;
}

/* Spells the event of one PMU, after a comma; returns how many events that makes. */
static size_t spell_pebs(char **events, const char *known_events, const char *pmu,
			 const char *event)
{
	if (strcmp(event, "mem-stores") == 0) {
		append_string(events, ",%s/mem-stores/P", pmu);
		return 1;
	}
	if (strcmp(event, "mem-loads") != 0)
		return 0;
	if (!is_known(known_events, pmu, "mem-loads-aux")) {
		append_string(events, ",%s/mem-loads,ldlat=30/P", pmu);
		return 1;
	}
	/* Where it exists, loads get their data source only in a group that it leads. */
	append_string(events, ",{%s/mem-loads-aux/,%s/mem-loads,ldlat=30/P}", pmu, pmu);
	return 2;
}

/* The loads and stores of each kind of core that perf knows them of, or only the asked ones. */
static void add_pebs(struct event_choices *list, const char *known_events, const char *asked,
		     unsigned mode)
{
	char *words = checked(strdup(known_events)), *rest = words, *events = checked(strdup(""));
	size_t count = 0;

	for (char *word; (word = strsep(&rest, " \n"));) {
		const char *pmu = strsep(&word, "/"), *event = strsep(&word, "/");

		if (event && (!asked || strcmp(event, asked) == 0))
			count += spell_pebs(&events, known_events, pmu, event);
	}
	if (count)
		add_candidate(list, events + 1, count, HAS_LATENCY | HAS_STACK | mode,
			      asked ? asked_reason : PRECISE_REASON("Intel PEBS"));
	free(events);
	free(words);
}

/*
 * The IBS driver can exclude neither guests nor the host, and older perf excludes guests unless
 * the modifiers G and H ask for both. It leaves the kernel out only through swfilt, if it has that.
 */
static void add_ibs(struct event_choices *list, unsigned mode)
{
	if (mode)
		add_candidate(list, "ibs_op/swfilt=1/GH", 1, HAS_LATENCY | mode,
			      PRECISE_REASON("AMD IBS"));
	add_candidate(list, "ibs_op//GH", 1, HAS_LATENCY,
		      mode ? PRECISE_REASON("AMD IBS") "; this driver samples the kernel too"
			   : PRECISE_REASON("AMD IBS"));
}

/* There is no cycle counter among them: its skid varies, and a timer's is one instruction. */
static void add_best(struct event_choices *list, const char *known_events, unsigned mode)
{
	add_pebs(list, known_events, NULL, mode);
	add_ibs(list, mode);
	add_candidate(list, "arm_spe/ts_enable=1,load_filter=1,store_filter=1/", 1, IS_TRACE | mode,
		      PRECISE_REASON("Arm SPE"));
	add_candidate(list, "cpu-clock", 1, HAS_STACK | HAS_REGISTERS | mode,
		      "no precise memory sampling (PEBS, IBS or SPE) is open to this user here; "
		      "dwtype steps back from each timer sample, and takes the address from its "
		      "registers");
}

/* The event's own modifiers say in which modes it samples. It gets all else that it can have. */
static void add_as_typed(struct event_choices *list, const char *asked, unsigned mode)
{
	const unsigned all = HAS_LATENCY | HAS_STACK | HAS_REGISTERS;

	if (strstr(asked, "arm_spe")) {
		add_candidate(list, asked, 0, IS_TRACE, asked_reason);
	} else if (strstr(asked, "ibs_op")) {
		char *with_guests = format_string("%sGH", asked);

		add_candidate(list, with_guests, 0, HAS_LATENCY, asked_reason);
		add_candidate(list, asked, 0, HAS_LATENCY, asked_reason);
		free(with_guests);
	} else {
		add_candidate(list, asked, 0, all, asked_reason);
		if (mode)
			add_candidate(list, asked, 0, all | USER_CHAIN_ONLY, asked_reason);
	}
}

struct event_choices list_candidates(const char *known_events, const char *asked, bool with_kernel)
{
	unsigned mode = with_kernel ? 0 : USER_MODE_ONLY | USER_CHAIN_ONLY;
	struct event_choices list = { 0 };

	if (asked) {
		add_pebs(&list, known_events, asked, mode);
		add_as_typed(&list, asked, mode);
	} else {
		add_best(&list, known_events, mode);
	}
	return list;
}

void free_candidates(struct event_choices *candidates)
{
	for (size_t i = 0; i < candidates->count; i++)
		free(candidates->items[i].events);
	free(candidates->items);
}
