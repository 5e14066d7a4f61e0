flags.libcxx := -stdlib=libc++
flags.framed := -fno-omit-frame-pointer
$(call fixture,owners/linked.c,gcc-O2 gcc-O3 clang-O2,owners/blocks.h)
$(call fixture,owners/containers.cpp,gcc-O2 clang19-O2,owners/blocks.h)
ifneq ($(wildcard /usr/lib/llvm-19/include/c++/v1),)
$(call fixture,owners/containers.cpp,clang19-O2-libcxx,owners/blocks.h)
endif
$(call fixture,owners/collections.rs,rustc-O2)
$(call fixture,owners/calls.c,gcc-O2 gcc-O0 clang-O2 gcc-O2-framed)
