/* C declarations of BTF types. libbpf's would rename namesakes, and spell out unnamed structs. */
#include <inttypes.h>

#include "debuginfo/btf/info.h"

enum {
	MAX_SPELLED_TYPES = 512
};

struct btf_spelling {
	const struct btf_catalog *catalog;
	unsigned budget;
};

static bool declare(struct btf_spelling *spelling, const struct btf_type *type, const char *inner,
		    struct text *text);

static const char *keyword_of(const struct btf_type *type)
{
	switch (dwi_btf_kind(type)) {
	case BTF_KIND_STRUCT:
		return "struct ";
	case BTF_KIND_UNION:
		return "union ";
	case BTF_KIND_FWD:
		return BTF_INFO_KFLAG(type->info) ? "union " : "struct ";
	case BTF_KIND_ENUM:
	case BTF_WIDE_ENUM:
		return "enum ";
	case BTF_KIND_CONST:
		return "const ";
	case BTF_KIND_VOLATILE:
		return "volatile ";
	case BTF_KIND_RESTRICT:
		return "restrict ";
	default:
		return "";
	}
}

static bool append_parameters(struct btf_spelling *spelling, const struct btf_type *prototype,
			      struct text *text)
{
	const struct btf_param *parameters = (const void *)(prototype + 1);

	dwi_text_append(text, dwi_btf_count(prototype) ? "(" : "(void");
	for (unsigned i = 0; i < dwi_btf_count(prototype); i++) {
		dwi_text_append(text, i ? ", " : "");
		if (!parameters[i].type)
			dwi_text_append(text, "...");
		else if (!declare(spelling, dwi_btf_type(spelling->catalog, parameters[i].type), "",
				  text))
			return false;
	}
	dwi_text_append(text, ")");
	return true;
}

/* Wraps the declarator so far in an array's bound or a function's parameters. */
static bool add_suffix(struct btf_spelling *spelling, const struct btf_type *type,
		       const char *inner, struct text *outer)
{
	const struct btf_array *array = (const void *)(type + 1);

	dwi_text_printf(outer, *inner == '*' ? "(%s)" : "%s", inner);
	if (dwi_btf_kind(type) == BTF_KIND_FUNC_PROTO)
		return append_parameters(spelling, type, outer);
	dwi_text_printf(outer, array->nelems ? "[%" PRIu32 "]" : "[]", array->nelems);
	return true;
}

static bool declare(struct btf_spelling *spelling, const struct btf_type *type, const char *inner,
		    struct text *text)
{
	unsigned kind = dwi_btf_kind(type);
	const struct btf_type *next;
	struct text outer = { 0 };
	bool is_whole = true;

	if (!spelling->budget)
		return false;
	spelling->budget--;
	if (kind != BTF_KIND_PTR && kind != BTF_KIND_ARRAY && kind != BTF_KIND_FUNC_PROTO &&
	    (kind == BTF_KIND_TYPEDEF || dwi_btf_peel(spelling->catalog, type, NULL) == type)) {
		const char *name = type ? dwi_btf_name(spelling->catalog, type->name_off) : "void";

		dwi_text_printf(text, "%s%s%s%s", keyword_of(type), name ? name : "{...}",
				*inner && *inner != '[' ? " " : "", inner);
		return true;
	}
	next = dwi_btf_type(spelling->catalog,
			    kind == BTF_KIND_ARRAY ? ((const struct btf_array *)(type + 1))->type
						   : type->type);
	if (kind == BTF_KIND_ARRAY || kind == BTF_KIND_FUNC_PROTO) {
		is_whole = add_suffix(spelling, type, inner, &outer);
	} else {
		/* A pointer's qualifier follows its star. */
		dwi_text_append(dwi_btf_kind(next) == BTF_KIND_PTR ? &outer : text,
				keyword_of(type));
		dwi_text_printf(&outer, "%s%s", kind == BTF_KIND_PTR ? "*" : "", inner);
	}
	is_whole = is_whole && declare(spelling, next, dwi_text_string(&outer), text);
	text->failed |= outer.failed;
	dwi_text_free(&outer);
	return is_whole;
}

bool dwi_btf_spell(const struct btf_catalog *catalog, const struct btf_type *type, const char *name,
		   struct text *text)
{
	struct btf_spelling spelling = { catalog, MAX_SPELLED_TYPES };
	size_t start = text->chars.count;

	if (declare(&spelling, type, name ? name : "", text))
		return true;
	dwi_text_truncate(text, start);
	return false;
}
