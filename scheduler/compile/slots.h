/* Hands out slots: a variable's own, and spare ones that are used again once they are free. */
#ifndef SLV_SCHEDULER_COMPILE_SLOTS_H
#define SLV_SCHEDULER_COMPILE_SLOTS_H

#include "scheduler/compile/step.h"

slv_slot *slv_home_slot(slv_compiler *c, slv_var *var);

/* Clear `taken` to give it back. */
slv_slot *slv_spare_slot(slv_compiler *c, const slv_var *var);

/* A slot on the step's own blocks, through which it reads a binding of another grid. On a block
 * whose counterpart there has room for all that is read, it is that block's array. Otherwise it is
 * an array of its own, and the exchange that fills the ghosts fills all of it. */
slv_slot *slv_window_slot(slv_compiler *c, const slv_step *step, const slv_binding *read);

#endif
