#include "advise_output.h"

#include <inttypes.h>
#include <string.h>

enum {
	MOST_LINES_IN_TEXT = 40
};

static const char *const verdict_names[] = {
	[DWT_VERDICT_CHANGE] = "change",
	[DWT_VERDICT_NOTHING_TO_GAIN] = "nothing-to-gain",
	[DWT_VERDICT_TOO_FEW_SAMPLES] = "too-few-samples",
	[DWT_VERDICT_FIXED_LAYOUT] = "fixed-layout",
};

static const struct {
	const char *name, *phrase;
} patterns[] = {
	[DWT_PATTERN_UNKNOWN] = { "unknown", "are passed to its hottest function" },
	[DWT_PATTERN_SWEPT] = { "swept", "are swept in an array" },
	[DWT_PATTERN_CHASED] = { "chased", "are chased by pointer" },
	[DWT_PATTERN_RANDOM] = { "random", "are visited at random" },
};

/* What the text says of one type. */
struct advice_sheet {
	const struct dwt_advice *advice;
	uint32_t line_size;
	double stake;
	const char *unit;
};

static uint64_t weight_of(const struct dwt_group *group, const struct advice_totals *totals)
{
	return totals->misses ? dwt_count_level(group->counts, DWT_LEVEL_RAM) : samples_of(group);
}

double stake_of(const struct dwt_group *group, const struct advice_totals *totals)
{
	return percent_of(weight_of(group, totals),
			  totals->misses ? totals->misses : totals->samples) /
	       100;
}

const char *stake_unit(const struct advice_totals *totals)
{
	return totals->misses ? "last-level misses" : totals->is_time ? "time" : "samples";
}

static void set_json_flag(json_object *object, const char *key, bool value)
{
	add_json(object, key, checked(json_object_new_boolean(value)));
}

static void set_json_mean(json_object *object, const char *key, double value)
{
	char *text = format_string("%.2f", value);

	add_json(object, key, checked(json_object_new_double_s(value, text)));
	free(text);
}

static void add_member_json(json_object *members, const struct dwt_type *type,
			    const struct dwt_advised_member *advised)
{
	struct dwt_member member = member_at(type, advised->index);
	json_object *object = add_json_object(members, NULL);

	set_json_string(object, "member", member.name);
	set_json_number(object, "offset_before", member.offset);
	set_json_number(object, "offset", advised->offset);
	set_json_number(object, "size", member.size);
	if (member.bit_size) {
		set_json_number(object, "bit_offset", advised->bit_offset);
		set_json_number(object, "bit_size", member.bit_size);
	}
	set_json_number(object, "samples", advised->samples);
	set_json_flag(object, "hot", advised->is_hot);
	set_json_flag(object, "used", advised->is_used);
	set_json_flag(object, "move_out", advised->move_out);
}

static void set_split_json(json_object *object, const struct dwt_type *type,
			   const struct dwt_split *split)
{
	json_object *hot = add_json_array(object, "hot"), *cold = add_json_array(object, "cold");

	for (size_t i = 0; i < dwt_type_member_count(type); i++)
		set_json_string(split->is_hot[i] ? hot : cold, NULL, member_at(type, i).name);
	set_json_mean(object, "saving", split->saving);
	set_json_string(object, "declarations", split->declarations);
}

static void set_alignment_json(json_object *object, const struct dwt_alignment *alignment)
{
	set_json_number(object, "alignment", alignment->alignment);
	set_json_number(object, "size", alignment->size);
	set_json_mean(object, "saving", alignment->saving);
	set_json_flag(object, "starts_seen", alignment->are_starts_seen);
}

static void set_lines_json(json_object *object, const struct dwt_prediction *prediction)
{
	json_object *lines = add_json_array(object, "source_lines");

	for (size_t i = 0; i < prediction->source_line_count; i++) {
		json_object *line = add_json_object(lines, NULL);

		set_json_string(line, "function", prediction->source_lines[i]->function);
		set_json_string(line, "file", prediction->source_lines[i]->file);
		set_json_number(line, "line", prediction->source_lines[i]->line);
	}
	set_json_flag(object, "all_functions_searched", prediction->has_all_functions);
}

static void set_prediction_json(json_object *object, const struct dwt_type *type,
				const struct dwt_prediction *prediction)
{
	set_json_string(object, "pattern", patterns[prediction->pattern].name);
	if (prediction->chased)
		set_json_string(object, "chased", prediction->chased);
	set_json_mean(object, "used_share", prediction->used_share);
	set_json_mean(object, "fetched_lines_before", prediction->lines_before);
	set_json_mean(object, "fetched_lines", prediction->lines_after);
	set_json_mean(object, "saving", prediction->saving);
	if (prediction->packing > 0)
		set_json_mean(object, "packing", prediction->packing);
	if (prediction->split)
		set_split_json(add_json_object(object, "split"), type, prediction->split);
	if (prediction->arrays)
		set_split_json(add_json_object(object, "arrays"), type, prediction->arrays);
	if (prediction->split || prediction->arrays)
		set_lines_json(object, prediction);
	if (prediction->alignment)
		set_alignment_json(add_json_object(object, "align"), prediction->alignment);
}

static void set_advice_json(json_object *object, uint64_t samples, const struct dwt_advice *advice)
{
	json_object *hazards, *members;

	set_json_string(object, "name", dwt_type_name(advice->type));
	set_json_number(object, "samples", samples);
	if (advice->prediction)
		set_prediction_json(object, advice->type, advice->prediction);
	set_json_string(object, "verdict", verdict_names[advice->verdict]);
	if (advice->verdict != DWT_VERDICT_CHANGE) {
		set_json_string(object, "reason", advice->reason);
		return;
	}
	set_json_number(object, "size_before", dwt_type_size(advice->type));
	set_json_number(object, "size", advice->size);
	set_json_number(object, "lines_before", advice->lines_before);
	set_json_number(object, "lines", advice->lines_after);
	set_json_mean(object, "function_lines_before", advice->function_lines_before);
	set_json_mean(object, "function_lines", advice->function_lines_after);
	set_json_number(object, "separated_pairs", advice->separated);
	set_json_flag(object, "separates_elements", advice->separates_elements);
	if (advice->sharing_saving > 0)
		set_json_mean(object, "sharing_saving", advice->sharing_saving);
	set_json_string(object, "declaration", advice->declaration);
	hazards = add_json_array(object, "hazards");
	for (size_t i = 0; i < advice->hazard_count; i++)
		set_json_string(hazards, NULL, advice->hazards[i]);
	members = add_json_array(object, "members");
	for (size_t i = 0; i < advice->member_count; i++)
		add_member_json(members, advice->type, advice->members[i]);
}

void add_advice_json(json_object *types, const struct dwt_group *group,
		     const struct dwt_advice *advice, const struct advice_totals *totals)
{
	json_object *holder = add_json_object(types, NULL);

	set_advice_json(holder, samples_of(group), advice);
	set_json_mean(holder, "stake", stake_of(group, totals));
	for (size_t i = 0; i < advice->inner_count; i++) {
		json_object *object = add_json_object(types, NULL);

		set_advice_json(object, 0, advice->inner[i]);
		set_json_string(object, "holder", dwt_type_name(group->type));
	}
}

/* Line by line, since only the line ends and the indentation are not from the binary. */
static void put_declaration(const char *text)
{
	while (*text) {
		size_t tabs = strspn(text, "\t"), length = strcspn(text, "\n");
		char *line = checked(strndup(text + tabs, length - tabs));

		fwrite(text, 1, tabs, stdout);
		put_text(stdout, line);
		putchar('\n');
		free(line);
		text += length + (text[length] == '\n');
	}
}

static void put_heading(const struct dwt_group *group, const struct advice_totals *totals)
{
	set_style(STYLE_BOLD);
	fputs("// ", stdout);
	put_shortened(dwt_type_name(group->type), output_width() / 2);
	printf(": %s %s, %.1f%% of the %s\n", with_commas(weight_of(group, totals)).text,
	       totals->misses ? "misses" : "samples", 100 * stake_of(group, totals),
	       stake_unit(totals));
	set_style(STYLE_PLAIN);
}

static void put_pattern(const struct dwt_prediction *prediction, uint32_t line_size)
{
	printf("// Objects %s", patterns[prediction->pattern].phrase);
	if (prediction->chased) {
		fputs(", through `", stdout);
		put_text(stdout, prediction->chased);
		putchar('`');
	}
	printf(".\n// A visit fetches %.2f lines of %" PRIu32 " bytes, and uses %.0f%% of them.\n",
	       prediction->lines_before, line_size, 100 * prediction->used_share);
	if (prediction->is_in_node)
		puts("// That counts the link or key before it, in its container's node.");
}

static void put_stake(const struct advice_sheet *sheet, double saving)
{
	printf("// At stake: up to %.1f%% of the %s.\n", 100 * saving * sheet->stake, sheet->unit);
}

static void put_saving(const struct advice_sheet *sheet)
{
	const struct dwt_prediction *prediction = sheet->advice->prediction;

	printf("// Predicted in this order: %.2f lines, and %.0f%% fewer fetches of this type.\n",
	       prediction->lines_after, 100 * prediction->saving);
	if (prediction->packing > 0) {
		printf("// But the used members fill %.0f%% fewer lines, so more objects fit the "
		       "cache.\n",
		       100 * prediction->packing);
		puts("// What that gains is not predicted, and may be nothing: measure it.");
		return;
	}
	put_stake(sheet, prediction->saving);
	puts("// That saves time only where the objects miss the cache: measure it.");
}

static void put_spans(const struct dwt_advice *advice, uint32_t line_size)
{
	printf("// Cache lines of %" PRIu32 " bytes that the hot members span: %" PRIu64
	       " before, %" PRIu64 " after.\n",
	       line_size, advice->lines_before, advice->lines_after);
	printf("// Lines of them in one function, on average: %.1f before, %.1f after.\n",
	       advice->function_lines_before, advice->function_lines_after);
	puts("// Both count sampled members only, in an object that starts a line. Members "
	     "without\n"
	     "// samples may be in use too, so the gain may be less, or none: measure it.");
}

static bool has_hazard(const struct dwt_advice *advice, const char *hazard)
{
	for (size_t i = 0; i < advice->hazard_count; i++)
		if (strcmp(advice->hazards[i], hazard) == 0)
			return true;
	return false;
}

static void put_hazards(const struct dwt_advice *advice)
{
	puts("// Check before you paste:");
	for (size_t i = 0; i < advice->hazard_count; i++)
		printf("// - %s\n", advice->hazards[i]);
	for (size_t i = 0; i < advice->inner_count; i++)
		for (size_t j = 0; j < advice->inner[i]->hazard_count; j++)
			if (!has_hazard(advice, advice->inner[i]->hazards[j]))
				printf("// - %s\n", advice->inner[i]->hazards[j]);
}

static void put_change(const struct advice_sheet *sheet)
{
	const struct dwt_advice *advice = sheet->advice;

	if (advice->prediction)
		put_saving(sheet);
	else
		put_spans(advice, sheet->line_size);
	printf("// Size in bytes: %s before, ", with_commas(dwt_type_size(advice->type)).text);
	printf("%s after.\n", with_commas(advice->size).text);
	if (advice->separated)
		printf("// Sets apart %" PRIu64 " pair%s of members that threads contend for.\n",
		       advice->separated, plural(advice->separated));
	if (advice->separates_elements)
		puts("// Gives each object its own line, since threads contend for neighbouring "
		     "ones.");
	if (advice->sharing_saving > 0)
		printf("// Predicted: threads meet %.0f%% less often in a line of this type.\n",
		       100 * advice->sharing_saving);
	else if (advice->separated)
		puts("// No saving is predicted: without addresses, they were not seen to meet.");
	if (!advice->prediction)
		put_stake(sheet, advice->sharing_saving > 0 ? advice->sharing_saving : 1);
	if ((advice->separated || advice->separates_elements) &&
	    strstr(advice->declaration, "aligned("))
		puts("// On the heap it needs aligned_alloc(): malloc() does not align to a line.");
	put_hazards(advice);
	if (advice->inner_count)
		puts("// The saving needs all of these declarations.");
	for (size_t i = 0; i < advice->inner_count; i++)
		put_declaration(advice->inner[i]->declaration);
	put_declaration(advice->declaration);
}

static void put_alignment(const struct advice_sheet *sheet, const struct dwt_alignment *aligned)
{
	printf("// Predicted if each object %sstarts at a multiple of %" PRIu64
	       " bytes: %.0f%% fewer fetches.\n",
	       sheet->advice->verdict == DWT_VERDICT_CHANGE ? "also " : "", aligned->alignment,
	       100 * aligned->saving);
	put_stake(sheet, aligned->saving);
	printf("// Add __attribute__((aligned(%" PRIu64
	       "))) to the struct, whose size is then %s,\n"
	       "// and allocate it with aligned_alloc(%" PRIu64 ", size) or the `new` of C++17.\n",
	       aligned->alignment, with_commas(aligned->size).text, aligned->alignment);
	if (aligned->size != dwt_type_size(sheet->advice->type))
		puts("// Files, messages and code that is not rebuilt keep the old size.");
	if (!aligned->are_starts_seen)
		puts("// No sample has an address: if the objects start there already, this saves "
		     "nothing.");
}

static void put_split(const struct advice_sheet *sheet, const struct dwt_split *split,
		      const char *arrays)
{
	printf("// Predicted with %s in place of the one: %.0f%% fewer fetches.\n", arrays,
	       100 * split->saving);
	put_stake(sheet, split->saving);
	put_declaration(split->declarations);
}

/* No line ends in a name, since a backslash there would continue the comment. */
static void put_source_lines(const struct dwt_prediction *prediction)
{
	size_t shown = 0;

	puts("// These lines must then change:");
	for (; shown < prediction->source_line_count && shown < MOST_LINES_IN_TEXT; shown++) {
		const struct dwt_position *line = prediction->source_lines[shown];

		fputs("//   ", stdout);
		put_text(stdout, line->file);
		printf(":%" PRIu32 " (", line->line);
		put_shortened(line->function ? line->function : "?", output_width() / 2);
		puts(")");
	}
	if (shown < prediction->source_line_count)
		printf("//   and %zu more (--format=json)\n",
		       prediction->source_line_count - shown);
	if (!prediction->has_all_functions)
		puts("// The program is large, so only functions with samples were searched.");
	puts("// So must each declaration, allocation and sizeof: remove the old struct, and the\n"
	     "// compiler names them.");
}

static void put_further_advice(const struct advice_sheet *sheet,
			       const struct dwt_prediction *prediction)
{
	if (prediction->alignment)
		put_alignment(sheet, prediction->alignment);
	if (prediction->split)
		put_split(sheet, prediction->split, "an array of each of these");
	if (prediction->arrays)
		put_split(sheet, prediction->arrays, "an array for each member");
	if (prediction->split || prediction->arrays)
		put_source_lines(prediction);
}

/* All is C or Go, so that it can be pasted as it is. */
void put_advice_text(const struct dwt_group *group, const struct dwt_advice *advice,
		     const struct advice_totals *totals, uint32_t line_size)
{
	const struct advice_sheet sheet = { advice, line_size, stake_of(group, totals),
					    stake_unit(totals) };
	const struct dwt_prediction *prediction = advice->prediction;
	bool has_more =
		prediction && (prediction->split || prediction->arrays || prediction->alignment);

	put_heading(group, totals);
	if (prediction)
		put_pattern(prediction, line_size);
	if (advice->verdict == DWT_VERDICT_CHANGE)
		put_change(&sheet);
	else
		printf("// No %s: %s.\n", has_more ? "reordering" : "advice", advice->reason);
	if (has_more)
		put_further_advice(&sheet, prediction);
}
