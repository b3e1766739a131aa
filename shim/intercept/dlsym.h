/* The way in through dlsym. */
#pragma once

/* Notes a gap if an earlier preload wraps dlsym. Call it when the process starts. */
void dlsym_note_earlier_preload(void);
