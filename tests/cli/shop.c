#include "shop.h"

#include "base/vec.h"

#define PLACEHOLDER_TYPE                                                                           \
	"a_type_name_that_is_overwritten_and_so_long_that_a_template_name_fits_in_its_place"

const char *shop(void)
{
	return fixture_path("cli/shop.gcc-O2-nopie");
}

static void overwrite(char *bytes, size_t size, const char *old_name, const char *new_name)
{
	char *place = memmem(bytes, size, old_name, strlen(old_name));

	cr_assert(place && strlen(new_name) <= strlen(old_name));
	memcpy(place, new_name, strlen(new_name) + 1);
}

const char *renamed_shop(const char *type)
{
	size_t size;
	char *bytes = read_file(shop(), &size);

	overwrite(bytes, size, PLACEHOLDER_TYPE, type);
	overwrite(bytes, size, "a_member_name_that_is_overwritten", ODD_MEMBER);
	write_file(scratch_path("odd"), bytes, size);
	return scratch_path("odd");
}

struct perf_writer *record_shop(const char *program)
{
	static const struct {
		const char *function;
		int samples;
	} hits[] = { { "read_next", 50 },
		     { "write_total", 20 },
		     { "read_visits", 10 },
		     { "read_odd_name", 10 },
		     { "add", 10 } };
	struct perf_writer *writer = new_writer();

	writer->line_size = 64;
	writer->events[0] = (struct written_event){ .name = "cycles:ppp",
						    .type = PERF_TYPE_HARDWARE,
						    .fields = USUAL_FIELDS | PERF_SAMPLE_PERIOD,
						    .precise_ip = 3 };
	write_mapping(writer,
		      (struct written_mapping){
			      .pid = 7, .start = LOAD_ADDRESS, .size = 1 << 20, .path = program });
	for (size_t i = 0; i < sizeof(hits) / sizeof(*hits); i++) {
		const struct written_sample sample = { .pid = 7,
						       .tid = 7,
						       .time = 1 + i,
						       .period = 1000,
						       .ip = symbol_address(program,
									    hits[i].function) };

		for (int j = 0; j < hits[i].samples; j++)
			write_sample(writer, sample);
	}
	return writer;
}

const char *compile_program(const char *name, const char *source)
{
	const char *path = scratch_path(format("%s.c", name));

	require_tool("gcc");
	write_file(path, source, strlen(source));
	output_of("gcc -g -O1 -w -no-pie -fno-pie -o %s %s", scratch_path(name), path);
	return scratch_path(name);
}

const char *record_every_access(const char *program, unsigned event_count)
{
	const char *pcs = output_of("dwtype annotate -f csv %s | cut -d, -f2 | sed 1d", program);
	struct perf_writer *writer = new_writer();
	struct written_sample sample = { .pid = 7, .tid = 7, .time = 1, .period = 1000 };
	uint64_t seed = 1;

	writer->line_size = 64;
	writer->event_count = event_count;
	for (unsigned i = 0; i < event_count; i++)
		writer->events[i] =
			(struct written_event){ .name = format("event%u:ppp", i),
						.type = PERF_TYPE_HARDWARE,
						.fields = USUAL_FIELDS | PERF_SAMPLE_PERIOD |
							  (i ? 0 : PERF_SAMPLE_WEIGHT),
						.precise_ip = 3 };
	write_mapping(writer,
		      (struct written_mapping){
			      .pid = 7, .start = LOAD_ADDRESS, .size = 1 << 20, .path = program });
	for (char *next = (char *)pcs; (sample.ip = strtoull(next, &next, 16));) {
		sample.ip += sample.ip < LOAD_ADDRESS ? LOAD_ADDRESS : 0;
		for (sample.event = 0; sample.event < event_count; sample.event++) {
			sample.weight = 1 + next_random(&seed) % 300;
			for (uint64_t left = 1 + next_random(&seed) % 9; left; left--)
				write_sample(writer, sample);
		}
	}
	return save_recording(writer, format("%s.data", strrchr(program, '/') + 1));
}

json_object *parse_json(const char *text)
{
	static VEC(json_object *) kept;
	json_tokener *tokener = json_tokener_new();
	json_object *document;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	document = json_tokener_parse_ex(tokener, text, -1);
	json_tokener_free(tokener);
	cr_assert(document && VEC_PUSH(&kept, document), "not JSON: %s", text);
	return document;
}

const char *value_at(json_object *document, const char *pointer)
{
	json_object *value = document;

	/* json_pointer_get() takes a null value for a missing one in some versions. */
	for (char *key = strtok(format("%s", pointer), "/"); key; key = strtok(NULL, "/")) {
		if (json_object_is_type(value, json_type_array))
			value = json_object_array_get_idx(value, strtoul(key, NULL, 10));
		else
			cr_assert(json_object_object_get_ex(value, key, &value), "no %s in %s",
				  pointer, json_object_to_json_string(document));
	}
	return value ? json_object_get_string(value) : "null";
}

const char *line_with(const char *text, const char *part)
{
	const char *start = strstr(text, part);

	cr_assert_not_null(start, "no '%s' in:\n%s", part, text);
	while (start > text && start[-1] != '\n')
		start--;
	return format("%.*s", (int)strcspn(start, "\n"), start);
}
