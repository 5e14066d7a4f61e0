/* Signs in the definition, and in the ways objects are made, that the order is relied on. */
#include "rewrite.h"

/* Their constructors and destructors do no more than those of their elements, and allocate. */
#define PLAIN_CLASSES                                                                              \
	"allocator array atomic basic_string basic_string_view bitset char_traits default_delete " \
	"deque equal_to forward_list hash less list map multimap multiset mutex optional pair "    \
	"set "                                                                                     \
	"shared_ptr unique_ptr unordered_map unordered_set vector"
/* From C++20 on, these pass their arguments to the members of an aggregate, in order. */
#define BUILDING_FUNCTIONS                                                                         \
	"construct_at emplace emplace_back emplace_front make_optional make_shared make_unique "   \
	"try_emplace"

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

bool names_member(CXCursor cursor, const void *target)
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

/* Whether making or destroying it may run the program's own code. */
static bool has_lifetime(CXType type)
{
	CXCursor declaration;
	bool found;

	type = without_arrays(type);
	if (type.kind != CXType_Record || clang_isPODType(type))
		return false;
	declaration = clang_getTypeDeclaration(type);
	found = !is_named(declaration, PLAIN_CLASSES) ||
		!clang_Location_isInSystemHeader(clang_getCursorLocation(declaration));
	for (int i = 0; i < clang_Type_getNumTemplateArguments(type) && !found; i++)
		found = has_lifetime(
			clang_getCanonicalType(clang_Type_getTemplateArgumentAsType(type, i)));
	return found;
}

/* One member's destructor may use any other that has one. */
static void check_lifetimes(struct patch_target *target)
{
	bool matters = false;

	for (size_t i = 0; i < target->member_count; i++)
		matters |= has_lifetime(type_of(target->members[i].cursor));
	for (size_t i = 0, rank = 0; matters && i < target->member_count; i++) {
		const struct moved_member *member = &target->members[i];
		CXType type = without_arrays(type_of(member->cursor));

		if (type.kind != CXType_Record || clang_isPODType(type))
			continue;
		if (member->rank < rank)
			withhold(target, member->cursor,
				 "constructors and destructors would change order");
		rank = member->rank;
	}
}

static bool is_comparison(CXCursor cursor, const void *unused)
{
	(void)unused;
	return clang_isDeclaration(cursor.kind) && is_named(cursor, "operator<=>");
}

static void note_class(struct patch_target *target)
{
	struct cursor_list parts = children_of(target->cursor);

	target->has_base = target->has_constructor = false;
	for (size_t i = 0; i < parts.count; i++) {
		CXCursor part = parts.items[i];

		target->has_base |= part.kind == CXCursor_CXXBaseSpecifier;
		target->has_constructor |=
			part.kind == CXCursor_Constructor && !clang_CXXMethod_isDefaulted(part) &&
			clang_getCursorAvailability(part) == CXAvailability_Available;
	}
	free(parts.items);
}

void check_definition(struct patch_target *target)
{
	const struct moved_member *last = &target->members[target->member_count - 1];

	note_class(target);
	if (has_any(target->cursor, is_comparison, NULL))
		withhold(target, target->cursor, "operator<=> may compare the members in order");
	if (is_array(type_of(last->cursor)) && clang_getArraySize(type_of(last->cursor)) <= 1 &&
	    last->rank != target->member_count - 1)
		withhold(target, last->cursor, "this array may run past the end of the struct");
	for (const struct moved_member *member = target->members; member <= last; member++)
		if (target->is_cxx && (has_any(member->cursor, uses_object, target) ||
				       has_any(member->cursor, has_effect, NULL)))
			withhold(target, member->cursor,
				 "this default initialiser may depend on the order");
	check_lifetimes(target);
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

static bool mentions_target(const struct patch_target *target, CXType type)
{
	bool found = is_target(target, type);

	if (clang_getPointeeType(type).kind != CXType_Invalid)
		return mentions_target(target, clang_getPointeeType(type));
	for (int i = 0; i < clang_Type_getNumTemplateArguments(type) && !found; i++)
		found = mentions_target(
			target,
			clang_getCanonicalType(clang_Type_getTemplateArgumentAsType(type, i)));
	return found;
}

/* As in T(1, 2) or emplace_back(1, 2), where there are no braces to rewrite. */
static bool fills_from_parentheses(const struct patch_target *target, CXCursor cursor)
{
	enum {
		PARENTHESISED_LIST = 155 /* the kind of cursor, from libclang 16 on */
	};
	CXCursor function = clang_getCursorReferenced(cursor);
	int count = clang_Cursor_getNumArguments(cursor);

	if ((int)cursor.kind == PARENTHESISED_LIST)
		return is_target(target, type_of(cursor));
	return cursor.kind == CXCursor_CallExpr && count > 0 &&
	       is_named(cursor, BUILDING_FUNCTIONS) &&
	       !mentions_target(target, type_of(clang_Cursor_getArgument(cursor, count - 1))) &&
	       (mentions_target(target, type_of(cursor)) ||
		mentions_target(target, type_of(clang_getCursorSemanticParent(function))));
}

void check_use(struct patch_target *target, CXCursor cursor)
{
	check_pointers(target, cursor);
	if (target->is_cxx && !target->has_constructor && fills_from_parentheses(target, cursor))
		withhold(target, cursor, "this may fill it by position, without braces");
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

/* Whether braces with values follow the type's name, in a declaration or a compound literal. */
static bool is_filled(const struct token_list *tokens, size_t name)
{
	size_t before = name - 1 - is_token(tokens, name - 1, "struct class"), brace = name + 1;

	if (is_token(tokens, before, "(") && is_token(tokens, before - 1, "if while switch"))
		return false;
	while (brace < tokens->count && !is_token(tokens, brace, "{ ; , ( ) * & ->"))
		brace++;
	brace += is_token(tokens, brace, ")") && is_token(tokens, before, "(") &&
		 is_token(tokens, before - 1, "= ( , & ? : { return");
	return is_token(tokens, brace, "{") && !is_token(tokens, brace + 1, ". }") &&
	       !(is_token(tokens, brace + 1, "0") && is_token(tokens, brace + 2, "}"));
}

static void scan_skipped(const struct token_list *tokens, const char *names, bool *fills_it,
			 bool *defines_it)
{
	for (size_t i = 0; i < tokens->count; i++) {
		if (!is_token(tokens, i, names))
			continue;
		if ((is_token(tokens, i - 1, "struct class") && is_token(tokens, i + 1, "{")) ||
		    (is_token(tokens, i - 1, "}") && is_token(tokens, i + 1, ";")))
			*defines_it = true;
		*fills_it |= !is_token(tokens, i - 1, "* . ->") && is_filled(tokens, i);
	}
}

void check_skipped_code(struct patch_target *target, CXTranslationUnit unit)
{
	CXSourceRangeList *skipped = clang_getAllSkippedRanges(unit);
	size_t first = NOWHERE;
	bool defines_it = false;

	for (unsigned i = 0; i < skipped->count; i++) {
		CXSourceLocation start = clang_getRangeStart(skipped->ranges[i]);
		struct token_list tokens;
		bool fills_it = false;

		if (clang_Location_isInSystemHeader(start))
			continue;
		tokens = read_tokens(unit, file_of(start), offset_of(start),
				     offset_of(clang_getRangeEnd(skipped->ranges[i])));
		scan_skipped(&tokens, target->aliases ? target->aliases : "", &fills_it,
			     &defines_it);
		first = fills_it && first == NOWHERE ? i : first;
		free_tokens(&tokens);
	}
	/* A configuration with a definition of its own keeps its own order. */
	if (first != NOWHERE && !defines_it && !target->has_constructor)
		withhold_at(target, clang_getRangeStart(skipped->ranges[first]),
			    "code that the preprocessor skips may fill it by position");
	clang_disposeSourceRangeList(skipped);
}
