/* Tells the program's own types and functions from those of its language's standard library. */
#ifndef DWT_LANG_LIBRARY_H
#define DWT_LANG_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

enum library_role {
	LIBRARY_NONE,	    /* the program declares it */
	LIBRARY_OTHER,	    /* a wrapper, a lock, an iterator, or the inside of a container */
	LIBRARY_NODE,	    /* a container's link to other nodes, with an element or without */
	LIBRARY_COUNTS,	    /* a shared pointer's counts, with the element or without */
	LIBRARY_CONTAINER,  /* it owns what it points to */
	LIBRARY_TABLE,	    /* a container that reaches its elements through an array of pointers */
	LIBRARY_BYTE_TABLE, /* one that has a byte for each slot */
};

/* Whether so many bytes are in a list of words, each followed by a space. list may be NULL. */
bool dwi_has_word(const char *list, const char *word, size_t length);

/* By the type's qualified name. */
enum library_role dwi_library_role(const char *type_name);

/* By the function's qualified name, which may be NULL. */
bool dwi_is_library_function(const char *function);

/* Whether the type is a standard atomic. */
bool dwi_is_atomic_type(const char *type_name);

/* Whether the file is the C library or a language's runtime, whatever paths its sources have. */
bool dwi_is_runtime_module(const char *path);

/* Whether a function of that name, which may be NULL, is likely a wrapper of an allocator. */
bool dwi_is_allocator_name(const char *function);

/* Whether this member of a node, or of a shared pointer's block, is the element. */
bool dwi_is_payload_name(const char *member);

/* Whether this member of a shared pointer points to its counts. */
bool dwi_is_count_pointer_name(const char *member);

/* Whether programmers give such a name to the link in a list or a tree. */
bool dwi_is_link_name(const char *member);

#endif
