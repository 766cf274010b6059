/* Gives every rank a variable's values, between runs. */
#ifndef SLV_DATAWAREHOUSE_OPERATIONS_READ_H
#define SLV_DATAWAREHOUSE_OPERATIONS_READ_H

#include "datawarehouse/variable.h"

/* Brings all its levels to the host, if it has a value. Returns an agreed status. Collective. */
slv_status slv_prepare_to_look_at(slv_var *var);

#endif
