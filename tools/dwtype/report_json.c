/* The JSON report. It is a stored format: docs/json.md says what may change. */
#include "report.h"
#include "text.h"

static void set_unless_zero(json_object *object, const char *key, uint64_t number)
{
	if (number)
		set_json_number(object, key, number);
}

static void set_counts(json_object *object, const struct dwt_group *group)
{
	json_object *levels = NULL;

	set_json_number(object, "samples", samples_of(group));
	set_json_number(object, "period", count_of(group, DWT_COUNT_PERIOD));
	set_json_number(object, "reads", count_of(group, DWT_COUNT_READS));
	set_json_number(object, "writes", count_of(group, DWT_COUNT_WRITES));
	set_unless_zero(object, "weight", count_of(group, DWT_COUNT_WEIGHT));
	set_unless_zero(object, "weighted_samples", count_of(group, DWT_COUNT_WEIGHTED));
	set_unless_zero(object, "hitm", count_of(group, DWT_COUNT_HITM));
	set_unless_zero(object, "address_conflicts", count_of(group, DWT_COUNT_CONFLICTS));
	set_unless_zero(object, "suspect_samples", count_of(group, DWT_COUNT_SUSPECT_SAMPLES));
	for (int level = DWT_LEVEL_L1; group && level < LEVEL_COUNT; level++) {
		uint64_t samples = dwt_count_level(group->counts, level);

		if (samples && !levels)
			levels = add_json_object(object, "levels");
		set_unless_zero(levels, level_name(level), samples);
	}
}

static void set_evidence(json_object *object, const struct dwt_group *group)
{
	json_object *evidence = add_json_object(object, "evidence");

	for (size_t i = 0; group && i < COUNT_OF(evidence_kinds); i++)
		set_unless_zero(evidence, dwt_evidence_name(evidence_kinds[i]),
				dwt_count_evidence(group->counts, evidence_kinds[i]));
}

static void set_operands(json_object *object, struct groups operands)
{
	json_object *list = add_json_array(object, "operands");

	for (size_t i = 0; i < operands.count; i++) {
		const struct dwt_group *operand = operands.items[i];
		json_object *entry;

		if (!operand->width)
			continue;
		entry = add_json_object(list, NULL);
		set_json_string(entry, "access", dwt_direction_name(operand->direction));
		set_json_number(entry, "size", operand->width);
		add_json(entry, "displacement",
			 checked(json_object_new_int64(operand->displacement)));
		set_json_number(entry, "samples", samples_of(operand));
	}
}

static void add_sites(const struct report *report, json_object *list, const struct dwt_group *group)
{
	struct groups sites = split(report, group, DWT_BY_SITE);

	for (size_t i = 0; i < sites.count; i++) {
		const struct dwt_group *site = sites.items[i];
		json_object *object = add_json_object(list, NULL);

		if (!site->type)
			set_json_string(object, "reason", dwt_reason_name(site->reason));
		set_json_string(object, "module", site->module);
		set_json_string(object, "function", site->function);
		set_json_string(object, "file", site->file);
		add_json(object, "line",
			 site->line ? checked(json_object_new_int64(site->line)) : NULL);
		set_counts(object, site);
		if (site->jit)
			add_json(object, "jit", checked(json_object_new_boolean(true)));
		if (site->jit && !site->type)
			set_operands(object, split(report, site, DWT_BY_OPERAND));
	}
}

static void add_member(const struct report *report, json_object *list,
		       const struct dwt_group *member)
{
	json_object *object = add_json_object(list, NULL);

	set_json_string(object, "member", member->member);
	set_json_number(object, "offset", member->offset);
	set_json_number(object, "size", member->size);
	if (member->bit_size) {
		set_json_number(object, "bit_offset", member->bit_offset);
		set_json_number(object, "bit_size", member->bit_size);
	}
	if (member->members) {
		json_object *covered = add_json_array(object, "members");

		for (const char *const *name = member->members; *name; name++)
			set_json_string(covered, NULL, *name);
	}
	set_counts(object, member);
	set_evidence(object, member);
	add_sites(report, add_json_array(object, "sites"), member);
}

static void set_variables(json_object *object, struct groups variables)
{
	json_object *list = variables.count ? add_json_array(object, "variables") : NULL;

	for (size_t i = 0; i < variables.count; i++) {
		json_object *entry = add_json_object(list, NULL);

		set_json_string(entry, "variable", variables.items[i]->variable);
		set_counts(entry, variables.items[i]);
	}
}

static void add_type(const struct report *report, json_object *list, const struct dwt_group *type)
{
	json_object *object = add_json_object(list, NULL), *member_list;
	struct groups members = split(report, type, DWT_BY_MEMBER);

	set_json_string(object, "name", dwt_type_name(type->type));
	set_json_number(object, "size", dwt_type_size(type->type));
	set_counts(object, type);
	member_list = add_json_array(object, "members");
	for (size_t i = 0; i < members.count; i++)
		add_member(report, member_list, members.items[i]);
	set_variables(object, variables_of_scalar(report, type));
}

static void set_backtracking(json_object *object, struct groups outcomes)
{
	for (size_t i = 0; i < outcomes.count; i++) {
		const char *name = dwt_backtrack_name(outcomes.items[i]->backtrack);
		uint64_t earlier = json_object_get_uint64(json_object_object_get(object, name));

		set_json_number(object, name, earlier + samples_of(outcomes.items[i]));
	}
}

static void add_event(const struct report *report, json_object *list,
		      const struct report_event *event)
{
	struct groups reasons = split(report, event->group, DWT_BY_REASON);
	struct groups types = split(report, event->group, DWT_BY_TYPE);
	json_object *object = add_json_object(list, NULL), *child;

	set_json_string(object, "name", event->event.name);
	set_counts(object, event->group);
	set_json_string(object, "skid", skid_name(event->event.skid));
	set_json_string(object, "skid_reason", event->event.skid_reason);
	set_backtracking(add_json_object(object, "backtrack"),
			 split(report, event->group, DWT_BY_BACKTRACK));
	set_evidence(object, event->group);
	child = add_json_object(object, "unresolved");
	for (size_t i = 0; i < reasons.count; i++)
		set_json_number(child, dwt_reason_name(reasons.items[i]->reason),
				samples_of(reasons.items[i]));
	child = add_json_array(object, "types");
	for (size_t i = 0; i < types.count; i++)
		add_type(report, child, types.items[i]);
	child = add_json_array(object, "unresolved_sites");
	for (size_t i = 0; i < reasons.count; i++)
		add_sites(report, child, reasons.items[i]);
}

static void set_filter(json_object *object, const struct sample_source *source)
{
	const char *const names[][2] = {
		{ "type", source->filter.type },
		{ "function", source->filter.function },
		{ "module", source->filter.module },
		{ "event", source->event_name },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (names[i][1])
			set_json_string(object, names[i][0], names[i][1]);
	if (source->filter.has_pid)
		set_json_number(object, "pid", source->filter.pid);
}

void put_json_report(const struct report *report)
{
	const struct dwt_recording_summary *summary = &report->source.summary;
	json_object *document = checked(json_object_new_object()), *events;

	set_json_number(document, "version", REPORT_VERSION);
	set_json_number(document, "samples", summary->sample_records);
	set_json_string(document, "architecture", summary->architecture);
	set_unless_zero(document, "cache_line_size", report->source.line_size);
	set_json_number(document, "lost_records", summary->lost_records);
	set_json_number(document, "lost_samples", summary->lost_samples);
	set_unless_zero(document, "repeated_samples", summary->repeated_samples);
	set_unless_zero(document, "trace_bytes", summary->trace_bytes);
	add_json(document, "cut_short", checked(json_object_new_boolean(summary->is_cut_short)));
	set_filter(add_json_object(document, "filter"), &report->source);
	events = add_json_array(document, "events");
	for (size_t i = 0; i < report->event_count; i++)
		add_event(report, events, &report->events[i]);
	put_json(document);
}
