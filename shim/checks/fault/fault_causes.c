#include "checks/fault/fault_causes.h"

#include <inttypes.h>

#include "checks/fault/assert_clues.h"
#include "diagnose/bad_arguments.h"
#include "diagnose/diagnosers.h"
#include "diagnose/dynamic_shared.h"
#include "report/stack_text.h"
#include "util/scratch.h"

/* For their arguments, and for their PTX. */
enum { SUSPECTS_SEARCHED = 64, SUSPECTS_READ = 4 };

/* The assert knows its own line best: the compiler can merge the calls that several make. */
static void locate_assert(struct finding *finding, const struct failed_assert *failed) {
    struct frame *place = scratch_alloc(sizeof *place);
    for (size_t i = 0; place && i < finding->launch_count; i++) {
        struct kernel_location *location = &finding->launches[i].location;
        *place = failed->place;
        if (!location->stack.count || location->stack.frames[0].line != place->line)
            *location = (struct kernel_location){.stack = {.frames = place, .count = 1}};
        location->threads = failed->thread;
        finding->dump.problem = NULL;
    }
}

static void explain_assert(struct finding *finding, struct failed_assert failed, struct explanation *explanation) {
    const char *meaning = assert_clues_meaning(&failed);
    finding->assertion = failed.condition;
    struct phrase others =
        failed.threads > 1 ? phrase(" (%" PRIu64 " threads failed)", failed.threads) : phrase("%s", "");
    const uint32_t *block = failed.thread.block;
    const uint32_t *thread = failed.thread.first;
    explain_as(explanation, CAUSE_NONE, "assert(%s) failed at %s:%d, in block (%u, %u, %u), thread (%u, %u, %u)%s%s%s",
               phrase("%s", failed.condition).chars, stack_text_path(failed.place.file), failed.place.line, block[0],
               block[1], block[2], thread[0], thread[1], thread[2], others.chars, meaning ? "; it means that " : "",
               meaning ? meaning : "");
    if (!finding->certain && !finding->dump.exception) return;
    explain_hint(explanation, "find the argument, or the data behind one, that makes this condition false");
    locate_assert(finding, &failed);
}

/* An argument that is only a possible cause gives way to missing shared memory. */
static bool explain_launch(const struct faulted_launch *launch, bool may_read, struct explanation *explanation) {
    bool is_explained = launch->arguments && explain_bad_argument(launch, explanation);
    if (is_explained && strcmp(explanation->likelihood, "likely") == 0) return true;
    return (may_read && explain_no_dynamic_shared(launch, explanation)) || is_explained;
}

void fault_explain(struct finding *finding, const struct suspects *suspects, const struct failed_assert *failed,
                   struct explanation *explanation) {
    int code = finding->error.code;
    if (failed) explain_assert(finding, *failed, explanation);
    bool is_from_address = code == CODE_ILLEGAL_ADDRESS || code == CODE_WRONG_ADDRESS_SPACE;
    for (size_t i = 0; i < min_u64(suspects->count, SUSPECTS_SEARCHED); i++) {
        const struct suspect *suspect = &suspects->items[i];
        if (suspect->work.kind != WORK_KERNEL || !suspect->work.kernel) continue;
        const struct context *context = suspect->stream->context;
        struct faulted_launch launch = {&suspect->work, suspect->arguments, context ? context->gpu : NULL,
                                        finding->certain};
        bool is_explained = is_from_address && explain_launch(&launch, i < SUSPECTS_READ, explanation);
        bool describes = finding->certain && suspect->arguments;
        bool asks_checks = !is_explained && describes && code == CODE_ILLEGAL_ADDRESS;
        bool names_allocation = asks_checks && diagnosers_explain_fault(&launch, explanation);
        if (describes && !names_allocation) explain_kernel_pointers(&launch, explanation);
        if (is_explained) break;
    }
    explanation_attach(explanation, finding);
}
