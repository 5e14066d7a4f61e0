/* What is not supported is refused, with its name. */
#include <criterion/criterion.h>
#include <string.h>

#include "support/support.h"

#define SOURCE "struct s { long a, b; }; long f(struct s *p) { return p->b; }"

Test(machines, others_are_refused_by_name)
{
	/* Most share their ELF machine with one that is supported. */
	static const char *const others[][2] = {
		{ "riscv32-linux-gnu", "32-bit RISC-V" },
		{ "powerpc64-linux-gnu", "big-endian PowerPC" },
		{ "aarch64_be-linux-gnu", "big-endian AArch64" },
		{ "x86_64-linux-gnux32", "32-bit x86-64" },
		{ "s390x-linux-gnu", "big-endian s390" },
		{ "loongarch64-linux-gnu", "LoongArch" },
	};
	const char *object = scratch_path("f.o");

	require_tool("clang-19");
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		const char *said =
			output_of("echo '" SOURCE "' | clang-19 --target=%s -O2 -g -c -xc - -o "
				  "'%s' && (dwtype resolve '%s' 0 2>&1 || true)",
				  others[i][0], object, object);

		cr_assert(strstr(said, format("code for %s (ELF machine", others[i][1])), "%s",
			  said);
		cr_assert(strstr(said, "unsupported-architecture"), "%s", said);
	}
}

Test(machines, go_is_refused_where_its_convention_is_unknown)
{
	const char *object = scratch_path("f.o"), *said;

	require_tool("riscv64-linux-gnu-gcc");
	/* 0x16 is DW_LANG_Go. */
	said = output_of("echo '" SOURCE
			 "' | riscv64-linux-gnu-gcc -O2 -g -dA -S -xc - -o - | sed '/# "
			 "DW_AT_language/s/0x[0-9a-f]*/0x16/' | riscv64-linux-gnu-gcc -c "
			 "-xassembler - -o '%s' && dwtype resolve '%s' 0 2>&1",
			 object, object);
	cr_assert(strstr(said, "Go, which dwtype does not know with riscv64"), "%s", said);
	cr_assert(strstr(said, "unsupported-language"), "%s", said);
}
