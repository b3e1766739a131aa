# The library, the wrapper and the unit tests are built again, into build/asan and build/tsan.
SANITIZERS ?= asan tsan

SANITIZE_asan := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_tsan := -fsanitize=thread
SANITIZE       = $(SANITIZE_$(SANITIZER))

.PHONY: sanitize
sanitize:
	@scripts/deps.sh install build test cuda
	@for name in $(SANITIZERS); do MAKE='$(MAKE)' tests/sanitizers/run.sh $$name || exit; done

ifdef SANITIZER
# The runtime must be searched before the C library. This puts it there wherever the library is preloaded.
RUNTIME := $(shell $(CC) -print-file-name=lib$(SANITIZER).so)
$(BUILD)/libcudacheck.so: private LDFLAGS += -Wl,--auxiliary,$(realpath $(RUNTIME)) $(BUILD)/obj/start.o
$(BUILD)/libcudacheck.so: $(BUILD)/obj/start.o

$(BUILD)/obj/start.o: tests/sanitizers/start.c | $(BUILD)/obj/include/backtrace.h
	$(CC) -O2 -fPIC -c $< -o $@

$(call objects_of,shim/intercept/arrivals.c): private CPPFLAGS += -D__gmon_start__=library_gmon_start

# The runtime calls these while it starts.
CALLED_EARLY := process/loader process/lock_ranks process/next process/signal_watch intercept/asan intercept/dlsym intercept/signals
$(call objects_of,$(CALLED_EARLY:%=shim/%.c)): private SANITIZE :=

# This writes to code, for which TSan's shadow memory is read-only.
build/tsan/obj/shim/arch/$(ARCH)/prologue.c.o: private SANITIZE :=
endif
