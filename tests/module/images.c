#include "module/images.h"

#include <string.h>

#include "base/vec.h"

struct environment env;
const char *warnings = "";

static VEC(struct image *) images;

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
	VEC_FOR_EACH(image, &images)
		dwi_image_close(*image);
	VEC_FREE(&images);
	dwi_environment_free(&env);
}

void expect_text(const char *text, const char *part)
{
	cr_assert(text && strstr(text, part), "\"%s\" lacks \"%s\"", text ? text : "(null)", part);
}

struct image *adopt(struct image *image)
{
	cr_assert(VEC_PUSH(&images, image));
	return image;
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

	cr_assert_eq(dwi_image_find_function(image, address, &function), DWT_OK, "%s: %#lx",
		     dwi_image_info(image)->path, address);
	return function;
}

const char *die_name(const struct function *function)
{
	Dwarf_Die die = function->die;

	return function->has_die && dwarf_diename(&die) ? dwarf_diename(&die) : "";
}

Dwarf_Die unit_of(struct image *image, const char *function)
{
	const struct function *found = function_at(image, address_of(image, function));
	Dwarf_Die die = found->die, unit;

	cr_assert(found->has_die && dwarf_diecu(&die, &unit, NULL, NULL));
	return unit;
}

struct global expect_global(struct image *image, Dwarf_Die *unit, enum data_space space,
			    uint64_t address, const char *name)
{
	const char *path = dwi_image_info(image)->path;
	struct global global;

	cr_assert_eq(dwi_image_find_global(image, unit, space, address, &global), DWT_OK, "%s: %s",
		     path, name);
	cr_assert(global.has_die, "%s: %s has no DIE", path, name);
	cr_assert_str_eq(dwarf_diename(&global.die), name, "%s: %s, not %s", path,
			 dwarf_diename(&global.die), name);
	return global;
}
