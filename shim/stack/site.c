#include "stack/site.h"

#include "stack/symbolize.h"
#include "stack/trim.h"

struct stack site_stack(struct site site, const char *kernel) {
    return stack_with_python(stack_trim(stack_symbolize(site.native, RAW_STACK_DEPTH), kernel), site.python);
}
