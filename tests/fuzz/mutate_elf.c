/* Nothing moves, so most of the file still makes sense, and the change is met deep in the code. */
#include <dwarf.h>
#include <elf.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "fuzz/fuzz.h"

struct part {
	uint8_t *bytes;
	size_t size;
};

/* Not rand(), so that the fuzzer's seed decides all. */
static size_t below(unsigned short random[3], size_t limit)
{
	return nrand48(random) % limit;
}

static unsigned weight_of(const char *name, const Elf64_Shdr *section)
{
	if (strcmp(name, ".debug_info") == 0)
		return 24;
	if (strcmp(name, ".debug_abbrev") == 0 || (section->sh_flags & SHF_EXECINSTR))
		return 8;
	return strncmp(name, ".debug_loc", 10) == 0 ? 4 : 1;
}

static bool holds(struct part file, uint64_t offset, uint64_t size)
{
	return offset <= file.size && size <= file.size - offset;
}

/* The whole file, if its section headers are lost. */
static struct part choose_section(struct part file, unsigned short random[3])
{
	struct part chosen = file;
	Elf64_Shdr section, names;
	Elf64_Ehdr header;
	unsigned total = 1;

	if (file.size < sizeof(header))
		return file;
	memcpy(&header, file.bytes, sizeof(header));
	if (!holds(file, header.e_shoff, header.e_shnum * sizeof(section)) ||
	    header.e_shstrndx >= header.e_shnum)
		return file;
	memcpy(&names, file.bytes + header.e_shoff + header.e_shstrndx * sizeof(names),
	       sizeof(names));
	for (size_t i = 0; i < header.e_shnum; i++) {
		uint8_t *place = file.bytes + header.e_shoff + i * sizeof(section);
		char name[16] = "";
		unsigned weight;

		memcpy(&section, place, sizeof(section));
		if (!section.sh_size || !holds(file, section.sh_offset, section.sh_size))
			continue;
		if (holds(file, names.sh_offset + section.sh_name, sizeof(name)))
			memcpy(name, file.bytes + (names.sh_offset + section.sh_name),
			       sizeof(name) - 1);
		weight = weight_of(name, &section);
		total += weight;
		if (below(random, total) >= weight)
			continue;
		chosen = below(random, 16)
				 ? (struct part){ file.bytes + section.sh_offset, section.sh_size }
				 : (struct part){ place, sizeof(section) };
	}
	return chosen;
}

/* Points what looks like a reference to a DIE where another one points: so types come to nest. */
static void redirect(struct part part, unsigned short random[3])
{
	uint8_t *places[2] = { 0 };
	size_t found = 0;

	for (int tries = 0; part.size > 4 && found < 2 && tries < 200; tries++) {
		uint8_t *place = part.bytes + below(random, part.size - 4);
		uint32_t word;

		memcpy(&word, place, sizeof(word));
		if (word > 12 && word < part.size)
			places[found++] = place;
	}
	if (found == 2)
		memmove(places[0], places[1], 4);
}

static void mutate_part(struct part part, unsigned short random[3])
{
	static const uint64_t extremes[] = { 0,		UINT64_MAX, INT64_MAX,
					     INT64_MIN, INT32_MAX,  1U << 31 };
	static const uint8_t codes[] = {
		DW_FORM_data8,	      DW_FORM_sdata,	     DW_FORM_udata,
		DW_FORM_exprloc,      DW_AT_sibling,	     DW_AT_type,
		DW_AT_specification,  DW_AT_abstract_origin, DW_AT_byte_size,
		DW_AT_bit_size,	      DW_AT_count,	     DW_AT_import,
		DW_TAG_array_type,    DW_TAG_union_type,     DW_TAG_inheritance,
		DW_TAG_typedef,	      DW_TAG_namespace,	     DW_TAG_imported_unit,
		DW_TAG_lexical_block, DW_TAG_variant_part,
	};
	size_t offset = below(random, part.size), room = part.size - offset;
	size_t size = (size_t)1 << below(random, 4), source = below(random, part.size);
	uint8_t *place = part.bytes + offset;

	size = MIN(size, room);
	switch (below(random, 8)) {
	case 0:
		memcpy(place, &extremes[below(random, ARRAY_SIZE(extremes))], size);
		break;
	case 1:
		*place = codes[below(random, ARRAY_SIZE(codes))];
		break;
	case 2:
		memmove(place, part.bytes + source, MIN(MIN(2 * size, room), part.size - source));
		break;
	case 3:
	case 4:
		redirect(part, random);
		break;
	case 5:
		*place += below(random, 9) - 4;
		break;
	default:
		LLVMFuzzerMutate(place, size, size);
	}
}

void mutate_elf(uint8_t *bytes, size_t size, uint64_t seed)
{
	unsigned short random[3] = { 0x330e, seed, seed >> 16 };

	for (size_t count = 1 + below(random, 3); size && count; count--)
		mutate_part(choose_section((struct part){ bytes, size }, random), random);
}
