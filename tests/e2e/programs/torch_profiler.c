/* libc10.so, to whose profiler the pool of scenario_pool.c reports. */
#include <stdio.h>
#include <stdlib.h>

void report(void *start, long change,
            size_t allocated) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
void report(void *start, long change, size_t allocated) {
    if (getenv("PROFILE")) printf("%ld %zu\n", change, allocated);
}
