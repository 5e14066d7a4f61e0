/* What kallsyms adds: names without a vmlinux, and where the kernel put each module's variables. */
#include "elf/kernel.h"
#include "lang/kernel.h"
#include "process/context.h"

enum {
	LARGEST_FUNCTION = 1 << 20,
	/* How far back a variable with a name of its own is sought, from one that has namesakes. */
	FURTHEST_ANCHOR = 16,
};

void dwi_kernel_names_free(struct kernel_names *names)
{
	dwi_kallsyms_free(&names->list);
	dwi_map_free(&names->module_code);
	*names = (struct kernel_names){ 0 };
}

/* The names may be of another boot, which put the kernel elsewhere. */
static bool settle_names(struct mapped_kernel *kernel)
{
	struct kernel_names *names = &kernel->names;
	const struct listed_symbol *anchor =
		kernel->symbol ? dwi_kallsyms_find(&names->list, kernel->symbol) : NULL;

	if (kernel->symbol && (!anchor || !kernel->symbol_address))
		dwi_kallsyms_free(&names->list);
	else if (anchor)
		names->slide = kernel->symbol_address - anchor->address;
	VEC_FOR_EACH(symbol, &names->list.symbols)
		if (symbol->module && dwi_is_listed_as_code(symbol) &&
		    !dwi_map_get(&names->module_code, dwi_hash_name(symbol->module)) &&
		    !dwi_starts_with(symbol->name, KERNEL_PADDING_PREFIX) &&
		    !strchr("$.", *symbol->name) &&
		    !dwi_map_put(&names->module_code, dwi_hash_name(symbol->module), symbol))
			return false;
	return names->is_read = true;
}

static enum dwt_status end_reading(struct dwt_context *context)
{
	if (settle_names(&context->kernel))
		return DWT_OK;
	dwi_kernel_names_free(&context->kernel.names);
	return FAIL_NO_MEMORY(&context->env);
}

static enum dwt_status load_names(struct dwt_context *context)
{
	const struct mapped_file *file = context->kernel.image.file;

	if (context->kernel.names.is_read || !file)
		return DWT_OK;
	TRY(dwi_read_kernel_names(&context->env,
				  &(struct kernel_identity){ file->name.path, file->name.build_id },
				  &context->kernel.names.list));
	return end_reading(context);
}

enum dwt_status dwi_adopt_kernel_names(struct dwt_context *context, const char *text)
{
	struct mapped_kernel *kernel = &context->kernel;
	const struct listed_symbol *anchor;

	TRY(dwi_kallsyms_parse(&context->env, text, strlen(text), &kernel->names.list));
	anchor = kernel->symbol ? dwi_kallsyms_find(&kernel->names.list, kernel->symbol) : NULL;
	if (anchor && !kernel->symbol_address)
		kernel->symbol_address = anchor->address;
	return kernel->names.list.symbols.count ? end_reading(context) : DWT_OK;
}

enum dwt_status dwi_name_kernel_function(struct dwt_context *context, uint64_t address,
					 const char **name)
{
	const struct kernel_names *names = &context->kernel.names;
	const struct listed_symbol *symbol;

	*name = NULL;
	TRY(load_names(context));
	symbol = dwi_kallsyms_before(&names->list, address - names->slide);
	/* After another boot the modules are elsewhere, each by a distance of its own. */
	if (!symbol || !dwi_is_listed_as_code(symbol) || (symbol->module && names->slide) ||
	    address - names->slide - symbol->address >= LARGEST_FUNCTION)
		return DWT_OK;
	*name = dwi_pool_string(&context->env.strings, symbol->name);
	return *name ? DWT_OK : FAIL_NO_MEMORY(&context->env);
}

/* The module of a symbol, provided that the recording has its code where the list has it. */
static enum dwt_status find_listed_module(struct dwt_context *context, uint64_t time,
					  const struct listed_symbol *symbol,
					  struct module_placement *placement)
{
	const struct listed_symbol *code =
		dwi_map_get(&context->kernel.names.module_code, dwi_hash_name(symbol->module));
	struct mapped_region *region =
		code ? dwi_space_find(&context->spaces, DWT_KERNEL_PID, time, code->address) : NULL;

	if (!region || !region->file)
		return DWT_NOT_FOUND;
	TRY(dwi_place_in_file(context, region, placement));
	return placement->module
		       ? dwi_image_has_symbol_at(dwi_module_image(placement->module),
						 code->address - placement->bias, code->name)
		       : DWT_NOT_FOUND;
}

/* Each section of a module has a bias of its own, which any variable in it shows. */
static enum dwt_status find_data_bias(const struct kallsyms *list,
				      const struct listed_symbol *variable,
				      struct module_placement *placement)
{
	size_t count = MIN((size_t)(variable - list->symbols.items) + 1, (size_t)FURTHEST_ANCHOR);
	enum dwt_status status = DWT_NOT_FOUND;

	for (size_t i = 0; i < count && status == DWT_NOT_FOUND; i++) {
		const struct listed_symbol *anchor = variable - i;
		struct symbol symbol;

		status = dwi_image_find_symbol_named(dwi_module_image(placement->module),
						     anchor->name, &symbol);
		if (status != DWT_OK)
			continue;
		placement->bias = anchor->address - symbol.address;
		status = symbol.has_namesake
				 ? DWT_NOT_FOUND
				 : dwi_image_has_symbol_at(dwi_module_image(placement->module),
							   variable->address - placement->bias,
							   variable->name);
	}
	return status;
}

enum dwt_status dwi_place_module_data(struct dwt_context *context, uint64_t time, uint64_t address,
				      struct module_placement *placement)
{
	const struct kernel_names *names = &context->kernel.names;
	const struct listed_symbol *variable;
	struct symbol holder;

	TRY(load_names(context));
	variable = dwi_kallsyms_before(&names->list, address);
	if (!variable || !variable->module || dwi_is_listed_as_code(variable) || names->slide)
		return DWT_NOT_FOUND;
	TRY(find_listed_module(context, time, variable, placement));
	TRY(find_data_bias(&names->list, variable, placement));
	/* Past the variable's end, the file and the memory may have different things. */
	TRY(dwi_image_find_symbol(dwi_module_image(placement->module), address - placement->bias,
				  &holder));
	return holder.address + placement->bias == variable->address ? DWT_OK : DWT_NOT_FOUND;
}
