# Each tests/fuzz/NAME.c is a target. FUZZERS="dump reports" picks some.
FUZZ_SECONDS ?= 600
FUZZ_FLAGS   ?= -max_total_time=$(FUZZ_SECONDS)
FUZZERS      ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))

FUZZ_CC      := clang -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := $(filter-out %/util/scratch.c %/cli/main.c,$(call sources_in,cli $(COMMON_FOLDERS))) \
                $(addprefix shim/intercept/runtime_,code.c names.c symbols.c) \
                $(call sources_in,checks/kernel) \
                $(FAKE_DUMP) $(wildcard tests/fuzz/support/*.c)
FUZZ_OBJECTS := $(patsubst %,build/fuzz/obj/%.o,$(FUZZ_SOURCES) $(wildcard tests/fuzz/*.c))

# For support/process.c.
FUZZ_WRAPPED := exit malloc calloc realloc strdup strndup tsearch fopen fts_open setenv
build/fuzz/tail_calls: FUZZ_WRAPPED += module_at

.PHONY: fuzz run-fuzzers
.SECONDARY: $(FUZZ_OBJECTS)

build/fuzz/obj/%.o: % | $(BUILD)/obj/include/backtrace.h
	@mkdir -p $(@D)
	$(FUZZ_CC) $(DIALECT) -Itests/fake_cuda -DLARGEST_CHUNK=0 -w -MMD -MP -c $< -o $@

build/fuzz/obj/parts.a: $(FUZZ_SOURCES:%=build/fuzz/obj/%.o)
	rm -f $@ && $(AR) qcs $@ $^

$(FUZZERS:%=build/fuzz/%): build/fuzz/%: build/fuzz/obj/tests/fuzz/%.c.o build/fuzz/obj/parts.a
	$(FUZZ_CC) $^ $(FUZZ_WRAPPED:%=-Wl,--wrap=%) -l:libjansson.a -l:libzstd.a -l:liblz4.a -lstdc++ -o $@

fuzz:
	@scripts/deps.sh install build fuzz
	@$(MAKE) --no-print-directory run-fuzzers

# An input that fails is left as build/fuzz/NAME-crash-*; give it to the target, in an empty folder, to see it again.
run-fuzzers: $(FUZZERS:%=build/fuzz/%)
	for name in $(FUZZERS); do \
		mkdir -p build/fuzz/$$name.corpus && (cd build/fuzz/$$name.corpus && \
		../$$name $(FUZZ_FLAGS) -timeout=10 -artifact_prefix=../$$name- .) || exit; \
	done

-include $(FUZZ_OBJECTS:.o=.d)
