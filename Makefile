# make            build/libcudacheck.so and build/cudacheck; installs nothing
# make DEBUG=1    the same with -O0 into build/debug, and it asserts the rules for locks; works with make test too
# make ARCH=aarch64  for Arm on another processor, into build/aarch64; make test then runs it under qemu
# make install    into PREFIX (/usr/local), under DESTDIR; make uninstall undoes it
# make dist       a tarball and a wheel for glibc 2.28 and later, and an sdist } each takes micromamba,
# make conda      a conda package                                              } mamba or conda
# make demo       a sample being caught      } each first installs
# make test       the tests that need no GPU } what is missing
# make sanitize   those tests, with the library and the wrapper built under ASan and UBSan, then TSan
# make fuzz       the fuzzers, for FUZZ_SECONDS each; it first installs clang
# make test-gpu   the samples and the GPU tests, on a real GPU
# make real-code  libraries and models under --checks=all, beside native runs, on a real GPU
# make bench      the speed of each mode beside its peers, on a real GPU
# make scaling    how the cost of all checks grows at ten times the size, on a real GPU
# make compare    which bugs the memory checks and compute-sanitizer find, on a real GPU
# make mutants    how many planted bugs cudacheck and compute-sanitizer find, on a real GPU
# make lint       formatting, static analysis and types
# make api        shim/api/*.def, from the toolkits' headers

DEBUG    := 0
MACHINE  := $(shell uname -m)
ARCH     := $(MACHINE)
CROSS    := $(if $(filter-out $(MACHINE),$(ARCH)),$(ARCH)-linux-gnu-)
OUT      := build$(if $(CROSS),/$(ARCH))
BUILD    := $(OUT)
OBJCOPY  ?= $(CROSS)objcopy
CFLAGS   ?= -O2 -g -flto=auto
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
DIALECT  := -std=gnu11 -D_GNU_SOURCE -Ishim -iquote shim/arch/$(ARCH) -isystem $(BUILD)/obj/include
COMPILE   = $(CC) $(DIALECT) $(WARNINGS) $(CPPFLAGS) $(CROSS_HEADERS) $(CFLAGS_$(ARCH)) $(CFLAGS) $(SANITIZE) $(ASSERTS) -MMD -MP
ASSERTS   = $(if $(SANITIZER)$(filter 1,$(DEBUG)),-DCHECK_LOCKS)
LINK      = $(CC) $(CFLAGS_$(ARCH)) $(CFLAGS) $(SANITIZE) $(LDFLAGS_$(ARCH)) $(LDFLAGS) $(CROSS_LIBRARIES)

# One binary serves pages of 4 and 64 KiB, and programs with BTI and signed return addresses.
CFLAGS_aarch64  := -mbranch-protection=standard
LDFLAGS_aarch64 := -Wl,-z,max-page-size=65536

ifeq ($(DEBUG),1)
BUILD  := $(OUT)/debug
CFLAGS := -O0 -g
endif

ifeq ($(wildcard shim/arch/$(ARCH)/cpu_abi.h),)
$(error cudacheck has no port to $(ARCH))
endif

CHECK_NEEDS := scripts/deps.sh check build
ifdef CROSS
ifneq ($(ARCH),aarch64)
$(error only aarch64 can be built on another processor)
endif
CROSS_DEPS      := .deps/$(ARCH)
CROSS_HEADERS   := -idirafter $(CROSS_DEPS)/usr/include
CROSS_LIBRARIES := -L$(CROSS_DEPS)/usr/lib/$(ARCH)-linux-gnu
CHECK_NEEDS     := $(if $(filter default,$(origin CC)),scripts/deps.sh check $(ARCH) &&) scripts/deps_$(ARCH).sh build
CC  := $(if $(filter default,$(origin CC)),$(CROSS)gcc,$(CC))
CXX := $(if $(filter default,$(origin CXX)),$(CROSS)g++,$(CXX))
AR  := $(if $(filter default,$(origin AR)),$(CROSS)ar,$(AR))
endif

# It comes with gcc, and its header lies beside it. Another compiler can lack it.
LIBBACKTRACE = { $(CC) -print-file-name=libbacktrace.a | grep / || $(CROSS)gcc -print-file-name=libbacktrace.a; }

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

.PHONY: all lint api clean
.DELETE_ON_ERROR:

all: $(BUILD)/libcudacheck.so $(BUILD)/cudacheck

# Only gcc finds libbacktrace's header by itself.
$(BUILD)/obj/include/backtrace.h:
	@$(CHECK_NEEDS)
	@mkdir -p $(@D) && cp "$$(dirname "$$($(LIBBACKTRACE))")/include/backtrace.h" $@

$(BUILD)/obj/shim/%.o: shim/% | $(BUILD)/obj/include/backtrace.h
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fno-plt -fvisibility=hidden -c $< -o $@

$(BUILD)/obj/shim/checks/memory/kernels.S.o: shim/checks/memory/kernels.ptx
$(BUILD)/obj/shim/checks/kernel/runtime.S.o: $(wildcard shim/checks/kernel/*.ptx)

# shim/stack/module_file.c says why.
$(BUILD)/obj/libbacktrace.a: | $(BUILD)/obj/include/backtrace.h
	@mkdir -p $(@D)
	$(OBJCOPY) --redefine-sym dl_iterate_phdr=symbolize_only_module "$$($(LIBBACKTRACE))" $@

# It is loaded into every process of a job, so it needs glibc alone and shows nothing but its wrappers.
$(BUILD)/libcudacheck.so: $(LIBRARY_OBJECTS) $(BUILD)/obj/libbacktrace.a $(VERSION_SCRIPTS)
	$(LINK) -shared -static-libgcc -Wl,-soname,libcudacheck.so,-z,defs,-z,nodelete,--exclude-libs,ALL \
		$(VERSION_SCRIPTS:%=-Wl,--version-script=%) $(LIBRARY_OBJECTS) $(STATIC_LIBS) -ldl -pthread -o $@

$(BUILD)/obj/common.a: $(COMMON_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/cudacheck: $(WRAPPER_OBJECTS) $(BUILD)/obj/common.a $(BUILD)/obj/libbacktrace.a
	$(LINK) -static-libgcc $^ $(STATIC_LIBS) -pthread -o $@

lint:
	@scripts/deps.sh install build test lint
	@[ $(MACHINE) = aarch64 ] || { scripts/deps.sh install aarch64 && scripts/deps_aarch64.sh build criterion; }
	@$(MAKE) --silent build/obj/include/backtrace.h
	scripts/lint.sh $(filter-out -iquote shim/arch/%,$(DIALECT)) $(WARNINGS)

api:
	@scripts/deps.sh install api
	.deps/python/bin/python scripts/generate_api.py shim/api .deps/headers-12 .deps/headers-13

clean:
	rm -rf build

include packaging/packaging.mk tests/tests.mk tests/python/python.mk tests/sanitizers/sanitizers.mk tests/gpu/gpu.mk tests/fuzz/fuzz.mk
include tests/real/real.mk scripts/mutate/mutate.mk
-include $(LIBRARY_OBJECTS:.o=.d) $(WRAPPER_OBJECTS:.o=.d)
