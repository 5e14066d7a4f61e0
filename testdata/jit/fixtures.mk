# An object file, which the tests place in memory and register as a JIT compiler would.
$(call fixture,jit/method.c,gcc-O2 clang-O2,,-c -fno-pic)
$(call fixture,jit/commented.c,gcc-O2)
