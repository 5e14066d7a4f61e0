/* Which of BTF's functions and variables a symbol stands for. Only their names can tell. */
#include "debuginfo/btf/info.h"
#include "lang/kernel.h"
#include "lang/names.h"

/* Of static namesakes BTF may have only one, and does not say which. */
static const struct btf_type *find_record(const struct btf_info *info, unsigned kind,
					  const struct symbol_entry *symbol)
{
	const struct btf_catalog *catalog = info->catalog;
	const struct btf_type *record = NULL;

	if (symbol->has_namesake)
		return NULL;
	/* A module's BTF leaves out what is the same as in the kernel's. */
	while (catalog && !dwi_btf_find(catalog, kind, symbol->name, &record))
		catalog = symbol->is_defined ? NULL : catalog->base;
	return record;
}

/* The function that a symbol such as "parse.cold" is a part of; else NULL. */
static enum dwt_status find_owner(struct image *image, const struct symbol_entry *part,
				  const struct symbol_entry **owner)
{
	size_t length = dwi_symbol_length_before_cold(part->name);
	char name[KERNEL_LONGEST_NAME];
	enum dwt_status status;

	*owner = NULL;
	if (!length || length >= sizeof(name) || part->has_namesake)
		return DWT_OK;
	*(char *)mempcpy(name, part->name, length) = '\0';
	status = dwi_find_referenced_symbol(image, name, owner);
	if (status != DWT_OK || (*owner)->has_namesake || !(*owner)->is_function ||
	    !(*owner)->has_size ||
	    ((*owner)->span.low < part->span.high && part->span.low < (*owner)->span.high))
		*owner = NULL;
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

static enum dwt_status index_cold_parts(struct btf_info *info)
{
	struct image *image = info->common.image;
	const struct symbol_entry *owner;

	TRY(dwi_index_symbol_names(image));
	VEC_FOR_EACH(symbol, &dwi_static_symbols(image)->entries) {
		if (!symbol->is_function || !symbol->has_size ||
		    !dwi_is_live_code(image, symbol->span.low, symbol->span.high))
			continue;
		TRY(find_owner(image, symbol, &owner));
		if (owner && !dwi_map_put(&info->cold_parts, owner->span.low, symbol))
			return FAIL_NO_MEMORY(image->env);
	}
	info->has_cold_parts = true;
	return DWT_OK;
}

/* Of the functions that hold the address, the best that BTF knows, else the best. */
static const struct symbol_entry *choose_symbol(const struct btf_info *info, uint64_t address)
{
	const struct symbol_entry *best = NULL;
	bool is_best_known = false;

	SPANS_FOR_EACH(symbol, &dwi_static_symbols(info->common.image)->entries, address) {
		bool is_known = find_record(info, BTF_KIND_FUNC, symbol);

		if (!symbol->is_function || !symbol->has_size || !symbol->is_defined ||
		    (best && is_known < is_best_known) ||
		    (best && is_known == is_best_known && !dwi_is_better_symbol(symbol, best)))
			continue;
		best = symbol;
		is_best_known = is_known;
	}
	return best;
}

/* One that BTF lacks is described too: its callees and the per-CPU variables still give types. */
static enum dwt_status keep_described(struct btf_info *info, const struct symbol_entry *symbol,
				      const struct function **function)
{
	const struct symbol_entry *cold = dwi_map_get(&info->cold_parts, symbol->span.low);
	struct address_range ranges[2] = { { symbol->span.low, symbol->span.high } };
	struct function draft = {
		.entry = symbol->span.low,
		.symbol = symbol->name,
		.ranges = ranges,
		.range_count = cold ? 2 : 1,
		.is_described = true,
		.is_local = symbol->is_local,
		.lacks_variables = true,
		.description = dwi_btf_entry_as(info, BTF_IS_CODE, symbol,
						find_record(info, BTF_KIND_FUNC, symbol)),
	};

	if (cold) {
		ranges[1] = (struct address_range){ cold->span.low, cold->span.high };
		qsort(ranges, 2, sizeof(*ranges), dwi_compare_keys);
		draft.range_count -= ranges[1].low < ranges[0].high;
	}
	return dwi_keep_function(&info->common, &draft, function);
}

enum dwt_status dwi_btf_find_function(struct debuginfo *debuginfo, uint64_t address,
				      const struct function **function)
{
	struct btf_info *info = (struct btf_info *)debuginfo;
	const struct symbol_entry *symbol, *owner;

	if (!info->has_cold_parts)
		TRY(index_cold_parts(info));
	symbol = choose_symbol(info, address);
	if (!symbol)
		return DWT_NOT_FOUND;
	TRY(find_owner(debuginfo->image, symbol, &owner));
	if (owner && dwi_map_get(&info->cold_parts, owner->span.low) == symbol)
		symbol = choose_symbol(info, owner->span.low);
	if (!dwi_is_live_code(debuginfo->image, symbol->span.low, symbol->span.high))
		return DWT_NOT_FOUND;
	*function = dwi_known_function(debuginfo, symbol->span.low);
	return *function ? DWT_OK : keep_described(info, symbol, function);
}

/* Few kernels have their ordinary globals in BTF, but some have the same type in all. */
static const struct btf_type *find_usual_type(struct btf_info *info,
					      const struct symbol_entry *symbol)
{
	const struct btf_catalog *catalog =
		info->catalog->base ? info->catalog->base : info->catalog;
	const char *name = symbol->has_namesake ? NULL : dwi_kernel_struct_of(symbol->name);
	const struct btf_type *type = NULL;

	if (name)
		dwi_btf_find(catalog, BTF_KIND_STRUCT, name, &type);
	return type && (!symbol->has_size || type->size <= dwi_symbol_size(symbol)) ? type : NULL;
}

static bool describe_variable(struct btf_info *info, const struct symbol_entry *symbol,
			      struct debug_entry *entry)
{
	const struct btf_type *record = find_record(info, BTF_KIND_VAR, symbol);

	if (record)
		*entry = dwi_btf_entry(info, record);
	else if ((record = find_usual_type(info, symbol)))
		*entry = dwi_btf_entry_as(info, BTF_IS_KNOWN, symbol, record);
	return record;
}

enum dwt_status dwi_btf_find_global(struct debuginfo *debuginfo, const struct debug_entry *near,
				    const struct data_query *query)
{
	const struct symbol_entry *symbol = query->symbol;
	struct debug_entry entry;
	const struct shape *shape;

	(void)near;
	if (!symbol)
		return DWT_NOT_FOUND;
	TRY(dwi_index_symbol_names(debuginfo->image));
	/* Labels such as __per_cpu_start share their address with a variable. */
	SPANS_FOR_EACH(alias, &query->symbols->entries, query->address) {
		if (alias->span.low != symbol->span.low ||
		    !describe_variable((struct btf_info *)debuginfo, alias, &entry))
			continue;
		/* A symbol from kallsyms lasts until the next one, and so may be too long. */
		shape = dwi_shape_complete(dwi_entry_type(&entry));
		if (!shape || (shape->size && query->address - alias->span.low >= shape->size))
			continue;
		*query->global = (struct global){ .address = alias->span.low,
						  .size = shape->size,
						  .symbol = alias->name,
						  .is_described = true,
						  .description = entry };
		return DWT_OK;
	}
	return DWT_NOT_FOUND;
}

/* What a module imports is in the kernel's BTF, and can be typed without the kernel's symbols. */
static enum dwt_status find_import(struct btf_info *info, const char *name,
				   struct debug_entry *entry)
{
	const struct symbol_entry import = { .name = name };
	const struct btf_type *record = find_record(info, BTF_KIND_FUNC, &import);

	if (!record)
		record = find_record(info, BTF_KIND_VAR, &import);
	if (!record)
		return DWT_NOT_FOUND;
	*entry = dwi_btf_entry(info, record);
	return DWT_OK;
}

enum dwt_status dwi_btf_find_declaration(struct debuginfo *debuginfo,
					 const struct debug_entry *near, const char *symbol,
					 struct debug_entry *entry)
{
	struct btf_info *info = (struct btf_info *)debuginfo;
	const struct symbol_entry *defined;
	const struct function *function;
	enum dwt_status status = dwi_find_referenced_symbol(debuginfo->image, symbol, &defined);

	(void)near;
	if (status != DWT_OK)
		return status == DWT_NOT_FOUND ? find_import(info, symbol, entry) : status;
	if (!defined->is_function)
		return describe_variable(info, defined, entry) ? DWT_OK : DWT_NOT_FOUND;
	TRY(dwi_find_function(debuginfo, defined->span.low, &function));
	if (!function->is_described || function->entry != defined->span.low)
		return DWT_NOT_FOUND;
	*entry = function->description;
	return DWT_OK;
}
