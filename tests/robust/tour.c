#include "robust/tour.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_INSTRUCTIONS = 4096,
	MAX_SAMPLES = 4096,
	MAPPING_SIZE = 4096,
};

struct addresses {
	struct tour *tour;
	uint64_t items[MAX_INSTRUCTIONS];
	size_t count;
};

static enum dwt_status add_address(void *data, uint64_t link_pc)
{
	struct addresses *addresses = data;

	if (addresses->count == ARRAY_SIZE(addresses->items))
		return DWT_STOP;
	addresses->items[addresses->count++] = link_pc;
	return DWT_OK;
}

static enum dwt_status add_function(void *data, const char *name, uint64_t link_entry)
{
	struct addresses *addresses = data;

	note(addresses->tour, "function %s", name);
	return add_address(data, link_entry);
}

static void list_instructions(struct tour *tour, struct dwt_module *module, struct addresses *pcs)
{
	struct addresses entries = { .tour = tour };

	SUCCEEDS(tour, (entries.count = 0,
			dwt_module_walk_functions(module, NULL, add_function, &entries)));
	for (size_t i = 0; i < entries.count; i++) {
		size_t count = pcs->count;

		SUCCEEDS(tour,
			 (pcs->count = count, dwt_module_walk_instructions(module, entries.items[i],
									   add_address, pcs)));
	}
}

/* In which every register points to the same place. */
static struct dwt_sample sample_at(uint64_t ip, enum dwt_skid skid, uint64_t registers[32],
				   uint64_t pointer)
{
	for (size_t i = 0; i < 32; i++)
		registers[i] = pointer;
	return (struct dwt_sample){ .struct_size = sizeof(struct dwt_sample),
				    .pid = TOUR_PID,
				    .ip = ip,
				    .skid = skid,
				    .registers = registers,
				    .register_mask = UINT32_MAX };
}

static void note_instruction(struct tour *tour, struct dwt_module *module, uint64_t link_pc)
{
	struct dwt_access accesses[DWT_MAX_ACCESSES] = { { .struct_size = sizeof(*accesses) } };
	uint64_t registers[32];
	struct dwt_sample sample =
		sample_at(link_pc, DWT_SKID_ONE + link_pc / 4 % 2, registers, TOUR_BIAS);
	size_t count;

	if (SUCCEEDS(tour, dwt_module_resolve(module, link_pc, accesses, DWT_MAX_ACCESSES, &count)))
		for (size_t i = 0; i < count; i++)
			note_access(tour, &accesses[i]);
	if (SUCCEEDS(tour, dwt_module_backtrack(module, 0, &sample, accesses)))
		note_access(tour, accesses);
}

static void note_commentary(struct tour *tour, struct dwt_module *module)
{
	struct dwt_comment comment = { .struct_size = sizeof(comment) };
	struct dwt_commentary *commentary;

	if (!SUCCEEDS(tour, dwt_commentary_open(module, &commentary)))
		return;
	for (size_t i = 0; SUCCEEDS(tour, dwt_commentary_get(commentary, i, &comment)); i++) {
		size_t first = 0;

		SUCCEEDS(tour, dwt_commentary_find(commentary, comment.file, comment.line, &first));
		note(tour, "%s:%u: %s, after %zu", comment.file, comment.line, comment.text, first);
	}
	dwt_commentary_close(commentary);
}

static void note_names(struct tour *tour, struct dwt_module *module)
{
	static const char *const names[] = { "dispatch", "zoo::Animal::feed", "absent" };
	struct addresses entries = { .tour = tour };
	uint64_t address;
	char text[64];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		SUCCEEDS(tour, dwt_module_walk_functions(module, names[i], add_function, &entries));
		if (SUCCEEDS(tour, dwt_module_find_symbol(module, names[i], &address)) &&
		    SUCCEEDS(tour, dwt_module_disassemble(module, address, text, sizeof(text))))
			note(tour, "%s starts with %s", names[i], text);
	}
}

void tour_module(struct tour *tour, const char *path)
{
	struct addresses pcs = { .tour = tour };
	struct dwt_module *module;

	begin_tour(tour);
	if (SUCCEEDS(tour, dwt_module_open(tour->context, path, &module))) {
		note(tour, "%s: %s", or_dash(dwt_module_build_id(module)),
		     or_dash(dwt_module_debug_problem(module)));
		list_instructions(tour, module, &pcs);
		for (size_t i = 0; i < pcs.count; i++)
			note_instruction(tour, module, pcs.items[i]);
		note_names(tour, module);
		note_commentary(tour, module);
		dwt_module_drop(tour->context, module);
	}
	end_tour(tour);
}

/* The process of the samples gets the file from its parent, which goes on to other things. */
static void map_file(struct tour *tour, const char *path)
{
	struct dwt_mapping code = {
		sizeof(code),	      .pid = 1,	   .time = 1, .start = TOUR_BIAS,
		.size = MAPPING_SIZE, .path = path
	};
	struct dwt_kernel kernel = { sizeof(kernel), .release = "0.0", .symbol = "_text" };

	SUCCEEDS(tour, dwt_process_map_kernel(tour->context, &kernel));
	SUCCEEDS(tour, dwt_process_map(tour->context, &code));
	SUCCEEDS(tour, dwt_process_fork(tour->context, TOUR_PID, 2, 1));
	SUCCEEDS(tour, dwt_process_unmap(tour->context, 1, 3, TOUR_BIAS + 16, 16));
	SUCCEEDS(tour, dwt_process_exec(tour->context, 1, 4));
}

/* Two threads run the same code, on a heap object and on what may be a global. */
static void sample_instruction(struct tour *tour, uint64_t link_pc, size_t index, uint64_t global)
{
	uint64_t registers[32], caller = TOUR_BIAS + link_pc;
	struct dwt_sample sample = sample_at(caller, DWT_SKID_NONE, registers, TOUR_CODE);

	sample.time = 10 + index;
	sample.tid = 1 + index % 2;
	sample.callers = &caller;
	sample.caller_count = 1;
	take_sample(tour, &sample);
	sample.flags = DWT_SAMPLE_HAS_ADDRESS | DWT_SAMPLE_HITM;
	sample.data_address = TOUR_BIAS + global + index % 8 * 24;
	sample.skid = index % 3;
	take_sample(tour, &sample);
}

void tour_samples(struct tour *tour, const char *path)
{
	struct addresses pcs = { .tour = tour };
	struct dwt_module *module;
	uint64_t global = 0;

	begin_tour(tour);
	if (SUCCEEDS(tour, dwt_module_open(tour->context, path, &module))) {
		if (!SUCCEEDS(tour, dwt_module_find_symbol(module, "jobs", &global)))
			SUCCEEDS(tour,
				 dwt_module_find_symbol(module, "_ZN3zoo7Counted3allE", &global));
		list_instructions(tour, module, &pcs);
	}
	map_file(tour, path);
	for (size_t i = 0; i < pcs.count; i++)
		sample_instruction(tour, pcs.items[i], i, global);
	dwt_process_exit(tour->context, TOUR_PID);
	note_analyses(tour);
	end_tour(tour);
}

static void note_recording(struct tour *tour, struct dwt_recording *recording)
{
	struct dwt_recording_summary summary = { .struct_size = sizeof(summary) };
	struct dwt_event event = { .struct_size = sizeof(event) };
	const struct dwt_sample *sample;

	for (size_t i = 0;
	     i < MAX_SAMPLES && SUCCEEDS(tour, dwt_recording_next(recording, &sample)); i++)
		take_sample(tour, sample);
	for (size_t i = 0; SUCCEEDS(tour, dwt_recording_event(recording, i, &event)); i++)
		note(tour, "event %s: %" PRIu64 ", %s", event.name, event.samples,
		     event.skid_reason);
	if (SUCCEEDS(tour, dwt_recording_summary(recording, &summary)))
		note(tour, "%" PRIu64 " samples on %s, cut short: %d", summary.sample_records,
		     or_dash(summary.architecture), summary.is_cut_short);
}

void tour_recording(struct tour *tour, const char *path)
{
	struct dwt_recording *recording;

	begin_tour(tour);
	if (SUCCEEDS(tour, dwt_recording_open(tour->context, path, &recording))) {
		note_recording(tour, recording);
		dwt_recording_close(recording);
		note_analyses(tour);
	}
	end_tour(tour);
}

struct memory {
	const char *bytes;
	size_t size;
};

static bool read_memory(void *data, uint64_t address, void *buffer, size_t size)
{
	const struct memory *memory = data;

	if (address > memory->size || size > memory->size - address)
		return false;
	memcpy(buffer, memory->bytes + address, size);
	return true;
}

static void note_jit_code(struct tour *tour, uint64_t time)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	size_t count;

	for (uint64_t pc = TOUR_CODE; pc < TOUR_CODE + TOUR_CODE_SIZE; pc += 16)
		if (SUCCEEDS(tour, dwt_process_resolve(tour->context, TOUR_PID, time, pc, &access,
						       1, &count)))
			note_access(tour, &access);
}

void tour_ring(struct tour *tour, uint64_t fields, const void *records, size_t size)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_type = fields };
	struct perf_event_mmap_page *page = aligned_alloc(8, dwi_round_up(sizeof(*page) + size, 8));
	struct dwt_ring ring = { .struct_size = sizeof(ring), .attr = &attr, .pages = page };
	struct dwt_recording *recording;
	const struct dwt_sample *sample;

	attr.sample_id_all = 1;
	*page = (struct perf_event_mmap_page){ .data_offset = sizeof(*page),
					       .data_size = size,
					       .data_head = size };
	memcpy(page + 1, records, size);
	begin_tour(tour);
	if (SUCCEEDS(tour, dwt_recording_open_rings(tour->context, &recording))) {
		SUCCEEDS(tour, dwt_recording_add_ring(recording, &ring));
		for (int round = 0; round < 5; round++) {
			SUCCEEDS(tour, dwt_recording_end_round(recording));
			while (SUCCEEDS(tour, dwt_recording_next(recording, &sample)))
				take_sample(tour, sample);
		}
		SUCCEEDS(tour, dwt_context_forget(tour->context, UINT64_MAX, DWT_FORGET_FAILURES));
		dwt_recording_close(recording);
	}
	end_tour(tour);
	free(page);
}

void tour_jit(struct tour *tour, const void *memory, size_t size, enum dwt_jit_layout layout,
	      const char *recording)
{
	struct dwt_jit_source source = { .struct_size = sizeof(source),
					 .pid = TOUR_PID,
					 .layout = layout,
					 .runtime_descriptor = TOUR_DESCRIPTOR,
					 .read = read_memory,
					 .read_data = &(struct memory){ memory, size } };
	size_t count = 0;

	begin_tour(tour);
	for (uint64_t time = 1; time <= 2; time++) {
		SUCCEEDS(tour, dwt_jit_update(tour->context, &source, time, &count));
		note(tour, "%zu images", count);
		note_jit_code(tour, time);
	}
	if (recording)
		SUCCEEDS(tour, dwt_jit_save(tour->context, recording));
	dwt_process_exit(tour->context, TOUR_PID);
	end_tour(tour);
}
