$(call fixture,type/layouts.c,gcc-O2-shared gcc-O2-dwarf4-shared clang-O2-shared,\
	type/layouts_other.c type/layouts.h)
$(call fixture,type/classes.cpp,gcc-O2-shared clang-O2-shared,,-w)
