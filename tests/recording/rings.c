/* Records from several rings: made up, and in the example from the kernel. */
#include <unistd.h>

#include "process/context.h"
#include "support/world.h"

enum {
	PID = 1 << 23, /* no real process has it */
	RING_BYTES = 512,
};

static const char high[] = "struct limits +8 high";

/* Events as the writer has them. */
static const struct perf_event_attr timer = { .size = sizeof(timer),
					      .type = PERF_TYPE_SOFTWARE,
					      .sample_type = USUAL_FIELDS,
					      .sample_id_all = 1 };
static struct dwt_recording *recording;
static const char *program;
static uint64_t ip;

static void set_up(void)
{
	start_world();
	program = fixture_path("process/data.gcc-O2");
	ip = LOAD_BIAS + symbol_address(program, "read_high");
	cr_assert_eq(dwt_recording_open_rings(context, &recording), DWT_OK);
	dwt_recording_set_skid(recording, DWT_SKID_NONE);
}

static void tear_down(void)
{
	dwt_recording_close(recording);
	end_world();
}

TestSuite(rings, .init = set_up, .fini = tear_down);

static enum dwt_status add(struct dwt_ring ring)
{
	ring.struct_size = sizeof(ring);
	return dwt_recording_add_ring(recording, &ring);
}

/* Empties the writer. */
static void add_written(struct perf_writer *writer)
{
	cr_assert_eq(add((struct dwt_ring){ .attr = &timer,
					    .records = writer->records.chars.items,
					    .size = writer->records.chars.count }),
		     DWT_OK, "%s", dwt_context_error(context));
	writer->records.chars.count = 0;
}

/* Each sample's event, time and answer. */
static const char *end_round(void)
{
	const struct dwt_sample *sample;
	const char *all = "";

	cr_assert_eq(dwt_recording_end_round(recording), DWT_OK);
	while (dwt_recording_next(recording, &sample) == DWT_OK)
		all = format("%s%u@%u %s; ", all, sample->event, (unsigned)sample->time,
			     answer(resolve(*sample)));
	return all;
}

static void sample_at(struct perf_writer *writer, uint32_t pid, uint64_t time)
{
	write_sample(writer,
		     (struct written_sample){ .pid = pid, .tid = pid, .ip = ip, .time = time });
}

static void write_exit(struct perf_writer *writer, uint64_t pid, uint64_t tid, uint64_t time)
{
	write_words(writer, PERF_RECORD_EXIT,
		    (uint64_t[]){ pid, tid, time, pid | tid << 32, time, 100 }, 6);
}

Test(rings, orders_samples_and_changes_across_rings_and_rounds)
{
	struct perf_writer *writer = new_writer();

	sample_at(writer, PID + 1, 30);
	write_exec(writer, 40, PID + 1);
	sample_at(writer, PID + 1, 50);
	add_written(writer);
	write_fork(writer, 20, PID + 1, PID + 1, PID);
	add_written(writer);
	cr_assert_str_empty(end_round());
	write_mapping(writer, code_mapping(program, PID, 10, LOAD_BIAS));
	sample_at(writer, PID, 15);
	sample_at(writer, PID, 60);
	add_written(writer);
	cr_assert_str_eq(end_round(), format("0@15 %s; 0@30 %s; 0@50 no-mapping; ", high, high));
	cr_assert_str_eq(end_round(), format("0@60 %s; ", high));
	cr_assert_eq(dwt_recording_event_count(recording), 1);
	cr_assert_str_empty(warnings);
}

Test(rings, frees_a_process_that_has_ended_and_no_other)
{
	struct perf_writer *writer = new_writer();

	for (int i = 0; i < 3; i++) {
		write_mapping(writer, code_mapping(program, PID + i, 10, LOAD_BIAS));
		write_exit(writer, PID + i, i == 1 ? PID + 9 : PID + i, 20);
	}
	write_fork(writer, 30, PID + 2, PID + 2, PID + 1);
	add_written(writer);
	end_round();
	sample_at(writer, PID, 21);
	add_written(writer);
	end_round();
	cr_assert_str_eq(end_round(), format("0@21 %s; ", high));
	end_round();
	end_round();
	cr_assert_null(dwi_space_find(&context->spaces, PID, 0, ip));
	cr_assert_not_null(dwi_space_find(&context->spaces, PID + 1, 0, ip));
	cr_assert_not_null(dwi_space_find(&context->spaces, PID + 2, 0, ip));
}

Test(rings, reads_records_that_wrap_around_at_any_place)
{
	static struct {
		struct perf_event_mmap_page header;
		char data[RING_BYTES];
	} pages = { .header = { .data_offset = sizeof(pages.header), .data_size = RING_BYTES } };
	struct perf_writer *writer = new_writer();

	map(code_mapping(program, PID, 0, LOAD_BIAS));
	for (unsigned time = 1; time < RING_BYTES / 4; time++) {
		sample_at(writer, PID, time);
		VEC_FOR_EACH(byte, &writer->records.chars)
			pages.data[pages.header.data_head++ % RING_BYTES] = *byte;
		writer->records.chars.count = 0;
		cr_assert_eq(add((struct dwt_ring){ .attr = &timer, .pages = &pages }), DWT_OK);
		cr_assert_eq(pages.header.data_tail, pages.header.data_head);
		cr_assert_str_eq(end_round(), time > 1 ? format("0@%u %s; ", time - 1, high) : "");
	}
}

Test(rings, tells_events_in_one_ring_apart_and_keeps_samples_that_are_not_taken)
{
	struct perf_event_attr faults = timer;
	struct dwt_event event = { .struct_size = sizeof(event) };
	struct perf_writer *writer = new_writer();

	faults.config = PERF_COUNT_SW_PAGE_FAULTS;
	writer->events[writer->event_count++] = writer->events[0];
	cr_assert_eq(add((struct dwt_ring){ .attr = &faults, .id = 101 }), DWT_OK);
	write_sample(writer, (struct written_sample){ .event = 1, .time = 2 });
	sample_at(writer, PID, 1);
	for (int round = 0; round < 3; round++) {
		add_written(writer);
		cr_assert_eq(dwt_recording_end_round(recording), DWT_OK);
	}
	cr_assert_str_eq(end_round(), "1@1 no-mapping; 0@2 no-mapping; ");
	cr_assert_eq(dwt_recording_event(recording, 0, &event), DWT_OK);
	cr_assert_str_eq(event.name, "page-faults");
}

Test(rings, says_what_is_wrong_or_lost)
{
	struct perf_event_attr untimed = timer;
	struct perf_writer *writer = new_writer();

	untimed.sample_id_all = 0;
	cr_assert_eq(add((struct dwt_ring){ .attr = &untimed }), DWT_INVALID_ARGUMENT);
	cr_assert_eq(add((struct dwt_ring){ 0 }), DWT_INVALID_ARGUMENT);
	write_words(writer, PERF_RECORD_LOST, (uint64_t[]){ 100, 7 }, 2);
	cr_assert_eq(add((struct dwt_ring){ .attr = &timer,
					    .records = writer->records.chars.items,
					    .size = writer->records.chars.count - 1 }),
		     DWT_MALFORMED);
	add_written(writer);
	end_round();
	assert_contains(warnings, "a ring was full");
}

Test(rings, the_example_profiles_the_child_of_a_command)
{
	const char *output;

	require_perf("cpu-clock:u");
	output = output_of("%s sh -c '%s; true'", build_path("examples/ring-profile"),
			   fixture_path("process/ring.gcc-O2-pthread"));
	output = strstr(output, "In all:");
	cr_assert_not_null(output);
	assert_contains(output, "in the command's children");
	assert_contains(output, "struct link +24, next");
}

Test(rings, the_example_takes_the_types_of_a_stripped_command_from_a_copy)
{
	const char *copy = fixture_path("process/ring.gcc-O2-pthread"), *output;

	require_perf("cpu-clock:u");
	output_of("strip -o %s %s", scratch_path("stripped"), copy);
	output = output_of("%s -d %s %s", build_path("examples/ring-profile"), copy,
			   scratch_path("stripped"));
	assert_contains(output, "struct link +24, next");
	assert_contains(output, output_of("readelf -n %s | awk '/Build ID/ { printf $3 }'", copy));
}
