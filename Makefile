# make            build/libcudacheck.so and build/cudacheck; installs nothing
# make demo       a sample being caught      } each first installs
# make test       the tests that need no GPU } what is missing
# make test-gpu   the samples and the GPU tests, on a real GPU
# make bench      the speed of each mode beside its peers, on a real GPU
# make compare    which bugs the memory checks and compute-sanitizer find, on a real GPU
# make lint       formatting, static analysis and types
# make api        shim/api/*.def, from the toolkits' headers

CFLAGS   ?= -O2 -g -flto=auto
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
DIALECT  := -std=gnu11 -D_GNU_SOURCE -Ishim -isystem build/obj/include
COMPILE   = $(CC) $(DIALECT) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

objects_of = $(patsubst %,build/obj/%.o,$(1))
LIBRARY_OBJECTS := $(call objects_of,$(filter-out shim/cli/%,$(wildcard shim/*/*.c shim/*/*.S)))
WRAPPER_OBJECTS := $(call objects_of,$(wildcard shim/cli/*.c) $(addprefix shim/core/,options.c path.c scratch.c text.c))
STATIC_LIBS     := build/obj/libbacktrace.a -l:libjansson.a -l:libsupc++.a

.PHONY: all lint api clean
.DELETE_ON_ERROR:

all: build/libcudacheck.so build/cudacheck

# Only gcc finds libbacktrace's header by itself.
build/obj/include/backtrace.h:
	@scripts/deps.sh check build
	@mkdir -p $(@D) && cp "$$(gcc -print-file-name=include/backtrace.h)" $@

build/obj/shim/%.o: shim/% | build/obj/include/backtrace.h
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fno-plt -fvisibility=hidden -c $< -o $@

build/obj/shim/memory/kernels.S.o: shim/memory/kernels.ptx

# shim/stack/module_file.c says why.
build/obj/libbacktrace.a: | build/obj/include/backtrace.h
	@mkdir -p $(@D)
	objcopy --redefine-sym dl_iterate_phdr=symbolize_only_module "$$(gcc -print-file-name=libbacktrace.a)" $@

# It is loaded into every process of a job, so it needs glibc alone and shows nothing but its wrappers.
build/libcudacheck.so: $(LIBRARY_OBJECTS) build/obj/libbacktrace.a shim/intercept/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -static-libgcc -Wl,-soname,libcudacheck.so,-z,defs,-z,nodelete,--exclude-libs,ALL \
		-Wl,--version-script=shim/intercept/exports.map $(LIBRARY_OBJECTS) $(STATIC_LIBS) -ldl -pthread -o $@

build/cudacheck: $(WRAPPER_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -l:libjansson.a -o $@

lint:
	@scripts/deps.sh install build test lint
	@$(MAKE) --silent build/obj/include/backtrace.h
	scripts/lint.sh $(DIALECT) $(WARNINGS)

api:
	@scripts/deps.sh install api
	.deps/python/bin/python scripts/generate_api.py shim/api .deps/headers-12 .deps/headers-13

clean:
	rm -rf build

include tests/tests.mk tests/gpu/gpu.mk
-include $(LIBRARY_OBJECTS:.o=.d) $(WRAPPER_OBJECTS:.o=.d)
