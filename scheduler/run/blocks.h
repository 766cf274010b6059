/* Lends a variable's memory to the program, and catches up with what that wrote. */
#ifndef SLV_SCHEDULER_RUN_BLOCKS_H
#define SLV_SCHEDULER_RUN_BLOCKS_H

#include "runtime/base/agree.h"

/* Begins the call, and then does slv_take_changes. Returns an agreed status. Collective. */
slv_status slv_take_changes_for(slv_runtime *rt, slv_public_call call);

#endif
