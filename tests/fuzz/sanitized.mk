# Builds, in the current folder and without configure, what scripts/fuzz and scripts/check-threads
# run. They set `top`, CC and SANITIZE.

packages := libdw libelf libzstd zlib libdeflate liblzma json-c criterion
CPPFLAGS := -D_GNU_SOURCE -DPACKAGE_VERSION='"0"' -I$(top)/include -I$(top)/lib \
	-I$(top)/tests $(shell pkg-config --cflags $(packages))
CFLAGS := -std=c11 -g1 -fno-omit-frame-pointer -MMD -MP
LDLIBS := $(filter-out -lcriterion,$(shell pkg-config --libs $(packages))) -lZydis -lbz2 -ldl -lm -pthread

objects = $(patsubst $(top)/%.c,%.o,$(wildcard $(addprefix $(top)/,$(1))))
tours := $(call objects,lib/*/*.c lib/*/*/*.c tests/robust/tour*.c)
inputs := $(call objects,tests/robust/inputs.c tests/format/jit_bytes.c \
	tests/support/support.c tests/support/perf_writer.c)

fuzzer: $(tours) tests/fuzz/targets.o tests/fuzz/index.o tests/fuzz/mutate_elf.o
	$(CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

tools/dwtype/dwtype: $(call objects,lib/*/*.c lib/*/*/*.c tools/dwtype/*.c)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS)
tools/%.o: override CPPFLAGS += -DPRELOAD_FOLDER='"."'

write-seeds: tests/fuzz/seeds.o
test-threads: tests/robust/threads.o
write-seeds test-threads: $(tours) $(inputs)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcriterion

# The product's coverage guides the fuzzer; that of the tests would only slow it.
tests/%.o: override COVERAGE :=
# Tracing comparisons finds a format's magic numbers, and takes most of the time anywhere else.
ifdef COVERAGE
$(call objects,$(patsubst %,lib/%/*.c,base code debuginfo debuginfo/dwarf die elf infer profile \
	resolve type)): \
	override COVERAGE += -fno-sanitize-coverage=trace-cmp
endif
$(call objects,*/*/*.c lib/*/*/*.c): %.o: $(top)/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(COVERAGE) -c -o $@ $<

-include $(wildcard */*/*.d lib/*/*/*.d)
