/* cuBLAS's products of matrices, whose operands `streamcheck` takes from their arguments. Only under that check does a
 * module reach them through us. */
#pragma once

#include "intercept/linking.h"

/* Call it for each module before its code runs. It can be repeated. Never call it under the lock. */
void cublas_calls_bind(const struct dynamic *dynamic, enum linking occasion);
