/* Names at the edge of what the wrapper can meet. */
#include "../run.h"

#define RECORD "record() { echo \"{\\\"schema\\\":1,\\\"type\\\":\\\"$1\\\",${2//\\'/\\\"}}\" >>r.jsonl; }; "

Test(odd_input, a_baseline_and_sarif_hold_empty_and_very_long_names) {
    EACH(fields, "'id':'','kind':''", "'stack':[{'function':'f','file':''}]", "'stack':[{'function':'f','file':'a/'}]",
         "'stack':[{'module':'/'}]", "'kind':'$(printf '€*%.0s' {1..3000})'") {
        struct run r =
            run(RECORD
                "record start \"'command':['']\"; record finding \"'gpu':{},%s\"; record summary \"'calls':1\"\n"
                "cudacheck report --gen-suppressions=base --sarif=s r.jsonl 2>/dev/null; cat s\n"
                "cudacheck report --suppress=base r.jsonl",
                *fields);
        ASSERT_STATUS(r, 0);
        ASSERT_HAS(r.err, "with 1 suppressed");
        ASSERT_TIMES(r.out, "\"uri\":\"\"", 0);
        ASSERT_TIMES(r.out, "\"ruleId\":\"\"", 0);
    }
}

Test(odd_input, a_source_is_found_by_its_tail_under_any_number_of_folders, .disabled = SANITIZED) {
    struct run r = run(RECORD
                       "deep=$(printf '/a%%.0s' {1..50000}); touch k.cu\n"
                       "record finding \"'stack':[{'module':'$deep','file':'b$deep/k.cu'}]\"\n"
                       "(ulimit -v 97000; cudacheck report --root=. --sarif=s r.jsonl 2>/dev/null); cat s");
    cr_assert(strstr(r.out, "\"uri\":\"k.cu\""));
}
