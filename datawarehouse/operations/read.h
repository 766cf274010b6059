/* Gives every rank a variable's values, between runs. */
#ifndef SLV_DATAWAREHOUSE_OPERATIONS_READ_H
#define SLV_DATAWAREHOUSE_OPERATIONS_READ_H

#include "datawarehouse/variable.h"
#include "runtime/base/agree.h"

/* Records a failure if it has none, and ends a dry run. */
void slv_require_value(const slv_var *var);

/* Gives every rank the values of all. Each has one owner, and is all zero bits on the other ranks.
 * Collective. */
void slv_combine_bits(const slv_runtime *rt, void *values, size_t bytes);

/* Brings all its levels to the host, if it has a value, and begins the call. Returns an agreed
 * status. Collective. */
slv_status slv_prepare_to_look_at(slv_var *var, slv_public_call call);

#endif
