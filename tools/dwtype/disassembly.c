#include "disassembly.h"

#include <inttypes.h>
#include <string.h>

#include "text.h"

enum {
	ASSEMBLY_WIDTH = 40,
	LONGEST_ASSEMBLY = 256,
	SAMPLES_WIDTH = sizeof(" 100.0% 1,000,000") - 1,
	NEAR_INSTRUCTIONS = 5,
};

struct addresses {
	uint64_t *items;
	size_t count;
};

static uint64_t count_samples(const struct disassembly *disassembly, uint64_t link_pc)
{
	const struct dwt_group *group =
		disassembly->hot ? samples_at(disassembly->hot, disassembly->module, link_pc)
				 : NULL;

	return group ? dwt_count(group->counts, DWT_COUNT_SAMPLES) : 0;
}

static void put_source_text(const struct disassembly *disassembly, const struct dwt_access *access)
{
	enum dwt_status status = DWT_NOT_FOUND;
	const char *text;
	bool is_newer;

	if (disassembly->sources)
		status = dwt_sources_line(disassembly->sources, disassembly->file,
					  disassembly->line, access->module, &text, &is_newer);
	require_memory(status != DWT_NO_MEMORY);
	if (status != DWT_OK)
		return;
	fputs(is_newer ? " (newer than the build):  " : ":  ", stdout);
	put_text(stdout, text + strspn(text, " "));
}

static void put_source_position(struct disassembly *disassembly, const struct dwt_access *access)
{
	const struct dwt_position *own = dwt_access_own_call(access);
	struct dwt_position at =
		own ? *own
		    : (struct dwt_position){ access->function, access->file, NULL, access->line };

	if (!at.file || !at.line ||
	    (at.line == disassembly->line && strcmp(at.file, disassembly->file) == 0))
		return;
	disassembly->file = at.file;
	disassembly->line = at.line;
	set_style(STYLE_GOOD);
	printf("%*s", disassembly->hot ? SAMPLES_WIDTH + 2 : 2, "");
	put_text(stdout, base_name(at.file));
	printf(":%" PRIu32, at.line);
	if (at.function) {
		fputs(" in ", stdout);
		put_shortened(at.function, output_width() / 2);
	}
	set_style(STYLE_PLAIN);
	put_source_text(disassembly, access);
	putchar('\n');
	put_comments(&disassembly->comments, at.file, at.line);
}

static int put_samples(uint64_t samples, uint64_t total)
{
	double share = percent_of(samples, total);

	if (!samples)
		return printf("%*s", SAMPLES_WIDTH, "");
	set_style(heat_style(share));
	printf("%6.1f%% %9s", share, with_commas(samples).text);
	set_style(STYLE_PLAIN);
	return SAMPLES_WIDTH;
}

/* Samples may tell more than the instruction: by their address, or as memcpy's for its call. */
static void put_sampled_data(const struct disassembly *disassembly, uint64_t link_pc)
{
	const struct dwt_group *group = samples_at(disassembly->hot, disassembly->module, link_pc);
	const struct dwt_group *const *members;
	size_t count = 0;

	if (group)
		require_memory(dwt_profile_group(disassembly->hot->profile, group, DWT_BY_MEMBER,
						 &members, &count) == DWT_OK);
	if (!count)
		return;
	fputs("; sampled: ", stdout);
	put_text(stdout, dwt_type_name(members[0]->type));
	if (members[0]->member) {
		fputs(", ", stdout);
		put_text(stdout, members[0]->member);
	}
}

static enum dwt_status put_instruction_text(const struct disassembly *disassembly, uint64_t link_pc,
					    const struct dwt_access *accesses, size_t count,
					    uint64_t total)
{
	char assembly[LONGEST_ASSEMBLY];
	enum dwt_status status =
		dwt_module_disassemble(disassembly->module, link_pc, assembly, sizeof(assembly));
	int indent = 0;

	if (status != DWT_OK && status != DWT_NOT_FOUND)
		return status;
	if (disassembly->hot)
		indent = put_samples(count_samples(disassembly, link_pc), total);
	indent += printf("    %6" PRIx64 ":  ", link_pc);
	put_padded(status == DWT_OK ? assembly : "(unknown)", count ? ASSEMBLY_WIDTH : 0);
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			printf("\n%*s", indent + ASSEMBLY_WIDTH, "");
		fputs(" # ", stdout);
		put_access_text(&accesses[i]);
	}
	if (disassembly->hot && !accesses[0].type)
		put_sampled_data(disassembly, link_pc);
	putchar('\n');
	return DWT_OK;
}

/* Every instruction gets one row, so that each sample of a join finds its answer or its reason. */
static enum dwt_status put_skidded(const struct disassembly *disassembly, uint64_t link_pc)
{
	struct dwt_sample sample = { .struct_size = sizeof(sample),
				     .ip = link_pc,
				     .skid = disassembly->printer.skid };
	struct dwt_access access = { .struct_size = sizeof(access) };
	enum dwt_status status = dwt_module_backtrack(disassembly->module, 0, &sample, &access);

	if (status == DWT_OK)
		put_rows(&disassembly->printer, link_pc, &access, 1);
	return status;
}

static enum dwt_status put_instruction(struct disassembly *disassembly, uint64_t link_pc,
				       uint64_t total)
{
	struct dwt_access accesses[DWT_MAX_ACCESSES];
	enum dwt_status status;
	size_t count;
	bool has_operand;

	if (disassembly->printer.skid)
		return put_skidded(disassembly, link_pc);
	accesses[0] = (struct dwt_access){ .struct_size = sizeof(*accesses) };
	status = dwt_module_resolve(disassembly->module, link_pc, accesses, DWT_MAX_ACCESSES,
				    &count);
	if (status != DWT_OK)
		return status;
	has_operand = accesses[0].reason != DWT_REASON_NO_MEMORY_OPERAND;
	if (disassembly->printer.format == ROWS_TEXT) {
		put_source_position(disassembly, accesses);
		return put_instruction_text(disassembly, link_pc, accesses, has_operand ? count : 0,
					    total);
	}
	disassembly->printer.module = accesses[0].module;
	disassembly->printer.samples = count_samples(disassembly, link_pc);
	if (has_operand || disassembly->printer.samples)
		put_rows(&disassembly->printer, link_pc, accesses, count);
	return DWT_OK;
}

static enum dwt_status add_address(void *data, uint64_t link_pc)
{
	struct addresses *addresses = data;

	APPEND(addresses->items, addresses->count, link_pc);
	return DWT_OK;
}

static bool is_near_sample(const struct disassembly *disassembly, const struct addresses *addresses,
			   size_t index)
{
	for (size_t i = index > NEAR_INSTRUCTIONS ? index - NEAR_INSTRUCTIONS : 0;
	     i < addresses->count && i <= index + NEAR_INSTRUCTIONS; i++)
		if (count_samples(disassembly, addresses->items[i]))
			return true;
	return false;
}

static void put_skipped(struct disassembly *disassembly, size_t *skipped)
{
	if (!*skipped)
		return;
	set_style(STYLE_DIM);
	printf("%*s  ... %s instruction%s without samples\n", SAMPLES_WIDTH, "",
	       with_commas(*skipped).text, plural(*skipped));
	set_style(STYLE_PLAIN);
	disassembly->line = 0;
	*skipped = 0;
}

static void put_heading(const struct disassembly *disassembly, const char *name, uint64_t samples)
{
	set_style(STYLE_BOLD);
	put_text(stdout, name ? name : "(unnamed)");
	set_style(STYLE_PLAIN);
	if (disassembly->hot) {
		fputs(" in ", stdout);
		put_text(stdout, base_name(disassembly->printer.module));
		printf(": %s sample%s, %.1f%% of all\n", with_commas(samples).text, plural(samples),
		       percent_of(samples, disassembly->hot->samples));
	} else {
		puts(":");
	}
}

enum dwt_status put_function(struct disassembly *disassembly, const char *name, uint64_t link_pc)
{
	struct addresses addresses = { 0 };
	enum dwt_status status =
		dwt_module_walk_instructions(disassembly->module, link_pc, add_address, &addresses);
	uint64_t total = 0;
	size_t skipped = 0;

	/* A function that cannot be analysed has one row, with the reason. */
	if (status == DWT_NOT_FOUND)
		status = add_address(&addresses, link_pc);
	for (size_t i = 0; disassembly->hot && i < addresses.count; i++)
		total += count_samples(disassembly, addresses.items[i]);
	if (disassembly->printer.format == ROWS_TEXT)
		put_heading(disassembly, name, total);
	disassembly->line = 0;
	for (size_t i = 0; i < addresses.count && status == DWT_OK; i++) {
		if (disassembly->skips_cold && !is_near_sample(disassembly, &addresses, i)) {
			skipped++;
			continue;
		}
		put_skipped(disassembly, &skipped);
		status = put_instruction(disassembly, addresses.items[i], total);
	}
	put_skipped(disassembly, &skipped);
	free(addresses.items);
	check_output();
	return status;
}
