flags.protected := -fstack-protector-strong
flags.descriptors := -mtls-dialect=gnu2
flags.traditional := -mtls-dialect=trad
flags.noplt := -fno-plt
flags.branches := -mbranch-protection=standard
flags.thunks := -mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none
flags.relocatable := -r -nostdlib -fno-pie -mcmodel=kernel

flow_units := $(addprefix flow/,pointers.c storage.c frames.c arrays.c members.c pitfalls.c \
	casts.c program.h case.h)
flow_x86 := $(usual) gcc-O2-dwarf4-nopie-protected clang-O2-dwarf4-nopie-protected gcc-O2-shared \
	clang-O2-shared gcc-O2-shared-descriptors-noplt gcc-O2-thunks
flow_aarch64 := aarch64-O0 aarch64-O2 aarch64-O2-shared-protected-branches \
	aarch64-O2-shared-traditional

$(call fixture,flow/library.c,gcc-O2-shared aarch64-O2-shared,flow/program.h)
$(call fixture,flow/program.c,$(flow_x86) $(flow_aarch64) gcc-O2-relocatable,$(flow_units))
$(flow_x86:%=$(out)/flow/program.%): $(out)/flow/library.gcc-O2-shared
ifneq ($(filter aarch64,$(installed)),)
$(flow_aarch64:%=$(out)/flow/program.%): $(out)/flow/library.aarch64-O2-shared
endif

flow_riscv64 := riscv64-O0 riscv64-O2-nopie-protected riscv64-O2-shared-bitmanip
flow_ppc64 := ppc64-O0 ppc64-O2-nopie-protected ppc64-O2-shared ppc64-O2-shared-power10
define flow_machine_rule
$(call fixture,flow/library.c,$(1)-O2-shared,flow/program.h)
$(call fixture,flow/program.c,$(flow_$(1)) $(1)-O2-pic-partial,$(flow_units))
$(flow_$(1):%=$(out)/flow/program.%): $(out)/flow/library.$(1)-O2-shared
endef
flags.partial := -r -nostdlib
$(foreach name,$(filter riscv64 ppc64,$(installed)),$(eval $(call flow_machine_rule,$(name))))

flags.lse := -march=armv8.1-a
flags.exclusive := -mno-outline-atomics
$(call fixture,flow/aarch64.c,aarch64-O2-lse-branches aarch64-O2-exclusive-nopie,flow/program.h)

$(call fixture,flow/classes.cpp,$(usual) gcc-O2-dwarf4-shared clang-O2-dwarf4-shared,\
	flow/classes_other.cpp flow/classes.h flow/case.h,-w)
$(call fixture,flow/containers.cpp,gcc-O2 clang-O2,flow/case.h)
ifneq ($(call have,$(cxx.aarch64)),)
$(call fixture,flow/classes.cpp,aarch64-O0 aarch64-O2,\
	flow/classes_other.cpp flow/classes.h flow/case.h,-w)
$(call fixture,flow/containers.cpp,aarch64-O2,flow/case.h)
endif

$(call fixture,flow/ledger.rs,rustc-O0 rustc-O2,,--crate-type=dylib -Cprefer-dynamic)
