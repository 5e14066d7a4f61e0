/* The perf.data reader on synthetic recordings, whose contents the tests choose. */
#include "format/perf.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "support/perf_writer.h"
#include "support/support.h"

static struct environment env;
static char warnings[8192];

static void note_warning(void *data, const char *message)
{
	(void)data;
	snprintf(warnings + strlen(warnings), sizeof(warnings) - strlen(warnings), "%s\n", message);
}

static void start(void)
{
	env.options.warn = note_warning;
}

TestSuite(perf, .init = start);

static struct perf_reader *open_path(const char *path)
{
	struct perf_reader *reader;

	cr_assert_eq(dwi_perf_open(&env, path, &reader), DWT_OK, "%s", env.error);
	return reader;
}

/* Reads to the end, checking that time never runs backwards, and closes the reader. */
static uint64_t count_in_order(struct perf_reader *reader, struct perf_info *info)
{
	struct perf_record record;
	uint64_t count = 0, time = 0;
	enum dwt_status status;

	while ((status = dwi_perf_next(reader, &record)) == DWT_OK) {
		if (record.time < time)
			cr_assert_fail("time %" PRIu64 " follows %" PRIu64, record.time, time);
		time = record.time;
		count += record.kind == PERF_KIND_SAMPLE;
	}
	cr_assert_eq(status, DWT_NOT_FOUND, "%s", env.error);
	if (info)
		*info = *dwi_perf_info(reader);
	dwi_perf_close(reader);
	return count;
}

static struct perf_writer *writer_of_samples(uint64_t count)
{
	struct perf_writer *writer = new_writer();

	for (uint64_t time = 1; time <= count; time++)
		write_sample(writer, (struct written_sample){ .ip = time, .time = time });
	return writer;
}

static struct perf_writer *random_writer(uint64_t *seed)
{
	struct perf_writer *writer = new_writer();
	uint64_t form = next_random(seed);

	writer->big_endian = form & 1;
	writer->is_pipe = form & 2;
	writer->has_short_longs = form & 4;
	writer->packing = !(form & 8) ? PACK_NONE : form & 16 ? PACK_COMPRESSED : PACK_COMPRESSED2;
	writer->line_size = 128;
	writer->event_count = 2;
	for (size_t i = 0; i < 2; i++) {
		uint64_t fields = (next_random(seed) & ((1 << 25) - 1)) | USUAL_FIELDS;

		if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
			fields &= ~(uint64_t)PERF_SAMPLE_WEIGHT;
		/* Without PERF_SAMPLE_IDENTIFIER, all events have the ID at the same place. */
		if (form & 32)
			fields = (i ? writer->events[0].fields : fields | PERF_SAMPLE_ID) &
				 ~(uint64_t)PERF_SAMPLE_IDENTIFIER;
		writer->events[i] = (struct written_event){ .name = i ? "second" : "first",
							    .fields = fields,
							    .precise_ip = 1 + i,
							    .read_format = next_random(seed) % 32,
							    .branch_type = next_random(seed),
							    .register_mask = 0x105 };
	}
	return writer;
}

/* As a string that also names each field whose value is not the one written. */
static const char *describe_sample(const struct perf_record *record)
{
	struct perf_sample sample = record->sample;
	uint64_t fields = record->event->sample_type;
	char *text = format("%s/%d %d %d %" PRIx64 " at %" PRIu64, record->event->name,
			    record->event->precise_ip, record->pid, record->tid, sample.ip,
			    record->time);
	const struct {
		uint64_t field, value, expected;
	} checks[] = {
		{ PERF_SAMPLE_ADDR, sample.address, 0xadd0 },
		{ PERF_SAMPLE_CPU, sample.cpu, 3 },
		{ PERF_SAMPLE_PERIOD, sample.period, 77 },
		{ PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, sample.weight, 250 },
		{ PERF_SAMPLE_DATA_SRC, sample.data_source, 0x142 },
		{ PERF_SAMPLE_CALLCHAIN, sample.call_chain.left, 24 },
		{ PERF_SAMPLE_STACK_USER, sample.stack.left, 9 },
		{ PERF_SAMPLE_REGS_USER,
		  sample.user_registers.mask ? dwi_read_u64(&sample.user_registers.words) : 0, 11 },
		{ PERF_SAMPLE_REGS_INTR,
		  sample.interrupt_registers.mask ? dwi_read_u64(&sample.interrupt_registers.words)
						  : 0,
		  11 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if ((fields & checks[i].field) && checks[i].value != checks[i].expected)
			text = format("%s, bad field %#" PRIx64, text, checks[i].field);
	return text;
}

/* Covers compressed records that span chunks, and every read_format with PERF_FORMAT_LOST. */
Test(perf, reads_every_field_in_every_form)
{
	static const uint64_t words[] = { 11, 22, 33 };
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		struct perf_writer *writer = random_writer(&seed);
		struct perf_reader *reader;
		struct perf_record record;
		const char *seen = "";

		for (unsigned i = 0; i < 2; i++)
			write_sample(writer, (struct written_sample){ .event = i,
								      .pid = 5,
								      .tid = 6,
								      .cpu = 3,
								      .ip = 0xabc + i,
								      .time = 30 - 10 * i,
								      .address = 0xadd0,
								      .period = 77,
								      .weight = 250,
								      .data_source = 0x142,
								      .chain = words,
								      .chain_length = 3,
								      .registers = words,
								      .stack = "the stack" });
		write_mapping(writer, (struct written_mapping){ .time = 25,
								.start = 0x7000,
								.path = "/lib",
								.build_id = "beef" });
		reader = open_path(save_recording(writer, "perf.data"));
		while (dwi_perf_next(reader, &record) == DWT_OK)
			seen = format("%s%s; ", seen,
				      record.kind == PERF_KIND_SAMPLE
					      ? describe_sample(&record)
					      : format("%s %" PRIx64 " %d %x", record.mapping.path,
						       record.mapping.start,
						       record.mapping.build_id.size,
						       record.mapping.build_id.bytes[1]));
		seen = format("%s%s %u%s", seen, dwi_perf_info(reader)->architecture,
			      dwi_perf_info(reader)->cache_line_size, warnings);
		cr_assert_str_eq(
			seen,
			"second/2 5 6 abd at 20; /lib 7000 2 ef; first/1 5 6 abc at 30; x86_64 128",
			"round %d: %s", round, seen);
		dwi_perf_close(reader);
	}
}

/* Each CPU's buffer is emptied in turn, and one of them is always some rounds late. */
Test(perf, orders_records_across_rounds)
{
	enum {
		ROUNDS = 60,
		CPUS = 4,
		BATCH = 500
	};
	struct perf_writer *writer = new_writer();

	for (uint64_t round = 0; round < ROUNDS; round++) {
		for (uint64_t cpu = 0; cpu < CPUS; cpu++)
			for (uint64_t i = 0; i < BATCH; i++) {
				uint64_t time =
					((round + (cpu ? 4 : 0)) * BATCH + i) * CPUS + cpu + 1;

				write_sample(writer, (struct written_sample){ .time = time });
			}
		write_round(writer);
	}
	cr_assert_eq(count_in_order(open_path(save_recording(writer, "a")), NULL),
		     ROUNDS * CPUS * BATCH);
}

Test(perf, yields_samples_before_the_end_of_a_recording_without_rounds)
{
	enum {
		SAMPLES = 300000
	};
	struct perf_writer *writer = writer_of_samples(SAMPLES);
	struct perf_reader *reader;
	struct perf_record record;
	struct perf_info info;

	write_mapping(writer, (struct written_mapping){ .time = 5, .path = "/far/too/late" });
	reader = open_path(save_recording(writer, "a"));
	cr_assert_eq(dwi_perf_next(reader, &record), DWT_OK);
	cr_assert_lt(dwi_perf_info(reader)->sample_records, SAMPLES * 2 / 3);
	while (dwi_perf_next(reader, &record) == DWT_OK)
		continue;
	info = *dwi_perf_info(reader);
	cr_assert_eq(info.sample_records, SAMPLES);
	cr_assert_eq(info.late_changes, 1);
	cr_assert_eq(info.bytes_done, info.bytes_total);
	dwi_perf_close(reader);
}

Test(perf, merges_the_files_of_a_directory)
{
	struct perf_writer *header = new_writer();
	struct perf_reader *reader;

	header->is_directory = true;
	write_exec(header, 1, 1);
	output_of("mkdir %s", scratch_path("d"));
	save_recording(header, "d/data");
	cr_assert_eq(dwi_perf_open(&env, scratch_path("d"), &reader), DWT_MALFORMED);
	cr_assert(strstr(env.error, "--threads"), "%s", env.error);
	for (uint64_t file = 0; file < 3; file++) {
		struct perf_writer *part = new_writer();

		for (uint64_t i = 1; i <= 1000; i++)
			write_sample(part, (struct written_sample){ .time = 3 * i + file });
		write_file(scratch_path(format("d/data.%" PRIu64, file)), part->records.chars.items,
			   part->records.chars.count);
	}
	cr_assert_eq(count_in_order(open_path(scratch_path("d")), NULL), 3000);
	cr_assert_eq(count_in_order(open_path(scratch_path("d/data")), NULL), 3000);
}

Test(perf, reads_either_form_through_a_pipe)
{
	for (int is_pipe = 0; is_pipe < 2; is_pipe++) {
		struct perf_writer *writer = writer_of_samples(10000);
		struct perf_reader *reader;
		FILE *pipe;

		writer->is_pipe = is_pipe;
		pipe = popen(format("cat %s", save_recording(writer, "a")), "r");
		cr_assert_eq(dwi_perf_open_fd(&env, fileno(pipe), "-", &reader), DWT_OK);
		cr_assert_eq(count_in_order(reader, NULL), 10000);
		cr_assert_eq(pclose(pipe), 0);
	}
	cr_assert_str_empty(warnings);
}

Test(perf, gives_what_a_cut_recording_holds)
{
	size_t size, record_size = writer_of_samples(1)->records.chars.count;
	char *bytes = read_file(save_recording(writer_of_samples(10), "a"), &size);
	struct reader header = dwi_reader(bytes + 40, 8, false);
	size_t data = dwi_read_u64(&header);
	struct perf_info info;

	for (size_t cut = data + 1; cut < size; cut += 13) {
		write_file(scratch_path("cut"), bytes, cut);
		cr_assert_eq(count_in_order(open_path(scratch_path("cut")), &info),
			     MIN((cut - data) / record_size, 10));
		cr_assert(info.is_cut_short, "at %zu", cut);
	}
	cr_assert(strstr(warnings, "cut: cut short"), "%s", warnings);

	/* A perf that is killed leaves the size of the data at 0. */
	memset(bytes + 48, 0, 8);
	write_file(scratch_path("killed"), bytes, data + 10 * record_size);
	cr_assert_eq(count_in_order(open_path(scratch_path("killed")), &info), 10);
	cr_assert(info.is_cut_short);
}

Test(perf, counts_losses_and_steps_over_payloads)
{
	struct perf_writer *writer = writer_of_samples(1);
	struct perf_info info;

	write_words(writer, PERF_RECORD_LOST, (uint64_t[]){ 100, 7 }, 2);
	write_words(writer, PERF_RECORD_LOST_SAMPLES, (uint64_t[]){ 5 }, 1);
	write_words(writer, 70, (uint64_t[]){ 4 }, 1);
	write_words(writer, 71, (uint64_t[]){ 16, 0, 0, 0, 0 }, 5);
	dwi_text_append(&writer->records, "a hardware trace");
	write_words(writer, 200, (uint64_t[]){ 1 }, 1);
	write_words(writer, PERF_RECORD_SAMPLE, (uint64_t[]){ 100 }, 1);
	write_sample(writer, (struct written_sample){ .time = 2 });
	cr_assert_eq(count_in_order(open_path(save_recording(writer, "a")), &info), 2);
	cr_assert_eq(info.lost_records, 7);
	cr_assert_eq(info.lost_samples, 5);
	cr_assert_eq(info.trace_bytes, 16);
	cr_assert_eq(info.unreadable_records, 1);
	cr_assert(info.has_spe_trace && !info.is_cut_short);
}

Test(perf, names_the_file_the_cause_and_the_remedy)
{
	static const struct {
		const char *name, *maker, *message;
	} cases[] = {
		{ "missing", "true", "No such file or directory; check" },
		{ "empty", "touch", "empty; make" },
		{ "text", "echo some text that is no recording >", "not a perf.data file; give" },
		{ "magic", "printf PERFILE2 >", "its header is cut short or damaged; record" },
		{ "old", "printf PERFFILE........ >", "in the format of perf 3.3" },
		{ "folder", "mkdir", "a directory, and not one from" },
		{ "fifo", "mkfifo", "empty; make" },
		{ "device", "ln -s /dev/zero", "not a regular file; give" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *path = scratch_path(cases[i].name);
		struct perf_reader *reader;

		output_of("%s %s", cases[i].maker, path);
		cr_assert_neq(dwi_perf_open(&env, path, &reader), DWT_OK);
		cr_assert(strstr(env.error, format("%s: %s", path, cases[i].message)), "%s",
			  env.error);
	}
}

/* What can go wrong here is a crash, a hang, a leak, or more samples than there are records. */
Test(perf, survives_damage_anywhere)
{
	uint64_t seed = 2;

	for (int form = 0; form < 24; form++) {
		struct perf_writer *writer = random_writer(&seed);
		size_t size;
		char *bytes;

		write_build_id(writer, PERF_RECORD_MISC_USER, "/lib", "beef");
		write_mapping(writer, (struct written_mapping){ .path = "/lib" });
		for (unsigned i = 0; i < 4; i++)
			write_sample(writer, (struct written_sample){ .event = i % 2, .time = i });
		bytes = read_file(save_recording(writer, "a"), &size);
		for (int round = 0; round < 100; round++) {
			size_t at = next_random(&seed) % size, yielded = 0;
			char saved = bytes[at];
			struct perf_reader *reader;
			struct perf_record record;

			bytes[at] = (char)next_random(&seed);
			write_file(scratch_path("damaged"), bytes, size);
			bytes[at] = saved;
			if (dwi_perf_open(&env, scratch_path("damaged"), &reader) != DWT_OK)
				continue;
			while (dwi_perf_next(reader, &record) == DWT_OK)
				yielded += record.kind == PERF_KIND_SAMPLE;
			if (yielded > dwi_perf_info(reader)->sample_records)
				cr_assert_fail("form %d, byte %zu", form, at);
			dwi_perf_close(reader);
		}
	}
}
