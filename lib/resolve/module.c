/* Modules, and the cache that makes a sample a look-up once its function is analysed. */
#include "resolve/module_state.h"
#include "resolve/reliances.h"

enum {
	/* Functions are rarely packed closer, so a piece nearly always belongs to just one. */
	PIECE_BITS = 4,
	/*
	 * A debug format and its library keep what they have read for a function: locations and
	 * abbreviations. libdw does not tell how much; measured, it is about this part of the
	 * analysis.
	 */
	LEARNT_DIVISOR = 2,
};

/* Where the search for an instruction of one piece starts. */
struct piece {
	struct cached_function *function;
	const struct flow_step *first, *last;
};

static struct type_source *linked_source(struct type_source *own, size_t *cursor)
{
	struct type_source *source = NULL;
	struct dwt_module *library;

	while (!source && (library = dwi_module_library(own->owner, (*cursor)++)))
		source = dwi_debuginfo_types(library->debuginfo);
	return source;
}

enum dwt_status dwi_resolver_create(struct environment *env, const struct file_opener *opener,
				    struct resolver **resolver)
{
	*resolver = calloc(1, sizeof(**resolver));
	if (*resolver)
		(*resolver)->env = (*resolver)->types.env = env;
	if (!*resolver || !dwi_resolver_init_memos(*resolver)) {
		dwi_resolver_destroy(*resolver);
		*resolver = NULL;
		return FAIL_NO_MEMORY(env);
	}
	(*resolver)->types.next_linked = linked_source;
	(*resolver)->opener = *opener;
	return DWT_OK;
}

static void empty_cache(struct dwt_module *module)
{
	struct cached_function *cached;

	for (size_t cursor = 0; (cached = dwi_map_next(&module->analyses, &cursor));) {
		dwi_free_analyses(module, cached);
		free(cached);
	}
	dwi_map_free(&module->analyses);
	dwi_map_free(&module->pieces);
	free(module->data_answers);
	module->data_answers = NULL;
	module->is_cached = false;
	module->serial = ++module->resolver->last_serial;
	module->resolver->cached_bytes -= module->cached_bytes;
	module->cached_bytes = 0;
}

void dwi_resolver_forget_answers(struct resolver *resolver)
{
	VEC_FOR_EACH(module, &resolver->cached)
		empty_cache(*module);
	resolver->cached.count = 0;
	dwi_types_forget(&resolver->types);
}

static void free_module(struct dwt_module *module)
{
	empty_cache(module);
	dwi_module_free_reliances(module);
	module->resolver->module_bytes -= module->own_bytes;
	VEC_FREE(&module->links);
	VEC_FREE(&module->scope);
	dwi_module_unshare(module);
	dwi_debuginfo_close(module->debuginfo);
	dwi_image_close(module->image);
	free(module);
}

void dwi_resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	for (size_t i = resolver->modules.count; i-- > 0;)
		free_module(resolver->modules.items[i]);
	dwi_types_free(&resolver->types);
	VEC_FREE(&resolver->modules);
	VEC_FREE(&resolver->cached);
	VEC_FREE(&resolver->offers);
	dwi_memo_free(&resolver->answers);
	dwi_memo_free(&resolver->decoded);
	free(resolver);
}

static bool spell_build_id(struct dwt_module *module)
{
	const struct build_id *id = &module->info->build_id;
	struct text text = { 0 };

	for (size_t i = 0; i < id->size; i++)
		dwi_text_printf(&text, "%02x", id->bytes[i]);
	if (id->size && !text.failed)
		module->build_id =
			dwi_pool_string(&module->resolver->env->strings, dwi_text_string(&text));
	dwi_text_free(&text);
	return module->build_id || !id->size;
}

enum dwt_status dwi_resolver_add(struct resolver *resolver, struct image *image,
				 struct dwt_module **module)
{
	struct dwt_module *added = calloc(1, sizeof(*added));
	const struct image_info *info = dwi_image_info(image);

	if (added)
		*added = (struct dwt_module){ .resolver = resolver,
					      .serial = ++resolver->last_serial,
					      .image = image,
					      .info = info,
					      .arch = info->arch };
	if (!added || !spell_build_id(added) ||
	    !VEC_RESERVE(&resolver->modules, resolver->modules.count + 1) ||
	    dwi_debuginfo_open(image, &resolver->types, &added->debuginfo) != DWT_OK ||
	    !dwi_module_share(added)) {
		dwi_debuginfo_close(added ? added->debuginfo : NULL);
		free(added);
		dwi_image_close(image);
		return FAIL_NO_MEMORY(resolver->env);
	}
	if (dwi_debuginfo_types(added->debuginfo))
		dwi_debuginfo_types(added->debuginfo)->owner = added;
	*module = resolver->modules.items[resolver->modules.count++] = added;
	added->last_use = resolver->tick;
	added->image_bytes = dwi_image_size(image);
	dwi_module_measure(added);
	dwi_resolver_check_budget(resolver);
	return DWT_OK;
}

struct dwt_module *dwi_resolver_find(const struct resolver *resolver, const char *path,
				     const char *build_id)
{
	VEC_FOR_EACH(module, &resolver->modules)
		if (strcmp((*module)->info->path, path) == 0 &&
		    strcmp((*module)->build_id ? (*module)->build_id : "",
			   build_id ? build_id : "") == 0)
			return *module;
	return NULL;
}

static void remove_from(struct dwt_module **list, size_t *count, const struct dwt_module *module)
{
	for (size_t i = *count; i-- > 0;) {
		if (list[i] == module) {
			list[i] = list[--*count];
			return;
		}
	}
}

void dwi_module_forget_answers(struct dwt_module *module)
{
	remove_from(module->resolver->cached.items, &module->resolver->cached.count, module);
	empty_cache(module);
}

void dwi_resolver_drop(struct resolver *resolver, struct dwt_module *module)
{
	dwi_module_withdraw(module);
	remove_from(resolver->modules.items, &resolver->modules.count, module);
	dwi_module_forget_answers(module);
	free_module(module);
}

struct image *dwi_module_image(const struct dwt_module *module)
{
	return module->image;
}

struct debuginfo *dwi_module_debuginfo(const struct dwt_module *module)
{
	return module->debuginfo;
}

const struct arch *dwi_module_arch(const struct dwt_module *module)
{
	return module->arch;
}

bool dwi_module_charge(struct dwt_module *module, size_t bytes)
{
	if (!module->is_cached && !VEC_PUSH(&module->resolver->cached, module))
		return false;
	module->is_cached = true;
	module->cached_bytes += bytes;
	module->resolver->cached_bytes += bytes;
	dwi_module_measure(module);
	dwi_resolver_check_budget(module->resolver);
	return true;
}

void dwi_module_allow_eviction(struct dwt_module *module)
{
	module->is_reopenable = true;
}

struct module_holds *dwi_module_holds(struct dwt_module *module)
{
	return &module->holds;
}

bool dwi_module_is_held(const struct dwt_module *module)
{
	return module->holds.opened || module->holds.is_lent;
}

bool dwi_module_is_overwritten(struct dwt_module *module)
{
	if (!module->is_overwritten && module->is_reopenable &&
	    dwi_image_is_overwritten(module->image))
		module->is_overwritten = module->resolver->has_chores = true;
	return module->is_overwritten;
}

size_t dwi_resolver_types_size(const struct resolver *resolver)
{
	return dwi_pool_size(&resolver->types.types);
}

void dwi_resolver_free_types(struct resolver *resolver)
{
	dwi_types_free(&resolver->types);
}

/* The first library that defines the symbol. */
static bool find_elsewhere(void *data, const char *name, struct debug_entry *entry)
{
	struct dwt_module *asking = data;
	struct type_table *types = &asking->resolver->types;
	struct dwt_module *library;
	struct symbol symbol;

	for (size_t i = 0; (library = dwi_module_library(asking, i)); i++)
		if (dwi_types_check(types,
				    dwi_image_find_symbol_named(library->image, name, &symbol)) &&
		    dwi_types_check(types,
				    dwi_find_declaration(library->debuginfo, NULL, name, entry)))
			return true;
	return false;
}

struct code_sources dwi_module_sources(struct dwt_module *module)
{
	return (struct code_sources){ module->debuginfo, &module->resolver->types, find_elsewhere,
				      module };
}

static bool index_pieces(struct dwt_module *module, struct cached_function *cached)
{
	struct function_flow *flow = &cached->flow;
	struct piece *piece = NULL;

	for (size_t i = 0; i < flow->step_count; i++) {
		const struct flow_step *step = &flow->steps[i];
		uint64_t key = step->address >> PIECE_BITS;

		if (!piece || key != piece->first->address >> PIECE_BITS) {
			piece = dwi_arena_alloc(&flow->arena, 1, sizeof(*piece));
			if (!piece || !dwi_map_put(&module->pieces, key, piece))
				return false;
			*piece = (struct piece){ .function = cached, .first = step };
		}
		piece->last = step;
	}
	return true;
}

static void free_analysis(struct dwt_module *module, struct cached_function *cached)
{
	for (size_t i = 0; i < cached->flow.step_count; i++) {
		uint64_t key = cached->flow.steps[i].address >> PIECE_BITS;
		const struct piece *piece = dwi_map_get(&module->pieces, key);

		if (piece && piece->function == cached)
			dwi_map_remove(&module->pieces, key);
	}
	dwi_free_analyses(module, cached);
	*cached = (struct cached_function){ .last_use = cached->last_use, .is_evicted = true };
}

void dwi_evict_function(struct dwt_module *module, struct cached_function *function)
{
	module->cached_bytes -= dwi_function_size(function);
	module->resolver->cached_bytes -= dwi_function_size(function);
	free_analysis(module, function);
}

/* Tells once for each module why a function that has debug information gets no types. */
static void warn_of_gap(struct dwt_module *module, const struct function_flow *flow)
{
	const struct function *function = flow->has_gap ? flow->function : NULL;
	uint64_t bit = function ? UINT64_C(1) << function->gap_reason : 0;

	if (!function || !function->gap || module->warned_reasons & bit)
		return;
	module->warned_reasons |= bit;
	dwi_warn(module->resolver->env, "%s: %s", module->info->path, function->gap);
}

/* `*result` is the record that an eviction has left, or NULL. */
static enum dwt_status analyse(struct dwt_module *module, uint64_t link_pc,
			       const struct function *function, struct shared_analysis *taken,
			       struct cached_function **result)
{
	struct cached_function *cached = *result ? *result : calloc(1, sizeof(*cached));
	enum dwt_status status;

	if (*result) {
		dwi_function_note_return(module->resolver, cached);
	} else if (!cached || !dwi_map_put(&module->analyses, dwi_function_key(function), cached)) {
		free(cached);
		dwi_release_analysis(module, taken);
		return FAIL_NO_MEMORY(module->resolver->env);
	}
	status = dwi_obtain_flow(module, link_pc, function, taken, cached);
	cached->is_evicted = false;
	if (!*result && !taken)
		module->learnt_bytes += dwi_function_size(cached) / LEARNT_DIVISOR;
	if (status == DWT_NO_MEMORY || !index_pieces(module, cached) ||
	    !dwi_module_charge(module, dwi_function_size(cached))) {
		free_analysis(module, cached);
		return FAIL_NO_MEMORY(module->resolver->env);
	}
	*result = cached;
	return DWT_OK;
}

static void warn_of_machine(struct dwt_module *module)
{
	const struct image_info *info = module->info;
	const char *name = dwi_machine_name(info->machine);
	uint64_t bit = UINT64_C(1) << DWT_REASON_UNSUPPORTED_ARCH;

	if (module->warned_reasons & bit)
		return;
	module->warned_reasons |= bit;
	dwi_warn(module->resolver->env, "%s: code for %s%s%s (ELF machine %u) is not supported",
		 info->path, info->is_32_bit ? "32-bit " : "",
		 info->is_big_endian ? "big-endian " : "", name ? name : "an unknown machine",
		 info->machine);
}

/* Where another context has analysed the function, this one need not even find it. */
static enum dwt_status obtain_function(struct dwt_module *module, uint64_t link_pc,
				       struct cached_function **cached)
{
	const struct function *function;
	struct shared_analysis *taken;

	TRY(dwi_take_analysis(module, ANALYSIS_FLOW, link_pc, NULL, &taken));
	if (taken)
		function = &taken->function;
	else
		TRY(dwi_find_function(module->debuginfo, link_pc, &function));
	*cached = dwi_map_get(&module->analyses, dwi_function_key(function));
	if (!*cached || (*cached)->is_evicted)
		return analyse(module, link_pc, function, taken, cached);
	dwi_release_analysis(module, taken);
	return DWT_OK;
}

/* The instruction that holds link_pc may start in the piece before. */
static struct cached_function *find_cached(const struct dwt_module *module, uint64_t link_pc)
{
	for (uint64_t back = 0; back <= 1; back++) {
		const struct piece *piece =
			dwi_map_get(&module->pieces, (link_pc >> PIECE_BITS) - back);

		if (piece && dwi_function_holds(piece->function->flow.function, link_pc))
			return piece->function;
	}
	return NULL;
}

enum dwt_status dwi_module_analyse(struct dwt_module *module, uint64_t link_pc,
				   const struct function_flow **flow, enum dwt_reason *reason)
{
	struct environment *env = module->resolver->env;
	struct cached_function *cached = find_cached(module, link_pc);
	enum dwt_status status = DWT_OK;

	*flow = NULL;
	*reason = DWT_REASON_UNSUPPORTED_ARCH;
	if (!module->arch) {
		warn_of_machine(module);
		return DWT_OK;
	}
	module->last_use = module->resolver->tick;
	*reason = DWT_REASON_BUILD_ID_MISMATCH;
	if (!cached && !dwt_module_debug_problem(module) && dwi_module_is_overwritten(module))
		return DWT_OK;
	if (!cached) {
		env->listener = module->shared ? dwi_share_warning : NULL;
		env->listener_data = module;
		status = obtain_function(module, link_pc, &cached);
		env->listener = NULL;
	}
	if (status == DWT_NO_MEMORY)
		return FAIL_NO_MEMORY(env);
	if (status != DWT_OK) {
		*reason = dwt_module_debug_problem(module) ? DWT_REASON_NO_DEBUG_INFO
			  : status == DWT_NOT_FOUND	   ? DWT_REASON_NO_FUNCTION
							   : DWT_REASON_BAD_DEBUG_INFO;
		return DWT_OK;
	}
	cached->last_use = module->resolver->tick;
	*reason = cached->failure;
	*flow = cached->failure ? NULL : &cached->flow;
	warn_of_gap(module, &cached->flow);
	return DWT_OK;
}

static const struct flow_step *step_among(const struct flow_step *step, size_t count,
					  uint64_t link_pc)
{
	/* Written without a branch on the data, which a processor could not predict. */
	for (; count > 1; count -= count / 2)
		step = step[count / 2].address <= link_pc ? step + count / 2 : step;
	return step->address == link_pc && !(step->flags & STEP_INVALID) ? step : NULL;
}

enum dwt_status dwi_module_find_site(struct dwt_module *module, uint64_t link_pc, struct site *site)
{
	const struct piece *piece = dwi_map_get(&module->pieces, link_pc >> PIECE_BITS);

	site->reason = DWT_REASON_OK;
	site->flow = piece ? &piece->function->flow : NULL;
	site->step =
		piece ? step_among(piece->first, piece->last - piece->first + 1, link_pc) : NULL;
	if (site->step) {
		piece->function->last_use = module->resolver->tick;
		return DWT_OK;
	}
	TRY(dwi_module_analyse(module, link_pc, &site->flow, &site->reason));
	if (site->flow &&
	    !(site->step = step_among(site->flow->steps, site->flow->step_count, link_pc)))
		site->reason = DWT_REASON_NO_INSTRUCTION;
	return DWT_OK;
}

static void describe_access(const struct dwt_module *module, const struct flow_access *found,
			    struct dwt_access *access)
{
	access->reason = found->reason;
	access->size = found->size;
	access->displacement = found->displacement;
	access->direction = found->direction;
	access->flags = found->flags;
	if (!found->type)
		return;
	if (found->evidence < module->resolver->env->options.min_evidence) {
		access->reason = DWT_REASON_WEAK_EVIDENCE;
		return;
	}
	access->evidence = found->evidence;
	access->type = found->type;
	access->offset = found->offset;
	access->member = found->member;
	access->members = found->members;
	access->variable = found->variable;
	access->owner = found->lead.owner;
	access->bit_offset = found->bit_offset;
	access->bit_size = found->bit_size;
}

void dwi_site_describe(const struct dwt_module *module, const struct site *site, uint64_t link_pc,
		       unsigned operand, struct dwt_access *access)
{
	const struct flow_step *step = site->step;

	*access =
		(struct dwt_access){ .struct_size = sizeof(*access),
				     .link_pc = link_pc,
				     .module = module->info->path,
				     .build_id = module->build_id,
				     .reason = step ? DWT_REASON_NO_MEMORY_OPERAND : site->reason };
	if (!step)
		return;
	access->function = step->function;
	access->file = step->file;
	access->line = step->line;
	access->inlined_at = step->inlined_at;
	if (operand < step->access_count)
		describe_access(module, &site->flow->accesses[step->first_access + operand],
				access);
}

bool dwi_site_describe_argument(const struct dwt_module *module, const struct site *site,
				enum dwt_direction direction, struct dwt_access *access)
{
	const struct flow_step *step = site->step;

	for (unsigned i = 0; step && i < step->argument_count; i++) {
		const struct flow_access *argument =
			&site->flow->accesses[step->first_access + step->access_count + i];

		if (direction != DWT_DIRECTION_NONE && !(argument->direction & direction))
			continue;
		dwi_site_describe(module, site, step->address, step->access_count, access);
		describe_access(module, argument, access);
		return true;
	}
	return false;
}
