/* A recording's profile, and its renderings. */
#ifndef DWT_TOOLS_REPORT_H
#define DWT_TOOLS_REPORT_H

#include "samples.h"
#include "source_text.h"

/* Raised only if a field of the JSON report is removed or changes its meaning. */
#define REPORT_VERSION 1

#define LEVEL_COUNT (DWT_LEVEL_OTHER + 1)

struct report_event {
	struct dwt_event event;
	const struct dwt_group *group; /* NULL if no sample of it was counted */
};

struct report {
	struct sample_source source;
	struct dwt_profile *profile;
	struct report_event *events; /* the chosen ones */
	size_t event_count;

	/* How much to show. */
	size_t top_types;
	size_t top_sites;
	double cutoff; /* a percentage of the type's samples */
	bool unfolded;
	bool by_line;
	struct source_files *sources; /* NULL to show no source text */
};

/* Each writes the whole report to stdout. */
void put_text_report(const struct report *report);
void put_json_report(const struct report *report);
void put_csv_report(const struct report *report);
void put_folded_report(const struct report *report);
void put_pprof_report(const struct report *report);
void put_html_report(const struct report *report);

/* report_query.c: what the renderings share. */

struct groups {
	const struct dwt_group *const *items;
	size_t count;
};

/* The parts of parent, the hottest first; none if it is NULL. */
struct groups split(const struct report *report, const struct dwt_group *parent,
		    enum dwt_group_by by);

/* 0 for a NULL group. */
uint64_t count_of(const struct dwt_group *group, enum dwt_counter counter);
uint64_t samples_of(const struct dwt_group *group);

/* The samples of part as a percentage of those of whole. */
double share_of(const struct dwt_group *part, const struct dwt_group *whole);

/* How many of the events have a group. */
size_t sampled_event_count(const struct report *report);

/* Visits each member of each type, then each reason; by_line splits them by source line. */
void walk_report(const struct report *report, bool by_line,
		 void (*visit)(void *data, const struct report_event *event,
			       const struct dwt_group *group),
		 void *data);

/* Such as "L1" or "RAM". */
const char *level_name(enum dwt_cache_level level);

/* From the strongest to the weakest. */
extern const enum dwt_evidence evidence_kinds[4];

/* Such as "struct node" for a site of a resolved group, else "[no-type]". The caller frees it. */
char *subject_name(const struct dwt_group *group);

/*
 * A scalar has no members to tell its samples apart, so its variables do. None for other types,
 * or if no variable has a name.
 */
struct groups variables_of_scalar(const struct report *report, const struct dwt_group *type);

/* The name of such a group's variable, or words for the lack of one. */
const char *variable_name(const struct dwt_group *group);

/* The function, else the module's file name in brackets. The caller frees it. */
char *code_name(const struct dwt_group *site);

/* Such as "L1 80%, RAM 20%, HITM 3%"; empty if no level was sampled. The caller frees it. */
char *describe_levels(const struct dwt_counts *counts);

/* The mean latency; 0 if none was sampled. */
double mean_latency(const struct dwt_counts *counts);

/* Sentences about the whole recording, or about one event. Free them with free_notes(). */
struct notes {
	char **items;
	size_t count;
};

struct notes recording_notes(const struct report *report);
struct notes event_notes(const struct report *report, const struct report_event *event);
void free_notes(struct notes *notes);

/* A type's rows, with strings of their own. A row without samples has NULL counts. */
struct layout {
	struct dwt_row *rows;
	size_t count;
};

/* fold_run is as in struct dwt_layout_options. Free the result with free_layout(). */
struct layout lay_out(const struct report *report, const struct dwt_group *type, uint32_t fold_run);
void free_layout(struct layout *layout);

/* The row as a line of C, such as "int flags:3;" or a comment. The caller frees it. */
char *describe_row(const struct report *report, const struct dwt_row *row);

#endif
