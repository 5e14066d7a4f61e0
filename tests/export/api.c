/* dwtype/export.h, as a profiler without a recording uses it. */
#include <criterion/criterion.h>
#include <dwtype/export.h>
#include <errno.h>
#include <string.h>

#include "support/support.h"

/* Three samples without a type, of the event 2. */
static struct dwt_profile *small_profile(void)
{
	const struct dwt_sample sample = { .struct_size = sizeof(sample), .event = 2 };
	const struct dwt_access access = { .struct_size = sizeof(access),
					   .reason = DWT_REASON_NO_TYPE };
	struct dwt_profile *profile;

	cr_assert_eq(dwt_profile_create(NULL, &profile), DWT_OK);
	for (int i = 0; i < 3; i++)
		cr_assert_eq(dwt_profile_add(profile, &sample, &access), DWT_OK);
	return profile;
}

static const char *report_of(struct dwt_profile *profile, const struct dwt_report_options *options)
{
	FILE *file = fopen(scratch_path("report"), "w");

	cr_assert_eq(dwt_report_write(profile, options, file), DWT_OK);
	fclose(file);
	return read_file(scratch_path("report"), NULL);
}

static enum dwt_status add_text(struct dwt_diff *diff, enum dwt_diff_side side, const char *text)
{
	FILE *stream = fmemopen((char *)text, strlen(text), "r");
	enum dwt_status status = dwt_diff_add(diff, side, "given", stream);

	fclose(stream);
	return status;
}

Test(api, a_report_needs_nothing_but_a_profile)
{
	struct dwt_profile *profile = small_profile();
	struct dwt_report_options options = { .struct_size = sizeof(options) };

	cr_expect(strstr(report_of(profile, NULL), "profile: 3 samples\n"));
	for (options.format = 0; options.format <= DWT_FORMAT_HTML; options.format++)
		cr_expect(strstr(report_of(profile, &options),
				 options.format == DWT_FORMAT_PPROF ? "\x1f\x8b" : "no-"),
			  "%d", options.format);
	cr_expect_eq(dwt_report_write(profile, &options, stdout), DWT_INVALID_ARGUMENT);
	options.format = DWT_FORMAT_CSV;
	cr_expect(strstr(report_of(profile, &options), "\nevent 2,no-type,,,,,,,,3,"));
	options.flags = 1 << 30;
	cr_expect_eq(dwt_report_write(profile, &options, stdout), DWT_INVALID_ARGUMENT);
	dwt_profile_destroy(profile);
}

static ssize_t write_to_full_disk(void *cookie, const char *bytes, size_t size)
{
	(void)cookie, (void)bytes, (void)size;
	errno = ENOSPC;
	return 0;
}

Test(api, a_failed_write_leaves_its_cause_in_errno)
{
	struct dwt_profile *profile = small_profile();
	struct dwt_report_options options = { .struct_size = sizeof(options) };

	for (options.format = 0; options.format <= DWT_FORMAT_HTML; options.format++) {
		FILE *full = fopencookie(NULL, "w",
					 (cookie_io_functions_t){ .write = write_to_full_disk });
		enum dwt_status status = dwt_report_write(profile, &options, full);
		int cause = errno;

		cr_expect(status == DWT_IO_ERROR && cause == ENOSPC, "%d", options.format);
		fclose(full);
	}
	dwt_profile_destroy(profile);
}

Test(api, a_diff_reads_what_a_report_wrote_and_outlives_a_bad_one)
{
	struct dwt_profile *profile = small_profile();
	const struct dwt_report_options options = { .struct_size = sizeof(options),
						    .format = DWT_FORMAT_JSON };
	const char *report = report_of(profile, &options);
	FILE *file = fopen(scratch_path("diff"), "w");
	struct dwt_diff *diff;

	cr_assert_eq(dwt_diff_create(NULL, &diff), DWT_OK);
	cr_expect_eq(add_text(diff, DWT_DIFF_OLD, report), DWT_OK);
	cr_expect_eq(add_text(diff, DWT_DIFF_NEW, "{\"version\":2}"), DWT_UNSUPPORTED);
	cr_expect_eq(add_text(diff, DWT_DIFF_NEW, "{\n]"), DWT_MALFORMED);
	cr_expect(strstr(dwt_diff_error(diff), "given: line 2: not JSON"));
	cr_expect_eq(dwt_diff_write(diff, file), DWT_INVALID_ARGUMENT);
	cr_expect_eq(add_text(diff, DWT_DIFF_NEW, report), DWT_OK);
	cr_expect_eq(dwt_diff_write(diff, file), DWT_OK);
	fclose(file);
	cr_expect(strstr(read_file(scratch_path("diff"), NULL), " 3  100.0%         3  100.0%"));
	dwt_diff_destroy(diff);
	dwt_profile_destroy(profile);
}

/* Each type is on a line of its own, and has a name that looks like JSON. */
static char *report_of_many_types(int count, int padding, int broken)
{
	size_t size;
	char *text;
	FILE *stream = open_memstream(&text, &size);

	fprintf(stream, "%*s{\"version\":1,\"samples\":1,\"events\":[{\"name\":\"]}\\\\\",",
		padding, "");
	fprintf(stream, "\"samples\":1,\"unresolved\":{},\"more\":[[],{},7],\"types\":[");
	for (int i = 0; i < count; i++)
		fprintf(stream,
			"%s\n{\"name\":\"\\\"],[{\xe2\x82\xac%d\",\"size\":8,\"samples\":%d,"
			"\"members\":[%s]}",
			i ? "," : "", i, 100000 + i, i == broken ? "?" : "");
	fprintf(stream, "]}]}\n");
	fclose(stream);
	return text;
}

Test(api, a_long_report_is_read_alike_wherever_its_chunks_end)
{
	enum {
		TYPES = 300,
		LINE_LENGTH = 70
	};

	for (int padding = 0; padding < LINE_LENGTH; padding++) {
		char *sound = report_of_many_types(TYPES, padding, -1);
		char *broken = report_of_many_types(TYPES, padding, TYPES - padding - 1);
		FILE *file = fopen(scratch_path("diff"), "w");
		struct dwt_diff *diff;
		const char *text;

		cr_assert_eq(dwt_diff_create(NULL, &diff), DWT_OK);
		cr_assert_eq(add_text(diff, DWT_DIFF_OLD, broken), DWT_MALFORMED);
		cr_assert(
			strstr(dwt_diff_error(diff), format("line %d: not", TYPES - padding + 1)));
		cr_assert_eq(add_text(diff, DWT_DIFF_OLD, sound), DWT_OK);
		cr_assert_eq(add_text(diff, DWT_DIFF_NEW, sound), DWT_OK);
		cr_assert_eq(dwt_diff_write(diff, file), DWT_OK);
		fclose(file);
		text = read_file(scratch_path("diff"), NULL);
		for (int i = 0; i < TYPES; i++)
			cr_assert(strstr(text, format("100,%03d", i)) &&
				  strstr(text, format("\"],[{\xe2\x82\xac%d\n", i)));
		dwt_diff_destroy(diff);
		free(sound);
		free(broken);
	}
}
