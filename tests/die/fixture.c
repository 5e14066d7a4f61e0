#include "die/fixture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct fixture fixture;

void open_fixture(const char *path)
{
	close_fixture();
	elf_version(EV_CURRENT);
	fixture.path = path;
	fixture.fd = open(path, O_RDONLY);
	fixture.elf = elf_begin(fixture.fd, ELF_C_READ_MMAP, NULL);
	cr_assert_not_null(fixture.elf, "cannot read %s", path);
	fixture.dwarf = dwarf_begin_elf(fixture.elf, DWARF_C_READ, NULL);
}

void close_fixture(void)
{
	if (!fixture.elf)
		return;
	dwarf_end(fixture.dwarf);
	elf_end(fixture.elf);
	close(fixture.fd);
	fixture = (struct fixture){ 0 };
}

bool open_variant(const char *program, size_t index)
{
	/* Those that need the rarest tools come last, as a missing one skips the rest of a test. */
	static const struct {
		const char *name, *only_of;
	} variants[] = {
		{ "gcc-O0-dwarf4", NULL },
		{ "gcc-O0-dwarf5", NULL },
		{ "gcc-O2-dwarf4", NULL },
		{ "gcc-O2-dwarf5", NULL },
		{ "gcc-O2-dwarf2", NULL },
		{ "gcc-O2-dwarf3", "plain" },
		{ "gcc-O2-dwarf64", "plain" },
		{ "gcc-O2-debugframe", "plain" },
		{ "gcc-O2-dwarf4-split", "plain" },
		{ "gcc-O2-dwarf5-split", NULL },
		{ "gcc-O2-dwarf4-types", "classes" },
		{ "gcc-O2-lto", NULL },
		{ "clang-O0-dwarf4", NULL },
		{ "clang-O0-dwarf5", NULL },
		{ "clang-O2-dwarf4", NULL },
		{ "clang-O2-dwarf5", NULL },
		{ "clang-O2-split", "plain" },
		{ "clang-O2-dwarf4-split", "classes" },
		{ "clang-O2-types", "classes" },
		{ "clang-O2-split-types", "classes" },
		{ "clang-O2-lto-lld", NULL },
		{ "gcc-O2-dwz", NULL },
		{ "clang19-O2", NULL },
	};

	close_fixture();
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		if ((!variants[i].only_of || strcmp(variants[i].only_of, program) == 0) &&
		    index-- == 0) {
			open_fixture(fixture_path("die/%s.%s", program, variants[i].name));
			return true;
		}
	}
	return false;
}

const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool built_with(const char *word)
{
	return strstr(file_name(fixture.path), word);
}

struct search {
	int tag;
	const char *name;
	Dwarf_Die found;
};

static enum dwt_die_search judge(void *data, Dwarf_Die *die)
{
	struct search *search = data;
	bool is_concrete;

	if ((search->tag && dwarf_tag(die) != search->tag) ||
	    !dwt_die_compare_name(die, search->name))
		return DWT_SEARCH_BOTH;
	is_concrete = dwarf_hasattr(die, DW_AT_location) || dwarf_hasattr(die, DW_AT_low_pc) ||
		      dwarf_hasattr(die, DW_AT_ranges);
	if (is_concrete || !search->found.addr || dwarf_hasattr(&search->found, DW_AT_declaration))
		search->found = *die;
	return is_concrete ? DWT_SEARCH_FOUND : DWT_SEARCH_BOTH;
}

static enum dwt_status search_below(void *data, Dwarf_Die *root)
{
	Dwarf_Die found;

	if (dwarf_tag(root) == DW_TAG_compile_unit)
		judge(data, root);
	return dwt_die_find_child(root, judge, data, &found) == DWT_OK ? DWT_STOP : DWT_OK;
}

Dwarf_Die die_named(int tag, const char *name)
{
	struct search search = { .tag = tag, .name = name };

	dwt_cu_walk(fixture.dwarf, search_below, &search);
	cr_assert_not_null(search.found.addr, "%s has no %s", fixture.path, name);
	return search.found;
}

Dwarf_Die function_named(const char *name)
{
	return die_named(DW_TAG_subprogram, name);
}

Dwarf_Die child_named(Dwarf_Die *parent, const char *name)
{
	struct search search = { .name = name };

	search_below(&search, parent);
	cr_assert_not_null(search.found.addr, "%s has no %s", fixture.path, name);
	return search.found;
}

Dwarf_Die type_of(const char *variable)
{
	Dwarf_Die die = die_named(DW_TAG_variable, variable);

	CHECK_OK(dwt_die_get_type(&die, &die));
	return die;
}

Dwarf_Die unit_at(uint64_t pc)
{
	Dwarf_Die unit;

	CHECK_OK(dwt_cu_find_by_pc(fixture.dwarf, pc, &unit));
	return unit;
}

GElf_Sym symbol_named(const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Sym symbol = { 0 };
	GElf_Shdr header;

	while ((section = elf_nextscn(fixture.elf, section))) {
		if (gelf_getshdr(section, &header)->sh_type != SHT_SYMTAB)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
			if (strcmp(elf_strptr(fixture.elf, header.sh_link, symbol.st_name), name) ==
			    0)
				return symbol;
	}
	cr_assert_fail("%s has no symbol %s", fixture.path, name);
	return symbol;
}

uint64_t address_of(const char *symbol)
{
	return symbol_named(symbol).st_value;
}

uint32_t line_of(const char *source, const char *text)
{
	const char *start = read_file(source_path(format("testdata/die/%s", source)), NULL);
	const char *found = strstr(start, text);
	uint32_t line = 1;

	cr_assert_not_null(found, "%s lacks %s", source, text);
	for (; start < found; start++)
		line += *start == '\n';
	return line;
}

const char *take(char *text)
{
	const char *copy = format("%s", text);

	free(text);
	return copy;
}

const char *spelled(Dwarf_Die *type)
{
	char *text = NULL;

	CHECK_OK(dwt_die_get_typename_from_type(type, &text));
	return take(text);
}

const char *qualified(Dwarf_Die die)
{
	char *text = NULL;

	CHECK_OK(dwt_die_get_qualified_name(&die, &text));
	return take(text);
}

void check_number(uint64_t actual, uint64_t expected, const char *what, int line)
{
	if (actual != expected)
		cr_assert_fail("%s, line %d: %s is %" PRId64 ", not %" PRId64, fixture.path, line,
			       what, (int64_t)actual, (int64_t)expected);
}

void check_text(const char *actual, const char *expected, const char *what, int line)
{
	if (!actual || strcmp(actual, expected) != 0)
		cr_assert_fail("%s, line %d: %s is \"%s\", not \"%s\"", fixture.path, line, what,
			       actual ? actual : "(null)", expected);
}
