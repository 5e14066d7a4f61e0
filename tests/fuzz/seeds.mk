# The fixtures that the fuzzers start from: run like testdata/fixtures.mk.
override AREAS := jit kernel robust
include $(testdata)/fixtures.mk

$(call fixture,robust/variety.c,gcc-O0-tiny gcc-O2-dwarf2-tiny clang-O1-dwarf4-tiny \
	clang19-O3-dwarf64-tiny aarch64-O0-tiny aarch64-O2-object \
	riscv64-O2-object ppc64-O2-object)
$(call fixture,robust/classes.cpp,gcc-O0-tiny gcc-O2-dwarf4-types-tiny clang-O2-types-tiny \
	clang-O2-object aarch64-O2-tiny)
$(call fixture,builds/classes.cpp,gcc-O2-lto-tiny clang-O2-tiny clang-O2-names-tiny,\
	builds/classes_other.cpp)
$(call fixture,module/kernel.c,gcc-O2-object,,-w -mcmodel=kernel)
$(foreach name,arrays frames members pitfalls pointers storage,\
	$(call fixture,flow/$(name).c,gcc-O2-tiny clang-O2-tiny aarch64-O2-tiny))
$(call fixture,backtrack/copies.c,gcc-O2-tiny)
all: $(fixtures)
