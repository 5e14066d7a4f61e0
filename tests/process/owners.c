/*
 * Owners against real addresses. A fixture notes whose each of its heap blocks is, and is then
 * single-stepped; objdump's text and the registers tell which block an instruction touches.
 */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "arch/intel_syntax.h"
#include "arch/listing.h"
#include "base/vec.h"
#include "resolve/tracee.h"
#include "support/support.h"

enum {
	MAX_OWNERS = 32,
	STACK_SIZE = 2048,
};

struct tally {
	char name[48];
	size_t accesses, named, named_by_code;
	unsigned parts; /* a bit for each that was seen */
};

struct block {
	uint64_t start, end;
	struct tally *tally;
};

static struct tracee tracee;
static struct tally tallies[MAX_OWNERS];
static VEC(struct block) blocks;
static VEC(struct listed) listing;

static struct tally *tally_of(const char *name)
{
	struct tally *tally = tallies;

	while (*tally->name && strcmp(tally->name, name) != 0)
		cr_assert_lt(++tally - tallies, MAX_OWNERS);
	snprintf(tally->name, sizeof(tally->name), "%s", name);
	return tally;
}

static void read_blocks(const char *path)
{
	uint64_t table = tracee.bias + symbol_address(path, "blocks");
	uint64_t count = peek_tracee(&tracee, tracee.bias + symbol_address(path, "block_count"));

	for (uint64_t entry = table; count-- > 0; entry += 3 * sizeof(uint64_t)) {
		uint64_t name[sizeof(tallies->name) / sizeof(uint64_t)] = { 0 };

		for (size_t i = 0; i + 1 < ARRAY_SIZE(name); i++)
			name[i] = peek_tracee(&tracee, peek_tracee(&tracee, entry) + 8 * i);
		cr_assert(VEC_PUSH(&blocks, (struct block){ peek_tracee(&tracee, entry + 8),
							    peek_tracee(&tracee, entry + 16),
							    tally_of((char *)name) }));
	}
}

static uint64_t value_of(uint8_t reg)
{
	return reg < ARRAY_SIZE(tracee.registers) ? tracee.registers[reg] : 0;
}

/* Of the block that the next instruction touches; NULL if there is none. */
static struct tally *touched_owner(void)
{
	uint64_t link_pc = tracee.ip - tracee.bias, address;
	size_t count =
		dwi_count_at_most(listing.items, listing.count, sizeof(struct listed), link_pc);
	const struct listed *listed = count ? &listing.items[count - 1] : NULL;
	const char *text = listed && listed->address == link_pc ? intel_mnemonic(listed->text) : "";
	struct memory_operand memory;

	if (!listed || !strchr(text, '[') || is_among(text, "lea nop"))
		return NULL;
	memory = intel_address(text, tracee.ip + listed->length);
	address =
		value_of(memory.base) + value_of(memory.index) * memory.scale + memory.displacement;
	VEC_FOR_EACH(block, &blocks)
		if (address >= block->start && address < block->end)
			return block->tally;
	return NULL;
}

/* Returns whether an owner was named, which must be the right one. */
static bool judge_owner(struct tally *truth, struct dwt_sample sample)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	size_t length = strlen(truth->name);

	cr_assert_eq(dwt_resolve_sample(tracee.context, &sample, &access), DWT_OK);
	if (!access.owner)
		return false;
	cr_assert(strncmp(access.owner->name, truth->name, length) == 0 &&
			  (!access.owner->name[length] || access.owner->name[length] == '['),
		  "0x%" PRIx64 " touches %s, not %s", access.link_pc, truth->name,
		  access.owner->name);
	truth->parts |= 1U << access.owner->part;
	return true;
}

static void step_through(const char *fixture, size_t owner_count, unsigned least_percent)
{
	const char *path = fixture_path("owners/%s", fixture);
	struct listed listed;
	size_t seen = 0;

	require_tool("objdump");
	for (char *lines = (char *)output_of(INTEL_OBJDUMP " '%s'", path);
	     next_listed(&lines, &listed);)
		cr_assert(VEC_PUSH(&listing, listed));
	start_tracee(path, &tracee);
	read_blocks(path);
	do {
		struct tally *truth = touched_owner();

		if (!truth)
			continue;
		truth->accesses++;
		truth->named_by_code += judge_owner(truth, sample_tracee(&tracee, DWT_SKID_NONE));
		truth->named +=
			judge_owner(truth, sample_tracee_stack(&tracee, DWT_SKID_NONE, STACK_SIZE));
	} while (step_tracee(&tracee));
	end_tracee(&tracee);
	for (const struct tally *tally = tallies; *tally->name; tally++, seen++)
		cr_expect(tally->accesses && 100 * tally->named >= least_percent * tally->accesses,
			  "%s: %s is named in %zu of %zu accesses", fixture, tally->name,
			  tally->named, tally->accesses);
	cr_expect_eq(seen, owner_count);
}

static void check_c(const char *variant)
{
	/* Half of the walks over two of the lists cannot tell which it is. */
	step_through(format("linked.%s", variant), 10, 50);
	cr_expect_eq(tally_of("spare")->named_by_code, tally_of("spare")->accesses);
	cr_expect_eq(tally_of("table.hash")->named_by_code, tally_of("table.hash")->accesses);
	cr_expect_eq(tally_of("state.passed")->named_by_code, 0);
	cr_expect_eq(tally_of("state.passed")->named, tally_of("state.passed")->accesses);
}

static void expect_parts(const char *owner, unsigned parts)
{
	cr_expect_eq(tally_of(owner)->parts, parts, "%s has the parts %#x", owner,
		     tally_of(owner)->parts);
}

#define ELEMENTS (1U << DWT_PART_ELEMENTS)
#define NODES (1U << DWT_PART_NODES)
#define BUCKETS (1U << DWT_PART_BUCKETS)
#define COUNTS (1U << DWT_PART_COUNTS)

static void check_cxx(const char *variant)
{
	step_through(format("containers.%s", variant), 13, 80);
	expect_parts("Market.quotes", ELEMENTS | NODES | BUCKETS);
	expect_parts("Market.waiting", ELEMENTS | NODES);
	expect_parts("Market.volumes", ELEMENTS);
	expect_parts("Market.broker", ELEMENTS | COUNTS);
}

Test(owners, c_by_gcc)
{
	check_c("gcc-O2");
}

Test(owners, c_by_gcc_at_its_boldest)
{
	check_c("gcc-O3");
}

Test(owners, c_by_clang)
{
	check_c("clang-O2");
}

Test(owners, libstdcxx_by_gcc)
{
	check_cxx("gcc-O2");
}

Test(owners, libstdcxx_by_clang)
{
	check_cxx("clang19-O2");
}

Test(owners, libcxx)
{
	check_cxx("clang19-O2-libcxx");
}

Test(owners, rust)
{
	step_through("collections.rustc-O2", 7, 80);
	expect_parts("fixture::Shop.orders", ELEMENTS | BUCKETS);
	expect_parts("fixture::Shop.levels", ELEMENTS | NODES);
	expect_parts("fixture::Shop.stock", ELEMENTS);
}
