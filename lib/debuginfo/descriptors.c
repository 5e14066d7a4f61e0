#include "debuginfo/descriptors.h"

#include "debuginfo/format.h"
#include "type/locate.h"
#include "type/made_up.h"

enum {
	MAX_DESCRIPTOR_DEPTH = 8, /* of types that only descriptors know, within each other */
	MAX_DESCRIBED_PARTS = 1024,
	MAX_DESCRIBED_NAME = 4096,
};

/* What is kept in the module's notes, by the address of a descriptor. */
enum descriptor_note {
	NOTE_SHAPE = 0x67730001,
	NOTE_SIGNATURE,
};

static struct reader bytes_at(void *image, uint64_t address)
{
	size_t size = 0;
	const uint8_t *bytes = dwi_image_bytes(image, address, &size);

	return dwi_reader(bytes, bytes ? size : 0, false);
}

/* In a position-independent program the address may be in a relocation alone. */
static uint64_t pointer_at(void *data, uint64_t address)
{
	struct debuginfo *debuginfo = data;
	struct reader bytes = bytes_at(debuginfo->image, address);
	uint64_t pointer = dwi_read_u64(&bytes);
	struct slot slot;

	if (!pointer &&
	    dwi_types_check(debuginfo->types.table,
			    dwi_image_find_slot(debuginfo->image, address, &slot)) &&
	    slot.kind == SLOT_ADDRESS && slot.is_defined)
		return slot.target;
	return pointer;
}

static struct reader module_bytes(void *data, uint64_t address)
{
	return bytes_at(((struct debuginfo *)data)->image, address);
}

void dwi_open_descriptors(struct descriptors *descriptors, struct debuginfo *debuginfo,
			  const struct language *language)
{
	struct symbol start;

	/* Without the symbol, no address is that of a descriptor. */
	if (!dwi_types_check(debuginfo->types.table,
			     dwi_image_find_symbol_named(debuginfo->image,
							 language->runtime->types_symbol, &start)))
		start.address = UINT64_MAX;
	*descriptors = (struct descriptors){
		debuginfo, language, { module_bytes, pointer_at, debuginfo, start.address }
	};
}

static struct type_table *table_in(const struct descriptors *descriptors)
{
	return descriptors->debuginfo->types.table;
}

static bool read_type(const struct descriptors *descriptors, uint64_t address,
		      struct type_descriptor *type)
{
	return descriptors->language->runtime->read_type(&descriptors->memory, address, type);
}

static struct described_part part_of(const struct descriptors *descriptors,
				     const struct type_descriptor *type, uint64_t index)
{
	return descriptors->language->runtime->read_part(&descriptors->memory, type, index);
}

static struct shape *find_type(const struct descriptors *descriptors, const char *name,
			       uint64_t *descriptor)
{
	struct debuginfo *debuginfo = descriptors->debuginfo;

	return debuginfo->format->find_runtime_type
		       ? debuginfo->format->find_runtime_type(debuginfo, name, descriptor)
		       : NULL;
}

struct shape *dwi_type_named(const struct descriptors *descriptors, const char *name)
{
	uint64_t descriptor;

	return name ? find_type(descriptors, name, &descriptor) : NULL;
}

static void *noted(const struct descriptors *descriptors, enum descriptor_note kind,
		   uint64_t address)
{
	return dwi_map_get(&descriptors->debuginfo->notes, dwi_hash_pair(kind, address));
}

static void note(const struct descriptors *descriptors, enum descriptor_note kind, uint64_t address,
		 void *value)
{
	if (value &&
	    !dwi_map_put(&descriptors->debuginfo->notes, dwi_hash_pair(kind, address), value))
		table_in(descriptors)->out_of_memory = true;
}

static const char *string_of(const struct descriptors *descriptors, struct reader name)
{
	struct text text = { 0 };

	if (!name.left)
		return NULL;
	dwi_text_append_bytes(&text, (const char *)name.next, MIN(name.left, MAX_DESCRIBED_NAME));
	return dwi_types_text(table_in(descriptors), &text);
}

/* Linkers give a descriptor by its distance from the first, and some versions by its address. */
static struct shape *find_described(const struct descriptors *descriptors, uint64_t address)
{
	uint64_t offset = address - descriptors->memory.types;
	struct shape *shape = find_type(descriptors, NULL, &offset);

	return shape ? shape : find_type(descriptors, NULL, &address);
}

static struct shape *shape_at(const struct descriptors *descriptors, uint64_t address,
			      unsigned depth);

static struct shape *make_up_struct(const struct descriptors *descriptors, struct shape_maker maker,
				    const struct type_descriptor *type, unsigned depth)
{
	size_t count = MIN(type->part_count, (uint64_t)MAX_DESCRIBED_PARTS);
	struct member_draft *members = dwi_types_alloc(maker.table, count + 1, sizeof(*members));

	for (size_t i = 0; members && i < count; i++) {
		struct described_part part = part_of(descriptors, type, i);

		members[i].name = string_of(descriptors, part.name);
		members[i].offset = part.offset;
		if (part.offset < type->size)
			members[i].shape = shape_at(descriptors, part.type, depth + 1);
	}
	return members ? dwi_make_up_struct(maker, string_of(descriptors, type->name), type->size,
					    members, count)
		       : NULL;
}

/* Following pointers from one made-up type to the next would make a cycle depend on its start. */
static struct shape *make_up(const struct descriptors *descriptors,
			     const struct type_descriptor *type, unsigned depth)
{
	struct shape_maker maker = { table_in(descriptors), descriptors->language };
	struct shape *element;

	switch (type->kind) {
	case DESCRIBED_STRUCT:
		return make_up_struct(descriptors, maker, type, depth);
	case DESCRIBED_POINTER:
		return dwi_make_up_pointer(maker, string_of(descriptors, type->name),
					   find_described(descriptors, type->element));
	case DESCRIBED_ARRAY:
		element = shape_at(descriptors, type->element, depth + 1);
		return element && element->size && type->size
			       ? dwi_make_up_array(maker, element, type->size / element->size)
			       : NULL;
	default:
		return dwi_make_up_scalar(maker, string_of(descriptors, type->name), DWT_TYPE_OTHER,
					  type->size);
	}
}

static struct shape *shape_at(const struct descriptors *descriptors, uint64_t address,
			      unsigned depth)
{
	static char failed;
	void *known = noted(descriptors, NOTE_SHAPE, address);
	struct type_descriptor type;
	struct shape *shape;

	if (known)
		return known == &failed ? NULL : known;
	if (depth > MAX_DESCRIPTOR_DEPTH || !read_type(descriptors, address, &type))
		return NULL;
	/* Noted first, so that a type that holds itself is read once. */
	note(descriptors, NOTE_SHAPE, address, &failed);
	shape = find_described(descriptors, address);
	if (!shape || shape->size != type.size)
		shape = make_up(descriptors, &type, depth);
	note(descriptors, NOTE_SHAPE, address, shape);
	return shape;
}

struct shape *dwi_type_described_at(const struct descriptors *descriptors, uint64_t address)
{
	return shape_at(descriptors, address, 0);
}

struct shape *dwi_type_behind_interface(const struct descriptors *descriptors, uint64_t address)
{
	struct debuginfo *debuginfo = descriptors->debuginfo;
	struct type_descriptor type;
	struct shape *shape;

	/* A table starts with the descriptor of its interface. */
	if (read_type(descriptors, pointer_at(debuginfo, address), &type) &&
	    type.kind == DESCRIBED_INTERFACE)
		address =
			pointer_at(debuginfo, address + descriptors->language->runtime->table_type);
	if (!read_type(descriptors, address, &type))
		return NULL;
	if (type.kind == DESCRIBED_POINTER)
		return dwi_type_described_at(descriptors, type.element);
	shape = dwi_type_described_at(descriptors, address);
	return type.is_one_word ? dwi_pointee_at(shape, 0) : shape;
}

static const struct signature *signature_at(const struct descriptors *descriptors, uint64_t address)
{
	struct signature *signature = noted(descriptors, NOTE_SIGNATURE, address);
	struct abi_cursor cursor = { 0 };
	struct type_descriptor type;

	if (signature || !read_type(descriptors, address, &type) || type.kind != DESCRIBED_FUNCTION)
		return signature;
	signature = dwi_types_alloc(table_in(descriptors), 1, sizeof(*signature));
	for (uint64_t i = 0; signature && i < type.part_count; i++)
		if (!dwi_add_result(
			    signature, descriptors->debuginfo->image->info.arch, &cursor,
			    dwi_type_described_at(descriptors, part_of(descriptors, &type, i).type),
			    0))
			break;
	note(descriptors, NOTE_SIGNATURE, address, signature);
	return signature;
}

const struct signature *dwi_signature_in_table(const struct descriptors *descriptors,
					       const struct shape *table, int64_t offset)
{
	const struct shape *callable = table->kind == DWT_TYPE_STRUCT ? table->target : NULL;
	uint64_t address = 0,
		 method = ((uint64_t)offset - descriptors->language->runtime->table_methods) /
			  ABI_WORD;
	struct type_descriptor type;

	if (!callable || !callable->typedef_name ||
	    !find_type(descriptors, callable->typedef_name, &address) || !address)
		return NULL;
	address += address < descriptors->memory.types ? descriptors->memory.types : 0;
	if (callable->kind == DWT_TYPE_POINTER)
		return offset == 0 ? signature_at(descriptors, address) : NULL;
	if (!read_type(descriptors, address, &type) || type.kind != DESCRIBED_INTERFACE ||
	    method >= type.part_count)
		return NULL;
	return signature_at(descriptors, part_of(descriptors, &type, method).type);
}
