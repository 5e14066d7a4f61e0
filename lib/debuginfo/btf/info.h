/*
 * BTF, the kernel's compact description of itself: every type, the prototypes of most functions,
 * and the per-CPU variables. It has no addresses, so it is tied to the code by symbol names.
 */
#ifndef DWT_DEBUGINFO_BTF_INFO_H
#define DWT_DEBUGINFO_BTF_INFO_H

#include <linux/btf.h>

#include "debuginfo/format.h"

/* Kinds that older headers lack. */
enum {
	BTF_FLOAT = 16,
	BTF_TYPE_ATTRIBUTE = 18,
	BTF_WIDE_ENUM = 19,
};

/* Links from type to type that are followed. Only damage makes a longer chain. */
enum {
	MAX_BTF_LINKS = 64
};

static inline unsigned dwi_btf_kind(const struct btf_type *type)
{
	return type ? type->info >> 24 & 0x1f : BTF_KIND_UNKN;
}

static inline unsigned dwi_btf_count(const struct btf_type *type)
{
	return BTF_INFO_VLEN(type->info);
}

static inline bool dwi_btf_is_aggregate(const struct btf_type *type)
{
	return dwi_btf_kind(type) == BTF_KIND_STRUCT || dwi_btf_kind(type) == BTF_KIND_UNION;
}

/* catalog.c */

/* A type that holds another by value, or a typedef of an unnamed one. */
struct btf_use {
	uint64_t inner; /* the address of its record */
	const struct btf_type *outer;
	uint64_t offset;
};

/* One .BTF section. A module's continues the numbers and strings of the kernel's, its base. */
struct btf_catalog {
	struct btf *handle;
	struct btf_catalog *base; /* NULL if it stands alone */
	unsigned users;
	uint32_t first_id, end_id;
	uint32_t strings_end;
	struct map names;	  /* see dwi_btf_find() */
	VEC(struct btf_use) uses; /* sorted; filled on first need */
	bool has_uses;

	/* libbpf's calls. */
	struct btf *(*parse)(const void *bytes, uint32_t size);
	struct btf *(*parse_split)(const char *path, struct btf *base);
	void (*free)(struct btf *handle);
	uint32_t (*type_count)(const struct btf *handle);
	const struct btf_type *(*type)(const struct btf *handle, uint32_t id);
	const char *(*string)(const struct btf *handle, uint32_t offset);
};

/* Whether the section continues another one. */
bool dwi_btf_is_split(struct image_section section);

/* base may be NULL. DWT_MISMATCH if the section was made for another base. */
enum dwt_status dwi_btf_read(struct environment *env, const char *path,
			     struct image_section section, struct btf_catalog *base,
			     struct btf_catalog **catalog);

/* Frees it when its last user lets go. NULL is ignored. */
void dwi_btf_release(struct btf_catalog *catalog);

/* NULL for void, and for a number that is out of range. */
static inline const struct btf_type *dwi_btf_type(const struct btf_catalog *catalog, uint32_t id)
{
	return id && id < catalog->end_id ? catalog->type(catalog->handle, id) : NULL;
}

/* NULL for an empty name. */
const char *dwi_btf_name(const struct btf_catalog *catalog, uint32_t offset);

/* The type without typedefs and qualifiers. *alias, if wanted, gets the last typedef or NULL. */
const struct btf_type *dwi_btf_peel(const struct btf_catalog *catalog, const struct btf_type *type,
				    const struct btf_type **alias);

/*
 * Counts, up to 2, the structs, unions, functions or variables of that name in the catalog itself,
 * and gives the only one, else NULL.
 */
unsigned dwi_btf_find(const struct btf_catalog *catalog, unsigned kind, const char *name,
		      const struct btf_type **found);

/* The reading of one image. */
struct btf_info {
	struct debuginfo common;
	struct btf_catalog *catalog;
	struct map cold_parts; /* their symbols, by that of their function */
	bool has_cold_parts;
	bool is_by_clang;
};

static inline struct btf_info *btf_of(const struct debug_entry *entry)
{
	return (struct btf_info *)entry->source;
}

static inline struct type_table *btf_types(const struct btf_info *info)
{
	return info->common.types.table;
}

/* An entry keeps the record that has its type, and that of a parameter its name too. */
static inline const struct btf_type *record_of(const struct debug_entry *entry)
{
	return entry->details[0];
}

static inline struct debug_entry dwi_btf_entry(struct btf_info *info, const struct btf_type *record)
{
	return (struct debug_entry){ &info->common.types, (void *)record, { (void *)record } };
}

/* open.c */

enum dwt_status dwi_btf_open(struct image *image, struct debuginfo **debuginfo);
void dwi_btf_close(struct debuginfo *debuginfo);

/* shapes.c */

extern const struct type_reader dwi_btf_type_reader;

const struct language *dwi_btf_language(void);
struct shape *dwi_btf_shape(struct btf_info *info, const struct btf_type *type);
size_t dwi_btf_find_holders(const struct debug_entry *near, struct shape *inner,
			    struct embedding *embeddings, size_t capacity);

/* spell.c: appends the type as C declares it; name may be NULL. False if it is damaged. */

bool dwi_btf_spell(const struct btf_catalog *catalog, const struct btf_type *type, const char *name,
		   struct text *text);

/* symbols.c */

enum dwt_status dwi_btf_find_function(struct debuginfo *debuginfo, uint64_t address,
				      const struct function **function);
enum dwt_status dwi_btf_find_global(struct debuginfo *debuginfo, const struct debug_entry *near,
				    const struct data_query *query);
enum dwt_status dwi_btf_find_declaration(struct debuginfo *debuginfo,
					 const struct debug_entry *near, const char *symbol,
					 struct debug_entry *entry);

/* format.c */

/* What an entry stands for, beyond its record. */
enum btf_role {
	BTF_IS_RECORD,
	BTF_IS_CODE,	  /* its key is a symbol; its record, if any, is that of a function */
	BTF_IS_PARAMETER, /* its key is a struct btf_param */
	BTF_IS_KNOWN,	  /* a variable that is known by convention; its key is its symbol */
};

struct debug_entry dwi_btf_entry_as(struct btf_info *info, enum btf_role role, const void *key,
				    const struct btf_type *record);

#endif
