/* The `host-access` finding: a segmentation fault on device memory, or on an allocation that was freed. */
#pragma once

void host_access_watch(void);
