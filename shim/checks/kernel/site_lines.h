/* From a site of a rewritten kernel to its lines in the source. Call these inside lock_run. */
#pragma once

#include "checks/kernel/rewrite.h"

/* `caller` is the site of the user's call that led there, or null. */
struct kernel_location site_lines_of(const struct access_site *site, const struct access_site *caller,
                                     struct kernel_threads threads);

site_locator site_lines_of_number;
