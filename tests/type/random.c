/* For random structs, a compiled read of each member resolves to that member. */
#include <criterion/criterion.h>
#include <string.h>

#include "support/accesses.h"
#include "support/layouts.h"
#include "support/support.h"

enum {
	RANDOM_OBJECTS = 16
};

static const char *without_indexes(const char *path)
{
	char *plain = format("%s", path), *end = plain;

	for (; *path; path++) {
		*end++ = *path;
		if (*path == '[')
			path = strchr(path, ']') - 1;
	}
	*end = '\0';
	return plain;
}

static bool is_object(const struct leaf *leaf)
{
	return strcmp(leaf->path, "-") == 0;
}

/* Whether a leaf of another union arm has bits in the bytes that the access reads. */
static bool has_rival(const struct leaf *object, const struct leaf *end, uint64_t low,
		      uint64_t high)
{
	for (const struct leaf *one = object + 1; one < end; one++)
		for (const struct leaf *other = one + 1; other < end; other++)
			if (MAX(MAX(one->first_bit, other->first_bit), low * 8) <
			    MIN(MIN(one->first_bit + one->bit_count,
				    other->first_bit + other->bit_count),
				high * 8))
				return true;
	return false;
}

static bool lists(const struct dwt_access *access, const struct leaf *leaf)
{
	for (const char *const *name = access->members; name && *name; name++)
		if (strcmp(*name, without_indexes(leaf->path)) == 0)
			return true;
	return false;
}

/* Returns whether the code alone tells which member is meant, so that it had to be named. */
static bool check_access(const struct dwt_access *access, const struct leaf *object,
			 const struct leaf *end, const struct leaf *leaf)
{
	uint64_t low = (uint64_t)access->displacement;
	bool is_right = access->type && dwt_type_size(access->type) * 8 == object->bit_count;
	bool is_clear = !has_rival(object, end, low, low + access->size);

	/* The first word of a packed bit-field in two words may be listed with its neighbours. */
	if (access->size == sizeof(uint64_t) &&
	    leaf->first_bit + leaf->bit_count > (low + access->size) * 8 && lists(access, leaf))
		is_clear = false;
	if (is_right && is_clear)
		is_right = access->member && !access->members &&
			   strcmp(access->member, without_indexes(leaf->path)) == 0;
	if (is_right && is_clear && access->bit_size)
		is_right = access->offset * 8 + access->bit_offset == leaf->first_bit &&
			   access->bit_size == leaf->bit_count;
	else if (is_right && is_clear)
		is_right = access->offset * 8 == leaf->first_bit && leaf->bit_count % 8 == 0;
	if (!is_right)
		cr_expect_fail("%s.%s, %lu bits at %lu: %s", leaf->variable, leaf->path,
			       leaf->bit_count, leaf->first_bit, describe_access(access));
	return is_clear;
}

static size_t check_reader(struct dwt_module *module, size_t line, const struct leaf *object,
			   const struct leaf *end, const struct leaf *leaf)
{
	struct accesses found = accesses_of(module, format("read_%zu", line));
	size_t clear = 0, reads = 0;

	for (size_t i = 0; i < found.count; i++) {
		if (found.items[i].reason == DWT_REASON_STACK_OPERATION)
			continue;
		reads++;
		clear += check_access(&found.items[i], object, end, leaf);
	}
	free(found.items);
	if (!reads)
		cr_expect_fail("no access to %s.%s", leaf->variable, leaf->path);
	return clear;
}

static void check_random_structs(const char *compiler, const char *options, uint64_t seed)
{
	const char *program = compile_random_structs(
		compiler, format("-O1 -DWITH_READERS %s", options), seed, RANDOM_OBJECTS);
	struct dwt_context *context = create_context(NULL);
	struct dwt_module *module = open_module(context, program);
	struct leaves leaves = read_leaves(program);
	const struct leaf *last = leaves.items + leaves.count;
	size_t clear = 0;

	for (const struct leaf *object = leaves.items, *end; object < last; object = end) {
		for (end = object + 1; end < last && !is_object(end);)
			end++;
		for (const struct leaf *leaf = object + 1; leaf < end; leaf++)
			clear += check_reader(module, leaf - leaves.items + 1, object, end, leaf);
	}
	cr_assert_gt(clear, RANDOM_OBJECTS);
	free(leaves.items);
	dwt_context_destroy(context);
}

Test(random, members_read_by_gcc)
{
	check_random_structs("gcc", "-gdwarf-4", 100);
	check_random_structs("gcc", "-gdwarf-5", 200);
}

Test(random, members_read_by_clang)
{
	check_random_structs("clang", "-gdwarf-4", 300);
	check_random_structs("clang", "-gdwarf-5 -glldb", 400);
}
