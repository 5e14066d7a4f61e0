/* Decides which words of the frame are followed like registers, and which a callee may write. */
#include "code/code.h"

enum {
	MAX_SLOTS = 1024,
	MAX_SLOT_STATES = 1 << 22, /* slots times blocks */
	MAX_FRAME_SIZE = 1 << 30,
	/* How far an object that nothing describes is taken to reach from its address. */
	TEMPORARY_SIZE = 32,
};

/* The low bits of a sorted frame offset say what was done there. */
enum slot_use {
	USE_LOAD,
	USE_STORE,
	USE_ESCAPE,
	USE_KINDS = 4,
};

static bool is_in_frame(struct value value)
{
	return value.node == NODE_FRAME && magnitude(value.offset) < MAX_FRAME_SIZE;
}

static bool becomes_frame_base(struct code *code, const struct node *node)
{
	const struct step *step = &code->steps.items[node->step];
	unsigned reg;
	int64_t offset;

	return SUCCEEDS(code, dwi_image_find_cfa(code->image, step->address + step->length, &reg,
						 &offset)) &&
	       code->arch->register_from_dwarf(reg) == node->op.dst;
}

/* On most machines, a frame pointer holds the address where its caller's value is saved. */
void dwi_find_frame_pointer(struct code *code)
{
	uint8_t reg = code->arch->frame_pointer;
	struct value saved_at = { 0 };

	for (uint32_t i = FIXED_NODE_COUNT; i < code->op_node_end && !code->has_frame_pointer;
	     i++) {
		const struct node *node = node_at(code, i);

		if (node->op.kind == OP_STORE && node->a.node == NODE_ENTRY + (uint32_t)reg) {
			saved_at = node->b;
		} else if (node->op.dst == reg && is_in_frame(node->result) &&
			   (code->arch->has_unchained_frames
				    ? becomes_frame_base(code, node)
				    : same_value(node->result, saved_at))) {
			code->has_frame_pointer = true;
			code->frame_pointer_offset = node->result.offset;
		}
	}
}

static void note_use(struct code *code, struct value address, enum slot_use use)
{
	if (is_in_frame(address))
		PUSH(code, &code->offsets, address.offset * USE_KINDS + use);
}

static bool holds_frame(const struct code *code, uint8_t reg)
{
	return reg == code->arch->stack_pointer ||
	       (reg == code->arch->frame_pointer && code->has_frame_pointer);
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void list_uses(struct code *code)
{
	code->offsets.count = 0;
	for (uint32_t i = FIXED_NODE_COUNT; i < code->op_node_end; i++) {
		const struct node *node = node_at(code, i);
		const struct op *op = &node->op;

		if (op->kind == OP_LOAD && op->size == WORD)
			note_use(code, node->b, USE_LOAD);
		else if (op->kind == OP_STORE && op->size >= WORD)
			note_use(code, node->b, USE_STORE);
		else if (op->dst < REG_VECTOR0 && !holds_frame(code, op->dst))
			note_use(code, node->result, USE_ESCAPE);
	}
	VEC_SORT(&code->offsets, compare_offsets);
}

static int64_t offset_of_use(int64_t use)
{
	return (use - modulo(use, USE_KINDS)) / USE_KINDS;
}

/* A word that is both stored and loaded is a slot, unless it overlaps the one before. */
static void list_slots(struct code *code)
{
	size_t limit = MIN((size_t)MAX_SLOTS, MAX_SLOT_STATES / code->blocks.count);

	for (size_t i = 1; i < code->offsets.count && code->slots.count < limit; i++) {
		int64_t use = code->offsets.items[i], offset = offset_of_use(use);

		if (modulo(use, USE_KINDS) != USE_STORE || code->offsets.items[i - 1] != use - 1 ||
		    (code->slots.count &&
		     code->slots.items[code->slots.count - 1].offset + WORD > offset))
			continue;
		PUSH(code, &code->slots, (struct slot_word){ .offset = offset });
	}
}

static void share_slots(struct code *code, int64_t offset, uint64_t size, bool is_shared)
{
	for (size_t i = dwi_slot_from(code, offset);
	     i < code->slots.count && code->slots.items[i].offset < offset + (int64_t)size; i++)
		code->slots.items[i].is_shared = is_shared;
}

static bool is_frame_variable(const struct location *location)
{
	return location->at.base == BASE_CFA && !location->at.is_value &&
	       !location->at.is_indirect && magnitude(location->at.offset) < MAX_FRAME_SIZE;
}

static void mark_shared_slots(struct code *code)
{
	VEC_FOR_EACH(use, &code->offsets)
		if (modulo(*use, USE_KINDS) == USE_ESCAPE)
			share_slots(code, offset_of_use(*use), TEMPORARY_SIZE, true);
	/* A word that holds a whole scalar variable is no part of a temporary. */
	VEC_FOR_EACH(location, &code->locations)
		if (is_frame_variable(location) && location->shape->kind == DWT_TYPE_POINTER)
			share_slots(code, location->at.offset, 1, false);
	VEC_FOR_EACH(use, &code->offsets)
		if (modulo(*use, USE_KINDS) == USE_ESCAPE)
			share_slots(code, offset_of_use(*use), 1, true);
	VEC_FOR_EACH(location, &code->locations)
		if (is_frame_variable(location) && location->is_lasting &&
		    !location->at.piece_size && location->shape->size > WORD)
			share_slots(code, location->at.offset, location->shape->size, true);
}

/* Such arguments start at the stack pointer, or after the saved return address. */
static bool passes_arguments_in_frame(const struct code *code)
{
	int64_t start = code->arch->link_register == REG_NONE ? 0 : WORD;

	for (uint32_t i = FIXED_NODE_COUNT; i < code->op_node_end; i++) {
		const struct node *node = node_at(code, i);
		const struct step *step = &code->steps.items[node->step];

		if (node->op.kind == OP_STORE && is_in_frame(node->b) && step->has_stack_offset &&
		    step->stack_offset < code->arch->entry_sp_offset - WORD &&
		    node->b.offset - start == step->stack_offset)
			return true;
	}
	return false;
}

/* An unknown callee may leave its results where the arguments of an earlier call were put. */
static void find_results_in_frame(struct code *code)
{
	bool may_be_stale = passes_arguments_in_frame(code);

	VEC_FOR_EACH(location, &code->locations)
		if (is_frame_variable(location))
			code->locals_start = MIN(code->locals_start, location->at.offset);
	VEC_FOR_EACH(step, &code->steps)
		step->writes_frame |=
			may_be_stale && step->control == CONTROL_CALL && step->target_node;
}

void dwi_choose_slots(struct code *code)
{
	list_uses(code);
	list_slots(code);
	mark_shared_slots(code);
	if (code->language->convention == CONVENTION_SEQUENCE)
		find_results_in_frame(code);
}
