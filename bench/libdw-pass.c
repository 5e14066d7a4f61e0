/* The floor for reading a whole file: bare libdw visits each DIE and decodes each location. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static size_t dies, locations;

static void read_locations(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *operations;
	size_t length;
	ptrdiff_t offset = 0;

	if (!dwarf_attr(die, DW_AT_location, &attribute))
		return;
	while ((offset = dwarf_getlocations(&attribute, offset, &base, &start, &end, &operations,
					    &length)) > 0)
		locations++;
}

static void visit_children(Dwarf_Die *parent)
{
	Dwarf_Die die;

	if (dwarf_child(parent, &die) != 0)
		return;
	do {
		dies++;
		read_locations(&die);
		visit_children(&die);
	} while (dwarf_siblingof(&die, &die) == 0);
}

int main(int argc, char **argv)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;
	Dwarf *dwarf;
	int fd;

	if (argc != 2)
		errx(2, "usage: libdw-pass ELF");
	fd = open(argv[1], O_RDONLY);
	if (fd < 0)
		err(EXIT_FAILURE, "%s", argv[1]);
	dwarf = dwarf_begin(fd, DWARF_C_READ);
	if (!dwarf)
		errx(EXIT_FAILURE, "%s: %s", argv[1], dwarf_errmsg(-1));
	while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
		visit_children(&root);
	printf("%zu DIEs, %zu locations\n", dies, locations);
	dwarf_end(dwarf);
	return EXIT_SUCCESS;
}
