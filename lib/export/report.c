/* From the caller's options to a report, and on to its format. */
#include "export/report.h"

#include <inttypes.h>

#include "base/sized.h"

#define KNOWN_FLAGS (2 * DWT_EXPORT_STACKS - 1)

static void (*const formats[])(const struct report *report) = {
	[DWT_FORMAT_TEXT] = dwi_write_text,   [DWT_FORMAT_JSON] = dwi_write_json,
	[DWT_FORMAT_CSV] = dwi_write_csv,     [DWT_FORMAT_FOLDED] = dwi_write_folded,
	[DWT_FORMAT_PPROF] = dwi_write_pprof, [DWT_FORMAT_HTML] = dwi_write_html,
};

/* An event that the caller does not describe is added only if it has samples. */
static enum dwt_status add_event(struct report *report, const struct dwt_report_options *options,
				 uint32_t index, const struct dwt_group *group)
{
	const struct dwt_event *given =
		index < options->event_count ? options->events[index] : NULL;
	struct report_event event = { .group = group };

	if (given)
		TRY(SIZED_READ(given, &event.event));
	else if (!group)
		return DWT_OK;
	if (!event.event.name)
		event.event.name = dwi_format(report->out, "event %" PRIu32, index);
	if (event.event.skid > DWT_SKID_MANY)
		return DWT_INVALID_ARGUMENT;
	return VEC_PUSH(&report->events, event) ? DWT_OK : DWT_NO_MEMORY;
}

static enum dwt_status collect_events(struct report *report,
				      const struct dwt_report_options *options)
{
	struct groups counted;
	size_t next = 0;

	TRY(dwt_profile_group(report->profile, NULL, DWT_BY_EVENT, &counted.items, &counted.count));
	for (size_t i = 0; i < options->event_count; i++) {
		bool has_samples = next < counted.count && counted.items[next]->event == i;

		TRY(add_event(report, options, i, has_samples ? counted.items[next++] : NULL));
	}
	for (; next < counted.count; next++)
		TRY(add_event(report, options, counted.items[next]->event, counted.items[next]));
	return DWT_OK;
}

static enum dwt_status prepare(struct report *report, const struct dwt_report_options *options)
{
	uint64_t counted = 0;

	if ((size_t)options->format >= ARRAY_SIZE(formats) || (options->flags & ~KNOWN_FLAGS) ||
	    !(options->cutoff >= 0 && options->cutoff <= 100) ||
	    (options->event_count && !options->events) ||
	    (unsigned)options->view > DWT_VIEW_ALLOCATIONS)
		return DWT_INVALID_ARGUMENT;
	if (options->summary)
		TRY(SIZED_READ(options->summary, &report->summary));
	if (options->filter)
		TRY(SIZED_READ(options->filter, &report->filter));
	report->title = options->title ? options->title : "profile";
	report->event_filter = options->event_filter;
	report->top_types = options->top_types ? options->top_types : SIZE_MAX;
	if (!(options->flags & DWT_EXPORT_NO_SITES))
		report->top_sites = options->top_sites ? options->top_sites : SIZE_MAX;
	report->cutoff = options->cutoff;
	report->unfolded = options->flags & DWT_EXPORT_UNFOLDED;
	report->by_line = options->flags & DWT_EXPORT_BY_LINE;
	report->has_stacks = options->flags & DWT_EXPORT_STACKS;
	report->view = options->view;
	report->context = options->context;
	if (options->flags & DWT_EXPORT_SOURCE)
		TRY(dwt_sources_create(&report->sources));

	TRY(collect_events(report, options));
	VEC_FOR_EACH(event, &report->events)
		counted += dwi_samples_of(event->group);
	if (!report->summary.sample_records)
		report->summary.sample_records = counted;
	return DWT_OK;
}

enum dwt_status dwt_report_write(struct dwt_profile *profile,
				 const struct dwt_report_options *options, FILE *stream)
{
	struct dwt_report_options ours = { 0 };
	struct writer out;
	struct report report = { .out = &out, .profile = profile };
	enum dwt_status status;

	if (!profile || !stream)
		return DWT_INVALID_ARGUMENT;
	if (options)
		TRY(SIZED_READ(options, &ours));
	out = dwi_writer(stream, ours.flags, ours.columns);
	status = prepare(&report, &ours);
	if (status == DWT_OK)
		formats[ours.format](&report);
	else
		out.status = status;
	dwt_sources_destroy(report.sources);
	VEC_FREE(&report.events);
	return dwi_writer_finish(&out);
}
