/* KERNEL_TIMEOUT: a thread watches the progress of each launch, and makes the `hang` finding. */
#pragma once

/* Call it after each launch. It starts the thread if that is not running; the thread ends when the GPU is idle. */
void hang_watch(void);
