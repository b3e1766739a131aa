#pragma once

#include "util/base.h"

/* Whether it is a well-formed document of elements, attributes and text alone, after its declaration. */
bool xml_is_well_formed(const char *document);
