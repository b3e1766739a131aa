/* Links the driver, and has no runtime. */
#include <dlfcn.h>

#include "scenario.h"

static typeof(dlsym) *volatile look_up;

int main(void) {
    void *context;
    look_up = dlsym;               /* without -fpie, this takes a stub in the program */
    if (cuInit(0) != 0) return 0;  // here: linked_init
    cuDevicePrimaryCtxRetain(&context, 0);
    SEE(cuMemFree_v2(WILD));  // here: linked_free
    return 0;
}
