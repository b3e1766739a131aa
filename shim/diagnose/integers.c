#include "diagnose/integers.h"

#include <inttypes.h>

#define ADVICE "compute it in size_t, since an int overflows at 2147483647, and see that no difference goes below zero"

bool explain_negative(struct explanation *explanation, enum cause cause, const char *name, uint64_t size) {
    explain_as(explanation, cause,
               "%s is %" PRIu64 ", which is %" PRId64 " as a signed number: it went negative or overflowed", name, size,
               (int64_t)size);
    return explain_hint(explanation, ADVICE);
}

bool explain_wrapped_int(struct explanation *explanation, uint32_t value) {
    return explain_hint(explanation, "%u is %d as an int; " ADVICE, value, (int32_t)value);
}
