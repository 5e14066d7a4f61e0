#include "advise_output.h"

#include <inttypes.h>
#include <string.h>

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

static struct dwt_member member_at(const struct dwt_type *type, size_t index)
{
	struct dwt_member member = { .struct_size = sizeof(member) };

	dwt_type_member(type, index, &member);
	return member;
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
	set_json_string(object, "declaration", advice->declaration);
	hazards = add_json_array(object, "hazards");
	for (size_t i = 0; i < advice->hazard_count; i++)
		set_json_string(hazards, NULL, advice->hazards[i]);
	members = add_json_array(object, "members");
	for (size_t i = 0; i < advice->member_count; i++)
		add_member_json(members, advice->type, advice->members[i]);
}

void add_advice_json(json_object *types, const struct dwt_group *group,
		     const struct dwt_advice *advice)
{
	set_advice_json(add_json_object(types, NULL), samples_of(group), advice);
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

static void put_heading(const struct dwt_group *group, uint64_t resolved)
{
	set_style(STYLE_BOLD);
	fputs("// ", stdout);
	put_shortened(dwt_type_name(group->type), output_width() / 2);
	printf(": %s samples, %.1f%% of those resolved\n", with_commas(samples_of(group)).text,
	       percent_of(samples_of(group), resolved));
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
}

static void put_saving(const struct dwt_prediction *prediction)
{
	printf("// Predicted in this order: %.2f lines, and %.0f%% fewer fetches of this type.\n",
	       prediction->lines_after, 100 * prediction->saving);
	if (prediction->packing > 0)
		printf("// But the used members fill %.0f%% fewer lines, so more objects fit the "
		       "cache.\n",
		       100 * prediction->packing);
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

static void put_hazards(const struct dwt_advice *advice)
{
	puts("// Check before you paste:");
	for (size_t i = 0; i < advice->hazard_count; i++)
		printf("// - %s\n", advice->hazards[i]);
}

static void put_change(const struct dwt_advice *advice, uint32_t line_size)
{
	if (advice->prediction)
		put_saving(advice->prediction);
	else
		put_spans(advice, line_size);
	printf("// Size in bytes: %s before, ", with_commas(dwt_type_size(advice->type)).text);
	printf("%s after.\n", with_commas(advice->size).text);
	if (advice->separated)
		printf("// Sets apart %" PRIu64 " pair%s of members that threads contend for.\n",
		       advice->separated, plural(advice->separated));
	if (advice->separates_elements)
		puts("// Gives each object its own line, since threads contend for neighbouring "
		     "ones.");
	if (advice->separated || advice->separates_elements)
		puts("// On the heap it needs aligned_alloc(): malloc() does not align to a line.");
	put_hazards(advice);
	if (advice->inner_count)
		puts("// The saving needs all of these declarations.");
	for (size_t i = 0; i < advice->inner_count; i++)
		put_declaration(advice->inner[i]->declaration);
	put_declaration(advice->declaration);
}

static void put_split(const struct dwt_split *split)
{
	printf("// Predicted with an array of each of these in place of the one: %.0f%% fewer "
	       "fetches.\n",
	       100 * split->saving);
	puts("// Each allocation, copy and use of the struct must then change by hand.");
	put_declaration(split->declarations);
}

/* All is C, so that it can be pasted as it is. */
void put_advice_text(const struct dwt_group *group, const struct dwt_advice *advice,
		     uint64_t resolved, uint32_t line_size)
{
	const struct dwt_split *split = advice->prediction ? advice->prediction->split : NULL;

	put_heading(group, resolved);
	if (advice->prediction)
		put_pattern(advice->prediction, line_size);
	if (advice->verdict == DWT_VERDICT_CHANGE)
		put_change(advice, line_size);
	else
		printf("// No %s: %s.\n", split ? "reordering" : "advice", advice->reason);
	if (split)
		put_split(split);
}
