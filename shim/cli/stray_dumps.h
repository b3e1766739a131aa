/* The dumps that no process has reported: it ran without the library, or was killed before it could. */
#pragma once

#include "report/suppressions.h"

/* Reports each in the folder as its process would have, to every output, and puts it away. False if that failed. */
bool stray_dumps_report(const char *folder, struct suppressions *rules);
