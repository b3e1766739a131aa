/* The script that plants bugs. */
#include "../run.h"

#define PYTHON "PYTHONPATH=$ROOT/scripts/mutate python3 -B - <<'END'\nfrom operators import *\n"

Test(mutate, each_bound_is_a_site_unless_changing_it_could_hang_the_kernel) {
    struct run r =
        run("cat >a.cu <<'END'\n"
            "__device__ int total(int x) { return __shfl_sync(~0u, x, 0); }\n"
            "__global__ void kernel(int *data, int n) {\n"
            "    if (threadIdx.x >= n) return;  // if (n < 1)\n"
            "    if (threadIdx.x < 32) *data = total(1);\n"
            "    for (int i = 0; i < n; i++) { __syncwarp(); }\n"
            "    for (int i = n; i > 0; i /= 2) data[i] = 0;\n"
            "    for (int i = 0; i < n; i++) data[i] = i + 1 < n ? 1 : 0;\n"
            "}\n"
            "int main(int argc) { if (argc < 2) return 1; }\n"
            "END\n" PYTHON
            "for mutant in mutants_of(Path('a.cu'))[1:]: print(mutant.name, mutant.changed_line)\n"
            "END");
    cr_assert_str_eq(r.out,
                     "a:3:drop-bound if (false) return;\n"
                     "a:7:drop-bound for (int i = 0; i < n; i++) data[i] = true ? 1 : 0;\n"
                     "a:3:loosen-bound if (threadIdx.x > n) return;\n"
                     "a:7:loosen-bound for (int i = 0; i <= n; i++) data[i] = i + 1 < n ? 1 : 0;\n"
                     "a:7:loosen-bound:2 for (int i = 0; i < n; i++) data[i] = i + 1 <= n ? 1 : 0;\n"
                     "a:5:drop-warp-wait for (int i = 0; i < n; i++) { {} }\n",
                     "%s%s", r.out, r.err);
}

Test(mutate, each_operator_has_sites_in_the_subjects_and_each_label_a_mutant) {
    struct run r = run("cd $ROOT;" PYTHON
                       "from table import read_labels\n"
                       "paths = [*Path().glob('scripts/mutate/subjects/*.cu'), *Path().glob('samples/*_fixed.cu')]\n"
                       "mutants = [mutant for path in paths for mutant in mutants_of(path)]\n"
                       "print(set(OPERATORS) - {mutant.operator for mutant in mutants},\n"
                       "      read_labels().keys() - {mutant.name for mutant in mutants}, len(read_labels()) > 0)\n"
                       "END");
    cr_assert_str_eq(r.out, "set() set() True\n", "%s%s", r.out, r.err);
}

/* The stand-in for compute-sanitizer writes `words` if it is given more than the control. */
static struct run run_mutants(const char *words, const char *flags) {
    return run(
        "cat >compute-sanitizer <<'END'\n"
        "#!/bin/bash\n"
        "while [[ $1 = --* ]]; do log=${1#*=}; shift; done\n"
        "{ [[ ${@: -1} = *_0 ]] || echo \"========= %s\"; echo '========= ERROR SUMMARY'; } >$log\n"
        "exec \"$@\"\n"
        "END\n"
        "chmod +x compute-sanitizer; export FAKE_MEBIBYTES=64 FAKE_THREAD_ORDER=reverse PATH=$PWD:$PATH\n"
        "mutate() {\n"
        "    python3 -B $ROOT/scripts/mutate/mutate.py --wrapper=$BUILT/cudacheck --program=$T/mutants \\\n"
        "        --results=saved --only='*:drop-barrier' $ROOT/samples/missing_barrier_fixed.cu \"$@\"\n"
        "}\n"
        "mutate %s",
        words, flags);
}

#define RACE "Error: Race reported between Write access at in_${@: -1}::reverse"

Test(mutate, a_finding_counts_only_if_its_kind_fits) {
    struct run fits = run_mutants(RACE, "");
    ASSERT_STATUS(fits, 0);
    ASSERT_HAS(fits.out, "| All | 1 | 1 | 1 | 1 | 0 | 0 | 0 | 0 |\n");

    struct run other = run_mutants("Invalid __global__ read of size 4 bytes at in_${@: -1}::reverse", "");
    ASSERT_STATUS(other, 0);
    ASSERT_HAS(other.out, "| All | 1 | 1 | 1 | 0 | 1 | 0 | 0 | 0 |\n");
}

Test(mutate, a_tool_that_refuses_the_device_has_not_missed_the_bug) {
    struct run r = run_mutants("Error: Device not supported", "");
    ASSERT_STATUS(r, 1);
    ASSERT_HAS(r.out, "| No verdict |\n");
    ASSERT_HAS(r.out, "| All | 1 | 1 | 1 | 0 | 0 | 0 | 0 | 0 | 1 |\n");
    ASSERT_HAS(r.err, "missing_barrier_fixed:8:drop-barrier: compute-sanitizer: refused the device");
}

Test(mutate, a_later_run_adds_only_what_is_missing_or_asked_for) {
    struct run r = run_mutants(RACE,
                               "--tools=cudacheck; wc -l <saved; mutate; wc -l <saved; mutate --again=cudacheck; "
                               "wc -l <saved");
    ASSERT_HAS(r.out, "| All | 1 | 1 | 0 | 0 | 0 | 0 | 0 | 1 |\n2\n");
    ASSERT_HAS(r.out, "| All | 1 | 1 | 1 | 1 | 0 | 0 | 0 | 0 |\n9\n");
    ASSERT_HAS(r.out, "| All | 1 | 1 | 1 | 1 | 0 | 0 | 0 | 0 |\n11\n");
}

Test(mutate, a_finding_that_names_no_mutant_counts_only_for_one_that_ran_alone) {
    ASSERT_HAS(run_mutants("Race reported", "").err, "compute-sanitizer: a finding names no mutant");
    ASSERT_HAS(run_mutants("Race reported", "--together=1").out, "| All | 1 | 1 | 1 | 1 | 0 | 0 | 0 | 0 |\n");
}
