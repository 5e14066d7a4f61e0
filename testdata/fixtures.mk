# Compiles the fixtures: run by `make check` with `testdata` and `out` set.
#
# A fixture is $(out)/AREA/NAME.VARIANT, built from AREA/NAME.c, .cpp or .rs. A variant is words
# joined by dashes: a toolchain, then options, as in gcc-O2-dwarf4. Each area lists its own in
# AREA/fixtures.mk. A toolchain that is not installed is left out, and its tests skip.

cc.gcc := gcc
cxx.gcc := g++
cc.clang := clang
cxx.clang := clang++
cc.clang19 := clang-19
cxx.clang19 := clang++-19
cc.aarch64 := aarch64-linux-gnu-gcc
cxx.aarch64 := aarch64-linux-gnu-g++
cc.riscv64 := riscv64-linux-gnu-gcc
cc.ppc64 := powerpc64le-linux-gnu-gcc
cc.rustc := rustc

flags.O0 := -O0
flags.O1 := -O1
flags.O2 := -O2
flags.O3 := -O3
flags.dwarf2 := -gdwarf-2
flags.dwarf3 := -gdwarf-3
flags.dwarf4 := -gdwarf-4
flags.dwarf5 := -gdwarf-5
flags.dwarf64 := -gdwarf64
flags.lto := -flto
flags.split := -gsplit-dwarf
flags.types := -fdebug-types-section
flags.names := -gdwarf-5 -gpubnames
flags.nopie := -fno-pie -no-pie
flags.pic := -fPIC
flags.shared := -fPIC -shared
flags.static := -static
flags.lld := -fuse-ld=lld
flags.gold := -fuse-ld=gold
flags.gc := -ffunction-sections -fdata-sections -Wl,--gc-sections
flags.pthread := -pthread
flags.bitmanip := -march=rv64gc_zba_zbb_zbs
flags.power10 := -mcpu=power10

toolchains := gcc clang clang19 aarch64 riscv64 ppc64 rustc
# $(call have,PROGRAM) is empty when PROGRAM is not installed.
have = $(shell command -v $(1) 2>/dev/null)
installed := $(foreach name,$(toolchains),$(if $(call have,$(cc.$(name))),$(name)))
toolchain = $(firstword $(subst -, ,$(1)))
options = $(foreach word,$(subst -, ,$(1)),$(flags.$(word)))

compile.c = $(cc.$(call toolchain,$(1))) -g $(call options,$(1))
compile.cpp = $(cxx.$(call toolchain,$(1))) -std=c++17 -g $(call options,$(1))
# The metadata keeps apart the temporary files of two variants that are built at once.
compile.rs = MAKEFLAGS= rustc -g --crate-name fixture -Cmetadata=$(1) \
	$(patsubst -O%,-Copt-level=%,$(call options,$(1)))

define fixture_rule
fixtures += $(out)/$(basename $(1)).$(2)
$(out)/$(basename $(1)).$(2): $(addprefix $(testdata)/,$(1) $(3))
	@mkdir -p $$(@D)
	@echo '  FIXTURE  $(basename $(1)).$(2)'
	@$(call compile$(suffix $(1)),$(2)) -o $$@ $$(filter-out %.h,$$^) $(4)
endef

# $(call fixture,SOURCE,VARIANTS[,MORE-SOURCES[,MORE-FLAGS]])
fixture = $(foreach variant,$(2),$(if $(filter $(call toolchain,$(variant)),$(installed)),\
	$(eval $(call fixture_rule,$(1),$(variant),$(3),$(4)))))

usual := gcc-O0 gcc-O2 clang-O0 clang-O2
fixtures :=
AREAS := *

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
include $(wildcard $(AREAS:%=$(testdata)/%/fixtures.mk))

.PHONY: all
all: $(fixtures)
	@:
