/* Signs in the source that the order of the members is relied on. */
#include "rewrite.h"

#define MEMORY_FUNCTIONS "memset memcpy memmove memcmp mempcpy bzero bcopy"
#define TRANSFER_FUNCTIONS "read write pread pwrite fread fwrite send recv sendto recvfrom ioctl"

static bool has_operator(CXCursor cursor, const char *words)
{
	struct token_list tokens = tokens_of(cursor);
	bool found = false;

	for (size_t i = 0; i < tokens.count; i++)
		found |= is_token(&tokens, i, words);
	free_tokens(&tokens);
	return found;
}

/* An operand that is changed is not converted to its value first. */
static bool changes_operand(CXCursor cursor)
{
	struct cursor_list operands = children_of(cursor);
	CXCursor first = operands.count ? operands.items[0] : cursor;
	enum CXCursorKind referenced;

	free(operands.items);
	while (first.kind == CXCursor_ParenExpr)
		first = last_child(first);
	referenced = clang_getCursorReferenced(first).kind;
	return (first.kind == CXCursor_DeclRefExpr || first.kind == CXCursor_MemberRefExpr) &&
	       referenced != CXCursor_EnumConstantDecl &&
	       clang_equalTypes(type_of(cursor), type_of(first));
}

bool has_effect(CXCursor cursor, const void *unused)
{
	(void)unused;
	if (cursor.kind == CXCursor_CallExpr)
		return clang_getCursorReferenced(cursor).kind != CXCursor_Constructor;
	if (cursor.kind == CXCursor_UnaryOperator || cursor.kind == CXCursor_BinaryOperator)
		return changes_operand(cursor) || has_operator(cursor, "++ -- =");
	return cursor.kind == CXCursor_CompoundAssignOperator;
}

static bool names_member(CXCursor cursor, const void *target)
{
	return (cursor.kind == CXCursor_MemberRefExpr || cursor.kind == CXCursor_MemberRef) &&
	       member_index(target, clang_getCursorReferenced(cursor)) != NOWHERE;
}

bool uses_object(CXCursor cursor, const void *target)
{
	CXCursor object;

	if (cursor.kind == CXCursor_CXXThisExpr)
		return is_target(target, clang_getPointeeType(type_of(cursor)));
	if (cursor.kind != CXCursor_MemberRefExpr)
		return false;
	/* An implicit this has no cursor. A parameter is another object, as in a copy. */
	object = last_child(cursor);
	return clang_Cursor_isNull(object) ||
	       (names_member(cursor, target) &&
		clang_getCursorReferenced(object).kind != CXCursor_ParmDecl);
}

/* Whether it names what is declared among the members before the field. */
static bool needs_earlier(CXCursor cursor, const void *data)
{
	const CXCursor *first_and_own = data;
	CXCursor used = clang_getCursorReferenced(cursor);
	CXSourceLocation location = clang_getCursorLocation(used);

	return (cursor.kind == CXCursor_TypeRef || cursor.kind == CXCursor_DeclRefExpr) &&
	       clang_File_isEqual(file_of(location),
				  file_of(clang_getCursorLocation(first_and_own[0]))) &&
	       offset_of(location) >= start_of(first_and_own[0]) &&
	       offset_of(location) < start_of(first_and_own[1]);
}

static bool has_lifetime(CXType type)
{
	while (is_array(type))
		type = clang_getCanonicalType(clang_getArrayElementType(type));
	return type.kind == CXType_Record && !clang_isPODType(type) &&
	       !is_named(clang_getTypeDeclaration(type), "basic_string atomic");
}

static bool is_comparison(CXCursor cursor, const void *unused)
{
	(void)unused;
	return clang_isDeclaration(cursor.kind) && is_named(cursor, "operator<=>");
}

static bool is_base(CXCursor cursor, const void *unused)
{
	(void)unused;
	return cursor.kind == CXCursor_CXXBaseSpecifier;
}

void check_definition(struct patch_target *target)
{
	const struct moved_member *last = &target->members[target->member_count - 1];
	size_t lifetime_rank = 0;

	target->has_base = has_any(target->cursor, is_base, NULL);
	if (has_any(target->cursor, is_comparison, NULL))
		withhold(target, target->cursor, "operator<=> may compare the members in order");
	if (is_array(type_of(last->cursor)) && clang_getArraySize(type_of(last->cursor)) <= 1 &&
	    last->rank != target->member_count - 1)
		withhold(target, last->cursor, "this array may run past the end of the struct");
	for (const struct moved_member *member = target->members; member <= last; member++) {
		CXCursor cursor = member->cursor,
			 first_and_own[] = { target->members->cursor, cursor };

		if (has_any(cursor, uses_object, target) || has_any(cursor, has_effect, NULL))
			withhold(target, cursor,
				 "this default initialiser may depend on the order");
		if (has_any(cursor, needs_earlier, first_and_own))
			withhold(target, cursor, "this member needs a declaration above it");
		if (!has_lifetime(type_of(cursor)))
			continue;
		if (member->rank < lifetime_rank)
			withhold(target, cursor, "constructors and destructors would change order");
		lifetime_rank = member->rank;
	}
}

static bool is_conversion(CXCursor cursor)
{
	return cursor.kind == CXCursor_CStyleCastExpr || cursor.kind == CXCursor_UnexposedExpr ||
	       cursor.kind == CXCursor_CXXReinterpretCastExpr ||
	       cursor.kind == CXCursor_CXXStaticCastExpr ||
	       cursor.kind == CXCursor_CXXFunctionalCastExpr || cursor.kind == CXCursor_ParenExpr;
}

static CXCursor without_conversions(CXCursor cursor)
{
	while (is_conversion(cursor) && clang_isExpression(last_child(cursor).kind))
		cursor = last_child(cursor);
	return cursor;
}

static CXType pointee_of(CXCursor cursor)
{
	CXType type = type_of(cursor);

	return clang_getCanonicalType(is_array(type) ? clang_getArrayElementType(type)
						     : clang_getPointeeType(type));
}

/* Whether a pointer to the target may be one to this type too, whatever the order. */
static bool is_harmless_view(const struct patch_target *target, CXType type)
{
	CXType first = type_of(target->members[0].cursor);

	if (is_array(first))
		first = clang_getCanonicalType(clang_getArrayElementType(first));
	if (type.kind == first.kind && (type.kind != CXType_Record || is_same_record(type, first)))
		return target->members[0].rank == 0 &&
		       (type.kind == CXType_Record || clang_Type_getSizeOf(type) == 1);
	return type.kind == CXType_Invalid || type.kind == CXType_Void || is_target(target, type) ||
	       (type.kind != CXType_Record && clang_Type_getSizeOf(type) == 1);
}

static void check_cast(struct patch_target *target, CXCursor cast)
{
	CXCursor operand = without_conversions(cast);
	CXType to = pointee_of(cast), from = pointee_of(operand);

	if (cast.kind == CXCursor_CXXReinterpretCastExpr && type_of(cast).kind != CXType_Pointer &&
	    from.kind == CXType_Invalid) {
		to = type_of(cast);
		from = type_of(operand);
	}
	/* The compiler finds a base class itself. */
	if (target->is_cxx && cast.kind == CXCursor_UnexposedExpr)
		return;
	if ((is_target(target, to) && !is_harmless_view(target, from)) ||
	    (is_target(target, from) && !is_harmless_view(target, to)))
		withhold(target, cast, "this cast relies on the order of the members");
	if (is_target(target, to) && is_named(operand, "mmap mmap64 shmat"))
		withhold(target, cast, "the layout may be that of a file or of shared memory");
}

/* The member whose address the expression is, or a null cursor. */
static CXCursor addressed_member(const struct patch_target *target, CXCursor cursor)
{
	cursor = without_conversions(cursor);
	if (cursor.kind == CXCursor_UnaryOperator) {
		CXType pointee = pointee_of(cursor);

		cursor = without_conversions(last_child(cursor));
		if (pointee.kind != type_of(cursor).kind)
			return clang_getNullCursor();
		if (cursor.kind == CXCursor_ArraySubscriptExpr) {
			struct cursor_list parts = children_of(cursor);

			cursor = parts.count ? addressed_member(target, parts.items[0]) : cursor;
			free(parts.items);
		}
	} else if (!is_array(type_of(cursor))) {
		return clang_getNullCursor();
	}
	return names_member(cursor, target) ? cursor : clang_getNullCursor();
}

static bool takes_offset(CXCursor cursor, const void *target)
{
	return cursor.kind == CXCursor_MemberRef && names_member(cursor, target);
}

static bool may_overrun(CXCursor member, CXCursor length)
{
	CXEvalResult result = clang_Cursor_Evaluate(length);
	long long size = clang_Type_getSizeOf(type_of(member));
	bool overruns = !is_array(type_of(member));

	if (result && clang_EvalResult_getKind(result) == CXEval_Int)
		overruns = size > 0 && clang_EvalResult_getAsLongLong(result) > size;
	if (result)
		clang_EvalResult_dispose(result);
	return overruns;
}

static bool is_part(const struct patch_target *target, CXCursor length)
{
	CXEvalResult result = clang_Cursor_Evaluate(length);
	bool partial = result && clang_EvalResult_getKind(result) == CXEval_Int &&
		       clang_EvalResult_getAsUnsigned(result) % target->size;

	if (result)
		clang_EvalResult_dispose(result);
	return partial;
}

/* Also by a name with a prefix, as the compiler's own versions and many wrappers have. */
static bool is_memory_function(CXCursor call)
{
	char *name = take_string(clang_getCursorSpelling(call));
	bool found =
		is_listed(strrchr(name, '_') ? strrchr(name, '_') + 1 : name, MEMORY_FUNCTIONS);

	free(name);
	return found;
}

static void check_call(struct patch_target *target, CXCursor call)
{
	int count = clang_Cursor_getNumArguments(call);
	bool is_memory = is_memory_function(call);

	if (!is_memory && !is_named(call, TRANSFER_FUNCTIONS))
		return;
	for (int i = 0; i < count; i++) {
		CXCursor argument = clang_Cursor_getArgument(call, i);
		CXCursor length = clang_Cursor_getArgument(call, count - 1);
		CXCursor member = addressed_member(target, argument);
		CXType pointee = pointee_of(without_conversions(argument));

		if (!is_memory && holds_target(target, pointee))
			withhold(target, call, "the layout may be that of a file or a message");
		if (is_memory && (has_any(argument, takes_offset, target) ||
				  (is_target(target, pointee) && is_part(target, length)) ||
				  (!clang_Cursor_isNull(member) && may_overrun(member, length))))
			withhold(target, call, "this call covers a run of members");
	}
}

/* As in (&point->x)[i], or the distance between two members. */
static void check_arithmetic(struct patch_target *target, CXCursor cursor)
{
	struct cursor_list operands = children_of(cursor);

	/* An offset that is not added to a pointer is likely the length of a run of members. */
	for (size_t i = 0; i < operands.count && cursor.kind == CXCursor_BinaryOperator; i++)
		if (type_of(cursor).kind != CXType_Pointer &&
		    takes_offset(last_child(without_conversions(operands.items[i])), target))
			withhold(target, cursor, "this computes with the offset of a member");
	if (operands.count == 2) {
		CXCursor member = addressed_member(target, operands.items[0]);

		if (!clang_Cursor_isNull(member) && !is_array(type_of(member)) &&
		    (cursor.kind == CXCursor_ArraySubscriptExpr ||
		     type_of(cursor).kind != CXType_Int))
			withhold(target, cursor, "this steps from one member to another");
	}
	free(operands.items);
}

static void check_union(struct patch_target *target, CXCursor cursor)
{
	struct cursor_list fields = fields_of(type_of(cursor));

	for (size_t i = 0; i < fields.count && fields.count > 1; i++)
		if (holds_target(target, type_of(fields.items[i])))
			withhold(target, fields.items[i], "a union may read it as another type");
	free(fields.items);
}

static bool names_target(CXCursor cursor, const void *target)
{
	return cursor.kind == CXCursor_TypeRef && holds_target(target, type_of(cursor));
}

static bool is_binding(CXCursor cursor)
{
	char *name = take_string(clang_getCursorSpelling(cursor));
	bool found = cursor.kind == CXCursor_UnexposedDecl && *name == '[';

	free(name);
	return found;
}

void check_use(struct patch_target *target, CXCursor cursor)
{
	if (is_conversion(cursor))
		check_cast(target, cursor);
	else if (cursor.kind == CXCursor_CallExpr)
		check_call(target, cursor);
	else if (cursor.kind == CXCursor_ArraySubscriptExpr ||
		 cursor.kind == CXCursor_BinaryOperator)
		check_arithmetic(target, cursor);
	else if (cursor.kind == CXCursor_UnionDecl)
		check_union(target, cursor);
	else if (cursor.kind == CXCursor_StaticAssert && has_any(cursor, names_target, target))
		withhold(target, cursor, "this asserts something of its layout");
	else if (target->is_cxx && is_binding(cursor)) {
		CXType type = pointee_of(cursor).kind ? pointee_of(cursor) : type_of(cursor);

		/* In a template the type is not known. */
		if (!is_array(type) && (type.kind != CXType_Record || is_target(target, type) ||
					(holds_target(target, type) &&
					 !is_named(clang_getTypeDeclaration(type), "pair tuple"))))
			withhold(target, cursor, "a structured binding takes the members in order");
	}
}

/* Looks for the name before braces with values in them, and for another definition. */
static void scan_skipped(const struct token_list *tokens, const char *name, bool *fills_it,
			 bool *defines_it)
{
	for (size_t i = 0; i < tokens->count; i++) {
		size_t brace = i + 1;

		if (!is_token(tokens, i, name))
			continue;
		if ((is_token(tokens, i - 1, "struct class") && is_token(tokens, i + 1, "{")) ||
		    (is_token(tokens, i - 1, "}") && is_token(tokens, i + 1, ";")))
			*defines_it = true;
		while (brace < tokens->count && !is_token(tokens, brace, "{ ; , ( *"))
			brace++;
		*fills_it |= is_token(tokens, brace, "{") && !is_token(tokens, brace + 1, ". }");
	}
}

void check_skipped_code(struct patch_target *target, CXTranslationUnit unit)
{
	CXSourceRangeList *skipped = clang_getAllSkippedRanges(unit);
	const char *name = target->name + strlen(target->name);
	size_t first = NOWHERE;
	bool defines_it = false;

	while (name > target->name && !strchr(" :", name[-1]))
		name--;
	for (unsigned i = 0; i < skipped->count; i++) {
		CXSourceLocation start = clang_getRangeStart(skipped->ranges[i]);
		struct token_list tokens;
		bool fills_it = false;

		if (clang_Location_isInSystemHeader(start))
			continue;
		tokens = read_tokens(unit, file_of(start), offset_of(start),
				     offset_of(clang_getRangeEnd(skipped->ranges[i])));
		scan_skipped(&tokens, name, &fills_it, &defines_it);
		first = fills_it && first == NOWHERE ? i : first;
		free_tokens(&tokens);
	}
	/* A configuration with a definition of its own keeps its own order. */
	if (first != NOWHERE && !defines_it)
		withhold_at(target, clang_getRangeStart(skipped->ranges[first]),
			    "code that the preprocessor skips may fill it by position");
	clang_disposeSourceRangeList(skipped);
}
