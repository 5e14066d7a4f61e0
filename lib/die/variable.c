/* Finding and listing variables. */
#include <inttypes.h>

#include "base/sized.h"
#include "die/internal.h"
#include "die/naming.h"
#include "die/parts.h"

struct collection {
	dwt_variable_visitor *visit;
	void *data;
	bool is_global;
	Dwarf_Die *variable;
};

static bool is_global_piece(Dwarf_Die *variable, const struct dwt_location_piece *piece)
{
	return piece->base == DWT_BASE_ADDRESS &&
	       !dwi_die_is_discarded(variable, piece->offset, SHF_ALLOC);
}

static enum dwt_status collect_piece(void *data, const struct dwt_location_piece *piece)
{
	struct collection *collection = data;
	Dwarf_Die variable = *collection->variable, type;
	enum dwt_status status;

	if (collection->is_global ? !is_global_piece(&variable, piece)
				  : piece->base == DWT_BASE_NONE)
		return DWT_OK;
	status = dwt_die_get_type(&variable, &type);
	if (status != DWT_OK)
		return dwi_optional(status);
	return collection->visit(collection->data, &variable, &type, piece);
}

static enum dwt_status collect_local(void *data, Dwarf_Die *die, enum scope_part part)
{
	struct collection *collection = data;

	collection->variable = die;
	return part == PART_VARIABLE
		       ? dwt_die_walk_locations(die, DW_AT_location, collect_piece, collection)
		       : DWT_OK;
}

static enum dwt_status collect_global(void *data, Dwarf_Die *die, int tag)
{
	struct collection *collection = data;

	collection->variable = die;
	return tag == DW_TAG_variable ? dwi_die_walk_fixed_pieces(die, collect_piece, collection)
				      : DWT_OK;
}

/* Types keep their typedefs. */
static enum dwt_status collect(Dwarf_Die *root, bool is_global, dwt_variable_visitor *visit,
			       void *data)
{
	struct collection collection = { .visit = visit, .data = data, .is_global = is_global };

	return is_global ? dwi_die_walk_definitions(root, ALL_SCOPES, collect_global, &collection)
			 : dwi_die_walk_scope(root, collect_local, &collection);
}

enum dwt_status dwt_die_collect_vars(Dwarf_Die *scope, dwt_variable_visitor *visit, void *data)
{
	return collect(scope, false, visit, data);
}

static enum dwt_status visit_peeled(void *data, Dwarf_Die *variable, Dwarf_Die *type,
				    const struct dwt_location_piece *piece)
{
	struct collection *caller = data;
	enum dwt_status status = dwt_die_peel_type(type, type);

	return status == DWT_OK ? caller->visit(caller->data, variable, type, piece)
				: dwi_optional(status);
}

enum dwt_status dwt_die_collect_global_vars(Dwarf_Die *root, dwt_variable_visitor *visit,
					    void *data)
{
	return collect(root, true, visit_peeled,
		       &(struct collection){ .visit = visit, .data = data });
}

struct address_search {
	uint64_t pc;
	unsigned reg;
	uint64_t address; /* or the displacement from reg */
	struct dwt_variable_match match;
};

/* The piece lies in memory, `inside` bytes before the address. */
static enum dwt_status match_storage(struct address_search *search, Dwarf_Die *type,
				     const struct dwt_location_piece *piece, uint64_t inside)
{
	uint64_t size = piece->bit_size / 8;

	if (piece->bit_size == 0)
		TRY(dwt_die_get_type_size(type, &size));
	if (inside >= size)
		return DWT_NOT_FOUND;
	search->match.type = *type;
	search->match.offset = piece->bit_offset / 8 + inside;
	search->match.is_pointee = false;
	return DWT_OK;
}

/* Whether an object of the type reaches the offset. One that is only declared has a start. */
static enum dwt_status check_reach(Dwarf_Die *type, uint64_t offset)
{
	enum dwt_status status;
	Dwarf_Die peeled;
	uint64_t size;

	TRY(dwt_die_peel_type(type, &peeled));
	status = dwt_die_get_type_size(&peeled, &size);
	if (status == DWT_NOT_FOUND && offset == 0)
		return DWT_OK;
	TRY(status);
	return offset < size ? DWT_OK : dwt_die_get_member_type(&peeled, offset, &peeled);
}

/* The piece's value is `inside` less than the address, which counts only if it is a pointer. */
static enum dwt_status match_pointee(struct address_search *search, Dwarf_Die *type,
				     const struct dwt_location_piece *piece, uint64_t inside)
{
	uint64_t pointer_size = dwi_die_address_size(type), size = piece->bit_size / 8;
	Dwarf_Die pointer;

	if (piece->bit_size == 0)
		TRY(dwt_die_get_type_size(type, &size));
	if (size != pointer_size || piece->bit_offset % 8 || inside > INT64_MAX)
		return DWT_NOT_FOUND;
	/* A slice or a smart pointer is a struct, with a pointer for a member. */
	TRY(dwt_die_get_member_type(type, piece->bit_offset / 8, &pointer));
	if (!dwi_tag_is_pointer(dwarf_tag(&pointer)))
		return DWT_NOT_FOUND;
	TRY(dwt_die_get_type(&pointer, &search->match.type));
	search->match.offset = inside;
	search->match.is_pointee = true;
	return check_reach(&search->match.type, inside);
}

static enum dwt_status stop_if_matching(void *data, Dwarf_Die *variable, Dwarf_Die *type,
					const struct dwt_location_piece *piece)
{
	struct address_search *search = data;
	uint64_t inside = search->address - piece->offset;
	enum dwt_status status = piece->is_value ? match_pointee(search, type, piece, inside)
						 : match_storage(search, type, piece, inside);

	search->match.variable = *variable;
	return status == DWT_OK ? DWT_STOP : dwi_optional(status);
}

static enum dwt_status stop_if_in_register(void *data, Dwarf_Die *variable, Dwarf_Die *type,
					   const struct dwt_location_piece *piece)
{
	struct address_search *search = data;
	bool has_base = search->reg == DWT_REGISTER_FRAME_BASE
				? piece->base == DWT_BASE_FRAME
				: piece->base == DWT_BASE_REGISTER && piece->reg == search->reg;

	if (!has_base || piece->is_indirect || search->pc < piece->low || search->pc >= piece->high)
		return DWT_OK;
	return stop_if_matching(search, variable, type, piece);
}

enum dwt_status dwt_die_find_variable_by_reg(Dwarf_Die *scope, uint64_t link_pc, unsigned reg,
					     int64_t displacement, struct dwt_variable_match *match)
{
	struct address_search search = { .pc = link_pc, .reg = reg, .address = displacement };

	TRY(dwi_found_if_stopped(collect(scope, false, stop_if_in_register, &search)));
	return SIZED_WRITE(&search.match, match);
}

enum dwt_status dwt_die_find_variable_by_addr(Dwarf_Die *root, uint64_t link_address,
					      struct dwt_variable_match *match)
{
	struct address_search search = { .address = link_address };

	TRY(dwi_found_if_stopped(collect(root, true, stop_if_matching, &search)));
	return SIZED_WRITE(&search.match, match);
}

struct name_search {
	const char *name;
	Dwarf_Die innermost;
	Dwarf_Die in_scope; /* the best so far in the scope at hand */
};

static enum dwt_status seek_name(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	struct name_search *search = data;
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_namespace || dwi_die_is_bare_block(die))
		*next = DWT_SEARCH_BOTH;
	if (!dwi_tag_is_variable(tag) || !dwt_die_compare_name(die, search->name))
		return DWT_OK;
	/* A definition may follow its declaration. */
	if (!search->in_scope.addr || (dwarf_hasattr(die, DW_AT_location) &&
				       !dwarf_hasattr(&search->in_scope, DW_AT_location)))
		search->in_scope = *die;
	return DWT_OK;
}

static enum dwt_status seek_abstract_name(void *data, Dwarf_Die *die)
{
	enum dwt_die_search next;

	return seek_name(data, die, &next);
}

static enum dwt_status search_scope(void *data, Dwarf_Die *scope)
{
	struct name_search *search = data;
	Dwarf_Die origin;

	search->in_scope.addr = NULL;
	TRY(dwi_die_walk_tree(scope, IMPORTS_EXPANDED, seek_name, search));
	/* Statics, and variables that this instance has lost, are in the abstract scope alone. */
	if (dwarf_hasattr(scope, DW_AT_abstract_origin)) {
		TRY(dwi_die_get_origin(scope, &origin));
		TRY(dwt_die_walk_children(&origin, seek_abstract_name, search));
	}
	if (search->in_scope.addr)
		search->innermost = search->in_scope;
	return DWT_OK;
}

enum dwt_status dwt_die_find_variable_at(Dwarf_Die *scope, const char *name, uint64_t link_pc,
					 Dwarf_Die *variable)
{
	struct name_search search = { .name = name };

	TRY(search_scope(&search, scope));
	TRY(dwi_die_walk_scopes_at(scope, link_pc, search_scope, &search));
	if (!search.innermost.addr)
		return DWT_NOT_FOUND;
	*variable = search.innermost;
	return DWT_OK;
}

struct range_list {
	struct text text;
	uint64_t entry;
	uint64_t low, high; /* the last range, which each of its pieces repeats */
	size_t count;
};

static enum dwt_status append_range(void *data, uint64_t low, uint64_t high)
{
	struct range_list *list = data;

	if (low >= high || (low == list->low && high == list->high))
		return DWT_OK;
	list->low = low;
	list->high = high;
	dwi_text_printf(&list->text, "%s%" PRId64 "-%" PRId64, list->count++ ? "," : "",
			(int64_t)(low - list->entry), (int64_t)(high - list->entry));
	return DWT_OK;
}

static enum dwt_status append_piece_range(void *data, const struct dwt_location_piece *piece)
{
	return piece->base == DWT_BASE_NONE ? DWT_OK : append_range(data, piece->low, piece->high);
}

static enum dwt_status append_variable_ranges(struct range_list *list, Dwarf_Die *variable)
{
	Dwarf_Attribute location;
	Dwarf_Die scope;
	struct name_cache cache = { 0 };
	enum dwt_status status;

	if (!dwarf_attr(variable, DW_AT_location, &location))
		return DWT_NOT_FOUND;
	if (dwi_attribute_is_list(&location))
		return dwt_die_walk_locations(variable, DW_AT_location, append_piece_range, list);
	status = dwi_die_find_enclosing(&cache, variable, dwi_die_has_addresses, &scope);
	dwi_name_cache_free(&cache);
	TRY(status);
	return dwt_die_walk_ranges(&scope, append_range, list);
}

enum dwt_status dwt_die_get_var_range(Dwarf_Die *function, Dwarf_Die *variable, char **text)
{
	struct range_list list = { 0 };
	enum dwt_status status;

	TRY(dwt_die_entrypc(function, &list.entry));
	dwi_text_printf(&list.text, "@<%s+[", dwt_die_name(function));
	status = append_variable_ranges(&list, variable);
	dwi_text_append(&list.text, "]>");
	if (status == DWT_OK && list.count == 0)
		status = DWT_NOT_FOUND;
	return dwi_die_finish_text(status, &list.text, text);
}
