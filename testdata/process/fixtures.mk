
$(call fixture,process/data.c,gcc-O2 clang-O2 gcc-O2-nopie gcc-O2-lld,process/data.h,\
	-fcf-protection=none -Xlinker --build-id)
flags.sections := -c -ffunction-sections -fcf-protection=none
$(call fixture,process/data.c,gcc-O2-sections,process/data.h)
$(call fixture,process/ring.c,gcc-O2-pthread)

flags.vmlinux := -nostdlib -static -fno-pie -no-pie -mcmodel=kernel -fcf-protection=none \
	-Wl,--build-id,-e,_text,-Ttext-segment=0xffffffff81000000
flags.ko := -c -fno-pie -mcmodel=kernel -fcf-protection=none
$(call fixture,process/kernel.c,gcc-O2-vmlinux gcc-O2-ko,process/data.h)

flags.release := -fPIC -shared -fcf-protection=none -Wl,-soname,librecord.so
flags.old := -DOLD
flags.unnamed := -Wl,--build-id=none
flags.user := -DUSER -fcf-protection=none
$(call fixture,process/deploy.c,gcc-O2-release gcc-O2-release-old gcc-O2-release-unnamed \
	gcc-O2-release-unnamed-old)
$(call fixture,process/deploy.c,gcc-O2-user,,$(out)/process/deploy.gcc-O2-release)
$(out)/process/deploy.gcc-O2-user: | $(out)/process/deploy.gcc-O2-release
