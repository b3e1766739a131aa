/* Links the driver, and has no runtime. */
#include "scenario.h"

int main(void) {
    void *context;
    if (cuInit(0) != 0) return 0;  // here: linked_init
    cuDevicePrimaryCtxRetain(&context, 0);
    SEE(cuMemFree_v2(WILD));  // here: linked_free
    return 0;
}
