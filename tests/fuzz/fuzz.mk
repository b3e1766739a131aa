FUZZ_SECONDS ?= 600
FUZZERS      := $(patsubst tests/%.c,build/%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz run-fuzzers

build/fuzz/%: tests/fuzz/%.c $(FAKE_DUMP) $(WRAPPER_PARTS:%=shim/%.c) shim/core/invoke.S $(wildcard shim/*/*.h)
	@mkdir -p $@.corpus
	clang $(DIALECT) -Itests/fake_cuda -O1 -g -w -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		$(sources) -ljansson -lstdc++ -o $@

fuzz:
	@scripts/deps.sh install build fuzz
	@$(MAKE) --no-print-directory run-fuzzers

run-fuzzers: $(FUZZERS)
	for fuzzer in $(^F); do \
		(cd build/fuzz/$$fuzzer.corpus && ../$$fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 .) || exit; \
	done
