/*
 * Reads functions and globals from an index. Its functions come analysed, so it leaves out all the
 * members of a format that only an analysis calls.
 */
#include "debuginfo/format.h"

#include "debuginfo/index/index.h"
#include "type/build.h"
#include "type/interned.h"

struct index_info {
	struct debuginfo common;
	struct tables tables;
	struct index_tables index;
	struct map functions; /* by number */
};

struct stored_function {
	struct function function;
	uint64_t number;
};

/* An entry's key is its type, if it has one. */
static struct debug_entry stored_entry(struct type_source *source, const struct dwt_type *type,
				       const char *name)
{
	return (struct debug_entry){ source, (void *)type, { (void *)name, NULL } };
}

static const char *name_of_entry(const struct debug_entry *entry)
{
	return entry->details[0];
}

struct index_tables *dwi_debuginfo_index(struct debuginfo *debuginfo)
{
	struct index_info *info = (struct index_info *)debuginfo;

	if (debuginfo->format != &dwi_index_format)
		return NULL;
	info->index.types = debuginfo->types.table;
	return &info->index;
}

uint64_t dwi_stored_function_number(const struct function *function)
{
	return ((const struct stored_function *)function)->number;
}

enum dwt_status dwi_check_stored(struct debuginfo *debuginfo, enum dwt_status status)
{
	struct environment *env = debuginfo->image->env;

	if (status == DWT_MALFORMED) {
		dwi_set_error(env, "%s: this index is damaged; run `dwtype index` again",
			      debuginfo->image->info.location);
		dwi_warn(env, "%s", env->error);
	}
	return status == DWT_NO_MEMORY ? FAIL_NO_MEMORY(env) : status;
}

/* DWT_NOT_FOUND past the last number. */
static enum dwt_status read_function(struct debuginfo *debuginfo, uint64_t number,
				     const struct function **function)
{
	struct index_info *info = (struct index_info *)debuginfo;
	struct stored_function stored = { .number = number }, *kept;
	struct coder coder;

	*function = dwi_map_get(&info->functions, number);
	if (*function)
		return DWT_OK;
	coder = dwi_begin_record(dwi_debuginfo_index(debuginfo), TABLE_FUNCTIONS, number);
	if (coder.status == DWT_OK && coder.key != number)
		coder.status = DWT_NOT_FOUND;
	dwi_code_function(&coder, &debuginfo->arena, &stored.function, &stored.function.symbol);
	TRY(dwi_end_record(&coder, TABLE_FUNCTIONS));
	stored.function.description = stored_entry(&debuginfo->types, NULL, stored.function.symbol);
	kept = dwi_arena_copy(&debuginfo->arena, &stored, sizeof(stored));
	if (!kept || !dwi_map_put(&info->functions, number, kept))
		return DWT_NO_MEMORY;
	*function = &kept->function;
	return DWT_OK;
}

static enum dwt_status find_function(struct debuginfo *debuginfo, uint64_t address,
				     const struct function **function)
{
	struct coder coder = dwi_begin_record(dwi_debuginfo_index(debuginfo), TABLE_CODE, address);
	struct stored_code code = { 0 };
	enum dwt_status status;

	dwi_code_stored_code(&coder, &code);
	TRY(dwi_check_stored(debuginfo, dwi_end_record(&coder, TABLE_CODE)));
	if (address >= code.end)
		return DWT_NOT_FOUND;
	if (!code.function)
		return FAIL(debuginfo->image->env, DWT_MALFORMED,
			    "%s: the debug information that its index was made from is damaged",
			    debuginfo->image->info.path);
	status = read_function(debuginfo, code.function, function);
	return dwi_check_stored(debuginfo, status == DWT_NOT_FOUND ? DWT_MALFORMED : status);
}

/* A name matches with its scopes or without, and with its template arguments or without. */
static bool goes_by(const char *qualified, const char *wanted)
{
	const char *own = qualified;
	int depth = 0;

	for (const char *next = qualified; *next; next++) {
		depth += (*next == '<') - (*next == '>');
		if (!depth && next[0] == ':' && next[1] == ':')
			own = next + 2;
	}
	return dwi_is_name_up_to(own, wanted, '<') ||
	       (dwi_is_name_up_to(qualified, wanted, '<') && qualified + strlen(wanted) > own);
}

static enum dwt_status list_functions(struct debuginfo *debuginfo, const char *name,
				      enum dwt_status (*visit)(void *data, uint64_t address),
				      void *data)
{
	const struct function *function;
	enum dwt_status status;

	for (uint64_t number = 1; (status = read_function(debuginfo, number, &function)) == DWT_OK;
	     number++)
		if (function->is_described &&
		    (!name || (function->symbol && goes_by(function->symbol, name))))
			TRY(visit(data, function->entry));
	return status == DWT_NOT_FOUND ? DWT_OK : dwi_check_stored(debuginfo, status);
}

static enum dwt_status find_global(struct debuginfo *debuginfo, const struct debug_entry *near,
				   const struct data_query *query)
{
	struct stored_global stored = { 0 };
	struct coder coder;

	(void)near;
	if (query->is_thread_local)
		return DWT_NOT_FOUND;
	coder = dwi_begin_record(dwi_debuginfo_index(debuginfo), TABLE_GLOBALS, query->address);
	dwi_code_stored_global(&coder, &stored);
	TRY(dwi_check_stored(debuginfo, dwi_end_record(&coder, TABLE_GLOBALS)));
	if (query->address >= stored.end)
		return DWT_NOT_FOUND;
	*query->global = (struct global){
		.address = stored.address,
		.size = stored.size,
		.is_described = true,
		.description = stored_entry(&debuginfo->types, stored.type, stored.name),
	};
	return DWT_OK;
}

/* A shape that only says where the parts of the type lie. */
static struct shape *shape_of(struct type_source *source, const struct dwt_type *type)
{
	struct debug_entry entry = stored_entry(source, type, NULL);
	struct shape *shape = dwi_shape_known(source->table, type);

	if (shape || !(shape = dwi_shape_create(&entry, type->language)))
		return shape;
	if (type->element) {
		uint64_t count = type->element->size ? type->size / type->element->size : 0;

		dwi_shape_make_array(shape, shape_of(source, type->element), &count, 1);
	} else {
		shape->kind = type->shape_kind;
		shape->size = type->size;
		shape->name = type->plain_name;
		shape->is_declaration = type->is_declaration;
		shape->has_target = true;
	}
	shape->interned = type;
	return shape;
}

static struct shape *type_of_entry(const struct debug_entry *entry)
{
	return entry->key ? shape_of(entry->source, entry->key) : NULL;
}

static void read_members(struct shape *aggregate, struct layout_builder *builder)
{
	const struct dwt_type *type = aggregate->interned;

	for (size_t i = 0; i < type->member_count; i++) {
		const struct dwt_member *member = &type->members[i];
		struct member_draft draft = {
			.name = member->name,
			.shape = shape_of(aggregate->entry.source, member->type),
			.offset = member->offset,
			.bit_size = member->bit_size,
			.bit_offset = member->bit_offset,
			.flags = member->flags,
			.is_variant =
				type->has_variants && !(member->flags & DWT_MEMBER_ARTIFICIAL),
		};

		table_of(aggregate)->out_of_memory |= !dwi_layout_add(builder, &draft);
	}
}

/* A container's raw bytes were stored as the object that they hold. */
static struct shape *read_no_type(struct shape *aggregate)
{
	(void)aggregate;
	return NULL;
}

static void forget(struct type_source *source)
{
	dwi_debuginfo_forget((struct debuginfo *)source);
}

static const struct type_reader index_type_reader = {
	.read_members = read_members,
	.read_first_template_type = read_no_type,
	.forget = forget,
};

static enum dwt_status open_index(struct image *image, struct debuginfo **debuginfo)
{
	struct index_info *info = calloc(1, sizeof(*info));

	if (!info)
		return FAIL_NO_MEMORY(image->env);
	info->common = (struct debuginfo){ .types.reader = &index_type_reader,
					   .format = &dwi_index_format,
					   .image = image };
	info->tables.bytes = image->file.index_tables;
	info->index.source = &info->tables;
	*debuginfo = &info->common;
	return DWT_OK;
}

static void close_index(struct debuginfo *debuginfo)
{
	struct index_info *info = (struct index_info *)debuginfo;

	dwi_map_free(&info->functions);
	dwi_index_tables_free(&info->index);
	dwi_tables_close(&info->tables);
}

const struct debug_format dwi_index_format = {
	.open = open_index,
	.close = close_index,
	.find_function = find_function,
	.list_functions = list_functions,
	.find_global = find_global,
	.name = name_of_entry,
	.function_name = name_of_entry,
	.type = type_of_entry,
};
