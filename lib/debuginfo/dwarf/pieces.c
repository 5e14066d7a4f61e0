/*
 * Go's compiler writes a piece for each part of a variable that it has a name for. It repeats some
 * and leaves out others, without a mark, which shifts all that follow. The repeats can be told, as
 * they are in one place throughout the list. If the rest is not the size of the variable, the
 * pieces cannot be matched with its members.
 */
#include "debuginfo/dwarf/info.h"
#include "debuginfo/passing.h"

enum {
	MAX_COLUMNS = 64
};

/* The pieces at one position in all entries of a list. */
struct piece_column {
	uint64_t bit_size, bit_offset;
	bool has_met_previous, has_left_previous; /* in the same place, and in another */
};

struct piece_table {
	struct piece_column columns[MAX_COLUMNS];
	unsigned count, next;
	unsigned trusted; /* columns, from the first */
	struct dwt_location_piece previous;
	piece_visitor *visit;
	void *data;
};

/* NULL for a whole variable, and past the last column. */
static struct piece_column *column_of(struct piece_table *table,
				      const struct dwt_location_piece *piece)
{
	table->next = piece->bit_offset ? table->next : 0;
	return piece->bit_size && table->next < MAX_COLUMNS ? &table->columns[table->next++] : NULL;
}

static enum dwt_status note_piece(void *data, const struct dwt_location_piece *piece)
{
	struct piece_table *table = data;
	struct piece_column *column = column_of(table, piece);
	const struct dwt_location_piece *previous = &table->previous;

	if (!column)
		return DWT_OK;
	table->count = MAX(table->count, table->next);
	column->bit_size = piece->bit_size;
	if (piece->bit_offset && piece->base != DWT_BASE_NONE && previous->base != DWT_BASE_NONE) {
		bool is_same = piece->base == previous->base && piece->reg == previous->reg &&
			       piece->offset == previous->offset;

		column->has_met_previous |= is_same;
		column->has_left_previous |= !is_same;
	}
	table->previous = *piece;
	return DWT_OK;
}

/* False unless the columns make up the variable, with its padding or without. */
static bool place_columns(struct piece_table *table, struct shape *shape, bool skips_padding)
{
	struct abi_type type = { 0 };
	unsigned leaf = 0;
	uint64_t end = 0;

	if (skips_padding)
		dwi_describe_for_abi(shape, &type);
	for (struct piece_column *column = table->columns; column < table->columns + table->count;
	     column++) {
		if (column->has_met_previous && !column->has_left_previous) {
			column->bit_offset = column[-1].bit_offset;
			continue;
		}
		if (skips_padding && (leaf == type.leaf_count ||
				      column->bit_size != UINT64_C(8) * type.leaves[leaf].size))
			return false;
		column->bit_offset = skips_padding ? UINT64_C(8) * type.leaves[leaf++].offset : end;
		end = column->bit_offset + column->bit_size;
	}
	return skips_padding ? leaf == type.leaf_count : end == 8 * shape->size;
}

static enum dwt_status visit_placed(void *data, const struct dwt_location_piece *piece)
{
	struct piece_table *table = data;
	const struct piece_column *column = column_of(table, piece);
	struct dwt_location_piece placed = *piece;

	if (piece->bit_size && (!column || table->next > table->trusted))
		return DWT_OK;
	placed.bit_offset = column ? column->bit_offset : 0;
	return table->visit(table->data, &placed);
}

enum dwt_status dwi_dwarf_walk_mended_pieces(struct dwarf_info *info, Dwarf_Die *variable,
					     piece_visitor *visit, void *data)
{
	struct piece_table table = { .visit = visit, .data = data };
	struct shape *shape = dwi_dwarf_shape_of_type(info, variable);

	TRY(dwt_die_walk_locations(variable, DW_AT_location, note_piece, &table));
	if (shape && table.count &&
	    (place_columns(&table, shape, false) || place_columns(&table, shape, true)))
		table.trusted = table.count;
	/* A slice often lacks its capacity or its length, but what uses both uses its pointer. */
	else if (shape && shape->name && table.count > 1 && shape->language->library_role &&
		 shape->language->library_role(shape->name) == LIBRARY_CONTAINER)
		table.trusted = 1;
	return dwt_die_walk_locations(variable, DW_AT_location, visit_placed, &table);
}
