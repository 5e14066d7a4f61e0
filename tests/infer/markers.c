#include "infer/markers.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <string.h>

#include "support/support.h"

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void set_key(struct marker *marker, char *word)
{
	const struct {
		const char *key, **value;
	} keys[] = {
		{ "variable", &marker->variable }, { "evidence", &marker->evidence },
		{ "reason", &marker->reason },	   { "members", &marker->members },
		{ "flag", &marker->flag },	   { "size", &marker->size },
		{ "offset", &marker->offset },	   { "in", &marker->in },
	};
	const char *key = strsep(&word, "=");

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (strcmp(key, keys[i].key) == 0) {
			*keys[i].value = word;
			return;
		}
	}
	cr_assert_fail("%s: unknown key", marker->text);
}

static struct marker parse_marker(const char *function, char *text)
{
	struct marker marker = { .function = function, .text = format("%s", text) };

	for (char *word; (word = strsep(&text, " "));) {
		if (!*word)
			continue;
		if (strcmp(word, "maybe") == 0 || strcmp(word, "or") == 0) {
			marker.is_optional = true;
			marker.is_alternative = *word == 'o';
		} else if (!marker.direction) {
			for (unsigned i = DWT_DIRECTION_READ; i <= DWT_DIRECTION_READ_WRITE; i++)
				if (strcmp(word, dwt_direction_name(i)) == 0)
					marker.direction = i;
		} else if (strchr(word, '=')) {
			set_key(&marker, word);
		} else if (*word == '.' && marker.type) {
			marker.member = word + 1;
		} else {
			marker.type = marker.type ? format("%s %s", marker.type, word) : word;
		}
	}
	if (!marker.type)
		cr_assert_fail("%s: no direction or no type", marker.text);
	return marker;
}

static const char *name_of_case(const char *line)
{
	const char *end = line + strcspn(line, "("), *start = end;

	while (isalnum((unsigned char)start[-1]) || start[-1] == '_')
		start--;
	return format("%.*s", (int)(end - start), start);
}

struct markers read_markers(const char *source, const char *prefix)
{
	char *text = read_file(source_path(format("testdata/flow/%s", source)), NULL), *line;
	VEC(struct marker) markers = { 0 };
	const char *function = NULL;
	size_t placed = 0;

	for (unsigned number = 1; (line = strsep(&text, "\n")); number++) {
		char *comment = strstr(line, "/* => ");
		bool is_code = comment != line + strspn(line, " \t");

		if (starts_with(line, "CASE ") || starts_with(line, "pub fn "))
			function = name_of_case(line);
		if (comment && function && starts_with(function, prefix)) {
			comment += strlen("/* => ");
			*strstr(comment, "*/") = '\0';
			while (comment)
				if (!VEC_PUSH(&markers,
					      parse_marker(function, strsep(&comment, ";"))))
					abort();
		}
		while (is_code && placed < markers.count)
			markers.items[placed++].line = number;
	}
	cr_assert_gt(markers.count, 0, "%s has no markers in %s*", source, prefix);
	return (struct markers){ markers.items, markers.count };
}

bool is_required(const struct marker *marker, const char *variant)
{
	if (marker->is_optional || !marker->in)
		return !marker->is_optional;
	for (char *builds = format("%s", marker->in), *words; (words = strsep(&builds, ","));) {
		bool has_all = true;

		while (words)
			has_all &= strstr(variant, strsep(&words, "-")) != NULL;
		if (has_all)
			return true;
	}
	return false;
}

static bool matches(const char *pattern, const char *text)
{
	if (!pattern || !text)
		return pattern == text;
	for (; !starts_with(pattern, "..."); pattern++, text++) {
		if (*pattern != *text || !*text)
			return *pattern == *text;
		while (*text == '[' && isdigit((unsigned char)pattern[1]))
			pattern++;
	}
	while (!matches(pattern + strlen("..."), text))
		if (!*text++)
			return false;
	return true;
}

bool allows(const struct marker *marker, const struct dwt_access *access, const char *member)
{
	const char *reason = dwt_reason_name(access->reason);

	if (access->direction & ~marker->direction)
		return false;
	if (!access->type)
		return strcmp(marker->type, reason) == 0;
	return matches(marker->type, dwt_type_name(access->type)) &&
	       matches(marker->member, member) &&
	       strcmp(marker->reason ? marker->reason : "ok", reason) == 0;
}

static bool agrees(const char *wanted, const char *found)
{
	return !wanted || (found && strcmp(wanted, found) == 0);
}

bool has_details(const struct marker *marker, const struct dwt_access *access)
{
	unsigned flag = agrees(marker->flag, "atomic") ? DWT_ACCESS_ATOMIC : DWT_ACCESS_INDEXED;
	const char *members = NULL;

	for (const char *const *name = access->members; name && *name; name++)
		members = members ? format("%s,%s", members, *name) : *name;
	return (!marker->variable || matches(marker->variable, access->variable)) &&
	       agrees(marker->evidence, dwt_evidence_name(access->evidence)) &&
	       agrees(marker->members, members) && (!marker->flag || access->flags & flag) &&
	       agrees(marker->size, format("%u", access->size)) &&
	       agrees(marker->offset, format("%llu", (unsigned long long)access->offset));
}
