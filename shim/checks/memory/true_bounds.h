/* The driver knows a padded allocation only with its zones. These give the program the answers that it would have had.
 */
#pragma once

#include "checks/op.h"
#include "diagnose/transfer.h"

/* The code with which the driver would refuse a transfer of this call for its range, or success. */
int true_bounds_check(const struct call *call, const struct transfer *transfer);

int true_bounds_on_attribute(struct op *op);
int true_bounds_on_attributes(struct op *op);
int true_bounds_on_set_attribute(struct op *op);
int true_bounds_on_range(struct op *op);
int true_bounds_on_pool_attribute(struct op *op);
int true_bounds_on_export(struct op *op);
