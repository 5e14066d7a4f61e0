/* Plain and qualified names. */
#include <fnmatch.h>
#include <string.h>

#include "die/internal.h"
#include "die/naming.h"

const char *dwt_die_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	return name ? name : "<unknown>";
}

const char *dwt_die_get_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute name;

	/* The abbreviation alone settles it for most DIEs of C, at a fraction of the cost. */
	if (!dwarf_hasattr(die, DW_AT_linkage_name) &&
	    !dwarf_hasattr(die, DW_AT_MIPS_linkage_name) &&
	    !dwarf_hasattr(die, DW_AT_abstract_origin) && !dwarf_hasattr(die, DW_AT_specification))
		return NULL;
	if (dwarf_attr_integrate(die, DW_AT_linkage_name, &name) ||
	    dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &name))
		return dwarf_formstring(&name);
	return NULL;
}

bool dwt_die_compare_name(Dwarf_Die *die, const char *name)
{
	const char *own = dwarf_diename(die);

	return own && strcmp(own, name) == 0;
}

bool dwt_die_match_name(Dwarf_Die *die, const char *glob)
{
	const char *name = dwarf_diename(die);

	if (name && fnmatch(glob, name, 0) == 0)
		return true;
	name = dwt_die_get_linkage_name(die);
	return name && fnmatch(glob, name, 0) == 0;
}

bool dwi_die_is_c(Dwarf_Die *die)
{
	enum {
		LANG_C17 = 0x2c, /* newer than the oldest dwarf.h that we build with */
		LANG_C23 = 0x3e,
	};
	int language = dwi_die_language(die);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == LANG_C17 || language == LANG_C23;
}

const char *dwi_tag_keyword(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return "struct";
	case DW_TAG_class_type:
	case DW_TAG_interface_type:
		return "class";
	case DW_TAG_union_type:
		return "union";
	case DW_TAG_enumeration_type:
		return "enum";
	case DW_TAG_namespace:
		return "namespace";
	default:
		return NULL;
	}
}

/* Where a DIE and all below it lie. */
struct subtree {
	uint64_t start, end; /* the first for dwi_count_at_most() */
	void *die;
};

/* Those children of one DIE that have children themselves, by rising address. */
struct scope_index {
	VEC(struct subtree) subtrees;
	uint64_t sound_until; /* the end of the last child that could be read */
};

static enum dwt_status add_subtree(void *data, struct raw_die *child)
{
	struct scope_index *index = data;

	TRY(dwi_raw_find_end(child));
	index->sound_until = (uintptr_t)child->end;
	if (child->abbreviation->has_children &&
	    !VEC_PUSH(&index->subtrees,
		      (struct subtree){ (uintptr_t)child->start, (uintptr_t)child->end,
					(void *)child->start }))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

static void free_index(struct scope_index *index)
{
	VEC_FREE(&index->subtrees);
	free(index);
}

static enum dwt_status get_index(struct name_cache *cache, Dwarf_Die *scope,
				 struct scope_index **index)
{
	enum dwt_status status;

	*index = dwi_map_get(&cache->scopes, (uintptr_t)scope->addr);
	if (*index)
		return DWT_OK;
	*index = calloc(1, sizeof(**index));
	if (!*index)
		return DWT_NO_MEMORY;
	status = dwi_skim_unit(&cache->skimmer, scope, NULL, add_subtree, *index);
	if (status != DWT_NO_MEMORY && dwi_map_put(&cache->scopes, (uintptr_t)scope->addr, *index))
		return DWT_OK;
	free_index(*index);
	return DWT_NO_MEMORY;
}

/* Replaces scope by its child that is or holds the target. */
static enum dwt_status step_towards(struct name_cache *cache, Dwarf_Die *scope, Dwarf_Die *target)
{
	uint64_t address = (uintptr_t)target->addr;
	struct scope_index *index;
	size_t earlier;

	TRY(get_index(cache, scope, &index));
	if (address >= index->sound_until)
		return DWT_MALFORMED;
	earlier = dwi_count_at_most(index->subtrees.items, index->subtrees.count,
				    sizeof(struct subtree), address);
	if (earlier && address < index->subtrees.items[earlier - 1].end)
		*scope = (Dwarf_Die){ .addr = index->subtrees.items[earlier - 1].die,
				      .cu = scope->cu };
	else
		*scope = *target;
	return DWT_OK;
}

void dwi_name_cache_free(struct name_cache *cache)
{
	struct scope_index *index;

	for (size_t cursor = 0; (index = dwi_map_next(&cache->scopes, &cursor));)
		free_index(index);
	dwi_skimmer_free(&cache->skimmer);
	dwi_map_free(&cache->scopes);
	dwi_map_free(&cache->importers);
}

/* dwz puts the imports first. */
static enum dwt_status note_imports(struct name_cache *cache, Dwarf_Die *unit, Dwarf_Die *importer,
				    unsigned depth)
{
	Dwarf_Die import, partial;
	Dwarf_Attribute reference;

	if (depth > DIE_MAX_DEPTH)
		return DWT_LIMIT_EXCEEDED;
	for (int result = dwarf_child(unit, &import);
	     result == 0 && dwarf_attr(&import, DW_AT_import, &reference) &&
	     dwarf_tag(&import) == DW_TAG_imported_unit;
	     result = dwarf_siblingof(&import, &import)) {
		Dwarf_Die known;

		TRY(dwi_die_follow(&reference, &partial));
		known = dwi_name_cache_unit_of(cache, &partial);
		if (dwi_die_language(&partial) >= 0 ||
		    (known.cu != partial.cu && (dwi_die_is_c(&known) || !dwi_die_is_c(importer))))
			continue;
		if (!dwi_map_put(&cache->importers, (uintptr_t)partial.cu, importer->cu))
			return DWT_NO_MEMORY;
		TRY(note_imports(cache, &partial, importer, depth + 1));
	}
	return DWT_OK;
}

enum dwt_status dwi_name_cache_note_imports(struct name_cache *cache, Dwarf_Die *unit)
{
	return dwi_die_language(unit) < 0 ? DWT_OK : note_imports(cache, unit, unit, 0);
}

Dwarf_Die dwi_name_cache_unit_of(const struct name_cache *cache, Dwarf_Die *die)
{
	Dwarf_CU *importer = dwi_map_get(&cache->importers, (uintptr_t)die->cu);
	Dwarf_Die root = *die;

	dwarf_cu_die(importer ? importer : die->cu, &root, NULL, NULL, NULL, NULL, NULL, NULL);
	return root;
}

/* The DIE that stands in the scope where the source declares this one. */
static enum dwt_status get_declaration(Dwarf_Die *die, Dwarf_Die *declaration)
{
	Dwarf_Attribute signature;

	*declaration = *die;
	/* Once only: the declaration that a type unit's definition completes may name that unit. */
	if (dwarf_attr(declaration, DW_AT_signature, &signature))
		TRY(dwi_die_follow(&signature, declaration));
	for (unsigned links = 0; links < DIE_MAX_LINKS; links++) {
		enum dwt_status status = dwi_die_get_origin(declaration, declaration);

		if (status != DWT_OK)
			return dwi_optional(status);
	}
	return DWT_MALFORMED;
}

static bool names_a_scope(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_enumeration_type)
		return dwi_die_has_flag(die, DW_AT_enum_class);
	return dwi_tag_keyword(tag) || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_inlined_subroutine || tag == DW_TAG_module;
}

enum dwt_status dwi_die_find_enclosing(struct name_cache *cache, Dwarf_Die *die,
				       bool (*is_wanted)(Dwarf_Die *scope), Dwarf_Die *enclosing)
{
	Dwarf_Die scope, nearest = { 0 };

	if (!dwarf_diecu(die, &scope, NULL, NULL))
		return DWT_MALFORMED;
	for (unsigned depth = 0; scope.addr != die->addr; depth++) {
		if (depth > DIE_MAX_DEPTH)
			return DWT_LIMIT_EXCEEDED;
		if (depth > 0 && is_wanted(&scope))
			nearest = scope;
		TRY(step_towards(cache, &scope, die));
	}
	if (!nearest.addr)
		return DWT_NOT_FOUND;
	*enclosing = nearest;
	return DWT_OK;
}

static enum dwt_status append_scope_name(struct name_cache *cache, Dwarf_Die *die,
					 struct text *text)
{
	const char *name = dwarf_diename(die), *keyword = dwi_tag_keyword(dwarf_tag(die));

	if (name)
		return dwi_die_append_own_name(cache, die, name, text);
	dwi_text_printf(text, "(anonymous %s)", keyword ? keyword : "function");
	return DWT_OK;
}

/* Appends "outer::inner::", the scopes around a declaration. */
static enum dwt_status append_scopes(struct name_cache *cache, Dwarf_Die *die, unsigned depth,
				     struct text *text)
{
	Dwarf_Die scope;
	enum dwt_status status;

	/* Scopes can be made to enclose each other, and no program nests its names this deep. */
	if (depth > 64)
		return DWT_LIMIT_EXCEEDED;
	status = dwi_die_find_enclosing(cache, die, names_a_scope, &scope);
	if (status != DWT_OK)
		return dwi_optional(status);
	TRY(get_declaration(&scope, &scope));
	TRY(append_scopes(cache, &scope, depth + 1, text));
	TRY(append_scope_name(cache, &scope, text));
	dwi_text_append(text, "::");
	return DWT_OK;
}

enum dwt_status dwi_die_append_qualified_name(struct name_cache *cache, Dwarf_Die *die,
					      struct text *text)
{
	Dwarf_Die declaration;
	const char *name;

	TRY(get_declaration(die, &declaration));
	name = dwarf_diename(die);
	if (!name)
		name = dwarf_diename(&declaration);
	if (!name)
		return dwarf_hasattr(&declaration, DW_AT_name) ? DWT_MALFORMED : DWT_NOT_FOUND;
	if (dwi_die_is_c(&declaration)) {
		dwi_text_append(text, name);
	} else {
		TRY(append_scopes(cache, &declaration, 0, text));
		/*
		 * A member template's definition has the parameters too; its inlined calls do not.
		 */
		TRY(dwi_die_append_own_name(
			cache, dwi_die_omits_template_arguments(die, name) ? die : &declaration,
			name, text));
	}
	return text->failed ? DWT_NO_MEMORY : DWT_OK;
}

enum dwt_status dwi_die_finish_text(enum dwt_status status, struct text *text, char **string)
{
	if (status == DWT_OK)
		return dwi_text_finish(text, string);
	dwi_text_free(text);
	return status;
}

enum dwt_status dwt_die_get_qualified_name(Dwarf_Die *die, char **name)
{
	struct name_cache cache = { 0 };
	struct text text = { 0 };
	enum dwt_status status = dwi_die_append_qualified_name(&cache, die, &text);

	dwi_name_cache_free(&cache);
	return dwi_die_finish_text(status, &text, name);
}
