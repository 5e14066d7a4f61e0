/* Recordings as Android's simpleperf writes them, and the files that they name. */
#include "format/perf.h"
#include "support/world.h"

#define APK "/data/app/game/base.apk"
#define ENTRY "lib/x86_64/libgame.so"

enum {
	KERNEL_SYMBOLS = 32769,
	EVENT_IDS = 32774,
	UNWINDING_RESULT = 32776,
};

TestSuite(android, .init = start_world, .fini = end_world);

static struct perf_writer *new_simpleperf(void)
{
	struct perf_writer *writer = new_writer();

	writer->events[0].name = NULL;
	writer->simpleperf_events = "task-clock:u,1,1\ncpu-cycles,0,0";
	return writer;
}

static const struct dwt_sample *first_sample(const struct perf_writer *writer,
					     struct dwt_recording **recording)
{
	const struct dwt_sample *sample;

	cr_assert_eq(dwt_recording_open(context, save_recording(writer, "a"), recording), DWT_OK);
	cr_assert_eq(dwt_recording_next(*recording, &sample), DWT_OK, "%s", warnings);
	return sample;
}

Test(android, reads_past_its_own_records_of_any_size)
{
	static const char filler[200000];
	uint64_t seed = 1;

	for (int packed = 0; packed <= 1; packed++) {
		struct perf_writer *writer = new_simpleperf();
		size_t samples;

		writer->packing = packed ? PACK_COMPRESSED : PACK_NONE;
		for (int i = 0; i < 20; i++) {
			write_simpleperf(writer, UNWINDING_RESULT, filler,
					 next_random(&seed) % (i % 2 ? sizeof(filler) : 50), 65527);
			write_sample(writer, (struct written_sample){ .time = 1 + i });
		}
		count_answers(save_recording(writer, "a"), "", &samples);
		cr_assert_eq(samples, 20);
		cr_assert_str_empty(warnings);
	}
}

Test(android, joins_a_split_record_and_notices_a_missing_piece)
{
	static const char body[] = "\x0e\0\0\0"
				   "1234 T _stext\n";

	for (int is_damaged = 0; is_damaged <= 1; is_damaged++) {
		struct perf_writer *writer = new_simpleperf();
		struct environment env = { 0 };
		struct perf_reader *reader;
		struct perf_record record;

		if (is_damaged)
			write_simpleperf(writer, 32772, "stray", 5, 100);
		write_simpleperf(writer, KERNEL_SYMBOLS, body, sizeof(body) - 1, 5);
		cr_assert_eq(dwi_perf_open(&env, save_recording(writer, "a"), &reader), DWT_OK);
		cr_assert_eq(dwi_perf_next(reader, &record), DWT_NOT_FOUND);
		cr_assert_eq(dwi_perf_info(reader)->unreadable_records, (uint64_t)is_damaged);
		if (!is_damaged)
			cr_assert_str_eq(dwi_perf_info(reader)->kernel_symbols, body + 4);
		dwi_perf_close(reader);
		dwi_environment_free(&env);
	}
}

Test(android, learns_the_names_and_the_later_ids_of_events)
{
	struct dwt_event event = { .struct_size = sizeof(event) };
	struct perf_writer *writer = new_simpleperf();
	struct dwt_recording *recording;

	writer->event_count = 2;
	/* A sample of the writer's event 5 has the ID 105. */
	write_simpleperf(writer, EVENT_IDS, (uint64_t[]){ 1, 1, 105 }, 24, 100);
	write_sample(writer, (struct written_sample){ .event = 5 });
	cr_assert_eq(first_sample(writer, &recording)->event, 1);
	cr_assert_eq(dwt_recording_event(recording, 1, &event), DWT_OK);
	cr_assert_str_eq(event.name, "cpu-cycles");
	dwt_recording_close(recording);
}

/* Its unwinder steps back by 4 on AArch64, and the kernel's chains are moved by 2 there. */
Test(android, gives_return_addresses_for_the_calls_of_a_chain)
{
	static const struct {
		const char *architecture;
		uint64_t call;
	} cases[] = { { "x86_64", 0x2007 }, { "aarch64", 0x2004 }, { "aarch64", 0x2006 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const uint64_t chain[] = { PERF_CONTEXT_USER, PERF_CONTEXT_USER, 16,
					   cases[i].call };
		struct perf_writer *writer = new_simpleperf();
		const struct dwt_sample *sample;
		struct dwt_recording *recording;

		writer->architecture = cases[i].architecture;
		writer->events[0].fields = USUAL_FIELDS | PERF_SAMPLE_CALLCHAIN;
		write_sample(writer, (struct written_sample){
					     .ip = 16, .chain = chain, .chain_length = 4 });
		sample = first_sample(writer, &recording);
		cr_assert(sample->caller_count == 1 && sample->callers[0] == 0x2008, "case %zu", i);
		dwt_recording_close(recording);
	}
}

static const char *library(void)
{
	return fixture_path("process/data.gcc-O2");
}

static const char *library_id(void)
{
	return output_of("readelf -n %s | sed -n 's/.*Build ID: //p' | tr -d '\\n'", library());
}

/* After the shell commands, in an empty folder, the answer for a sample in the mapped library. */
static const char *answer_after(const char *commands, const char *path, uint64_t offset,
				struct dwt_options options)
{
	struct written_mapping mapping = code_mapping(library(), 1, 1, LOAD_BIAS);
	struct perf_writer *writer = new_simpleperf();

	output_of("cd %s && rm -rf ./* && put() { install -D %s \"$1\"; } && %s", scratch_path("."),
		  library(), commands);
	restart_world(options);
	mapping.path = path;
	mapping.offset += offset;
	if (!offset)
		write_build_id(writer, PERF_RECORD_MISC_USER, path, library_id());
	write_mapping(writer, mapping);
	write_sample(writer, (struct written_sample){
				     .misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
				     .pid = 1,
				     .time = 2,
				     .ip = LOAD_BIAS + symbol_address(library(), "read_high") });
	return answers_of(save_recording(writer, "perf.data"));
}

static void assert_found(const char *commands, const char *path, struct dwt_options options)
{
	cr_assert_str_eq(answer_after(commands, path, 0, options), "struct limits +8 high; ",
			 "%s: %s", commands, warnings);
	cr_assert_str_empty(warnings);
}

Test(android, finds_files_in_both_layouts_of_the_binary_cache)
{
	const char *other = fixture_path("process/data.clang-O2");
	const struct dwt_options none = { 0 };

	assert_found("put binary_cache/system/libgame.so", "/system/libgame.so", none);
	assert_found("put 'binary_cache" APK "!/" ENTRY "'", APK "!/" ENTRY, none);
	assert_found(format("put binary_cache/%s/libgame.so", library_id()), APK "!/" ENTRY, none);
	assert_found(format("put moved/%s/libgame.so", library_id()), "/system/libgame.so",
		     (struct dwt_options){ .sysroot = scratch_path("moved") });
	cr_assert_str_eq(answer_after(format("install -D %s binary_cache/libgame.so", other),
				      "/libgame.so", 0, none),
			 "build-id-mismatch; ");
}

#define ZIP(level)                                                                                 \
	"mkdir -p binary_cache/data/app/game && echo text >before && cp before after && "          \
	"zip -qX -" #level " binary_cache" APK " before " ENTRY " after"

Test(android, reads_a_library_in_an_apk)
{
	const char *unstripped[] = { scratch_path("obj"), NULL };
	const struct dwt_options none = { 0 };
	/* A local header has 30 bytes and the name. */
	uint64_t offset = 30 + strlen("before") + strlen("text\n") + 30 + strlen(ENTRY);

	require_tool("zip");
	assert_found("put " ENTRY " && " ZIP(0), APK "!/" ENTRY, none);
	assert_found("put " ENTRY " && " ZIP(9), APK "!/" ENTRY, none);
	assert_found("put obj/libgame.so && put " ENTRY " && strip " ENTRY " && " ZIP(0),
		     APK "!/" ENTRY, (struct dwt_options){ .debug_dirs = unstripped });
	assert_found("put obj/libgame.so", APK "!/" ENTRY,
		     (struct dwt_options){ .debug_dirs = unstripped });
	cr_assert_str_eq(answer_after("put " ENTRY " && " ZIP(0), APK, offset, none),
			 "struct limits +8 high; ", "%s", warnings);

	cr_assert_str_eq(answer_after("put " ENTRY
				      " && " ZIP(0) " && truncate -s 999 binary_cache" APK,
				      APK "!/" ENTRY, 0, none),
			 "no-file; ");
	assert_contains(warnings, "the APK is truncated or damaged");
}
