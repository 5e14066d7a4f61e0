/* The DIE helpers, each on every DIE that it could be meant for. */
#include <dwarf.h>
#include <dwtype/die.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "robust/tour.h"

enum {
	MAX_DIES = 1024
};

struct dies {
	Dwarf_Die items[MAX_DIES];
	size_t count;
};

static enum dwt_status note_die(void *tour, Dwarf_Die *die)
{
	note(tour, "die %" PRIx64 " %s", dwarf_dieoffset(die), dwt_die_name(die));
	return DWT_OK;
}

static enum dwt_status note_line(void *tour, const struct dwt_source_line *line)
{
	note(tour, "line %s:%u", or_dash(line->file), line->line);
	return DWT_OK;
}

static enum dwt_status note_member(void *tour, const struct dwt_die_member *member)
{
	note(tour, "member %s +%" PRIu64, or_dash(member->name), member->offset);
	return DWT_OK;
}

static enum dwt_status note_piece(void *tour, const struct dwt_location_piece *piece)
{
	note(tour, "piece %d %u %" PRId64, piece->base, piece->reg, piece->offset);
	return DWT_OK;
}

static enum dwt_status note_variable(void *tour, Dwarf_Die *variable, Dwarf_Die *type,
				     const struct dwt_location_piece *piece)
{
	(void)type;
	note_die(tour, variable);
	return note_piece(tour, piece);
}

/* For a call whose result goes to `text`, or to `found`. */
#define NOTE_TEXT(call)                                                                            \
	do {                                                                                       \
		char *text;                                                                        \
		if (SUCCEEDS(tour, call)) {                                                        \
			note(tour, "%s", text);                                                    \
			free(text);                                                                \
		}                                                                                  \
	} while (0)
#define NOTE_FOUND(call)                                                                           \
	do {                                                                                       \
		Dwarf_Die found;                                                                   \
		if (SUCCEEDS(tour, call))                                                          \
			note_die(tour, &found);                                                    \
	} while (0)

static void note_type(struct tour *tour, Dwarf_Die *type)
{
	struct dwt_die_member member = { .struct_size = sizeof(member) };
	uint64_t size = 0, bounds[2], remainder;
	Dwarf_Die inner;
	size_t count;

	SUCCEEDS(tour, dwt_die_get_type_size(type, &size));
	note(tour, "size %" PRIu64 ", signed: %d", size, dwt_die_is_signed_type(type));
	NOTE_TEXT(dwt_die_spell_type(type, "x", &text));
	NOTE_TEXT(dwt_die_get_member_path(type, size - 1, &text, &inner, &remainder));
	NOTE_FOUND(dwt_die_get_member_type(type, size / 2, &found));
	NOTE_FOUND(dwt_die_deref_ptr_type(type, 8, &found));
	SUCCEEDS(tour, dwt_die_walk_members(type, note_member, tour));
	if (SUCCEEDS(tour, dwt_die_find_member(type, "count", &member)))
		note_member(tour, &member);
	if (SUCCEEDS(tour, dwt_die_get_array_bounds(type, bounds, ARRAY_SIZE(bounds), &count)))
		note(tour, "%zu dimensions", count);
}

static void note_address(struct tour *tour, Dwarf_Die *unit, Dwarf_Die *scope, uint64_t pc)
{
	struct dwt_variable_match match = { .struct_size = sizeof(match) };
	struct dwt_source_line line = { .struct_size = sizeof(line) };
	Dwarf *dwarf = dwarf_cu_getdwarf(unit->cu);
	Dwarf_Die *scopes;
	int64_t offset;
	unsigned reg;
	size_t count;

	NOTE_FOUND(dwt_cu_find_by_pc(dwarf, pc, &found));
	NOTE_FOUND(dwt_die_find_realfunc(unit, pc, &found));
	NOTE_FOUND(dwt_die_find_tailfunc(unit, pc, &found));
	NOTE_FOUND(dwt_die_find_inlinefunc(scope, pc, &found));
	NOTE_FOUND(dwt_die_find_variable_at(scope, "job", pc, &found));
	SUCCEEDS(tour, dwt_cu_walk_functions_at(unit, pc, note_die, tour));
	if (SUCCEEDS(tour, dwt_die_get_scopes(unit, pc, &scopes, &count))) {
		note_die(tour, &scopes[count - 1]);
		free(scopes);
	}
	if (SUCCEEDS(tour, dwt_cu_find_lineinfo(unit, pc, &line)))
		note_line(tour, &line);
	if (SUCCEEDS(tour, dwt_die_find_variable_by_reg(scope, pc, 5, 8, &match)))
		note_die(tour, &match.variable);
	if (SUCCEEDS(tour, dwt_die_find_variable_by_addr(unit, pc, &match)))
		note_die(tour, &match.variable);
	if (SUCCEEDS(tour, dwt_die_get_cfa(dwarf, NULL, pc, &reg, &offset)))
		note(tour, "CFA %u %" PRId64, reg, offset);
}

static void note_scope(struct tour *tour, Dwarf_Die *unit, Dwarf_Die *scope)
{
	uint64_t pc;

	SUCCEEDS(tour, dwt_die_collect_vars(scope, note_variable, tour));
	if (!SUCCEEDS(tour, dwt_die_entrypc(scope, &pc)))
		return;
	SUCCEEDS(tour, dwt_die_walk_lines(scope, note_line, tour));
	SUCCEEDS(tour, dwt_die_walk_instances(dwarf_cu_getdwarf(unit->cu), scope, note_die, tour));
	note_address(tour, unit, scope, pc);
	if (SUCCEEDS(tour, dwt_die_skip_prologue(scope, &pc)))
		note(tour, "body at %" PRIx64, pc);
}

static enum dwt_die_search collect(void *data, Dwarf_Die *die)
{
	struct dies *dies = data;

	dies->items[dies->count++] = *die;
	return dies->count < MAX_DIES ? DWT_SEARCH_BOTH : DWT_SEARCH_FOUND;
}

static void note_unit(struct tour *tour, Dwarf_Die *unit)
{
	Dwarf_Die *function = unit;
	struct dies dies;
	bool is_optimized;
	const char *file;

	NOTE_FOUND((dies.count = 0, dwt_die_find_child(unit, collect, &dies, &found)));
	NOTE_FOUND(dwt_die_find_func_rettype(unit, "take", &found));
	SUCCEEDS(tour, dwt_die_walk_children(unit, note_die, tour));
	SUCCEEDS(tour, dwt_die_walk_lines(unit, note_line, tour));
	SUCCEEDS(tour, dwt_die_collect_global_vars(unit, note_variable, tour));
	SUCCEEDS(tour, dwt_die_is_optimized_target(unit, &is_optimized));
	if (SUCCEEDS(tour, dwt_cu_find_realpath(unit, "variety.c", &file)))
		note(tour, "%s", file);
	for (Dwarf_Die *die = dies.items; die < dies.items + dies.count; die++) {
		int tag = dwarf_tag(die);

		NOTE_TEXT(dwt_die_get_qualified_name(die, &text));
		if (SUCCEEDS(tour, dwt_die_get_decl_file(die, &file)))
			note(tour, "%s", file);
		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
			note_scope(tour, unit, function = die);
		} else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
			NOTE_TEXT(dwt_die_get_varname(die, &text));
			NOTE_TEXT(dwt_die_get_var_range(function, die, &text));
			SUCCEEDS(tour,
				 dwt_die_walk_locations(die, DW_AT_location, note_piece, tour));
		} else {
			note_type(tour, die);
		}
	}
}

static enum dwt_status collect_unit(void *data, Dwarf_Die *unit)
{
	return collect(data, unit) == DWT_SEARCH_FOUND ? DWT_STOP : DWT_OK;
}

void tour_dies(struct tour *tour, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	struct dies units = { .count = 0 };

	if (dwarf)
		SUCCEEDS(tour, (units.count = 0, dwt_cu_walk(dwarf, collect_unit, &units)));
	for (size_t i = 0; i < units.count; i++)
		note_unit(tour, &units.items[i]);
	dwarf_end(dwarf);
	close(fd);
}
