/* Decides which words of the frame are followed like registers, and which a callee may write. */
#include "flow/analysis.h"

enum {
	MAX_SLOTS = 1024,
	MAX_SLOT_STATES = 1 << 22, /* slots times blocks */
	MAX_FRAME_SIZE = 1 << 30,
	/* How far an object that DWARF does not describe is taken to reach from its address. */
	TEMPORARY_SIZE = 32,
};

/* The low bits of a sorted frame offset say what was done there. */
enum use {
	USE_LOAD,
	USE_STORE,
	USE_ESCAPE,
	USE_KINDS = 4,
};

static bool is_in_frame(struct value value)
{
	return value.node == NODE_FRAME && magnitude(value.offset) < MAX_FRAME_SIZE;
}

/* A frame pointer holds the address where its caller's value is saved. */
void dwi_find_frame_pointer(struct analysis *a)
{
	uint8_t reg = a->arch->frame_pointer;
	struct value saved_at = { 0 };

	for (uint32_t i = FIXED_NODE_COUNT; i < a->op_node_end && !a->has_frame_pointer; i++) {
		const struct node *node = node_at(a, i);

		if (node->op.kind == OP_STORE && node->a.node == NODE_ENTRY + (uint32_t)reg) {
			saved_at = node->b;
		} else if (node->op.dst == reg && is_in_frame(node->result) &&
			   same_value(node->result, saved_at)) {
			a->has_frame_pointer = true;
			a->frame_pointer_offset = saved_at.offset;
		}
	}
}

static void note_use(struct analysis *a, struct value address, enum use use)
{
	if (is_in_frame(address))
		PUSH(a, &a->offsets, address.offset * USE_KINDS + use);
}

static bool holds_frame(const struct analysis *a, uint8_t reg)
{
	return reg == a->arch->stack_pointer ||
	       (reg == a->arch->frame_pointer && a->has_frame_pointer);
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void list_uses(struct analysis *a)
{
	a->offsets.count = 0;
	for (uint32_t i = FIXED_NODE_COUNT; i < a->op_node_end; i++) {
		const struct node *node = node_at(a, i);
		const struct op *op = &node->op;

		if (op->kind == OP_LOAD && op->size == WORD)
			note_use(a, node->b, USE_LOAD);
		else if (op->kind == OP_STORE && op->size >= WORD)
			note_use(a, node->b, USE_STORE);
		else if (op->dst < REG_VECTOR0 && !holds_frame(a, op->dst))
			note_use(a, node->result, USE_ESCAPE);
	}
	VEC_SORT(&a->offsets, compare_offsets);
}

static int64_t offset_of_use(int64_t use)
{
	return (use - modulo(use, USE_KINDS)) / USE_KINDS;
}

/* A word that is both stored and loaded is a slot, unless it overlaps the one before. */
static void list_slots(struct analysis *a)
{
	size_t limit = MIN((size_t)MAX_SLOTS, MAX_SLOT_STATES / a->blocks.count);

	for (size_t i = 1; i < a->offsets.count && a->slots.count < limit; i++) {
		int64_t use = a->offsets.items[i], offset = offset_of_use(use);

		if (modulo(use, USE_KINDS) != USE_STORE || a->offsets.items[i - 1] != use - 1 ||
		    (a->slots.count && a->slots.items[a->slots.count - 1].offset + WORD > offset))
			continue;
		PUSH(a, &a->slots, (struct slot_word){ .offset = offset });
	}
}

static void share_slots(struct analysis *a, int64_t offset, uint64_t size, bool is_shared)
{
	for (size_t i = dwi_slot_from(a, offset);
	     i < a->slots.count && a->slots.items[i].offset < offset + (int64_t)size; i++)
		a->slots.items[i].is_shared = is_shared;
}

static bool is_frame_variable(const struct location *location)
{
	return location->base == DWT_BASE_CFA && !location->is_value && !location->is_indirect &&
	       magnitude(location->offset) < MAX_FRAME_SIZE;
}

static void mark_shared_slots(struct analysis *a)
{
	VEC_FOR_EACH(use, &a->offsets)
		if (modulo(*use, USE_KINDS) == USE_ESCAPE)
			share_slots(a, offset_of_use(*use), TEMPORARY_SIZE, true);
	/* A word that holds a whole scalar variable is no part of a temporary. */
	VEC_FOR_EACH(location, &a->locations)
		if (is_frame_variable(location) && location->shape->kind == DWT_TYPE_POINTER)
			share_slots(a, location->offset, 1, false);
	VEC_FOR_EACH(use, &a->offsets)
		if (modulo(*use, USE_KINDS) == USE_ESCAPE)
			share_slots(a, offset_of_use(*use), 1, true);
	VEC_FOR_EACH(location, &a->locations)
		if (is_frame_variable(location) && location->is_lasting && !location->piece_size &&
		    location->shape->size > WORD)
			share_slots(a, location->offset, location->shape->size, true);
}

void dwi_choose_slots(struct analysis *a)
{
	list_uses(a);
	list_slots(a);
	mark_shared_slots(a);
}
