/* Opening the fixtures of testdata/die, and finding things in them. */
#ifndef DWT_TESTS_DIE_FIXTURE_H
#define DWT_TESTS_DIE_FIXTURE_H

#include <criterion/criterion.h>
#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include <dwtype/die.h>

#include "support/support.h"

struct fixture {
	const char *path;
	int fd;
	Elf *elf;
	Dwarf *dwarf; /* NULL if the file has none */
};

/* The one that is open: tests take one at a time, and a failure names it. */
extern struct fixture fixture;

void open_fixture(const char *path);
void close_fixture(void);

/*
 * Opens the build of "plain" or "classes" with that index in place of the last; false past the end.
 */
bool open_variant(const char *program, size_t index);

#define FOR_EACH_BUILD(program) for (size_t variant = 0; open_variant(program, variant); variant++)

/* Whether the name of the open fixture has this part, such as "O2". */
bool built_with(const char *word);

/* The DIE with that tag (0 for any) and name, preferring one with a location or code. */
Dwarf_Die die_named(int tag, const char *name);
Dwarf_Die function_named(const char *name);
Dwarf_Die child_named(Dwarf_Die *parent, const char *name);

/* The declared type of a variable. */
Dwarf_Die type_of(const char *variable);

Dwarf_Die unit_at(uint64_t pc);
GElf_Sym symbol_named(const char *name);
uint64_t address_of(const char *symbol);

/* The number of the first line in a source of testdata/die that holds the text. */
uint32_t line_of(const char *source, const char *text);

/* What follows the last slash. */
const char *file_name(const char *path);

/* Frees a returned string, and gives a copy that lasts as long as the test. */
const char *take(char *text);
const char *spelled(Dwarf_Die *type);
const char *qualified(Dwarf_Die die);

void check_number(uint64_t actual, uint64_t expected, const char *what, int line);
void check_text(const char *actual, const char *expected, const char *what, int line);

#define CHECK_EQ(actual, expected) check_number(actual, expected, #actual, __LINE__)
#define CHECK_TEXT(actual, expected) check_text(actual, expected, #actual, __LINE__)
#define CHECK(condition) CHECK_EQ(!!(condition), true)
#define CHECK_OK(call) CHECK_EQ(call, DWT_OK)

#endif
