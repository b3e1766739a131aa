SAMPLES := $(patsubst %.cu,build/%,$(wildcard samples/*.cu))

.PHONY: test-gpu gpu-programs

build/samples/%: samples/%.cu
	@mkdir -p $(@D)
	$(NVCC) -g $< -o $@

build/gpu/cases-optimized: OPTIMIZE := -O2
build/gpu/cases build/gpu/cases-optimized: tests/gpu/cases.cu
	@mkdir -p $(@D)
	$(NVCC) -g $(OPTIMIZE) $< -lcuda -o $@

build/gpu/cases-stripped: build/gpu/cases
	strip $< -o $@

gpu-programs: $(SAMPLES) $(addprefix build/gpu/,cases cases-optimized cases-stripped)

test-gpu: all gpu-programs
	@nvidia-smi -L || { echo "make test-gpu needs a GPU and its driver; make test does not" >&2; exit 1; }
	python3 -m unittest discover -v -s tests/gpu
