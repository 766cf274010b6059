/* Hands out slots: a variable's own, and spare ones that are used again once they are free. */
#ifndef SLV_SCHEDULER_COMPILE_SLOTS_H
#define SLV_SCHEDULER_COMPILE_SLOTS_H

#include "scheduler/compile/step.h"

slv_slot *slv_home_slot(slv_compiler *c, slv_var *var);

/* Clear `taken` to give it back. */
slv_slot *slv_spare_slot(slv_compiler *c, const slv_var *var);

#endif
