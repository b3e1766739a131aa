/* Tells `uninit` which bytes of a copy to the host are unwritten. */
#pragma once

#include "diagnose/diagnosers.h"

extern const struct diagnoser shadow_reads_diagnoser;
