flags.icf := -ffunction-sections -Wl,--icf=all
flags.thinlto := -flto=thin
flags.partial := -r -nostdlib

# Each unit is compiled on its own, as in a real build, so that a .dwo lies beside its object.
# $(call units_rule,NAME,SUFFIX,VARIANT[,TOOLCHAIN-OF-THE-SECOND-UNIT])
define units_rule
fixtures += $(out)/builds/$(1).$(3)
$(out)/builds/$(1).$(3): $(addprefix $(testdata)/builds/,$(1)$(2) $(1)_other$(2) $(1).h)
	@mkdir -p $$@.d
	@echo '  FIXTURE  builds/$(1).$(3)'
	@cd $$@.d && $(call compile$(2),$(3)) -w -c $$(word 1,$$^) -o first.o && \
		$(call compile$(2),$(or $(4),$(3))) -w -c $$(word 2,$$^) -o second.o && \
		$(call compile$(2),$(3)) -o $$@ first.o second.o
endef

lacks_linker = $(foreach name,lld gold,$(if $(findstring -$(name),$(1)),$(if $(call have,ld.$(name)),,x)))
can_build = $(and $(filter $(call toolchain,$(1)),$(installed)),$(if $(strip $(call lacks_linker,$(1))),,yes))
units = $(foreach variant,$(3),$(if $(call can_build,$(variant)),\
	$(eval $(call units_rule,$(1),$(2),$(variant),$(4)))))

both_languages := gcc-O0 gcc-O2 gcc-O2-dwarf4 gcc-O2-lto gcc-O2-split gcc-O2-dwarf4-types \
	clang-O0 clang-O2 clang-O2-split clang-O2-lto-lld clang19-O2 clang19-O2-lld-icf-gc
$(call units,program,.c,$(both_languages) gcc-O1-dwarf2 gcc-O3-dwarf3 gcc-O2-dwarf64 \
	gcc-O2-dwarf4-split gcc-O2-gc gcc-O2-gold-icf-gc gcc-O2-static gcc-O2-nopie gcc-O2-shared \
	gcc-O2-partial clang-O1-dwarf4-nopie clang19-O3-dwarf64 aarch64-O2)
$(call units,classes,.cpp,$(both_languages) gcc-O3-dwarf2 gcc-O1-dwarf64-gold-nopie gcc-O2-types \
	gcc-O2-dwarf4-split-types gcc-O2-split-types clang-O2-types clang19-O2-split-types \
	gcc-O2-dwarf3-static)
# Only gcc's unit gets an entry in .debug_aranges.
$(call units,program,.c,clang-O2-mixed,gcc-O2)
$(if $(call have,ld.lld),$(call fixture,builds/folded.c,clang-O2-lld-icf))
