# The samples are those of the checks inside kernels and of streamcheck.
MUTATED_SAMPLES := barrier_in_branch missing_barrier overrun read_past_end reads_unwritten result_read_early shared_overrun \
                   stream_race
SUBJECTS        := $(wildcard scripts/mutate/subjects/*.cu) $(MUTATED_SAMPLES:%=samples/%_fixed.cu)
MUTANTS         := $(OUT)/mutants
COMBINE         := $(addprefix scripts/mutate/,combine.py operators.py subjects/subject.h)

.PHONY: mutants

define COMPILE_MUTANTS
mkdir -p $(@D) && python3 -B scripts/mutate/combine.py $< >$(@:.o=.cu)
$(NVCC) -w -g -arch=sm_90 -lineinfo -Iscripts/mutate/subjects -c $(@:.o=.cu) -o $@
endef

$(MUTANTS)/%.o: scripts/mutate/subjects/%.cu $(COMBINE)
	$(COMPILE_MUTANTS)

$(MUTANTS)/%.o: samples/%.cu $(COMBINE)
	$(COMPILE_MUTANTS)

$(MUTANTS)/mutants: $(addprefix $(MUTANTS)/,$(notdir $(SUBJECTS:.cu=.o)))
$(T)/mutants: $(MUTANTS)/missing_barrier_fixed.o
$(MUTANTS)/mutants $(T)/mutants: scripts/mutate/main.cu
	mkdir -p $(@D) && $(NVCC) -g -arch=sm_90 -cudart shared -Xlinker --export-dynamic,-z,lazy,-rpath="$(CUDA_LIB)" $^ -o $@

mutants: has-gpu all $(MUTANTS)/mutants
	@python3 -B scripts/mutate/mutate.py $(MUTANTS_FLAGS) $(SUBJECTS)

run-tests: $(if $(CROSS),,$(T)/mutants)
