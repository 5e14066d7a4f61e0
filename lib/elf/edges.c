/* Control flow that no instruction shows: landing pads, and what the kernel patches in. */
#include <dwarf.h>

#include "elf/internal.h"
#include "lang/kernel.h"

enum {
	JUMP_ENTRY_SIZE = 16,
	FIXUP_ENTRY_SIZE = 12,
};

struct kernel_edge {
	struct span from;
	uint64_t to;
};

struct edge_index {
	VEC(struct kernel_edge) edges;
	struct image_section feature_tests;
};

struct edge_walk {
	struct image *image;
	enum dwt_status (*visit)(void *data, const struct hidden_edge *edge);
	void *data;
};

/* The reader of an LSDA up to its call sites, and what their numbers mean. */
struct call_sites {
	struct reader table;
	uint8_t encoding;
	uint64_t pad_base;
};

static struct call_sites open_call_sites(struct image *image, const struct frame_entry *frame)
{
	struct reader reader = dwi_reader_at(image, frame->lsda);
	struct call_sites sites = { .pad_base = frame->span.low };
	uint8_t base_encoding = dwi_read_u8(&reader);

	if (base_encoding != DW_EH_PE_omit)
		sites.pad_base = dwi_read_encoded(image, &reader, base_encoding, frame->lsda + 1);
	if (dwi_read_u8(&reader) != DW_EH_PE_omit)
		dwi_read_leb128(&reader, false); /* where the table of caught types is */
	sites.encoding = dwi_read_u8(&reader);
	sites.table = dwi_read_part(&reader, dwi_read_leb128(&reader, false));
	return sites;
}

static enum dwt_status walk_call_sites(const struct edge_walk *walk,
				       const struct frame_entry *frame)
{
	struct call_sites sites = open_call_sites(walk->image, frame);

	while (sites.table.left) {
		uint64_t start = dwi_read_encoded(walk->image, &sites.table, sites.encoding, 0);
		uint64_t size = dwi_read_encoded(walk->image, &sites.table, sites.encoding, 0);
		uint64_t pad = dwi_read_encoded(walk->image, &sites.table, sites.encoding, 0);
		struct hidden_edge edge = {
			.from = { frame->span.low + start, frame->span.low + start + size },
			.to = sites.pad_base + pad,
			.is_unwind = true,
		};

		dwi_read_leb128(&sites.table, false); /* the action */
		/* With basic-block sections, the table runs on into those of the other parts. */
		if (sites.table.failed || edge.from.high > frame->span.high)
			break;
		if (pad && edge.from.low < edge.from.high)
			TRY(walk->visit(walk->data, &edge));
	}
	return DWT_OK;
}

/* The index of the first span that starts in or after the range. */
#define FIRST_FROM(vec, range)                                                                     \
	((range).low ? dwi_count_at_most((vec)->items, (vec)->count, sizeof(*(vec)->items),        \
					 (range).low - 1)                                          \
		     : 0)

static enum dwt_status walk_landing_pads(const struct edge_walk *walk, struct address_range range)
{
	struct frame_index *frames;

	TRY(dwi_open_frames(walk->image));
	frames = walk->image->frames;
	if (!frames->has_exception_tables)
		return DWT_OK;
	TRY(dwi_index_frames(walk->image));
	for (size_t i = FIRST_FROM(&frames->entries, range);
	     i < frames->entries.count && frames->entries.items[i].span.low < range.high; i++)
		if (frames->entries.items[i].lsda)
			TRY(walk_call_sites(walk, &frames->entries.items[i]));
	return DWT_OK;
}

/* A module has a section for a table; vmlinux may have only symbols around it. */
static enum dwt_status find_table(struct image *image, const char *name, const char *start_name,
				  const char *stop_name, struct image_section *table)
{
	struct symbol_table *symbols;
	uint64_t start = 0, stop = 0;

	if (dwi_image_find_section(image, name, table) == DWT_OK)
		return DWT_OK;
	TRY(dwi_index_symbols(image));
	symbols = &image->symbols->spaces[SPACE_STATIC];
	/* One pass is quicker than indexing every name. */
	VEC_FOR_EACH(symbol, &symbols->entries) {
		if (!symbol->is_typed && strcmp(symbol->name, start_name) == 0)
			start = symbol->span.low;
		if (!symbol->is_typed && strcmp(symbol->name, stop_name) == 0)
			stop = symbol->span.low;
	}
	*table =
		(struct image_section){ .address = start, .size = stop > start ? stop - start : 0 };
	return DWT_OK;
}

/* Entries of both tables start with two self-relative addresses: from and to. */
static bool add_table(struct image *image, const struct image_section *table, size_t entry_size)
{
	struct reader reader = dwi_reader_at(image, table->address);

	reader.left = MIN(reader.left, table->size);
	for (uint64_t address = table->address; reader.left >= entry_size; address += entry_size) {
		struct reader entry = dwi_read_part(&reader, entry_size);
		struct kernel_edge edge;

		edge.from = dwi_span(address + dwi_read_int(&entry, sizeof(int32_t)), 1);
		edge.to = address + sizeof(int32_t) + dwi_read_int(&entry, sizeof(int32_t));
		if (dwi_is_live_code(image, edge.to, edge.to + 1) &&
		    !VEC_PUSH(&image->kernel_edges->edges, edge))
			return false;
	}
	return true;
}

/* In the older, shorter form, an entry's third field would be the next address of code. */
static size_t fixup_entry_size(struct image *image, const struct image_section *table)
{
	size_t old_size = image->info.arch->kernel.old_fixup_size;
	uint64_t third = table->address + old_size;
	struct reader reader = dwi_reader_at(image, third);
	uint64_t target = third + dwi_read_int(&reader, sizeof(int32_t));

	if (old_size &&
	    (table->size % FIXUP_ENTRY_SIZE || (target < third && target % sizeof(int32_t) == 0 &&
						dwi_is_live_code(image, target, target + 1))))
		return old_size;
	return FIXUP_ENTRY_SIZE;
}

static bool add_kernel_edges(struct image *image)
{
	const char *feature_section = image->info.arch->kernel.feature_section;
	struct image_section jumps, fixups;

	if (feature_section)
		dwi_image_find_section(image, feature_section, &image->kernel_edges->feature_tests);
	return find_table(image, KERNEL_JUMP_LABELS, &jumps) == DWT_OK &&
	       find_table(image, KERNEL_FIXUPS, &fixups) == DWT_OK &&
	       add_table(image, &jumps, JUMP_ENTRY_SIZE) &&
	       add_table(image, &fixups, fixup_entry_size(image, &fixups)) &&
	       SPANS_FINISH(&image->kernel_edges->edges);
}

static enum dwt_status index_kernel_edges(struct image *image)
{
	if (image->kernel_edges)
		return DWT_OK;
	image->kernel_edges = calloc(1, sizeof(*image->kernel_edges));
	if (image->kernel_edges && add_kernel_edges(image))
		return DWT_OK;
	dwi_free_edges(image);
	return FAIL_NO_MEMORY(image->env);
}

void dwi_free_edges(struct image *image)
{
	if (image->kernel_edges)
		VEC_FREE(&image->kernel_edges->edges);
	free(image->kernel_edges);
	image->kernel_edges = NULL;
}

static enum dwt_status visit_jump(const struct edge_walk *walk, uint64_t from, uint64_t to)
{
	struct hidden_edge edge = { .from = { from, from + 1 }, .to = to };

	return walk->visit(walk->data, &edge);
}

/* Bytes that look like a jump to the very start of a feature test are one. */
static enum dwt_status walk_feature_tests(const struct edge_walk *walk, struct address_range range)
{
	const struct kernel_patching *patching = &walk->image->info.arch->kernel;
	const struct image_section *tests = &walk->image->kernel_edges->feature_tests;
	struct reader code = dwi_reader_at(walk->image, range.low);
	size_t size = tests->size ? MIN(code.left, range.high - range.low) : 0;
	uint64_t targets[2];

	for (size_t i = 0; i < size; i++) {
		uint64_t from = range.low + i;
		uint64_t test =
			patching->read_jump(dwi_reader(code.next + i, size - i, false), from);

		if (!test || test - tests->address >= tests->size ||
		    !patching->read_feature_test(dwi_reader_at(walk->image, test), test, targets))
			continue;
		TRY(visit_jump(walk, from, targets[0]));
		TRY(visit_jump(walk, from, targets[1]));
	}
	return DWT_OK;
}

static enum dwt_status walk_kernel_edges(const struct edge_walk *walk, struct address_range range)
{
	const struct edge_index *index;

	TRY(index_kernel_edges(walk->image));
	index = walk->image->kernel_edges;
	for (size_t i = FIRST_FROM(&index->edges, range);
	     i < index->edges.count && index->edges.items[i].from.low < range.high; i++)
		TRY(visit_jump(walk, index->edges.items[i].from.low, index->edges.items[i].to));
	return walk_feature_tests(walk, range);
}

enum dwt_status
dwi_image_walk_hidden_edges(struct image *image, struct address_range range,
			    enum dwt_status (*visit)(void *data, const struct hidden_edge *edge),
			    void *data)
{
	struct edge_walk walk = { image, visit, data };

	if (image->is_code_alone || !image->info.arch)
		return DWT_OK;
	return image->info.is_kernel ? walk_kernel_edges(&walk, range)
				     : walk_landing_pads(&walk, range);
}
