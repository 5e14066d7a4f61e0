flags.linux := -fno-pie -fno-asynchronous-unwind-tables -nostdlib -Wl,--build-id
flags.image := -static -Wl,-T,$(testdata)/kernel/kernel.lds,--no-warn-rwx-segments
flags.high := -mcmodel=kernel -fcf-protection=none
flags.other := -DOTHER
flags.module := -r

$(call fixture,kernel/vmlinux.c,gcc-O2-linux-image-high gcc-O2-linux-image-high-other \
	aarch64-O2-linux-image,kernel/vmlinux_other.c kernel/kernel.h)
$(call fixture,kernel/module.c,gcc-O2-linux-module-high,kernel/kernel.h)

# Each again with BTF in place of its DWARF, as the kernel's build makes it.
kernel_base := $(out)/kernel/vmlinux.gcc-O2-linux-image-high
ifneq ($(call have,pahole),)
fixtures += $(addsuffix -btf,$(filter $(out)/kernel/%,$(fixtures)))
endif

$(out)/kernel/vmlinux.%-btf: $(out)/kernel/vmlinux.%
	@pahole --btf_encode_detached=$@.raw $< && truncate -s 4096 $@.raw
	@$(if $(findstring aarch64,$*),aarch64-linux-gnu-)objcopy --strip-debug \
		--update-section .BTF=$@.raw $< $@

$(out)/kernel/module.%-btf: $(out)/kernel/module.% $(kernel_base)-btf
	@pahole --btf_base=$(kernel_base)-btf --btf_encode_detached=$@.raw $<
	@objcopy --strip-debug --add-section .BTF=$@.raw $< $@
