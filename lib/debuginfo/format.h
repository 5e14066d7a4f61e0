/*
 * What a debug format provides. To add one, give it a folder beside dwarf/ that fills in a struct
 * debug_format and a struct type_reader, and add it to the list in debuginfo.c.
 */
#ifndef DWT_DEBUGINFO_FORMAT_H
#define DWT_DEBUGINFO_FORMAT_H

#include "debuginfo/debuginfo.h"
#include "debuginfo/entry.h"
#include "elf/internal.h"

/* A format makes this the first member of its own state. */
struct debuginfo {
	struct type_source types;
	const struct debug_format *format; /* NULL without usable debug information */
	const char *problem;
	struct image *image;
	struct map functions;  /* by the start of each of their ranges */
	struct map signatures; /* by the key of their entry; forgotten with the shapes */
	struct map notes;      /* see dwi_debuginfo_notes() */
	struct arena arena;
	struct function only_function; /* of an image of code alone */
};

/* A search for the variable at an address, with what the symbol table says. */
struct data_query {
	bool is_thread_local;
	uint64_t address;
	const struct symbol_table *symbols;
	const struct symbol_entry *symbol; /* the best that covers address, or NULL */
	struct global *global;		   /* for the answer */
};

/*
 * Where nothing is said, a member does what its namesake in debuginfo.h or entry.h does. A format
 * without units, lines or locations leaves the members for those NULL, and adopt_function too.
 */
struct debug_format {
	/* Allocates its state. If the image has none of this format, the last error says why. */
	enum dwt_status (*open)(struct image *image, struct debuginfo **debuginfo);
	/* Frees what the format has added to its state. */
	void (*close)(struct debuginfo *debuginfo);

	/* Finds a described function, and hands it to dwi_keep_function() unless it is known. */
	enum dwt_status (*find_function)(struct debuginfo *debuginfo, uint64_t address,
					 const struct function **function);
	/* Adds what it knows of a function that was found by its symbol or its unwind data. */
	enum dwt_status (*adopt_function)(struct debuginfo *debuginfo, struct function *draft);
	/* Visits an address in each described function of that name, or in all for NULL. */
	enum dwt_status (*list_functions)(struct debuginfo *debuginfo, const char *name,
					  enum dwt_status (*visit)(void *data, uint64_t address),
					  void *data);
	/* The same for one unit; DWT_LIMIT_EXCEEDED, at once, if it has more code than that. */
	enum dwt_status (*list_unit)(struct debuginfo *debuginfo, void *unit, uint64_t max_bytes,
				     enum dwt_status (*visit)(void *data, uint64_t address),
				     void *data);
	enum dwt_status (*find_line)(struct debuginfo *debuginfo, const struct function *function,
				     uint64_t pc, const char **file, uint32_t *line);
	/* May be NULL. */
	bool (*is_inside_statement)(const struct function *function, uint64_t pc);
	enum dwt_status (*find_call_line)(const struct function *function,
					  const struct debug_entry *call, const char **file,
					  uint32_t *line);
	enum dwt_status (*find_global)(struct debuginfo *debuginfo, const struct debug_entry *near,
				       const struct data_query *query);
	enum dwt_status (*find_declaration)(struct debuginfo *debuginfo,
					    const struct debug_entry *near, const char *symbol,
					    struct debug_entry *entry);
	/*
	 * A type that has a descriptor (descriptors.h): by its name, or for NULL by *descriptor,
	 * which it sets as the format records it. A format may leave this out.
	 */
	struct shape *(*find_runtime_type)(struct debuginfo *debuginfo, const char *name,
					   uint64_t *descriptor);
	/* See struct generic_result. A format may leave this out too. */
	uint32_t (*dictionary_index)(const struct debug_entry *parameter);

	bool (*has)(const struct debug_entry *entry, enum trait trait);
	const char *(*name)(const struct debug_entry *entry);
	const char *(*function_name)(const struct debug_entry *function);
	const struct language *(*language)(const struct debug_entry *entry);
	struct shape *(*type)(const struct debug_entry *entry);
	struct shape *(*function_shape)(const struct debug_entry *function);
	/* The entry that has all the parameters in their order, of which this is an instance. */
	struct debug_entry (*origin)(const struct debug_entry *function);
	/* Where the code starts that this very entry describes; false if it describes none. */
	bool (*entry_address)(const struct debug_entry *function, uint64_t *address);
	enum dwt_status (*walk_parameters)(const struct debug_entry *function, entry_visitor *visit,
					   void *data);
	enum dwt_status (*walk_variables)(const struct debug_entry *scope, entry_visitor *visit,
					  void *data);
	enum dwt_status (*walk_ranges)(const struct debug_entry *scope,
				       enum dwt_status (*visit)(void *data, uint64_t low,
								uint64_t high),
				       void *data);
	enum dwt_status (*walk_positions)(const struct debug_entry *entry, position_visitor *visit,
					  void *data);
	enum dwt_status (*read_body)(const struct debug_entry *function,
				     struct function_body *body);
	size_t (*find_holders)(const struct debug_entry *near, struct shape *inner,
			       struct embedding *embeddings, size_t capacity);
};

extern const struct debug_format dwi_dwarf_format, dwi_index_format;
extern const struct debug_format dwi_btf_format;

static inline struct debuginfo *debuginfo_of(const struct debug_entry *entry)
{
	return (struct debuginfo *)entry->source;
}

static inline const struct debug_format *format_of(const struct debug_entry *entry)
{
	return debuginfo_of(entry)->format;
}

static inline const struct symbol_table *dwi_static_symbols(const struct image *image)
{
	return &image->symbols->spaces[SPACE_STATIC];
}

/* The function with a range that starts at low, if it has been kept; else NULL. */
static inline const struct function *dwi_known_function(const struct debuginfo *debuginfo,
							uint64_t low)
{
	return dwi_map_get(&debuginfo->functions, low);
}

/* Keeps a copy of the draft and of its ranges. */
enum dwt_status dwi_keep_function(struct debuginfo *debuginfo, const struct function *draft,
				  const struct function **function);

/* The name of a symbol at the address: `preferred` if that is one, which may be NULL. */
const char *dwi_symbol_at(const struct image *image, uint64_t address, const char *preferred);

/* Whether `actual` is the wanted name, alone or followed by that character and anything. */
bool dwi_is_name_up_to(const char *actual, const char *wanted, char separator);

/* For a format's type_reader.forget to call. */
void dwi_debuginfo_forget(struct debuginfo *debuginfo);

#endif
