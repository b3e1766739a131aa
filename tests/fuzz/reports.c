/* libFuzzer's target for the wrapper's reading of records, and for all that it writes from them. */
#include <stdlib.h>

#include "cli/fail.h"
#include "cli/fields.h"
#include "cli/formats.h"
#include "cli/summary.h"
#include "report/identity.h"
#include "support/fuzz.h"
#include "support/json_mutator.h"
#include "support/xml.h"
#include "util/text.h"

#define RECORD(type, fields) "{'schema':1,'type':'" type "','pid':7,'host':'node','rank':1," fields "}\n"
#define STACK "'stack':[{'module':'/p/app','offset':'0x40','function':'main','file':'src/a.cu','line':9}]"
#define PYTHON                                                                                           \
    "[{'function':'conv','file':'/v/site-packages/torch/nn.py','framework':true},{'function':'forward'," \
    "'file':'/p/m.py','line':3}]"
#define START                                                                                         \
    RECORD("start",                                                                                   \
           "'command':['python3','-X','dev','-m','pytest'],'cwd':'/p','world_size':4,'local_rank':1," \
           "'local_size':2,'job':'j','options':{'SYNC':true,'KERNELS':'k','CHECKS':['leaks']}")
#define SUMMARY                                                                                             \
    RECORD("summary",                                                                                       \
           "'calls':3,'launch_count':2,'contexts':1,'errors':1,'counts':{'00000000000000a1':14},'coverage'" \
           ":{'layers':['driver'],'unchecked':[{'what':'cudaFree','reason':'it is odd'}]}")

static const char *const seeds[] = {
    START RECORD(
        "finding",
        "'id':'00000000000000a1','kind':'api-error','severity':'error','cause':'double-free','likelihood':'likely',"
        "'headline':'failed','message':'failed: twice','hint':'h','call':'cudaFree','kernel':'f(int)','args':{"
        "'p':'0x10','n':18446744073709551615,'x':0.5,'d':[1,2,3]},'error':{'code':1,'name':'cudaErrorX'},"
        "'driver_log':['a'],'pointers':[{'name':'p','address':'0x10','memory':'device'}],'related':[{'role':"
        "'freed','pointer':'p'," STACK "}],'gpu':{'index':0},'time':'2026-01-02T03:04:05.6+01:00'," STACK) SUMMARY,
    START RECORD(
        "finding",
        "'id':'38e0a057bc01adb2','kind':'device-fault','call':'cudaLaunchKernel','certain':true,'launches_later':2,'"
        "dump':{"
        "'exception':'trap','problem':'none','file':'d','aborted':true},'launches':[{'kernel':'void f<1>(int)',"
        "'grid':[1,1,1],'block':[2,2,1],'shared_bytes':8,'stream':'0x2','args':[1,'{...}'],'times':2,'location'"
        ":{'file':'k.cu','line':2,'function':'g','source':'x','callers':[{'function':'f'}],'block':[0,0,0],"
        "'warp':[[0,0,0],[31,0,0]]}," STACK "}],'test':'t.py::a[1] (call)','earlier_test':'t.py::b'," STACK),
    RECORD("finding",
           "'kind':'hang','severity':'warning','occasion':'at exit','history_overflowed':true,'launches_omitted':3,"
           "'launches':[{'kernel':'f','stream':'0x0','in_graph':true,'python':" PYTHON ",'graph_stack':[{'offset':1}],"
           "'graph_python':" PYTHON "},{'location':{'function':'g','block':[0,0,0],'thread':[1,0,0]}}]"),
    START RECORD("context", "'gpu':{}") RECORD(
        "repeat", "'id':'00000000000000c3','kind':'leak','side':'end','library':'cublas','python_missing':'none'")
        RECORD("suppressed", "'id':'d4'") RECORD("finding", "'severity':'note','python':" PYTHON),
    START RECORD("finding", "'attempt':1," STACK) RECORD("repeat", "'attempt':2") RECORD("retried", "'attempt':1")
        SUMMARY,
};

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    for (size_t i = 0; i < COUNT_OF(seeds); i++) fuzz_seed(text_replaced(seeds[i], '\'', "\""), strlen(seeds[i]));
    char longest[1 << 14]; /* libFuzzer makes no input larger than its largest seed */
    fuzz_seed(memset(longest, '\n', sizeof longest), sizeof longest);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    return json_mutate_lines(bytes, size, room, seed);
}

static const char *written(format_writer *write, const struct verdict *verdict) {
    char *chars;
    size_t length;
    FILE *file = open_memstream(&chars, &length);
    write(file, verdict);
    REQUIRE(fclose(file) == 0 && strlen(chars) == length);
    const char *text = scratch_printf("%s", chars);
    free(chars);
    return text;
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (size_t left = strlen(text); (text = memmem(text, left, part, strlen(part))); left = strlen(++text)) count++;
    return count;
}

static void check_junit(const struct verdict *verdict) {
    const char *xml = written(junit_write, verdict);
    REQUIRE(xml_is_well_formed(xml));
    REQUIRE(strstr(xml, scratch_printf(" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
                                       occurrences(xml, "<testcase "), occurrences(xml, "<failure "),
                                       occurrences(xml, "<error "), occurrences(xml, "<skipped "))));
    REQUIRE(verdict->has_passed == !(strstr(xml, "<failure ") || strstr(xml, "<error ")));
}

static void check_sarif(const struct verdict *verdict) {
    json_t *log = json_loads(written(sarif_write, verdict), JSON_REJECT_DUPLICATES, NULL);
    json_t *results = json_object_get(json_array_get(json_object_get(log, "runs"), 0), "results");
    REQUIRE(results && json_array_size(results) == verdict->tally->findings.count);
    FOR_EACH_ITEM(result, results) {
        const json_t *place =
            json_object_get(json_array_get(json_object_get(result, "locations"), 0), "physicalLocation");
        const char *uri = field_text(json_object_get(place, "artifactLocation"), "uri");
        REQUIRE(uri && uri[0] && !strpbrk(uri, " \"<>\\#?"));
        REQUIRE(field_text(result, "ruleId") && field_text(json_object_get(result, "message"), "text"));
    }
}

static void refuse_complaint(const char *problem) { fuzz_fail(__FILE__, __LINE__, problem); }

static void require_suppressed(const struct entry *entry, const struct finding *finding, void *rules) {
    REQUIRE(entry->severity == SEVERITY_NOTE || !identity_is_id(finding->id) || suppressions_match(rules, finding));
}

static void check_baseline(const struct verdict *verdict) {
    const char *text = written(baseline_write, verdict);
    struct suppressions rules = {0};
    REQUIRE(fuzz_is_plain_text(text));
    suppressions_read(&rules, fuzz_file(text, strlen(text)), refuse_complaint);
    merge_visit(&verdict->tally->findings, require_suppressed, &rules);
}

/* The size chooses between saved reports and a wrapper's own file, in which damage is passed over. */
static void read_report(struct bytes input) {
    const char *path = fuzz_file(input.start, input.size);
    char *words[] = {(char *)path, NULL};
    struct request request = {.options = option_defaults,
                              .merges = input.size % 2,
                              .words = words,
                              .root = "/p",
                              .strict_warnings = input.size / 2 % 2,
                              .rules_text = ""};
    request.options.verbose = true;
    struct suppressions none = {0};
    struct tally *tally =
        request.merges ? tally_saved(&request, &none, &(int){0}) : tally_collected(path, &request, &none);
    struct verdict verdict = verdict_on(tally, &request, (struct outcome){0});
    REQUIRE(!verdict.has_passed || !tally->findings.distinct[SEVERITY_ERROR]);
    summary_print(&verdict);
    check_junit(&verdict);
    check_sarif(&verdict);
    check_baseline(&verdict);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int status = fuzz_as_process(read_report, (struct bytes){bytes, size});
    REQUIRE(status == FUZZ_RETURNED || status == STATUS_WRAPPER_FAILED);
    return 0;
}
