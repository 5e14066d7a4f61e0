/* What the files that read DWARF share. They read DIEs through the helpers of lib/die. */
#ifndef DWT_DEBUGINFO_DWARF_INFO_H
#define DWT_DEBUGINFO_DWARF_INFO_H

#include <dwarf.h>

#include <dwtype/die.h>

#include "debuginfo/format.h"
#include "die/naming.h"

struct dwarf_info {
	struct debuginfo common;
	struct image *image;
	Dwarf *dwarf;
	struct elf_file alt; /* open if dwz moved DIEs there */
	Dwarf *alt_dwarf;
	struct unit_index *units;
	struct skimmer skimmer; /* for one pass over a unit at a time */

	struct definition_list *definitions; /* of types */
	struct map runtime_types; /* by the hash of their name, and by their descriptor */
	bool has_runtime_types;

	Dwarf_CU *last_unit; /* whose language was asked for last */
	const struct language *last_language;

	/* These are forgotten with the shapes. */
	struct name_cache names;
	bool has_noted_imports;	   /* in those names */
	struct map function_names; /* by the address of the abstract DIE */
	struct map holders;	   /* by the unit and the inner type */
	struct map typedefs;	   /* of holders without a name, by the address of their DIE */
};

static inline struct dwarf_info *info_of(const struct debug_entry *entry)
{
	return (struct dwarf_info *)entry->source;
}

static inline struct type_table *types_of(const struct dwarf_info *info)
{
	return info->common.types.table;
}

static inline struct debug_entry entry_of(struct dwarf_info *info, const Dwarf_Die *die)
{
	return (struct debug_entry){ &info->common.types, die->addr, { die->cu, die->abbrev } };
}

static inline Dwarf_Die die_of(const struct debug_entry *entry)
{
	return (Dwarf_Die){ .addr = entry->key,
			    .cu = entry->details[0],
			    .abbrev = entry->details[1] };
}

/* The entry as a DIE that libdw may write to, for as long as the enclosing block. */
#define DIE(entry) (&(Dwarf_Die[]){ die_of(entry) }[0])

/* open.c */
enum dwt_status dwi_dwarf_open(struct image *image, struct debuginfo **debuginfo);
void dwi_dwarf_close(struct debuginfo *debuginfo);

/* split.c: the unit in the .dwo or .dwp file. DWT_NOT_FOUND sets the last error. */
enum dwt_status dwi_open_split_unit(struct image *image, Dwarf_Die *skeleton, Dwarf_Die *unit);

/* split_merge.c: if libdw would read only part of the .dwo, has it take a mended copy. */
enum dwt_status dwi_link_scattered_dwo(struct image *image, Dwarf_Attribute *name,
				       const char *path);

/* units.c: visits each compile unit, and in place of a skeleton its split unit. */
enum dwt_status dwi_dwarf_walk_units(struct dwarf_info *info,
				     enum dwt_status (*visit)(void *data, Dwarf_Die *unit),
				     void *data);

/* shapes.c */
const struct language *dwi_dwarf_language(struct dwarf_info *info, Dwarf_Die *die);
/* The shape of a type or function. */
struct shape *dwi_dwarf_shape(struct dwarf_info *info, Dwarf_Die *type);
/* The shape of the DW_AT_type of a variable, member, function or pointer. */
struct shape *dwi_dwarf_shape_of_type(struct dwarf_info *info, Dwarf_Die *die);

/* type_reader.c */
extern const struct type_reader dwi_dwarf_type_reader;
/* The context's copy of the DIE's qualified name; NULL if it has none. */
const char *dwi_dwarf_qualified_name(struct dwarf_info *info, Dwarf_Die *die);

/* Its name without scopes, with any template arguments; may be NULL. Lasts as the module does. */
const char *dwi_dwarf_own_name(struct dwarf_info *info, Dwarf_Die *die);

/* The same, for a DIE that is being skimmed. */
const char *dwi_raw_own_name(struct dwarf_info *info, const struct raw_die *die);

/* definitions.c */
void dwi_free_definitions(struct dwarf_info *info);

/* copying.c */
enum copying dwi_dwarf_read_copying(struct shape *aggregate);

/* array_descriptor.c: the struct that stands for the array; NULL if its layout is not known. */
struct shape *dwi_dwarf_array_descriptor(struct dwarf_info *info, Dwarf_Die *array,
					 struct shape *element);

/* pieces.c: visits the locations of a variable in a language with has_loose_locations. */
typedef enum dwt_status piece_visitor(void *data, const struct dwt_location_piece *piece);
enum dwt_status dwi_dwarf_walk_mended_pieces(struct dwarf_info *info, Dwarf_Die *variable,
					     piece_visitor *visit, void *data);

/* runtime_types.c, for a language that has a runtime. */
struct member_draft;
struct shape *dwi_dwarf_find_runtime_type(struct debuginfo *debuginfo, const char *name,
					  uint64_t *descriptor);
uint32_t dwi_dwarf_dictionary_index(const struct debug_entry *parameter);
/* A map, a channel or an interface is a typedef of the runtime's type, and gets its own name. */
struct shape *dwi_dwarf_named_by_kind(struct shape *shape, Dwarf_Die *type);
struct shape *dwi_dwarf_runtime_pointee(struct shape *pointer);
/* If the member is an interface's table, has that remember the interface as its target. */
void dwi_dwarf_mark_method_table(struct shape *aggregate, struct member_draft *member);
/* Whether the member is declared by its type alone. */
bool dwi_dwarf_is_embedded(Dwarf_Die *member);

/* format.c: what wrote the DIE's unit, or NULL; and whether that was gcc. */
const char *dwi_dwarf_producer(Dwarf_Die *die);
bool dwi_dwarf_is_by_gcc(Dwarf_Die *die);

/* The rest are members of struct debug_format or struct type_reader, by the file that has them. */

/* definitions.c */
unsigned dwi_dwarf_find_definitions(struct type_source *source, struct shape *declaration,
				    struct shape **definition);

/* holders.c */
size_t dwi_dwarf_find_holders(const struct debug_entry *near, struct shape *inner,
			      struct embedding *embeddings, size_t capacity);

/* functions.c */
enum dwt_status dwi_dwarf_find_function(struct debuginfo *debuginfo, uint64_t address,
					const struct function **function);
enum dwt_status dwi_dwarf_adopt_function(struct debuginfo *debuginfo, struct function *draft);
enum dwt_status dwi_dwarf_list_unit(struct debuginfo *debuginfo, void *own_unit, uint64_t max_bytes,
				    enum dwt_status (*visit)(void *data, uint64_t address),
				    void *data);
enum dwt_status dwi_dwarf_list_functions(struct debuginfo *debuginfo, const char *name,
					 enum dwt_status (*visit)(void *data, uint64_t address),
					 void *data);

/* body.c */
struct debug_entry dwi_dwarf_origin(const struct debug_entry *function);
const char *dwi_dwarf_function_name(const struct debug_entry *function);
enum dwt_status dwi_dwarf_read_body(const struct debug_entry *function, struct function_body *body);

/* lines.c */
enum dwt_status dwi_dwarf_find_line(struct debuginfo *debuginfo, const struct function *function,
				    uint64_t pc, const char **file, uint32_t *line);
bool dwi_dwarf_is_inside_statement(const struct function *function, uint64_t pc);
enum dwt_status dwi_dwarf_find_call_line(const struct function *function,
					 const struct debug_entry *call, const char **file,
					 uint32_t *line);

/* Where the DIE is declared, as libdw would name the file. It lasts as the context does. */
bool dwi_dwarf_decl_file(struct dwarf_info *info, Dwarf_Die *die, const char **file);

/* globals.c */
enum dwt_status dwi_dwarf_find_global(struct debuginfo *debuginfo, const struct debug_entry *near,
				      const struct data_query *asked);

/* names.c */
enum dwt_status dwi_dwarf_find_declaration(struct debuginfo *debuginfo,
					   const struct debug_entry *near, const char *symbol,
					   struct debug_entry *entry);

#endif
