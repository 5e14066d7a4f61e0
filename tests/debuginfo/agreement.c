/* Asks the public helpers and the resolver the same questions, at every instruction. */
#include <criterion/criterion.h>
#include <inttypes.h>

#include <dwtype/dwfl.h>

#include "debuginfo/dwarf/info.h"
#include "resolve/module.h"
#include "support/accesses.h"
#include "support/support.h"

enum {
	DWARF_REGISTERS = 32
};

static struct dwt_module *module;
static const char *path;

/* How many answers of each kind were compared. */
static struct {
	unsigned lines, inlined, scopes, registers, addresses, members, frames;
} compared;

#define AGREE(condition, pc) cr_assert(condition, "%s %#" PRIx64 ": %s", path, pc, #condition)

static const char *last_component(const char *file)
{
	return strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
}

static void compare_line(Dwarf_Die *unit, const struct dwt_access *access)
{
	struct dwt_source_line line = { .struct_size = sizeof(line) };
	uint64_t pc = access->link_pc;

	if (dwt_cu_find_lineinfo(unit, pc, &line) != DWT_OK)
		line.line = 0;
	AGREE(line.line == access->line, pc);
	AGREE(!line.line || strcmp(last_component(line.file), last_component(access->file)) == 0,
	      pc);
	compared.lines++;
}

static void compare_function(Dwarf_Die *unit, const struct dwt_access *access)
{
	uint64_t pc = access->link_pc;
	Dwarf_Die function;
	char *name;

	AGREE(dwt_die_find_realfunc(unit, pc, &function) == DWT_OK, pc);
	compared.inlined += dwt_die_find_inlinefunc(&function, pc, &function) == DWT_OK;
	AGREE(dwt_die_get_qualified_name(&function, &name) == DWT_OK, pc);
	AGREE(strcmp(name, access->function) == 0, pc);
	free(name);
}

static enum dwt_status stop_if_covering(void *data, uint64_t low, uint64_t high)
{
	return dwi_range_holds((struct address_range){ low, high }, *(uint64_t *)data) ? DWT_STOP
										       : DWT_OK;
}

/* Each of the helper's scopes is one of the resolver's, within the one before it. */
static void compare_scopes(const struct function *function, uint64_t pc, const Dwarf_Die *scopes,
			   size_t count)
{
	struct function_body body = { 0 };
	uint32_t parent = 0;
	size_t found = 1;

	AGREE(dwi_entry_read_body(&function->description, &body) == DWT_OK, pc);
	AGREE(body.scopes.items[0].entry.key == scopes[0].addr, pc);
	for (uint32_t i = 1; i < body.scopes.items[parent].end; i++) {
		const struct scope *scope = &body.scopes.items[i];

		if (scope->parent != parent ||
		    dwi_entry_walk_ranges(&scope->entry, stop_if_covering, &pc) != DWT_STOP)
			continue;
		AGREE(found < count && scopes[found++].addr == scope->entry.key, pc);
		parent = i;
	}
	AGREE(found == count, pc);
	compared.scopes += count > 1;
	dwi_function_body_free(&body);
}

static void compare_cfa(uint64_t pc)
{
	unsigned ours = 0, theirs = 0;
	int64_t our_offset = 0, their_offset = 0;
	bool is_known =
		dwi_image_find_cfa(dwi_module_image(module), pc, &ours, &our_offset) == DWT_OK;

	AGREE(is_known == (dwt_die_get_cfa(dwt_module_dwarf(module), NULL, pc, &theirs,
					   &their_offset) == DWT_OK),
	      pc);
	AGREE(!is_known || (ours == theirs && our_offset == their_offset), pc);
	compared.frames += is_known;
}

/* The helper writes each index, and neither bases nor which compiler named a vtable pointer. */
static const char *without_indexes_and_bases(const char *member)
{
	char *plain = format("%s", member), *end = plain, *name = plain;

	for (const char *c = member; *c; c++) {
		if (*c == '[')
			c = strchr(c, ']');
		else if (*c == ':')
			end = name;
		else if ((*end++ = *c == '$' ? '.' : *c) == '.')
			name = end;
	}
	*end = '\0';
	return plain;
}

static bool holds_union(const struct dwt_type *type)
{
	struct dwt_member member = { .struct_size = sizeof(member) };

	if (dwt_type_element(type))
		return holds_union(dwt_type_element(type));
	for (size_t i = 0; dwt_type_member(type, i, &member) == DWT_OK; i++)
		if (holds_union(member.type))
			return true;
	return dwt_type_kind(type) == DWT_TYPE_UNION;
}

static bool is_type(Dwarf_Die die, const struct dwt_type *type)
{
	char *name = NULL;
	bool is_same = dwt_die_peel_type(&die, &die) == DWT_OK &&
		       dwt_die_spell_type(&die, NULL, &name) == DWT_OK &&
		       strcmp(name, dwt_type_name(type)) == 0;

	free(name);
	return is_same;
}

/* Only the resolver picks among a union's arms and bit-fields, and looks into raw storage. */
static void compare_member(struct dwt_variable_match *match, const struct dwt_access *access)
{
	uint64_t pc = access->link_pc, remainder;
	const char *ours;
	Dwarf_Die leaf;
	char *member;

	if (access->reason != DWT_REASON_OK || !access->member || access->bit_size ||
	    access->members || access->offset != match->offset ||
	    !is_type(match->type, access->type) || holds_union(access->type) ||
	    strstr(access->member, "_M_storage"))
		return;
	AGREE(dwt_die_get_member_path(&match->type, match->offset, &member, &leaf, &remainder) ==
		      DWT_OK,
	      pc);
	ours = without_indexes_and_bases(access->member);
	/* A type that this unit only declares ends the helper's path early. */
	if (dwarf_hasattr(&leaf, DW_AT_declaration))
		AGREE(dwi_starts_with(ours, without_indexes_and_bases(member)), pc);
	else
		AGREE(strcmp(ours, without_indexes_and_bases(member)) == 0, pc);
	compared.members++;
	free(member);
}

static enum dwt_status stop_at_offset(void *data, const char *line)
{
	return strstr(line, data) && strstr(line, "in scope here") ? DWT_STOP : DWT_OK;
}

/* What the helper finds in the base register must be among the resolver's candidates. */
static void compare_register(const struct memory_operand *memory, const struct dwt_access *access,
			     Dwarf_Die *scopes, size_t count)
{
	struct dwt_variable_match match = { .struct_size = sizeof(match) };
	const struct arch *arch = dwi_module_arch(module);
	uint64_t pc = access->link_pc;
	unsigned reg = 0;

	while (reg < DWARF_REGISTERS && arch->register_from_dwarf(reg) != memory->base)
		reg++;
	if (reg == DWARF_REGISTERS || memory->index != REG_NONE || memory->segment != REG_NONE)
		return;
	for (size_t i = 0; i < count; i++) {
		if (dwt_die_find_variable_by_reg(&scopes[i], pc, reg, memory->displacement,
						 &match) != DWT_OK ||
		    !match.is_pointee)
			continue;
		AGREE(dwt_module_explain(module, pc, 0, stop_at_offset,
					 format(" +%" PRIu64 " ", match.offset)) == DWT_STOP,
		      pc);
		compared.registers++;
		compare_member(&match, access);
	}
}

static void compare_address(Dwarf_Die *unit, uint64_t address, const struct dwt_access *access)
{
	struct dwt_variable_match match = { .struct_size = sizeof(match) };
	uint64_t pc = access->link_pc;
	struct global global;

	if (dwt_die_find_variable_by_addr(unit, address, &match) != DWT_OK)
		return;
	AGREE(dwi_find_global(dwi_module_debuginfo(module), NULL, SPACE_STATIC, address, &global) ==
		      DWT_OK,
	      pc);
	AGREE(global.description.key == match.variable.addr, pc);
	AGREE(address - global.address == match.offset, pc);
	compared.addresses++;
	compare_member(&match, access);
}

static void compare_data(Dwarf_Die *unit, const struct dwt_access *access, Dwarf_Die *scopes,
			 size_t count)
{
	struct instruction instruction;
	struct site site;

	cr_assert_eq(dwi_module_find_site(module, access->link_pc, &site), DWT_OK);
	cr_assert(dwi_decode_step(module, site.step, &instruction));
	if (!instruction.memory_count || instruction.memory[0].flags & MEMORY_STACK)
		return;
	if (instruction.memory[0].flags & MEMORY_PC_RELATIVE)
		compare_address(unit, instruction.memory[0].displacement, access);
	else
		compare_register(&instruction.memory[0], access, scopes, count);
}

static enum dwt_status compare_instruction(void *data, uint64_t pc)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	Dwarf_Die unit, *scopes;
	size_t count;

	cr_assert_eq(dwt_module_resolve(module, pc, &access, 1, &count), DWT_OK);
	AGREE(dwt_cu_find_by_pc(dwt_module_dwarf(module), pc, &unit) == DWT_OK, pc);
	AGREE(dwt_die_get_scopes(&unit, pc, &scopes, &count) == DWT_OK, pc);
	compare_line(&unit, &access);
	compare_function(&unit, &access);
	compare_scopes(data, pc, scopes, count);
	compare_cfa(pc);
	compare_data(&unit, &access, scopes, count);
	free(scopes);
	return DWT_OK;
}

/* A function that was folded, or copied from an identical one, has no one DIE for its code. */
static enum dwt_status compare_all_of(void *data, const struct function *function)
{
	uint64_t entry;

	(void)data;
	if (!function->is_described || function->is_folded ||
	    dwt_die_entrypc(DIE(&function->description), &entry) != DWT_OK)
		return DWT_OK;
	return dwt_module_walk_instructions(module, entry, compare_instruction, (void *)function);
}

static void compare_builds(const char *program, const char *const *variants)
{
	for (; *variants; variants++) {
		struct dwt_context *context = create_context(NULL);

		path = fixture_path("%s.%s", program, *variants);
		module = open_module(context, path);
		cr_assert_eq(dwi_walk_functions(dwi_module_debuginfo(module), NULL, compare_all_of,
						NULL),
			     DWT_OK);
		dwt_context_destroy(context);
	}
}

static void expect_every_kind(void)
{
	cr_assert(compared.lines && compared.inlined && compared.scopes && compared.registers &&
		  compared.addresses && compared.members && compared.frames);
}

Test(agreement, helpers_and_resolver_agree_on_c)
{
	compare_builds("flow/program",
		       (const char *[]){ "gcc-O0", "gcc-O2", "clang-O0", "clang-O2",
					 "gcc-O2-dwarf4-nopie-protected", "aarch64-O2", NULL });
	compare_builds("die/plain",
		       (const char *[]){ "gcc-O2-dwarf2", "gcc-O2-dwarf64", "gcc-O2-lto",
					 "gcc-O2-dwz", "gcc-O2-dwarf5-split", "gcc-O2-debugframe",
					 NULL });
	expect_every_kind();
}

Test(agreement, helpers_and_resolver_agree_on_cxx)
{
	compare_builds("flow/classes", (const char *[]){ "gcc-O0", "gcc-O2", "clang-O0", "clang-O2",
							 "aarch64-O2", NULL });
	compare_builds("flow/containers", (const char *[]){ "gcc-O2", "clang-O2", NULL });
	expect_every_kind();
}
