/* Questions about libclang's cursors and types. */
#include "rewrite.h"

struct cursor_search {
	bool (*test)(CXCursor, const void *);
	const void *data;
};

char *take_string(CXString string)
{
	const char *text = clang_getCString(string);
	char *copy = checked(strdup(text ? text : ""));

	clang_disposeString(string);
	return copy;
}

bool is_listed(const char *word, const char *words)
{
	while (*words) {
		size_t length = strcspn(words, " ");

		if (strlen(word) == length && strncmp(word, words, length) == 0)
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}

bool is_named(CXCursor cursor, const char *words)
{
	char *name = take_string(clang_getCursorSpelling(cursor));
	bool found = is_listed(name, words);

	free(name);
	return found;
}

size_t offset_of(CXSourceLocation location)
{
	unsigned offset;

	clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
	return offset;
}

size_t start_of(CXCursor cursor)
{
	return offset_of(clang_getRangeStart(clang_getCursorExtent(cursor)));
}

size_t end_of(CXCursor cursor)
{
	return offset_of(clang_getRangeEnd(clang_getCursorExtent(cursor)));
}

CXFile file_of(CXSourceLocation location)
{
	CXFile file;

	clang_getExpansionLocation(location, &file, NULL, NULL, NULL);
	return file;
}

char *path_of(CXFile file)
{
	char *name = take_string(clang_File_tryGetRealPathName(file)), *path = realpath(name, NULL);

	if (!path)
		return name;
	free(name);
	return path;
}

char *place_of(CXSourceLocation location)
{
	char *path = path_of(file_of(location)), *place;
	unsigned line;

	clang_getExpansionLocation(location, NULL, &line, NULL, NULL);
	place = format_string("%s:%u", path, line);
	free(path);
	return place;
}

static enum CXVisitorResult add_field(CXCursor cursor, void *data)
{
	struct cursor_list *list = data;

	APPEND(list->items, list->count, cursor);
	return CXVisit_Continue;
}

static enum CXChildVisitResult add_child(CXCursor cursor, CXCursor parent, void *data)
{
	(void)parent;
	add_field(cursor, data);
	return CXChildVisit_Continue;
}

struct cursor_list children_of(CXCursor cursor)
{
	struct cursor_list list = { 0 };

	clang_visitChildren(cursor, add_child, &list);
	return list;
}

struct cursor_list fields_of(CXType type)
{
	struct cursor_list list = { 0 };

	if (type.kind == CXType_Record)
		clang_Type_visitFields(type, add_field, &list);
	return list;
}

CXCursor last_child(CXCursor cursor)
{
	struct cursor_list list = children_of(cursor);
	CXCursor last = list.count ? list.items[list.count - 1] : clang_getNullCursor();

	free(list.items);
	return last;
}

CXType type_of(CXCursor cursor)
{
	return clang_getCanonicalType(clang_getCursorType(cursor));
}

bool is_array(CXType type)
{
	return clang_getArrayElementType(type).kind != CXType_Invalid;
}

CXType without_arrays(CXType type)
{
	while (is_array(type))
		type = clang_getCanonicalType(clang_getArrayElementType(type));
	return type;
}

bool is_same_record(CXType one, CXType other)
{
	return one.kind == CXType_Record && other.kind == CXType_Record &&
	       clang_equalCursors(clang_getTypeDeclaration(one), clang_getTypeDeclaration(other));
}

bool is_target(const struct patch_target *target, CXType type)
{
	return is_same_record(type_of(target->cursor), type);
}

static bool has_base_holding(const struct patch_target *target, CXType type)
{
	struct cursor_list children = children_of(clang_getTypeDeclaration(type));
	bool found = false;

	for (size_t i = 0; i < children.count && !found; i++)
		found = children.items[i].kind == CXCursor_CXXBaseSpecifier &&
			holds_target(target, type_of(children.items[i]));
	free(children.items);
	return found;
}

bool holds_target(const struct patch_target *target, CXType type)
{
	struct cursor_list fields;
	bool found;

	type = without_arrays(type);
	if (type.kind != CXType_Record)
		return false;
	found = is_target(target, type) || (target->is_cxx && has_base_holding(target, type));
	fields = fields_of(type);
	for (size_t i = 0; i < fields.count && !found; i++)
		found = holds_target(target, type_of(fields.items[i]));
	free(fields.items);
	return found;
}

bool is_constant(CXCursor cursor, long long *value)
{
	CXEvalResult result = clang_Cursor_Evaluate(cursor);
	bool found = result && clang_EvalResult_getKind(result) == CXEval_Int;

	*value = found ? clang_EvalResult_getAsLongLong(result) : 0;
	if (result)
		clang_EvalResult_dispose(result);
	return found;
}

const struct moved_member *member_of_rank(const struct patch_target *target, size_t rank)
{
	const struct moved_member *member = target->members;

	while (member->rank != rank)
		member++;
	return member;
}

bool stay_together(const struct patch_target *target, size_t first, size_t last)
{
	for (size_t i = first; i < last; i++)
		if (target->members[i + 1].rank != target->members[i].rank + 1)
			return false;
	return true;
}

size_t member_index(const struct patch_target *target, CXCursor field)
{
	for (size_t i = 0; i < target->member_count; i++)
		if (clang_equalCursors(target->members[i].cursor, field))
			return i;
	return NOWHERE;
}

static enum CXChildVisitResult try_cursor(CXCursor cursor, CXCursor parent, void *data)
{
	const struct cursor_search *search = data;

	(void)parent;
	return search->test(cursor, search->data) ? CXChildVisit_Break : CXChildVisit_Recurse;
}

bool has_any(CXCursor cursor, bool (*test)(CXCursor, const void *), const void *data)
{
	struct cursor_search search = { test, data };

	return test(cursor, data) || clang_visitChildren(cursor, try_cursor, &search);
}
