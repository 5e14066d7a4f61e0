/* Casts, offsets and lengths that count on where members lie, and whether they still hold. */
#include "rewrite.h"

#define MEMORY_FUNCTIONS "memset memcpy memmove memcmp mempcpy bzero bcopy"
#define TRANSFER_FUNCTIONS "read write pread pwrite fread fwrite send recv sendto recvfrom ioctl"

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

CXType pointee_of(CXCursor cursor)
{
	CXType type = type_of(cursor);

	return clang_getCanonicalType(is_array(type) ? clang_getArrayElementType(type)
						     : clang_getPointeeType(type));
}

/* Whether so many bytes, from a member on, lie alike in both orders. */
static bool keeps_bytes(const struct patch_target *target, size_t first, uint64_t size)
{
	const struct moved_member *start = &target->members[first];

	for (const struct moved_member *member = start;
	     member < target->members + target->member_count &&
	     (member->bit_offset - start->bit_offset) / 8 < size;
	     member++)
		if (member->new_bit_offset - start->new_bit_offset !=
		    member->bit_offset - start->bit_offset)
			return false;
	return true;
}

static bool keeps_start(const struct patch_target *target, uint64_t size)
{
	return !target->members->rank && keeps_bytes(target, 0, size);
}

/* Whether the member still has the same ones before it, and so the same ones after it. */
static bool keeps_sides(const struct patch_target *target, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (target->members[i].rank >= index)
			return false;
	return target->members[index].rank == index;
}

static bool starts_with_target(const struct patch_target *target, CXType type)
{
	struct cursor_list fields = fields_of(type);
	bool found = is_target(target, type) ||
		     (fields.count && clang_getTypeDeclaration(type).kind != CXCursor_UnionDecl &&
		      starts_with_target(target, without_arrays(type_of(fields.items[0]))));

	free(fields.items);
	return found;
}

static bool is_byte(CXType type)
{
	return type.kind != CXType_Record && clang_Type_getSizeOf(type) == 1;
}

/* Whether a pointer to the target may be one to this type too, in the new order. */
static bool is_harmless_view(const struct patch_target *target, CXType type)
{
	long long size = clang_Type_getSizeOf(type);

	if (type.kind == CXType_Record)
		return size < 0 || starts_with_target(target, type) || keeps_start(target, size);
	if (is_byte(type))
		return !is_byte(without_arrays(type_of(target->members->cursor))) ||
		       keeps_start(target, 1);
	return type.kind == CXType_Invalid || type.kind == CXType_Void;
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

static size_t index_of(const struct patch_target *target, CXCursor reference)
{
	return member_index(target, clang_getCursorReferenced(reference));
}

/* The member that the expression is the offsetof of, or NOWHERE. */
static size_t offset_taken(const struct patch_target *target, CXCursor cursor)
{
	struct cursor_list parts = children_of(without_conversions(cursor));
	size_t found = NOWHERE;

	for (size_t i = 0; i < parts.count && found == NOWHERE; i++)
		if (parts.items[i].kind == CXCursor_MemberRef)
			found = index_of(target, parts.items[i]);
	free(parts.items);
	return found;
}

static bool is_measure(CXCursor cursor, const void *unused)
{
	(void)unused;
	return cursor.kind == CXCursor_UnaryExpr || cursor.kind == CXCursor_MemberRef;
}

/* Whether the bytes from the pointer on are other members in the new order. */
static bool breaks_range(const struct patch_target *target, CXCursor pointer, CXCursor length)
{
	CXCursor member = addressed_member(target, pointer);
	long long size;
	bool is_known = is_constant(length, &size);

	if (clang_Cursor_isNull(member))
		return is_known && is_target(target, pointee_of(without_conversions(pointer))) &&
		       size % target->size && !keeps_start(target, size);
	if (!is_known)
		return !is_array(type_of(member));
	return clang_Type_getSizeOf(type_of(member)) >= 0 &&
	       !keeps_bytes(target, index_of(target, member), size);
}

/* Also by a name with a prefix, as the compiler's own versions and many wrappers have. */
static bool is_memory_function(const char *name)
{
	return is_listed(strrchr(name, '_') ? strrchr(name, '_') + 1 : name, MEMORY_FUNCTIONS);
}

static void check_argument(struct patch_target *target, CXCursor call, const char *name, int index)
{
	CXCursor argument = clang_Cursor_getArgument(call, index);
	CXCursor length = clang_Cursor_getArgument(call, clang_Cursor_getNumArguments(call) - 1);
	size_t offset = offset_taken(target, argument);
	/* Any function that is given bytes and a sizeof or offsetof may be a wrapper. */
	bool takes_range =
		is_memory_function(name) ||
		(pointee_of(argument).kind == CXType_Void &&
		 !clang_Cursor_isNull(addressed_member(target, argument)) &&
		 is_constant(length, &(long long){ 0 }) && has_any(length, is_measure, NULL));

	if (is_listed(name, TRANSFER_FUNCTIONS) &&
	    clang_getCursorReferenced(call).kind != CXCursor_FieldDecl &&
	    holds_target(target, pointee_of(without_conversions(argument))))
		withhold(target, call, "the layout may be that of a file or a message");
	if (takes_range && breaks_range(target, argument, length))
		withhold(target, call, "this call covers a run of members");
	if (offset != NOWHERE && (is_memory_function(name) || strcasestr(name, "alloc")) &&
	    !keeps_sides(target, offset))
		withhold(target, call, "this call covers the members up to an offset");
}

static void check_call(struct patch_target *target, CXCursor call)
{
	char *name = take_string(clang_getCursorSpelling(call));

	for (int i = 0; i < clang_Cursor_getNumArguments(call); i++)
		check_argument(target, call, name, i);
	free(name);
}

/* An offset that is not added to a pointer is likely the length of a run of members. */
static bool breaks_length(const struct patch_target *target, const CXCursor *operands)
{
	size_t one = offset_taken(target, operands[0]), other = offset_taken(target, operands[1]);
	size_t first = one < other ? one : other, last = one < other ? other : one;

	if (first == NOWHERE)
		return false;
	return last == NOWHERE ? !keeps_sides(target, first) : !stay_together(target, first, last);
}

/* As in (char *)object + 8. */
static bool breaks_fixed_offset(const struct patch_target *target, const CXCursor *operands)
{
	long long offset;

	return is_byte(pointee_of(operands[0])) &&
	       is_target(target, pointee_of(without_conversions(operands[0]))) &&
	       is_constant(operands[1], &offset) && offset_taken(target, operands[1]) == NOWHERE &&
	       (uint64_t)offset < target->size && !keeps_start(target, offset + 1);
}

/* As in (&point->x)[i], or the distance between two members. */
static bool breaks_step(const struct patch_target *target, CXCursor cursor,
			const CXCursor *operands)
{
	CXCursor from = addressed_member(target, operands[0]);
	CXCursor to = addressed_member(target, operands[1]);

	if (clang_Cursor_isNull(from))
		return false;
	if (!clang_Cursor_isNull(to) && index_of(target, to) < index_of(target, from))
		return !stay_together(target, index_of(target, to), index_of(target, from));
	/* A comparison gives an int or a bool. */
	return !is_array(type_of(from)) &&
	       (cursor.kind == CXCursor_ArraySubscriptExpr ||
		(type_of(cursor).kind != CXType_Int && type_of(cursor).kind != CXType_Bool));
}

static void check_arithmetic(struct patch_target *target, CXCursor cursor)
{
	struct cursor_list operands = children_of(cursor);
	bool is_number =
		cursor.kind == CXCursor_BinaryOperator && type_of(cursor).kind != CXType_Pointer;

	if (operands.count == 2 && (is_number ? breaks_length(target, operands.items)
					      : breaks_fixed_offset(target, operands.items)))
		withhold(target, cursor, "this computes with the offset of a member");
	if (operands.count == 2 && breaks_step(target, cursor, operands.items))
		withhold(target, cursor, "this steps from one member to another");
	free(operands.items);
}

void check_pointers(struct patch_target *target, CXCursor cursor)
{
	if (is_conversion(cursor))
		check_cast(target, cursor);
	else if (cursor.kind == CXCursor_CallExpr)
		check_call(target, cursor);
	else if (cursor.kind == CXCursor_ArraySubscriptExpr ||
		 cursor.kind == CXCursor_BinaryOperator)
		check_arithmetic(target, cursor);
}
