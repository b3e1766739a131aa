/* libFuzzer's target for suppression files. */
#include "report/suppressions.h"

#include "support/fuzz.h"
#include "util/text.h"

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    FUZZ_SEED("call=cudaMalloc error=2 function=Pool::grow*   # retried\nkind=leak module=*libvendor*\n");
    FUZZ_SEED(BYTE_ORDER_MARK "TEST=\"*test_sum[2-4] (call)\"\r\n\r\n\t'kernel=void f<1, 2>*' file=./src/a\\ b.cu\r");
    FUZZ_SEED("id=38e0* cause=[!a-c]* program=app\nkind = leak\nknid=leak\ntest='a\ncall=\\");
    FUZZ_SEED("kind=leaks\nid=[[:xdigit:]]\\a?*\nid=[]x]*\ncall=cuMemAlloc_v2\nerror=CUDA_ERROR_*\n");
    const char *longest = scratch_printf("test=%0*d\n", SUPPRESSIONS_LINE_MAX - (int)strlen("test="), 0);
    fuzz_seed(longest, strlen(longest));
    return 0;
}

static size_t complaints;

static void complain(const char *problem) {
    REQUIRE(starts_with(problem, "/proc/self/fd/") && strstr(problem, ": "));
    complaints++;
}

static struct suppressions rules_in(const void *bytes, size_t size) {
    struct suppressions rules = {0};
    complaints = 0;
    suppressions_read(&rules, fuzz_file(bytes, size), complain);
    return rules;
}

static void require_same(const struct suppressions *left, const struct suppressions *right) {
    REQUIRE(left->count == right->count);
    for (const struct rule *a = left->first, *b = right->first; a || b; a = a->next, b = b->next) {
        REQUIRE(a && b && a->terms && strcmp(a->text, b->text) == 0);
        for (const struct rule_term *x = a->terms, *y = b->terms; x || y; x = x->next, y = y->next)
            REQUIRE(x && y && x->field == y->field && x->glob[0] && strcmp(x->glob, y->glob) == 0);
    }
}

static void check_matching(struct suppressions *rules) {
    struct frame frame = {.module = "/lib/libvendor.so", .function = "Pool::grow", .file = "/work/src/a b.cu"};
    struct blamed_launch launch = {.kernel = "void f<1, 2>(float*)", .stack = {&frame, 1}};
    struct finding finding = {.id = "38e0a057bc01ad9d",
                              .origin = {.program = "./app", .test = "t.py::test_sum[2-4] (call)"},
                              .kind = "leak",
                              .severity = SEVERITY_NOTE,
                              .cause = "out-of-memory",
                              .call = "cudaMalloc",
                              .error = {2, "cudaErrorMemoryAllocation"},
                              .launches = &launch,
                              .launch_count = 1};
    REQUIRE(!suppressions_match(rules, &finding));
    finding.severity = SEVERITY_ERROR;
    bool matches = suppressions_match(rules, &finding);
    bool is_marked = false;
    for (const struct rule *rule = rules->first; rule; rule = rule->next) is_marked |= rule->has_matched;
    REQUIRE(matches == is_marked);
}

/* The rules mean the same as the summary quotes them, and as an editor on Windows saves them. */
static void read_rules(struct bytes input) {
    struct suppressions rules = rules_in(input.start, input.size);
    size_t own_complaints = complaints;
    check_matching(&rules);

    struct text quoted = {0};
    for (const struct rule *rule = rules.first; rule; rule = rule->next) {
        text_append(&quoted, rule->text, strlen(rule->text));
        text_end_line(&quoted);
    }
    struct suppressions again = rules_in(text_chars(&quoted), quoted.length);
    REQUIRE(complaints == 0);
    require_same(&rules, &again);

    struct text saved = {0};
    text_append(&saved, BYTE_ORDER_MARK "\r\n", strlen(BYTE_ORDER_MARK "\r\n"));
    for (size_t i = 0; i < input.size; i++) {
        if (input.start[i] == '\n') text_append(&saved, "\r", 1);
        text_append(&saved, (const char *)&input.start[i], 1);
    }
    again = rules_in(saved.chars, saved.length);
    REQUIRE(complaints == own_complaints);
    require_same(&rules, &again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    REQUIRE(fuzz_as_process(read_rules, (struct bytes){bytes, size}) == FUZZ_RETURNED);
    return 0;
}
