#include "lang/names.h"

#include <stdlib.h>

#include "base/util.h"

static bool is_itanium(const char *symbol)
{
	return dwi_starts_with(symbol, "_Z");
}

bool dwi_symbol_is_mangled(const char *symbol)
{
	return is_itanium(symbol) || dwi_starts_with(symbol, "_R");
}

bool dwi_symbol_has_suffix(const char *symbol)
{
	return strchr(symbol, '.');
}

size_t dwi_symbol_length_before_cold(const char *symbol)
{
	const char *cold = strstr(symbol, ".cold");

	return cold ? (size_t)(cold - symbol) : 0;
}

/* gcc calls a function's static count.0, clang next.count, and C++ _ZZ4nextvE5count. */
bool dwi_symbol_is_function_static(const char *symbol)
{
	return dwi_symbol_has_suffix(symbol) || dwi_starts_with(symbol, "_ZZ");
}

bool dwi_symbol_is_runtime_data(const char *symbol)
{
	return dwi_starts_with(symbol, "_ZT") || dwi_starts_with(symbol, "_ZG");
}

/* Whether that place in a mangled name lies in an identifier, which follows its length. */
static bool is_in_identifier(const char *symbol, size_t place)
{
	for (const char *at = symbol + 1; at < symbol + place; at++) {
		char *start;
		size_t length;

		/* After S or T, a number refers back to a type. */
		if (*at < '1' || *at > '9' || strchr("ST0123456789", at[-1]))
			continue;
		length = strtoul(at, &start, 10);
		if (length > (size_t)(symbol + place - start))
			return true;
		at = start + length - 1;
	}
	return false;
}

/* Older ABIs opened a pack of template arguments with I for J, and gcc may emit both names. */
static bool differ_by_abi(const char *symbol, const char *other, size_t place)
{
	return strchr("IJ", symbol[place]) && strchr("IJ", other[place]) && is_itanium(symbol) &&
	       !is_in_identifier(symbol, place);
}

/* The variants of one constructor or destructor differ in a digit after C or D. */
bool dwi_symbols_are_one_function(const char *symbol, const char *other)
{
	size_t length = strcspn(symbol, "."), differences = 0;

	if (length != strcspn(other, "."))
		return false;
	for (size_t i = 0; i < length; i++) {
		if (symbol[i] == other[i] || differ_by_abi(symbol, other, i))
			continue;
		if (!is_itanium(symbol) || !strchr("CD", symbol[i - !!i]) ||
		    !strchr("012345", symbol[i]) || !strchr("012345", other[i]) || differences++)
			return false;
	}
	return true;
}

static bool is_destructor_symbol(const char *symbol)
{
	const char *end = symbol + strcspn(symbol, ".");

	return end - symbol > 4 && end[-4] == 'D' && end[-2] == 'E' && end[-1] == 'v';
}

/* clang makes a destructor that only calls its base's an alias of that; all else is folding. */
bool dwi_symbols_prove_folding(const char *symbol, const char *other)
{
	return is_itanium(symbol) && is_itanium(other) &&
	       !(is_destructor_symbol(symbol) && is_destructor_symbol(other));
}

bool dwi_name_is_builtin(const char *function)
{
	return dwi_starts_with(function, "__builtin_");
}

bool dwi_name_is_destructor(const char *function)
{
	return function[0] == '~';
}

bool dwi_name_is_assignment(const char *function)
{
	return strcmp(function, "operator=") == 0;
}

bool dwi_name_is_constructor(const char *function, const char *class)
{
	size_t length = strlen(function);

	return class && strcspn(class, "<") == length && strncmp(function, class, length) == 0;
}

bool dwi_name_is_reserved(const char *name)
{
	return name[0] == '_' && ((name[1] >= 'A' && name[1] <= 'Z') ||
				  (name[1] == '_' && (name[2] < '0' || name[2] > '9')));
}

const char *dwi_name_without_keyword(const char *type_name)
{
	static const char *const keywords[] = { "struct ", "union ", "enum ", "class " };

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (dwi_starts_with(type_name, keywords[i]))
			return type_name + strlen(keywords[i]);
	return type_name;
}

bool dwi_name_is_unit_local(const char *qualified_name)
{
	return strstr(qualified_name, "(anonymous");
}

bool dwi_name_is_standard(const char *qualified_name)
{
	return dwi_starts_with(qualified_name, "std::") ||
	       dwi_starts_with(qualified_name, "__gnu_cxx::");
}

bool dwi_is_identifier_byte(char byte)
{
	return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
	       (byte >= '0' && byte <= '9') || byte == '_' || byte == '$' ||
	       (unsigned char)byte >= 0x80;
}

bool dwi_name_is_identifier(const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!dwi_is_identifier_byte(name[i]))
			return false;
	return length && (name[0] < '0' || name[0] > '9');
}

bool dwi_name_is_vtable_pointer(const char *name)
{
	return name && dwi_starts_with(name, "_vptr");
}

const char *dwi_template_arguments(const char *name)
{
	return name ? strchr(name, '<') : NULL;
}

bool dwi_mentions_first_argument(const char *text, const char *name)
{
	const char *start = dwi_template_arguments(name), *end = start;
	int depth = 0;

	if (!start)
		return false;
	do {
		depth += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
		end++;
	} while (*end && (depth > 1 || (*end != ',' && *end != '>')));
	while (end[-1] == ' ')
		end--;
	/* A match must start and end as an argument does. */
	for (start++; (text = strpbrk(text, "<,"));) {
		text += text[1] == ' ' ? 2 : 1;
		if (strncmp(text, start, (size_t)(end - start)) == 0 &&
		    strchr(", >", text[end - start]))
			return true;
	}
	return false;
}

/* gcc writes _vptr.Class and clang _vptr$Class. */
void dwi_append_artificial_name(struct text *text, const char *name)
{
	if (dwi_starts_with(name, "_vptr$"))
		dwi_text_printf(text, "_vptr.%s", name + strlen("_vptr$"));
	else
		dwi_text_append(text, name);
}

void dwi_append_base_name(struct text *text, const char *base)
{
	if (base && base[0] != '_') {
		dwi_text_append_bytes(text, base, strcspn(base, "<"));
		dwi_text_append(text, "::");
	}
}

bool dwi_path_is_foreign(const char *path)
{
	static const char *const starts[] = { "/usr/include/",	    "/usr/lib/",
					      "/usr/lib64/",	    "/rustc/",
					      "/rust/deps/",	    "/usr/src/rustc-",
					      "/usr/share/go-",	    "/usr/local/go/",
					      "/usr/local/include/" };
	static const char *const parts[] = { "/include/c++/",	    "/lib/gcc/",
					     "/lib/gcc-cross/",	    "/lib/clang/",
					     "/lib/rustlib/",	    "/sysroot/usr/include/",
					     "-linux-gnu/include/", "cargo/registry/",
					     "/go/src/runtime/",    "/go/src/internal/",
					     "/go/src/sync/",	    "/pkg/mod/" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (dwi_starts_with(path, starts[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(path, parts[i]))
			return true;
	return false;
}

bool dwi_path_is_header(const char *path)
{
	static const char *const sources[] = { ".c", ".cc", ".cpp", ".cxx" };
	const char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < ARRAY_SIZE(sources); i++)
		if (strcmp(suffix, sources[i]) == 0)
			return false;
	return true;
}
