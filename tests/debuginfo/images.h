/* What the tests of lib/elf and lib/debuginfo share. Images are closed when the test ends. */
#ifndef DWT_TESTS_DEBUGINFO_IMAGES_H
#define DWT_TESTS_DEBUGINFO_IMAGES_H

#include <criterion/criterion.h>

#include "debuginfo/dwarf/info.h"
#include "support/support.h"

#define EXPECT_OK(call) cr_assert_eq(call, DWT_OK, "%s: %s", #call, env.error)
#define FOR_EACH_NAME(name, ...)                                                                   \
	for (const char *const *name##s = (const char *const[]){ __VA_ARGS__, NULL }, *(name);     \
	     ((name) = *name##s); name##s++)

extern struct environment env;

/* All warnings so far, a line each. */
extern const char *warnings;

void set_up(void);
void tear_down(void);

void expect_text(const char *text, const char *part);

/* Opens the image's debug information, and has both closed when the test ends. */
struct image *adopt(struct image *image);

/* Of an adopted image. */
struct debuginfo *debuginfo_for(const struct image *image);

struct image *open_image(const char *path);

/* The fixture of that name in testdata/module. */
const char *module_fixture(const char *name);

/* The address of a symbol, according to nm; for an object file, according to the image. */
uint64_t address_of(struct image *image, const char *symbol);

const struct function *function_at(struct image *image, uint64_t address);

/* The name of the function's DIE; "" if it has none. */
const char *die_name(const struct function *function);

/* An entry in the unit of that function. */
struct debug_entry unit_of(struct image *image, const char *function);

/* The variable at address, which must have a DIE of that name. */
struct global expect_global(struct image *image, const struct debug_entry *unit,
			    enum data_space space, uint64_t address, const char *name);

#endif
