/* What all tours share: the handles, and the logging of accesses, profiles and advice. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "robust/tour.h"

enum {
	MAX_SHORTAGES = 1000,
	MAX_ROWS = 2000, /* of one layout */
};

void note(struct tour *tour, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	vfprintf(tour->log, pattern, arguments);
	va_end(arguments);
	fputc('\n', tour->log);
}

bool must_repeat(struct tour *tour, long mark, enum dwt_status status)
{
	if (status != DWT_NO_MEMORY) {
		if (status != DWT_OK)
			note(tour, "%s", dwt_status_string(status));
		return false;
	}
	if (++tour->shortages > MAX_SHORTAGES) {
		fputs("a call keeps giving DWT_NO_MEMORY\n", stderr);
		abort();
	}
	fseek(tour->log, mark, SEEK_SET);
	return true;
}

/* With a listener, warnings are formatted and remembered. A shortage may cost one. */
static void ignore_warning(void *data, const char *message)
{
	(void)data, (void)message;
}

void begin_tour(struct tour *tour)
{
	tour->options.struct_size = sizeof(tour->options);
	tour->options.warn = ignore_warning;
	memset(tour->types_seen, 0, sizeof(tour->types_seen));
	if (!SUCCEEDS(tour, dwt_context_create(&tour->options, &tour->context)))
		abort();
	tour->profile = NULL;
	tour->sharing = NULL;
}

/* On the first sample: sharing takes megabytes, which would slow every other tour. */
static void begin_analyses(struct tour *tour)
{
	struct dwt_filter filter = { sizeof(filter), .pid = TOUR_PID, .has_pid = true };
	struct dwt_sharing_options sharing = { sizeof(sharing), &filter, .min_encounters = 1 };

	if (!SUCCEEDS(tour, dwt_profile_create(&filter, &tour->profile)) ||
	    !SUCCEEDS(tour, dwt_sharing_create(&sharing, &tour->sharing)))
		abort();
}

void end_tour(struct tour *tour)
{
	dwt_sharing_destroy(tour->sharing);
	dwt_profile_destroy(tour->profile);
	dwt_context_destroy(tour->context);
}

/* Each type once. Its ID is left out, as a failed call may use some up. */
static void note_type(struct tour *tour, const struct dwt_type *type)
{
	struct dwt_member member = { .struct_size = sizeof(member) };
	uint32_t id = type ? dwt_type_id(type) : UINT32_MAX;

	if (id / 64 >= ARRAY_SIZE(tour->types_seen) || tour->types_seen[id / 64] >> id % 64 & 1)
		return;
	tour->types_seen[id / 64] |= UINT64_C(1) << id % 64;
	note(tour, "type %s: kind %d, size %" PRIu64 ", alignment %" PRIu64 ", %zu members",
	     dwt_type_name(type), dwt_type_kind(type), dwt_type_size(type),
	     dwt_type_alignment(type), dwt_type_member_count(type));
	note_type(tour, dwt_type_element(type));
	for (size_t i = 0; dwt_type_member(type, i, &member) == DWT_OK; i++) {
		note(tour, "member %s: %s +%" PRIu64 ".%u", or_dash(member.name),
		     or_dash(member.declaration), member.offset, member.bit_offset);
		note_type(tour, member.type);
	}
}

void note_access(struct tour *tour, const struct dwt_access *access)
{
	note(tour, "%" PRIx64 " %s %s %s +%" PRIu64 " %s of %s in %s %s:%u, %x %" PRIx64 " %s",
	     access->link_pc, dwt_reason_name(access->reason), dwt_evidence_name(access->evidence),
	     access->type ? dwt_type_name(access->type) : "-", access->offset,
	     or_dash(access->member), or_dash(access->variable), or_dash(access->function),
	     or_dash(access->file), access->line, access->flags, access->data_address,
	     dwt_backtrack_name(access->backtrack));
	for (const char *const *member = access->members; member && *member; member++)
		note(tour, "covers %s", *member);
	note_type(tour, access->type);
}

void take_sample(struct tour *tour, const struct dwt_sample *sample)
{
	struct dwt_access access = { .struct_size = sizeof(access) };

	if (!SUCCEEDS(tour, dwt_resolve_samples(tour->context, sample, 1, &access)))
		return;
	note_access(tour, &access);
	if (!tour->profile)
		begin_analyses(tour);
	SUCCEEDS(tour, dwt_profile_add(tour->profile, sample, &access));
	SUCCEEDS(tour, dwt_sharing_add(tour->sharing, sample, &access));
}

struct rows {
	struct tour *tour;
	size_t count;
};

static enum dwt_status note_row(void *data, const struct dwt_row *row)
{
	struct rows *rows = data;

	note(rows->tour, "row %d %s %s +%" PRIu64 ": %" PRIu64, row->kind, row->path,
	     or_dash(row->declaration), row->offset, dwt_count(row->counts, DWT_COUNT_SAMPLES));
	return ++rows->count < MAX_ROWS ? DWT_OK : DWT_STOP;
}

static void note_layout_and_advice(struct tour *tour, const struct dwt_group *group)
{
	struct dwt_layout_options layout = { sizeof(layout), .line_size = 64, .fold_run = 3,
					     .open_cold = true };
	struct dwt_advice_options options = { sizeof(options), tour->sharing, .min_samples = 1,
					      .context = tour->context };
	const struct dwt_advice *advice;

	if (SUCCEEDS(tour, dwt_profile_usage(tour->profile, group, &options, &layout.usage)))
		note(tour, "pattern %d: %.2f", layout.usage->pattern, layout.usage->used_share);
	SUCCEEDS(tour, dwt_profile_layout(tour->profile, group, &layout, note_row,
					  &(struct rows){ tour, 0 }));
	if (SUCCEEDS(tour, dwt_advise(tour->profile, group, &options, &advice)))
		note(tour, "advice %d: %s", advice->verdict, or_dash(advice->declaration));
}

static void note_groups(struct tour *tour, const struct dwt_group *parent, enum dwt_group_by by)
{
	const struct dwt_group *const *groups;
	size_t count;

	if (!SUCCEEDS(tour, dwt_profile_group(tour->profile, parent, by, &groups, &count)))
		return;
	for (size_t i = 0; i < count; i++) {
		note(tour, "group %d %s %s:%u: %" PRIu64, by, or_dash(groups[i]->member),
		     or_dash(groups[i]->function), groups[i]->line,
		     dwt_count(groups[i]->counts, DWT_COUNT_SAMPLES));
		if (by != DWT_BY_TYPE)
			continue;
		note_groups(tour, groups[i], DWT_BY_MEMBER);
		note_layout_and_advice(tour, groups[i]);
	}
}

void note_analyses(struct tour *tour)
{
	const struct dwt_sharing_report *report;

	if (!tour->profile)
		return;
	if (SUCCEEDS(tour, dwt_sharing_report(tour->sharing, &report))) {
		for (size_t i = 0; i < report->finding_count; i++) {
			const struct dwt_finding *finding = report->findings[i];

			note(tour, "finding %d %d: %" PRIu64, finding->kind, finding->scope,
			     finding->encounters);
			for (size_t j = 0; j < finding->party_count; j++)
				note(tour, "party %s: %" PRIu64,
				     or_dash(finding->parties[j]->member),
				     finding->parties[j]->encounters);
		}
	}
	for (int by = DWT_BY_NOTHING; by <= DWT_BY_BACKTRACK; by++)
		note_groups(tour, NULL, by);
}
