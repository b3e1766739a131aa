/* Where the library is. Each function exits if it cannot tell. */
#pragma once

/* LD_PRELOAD has no way to quote these. */
#define PRELOAD_SEPARATORS " :"

/* Beside the wrapper, or in ../lib from there. */
const char *library_path(void);

/* The same if LD_PRELOAD can take it, and else a link to it that outlasts the wrapper. */
const char *library_preloadable_path(void);
