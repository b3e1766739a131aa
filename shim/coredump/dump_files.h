/* A dump that has been reported leaves the wrapper's folder, and so the wrapper knows that those left have not been. */
#pragma once

/* Where KEEP_DUMP puts the dump of a process, in scratch memory. Null if it is not set. */
const char *dump_files_place(long pid);

/* Moves the dump to that place, or removes it if that is null. Call it inside lock_run. */
void dump_files_put_away(const char *dump, const char *place);
