/* Catches up with what the program has written into its variables' blocks. */
#ifndef SLV_SCHEDULER_RUN_CHANGES_H
#define SLV_SCHEDULER_RUN_CHANGES_H

#include "runtime/base/agree.h"

#include <selvedge/blocks.h>

/* Notes that this rank may write it. False is a recorded failure. */
bool slv_note_change(slv_var *var);

/* Begins the call, and then does slv_take_changes. Returns an agreed status. Collective. */
slv_status slv_take_changes_for(slv_runtime *rt, slv_public_call call);

#endif
