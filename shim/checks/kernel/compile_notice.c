#include "checks/kernel/compile_notice.h"

#include "process/lock.h"
#include "process/settings.h"
#include "report/output.h"
#include "stack/names.h"
#include "util/text.h"

/* The driver compiles about this much in a second. */
enum { LONG_BYTES = 256 << 10 };

enum { NAME_SHOWN = 28 };

static const double LONG_SECONDS = 1;

static double seconds_spent;
static unsigned compiled;
static bool is_shown;

static void show(void *data) {
    const struct kernel *kernel = data;
    if (!(is_shown = output_is_terminal())) return;
    struct text text = {0};
    text_add(&text, "cudacheck: compiling kernel %u with checks: %.*s", compiled, NAME_SHOWN,
             names_identifier(names_function(kernel->signature)));
    output_text(text_chars(&text));
}

static void clear(UNUSED void *data) { output_text("\r\033[K"); }

struct timing {
    const struct kernel *kernel;
    double seconds;
};

static void tell_time(void *data) {
    const struct timing *timing = data;
    output_message("compiled with checks in %.2f s: %s", timing->seconds, timing->kernel->signature);
}

double compile_notice_show(const struct kernel *kernel, size_t bytes) {
    compiled++;
    if (bytes > LONG_BYTES || seconds_spent > LONG_SECONDS) lock_run(show, (void *)kernel);
    return seconds_now();
}

void compile_notice_end(const struct kernel *kernel, double start, bool is_compiled) {
    struct timing timing = {kernel, seconds_now() - start};
    seconds_spent += timing.seconds;
    if (is_shown) lock_run(clear, NULL);
    is_shown = false;
    if (is_compiled && settings()->verbose) lock_run(tell_time, &timing);
}
