/* The layout view, written out as one line of text to compare. */
#include <inttypes.h>
#include <string.h>

#include "../../testdata/profile/types.h"
#include "base/text.h"
#include "profile/samples.h"

TestSuite(layout, .init = open_types, .fini = close_program);

struct picture {
	struct text text;
	uint64_t top_samples;
};

static enum dwt_status draw(void *data, const struct dwt_row *row)
{
	static const char *const marks[] = {
		[DWT_ROW_MEMBER] = "",	   [DWT_ROW_OPEN] = "{",       [DWT_ROW_HOLE] = "hole",
		[DWT_ROW_PADDING] = "pad", [DWT_ROW_CACHE_LINE] = "|", [DWT_ROW_FOLDED] = "fold",
	};
	struct picture *picture = data;
	uint64_t samples = dwt_count(row->counts, DWT_COUNT_SAMPLES);

	if (row->kind == DWT_ROW_CLOSE) {
		dwi_text_append(&picture->text, "} ");
		return DWT_OK;
	}
	dwi_text_printf(&picture->text, "%s%s@%" PRIu64, marks[row->kind], row->path, row->offset);
	if (row->kind == DWT_ROW_HOLE || row->kind == DWT_ROW_PADDING)
		dwi_text_printf(&picture->text, "+%" PRIu64, row->size);
	if (row->bit_size)
		dwi_text_printf(&picture->text, ":%u", row->bit_size);
	if (row->folded)
		dwi_text_printf(&picture->text, "x%" PRIu64, row->folded);
	if (samples)
		dwi_text_printf(&picture->text, "=%" PRIu64, samples_of(row->group));
	if (row->covered)
		dwi_text_printf(&picture->text, "~%" PRIu64, row->covered);
	dwi_text_append(&picture->text, " ");
	picture->top_samples += row->depth ? 0 : samples;
	return DWT_OK;
}

static const char *picture_of(struct dwt_layout_options options)
{
	const struct dwt_group *type = split(NULL, DWT_BY_TYPE, 1)[0];
	struct picture picture = { 0 };
	const char *text;

	options.struct_size = sizeof(options);
	cr_assert_eq(dwt_profile_layout(profile, type, &options, draw, &picture), DWT_OK);
	text = format("%s", dwi_text_string(&picture.text));
	dwi_text_free(&picture.text);
	cr_assert_eq(picture.top_samples, samples_of(type), "%s", text);
	return text;
}

static void expect_part(const char *part)
{
	const char *text = picture_of((struct dwt_layout_options){ 0 });

	cr_expect(strstr(text, part), "no \"%s\" in \"%s\"", part, text);
}

static struct hit with_path(struct hit hit, const char *path)
{
	hit.access.member = path;
	hit.access.members = NULL;
	return hit;
}

/* The offsets are those that pahole prints. */
Test(layout, shows_nesting_holes_bit_fields_and_lines)
{
	struct hit level = with_path(hit_at("mixed", 32, 1), "level");

	level.access.bit_offset = 1;
	level.access.bit_size = 4;
	feed(level, 2);
	feed(HIT(mixed, link.previous), 3);
	feed(HIT(mixed, slot[5].owner), 4);
	cr_assert_str_eq(
		picture_of((struct dwt_layout_options){ .line_size = 64, .open_cold = true }),
		"tag@0 hole@1+7 key@8 {link@16=3 link.next@16 link.previous@24=3 } "
		"ready@32:1 level@32:4=2 hole@32+7:3 {value@40 value.count@40 value.mean@40 } "
		"{slot@48=4 slot[].sequence@48 slot[].owner@52=4 pad@54+2 } "
		"|@64 {@96 small@96 bytes@96 } last@104 pad@108+4 ");
}

Test(layout, the_path_chooses_the_arm_of_a_union)
{
	feed(with_path(HIT(mixed, value), "value.mean"), 1);
	feed(with_path(HIT(mixed, value), "value"), 2);
	feed(with_path(HIT(mixed, value), "value.count|value.mean"), 4);
	feed(with_path(HIT(mixed, small), "bytes[]"), 8);
	feed(with_path(HIT(mixed, small), "small|bytes[]"), 16);
	expect_part("{value@40=7 @40=6 value.count@40 value.mean@40=1 }");
	expect_part("{@96=24 @96=16 small@96 bytes@96=8 }");
}

Test(layout, an_outermost_union_keeps_what_no_arm_can_claim)
{
	feed(with_path(hit_at("either", 0, 8), "real"), 1);
	feed(with_path(hit_at("either", 0, 8), NULL), 2);
	expect_part("@0=2 whole@0 real@0=1 ");
}

Test(layout, a_scalar_is_one_row)
{
	feed(hit_at("scalar", 0, 8), 2);
	cr_assert_str_eq(picture_of((struct dwt_layout_options){ 0 }), "@0=2 ");
}

Test(layout, a_wide_access_counts_once_and_covers_the_rest)
{
	feed(hit_at("traffic", 0, 16), 5);
	expect_part("received@0=5 sent@8~5 limit@16 ");
}

Test(layout, an_object_in_raw_storage_counts_for_the_storage)
{
	struct hit hit = with_path(HIT(record, label[16]), "label.second");

	hit.access.size = 8;
	feed(hit, 3);
	expect_part(" label@8=3 ");
	cr_assert_eq(split(NULL, DWT_BY_MEMBER, 1)[0]->offset, offsetof(struct record, label[16]));
	cr_assert_eq(split(NULL, DWT_BY_MEMBER, 1)[0]->size, 8);
}

Test(layout, holes_and_flexible_arrays_take_samples)
{
	struct hit hit = with_path(HIT(message, kind), NULL);

	hit.access.offset += sizeof(short);
	feed(hit, 1);
	hit.access.offset = offsetof(struct message, payload[3]);
	feed(with_path(hit, "payload[]"), 2);
	expect_part("kind@104 hole@106+6=1 payload@112=2 ");
}

Test(layout, cold_runs_fold)
{
	feed(HIT(broad, m0002), 100);
	feed(HIT(broad, m5000), 1);
	feed(HIT(broad, m9000), 100);
	cr_assert_str_eq(picture_of((struct dwt_layout_options){
				 .line_size = 64, .cold_share = 0.01, .fold_run = 3 }),
			 "m0000@0 m0001@4 m0002@8=100 fold@12x8997=1 |@35968 m9000@36000=100 "
			 "fold@36004x999 ");
}

Test(layout, a_gigabyte_array_is_one_element)
{
	feed(HIT(vast, cells[12345678].previous), 2);
	cr_assert_str_eq(picture_of((struct dwt_layout_options){ .line_size = 64 }),
			 "before@0 {cells@8=2 cells[].next@8 cells[].previous@16=2 } "
			 "|@1073741824 after@1073741832 ");
}

Test(layout, bases_open_like_members)
{
	close_program();
	open_program(fixture_path("profile/classes.gcc-O2"));
	feed(hit_at("both", 0, 8), 1);
	feed(hit_at("both", 12, 4), 2);
	expect_part("{@0=1 weight@0=1 mark@8 pad@9+7 } {@12=2 colour@12=2 } first@16 ");
	cr_assert_eq(split(NULL, DWT_BY_MEMBER, 2)[0]->offset, 12);
}
