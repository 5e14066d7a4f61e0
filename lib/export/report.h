/* A profile on its way to a file: what the formats ask of it, and the words for the answers. */
#ifndef DWT_EXPORT_REPORT_H
#define DWT_EXPORT_REPORT_H

#include <dwtype/advice.h>
#include <dwtype/backtrack.h>

#include "base/vec.h"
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
	bool has_stacks;
	enum dwt_view view;
	struct dwt_sources *sources; /* NULL to show no source text */
	struct dwt_context *context; /* NULL to study no loops */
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

/* How people's reports split an event in that view. */
enum dwt_group_by dwi_top_level(const struct report *report, enum dwt_view view);

/* The hottest part of parent; NULL if it has none. */
const struct dwt_group *dwi_hottest(const struct report *report, const struct dwt_group *parent,
				    enum dwt_group_by by);

typedef void group_visitor(void *data, const struct report_event *event,
			   const struct dwt_group *group);

/* Visits each member of each type, then each reason, split further by each of the `count` ways. */
void dwi_walk_report(const struct report *report, const enum dwt_group_by *ways, size_t count,
		     group_visitor *visit, void *data);

/* The samples that touch the program's data, or may: not the frame's traffic, nor arithmetic. */
uint64_t dwi_count_data_samples(const struct report *report, const struct dwt_group *event);

/* A line of source; NULL if it cannot be had. Sets is_newer as dwt_sources_line() does. */
const char *dwi_source_line(const struct report *report, const struct dwt_group *site,
			    uint32_t line, bool *is_newer);

/*
 * A scalar has no members to tell its samples apart, so its variables do. None for other types,
 * or if no variable has a name.
 */
struct groups dwi_variables_of_scalar(const struct report *report, const struct dwt_group *type);

/* A type's rows. One without samples has NULL counts. */
struct layout_rows {
	struct dwt_row *rows;
	size_t count;
	const struct dwt_usage *usage; /* NULL unless the type is hot, and its loops are known */
};

/* What the loops do with a type; NULL as in struct layout_rows. */
const struct dwt_usage *dwi_usage_of(const struct report *report, const struct dwt_group *type);

/* usage may be NULL. fold_run is as in struct dwt_layout_options. */
struct layout_rows dwi_lay_out(const struct report *report, const struct dwt_group *type,
			       const struct dwt_usage *usage, uint32_t fold_run);

/* words.c. The same holds for what these return. */

/* From the strongest to the weakest. */
extern const enum dwt_evidence dwi_evidence_kinds[5];

/* Such as "L1" or "RAM". */
const char *dwi_level_name(enum dwt_cache_level level);

/* Such as "struct node" for a site of a resolved group, else "[no-type]". */
const char *dwi_subject_name(const struct report *report, const struct dwt_group *group);

/*
 * The name of the group's type or, if it has none, of its owner; else words for an unknown owner.
 */
const char *dwi_data_name(const struct report *report, const struct dwt_group *group);

/* Such as "Market.quotes", or "totals in main" for a local. owner may be NULL. */
const char *dwi_owner_name(const struct report *report, const struct dwt_owner *owner);

/* Such as "table.c:12"; "" if the site has no file. */
const char *dwi_line_name(const struct report *report, const struct dwt_group *site);

/* The function of a group by caller, or words for the lack of one. */
const char *dwi_caller_name(const struct report *report, const struct dwt_group *caller);

/* Such as "make_tally at tallies.c:12". allocation may be NULL. */
const char *dwi_allocation_name(const struct report *report,
				const struct dwt_allocation *allocation);

/* Such as "2 blocks of 16 bytes", for a group by allocation; with what was scaled, if anything. */
const char *dwi_describe_blocks(const struct report *report, const struct dwt_group *group,
				const struct dwt_group *event);

/* Such as "1,200 samples; 95.0% of the 1,000 that touch data have a type (79.2% of all)". */
const char *dwi_event_headline(const struct report *report, const struct dwt_group *event);

/* What an owner's memory consists of: a container's parts, else its types. */
struct groups dwi_split_owner(const struct report *report, const struct dwt_group *owner);
const char *dwi_piece_name(const struct dwt_group *piece);

/* The calls that lead to a group by stack or by chain, from its own position outwards. */
struct frames {
	struct dwt_position *items; /* without inlined_at; each has a function */
	size_t count;
};

struct frames dwi_frames_of(const struct report *report, const struct dwt_group *stack);

/* The name of a scalar's variable, or words for the lack of one. */
const char *dwi_variable_label(const struct dwt_group *group);

/* The function, else the module's file name in brackets. */
const char *dwi_code_name(const struct report *report, const struct dwt_group *site);

/* Such as "L1 80%, RAM 20%, HITM 3%"; empty if no level was sampled. */
const char *dwi_describe_levels(const struct report *report, const struct dwt_counts *counts);

/* The row as a line of C, such as "int flags:3;" or a comment. */
const char *dwi_describe_row(const struct report *report, const struct layout_rows *layout,
			     const struct dwt_row *row);

/* Whether a hot loop accesses the member, and it has next to none of the type's samples. */
bool dwi_is_used_unseen(const struct dwt_row *row, const struct dwt_group *type);
#define USED_UNSEEN "used, does not wait"

/* Such as "swept"; NULL if the loops show no pattern. usage may be NULL. */
const char *dwi_pattern_name(const struct dwt_usage *usage);

/* A sentence each. The second, on the share of fetched bytes that is used, is "" if not known. */
const char *dwi_describe_pattern(const struct report *report, const struct dwt_usage *usage);
const char *dwi_describe_fetching(const struct report *report, const struct dwt_usage *usage);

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

/*
 * names.c: replaces each name as dwi_shortened() does. Those that would then look alike keep what
 * differs instead, even if that takes more room.
 */
void dwi_shorten_apart(struct writer *out, const char **names, size_t count, size_t room);

#endif
