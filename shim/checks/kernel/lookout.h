/* A thread that reads the mailboxes while the program does not, as when it waits for a kernel that is deadlocked. */
#pragma once

/* Call it after each launch. The thread ends when the GPU is idle. */
void lookout_keep(void);
