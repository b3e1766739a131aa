/* What red zones and guards have to do with a failed call or a fault. */
#pragma once

#include "diagnose/diagnosers.h"

extern const struct diagnoser memory_diagnoser;
