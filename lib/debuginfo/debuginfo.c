/* Choosing an image's debug format, and the look-ups of data and lines that it answers. */
#include "debuginfo/format.h"

/* From the one that tells the most. */
static const struct debug_format *const formats[] = { &dwi_dwarf_format, &dwi_btf_format };

/* *debuginfo stays NULL if no format opens; *problem is then that of the last that the image has.
 */
static enum dwt_status open_format(struct image *image, struct debuginfo **debuginfo,
				   const char **problem)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats) && !*debuginfo; i++) {
		const char *own_problem = NULL;
		struct saved_error earlier;
		enum dwt_status status;

		dwi_save_error(image->env, &earlier);
		status = formats[i]->open(image, debuginfo);
		TRY(dwi_keep_as_problem(image->env, status, &earlier, &own_problem));
		if (!*problem || status != DWT_NOT_FOUND)
			*problem = own_problem;
	}
	return DWT_OK;
}

static enum dwt_status open_without_format(struct image *image, const char *problem,
					   struct debuginfo **debuginfo)
{
	*debuginfo = calloc(1, sizeof(**debuginfo));
	if (!*debuginfo)
		return FAIL_NO_MEMORY(image->env);
	**debuginfo = (struct debuginfo){ .image = image, .problem = problem };
	if (image->is_code_alone)
		(*debuginfo)->only_function = (struct function){ .entry = image->extent.low,
								 .symbol = image->only_function,
								 .ranges = &image->extent,
								 .range_count = 1 };
	return DWT_OK;
}

enum dwt_status dwi_debuginfo_open(struct image *image, struct type_table *types,
				   struct debuginfo **debuginfo)
{
	const char *problem = image->info.debug_problem;

	*debuginfo = NULL;
	image->neighbours = types;
	if (!VEC_RESERVE(&types->sources, types->sources.count + 1))
		return FAIL_NO_MEMORY(image->env);
	if (image->file.index_tables.left)
		TRY(dwi_index_format.open(image, debuginfo));
	else if (!image->is_code_alone)
		TRY(open_format(image, debuginfo, &problem));
	dwi_image_release_descriptors(image);
	if (!*debuginfo)
		return open_without_format(image, problem, debuginfo);
	(*debuginfo)->types.table = types;
	types->sources.items[types->sources.count++] = &(*debuginfo)->types;
	return DWT_OK;
}

void dwi_debuginfo_forget(struct debuginfo *debuginfo)
{
	dwi_map_free(&debuginfo->signatures);
	dwi_map_free(&debuginfo->notes);
}

struct map *dwi_debuginfo_notes(struct debuginfo *debuginfo)
{
	return &debuginfo->notes;
}

void dwi_debuginfo_close(struct debuginfo *debuginfo)
{
	if (!debuginfo)
		return;
	if (debuginfo->types.table)
		dwi_types_remove_source(debuginfo->types.table, &debuginfo->types);
	if (debuginfo->format)
		debuginfo->format->close(debuginfo);
	dwi_map_free(&debuginfo->functions);
	dwi_arena_free(&debuginfo->arena);
	free(debuginfo);
}

struct type_source *dwi_debuginfo_types(struct debuginfo *debuginfo)
{
	return debuginfo->format && debuginfo->format->find_declaration ? &debuginfo->types : NULL;
}

size_t dwi_debuginfo_size(const struct debuginfo *debuginfo)
{
	const struct image *image = debuginfo->image;
	size_t size = debuginfo->arena.total + dwi_map_size(&debuginfo->functions) +
		      image->arena.total + image->line_bytes;

	if (image->symbols)
		size += dwi_static_symbols(image)->entries.capacity * sizeof(struct symbol_entry) +
			dwi_map_size(&image->symbols->by_name);
	return size;
}

struct image *dwi_debuginfo_image(const struct debuginfo *debuginfo)
{
	return debuginfo->image;
}

const char *dwi_debuginfo_problem(const struct debuginfo *debuginfo)
{
	return debuginfo->problem;
}

struct Dwarf *dwi_debuginfo_libdw(const struct debuginfo *debuginfo)
{
	return debuginfo->image->dwarf;
}

enum dwt_status dwi_find_line(struct debuginfo *debuginfo, const struct function *function,
			      uint64_t pc, const char **file, uint32_t *line)
{
	if (!function->unit)
		return DWT_NOT_FOUND;
	return debuginfo->format->find_line(debuginfo, function, pc, file, line);
}

bool dwi_is_inside_statement(struct debuginfo *debuginfo, const struct function *function,
			     uint64_t pc)
{
	return function->unit && debuginfo->format->is_inside_statement &&
	       debuginfo->format->is_inside_statement(function, pc);
}

/* False if the address cannot be one of data in that space. */
static bool prepare(struct image *image, enum data_space space, struct data_query *query)
{
	bool is_per_cpu = dwi_range_holds(image->per_cpu, query->address);
	const struct region *region = dwi_find_region(image, query->address);
	enum data_space table = space;

	if (space == SPACE_PER_CPU && !dwi_has_zero_based_per_cpu(image))
		table = SPACE_STATIC;
	query->is_thread_local = space == SPACE_THREAD;
	query->symbols = &image->symbols->spaces[table];
	query->symbol = dwi_best_symbol(query->symbols, query->address);
	if (query->symbol && query->symbol->is_function)
		return false;
	if (space == SPACE_THREAD || (query->symbol && !query->symbol->is_defined))
		return true;
	return space == SPACE_PER_CPU ? is_per_cpu : region || query->symbol;
}

enum dwt_status dwi_find_global(struct debuginfo *debuginfo, const struct debug_entry *near,
				enum data_space space, uint64_t address, struct global *global)
{
	struct data_query query = { .address = address, .global = global };
	enum dwt_status status = DWT_NOT_FOUND;

	if (debuginfo->image->is_code_alone)
		return DWT_NOT_FOUND;
	TRY(dwi_index_symbols(debuginfo->image));
	if (!prepare(debuginfo->image, space, &query))
		return DWT_NOT_FOUND;
	if (debuginfo->format)
		status = debuginfo->format->find_global(debuginfo, near, &query);
	if (status != DWT_NOT_FOUND || !query.symbol)
		return status;
	*global = (struct global){ .address = query.symbol->span.low,
				   .size = dwi_symbol_size(query.symbol),
				   .symbol = query.symbol->name };
	return DWT_OK;
}

enum dwt_status dwi_find_declaration(struct debuginfo *debuginfo, const struct debug_entry *near,
				     const char *symbol, struct debug_entry *entry)
{
	if (!dwi_debuginfo_types(debuginfo))
		return DWT_NOT_FOUND;
	return debuginfo->format->find_declaration(debuginfo, near, symbol, entry);
}
