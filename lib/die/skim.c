#include "die/skim.h"

#include "die/internal.h"

enum {
	BYTES_KEPT = 2 << 20, /* of abbreviations: those of the last tens of units */
	MAX_ORIGINS = 16,     /* as in libdw */
	BYTES_AHEAD = 2048,
	CACHE_LINE = 64,
};

void dwi_skimmer_free(struct skimmer *skimmer)
{
	struct abbreviation_table *table;

	for (size_t cursor = 0; (table = dwi_map_next(&skimmer->tables, &cursor));)
		dwi_map_free(&table->by_code);
	dwi_map_free(&skimmer->tables);
	dwi_map_free(&skimmer->units);
	dwi_arena_free(&skimmer->arena);
	skimmer->file = NULL;
}

static enum dwt_status find_table(struct skimmer *skimmer, Dwarf_Die *root, uint64_t offset,
				  struct form_sizes sizes, struct abbreviation_table **table)
{
	Dwarf *file = dwarf_cu_getdwarf(root->cu);
	struct reader unread;
	uint64_t key;

	if (skimmer->file != file)
		TRY(dwi_die_read_section(root, "debug_abbrev", &skimmer->abbreviations));
	skimmer->file = file;
	unread = skimmer->abbreviations;
	if (!dwi_read_bytes(&unread, offset))
		return DWT_MALFORMED;
	key = dwi_hash_word(dwi_hash_bytes(&sizes, sizeof(sizes)), (uintptr_t)unread.next);
	*table = dwi_map_get(&skimmer->tables, key);
	if (*table)
		return DWT_OK;
	*table = dwi_arena_alloc(&skimmer->arena, 1, sizeof(**table));
	if (!*table || !dwi_map_put(&skimmer->tables, key, *table))
		return DWT_NO_MEMORY;
	(*table)->sizes = sizes;
	dwi_list_form_sizes(&(*table)->sizes);
	(*table)->unread = unread;
	return DWT_OK;
}

/* The header states a length, and libdw knows whether the section has that much. */
static enum dwt_status find_bounds(Dwarf_Die *root, uint8_t offset_size, struct raw_unit *unit)
{
	size_t header_size = dwarf_cuoffset(root);
	struct reader header;
	uint64_t length;
	Dwarf_Die last;

	unit->start = (const uint8_t *)root->addr - header_size;
	header = dwi_reader(unit->start, header_size, dwi_die_is_big_endian(root));
	length = dwi_read_u32(&header);
	if (offset_size == sizeof(uint64_t))
		length = dwi_read_u64(&header);
	if (header.failed || length > UINTPTR_MAX - (uintptr_t)header.next)
		return DWT_MALFORMED;
	unit->end = header.next + length;
	if (!dwarf_die_addr_die(dwarf_cu_getdwarf(root->cu), (void *)(unit->end - 1), &last) ||
	    last.cu != root->cu)
		return DWT_MALFORMED;
	return DWT_OK;
}

static enum dwt_status find_unit(struct skimmer *skimmer, Dwarf_CU *cu,
				 const struct raw_unit **unit)
{
	struct raw_unit draft = { .skimmer = skimmer, .cu = cu }, *kept;
	struct form_sizes sizes = { 0 };
	Dwarf_Half version;
	Dwarf_Off offset;
	Dwarf_Die root;

	*unit = dwi_map_get(&skimmer->units, (uintptr_t)cu);
	if (*unit)
		return DWT_OK;
	if (!dwarf_cu_die(cu, &root, &version, &offset, &sizes.address, &sizes.offset, NULL, NULL))
		return DWT_MALFORMED;
	sizes.reference = version == 2 ? sizes.address : sizes.offset;
	TRY(find_bounds(&root, sizes.offset, &draft));
	TRY(find_table(skimmer, &root, offset, sizes, &draft.table));
	*unit = kept = dwi_arena_copy(&skimmer->arena, &draft, sizeof(draft));
	return kept && dwi_map_put(&skimmer->units, (uintptr_t)cu, kept) ? DWT_OK : DWT_NO_MEMORY;
}

/* The position must lie within the unit, or at its end. */
static inline struct reader reader_at(const struct raw_unit *unit, const uint8_t *position)
{
	return dwi_reader(position, unit->end - position, unit->table->unread.big_endian);
}

/* DWT_NOT_FOUND where a list of siblings ends; die->end is then what follows the list. */
static inline enum dwt_status read_die(const struct raw_unit *unit, const uint8_t *position,
				       struct raw_die *die)
{
	struct reader reader = reader_at(unit, position);
	uint64_t code = dwi_read_leb128(&reader, false);

	die->start = position;
	die->values = reader.next;
	die->unit = unit;
	die->end = code ? NULL : reader.next;
	if (!code)
		return DWT_NOT_FOUND;
	die->abbreviation = code < ONE_BYTE_CODES ? unit->table->by_small_code[code] : NULL;
	if (!die->abbreviation)
		TRY(dwi_find_abbreviation(unit->table, &unit->skimmer->arena, code,
					  &die->abbreviation));
	return die->abbreviation->fixed_size <= reader.left ? DWT_OK : DWT_MALFORMED;
}

static enum dwt_status read_from_libdw(const struct raw_unit *unit, const Dwarf_Die *die,
				       struct raw_die *raw)
{
	const uint8_t *position = die->addr;
	enum dwt_status status;

	if (position < unit->start || position >= unit->end)
		return DWT_MALFORMED;
	raw->depth = 0;
	status = read_die(unit, position, raw);
	return status == DWT_NOT_FOUND ? DWT_MALFORMED : status;
}

enum dwt_status dwi_skim_start(struct skimmer *skimmer, Dwarf_Die *die, struct raw_die *raw)
{
	const struct raw_unit *unit;

	if (skimmer->arena.total > BYTES_KEPT)
		dwi_skimmer_free(skimmer);
	TRY(find_unit(skimmer, die->cu, &unit));
	return read_from_libdw(unit, die, raw);
}

static inline void skip_attribute(const struct raw_die *die, const struct attribute_form *attribute,
				  struct reader *reader)
{
	if (attribute->size == SIZE_VARIES)
		dwi_skip_value(&die->unit->table->sizes, attribute->form, reader);
	else
		dwi_read_bytes(reader, attribute->size);
}

/* Where the DIE's first child or its sibling starts; NULL if it is damaged. */
static inline const uint8_t *past_values(const struct raw_die *die)
{
	const struct abbreviation *abbreviation = die->abbreviation;
	const uint8_t *position = die->values + abbreviation->fixed_size;
	struct reader reader;

	if (abbreviation->fixed_count == abbreviation->count)
		return position;
	reader = reader_at(die->unit, position);
	for (uint32_t i = abbreviation->fixed_count; i < abbreviation->count; i++)
		skip_attribute(die, &abbreviation->attributes[i], &reader);
	return reader.failed ? NULL : reader.next;
}

Dwarf_Attribute *dwi_raw_attr(const struct raw_die *die, unsigned name, Dwarf_Attribute *attribute)
{
	const struct attribute_form *next = die->abbreviation->attributes;
	struct reader reader = reader_at(die->unit, die->values), after;

	if (!dwi_raw_has(die, name))
		return NULL;
	for (; next->name != name; next++)
		skip_attribute(die, next, &reader);
	after = reader;
	skip_attribute(die, next, &after);
	if (after.failed)
		return NULL;
	attribute->code = name;
	attribute->cu = die->unit->cu;
	attribute->form =
		next->form == DW_FORM_indirect ? dwi_read_leb128(&reader, false) : next->form;
	attribute->valp = (unsigned char *)reader.next;
	if (next->form == DW_FORM_implicit_const)
		attribute->valp = (unsigned char *)dwi_implicit_value(
			die->abbreviation, next - die->abbreviation->attributes);
	return attribute;
}

/* Where DW_AT_sibling leads, which must be forwards and within the unit; NULL if it does not. */
static inline const uint8_t *sibling_of(const struct raw_die *die)
{
	const struct raw_unit *unit = die->unit;
	Dwarf_Attribute link;
	Dwarf_Die sibling;
	uint64_t offset;

	if (die->abbreviation->sibling_offset >= 0) {
		struct reader value =
			reader_at(unit, die->values + die->abbreviation->sibling_offset);

		offset = dwi_read_u32(&value);
	} else if (dwi_raw_attr(die, DW_AT_sibling, &link) && dwarf_formref_die(&link, &sibling)) {
		offset = (uintptr_t)sibling.addr - (uintptr_t)unit->start;
	} else {
		return NULL;
	}
	return offset > (size_t)(die->values - unit->start) &&
			       offset <= (size_t)(unit->end - unit->start)
		       ? unit->start + offset
		       : NULL;
}

static inline enum dwt_status find_end(struct raw_die *die)
{
	if (die->end)
		return DWT_OK;
	if (!die->abbreviation->has_children)
		die->end = past_values(die);
	else if (dwi_raw_has(die, DW_AT_sibling))
		die->end = sibling_of(die);
	else
		return dwi_skim_children(die, NULL, NULL);
	return die->end ? DWT_OK : DWT_MALFORMED;
}

enum dwt_status dwi_raw_find_end(struct raw_die *die)
{
	return find_end(die);
}

/* The processor does not foresee steps of irregular length, and would wait for memory at each. */
static inline void fetch_ahead(const struct raw_die *die)
{
	struct skimmer *skimmer = die->unit->skimmer;
	uintptr_t here = (uintptr_t)die->start, next = skimmer->fetched;

	if (next - here > BYTES_AHEAD + CACHE_LINE)
		next = here;
	/* NOLINTBEGIN(performance-no-int-to-ptr): past the section, a pointer would be undefined.
	 */
	for (; next - here < BYTES_AHEAD; next += CACHE_LINE)
		__builtin_prefetch((const void *)next);
	/* NOLINTEND(performance-no-int-to-ptr) */
	skimmer->fetched = next;
}

enum dwt_status dwi_skim_children(struct raw_die *parent, raw_visitor *visit, void *data)
{
	struct raw_die child = { .end = past_values(parent), .depth = parent->depth + 1 };
	enum dwt_status status = DWT_NOT_FOUND;

	if (!child.end)
		return DWT_MALFORMED;
	if (child.depth > DIE_MAX_DEPTH)
		return DWT_LIMIT_EXCEEDED;
	while (parent->abbreviation->has_children &&
	       (status = read_die(parent->unit, child.end, &child)) == DWT_OK) {
		fetch_ahead(&child);
		if (visit)
			TRY(visit(data, &child));
		TRY(find_end(&child));
	}
	if (status == DWT_NOT_FOUND)
		parent->end = child.end;
	return dwi_optional(status);
}

static bool succeeded(const struct raw_die *die, enum dwt_status status)
{
	die->unit->skimmer->lacked_memory |= status == DWT_NO_MEMORY;
	return status == DWT_OK;
}

int dwi_raw_first_tag(const struct raw_die *parent)
{
	const uint8_t *position = parent->abbreviation->has_children ? past_values(parent) : NULL;
	struct raw_die child;

	return position && succeeded(parent, read_die(parent->unit, position, &child))
		       ? dwi_raw_tag(&child)
		       : 0;
}

struct unit_skim {
	struct map *imported;
	raw_visitor *visit;
	void *data;
};

static enum dwt_status visit_or_import(void *data, struct raw_die *die)
{
	struct unit_skim *skim = data;
	struct raw_die root;
	enum dwt_status status;

	if (dwi_raw_tag(die) != DW_TAG_imported_unit)
		return skim->visit(skim->data, die);
	status = dwi_raw_follow(die, DW_AT_import, &root);
	TRY(status == DWT_NOT_FOUND ? DWT_MALFORMED : status);
	if (dwi_map_get(skim->imported, (uintptr_t)root.unit->cu))
		return DWT_OK;
	if (!dwi_map_put(skim->imported, (uintptr_t)root.unit->cu, root.unit->cu))
		return DWT_NO_MEMORY;
	root.depth = die->depth;
	return dwi_skim_children(&root, visit_or_import, skim);
}

enum dwt_status dwi_skim_unit(struct skimmer *skimmer, Dwarf_Die *root, struct map *imported,
			      raw_visitor *visit, void *data)
{
	struct unit_skim skim = { imported, visit, data };
	enum dwt_status status;
	struct raw_die raw;

	TRY(dwi_skim_start(skimmer, root, &raw));
	skimmer->lacked_memory = false;
	status = imported ? dwi_skim_children(&raw, visit_or_import, &skim)
			  : dwi_skim_children(&raw, visit, data);
	return skimmer->lacked_memory ? DWT_NO_MEMORY : status;
}

enum dwt_status dwi_raw_follow(const struct raw_die *die, unsigned name, struct raw_die *target)
{
	const struct raw_unit *unit = die->unit;
	Dwarf_Attribute reference;
	Dwarf_Die found;

	if (!dwi_raw_has(die, name))
		return DWT_NOT_FOUND;
	if (!dwi_raw_attr(die, name, &reference) || !dwarf_formref_die(&reference, &found))
		return DWT_MALFORMED;
	if (found.cu != unit->cu)
		TRY(find_unit(unit->skimmer, found.cu, &unit));
	return read_from_libdw(unit, &found, target);
}

enum dwt_status dwi_raw_get_origin(const struct raw_die *die, struct raw_die *origin)
{
	return dwi_raw_follow(die,
			      dwi_raw_has(die, DW_AT_abstract_origin) ? DW_AT_abstract_origin
								      : DW_AT_specification,
			      origin);
}

/* Replaces the DIE by the first of itself and its origins that has the attribute. */
static enum dwt_status find_giver(struct raw_die *die, unsigned name)
{
	for (unsigned links = 0; !dwi_raw_has(die, name); links++)
		TRY(links < MAX_ORIGINS ? dwi_raw_get_origin(die, die) : DWT_MALFORMED);
	return DWT_OK;
}

const char *dwi_raw_string(const struct raw_die *die, unsigned name)
{
	struct raw_die giver = *die;
	Dwarf_Attribute attribute;

	return succeeded(die, find_giver(&giver, name))
		       ? dwarf_formstring(dwi_raw_attr(&giver, name, &attribute))
		       : NULL;
}

enum dwt_status dwi_raw_get_real_type(const struct raw_die *die, struct raw_die *type)
{
	*type = *die;
	for (unsigned links = 0; links < DIE_MAX_LINKS; links++) {
		TRY(find_giver(type, DW_AT_type));
		TRY(dwi_raw_follow(type, DW_AT_type, type));
		TRY(dwi_optional(dwi_raw_follow(type, DW_AT_signature, type)));
		if (!dwi_tag_is_alias(dwi_raw_tag(type)))
			return DWT_OK;
	}
	return DWT_MALFORMED;
}
