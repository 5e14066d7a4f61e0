/* Hands each question about an entry to the format that made it. */
#include "debuginfo/format.h"

bool dwi_entry_has(const struct debug_entry *entry, enum trait trait)
{
	return format_of(entry)->has(entry, trait);
}

const char *dwi_entry_name(const struct debug_entry *entry)
{
	return format_of(entry)->name(entry);
}

const char *dwi_entry_function_name(const struct debug_entry *function)
{
	return format_of(function)->function_name(function);
}

const struct language *dwi_entry_language(const struct debug_entry *entry)
{
	return format_of(entry)->language(entry);
}

struct shape *dwi_entry_type(const struct debug_entry *entry)
{
	return format_of(entry)->type(entry);
}

struct shape *dwi_entry_function_shape(const struct debug_entry *function)
{
	return format_of(function)->function_shape(function);
}

enum dwt_status dwi_entry_walk_parameters(const struct debug_entry *function, entry_visitor *visit,
					  void *data)
{
	return format_of(function)->walk_parameters(function, visit, data);
}

enum dwt_status dwi_entry_walk_variables(const struct debug_entry *scope, entry_visitor *visit,
					 void *data)
{
	if (!format_of(scope)->walk_variables)
		return DWT_OK;
	return format_of(scope)->walk_variables(scope, visit, data);
}

enum dwt_status
dwi_entry_walk_ranges(const struct debug_entry *scope,
		      enum dwt_status (*visit)(void *data, uint64_t low, uint64_t high), void *data)
{
	if (!format_of(scope)->walk_ranges)
		return DWT_OK;
	return format_of(scope)->walk_ranges(scope, visit, data);
}

enum dwt_status dwi_entry_walk_positions(const struct debug_entry *entry, position_visitor *visit,
					 void *data)
{
	if (!format_of(entry)->walk_positions)
		return DWT_OK;
	return format_of(entry)->walk_positions(entry, visit, data);
}

enum dwt_status dwi_entry_read_body(const struct debug_entry *function, struct function_body *body)
{
	return format_of(function)->read_body(function, body);
}

void dwi_function_body_free(struct function_body *body)
{
	VEC_FREE(&body->scopes);
	VEC_FREE(&body->variables);
	VEC_FREE(&body->call_sites);
}

size_t dwi_entry_find_holders(const struct debug_entry *near, struct shape *inner,
			      struct embedding *embeddings, size_t capacity)
{
	if (inner->is_made_up)
		return 0;
	return format_of(&inner->entry)->find_holders(near, inner, embeddings, capacity);
}

enum dwt_status dwi_find_call_line(const struct function *function, const struct debug_entry *call,
				   const char **file, uint32_t *line)
{
	return function->unit ? format_of(call)->find_call_line(function, call, file, line)
			      : DWT_NOT_FOUND;
}
