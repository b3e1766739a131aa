/* The findings of initcheck, racecheck, synccheck and nancheck. Never call these under the lock. */
#pragma once

#include "checks/kernel/sighting.h"

/* The sighting is of a kind that is reported. */
enum kind mistakes_kind(const struct sighting *sighting);
uint64_t mistakes_key(const struct sighting *sighting);

/* Whether the two threads of a race are lanes of one warp. */
bool mistakes_is_within_warp(const struct sighting *sighting);
void mistakes_report(const struct sighting *sighting, const struct failure *noticed);
