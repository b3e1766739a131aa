/* While dumps are on, a fault shows only when the driver has written its dump. An exec or a fatal signal would cut that
 * off, so the process is held until its launches have ended or the dump is read. The wrappers learn whether it was. */
#pragma once

/* Call it at the first launch, and at the first after each final sync. */
void dump_hold_arm(void);

/* These are safe in a signal handler and after vfork. The first takes the place of final_sync_before_exec. */
void dump_hold_before_exec(void);
void dump_hold_after_failed_exec(void);
void dump_hold_before_quick_exit(void);
