/* A program built with AddressSanitizer exits when a preload comes before its runtime, unless told otherwise. The
 * wrapper also sets ASAN_OPTIONS, for programs that define this function themselves. */
#include "util/base.h"

const char *__asan_default_options(void);

EXPORTED const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }
