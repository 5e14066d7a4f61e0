/*
 * What a language's runtime knows and the debug information does not. Go's keeps a descriptor of
 * each type in the program's data, and compiled code hands those to routines that return untyped
 * pointers. A language with such a runtime fills in a struct runtime, in a file of its own.
 */
#ifndef DWT_LANG_RUNTIME_H
#define DWT_LANG_RUNTIME_H

#include "base/reader.h"
#include "base/text.h"
#include "lang/roles.h"

/* What a routine does with the descriptor, or the channel, that is its argument. */
enum routine_effect {
	EFFECT_NONE,
	EFFECT_ALLOCATES, /* returns room for objects of the type */
	EFFECT_LOOKS_UP,  /* returns the place of a value in the map that is the next argument */
	EFFECT_ITERATES,  /* after the map comes an iterator: pointers to a key and to a value */
	EFFECT_EXCHANGES, /* the next argument points to an element of the channel */
};

struct runtime_routine {
	const char *name; /* as for dwi_fits_pattern() */
	enum role role;
	enum routine_effect effect;
	uint8_t argument; /* by its register */
};

/* The program's data, as it is once loaded. */
struct runtime_memory {
	struct reader (*bytes)(void *data, uint64_t address);
	uint64_t (*pointer)(void *data, uint64_t address); /* 0 if it cannot be read */
	void *data;
	uint64_t types; /* the address of the runtime's types_symbol */
};

enum described_kind {
	DESCRIBED_OTHER,
	DESCRIBED_POINTER,
	DESCRIBED_ARRAY,
	DESCRIBED_MAP,
	DESCRIBED_STRUCT,    /* its parts are members */
	DESCRIBED_INTERFACE, /* its parts are the types of its methods */
	DESCRIBED_FUNCTION,  /* its parts are results */
};

/* Other types are named by the addresses of their descriptors. */
struct type_descriptor {
	enum described_kind kind;
	struct reader name;
	uint64_t size;
	uint64_t element, key;
	uint64_t parts, part_count;
	bool is_one_word; /* an interface holds such a value itself, and not a pointer to it */
};

struct described_part {
	uint64_t type;
	uint64_t offset;    /* of a member */
	struct reader name; /* likewise */
};

struct runtime {
	const char *types_symbol; /* where descriptors start */

	/* The names of types and members in the debug information. */
	const char *task_type, *task_name;	 /* of what its own register points to */
	const char *function_type;		 /* what a function value points to */
	const char *buffer_type, *buffer_member; /* where a write barrier logs pointers */
	const char *table_member;		 /* of an interface that has methods */
	const char *channel_prefix;		 /* then come the element's name and ">" */
	const char *erased_pointer;	   /* starts the name of any pointer in generic code */
	const char *erased_mark;	   /* is in the name of each type of generic code */
	const char *dictionary_mark;	   /* is in the symbol of a dictionary */
	const char *assembly_suffix;	   /* of a source file that follows no rules */
	uint8_t table_type, table_methods; /* offsets in an interface's table */

	/* NULL if the symbol, which may be NULL, is no routine of note. */
	const struct runtime_routine *(*find_routine)(const char *symbol);
	/* Appends the type that a method's first argument points to; else nothing. */
	void (*append_receiver)(const char *function, struct text *type);
	/* False if no descriptor is at the address. */
	bool (*read_type)(const struct runtime_memory *memory, uint64_t address,
			  struct type_descriptor *type);
	struct described_part (*read_part)(const struct runtime_memory *memory,
					   const struct type_descriptor *type, uint64_t index);
};

#endif
