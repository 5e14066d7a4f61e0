/* PowerPC's loads and stores. A row's size is that of the access, and its kind a set of these. */
#include "arch/ppc64/decode.h"

enum transfer_trait {
	LOADS = 0,
	STORES = 1 << 0,
	EXTENDS = 1 << 1, /* the sign */
	UPDATES = 1 << 2, /* the base becomes the address */
	RESERVES = 1 << 3,
	/* With one of these the data is not followed. */
	FLOAT = 1 << 4,
	VECTOR = 1 << 5,
	NOT_FOLLOWED = FLOAT | VECTOR,
};

enum {
	BLOCK_SIZE = 128
};

static struct memory_operand *access_at(const struct decoding *at, int64_t displacement)
{
	unsigned traits = at->pattern->kind;
	struct memory_operand *memory =
		emit_memory(at->out, ppc_base(at), displacement, at->pattern->size,
			    traits & STORES ? DWT_DIRECTION_WRITE : DWT_DIRECTION_READ);

	memory->data_class = traits & FLOAT    ? DATA_FLOAT
			     : traits & VECTOR ? DATA_ANY
					       : DATA_INTEGER;
	memory->flags = traits & RESERVES ? MEMORY_ATOMIC : 0;
	if (ppc_is_pc_relative(at)) {
		memory->base = REG_NONE;
		memory->displacement = (int64_t)(at->out->address + displacement);
		memory->flags = MEMORY_PC_RELATIVE;
	}
	return memory;
}

static struct memory_operand *access_by_index(const struct decoding *at)
{
	struct memory_operand *memory = access_at(at, 0);

	*(memory->base == REG_NONE ? &memory->base : &memory->index) = ppc_rb(at);
	return memory;
}

/* Of a pair, the register with the even number holds the upper half. */
static void move_general(const struct decoding *at)
{
	unsigned traits = at->pattern->kind, size = at->pattern->size;

	for (unsigned done = 0; done < size; done += 8) {
		uint8_t reg = size > 8 ? (ppc_rt(at) & ~1U) + !done : ppc_rt(at);
		struct op *op = traits & STORES ? emit_store(at->out, MIN(size, 8U), reg, 0)
						: emit_load(at->out, MIN(size, 8U), reg, 0);

		op->imm = done;
		op->flags = traits & EXTENDS ? OP_SIGNED : 0;
	}
}

/* A store may be of its own base, and a load may replace its index. */
static void transfer(const struct decoding *at, struct source step)
{
	unsigned traits = at->pattern->kind;

	if ((traits & UPDATES) && !(traits & STORES))
		emit(at->out, OP_ADD, 8, ppc_ra(at), ppc_ra(at), step);
	if (!(traits & NOT_FOLLOWED))
		move_general(at);
	else if (traits & STORES)
		emit_store(at->out, at->pattern->size, REG_NONE, 0);
	else
		emit_load(at->out, MIN(at->pattern->size, 8), REG_TEMP0, 0);
	if ((traits & UPDATES) && (traits & STORES)) {
		emit(at->out, OP_ADD, 8, ppc_ra(at), ppc_ra(at), step);
		/* A frame starts with the address of the one before. */
		if (ppc_ra(at) == PPC_SP && ppc_rt(at) == PPC_SP)
			at->out->memory[0].flags |= MEMORY_STACK;
	}
}

/* The low bits of some displacements belong to the opcode, or to a register's number. */
static void transfer_at(const struct decoding *at, unsigned alignment)
{
	int64_t displacement = ppc_immediate(at) & -(int64_t)alignment;

	access_at(at, displacement);
	transfer(at, from_immediate(displacement));
}

static void displaced(const struct decoding *at)
{
	transfer_at(at, 1);
}

static void by_words(const struct decoding *at)
{
	transfer_at(at, 4);
}

static void by_quadwords(const struct decoding *at)
{
	transfer_at(at, 16);
}

static void indexed(const struct decoding *at)
{
	access_by_index(at);
	transfer(at, from_register(ppc_rb(at)));
}

static void reversed(const struct decoding *at)
{
	access_by_index(at);
	emit_opaque_access(at->out, 0);
	dwi_ppc_opaque(at);
}

/*
 * After a call, the linker puts this in the place of a nop. It undoes what a stub or a callee in
 * another module did to the register, which our calls leave as it is.
 */
static void restore_toc(const struct decoding *at)
{
	access_at(at, ppc_immediate(at))->flags = MEMORY_STACK;
	emit_load(at->out, 8, REG_TEMP0, 0);
	at->out->is_padding = true;
}

/* The third register has the length. */
static void with_length(const struct decoding *at)
{
	access_at(at, 0)->flags = MEMORY_REPEATED;
	at->out->reads = REG_BIT(ppc_rb(at));
	emit_opaque_access(at->out, 0);
}

static void prefetch(const struct decoding *at)
{
	access_by_index(at)->flags = MEMORY_PREFETCH;
}

static void zero_block(const struct decoding *at)
{
	access_by_index(at)->flags = MEMORY_REPEATED;
	emit_opaque_access(at->out, 0);
}

/* lwat, stwat and their like. */
static void atomic_update(const struct decoding *at)
{
	access_at(at, 0)->direction = DWT_DIRECTION_READ_WRITE;
	emit_opaque_access(at->out, 0);
	dwi_ppc_opaque(at);
}

/* A hash of the return address is kept below the stack pointer. */
static void move_hash(const struct decoding *at)
{
	access_at(at, 8 * (int64_t)((at->word & 1) << 5 | ppc_rt(at)) - 512)->flags = MEMORY_STACK;
	emit_opaque_access(at->out, 0);
}

#define WITH_LOW_BITS(opcode, mask, value) 0xfc000000 | (mask), (uint32_t)(opcode) << 26 | (value)

const struct pattern dwi_ppc_displaced[] = {
	{ UINT32_MAX, 0xe8410018, "ld r2,24(r1)", restore_toc, LOADS, 8 },
	{ WITH_LOW_BITS(58, 3, 0), "ld %T,%m", by_words, LOADS, 8 },
	{ WITH_LOW_BITS(62, 3, 0), "std %S,%m", by_words, STORES, 8 },
	{ PRIMARY(32), "lwz %T,%m", displaced, LOADS, 4 },
	{ PRIMARY(36), "stw %S,%m", displaced, STORES, 4 },
	{ PRIMARY(34), "lbz %T,%m", displaced, LOADS, 1 },
	{ PRIMARY(38), "stb %S,%m", displaced, STORES, 1 },
	{ WITH_LOW_BITS(62, 3, 1), "stdu %S,%m", by_words, STORES | UPDATES, 8 },
	{ WITH_LOW_BITS(58, 3, 1), "ldu %T,%m", by_words, UPDATES, 8 },
	{ WITH_LOW_BITS(58, 3, 2), "lwa %T,%m", by_words, EXTENDS, 4 },
	{ PRIMARY(33), "lwzu %T,%m", displaced, UPDATES, 4 },
	{ PRIMARY(35), "lbzu %T,%m", displaced, UPDATES, 1 },
	{ PRIMARY(37), "stwu %S,%m", displaced, STORES | UPDATES, 4 },
	{ PRIMARY(39), "stbu %S,%m", displaced, STORES | UPDATES, 1 },
	{ PRIMARY(40), "lhz %T,%m", displaced, LOADS, 2 },
	{ PRIMARY(41), "lhzu %T,%m", displaced, UPDATES, 2 },
	{ PRIMARY(42), "lha %T,%m", displaced, EXTENDS, 2 },
	{ PRIMARY(43), "lhau %T,%m", displaced, EXTENDS | UPDATES, 2 },
	{ PRIMARY(44), "sth %S,%m", displaced, STORES, 2 },
	{ PRIMARY(45), "sthu %S,%m", displaced, STORES | UPDATES, 2 },
	{ PRIMARY(48), "lfs %F,%m", displaced, FLOAT, 4 },
	{ PRIMARY(49), "lfsu %F,%m", displaced, FLOAT | UPDATES, 4 },
	{ PRIMARY(50), "lfd %F,%m", displaced, FLOAT, 8 },
	{ PRIMARY(51), "lfdu %F,%m", displaced, FLOAT | UPDATES, 8 },
	{ PRIMARY(52), "stfs %F,%m", displaced, STORES | FLOAT, 4 },
	{ PRIMARY(53), "stfsu %F,%m", displaced, STORES | FLOAT | UPDATES, 4 },
	{ PRIMARY(54), "stfd %F,%m", displaced, STORES | FLOAT, 8 },
	{ PRIMARY(55), "stfdu %F,%m", displaced, STORES | FLOAT | UPDATES, 8 },
	{ PRIMARY(56), "lq %T,%m", by_quadwords, LOADS, 16 },
	{ WITH_LOW_BITS(62, 3, 2), "stq %S,%m", by_words, STORES, 16 },
	{ WITH_LOW_BITS(57, 3, 2), "lxsd %V,%m", by_words, VECTOR, 8 },
	{ WITH_LOW_BITS(57, 3, 3), "lxssp %V,%m", by_words, FLOAT, 4 },
	{ WITH_LOW_BITS(61, 3, 2), "stxsd %V,%m", by_words, STORES | VECTOR, 8 },
	{ WITH_LOW_BITS(61, 3, 3), "stxssp %V,%m", by_words, STORES | FLOAT, 4 },
	{ WITH_LOW_BITS(61, 7, 1), "lxv %Y,%m", by_quadwords, VECTOR, 16 },
	{ WITH_LOW_BITS(61, 7, 5), "stxv %Y,%m", by_quadwords, STORES | VECTOR, 16 },
	{ WITH_LOW_BITS(6, 15, 0), "lxvp %P,%m", by_quadwords, VECTOR, 32 },
	{ WITH_LOW_BITS(6, 15, 1), "stxvp %P,%m", by_quadwords, STORES | VECTOR, 32 },
	{ PPC_INVALID },
};

const struct pattern dwi_ppc_modified[] = {
	{ PRIMARY(32), "plwz %T,%m", displaced, LOADS, 4 },
	{ PRIMARY(34), "plbz %T,%m", displaced, LOADS, 1 },
	{ PRIMARY(36), "pstw %S,%m", displaced, STORES, 4 },
	{ PRIMARY(38), "pstb %S,%m", displaced, STORES, 1 },
	{ PRIMARY(40), "plhz %T,%m", displaced, LOADS, 2 },
	{ PRIMARY(42), "plha %T,%m", displaced, EXTENDS, 2 },
	{ PRIMARY(44), "psth %S,%m", displaced, STORES, 2 },
	{ PRIMARY(48), "plfs %F,%m", displaced, FLOAT, 4 },
	{ PRIMARY(50), "plfd %F,%m", displaced, FLOAT, 8 },
	{ PRIMARY(52), "pstfs %F,%m", displaced, STORES | FLOAT, 4 },
	{ PRIMARY(54), "pstfd %F,%m", displaced, STORES | FLOAT, 8 },
	{ PPC_INVALID },
};

const struct pattern dwi_ppc_eight_byte[] = {
	{ PRIMARY(57), "pld %T,%m", displaced, LOADS, 8 },
	{ PRIMARY(61), "pstd %S,%m", displaced, STORES, 8 },
	{ PRIMARY(41), "plwa %T,%m", displaced, EXTENDS, 4 },
	{ PRIMARY(42), "plxsd %V,%m", displaced, VECTOR, 8 },
	{ PRIMARY(43), "plxssp %V,%m", displaced, FLOAT, 4 },
	{ PRIMARY(46), "pstxsd %V,%m", displaced, STORES | VECTOR, 8 },
	{ PRIMARY(47), "pstxssp %V,%m", displaced, STORES | FLOAT, 4 },
	{ 0xf8000000, UINT32_C(50) << 26, "plxv %Z,%m", displaced, VECTOR, 16 },
	{ 0xf8000000, UINT32_C(54) << 26, "pstxv %Z,%m", displaced, STORES | VECTOR, 16 },
	{ PRIMARY(56), "plq %T,%m", displaced, LOADS, 16 },
	{ PRIMARY(60), "pstq %S,%m", displaced, STORES, 16 },
	{ PRIMARY(58), "plxvp %P,%m", displaced, VECTOR, 32 },
	{ PRIMARY(62), "pstxvp %P,%m", displaced, STORES | VECTOR, 32 },
	{ PPC_INVALID },
};

const struct pattern dwi_ppc_indexed[] = {
	{ EXTENDED(21), "ldx %T,%a,%B", indexed, LOADS, 8 },
	{ EXTENDED(23), "lwzx %T,%a,%B", indexed, LOADS, 4 },
	{ EXTENDED(87), "lbzx %T,%a,%B", indexed, LOADS, 1 },
	{ EXTENDED(149), "stdx %S,%a,%B", indexed, STORES, 8 },
	{ EXTENDED(151), "stwx %S,%a,%B", indexed, STORES, 4 },
	{ EXTENDED(215), "stbx %S,%a,%B", indexed, STORES, 1 },
	{ EXTENDED(844), "lxvd2x %X,%a,%B", indexed, VECTOR, 16 },
	{ EXTENDED(972), "stxvd2x %X,%a,%B", indexed, STORES | VECTOR, 16 },
	{ EXTENDED(103), "lvx %V,%a,%B", indexed, VECTOR, 16 },
	{ EXTENDED(231), "stvx %V,%a,%B", indexed, STORES | VECTOR, 16 },
	{ EXTENDED(53), "ldux %T,%A,%B", indexed, UPDATES, 8 },
	{ EXTENDED(55), "lwzux %T,%A,%B", indexed, UPDATES, 4 },
	{ EXTENDED(119), "lbzux %T,%A,%B", indexed, UPDATES, 1 },
	{ EXTENDED(279), "lhzx %T,%a,%B", indexed, LOADS, 2 },
	{ EXTENDED(311), "lhzux %T,%A,%B", indexed, UPDATES, 2 },
	{ EXTENDED(343), "lhax %T,%a,%B", indexed, EXTENDS, 2 },
	{ EXTENDED(375), "lhaux %T,%A,%B", indexed, EXTENDS | UPDATES, 2 },
	{ EXTENDED(341), "lwax %T,%a,%B", indexed, EXTENDS, 4 },
	{ EXTENDED(373), "lwaux %T,%A,%B", indexed, EXTENDS | UPDATES, 4 },
	{ EXTENDED(181), "stdux %S,%A,%B", indexed, STORES | UPDATES, 8 },
	{ EXTENDED(183), "stwux %S,%A,%B", indexed, STORES | UPDATES, 4 },
	{ EXTENDED(247), "stbux %S,%A,%B", indexed, STORES | UPDATES, 1 },
	{ EXTENDED(407), "sthx %S,%a,%B", indexed, STORES, 2 },
	{ EXTENDED(439), "sthux %S,%A,%B", indexed, STORES | UPDATES, 2 },
	{ EXTENDED(535), "lfsx %F,%a,%B", indexed, FLOAT, 4 },
	{ EXTENDED(567), "lfsux %F,%A,%B", indexed, FLOAT | UPDATES, 4 },
	{ EXTENDED(599), "lfdx %F,%a,%B", indexed, FLOAT, 8 },
	{ EXTENDED(631), "lfdux %F,%A,%B", indexed, FLOAT | UPDATES, 8 },
	{ EXTENDED(663), "stfsx %F,%a,%B", indexed, STORES | FLOAT, 4 },
	{ EXTENDED(695), "stfsux %F,%A,%B", indexed, STORES | FLOAT | UPDATES, 4 },
	{ EXTENDED(727), "stfdx %F,%a,%B", indexed, STORES | FLOAT, 8 },
	{ EXTENDED(759), "stfdux %F,%A,%B", indexed, STORES | FLOAT | UPDATES, 8 },
	{ EXTENDED(855), "lfiwax %F,%a,%B", indexed, VECTOR, 4 },
	{ EXTENDED(887), "lfiwzx %F,%a,%B", indexed, VECTOR, 4 },
	{ EXTENDED(983), "stfiwx %F,%a,%B", indexed, STORES | VECTOR, 4 },
	{ EXTENDED(52), "lbarx %T,%a,%B", indexed, RESERVES, 1 },
	{ EXTENDED(116), "lharx %T,%a,%B", indexed, RESERVES, 2 },
	{ EXTENDED(20), "lwarx %T,%a,%B", indexed, RESERVES, 4 },
	{ EXTENDED(84), "ldarx %T,%a,%B", indexed, RESERVES, 8 },
	{ EXTENDED(276), "lqarx %T,%a,%B", indexed, RESERVES, 16 },
	{ EXTENDED(694), "stbcx. %S,%a,%B", indexed, STORES | RESERVES, 1 },
	{ EXTENDED(726), "sthcx. %S,%a,%B", indexed, STORES | RESERVES, 2 },
	{ EXTENDED(150), "stwcx. %S,%a,%B", indexed, STORES | RESERVES, 4 },
	{ EXTENDED(214), "stdcx. %S,%a,%B", indexed, STORES | RESERVES, 8 },
	{ EXTENDED(182), "stqcx. %S,%a,%B", indexed, STORES | RESERVES, 16 },
	{ EXTENDED(790), "lhbrx %T,%a,%B", reversed, LOADS, 2 },
	{ EXTENDED(534), "lwbrx %T,%a,%B", reversed, LOADS, 4 },
	{ EXTENDED(532), "ldbrx %T,%a,%B", reversed, LOADS, 8 },
	{ EXTENDED(918), "sthbrx %S,%a,%B", reversed, STORES, 2 },
	{ EXTENDED(662), "stwbrx %S,%a,%B", reversed, STORES, 4 },
	{ EXTENDED(660), "stdbrx %S,%a,%B", reversed, STORES, 8 },
	{ EXTENDED(853), "lbzcix %T,%a,%B", indexed, LOADS, 1 },
	{ EXTENDED(821), "lhzcix %T,%a,%B", indexed, LOADS, 2 },
	{ EXTENDED(789), "lwzcix %T,%a,%B", indexed, LOADS, 4 },
	{ EXTENDED(885), "ldcix %T,%a,%B", indexed, LOADS, 8 },
	{ EXTENDED(981), "stbcix %S,%a,%B", indexed, STORES, 1 },
	{ EXTENDED(949), "sthcix %S,%a,%B", indexed, STORES, 2 },
	{ EXTENDED(917), "stwcix %S,%a,%B", indexed, STORES, 4 },
	{ EXTENDED(1013), "stdcix %S,%a,%B", indexed, STORES, 8 },
	{ EXTENDED(7), "lvebx %V,%a,%B", indexed, VECTOR, 1 },
	{ EXTENDED(39), "lvehx %V,%a,%B", indexed, VECTOR, 2 },
	{ EXTENDED(71), "lvewx %V,%a,%B", indexed, VECTOR, 4 },
	{ EXTENDED(359), "lvxl %V,%a,%B", indexed, VECTOR, 16 },
	{ EXTENDED(135), "stvebx %V,%a,%B", indexed, STORES | VECTOR, 1 },
	{ EXTENDED(167), "stvehx %V,%a,%B", indexed, STORES | VECTOR, 2 },
	{ EXTENDED(199), "stvewx %V,%a,%B", indexed, STORES | VECTOR, 4 },
	{ EXTENDED(487), "stvxl %V,%a,%B", indexed, STORES | VECTOR, 16 },
	{ EXTENDED(781), "lxsibzx %X,%a,%B", indexed, VECTOR, 1 },
	{ EXTENDED(813), "lxsihzx %X,%a,%B", indexed, VECTOR, 2 },
	{ EXTENDED(12), "lxsiwzx %X,%a,%B", indexed, VECTOR, 4 },
	{ EXTENDED(76), "lxsiwax %X,%a,%B", indexed, VECTOR, 4 },
	{ EXTENDED(524), "lxsspx %X,%a,%B", indexed, FLOAT, 4 },
	{ EXTENDED(588), "lxsdx %X,%a,%B", indexed, VECTOR, 8 },
	{ EXTENDED(909), "stxsibx %X,%a,%B", indexed, STORES | VECTOR, 1 },
	{ EXTENDED(941), "stxsihx %X,%a,%B", indexed, STORES | VECTOR, 2 },
	{ EXTENDED(140), "stxsiwx %X,%a,%B", indexed, STORES | VECTOR, 4 },
	{ EXTENDED(652), "stxsspx %X,%a,%B", indexed, STORES | FLOAT, 4 },
	{ EXTENDED(716), "stxsdx %X,%a,%B", indexed, STORES | VECTOR, 8 },
	{ EXTENDED(364), "lxvwsx %X,%a,%B", indexed, VECTOR, 4 },
	{ EXTENDED(332), "lxvdsx %X,%a,%B", indexed, VECTOR, 8 },
	{ EXTENDED(268), "lxvx %X,%a,%B", indexed, VECTOR, 16 },
	{ EXTENDED(876), "lxvb16x %X,%a,%B", indexed, VECTOR, 16 },
	{ EXTENDED(812), "lxvh8x %X,%a,%B", indexed, VECTOR, 16 },
	{ EXTENDED(780), "lxvw4x %X,%a,%B", indexed, VECTOR, 16 },
	{ EXTENDED(396), "stxvx %X,%a,%B", indexed, STORES | VECTOR, 16 },
	{ EXTENDED(1004), "stxvb16x %X,%a,%B", indexed, STORES | VECTOR, 16 },
	{ EXTENDED(940), "stxvh8x %X,%a,%B", indexed, STORES | VECTOR, 16 },
	{ EXTENDED(908), "stxvw4x %X,%a,%B", indexed, STORES | VECTOR, 16 },
	{ EXTENDED(13), "lxvrbx %X,%a,%B", indexed, VECTOR, 1 },
	{ EXTENDED(45), "lxvrhx %X,%a,%B", indexed, VECTOR, 2 },
	{ EXTENDED(77), "lxvrwx %X,%a,%B", indexed, VECTOR, 4 },
	{ EXTENDED(109), "lxvrdx %X,%a,%B", indexed, VECTOR, 8 },
	{ EXTENDED(141), "stxvrbx %X,%a,%B", indexed, STORES | VECTOR, 1 },
	{ EXTENDED(173), "stxvrhx %X,%a,%B", indexed, STORES | VECTOR, 2 },
	{ EXTENDED(205), "stxvrwx %X,%a,%B", indexed, STORES | VECTOR, 4 },
	{ EXTENDED(237), "stxvrdx %X,%a,%B", indexed, STORES | VECTOR, 8 },
	{ EXTENDED(333), "lxvpx %P,%a,%B", indexed, VECTOR, 32 },
	{ EXTENDED(461), "stxvpx %P,%a,%B", indexed, STORES | VECTOR, 32 },
	{ EXTENDED(269), "lxvl %X,%a,%B", with_length, VECTOR, 1 },
	{ EXTENDED(301), "lxvll %X,%a,%B", with_length, VECTOR, 1 },
	{ EXTENDED(397), "stxvl %X,%a,%B", with_length, STORES | VECTOR, 1 },
	{ EXTENDED(429), "stxvll %X,%a,%B", with_length, STORES | VECTOR, 1 },
	{ EXTENDED(278), "dcbt %a,%B", prefetch, VECTOR, 1 },
	{ EXTENDED(246), "dcbtst %a,%B", prefetch, VECTOR, 1 },
	{ EXTENDED(1014), "dcbz %a,%B", zero_block, STORES | VECTOR, BLOCK_SIZE },
	{ EXTENDED(582), "lwat %T,%a,%h", atomic_update, RESERVES, 4 },
	{ EXTENDED(614), "ldat %T,%a,%h", atomic_update, RESERVES, 8 },
	{ EXTENDED(710), "stwat %S,%a,%h", atomic_update, RESERVES, 4 },
	{ EXTENDED(742), "stdat %S,%a,%h", atomic_update, RESERVES, 8 },
	{ EXTENDED(722), "hashst %B,%m", move_hash, STORES, 8 },
	{ EXTENDED(754), "hashchk %B,%m", move_hash, LOADS, 8 },
	{ PPC_INVALID },
};
