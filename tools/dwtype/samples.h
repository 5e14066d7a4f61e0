/* Reading a recording: the options and the loop that report, sharing and advise share. */
#ifndef DWT_TOOLS_SAMPLES_H
#define DWT_TOOLS_SAMPLES_H

#include "missing.h"

struct sample_source {
	struct context_options context_options;
	const char *path;
	const char *event_name;
	enum dwt_skid skid;
	bool has_skid;
	bool wants_callers; /* in the accesses of samples that have a stack */

	/* For the analysis to apply. The event is chosen by read_samples() itself. */
	struct dwt_filter filter;
	/* From --cache-line, else from the recording once it is read; 0 if neither says. */
	uint32_t line_size;

	/* Set by open_samples(). */
	struct dwt_context *context;
	struct dwt_recording *recording;
	struct scouts *scouts;
	/* Set by read_samples(). */
	struct dwt_recording_summary summary;
	struct missing_files missing;
	bool has_blocks;      /* some sample is in a noted heap block */
	bool has_deep_stacks; /* as `record -g` gives */
};

/* --skid, --cache-line and the filters. The input is a struct sample_source that starts as zero. */
extern const struct argp filter_argp;

/* The same with -i and the context's options. */
extern const struct argp samples_argp;

/* What sharing and advise take alike. */
struct analysis_request {
	struct sample_source source;
	const char *output;
	bool is_json; /* set by the command, since each has its own formats */
};

/*
 * A command's argp children for those options. The input is such a request, which starts as zero.
 */
extern const struct argp_child analysis_children[];

/* Whether any option leaves samples out. */
bool has_filter(const struct sample_source *source);

/* Returns false after a message. Call close_samples() either way. */
bool open_samples(struct sample_source *source);

/* Hands each sample of the chosen events to consume. Returns false after a message. */
bool read_samples(struct sample_source *source,
		  enum dwt_status (*consume)(void *data, const struct dwt_sample *sample,
					     const struct dwt_access *access),
		  void *data);

/* sample_scouts.c */

/* Whether other threads can read the recording too, at little cost. */
bool can_scout(const struct sample_source *source);

/* Starts threads that analyse the code of the samples, for an open source to follow. */
struct scouts *scout_samples(const struct sample_source *source);

/* Whether --event lets the event of that index through. */
bool is_event_chosen(const struct sample_source *source, size_t index);

/*
 * For an analysis that cannot do without a cache-line size: line_size, else the recording's so
 * far, else 64 with a warning. Sets line_size to it.
 */
uint32_t require_line_size(struct sample_source *source);

/* Frees the recording and the context. */
void close_samples(struct sample_source *source);

#endif
