/* What sampled and recomputed data addresses add to an access. */
#include "../../testdata/process/data.h"
#include "support/world.h"

enum {
	X86_RDI = 5
};

static const char *elf;

static void start_with(const char *variant)
{
	start_world();
	elf = fixture_path("process/data.%s", variant);
	map(code_mapping(elf, 0, 0, LOAD_BIAS));
}

TestSuite(addresses, .fini = end_world);

static uint64_t at(const char *symbol)
{
	return LOAD_BIAS + symbol_address(elf, symbol);
}

static struct dwt_access touch(uint64_t ip, uint64_t address, uint32_t flags)
{
	return resolve((struct dwt_sample){
		.ip = ip, .data_address = address, .flags = DWT_SAMPLE_HAS_ADDRESS | flags });
}

Test(addresses, name_a_global_from_code_without_dwarf)
{
	static const char *const variants[] = { "gcc-O2", "clang-O2", "gcc-O2-lld" };
	const uint64_t ip = 0x7f0000000000;

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		struct dwt_access access;

		start_with(variants[i]);
		map((struct written_mapping){
			.start = ip, .size = 4096, .path = "/no/such/library" });
		assert_answer(touch(ip, at("server") + offsetof(struct server, limits.hard), 0),
			      "struct server +48 limits.hard");
		assert_answer(touch(ip, at("defaults"), 0), "struct limits +0 low");
		assert_answer(touch(ip, at("slots") + (1 << 24), 0), "no-file");

		/* The kernel maps the end of .bss as anonymous memory. */
		map((struct written_mapping){ .misc = PERF_RECORD_MISC_MMAP_DATA,
					      .start = (at("slots") | 4095) + 1,
					      .size = SLOTS * sizeof(struct slot),
					      .path = "//anon" });
		access = touch(ip, at("slots") + 4000 * sizeof(struct slot) + 8, 0);
		assert_answer(access, "struct slot +8 value");
		cr_assert_str_eq(access.variable, "slots");
		cr_assert(access.flags & DWT_ACCESS_HAS_ELEMENT);
		cr_assert_eq(access.element, 4000);
		cr_assert_eq(access.evidence, DWT_EVIDENCE_ADDRESS);
	}
}

Test(addresses, are_checked_against_the_instruction)
{
	start_with("gcc-O2");
	assert_answer(touch(at("read_high"), at("limits") + 8, 0), "struct limits +8 high");
	assert_answer(
		touch(at("read_high"), at("server") + offsetof(struct server, limits.high), 0),
		"struct server +32 limits.high");
	assert_answer(touch(at("read_high"), at("limits") + 16, 0),
		      "struct limits +16 soft conflict");
	assert_answer(touch(at("read_high"), at("slots") + 8, 0), "struct slot +8 value conflict");
	assert_answer(touch(at("read_high"), at("arena") + 40, 0), "struct limits +8 high");
	assert_answer(touch(at("read_high"), 0x7e0000000008, 0), "struct limits +8 high");
}

Test(addresses, of_an_instruction_fetch_are_no_access)
{
	start_with("gcc-O2");
	assert_answer(touch(at("read_high"), at("read_high"), 0), "no-memory-operand");
}

Test(addresses, of_a_breakpoint_need_not_start_the_access)
{
	struct dwt_access access;

	start_with("gcc-O2");
	access = touch(at("read_high"), at("limits") + 12, DWT_SAMPLE_WATCHED);
	assert_answer(access, "struct limits +8 high");
	cr_assert_eq(access.data_address, at("limits") + 8);
}

Test(addresses, that_are_recomputed_must_be_plausible)
{
	uint64_t registers[16] = { 0 };
	struct dwt_sample sample = { .registers = registers, .register_mask = 0xffff };
	struct dwt_access access;

	start_with("gcc-O2");
	sample.ip = at("read_value");
	registers[X86_RDI] = at("slots") + 7 * sizeof(struct slot);
	access = resolve(sample);
	cr_assert(access.flags & DWT_ACCESS_RECOMPUTED);
	cr_assert_eq(access.element, 7);

	registers[X86_RDI] = 0x123450;
	cr_assert_eq(resolve(sample).data_address, 0x123458);
	map((struct written_mapping){ .misc = PERF_RECORD_MISC_MMAP_DATA,
				      .start = 0x7ffc00000000,
				      .size = 4096,
				      .path = "[stack]" });
	access = resolve(sample);
	assert_answer(access, "struct slot +8 value");
	cr_assert_eq(access.backtrack, DWT_BACKTRACK_INVALID_EA);
	cr_assert_not(access.flags & DWT_ACCESS_HAS_ADDRESS);
}
