#include "arch/abi.h"

bool dwi_abi_is_homogeneous(const struct abi_type *type, unsigned most)
{
	const struct abi_leaf *first = &type->leaves[0];
	uint64_t filled = 0;

	if (!type->leaf_count || first->kind == LEAF_INTEGER || type->size % first->size ||
	    type->size / first->size > most)
		return false;
	for (unsigned i = 0; i < type->leaf_count; i++) {
		const struct abi_leaf *leaf = &type->leaves[i];

		if (leaf->kind != first->kind || leaf->size != first->size)
			return false;
		filled |= UINT64_C(1) << leaf->offset / leaf->size;
	}
	return filled + 1 == UINT64_C(1) << type->size / first->size;
}

bool dwi_abi_take_sequence(const struct abi *abi, struct abi_cursor *cursor,
			   const struct abi_type *type)
{
	struct abi_cursor after = *cursor;

	if (type->has_array ||
	    (type->class != ARGUMENT_SCALAR && type->class != ARGUMENT_AGGREGATE))
		return false;
	for (unsigned i = 0; i < type->leaf_count; i++) {
		if (type->leaves[i].kind == LEAF_INTEGER)
			after.general++;
		else
			after.floating++;
	}
	if (after.general > abi->sequence_length || after.floating > abi->sequence_floats)
		return false;
	*cursor = after;
	return true;
}
