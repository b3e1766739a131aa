# Found when a recipe needs them, which is after `make test` has installed what was missing.
CUDA_LIB = $(if $(CROSS),$(CURDIR)/$(CROSS_DEPS)/runtimes/13.0/lib,$(shell scripts/toolkit.sh lib))
NVCC     = "$(or $(shell scripts/toolkit.sh nvcc),$(error no nvcc 12 or later; 'make test' installs one))" -L"$(CUDA_LIB)" \
           $(CROSS_NVCC)
STRIP   ?= $(CROSS)strip

# The interpreters whose frames are tested.
PYTHONS ?= python3 $(if $(CROSS),,$(wildcard $(CURDIR)/.deps/pythons/*/bin/python3))

T        := $(OUT)/tests
FAKE     := $(T)/fake
PROGRAMS := tests/e2e/programs
TEST_CC   = mkdir -p $(@D) && $(CC) $(DIALECT) $(CROSS_HEADERS) $(CROSS_LIBRARIES) $(CFLAGS_$(ARCH)) -Wall -g -fPIC -pthread \
            -Itests/fake_cuda -Iinclude $(CROSS_TRUE)
FAKE_RUNTIME := tests/fake_cuda/runtime.c tests/fake_cuda/nvcc_support.c
FAKE_DUMP    := tests/fake_cuda/fake_dump.c
SCENARIOS    := $(wildcard $(PROGRAMS)/scenario_*.c)
TEST_HEADERS := $(wildcard tests/fake_cuda/*.h $(PROGRAMS)/*.h) $(wildcard shim/api/*_abi.h) shim/checks/memory/kernel_abi.h \
                include/cudacheck.h
sources       = $(filter-out %.h,$^)

INSTALL_FOR_TESTS := scripts/deps.sh install build test cuda pytest
ifdef CROSS
include tests/emulated/emulated.mk
endif

.PHONY: demo test run-tests

demo:
	@$(MAKE) --question --no-print-directory all || scripts/deps.sh install build
	@scripts/deps.sh install cuda
	@MAKE='$(MAKE)' scripts/demo.sh

test:
	@$(INSTALL_FOR_TESTS)
	@$(MAKE) --no-print-directory run-tests
	@$(if $(CROSS)$(TEST_FLAGS),,$(MAKE) --no-print-directory run-python-tests)

# The fake CUDA.

# It reads PTX with the library's own parser, which another test holds to ptxas.
$(FAKE)/parser.a: $(call sources_in,ptx util) $(wildcard shim/ptx/*.h shim/util/*.h)
	mkdir -p $(FAKE)/parser && cd $(FAKE)/parser && $(CC) -std=gnu11 -D_GNU_SOURCE -I"$(CURDIR)/shim" -O2 -g -fPIC -c $(sources:%="$(CURDIR)/%")
	rm -f $@ && $(AR) qcs $@ $(FAKE)/parser/*.o

$(FAKE)/libcuda.so.1: $(wildcard tests/fake_cuda/driver*.c) $(FAKE_DUMP) $(FAKE)/parser.a $(TEST_HEADERS)
	$(TEST_CC) -O2 -shared -Wl,-Bsymbolic,--exclude-libs,ALL,-soname,$(@F) $(sources) -l:libzstd.a -l:liblz4.a -ldl -lm -o $@

$(FAKE)/libcudart.so.%: $(FAKE_RUNTIME) $(TEST_HEADERS) | $(FAKE)/libcuda.so.1
	$(TEST_CC) -O2 -DFAKE_MAJOR=$* -shared -Wl,-Bsymbolic,--default-symver,-soname,$(@F) $(sources) -ldl -o $@

$(FAKE)/static-%.o: $(FAKE_RUNTIME) $(TEST_HEADERS)
	$(TEST_CC) -O2 -DFAKE_MAJOR=$* -fpatchable-function-entry=5 -fno-toplevel-reorder -r $(sources) -o $@

# Hides a real driver from the real runtime.
$(T)/no-driver/libcuda.so.1:
	mkdir -p $(@D) && touch $@

# Programs against the fake, linked in each way that people link CUDA.

$(T)/static-%: $(SCENARIOS) $(FAKE)/static-%.o $(TEST_HEADERS)
	$(TEST_CC) -DFAKE_MAJOR=$* $(sources) -ldl -o $@

$(T)/shared-%: $(SCENARIOS) $(FAKE)/libcudart.so.% $(TEST_HEADERS)
	$(TEST_CC) -DFAKE_MAJOR=$* $(sources) -ldl -o $@

$(T)/plugin-%.so: $(SCENARIOS) $(FAKE)/libcudart.so.% $(TEST_HEADERS)
	$(TEST_CC) -DFAKE_MAJOR=$* -shared $(sources) -ldl -o $@

$(T)/holds-%.so: $(SCENARIOS) $(FAKE)/static-%.o tests/fake_cuda/aligned_variable.c $(TEST_HEADERS)
	$(TEST_CC) -DFAKE_MAJOR=$* -shared -Wl,-Bsymbolic $(sources) -ldl -o $@

$(T)/stress: $(wildcard $(PROGRAMS)/stress_*.c) $(SCENARIOS) $(FAKE)/static-13.o $(TEST_HEADERS)
	$(TEST_CC) -g0 -c $(PROGRAMS)/stress_sizes.c -o $@-sizes.o
	$(TEST_CC) $(filter-out %_sizes.c,$(sources)) $@-sizes.o -ldl -o $@

$(T)/locks_at_fork: $(PROGRAMS)/locks_at_fork.c $(FAKE)/libcudart.so.13 $(TEST_HEADERS)
	$(TEST_CC) -shared -Wl,-soname,$(@F).so $(sources) -o $@.so
	$(TEST_CC) $@.so -Wl,-rpath,'$$ORIGIN',-rpath-link,$(FAKE) -o $@

$(T)/fully-static:
	mkdir -p $(@D) && echo 'int main(void) { return 0; }' | $(CC) -static -x c - -o $@

$(T)/not-pie: $(SCENARIOS) $(FAKE)/static-13.o $(TEST_HEADERS)
	$(TEST_CC) -no-pie $(sources) -ldl -o $@

$(T)/linked_driver-not-pie: $(PROGRAMS)/linked_driver.c $(FAKE)/libcuda.so.1 $(TEST_HEADERS)
	$(TEST_CC) -fno-pic -no-pie $(sources) -ldl -o $@

$(T)/with-asan: $(SCENARIOS) $(FAKE)/static-13.o $(TEST_HEADERS)
	$(TEST_CC) -fsanitize=address $(sources) -ldl -o $@

$(T)/libc10_cuda.so: $(T)/plugin-13.so
	cp $< $@

# The scenarios with their pool under each framework's names.
$(T)/torch/libc10.so: $(PROGRAMS)/torch_profiler.c
	$(TEST_CC) -shared -Wl,-soname,$(@F) $< -o $@
$(T)/torch/libc10_cuda.so: $(SCENARIOS) $(FAKE)/libcudart.so.13 $(T)/torch/libc10.so $(TEST_HEADERS)
	$(TEST_CC) -DFAKE_MAJOR=13 -DAS_PYTORCH -shared $(sources) -Wl,-rpath,'$$ORIGIN' -ldl -o $@
$(T)/jax/xla_cuda_plugin.so: $(SCENARIOS) $(FAKE)/libcudart.so.13 $(TEST_HEADERS)
	$(TEST_CC) -DFAKE_MAJOR=13 -DAS_XLA -shared $(sources) -ldl -o $@
$(T)/cupy/cuda/memory.so: $(PROGRAMS)/cupy_memory.c
	$(TEST_CC) -shared $< -o $@

$(T)/stripped: $(T)/static-13
	$(STRIP) $< -o $@

$(T)/no-lines: $(T)/static-13
	$(STRIP) --strip-debug $< -o $@

$(T)/linked_driver: $(FAKE)/libcuda.so.1
$(T)/linked_driver $(T)/plugin_host $(T)/looks_for_cuda $(T)/starts_child: $(T)/%: $(PROGRAMS)/%.c $(TEST_HEADERS)
	$(TEST_CC) $(sources) -ldl -o $@

$(T)/other_preload.so $(T)/keeps_pointers.so $(T)/wraps_malloc.so $(T)/wraps_dlsym.so $(T)/wraps_dlclose.so \
		$(T)/wraps_atexit.so: $(T)/%.so: $(PROGRAMS)/%.c $(TEST_HEADERS)
	$(TEST_CC) -O2 -shared $(sources) -ldl -o $@

$(T)/library.so: $(PROGRAMS)/library.c $(FAKE)/libcudart.so.13 $(TEST_HEADERS)
	$(TEST_CC) -O2 -shared -Wl,-soname,$(@F) $(sources) -o $@

$(T)/uses_library: $(PROGRAMS)/uses_library.c $(PROGRAMS)/scenario_main.c $(PROGRAMS)/stress_stacks.c $(T)/library.so \
		$(FAKE)/libcudart.so.13
	$(TEST_CC) $^ -Wl,-rpath,'$$ORIGIN' -ldl -o $@

# One program against each real runtime: the toolkit's, and those that `scripts/deps.sh install runtimes` fetched.

RUNTIMES := $(strip toolkit $(if $(CROSS),12.9,$(notdir $(wildcard .deps/runtimes/*))))
fetched_lib = $(if $(CROSS),$(CROSS_DEPS)/runtimes/$*,$(dir $(wildcard .deps/runtimes/$*/targets/*-linux/lib)))/lib
runtime_lib = "$(if $(filter toolkit,$*),$(CUDA_LIB),$(abspath $(fetched_lib)))"

$(T)/real/%/static: $(PROGRAMS)/on_real_runtime.c $(PROGRAMS)/whole_runtime.c $(TEST_HEADERS)
	$(TEST_CC) -c $< -o $@.o
	$(CXX) $@.o $(runtime_lib)/libcudart_static.a -ldl -lrt -pthread -o $@
	$(CXX) -shared $@.o $(runtime_lib)/libcudart_static.a -ldl -lrt -pthread -Wl,-soname,static.so -o $@.so
	$(CXX) $@.so -Wl,-rpath,'$$ORIGIN' -o $(@D)/starts-with-static
	$(CXX) -shared $@.o $(runtime_lib)/libcudart_static.a -ldl -lrt -pthread -Wl,-Ttext=0x20000000 -o $(@D)/large.so
	$(TEST_CC) -pie $(word 2,$^) $(runtime_lib)/libcudart_static.a -lstdc++ -ldl -lrt -o $(@D)/whole
	$(STRIP) $(@D)/whole -o $(@D)/whole-stripped
	$(STRIP) $@ -o $(@D)/stripped
	$(STRIP) $@.so -o $(@D)/stripped.so
	ln -sf $(runtime_lib)/libcudart.so.1[23] $(@D)
	$(CC) $@.o $(@D)/libcudart.so.1[23] -Wl,-rpath,'$$ORIGIN' -o $(@D)/shared
	$(CC) -shared $@.o $(@D)/libcudart.so.1[23] -Wl,-rpath,'$$ORIGIN' -o $(@D)/shared.so

# Programs from nvcc.

$(T)/samples/%: samples/%.cu $(FAKE)/libcudart.so.13
	mkdir -p $(@D) && $(NVCC) -g -c $< -o $@.o && $(CXX) $@.o $(FAKE)/libcudart.so.13 -o $@

LAUNCHES_debug     := -g
LAUNCHES_optimized := -g -O2 --default-stream per-thread
LAUNCHES_shared     = -g -O2 -cudart shared -Xlinker -rpath="$(CUDA_LIB)",--disable-new-dtags
$(T)/launches-%: $(PROGRAMS)/launches.cu
	mkdir -p $(@D) && $(NVCC) $(LAUNCHES_$*) $< -o $@

# The kernels of tests/inside, built in each way that keeps their PTX, and in one that does not.
INSIDE_plain    := -arch=sm_90 -lineinfo
INSIDE_debug    := -arch=sm_90 -G
INSIDE_separate := -arch=sm_90 -lineinfo -rdc=true
INSIDE_cubin    := -gencode arch=compute_90,code=sm_90 -lineinfo
INSIDE_none     := -gencode arch=compute_90,code=sm_90
INSIDE_SOURCES  := $(addprefix tests/inside/,main.cu objects.cu paths.cu graphs.cu pieces.cu inside.h) tests/named_cases.h \
                   include/cudacheck.h
$(T)/inside-%: $(INSIDE_SOURCES) | $(FAKE)/libcuda.so.1
	mkdir -p $(@D) && $(NVCC) -g $(INSIDE_$*) -cudart shared $(filter %.cu,$^) -L$(FAKE) -l:libcuda.so.1 -o $@

CHECKS_CASES   := unwritten unwritten_paths hazards orderings repeats barriers nans libraries
CHECKS_SOURCES := $(addprefix tests/inside/,main.cu $(CHECKS_CASES:=.cu) inside.h unwritten.h) tests/named_cases.h \
                  include/cudacheck.h
$(T)/checks-%: $(CHECKS_SOURCES) | $(FAKE)/libcuda.so.1
	mkdir -p $(@D) && $(NVCC) -g $(INSIDE_$*) -cudart shared $(filter %.cu,$^) -L$(FAKE) -l:libcuda.so.1 -o $@

# These programs of tests/races run on a GPU and on the fake driver.
RACE_SOURCES := $(addprefix tests/races/,main.cu order.cu bytes.cu host.cu steps.cu graphs.cu flags.cu long_runs.cu races.h) \
                tests/named_cases.h
$(T)/races-%: $(RACE_SOURCES) tests/races/fake_only.cu | $(FAKE)/libcublas.so
	$(NVCC) -g $(INSIDE_$*) -cudart shared $(filter %.cu,$^) -L$(FAKE) -l:libcuda.so.1 -Xlinker $(FAKE)/libcublas.so -o $@

$(FAKE)/libcublas.so: $(PROGRAMS)/fake_cublas.c $(FAKE)/libcuda.so.1 $(TEST_HEADERS)
	$(TEST_CC) -shared -Wl,-soname,$(@F) $(sources) -o $@

$(T)/random_streams: tests/races/random_streams.cu | $(FAKE)/libcuda.so.1
	mkdir -p $(@D) && $(NVCC) -g $(INSIDE_plain) -cudart shared $< -L$(FAKE) -l:libcuda.so.1 -o $@

# These scenarios run on a GPU too.
STRESS_SOURCES := $(wildcard tests/stress/*.cu) tests/stress/stress.h tests/named_cases.h include/cudacheck.h
$(T)/stresses: $(STRESS_SOURCES) | $(FAKE)/libcuda.so.1
	$(NVCC) -g $(INSIDE_plain) -DFOR_FAKE_DRIVER -cudart shared $(filter %.cu,$^) -L$(FAKE) -l:libcuda.so.1 -o $@

$(T)/loads_ptx: $(PROGRAMS)/loads_ptx.cu | $(FAKE)/libcuda.so.1
	$(NVCC) -g -cudart shared $< -L$(FAKE) -l:libcuda.so.1 -o $@

$(T)/random_kernels.cu: tests/inside/random_kernels.py
	mkdir -p $(@D) && python3 $< 1 200 >$@
$(T)/random-%: $(T)/random_kernels.cu
	$(NVCC) -w $(INSIDE_$*) -cudart shared $< -o $@

# Code for the rewriter. Triton's is there once `scripts/deps.sh install triton` has fetched that.
CORPUS := $(T)/corpus
FATBIN  = mkdir -p $(@D) && $(NVCC) -std=c++17 -w -arch=sm_90 -fatbin $< -o $@
$(CORPUS)/samples/%: samples/%.cu
	$(FATBIN)
$(CORPUS)/libraries/%: scripts/bench/%.cu $(wildcard scripts/bench/*.h)
	$(FATBIN) -lineinfo
$(CORPUS)/optimized/%: tests/inside/%.cu tests/inside/inside.h tests/named_cases.h
	$(FATBIN) -lineinfo
$(CORPUS)/debug/%: tests/inside/%.cu tests/inside/inside.h tests/named_cases.h
	$(FATBIN) -G
$(CORPUS)/joins $(CORPUS)/masks: $(CORPUS)/%: tests/ptx/%.cu
	$(FATBIN) -lineinfo
$(CORPUS)/triton/matmul.cubin: tests/ptx/with_triton.py
	mkdir -p $(@D) && TRITON_CACHE_DIR=$(CORPUS)/cache .deps/triton/bin/python $< $(@D)

CORPUS_FILES := $(basename $(shell grep -ls __global__ samples/*.cu)) libraries/kernels libraries/start joins masks \
                $(foreach build,optimized debug,$(addprefix $(build)/,objects paths hardware $(CHECKS_CASES) cooperation)) \
                $(if $(wildcard .deps/triton/bin/python),triton/matmul.cubin)

# Compiling this compares the library's layouts and constants with the toolkit's.
$(T)/abi_test.o: tests/unit/api/abi_test.h $(wildcard shim/api/*_abi.h)
	mkdir -p $(@D) && $(NVCC) -Ishim -x c -c $< -o $@

# The product with two more checks, each of which adds a folder and a row and nothing else.

NEW_CHECKS := $(PROGRAMS)/one_thread $(PROGRAMS)/log_ops
$(T)/extended/build/cudacheck: $(shell find shim $(NEW_CHECKS) -type f) Makefile
	rm -rf $(T)/extended/shim && mkdir -p $(T)/extended
	cp -rp Makefile shim $(T)/extended && cp -rp $(NEW_CHECKS) $(T)/extended/shim/checks
	ln -sf "$(CURDIR)/scripts" "$(CURDIR)/tests" "$(CURDIR)/packaging" $(T)/extended
	cat $(NEW_CHECKS:%=%/row.def) >$(T)/extended/rows.def
	sed -i '/^#undef CHECK$$/i #include "../rows.def"' $(T)/extended/shim/checks.def
	$(MAKE) --no-print-directory -C $(T)/extended all DEBUG=1 BUILD=build SANITIZER= && touch $@

# The tests, in folders that are named after those of shim/. Unit tests link the library's parts, but none of its ways in.

UNIT_OBJECTS := $(filter-out $(WAYS_IN_OBJECTS) $(BUILD)/obj/shim/report/lifetime.c.o,$(LIBRARY_OBJECTS))
TEST_SOURCES := $(sort $(shell find tests/unit tests/e2e -name '*_test.c')) tests/e2e/run.c $(FAKE_DUMP)
TEST_SOURCES := $(filter-out $(wildcard tests/unit/arch/*/*),$(TEST_SOURCES)) $(wildcard tests/unit/arch/$(ARCH)/*_test.c)

# Criterion cannot start under TSan, so the tests that link parts of the library stay out. None of them has threads.
ifeq ($(SANITIZER),tsan)
TEST_SOURCES := $(filter-out tests/unit/% tests/e2e/process/options_test.c,$(TEST_SOURCES))
$(BUILD)/tests/tests: private SANITIZE :=
endif
TEST_OBJECTS := $(call objects_of,$(TEST_SOURCES))

$(BUILD)/obj/tests/%.o: tests/%
	@mkdir -p $(@D)
	$(CC) $(DIALECT) $(CROSS_HEADERS) -Wall -g -Itests/fake_cuda -DSANITIZED=$(if $(SANITIZER),1,0) \
		-DEMULATED=$(if $(CROSS),1,0) -DUNDER_TSAN=$(if $(filter tsan,$(SANITIZER)),1,0) -MMD -MP -c $< -o $@

$(BUILD)/obj/parts.a: $(UNIT_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/tests: $(TEST_OBJECTS) $(BUILD)/obj/parts.a $(BUILD)/obj/libbacktrace.a
	mkdir -p $(@D) && $(CC) $(SANITIZE) $(CROSS_LIBRARIES) $(CROSS_CRITERION) $(TEST_OBJECTS) $(BUILD)/obj/parts.a $(STATIC_LIBS) -lcriterion -ldl -pthread -o $@

$(BUILD)/tests/rewrite: $(BUILD)/obj/tests/ptx/rewrite.c.o $(BUILD)/obj/parts.a $(BUILD)/obj/libbacktrace.a
	mkdir -p $(@D) && $(CC) $(SANITIZE) $(CROSS_LIBRARIES) $< $(BUILD)/obj/parts.a $(STATIC_LIBS) -ldl -pthread -o $@

TEST_PROGRAMS := no-driver/libcuda.so.1 fake/libcuda.so.1 fake/libcudart.so.12 fake/libcudart.so.13 \
                 static-11 static-12 static-13 shared-11 shared-12 shared-13 plugin-12.so plugin-13.so not-pie \
                 torch/libc10_cuda.so jax/xla_cuda_plugin.so cupy/cuda/memory.so \
                 libc10_cuda.so stripped no-lines linked_driver plugin_host looks_for_cuda other_preload.so \
                 keeps_pointers.so uses_library with-asan launches-plain launches-debug launches-optimized \
                 launches-shared samples/wrong_direction samples/wrong_direction_fixed samples/block_too_large \
                 holds-12.so holds-13.so fully-static stress locks_at_fork wraps_malloc.so wraps_dlsym.so \
                 wraps_dlclose.so wraps_atexit.so linked_driver-not-pie starts_child abi_test.o extended/build/cudacheck \
                 $(RUNTIMES:%=real/%/static) $(addprefix inside-,plain debug separate cubin none) random-plain random-debug loads_ptx \
                 races-plain races-debug random_streams checks-plain checks-debug stresses \
                 $(CORPUS_FILES:%=corpus/%)

.SECONDARY: $(FAKE)/libcudart.so.11 $(FAKE)/static-11.o $(FAKE)/static-12.o

RUN_TESTS = ROOT="$(CURDIR)" BUILT="$(CURDIR)/$(BUILD)" T="$(CURDIR)/$(T)" PYTHONS="$(strip $(PYTHONS))" RUNTIMES="$(RUNTIMES)" \
            CUDA_LIB="$(CUDA_LIB)" $(EMULATOR) $(BUILD)/tests/tests --timeout $(if $(SANITIZER)$(CROSS),600,240)

run-tests: all $(BUILD)/tests/tests $(BUILD)/tests/rewrite $(addprefix $(T)/,$(filter-out $(NOT_BUILT),$(TEST_PROGRAMS)))
	$(RUN_TESTS) $(TEST_FLAGS)

-include $(TEST_OBJECTS:.o=.d) $(BUILD)/obj/tests/ptx/rewrite.c.d
