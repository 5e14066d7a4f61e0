#include "advise_output.h"

#include <inttypes.h>
#include <string.h>

#include "text.h"

static const char *const verdict_names[] = {
	[DWT_VERDICT_CHANGE] = "change",
	[DWT_VERDICT_NOTHING_TO_GAIN] = "nothing-to-gain",
	[DWT_VERDICT_TOO_FEW_SAMPLES] = "too-few-samples",
	[DWT_VERDICT_FIXED_LAYOUT] = "fixed-layout",
};

static struct dwt_member old_member(const struct dwt_type *type,
				    const struct dwt_advised_member *advised)
{
	struct dwt_member member = { .struct_size = sizeof(member) };

	dwt_type_member(type, advised->index, &member);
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
	struct dwt_member member = old_member(type, advised);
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
	set_json_flag(object, "move_out", advised->move_out);
}

void add_advice_json(json_object *types, const struct dwt_group *group,
		     const struct dwt_advice *advice)
{
	json_object *object = add_json_object(types, NULL), *hazards, *members;

	set_json_string(object, "name", dwt_type_name(group->type));
	set_json_number(object, "samples", samples_of(group));
	set_json_string(object, "verdict", verdict_names[advice->verdict]);
	if (advice->verdict != DWT_VERDICT_CHANGE) {
		set_json_string(object, "reason", advice->reason);
		return;
	}
	set_json_number(object, "size_before", dwt_type_size(group->type));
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
		add_member_json(members, group->type, advice->members[i]);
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

/* All is C, so that it can be pasted as it is. */
void put_advice_text(const struct dwt_group *group, const struct dwt_advice *advice,
		     uint64_t resolved, uint32_t line_size)
{
	put_heading(group, resolved);
	if (advice->verdict != DWT_VERDICT_CHANGE) {
		printf("// No advice: %s.\n", advice->reason);
		return;
	}
	printf("// Cache lines of %" PRIu32 " bytes that the hot members span: %" PRIu64
	       " before, %" PRIu64 " after.\n",
	       line_size, advice->lines_before, advice->lines_after);
	printf("// Lines of them in one function, on average: %.1f before, %.1f after.\n",
	       advice->function_lines_before, advice->function_lines_after);
	puts("// Both count sampled members only, in an object that starts a line. Members "
	     "without\n"
	     "// samples may be in use too, so the gain may be less, or none: measure it.");
	printf("// Size in bytes: %s before, ", with_commas(dwt_type_size(group->type)).text);
	printf("%s after.\n", with_commas(advice->size).text);
	if (advice->separated)
		printf("// Sets apart %" PRIu64 " pair%s of members that threads contend for.\n",
		       advice->separated, plural(advice->separated));
	if (advice->separates_elements)
		puts("// Gives each object its own line, since threads contend for neighbouring "
		     "ones.");
	if (advice->separated || advice->separates_elements)
		puts("// On the heap it needs aligned_alloc(): malloc() does not align to a line.");
	puts("// Check before you paste:");
	for (size_t i = 0; i < advice->hazard_count; i++)
		printf("// - %s\n", advice->hazards[i]);
	put_declaration(advice->declaration);
}
