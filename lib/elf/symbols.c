/* The symbol table, by address and by name. */
#include "elf/internal.h"
#include "lang/kernel.h"

/* Assemblers' own marks, and the padding that the kernel puts before each function. */
static bool is_noise(const struct image *image, const char *name)
{
	return !name[0] || dwi_is_mapping_symbol(image->info.machine, name) ||
	       (name[0] == '.' && name[1] == 'L') ||
	       (image->info.is_kernel && dwi_starts_with(name, KERNEL_PADDING_PREFIX));
}

/* .symtab spells a versioned symbol "name@VERSION". NULL when out of memory. */
static const char *without_version(struct image *image, const char *name)
{
	const char *at = image->info.is_kernel ? NULL : strchr(name, '@');

	return at ? dwi_arena_copy(&image->arena, name, at - name) : name;
}

/* False for a symbol that is no place in the image. */
static bool find_space(struct image *image, const struct elf_symbol *symbol,
		       struct symbol_entry *entry, enum data_space *space)
{
	const struct region *region = dwi_find_region(image, entry->span.low);

	*space = entry->is_thread_local ? SPACE_THREAD : SPACE_STATIC;
	if (!symbol->section && symbol->entry.st_shndx != SHN_ABS) {
		/* An undefined name may be of anything, so it covers all the room that it has. */
		if (!entry->has_size)
			entry->span = dwi_span(entry->span.low, dwi_import_room(image));
		return true;
	}
	if (!symbol->section && !entry->is_typed)
		return false;
	if (dwi_has_zero_based_per_cpu(image) && entry->span.low < image->per_cpu.high)
		*space = SPACE_PER_CPU;
	if (*space != SPACE_STATIC)
		return true;
	if (!entry->is_typed && region && region->is_code)
		entry->is_function = true;
	return region || (symbol->section && entry->span.low);
}

static void note_boot_variables(struct image *image, const struct symbol_entry *entry)
{
	if (strcmp(entry->name, KERNEL_SET_AT_BOOT_START) == 0)
		image->set_at_boot.low = entry->span.low;
	else if (strcmp(entry->name, KERNEL_SET_AT_BOOT_END) == 0)
		image->set_at_boot.high = entry->span.low;
}

/* The local symbols of an object file follow its STT_FILE. */
static void note_object_file(struct symbol_index *index, struct symbol_entry *entry)
{
	entry->object_file = index->object_code.count;
	if (entry->object_file && entry->is_function)
		index->object_code.items[entry->object_file - 1] = entry->span.low;
}

static bool add_symbol(struct image *image, const struct elf_file *file,
		       const struct elf_symbol *symbol)
{
	unsigned type = GELF_ST_TYPE(symbol->entry.st_info);
	struct symbol_entry entry = {
		.has_size = symbol->entry.st_size,
		.is_function = type == STT_FUNC || type == STT_GNU_IFUNC,
		.is_defined = symbol->entry.st_shndx != SHN_UNDEF,
		.is_local = GELF_ST_BIND(symbol->entry.st_info) == STB_LOCAL,
		.is_typed = type != STT_NOTYPE,
		.is_thread_local = type == STT_TLS,
		.is_indirect = type == STT_GNU_IFUNC,
	};
	enum data_space space;
	uint64_t address;

	if (type == STT_FILE)
		return VEC_PUSH(&image->symbols->object_code, 0);
	if (type == STT_SECTION || is_noise(image, symbol->name))
		return true;
	if (dwi_is_global_symbol(image, symbol->name)) {
		image->global_pointer = dwi_symbol_address(image, file, symbol);
		return true;
	}
	entry.name = without_version(image, symbol->name);
	if (!entry.name)
		return false;
	if (!entry.is_defined && !image->info.is_relocatable)
		return dwi_map_put(&image->symbols->imports, dwi_hash_name(entry.name), image);
	address = dwi_symbol_address(image, file, symbol);
	if (entry.is_function)
		address = dwi_function_address(image->info.machine, address);
	entry.span = dwi_span(address, MAX(symbol->entry.st_size, 1));
	if (entry.is_local)
		note_object_file(image->symbols, &entry);
	if (entry.is_local && type == STT_OBJECT && entry.has_size)
		image->symbols->has_static_data = true;
	if (image->info.is_kernel && !entry.is_typed)
		note_boot_variables(image, &entry);
	return !find_space(image, symbol, &entry, &space) ||
	       VEC_PUSH(&image->symbols->spaces[space].entries, entry);
}

static bool add_only_function(struct image *image)
{
	struct symbol_entry entry = {
		.span = image->regions.items[0].span,
		.name = image->only_function,
		.has_size = true,
		.is_function = true,
		.is_defined = true,
		.is_typed = true,
	};

	return !entry.name || VEC_PUSH(&image->symbols->spaces[SPACE_STATIC].entries, entry);
}

static bool add_symbols(struct image *image)
{
	struct symbol_index *index = image->symbols;
	const struct elf_file *file = dwi_debug_file(image);
	struct elf_symbols table;
	struct elf_symbol symbol;

	if (image->is_code_alone)
		return add_only_function(image);
	index->is_complete = dwi_elf_find_symbols(file, SHT_SYMTAB, &table);
	if (!index->is_complete) {
		file = &image->file;
		index->is_complete = dwi_elf_find_symbols(file, SHT_SYMTAB, &table);
	}
	if (!index->is_complete)
		dwi_elf_find_symbols(file, SHT_DYNSYM, &table);
	if (!VEC_RESERVE(&index->spaces[SPACE_STATIC].entries, table.count))
		return false;
	for (size_t i = 1; dwi_elf_symbol_at(&table, i, &symbol); i++)
		if (!add_symbol(image, file, &symbol))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(index->spaces); i++)
		if (!SPANS_FINISH(&index->spaces[i].entries))
			return false;
	return true;
}

enum dwt_status dwi_index_symbols(struct image *image)
{
	if (image->symbols)
		return DWT_OK;
	image->symbols = calloc(1, sizeof(*image->symbols));
	if (image->symbols && add_symbols(image))
		return DWT_OK;
	dwi_free_symbols(image);
	return FAIL_NO_MEMORY(image->env);
}

void dwi_free_symbols(struct image *image)
{
	struct symbol_index *index = image->symbols;

	if (!index)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(index->spaces); i++)
		VEC_FREE(&index->spaces[i].entries);
	VEC_FREE(&index->object_code);
	dwi_map_free(&index->by_name);
	dwi_map_free(&index->imports);
	free(index);
	image->symbols = NULL;
}

bool dwi_is_better_symbol(const struct symbol_entry *symbol, const struct symbol_entry *other)
{
	int order = COMPARE(symbol->span.low, other->span.low);

	if (!order)
		order = COMPARE(symbol->has_size, other->has_size);
	if (!order)
		order = COMPARE(symbol->is_typed, other->is_typed);
	if (!order)
		order = COMPARE(symbol->is_indirect, other->is_indirect);
	if (!order)
		order = COMPARE(other->is_local, symbol->is_local);
	if (!order)
		order = COMPARE(strspn(other->name, "_"), strspn(symbol->name, "_"));
	if (!order)
		order = COMPARE(strlen(other->name), strlen(symbol->name));
	return order ? order > 0 : strcmp(symbol->name, other->name) < 0;
}

const struct symbol_entry *dwi_best_symbol(const struct symbol_table *table, uint64_t address)
{
	const struct symbol_entry *best = NULL;

	SPANS_FOR_EACH(entry, &table->entries, address) {
		if (best && entry->span.low != best->span.low)
			break;
		if (!best || dwi_is_better_symbol(entry, best))
			best = entry;
	}
	return best;
}

uint64_t dwi_code_linked_near(const struct image *image, const struct symbol_table *table,
			      uint64_t address)
{
	enum {
		FURTHEST_NEIGHBOUR = 128
	};
	const struct symbol_entry *entries = table->entries.items;
	size_t middle = dwi_count_at_most(entries, table->entries.count, sizeof(*entries), address);

	for (size_t turn = 0; turn < FURTHEST_NEIGHBOUR; turn++) {
		size_t i = dwi_nth_nearest(middle - 1, turn);
		uint32_t file = i < table->entries.count ? entries[i].object_file : 0;

		if (file && image->symbols->object_code.items[file - 1])
			return image->symbols->object_code.items[file - 1];
	}
	return 0;
}

static struct symbol describe(const struct symbol_entry *entry)
{
	return (struct symbol){
		.address = entry->span.low,
		.size = dwi_symbol_size(entry),
		.name = entry->name,
		.is_function = entry->is_function,
		.is_defined = entry->is_defined,
		.has_namesake = entry->has_namesake,
	};
}

enum dwt_status dwi_image_find_symbol(struct image *image, uint64_t address, struct symbol *symbol)
{
	const struct symbol_entry *entry;
	const struct stub *stub;

	TRY(dwi_index_symbols(image));
	entry = dwi_best_symbol(&image->symbols->spaces[SPACE_STATIC], address);
	if (entry) {
		*symbol = describe(entry);
		return DWT_OK;
	}
	TRY(dwi_find_stub(image, address, &stub));
	if (!stub->target)
		return DWT_NOT_FOUND;
	*symbol = (struct symbol){
		.address = stub->span.low,
		.size = stub->span.high - stub->span.low,
		.name = stub->target,
		.is_function = true,
	};
	return DWT_OK;
}

enum dwt_status dwi_image_has_symbol_at(struct image *image, uint64_t address, const char *name)
{
	TRY(dwi_index_symbols(image));
	SPANS_FOR_EACH(entry, &image->symbols->spaces[SPACE_STATIC].entries, address)
		if (entry->span.low == address && strcmp(entry->name, name) == 0)
			return DWT_OK;
	return DWT_NOT_FOUND;
}

enum dwt_status dwi_image_global_pointer(struct image *image, uint64_t *address)
{
	TRY(dwi_index_symbols(image));
	*address = image->global_pointer;
	return *address ? DWT_OK : DWT_NOT_FOUND;
}

static bool add_name(struct symbol_index *index, struct symbol_entry *entry)
{
	uint64_t key = dwi_hash_name(entry->name);
	struct symbol_entry *namesake = dwi_map_get(&index->by_name, key);

	if (namesake && namesake->span.low != entry->span.low)
		namesake->has_namesake = entry->has_namesake = true;
	if (namesake && (entry->is_local || !namesake->is_local))
		return true;
	return dwi_map_put(&index->by_name, key, entry);
}

enum dwt_status dwi_index_symbol_names(struct image *image)
{
	struct symbol_index *index;

	TRY(dwi_index_symbols(image));
	index = image->symbols;
	for (size_t i = 0; !index->has_names && i < ARRAY_SIZE(index->spaces); i++)
		VEC_FOR_EACH(entry, &index->spaces[i].entries)
			if (entry->is_defined && !add_name(index, entry))
				return FAIL_NO_MEMORY(image->env);
	index->has_names = true;
	return DWT_OK;
}

static enum dwt_status find_named(struct image *image, const char *name,
				  const struct symbol_entry **symbol)
{
	TRY(dwi_index_symbol_names(image));
	*symbol = dwi_map_get(&image->symbols->by_name, dwi_hash_name(name));
	return *symbol && strcmp((*symbol)->name, name) == 0 ? DWT_OK : DWT_NOT_FOUND;
}

enum dwt_status dwi_find_referenced_symbol(struct image *image, const char *name,
					   const struct symbol_entry **symbol)
{
	TRY(find_named(image, name, symbol));
	if ((*symbol)->is_local && dwi_map_get(&image->symbols->imports, dwi_hash_name(name)))
		return DWT_NOT_FOUND;
	return DWT_OK;
}

enum dwt_status dwi_image_find_symbol_named(struct image *image, const char *name,
					    struct symbol *symbol)
{
	const struct symbol_entry *entry;

	TRY(find_named(image, name, &entry));
	*symbol = describe(entry);
	return DWT_OK;
}

enum dwt_status dwi_image_scan_for_symbol(struct image *image, const char *name, uint64_t *address)
{
	const struct symbol_entry *entry;
	struct elf_symbols table;
	struct elf_symbol symbol;

	/* Global symbols come last, and win over local ones. */
	if (!image->symbols && dwi_elf_find_symbols(dwi_debug_file(image), SHT_SYMTAB, &table)) {
		for (size_t i = table.count - 1; dwi_elf_symbol_at(&table, i, &symbol) &&
						 GELF_ST_BIND(symbol.entry.st_info) != STB_LOCAL;
		     i--) {
			if (symbol.section && strcmp(symbol.name, name) == 0) {
				*address =
					dwi_symbol_address(image, dwi_debug_file(image), &symbol);
				return DWT_OK;
			}
		}
	}
	TRY(find_named(image, name, &entry));
	*address = entry->span.low;
	return DWT_OK;
}
