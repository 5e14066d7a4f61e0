/* The JSON report. It is a stored format: docs/json.md says what may change. */
#include "export/document.h"
#include "export/report.h"

static void set_unless_zero(struct writer *out, json_object *object, const char *key,
			    uint64_t number)
{
	if (number)
		dwi_json_number(out, object, key, number);
}

static void set_counts(struct writer *out, json_object *object, const struct dwt_group *group)
{
	json_object *levels = NULL;

	dwi_json_number(out, object, "samples", dwi_samples_of(group));
	dwi_json_number(out, object, "period", dwi_count_of(group, DWT_COUNT_PERIOD));
	dwi_json_number(out, object, "reads", dwi_count_of(group, DWT_COUNT_READS));
	dwi_json_number(out, object, "writes", dwi_count_of(group, DWT_COUNT_WRITES));
	set_unless_zero(out, object, "weight", dwi_count_of(group, DWT_COUNT_WEIGHT));
	set_unless_zero(out, object, "weighted_samples", dwi_count_of(group, DWT_COUNT_WEIGHTED));
	set_unless_zero(out, object, "hitm", dwi_count_of(group, DWT_COUNT_HITM));
	set_unless_zero(out, object, "address_conflicts", dwi_count_of(group, DWT_COUNT_CONFLICTS));
	set_unless_zero(out, object, "suspect_samples",
			dwi_count_of(group, DWT_COUNT_SUSPECT_SAMPLES));
	for (int level = DWT_LEVEL_L1; group && level < LEVEL_COUNT; level++) {
		uint64_t samples = dwt_count_level(group->counts, level);

		if (samples && !levels)
			levels = dwi_json_object(out, object, "levels");
		set_unless_zero(out, levels, dwi_level_name(level), samples);
	}
}

static void set_evidence(struct writer *out, json_object *object, const struct dwt_group *group)
{
	json_object *evidence = dwi_json_object(out, object, "evidence");

	for (size_t i = 0; group && i < ARRAY_SIZE(dwi_evidence_kinds); i++)
		set_unless_zero(out, evidence, dwt_evidence_name(dwi_evidence_kinds[i]),
				dwt_count_evidence(group->counts, dwi_evidence_kinds[i]));
}

static void set_operands(struct writer *out, json_object *object, struct groups operands)
{
	json_object *list = dwi_json_array(out, object, "operands");

	for (size_t i = 0; i < operands.count; i++) {
		const struct dwt_group *operand = operands.items[i];
		json_object *entry;

		if (!operand->width)
			continue;
		entry = dwi_json_object(out, list, NULL);
		dwi_json_string(out, entry, "access", dwt_direction_name(operand->direction));
		dwi_json_number(out, entry, "size", operand->width);
		dwi_json_add(out, entry, "displacement",
			     json_object_new_int64(operand->displacement));
		dwi_json_number(out, entry, "samples", dwi_samples_of(operand));
	}
}

static void set_line(struct writer *out, json_object *object, const char *function,
		     const char *file, uint32_t line)
{
	dwi_json_string(out, object, "function", function);
	dwi_json_string(out, object, "file", file);
	if (line)
		dwi_json_number(out, object, "line", line);
	else
		dwi_json_string(out, object, "line", NULL);
}

static void set_inlining(struct writer *out, json_object *object, const struct dwt_position *call)
{
	json_object *list = call ? dwi_json_array(out, object, "inlined_at") : NULL;

	for (; call; call = call->inlined_at)
		set_line(out, dwi_json_object(out, list, NULL), call->function, call->file,
			 call->line);
}

static void add_sites(const struct report *report, json_object *list, const struct dwt_group *group)
{
	struct writer *out = report->out;
	struct groups sites = dwi_split(report, group, DWT_BY_CHAIN);

	for (size_t i = 0; i < sites.count; i++) {
		const struct dwt_group *site = sites.items[i];
		json_object *object = dwi_json_object(out, list, NULL);

		if (!site->type)
			dwi_json_string(out, object, "reason", dwt_reason_name(site->reason));
		dwi_json_string(out, object, "module", site->module);
		set_line(out, object, site->function, site->file, site->line);
		set_inlining(out, object, site->inlined_at);
		set_counts(out, object, site);
		if (site->jit)
			dwi_json_add(out, object, "jit", json_object_new_boolean(true));
		if (site->jit && !site->type)
			set_operands(out, object, dwi_split(report, site, DWT_BY_OPERAND));
	}
}

static void add_member(const struct report *report, json_object *list,
		       const struct dwt_group *member)
{
	struct writer *out = report->out;
	json_object *object = dwi_json_object(out, list, NULL);

	dwi_json_string(out, object, "member", member->member);
	dwi_json_number(out, object, "offset", member->offset);
	dwi_json_number(out, object, "size", member->size);
	if (member->bit_size) {
		dwi_json_number(out, object, "bit_offset", member->bit_offset);
		dwi_json_number(out, object, "bit_size", member->bit_size);
	}
	if (member->members) {
		json_object *covered = dwi_json_array(out, object, "members");

		for (const char *const *name = member->members; *name; name++)
			dwi_json_string(out, covered, NULL, *name);
	}
	set_counts(out, object, member);
	set_evidence(out, object, member);
	add_sites(report, dwi_json_array(out, object, "sites"), member);
}

static void set_variables(struct writer *out, json_object *object, struct groups variables)
{
	json_object *list = variables.count ? dwi_json_array(out, object, "variables") : NULL;

	for (size_t i = 0; i < variables.count; i++) {
		json_object *entry = dwi_json_object(out, list, NULL);

		dwi_json_string(out, entry, "variable", variables.items[i]->variable);
		set_counts(out, entry, variables.items[i]);
	}
}

static void add_owner(const struct report *report, json_object *list, const struct dwt_group *group)
{
	struct writer *out = report->out;
	const struct dwt_owner *owner = group->owner;
	const char *const fields[][2] = {
		{ "name", owner->name },
		{ "type", owner->type ? dwt_type_name(owner->type) : NULL },
		{ "member", owner->member },
		{ "variable", owner->variable },
		{ "function", owner->function },
		{ "container", owner->container ? dwt_type_name(owner->container) : NULL },
	};
	struct groups parts = dwi_split(report, owner->container ? group : NULL, DWT_BY_PART);
	json_object *object = dwi_json_object(out, list, NULL), *by_part;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i][1])
			dwi_json_string(out, object, fields[i][0], fields[i][1]);
	set_counts(out, object, group);
	by_part = parts.count ? dwi_json_object(out, object, "parts") : NULL;
	for (size_t i = 0; i < parts.count; i++)
		if (parts.items[i]->part)
			dwi_json_number(out, by_part, dwt_part_name(parts.items[i]->part),
					dwi_samples_of(parts.items[i]));
}

static void set_owners(const struct report *report, json_object *object,
		       const struct dwt_group *type)
{
	struct groups owners = dwi_split(report, type, DWT_BY_OWNER);
	json_object *list = dwi_json_array(report->out, object, "owners");

	for (size_t i = 0; i < owners.count; i++)
		if (owners.items[i]->owner)
			add_owner(report, list, owners.items[i]);
}

static void set_usage(const struct report *report, json_object *object,
		      const struct dwt_group *type)
{
	struct writer *out = report->out;
	const struct dwt_usage *usage = dwi_usage_of(report, type);
	struct layout_rows layout;
	json_object *used;

	if (!usage)
		return;
	layout = dwi_lay_out(report, type, usage, 0);
	dwi_json_string(out, object, "pattern", dwi_pattern_name(usage));
	if (usage->chased)
		dwi_json_string(out, object, "chased", usage->chased);
	if (report->summary.cache_line_size)
		set_unless_zero(out, object, "used_percent",
				(uint64_t)(100 * usage->used_share + 0.5));
	used = dwi_json_array(out, object, "used");
	for (size_t i = 0; i < layout.count; i++)
		if (layout.rows[i].is_used && layout.rows[i].kind == DWT_ROW_MEMBER &&
		    *layout.rows[i].path)
			dwi_json_string(out, used, NULL, layout.rows[i].path);
}

static void add_type(const struct report *report, json_object *list, const struct dwt_group *type)
{
	struct writer *out = report->out;
	json_object *object = dwi_json_object(out, list, NULL), *member_list;
	struct groups members = dwi_split(report, type, DWT_BY_MEMBER);

	dwi_json_string(out, object, "name", dwt_type_name(type->type));
	dwi_json_number(out, object, "size", dwt_type_size(type->type));
	set_counts(out, object, type);
	set_usage(report, object, type);
	member_list = dwi_json_array(out, object, "members");
	for (size_t i = 0; i < members.count; i++)
		add_member(report, member_list, members.items[i]);
	set_variables(out, object, dwi_variables_of_scalar(report, type));
	set_owners(report, object, type);
}

struct type_job {
	const struct report *report;
	json_object *list;
	const struct dwt_group *type;
};

static void run_type_job(void *data)
{
	const struct type_job *job = data;

	add_type(job->report, job->list, job->type);
}

static void add_deferred_type(const void *data, json_object *list, const void *type)
{
	const struct report *report = data;

	dwt_profile_briefly(report->profile, run_type_job,
			    &(struct type_job){ report, list, type });
}

static void add_allocation(const struct report *report, json_object *list,
			   const struct dwt_group *group)
{
	struct writer *out = report->out;
	const struct dwt_allocation *site = group->allocation;
	struct groups types = dwi_split(report, group, DWT_BY_TYPE);
	json_object *object = dwi_json_object(out, list, NULL), *type_list;

	dwi_json_string(out, object, "module", site->module);
	set_line(out, object, site->function, site->file, site->line);
	dwi_json_number(out, object, "blocks", site->blocks);
	dwi_json_number(out, object, "bytes", site->bytes);
	dwi_json_number(out, object, "smallest", site->smallest);
	dwi_json_number(out, object, "largest", site->largest);
	dwi_json_add(out, object, "estimated", json_object_new_boolean(site->is_estimated));
	dwi_json_number(out, object, "scaled_samples", dwi_count_of(group, DWT_COUNT_IN_BLOCKS));
	set_counts(out, object, group);
	type_list = dwi_json_array(out, object, "types");
	for (size_t i = 0; i < types.count; i++) {
		json_object *type = dwi_json_object(out, type_list, NULL);

		dwi_json_string(out, type, "name", dwt_type_name(types.items[i]->type));
		dwi_json_number(out, type, "samples", dwi_samples_of(types.items[i]));
	}
}

static void set_allocations(const struct report *report, json_object *object,
			    const struct dwt_group *event)
{
	bool has_blocks = dwi_count_of(event, DWT_COUNT_IN_BLOCKS) > 0;
	struct groups sites = dwi_split(report, has_blocks ? event : NULL, DWT_BY_ALLOCATION);
	json_object *list = has_blocks ? dwi_json_array(report->out, object, "allocations") : NULL;

	for (size_t i = 0; i < sites.count; i++)
		if (sites.items[i]->allocation)
			add_allocation(report, list, sites.items[i]);
}

static void set_backtracking(struct writer *out, json_object *object, struct groups outcomes)
{
	for (size_t i = 0; i < outcomes.count; i++) {
		const char *name = dwt_backtrack_name(outcomes.items[i]->backtrack);
		uint64_t earlier = json_object_get_uint64(json_object_object_get(object, name));

		dwi_json_number(out, object, name, earlier + dwi_samples_of(outcomes.items[i]));
	}
}

static void add_event(const struct report *report, json_object *list,
		      const struct report_event *event)
{
	struct writer *out = report->out;
	static const char *const skid_names[] = {
		[DWT_SKID_NONE] = "none", [DWT_SKID_ONE] = "one", [DWT_SKID_MANY] = "many"
	};
	struct groups reasons = dwi_split(report, event->group, DWT_BY_REASON);
	struct groups types = dwi_split(report, event->group, DWT_BY_TYPE);
	json_object *object = dwi_json_object(out, list, NULL), *child;

	dwi_json_string(out, object, "name", event->event.name);
	set_counts(out, object, event->group);
	dwi_json_string(out, object, "skid", skid_names[event->event.skid]);
	dwi_json_string(out, object, "skid_reason", event->event.skid_reason);
	if (event->event.fields & DWT_EVENT_COUNTED)
		dwi_json_add(out, object, "exact", json_object_new_boolean(true));
	set_backtracking(out, dwi_json_object(out, object, "backtrack"),
			 dwi_split(report, event->group, DWT_BY_BACKTRACK));
	set_evidence(out, object, event->group);
	child = dwi_json_object(out, object, "unresolved");
	for (size_t i = 0; i < reasons.count; i++)
		dwi_json_number(out, child, dwt_reason_name(reasons.items[i]->reason),
				dwi_samples_of(reasons.items[i]));
	child = dwi_json_array(out, object, "types");
	for (size_t i = 0; i < types.count; i++)
		dwi_json_defer(out, child, add_deferred_type, report, types.items[i]);
	child = dwi_json_array(out, object, "unresolved_sites");
	for (size_t i = 0; i < reasons.count; i++)
		add_sites(report, child, reasons.items[i]);
	set_allocations(report, object, event->group);
}

static void set_filter(json_object *object, const struct report *report)
{
	struct writer *out = report->out;
	const char *const names[][2] = {
		{ "type", report->filter.type },
		{ "function", report->filter.function },
		{ "module", report->filter.module },
		{ "event", report->event_filter },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i][1])
			dwi_json_string(out, object, names[i][0], names[i][1]);
	if (report->filter.has_pid)
		dwi_json_number(out, object, "pid", report->filter.pid);
}

void dwi_write_json(const struct report *report)
{
	struct writer *out = report->out;
	const struct dwt_recording_summary *summary = &report->summary;
	json_object *document = json_object_new_object(), *events;

	dwi_json_number(out, document, "version", REPORT_VERSION);
	dwi_json_number(out, document, "samples", summary->sample_records);
	dwi_json_string(out, document, "architecture", summary->architecture);
	set_unless_zero(out, document, "cache_line_size", report->summary.cache_line_size);
	dwi_json_number(out, document, "lost_records", summary->lost_records);
	dwi_json_number(out, document, "lost_samples", summary->lost_samples);
	set_unless_zero(out, document, "repeated_samples", summary->repeated_samples);
	set_unless_zero(out, document, "trace_bytes", summary->trace_bytes);
	dwi_json_add(out, document, "cut_short", json_object_new_boolean(summary->is_cut_short));
	set_filter(dwi_json_object(out, document, "filter"), report);
	events = dwi_json_array(out, document, "events");
	for (size_t i = 0; i < report->events.count; i++)
		add_event(report, events, &report->events.items[i]);
	dwi_json_put(out, document);
}
