#include "checks/fault_causes.h"

#include <inttypes.h>

#include "core/scratch.h"
#include "explain/bad_arguments.h"
#include "report/stack_text.h"
#include "track/asserts.h"

enum { SUSPECTS_SEARCHED = 64 };

static void explain_assert(struct finding *finding, struct explanation *explanation) {
    struct failed_assert failed;
    if (!asserts_take(&failed)) return;
    finding->assertion = failed.condition;
    struct phrase others =
        failed.threads > 1 ? phrase(" (%" PRIu64 " threads failed)", failed.threads) : phrase("%s", "");
    explain_as(explanation, NULL, "assert(%s) failed at %s:%d, in block (%u, %u, %u), thread (%u, %u, %u)%s",
               phrase("%s", failed.condition).chars, stack_text_path(failed.file), failed.line, failed.block[0],
               failed.block[1], failed.block[2], failed.thread[0], failed.thread[1], failed.thread[2], others.chars);
    struct kernel_location *location =
        finding->certain && finding->launch_count ? scratch_alloc(sizeof *location) : NULL;
    if (!location) return;
    explain_hint(explanation, "find the argument, or the data behind one, that makes this condition false");
    *location = (struct kernel_location){.file = failed.file, .line = failed.line};
    memcpy(location->block, failed.block, sizeof location->block);
    memcpy(location->thread, failed.thread, sizeof location->thread);
    finding->launches[0].location = location;
}

void fault_explain(struct finding *finding, const struct suspects *suspects, struct explanation *explanation) {
    int code = finding->error.code;
    if (code == CODE_ASSERT) explain_assert(finding, explanation);
    bool is_from_address = code == CODE_ILLEGAL_ADDRESS || code == CODE_WRONG_ADDRESS_SPACE;
    for (size_t i = 0; i < smaller(suspects->count, SUSPECTS_SEARCHED); i++) {
        const struct suspect *suspect = &suspects->items[i];
        if (!suspect->arguments || !suspect->work.kernel) continue;
        const struct context *context = suspect->stream->context;
        struct faulted_launch launch = {&suspect->work, suspect->arguments, context ? context->gpu : NULL,
                                        finding->certain};
        bool is_explained = is_from_address && explain_bad_argument(&launch, finding->hint, explanation);
        if (finding->certain) explain_kernel_pointers(&launch, explanation);
        if (is_explained) break;
    }
    explanation_attach(explanation, finding);
}
