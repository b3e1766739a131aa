# make real-code. REAL_FLAGS go to run.py.
CUTLASS       ?= .deps/cutlass/cutlass_library/source
REAL_PROGRAMS := $(patsubst tests/%.cu,build/%,$(wildcard tests/real/*.cu))

REAL_NVCC = -arch=sm_90
build/real/cutlass_%: REAL_NVCC = -gencode arch=compute_90a,code=[sm_90a,compute_90a] --expt-relaxed-constexpr -DNDEBUG \
                                  -isystem $(CUTLASS)/include

.PHONY: real-code real-programs

build/real/%: tests/real/%.cu $(wildcard tests/real/*.h tests/gpu/healthy/*.h)
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -lineinfo --extended-lambda -Itests/gpu/healthy $(REAL_NVCC) $< -o $@

real-programs: $(REAL_PROGRAMS) $(addprefix build/gpu/healthy/,$(FOR_HOPPER) thrust algorithms)

real-code: has-gpu all
	@[ -d $(CUTLASS) ] || scripts/deps.sh install cutlass
	@$(MAKE) --no-print-directory real-programs
	@python3 tests/real/run.py $(REAL_FLAGS)
