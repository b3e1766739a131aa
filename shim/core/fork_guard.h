/* Keeps a fork from copying the process while another thread is in the middle of our work, which the child would find
 * half done. That holds for a walk of the loader's list too, whose lock glibc does not renew in the child.
 *
 * Neither side waits without a limit: another library's handler of fork can be waiting for a thread that waits here. */
#pragma once

/* They nest, and are safe in a signal handler. */
void fork_guard_enter(void);
void fork_guard_leave(void);

/* Call it before any library's constructor has run. */
void fork_guard_come_first(void);
