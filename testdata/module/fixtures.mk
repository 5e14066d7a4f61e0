flags.object := -c
flags.partial := -r -nostdlib
flags.relr := -Wl,-z,pack-relative-relocs
flags.descriptors := -mtls-dialect=gnu2
flags.norelax := -Wa,-mrelax-relocations=no -Wl,--no-relax
flags.ibt := -fcf-protection -Wl,-z,ibtplt
flags.icf := -ffunction-sections -Wl,--icf=all
flags.large := -mcmodel=large -fno-pic
flags.noid := -Wl,--build-id=none
flags.strict := -gstrict-dwarf
flags.nounwind := -fno-asynchronous-unwind-tables
flags.initialexec := -ftls-model=initial-exec
flags.fixedpic := -fPIC -no-pie
flags.kernel := -mcmodel=kernel -fno-pie -fno-asynchronous-unwind-tables -nostdlib -Wl,--build-id
flags.vmlinux := -static -Wl,-T,$(testdata)/module/kernel.lds,--no-warn-rwx-segments
flags.ko := -DMODULE -r

# Variants that need a linker which may be missing.
with_linker = $(if $(call have,ld.$(1)),$(2))

$(call fixture,module/data.c,gcc-O2 clang-O2 gcc-O2-noid gcc-O2-relr-ibt gcc-O2-shared \
	gcc-O2-shared-descriptors gcc-O2-shared-initialexec \
	 gcc-O2-fixedpic-norelax gcc-O2-partial gcc-O2-pic-partial \
	aarch64-O2 aarch64-O2-shared aarch64-O2-pic-partial \
	$(call with_linker,lld,gcc-O2-lld) $(call with_linker,gold,gcc-O2-gold),\
	module/data_other.c module/data.h)
$(call fixture,module/data_other.c,gcc-O2-large-object)
$(call fixture,module/code.c,gcc-O2 clang-O2 gcc-O2-dwarf2-strict-nounwind gcc-O2-dwarf64 gcc-O2-gc aarch64-O2 \
	$(call with_linker,lld,clang-O2-lld-icf-gc) $(call with_linker,gold,gcc-O2-gold-icf-gc),\
	module/code_other.c)
$(call fixture,module/classes.cpp,gcc-O2 clang-O2 gcc-O2-lto,\
	module/classes_other.cpp module/classes.h)
$(call fixture,module/modules.rs,rustc-O1,,--emit=obj -Ccodegen-units=1)
$(call fixture,module/kernel.c,gcc-O2-kernel-vmlinux gcc-O2-kernel-ko)
