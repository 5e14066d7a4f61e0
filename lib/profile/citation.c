#include "profile/citation.h"

#include "lang/library.h"
#include "lang/names.h"

/* One position after another, outwards. */
struct chain_cursor {
	struct dwt_position at;
	const char *module;
	const struct dwt_caller *next;
	bool has_left_function;
};

static bool advance(struct chain_cursor *cursor)
{
	if (cursor->at.inlined_at) {
		cursor->at = *cursor->at.inlined_at;
		return true;
	}
	if (!cursor->next || !cursor->next->position)
		return false;
	*cursor = (struct chain_cursor){ *cursor->next->position, cursor->next->module,
					 cursor->next->next, true };
	return true;
}

static bool is_own(const struct chain_cursor *cursor)
{
	return cursor->at.file && !dwi_path_is_foreign(cursor->at.file) &&
	       !(cursor->module && dwi_is_runtime_module(cursor->module));
}

/* Moves to the first own position from here on. If there is none, stays and returns false. */
static bool find_own(struct chain_cursor *cursor)
{
	struct chain_cursor ahead = *cursor;

	while (!is_own(&ahead))
		if (!advance(&ahead))
			return false;
	*cursor = ahead;
	return true;
}

static struct cited_place place_at(const struct chain_cursor *cursor)
{
	return (struct cited_place){ cursor->module, cursor->at.function, cursor->at.file,
				     cursor->at.line };
}

static const char *name_of_callee(const struct dwt_access *access)
{
	const char *function = access->function;

	for (const struct dwt_position *call = access->inlined_at; call; call = call->inlined_at)
		function = call->function;
	return function || !access->module ? function : dwi_base_name(access->module);
}

struct citation dwi_cite(const struct dwt_access *access)
{
	struct chain_cursor cursor = {
		.at = { access->function, access->file, access->inlined_at, access->line },
		.module = access->module,
		.next = access->callers,
	};
	struct citation citation = { 0 };

	/* JIT code is the program's, with a line or without. */
	if (!(access->flags & DWT_ACCESS_JIT) && find_own(&cursor) && cursor.has_left_function)
		citation.callee = name_of_callee(access);
	citation.site = place_at(&cursor);
	if (advance(&cursor)) {
		find_own(&cursor);
		citation.caller = place_at(&cursor);
	}
	return citation;
}

const struct dwt_position *dwt_access_own_call(const struct dwt_access *access)
{
	const struct dwt_position *call;

	if (access->struct_size <= offsetof(struct dwt_access, inlined_at) ||
	    (access->file && !dwi_path_is_foreign(access->file)))
		return NULL;
	for (call = access->inlined_at; call; call = call->inlined_at)
		if (call->file && !dwi_path_is_foreign(call->file))
			break;
	return call;
}
