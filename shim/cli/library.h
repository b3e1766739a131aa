/* Where the library is. */
#pragma once

/* LD_PRELOAD has no way to quote these. */
#define PRELOAD_SEPARATORS " :"

/* The library beside the wrapper, or in ../lib from there. If LD_PRELOAD cannot take that path, a link to it that
 * outlasts the wrapper, as the processes that inherit it can. Exits if there is none. */
const char *library_preloadable_path(void);
