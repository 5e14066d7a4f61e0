/* Each way in which backtracking ends, on fixed code shapes with made-up registers. */
#include <criterion/criterion.h>
#include <dwtype/dwtype.h>
#include <string.h>

#include "support/support.h"

#define BIAS UINT64_C(0x555500000000)
#define NODE UINT64_C(0x7f0000001000)

enum {
	RCX = 2,
	RSI = 4,
	RDI = 5,
	NEXT = 0, /* offsets in struct node */
	VALUE = 8,
	SLOTS = 16,
};

static const char *path;
static struct dwt_context *context;
static struct dwt_module *module;
static uint64_t registers[32];
static struct dwt_sample sample;

static void open_shapes(const char *fixture, enum dwt_evidence min_evidence)
{
	struct dwt_options options = { .struct_size = sizeof(options),
				       .min_evidence = min_evidence };

	path = fixture_path("backtrack/%s", fixture);
	dwt_context_destroy(context);
	cr_assert_eq(dwt_context_create(&options, &context), DWT_OK);
	cr_assert_eq(dwt_module_open(context, path, &module), DWT_OK);
	sample = (struct dwt_sample){ .struct_size = sizeof(sample),
				      .skid = DWT_SKID_ONE,
				      .registers = registers,
				      .register_mask = UINT32_MAX };
}

static void open_x86(void)
{
	open_shapes("shapes_x86.gcc-O2", DWT_EVIDENCE_NONE);
	registers[RDI] = NODE;
}

static void open_aarch64(void)
{
	open_shapes("shapes_aarch64.aarch64-O2", DWT_EVIDENCE_NONE);
	registers[0] = NODE;
}

static void close_shapes(void)
{
	dwt_context_destroy(context);
}

TestSuite(backtrack, .init = open_x86, .fini = close_shapes);
TestSuite(backtrack_aarch64, .init = open_aarch64, .fini = close_shapes);

static struct dwt_access at_address(uint64_t link_pc)
{
	struct dwt_access access = { .struct_size = sizeof(access) };

	sample.ip = link_pc + BIAS;
	cr_assert_eq(dwt_module_backtrack(module, BIAS, &sample, &access), DWT_OK);
	return access;
}

static struct dwt_access at(const char *label)
{
	return at_address(symbol_address(path, label));
}

/* outcome is what the access packs into: its address, or else its code. */
static struct dwt_access expect_member(const char *label, const char *member, uint64_t outcome)
{
	struct dwt_access access = at(label);

	cr_assert_eq(access.reason, DWT_REASON_OK, "%s: %s", label, dwt_reason_name(access.reason));
	cr_assert_str_eq(dwt_type_name(access.type), "struct node");
	cr_assert_str_eq(access.member, member);
	cr_assert_eq(dwt_backtrack_pack(&access), outcome, "%s: %#llx", label,
		     (unsigned long long)dwt_backtrack_pack(&access));
	return access;
}

static void expect_refusal(const char *label, enum dwt_reason reason, uint32_t code)
{
	struct dwt_access access = at(label);

	cr_assert_eq(access.reason, reason, "%s: %s", label, dwt_reason_name(access.reason));
	cr_assert_eq(dwt_backtrack_pack(&access), code, "%s: %s", label,
		     dwt_backtrack_name(access.backtrack));
	cr_assert_null(access.type);
}

static void set_data_address(uint64_t address)
{
	sample.flags |= DWT_SAMPLE_HAS_ADDRESS;
	sample.data_address = address;
}

Test(backtrack, a_timer_sample_is_for_the_instruction_before)
{
	struct dwt_access access = expect_member("load_ip", "value", NODE + VALUE);

	cr_assert_eq(access.link_pc, symbol_address(path, "load"));
	cr_assert(access.flags & DWT_ACCESS_RECOMPUTED);
	cr_assert_gt(access.evidence, DWT_EVIDENCE_INFERRED);
	registers[RSI] = 3;
	expect_member("indexed_ip", "slots[]", NODE + SLOTS + 24);
	cr_assert_eq(at("global_ip").data_address, symbol_address(path, "counter") + BIAS);
}

Test(backtrack, an_exact_sample_is_for_its_own_instruction)
{
	sample.skid = DWT_SKID_NONE;
	expect_member("load_ip", "next", NODE + NEXT);
	expect_member("chase", "next", DWT_BACKTRACK_REG_LOSS);
	expect_refusal("chase_ip", DWT_REASON_NO_MEMORY_OPERAND, DWT_BACKTRACK_OK);
}

Test(backtrack, registers_are_optional)
{
	sample.register_mask = 0;
	expect_member("load_ip", "value", DWT_BACKTRACK_OK);
	sample.register_mask = 1 << RSI;
	expect_member("load_ip", "value", DWT_BACKTRACK_REG_LOSS);
}

Test(backtrack, a_timer_sample_after_arithmetic_is_not_charged_to_an_earlier_load)
{
	expect_refusal("arithmetic_ip", DWT_REASON_NO_MEMORY_OPERAND, DWT_BACKTRACK_OK);
	sample.skid = DWT_SKID_MANY;
	expect_member("arithmetic_ip", "value", NODE + VALUE);
}

Test(backtrack, a_lost_address_keeps_the_type)
{
	expect_member("chase_ip", "next", DWT_BACKTRACK_REG_LOSS);
	cr_assert_eq(at("thread_ip").backtrack, DWT_BACKTRACK_REG_LOSS);
}

Test(backtrack, an_impossible_address_is_not_returned)
{
	static const uint64_t pointers[] = { 0, 0xffff888000001000, 0xdeadbeefdeadbeef };

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		registers[RDI] = pointers[i];
		expect_member("load_ip", "value", DWT_BACKTRACK_INVALID_EA);
	}
}

Test(backtrack, invertible_changes_are_undone)
{
	sample.skid = DWT_SKID_MANY;
	registers[RCX] = 7;
	registers[RSI] = NODE + 80 - 7;
	registers[RDI] = -3;
	expect_member("stepped_ip", "slots[]", NODE + SLOTS + 24);
	registers[RCX] = NODE + 4;
	registers[RDI] = 0;
	expect_member("copied_ip", "value", NODE + VALUE);
}

Test(backtrack, the_walk_finds_the_kind_that_the_event_counts)
{
	sample.skid = DWT_SKID_MANY;
	expect_member("mixed_ip", "value", NODE + VALUE);
	sample.direction = DWT_DIRECTION_READ;
	expect_member("mixed_ip", "next", NODE + NEXT);
	sample.skid = DWT_SKID_ONE;
	sample.direction = DWT_DIRECTION_WRITE;
	expect_refusal("load_ip", DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_INCOMPLETE);
}

Test(backtrack, the_walk_steps_over_an_access_to_another_address)
{
	sample.skid = DWT_SKID_MANY;
	set_data_address(NODE + NEXT);
	cr_assert_not(expect_member("mixed_ip", "next", NODE + NEXT).flags & DWT_ACCESS_RECOMPUTED);
}

Test(backtrack, the_walk_ends_at_the_limit)
{
	sample.skid = DWT_SKID_MANY;
	expect_member("near_ip", "value", NODE + VALUE);
	expect_refusal("far_ip", DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_INCOMPLETE);
}

Test(backtrack, calls_and_entries_block_the_walk)
{
	expect_refusal("called_ip", DWT_REASON_STACK_OPERATION, DWT_BACKTRACK_BLOCKED);
	expect_refusal("load", DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_BLOCKED);
	sample.skid = DWT_SKID_MANY;
	expect_refusal("called_ip", DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_BLOCKED);
}

Test(backtrack, a_join_with_one_access_gives_weaker_evidence)
{
	sample.register_mask = 0;
	cr_assert_eq(expect_member("optional_ip", "value", DWT_BACKTRACK_CTI_TARGET).evidence,
		     DWT_EVIDENCE_INFERRED);
	open_shapes("shapes_x86.gcc-O2", DWT_EVIDENCE_TRACKED);
	sample.register_mask = 0;
	expect_refusal("optional_ip", DWT_REASON_WEAK_EVIDENCE, DWT_BACKTRACK_CTI_TARGET);
	expect_member("load_ip", "value", DWT_BACKTRACK_OK);
}

Test(backtrack, registers_or_a_sampled_address_settle_a_join)
{
	registers[RSI] = 1;
	cr_assert_gt(expect_member("optional_ip", "value", NODE + VALUE).evidence,
		     DWT_EVIDENCE_INFERRED);
	registers[RSI] = 2;
	expect_refusal("optional_ip", DWT_REASON_NO_MEMORY_OPERAND, DWT_BACKTRACK_OK);
	sample.register_mask = 0;
	set_data_address(NODE + VALUE);
	cr_assert_gt(expect_member("optional_ip", "value", NODE + VALUE).evidence,
		     DWT_EVIDENCE_INFERRED);
}

Test(backtrack, joined_paths_must_agree)
{
	sample.skid = DWT_SKID_MANY;
	expect_member("diamond_ip", "value", NODE + VALUE);
	cr_assert_eq(expect_member("agreeing_ip", "value", DWT_BACKTRACK_CTI_TARGET).evidence,
		     DWT_EVIDENCE_INFERRED);
	expect_refusal("differing_ip", DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_CTI_TARGET);
	cr_assert_eq(at("differing_ip").link_pc, symbol_address(path, "differing_ip"));
}

Test(backtrack, a_loop_is_not_charged_to_the_load_before_it)
{
	expect_refusal("loop_ip", DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_CTI_TARGET);
}

Test(backtrack, an_interrupted_string_operation_is_its_own_cause)
{
	struct dwt_access access = at("string_ip");

	cr_assert_eq(access.link_pc, symbol_address(path, "string_ip"));
	cr_assert_eq(access.direction, DWT_DIRECTION_WRITE);
	sample.direction = DWT_DIRECTION_READ;
	cr_assert_eq(at("string_ip").direction, DWT_DIRECTION_READ);
	sample.direction = DWT_DIRECTION_NONE;
	registers[RSI] = NODE + 0x10000;
	set_data_address(NODE + 0x10000 - 8);
	cr_assert_eq(at("string_ip").direction, DWT_DIRECTION_READ);
}

Test(backtrack, code_without_a_graph_or_a_way_in)
{
	cr_assert_eq(at("counter").backtrack, DWT_BACKTRACK_NO_CTI_INFO);
	expect_refusal("unreached_ip", DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_INFO_FAILED);
	cr_assert_eq(at_address(symbol_address(path, "load") + 1).backtrack,
		     DWT_BACKTRACK_INFO_FAILED);
}

Test(backtrack, an_unknown_kind_of_skid_is_unsupported)
{
	sample.skid = DWT_SKID_MANY + 1;
	expect_refusal("load_ip", DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_UNSUPPORTED);
}

Test(backtrack, an_unset_size_is_an_error)
{
	struct dwt_access access = { 0 };

	cr_assert_eq(dwt_module_backtrack(module, BIAS, &sample, &access), DWT_INVALID_ARGUMENT);
	cr_assert_not_null(strstr(dwt_context_error(context), "struct_size"));
}

Test(backtrack_aarch64, addresses_come_from_the_registers_without_their_tag)
{
	registers[0] = NODE | UINT64_C(0x0b) << 56;
	expect_member("load_ip", "value", NODE + VALUE);
	expect_member("chase_ip", "next", DWT_BACKTRACK_REG_LOSS);
	registers[1] = 0x12345678ffffffff;
	registers[2] = NODE + SLOTS + 32;
	expect_member("indexed_ip", "slots[]", NODE + SLOTS + 24);
	set_data_address((NODE + VALUE) | UINT64_C(0x0b) << 56);
	expect_member("load_ip", "value", NODE + VALUE);
}

Test(backtrack_aarch64, writeback_and_arithmetic_are_undone)
{
	registers[0] = NODE + VALUE;
	expect_member("before_ip", "value", NODE + VALUE);
	registers[0] = NODE + 80;
	expect_member("after_ip", "next", NODE + NEXT);
	sample.skid = DWT_SKID_MANY;
	registers[1] = 0xffffffff00000005;
	registers[0] = NODE + 5 * 16 - 24;
	expect_member("stepped_ip", "value", NODE + VALUE);
}

Test(backtrack_aarch64, registers_settle_a_join)
{
	registers[1] = 7;
	expect_member("optional_ip", "value", NODE + VALUE);
	expect_member("bounded_ip", "value", NODE + VALUE);
	registers[1] = 8;
	expect_refusal("optional_ip", DWT_REASON_NO_MEMORY_OPERAND, DWT_BACKTRACK_OK);
	expect_refusal("bounded_ip", DWT_REASON_NO_MEMORY_OPERAND, DWT_BACKTRACK_OK);
}

Test(backtrack_aarch64, a_return_touches_no_memory)
{
	expect_refusal("called_ip", DWT_REASON_NO_MEMORY_OPERAND, DWT_BACKTRACK_BLOCKED);
}

Test(backtrack_codes, have_gprofngs_numbers_and_a_text_each)
{
	static const struct {
		uint32_t code;
		const char *name;
	} codes[] = { { 0x00, "ok" },	       { 0x01, "unsupported" }, { 0x02, "blocked" },
		      { 0x03, "incomplete" },  { 0x04, "reg-loss" },	{ 0x05, "invalid-ea" },
		      { 0x10, "no-cti-info" }, { 0x20, "info-failed" }, { 0x30, "cti-target" },
		      { 0x34, "reg-loss" },    { 0x0e, "unknown" },	{ 0x104, "unknown" } };

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		cr_assert_str_eq(dwt_backtrack_name(codes[i].code), codes[i].name);
		cr_assert_gt(strlen(dwt_backtrack_description(codes[i].code)), 20);
	}
}

Test(backtrack_codes, pack_into_an_address_below_0xff)
{
	struct dwt_access access = { .backtrack =
					     DWT_BACKTRACK_CTI_TARGET | DWT_BACKTRACK_REG_LOSS };
	uint32_t code;

	cr_assert(dwt_backtrack_unpack(dwt_backtrack_pack(&access), &code));
	cr_assert_eq(code, 0x34);
	access = (struct dwt_access){ .flags = DWT_ACCESS_HAS_ADDRESS, .data_address = 0xff };
	cr_assert_not(dwt_backtrack_unpack(dwt_backtrack_pack(&access), &code));
	cr_assert_eq(code, DWT_BACKTRACK_OK);
	access.data_address = 0x10;
	cr_assert_eq(dwt_backtrack_pack(&access), DWT_BACKTRACK_INVALID_EA);
}

Test(backtrack_codes, a_count_far_above_the_period_is_suspect)
{
	cr_assert_eq(dwt_count_mark_suspect(22000, 10000), 22000);
	cr_assert_eq(dwt_count_mark_suspect(22001, 10000), 22001 | UINT64_C(1) << 63);
	cr_assert_eq(dwt_count_mark_suspect(5000, UINT64_C(1) << 63), 5000);
}
