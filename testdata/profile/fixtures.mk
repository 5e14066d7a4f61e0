$(call fixture,profile/types.c,gcc-O2,profile/types.h)
$(call fixture,profile/classes.cpp,gcc-O2 clang-O2,profile/classes.h)
$(call fixture,profile/delicate.c,gcc-O2 clang-O2 gcc-O2-dwarf4,profile/delicate.h)
$(call fixture,profile/threads.c,gcc-O2-pthread)
