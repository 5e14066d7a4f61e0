/*
 * Writing a profile as a report, and comparing stored reports.
 *
 * These are in a library of their own, `pkg-config dwtype-export`, so that a program that only
 * resolves samples loads neither them nor json-c.
 */
#ifndef DWTYPE_EXPORT_H
#define DWTYPE_EXPORT_H

#include <dwtype/profile.h>
#include <dwtype/recording.h>
#include <stdio.h>

DWT_BEGIN_DECLS

enum dwt_format {
	DWT_FORMAT_TEXT, /* for people; its look may change */
	DWT_FORMAT_JSON, /* to be stored: see docs/json.md */
	DWT_FORMAT_CSV,
	DWT_FORMAT_FOLDED, /* stacks for a flame graph */
	DWT_FORMAT_PPROF,  /* gzipped profile.proto */
	DWT_FORMAT_HTML,   /* one page that needs no other file */
};

enum dwt_export_flags {
	DWT_EXPORT_COLOUR = 1 << 0,   /* text has a terminal's escape sequences */
	DWT_EXPORT_UNFOLDED = 1 << 1, /* text and HTML open cold members, and fold none */
	DWT_EXPORT_NO_SITES = 1 << 2, /* text and HTML name no source lines */
	DWT_EXPORT_BY_LINE = 1 << 3,  /* CSV has a row for each source line of a member */
	DWT_EXPORT_SOURCE = 1 << 4,   /* HTML quotes the files that the debug information names */
	/* The samples have callers: folded output is by stack, and pprof and HTML show them. */
	DWT_EXPORT_STACKS = 1 << 5,
};

/* What text ranks first. CSV and folded output are split by all but the first, too. */
enum dwt_view {
	DWT_VIEW_TYPES,
	DWT_VIEW_OWNERS,
	DWT_VIEW_CALLERS,
	DWT_VIEW_ALLOCATIONS,
};

/* Zero is the default of every field. */
struct dwt_report_options {
	size_t struct_size;
	enum dwt_format format;
	uint32_t flags; /* enum dwt_export_flags */

	/* What a profile does not know of itself. Each may be NULL. */
	const char *title; /* such as the recording's path */
	/*
	 * By the event of struct dwt_sample; name, skid and skid_reason are read. An event without
	 * an entry is left out, or goes by its number if it has samples.
	 */
	const struct dwt_event *const *events;
	size_t event_count;
	/* The machine, its cache line, and what was lost. */
	const struct dwt_recording_summary *summary;
	/* How the samples were chosen. The report states these, and does not apply them. */
	const struct dwt_filter *filter;
	const char *event_filter;

	/* How much text and HTML show. The other formats hold everything. */
	double cutoff;	    /* members below this percentage of their type are cold */
	uint32_t top_types; /* 0 for all */
	uint32_t top_sites; /* source lines for each member; 0 for all */
	size_t columns;	    /* of text; 0 for 120 */
	enum dwt_view view;

	/*
	 * The context that resolved the samples. With it, text, JSON and HTML say how the loops
	 * visit each hot type, and which members they use.
	 */
	struct dwt_context *context;
};

/*
 * Writes the report and flushes the stream. options may be NULL. After DWT_IO_ERROR, errno has the
 * cause. After that or DWT_NO_MEMORY, the stream may hold the start of a report: discard it.
 */
DWT_API enum dwt_status dwt_report_write(struct dwt_profile *profile,
					 const struct dwt_report_options *options, FILE *stream);

/* The text of the source files that debug information names, within the limits of the manual. */
struct dwt_sources;

/* Fails only with DWT_NO_MEMORY. */
DWT_API enum dwt_status dwt_sources_create(struct dwt_sources **sources);

/* NULL is ignored. */
DWT_API void dwt_sources_destroy(struct dwt_sources *sources);

/*
 * One line, with its tabs as spaces, cut to a fair length; valid until the next call. DWT_NOT_FOUND
 * if it cannot be had. is_newer says that the file changed after the module, which may be NULL.
 */
DWT_API enum dwt_status dwt_sources_line(struct dwt_sources *sources, const char *file,
					 uint32_t line, const char *module, const char **text,
					 bool *is_newer);

/* Old and new JSON reports, matched by the names of events, types and members. */
struct dwt_diff;

enum dwt_diff_side {
	DWT_DIFF_OLD,
	DWT_DIFF_NEW,
};

/* Zero is the default of every field. */
struct dwt_diff_options {
	size_t struct_size;
	enum dwt_format format; /* text or JSON */
	uint32_t flags;		/* enum dwt_export_flags */
	double cutoff;	/* text hides what is below this percentage of its event on both sides */
	size_t columns; /* of text; 0 for 120 */
	/* Hears, during dwt_diff_write(), of whatever makes the reports unfit to compare. */
	void (*warn)(void *data, const char *message);
	void *warn_data;
};

/* options may be NULL. Fails with DWT_NO_MEMORY or DWT_INVALID_ARGUMENT. */
DWT_API enum dwt_status dwt_diff_create(const struct dwt_diff_options *options,
					struct dwt_diff **diff);

/* NULL is ignored. */
DWT_API void dwt_diff_destroy(struct dwt_diff *diff);

/*
 * Reads a JSON report to the end of the stream, as a run of that side. name stands for it in
 * messages. A report that is refused leaves the diff as it was; after DWT_NO_MEMORY, every later
 * call may fail too.
 */
DWT_API enum dwt_status dwt_diff_add(struct dwt_diff *diff, enum dwt_diff_side side,
				     const char *name, FILE *stream);

/* Writes the changes, and fails as dwt_report_write() does. Each side needs a report. */
DWT_API enum dwt_status dwt_diff_write(struct dwt_diff *diff, FILE *stream);

/* What went wrong in the last call that failed. Never NULL; valid until the next call. */
DWT_API const char *dwt_diff_error(const struct dwt_diff *diff);

DWT_END_DECLS

#endif
