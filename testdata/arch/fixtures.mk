$(call fixture,arch/forms_x86.c,gcc-O2)
$(call fixture,arch/forms_aarch64.c,aarch64-O2)
$(call fixture,arch/formulas.c,gcc-O2 clang-O2 aarch64-O2,arch/formulas.h)
$(call fixture,arch/formulas.c,riscv64-O2 riscv64-O2-bitmanip ppc64-O2 ppc64-O2-power10,\
	arch/formulas.h)
