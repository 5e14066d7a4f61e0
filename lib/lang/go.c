/* Go, as its own compiler builds it from version 1.19 on. */
#include "lang/go.h"

#include "base/util.h"
#include "lang/names.h"
#include "lang/runtime.h"

/* The first row that matches counts. */
static const struct runtime_routine routines[] = {
	{ "panicCheck*", ROLE_NONE, EFFECT_NONE, 0 },
	{ "panic*", ROLE_NEVER_RETURNS, EFFECT_NONE, 0 },
	{ "goPanic*", ROLE_NEVER_RETURNS, EFFECT_NONE, 0 },
	{ "gopanic", ROLE_NEVER_RETURNS, EFFECT_NONE, 0 },
	{ "throw", ROLE_NEVER_RETURNS, EFFECT_NONE, 0 },
	{ "morestack*", ROLE_GROWS_STACK, EFFECT_NONE, 0 },
	{ "duff*", ROLE_KEEPS_REGISTERS, EFFECT_NONE, 0 },
	{ "memmove", ROLE_COPIES, EFFECT_NONE, 0 },
	{ "memclrNoHeapPointers", ROLE_FILLS, EFFECT_NONE, 0 },

	/* Before 1.21 a barrier made the store itself, and was named after a register. */
	{ "gcWriteBarrier#", ROLE_GIVES_BUFFER, EFFECT_NONE, 0 },
	{ "gcWriteBarrier*", ROLE_KEEPS_REGISTERS, EFFECT_NONE, 0 },

	{ "newobject", ROLE_NONE, EFFECT_ALLOCATES, 0 },
	{ "newarray", ROLE_NONE, EFFECT_ALLOCATES, 0 },
	{ "makeslice*", ROLE_NONE, EFFECT_ALLOCATES, 0 },
	{ "mallocgc*", ROLE_NONE, EFFECT_ALLOCATES, 1 },
	/* In 1.19 the type came first, and the old slice after it. */
	{ "growslice*", ROLE_NONE, EFFECT_ALLOCATES, 4 },
	{ "mapaccess1*", ROLE_NONE, EFFECT_LOOKS_UP, 0 },
	{ "mapaccess2*", ROLE_NONE, EFFECT_LOOKS_UP, 0 },
	{ "mapassign*", ROLE_NONE, EFFECT_LOOKS_UP, 0 },
	{ "mapiterinit", ROLE_NONE, EFFECT_ITERATES, 0 },
	{ "mapIterStart", ROLE_NONE, EFFECT_ITERATES, 0 },
	{ "chanrecv1", ROLE_NONE, EFFECT_EXCHANGES, 0 },
	{ "chanrecv2", ROLE_NONE, EFFECT_EXCHANGES, 0 },
	{ "chansend1", ROLE_NONE, EFFECT_EXCHANGES, 0 },
	{ "selectnbsend", ROLE_NONE, EFFECT_EXCHANGES, 0 },
};

static const struct runtime_routine *find_routine(const char *symbol)
{
	if (!symbol || !dwi_starts_with(symbol, "runtime."))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(routines); i++)
		if (dwi_fits_pattern(routines[i].name, symbol + strlen("runtime.")))
			return &routines[i];
	return NULL;
}

/* A method is named main.(*T).Get; what is in it, or made from it, has more after that. */
static void append_receiver(const char *function, struct text *type)
{
	const char *open = strstr(function, ".(*"), *close = strrchr(function, ')');

	if (!open || !close || close < open || close[1] != '.' ||
	    !dwi_name_is_identifier(close + 2, strlen(close + 2)))
		return;
	dwi_text_append_bytes(type, function, open + 1 - function);
	dwi_text_append_bytes(type, open + 3, close - (open + 3));
}

/* The layout of descriptors, which package reflect relies on and so seldom changes. */
enum {
	COMMON_SIZE = 48, /* what follows depends on the kind */
	METHODS_HEADER_SIZE = 16,
	MEMBER_SIZE = 24,
	METHOD_SIZE = 8,
	POINTER_SIZE = 8,

	FLAG_HAS_METHODS = 1 << 0,
	FLAG_EXTRA_STAR = 1 << 1,
	FLAG_ONE_WORD = 1 << 5, /* in the kind until 1.26, then in the flags */
	KIND_MASK = 31,
	RESULT_COUNT_MASK = 0x7fff,

	GO_ARRAY = 17,
	GO_FUNCTION = 19,
	GO_INTERFACE = 20,
	GO_MAP = 21,
	GO_POINTER = 22,
	GO_STRUCT = 25,
	GO_LAST_KIND = 26,
};

static uint64_t number_at(const struct runtime_memory *memory, uint64_t address, size_t size)
{
	struct reader bytes = memory->bytes(memory->data, address);

	return dwi_read_uint(&bytes, size);
}

/* A byte of flags, the length, and the text. */
static struct reader name_at(const struct runtime_memory *memory, uint64_t address)
{
	struct reader bytes = memory->bytes(memory->data, address);

	dwi_read_u8(&bytes);
	return dwi_read_part(&bytes, dwi_read_leb128(&bytes, false));
}

static void read_details(const struct runtime_memory *memory, uint64_t address, unsigned kind,
			 unsigned flags, struct type_descriptor *type)
{
	if (kind == GO_ARRAY || kind == GO_POINTER) {
		type->kind = kind == GO_ARRAY ? DESCRIBED_ARRAY : DESCRIBED_POINTER;
		type->element = memory->pointer(memory->data, address);
	} else if (kind == GO_MAP) {
		type->kind = DESCRIBED_MAP;
		type->key = memory->pointer(memory->data, address);
		type->element = memory->pointer(memory->data, address + POINTER_SIZE);
	} else if (kind == GO_STRUCT || kind == GO_INTERFACE) {
		type->kind = kind == GO_STRUCT ? DESCRIBED_STRUCT : DESCRIBED_INTERFACE;
		type->parts = memory->pointer(memory->data, address + POINTER_SIZE);
		type->part_count = number_at(memory, address + 2 * POINTER_SIZE, POINTER_SIZE);
	} else if (kind == GO_FUNCTION) {
		type->kind = DESCRIBED_FUNCTION;
		type->parts = address + POINTER_SIZE * (1 + number_at(memory, address, 2)) +
			      (flags & FLAG_HAS_METHODS ? METHODS_HEADER_SIZE : 0);
		type->part_count = number_at(memory, address + 2, 2) & RESULT_COUNT_MASK;
	}
}

static bool read_type(const struct runtime_memory *memory, uint64_t address,
		      struct type_descriptor *type)
{
	struct reader bytes = memory->bytes(memory->data, address);
	uint64_t size = dwi_read_u64(&bytes), pointer_bytes = dwi_read_u64(&bytes);
	unsigned flags, alignment, kind;

	dwi_read_u32(&bytes); /* a hash */
	flags = dwi_read_u8(&bytes);
	alignment = dwi_read_u8(&bytes);
	dwi_read_u8(&bytes); /* the alignment as a member */
	kind = dwi_read_u8(&bytes);
	dwi_read_bytes(&bytes,
		       2 * (uint64_t)POINTER_SIZE); /* for comparing, and for the collector */
	*type = (struct type_descriptor){
		.name = name_at(memory, memory->types + dwi_read_u32(&bytes)),
		.size = size,
		.is_one_word = (flags | kind) & FLAG_ONE_WORD,
	};
	kind &= KIND_MASK;
	if (flags & FLAG_EXTRA_STAR)
		dwi_read_u8(&type->name);
	if (bytes.failed || address < memory->types || !type->name.left || !kind ||
	    kind > GO_LAST_KIND || !alignment || alignment > POINTER_SIZE || size % alignment ||
	    pointer_bytes > size)
		return false;
	read_details(memory, address + COMMON_SIZE, kind, flags, type);
	return true;
}

static struct described_part read_part(const struct runtime_memory *memory,
				       const struct type_descriptor *type, uint64_t index)
{
	uint64_t member = type->parts + index * MEMBER_SIZE;
	struct described_part part = { 0 };

	if (type->kind == DESCRIBED_FUNCTION) {
		part.type = memory->pointer(memory->data, type->parts + index * POINTER_SIZE);
	} else if (type->kind == DESCRIBED_INTERFACE) {
		part.type =
			memory->types + number_at(memory, type->parts + index * METHOD_SIZE + 4, 4);
	} else {
		part.name = name_at(memory, memory->pointer(memory->data, member));
		part.type = memory->pointer(memory->data, member + POINTER_SIZE);
		part.offset = number_at(memory, member + 2 * POINTER_SIZE, POINTER_SIZE);
	}
	return part;
}

const struct runtime dwi_go_runtime = {
	.types_symbol = "runtime.types",
	.task_type = "runtime.g",
	.task_name = "g",
	.function_type = "runtime.funcval",
	.buffer_type = "runtime.wbBuf",
	.buffer_member = "buf",
	.table_member = "tab",
	.channel_prefix = "hchan<",
	.erased_pointer = "go.shape.*uint8",
	.erased_mark = "go.shape.",
	.dictionary_mark = "..dict.",
	.assembly_suffix = ".s",
	.table_type = 8,
	.table_methods = 24,
	.find_routine = find_routine,
	.append_receiver = append_receiver,
	.read_type = read_type,
	.read_part = read_part,
};

/* The linker makes up the structs that stand for slices, strings, maps and channels. */
enum library_role dwi_go_library_role(const char *name)
{
	static const char *const insides[] = {
		"hash<*",  "bucket<*", "map<*",	  "table<*", "groupReference<*",
		"hchan<*", "waitq<*",  "sudog<*", "noalg.*", "map.*",
	};

	if (dwi_starts_with(name, "[]") || strcmp(name, "string") == 0)
		return LIBRARY_CONTAINER;
	for (size_t i = 0; i < ARRAY_SIZE(insides); i++)
		if (dwi_fits_pattern(insides[i], name))
			return LIBRARY_OTHER;
	return dwi_library_role(name);
}

/* Go does not say where a type is declared, but its name starts with its package's path. */
bool dwi_go_is_standard(const char *name)
{
	size_t root = strcspn(name, "/[");

	/* The path of any other module starts with a host, such as go.example.org. */
	return dwi_has_word("archive bufio bytes cmp compress container context crypto database "
			    "debug embed encoding errors expvar flag fmt go hash html image index "
			    "internal io iter log maps math mime net os path plugin reflect regexp "
			    "runtime slices sort strconv strings sync syscall testing text time "
			    "unicode unique vendor weak ",
			    name, name[root] == '/' ? root : strcspn(name, "."));
}
