#include "report/dump_text.h"

#include <inttypes.h>

#include "report/finding_text.h"
#include "report/stack_text.h"
#include "stack/names.h"
#include "util/scratch.h"
#include "util/shell.h"

static const char *triple(const uint32_t at[3]) { return scratch_printf("(%u, %u, %u)", at[0], at[1], at[2]); }

static void add_threads(struct text *text, const struct kernel_threads *threads) {
    const char *block = triple(threads->block);
    if (threads->known == KNOWN_THREAD) {
        finding_text_line(text, "in block %s, thread %s", block, triple(threads->first));
    } else if (threads->known == KNOWN_WARP) {
        finding_text_line(text, "in block %s, by one or more of threads %s to %s", block, triple(threads->first),
                          triple(threads->last));
    } else if (threads->known == KNOWN_BLOCK) {
        finding_text_line(text, "in block %s", block);
    }
}

static const char *access_text(const struct kernel_access *access) {
    if (!access->op) return NULL;
    if (!access->size) return scratch_printf("%s %s", access->space, access->op);
    return scratch_printf("%s %s of %s", access->space, access->op, text_counted(access->size, "byte", "bytes"));
}

void dump_text_location(struct text *text, const struct finding *finding) {
    const struct dump_note *note = &finding->dump;
    const struct kernel_location *location =
        finding->launch_count ? &finding->launches[0].location : &(struct kernel_location){0};
    const struct frame *frame = location->stack.count ? &location->stack.frames[0] : NULL;
    const char *what = note->exception ? note->exception : access_text(&finding->access);
    if (what && frame && frame->file) {
        stack_text(text, scratch_printf("%s at ", what), &location->stack, STACK_TEXT_ALL);
    } else if (what && frame && frame->function) {
        finding_text_line(text, "%s at offset 0x%" PRIxPTR " in %s", what, frame->offset,
                          names_shortened(frame->function));
    } else if (what) {
        finding_text_line(text, "%s", what);
    }
    if (what) add_threads(text, &location->threads);
    if (note->problem) finding_text_line(text, "no line inside the kernel: %s", note->problem);
}

void dump_text_ending(struct text *text, const struct dump_note *note) {
    if (note->has_aborted) finding_text_line(text, "the driver aborts the program after a GPU core dump");
    if (note->file) {
        finding_text_line(text, "to open the dump, run: cuda-gdb -ex %s",
                          shell_word(scratch_printf("target cudacore %s", note->file)));
    }
}
