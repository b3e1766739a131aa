SAMPLES := $(patsubst %.cu,build/%,$(wildcard samples/*.cu))
CASES   := $(wildcard tests/gpu/cases*.cu)
HEALTHY := $(patsubst tests/%.cu,build/%,$(wildcard tests/gpu/healthy/*.cu))

.PHONY: test-gpu gpu-programs bench scaling compare has-gpu

build/samples/%: samples/%.cu
	@mkdir -p $(@D)
	$(NVCC) -g -lineinfo $< -o $@

build/gpu/cases-optimized: OPTIMIZE := -O2
build/gpu/cases build/gpu/cases-optimized: $(CASES) tests/gpu/cases.h tests/gpu/cases_causes.h
	@mkdir -p $(@D)
	$(NVCC) -g --extended-lambda $(OPTIMIZE) $(CASES) -lcuda -o $@

LINES_lineinfo := -lineinfo
LINES_debug    := -G
LINES_separate := -lineinfo -rdc=true
build/gpu/lines-%: tests/gpu/lines.cu tests/gpu/cases.cu tests/gpu/cases.h
	@mkdir -p $(@D)
	$(NVCC) -g $(LINES_$*) $(sources) -o $@

build/gpu/inside-%: $(INSIDE_SOURCES) tests/inside/hardware.cu
	@mkdir -p $(@D)
	$(NVCC) -g $(INSIDE_$*) $(sources) -lcuda -o $@

WITH_CUBLAS = $(if $(wildcard $(CUDA_LIB)/libcublas.so),-lcublas -Xlinker -rpath="$(CUDA_LIB)")
build/gpu/checks-%: $(CHECKS_SOURCES) tests/inside/transfers.cu tests/inside/cooperation.cu
	@mkdir -p $(@D)
	$(NVCC) -g $(INSIDE_$*) $(sources) -lcuda $(WITH_CUBLAS) -o $@

build/gpu/races-%: $(RACE_SOURCES) tests/races/hardware.cu
	@mkdir -p $(@D)
	$(NVCC) -g $(INSIDE_$*) $(sources) -lcuda -o $@

build/gpu/random_streams: tests/races/random_streams.cu
	@mkdir -p $(@D)
	$(NVCC) -g $(INSIDE_plain) $< -lcuda -o $@

build/gpu/stresses: $(STRESS_SOURCES)
	@mkdir -p $(@D)
	$(NVCC) -g $(INSIDE_plain) $(sources) -lcuda -o $@

build/gpu/random: $(T)/random_kernels.cu
	@mkdir -p $(@D)
	$(NVCC) -w $(INSIDE_plain) $< -o $@

build/gpu/nested: tests/gpu/nested.cu tests/gpu/cases.cu tests/gpu/cases.h
	@mkdir -p $(@D)
	$(NVCC) -g -rdc=true $(sources) -o $@

build/gpu/cases-stripped: build/gpu/cases
	strip $< -o $@

build/gpu/other_gpu: tests/gpu/other_gpu.cu
	@mkdir -p $(@D)
	$(NVCC) -g -gencode arch=compute_75,code=sm_75 $< -o $@

build/gpu/library.so: $(PROGRAMS)/library.c $(TEST_HEADERS)
	$(TEST_CC) -O2 -shared -Wl,-soname,$(@F) $< -L"$(CUDA_LIB)" -lcudart -o $@

build/gpu/uses_library: $(PROGRAMS)/uses_library.c $(PROGRAMS)/scenario_main.c build/gpu/library.so
	$(TEST_CC) $^ -L"$(CUDA_LIB)" -lcudart -ldl -Wl,-rpath,'$$ORIGIN',-rpath,"$(CUDA_LIB)" -o $@

BENCH_PROGRAMS := $(addprefix build/gpu/,workloads kernels start)
$(BENCH_PROGRAMS): build/gpu/%: scripts/bench/%.cu $(wildcard scripts/bench/*.h)
	@mkdir -p $(@D)
	$(NVCC) -O2 -std=c++17 $(TARGETS) $< -o $@

# Asynchronous copies take sm_80.
build/gpu/kernels: TARGETS := -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=compute_80

build/gpu/bugs: scripts/compare/bugs.cu build/gpu/library.so
	$(NVCC) -O2 -cudart shared $< -Xlinker build/gpu/library.so,-rpath,'$$ORIGIN',-rpath,"$(CUDA_LIB)" -o $@

# The header that each program needs, then its flags. A minimal toolkit lacks most, and their tests are skipped.
NEEDS_thrust   := thrust/version.h
NEEDS_algorithms := thrust/version.h
NEEDS_cublas   := cublas_v2.h -lcublas
NEEDS_cufft    := cufft.h -lcufft
NEEDS_cusolver := cusolverDn.h -lcusolver
NEEDS_cusparse := cusparse.h -lcusparse
NEEDS_nvrtc    := nvrtc.h -lnvrtc -lcuda
NEEDS_nccl     := nccl.h -lnccl
FOR_HOPPER     := cub_scans cub_selections cub_sorts cub_blocks cub_warps thrust_sets groups
$(foreach name,$(FOR_HOPPER),$(eval NEEDS_$(name) := thrust/version.h -arch=sm_90 -lineinfo))
needed_header   = $(filter %.h,$(NEEDS_$*))

# The old kind of rpath also serves what a library loads by itself, such as NVRTC's built-ins.
build/gpu/healthy/%: tests/gpu/healthy/%.cu tests/gpu/healthy/healthy.h tests/gpu/healthy/corpus.h
	@mkdir -p $(@D)
	if $(NVCC) -E -x cu -include $(needed_header) /dev/null >/dev/null 2>&1; then \
		$(NVCC) -O1 -Xcompiler -g1 $< $(filter -%,$(NEEDS_$*)) -Xlinker --disable-new-dtags,-rpath,"$(CUDA_LIB)" -o $@; \
	else echo "$@ is left out: the toolkit has no $(needed_header)"; fi

gpu-programs: $(SAMPLES) $(HEALTHY) $(RUNTIMES:%=$(T)/real/%/static) \
              $(addprefix build/gpu/,cases cases-optimized cases-stripped nested other_gpu uses_library bugs random) $(BENCH_PROGRAMS) \
              $(addprefix build/gpu/lines-,lineinfo debug separate none) $(addprefix build/gpu/inside-,plain debug separate cubin) \
              $(addprefix build/gpu/,races-plain races-debug random_streams checks-plain checks-debug checks-cubin stresses)

has-gpu:
	@nvidia-smi -L || { echo "make $(MAKECMDGOALS) needs a GPU and its driver; make test does not" >&2; exit 1; }

test-gpu: has-gpu all gpu-programs
	python3 -m unittest discover -v -s tests/gpu

bench: has-gpu all $(BENCH_PROGRAMS)
	@python3 scripts/bench/bench.py $(BENCH_FLAGS)

scaling: has-gpu all build/gpu/stresses
	@python3 tests/stress/scaling.py "$(CURDIR)/build/libcudacheck.so" build/gpu/stresses $(SCALING_FLAGS)

compare: has-gpu all build/gpu/bugs
	@python3 scripts/compare/compare.py
