/*
 * Where shapes come from. A debug format makes them with type/build.h, and answers this layer's
 * further questions about them through a struct type_reader. Nothing here knows a format.
 */
#ifndef DWT_TYPE_SOURCE_H
#define DWT_TYPE_SOURCE_H

#include "type/table.h"

struct shape;
struct layout_builder;

/* The types of one module. A format makes it the first member of its own state. */
struct type_source {
	const struct type_reader *reader;
	struct type_table *table;
	void *owner; /* for the table's next_linked() */
};

/*
 * A type, function, variable or scope in a module's debug information. Only its format can look
 * inside. It is valid until its module is closed; a zeroed one stands for none.
 */
struct debug_entry {
	struct type_source *source;
	void *key; /* the same for the same entry, and unlike that of any other */
	void *details[2];
};

/* What only the declaration of a member tells. */
struct member_notes {
	const char *declaration; /* the context's; NULL if it cannot be spelled */
	uint64_t alignment;	 /* as declared, or 0 */
};

/* What the debug information says of how a class is copied. */
enum copying {
	COPYING_UNSTATED, /* it follows from the members */
	COPYING_TRIVIAL,
	COPYING_BY_CODE,
	COPYING_UNKNOWN,
};

struct type_reader {
	/* Adds the members of an aggregate in the order of their declaration. */
	void (*read_members)(struct shape *aggregate, struct layout_builder *builder);
	/* Fills notes[i] for the i-th member that was offered to the builder. */
	void (*read_member_notes)(struct shape *aggregate, struct member_notes *notes,
				  size_t count);
	struct shape *(*read_pointee)(struct shape *pointer);
	struct shape *(*read_first_template_type)(struct shape *aggregate);
	/* The function that the class itself declares for that slot of its vtable, or NULL. */
	struct shape *(*read_virtual_function)(struct shape *class, uint64_t slot);
	/* The name that an enum has for the low bytes of the value; else NULL. */
	const char *(*read_enumerator)(struct shape *integer, uint64_t value);
	enum copying (*read_copying)(struct shape *aggregate);
	/* In bytes, if it is declared or is not the usual one for the size or the parts; else 0. */
	uint64_t (*read_alignment)(struct shape *shape);
	bool (*read_declared_at)(struct shape *shape, const char **file, int *line);
	/* Whether the format, in the version that describes this type, can say _Atomic. */
	bool (*records_atomic)(struct shape *shape);

	/* The context's copy; NULL if the type has no name. */
	const char *(*qualified_name)(struct shape *shape);
	/* Appends the type as its language spells it. False, and nothing, if it cannot. */
	bool (*spell)(struct shape *shape, struct text *text);

	/* How many different definitions of the declared type a source has, and one of them. */
	unsigned (*find_definitions)(struct type_source *source, struct shape *declaration,
				     struct shape **definition);

	/* Drops what the source keeps only as long as the shapes. */
	void (*forget)(struct type_source *source);
};

#endif
