# make            build/libcudacheck.so and build/cudacheck; installs nothing
# make DEBUG=1    the same with -O0 into build/debug, and it asserts the rules for locks; works with make test too
# make install    into PREFIX (/usr/local), under DESTDIR; make uninstall undoes it
# make dist       a relocatable tarball for glibc 2.28 and later; it takes micromamba, mamba or conda
# make demo       a sample being caught      } each first installs
# make test       the tests that need no GPU } what is missing
# make sanitize   those tests, with the library and the wrapper built under ASan and UBSan, then TSan
# make fuzz       the fuzzers, for FUZZ_SECONDS each; it first installs clang
# make test-gpu   the samples and the GPU tests, on a real GPU
# make bench      the speed of each mode beside its peers, on a real GPU
# make compare    which bugs the memory checks and compute-sanitizer find, on a real GPU
# make lint       formatting, static analysis and types
# make api        shim/api/*.def, from the toolkits' headers

PREFIX   ?= /usr/local
LDCONFIG ?= ldconfig
DEBUG    := 0
BUILD    := build
ARCH     := $(shell uname -m)
CFLAGS   ?= -O2 -g -flto=auto
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
DIALECT  := -std=gnu11 -D_GNU_SOURCE -Ishim -iquote shim/arch/$(ARCH) -isystem $(BUILD)/obj/include
COMPILE   = $(CC) $(DIALECT) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(ASSERTS) -MMD -MP
ASSERTS   = $(if $(SANITIZER)$(filter 1,$(DEBUG)),-DCHECK_LOCKS)

ifeq ($(DEBUG),1)
BUILD  := build/debug
CFLAGS := -O0 -g
endif

objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(1))
sources_in = $(wildcard $(foreach folder,$(1),shim/$(folder)/*.c shim/$(folder)/*.S))
# These define functions of the C library, so only the library links them.
WAYS_IN_OBJECTS := $(call objects_of,$(call sources_in,intercept arch/$(ARCH)/intercept))
VERSION_SCRIPTS := shim/intercept/exports.map shim/arch/$(ARCH)/intercept/glibc.map
# The wrapper takes what it needs of these.
COMMON_FOLDERS  := coredump report stack process arch/$(ARCH) ptx util api
COMMON_OBJECTS  := $(call objects_of,$(call sources_in,$(COMMON_FOLDERS)))
LIBRARY_OBJECTS := $(WAYS_IN_OBJECTS) $(call objects_of,$(call sources_in,pools dispatch checks/* blame diagnose state)) $(COMMON_OBJECTS)
WRAPPER_OBJECTS := $(call objects_of,$(call sources_in,cli))
STATIC_LIBS     := $(BUILD)/obj/libbacktrace.a -l:libjansson.a -l:libzstd.a -l:liblz4.a -l:libz.a -l:libsupc++.a

.PHONY: all install uninstall dist lint api clean
.DELETE_ON_ERROR:

all: $(BUILD)/libcudacheck.so $(BUILD)/cudacheck

# Only gcc finds libbacktrace's header by itself.
$(BUILD)/obj/include/backtrace.h:
	@scripts/deps.sh check build
	@mkdir -p $(@D) && cp "$$(gcc -print-file-name=include/backtrace.h)" $@

$(BUILD)/obj/shim/%.o: shim/% | $(BUILD)/obj/include/backtrace.h
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fno-plt -fvisibility=hidden -c $< -o $@

$(BUILD)/obj/shim/checks/memory/kernels.S.o: shim/checks/memory/kernels.ptx
$(BUILD)/obj/shim/checks/kernel/runtime.S.o: $(wildcard shim/checks/kernel/*.ptx)

# shim/stack/module_file.c says why.
$(BUILD)/obj/libbacktrace.a: | $(BUILD)/obj/include/backtrace.h
	@mkdir -p $(@D)
	objcopy --redefine-sym dl_iterate_phdr=symbolize_only_module "$$(gcc -print-file-name=libbacktrace.a)" $@

# It is loaded into every process of a job, so it needs glibc alone and shows nothing but its wrappers.
$(BUILD)/libcudacheck.so: $(LIBRARY_OBJECTS) $(BUILD)/obj/libbacktrace.a $(VERSION_SCRIPTS)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -shared -static-libgcc -Wl,-soname,libcudacheck.so,-z,defs,-z,nodelete,--exclude-libs,ALL \
		$(VERSION_SCRIPTS:%=-Wl,--version-script=%) $(LIBRARY_OBJECTS) $(STATIC_LIBS) -ldl -pthread -o $@

$(BUILD)/obj/common.a: $(COMMON_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/cudacheck: $(WRAPPER_OBJECTS) $(BUILD)/obj/common.a
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -static-libgcc $^ -l:libjansson.a -l:libsupc++.a -pthread -o $@

INSTALLED := bin/cudacheck lib/libcudacheck.so include/cudacheck.h share/man/man1/cudacheck.1
TARGET     = $(DESTDIR)$(PREFIX)

# The loader finds a bare LD_PRELOAD=libcudacheck.so through its cache.
REFRESH_CACHE = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then PATH="$$PATH:/sbin" $(LDCONFIG); fi

install: all
	install -D -m 755 $(BUILD)/cudacheck "$(TARGET)/bin/cudacheck"
	install -D -m 644 $(BUILD)/libcudacheck.so "$(TARGET)/lib/libcudacheck.so"
	install -D -m 644 include/cudacheck.h "$(TARGET)/include/cudacheck.h"
	install -D -m 644 docs/cudacheck.1 "$(TARGET)/share/man/man1/cudacheck.1"
	$(REFRESH_CACHE)
	@[ -n "$(DESTDIR)" ] || [ -z "$$(LD_PRELOAD=libcudacheck.so env true 2>&1)" ] || \
		echo "The loader does not search $(PREFIX)/lib: preload the library by its full path, or add that folder to /etc/ld.so.conf."

uninstall:
	rm -f $(INSTALLED:%="$(TARGET)/%")
	$(REFRESH_CACHE)

dist:
	@scripts/deps.sh install build dist
	@MAKE='$(MAKE)' scripts/dist.sh

lint:
	@scripts/deps.sh install build test lint
	@$(MAKE) --silent build/obj/include/backtrace.h
	scripts/lint.sh $(DIALECT) $(WARNINGS)

api:
	@scripts/deps.sh install api
	.deps/python/bin/python scripts/generate_api.py shim/api .deps/headers-12 .deps/headers-13

clean:
	rm -rf build

include tests/tests.mk tests/sanitizers/sanitizers.mk tests/gpu/gpu.mk tests/fuzz/fuzz.mk
-include $(LIBRARY_OBJECTS:.o=.d) $(WRAPPER_OBJECTS:.o=.d)
