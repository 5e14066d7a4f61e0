#include "debuginfo/images.h"

#include <string.h>

#include "base/vec.h"

struct environment env;
const char *warnings = "";

static struct type_table types = { .env = &env };
static VEC(struct debuginfo *) opened;

static void note_warning(void *data, const char *message)
{
	(void)data;
	warnings = format("%s%s\n", warnings, message);
}

void set_up(void)
{
	env.options.warn = note_warning;
}

void tear_down(void)
{
	VEC_FOR_EACH(debuginfo, &opened) {
		struct image *image = dwi_debuginfo_image(*debuginfo);

		dwi_debuginfo_close(*debuginfo);
		dwi_image_close(image);
	}
	VEC_FREE(&opened);
	dwi_types_free(&types);
	dwi_environment_free(&env);
}

void expect_text(const char *text, const char *part)
{
	cr_assert(text && strstr(text, part), "\"%s\" lacks \"%s\"", text ? text : "(null)", part);
}

struct image *adopt(struct image *image)
{
	struct debuginfo *debuginfo;

	EXPECT_OK(dwi_debuginfo_open(image, &types, &debuginfo));
	cr_assert(VEC_PUSH(&opened, debuginfo));
	return image;
}

struct debuginfo *debuginfo_for(const struct image *image)
{
	VEC_FOR_EACH(debuginfo, &opened)
		if (dwi_debuginfo_image(*debuginfo) == image)
			return *debuginfo;
	cr_assert_fail("the image was not adopted");
	return NULL;
}

struct image *open_image(const char *path)
{
	struct image *image;

	EXPECT_OK(dwi_image_open(&env, path, &image));
	return adopt(image);
}

const char *module_fixture(const char *name)
{
	return fixture_path("module/%s", name);
}

uint64_t address_of(struct image *image, const char *symbol)
{
	struct symbol found;

	if (!dwi_image_info(image)->is_relocatable)
		return symbol_address(dwi_image_info(image)->path, symbol);
	cr_assert_eq(dwi_image_find_symbol_named(image, symbol, &found), DWT_OK, "%s", symbol);
	return found.address;
}

const struct function *function_at(struct image *image, uint64_t address)
{
	const struct function *function;

	cr_assert_eq(dwi_find_function(debuginfo_for(image), address, &function), DWT_OK,
		     "%s: %#lx", dwi_image_info(image)->path, address);
	return function;
}

const char *die_name(const struct function *function)
{
	const char *name = function->is_described ? dwi_entry_name(&function->description) : NULL;

	return name ? name : "";
}

struct debug_entry unit_of(struct image *image, const char *function)
{
	const struct function *found = function_at(image, address_of(image, function));

	cr_assert(found->is_described);
	return found->description;
}

struct global expect_global(struct image *image, const struct debug_entry *unit,
			    enum data_space space, uint64_t address, const char *name)
{
	const char *path = dwi_image_info(image)->path;
	struct global global;

	cr_assert_eq(dwi_find_global(debuginfo_for(image), unit, space, address, &global), DWT_OK,
		     "%s: %s", path, name);
	cr_assert(global.is_described, "%s: %s has no DIE", path, name);
	cr_assert_str_eq(dwi_entry_name(&global.description), name, "%s: %s, not %s", path,
			 dwi_entry_name(&global.description), name);
	return global;
}
