die_matrix := $(foreach variant,$(usual),$(variant)-dwarf4 $(variant)-dwarf5) clang19-O2 \
	gcc-O2-lto clang-O2-lto-lld

$(call fixture,die/plain.c,$(die_matrix) gcc-O2-dwarf2 gcc-O2-dwarf3 gcc-O2-dwarf64,\
	die/elsewhere.c die/probe.h,-w)
$(call fixture,die/classes.cpp,$(die_matrix) gcc-O2-dwarf2 gcc-O2-dwarf4-types clang-O2-types,\
	die/probe.h,-w)
$(call fixture,die/discarded.c,gcc-O2-gc clang-O2-gc-lld,die/plain.c die/elsewhere.c,-w)
$(call fixture,die/enums.rs,rustc-O0,,-Cprefer-dynamic)
# The word debugframe adds no flag of its own, and only names the variant.
$(call fixture,die/plain.c,gcc-O2-debugframe,die/elsewhere.c,-w -fno-asynchronous-unwind-tables)

# Each source is compiled apart, so that its .dwo file lands beside its object.
define die_split_rule
fixtures += $(out)/die/$(basename $(firstword $(1))).$(2)
$(out)/die/$(basename $(firstword $(1))).$(2): $(addprefix $(testdata)/die/,$(1) probe.h)
	@mkdir -p $$(@D)
	@echo '  FIXTURE  die/$$(@F)'
	@$(foreach source,$(1),$(call compile$(suffix $(source)),$(2)) -w -c -o $$@.$(source).o \
		$(testdata)/die/$(source) &&) \
		$(call compile$(suffix $(firstword $(1))),$(2)) -o $$@ $(1:%=$$@.%.o)
endef
die_split = $(foreach variant,$(2),$(if $(filter $(call toolchain,$(variant)),$(installed)),\
	$(eval $(call die_split_rule,$(1),$(variant)))))
$(call die_split,plain.c elsewhere.c,gcc-O2-dwarf4-split gcc-O2-dwarf5-split clang-O2-split)
$(call die_split,classes.cpp,gcc-O2-dwarf5-split clang-O2-dwarf4-split clang-O2-split-types)

# dwz moves what two copies share, which is all their types, to a third file.
ifneq ($(call have,dwz),)
fixtures += $(out)/die/plain.gcc-O2-dwz $(out)/die/classes.gcc-O2-dwz
$(out)/die/%.gcc-O2-dwz: $(out)/die/%.gcc-O2-dwarf5
	@cp $< $@ && cp $< $@.twin && dwz -m $@.alt -M $@.alt $@ $@.twin
endif

fixtures += $(out)/die/crafted.o $(out)/die/frames
$(out)/die/crafted.o: $(testdata)/die/crafted.s
	@mkdir -p $(@D)
	@gcc -c -o $@ $<
$(out)/die/frames: $(testdata)/die/frames.s
	@mkdir -p $(@D)
	@gcc -nostdlib -static -o $@ $<
