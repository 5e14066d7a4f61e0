$(call fixture,backtrack/workload.c,$(usual))
$(call fixture,backtrack/shapes_x86.c,gcc-O2)
$(call fixture,backtrack/shapes_aarch64.c,aarch64-O2)
$(call fixture,backtrack/copies.c,gcc-O2 clang-O2)
$(call fixture,backtrack/copies.c,aarch64-O2-static)
$(call fixture,backtrack/atomics.c,aarch64-O2-static)
emulated := aarch64-O2-static riscv64-O2-static ppc64-O2-static
$(call fixture,backtrack/workload.c,$(emulated))
$(call fixture,backtrack/faulting.c,$(emulated))
