#include "sharing_output.h"

#include <inttypes.h>
#include <string.h>

#include "samples.h"
#include "text.h"

enum {
	JSON_VERSION = 1,
	SHOWN_FINDINGS = 20,
	SHOWN_PARTIES = 16,
	WIDEST_DATA = 44,
	NOTABLY_UNSEEN = 10, /* percent of all samples */
};

static const struct {
	const char *name, *title;
} kinds[] = {
	[DWT_SHARING_FALSE] = { "false", "False sharing" },
	[DWT_SHARING_TRUE] = { "true", "True sharing" },
	[DWT_SHARING_UNKNOWN] = { "unknown", "Contention" },
};

static const struct {
	const char *name, *phrase;
} scopes[] = {
	[DWT_SCOPE_UNKNOWN] = { "unknown", "on" },
	[DWT_SCOPE_OBJECT] = { "object", "within" },
	[DWT_SCOPE_ELEMENTS] = { "elements", "between neighbouring elements in" },
	[DWT_SCOPE_OBJECTS] = { "objects", "between" },
};

static void set_json_address(json_object *object, const char *key, uint64_t address)
{
	char *text = format_string("0x%" PRIx64, address);

	set_json_string(object, key, text);
	free(text);
}

static void add_place_json(json_object *object, const char *function, const char *file,
			   uint32_t line)
{
	set_json_string(object, "function", function);
	set_json_string(object, "file", file);
	set_json_number(object, "line", line);
}

static void add_allocation_json(json_object *party, const struct dwt_allocation *allocation)
{
	json_object *object = add_json_object(party, "allocation");

	add_place_json(object, allocation->function, allocation->file, allocation->line);
	set_json_number(object, "smallest", allocation->smallest);
	set_json_number(object, "largest", allocation->largest);
}

static void add_unseen_json(json_object *members, const struct dwt_unseen *unseen)
{
	json_object *object = add_json_object(members, NULL);

	set_json_string(object, "type", dwt_type_name(unseen->type));
	set_json_string(object, "variable", unseen->variable);
	set_json_string(object, "member", unseen->member);
	set_json_string(object, "owner", unseen->owner ? unseen->owner->name : NULL);
	set_json_number(object, "samples", unseen->samples);
	set_json_number(object, "writes", unseen->writes);
}

static void add_party_json(json_object *parties, const struct dwt_party *party)
{
	json_object *object = add_json_object(parties, NULL);

	set_json_string(object, "type", party->type ? dwt_type_name(party->type) : NULL);
	set_json_string(object, "variable", party->variable);
	set_json_string(object, "member", party->member);
	set_json_number(object, "offset", party->offset);
	set_json_number(object, "size", party->size);
	add_json(object, "pid", checked(json_object_new_int(party->pid)));
	add_json(object, "tid", checked(json_object_new_int(party->tid)));
	set_json_string(object, "access", dwt_direction_name(party->direction));
	set_json_number(object, "encounters", party->encounters);
	set_json_number(object, "hitm", party->hitm);
	set_json_address(object, "lowest_address", party->lowest_address);
	set_json_address(object, "highest_address", party->highest_address);
	if (party->has_element) {
		set_json_number(object, "lowest_element", party->lowest_element);
		set_json_number(object, "highest_element", party->highest_element);
	}
	set_json_string(object, "module", party->module);
	add_place_json(object, party->function, party->file, party->line);
	add_place_json(add_json_object(object, "own"), party->own.function, party->own.file,
		       party->own.line);
	set_json_string(object, "owner", party->owner ? party->owner->name : NULL);
	if (party->allocation)
		add_allocation_json(object, party->allocation);
}

void put_sharing_json(const struct dwt_sharing_report *report, uint32_t line_size)
{
	json_object *document = checked(json_object_new_object()), *findings, *unseen;

	set_json_number(document, "version", JSON_VERSION);
	set_json_number(document, "samples", report->samples);
	set_json_number(document, "usable_samples", report->usable);
	set_json_number(document, "dropped_encounters", report->dropped);
	set_json_number(document, "cache_line_size", line_size);
	set_json_number(document, "addressless_samples", report->addressless);
	unseen = add_json_array(document, "unseen");
	for (size_t i = 0; i < report->unseen_count; i++)
		add_unseen_json(unseen, report->unseen[i]);
	findings = add_json_array(document, "findings");
	for (size_t i = 0; i < report->finding_count; i++) {
		const struct dwt_finding *finding = report->findings[i];
		json_object *object = add_json_object(findings, NULL), *parties;

		set_json_string(object, "kind", kinds[finding->kind].name);
		set_json_string(object, "scope", scopes[finding->scope].name);
		set_json_number(object, "encounters", finding->encounters);
		set_json_number(object, "hitm", finding->hitm);
		set_json_address(object, "line_address", finding->line_address);
		set_json_number(object, "samples", finding->samples);
		set_json_number(object, "uncertain_encounters", finding->uncertain);
		set_json_string(object, "remedy", finding->remedy);
		parties = add_json_array(object, "parties");
		for (size_t j = 0; j < finding->party_count; j++)
			add_party_json(parties, finding->parties[j]);
	}
	put_json(document);
}

/* A scalar's type says little, so its owner comes first. */
static const char *name_of_object(const struct dwt_party *party)
{
	return party->variable || party->member || !party->owner ? party->variable
								 : party->owner->name;
}

static void put_place(const char *file, uint32_t line)
{
	const char *slash = strrchr(file, '/');

	put_text(stdout, slash ? slash + 1 : file);
	printf(":%" PRIu32, line);
}

static void put_allocation(const struct dwt_allocation *allocation)
{
	fputs(", the ", stdout);
	if (allocation->smallest == allocation->largest)
		printf("%s-byte ", with_commas(allocation->largest).text);
	printf("block%s from ", plural(allocation->blocks));
	if (allocation->file)
		put_place(allocation->file, allocation->line);
	else
		put_shortened(allocation->function ? allocation->function : "code without a name",
			      output_width() / 3);
}

/* `next` is the party that is named after it, or NULL. */
static void put_object(const struct dwt_party *party, const struct dwt_party *next)
{
	const char *name = name_of_object(party);

	if (name) {
		put_shortened(name, output_width() / 3);
		fputs(" (", stdout);
	}
	put_shortened(party->type ? dwt_type_name(party->type) : "data of unknown type",
		      output_width() / 3);
	fputs(name ? ")" : "", stdout);
	if (party->allocation && !(next && next->allocation == party->allocation))
		put_allocation(party->allocation);
}

static bool is_same_object(const struct dwt_party *a, const struct dwt_party *b)
{
	return a->type == b->type && a->variable == b->variable &&
	       (a->member || a->allocation == b->allocation);
}

/* The busiest party on the same object as `like`. */
static const struct dwt_party *speaker_for(const struct dwt_finding *finding,
					   const struct dwt_party *like)
{
	for (size_t i = 0; i < finding->party_count; i++)
		if (is_same_object(finding->parties[i], like) &&
		    finding->parties[i]->encounters > like->encounters)
			like = finding->parties[i];
	return like;
}

static void put_heading(const struct dwt_finding *finding, uint64_t all_samples)
{
	const struct dwt_party *first = speaker_for(finding, finding->parties[0]);
	const struct dwt_party *last =
		speaker_for(finding, finding->parties[finding->party_count - 1]);
	bool is_one = is_same_object(first, last);

	set_style(finding->kind == DWT_SHARING_FALSE ? STYLE_HOT : STYLE_BOLD);
	printf("\n%s %s ", kinds[finding->kind].title,
	       is_one && finding->scope == DWT_SCOPE_ELEMENTS && !name_of_object(first) &&
			       !first->member
		       ? "between neighbours of type"
		       : scopes[finding->scope].phrase);
	put_object(first, is_one ? NULL : last);
	if (!is_one) {
		fputs(" and ", stdout);
		put_object(last, NULL);
	}
	set_style(STYLE_PLAIN);
	printf("\n  %.1f%% of all samples, %s encounter%s",
	       percent_of(finding->samples, all_samples), with_commas(finding->encounters).text,
	       plural(finding->encounters));
	if (finding->hitm)
		printf(", %s with HITM", with_commas(finding->hitm).text);
	printf("; cache line 0x%" PRIx64 "\n", finding->line_address);
	if (finding->uncertain)
		printf("  In %s of them an address is only likely: it is the last of a loop's "
		       "body.\n",
		       with_commas(finding->uncertain).text);
}

/* Such as "slots[2].count" or "struct node.next", shortened. The caller frees it. */
static char *name_of_data(const struct dwt_party *party)
{
	const char *type = party->owner	 ? party->owner->name
			   : party->type ? dwt_type_name(party->type)
					 : "?";
	char *index, *name, *shortened;

	if (!party->has_element)
		index = checked(strdup(""));
	else if (party->lowest_element == party->highest_element)
		index = format_string("[%" PRIu64 "]", party->lowest_element);
	else
		index = format_string("[%" PRIu64 "..%" PRIu64 "]", party->lowest_element,
				      party->highest_element);
	if (party->variable)
		name = format_string("%s%s%s%s", party->variable, index, party->member ? "." : "",
				     party->member ? party->member : "");
	else
		name = checked(strdup(party->member ? party->member : type));
	shortened = escaped_copy(DWT_ESCAPE_TERMINAL, name);
	dwt_shorten_name(shortened, WIDEST_DATA);
	free(index);
	free(name);
	return shortened;
}

static void put_party(const struct dwt_party *party, size_t data_width)
{
	char *data = name_of_data(party);

	printf("  %10s  ", with_commas(party->encounters).text);
	if (party->tid == -1)
		printf("%7s", "others");
	else
		printf("%7" PRId32, party->tid);
	printf("  %-10s  ", dwt_direction_name(party->direction));
	put_padded(data, data_width);
	printf("  %6" PRIu64 "  %#14" PRIx64 "%c  ", party->offset, party->lowest_address,
	       party->highest_address > party->lowest_address ? '+' : ' ');
	put_shortened(party->own.function ? party->own.function : "?", output_width() / 3);
	if (party->own.file) {
		putchar(' ');
		put_place(party->own.file, party->own.line);
	}
	putchar('\n');
	free(data);
}

static bool look_alike(const struct dwt_party *a, const struct dwt_party *b)
{
	return is_same_object(a, b) && a->member == b->member && a->pid == b->pid &&
	       a->tid == b->tid && a->direction == b->direction && a->own.file &&
	       a->own.file == b->own.file && a->own.line == b->own.line;
}

/* Parties that differ only within a library's code make one row. The caller frees the rows. */
static struct dwt_party *rows_of(const struct dwt_finding *finding, size_t *count)
{
	struct dwt_party *rows = checked(calloc(finding->party_count, sizeof(*rows))), *row = rows;

	*row = *finding->parties[0];
	for (size_t i = 1; i < finding->party_count; i++) {
		const struct dwt_party *party = finding->parties[i];

		if (!look_alike(row, party) || party->lowest_element != row->lowest_element ||
		    party->highest_element != row->highest_element) {
			*++row = *party;
			continue;
		}
		row->encounters += party->encounters;
		if (party->lowest_address < row->lowest_address)
			row->lowest_address = party->lowest_address;
		if (party->highest_address > row->highest_address)
			row->highest_address = party->highest_address;
	}
	*count = (size_t)(row - rows) + 1;
	return rows;
}

static int by_falling_number(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a < b) - (a > b);
}

/* Marks the busiest parties, at most limit of them. The caller frees the marks. */
static bool *choose_parties(const struct dwt_party *rows, size_t count, size_t limit)
{
	size_t ties = 0;
	uint64_t *sorted = checked(calloc(count, sizeof(*sorted))), least;
	bool *chosen = checked(calloc(count, sizeof(*chosen)));

	limit = limit < count ? limit : count;
	for (size_t i = 0; i < count; i++)
		sorted[i] = rows[i].encounters;
	qsort(sorted, count, sizeof(*sorted), by_falling_number);
	least = sorted[limit - 1];
	for (size_t i = 0; i < limit; i++)
		ties += sorted[i] == least;
	for (size_t i = 0; i < count; i++) {
		uint64_t encounters = rows[i].encounters;

		chosen[i] = encounters > least || (encounters == least && ties > 0);
		ties -= chosen[i] && encounters == least;
	}
	free(sorted);
	return chosen;
}

static void put_finding(const struct dwt_finding *finding, uint64_t all_samples, size_t limit)
{
	size_t count, data_width = strlen("data");
	struct dwt_party *rows = rows_of(finding, &count);
	bool *chosen = choose_parties(rows, count, limit);

	for (size_t i = 0; i < count; i++) {
		char *data = chosen[i] ? name_of_data(&rows[i]) : NULL;

		if (data && put_text(NULL, data) > data_width)
			data_width = put_text(NULL, data);
		free(data);
	}
	put_heading(finding, all_samples);
	set_style(STYLE_DIM);
	printf("  %10s  %7s  %-10s  %-*s  %6s  %14s   %s\n", "encounters", "thread", "access",
	       (int)data_width, "data", "offset", "address", "code");
	set_style(STYLE_PLAIN);
	for (size_t i = 0; i < count; i++)
		if (chosen[i])
			put_party(&rows[i], data_width);
	if (count > limit)
		printf("  ... and %zu more, which --all shows\n", count - limit);
	fputs("  ", stdout);
	put_text(stdout, finding->remedy);
	putchar('\n');
	free(chosen);
	free(rows);
}

static void put_unseen(const struct dwt_sharing_report *report)
{
	printf("%.1f%% of all samples may touch data and have no address, so sharing there cannot "
	       "be seen.\n",
	       percent_of(report->addressless, report->samples));
	if (report->unseen_count)
		puts("Among them, these are also written:");
	for (size_t i = 0; i < report->unseen_count; i++) {
		const struct dwt_unseen *unseen = report->unseen[i];

		printf("  %5.1f%%  ", percent_of(unseen->samples, report->samples));
		put_shortened(unseen->owner ? unseen->owner->name : dwt_type_name(unseen->type),
			      output_width() / 2);
		if (unseen->member) {
			fputs(", ", stdout);
			put_shortened(unseen->member, WIDEST_DATA);
		}
		putchar('\n');
	}
}

void put_sharing_text(const struct dwt_sharing_report *report, uint32_t line_size, bool shows_all)
{
	size_t shown = shows_all || report->finding_count < SHOWN_FINDINGS ? report->finding_count
									   : SHOWN_FINDINGS;

	printf("%s sample%s, %s with a data address; cache lines of %" PRIu32 " bytes\n",
	       with_commas(report->samples).text, plural(report->samples),
	       with_commas(report->usable).text, line_size);
	for (size_t i = 0; i < shown; i++)
		put_finding(report->findings[i], report->samples,
			    shows_all ? SIZE_MAX : SHOWN_PARTIES);
	if (shown < report->finding_count)
		printf("\n... and %zu more, which --all shows\n", report->finding_count - shown);
	if (!report->finding_count)
		puts("No sharing found.");
	else if (percent_of(report->addressless, report->samples) >= NOTABLY_UNSEEN)
		putchar('\n');
	else
		return;
	if (report->addressless)
		put_unseen(report);
}
