# The samples are those of the checks inside kernels and of streamcheck.
MUTATED_SAMPLES := barrier_in_branch missing_barrier overrun read_past_end reads_unwritten result_read_early shared_overrun \
                   stream_race
SUBJECTS        := $(wildcard scripts/mutate/subjects/*.cu) $(MUTATED_SAMPLES:%=samples/%_fixed.cu)
MUTANT_PROGRAMS := $(addprefix $(OUT)/mutants/,$(basename $(notdir $(SUBJECTS))))
COMBINE         := $(addprefix scripts/mutate/,combine.py operators.py subjects/subject.h)

.PHONY: mutants

define BUILD_MUTANTS
mkdir -p $(@D) && python3 -B scripts/mutate/combine.py $< >$@.cu
$(NVCC) -w -g -arch=sm_90 -lineinfo -cudart shared -Iscripts/mutate/subjects -Xlinker -rpath="$(CUDA_LIB)" $@.cu -o $@
endef

$(OUT)/mutants/%: scripts/mutate/subjects/%.cu $(COMBINE)
	$(BUILD_MUTANTS)

$(OUT)/mutants/%: samples/%.cu $(COMBINE)
	$(BUILD_MUTANTS)

mutants: has-gpu all $(MUTANT_PROGRAMS)
	@python3 -B scripts/mutate/mutate.py $(MUTANTS_FLAGS) $(SUBJECTS)

run-tests: $(if $(CROSS),,$(OUT)/mutants/missing_barrier_fixed)
