/* The report for a terminal: its events, each with its ranking and with what has no type. */
#include <inttypes.h>
#include <string.h>

#include "export/text_section.h"

enum {
	JIT_SITES = 10, /* more than of other code: the source line is all that is known */
};

static void put_notes(struct writer *out, struct report_notes notes)
{
	for (size_t i = 0; i < notes.count; i++) {
		dwi_put(out, "  ");
		dwi_put_text(out, notes.items[i]);
		dwi_put(out, "\n");
	}
}

static bool is_about_file(enum dwt_reason reason)
{
	return reason == DWT_REASON_NO_DEBUG_INFO || reason == DWT_REASON_NO_FILE ||
	       reason == DWT_REASON_BUILD_ID_MISMATCH;
}

/* Every file that is wanted, however few its samples: only the busy ones get a warning. */
static void put_wanted_files(const struct text_section *section, const struct dwt_group *reason)
{
	struct writer *out = section->report->out;
	struct groups modules = dwi_split(section->report, reason, DWT_BY_MODULE);
	const int indent = SHARE_WIDTH + section->count_width + 5;
	int column = out->columns;

	dwi_set_style(out, STYLE_DIM);
	for (size_t i = 0; i < modules.count; i++) {
		const char *path = modules.items[i]->module,
			   *name = path ? dwi_base_name(path) : "[unknown]";
		const char *entry = dwi_format(out, " %s (%" PRIu64 ")", name,
					       dwi_samples_of(modules.items[i]));

		if (!i || (out->columns && column + dwi_columns(out, entry) > out->columns)) {
			dwi_printf(out, "%s%*s", i ? "\n" : "", indent + 2, i ? "" : "in");
			column = indent + 2;
		}
		dwi_put_text(out, entry);
		column += dwi_columns(out, entry);
	}
	dwi_set_style(out, STYLE_PLAIN);
	dwi_put(out, "\n");
}

static void put_unresolved(const struct text_section *section)
{
	struct writer *out = section->report->out;
	struct groups reasons = dwi_split(section->report, section->event, DWT_BY_REASON);
	uint64_t samples =
		dwi_samples_of(section->event) - dwi_count_of(section->event, DWT_COUNT_RESOLVED);

	if (reasons.count == 0)
		return;
	dwi_put(out, "\n");
	dwi_set_style(out, STYLE_BOLD);
	dwi_put(out, "Not resolved");
	dwi_set_style(out, STYLE_PLAIN);
	dwi_printf(out, ": %s, %.1f%% of the event\n", dwi_counted(out, samples, "sample"),
		   dwi_percent(samples, dwi_samples_of(section->event)));
	for (size_t i = 0; i < reasons.count; i++) {
		const struct dwt_group *reason = reasons.items[i];
		double share = dwi_share_of(reason, section->event);

		dwi_put_share(out, share);
		dwi_put_count(section, dwi_samples_of(reason));
		dwi_printf(out, "  %s: %s\n", dwt_reason_name(reason->reason),
			   dwt_reason_description(reason->reason));
		if (is_about_file(reason->reason))
			put_wanted_files(section, reason);
		if (share >= section->report->cutoff && reason->reason != DWT_REASON_JIT_NO_TYPES)
			dwi_put_sites(section->report, reason, section->event,
				      SHARE_WIDTH + section->count_width + 5);
	}
}

/* These samples are among the unresolved ones. */
static void put_jit_code(const struct text_section *section)
{
	struct writer *out = section->report->out;
	struct groups sites = dwi_split(section->report, section->event, DWT_BY_SITE);
	size_t shown = 0, limit = MAX(section->report->top_sites, JIT_SITES);

	for (size_t i = 0; i < sites.count && shown < limit; i++) {
		const struct dwt_group *site = sites.items[i];

		if (!site->jit || dwi_count_of(site, DWT_COUNT_RESOLVED) > 0)
			continue;
		if (shown > 0 && dwi_share_of(site, section->event) < section->report->cutoff)
			break;
		if (shown++ == 0) {
			dwi_put(out, "\n");
			dwi_set_style(out, STYLE_BOLD);
			dwi_put(out, "JIT code");
			dwi_set_style(out, STYLE_PLAIN);
			dwi_put_line(out, " without types, by function and line");
		}
		dwi_put_site(section->report, site, dwi_share_of(site, section->event),
			     SHARE_WIDTH - 4);
	}
}

static void put_event(const struct report *report, const struct report_event *event)
{
	struct writer *out = report->out;
	uint64_t samples = dwi_samples_of(event->group);
	const struct text_section section = {
		.report = report,
		.event = event->group,
		.count_width = MAX(strlen(dwi_with_commas(out, samples)), strlen("samples")) + 1,
		.has_latency = dwi_count_of(event->group, DWT_COUNT_WEIGHTED) > 0,
	};

	dwi_put(out, "\n");
	dwi_set_style(out, STYLE_BOLD);
	dwi_put(out, "Event ");
	dwi_put_text(out, event->event.name);
	dwi_set_style(out, STYLE_PLAIN);
	dwi_printf(out, ": %s\n", dwi_event_headline(report, event->group));
	put_notes(out, dwi_event_notes(report, event));
	dwi_put_ranking(&section);
	put_unresolved(&section);
	put_jit_code(&section);
}

void dwi_write_text(const struct report *report)
{
	struct writer *out = report->out;
	const struct dwt_recording_summary *summary = &report->summary;

	dwi_put_text(out, report->title);
	dwi_printf(out, ": %s", dwi_counted(out, summary->sample_records, "sample"));
	if (summary->architecture) {
		dwi_put(out, ", ");
		dwi_put_text(out, summary->architecture);
	}
	if (report->summary.cache_line_size)
		dwi_printf(out, ", %" PRIu32 "-byte cache lines", report->summary.cache_line_size);
	dwi_put(out, "\n");
	put_notes(out, dwi_recording_notes(report));
	for (size_t i = 0; i < report->events.count; i++)
		if (report->events.items[i].group)
			put_event(report, &report->events.items[i]);
}
