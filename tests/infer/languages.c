/* Each topic's cases, in the builds that bear on it. testdata/flow/fixtures.mk makes those. */
#include <criterion/criterion.h>

#include "infer/cases.h"

#define GCC "gcc-O0", "gcc-O2", "gcc-O2-dwarf4-nopie-protected", "gcc-O2-shared"
#define CLANG "clang-O0", "clang-O2", "clang-O2-dwarf4-nopie-protected", "clang-O2-shared"
#define AARCH64 "aarch64-O0", "aarch64-O2", "aarch64-O2-shared-protected-branches"
#define RISCV64                                                                                    \
	"riscv64-O0", "riscv64-O2-nopie-protected", "riscv64-O2-shared-bitmanip",                  \
		"riscv64-O2-pic-partial"
#define PPC64                                                                                      \
	"ppc64-O0", "ppc64-O2-nopie-protected", "ppc64-O2-shared", "ppc64-O2-shared-power10",      \
		"ppc64-O2-pic-partial"
#define CROSS AARCH64, RISCV64, PPC64
#define KERNEL "gcc-O2-thunks", "gcc-O2-relocatable"

#define C_TOPIC(topic, ...)                                                                        \
	Test(c, topic)                                                                             \
	{                                                                                          \
		CHECK_CASES("program", #topic ".c", "", __VA_ARGS__);                              \
	}

C_TOPIC(pointers, GCC, CLANG, CROSS, KERNEL, "gcc-O2-shared-descriptors-noplt")
C_TOPIC(frames, GCC, CLANG, CROSS, KERNEL)
C_TOPIC(arrays, GCC, CLANG, CROSS, KERNEL)
C_TOPIC(members, GCC, CLANG, CROSS)
C_TOPIC(casts, "gcc-O2", "gcc-O2-dwarf4-nopie-protected", "clang-O2", "aarch64-O2",
	"riscv64-O2-nopie-protected", "ppc64-O2-nopie-protected")

Test(c, globals)
{
	CHECK_CASES("program", "storage.c", "global_", GCC, CLANG, CROSS, KERNEL);
}

Test(c, thread_local_variables)
{
	CHECK_CASES("program", "storage.c", "tls_", GCC, CLANG, CROSS,
		    "gcc-O2-shared-descriptors-noplt", "aarch64-O2-shared-traditional");
}

#define C_PITFALL(name, prefix)                                                                    \
	Test(pitfalls, name)                                                                       \
	{                                                                                          \
		CHECK_CASES("program", "pitfalls.c", prefix, GCC, CLANG, CROSS);                   \
	}

C_PITFALL(register_plus_offset_as_a_value, "register_plus_offset")
C_PITFALL(half_open_ranges, "range_ends")
C_PITFALL(variables_in_pieces, "pieces")
C_PITFALL(stale_tracking_state, "stale_")
C_PITFALL(entry_values, "entry_value")
C_PITFALL(packed_bit_fields, "packed_bits_")
C_PITFALL(flexible_arrays, "flexible_")

Test(aarch64, addressing_modes_and_atomics)
{
	CHECK_CASES("aarch64", "aarch64.c", "", "aarch64-O2-lse-branches",
		    "aarch64-O2-exclusive-nopie");
}

#define CXX_TOPIC(suite, name, prefix)                                                             \
	Test(suite, name)                                                                          \
	{                                                                                          \
		CHECK_CASES("classes", "classes.cpp", prefix, "gcc-O0", "gcc-O2",                  \
			    "gcc-O2-dwarf4-shared", "clang-O0", "clang-O2",                        \
			    "clang-O2-dwarf4-shared", "aarch64-O0", "aarch64-O2");                 \
	}

CXX_TOPIC(cxx, qualified_names, "name_")
CXX_TOPIC(cxx, references, "reference_")
CXX_TOPIC(cxx, unnamed_temporaries, "temporary_")
CXX_TOPIC(cxx, landing_pads, "landing_pad")
CXX_TOPIC(cxx, lambdas, "lambda_")
CXX_TOPIC(pitfalls, inheritance_and_virtual_calls, "bases_")
CXX_TOPIC(pitfalls, static_members, "static_member_")
CXX_TOPIC(pitfalls, types_only_declared, "declared_")

Test(cxx, containers_iterators_and_smart_pointers)
{
	CHECK_CASES("containers", "containers.cpp", "", "gcc-O2", "clang-O2", "aarch64-O2");
}

Test(rust, structs_slices_vectors_boxes_and_enums)
{
	CHECK_CASES("ledger", "ledger.rs", "", "rustc-O2");
	/* Unoptimised, the other cases leave their accesses to the library. */
	CHECK_CASES("ledger", "ledger.rs", "plain_", "rustc-O0");
}
