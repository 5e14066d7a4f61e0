/* What the form of a name says, by the habits of compilers and the mangling of C++ and Rust. */
#ifndef DWT_LANG_NAMES_H
#define DWT_LANG_NAMES_H

#include <stdbool.h>

#include "base/text.h"

/* Symbols. */

/* Whether users know the symbol by another name. */
bool dwi_symbol_is_mangled(const char *symbol);

/*
 * Whether the compiler added a suffix. gcc's parse.isra.0 no longer takes the arguments that parse
 * declares, and CSWTCH.7 is data that no source declares.
 */
bool dwi_symbol_has_suffix(const char *symbol);

/* The length of "parse" in "parse.cold" or "parse.cold.2"; 0 for what is no cold part. */
size_t dwi_symbol_length_before_cold(const char *symbol);

/* Whether it looks like a static variable inside a function. */
bool dwi_symbol_is_function_static(const char *symbol);

/* Vtables, type information and guards, which no debug information describes. */
bool dwi_symbol_is_runtime_data(const char *symbol);

/* Whether both name one function of the source: its clones, or its constructor's variants. */
bool dwi_symbols_are_one_function(const char *symbol, const char *other);

/* Whether the names alone prove that two symbols at one address are two functions, folded. */
bool dwi_symbols_prove_folding(const char *symbol, const char *other);

/* Functions, types and members, by their names in the source. */

/* gcc declares the built-in functions that it calls with neither parameters nor a type. */
bool dwi_name_is_builtin(const char *function);

bool dwi_name_is_destructor(const char *function);
bool dwi_name_is_assignment(const char *function);

/* class is without its scopes, and may be NULL. */
bool dwi_name_is_constructor(const char *function, const char *class);

/* Whether C and C++ keep the name for their libraries. Rust's __0, a tuple's first, is not. */
bool dwi_name_is_reserved(const char *name);

/* What follows "struct " or its like; the name itself if it starts with no keyword. */
const char *dwi_name_without_keyword(const char *type_name);

/* Whether each unit has its own type of that qualified name. */
bool dwi_name_is_unit_local(const char *qualified_name);

/* Whether the type belongs to a language's standard library. */
bool dwi_name_is_standard(const char *qualified_name);

/* Whether gcc and clang take the byte in an identifier of C or C++, as they do $ and UTF-8. */
bool dwi_is_identifier_byte(char byte);

/* Whether so many bytes have the form of an identifier of C or C++. */
bool dwi_name_is_identifier(const char *name, size_t length);

/* Whether a member that the compiler made, and so named, points to a vtable. name may be NULL. */
bool dwi_name_is_vtable_pointer(const char *name);

/* The template arguments of a type's name, from the "<"; NULL if it has none. name may be NULL. */
const char *dwi_template_arguments(const char *name);

/* Whether the first template argument of a type's name is one in `text` too. name may be NULL. */
bool dwi_mentions_first_argument(const char *text, const char *name);

/* Appends the name of a member that the compiler made, in a form that is the same for all. */
void dwi_append_artificial_name(struct text *text, const char *name);

/* Appends "Base::", unless the implementation reserves the name. base may be NULL. */
void dwi_append_base_name(struct text *text, const char *base);

/* Whether the file or folder belongs to the system or the toolchain, and not to the program. */
bool dwi_path_is_foreign(const char *path);

/* Whether several units may include the source file. */
bool dwi_path_is_header(const char *path);

/* What we call the tag of a Rust enum, which has no name. */
#define DISCRIMINANT_NAME "<discriminant>"

#endif
