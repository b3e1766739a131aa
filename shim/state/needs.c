#include "state/needs.h"

struct needs needs;
