/* The `host-access` finding: a segmentation fault on device memory, or on a block that was freed. */
#pragma once

void host_access_watch(void);
