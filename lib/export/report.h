/* A profile on its way to a file: what the formats ask of it, and the words for the answers. */
#ifndef DWT_EXPORT_REPORT_H
#define DWT_EXPORT_REPORT_H

#include <dwtype/backtrack.h>

#include "base/vec.h"
#include "export/source_text.h"
#include "export/writer.h"

/* Raised only if a field of the JSON report is removed or changes its meaning. */
#define REPORT_VERSION 1

#define LEVEL_COUNT (DWT_LEVEL_OTHER + 1)

struct report_event {
	struct dwt_event event;
	const struct dwt_group *group; /* NULL if no sample of it was counted */
};

struct report {
	struct writer *out;
	struct dwt_profile *profile;
	VEC(struct report_event) events;

	/* The caller's options, with their defaults filled in. */
	const char *title;
	struct dwt_recording_summary summary;
	struct dwt_filter filter;
	const char *event_filter;
	size_t top_types;
	size_t top_sites;
	double cutoff; /* a percentage of the type's samples */
	bool unfolded;
	bool by_line;
	struct source_files *sources; /* NULL to show no source text */
};

/* Each writes the whole report. */
void dwi_write_text(const struct report *report);
void dwi_write_json(const struct report *report);
void dwi_write_csv(const struct report *report);
void dwi_write_folded(const struct report *report);
void dwi_write_pprof(const struct report *report);
void dwi_write_html(const struct report *report);

/* query.c. Strings and arrays live as long as the writer, and are empty once it has failed. */

struct groups {
	const struct dwt_group *const *items;
	size_t count;
};

/* The parts of parent, the hottest first; none if it is NULL. */
struct groups dwi_split(const struct report *report, const struct dwt_group *parent,
			enum dwt_group_by by);

/* 0 for a NULL group. */
uint64_t dwi_count_of(const struct dwt_group *group, enum dwt_counter counter);
uint64_t dwi_samples_of(const struct dwt_group *group);

/* The samples of part as a percentage of those of whole. */
double dwi_share_of(const struct dwt_group *part, const struct dwt_group *whole);

/* The mean latency; 0 if none was sampled. */
double dwi_mean_latency(const struct dwt_counts *counts);

/* How many of the events have a group. */
size_t dwi_sampled_event_count(const struct report *report);

/* Visits each member of each type, then each reason; by_line splits them by source line. */
void dwi_walk_report(const struct report *report, bool by_line,
		     void (*visit)(void *data, const struct report_event *event,
				   const struct dwt_group *group),
		     void *data);

/*
 * A scalar has no members to tell its samples apart, so its variables do. None for other types,
 * or if no variable has a name.
 */
struct groups dwi_variables_of_scalar(const struct report *report, const struct dwt_group *type);

/* A type's rows. One without samples has NULL counts. */
struct layout_rows {
	struct dwt_row *rows;
	size_t count;
};

/* fold_run is as in struct dwt_layout_options. */
struct layout_rows dwi_lay_out(const struct report *report, const struct dwt_group *type,
			       uint32_t fold_run);

/* words.c. The same holds for what these return. */

/* From the strongest to the weakest. */
extern const enum dwt_evidence dwi_evidence_kinds[4];

/* Such as "L1" or "RAM". */
const char *dwi_level_name(enum dwt_cache_level level);

/* Such as "struct node" for a site of a resolved group, else "[no-type]". */
const char *dwi_subject_name(const struct report *report, const struct dwt_group *group);

/* The name of a scalar's variable, or words for the lack of one. */
const char *dwi_variable_label(const struct dwt_group *group);

/* The function, else the module's file name in brackets. */
const char *dwi_code_name(const struct report *report, const struct dwt_group *site);

/* Such as "L1 80%, RAM 20%, HITM 3%"; empty if no level was sampled. */
const char *dwi_describe_levels(const struct report *report, const struct dwt_counts *counts);

/* The row as a line of C, such as "int flags:3;" or a comment. */
const char *dwi_describe_row(const struct report *report, const struct dwt_row *row);

enum {
	MOST_NOTES = 16
};

/* Sentences about the whole recording, or about one event. */
struct report_notes {
	const char *items[MOST_NOTES];
	size_t count;
};

struct report_notes dwi_recording_notes(const struct report *report);
struct report_notes dwi_event_notes(const struct report *report, const struct report_event *event);

#endif
