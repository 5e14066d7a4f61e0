# No start-up code and no padding. The first segment holds the code, at its offset in the file.
flags.tiny := -fPIC -shared -nostdlib -Wl,--build-id,-z,noseparate-code,-z,norelro \
	-Wl,-z,max-page-size=256,-z,common-page-size=256
flags.object := -c -fno-pic

$(call fixture,robust/variety.c,gcc-O2-tiny clang-O2-tiny aarch64-O2-tiny gcc-O2-object)
$(call fixture,robust/classes.cpp,gcc-O2-tiny clang-O2-tiny)
