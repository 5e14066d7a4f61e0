/*
 * A closure is entered with a register that points to what it has captured. No debug information
 * describes that struct, so it is made up from the variables that are loaded from it.
 */
#include "infer/inference.h"
#include "type/made_up.h"

enum {
	MAX_CAPTURES = 64,
	MAX_CLOSURE_SIZE = 1 << 20,
};

struct closure {
	struct shape_maker maker;
	struct member_draft members[MAX_CAPTURES];
	size_t count;
	uint64_t size;
};

static uint32_t closure_node(const struct code *code)
{
	return NODE_ENTRY + code->arch->abi->closure_register;
}

void dwi_note_capture(struct inference *in, const struct location *location, struct value value)
{
	const struct node *load = node_at(in->code, value.node);

	if (load->kind == KIND_LOAD && load->b.node == closure_node(in->code) && !value.offset &&
	    !location->scope)
		PUSH(in, &in->captures,
		     (struct capture){ location,
				       (uint64_t)load->b.offset - location->at.piece_offset });
}

/* The first to claim some bytes keeps them. */
static void add_member(struct closure *closure, const char *name, struct shape *shape,
		       uint64_t offset)
{
	if (!shape || !shape->size || offset > MAX_CLOSURE_SIZE || closure->count == MAX_CAPTURES)
		return;
	for (const struct member_draft *other = closure->members;
	     other < closure->members + closure->count; other++)
		if (offset < other->offset + other->shape->size &&
		    other->offset < offset + shape->size)
			return;
	closure->members[closure->count++] =
		(struct member_draft){ .name = name, .shape = shape, .offset = offset };
	closure->size = MAX(closure->size, offset + shape->size);
}

static void add_unnamed(struct closure *closure, const char *name, uint64_t offset, uint64_t size)
{
	add_member(closure, name,
		   dwi_make_up_scalar(closure->maker, "<unknown>", DWT_TYPE_OTHER, size), offset);
}

/* Assembly may use the register for anything. */
static bool is_assembly(struct inference *in)
{
	const char *file, *suffix;
	uint32_t line;

	if (!SUCCEEDS(in, dwi_find_line(in->code->sources.debuginfo, in->code->function,
					in->code->function->entry, &file, &line)) ||
	    !file)
		return true;
	suffix = strrchr(file, '.');
	return suffix && strcmp(suffix, in->code->language->runtime->assembly_suffix) == 0;
}

static struct shape *make_up_closure(struct inference *in, uint32_t first_reference)
{
	struct closure closure = { .maker = { in->types, in->code->language } };
	struct text name = { 0 };

	add_unnamed(&closure, "<code>", 0, WORD);
	VEC_FOR_EACH(capture, &in->captures)
		add_member(&closure, capture->location->variable, capture->location->shape,
			   capture->offset);
	for (uint32_t i = first_reference; i != NO_INDEX; i = in->notes[i].next) {
		const struct reference *reference = &in->code->references.items[i];

		add_unnamed(&closure, "<captured>", address_of(in->code, reference).offset,
			    reference->operand.size);
	}
	dwi_text_printf(&name, "closure of %s", in->code->body.scopes.items[0].function);
	return dwi_make_up_struct(closure.maker, dwi_types_text(in->types, &name), closure.size,
				  closure.members, closure.count);
}

void dwi_bind_closure(struct inference *in)
{
	struct typing *typing = typing_at(in, closure_node(in->code));

	if (typing->first_reference == NO_INDEX || !in->code->body.scopes.items[0].function ||
	    is_assembly(in))
		return;
	dwi_define_as(in, closure_node(in->code),
		      (struct pointing){ .shape = make_up_closure(in, typing->first_reference),
					 .origin = ORIGIN_PARAMETER,
					 .is_object = true });
}
